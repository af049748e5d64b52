"""The count, mean and scatter of some rows. They merge, so tall data takes one pass in bounded memory."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from pca_cli.core.arrays import TINY, Matrix, Vector
from pca_cli.core.gaps.filling import fill_with, observed_mean
from pca_cli.core.summary.scatter import Scatter
from pca_cli.values import Value, replace


class Moments(Value):
    """The mean is in two parts: an origin, which starts as a real row, and the offset from it.

    Differences from a real row are exact where a sum of large values is not. They also make
    a constant column exactly zero, so no threshold has to decide what is constant.
    """

    count: int
    weight: float  # of all the rows together; the count, if they have no weights
    squared_weight: float
    origin: Vector
    offset: Vector
    scatter: Scatter  # about the mean

    @classmethod
    def of(cls, rows: Matrix, row_weights: Vector | None = None) -> "Moments":
        origin = rows[0].copy()
        centred = rows - origin
        offset = np.average(centred, axis=0, weights=row_weights)
        centred -= offset
        if row_weights is None:
            return cls(len(rows), len(rows), len(rows), origin, offset, Scatter(centred))
        centred *= np.sqrt(row_weights)[:, None]
        return cls(len(rows), row_weights.sum(), np.square(row_weights).sum(), origin, offset, Scatter(centred))

    @classmethod
    def between(cls, parts: Sequence["Moments"]) -> "Moments":
        """The moments of all the rows, with only the scatter of the parts' means (Chan, Golub and LeVeque)."""
        origin = parts[0].origin
        weights = np.array([part.weight for part in parts], dtype=np.float64)
        means = cls.of(np.array([(part.origin - origin) + part.offset for part in parts]), weights)
        count = sum(part.count for part in parts)
        squared_weight = sum(part.squared_weight for part in parts)
        return replace(means, count=count, squared_weight=squared_weight, origin=origin, offset=means.mean)

    @classmethod
    def merged(cls, parts: Sequence["Moments"]) -> "Moments":
        between = cls.between(parts)
        scatter = Scatter.folded([*(part.scatter for part in parts), between.scatter])
        rest = (between.origin - between.mean) + between.offset  # the sum may be saved, so it keeps no real row
        return replace(between, origin=between.mean, offset=rest, scatter=scatter)

    @property
    def mean(self) -> Vector:
        return self.origin + self.offset


class ColumnMoments(Value):
    """The mean and the variance of each column on its own, over the cells that are there."""

    weight: Vector
    squared_weight: Vector
    mean: Vector
    squares: Vector

    @classmethod
    def of(cls, rows: Matrix, row_weights: Vector | None) -> "ColumnMoments":
        seen = ~np.isnan(rows)
        weights = np.ones(len(rows)) if row_weights is None else row_weights
        mean = observed_mean(rows, row_weights) if len(rows) else np.zeros(rows.shape[1])
        return cls(weights @ seen, weights**2 @ seen, mean, weights @ fill_with(rows - mean, 0.0) ** 2)

    @classmethod
    def of_pieces(cls, pieces: Sequence[Matrix]) -> "ColumnMoments":
        return reduce(add, (cls.of(piece, None) for piece in pieces))

    def __add__(self, other: "ColumnMoments") -> "ColumnMoments":
        weight = self.weight + other.weight
        gap = other.mean - self.mean
        share = other.weight / np.maximum(weight, TINY)
        squares = self.squares + other.squares + gap**2 * self.weight * share
        return ColumnMoments(weight, self.squared_weight + other.squared_weight, self.mean + gap * share, squares)

    @property
    def variances(self) -> Vector:
        divisor = self.weight - self.squared_weight / np.maximum(self.weight, TINY)
        return np.asarray(self.squares / np.where(divisor > 0, divisor, 1))
