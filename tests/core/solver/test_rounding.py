"""The threshold below which a component is only rounding noise, and so does not count towards the rank."""

import numpy as np
import pytest

from pca_cli.core.solver.ascent import Objective
from pca_cli.core.solver.components import find_components
from pca_cli.core.solver.rounding import has_tiny_columns, is_only_rounding_left, rounding_variance, score_rounding
from pca_cli.core.summary.covariance import rounding_noise
from pca_cli.settings.fitting import Solver
from pca_cli.values import replace
from tests.core.examples import covariance_of, with_constant_column, with_variances
from tests.helpers import assert_close, correlated, svd

EPSILON = 2.0**-52


def uncorrelated(deviations, rows=16):
    """Centred columns with exactly these standard deviations."""
    return with_variances(np.ones(len(deviations)), rows=rows) * deviations


def rank_found(rows):
    return len(list(find_components(covariance_of(rows), Solver(), rows.shape[1])))


@pytest.mark.parametrize(("rows", "epsilons"), [(9, 20), (25, 20), (100, 40), (10_000, 400)])
def test_the_threshold_is_four_times_the_root_of_the_rows_but_at_least_twenty_epsilons(rows, epsilons):
    covariance = replace(covariance_of(uncorrelated([3, 500])), n_samples=rows)
    threshold = np.sqrt(rounding_variance(covariance, np.eye(2)))
    assert_close(threshold, epsilons * EPSILON * np.array([3, 500]))


@pytest.mark.parametrize("units", [1e-30, 1, 1e30])
@pytest.mark.parametrize(("multiple", "rank"), [(0.7, 1), (2, 2)])
def test_the_difference_of_two_columns_is_a_component_only_above_the_threshold(units, multiple, rank):
    common, difference = uncorrelated([1, multiple * 4 * np.sqrt(400) * EPSILON], rows=400).T
    assert rank_found(np.column_stack([common + difference, common - difference]) * units) == rank


@pytest.mark.parametrize(("deviation", "rank"), [(1e-4, 1), (1e-3, 2)])
def test_a_column_that_varies_only_in_its_last_digit_adds_nothing_to_the_rank(deviation, rank):
    offset = 1e12  # floats of this size are 1.2e-4 apart
    assert rank_found(uncorrelated([1, deviation]) + np.array([0, offset])) == rank


def test_a_constant_column_of_zeros_is_below_the_threshold():
    assert rounding_variance(covariance_of(uncorrelated([1, 0])), np.eye(2))[1] > 0


@pytest.mark.parametrize("offset", [0, 2.0**40])
def test_the_noise_in_a_residual_comes_from_the_sums_and_from_the_last_digit(offset):
    rows = np.array([[-3, 0], [0, 0], [3, 0]]) + np.array([offset, 1e30])  # the constant column is exact
    assert_close(rounding_noise(covariance_of(rows)), (20 * EPSILON * 3) ** 2 + (EPSILON * offset) ** 2)


@pytest.mark.parametrize("units", [1e-20, 1e20])
@pytest.mark.parametrize(("deviation", "expected"), [(2e-5, False), (0.5e-5, True), (0, False)])
def test_a_column_is_tiny_only_beside_the_others(units, deviation, expected):
    assert has_tiny_columns(covariance_of(uncorrelated([1, deviation]) * units)) == expected


@pytest.mark.parametrize("angle", [0.5, 1e-10])
def test_only_the_unexplained_part_of_a_column_adds_rounding_error_to_the_scores(angle):
    component = np.array([[np.cos(angle)], [np.sin(angle)]])
    objective = Objective(covariance_of(uncorrelated([3, 0])), component)
    assert_close(score_rounding(objective), 20 * EPSILON * 3 * np.sin(angle))


@pytest.mark.parametrize("units", [1e-6, 1e6])
@pytest.mark.parametrize(("k", "expected"), [(1, False), (2, True)])
def test_only_rounding_is_left_once_the_rank_is_reached(units, k, expected):
    rows = with_constant_column(correlated(30, 5, rank=2) - 10) * units
    variances, directions = svd(rows)
    objective = Objective(covariance_of(rows), directions[:k].T)
    assert is_only_rounding_left(objective, variances[:k].sum(), np.random.default_rng(0)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_the_rounding_of_large_collinear_columns_is_not_mistaken_for_the_components_of_small_ones(seed):
    random = np.random.default_rng(seed)
    large = 1e15 * random.normal(size=(30, 1)) * random.normal(size=3)
    small = random.normal(size=(30, 4))
    found = list(find_components(covariance_of(np.hstack([large, small])), Solver(), 7))
    assert_close(found[0].variance, large.var(axis=0, ddof=1).sum())
    predictors = np.column_stack([np.ones(30), large[:, 0] / 1e15])
    unexplained = small - predictors @ np.linalg.lstsq(predictors, small, rcond=None)[0]
    later = [component.variance for component in found[1:]]
    assert len(later) >= 2  # the smallest may be lost in the rounding of the large columns
    assert_close(later, svd(unexplained)[0][: len(later)], rtol=0.02)
