"""Finds the fitted rows that must not set a limit: stretches such as a start-up, and single gross errors."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector

FEWEST_ROWS = 40  # for quartiles that can be trusted
SHORTEST_STRETCH = 5  # sampled rows
LARGEST_SHARE = 0.25  # of the rows; more than that are a second mode of operation
SMALLEST_RATIO = 4  # to the median; with many columns, a small difference is already many deviations

# Fences, in robust standard deviations.
EDGE = 2.5
FAR = 4
GROSS = 8

_NORMAL_IQR = 1.349


def find_stretches(rows: Matrix, residuals: Matrix, positions: Indices, n: int) -> tuple[range, ...]:
    """Return the ranges of positions at which consecutive rows lie far from the rest.

    `rows` (m × d) is an ordered sample of the n fitted rows, and `residuals` (m × d) and `positions` (m) belong to it.
    The residuals miss a stretch that has taken a component for itself, so the rows themselves are tested too.
    This is hysteresis thresholding: a stretch needs several rows beyond FAR, and extends while rows are beyond EDGE.
    """
    if len(rows) < FEWEST_ROWS:
        return ()
    residuals = np.where(np.isnan(rows), np.nan, residuals)
    distances = (_distance_from_medians(residuals), _distance_from_medians(rows))
    is_far = np.any([values > _fence(values, FAR) for values in distances], axis=0)
    is_raised = np.any([values > _fence(values, EDGE, smallest_ratio=2) for values in distances], axis=0)
    # A noisy transient dips under the fence now and then, so short breaks are bridged.
    raised = np.flatnonzero(is_raised)
    groups = np.split(raised, np.flatnonzero(np.diff(raised) > SHORTEST_STRETCH) + 1)
    found = [(group[0], group[-1] + 1) for group in groups if _has_unbroken_run(group[is_far[group]])]
    if sum(stop - start for start, stop in found) > LARGEST_SHARE * len(rows):
        return ()
    # The rows between two sampled ones may belong to the stretch, so it reaches to the next sampled row.
    borders = [-1, *positions.tolist(), n]
    return tuple(range(borders[start] + 1, borders[stop + 1]) for start, stop in found)


def is_within(stretches: Sequence[range], positions: Indices) -> Mask:
    within = np.zeros(positions.shape, dtype=bool)
    for stretch in stretches:
        within |= (positions >= stretch.start) & (positions < stretch.stop)
    return within


def is_gross(q: Vector) -> Mask:
    """Mark the values of Q that are so large that a few of them would decide the variance of all."""
    return q > _fence(q, GROSS) if len(q) >= FEWEST_ROWS else np.zeros(len(q), dtype=bool)


def _fence(squares: Vector, deviations: float, smallest_ratio: float = SMALLEST_RATIO) -> float:
    """Return Tukey's fence for squared distances. Their cube roots are nearly normal (Wilson and Hilferty)."""
    low, median, high = np.quantile(np.cbrt(squares), [0.25, 0.5, 0.75])
    if not low:
        return np.inf
    return float(max((median + deviations * (high - low) / _NORMAL_IQR) ** 3, smallest_ratio * median**3))


def _distance_from_medians(rows: Matrix) -> Vector:
    """Return each row's sum of squared robust z-scores. Gaps and columns that are mostly one value add nothing."""
    # np.nanquantile loops over the columns in Python. Sorting is faster, and puts the gaps last.
    counts = np.count_nonzero(~np.isnan(rows), axis=0)
    ranks = np.outer([0.25, 0.5, 0.75], counts).astype(np.intp)
    low, median, high = np.take_along_axis(np.sort(rows, axis=0), ranks, axis=0)
    varies = high - low > 1e-9 * np.abs(np.nan_to_num(rows)).max(axis=0)
    scores = (rows[:, varies] - median[varies]) / (high - low)[varies]
    return np.asarray(np.nansum(np.square(scores), axis=1))


def _has_unbroken_run(indices: Indices) -> bool:
    span = SHORTEST_STRETCH - 1
    return bool(np.any(indices[span:] - indices[:-span] == span))
