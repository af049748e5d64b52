"""The Q of held-out rows, against refits by SVD."""

import numpy as np
import pytest

from pca_cli.core.monitoring import cross_validation
from pca_cli.core.monitoring.cross_validation import Calibration, cross_validate_q
from pca_cli.core.summary import dense
from pca_cli.core.summary.summary import Summary
from tests.core.monitoring.fits import calibrator_for, fit_along_the_axes, fit_by_svd, q_of
from tests.helpers import assert_close, factors


def cross_validated(rows, k, r=0.0, segments=(), **options):
    calibrator = calibrator_for(rows, k, **options)
    return cross_validate_q(calibrator.fit, calibrator.covariance, r, segments, seed=0)


def held_out_q(rows, k, folds, margin=0, scale=False):
    """Q with 1 to k components for the rows of each fold, from a fit without them and their neighbours."""
    q = []
    for fold in folds:
        kept = np.delete(rows, np.s_[max(fold[0] - margin, 0) : fold[-1] + 1 + margin], axis=0)
        refit = fit_by_svd(kept, k, scale)
        q.append(np.column_stack([q_of(refit.first(j), rows[fold]) for j in range(1, k + 1)]))
    return np.vstack(q)


def tenths(n):
    return np.split(np.arange(n), 10)


def assert_describes(calibration, q, rtol=1e-8):
    assert calibration.rows == len(q)
    assert_close(calibration.mean, q.mean(axis=0), rtol)
    assert_close(calibration.deviation, q.std(axis=0, ddof=1), rtol)


@pytest.mark.parametrize("scale", [False, True])
def test_each_of_ten_rows_is_measured_against_a_refit_to_the_other_nine(scale):
    rows = factors(10, 6)
    assert_describes(cross_validated(rows, 2, scale=scale), held_out_q(rows, 2, tenths(10), scale=scale))


@pytest.mark.parametrize(
    ("r", "margin"),
    [(0.1, 1), (0.5, 3), (0.99, 5)],  # ln 0.2 / ln r, but at most a sixth of the rows
)
def test_autocorrelated_rows_are_held_out_in_runs_with_their_neighbours(r, margin):
    rows = factors(30, 6)
    assert_describes(cross_validated(rows, 2, r), held_out_q(rows, 2, tenths(30), margin))


def test_independent_rows_are_shuffled_so_that_no_group_of_a_sorted_table_is_held_out_whole():
    rows = np.random.default_rng(0).normal(size=(30, 5))
    rows[:3, 0] += 100
    assert cross_validated(rows, 1).mean[0] < 10  # a refit without all three rows would give each a Q of 10,000


def test_an_unusual_segment_stays_in_every_refit_and_is_never_measured():
    rows = factors(15, 6)
    assert_describes(cross_validated(rows, 2, segments=[range(10, 15)]), held_out_q(rows, 2, tenths(10)))


def test_components_beyond_the_rank_of_a_refit_leave_q_as_it_is():
    rows = factors(6, 9)
    q = held_out_q(rows, 4, np.arange(6)[:, None])
    assert_describes(cross_validated(rows, 5), q[:, [0, 1, 2, 3, 3]])


def test_a_column_that_varies_only_in_the_held_out_row_is_not_scaled_up_without_bound():
    rows = np.column_stack([factors(10, 4), np.arange(10) == 3])
    assert cross_validated(rows, 2, scale=True).mean[-1] < 10


@pytest.mark.parametrize("in_memory", [True, False])
def test_fewer_than_six_rows_are_not_cross_validated(in_memory):
    assert cross_validated(factors(5, 4), 1, in_memory=in_memory) is None
    assert cross_validated(factors(6, 4), 1, in_memory=in_memory) is not None


@pytest.mark.parametrize(
    ("r", "margin", "folds"),
    [(0.1, 1, 2), (0.7, 5, 4)],  # at 0.7, it takes 146 rows to be worth 50
)
def test_a_large_table_stops_once_fifty_effective_rows_have_been_held_out(monkeypatch, r, margin, folds):
    monkeypatch.setattr(cross_validation, "MAX_SVD_COST", 10_000)
    rows = factors(400, 8)
    assert_describes(cross_validated(rows, 3, r), held_out_q(rows, 3, tenths(400)[:folds], margin), rtol=0.01)


@pytest.mark.parametrize(("scale", "noise"), [(False, 100), (True, 100), (False, 1e-6)])
def test_wide_rows_give_the_same_q_whether_or_not_they_can_be_compacted(monkeypatch, scale, noise):
    monkeypatch.setattr(dense, "MIN_CELLS_FOR_THREADS", 0)  # so that a small table counts as wide
    random = np.random.default_rng(0)
    rows = 100 * random.normal(size=(10, 2)) @ random.normal(size=(2, 40)) + random.normal(0, noise, (10, 40))
    expected = held_out_q(rows, 2, tenths(10), scale=scale)
    assert_describes(cross_validated(rows, 2, scale=scale), expected, rtol=1e-5)


@pytest.mark.parametrize(("n", "kept"), [(8, 7), (11, 9)])
def test_simulated_rows_give_the_q_that_geometry_gives_for_the_corners_of_a_simplex(n, kept):
    # No component of the other corners helps, so a corner's Q is its squared distance from their mean.
    calibration = cross_validated(np.eye(n, 20), 2, in_memory=False)
    assert_close(calibration.mean, [1 + 1 / kept] * 2)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(("n", "d"), [(10, 300), (60, 12)])
def test_simulated_rows_give_about_the_q_of_real_normal_rows(n, d, scale):
    rows = np.random.default_rng(0).normal(size=(n, d))
    simulated = cross_validated(rows, 2, scale=scale, in_memory=False)
    assert_close(simulated.mean, cross_validated(rows, 2, scale=scale).mean, rtol=0.07)


@pytest.mark.parametrize(("n", "count"), [(40, 10), (8, 7)])
def test_a_simulated_sample_has_exactly_the_fitted_covariance(n, count):
    rows = factors(40, 7)
    simulated = cross_validation._simulate_rows(Summary.of(rows).covariance(), n, count, np.random.default_rng(0))
    assert_close(simulated.T @ simulated / (n - 1), np.cov(rows.T), atol=1e-7)


def test_a_simulated_sample_is_as_small_as_the_effective_number_of_rows():
    assert cross_validated(factors(30, 5), 2, r=0.5, in_memory=False).rows == 18 - 1  # the mean takes one


@pytest.mark.parametrize(("d", "k", "enough"), [(10, 2, 1000), (4, 3, 1600), (4, 4, 1600)])
def test_nothing_is_simulated_once_overfitting_is_under_a_tenth_of_a_deviation_of_q(d, k, enough):
    # In pure noise, k components overfit by up to √(2d/n) · min(k, d − k) / √(d − k) deviations.
    covariance = Summary.of(factors(30, d)).folded().covariance()

    def simulated(n):
        return cross_validate_q(fit_along_the_axes(n, d, k), covariance.with_count(n), 0, (), seed=0)

    assert simulated(enough - 10) is not None
    assert simulated(enough + 10) is None


def test_a_gross_error_is_left_out_of_the_mean_and_deviation():
    q = np.random.default_rng(0).chisquare(5, size=(50, 1))
    assert_describes(Calibration.of(np.vstack([q, [1e4]])), q)


def test_a_calibration_scales_with_q():
    q = np.random.default_rng(0).chisquare(5, size=(10, 2))
    assert_describes(Calibration.of(q).times(3), 3 * q)
