"""T² and Q of complete and incomplete rows, against the textbook formulas."""

import numpy as np

from pca_cli.core.monitoring.distances import Distances
from tests.core.monitoring.fits import fit_along_the_axes, fit_by_svd, q_of
from tests.helpers import assert_close, correlated

ROWS = correlated(30, 6)
CENTRED = ROWS - ROWS.mean(axis=0)


def test_with_every_component_t2_is_the_mahalanobis_distance_and_q_is_exactly_zero():
    centred = np.vstack([CENTRED, np.zeros(6)])
    distances = Distances.of(fit_by_svd(ROWS, 6), centred)
    assert_close(distances.t2, np.diag(centred @ np.linalg.inv(np.cov(ROWS.T)) @ centred.T))
    assert not distances.q.any()


def test_the_squared_contributions_of_the_columns_sum_to_t2():
    fit = fit_by_svd(ROWS, 3)
    distances = Distances.of(fit, CENTRED)
    assert_close(np.square(distances.t2_contributions(fit)).sum(axis=1), distances.t2)


def test_an_incomplete_rows_t2_is_the_mahalanobis_distance_of_its_scores_under_probabilistic_pca():
    fit = fit_by_svd(ROWS, 3)
    noise = fit.residual_variance / (6 - 3)
    covariance = fit.weights * (fit.explained_variance - noise) @ fit.components + noise * np.eye(6)
    seen = np.array([True, False, True, True, False, True])
    regression = np.linalg.pinv(fit.weights[seen])
    scores = regression @ CENTRED[0, seen]
    score_covariance = regression @ covariance[np.ix_(seen, seen)] @ regression.T

    distances = Distances.of(fit, np.where(seen, CENTRED[:1], np.nan))
    assert_close(distances.scores[0], scores, rtol=1e-6)
    assert_close(distances.t2[0], scores @ np.linalg.solve(score_covariance, scores), rtol=1e-6)


def test_the_noise_is_never_taken_to_exceed_the_weakest_component():
    variances = np.array([9.0, 4, 1])
    row = np.where(np.arange(6) == 1, np.nan, CENTRED[:1])
    components = fit_by_svd(ROWS, 3).components

    def t2(noise):
        fit = fit_along_the_axes(30, 6, 3, 3 * noise, components=components, explained_variance=variances)
        return Distances.of(fit, row).t2

    assert t2(noise=3) == t2(noise=1) != t2(noise=0.5)


def test_an_incomplete_row_is_not_checked_unless_its_observed_cells_may_be_used():
    fit = fit_by_svd(ROWS, 3)
    centred = CENTRED[:2].copy()
    centred[0, 1] = np.nan
    distances = Distances.of(fit, centred, uses_observed_cells=False)
    assert np.isnan(distances.t2_and_q[0]).all()
    assert np.isnan(distances.residuals[0]).all()
    assert_close(distances.q[1:], q_of(fit, ROWS[1:2]))
