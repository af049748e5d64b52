"""The scatter Σ xxᵀ of some rows, in little memory and with all the digits that an SVD of them would give."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations_with_replacement
from operator import iadd

import numpy as np

from pca_cli.core.arrays import Mapper, Matrix, Vector
from pca_cli.values import Value, cached, replace

# The least variance of any unit mixture of standardised columns. Above it, a scatter matrix keeps ten digits.
WELL_CONDITIONED = 2e-5
TILE_COLUMNS = 512
THIN_BLOCK = 256  # rows; thinner blocks are quicker as one product


class Scatter(Value):
    """Either rows R with RᵀR as the scatter, or that matrix itself where its rounding is harmless."""

    held: Matrix
    is_matrix: bool = False

    @classmethod
    def folded(cls, parts: Sequence["Scatter"]) -> "Scatter":
        """The sum, of the first part's kind, in no more rows than columns. Only nearly collinear ones pay for a QR."""
        first = parts[0]
        loose = [part for part in parts if not part.is_matrix]
        matrices = [part for part in parts if part.is_matrix]
        d = first.held.shape[1]
        if matrices or sum(len(part.held) for part in loose) > d:
            total = cross_products([part.held for part in loose]) if loose else np.zeros((d, d))
            for part in matrices:
                total += part.held
            # Floors add up as their matrices do, which spares most sums the test.
            wanted = WELL_CONDITIONED * total.diagonal()
            floor = np.sum([part.floor for part in parts], axis=0)
            if (floor >= wanted / 2).all():
                return first._holding(total, floor)
            if _has_floor(first.factorable(total), wanted):
                return first._holding(total, wanted)
        triangle = np.asarray(np.linalg.qr(np.vstack([part.rows for part in (*matrices, *loose)]), mode="r"))
        triangle *= np.where(triangle.diagonal() < 0, -1, 1)[:, None]  # as Cholesky's would be
        return replace(first, held=triangle, is_matrix=False)

    def _holding(self, matrix: Matrix, floor: Vector) -> "Scatter":
        scatter = replace(self, held=matrix, is_matrix=True)
        vars(scatter)["floor"] = floor  # it is no field, because a model file has no use for it
        return scatter

    def factorable(self, matrix: Matrix) -> Matrix:
        """What Cholesky's method is given in its place."""
        return matrix

    @cached
    def floor(self) -> Vector:
        """So much is known to come off the matrix's diagonal, and leave no direction a negative variance."""
        return np.zeros(self.held.shape[1])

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


def _has_floor(matrix: Matrix, floor: Vector) -> bool:
    """Cholesky's factor exists if, and only if, every eigenvalue is positive. Units make no difference to it."""
    diagonal = matrix.diagonal().copy()
    np.fill_diagonal(matrix, np.where(diagonal > 0, diagonal - floor, 1))
    try:
        np.linalg.cholesky(matrix.T)
    except np.linalg.LinAlgError:
        return False
    finally:
        np.fill_diagonal(matrix, diagonal)
    return True
