"""T² and Q of some rows, each judged by the cells that it has."""

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.gaps.filling import fill_with, noise_variance
from pca_cli.values import Value, astuple, cached

RIDGE = 1e-9  # keeps the least squares solvable where a row's cells say nothing of a component
MOST_ZERO_CONSTANTS = 10  # with more columns of zeros than this, the table is one of sparse counts


class Distances(Value):
    """T² is a row's distance from the centre within the components, and Q is its squared distance from them.

    Both are NaN for a row that cannot be checked.
    """

    t2: Vector
    q: Vector
    scores: Matrix  # principal ones, by least squares on the row's cells
    residuals: Matrix  # 0 in a gap
    moved: Mask  # for each of the fit's `watched_constants`, whether the row differs there

    @classmethod
    def of(cls, fit: Decomposition, centred: Matrix, judges_gaps: bool = True) -> "Distances":
        """`centred` has NaN in its gaps. Filling them would pass for a large residual, or for none."""
        gaps = np.isnan(centred)
        incomplete = np.flatnonzero(gaps.any(axis=1))
        if len(incomplete) and judges_gaps:
            centred = fill_with(centred, 0.0)
        scores = centred @ fit.weights
        t2 = (scores**2 / fit.explained_variance).sum(axis=1)
        stretch = np.ones(len(centred))
        if len(incomplete) and judges_gaps:
            cells = fit.varying_columns - np.count_nonzero(gaps[:, fit.column_variance > 0], axis=1)
            for rows in np.array_split(incomplete, len(incomplete) * fit.k * len(fit.mean) // 2**21 + 1):
                scores[rows], t2[rows] = _least_squares(fit, scores[rows], gaps[rows])
            spare = cells[incomplete] - fit.k
            stretch[incomplete] = np.where(spare > 0, (fit.varying_columns - fit.k) / np.maximum(spare, 1), np.nan)
        residuals = 0 * centred if fit.k == len(fit.mean) else centred - scores @ fit.components
        if len(incomplete) and judges_gaps:
            residuals[gaps] = 0
        q = np.square(residuals).sum(axis=1) * stretch
        constants = watched_constants(fit)
        moved = np.abs(centred[:, constants]) > 1e-6 * np.abs(fit.mean[constants])
        return cls(np.where(np.isnan(q), np.nan, t2), q, scores, residuals, moved)

    @cached
    def both(self) -> Matrix:
        return np.column_stack([self.t2, self.q])

    def take(self, rows: Indices) -> "Distances":
        return Distances(*(part[rows] for part in astuple(self)))

    def t2_parts(self, fit: Decomposition) -> Matrix:
        """For each column, what its share of T² is the square of. Those of Q are the residuals."""
        return (self.scores / np.sqrt(fit.explained_variance)) @ fit.components

    def excess(self, limits: Matrix | Vector) -> Matrix:
        """T² and Q as multiples of their limits. A constant that has moved is infinitely far over that of Q."""
        excess = self.both / limits
        excess[self.moved.any(axis=1) & ~np.isnan(self.q), 1] = np.inf
        return excess


def watched_constants(fit: Decomposition) -> Indices:
    """The columns that were constant in the fit. Among sparse counts, a column of zeros is so only by chance."""
    constants = np.flatnonzero(fit.column_variance == 0)
    values, counts = np.unique(fit.mean[constants], return_counts=True)
    return constants[~np.isin(fit.mean[constants], values[counts > MOST_ZERO_CONSTANTS])]


def _least_squares(fit: Decomposition, products: Matrix, gaps: Mask) -> tuple[Matrix, Vector]:
    """The scores t, and T², of rows z whose `products` Wᵀz were taken with 0 in their gaps.

    With A = WᵀW over a row's own cells, t = A⁻¹·Wᵀz. For noise σ², Wᵀz has the covariance A(Λ − σ²)A + σ²A.
    """
    noise = min(noise_variance(fit.residual_variance, fit.varying_columns - fit.k), fit.explained_variance[-1])
    overlap = (1 + RIDGE) * np.eye(fit.k) - (fit.components * gaps[:, None, :]) @ fit.weights
    scores = np.linalg.solve(overlap, products[..., None])
    spread = (fit.explained_variance - noise)[:, None] * overlap + noise * np.eye(fit.k)
    t2 = (products[..., None] * np.linalg.solve(spread, scores)).sum(axis=(1, 2))
    return np.asarray(scores[..., 0], dtype=np.float64), t2
