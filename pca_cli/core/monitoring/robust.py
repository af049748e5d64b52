"""--robust: separates the inliers from the outliers, after Hubert, Rousseeuw and Vanden Branden's ROBPCA."""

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
    column_dots,
    in_pieces,
    seeded_generator,
    unit_columns,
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

MIN_ROWS = 12
INLIER_SHARE = 0.73  # the share of the rows assumed to be inliers: three quarters, less a margin for sampling error
CORE_SHARE = 0.6  # the first fit uses a smaller share of the rows, so that their ranking need not be perfect
ALPHA = 0.001  # so low that clean data loses few rows, and its limits stay accurate
MAX_REFITS = 12
REFIT_TOLERANCE = 1e-4  # the solver's tolerance in those refits
CONCENTRATION_STEPS = 6  # from each start
PAIR_DIRECTIONS = 200  # outlyingness is measured along this many directions through random pairs of rows
PRINCIPAL_AXES = 30  # and along this many principal axes
SAMPLE_ROWS = 4000  # the medians, the axes and the concentration steps use a random sample of at most this size
PIECE_ROWS = 500  # the rows that are projected on those directions at one time
NEGLIGIBLE_MEDIAN = 1e-12  # a median absolute deviation up to this share of the mean absolute deviation counts as 0


def find_inliers(rows: Matrix, target: Target, is_scaled: bool, seed: int, mapper: Mapper) -> Mask:
    """Return a mask (n) of the inliers among `rows` (n × d).

    The first fit uses the least outlying rows. Each later fit uses all the rows that are within the limits of the
    fit before, until a set of rows repeats.
    """
    n = len(rows)
    if n < MIN_ROWS:
        raise PcaError(
            f"{option('robust')} needs {MIN_ROWS} rows to identify outliers, and there are {n}. "
            f"Fit without {option('robust')}."
        )
    random = seeded_generator(seed, 2)
    sample = random.permutation(n)[:SAMPLE_ROWS]
    rows = rows - np.median(rows[sample], axis=0)
    if is_scaled:
        rows /= _robust_spread(rows[sample])
    if rows.shape[1] > n:
        rows = np.asarray(np.linalg.qr(rows.T, mode="r")).T  # keeps the distances between rows, in only n columns
    core_size = int(np.ceil(CORE_SHARE * n))
    _, _, axes = np.linalg.svd(rows[sample] - rows[sample].mean(axis=0), full_matrices=False)
    outlyingness = _outlyingness(rows, sample, axes[:PRINCIPAL_AXES], random, mapper)
    least_outlying = _mark_lowest(outlyingness, core_size)
    k = _rough_fit(rows, least_outlying, target, seed, mapper).fit.k
    distances = _distances_from_the_core(rows, sample, axes[: k + PRINCIPAL_AXES], outlyingness, k)
    is_inlier = _mark_lowest(distances, core_size)
    tried: set[bytes] = set()
    with progress.task("Finding outliers") as advance:
        while is_inlier.tobytes() not in tried and len(tried) < MAX_REFITS:
            tried.add(is_inlier.tobytes())
            calibrator = _rough_fit(rows, is_inlier, target, seed, mapper)
            excess = _excess(calibrator, rows, is_inlier, mapper)
            # At least `core_size` rows are kept, even if some of them are over a limit.
            core_excess = float(np.partition(excess, core_size - 1)[core_size - 1])
            is_inlier = excess <= max(1.0, core_excess)
            advance(1)
    return is_inlier


def _rough_fit(rows: Matrix, chosen: Mask, target: Target, seed: int, mapper: Mapper) -> Calibrator:
    """Fit the chosen rows with a loose tolerance, and return the fit's calibrator."""
    d = rows.shape[1]
    covariance = Summary.of_pieces(_chosen_in_pieces(rows, chosen), mapper).covariance(mapper)
    preparation = Preparation(tuple(f"x{j + 1}" for j in range(d)))
    solver = Solver(tol=REFIT_TOLERANCE, seed=seed)
    model, _ = fit_model(covariance, preparation, FitSettings(target.k, target.variance), solver)
    positions = np.flatnonzero(chosen)
    sampled = positions[RowSample.positions(len(positions), d)]
    sample = RowSample.of_windows(rows[sampled], len(positions))
    return Calibrator(model.decomposition, covariance, sample, seed=seed, mapper=mapper)


def _chosen_in_pieces(rows: Matrix, chosen: Mask) -> Iterator[Matrix]:
    pieces = in_pieces(rows)
    return (piece[mask] for piece, mask in zip(pieces, np.array_split(chosen, len(pieces)), strict=True))


def _excess(calibrator: Calibrator, rows: Matrix, is_fitted: Mask, mapper: Mapper) -> Vector:
    """Return, for each row, the larger of T² and Q as a multiple of its limit."""
    fit = calibrator.fit
    for_excluded = Limits.for_excluded_rows(fit, calibrator.for_new_rows, ALPHA)
    for_fitted = Limits.for_fitted_rows(fit, calibrator.for_fitted_rows, ALPHA)
    distances = np.vstack(list(mapper(lambda piece: Projected(fit, piece).distances.t2_and_q, in_pieces(rows))))
    limits = np.where(is_fitted[:, None], for_fitted, for_excluded)
    return np.asarray((distances / limits).max(axis=1))


