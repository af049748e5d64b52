"""Finding the rows that belong together, after Hubert, Rousseeuw and Vanden Branden's ROBPCA."""

from collections.abc import Iterable, Iterator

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
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.fitting import fit_model
from pca_cli.core.monitoring.calibration import calibrate, residual_norm
from pca_cli.core.monitoring.limits import Limits
from pca_cli.core.projection import Projected
from pca_cli.core.solver.choosing import Target
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.covariance import Covariance
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.running import progress
from pca_cli.settings.fitting import Fitting, Solver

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

    def fit(pieces: Iterable[Matrix]) -> tuple[Decomposition, Covariance]:
        covariance = Summary.of_pieces(pieces, mapper).covariance(mapper)
        names = Preparation(tuple(f"x{j + 1}" for j in range(len(covariance.mean))))
        model, _ = fit_model(covariance, names, Fitting(target.k, target.variance), Solver(tol=1e-4, seed=seed))
        return model.decomposition, covariance

    n = len(rows)
    if n < FEWEST_ROWS:
        raise PcaError(f"--robust needs {FEWEST_ROWS} rows to tell which belong, and there are {n}. Leave it out.")
    random = generator(seed, 2)
    sample = random.permutation(n)[:SAMPLE]
    rows = rows - np.median(rows[sample], axis=0)
    if is_scaled:
        rows /= _spread(rows[sample])
    if rows.shape[1] > n:
        rows = np.asarray(np.linalg.qr(rows.T, mode="r")).T  # the same distances, in n columns
    size = int(np.ceil(CORE_SHARE * n))
    _, _, axes = np.linalg.svd(rows[sample] - rows[sample].mean(axis=0), full_matrices=False)
    outlying = _outlyingness(rows, sample, axes[:AXES], random, mapper)
    k = fit(_chosen(rows, _lowest(outlying, size)))[0].k
    belong = _lowest(_distances_from_the_core(rows, sample, axes[: k + AXES], outlying, k), size)
    tried = set[bytes]()
    with progress.task("Finding the rows that belong") as advance:
        while belong.tobytes() not in tried and len(tried) < MOST_ROUNDS:
            tried.add(belong.tobytes())
            excess = _excess(*fit(_chosen(rows, belong)), rows, belong, seed, mapper)
            belong = excess <= max(1.0, float(np.partition(excess, size - 1)[size - 1]))
            advance(1)
    return belong


def _chosen(rows: Matrix, wanted: Mask) -> Iterator[Matrix]:
    pieces = in_pieces(rows)
    return (piece[mask] for piece, mask in zip(pieces, np.array_split(wanted, len(pieces)), strict=True))


def _excess(
    fit: Decomposition, covariance: Covariance, rows: Matrix, is_fitted: Mask, seed: int, mapper: Mapper
) -> Vector:
    """The larger of T² and Q, each as a share of its limit."""

    def distances(piece: Matrix) -> Matrix:
        projected = Projected.of(fit, piece)
        return np.column_stack([projected.t2, projected.q])

    fitted = Limits.for_fitted_rows(fit, residual_norm(fit, covariance), ALPHA)
    new = Limits.for_new_rows(fit, calibrate(fit, covariance, seed), ALPHA)
    limits = np.where(is_fitted[:, None], fitted, new)
    return np.asarray((np.vstack(list(mapper(distances, in_pieces(rows)))) / limits).max(axis=1))


def _outlyingness(rows: Matrix, sample: Indices, axes: Matrix, random: np.random.Generator, mapper: Mapper) -> Vector:
    """Stahel and Donoho's: the most that a row stands out along any of many directions.

    Those run through pairs of rows, and along the plain principal axes, where a cluster of bad rows shows.
    """
    some = rows[sample]
    pairs = some[random.integers(len(some), size=PAIRS)] - some[random.integers(len(some), size=PAIRS)]
    directions = direction(np.vstack([pairs, axes]).T)
    centre = np.median(some @ directions, axis=0)
    spread = _spread(some @ directions - centre)
    directions = directions / spread
    centre = centre / spread
    pieces = np.array_split(rows, len(rows) // 500 + 1)
    return np.concatenate(list(mapper(lambda piece: np.abs(piece @ directions - centre).max(axis=1), pieces)))


def _distances_from_the_core(rows: Matrix, sample: Indices, axes: Matrix, outlying: Vector, k: int) -> Vector:
    """The core is the tightest set that concentration steps reach (Rousseeuw and Van Driessen), from several starts.

    A tight cluster of bad rows can pass for the least outlying. But it lies to one side on some principal axis.
    """
    scores = rows @ axes.T
    d = rows.shape[1]
    rest = np.maximum(dot_each(rows.T, rows.T) - dot_each(scores.T, scores.T), 0) * (len(axes) < d)
    size = int(SOUND_SHARE * len(sample))
    floor = EPSILON * scores[sample].var(axis=0).sum() + TINY

    def measured(core: Indices, among: Indices | slice) -> tuple[float, Vector]:
        """The core's log-volume and each row's distance from it, under probabilistic PCA."""
        centre = scores[core].mean(axis=0)
        variances, turn = np.linalg.eigh(np.cov(scores[core].T))
        variances = np.maximum(variances, 0) + floor
        (beyond, within) = np.split(np.arange(len(axes)), [-k])
        noise = (variances[beyond].sum() + rest[core].mean()) / max(d - k, 1) + floor
        weights = np.append(np.full(len(beyond), 1 / noise), 1 / variances[within])
        pieces = [np.square((piece - centre) @ turn) @ weights for piece in in_pieces(scores[among])]
        distances = np.concatenate(pieces) + rest[among] / noise
        return float(np.log(variances[within]).sum() + (d - k) * np.log(noise)), distances

    def concentrated(ranking: Vector) -> tuple[float, Indices]:
        for _ in range(CONCENTRATION_STEPS):
            core = sample[_lowest(ranking, size)]
            volume, ranking = measured(core, sample)
        return volume, core

    sides = [side * axis for axis in scores[sample, : min(k + 2, AXES)].T for side in (1, -1)]
    _, core = min(map(concentrated, [outlying[sample], *sides]), key=lambda result: result[0])
    return measured(core, slice(None))[1]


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
