"""Finding the rows that belong together, after Hubert, Rousseeuw and Vanden Branden's ROBPCA."""

from collections.abc import Iterator

import numpy as np

from pca_cli.core.arrays import (
    EPSILON,
    TINY,
    Indices,
    Mapper,
    Mask,
    Matrix,
    Vector,
    direction,
    dot_each,
    generator,
    in_pieces,
)
from pca_cli.core.fit_model import fit_model
from pca_cli.core.monitoring.calibration import Calibrator
from pca_cli.core.monitoring.limits import Limits
from pca_cli.core.monitoring.sample import RowSample
from pca_cli.core.projection import Projected
from pca_cli.core.solver.choosing import Target
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.running import progress
from pca_cli.settings.fitting import FitSettings, Solver
from pca_cli.values import Value
from pca_cli.wording import option

FEWEST_ROWS = 12
SOUND_SHARE = 0.73  # of the rows are taken to be sound: three quarters, less the luck of a sample
CORE_SHARE = 0.6  # the first fit is of fewer still, so that their ranking need not be perfect
ALPHA = 0.001  # so low that sound data loses few rows, and its limits stay true
MOST_ROUNDS = 12
CONCENTRATION_STEPS = 6
PAIRS = 200
AXES = 30
SAMPLE = 4000  # rows, for the medians


def rows_that_belong(rows: Matrix, target: Target, is_scaled: bool, seed: int, mapper: Mapper) -> Mask:
    """Start from the least outlying rows, and take in all that their model finds ordinary, until that settles."""
    n = len(rows)
    if n < FEWEST_ROWS:
        raise PcaError(
            f"{option('robust')} needs {FEWEST_ROWS} rows to tell which belong, and there are {n}. Leave it out."
        )
    random = generator(seed, 2)
    sample = random.permutation(n)[:SAMPLE]
    rows = rows - np.median(rows[sample], axis=0)
    if is_scaled:
        rows /= _spread(rows[sample])
    if rows.shape[1] > n:
        rows = np.asarray(np.linalg.qr(rows.T, mode="r")).T  # the same distances, in n columns
    core_size = int(np.ceil(CORE_SHARE * n))
    _, _, axes = np.linalg.svd(rows[sample] - rows[sample].mean(axis=0), full_matrices=False)
    outlying = _outlyingness(rows, sample, axes[:AXES], random, mapper)
    k = _rough_fit(rows, _lowest(outlying, core_size), target, seed, mapper).fit.k
    belong = _lowest(_distances_from_the_core(rows, sample, axes[: k + AXES], outlying, k), core_size)
    tried: set[bytes] = set()
    with progress.task("Finding the rows that belong") as advance:
        while belong.tobytes() not in tried and len(tried) < MOST_ROUNDS:
            tried.add(belong.tobytes())
            excess = _excess(_rough_fit(rows, belong, target, seed, mapper), rows, belong, mapper)
            of_the_core = float(np.partition(excess, core_size - 1)[core_size - 1])
            belong = excess <= max(1.0, of_the_core)
            advance(1)
    return belong


def _rough_fit(rows: Matrix, chosen: Mask, target: Target, seed: int, mapper: Mapper) -> Calibrator:
    d = rows.shape[1]
    covariance = Summary.of_pieces(_in_pieces(rows, chosen), mapper).covariance(mapper)
    unnamed = Preparation(tuple(f"x{j + 1}" for j in range(d)))
    model, _ = fit_model(covariance, unnamed, FitSettings(target.k, target.variance), Solver(tol=1e-4, seed=seed))
    positions = np.flatnonzero(chosen)
    sample = RowSample.of_runs(rows[positions[RowSample.positions(len(positions), d)]], len(positions))
    return Calibrator(model.decomposition, covariance, sample, seed=seed, mapper=mapper)


def _in_pieces(rows: Matrix, chosen: Mask) -> Iterator[Matrix]:
    pieces = in_pieces(rows)
    return (piece[mask] for piece, mask in zip(pieces, np.array_split(chosen, len(pieces)), strict=True))


