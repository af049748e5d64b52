"""Cells that a large jump separates from the rest of their column."""

import numpy as np
import pytest

from pca_cli.core.statistics.tails import inlier_bounds


def far_cells(column, sign=1, columns=1):
    """The far values of a column, in a table that has so many copies of it."""
    values = np.tile(np.array(column, dtype=float)[:, None], columns)
    edge = inlier_bounds(values, sign * np.nanmax(sign * values, axis=0), sign)[0]
    return [value for value in column if sign * value > sign * edge]


def even(count=99):
    return np.linspace(0, 10, count).tolist()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("origin", [0, -1000, 1000])
@pytest.mark.parametrize(("value", "is_far"), [(27, False), (29, True)])
def test_a_far_cell_is_three_times_as_far_from_the_tenth_percentile_as_the_next(value, is_far, origin, sign):
    column = [origin + sign * cell for cell in [*even(), value]]  # the next cell is 9 above the percentile, at 1
    assert far_cells(column, sign) == (column[-1:] if is_far else [])


@pytest.mark.parametrize(("count", "found"), [(5, 5), (6, 0)])
def test_more_than_a_twentieth_of_the_cells_are_a_group_of_their_own(count, found):
    assert len(far_cells(even(100 - count) + [100] * count)) == found


@pytest.mark.parametrize(("count", "found"), [(19, []), (20, [1000])])
def test_a_column_needs_twenty_values_besides_its_gaps(count, found):
    assert far_cells([*even(count - 1), 1000, *[np.nan] * 30]) == found


def test_a_rating_of_five_is_not_far_from_ratings_of_one_and_two():
    assert far_cells([1] * 30 + [2] * 69 + [5]) == []
    assert far_cells([1] * 30 + [2] * 69 + [55]) == [55]


def test_a_jump_that_a_long_tail_makes_likely_is_not_reported():
    pareto = (100 / np.arange(1, 101)).tolist()  # the quantiles of a tail with the index 1
    assert far_cells([5 * pareto[0], *pareto[1:]]) == []
    assert far_cells([1000 * pareto[0], *pareto[1:]]) == [1000 * pareto[0]]


def test_a_jump_must_be_less_likely_the_more_columns_are_searched():
    pareto = (100 / np.arange(1, 101)).tolist()
    column = [1000 * pareto[0], *pareto[1:]]
    assert far_cells(column, columns=1) != []
    assert far_cells(column, columns=100) == []


def test_a_column_that_is_mostly_zero_has_no_far_cells():
    assert far_cells([0] * 60 + even(39) + [1000]) == []
