"""Which rows the statistics for the limits come from, after a fit and after an update."""

import numpy as np
import pytest
from scipy.signal import lfilter

from pca_cli.core.monitoring.adjustments import LimitAdjustments
from pca_cli.core.monitoring.calibration import (
    BeforeUpdate,
    Monitoring,
    new_row_q_ratio,
    residual_dimensions,
)
from pca_cli.core.monitoring.cross_validation import Calibration
from pca_cli.core.monitoring.sample import RowSample
from pca_cli.core.summary import dense
from pca_cli.values import astuple, replace
from tests.core.monitoring.fits import calibrator_for, effective_rows, fit_along_the_axes, q_of, residuals
from tests.helpers import assert_close, factors


def steady(n=200):
    """Rows of three factors and bounded noise, so that none is unusual by chance."""
    random = np.random.default_rng(0)
    return 50 + 10 * random.uniform(-1, 1, (n, 3)) @ random.normal(size=(3, 10)) + random.uniform(-1, 1, (n, 10))


def with_segment(rows, segment=range(60, 80)):
    rows[segment, 0] += 20
    return rows


def with_gross_errors(rows):
    rows[[20, 90, 150], [0, 3, 6]] += 30
    return rows


def updated(rows, added, monitoring=None, earlier_k=3):
    """The calibrator of an update that has added the last rows to a model of the others."""
    earlier_fit = calibrator_for(rows[:-added], earlier_k).fit
    before = BeforeUpdate(earlier_fit, monitoring or Monitoring(None, 1.0))
    return replace(calibrator_for(rows, 3, in_memory=False), sample=RowSample.of(rows[-added:]), before=before)


def residual_norm(fit, rows):
    return np.linalg.norm(np.cov(residuals(fit, rows).T))


def test_the_q_of_a_new_row_exceeds_the_residual_variance_as_a_regressions_prediction_error_does():
    n, k = 12, 3
    prediction_error = (n + 1) * (n - 2) / (n * (n - k - 2))  # Stein's formula, for errors of variance 1
    residual_variance = (n - k - 1) / (n - 1)
    assert_close(new_row_q_ratio(n, k), prediction_error / residual_variance)


def test_the_dimensions_of_the_residual_use_the_unbiased_estimate_of_its_squared_norm():
    trace, norm, m = 5, 3, 12 - 1 - 3
    squared_norm = m**2 / ((m - 1) * (m + 2)) * (norm**2 - trace**2 / m)  # Bai and Saranadasa
    fit = fit_along_the_axes(n=12, d=30, k=3, residual_variance=trace)
    assert_close(residual_dimensions(fit, norm), trace**2 / squared_norm)


@pytest.mark.parametrize(
    ("n", "norm"),
    [
        pytest.param(12, None, id="no norm"),
        pytest.param(5.5, 5, id="too few rows"),
        pytest.param(12, 1, id="a norm that chance alone would exceed"),
        pytest.param(12, 1.8, id="an estimate above the number of columns"),
    ],
)
def test_the_residual_has_d_minus_k_dimensions_unless_its_norm_shows_fewer(n, norm):
    assert residual_dimensions(fit_along_the_axes(n, d=30, k=3, residual_variance=5), norm) == 27


def test_keeping_fewer_components_gives_the_statistics_of_a_smaller_fit():
    rows = factors(20, 6)
    larger = calibrator_for(rows, 3)
    smaller = calibrator_for(rows, 1)
    kept = larger.for_new_rows.first(1, larger.fit.explained_variance)
    assert_close(kept.residual_norm, residual_norm(smaller.fit, rows))
    assert_close(kept.calibration.mean, smaller.for_new_rows.calibration.mean)


def test_a_norm_that_is_slow_to_compute_is_left_out_if_q_was_measured(monkeypatch):
    monkeypatch.setattr(dense, "MAX_QUICK_PRODUCTS", 0)
    monkeypatch.delattr(dense.ScatterRoot, "residual_norm")
    calibrator = calibrator_for(factors(20, 6), 3)
    assert calibrator.for_new_rows.residual_norm is None
    assert calibrator.for_new_rows.first(1, calibrator.fit.explained_variance).residual_norm is None


def test_a_slow_norm_is_computed_if_the_limit_has_nothing_else_to_go_on(monkeypatch):
    monkeypatch.setattr(dense, "MAX_QUICK_PRODUCTS", 0)
    rows = factors(5, 6)
    calibrator = calibrator_for(rows, 2)
    assert_close(calibrator.for_new_rows.residual_norm, residual_norm(calibrator.fit, rows))


def test_steady_rows_are_judged_by_their_residual_variance():
    assert calibrator_for(steady(), 3).for_fitted_rows.calibration is None


@pytest.mark.parametrize("in_memory", [True, False])
@pytest.mark.parametrize(
    ("disturb", "unusual"),
    [(with_segment, range(60, 80)), (with_gross_errors, [20, 90, 150])],
    ids=["segment", "gross"],
)
def test_q_is_measured_without_the_unusual_rows(disturb, unusual, in_memory):
    rows = disturb(steady())
    calibrator = calibrator_for(rows, 3, in_memory=in_memory)
    ordinary = np.delete(rows[:-2], unusual, axis=0)  # the last two rows start no window of three
    assert_close(calibrator.for_fitted_rows.calibration.mean[-1], q_of(calibrator.fit, ordinary).mean())


