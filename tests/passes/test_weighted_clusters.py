"""k-means counts a row as often as its weight says."""

import numpy as np
import pytest

from pca_cli import fit
from tests.helpers import assert_close, save


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ([1, 1, 1, 1], [2, 9.5]),
        ([1, 3, 1, 4], [3, 9.8]),
    ],
)
def test_a_centre_is_the_weighted_mean_of_its_rows(weights, expected):
    assert_close(centres_of([0, 4, 9, 10], weights), expected)


def test_heavy_rows_get_a_cluster_each_and_a_light_one_joins_the_nearer():
    # Without weights, the far row would be the cluster of its own.
    assert_close(centres_of([0, 2, 10], [100, 99, 1]), [0, (2 * 99 + 10) / 100], atol=1e-9)


def centres_of(positions, weights):
    """The centres of two clusters of points on a line, as positions on that line."""
    rows = np.column_stack([positions, np.multiply(positions, 2), weights])
    model = fit(save(rows, names=["x", "y", "w"]), row_weights="w", k=1, clusters=2)
    return model.reconstruct(model.analysis.model.groups.centres)[:, 0]
