"""The covariance C = XᵀX / (n − 1) of demeaned rows X, in two forms that the ascent cannot tell apart."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations_with_replacement
from operator import iadd

import numpy as np

from pca_cli.core.arrays import EPSILON, Indices, Mapper, Matrix, Vector, direction, dot_each, length, project_off
from pca_cli.core.moments import Moments

_TILE = 1024
_MANY_PRODUCTS = 1e9


@dataclass(frozen=True)
class Covariance(ABC):
    count: int
    mean: Vector

    @property
    @abstractmethod
    def variances(self) -> Vector:
        """The diagonal of C."""

    @abstractmethod
    def times(self, vectors: Matrix) -> Matrix:
        """C·w for each column w."""

    @abstractmethod
    def restricted(self, columns: Indices, scale: Vector) -> "Covariance":
        """The covariance of these columns alone, each divided by its scale."""

    @abstractmethod
    def residual(self, directions: Matrix) -> tuple[float, float]:
        """The trace and the Frobenius norm of the covariance that these components leave unexplained."""

    @abstractmethod
    def rounding(self, directions: Matrix, variances: Vector) -> Vector:
        """About how far rounding can have moved the variance along each direction."""

    @property
    def most_components(self) -> int:
        return min(self.count - 1, int(np.count_nonzero(self.variances)))


@dataclass(frozen=True)
class DenseCovariance(Covariance):
    """C itself, for tall data."""

    matrix: Matrix

    @classmethod
    def of(cls, moments: Moments) -> "DenseCovariance":
        return cls(moments.count, moments.mean, moments.scatter / (moments.count - 1))

    @cached_property
    def variances(self) -> Vector:
        return self.matrix.diagonal().copy()

    def times(self, vectors: Matrix) -> Matrix:
        return self.matrix @ vectors

    def restricted(self, columns: Indices, scale: Vector) -> "DenseCovariance":
        matrix = self.matrix[np.ix_(columns, columns)] / scale / scale[:, None]
        return DenseCovariance(self.count, self.mean[columns] / scale, matrix)

    def residual(self, directions: Matrix) -> tuple[float, float]:
        rest = project_off(project_off(self.matrix, directions).T, directions)
        return float(np.trace(rest)), float(length(length(rest)))

    def rounding(self, directions: Matrix, variances: Vector) -> Vector:
        return 4 * EPSILON * (self.variances @ directions**2)


@dataclass(frozen=True)
class FactoredCovariance(Covariance):
    """The demeaned rows in blocks, for wide or small data. It multiplies as Xᵀ(Xw) and never forms C."""

    blocks: Sequence[Matrix]
    mapper: Mapper = map

    @classmethod
    def demeaning(cls, blocks: Sequence[Matrix], mapper: Mapper = map) -> "FactoredCovariance":
        """Demeans the blocks in place, the way `moments.demean` does: a copy would double the memory."""
        count, origin = sum(map(len, blocks)), blocks[0][0].copy()
        offset = reduce(np.add, mapper(lambda X: np.subtract(X, origin, out=X).sum(axis=0), blocks)) / count
        demeaned = list(mapper(lambda X: np.subtract(X, offset, out=X), blocks))
        return cls(count, origin + offset, demeaned, mapper if len(blocks) > 1 else map)

    @cached_property
    def variances(self) -> Vector:
        return reduce(np.add, self.mapper(lambda X: dot_each(X, X), self.blocks)) / (self.count - 1)

    def times(self, vectors: Matrix) -> Matrix:
        products = self.mapper(lambda X: (X @ vectors).T @ X, self.blocks)
        return reduce(iadd, products).T / (self.count - 1)

    def restricted(self, columns: Indices, scale: Vector) -> "FactoredCovariance":
        blocks = list(self.mapper(lambda X: X[:, columns] / scale, self.blocks))
        return replace(self, mean=self.mean[columns] / scale, blocks=blocks)

    def residual(self, directions: Matrix) -> tuple[float, float]:
        n, d = self.count, len(self.mean)
        # On a large table this norm is the costliest step of a fit. Single precision halves it, and its
        # rounding averages out over the millions of terms: docs/method.md gives the error.
        rest = np.empty((n, d), np.float32 if n * d * min(n, d) > _MANY_PRODUCTS else np.float64)
        pieces = np.split(rest, np.cumsum([len(X) for X in self.blocks[:-1]], dtype=np.intp))

        def deflate(pair: tuple[Matrix, Matrix]) -> float:
            rows = project_off(pair[0].T, directions).T
            size = np.sqrt(np.einsum("ij,ij", rows, rows))
            np.divide(rows, size or 1, out=pair[1], casting="same_kind")
            return float(size)

        sizes = np.array(list(self.mapper(deflate, zip(self.blocks, pieces, strict=True))))
        trace = float(sizes @ sizes) / (n - 1)
        # The norm is taken relative to the trace, which keeps every number in range.
        weights = np.repeat(direction(sizes), [len(X) for X in self.blocks])
        np.multiply(rest, weights[:, None], out=rest, casting="same_kind")
        return trace, trace * _gram_norm(rest, self.mapper)

    def rounding(self, directions: Matrix, variances: Vector) -> Vector:
        return 2 * EPSILON * np.sqrt(self.variances @ directions**2) * np.sqrt(np.abs(variances))


def _gram_norm(rows: Matrix, mapper: Mapper) -> float:
    """‖XᵀX‖, which equals ‖XXᵀ‖: taken on the shorter side, a tile at a time, so neither is ever held."""
    short = rows if rows.shape[0] < rows.shape[1] else rows.T
    strips = np.array_split(short, max(2, -(-len(short) // _TILE)))

    def tile_squares(pair: tuple[int, ...]) -> float:
        tile = (strips[pair[0]] @ strips[pair[1]].T).astype(np.float64)
        return float(np.vdot(tile, tile)) * (1 if pair[0] == pair[1] else 2)

    return float(np.sqrt(sum(mapper(tile_squares, combinations_with_replacement(range(len(strips)), 2)))))
