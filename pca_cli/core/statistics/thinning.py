"""Choosing which of too many points to draw."""

from itertools import combinations

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector

MOST_POINTS = 20_000
MOST_OUTLIERS = 5000  # more would be a crowd of their own, and distort the sample
EXTREMES = 20
FEWEST_IN_A_GROUP = 50


def worth_drawing(points: Matrix, lots: Vector, groups: Indices, excess: Vector) -> Indices:
    """A fair sample, some of every group, the outskirts and the worst outliers.

    The points are in units of their spread. Each point has drawn a random lot, and the lowest lots win.
    A point that loses now would lose against more points too, so a stream can be thinned as it comes.
    """
    if len(points) <= MOST_POINTS:
        return np.arange(len(points))
    by_lot = np.argsort(lots)
    by_group = by_lot[np.argsort(groups[by_lot], kind="stable")]
    rank_in_group = np.arange(len(points)) - np.searchsorted(groups[by_group], groups[by_group])
    kept = [by_lot[:MOST_POINTS], by_group[rank_in_group < FEWEST_IN_A_GROUP]]
    kept += [np.argpartition(-np.abs(points).max(axis=1), EXTREMES)[:EXTREMES], points.argmin(0), points.argmax(0)]
    outliers = int((excess > 1).sum())
    if outliers:
        kept.append(np.argsort(-excess, kind="stable")[: min(outliers, MOST_OUTLIERS)])
    # One point from each cell of a grid that widens outwards. The extremes alone would look like a cluster.
    cells = np.floor(np.arcsinh(points[by_lot] / 4) * 32 / points.shape[1]).astype(np.int64)
    for i, j in combinations(range(points.shape[1]), 2):
        kept.append(by_lot[np.unique(cells[:, i] * 2**20 + cells[:, j], return_index=True)[1]])
    return np.unique(np.concatenate(kept))
