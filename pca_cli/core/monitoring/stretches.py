"""Finds the fitted rows that must not set a limit: stretches such as a start-up, and single gross errors."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import TINY, Indices, Mask, Matrix, Vector

FEWEST_ROWS = 40  # for quartiles that can be trusted
SHORTEST_STRETCH = 5  # sampled rows
LARGEST_SHARE = 0.48  # of the rows; with more, there is no telling which part is normal
RECURRING_SHARE = 0.25  # of the rows, from which several stretches are a second mode of operation
REFITTED_ROWS = 200  # at most, which keeps a refit quick
SEGMENTS = 20  # of the rows, at whose borders the steadiest half can start
SMALLEST_RATIO = 4  # to the median; with many columns, a small difference is already many deviations

# Fences, in robust standard deviations.
EDGE = 2.5
FAR = 4
GROSS = 8

_NORMAL_IQR = 1.349


def find_stretches(rows: Matrix, residuals: Matrix, k: int, positions: Indices, n: int) -> tuple[range, ...]:
    """Return the ranges of positions at which consecutive rows lie far from the rest.

    `rows` (m × d) is an ordered sample of the n fitted rows. Their `residuals` (m × d) from the k components and their
    `positions` (m) belong to it.
    """
    if len(rows) < FEWEST_ROWS:
        return ()
    residuals = np.where(np.isnan(rows), np.nan, residuals)
    is_short = _in_far_runs(rows, residuals, np.ones(len(rows), dtype=bool), FAR)
    # A long stretch widens the quartiles of all rows, so the rows are also compared with their steadiest half.
    # A process that merely wanders lies somewhat far from that half too, so this fence is higher.
    steady = _steadiest_half(rows)
    is_long = _in_far_runs(rows, _refitted_residuals(rows, steady, k), steady, GROSS)
    adds_much = np.count_nonzero(is_long & ~is_short) > np.count_nonzero(is_short) / 4
    is_found = is_short | is_long if adds_much and not _is_second_mode(is_short | is_long) else is_short
    if not is_found.any() or _is_second_mode(is_found):
        return ()
    is_extended = _with_faint_ends(rows, is_found, k)
    found = _runs(is_found if is_extended.mean() > LARGEST_SHARE else is_extended)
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


def _in_far_runs(rows: Matrix, residuals: Matrix, reference: Mask, deviations: float) -> Mask:
    """Mark the runs that lie far from the `reference` rows, by hysteresis thresholding.

    A run needs several rows beyond so many `deviations`, and extends while its rows are beyond EDGE.
    The residuals miss a stretch that has taken a component for itself, so the rows themselves are tested too.
    """
    distances = [_distance_from_medians(values, reference) for values in (residuals, rows)]
    is_far = np.any([values > _fence(values[reference], deviations) for values in distances], axis=0)
    is_raised = np.any([_is_raised(values, reference) for values in distances], axis=0)
    return _runs_with_a_core(is_raised, is_far)


def _with_faint_ends(rows: Matrix, is_found: Mask, k: int) -> Mask:
    """Extend the stretches as a fit without them would. They have tilted the components, which hides their ends."""
    others = ~is_found
    is_raised = _is_raised(_distance_from_medians(_refitted_residuals(rows, others, k), others), others)
    extended = is_found.copy()
    for start, stop in _runs(is_raised & others, longest_break=0):
        is_adjoining = is_found[max(start - 1, 0) : stop + 1].any()
        extended[start:stop] = is_adjoining and stop - start >= SHORTEST_STRETCH
    return extended


def _refitted_residuals(rows: Matrix, reference: Mask, k: int) -> Matrix:
    """Return the standardised rows' residuals from a rough fit of at most k components to the `reference` rows."""
    (median,) = _column_quantiles(rows[reference], 0.5)
    filled = np.nan_to_num(rows - median)
    deviation = filled[reference].std(axis=0)
    standard = (filled - filled[reference].mean(axis=0)) / np.where(deviation > 0, deviation, np.inf)
    fitted = standard[reference][:: np.count_nonzero(reference) // REFITTED_ROWS + 1]
    # With more components, the fitted rows would have much smaller residuals than the others, or none.
    k = min(k, len(fitted) // 10, int(np.count_nonzero(deviation)) // 2)
    components = np.linalg.svd(fitted, full_matrices=False).Vh[:k]
    return np.where(np.isnan(rows), np.nan, standard - standard @ components.T @ components)


def _is_second_mode(is_found: Mask) -> bool:
    """True if the marked rows are half of all, or if they are many and no one run holds most of them."""
    longest = max((stop - start for start, stop in _runs(is_found)), default=0)
    recurs = is_found.mean() > RECURRING_SHARE and longest < 2 / 3 * is_found.sum()
    return bool(recurs or is_found.mean() > LARGEST_SHARE)


def _steadiest_half(rows: Matrix) -> Mask:
    """Mark the consecutive half of the rows with the least product of variances. It may wrap around the end."""
    low, median, high = _column_quantiles(rows, 0.02, 0.5, 0.98)
    centred = np.nan_to_num(np.clip(rows, low, high) - median)  # clipped, or a gross error would choose the half
    segments = np.arange(len(rows)) * SEGMENTS // len(rows)
    halves = (segments - np.arange(SEGMENTS)[:, None]) % SEGMENTS < SEGMENTS // 2
    weights = halves / halves.sum(axis=1, keepdims=True)
    variances = weights @ np.square(centred) - np.square(weights @ centred)
    floor = 1e-6 * variances.max(axis=0) + TINY  # for a column that is constant in one half
    return np.asarray(halves[np.log(np.maximum(variances, floor)).sum(axis=1).argmin()])


def _is_raised(squares: Vector, reference: Mask) -> Mask:
    return squares > _fence(squares[reference], EDGE, smallest_ratio=2)


def _fence(squares: Vector, deviations: float, smallest_ratio: float = SMALLEST_RATIO) -> float:
    """Return Tukey's fence for squared distances. Their cube roots are nearly normal (Wilson and Hilferty)."""
    low, median, high = np.quantile(np.cbrt(squares), [0.25, 0.5, 0.75])
    if not low:
        return np.inf
    return float(max((median + deviations * (high - low) / _NORMAL_IQR) ** 3, smallest_ratio * median**3))


def _distance_from_medians(rows: Matrix, reference: Mask) -> Vector:
    """Return each row's sum of squared robust z-scores. Gaps and columns that are mostly one value add nothing."""
    low, median, high = _column_quantiles(rows[reference], 0.25, 0.5, 0.75)
    varies = high - low > 1e-9 * np.abs(np.nan_to_num(rows)).max(axis=0)
    scores = (rows[:, varies] - median[varies]) / (high - low)[varies]
    return np.asarray(np.nansum(np.square(scores), axis=1))


def _column_quantiles(rows: Matrix, *shares: float) -> Matrix:
    # np.nanquantile loops over the columns in Python. Sorting is faster, and puts the gaps last.
    counts = np.count_nonzero(~np.isnan(rows), axis=0)
    ranks = np.outer(shares, counts).astype(np.intp)
    return np.take_along_axis(np.sort(rows, axis=0), ranks, axis=0)


def _runs_with_a_core(is_raised: Mask, is_core: Mask) -> Mask:
    """Mark the runs of raised rows that include SHORTEST_STRETCH consecutive core rows."""
    marked = np.zeros(len(is_raised), dtype=bool)
    for start, stop in _runs(is_raised):
        marked[start:stop] = _has_unbroken_run(np.flatnonzero(is_core[start:stop]))
    return marked


def _runs(is_marked: Mask, longest_break: int = SHORTEST_STRETCH - 1) -> list[tuple[int, int]]:
    """Return each run's start and stop. A noisy transient dips under a fence at times, so short breaks are bridged."""
    marked = np.flatnonzero(is_marked)
    groups = np.split(marked, np.flatnonzero(np.diff(marked) > longest_break + 1) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]


def _has_unbroken_run(indices: Indices) -> bool:
    span = SHORTEST_STRETCH - 1
    return bool(np.any(indices[span:] - indices[:-span] == span))