@pytest.mark.parametrize(
    ("changes", "is_measured"),
    [({"effective_rows": 190, "lost_rows": 10}, True), ({"effective_rows": 190}, False)],
    ids=["removed effects", "row weights"],
)
def test_gross_errors_are_not_sought_under_row_weights_which_the_sample_ignores(changes, is_measured):
    calibrator = calibrator_for(with_gross_errors(steady()), 3)
    calibrator = replace(calibrator, fit=replace(calibrator.fit, **changes))
    assert (calibrator.for_fitted_rows.calibration is not None) == is_measured


def test_a_q_that_is_the_same_in_every_ordinary_row_is_not_used():
    rows = np.ones((64, 4))
    rows[:, :3] = steady(64)[:, :3]
    calibrator = calibrator_for(rows, 3, in_memory=False)
    fit = fit_along_the_axes(n=64, d=4, k=3, residual_variance=10)
    assert replace(calibrator, fit=fit).for_fitted_rows.calibration is None


@pytest.mark.parametrize("period", [12, 600])
def test_without_the_rows_a_new_rows_q_is_predicted_from_that_of_the_ordinary_fitted_rows(period):
    rows = np.column_stack([steady()[:, :3], np.cos(2 * np.pi * np.arange(200) / period) / 10])
    rows[20, 3] += 5
    calibrator = calibrator_for(rows, 3, in_memory=False)
    n = effective_rows(200, calibrator.for_new_rows.adjustments.residual_correlation)
    expected = calibrator.for_fitted_rows.calibration.mean * new_row_q_ratio(max(n, 3 + 5), 3)  # a floor of k + 5
    assert_close(calibrator.for_new_rows.calibration.mean, expected)


@pytest.mark.parametrize(("n", "added", "is_searched"), [(400, 199, False), (400, 200, True), (900, 220, False)])
def test_an_update_is_searched_for_segments_only_if_it_has_200_rows_and_a_quarter_of_all(n, added, is_searched):
    calibrator = updated(with_segment(steady(n), range(n - 20, n)), added)
    assert calibrator.segments == ((range(added - 20, added),) if is_searched else ())


@pytest.mark.parametrize(
    ("added", "earlier_k", "earlier_q", "is_kept"),
    [
        pytest.param(50, 3, 0.5, True, id="a small update"),
        pytest.param(200, 3, 0.5, False, id="a large update"),
        pytest.param(50, 4, 0.5, False, id="another k"),
        pytest.param(50, 3, 5, False, id="no unusual rows before"),
    ],
)
def test_a_small_update_keeps_a_q_that_was_measured_without_unusual_rows(added, earlier_k, earlier_q, is_kept):
    earlier = Calibration(100, np.full(earlier_k, earlier_q), np.ones(earlier_k))
    calibrator = updated(steady(300), added, Monitoring(earlier, 1.0), earlier_k)
    assert (calibrator.for_new_rows.calibration is earlier) == is_kept


def test_an_update_weighs_the_earlier_autocorrelation_by_its_share_of_the_rows():
    earlier = Monitoring(None, 1.0, LimitAdjustments(score_correlation=0.8))
    calibrator = updated(steady(400), added=100, monitoring=earlier)
    assert_close(calibrator.for_fitted_rows.adjustments.score_correlation, 0.8 * 300 / 400)


@pytest.mark.parametrize("in_memory", [True, False])
def test_the_adjustments_come_from_every_window_that_touches_no_segment(in_memory):
    rows = with_segment(lfilter([0.8], [1, -0.6], steady() - 50, axis=0) + 50)
    calibrator = calibrator_for(rows, 3, in_memory=in_memory)
    (segment,) = calibrator.segments
    starts = np.r_[: segment.start - 2, segment.stop : 198]
    windows = (rows - rows.mean(axis=0))[[starts, starts + 1, starts + 2]]
    expected = LimitAdjustments.of(calibrator.fit, [windows], "error", q_degrees_of_freedom=1)
    assert expected.residual_correlation > 0
    assert_close(astuple(calibrator.for_fitted_rows.adjustments)[:2], astuple(expected)[:2])


def test_the_spread_that_leverage_gives_a_fitted_rows_q_is_not_taken_for_heavy_tails():
    random = np.random.default_rng(0)
    rows = random.normal(size=(30, 200)) * random.lognormal(0, 0.5, (30, 1))
    calibrator = calibrator_for(rows, 10)
    fit = calibrator.fit
    # A χ² with ν degrees has the relative variance 2/ν. Leverage adds about 2k / (n(n − 1 − k)) to it.
    relative_variance = 2 / residual_dimensions(fit, residual_norm(fit, rows)) + 2 * 10 / (30 * 19)
    windows = np.array([rows[:-2], rows[1:-1], rows[2:]]) - fit.mean
    expected = LimitAdjustments.of(fit, [windows], "error", q_degrees_of_freedom=2 / relative_variance)
    assert expected.q_spread > 0
    assert_close(calibrator.for_fitted_rows.adjustments.q_spread, expected.q_spread)
