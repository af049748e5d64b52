"""Rows are given to the clusters that a model remembers."""

import tracemalloc

import numpy as np
from scipy.spatial import KDTree

from pca_cli.core.groups import NO_GROUP, ScoreGroups


def test_rows_find_the_nearest_of_many_centres_in_little_memory():
    random = np.random.default_rng(0)
    centres = random.normal(size=(500, 3))
    scores = random.normal(size=(20_000, 3))
    expected = KDTree(centres).query(scores)[1] + 1
    scores[7] = np.nan
    expected[7] = NO_GROUP
    tracemalloc.start()
    (clusters,) = ScoreGroups(centres).numbers(scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(clusters, expected)
    assert peak < 8 * len(scores) * len(centres) / 10


def test_no_rows_have_no_clusters():
    assert ScoreGroups(np.eye(2)).numbers(np.zeros((0, 2)))[0].shape == (0,)
