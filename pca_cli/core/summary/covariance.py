"""The covariance C = XᵀX / (n − 1). It multiplies as Xᵀ(Xw), which keeps the digits that C itself would lose."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations_with_replacement
from operator import iadd
from typing import Any, cast

import numpy as np

from pca_cli.core.arrays import EPSILON, Indices, Mapper, Matrix, Result, Vector, dot_each, project_off
from pca_cli.values import Value, cached, replace

CLEAR_SHARE = 1e-4  # what is left after a subtraction keeps its digits if it is this much of the whole
_TILE = 1024
_STRIP = 2048
_LARGEST_GRAM = 4000
_MANY_PRODUCTS = 1e9
_WORTH_THREADS = 2**18  # cells


class Covariance(Value):
    n_samples: int
    count: float  # of rows; with row weights, of equal rows that would tell as much
    divisor: float  # n − 1, or its like for weighted rows
    mean: Vector
    blocks: Sequence[Matrix]  # of X: the demeaned rows, or fewer with the same scatter
    mapper: Mapper = map
    has_rows: bool = False  # then each block is demeaned by itself, and the last holds their means, each times √length

    @cached
    def variances(self) -> Vector:
        """The diagonal of C."""
        return reduce(np.add, self._each(lambda X: dot_each(X, X))) / self.divisor

    @property
    def deviations(self) -> Vector:
        """What --scale divides by. A constant column keeps its units."""
        return np.sqrt(np.where(self.variances > 0, self.variances, 1))

    @property
    def most_components(self) -> int:
        return min(self.n_samples - 1, int(np.count_nonzero(self.variances)))

    @property
    def noise(self) -> float:
        """The most variance that rounding alone can leave, in our sums and in the data itself."""
        in_data = np.square(np.spacing(self.mean[self.variances > 0])).sum()
        return float((20 * EPSILON) ** 2 * self.variances.sum() + in_data)

    def times(self, vectors: Matrix) -> Matrix:
        """C·w for each column w."""
        total = reduce(iadd, self._each(lambda X: (X @ vectors.astype(X.dtype, copy=False)).T @ X))
        return np.asarray(total.T / np.float64(self.divisor))

    def rows_times(self, vectors: Matrix) -> Matrix:
        """Xᵀ·u for each column u."""
        pieces = zip(self.blocks, np.split(vectors, self._borders), strict=True)
        return np.asarray(reduce(iadd, self.mapper(lambda pair: pair[1].T @ pair[0], pieces)).T)

    @property
    def is_wide(self) -> bool:
        """So that XXᵀ is worth its cost: a few steps of the ascent."""
        return 2 * self._height <= len(self.mean) and self._height <= _LARGEST_GRAM and self._is_large

    @cached
    def cross_products(self) -> Matrix:
        """XXᵀ if it is wide, and otherwise XᵀX."""

        def of_strip(start: int) -> Matrix:
            strip = np.vstack([X[:, start : start + _STRIP] for X in self.blocks])
            return strip @ strip.T

        def of_rows(blocks: Sequence[Matrix]) -> Matrix:
            rows = np.vstack(blocks)
            return rows.T @ rows

        if self.is_wide:
            return reduce(iadd, self.mapper(of_strip, range(0, len(self.mean), _STRIP)))
        half = int(np.searchsorted(self._borders, self._height / 2)) + 1
        return reduce(iadd, self.mapper(of_rows, filter(len, (self.blocks[:half], self.blocks[half:]))))

    @cached
    def transposed(self) -> "Covariance":
        """A stand-in for Xᵀ, with no more rows than columns. It is exact only to the rounding of the whole variance."""
        products = self.cross_products.astype(np.float64)
        products[np.diag_indices_from(products)] += 32 * np.finfo(self.blocks[0].dtype).eps * np.trace(products)
        root = np.asarray(np.linalg.cholesky(products, upper=True))
        blocks = np.array_split(root, 4 if self._height > _TILE else 1)
        return Covariance(self._height + 1, self.count, self.divisor, np.zeros(self._height), blocks, self.mapper)

    def compact(self) -> "Covariance":
        """Wide rows in as few columns as they need, with the same distances."""
        blocks = np.split(np.ascontiguousarray(np.vstack(self.transposed.blocks).T), self._borders)
        return replace(self, mean=np.zeros(self._height), blocks=blocks)

    def of_columns(self, columns: Indices) -> "Covariance":
        if len(columns) == len(self.mean):
            return self
        return replace(self, mean=self.mean[columns], blocks=list(self._each(lambda X: X[:, columns])))

    def rescaled(self, unit_variance: bool) -> "Covariance":
        return self.divided_by(self.deviations) if unit_variance else self

    def divided_by(self, scale: Vector) -> "Covariance":
        return replace(self, mean=self.mean / scale, blocks=list(self._each(lambda X: X / scale)))

    def rows(self, order: Indices, kind: type[np.floating[Any]]) -> Matrix:
        """A copy of the demeaned rows, with row i at order[i]."""
        rows = np.empty((self.n_samples, len(self.mean)), kind)

        def copy(part: tuple[Matrix, Vector, Indices]) -> None:
            block, mean, places = part
            rows[places] = block + mean / np.sqrt(len(block))

        parts = zip(self.blocks[:-1], self.blocks[-1], np.split(order, self._borders[:-1]), strict=True)
        list(self.mapper(copy, parts))
        return cast(Matrix, rows)

    def residual_variance(self, directions: Matrix, variances: Vector) -> float:
        """The trace of the covariance that these components leave unexplained."""
        rest = self.variances.sum() - variances.sum()
        if rest > CLEAR_SHARE * self.variances.sum():
            return float(rest)
        return float(sum(self._each(lambda X: np.square(project_off(X.T, directions)).sum()))) / self.divisor

    @property
    def has_quick_norm(self) -> bool:
        d = len(self.mean)
        return "cross_products" in vars(self) or self._height * d * min(self._height, d) <= _MANY_PRODUCTS

    def residual_norm(self, directions: Matrix, variances: Vector, trace: float) -> float:
        """Its Frobenius norm. All is taken relative to the trace, which keeps every number in range."""
        if "cross_products" in vars(self) and trace > CLEAR_SHARE * variances[0]:
            relative = self.cross_products / (self.divisor * trace)
            whole = np.vdot(relative, relative)
            kept = np.square(variances / trace).sum()
            if whole - kept > CLEAR_SHARE**2 * whole:
                return trace * float(np.sqrt(whole - kept))
        rest = np.vstack(list(self._each(lambda X: project_off(X.T, directions).T / np.sqrt(self.divisor * trace))))
        return trace * _gram_norm(rest, self.mapper)

    @cached
    def _borders(self) -> Indices:
        return np.cumsum([len(X) for X in self.blocks[:-1]], dtype=np.intp)

    @cached
    def _height(self) -> int:
        return sum(map(len, self.blocks))

    @property
    def _is_large(self) -> bool:
        return self._height * len(self.mean) > _WORTH_THREADS

    def _each(self, work: Callable[[Matrix], Result]) -> Iterator[Result]:
        return self.mapper(work, self.blocks) if len(self.blocks) > 2 and self._is_large else map(work, self.blocks)


def most_variable(variances: Vector, count: int | None) -> Indices:
    """The positions, in order, of the `count` columns of highest variance; all if it is None."""
    return np.sort(np.argsort(-variances, kind="stable")[:count])


def _gram_norm(rows: Matrix, mapper: Mapper) -> float:
    """‖XᵀX‖, which equals ‖XXᵀ‖: taken on the shorter side, a tile at a time, so neither is ever held."""
    short = rows if rows.shape[0] < rows.shape[1] else rows.T
    strips = np.array_split(short, max(2, -(-len(short) // _TILE)))

    def tile_squares(pair: tuple[int, ...]) -> float:
        tile = strips[pair[0]] @ strips[pair[1]].T
        return float(np.vdot(tile, tile)) * (1 if pair[0] == pair[1] else 2)

    return float(np.sqrt(sum(mapper(tile_squares, combinations_with_replacement(range(len(strips)), 2)))))