def _excess(calibrator: Calibrator, rows: Matrix, is_fitted: Mask, mapper: Mapper) -> Vector:
    """The larger of T² and Q, each as a multiple of its limit."""
    fit = calibrator.fit
    for_others = Limits.for_rows_between(fit, calibrator.for_new_rows, ALPHA)
    for_fitted = Limits.for_fitted_rows(fit, calibrator.for_fitted_rows, ALPHA)
    distances = np.vstack(list(mapper(lambda piece: Projected(fit, piece).distances.both, in_pieces(rows))))
    return np.asarray((distances / np.where(is_fitted[:, None], for_fitted, for_others)).max(axis=1))


def _outlyingness(rows: Matrix, sample: Indices, axes: Matrix, random: np.random.Generator, mapper: Mapper) -> Vector:
    """Stahel and Donoho's: the most that a row stands out along any of many directions.

    Those run through pairs of rows, and along the plain principal axes, where a cluster of bad rows shows.
    """
    some = rows[sample]
    pairs = some[random.integers(len(some), size=PAIRS)] - some[random.integers(len(some), size=PAIRS)]
    directions = direction(np.vstack([pairs, axes]).T)
    centre = np.median(some @ directions, axis=0)
    spread = _spread(some @ directions - centre)
    directions /= spread
    centre /= spread
    pieces = np.array_split(rows, len(rows) // 500 + 1)
    return np.concatenate(list(mapper(lambda piece: np.abs(piece @ directions - centre).max(axis=1), pieces)))


class _Core(Value):
    """Probabilistic PCA of a few rows' scores on the plain principal axes."""

    centre: Vector
    axes: Matrix
    variances: Vector  # along each of those; all but the k largest are the noise
    noise: float
    log_volume: float

    @classmethod
    def of(cls, scores: Matrix, off_axes: Vector, k: int, d: int, floor: float) -> "_Core":
        variances, axes = np.linalg.eigh(np.cov(scores.T))
        small, large = np.split(np.maximum(variances, 0) + floor, [-k])
        noise = (small.sum() + off_axes.mean()) / max(d - k, 1) + floor
        log_volume = float(np.log(large).sum() + (d - k) * np.log(noise))
        return cls(scores.mean(axis=0), axes, np.append(np.full(len(small), noise), large), noise, log_volume)

    def distances(self, scores: Matrix, off_axes: Vector) -> Vector:
        pieces = [np.square((piece - self.centre) @ self.axes) @ (1 / self.variances) for piece in in_pieces(scores)]
        return np.concatenate(pieces) + off_axes / self.noise


def _distances_from_the_core(rows: Matrix, sample: Indices, axes: Matrix, outlying: Vector, k: int) -> Vector:
    """The core is the tightest set that concentration steps reach (Rousseeuw and Van Driessen), from several starts.

    A tight cluster of bad rows can pass for the least outlying. But it lies to one side on some principal axis.
    """
    d = rows.shape[1]
    scores = rows @ axes.T
    off_axes = np.maximum(dot_each(rows.T, rows.T) - dot_each(scores.T, scores.T), 0) * (len(axes) < d)
    size = int(SOUND_SHARE * len(sample))
    floor = EPSILON * scores[sample].var(axis=0).sum() + TINY

    def concentrated(ranking: Vector) -> _Core:
        for _ in range(CONCENTRATION_STEPS):
            members = sample[_lowest(ranking, size)]
            core = _Core.of(scores[members], off_axes[members], k, d, floor)
            ranking = core.distances(scores[sample], off_axes[sample])
        return core

    sides = [side * axis for axis in scores[sample, : min(k + 2, AXES)].T for side in (1, -1)]
    tightest = min(map(concentrated, [outlying[sample], *sides]), key=lambda core: core.log_volume)
    return tightest.distances(scores, off_axes)


def _lowest(values: Vector, count: int) -> Mask:
    """Of equal values, the first."""
    border = np.partition(values, count - 1)[count - 1]
    below = values < border
    level = values == border
    return np.asarray(below | (level & (level.cumsum() <= count - below.sum())))


def _spread(centred: Matrix) -> Vector:
    """The median distance from the centre; the mean one, where over half of the rows sit on it."""
    distances = np.abs(centred)
    median = np.median(distances, axis=0)
    mean = distances.mean(axis=0)
    return np.asarray(np.where(median > 1e-12 * mean, median, np.where(mean > TINY, mean, 1)))
