"""Finds the fitted rows that must not influence the limits: unusual segments, such as a start-up, and gross errors.

A segment is a run of consecutive rows. docs/outliers.md gives the rules.
"""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import TINY, Indices, Mask, Matrix, Vector

MIN_SAMPLED_ROWS = 40  # the quartiles of fewer rows cannot be trusted
MIN_SEGMENT_LENGTH = 5  # in sampled rows
MAX_UNUSUAL_SHARE = 0.48  # if more of the rows are unusual, it is unclear which part is normal

# Segments are a second mode of operation if they hold more than RECURRING_SHARE of all the rows,
# unless the longest segment holds DOMINANT_SHARE of the unusual rows.
RECURRING_SHARE = 0.25
DOMINANT_SHARE = 2 / 3

MIN_GAIN = 0.25  # the search for long segments counts only if it finds this share more rows than the first search
MAX_REFITTED_ROWS = 200  # keeps a refit quick
MIN_ROWS_PER_COMPONENT = 10  # in a refit

# The search for the steadiest half of the rows.
HALF_STARTS = 20  # the number of evenly spaced positions at which the half can start
CLIP_QUANTILES = (0.02, 0.98)  # the values are clipped to these, or one gross error would decide the search
MIN_VARIANCE_RATIO = 1e-6  # a floor for a column that is constant in one half, relative to its largest variance

# Fences, in robust standard deviations above the median.
EDGE_FENCE = 2.5
FAR_FENCE = 4
GROSS_FENCE = 8

# A fence is also at least this multiple of the median.
# With many columns, even a small difference amounts to many standard deviations.
MIN_EDGE_RATIO = 2
MIN_FAR_RATIO = 4

MIN_RELATIVE_IQR = 1e-9  # an interquartile range up to this share of a column's largest value counts as 0
_NORMAL_IQR = 1.349  # the interquartile range of the standard normal distribution


def find_unusual_segments(rows: Matrix, residuals: Matrix, k: int, positions: Indices, n: int) -> tuple[range, ...]:
    """Return the ranges of positions at which consecutive rows lie far from the rest.

    `rows` (m × d) is a sample of the n fitted rows, in their original order. `residuals` (m × d) holds the sampled
    rows' residuals from the k components, and `positions` (m) holds their positions among the fitted rows.
    """
    if len(rows) < MIN_SAMPLED_ROWS:
        return ()
    residuals = np.where(np.isnan(rows), np.nan, residuals)
    is_short = _mark_far_runs(rows, residuals, np.ones(len(rows), dtype=bool), FAR_FENCE)
    # A long segment widens the quartiles of all rows, so the rows are also compared with their steadiest half.
    # A process that merely drifts lies somewhat far from that half too, so this fence is higher.
    steady = _steadiest_half(rows)
    is_long = _mark_far_runs(rows, _refitted_residuals(rows, steady, k), steady, GROSS_FENCE)
    adds_much = np.count_nonzero(is_long & ~is_short) > MIN_GAIN * np.count_nonzero(is_short)
    is_either = is_short | is_long
    is_found = is_either if adds_much and not _is_second_mode(is_either) else is_short
    if not is_found.any() or _is_second_mode(is_found):
        return ()
    is_extended = _extend_to_faint_ends(rows, is_found, k)
    found = _find_runs(is_found if is_extended.mean() > MAX_UNUSUAL_SHARE else is_extended)
    # The unsampled rows at each end may belong to the segment, so it extends up to the next sampled row.
    borders = [-1, *positions.tolist(), n]
    return tuple(range(borders[start] + 1, borders[stop + 1]) for start, stop in found)


def is_within(segments: Sequence[range], positions: Indices) -> Mask:
    """Return a mask, with the shape of `positions`, of the positions that lie in any of the segments."""
    within = np.zeros(positions.shape, dtype=bool)
    for segment in segments:
        within |= (positions >= segment.start) & (positions < segment.stop)
    return within


def is_gross(q: Vector) -> Mask:
    """Mark the gross errors among m values of Q: those so large that a few would dominate the variance."""
    return q > _fence(q, GROSS_FENCE) if len(q) >= MIN_SAMPLED_ROWS else np.zeros(len(q), dtype=bool)


def _mark_far_runs(rows: Matrix, residuals: Matrix, reference: Mask, deviations: float) -> Mask:
    """Mark the runs that lie far from the `reference` rows, by hysteresis thresholding.

    A run needs several rows beyond a fence of this many `deviations`, and extends while its rows are beyond EDGE_FENCE.
    If a component has been fitted to a segment, the residuals do not show it, so the rows themselves are tested too.
    """
    distances = [_distance_from_medians(values, reference) for values in (residuals, rows)]
    is_far = np.any([values > _fence(values[reference], deviations) for values in distances], axis=0)
    is_raised = np.any([_is_raised(values, reference) for values in distances], axis=0)
    return _mark_runs_with_core(is_raised, is_far)


def _extend_to_faint_ends(rows: Matrix, is_found: Mask, k: int) -> Mask:
    """Extend the segments over the adjacent rows that stand out in a fit without the segments.

    The segments have tilted the original components, which hides their faint ends.
    """
    is_ordinary = ~is_found
    is_raised = _is_raised(_distance_from_medians(_refitted_residuals(rows, is_ordinary, k), is_ordinary), is_ordinary)
    extended = is_found.copy()
    for start, stop in _find_runs(is_raised & is_ordinary, max_break=0):
        is_adjoining = is_found[max(start - 1, 0) : stop + 1].any()
        extended[start:stop] = is_adjoining and stop - start >= MIN_SEGMENT_LENGTH
    return extended


