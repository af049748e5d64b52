"""The limits for T² and Q, against SciPy's distributions."""

from math import inf, sqrt

import numpy as np
import pytest
from scipy import stats

from pca_cli.core.monitoring.adjustments import LimitAdjustments
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.monitoring.cross_validation import Calibration
from pca_cli.core.monitoring.limits import Limits, group_radius, t2_radius
from pca_cli.values import replace
from tests.core.monitoring.fits import effective_rows, fit_along_the_axes
from tests.helpers import assert_close

ALPHA = 0.02


def monitoring(calibration=None, **adjustments):
    """With no norm, the residual counts as spread evenly over its d − k dimensions."""
    return Monitoring(calibration, None, LimitAdjustments(**adjustments))


def measured_q(mean, deviation, rows=10**9):
    """The calibration of three components. Q is larger with fewer."""
    return Calibration(rows, mean * np.array([9.0, 4, 1]), deviation * np.array([9.0, 4, 1]))


def new_limits(fit, calibration=None, alpha=ALPHA, **adjustments):
    return Limits.for_new_rows(fit, monitoring(calibration, **adjustments), alpha)


def fitted_limits(fit, calibration=None, **adjustments):
    return Limits.for_fitted_rows(fit, monitoring(calibration, **adjustments), ALPHA)


def hotelling(n, k):
    """The distribution of a new row's T²."""
    return stats.f(k, n - k, scale=k * (n**2 - 1) / (n * (n - k)))


def chi2_limit(mean, degrees_of_freedom, alpha=ALPHA):
    return mean / degrees_of_freedom * stats.chi2.isf(alpha, degrees_of_freedom)


def test_a_fitted_rows_t2_has_the_limit_of_tracy_young_and_mason():
    limits = fitted_limits(fit_along_the_axes(n=12, d=8, k=3))
    assert_close(limits.t2, 11**2 / 12 * stats.beta.isf(ALPHA, 3 / 2, 8 / 2))


@pytest.mark.parametrize(
    ("r", "counted_rows"),
    [(0, 40), (0.5, 24), (0.99, 11)],  # the count never falls below 2k + 5
)
def test_a_new_rows_t2_has_hotellings_limit_for_the_effective_number_of_rows(r, counted_rows):
    limits = new_limits(fit_along_the_axes(n=40, d=8, k=3), score_correlation=r)
    assert_close(limits.t2, hotelling(counted_rows, 3).isf(ALPHA))


def test_t2_has_no_limit_if_the_weights_leave_fewer_rows_than_components():
    fit = fit_along_the_axes(n=40, d=8, k=3, effective_rows=3.5)
    assert new_limits(fit) == fitted_limits(fit) == (inf, inf)


def test_a_fitted_rows_q_has_a_beta_limit_with_the_moments_of_its_share_of_the_residual():
    # Of the 11 dimensions of 12 centred rows, the scores take 3 and leave 8. The residual has 5 columns.
    left_by_the_scores = stats.beta(8 / 2, 3 / 2, scale=11 / 12)
    along_one_dimension = stats.beta(5 / 2, 5 * 7 / 2)
    mean = left_by_the_scores.mean() * along_one_dimension.mean()
    variance = left_by_the_scores.moment(2) * along_one_dimension.moment(2) - mean**2
    size = mean * (1 - mean) / variance - 1
    share = stats.beta.isf(ALPHA, mean * size, (1 - mean) * size)

    limits = fitted_limits(fit_along_the_axes(n=12, d=8, k=3, residual_variance=2.5))
    assert_close(limits.q, share * 11 * 2.5)


@pytest.mark.parametrize("r", [0, 0.4])
def test_without_a_calibration_a_new_rows_q_has_an_f_limit_with_the_moments_of_a_prediction_error(r):
    n = effective_rows(20, r)
    error_variance = 2.5 * (n - 1) / (n - 1 - 3)
    # As in a regression on the three scores, a row's error variance grows by the factor 1 + 1/n + T² / (n − 1).
    t2 = hotelling(n, 3)
    growth = 1 + 1 / n + t2.mean() / (n - 1)
    growth_variance = t2.var() / (n - 1) ** 2
    relative_variance = (1 + 2 / 5) * (1 + growth_variance / growth**2) - 1  # of that factor times a χ² of 5 degrees
    expected = error_variance * growth * stats.f.isf(ALPHA, 2 / relative_variance, 5 * (n - 1 - 3))

    limits = new_limits(fit_along_the_axes(n=20, d=8, k=3, residual_variance=2.5), residual_correlation=r)
    assert_close(limits.q, expected)


@pytest.mark.parametrize(("n", "residual_variance", "has_limit"), [(8, 1, True), (7, 1, False), (50, 0, False)])
def test_the_f_limit_needs_a_residual_and_more_than_k_plus_four_rows(n, residual_variance, has_limit):
    limits = new_limits(fit_along_the_axes(n, d=8, k=3, residual_variance=residual_variance))
    assert (limits.q < inf) == has_limit


@pytest.mark.parametrize("limits", [new_limits, fitted_limits])
@pytest.mark.parametrize(
    ("deviation", "degrees_of_freedom"),
    [(3, 8), (0.1, 12)],  # 2·mean² / variance, but no more than the 12 dimensions of the residual
)
def test_a_measured_q_gets_boxs_scaled_chi2_limit(limits, deviation, degrees_of_freedom):
    fit = fit_along_the_axes(n=10**9, d=15, k=3)
    assert_close(limits(fit, measured_q(6, deviation)).q, chi2_limit(6, degrees_of_freedom), rtol=1e-6)


