"""The covariance of dense rows. It multiplies as Xᵀ(Xw), which keeps the digits that C itself would lose."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations_with_replacement
from operator import iadd
from typing import Self

import numpy as np

from pca_cli.core.arrays import EPSILON, Indices, Mapper, Matrix, Result, Vector, dot_each, project_off, rows_at
from pca_cli.core.summary.covariance import CLEAR_SHARE
from pca_cli.core.summary.scatter import cross_products
from pca_cli.values import Value, cached, replace

TILE_ROWS = 1024
STRIP_COLUMNS = 2048
LARGEST_GRAM = 4000  # rows of XXᵀ
QUICK_PRODUCTS = 1e9  # so many multiplications take no time worth saving
CELLS_WORTH_THREADS = 2**18


class ScatterRoot(Value):
    """Any X for which XᵀX is the scatter of the rows about their mean. It may have far fewer rows than the table."""

    n_samples: int
    count: float
    divisor: float  # n − 1, or its like for weighted rows
    mean: Vector
    blocks: Sequence[Matrix]  # of X
    mapper: Mapper = map

    @cached
    def variances(self) -> Vector:
        return reduce(np.add, self._each(lambda X: dot_each(X, X))) / self.divisor

    @property
    def root(self) -> Self:
        return self

    @property
    def held_rows(self) -> "HeldRows | None":
        return None

    def times(self, vectors: Matrix) -> Matrix:
        total = reduce(iadd, self._each(lambda X: (X @ vectors).T @ X))
        return np.asarray(total.T / self.divisor)

    def of_columns(self, columns: Indices) -> Self:
        if len(columns) == len(self.mean):
            return self
        return replace(self, mean=self.mean[columns], blocks=list(self._each(lambda X: X[:, columns])))

    def divided_by(self, scale: Vector) -> Self:
        return replace(self, mean=self.mean / scale, blocks=list(self._each(lambda X: X / scale)))

    def counting(self, count: float) -> Self:
        return self if count == self.count else replace(self, count=count)

    def residual_variance(self, directions: Matrix, variances: Vector) -> float:
        total = self.variances.sum()
        rest = total - variances.sum()
        if rest > CLEAR_SHARE * total:
            return float(rest)
        squares = self._each(lambda X: np.square(project_off(X.T, directions)).sum())
        return float(sum(squares)) / self.divisor

    def residual_norm(self, directions: Matrix, variances: Vector, trace: float) -> float:
        """The products are divided by the trace first, so that their squares cannot overflow."""
        if self.is_wide and trace > CLEAR_SHARE * variances[0]:  # the ascent has formed XXᵀ already
            relative = self.cross_products / (self.divisor * trace)
            whole = np.vdot(relative, relative)
            kept = np.square(variances / trace).sum()
            if whole - kept > CLEAR_SHARE**2 * whole:
                return trace * float(np.sqrt(whole - kept))
        unit = np.sqrt(self.divisor * trace)
        residuals = np.vstack(list(self._each(lambda X: project_off(X.T, directions).T / unit)))
        return trace * _gram_norm(residuals, self.mapper)

    @property
    def has_quick_norm(self) -> bool:
        d = len(self.mean)
        return self.is_wide or self.height * d * min(self.height, d) <= QUICK_PRODUCTS

    @cached
    def height(self) -> int:
        return sum(map(len, self.blocks))

    @property
    def is_wide(self) -> bool:
        """Whether XXᵀ is worth its cost, which is that of a few steps of the ascent."""
        return 2 * self.height <= len(self.mean) and self.height <= LARGEST_GRAM and self._is_large

    @cached
    def cross_products(self) -> Matrix:
        """XXᵀ if X is wide, and otherwise XᵀX."""

        def of_strip(start: int) -> Matrix:
            strip = np.vstack([X[:, start : start + STRIP_COLUMNS] for X in self.blocks])
            return strip @ strip.T

        if self.is_wide:
            return reduce(iadd, self.mapper(of_strip, range(0, len(self.mean), STRIP_COLUMNS)))
        return cross_products(self.blocks, self.mapper)

    @cached
    def transposed(self) -> "ScatterRoot":
        """The Cholesky factor of XXᵀ, a square substitute for Xᵀ. It is exact to the rounding of the total variance."""
        products = self.cross_products.copy()
        rounding = 32 * EPSILON * np.trace(products)
        products[np.diag_indices_from(products)] += rounding
        root = np.asarray(np.linalg.cholesky(products, upper=True))
        blocks = np.array_split(root, 4 if self.height > TILE_ROWS else 1)
        return ScatterRoot(self.height + 1, self.count, self.divisor, np.zeros(self.height), blocks, self.mapper)

    def transposed_times(self, vectors: Matrix) -> Matrix:
        """Xᵀ·u for each column u."""
        pairs = zip(np.split(vectors, self._borders), self.blocks, strict=True)
        products = self.mapper(lambda pair: pair[0].T @ pair[1], pairs)
        return np.asarray(reduce(iadd, products).T)

    def compact(self) -> Self:
        """Rotate wide rows into `height` columns, which keeps the distances between them."""
        rows = np.ascontiguousarray(np.vstack(self.transposed.blocks).T)
        return replace(self, mean=np.zeros(self.height), blocks=np.split(rows, self._borders))

    @cached
    def _borders(self) -> Indices:
        return np.cumsum([len(X) for X in self.blocks[:-1]], dtype=np.intp)

    @property
    def _is_large(self) -> bool:
        return self.height * len(self.mean) > CELLS_WORTH_THREADS

    def _each(self, work: Callable[[Matrix], Result]) -> Iterator[Result]:
        is_worth_threads = len(self.blocks) > 2 and self._is_large
        return self.mapper(work, self.blocks) if is_worth_threads else map(work, self.blocks)


class HeldRows(ScatterRoot):
    """The rows themselves, in runs. X is the scatter `within` the runs, and below it that `between` them."""

    @property
    def held_rows(self) -> Self:
        return self

    @property
    def within(self) -> Sequence[Matrix]:
        """Each run of rows, less its own mean."""
        return self.blocks[:-1]

    @property
    def between(self) -> Matrix:
        """For each run, its mean less the table's, times the square root of its length."""
        return self.blocks[-1]

    def take(self, positions: Indices) -> Matrix:
        """Return a copy of the centred rows at `positions`, with the shape (*positions.shape, d)."""
        rows = np.empty((*positions.shape, len(self.mean)))
        places = rows_at(positions, map(len, self.within))
        for within, between, (is_here, own) in zip(self.within, self.between, places, strict=True):
            rows[is_here] = within[own] + between / np.sqrt(len(within))
        return rows


def _gram_norm(rows: Matrix, mapper: Mapper) -> float:
    """‖XᵀX‖, which equals ‖XXᵀ‖: taken on the shorter side, a tile at a time, so neither is ever held."""
    short = rows if rows.shape[0] < rows.shape[1] else rows.T
    strips = np.array_split(short, len(short) // TILE_ROWS + 2)

    def tile_squares(pair: tuple[int, ...]) -> float:
        i, j = pair
        tile = strips[i] @ strips[j].T
        return float(np.vdot(tile, tile)) * (1 if i == j else 2)

    pairs = combinations_with_replacement(range(len(strips)), 2)
    return float(np.sqrt(sum(mapper(tile_squares, pairs))))
