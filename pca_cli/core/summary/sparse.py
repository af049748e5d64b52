"""The covariance of sparse rows. They are centred and scaled inside the products, and so stay sparse."""

from collections.abc import Sequence
from functools import partial, reduce
from operator import add, iadd
from typing import Any, Self

import numpy as np

from pca_cli.core.arrays import EPSILON, Indices, Mapper, Matrix, Vector, generator, project_off, rows_at
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.values import Value, replace

PROBES = 48
FAR_FROM_ZERO = 30  # deviations, of a column's mean

Sparse = Any  # SciPy's csr_array


def with_entries(rows: Sparse, entries: Vector) -> Sparse:
    """Return a matrix with the sparsity pattern of `rows` and the stored values `entries`."""
    return type(rows)((entries, rows.indices, rows.indptr), shape=rows.shape)


def sparse_moments(rows: Sparse) -> ColumnMoments:
    n, d = rows.shape
    ones = np.ones(n)
    mean = ones @ rows / max(n, 1)
    about_zero = ones @ with_entries(rows, np.square(rows.data))
    squares = about_zero - n * mean**2
    # That subtraction loses digits only in a column with hardly any zeros, which may as well be dense.
    full = np.flatnonzero(squares < about_zero / 16)
    if len(full):
        exact = ColumnMoments.of(rows[:, full].toarray(), None)
        mean[full] = exact.mean
        squares[full] = exact.squares
    count = np.full(d, float(n))
    return ColumnMoments(count, count, mean, squares)


class SparseCovariance(Value):
    blocks: Sequence[Sparse]
    n_samples: int
    count: float
    mean: Vector
    variances: Vector
    factors: Vector  # that the blocks' columns are multiplied by
    offsets: Vector  # what is still to be subtracted from them then
    mapper: Mapper = map

    @classmethod
    def of(cls, blocks: Sequence[Sparse], mapper: Mapper) -> "SparseCovariance":
        moments = reduce(add, mapper(sparse_moments, blocks))
        n = sum(block.shape[0] for block in blocks)
        is_constant = moments.variances <= (8 * EPSILON * np.sqrt(n) * moments.mean) ** 2
        variances = np.where(is_constant, 0, moments.variances)
        # Centring inside the products would cost such a column its digits. It has hardly any zeros to lose.
        is_far_from_zero = moments.mean**2 > FAR_FROM_ZERO**2 * variances
        if is_far_from_zero.any():
            blocks = list(mapper(partial(_less, moments.mean * is_far_from_zero), blocks))
        offsets = np.where(is_far_from_zero, 0, moments.mean)
        return cls(blocks, n, n, moments.mean, variances, np.ones(len(variances)), offsets, mapper)

    @property
    def root(self) -> None:
        return None

    @property
    def held_rows(self) -> None:
        return None

    @property
    def has_quick_norm(self) -> bool:
        return True  # it is estimated from a few products

    def times(self, vectors: Matrix) -> Matrix:
        varies = (self.variances > 0)[:, None]
        vectors = vectors * varies
        scaled = np.ascontiguousarray(vectors * self.factors[:, None])
        of_the_mean = self.offsets @ vectors

        def of_block(block: Sparse) -> Matrix:
            scores = block @ scaled - of_the_mean
            return np.vstack([block.T @ scores, scores.sum(axis=0)])

        total = reduce(iadd, self.mapper(of_block, self.blocks))
        products = total[:-1] * self.factors[:, None] - np.outer(self.offsets, total[-1])
        return np.asarray(products * varies / (self.n_samples - 1))

    def of_columns(self, columns: Indices) -> Self:
        if len(columns) == len(self.mean):
            return self
        blocks = [block[:, columns] for block in self.blocks]
        return replace(
            self,
            blocks=blocks,
            mean=self.mean[columns],
            variances=self.variances[columns],
            factors=self.factors[columns],
            offsets=self.offsets[columns],
        )

    def divided_by(self, scale: Vector) -> Self:
        return replace(
            self,
            mean=self.mean / scale,
            variances=self.variances / scale**2,
            factors=self.factors / scale,
            offsets=self.offsets / scale,
        )

    def counting(self, count: float) -> Self:
        return replace(self, count=count)

    def residual_variance(self, directions: Matrix, variances: Vector) -> float:
        rest = self.variances.sum() - variances.sum()
        return float(rest) if rest > 1e-12 * variances.sum() else 0.0

    def residual_norm(self, directions: Matrix, variances: Vector, trace: float) -> float:
        """Hutchinson's estimate, since the matrix is never formed."""
        probes = generator(0, 4).choice([-1.0, 1.0], (len(self.mean), PROBES))
        products = project_off(self.times(project_off(probes, directions)), directions) / trace
        return trace * min(float(np.sqrt(np.square(products).sum() / PROBES)), 1)

    def rows(self, positions: Indices) -> Matrix:
        """Some of the rows, made dense and not centred."""
        rows = np.empty((*positions.shape, len(self.mean)))
        places = rows_at(positions, (block.shape[0] for block in self.blocks))
        for block, (is_here, own) in zip(self.blocks, places, strict=True):
            rows[is_here] = block[own].toarray() * self.factors + (self.mean - self.offsets)
        return rows


def _less(offsets: Vector, rows: Sparse) -> Sparse:
    """Subtract `offsets` from every row. The result stays sparse if nearly all the offsets are zero."""
    sparse = type(rows)
    return rows - sparse(np.ones((rows.shape[0], 1))) @ sparse(offsets[None])
