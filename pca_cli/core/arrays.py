"""Array types, and the few vector operations that everything else is made of."""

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
PIECE_CELLS = 2**17

Item = TypeVar("Item")
Result = TypeVar("Result")


class Mapper(Protocol):
    """The built-in `map`, or one like it that uses threads."""

    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]: ...


def generator(*seed: int) -> np.random.Generator:
    """Never `default_rng(0)` itself: simulated data often comes from that, and would echo our draws."""
    return np.random.default_rng([0x5CA1AB1E, *seed])


def wishart_root(random: np.random.Generator, rows: int, columns: int) -> Matrix:
    """Standard normal rows, or Bartlett's triangle with the cross-products of so many if that is smaller."""
    noise = random.standard_normal((min(rows, columns), columns))
    if rows <= columns:
        return noise
    return np.asarray(np.triu(noise, 1) + np.diag(np.sqrt(random.chisquare(rows - np.arange(columns)))))


def in_pieces(rows: Matrix, cells: int = PIECE_CELLS) -> list[Matrix]:
    """Runs of rows that fit in a processor's cache, so that no step of the work makes a copy of them all."""
    return np.array_split(rows, min(len(rows) // 16, rows.size // cells) + 1)


def rows_at(positions: Indices, lengths: Iterable[int]) -> Iterator[tuple[Mask, Indices]]:
    """For each block of a table, with these lengths: which of the positions lie in it, and where."""
    start = 0
    for count in lengths:
        is_here = (positions >= start) & (positions < start + count)
        yield is_here, positions[is_here] - start
        start += count


def length(vectors: Matrix) -> Vector:
    """The norm of each column, without overflow or underflow in the squares."""
    squares = np.einsum("i...,i...->...", vectors, vectors)
    if ((squares > 1e-30) & (squares < 1e30)).all():
        return np.asarray(np.sqrt(squares))
    largest = np.abs(vectors).max(axis=0, initial=TINY)
    return np.asarray(largest * np.linalg.norm(vectors / largest, axis=0))


def direction(vectors: Matrix) -> Matrix:
    """Each column as a unit vector: w / ‖w‖."""
    return vectors / np.maximum(length(vectors), TINY)


def dot_each(left: Matrix, right: Matrix) -> Vector:
    """The dot product of each column of `left` with the same column of `right`."""
    return np.asarray(np.einsum("ij,ij->j", left, right))


def less_row_means(rows: Matrix) -> Matrix:
    """Twice, or the rounding of the mean would pass for one more component."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))


def project_off(vectors: Matrix, basis: Matrix) -> Matrix:
    """Remove from each column its part along the orthonormal columns of `basis`."""
    if basis.size:
        # The second pass removes the first one's rounding, which can dwarf a small component.
        for _ in range(2):
            vectors = vectors - basis @ (basis.T @ vectors)
    return vectors


def orthonormal(vectors: Matrix, against: Matrix) -> Matrix:
    """An orthonormal basis of what `vectors` add to the span of `against`. It may have fewer columns."""
    vectors = direction(vectors)
    for _ in range(2):
        vectors = vectors - against @ (against.T @ vectors)
        squares, mixing = np.linalg.eigh(vectors.T @ vectors)
        independent = squares > 1e-12
        vectors = vectors @ (mixing[:, independent] / np.sqrt(squares[independent]))
        if squares.min(initial=1) > 0.1:  # little cancelled, so a second pass would have no rounding to remove
            break
    return vectors


def at_right_angles(vectors: Matrix) -> Matrix:
    """Orthonormalise the columns by Cholesky QR. Unlike Householder QR, it keeps the digits of the tiniest weights."""
    vectors = direction(vectors)
    overlaps = vectors.T @ vectors
    overlaps += 8 * EPSILON * len(overlaps) * np.eye(len(overlaps))  # rounding noise may all point one way
    return direction(vectors @ np.linalg.inv(np.linalg.cholesky(overlaps, upper=True)))