@pytest.mark.parametrize(("held_out", "r", "counted_rows"), [(10, 0, 10), (40, 0.5, 24)])
def test_a_q_that_was_measured_on_few_rows_is_widened_like_students_prediction_interval(held_out, r, counted_rows):
    z = stats.t.isf(ALPHA, counted_rows - 1) * sqrt(1 + 1 / counted_rows)
    limits = new_limits(fit_along_the_axes(n=40, d=15, k=3), measured_q(6, 3, held_out), residual_correlation=r)
    assert_close(limits.q, chi2_limit(6, 8, alpha=stats.norm.sf(z)))


@pytest.mark.parametrize(("q_scale", "degrees_of_freedom"), [(1, 2), (0.5, 8)])
def test_after_filling_with_means_q_keeps_two_thirds_of_its_twelve_dimensions(q_scale, degrees_of_freedom):
    limits = new_limits(fit_along_the_axes(n=10**9, d=15, k=3), measured_q(6, 6), q_scale=q_scale)
    assert_close(limits.q, q_scale * chi2_limit(6, degrees_of_freedom), rtol=1e-6)


@pytest.mark.parametrize(
    ("n", "d", "has_limit"),
    [
        pytest.param(4, 10, True, id="a new row can leave the space of four rows"),
        pytest.param(4, 3, False, id="the components span every column"),
        pytest.param(50, 10, False, id="the columns follow from each other"),
    ],
)
def test_if_the_fitted_rows_have_no_residual_q_has_a_limit_only_where_they_were_too_few_for_one(n, d, has_limit):
    limits = new_limits(fit_along_the_axes(n, d, k=3, residual_variance=0), measured_q(6, 3, rows=n))
    assert (limits.q < inf) == has_limit


def test_a_q_that_never_varied_gives_no_limit():
    assert new_limits(fit_along_the_axes(n=50, d=10, k=3), measured_q(6, 0)).q == inf


@pytest.mark.parametrize("limits", [new_limits, fitted_limits])
def test_heavy_tailed_limits_are_near_the_quantiles_of_a_chi2_times_a_log_normal_factor(limits):
    random = np.random.default_rng(0)
    factor = random.lognormal(-(0.6**2) / 2, 0.6, 30_000)  # its mean is 1
    t2 = random.chisquare(3, 30_000) * factor
    q = 6 / 12 * random.chisquare(12, 30_000) * factor

    found = limits(fit_along_the_axes(n=10**6, d=15, k=3), measured_q(6, 2), t2_spread=0.6, q_spread=0.6)
    assert_close(found, np.quantile([t2, q], 1 - ALPHA, axis=1), rtol=0.15)


def test_a_spread_from_few_rows_is_widened_by_students_t_on_a_third_of_them():
    # With so many columns, nearly all of Q's variation comes from the log-normal factor.
    limits = new_limits(fit_along_the_axes(n=30, d=50_000, k=1, residual_variance=6), q_spread=0.8)
    assert_close(limits.q, 6 * np.exp(0.8 * stats.t.isf(ALPHA, 10) - 0.8**2 / 2), rtol=1e-3)


def test_heavy_tails_do_not_raise_a_limit_below_the_median():
    fit = fit_along_the_axes(n=100, d=15, k=3)
    assert new_limits(fit, alpha=0.9, t2_spread=0.6, q_spread=0.6) == new_limits(fit, alpha=0.9)


@pytest.mark.parametrize(
    ("n", "r", "has_limits"),
    [
        pytest.param(200, 0.9, True, id="21 effective rows"),
        pytest.param(150, 0.9, False, id="16 effective rows"),
        pytest.param(16, 0.7, True, id="a correlation that 16 rows may have by chance"),
    ],
)
def test_new_rows_get_no_limits_if_autocorrelation_leaves_under_eighteen_rows(n, r, has_limits):
    fit = fit_along_the_axes(n, d=8, k=3)
    assert (new_limits(fit, residual_correlation=r).t2 < inf) == has_limits


def test_rows_that_a_robust_fit_excluded_are_judged_as_independent_new_rows():
    fit = fit_along_the_axes(n=100, d=8, k=3)
    autocorrelated = monitoring(score_correlation=0.9, residual_correlation=0.9)
    assert Limits.for_excluded_rows(fit, autocorrelated, ALPHA) == new_limits(fit)


def test_removed_effects_widen_both_limits_and_the_ellipse_for_new_rows():
    plain = fit_along_the_axes(n=20, d=8, k=2)
    adjusted = replace(plain, n_samples=30, lost_rows=10)
    inflation = adjusted.new_row_inflation
    assert inflation > 1
    assert_close(new_limits(adjusted), inflation * np.array(new_limits(plain)))
    assert_close(t2_radius(adjusted, LimitAdjustments(), ALPHA) ** 2, inflation * hotelling(20, 2).isf(ALPHA))


def test_a_groups_ellipse_has_the_radius_that_ggplot2_gives_it():
    assert_close(group_radius(rows=10, level=0.95), sqrt(2 * stats.f.ppf(0.95, 2, 9)))