def _refitted_residuals(rows: Matrix, reference: Mask, k: int) -> Matrix:
    """Return the standardised rows' residuals from a rough fit of at most k components to the `reference` rows."""
    (median,) = _column_quantiles(rows[reference], 0.5)
    standard: Matrix = rows - median
    _zero_missing(standard)
    deviation = standard[reference].std(axis=0)
    standard -= standard[reference].mean(axis=0)
    standard /= np.where(deviation > 0, deviation, np.inf)
    fitted = standard[reference][:: np.count_nonzero(reference) // MAX_REFITTED_ROWS + 1]
    # With more components, the fitted rows would have much smaller residuals than the others, or none.
    k = min(k, len(fitted) // MIN_ROWS_PER_COMPONENT, int(np.count_nonzero(deviation)) // 2)
    components = _leading_components(fitted, k)
    residuals = np.subtract(standard, standard @ components @ components.T, out=standard)
    residuals[np.isnan(rows)] = np.nan
    return residuals


def _leading_components(rows: Matrix, k: int) -> Matrix:
    """Return an orthonormal basis (d × k) of the first k components of a few rows (m × d).

    If d is large, decomposing the m × m Gram matrix is much faster than an SVD of the rows.
    """
    left_vectors = np.linalg.eigh(rows @ rows.T).eigenvectors[:, ::-1]
    return np.linalg.qr(rows.T @ left_vectors[:, :k]).Q


def _is_second_mode(is_found: Mask) -> bool:
    """Return True if the marked rows are about half of all rows or more, or are many and spread over several runs."""
    longest = max((stop - start for start, stop in _find_runs(is_found)), default=0)
    recurs = is_found.mean() > RECURRING_SHARE and longest < DOMINANT_SHARE * is_found.sum()
    return bool(recurs or is_found.mean() > MAX_UNUSUAL_SHARE)


def _steadiest_half(rows: Matrix) -> Mask:
    """Mark the consecutive half of the rows with the smallest product of variances. It may wrap around the end."""
    median, low, high = _column_quantiles(rows, 0.5, *CLIP_QUANTILES)
    centred = np.clip(rows, low, high)
    centred -= median
    _zero_missing(centred)
    parts = np.arange(len(rows)) * HALF_STARTS // len(rows)
    halves = (parts - np.arange(HALF_STARTS)[:, None]) % HALF_STARTS < HALF_STARTS // 2
    weights = halves / halves.sum(axis=1, keepdims=True)
    variances = weights @ np.square(centred) - np.square(weights @ centred)
    floor = MIN_VARIANCE_RATIO * variances.max(axis=0) + TINY
    log_products = np.log(np.maximum(variances, floor)).sum(axis=1)
    return np.asarray(halves[log_products.argmin()])


def _is_raised(squares: Vector, reference: Mask) -> Mask:
    """Mark the squared distances that are beyond the edge fence of the `reference` rows."""
    return squares > _fence(squares[reference], EDGE_FENCE, min_ratio=MIN_EDGE_RATIO)


def _fence(squares: Vector, deviations: float, min_ratio: float = MIN_FAR_RATIO) -> float:
    """Return Tukey's fence for squared distances. Their cube roots are nearly normal (Wilson and Hilferty)."""
    low, median, high = np.quantile(np.cbrt(squares), [0.25, 0.5, 0.75])
    if not low:
        return np.inf
    root_fence = median + deviations * (high - low) / _NORMAL_IQR
    return float(max(root_fence**3, min_ratio * median**3))


def _distance_from_medians(rows: Matrix, reference: Mask) -> Vector:
    """Return each row's sum of squared robust z-scores, ignoring missing values and mostly constant columns."""
    low, median, high = _column_quantiles(rows[reference], 0.25, 0.5, 0.75)
    largest = np.fmax(np.fmax.reduce(rows), -np.fmin.reduce(rows))  # the largest absolute value, without a copy
    varies = high - low > MIN_RELATIVE_IQR * largest
    scores = rows - median
    scores /= np.where(varies, high - low, np.inf)  # a constant column gets scores of 0
    _zero_missing(scores)
    return np.asarray(np.einsum("ij,ij->i", scores, scores))


def _zero_missing(values: Matrix) -> None:
    """Set the missing values to 0 in place, since the sample of a wide table is slow to copy."""
    np.copyto(values, 0, where=np.isnan(values))


def _column_quantiles(rows: Matrix, *shares: float) -> Matrix:
    # np.nanquantile loops over the columns in Python. Sorting is faster, and puts the missing values last.
    counts = np.count_nonzero(~np.isnan(rows), axis=0)
    ranks = np.outer(shares, counts).astype(np.intp)
    return np.take_along_axis(np.sort(rows, axis=0), ranks, axis=0)


def _mark_runs_with_core(is_raised: Mask, is_core: Mask) -> Mask:
    """Mark the runs of raised rows that include MIN_SEGMENT_LENGTH consecutive core rows."""
    marked = np.zeros(len(is_raised), dtype=bool)
    for start, stop in _find_runs(is_raised):
        marked[start:stop] = _has_unbroken_run(np.flatnonzero(is_core[start:stop]))
    return marked


def _find_runs(is_marked: Mask, max_break: int = MIN_SEGMENT_LENGTH - 1) -> list[tuple[int, int]]:
    """Return the start and stop of each run of marked rows.

    A noisy transient sometimes dips under a fence, so a run continues across up to `max_break` unmarked rows.
    """
    marked = np.flatnonzero(is_marked)
    groups = np.split(marked, np.flatnonzero(np.diff(marked) > max_break + 1) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]


def _has_unbroken_run(indices: Indices) -> bool:
    """Return True if the ascending `indices` include MIN_SEGMENT_LENGTH consecutive numbers."""
    span = MIN_SEGMENT_LENGTH - 1
    return bool(np.any(indices[span:] - indices[:-span] == span))
