"""The search for the inliers. Its last stage can hide a poor start, so the earlier stages are also tested alone."""

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from pca_cli.core.monitoring import robust
from pca_cli.core.monitoring.robust import _Core, _distances_from_the_core, _mark_lowest, _outlyingness, find_inliers
from pca_cli.core.solver.choosing import Target
from pca_cli.errors import PcaError
from tests.helpers import assert_close, factors, svd


def inliers(rows, k=3, scale=False):
    return find_inliers(rows, Target(k), scale, seed=0, mapper=map)


def test_twelve_rows_are_needed():
    with pytest.raises(PcaError, match=r"needs 12 rows.*there are 11"):
        inliers(factors(11, 5))


@pytest.mark.parametrize("d", [8, 70])
def test_a_fifth_of_shifted_rows_is_excluded(d):
    rows = factors(50, d)
    rows[:10, 0] += 10
    assert np.flatnonzero(~inliers(rows)).tolist() == list(range(10))


def test_a_scaled_search_does_not_depend_on_the_units_or_the_origin_of_a_column():
    rows = factors(50, 8)
    rows[:10, 0] += 10
    expected = inliers(rows, scale=True)
    assert not expected[:10].any()
    rows[:, 0] = 1e6 + rows[:, 0] / 1000
    assert (inliers(rows, scale=True) == expected).all()


def test_three_fifths_of_the_rows_are_kept_even_if_more_are_over_a_limit(monkeypatch):
    monkeypatch.setattr(robust, "ALPHA", 0.9)
    assert inliers(factors(30, 6)).sum() == 18


def test_the_search_stops_at_its_limit_of_refits(monkeypatch):
    monkeypatch.setattr(robust, "MAX_REFITS", 0)
    assert inliers(factors(30, 6)).sum() == 18  # the rows that the first refit would have used


def test_the_outlyingness_of_a_single_column_is_its_robust_z_score():
    values = np.array([3.0, 9, 10, 11, 12, 14, 40])
    found = _outlyingness(values[:, None], np.arange(7), np.eye(1), np.random.default_rng(0), map)
    assert_close(found, np.abs(values - 11) / stats.median_abs_deviation(values))


@pytest.mark.parametrize(
    ("count", "expected"), [(1, [3]), (2, [1, 3]), (3, [1, 2, 3]), (4, [1, 2, 3, 4]), (5, [0, 1, 2, 3, 4])]
)
def test_exactly_so_many_of_the_lowest_values_are_marked_and_ties_go_to_the_earlier(count, expected):
    assert np.flatnonzero(_mark_lowest(np.array([9.0, 5, 5, 1, 5]), count)).tolist() == expected


def test_a_core_is_a_probabilistic_pca():
    rows = 3 * factors(400, 7)
    _, axes = svd(rows)
    scores = rows @ axes[:5].T + 20
    off_axes = np.square((rows - rows.mean(axis=0)) @ axes[5:].T).sum(axis=1)
    covariance = PCA(2).fit(rows).get_covariance()
    centred = rows - rows.mean(axis=0)

    core = _Core.of(scores, off_axes, k=2, d=7, floor=0)
    assert_close(core.log_volume, np.linalg.slogdet(covariance)[1], rtol=1e-3)
    assert_close(core.distances(scores, off_axes), np.diag(centred @ np.linalg.solve(covariance, centred.T)), rtol=1e-3)


def test_a_core_of_identical_rows_has_the_floor_as_its_variance():
    core = _Core.of(np.ones((5, 2)), np.zeros(5), k=2, d=2, floor=0.25)
    assert_close(core.distances(np.array([[1.0, 4]]), np.zeros(1)), [3**2 / 0.25])


@pytest.mark.parametrize("side", [1, -1])
def test_the_core_is_found_even_if_a_tight_cluster_of_outliers_looks_least_outlying(side):
    random = np.random.default_rng(0)
    rows = random.normal(size=(80, 4)) * [5, 1, 1, 1]
    rows[:18] = random.normal(0, 0.7, (18, 4)) + side * np.array([0, 12, 0, 0])
    misleading = np.arange(80.0)
    distances = _distances_from_the_core(rows, np.arange(80), np.eye(4), misleading, k=1)
    assert distances[:18].min() > distances[18:].max()


def test_the_core_of_a_constant_table_has_no_distant_row():
    assert not _distances_from_the_core(np.zeros((20, 3)), np.arange(20), np.eye(3), np.zeros(20), k=1).any()


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_the_distance_from_the_core_includes_what_lies_off_the_principal_axes(unit):
    rows = np.random.default_rng(0).normal(size=(60, 6)) * [5, 1, 1, 1, 1, 1]
    rows[0] = [15, 0, 0, 0, 0, 0]  # three deviations along the component
    rows[1] = [0, 0, 0, 0, 0, 8]  # eight deviations along a direction that is not among the axes
    distances = _distances_from_the_core(unit * rows, np.arange(60), np.eye(3, 6), np.arange(60.0), k=1)
    assert 5 < distances[0] < 25
    assert 50 < distances[1] < 120
