"""The rules for the number of components, against their definitions."""

import numpy as np
import pytest

from pca_cli.core.solver.choosing import Target, choose_components
from pca_cli.core.solver.components import Component
from pca_cli.core.solver.rules import (
    RuleInput,
    chance_limits,
    chance_variances,
    cross_validation,
    kaisers_rule,
    leading_above,
)
from pca_cli.settings.fitting import Solver
from tests.core.examples import covariance_of, with_constant_column, with_variances
from tests.helpers import assert_close, factors, standardised, svd


def rule_input(rows, lost_dimensions=0, count=None):
    """What a rule is given, with the components from an SVD."""
    found = (Component(weights, variance, 0, 0) for variance, weights in zip(*svd(rows), strict=True))
    return RuleInput(covariance_of(rows).with_count(count or len(rows)), found, lost_dimensions, seed=0)


def test_a_rule_counts_on_the_correlations_but_the_components_are_those_of_the_data():
    rows = factors(30, 8) * np.geomspace(1, 1000, 8)
    eigenvalues = np.linalg.eigvalsh(np.corrcoef(rows.T))
    above_one = eigenvalues[eigenvalues > 1]
    kept, target = choose_components(covariance_of(rows), Target("kaiser"), Solver(), is_scaled=False)
    assert target.found == len(above_one)
    assert_close(target.found_share, above_one.sum() / 8)
    assert_close([component.variance for component in kept], svd(rows)[0][: len(above_one)])


def test_the_minimum_is_kept_even_if_a_rule_finds_none():
    covariance = covariance_of(with_variances([1, 1, 1]))
    kept, target = choose_components(covariance, Target("kaiser"), Solver(), is_scaled=True, min_k=2)
    assert (target.found, len(kept)) == (0, 2)


def test_scaled_columns_are_not_scaled_again_for_a_rule():
    rows = with_variances([1, 1, 1]) * [2, 1.5, 0.5]
    assert choose_components(covariance_of(rows), Target("kaiser"), Solver(), is_scaled=True)[1].found == 2


def test_rounding_error_does_not_lift_a_component_over_a_limit():
    assert len(kaisers_rule(rule_input(with_variances([2, 1 + 1e-9, 1 + 1e-14]))).kept) == 2
    assert leading_above(np.array([0.5, 0.25 + 1e-15]), 0.25).tolist() == [True, False]


def test_the_dimensions_that_a_step_leaves_share_the_variance_of_all_the_columns():
    # With one dimension left, there is nothing for chance to decide.
    assert_close(chance_limits(rows=5, columns=2, lost_dimensions=1, seed=0), [2])


@pytest.mark.parametrize(("rows", "columns"), [(11, 210), (21, 101), (60, 46)])
def test_the_limits_for_large_tables_agree_with_a_simulation(rows, columns):
    noise = np.random.default_rng(0).normal(size=(600 if rows < 30 else 100, rows, columns))
    noise -= noise.mean(axis=1, keepdims=True)
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    eigenvalues = np.linalg.eigvalsh(noise @ noise.mT)[:, ::-1]
    simulated = np.quantile(eigenvalues, 0.95, axis=0)[: min(rows - 1, columns)]
    limits = chance_variances(rows, columns, seed=0)
    assert len(limits) == len(simulated)
    assert_close(limits[:5], simulated[:5], rtol=0.03)  # a rule seldom gets beyond the leading limits


def test_the_cross_validation_errors_are_residuals_magnified_by_their_leverage():
    rows = standardised(factors(20, 9))
    directions = svd(rows)[1]
    errors = cross_validation(rule_input(rows)).errors
    assert len(errors) > 4
    for k, error in enumerate(errors):
        hat = directions[:k].T @ directions[:k]
        row_leverage = k / 19  # on average, after centring
        left_out = (rows - rows @ hat) / (1 - hat.diagonal()) / (1 - row_leverage)
        assert_close(error, np.square(left_out).sum() / np.square(rows).sum())


@pytest.mark.parametrize(("lost_dimensions", "count", "largest_k"), [(0, 60, 3), (1, 60, 2), (0, 4, 2)])
def test_cross_validation_leaves_a_dimension_and_an_effective_row_to_spare(lost_dimensions, count, largest_k):
    rows = with_variances([100, 10, 1, 0.1])
    assert len(cross_validation(rule_input(rows, lost_dimensions, count)).errors) == largest_k + 1


def test_cross_validation_ignores_a_constant_column():
    rows = standardised(factors(20, 9))
    expected = cross_validation(rule_input(rows)).errors
    assert_close(cross_validation(rule_input(with_constant_column(rows))).errors, expected)


@pytest.mark.parametrize(("ratio", "expected"), [(0.3, 6), (0.9, 1)])
def test_components_that_chance_could_explain_are_kept_if_each_clearly_lowers_the_error(ratio, expected):
    # One strong component, five that are below chance, and then noise.
    weak = 2 * ratio ** np.arange(5)
    variances = [300, *weak, *[weak[-1] / (100 if ratio < 0.5 else 5)] * 33]
    directions = np.linalg.qr(np.random.default_rng(0).normal(size=(300, 39)))[0]
    result = cross_validation(rule_input(with_variances(variances, rows=40) @ directions.T))
    assert np.argmin(result.errors) == 6
    assert len(result.kept) == expected
