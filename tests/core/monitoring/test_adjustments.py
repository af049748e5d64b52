"""Autocorrelation and heavy tails, measured on windows of three rows that are made to have them."""

import numpy as np
import pytest
from scipy import stats

from pca_cli.core.monitoring.adjustments import LimitAdjustments
from pca_cli.values import astuple
from tests.core.monitoring.fits import fit_along_the_axes
from tests.helpers import assert_close

SCORE, RESIDUAL = 0, 1  # the two columns of a fit whose only component is the first


def adjustments(windows, n=10**6, degrees_of_freedom=4, missing="error", residual_variance=1):
    fit = fit_along_the_axes(n, d=windows.shape[2], k=1, residual_variance=residual_variance)
    return LimitAdjustments.of(fit, np.array_split(windows, 2, axis=1), missing, degrees_of_freedom)


def series(r, count=1000, d=2):
    """Windows (3 × count × d) in which each row has the correlation r with the one before."""
    windows = np.random.default_rng(0).uniform(-1, 1, size=(3, count, d))
    for i in (1, 2):
        windows[i] = r * windows[i - 1] + np.sqrt(1 - r**2) * windows[i]
    return windows


def log_normal(spread, count=2000):
    """The quantiles of a log-normal distribution, in ascending order."""
    return stats.lognorm.ppf((np.arange(count) + 0.5) / count, spread, scale=50)


def windows_with_distances(values, r=0.0):
    """Windows whose first rows have these values of both T² and Q."""
    windows = np.sqrt(values)[:, None] * np.random.default_rng(0).normal(size=(3, len(values), 2))
    windows[0] = np.sqrt(values)[:, None]
    for i in (1, 2):
        windows[i] = r * windows[i - 1] + np.sqrt(1 - r**2) * windows[i]
    return windows


def chi2_spread(degrees_of_freedom):
    """The standard deviation of the logarithm, as judged from the median and the 90th percentile."""
    median, top = stats.chi2.ppf([0.5, 0.9], degrees_of_freedom)
    return np.log(top / median) / stats.norm.ppf(0.9)


def test_independent_rows_with_light_tails_need_no_adjustment():
    assert adjustments(series(0), degrees_of_freedom=1) == LimitAdjustments()


def test_fewer_than_ten_windows_are_not_measured():
    assert adjustments(series(0.99, count=9)) == LimitAdjustments()
    assert adjustments(series(0.99, count=10)).residual_correlation > 0.9


def test_the_autocorrelation_is_corrected_for_the_bias_that_centring_causes():
    windows = series(0.6)
    r = 2 * (windows[0] * windows[1]).sum(axis=0) / (windows[0] ** 2 + windows[1] ** 2).sum(axis=0)
    found = adjustments(windows, n=50)
    assert_close([found.score_correlation, found.residual_correlation], r + (1 + 4 * r) / 50)  # Marriott and Pope


def test_scores_that_are_sorted_by_group_are_no_time_series():
    windows = series(0)
    windows[:, 500:, SCORE] += 5
    windows[:, :500, SCORE] -= 5
    assert adjustments(windows).score_correlation == 0


def test_a_gross_error_does_not_hide_the_autocorrelation():
    windows = series(0.8)
    windows[1, 7, RESIDUAL] = 1000
    assert_close(adjustments(windows).residual_correlation, 0.8, atol=0.03)


def test_without_a_residual_only_the_scores_are_measured():
    found = adjustments(series(0.8), residual_variance=0)
    assert_close(found.score_correlation, 0.8, atol=0.03)
    assert found.residual_correlation == 0


def test_the_extra_spread_is_that_of_the_logarithm_beyond_a_chi2_variables():
    found = adjustments(windows_with_distances(log_normal(1.0)))
    assert_close(found.q_spread, np.sqrt(1 - chi2_spread(4) ** 2), rtol=0.01)


def test_a_seventh_of_bad_rows_can_raise_the_spread_only_by_half():
    values = log_normal(1.0)
    values[-len(values) // 7 :] *= 1000
    assert_close(adjustments(windows_with_distances(values)).q_spread, np.sqrt(1.5**2 - chi2_spread(4) ** 2), rtol=0.01)


@pytest.mark.parametrize(("n", "r", "counts"), [(200, 0, True), (20, 0, False), (200, 0.9, False)])
def test_a_modest_spread_counts_only_if_enough_independent_rows_show_it(n, r, counts):
    windows = windows_with_distances(log_normal(1.3 * chi2_spread(1)), r)
    found = adjustments(windows, n, degrees_of_freedom=1)
    assert (found.t2_spread > 0) == counts
    assert (found.q_spread > 0) == counts


def test_q_is_rescaled_from_filled_rows_to_rows_that_are_measured_on_their_observed_cells():
    windows = np.ones((3, 20, 4))
    windows[:, :10, 3] = np.nan
    # A complete row has a Q of 3. A row with a gap has 2 when it is filled, which is scaled up to 3 when it is not.
    assert_close(adjustments(windows, missing="mean").q_scale, 3 / 2.5)


def test_q_is_not_rescaled_if_no_sampled_row_has_a_residual():
    windows = series(0)
    windows[:, :, RESIDUAL] = 0
    assert adjustments(windows).q_scale == 1


def test_an_update_mixes_the_statistics_in_proportion_to_the_rows():
    mixed = LimitAdjustments(0.8, 0.4, 0, 1, 1).merged(LimitAdjustments(0, 0.8, 0.4, 1, 0.6), share=0.25)
    assert_close(astuple(mixed), [0.6, 0.5, 0.1, 1, 0.9])


def test_mixing_equal_statistics_changes_no_digit():
    same = LimitAdjustments(0.1, 0.7, 0.3, 0.9, 1)
    assert all(same.merged(same, share) == same for share in np.linspace(0, 1, 30))
