"""The covariance of sparse rows. They are centred and scaled inside the products, and so stay sparse."""

from collections.abc import Sequence
from functools import partial, reduce
from operator import add, iadd
from typing import Any, Self

import numpy as np

from pca_cli.core.arrays import EPSILON, Indices, Mapper, Matrix, Vector, locate_rows, project_off, seeded_generator
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.values import Value, replace

PROBES = 48  # random vectors for the estimate of the residual norm
PROBE_STREAM = 4  # keeps those draws apart from other uses of the seed
MAX_MEAN_DEVIATIONS = 30  # a column is centred in advance if its mean is more than this many standard deviations from 0
MAX_CANCELLATION = 16  # a sum of squares is computed again if centring shrinks it by more than this factor
MIN_RESIDUAL_SHARE = 1e-12  # a residual variance below this share of the explained variance is rounding error

Sparse = Any  # SciPy's csr_array


def with_entries(rows: Sparse, entries: Vector) -> Sparse:
    """Return a matrix with the sparsity pattern of `rows` and the stored values `entries`."""
    return type(rows)((entries, rows.indices, rows.indptr), shape=rows.shape)


def sparse_moments(rows: Sparse) -> ColumnMoments:
    """Compute the mean and variance of each column of the sparse `rows` (n × d)."""
    n, d = rows.shape
    ones = np.ones(n)
    mean = ones @ rows / max(n, 1)
    raw_squares = ones @ with_entries(rows, np.square(rows.data))
    squares = raw_squares - n * mean**2
    # That subtraction loses digits only in a column with hardly any zeros, which may as well be dense.
    nearly_dense = np.flatnonzero(squares < raw_squares / MAX_CANCELLATION)
    if len(nearly_dense):
        exact = ColumnMoments.of(rows[:, nearly_dense].toarray(), None)
        mean[nearly_dense] = exact.mean
        squares[nearly_dense] = exact.squares
    count = np.full(d, float(n))
    return ColumnMoments(count, count, mean, squares)


class SparseCovariance(Value):
    """The covariance of rows that are held in sparse blocks. The methods are described in `Covariance`."""

    blocks: Sequence[Sparse]
    n_samples: int
    count: float
    mean: Vector
    variances: Vector
    factors: Vector  # each column of the blocks is multiplied by its factor
    offsets: Vector  # and then has its offset subtracted, which centres it
    mapper: Mapper = map

    @classmethod
    def of(cls, blocks: Sequence[Sparse], mapper: Mapper) -> "SparseCovariance":
        moments = reduce(add, mapper(sparse_moments, blocks))
        n = sum(block.shape[0] for block in blocks)
        is_constant = moments.variances <= (8 * EPSILON * np.sqrt(n) * moments.mean) ** 2
        variances = np.where(is_constant, 0, moments.variances)
        # A column far from zero would lose digits if it were centred inside the products.
        # It has hardly any zeros, so centring it now costs little memory.
        is_far_from_zero = moments.mean**2 > MAX_MEAN_DEVIATIONS**2 * variances
        if is_far_from_zero.any():
            blocks = list(mapper(partial(_subtract_offsets, moments.mean * is_far_from_zero), blocks))
        offsets = np.where(is_far_from_zero, 0, moments.mean)
        return cls(blocks, n, n, moments.mean, variances, np.ones(len(variances)), offsets, mapper)

    @property
    def n_columns(self) -> int:
        return len(self.mean)

    @property
    def root(self) -> None:
        return None

    @property
    def held_rows(self) -> None:
        return None

    @property
    def has_quick_norm(self) -> bool:
        return True  # the norm is estimated from a few products

    def times(self, vectors: Matrix) -> Matrix:
        is_varying = (self.variances > 0)[:, None]
        vectors = vectors * is_varying
        scaled = np.ascontiguousarray(vectors * self.factors[:, None])
        mean_scores = self.offsets @ vectors

        def block_products(block: Sparse) -> Matrix:
            scores = block @ scaled - mean_scores
            return np.vstack([block.T @ scores, scores.sum(axis=0)])

        total = reduce(iadd, self.mapper(block_products, self.blocks))
        products = total[:-1] * self.factors[:, None] - np.outer(self.offsets, total[-1])
        return np.asarray(products * is_varying / (self.n_samples - 1))

    def of_columns(self, columns: Indices) -> Self:
        if len(columns) == self.n_columns:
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

    def with_count(self, count: float) -> Self:
        return replace(self, count=count)

    def residual_variance(self, directions: Matrix, variances: Vector) -> float:
        unexplained = self.variances.sum() - variances.sum()
        return float(unexplained) if unexplained > MIN_RESIDUAL_SHARE * variances.sum() else 0.0

    def residual_norm(self, directions: Matrix, variances: Vector, trace: float) -> float:
        """Estimate the norm by Hutchinson's method, since the covariance matrix is never formed."""
        probes = seeded_generator(0, PROBE_STREAM).choice([-1.0, 1.0], (self.n_columns, PROBES))
        products = project_off(self.times(project_off(probes, directions)), directions) / trace
        return trace * min(float(np.sqrt(np.square(products).sum() / PROBES)), 1)

    def rows(self, positions: Indices) -> Matrix:
        """Return the rows at `positions`, dense and scaled but not centred, with the shape (*positions.shape, d)."""
        rows = np.empty((*positions.shape, self.n_columns))
        locations = locate_rows(positions, (block.shape[0] for block in self.blocks))
        for block, (is_here, block_rows) in zip(self.blocks, locations, strict=True):
            rows[is_here] = block[block_rows].toarray() * self.factors + (self.mean - self.offsets)
        return rows


def _subtract_offsets(offsets: Vector, rows: Sparse) -> Sparse:
    """Subtract `offsets` from every row. The result stays sparse if nearly all the offsets are zero."""
    sparse = type(rows)
    return rows - sparse(np.ones((rows.shape[0], 1))) @ sparse(offsets[None])
