"""Array types, and the basic vector operations that the rest of `core` is built on."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)
TINY = float(np.finfo(np.float64).tiny)
PIECE_CELLS = 2**17  # 1 MiB of floats, which fits in a processor's cache
MIN_PIECE_ROWS = 16  # roughly; very wide rows are not split more finely than this

_SEED_PREFIX = 0x5CA1AB1E  # arbitrary
# A sum of squares between these limits is far from both underflow and overflow.
_MIN_SAFE_SQUARES = 1e-30
_MAX_SAFE_SQUARES = 1e30
# Eigenvalues of the Gram matrix of unit vectors, after a projection:
_DEPENDENT_EIGENVALUE = 1e-12  # up to this, the vectors are taken to be linearly dependent
_ACCURATE_EIGENVALUE = 0.1  # above this, so little has cancelled that a second pass has no rounding error to remove

Item = TypeVar("Item")
Result = TypeVar("Result")


class Mapper(Protocol):
    """The built-in `map`, or a function with the same signature that uses threads."""

    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]: ...


def seeded_generator(*seed: int) -> np.random.Generator:
    """Return a random generator whose stream differs from that of `default_rng(seed)`.

    Simulated data often comes from `default_rng(0)`, and would be correlated with draws from the same stream.
    """
    return np.random.default_rng([_SEED_PREFIX, *seed])


def wishart_root(random: np.random.Generator, rows: int, columns: int) -> Matrix:
    """Draw a matrix R (min(rows, columns) × columns) for which RᵀR is Wishart with `rows` degrees of freedom.

    R is a table of standard normal values, or the triangle of Bartlett's decomposition if that is smaller.
    """
    noise = random.standard_normal((min(rows, columns), columns))
    if rows <= columns:
        return noise
    diagonal = np.sqrt(random.chisquare(rows - np.arange(columns)))
    return np.asarray(np.triu(noise, 1) + np.diag(diagonal))


def in_pieces(rows: Matrix, cells: int = PIECE_CELLS) -> list[Matrix]:
    """Split `rows` (n × d) into runs of consecutive rows that have about `cells` cells each.

    By default a piece fits in a processor's cache. Work that is done piece by piece never copies the whole table.
    """
    return np.array_split(rows, min(len(rows) // MIN_PIECE_ROWS, rows.size // cells) + 1)


def locate_rows(positions: Indices, lengths: Iterable[int]) -> Iterator[tuple[Mask, Indices]]:
    """Locate rows in a table that is stored as blocks with the given `lengths`.

    For each block, yield a mask of the `positions` that lie in it, and their row numbers within the block.
    """
    start = 0
    for count in lengths:
        is_here = (positions >= start) & (positions < start + count)
        yield is_here, positions[is_here] - start
        start += count


def column_norms(vectors: Matrix) -> Vector:
    """Return the Euclidean norm of each column of `vectors` (d × m), without overflow or underflow in the squares."""
    squares = np.einsum("i...,i...->...", vectors, vectors)
    if ((squares > _MIN_SAFE_SQUARES) & (squares < _MAX_SAFE_SQUARES)).all():
        return np.asarray(np.sqrt(squares))
    largest = np.abs(vectors).max(axis=0, initial=TINY)
    return np.asarray(largest * np.linalg.norm(vectors / largest, axis=0))


def unit_columns(vectors: Matrix) -> Matrix:
    """Scale each column w of `vectors` (d × m) to the unit vector w / ‖w‖. A zero column stays zero."""
    return vectors / np.maximum(column_norms(vectors), TINY)


def column_dots(left: Matrix, right: Matrix) -> Vector:
    """Return the dot product of each column of `left` with the same column of `right`. Both are d × m."""
    return np.asarray(np.einsum("ij,ij->j", left, right))


def centre_each_row(rows: Matrix) -> Matrix:
    """Subtract from each row of `rows` (n × d) its own mean.

    The mean is subtracted twice, since the rounding error of the first subtraction would look like an extra
    component.
    """
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))


def project_off(vectors: Matrix, basis: Matrix) -> Matrix:
    """Remove from each column of `vectors` (d × m) its projection on the orthonormal columns of `basis` (d × k)."""
    if basis.size:
        # The second pass removes the rounding error of the first, which can dwarf a small component.
        for _ in range(2):
            vectors = vectors - basis @ (basis.T @ vectors)
    return vectors


def orthonormal_basis(vectors: Matrix, against: Matrix) -> Matrix:
    """Return an orthonormal basis of the part of `vectors` (d × m) that is orthogonal to `against` (d × k).

    The columns of `against` must be orthonormal. Dependent vectors are dropped, so the basis may have fewer than m
    columns.
    """
    vectors = unit_columns(vectors)
    for _ in range(2):
        vectors = vectors - against @ (against.T @ vectors)
        eigenvalues, eigenvectors = np.linalg.eigh(vectors.T @ vectors)
        is_independent = eigenvalues > _DEPENDENT_EIGENVALUE
        vectors = vectors @ (eigenvectors[:, is_independent] / np.sqrt(eigenvalues[is_independent]))
        if eigenvalues.min(initial=1) > _ACCURATE_EIGENVALUE:
            break
    return vectors


def orthonormalise_by_cholesky(vectors: Matrix) -> Matrix:
    """Orthonormalise the columns of `vectors` (d × m) by Cholesky QR.

    Unlike Householder QR, this method keeps the relative accuracy of the smallest weights.
    """
    vectors = unit_columns(vectors)
    gram = vectors.T @ vectors
    # Columns that are only rounding noise may be parallel. A small ridge keeps the matrix positive definite.
    gram += 8 * EPSILON * len(gram) * np.eye(len(gram))
    triangle = np.linalg.cholesky(gram, upper=True)
    return unit_columns(vectors @ np.linalg.inv(triangle))
