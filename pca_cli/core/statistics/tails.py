"""Finds the far cells of a column: values that a large jump separates from the rest, as mistyped values often are."""

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, Vector

MIN_VALUES = 20  # a column with fewer values is not tested
MAX_FAR_SHARE = 0.05  # a larger share of a column's cells is a group of its own, and not a few errors
FAR_RATIO = 3  # a far cell is at least this many times as high as the highest ordinary cell
MAX_TAIL_VALUES = 20  # the tail index is estimated from at most this many values
MIN_TAIL_INDEX = 0.1  # ties would otherwise make the tail index 0
SIGNIFICANCE = 0.01  # for both ends of all columns together
SCREENED_ROWS = 64  # about this many evenly spaced rows are used to rule out most columns


def inlier_bounds(values: Matrix, extremes: Vector, sign: int) -> Vector:
    """Return each column's highest value that is not far from the rest (d), or its lowest if `sign` is -1.

    `values` (n × d) has NaN for a missing value, and `extremes` (d) holds its maxima or minima.
    Heights are measured from a column's 10th percentile. The top cells are far if they are FAR_RATIO times as high as
    the next cell, and the column's own tail makes such a jump unlikely.
    The bottom cells are tested in the same way, with their signs reversed.
    """
    edges = extremes.copy()
    if len(values) < MIN_VALUES:
        return edges
    few_rows = values[:: max(len(values) // SCREENED_ROWS, 1)]
    suspects = np.flatnonzero(_may_have_far_cells(sign * few_rows, sign * extremes))
    ordered = -np.sort(-sign * values[:, suspects], axis=0)  # descending, with missing values last
    for j in np.flatnonzero(_columns_with_jumps(ordered)):
        column = ordered[~np.isnan(ordered[:, j]), j]
        far_count = _far_count(column, SIGNIFICANCE / (2 * len(edges)))  # Bonferroni's correction
        edges[suspects[j]] = sign * column[far_count]
    return edges


def _may_have_far_cells(few_rows: Matrix, highest: Vector) -> Mask:
    """Mark the columns whose maximum is far above a few sampled rows. The other columns need not be sorted."""
    low, high = _at_fractions(np.sort(few_rows, axis=0), 0.1, 0.85)
    return np.asarray((high > low) & (highest - low >= FAR_RATIO * (high - low)))


def _columns_with_jumps(ordered: Matrix) -> Mask:
    """Mark the columns that have a jump of FAR_RATIO near the top. This is the first test of `_far_count`.

    Each column of `ordered` is in descending order, with its missing values last.
    """
    median, base = _at_fractions(ordered, 0.5, 0.9)  # the base is the 10th percentile
    heights = ordered[: _max_far_count(len(ordered)) + 1] - base
    has_jump = (heights[:-1] >= FAR_RATIO * heights[1:]).any(axis=0)
    # If half of a column is at its lowest value, as in sparse counts, it has no typical values to compare with.
    return np.asarray(has_jump & (median > base))


def _far_count(ordered: Vector, significance: float) -> int:
    """Return how many of these descending values are far above the rest."""
    if len(ordered) < MIN_VALUES:
        return 0
    ((base,),) = _at_fractions(ordered[:, None], 0.9)  # the 10th percentile
    differences = -np.diff(ordered)
    # The heights include the resolution of the data. Otherwise a rating of 5 would be far from ratings of 1 and 2.
    resolution = differences[differences > 0].min()
    upper_half = ordered[: len(ordered) // 2]
    heights = upper_half - base + resolution
    max_count = _max_far_count(len(ordered))
    counts = 1 + np.flatnonzero(heights[:max_count] >= FAR_RATIO * heights[1 : max_count + 1])
    for count in reversed(counts.tolist()):
        chance = _chance_of_jump(heights, count)
        if base > 0:  # for positive data, a misplaced decimal point shows best in heights measured from 0
            chance = min(chance, _chance_of_jump(upper_half, count))
        if chance < significance:
            return int(count)
    return 0


def _max_far_count(n: int) -> int:
    return int(np.ceil(MAX_FAR_SHARE * n))


def _chance_of_jump(heights: Vector, count: int) -> float:
    """Return the p value of the jump below the top `count` of these descending heights, assuming a Pareto tail.

    In such a tail, a height's rank times the logarithm of its ratio to the next height is exponentially distributed.
    The mean of that distribution is the tail index, which is estimated from the following ranks (Hill, 1975).
    """
    logarithms = np.log(heights[count - 1 : count + MAX_TAIL_VALUES + 1])
    spacings = -np.diff(logarithms) * np.arange(count, count + len(logarithms) - 1)
    jump, later_spacings = spacings[0], spacings[1:]
    tail_index = max(later_spacings.mean(), MIN_TAIL_INDEX)
    return float((1 + jump / (len(later_spacings) * tail_index)) ** -len(later_spacings))


def _at_fractions(ordered: Matrix, *fractions: float) -> Matrix:
    """Return the values at these fractions of the way down each sorted column (fractions × d), ignoring NaN."""
    last = np.maximum(len(ordered) - 1 - np.isnan(ordered).sum(axis=0), 0)
    return np.take_along_axis(ordered, np.outer(fractions, last).round().astype(np.intp), axis=0)
