"""Simulate how often good rows are flagged and bad ones caught, and print the table of docs/method.md."""

import logging

import numpy as np

from pca_cli.core.model import Model
from pca_cli.core.monitoring.limits import Limits
from pca_cli.fitting import fit
from pca_cli.settings import Fitting
from pca_cli.values import replace

ALPHA, FACTORS, NOISE, NEW_ROWS, SEEDS = 0.01, 3, 0.3, 1000, 100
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


def flagged(model: Model, rows: np.ndarray, limits: Limits) -> float:
    projected = model.project(rows)
    return float(np.mean((projected.t2 > limits.t2) | (projected.q > limits.q)))


def rates(n: int, d: int, k: int, seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    pattern = random.standard_normal((FACTORS, d))

    def drawn(count: int, reach: float = 1) -> np.ndarray:
        return reach * random.standard_normal((count, FACTORS)) @ pattern + NOISE * random.standard_normal((count, d))

    fitted, good, one_cell = drawn(n), drawn(NEW_ROWS), drawn(NEW_ROWS)
    one_cell[np.arange(NEW_ROWS), random.integers(d, size=NEW_ROWS)] += 10 * NOISE
    model = fit(fitted, fitting=Fitting(k=k))
    limits = Limits.for_new_rows(model, ALPHA)
    return [
        flagged(model, fitted, Limits.for_fitted_rows(model, ALPHA)),
        flagged(model, good, limits),
        flagged(model, good, Limits.for_new_rows(replace(model, calibration=None), ALPHA)),
        flagged(model, one_cell, limits),
        flagged(model, drawn(NEW_ROWS, reach=5), limits),
    ]


if __name__ == "__main__":
    logging.disable()
    print("| Rows × columns | k | Fitted rows | Good new rows | The same, format 1 | One cell off | Factors × 5 |")
    print("|---" * 7 + "|")
    for n, d, k in SHAPES:
        means = np.mean([rates(n, d, k, seed) for seed in range(SEEDS)], axis=0)
        print(f"| {n:,} × {d} | {k} | " + " | ".join(f"{mean:.1%}" for mean in means) + " |")
