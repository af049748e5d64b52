"""Chooses which points to draw when a plot has too many."""

from itertools import combinations

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector

MAX_DRAWN_POINTS = 20_000  # the size of the random sample
MAX_OUTLIERS = 5000  # more outliers would look like a cluster, and distort the sample
EXTREME_POINTS = 20  # this many of the points furthest from the origin are always drawn
MIN_POINTS_PER_GROUP = 50  # every group keeps this many points, if it has them

# The grid's cells are nearly equal within GRID_SCALE of the origin, and widen further out.
GRID_SCALE = 4
GRID_RESOLUTION = 32  # the cells per GRID_SCALE near the origin, shared between the axes
GRID_STRIDE = 2**20  # combines a cell's two coordinates into one integer


def choose_points_to_draw(points: Matrix, keys: Vector, groups: Indices, excess: Vector) -> Indices:
    """Return the positions of the points to draw, in ascending order.

    These are a random sample, some points of every group, points from the sparse regions, and the worst outliers.
    `points` (n × axes) is in units of each axis's spread, and `groups` (n) holds each point's group.
    `excess` (n) is above 1 for an outlier. `keys` (n) is random, and the points with the smallest keys are sampled.
    A point that is dropped would also be dropped from a larger set, so a stream can be thinned as it arrives.
    """
    if len(points) <= MAX_DRAWN_POINTS:
        return np.arange(len(points))
    by_key = np.argsort(keys)
    by_group = by_key[np.argsort(groups[by_key], kind="stable")]
    rank_in_group = np.arange(len(points)) - np.searchsorted(groups[by_group], groups[by_group])
    kept = [by_key[:MAX_DRAWN_POINTS], by_group[rank_in_group < MIN_POINTS_PER_GROUP]]
    furthest = np.argpartition(-np.abs(points).max(axis=1), EXTREME_POINTS)[:EXTREME_POINTS]
    kept += [furthest, points.argmin(0), points.argmax(0)]
    outliers = int((excess > 1).sum())
    if outliers:
        kept.append(np.argsort(-excess, kind="stable")[: min(outliers, MAX_OUTLIERS)])
    # Keep one point from each cell of a grid, because the extreme points alone would look like a cluster.
    cells = np.floor(np.arcsinh(points[by_key] / GRID_SCALE) * GRID_RESOLUTION / points.shape[1]).astype(np.int64)
    for i, j in combinations(range(points.shape[1]), 2):
        _, first_in_cell = np.unique(cells[:, i] * GRID_STRIDE + cells[:, j], return_index=True)
        kept.append(by_key[first_in_cell])
    return np.unique(np.concatenate(kept))
