"""The covariance of dense rows. Products are computed as Xᵀ(Xw), which keeps digits that forming C would lose."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations_with_replacement
from operator import iadd
from typing import Self

import numpy as np

from pca_cli.core.arrays import EPSILON, Indices, Mapper, Matrix, Result, Vector, column_dots, locate_rows, project_off
from pca_cli.core.summary.covariance import MIN_REMAINDER_SHARE
from pca_cli.core.summary.scatter import cross_products
from pca_cli.values import Value, cached, replace

TILE_ROWS = 1024  # the largest side of a tile, where a Gram matrix is computed one tile at a time
STRIP_COLUMNS = 2048  # the columns of X that one thread takes at a time while XXᵀ is summed
MAX_GRAM_ROWS = 4000  # XXᵀ is formed only if X has at most this many rows
MAX_QUICK_PRODUCTS = 1e9  # up to this many multiplications take too little time to be worth avoiding
MIN_CELLS_FOR_THREADS = 2**18  # a smaller X gains nothing from threads


class ScatterRoot(Value):
    """A covariance that is stored as a matrix X for which XᵀX is the scatter matrix of the rows about their mean.

    X has d columns, and may have far fewer rows than the table. The methods are described in `Covariance`.
    """

    n_samples: int
    count: float  # the effective number of rows
    divisor: float  # n − 1, or Σw − Σw² / Σw for rows with weights w
    mean: Vector
    blocks: Sequence[Matrix]  # X, as runs of consecutive rows
    mapper: Mapper = map

    @property
    def n_columns(self) -> int:
        return len(self.mean)

    @cached
    def variances(self) -> Vector:
        return reduce(np.add, self._map_blocks(lambda X: column_dots(X, X))) / self.divisor

    @property
    def root(self) -> Self:
        return self

    @property
    def held_rows(self) -> "HeldRows | None":
        return None

    def times(self, vectors: Matrix) -> Matrix:
        total = reduce(iadd, self._map_blocks(lambda X: (X @ vectors).T @ X))
        return np.asarray(total.T / self.divisor)

    def of_columns(self, columns: Indices) -> Self:
        if len(columns) == self.n_columns:
            return self
        return replace(self, mean=self.mean[columns], blocks=list(self._map_blocks(lambda X: X[:, columns])))

    def divided_by(self, scale: Vector) -> Self:
        return replace(self, mean=self.mean / scale, blocks=list(self._map_blocks(lambda X: X / scale)))

    def with_count(self, count: float) -> Self:
        return self if count == self.count else replace(self, count=count)

    def residual_variance(self, directions: Matrix, variances: Vector) -> float:
        total = self.variances.sum()
        unexplained = total - variances.sum()
        if unexplained > MIN_REMAINDER_SHARE * total:
            return float(unexplained)
        # The subtraction has lost too many digits, so the residuals themselves are summed.
        squares = self._map_blocks(lambda X: np.square(project_off(X.T, directions)).sum())
        return float(sum(squares)) / self.divisor

    def residual_norm(self, directions: Matrix, variances: Vector, trace: float) -> float:
        # The products are divided by the trace first, so that their squares cannot overflow.
        if self.is_wide and trace > MIN_REMAINDER_SHARE * variances[0]:  # the ascent has formed XXᵀ already
            relative = self.cross_products / (self.divisor * trace)
            total_squares = np.vdot(relative, relative)
            explained_squares = np.square(variances / trace).sum()
            if total_squares - explained_squares > MIN_REMAINDER_SHARE**2 * total_squares:
                return trace * float(np.sqrt(total_squares - explained_squares))
        unit = np.sqrt(self.divisor * trace)
        residuals = np.vstack(list(self._map_blocks(lambda X: project_off(X.T, directions).T / unit)))
        return trace * _gram_norm(residuals, self.mapper)

    @property
    def has_quick_norm(self) -> bool:
        d = self.n_columns
        return self.is_wide or self.height * d * min(self.height, d) <= MAX_QUICK_PRODUCTS

    @cached
    def height(self) -> int:
        """The number of rows of X."""
        return sum(map(len, self.blocks))

    @property
    def is_wide(self) -> bool:
        """True if X is so wide that XXᵀ is worth forming. That costs as much as a few steps of the ascent."""
        return 2 * self.height <= self.n_columns and self.height <= MAX_GRAM_ROWS and self._is_large

    @cached
    def cross_products(self) -> Matrix:
        """The Gram matrix XXᵀ if X is wide, and otherwise XᵀX."""

        def strip_products(start: int) -> Matrix:
            strip = np.vstack([X[:, start : start + STRIP_COLUMNS] for X in self.blocks])
            return strip @ strip.T

        if self.is_wide:
            return reduce(iadd, self.mapper(strip_products, range(0, self.n_columns, STRIP_COLUMNS)))
        return cross_products(self.blocks, self.mapper)

    @cached
    def transposed(self) -> "ScatterRoot":
        """The Cholesky factor of XXᵀ, which is a square substitute for Xᵀ.

        Its error is that of rounding the total variance.
        """
        products = self.cross_products.copy()
        rounding = 32 * EPSILON * np.trace(products)
        products[np.diag_indices_from(products)] += rounding
        root = np.asarray(np.linalg.cholesky(products, upper=True))
        blocks = np.array_split(root, 4 if self.height > TILE_ROWS else 1)
        return ScatterRoot(self.height + 1, self.count, self.divisor, np.zeros(self.height), blocks, self.mapper)

    def transposed_times(self, vectors: Matrix) -> Matrix:
        """Return Xᵀ·u (d × m) for each column u of `vectors` (height × m)."""
        pairs = zip(np.split(vectors, self._block_starts), self.blocks, strict=True)
        products = self.mapper(lambda pair: pair[0].T @ pair[1], pairs)
        return np.asarray(reduce(iadd, products).T)

    def compact(self) -> Self:
        """Return the covariance of wide rows after a rotation into `height` columns, which keeps their distances."""
        rows = np.ascontiguousarray(np.vstack(self.transposed.blocks).T)
        return replace(self, mean=np.zeros(self.height), blocks=np.split(rows, self._block_starts))

    @cached
    def _block_starts(self) -> Indices:
        """The row of X at which each block after the first begins."""
        return np.cumsum([len(X) for X in self.blocks[:-1]], dtype=np.intp)

    @property
    def _is_large(self) -> bool:
        return self.height * self.n_columns > MIN_CELLS_FOR_THREADS

    def _map_blocks(self, work: Callable[[Matrix], Result]) -> Iterator[Result]:
        """Apply `work` to each block of X, on threads if X is large enough to gain from them."""
        is_worth_threads = len(self.blocks) > 2 and self._is_large
        return self.mapper(work, self.blocks) if is_worth_threads else map(work, self.blocks)


class HeldRows(ScatterRoot):
    """A covariance from which the centred rows themselves can be recovered.

    The rows are held in runs. X consists of the blocks `within` the runs, followed by one block `between` them.
    """

    @property
    def held_rows(self) -> Self:
        return self

    @property
    def within(self) -> Sequence[Matrix]:
        """Each run of rows, centred on its own mean."""
        return self.blocks[:-1]

    @property
    def between(self) -> Matrix:
        """One row for each run: the run's mean minus the overall mean, times the square root of the run's length."""
        return self.blocks[-1]

    def take(self, positions: Indices) -> Matrix:
        """Return a copy of the centred rows at `positions`, with the shape (*positions.shape, d)."""
        rows = np.empty((*positions.shape, self.n_columns))
        locations = locate_rows(positions, map(len, self.within))
        for within, between, (is_here, block_rows) in zip(self.within, self.between, locations, strict=True):
            rows[is_here] = within[block_rows] + between / np.sqrt(len(within))
        return rows


def _gram_norm(rows: Matrix, mapper: Mapper) -> float:
    """Return the Frobenius norm of XᵀX, which equals that of XXᵀ, where X is `rows`.

    The smaller of the two is computed one tile at a time, so neither matrix is ever held in memory.
    """
    fewer_rows = rows if rows.shape[0] < rows.shape[1] else rows.T
    strips = np.array_split(fewer_rows, len(fewer_rows) // TILE_ROWS + 2)

    def tile_squares(pair: tuple[int, ...]) -> float:
        i, j = pair
        tile = strips[i] @ strips[j].T
        return float(np.vdot(tile, tile)) * (1 if i == j else 2)

    pairs = combinations_with_replacement(range(len(strips)), 2)
    return float(np.sqrt(sum(mapper(tile_squares, pairs))))
