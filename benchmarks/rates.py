"""Simulate how often good rows are flagged and bad ones caught, and print the tables of docs/outliers.md."""

import logging
import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

import pca_cli as pca

FACTORS = 3
NOISE = 0.3
NEW_ROWS = 1000
SEEDS = int(sys.argv[1]) if len(sys.argv) > 1 else 100
SHAPES = [
    (10, 200, 3),
    (15, 6, 2),
    (50, 20, 3),
    (50, 20, 10),
    (100, 50, 10),
    (60, 400, 3),
    (60, 400, 40),
    (5000, 20, 3),
]

Random = np.random.Generator
Draw = Callable[[Random, int, int], np.ndarray]  # the factors and the noise of so many rows, side by side
Disturbance = Callable[[Random, np.ndarray], None]  # changes the rows in place


def normal(random: Random, rows: int, columns: int) -> np.ndarray:
    return random.standard_normal((rows, columns))


def following(correlation: float, factors_only: bool = False) -> Draw:
    def draw(random: Random, rows: int, columns: int) -> np.ndarray:
        series = normal(random, rows, columns)
        slow = series[:, :FACTORS] if factors_only else series
        for i in range(1, rows):
            slow[i] = correlation * slow[i - 1] + np.sqrt(1 - correlation**2) * slow[i]
        return series

    return draw


def heavy_cells(random: Random, rows: int, columns: int) -> np.ndarray:
    return random.standard_t(3, (rows, columns)) / np.sqrt(3)


def heavy_rows(random: Random, rows: int, columns: int) -> np.ndarray:
    return normal(random, rows, columns) / np.sqrt(random.chisquare(4, (rows, 1)) / 2)


def table(random: Random, rows: int, d: int, draw: Draw = normal) -> np.ndarray:
    pattern = random.standard_normal((FACTORS, d))
    factors, noise = np.hsplit(draw(random, rows, FACTORS + d), [FACTORS])
    return factors @ pattern + NOISE * noise


def with_gaps(share: float) -> Callable[[Random, np.ndarray], np.ndarray]:
    return lambda random, rows: np.where(random.random(rows.shape) < share, np.nan, rows)


def as_counts(random: Random, rows: np.ndarray) -> np.ndarray:
    depths = np.exp(0.4 * normal(random, len(rows), 1))
    means = depths * np.exp(4 + 1.5 * normal(random, 1, rows.shape[1]) + 0.2 * rows)
    return random.poisson(means * random.gamma(30, 1 / 30, rows.shape))


def skewed(random: Random, rows: np.ndarray) -> np.ndarray:
    return np.exp(0.3 * rows)


def with_rare_levels(random: Random, rows: np.ndarray) -> pd.DataFrame:
    kinds = random.choice(list("abcde"), len(rows), p=[0.5, 0.41, 0.03, 0.03, 0.03])
    return pd.DataFrame(rows).add_prefix("v").assign(kind=kinds)


# Each kind of data: its name, rows, columns, how it is drawn, what is then done to it, and the options.
KINDS = [
    ("Each row correlated 0.5 with the last", 200, 20, following(0.5), None, {}),
    ("Correlated 0.9", 200, 20, following(0.9), None, {}),
    ("The same, `--updatable`", 200, 20, following(0.9), None, {"updatable": True}),
    ("The same, short", 50, 20, following(0.9), None, {}),
    ("Only the factors correlated 0.9", 200, 20, following(0.9, factors_only=True), None, {}),
    ("Correlated 0.98", 1000, 20, following(0.98), None, {}),
    ("The same, short", 200, 20, following(0.98), None, {}),
    ("The same, tall", 10_000, 20, following(0.98), None, {}),
    ("2% missing, `--missing mean`", 200, 20, normal, with_gaps(0.02), {"missing": "mean"}),
    ("5% missing, `--missing mean`", 200, 20, normal, with_gaps(0.05), {"missing": "mean"}),
    ("30% missing, `--missing iterative`", 200, 20, normal, with_gaps(0.3), {"missing": "iterative"}),
    ("Counts, `--transform vst`", 40, 2000, normal, as_counts, {"transform": "vst"}),
    ("Three rare levels", 300, 8, normal, with_rare_levels, {"categorical": "kind", "missing": "drop"}),
    ("Heavy tails in each cell (t, 3 degrees)", 200, 20, heavy_cells, None, {}),
    ("Heavy tails in each row (t, 4 degrees)", 200, 20, heavy_rows, None, {}),
    ("The same, tall", 10_000, 20, heavy_rows, None, {}),
    ("Skewed (log-normal)", 200, 20, normal, skewed, {"scale": True}),
    ("The same, `--robust`", 200, 20, normal, skewed, {"scale": True, "robust": True}),
]