def _outlyingness(rows: Matrix, sample: Indices, axes: Matrix, random: np.random.Generator, mapper: Mapper) -> Vector:
    """Return each row's Stahel–Donoho outlyingness (n): its largest robust z-score along any of many directions.

    The directions run through pairs of rows, and along the ordinary principal `axes`, which show clusters of outliers.
    """
    sampled_rows = rows[sample]
    pairs = (
        sampled_rows[random.integers(len(sampled_rows), size=PAIR_DIRECTIONS)]
        - sampled_rows[random.integers(len(sampled_rows), size=PAIR_DIRECTIONS)]
    )
    directions = unit_columns(np.vstack([pairs, axes]).T)
    centre = np.median(sampled_rows @ directions, axis=0)
    spread = _robust_spread(sampled_rows @ directions - centre)
    directions /= spread
    centre /= spread
    pieces = np.array_split(rows, len(rows) // PIECE_ROWS + 1)
    return np.concatenate(list(mapper(lambda piece: np.abs(piece @ directions - centre).max(axis=1), pieces)))


class _Core(Value):
    """A probabilistic PCA of a subset of the rows, computed from their scores on the ordinary principal axes."""

    centre: Vector
    axes: Matrix
    variances: Vector  # along each of `axes`; all but the k largest equal `noise`
    noise: float  # the variance in every other direction
    log_volume: float  # the log determinant of the covariance

    @classmethod
    def of(cls, scores: Matrix, off_axes: Vector, k: int, d: int, floor: float) -> "_Core":
        """Fit k components. `off_axes` holds each row's squared distance from the space of the principal axes.

        `floor` is added to every variance, so that none is 0.
        """
        variances, axes = np.linalg.eigh(np.cov(scores.T))
        small, large = np.split(np.maximum(variances, 0) + floor, [-k])
        noise = (small.sum() + off_axes.mean()) / max(d - k, 1) + floor
        log_volume = float(np.log(large).sum() + (d - k) * np.log(noise))
        variances = np.append(np.full(len(small), noise), large)
        return cls(scores.mean(axis=0), axes, variances, noise, log_volume)

    def distances(self, scores: Matrix, off_axes: Vector) -> Vector:
        """Return each row's squared Mahalanobis distance from the centre."""
        pieces = [np.square((piece - self.centre) @ self.axes) @ (1 / self.variances) for piece in in_pieces(scores)]
        return np.concatenate(pieces) + off_axes / self.noise


def _distances_from_the_core(rows: Matrix, sample: Indices, axes: Matrix, outlyingness: Vector, k: int) -> Vector:
    """Return each row's squared Mahalanobis distance (n) from the core, the tightest subset of the rows.

    The core is found by concentration steps (Rousseeuw and Van Driessen). One start is the least outlying rows, but a
    tight cluster of outliers can be among those. Such a cluster lies to one side on some principal axis, so the steps
    also start from each side of the leading axes.
    """
    d = rows.shape[1]
    scores = rows @ axes.T
    off_axes = np.maximum(column_dots(rows.T, rows.T) - column_dots(scores.T, scores.T), 0) * (len(axes) < d)
    size = int(INLIER_SHARE * len(sample))
    floor = EPSILON * scores[sample].var(axis=0).sum() + TINY

    def concentrate(ranking: Vector) -> _Core:
        for _ in range(CONCENTRATION_STEPS):
            members = sample[_mark_lowest(ranking, size)]
            core = _Core.of(scores[members], off_axes[members], k, d, floor)
            ranking = core.distances(scores[sample], off_axes[sample])
        return core

    sides = [side * axis for axis in scores[sample, : min(k + 2, PRINCIPAL_AXES)].T for side in (1, -1)]
    tightest = min(map(concentrate, [outlyingness[sample], *sides]), key=lambda core: core.log_volume)
    return tightest.distances(scores, off_axes)


def _mark_lowest(values: Vector, count: int) -> Mask:
    """Return a mask of the `count` lowest values. Ties go to the earlier position."""
    threshold = np.partition(values, count - 1)[count - 1]
    is_below = values < threshold
    is_tied = values == threshold
    return np.asarray(is_below | (is_tied & (is_tied.cumsum() <= count - is_below.sum())))


def _robust_spread(centred: Matrix) -> Vector:
    """Return each column's median absolute deviation.

    If that is 0, return the mean absolute deviation instead, or 1 for a constant column.
    """
    distances = np.abs(centred)
    median = np.median(distances, axis=0)
    mean = distances.mean(axis=0)
    fallback = np.where(mean > TINY, mean, 1)
    return np.asarray(np.where(median > NEGLIGIBLE_MEDIAN * mean, median, fallback))
