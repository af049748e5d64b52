"""The robust fit favours neither side of the data, and does not depend on where zero is."""

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from pca_cli.core.monitoring.robust import _Core, _outlyingness, find_inliers
from pca_cli.core.solver.choosing import Target
from tests.helpers import assert_close, factors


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