def undisturbed(random: Random, rows: np.ndarray) -> None:
    pass


def start_up(random: Random, rows: np.ndarray) -> None:
    """The first column starts 100 noise deviations high, and settles within the first tenth of the rows."""
    rows[:, 0] += 100 * NOISE * np.exp(-50 * np.arange(len(rows)) / len(rows))


def long_start_up(random: Random, rows: np.ndarray) -> None:
    """The first column starts 100 noise deviations high, and falls steadily through the first third of the rows."""
    rows[: len(rows) // 3, 0] += np.linspace(100 * NOISE, 0, len(rows) // 3)


def set_point(share: float) -> Disturbance:
    def disturb(random: Random, rows: np.ndarray) -> None:
        rows[: round(share * len(rows)), 0] += 15 * NOISE

    return disturb


def gross_errors(random: Random, rows: np.ndarray) -> None:
    """Five cells are off by twice as many noise deviations as the square root of the number of rows."""
    cells = random.choice(len(rows), 5, replace=False), random.integers(rows.shape[1], size=5)
    rows[cells] += 2 * np.sqrt(len(rows)) * NOISE


# Each disturbance of the fitted rows: its name, the number of rows, what is done to them, and the options.
DISTURBANCES = [
    ("None", 1000, undisturbed, {}),
    ("A start-up", 1000, start_up, {}),
    ("The same, tall", 10_000, start_up, {}),
    ("The same, `--updatable`", 1000, start_up, {"updatable": True}),
    ("The same, `--robust`", 1000, start_up, {"robust": True}),
    ("A long start-up", 1000, long_start_up, {}),
    ("Another set point in 15% of the rows", 1000, set_point(0.15), {}),
    ("Another set point in 40% of the rows", 1000, set_point(0.4), {}),
    ("Five gross errors", 1000, gross_errors, {}),
    ("The same, tall", 10_000, gross_errors, {}),
]


class Warnings(logging.Handler):
    """Counts the runs that say that the limits cannot be set, or do not suit, and those that name a stretch."""

    count = 0
    segments = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.count += "too few to set" in record.getMessage() or "do not suit" in record.getMessage()
        self.segments += "far from the other" in record.getMessage()


def flagged(model: pca.PcaModel, *rows: object) -> float:
    """NaN if there are no limits."""
    return (
        model.project(*rows, diagnostics=True, **{"accept": "nines,rows"} if rows else {})["outlier"]
        .astype(float)
        .mean()
    )


def one_cell_off(random: Random, rows: np.ndarray) -> np.ndarray:
    return rows + 10 * NOISE * np.eye(rows.shape[1])[random.integers(rows.shape[1], size=len(rows))]


def shape_rates(n: int, d: int, k: int, seed: int) -> list[float]:
    def far_factors(random: Random, rows: int, columns: int) -> np.ndarray:
        return normal(random, rows, columns) * np.where(np.arange(columns) < FACTORS, 5, 1)

    random = np.random.default_rng(seed)
    fitted, good = np.split(table(random, n + NEW_ROWS, d), [n])
    far = table(np.random.default_rng(seed), NEW_ROWS, d, far_factors)
    model = pca.fit(fitted, k=k)
    return [flagged(model), flagged(model, good), flagged(model, one_cell_off(random, good)), flagged(model, far)]


def kind_rates(n: int, d: int, draw: Draw, change: Callable | None, options: dict, seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    rows = table(random, n + NEW_ROWS, d, draw)
    faulty = np.vstack([rows[:n], one_cell_off(random, rows[n:])])
    rows, faulty = ((change or (lambda _, same: same))(np.random.default_rng([seed, 1]), one) for one in (rows, faulty))
    model = pca.fit(rows[:n], k=FACTORS, accept="nines,rows", **options)
    on_fitted_rows = flagged(model)
    before = WARNINGS.count
    return [on_fitted_rows, flagged(model, rows[n:]), flagged(model, faulty[n:]), WARNINGS.count > before]


def textbook_flagged(fitted: np.ndarray, *tables: np.ndarray, alpha: float = 0.01) -> list[float]:
    """The share flagged in each table by Hotelling's F limit for T² and Jackson and Mudholkar's limit for Q."""
    n, k = len(fitted), FACTORS
    variances, directions = np.linalg.eigh(np.corrcoef(fitted.T))
    theta1, theta2, theta3 = (np.sum(variances[:-k] ** power) for power in (1, 2, 3))
    h = 1 - 2 * theta1 * theta3 / (3 * theta2**2)
    base = 1 + stats.norm.isf(alpha) * h * np.sqrt(2 * theta2) / theta1 + theta2 * h * (h - 1) / theta1**2
    q_limit = theta1 * base ** (1 / h)
    t2_limit = k * (n**2 - 1) / (n * (n - k)) * stats.f.isf(alpha, k, n - k)
    shares = []
    for rows in tables:
        squares = np.square((rows - fitted.mean(axis=0)) / fitted.std(axis=0, ddof=1) @ directions)
        t2, q = squares[:, -k:] @ (1 / variances[-k:]), squares[:, :-k].sum(axis=1)
        shares.append(np.mean((t2 > t2_limit) | (q > q_limit)))
    return shares


def disturbance_rates(n: int, disturb: Disturbance, options: dict, seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    fitted, good = np.split(table(random, n + NEW_ROWS, 20, following(0.7)), [n])
    faulty = one_cell_off(random, good)
    disturb(random, fitted)
    model = pca.fit(fitted, k=FACTORS, scale=True, accept="nines,rows", **options)
    before = WARNINGS.segments
    ours = [flagged(model, good), flagged(model, faulty)]
    return [*ours, *textbook_flagged(fitted, good, faulty), WARNINGS.segments > before]


def show(cells: list[str], rates: list[list[float]]) -> None:
    means = pd.DataFrame(rates).astype(float).mean()
    print("| " + " | ".join([*cells, *("–" if np.isnan(mean) else f"{mean:.1%}" for mean in means)]) + " |", flush=True)


WARNINGS = Warnings()

if __name__ == "__main__":
    logging.getLogger("pca_cli").addHandler(WARNINGS)
    print("| Rows × columns | k | Fitted rows | Good new rows | One cell off | Factors × 5 |\n" + "|---" * 6 + "|")
    for n, d, k in SHAPES:
        show([f"{n:,} × {d}", str(k)], [shape_rates(n, d, k, seed) for seed in range(SEEDS)])
    print(
        "\n| Kind of data | Rows × columns | Fitted rows | Good new rows | One cell off | Warned |\n" + "|---" * 6 + "|"
    )
    for name, n, d, *how in KINDS:
        show([name, f"{n:,} × {d:,}"], [kind_rates(n, d, *how, seed) for seed in range(SEEDS)])
    headings = "Good new rows | One cell off | Textbook: good | Textbook: one cell off | Segment named"
    print(f"\n| In the fitted rows | Rows | {headings} |\n" + "|---" * 7 + "|")
    for name, n, *how in DISTURBANCES:
        show([name, f"{n:,}"], [disturbance_rates(n, *how, seed) for seed in range(SEEDS)])
