"""Row weights in the moments, and when a summary holds its rows or folds them."""

import numpy as np
import pytest

from pca_cli.core.summary.moments import ColumnMoments, Moments
from pca_cli.core.summary.scatter import Scatter
from pca_cli.core.summary.summary import Summary, rows_to_hold
from tests.helpers import assert_close, correlated

ROWS = correlated(12, 3)
WEIGHTS = np.array([1.0, 5, 2, 9, 1, 1, 3, 7, 2, 1, 4, 1])


@pytest.mark.parametrize("cut", [0, 1, 5, 12])
def test_column_moments_weigh_the_observed_values_of_each_column(cut):
    rows = ROWS.copy()
    rows[[0, 3, 7], [0, 1, 1]] = np.nan
    moments = ColumnMoments.of(rows[:cut], WEIGHTS[:cut]) + ColumnMoments.of(rows[cut:], WEIGHTS[cut:])
    for column, mean, variance in zip(rows.T, moments.mean, moments.variances, strict=True):
        is_observed = ~np.isnan(column)
        assert_close(mean, np.average(column[is_observed], weights=WEIGHTS[is_observed]))
        assert_close(variance, np.cov(column[is_observed], aweights=WEIGHTS[is_observed]))


def test_a_whole_weight_counts_as_that_many_copies_of_the_row():
    copies = np.repeat(ROWS, WEIGHTS.astype(int), axis=0)
    centred = copies - copies.mean(axis=0)
    moments = Moments.merged([Moments.of(ROWS[:5], WEIGHTS[:5]), Moments.of(ROWS[5:], WEIGHTS[5:])])
    assert (moments.count, moments.weight) == (12, len(copies))
    assert_close(moments.mean, copies.mean(axis=0))
    assert_close(moments.scatter.matrix, centred.T @ centred)


def test_weighted_rows_have_kishs_effective_sample_size():
    covariance = Summary.of(ROWS[:3], np.array([1.0, 1, 2])).covariance()
    assert covariance.n_samples == 3
    assert_close(covariance.count, 16 / 6)


def test_only_unweighted_rows_that_were_never_folded_can_be_taken_back():
    summary = Summary.of(ROWS)
    assert summary.covariance().held_rows is not None
    assert Summary.of(ROWS, WEIGHTS).covariance().held_rows is None
    assert summary.folded().covariance().held_rows is None
    assert (summary + summary.folded()).covariance().held_rows is None


def test_rows_can_be_added_after_a_fold():
    covariance = (Summary.of(ROWS[:8]).folded() + Summary.of(ROWS[8:])).covariance()
    assert_close(covariance.times(np.eye(3)), np.cov(ROWS.T))


@pytest.mark.parametrize(("columns", "expected"), [(4, 65_536 // 4), (1000, 3000)])
def test_rows_are_held_up_to_three_for_each_column_or_65536_cells(columns, expected):
    assert rows_to_hold(columns) == expected
    assert Summary.of(np.ones((65_536 // columns, columns))).is_held


def test_a_total_of_few_rows_is_not_folded():
    assert Summary.of_pieces(np.split(ROWS, 3), map).is_held


def test_the_mean_of_filled_parts_is_that_of_their_observed_values():
    first = np.array([[1.0, np.nan], [3, 10]])
    second = np.array([[np.nan, 20], [8, 60]])
    summary = Summary.of(first, fill_missing=True) + Summary.of(second, fill_missing=True)
    assert_close(summary.covariance().mean, [4, 30])


def test_scatter_matrices_alone_can_be_added():
    matrix = np.array([[2.0, 1], [1, 2]])
    assert_close(Scatter.folded([Scatter(matrix, is_matrix=True)] * 3).matrix, 3 * matrix)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_folded_triangle_is_the_cholesky_factor(sign):
    rows = sign * ROWS[:3]
    assert_close(Scatter.folded([Scatter(rows)]).rows, np.linalg.cholesky(rows.T @ rows, upper=True))
