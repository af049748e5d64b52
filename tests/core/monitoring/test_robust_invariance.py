"""The robust fit favours neither side of the data, and does not depend on where zero is."""

from unittest.mock import Mock

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from pca_cli.core.monitoring import robust
from pca_cli.core.monitoring.robust import _Core, _distances_from_the_core, _outlyingness, find_inliers
from pca_cli.core.solver.choosing import Target
from tests.helpers import assert_close, assert_same_directions, factors, svd


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("offset", "is_scaled"), [(0, False), (1e9, False), (-1e9, True)])
def test_a_tight_cluster_of_outliers_is_found_on_either_side(side, offset, is_scaled):
    rows = factors(80, 6)
    rows[:16] = 0.01 * rows[:16] + side * np.array([12, -12, 12, 12, -12, 0])  # 18 standard deviations away
    is_inlier = find_inliers(rows + offset, Target(3), is_scaled, seed=0, mapper=map)
    assert not is_inlier[:16].any()
    assert is_inlier[16:].sum() >= 62


def test_the_outlyingness_of_one_column_is_its_robust_z_score():
    column = np.array([[3.0], [4], [5], [7], [20]])  # the median is 5, and the median distance from it is 2
    outlyingness = _outlyingness(column, np.arange(5), np.eye(1), np.random.default_rng(0), map)
    assert_close(outlyingness, [1, 0.5, 0, 1, 7.5], atol=1e-12)


def test_the_core_is_the_probabilistic_pca_of_scikit_learn():
    rows = factors(40, 6) + 3
    covariance = PCA(2).fit(rows).get_covariance()
    on_axes = np.zeros(40)
    core = _Core.of(rows, on_axes, k=2, d=6, floor=0)
    density = stats.multivariate_normal(rows.mean(axis=0), covariance)
    assert_close(core.log_volume, np.linalg.slogdet(covariance)[1])
    assert_close(core.distances(rows, on_axes), 2 * (density.logpdf(density.mean) - density.logpdf(rows)))


def test_distance_from_the_axes_adds_to_the_noise_and_to_a_rows_distance():
    scores = np.array([[2.0, 0], [-2, 0], [0, 1], [0, -1]])  # the variances are 8/3 and 2/3
    core = _Core.of(scores, off_axes=np.full(4, 10 / 3), k=1, d=3, floor=0)
    assert_close(core.noise, 2)  # the mean of 2/3 and 10/3
    assert_close(core.distances(np.zeros((1, 2)), off_axes=np.array([6.0])), [3])


def test_columns_are_scaled_by_their_spread_about_the_median_before_the_principal_axes_are_found(monkeypatch):
    rows = np.exp(factors(40, 4) / 2) + np.array([0, 100, -100, 5])  # skewed, so that the mean is not the median
    monkeypatch.setattr(robust, "_outlyingness", Mock(wraps=_outlyingness))
    find_inliers(rows, Target(2), is_scaled=True, seed=0, mapper=map)
    scaled, _, axes, *_ = robust._outlyingness.call_args.args
    assert_close(scaled, (rows - np.median(rows, axis=0)) / stats.median_abs_deviation(rows))
    assert_same_directions(axes, svd(scaled)[1])


@pytest.mark.parametrize("side", [1, -1])
def test_the_core_avoids_a_cluster_on_either_side_even_if_that_was_ranked_least_outlying(side):
    rows = np.random.default_rng(0).normal(size=(100, 3))
    rows[:20] = 0.3 * rows[:20] + [side * 100, 0, 0]
    distances = _distances_from_the_core(rows, np.arange(100), np.eye(3), outlyingness=np.arange(100.0), k=1)
    assert distances[:20].min() > distances[20:].max()


def test_a_short_step_off_the_axes_is_further_than_a_long_step_along_them():
    rows = np.random.default_rng(0).normal(size=(100, 4)) * [100, 1, 1, 1]
    rows[0] = [0, 0, 0, 10]
    distances = _distances_from_the_core(rows, np.arange(100), np.eye(3, 4), outlyingness=np.arange(100.0), k=1)
    assert distances.argmax() == 0
