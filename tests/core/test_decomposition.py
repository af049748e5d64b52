"""What follows from the components of a fit: their signs, their limits, and the way that results show them."""

import numpy as np
import pytest
from scipy import sparse

from pca_cli.core.decomposition import with_standard_sign
from pca_cli.core.projection import Projected
from pca_cli.values import replace
from tests.core.examples import model_of, with_constant_column
from tests.helpers import assert_close, correlated, svd

ROWS = correlated(30, 5)


@pytest.mark.parametrize(("rows", "lost_rows", "expected"), [(30, 0, 5), (6, 0, 5), (5, 0, 4), (6, 2, 3)])
def test_the_mean_and_each_removed_effect_use_up_a_row(rows, lost_rows, expected):
    fit = model_of(with_constant_column(ROWS[:rows]), k=1).decomposition
    assert replace(fit, lost_rows=lost_rows).max_components == expected


@pytest.mark.parametrize("effects", [0, 1, 4])
def test_removed_effects_inflate_new_rows_as_in_a_regression(effects):
    # In units of the noise, a prediction error has the variance 1 + p/n, for p coefficients with the constant.
    n = 20
    prediction_error = 1 + (effects + 1) / n
    fitted_variance = (n - effects - 1) / (n - 1)
    already_in_the_limits = 1 + 1 / (n - effects)  # the error of the mean
    fit = replace(model_of(ROWS, k=1).decomposition, effective_rows=n - effects, lost_rows=effects)
    assert_close(fit.new_row_inflation, prediction_error / fitted_variance / already_in_the_limits)


@pytest.mark.parametrize("units", [1e-12, 1e12])
def test_scaled_columns_are_unexplained_whatever_their_units(units):
    assert model_of(ROWS * units, k=2, scale=True).decomposition.is_unexplained.all()
    assert not model_of(ROWS * units, k=5, scale=True).decomposition.is_unexplained.any()


@pytest.mark.parametrize(
    ("weights", "columns", "expected"),
    [
        ([0.6, -0.8], "ab", [-0.6, 0.8]),
        ([0.7, -0.7000001], "ab", [0.7, -0.7000001]),  # a tie, which the first name decides
        ([0.7, -0.7000001], "ba", [-0.7, 0.7000001]),
    ],
)
def test_the_largest_weight_is_positive(weights, columns, expected):
    assert with_standard_sign(np.array(weights), columns).tolist() == expected


def test_a_change_of_sign_leaves_no_negative_zero():
    flipped = model_of(with_constant_column(ROWS), k=2, flip=(1, 2)).decomposition
    assert not np.signbit(flipped.components[:, -1]).any()
    assert not np.signbit(with_standard_sign(np.array([-1.0, 0.0]), "ab")).any()


@pytest.mark.parametrize("rotate", [None, "varimax", "promax"])
def test_a_flip_reverses_the_scores_of_that_component_alone(rotate):
    fit = model_of(ROWS, k=3, rotate=rotate).decomposition
    assert_close(Projected(fit.flipped([2]), ROWS).scores, Projected(fit, ROWS).scores * [1, -1, 1])


def test_sparse_rows_are_centred_and_scaled_as_dense_rows_are():
    fit = model_of(ROWS, k=2, scale=True).decomposition
    expected = (ROWS - ROWS.mean(axis=0)) / ROWS.std(axis=0, ddof=1)
    projected = Projected(fit, sparse.csr_array(ROWS))
    assert type(projected.centred) is np.ndarray
    assert_close(projected.centred, expected)
    assert_close(projected.scores, expected @ fit.components.T)


@pytest.mark.parametrize("rotate", [None, "varimax", "oblimin"])
def test_the_view_describes_the_scores(rotate):
    fit = model_of(with_constant_column(ROWS), k=2, rotate=rotate).decomposition
    scores = Projected(fit, with_constant_column(ROWS)).scores
    correlations = np.corrcoef(ROWS.T, scores.T)[:5, 5:]
    assert_close(fit.view.score_deviations, scores.std(axis=0, ddof=1))
    assert_close(fit.view.correlations, np.vstack([correlations, [0, 0]]))
    assert_close(fit.view.contributions.sum(axis=0), [100, 100])
    assert_close(fit.view.shares.sum(), svd(ROWS)[0][:2].sum() / ROWS.var(axis=0, ddof=1).sum())


def test_principal_components_are_read_by_their_weights():
    view = model_of(ROWS, k=2).view
    assert (view.names, view.coefficient_name) == (["PC1", "PC2"], "weight")
    assert_close(np.abs(view.coefficients.T), np.abs(svd(ROWS)[1][:2]))


def test_rotated_components_are_read_by_their_loadings():
    view = model_of(ROWS, k=5, rotate="varimax").view
    assert (view.names[0], view.coefficient_name) == ("RC1", "loading")
    assert_close(view.coefficients @ view.coefficients.T, np.cov(ROWS.T))
