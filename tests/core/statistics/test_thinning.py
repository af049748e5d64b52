"""The points that a crowded plot keeps."""

import numpy as np

from pca_cli.core.statistics import thinning
from pca_cli.core.statistics.thinning import choose_points_to_draw


def test_a_lone_point_in_a_sparse_region_is_drawn_although_it_is_not_extreme(monkeypatch):
    monkeypatch.setattr(thinning, "MAX_DRAWN_POINTS", 100)
    crowd = np.random.default_rng(0).normal(0, 0.01, (1000, 2))
    extremes = np.repeat([[9, 9], [-9, -9]], 20, axis=0)
    lone = [[x, y] for x in (0.3, 0.6, 0.9) for y in (0.3, 0.6, 0.9)]
    points = np.vstack([crowd, extremes, lone])
    n = len(points)

    kept = choose_points_to_draw(points, keys=np.arange(n), groups=np.zeros(n, int), excess=np.zeros(n))
    assert set(range(n - 9, n)) <= set(kept)
    assert len(kept) < 150
