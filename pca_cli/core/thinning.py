"""Choosing which of too many points to draw."""

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector

MOST_POINTS = 20_000
EXTREMES = 100
FEWEST_IN_A_GROUP = 50


def worth_drawing(points: Matrix, lots: Vector, groups: Indices) -> Indices:
    """A fair sample, the points furthest from the origin, and some of every group.

    Each point has drawn a random lot, and the lowest lots win. A point that loses now would lose
    against more points too, so a stream can be thinned as it comes.
    """
    if len(points) <= MOST_POINTS:
        return np.arange(len(points))
    by_lot = np.argsort(lots)
    by_group = by_lot[np.argsort(groups[by_lot], kind="stable")]
    rank_in_group = np.arange(len(points)) - np.searchsorted(groups[by_group], groups[by_group])
    kept = (
        by_lot[:MOST_POINTS],
        by_group[rank_in_group < FEWEST_IN_A_GROUP],
        np.argpartition(-(points**2).sum(axis=1), EXTREMES)[:EXTREMES],
        points.argmin(axis=0),
        points.argmax(axis=0),
    )
    return np.unique(np.concatenate(kept))
