"""The covariance C = XᵀX / (n − 1). It multiplies as Xᵀ(Xw), which keeps the digits that C itself would lose."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations_with_replacement
from operator import iadd

import numpy as np

from pca_cli.core.arrays import EPSILON, Indices, Mapper, Matrix, Result, Vector, direction, dot_each, project_off
from pca_cli.core.scatter import Scatter

_TILE = 1024
_MANY_PRODUCTS = 1e9
_WORTH_THREADS = 2**18  # cells


@dataclass(frozen=True)
class Covariance:
    n_samples: int
    count: float  # of rows; with row weights, of equal rows that would tell as much
    divisor: float  # n − 1, or its like for weighted rows
    mean: Vector
    blocks: Sequence[Matrix]  # of X: the demeaned rows, or fewer with the same scatter
    mapper: Mapper = map
    has_rows: bool = False  # then each block is demeaned by itself, and the last holds their means, each times √length

    @cached_property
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
        return float(
            (20 * EPSILON) ** 2 * self.variances.sum() + np.square(np.spacing(self.mean[self.variances > 0])).sum()
        )

    def times(self, vectors: Matrix) -> Matrix:
        """C·w for each column w."""
        return reduce(iadd, self._each(lambda X: (X @ vectors.astype(X.dtype, copy=False)).T @ X)).T / np.float64(
            self.divisor
        )

    def of_columns(self, columns: Indices) -> "Covariance":
        if len(columns) == len(self.mean):
            return self
        return replace(self, mean=self.mean[columns], blocks=list(self._each(lambda X: X[:, columns])))

    def rescaled(self, unit_variance: bool) -> "Covariance":
        return self.divided_by(self.deviations) if unit_variance else self

    def divided_by(self, scale: Vector) -> "Covariance":
        return replace(self, mean=self.mean / scale, blocks=list(self._each(lambda X: X / scale)))

    def rows(self, order: Indices) -> Matrix:
        """A copy of the demeaned rows, with row i at order[i]."""
        *blocks, means = self.blocks
        rows, start = np.empty((self.n_samples, len(self.mean))), 0
        for block, mean in zip(blocks, means, strict=True):
            rows[order[start : start + len(block)]] = block + mean / np.sqrt(len(block))
            start += len(block)
        return rows

    def compact_rows(self, order: Indices) -> Matrix:
        """The rows, turned into no more columns than they need if they are wide, and shifted."""
        rows = self.rows(order)
        if rows.shape[1] <= 2 * len(rows):
            return rows
        shift = np.full((1, len(rows)), np.sqrt(self.variances.sum() / len(rows)))  # demeaned rows are collinear
        return np.ascontiguousarray(Scatter.folded([Scatter(rows.T), Scatter(shift)]).rows.T)

    def residual(self, directions: Matrix) -> tuple[float, float]:
        """The trace and the Frobenius norm of the covariance that these components leave unexplained."""
        heights = [len(X) for X in self.blocks]
        n, d = sum(heights), len(self.mean)
        # On a large table this norm is the costliest step of a fit. Single precision halves it, and its
        # rounding averages out over the millions of terms: docs/method.md gives the error.
        rest = np.empty((n, d), np.float32 if n * d * min(n, d) > _MANY_PRODUCTS else np.float64)

        def deflate(pair: tuple[Matrix, Matrix]) -> float:
            rows = project_off(pair[0].T, directions).T
            size = np.sqrt(np.einsum("ij,ij", rows, rows))
            np.divide(rows, size or 1, out=pair[1], casting="same_kind")
            return float(size)

        pieces = np.split(rest, np.cumsum(heights[:-1], dtype=np.intp))
        sizes = np.array(list(self.mapper(deflate, zip(self.blocks, pieces, strict=True))))
        trace = float(sizes @ sizes) / self.divisor
        # The norm is taken relative to the trace, which keeps every number in range.
        np.multiply(rest, np.repeat(direction(sizes), heights)[:, None], out=rest, casting="same_kind")
        return trace, trace * _gram_norm(rest, self.mapper)

    def _each(self, work: Callable[[Matrix], Result]) -> Iterator[Result]:
        is_large = len(self.blocks) > 2 and sum(X.size for X in self.blocks) > _WORTH_THREADS
        return self.mapper(work, self.blocks) if is_large else map(work, self.blocks)


def most_variable(variances: Vector, count: int | None) -> Indices:
    """The positions, in order, of the `count` columns of highest variance; all if it is None."""
    return np.sort(np.argsort(-variances, kind="stable")[:count])


def _gram_norm(rows: Matrix, mapper: Mapper) -> float:
    """‖XᵀX‖, which equals ‖XXᵀ‖: taken on the shorter side, a tile at a time, so neither is ever held."""
    short = rows if rows.shape[0] < rows.shape[1] else rows.T
    strips = np.array_split(short, max(2, -(-len(short) // _TILE)))

    def tile_squares(pair: tuple[int, ...]) -> float:
        tile = (strips[pair[0]] @ strips[pair[1]].T).astype(np.float64)
        return float(np.vdot(tile, tile)) * (1 if pair[0] == pair[1] else 2)

    return float(np.sqrt(sum(mapper(tile_squares, combinations_with_replacement(range(len(strips)), 2)))))
