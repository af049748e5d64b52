"""Finding the cells that a wide gap separates from the rest of their column, as it does mistyped values."""

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, Vector

FEWEST_VALUES = 20  # in a column that can be judged
LARGEST_SHARE = 0.05  # of a column that can be far; more cells than that are a group
FAR_RATIO = 3
TAIL_VALUES = 20  # the most that the tail index is estimated from
LIGHTEST_TAIL = 0.1  # a floor for the tail index, which ties would otherwise make 0
SIGNIFICANCE = 0.01  # for both ends of all columns together
SCREENED_ROWS = 64


def bulk_edges(values: Matrix, extremes: Vector, sign: int) -> Vector:
    """Return each column's highest value that is not far from the rest (d), or its lowest if `sign` is -1.

    `values` (n × d) has NaN for a gap, and `extremes` (d) holds its maxima or minima. Heights are measured from a
    column's 10th percentile. The top cells are far if they are FAR_RATIO times as high as the next one, and the
    column's own tail makes such a jump unlikely. The bottom cells are judged in the same way, upside down.
    """
    edges = extremes.copy()
    if len(values) < FEWEST_VALUES:
        return edges
    few_rows = values[:: max(len(values) // SCREENED_ROWS, 1)]
    suspects = np.flatnonzero(_may_have_far_cells(sign * few_rows, sign * extremes))
    ordered = -np.sort(-sign * values[:, suspects], axis=0)  # descending, with the gaps last
    for j in np.flatnonzero(_columns_with_jumps(ordered)):
        column = ordered[~np.isnan(ordered[:, j]), j]
        edges[suspects[j]] = sign * column[_far_count(column, SIGNIFICANCE / (2 * len(edges)))]
    return edges


def _may_have_far_cells(few_rows: Matrix, highest: Vector) -> Mask:
    """A few rows clear most columns, which then need not be sorted."""
    low, high = _percentiles(np.sort(few_rows, axis=0), 0.1, 0.85)
    return np.asarray((high > low) & (highest - low >= FAR_RATIO * (high - low)))


def _columns_with_jumps(ordered: Matrix) -> Mask:
    """Make the first test of `_far_count` for all columns at once. They descend, and their gaps come last."""
    median, base = _percentiles(ordered, 0.5, 0.9)
    heights = ordered[: _most_far(len(ordered)) + 1] - base
    has_jump = (heights[:-1] >= FAR_RATIO * heights[1:]).any(axis=0)
    # If half of a column is at its lowest value, as in sparse counts, it has no bulk to compare with.
    return np.asarray(has_jump & (median > base))


def _far_count(ordered: Vector, level: float) -> int:
    """Return how many of these descending values are far above the rest."""
    if len(ordered) < FEWEST_VALUES:
        return 0
    ((base,),) = _percentiles(ordered[:, None], 0.9)
    steps = -np.diff(ordered)
    rounding = steps[steps > 0].min()  # without it, a 5 would be far from ratings of 1 and 2
    upper_half = ordered[: len(ordered) // 2]
    heights = upper_half - base + rounding
    most = _most_far(len(ordered))
    counts = 1 + np.flatnonzero(heights[:most] >= FAR_RATIO * heights[1 : most + 1])
    for count in reversed(counts.tolist()):
        chance = _chance_of_jump(heights, count)
        if base > 0:  # then 0 is a natural origin too, from which a misplaced decimal point shows best
            chance = min(chance, _chance_of_jump(upper_half, count))
        if chance < level:
            return int(count)
    return 0


def _most_far(values: int) -> int:
    return int(np.ceil(LARGEST_SHARE * values))


def _chance_of_jump(heights: Vector, count: int) -> float:
    """The probability of such a jump below the top `count` of these descending heights, if their tail is Pareto.

    The rank times the logarithm of the ratio to the next height is then exponential. Its mean, the tail index, is
    estimated from the following ranks (Hill, 1975).
    """
    logarithms = np.log(heights[count - 1 : count + TAIL_VALUES + 1])
    spacings = -np.diff(logarithms) * np.arange(count, count + len(logarithms) - 1)
    jump, others = spacings[0], spacings[1:]
    tail_index = max(others.mean(), LIGHTEST_TAIL)
    return float((1 + jump / (len(others) * tail_index)) ** -len(others))


def _percentiles(ordered: Matrix, *shares: float) -> Matrix:
    """One row for each share, from sorted columns (n × d) whose gaps come last."""
    last = np.maximum(len(ordered) - 1 - np.isnan(ordered).sum(axis=0), 0)
    return np.take_along_axis(ordered, np.outer(shares, last).round().astype(np.intp), axis=0)
