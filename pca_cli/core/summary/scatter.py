"""The scatter matrix Σ xxᵀ of a set of rows, stored in little memory but as accurately as an SVD would need."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations_with_replacement
from operator import iadd

import numpy as np

from pca_cli.core.arrays import Mapper, Matrix
from pca_cli.values import Value, replace

# A scatter matrix keeps ten digits if every eigenvalue of its correlation matrix is above this.
MIN_EIGENVALUE = 2e-5
TILE_COLUMNS = 512  # the side of the tiles in which XᵀX is computed
MIN_BLOCK_ROWS = 256  # blocks with fewer rows are stacked first, since one large product is quicker


class Scatter(Value):
    """A scatter matrix, held either as rows R (m × d) whose RᵀR equals it, or as the d × d matrix itself."""

    held: Matrix
    is_matrix: bool = False

    @classmethod
    def folded(cls, parts: Sequence["Scatter"]) -> "Scatter":
        """Add the parts into one scatter of the first part's class, which holds at most d × d values.

        The sum is kept as a matrix if that is well conditioned, and otherwise as the triangle of a QR factorisation.
        """
        first = parts[0]
        row_parts = [part for part in parts if not part.is_matrix]
        matrix_parts = [part for part in parts if part.is_matrix]
        d = first.held.shape[1]
        if matrix_parts or sum(len(part.held) for part in row_parts) > d:
            total = cross_products([part.held for part in row_parts]) if row_parts else np.zeros((d, d))
            for part in matrix_parts:
                total += part.held
            if _is_well_conditioned(first.factorable(total)):
                return replace(first, held=total, is_matrix=True)
        stacked = np.vstack([part.rows for part in (*matrix_parts, *row_parts)])
        triangle = np.asarray(np.linalg.qr(stacked, mode="r"))
        triangle *= np.where(triangle.diagonal() < 0, -1, 1)[:, None]  # a positive diagonal, as in a Cholesky factor
        return replace(first, held=triangle, is_matrix=False)

    def factorable(self, matrix: Matrix) -> Matrix:
        """Return the d × d matrix to factor in place of `matrix`. A subclass may regularise it."""
        return matrix

    @property
    def matrix(self) -> Matrix:
        """The scatter matrix itself (d × d)."""
        return self.held if self.is_matrix else self.held.T @ self.held

    @property
    def rows(self) -> Matrix:
        """Rows R (m × d) for which RᵀR is the scatter matrix. If the matrix is held, R is its Cholesky factor."""
        if not self.is_matrix:
            return self.held
        varying = np.flatnonzero(self.held.diagonal())
        rows = np.zeros((len(varying), len(self.held)))
        rows[:, varying] = np.linalg.cholesky(self.factorable(self.held)[np.ix_(varying, varying)], upper=True)
        return rows


def cross_products(blocks: Sequence[Matrix], mapper: Mapper = map) -> Matrix:
    """Return XᵀX (d × d) for the rows X of all the `blocks`. It is summed by tiles, so X need not be copied."""
    thin = [block for block in blocks if len(block) < MIN_BLOCK_ROWS]
    thick = [block for block in blocks if len(block) >= MIN_BLOCK_ROWS]
    blocks = [*thick, np.vstack(thin)] if thin else thick
    d = blocks[0].shape[1]
    total = np.empty((d, d))

    def fill_tile(sides: tuple[slice, ...]) -> None:
        left, right = sides
        tile = reduce(iadd, (X[:, left].T @ X[:, right] for X in blocks))
        total[left, right] = tile
        total[right, left] = tile.T

    strips = [slice(start, start + TILE_COLUMNS) for start in range(0, d, TILE_COLUMNS)]
    list(mapper(fill_tile, combinations_with_replacement(strips, 2)))
    return total


def _is_well_conditioned(matrix: Matrix) -> bool:
    """Return True if every eigenvalue of the correlation matrix exceeds MIN_EIGENVALUE, ignoring constant columns.

    That holds exactly when `matrix` still has a Cholesky factor after its diagonal is reduced by that share.
    """
    diagonal = matrix.diagonal().copy()
    np.fill_diagonal(matrix, np.where(diagonal > 0, diagonal * (1 - MIN_EIGENVALUE), 1))
    try:
        np.linalg.cholesky(matrix.T)
    except np.linalg.LinAlgError:
        return False
    finally:
        np.fill_diagonal(matrix, diagonal)
    return True
