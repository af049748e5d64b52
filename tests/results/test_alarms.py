"""Which limits apply to which rows, and what the log says about them."""

import numpy as np
import pytest
from scipy import stats

from pca_cli import fit
from pca_cli.core.monitoring.adjustments import LimitAdjustments
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.values import replace
from tests.helpers import factors, warnings_in
from tests.passes.measurements import measurements

ROWS = factors(46, 5)


@pytest.fixture(scope="module")
def saved():
    """A model of independent, normal rows, as it is loaded from a file."""
    return with_adjustments(fit(ROWS, k=3).analysis.calibrated_model())


def with_adjustments(model, **adjustments):
    return replace(model, monitoring=replace(model.monitoring, adjustments=LimitAdjustments(**adjustments)))


def test_new_rows_get_hotellings_limit_and_nothing_is_logged(saved, caplog):
    alarms = Alarms.of(Analysis(saved), alpha=0.05)
    assert alarms.usual_limits.t2 == pytest.approx(3 * (46**2 - 1) / (46 * 43) * stats.f.isf(0.05, 3, 43))
    assert not caplog.messages


def test_only_fitted_rows_that_took_no_part_have_limits_of_their_own():
    weighted = fit(measurements(w=[1, 2]), k=1, row_weights="w").analysis
    assert Alarms.of(weighted, None).outside_limits
    assert not Alarms.of(replace(weighted, has_new_rows=True), None).outside_limits
    assert not Alarms.of(fit(measurements(), k=1).analysis, None).outside_limits


@pytest.mark.parametrize(
    ("adjustments", "said"),
    [
        ({"residual_correlation": 0.3}, "allow for autocorrelation"),
        ({"residual_correlation": 0.8}, "about 10 independent ones"),  # 46 × (1 − 0.8²) / (1 + 0.8²)
        ({"q_spread": 0.3}, "heavier"),
    ],
)
def test_the_log_says_how_the_limits_were_adjusted(saved, adjustments, said, caplog):
    Alarms.of(Analysis(with_adjustments(saved, **adjustments)), None)
    (message,) = caplog.messages
    assert said in message


@pytest.mark.parametrize(("rows", "k", "cause"), [(ROWS[:5], 3, "too few"), (ROWS, 5, "no residual")])
def test_a_missing_limit_for_q_is_explained(rows, k, cause, caplog):
    Alarms.of(fit(rows, k=k).analysis, None)
    (warning,) = warnings_in(caplog, "flags no row")
    assert cause in warning


def test_a_level_is_rare_in_under_a_tenth_of_the_rows(caplog):
    Alarms.of(fit(measurements(site=["x"] * 19 + ["y"] * 3 + ["z"] * 2), k=1, categorical="site").analysis, None)
    assert warnings_in(caplog, "one of site=z.")


@pytest.mark.parametrize(("excluded", "is_warned"), [(4, False), (5, True)])
def test_a_robust_fit_may_leave_out_eight_rows_in_a_hundred(saved, excluded, is_warned, caplog):
    Alarms.of(Analysis(replace(saved, provenance=replace(saved.provenance, excluded_outliers=excluded))), None)
    assert bool(warnings_in(caplog, "robust fit left out")) == is_warned


def test_constants_that_are_too_many_to_watch_are_counted(caplog):
    Alarms.of(fit(np.hstack([ROWS, np.zeros((46, 30)), np.ones((46, 1))]), k=3).analysis, None)
    assert "30 columns had the same constant value" in caplog.text
