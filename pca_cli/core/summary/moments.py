"""The count, mean and scatter of a set of rows. They can be merged, so tall data takes one pass in bounded memory."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from pca_cli.core.arrays import TINY, Matrix, Vector
from pca_cli.core.gaps.filling import fill_with, observed_mean
from pca_cli.core.summary.scatter import Scatter
from pca_cli.values import Value, replace


class Moments(Value):
    """The count, mean and scatter matrix of a set of rows with d columns.

    The mean is stored in two parts: an origin, which starts as a real row, and the offset from it. Differences from a
    real row are exact where a sum of large values is not. They also make a constant column exactly zero, so no
    threshold has to decide what is constant.
    """

    count: int
    weight: float  # the sum of the rows' weights, which equals `count` if they have none
    squared_weight: float  # the sum of their squared weights
    origin: Vector
    offset: Vector
    scatter: Scatter  # about the mean

    @classmethod
    def of(cls, rows: Matrix, row_weights: Vector | None = None) -> "Moments":
        """Compute the moments of `rows` (n × d), with optional `row_weights` (n)."""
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
        """Return the count and mean of all the `parts` together, with only the scatter between the parts' means.

        This is the term that Chan, Golub and LeVeque add to the scatters within the parts.
        """
        origin = parts[0].origin
        weights = np.array([part.weight for part in parts], dtype=np.float64)
        means = cls.of(np.array([(part.origin - origin) + part.offset for part in parts]), weights)
        count = sum(part.count for part in parts)
        squared_weight = sum(part.squared_weight for part in parts)
        return replace(means, count=count, squared_weight=squared_weight, origin=origin, offset=means.mean)

    @classmethod
    def merged(cls, parts: Sequence["Moments"]) -> "Moments":
        """Return the moments of all the `parts` together, with a scatter of at most d × d values."""
        between = cls.between(parts)
        scatter = Scatter.folded([*(part.scatter for part in parts), between.scatter])
        # The result may be saved in a model, which must not hold a real row. So the origin moves to the mean.
        remainder = (between.origin - between.mean) + between.offset
        return replace(between, origin=between.mean, offset=remainder, scatter=scatter)

    @property
    def mean(self) -> Vector:
        return self.origin + self.offset


class ColumnMoments(Value):
    """The mean and variance of each of d columns separately, computed from its observed values."""

    weight: Vector  # the sum of the weights of the rows in which each column is observed
    squared_weight: Vector  # the sum of their squared weights
    mean: Vector
    squares: Vector  # the weighted sum of squared deviations from the mean

    @classmethod
    def of(cls, rows: Matrix, row_weights: Vector | None) -> "ColumnMoments":
        """Compute the moments of `rows` (n × d), in which NaN marks a missing value."""
        is_observed = ~np.isnan(rows)
        weights = np.ones(len(rows)) if row_weights is None else row_weights
        mean = observed_mean(rows, row_weights) if len(rows) else np.zeros(rows.shape[1])
        squares = weights @ fill_with(rows - mean, 0.0) ** 2
        return cls(weights @ is_observed, weights**2 @ is_observed, mean, squares)

    @classmethod
    def of_pieces(cls, pieces: Sequence[Matrix]) -> "ColumnMoments":
        """Compute the moments of unweighted rows that are given in pieces."""
        return reduce(add, (cls.of(piece, None) for piece in pieces))

    def __add__(self, other: "ColumnMoments") -> "ColumnMoments":
        """Merge the moments of two sets of rows, by the formula of Chan, Golub and LeVeque."""
        weight = self.weight + other.weight
        mean_difference = other.mean - self.mean
        share = other.weight / np.maximum(weight, TINY)
        squares = self.squares + other.squares + mean_difference**2 * self.weight * share
        mean = self.mean + mean_difference * share
        return ColumnMoments(weight, self.squared_weight + other.squared_weight, mean, squares)

    @property
    def variances(self) -> Vector:
        """The unbiased variance of each column (d). Without weights, the divisor is n − 1."""
        divisor = self.weight - self.squared_weight / np.maximum(self.weight, TINY)
        return np.asarray(self.squares / np.where(divisor > 0, divisor, 1))
