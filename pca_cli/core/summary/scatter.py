"""The scatter Σ xxᵀ of some rows, in little memory and with all the digits that an SVD of them would give."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations_with_replacement
from operator import iadd

import numpy as np

from pca_cli.core.arrays import Mapper, Matrix
from pca_cli.values import Value, replace

# The least variance of any unit mixture of standardised columns. Above it, a scatter matrix keeps ten digits.
WELL_CONDITIONED = 2e-5
TILE_COLUMNS = 512
THIN_BLOCK = 256  # rows; thinner blocks are quicker as one product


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
        loose = [part for part in parts if not part.is_matrix]
        matrices = [part for part in parts if part.is_matrix]
        d = first.held.shape[1]
        if matrices or sum(len(part.held) for part in loose) > d:
            total = cross_products([part.held for part in loose]) if loose else np.zeros((d, d))
            for part in matrices:
                total += part.held
            if _is_well_conditioned(first.factorable(total)):
                return replace(first, held=total, is_matrix=True)
        triangle = np.asarray(np.linalg.qr(np.vstack([part.rows for part in (*matrices, *loose)]), mode="r"))
        triangle *= np.where(triangle.diagonal() < 0, -1, 1)[:, None]  # as Cholesky's would be
        return replace(first, held=triangle, is_matrix=False)

    def factorable(self, matrix: Matrix) -> Matrix:
        """Return the d × d matrix to factor in place of `matrix`. A subclass may regularise it."""
        return matrix

    @property
    def matrix(self) -> Matrix:
        return self.held if self.is_matrix else self.held.T @ self.held

    @property
    def rows(self) -> Matrix:
        if not self.is_matrix:
            return self.held
        varying = np.flatnonzero(self.held.diagonal())
        rows = np.zeros((len(varying), len(self.held)))
        rows[:, varying] = np.linalg.cholesky(self.factorable(self.held)[np.ix_(varying, varying)], upper=True)
        return rows


def cross_products(blocks: Sequence[Matrix], mapper: Mapper = map) -> Matrix:
    """XᵀX for the rows X of all the blocks. It is summed a tile at a time, so that X need not be copied."""
    thin = [block for block in blocks if len(block) < THIN_BLOCK]
    thick = [block for block in blocks if len(block) >= THIN_BLOCK]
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
    """True if every eigenvalue of the correlation matrix exceeds WELL_CONDITIONED. Constant columns are ignored.

    That is so exactly if a Cholesky factor exists after that share has been taken off the diagonal.
    """
    diagonal = matrix.diagonal().copy()
    np.fill_diagonal(matrix, np.where(diagonal > 0, diagonal * (1 - WELL_CONDITIONED), 1))
    try:
        np.linalg.cholesky(matrix.T)
    except np.linalg.LinAlgError:
        return False
    finally:
        np.fill_diagonal(matrix, diagonal)
    return True
