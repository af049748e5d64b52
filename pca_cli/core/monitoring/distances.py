"""Hotelling's T² and the residual Q of each row. A row with missing values is measured on its observed cells."""

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.gaps.filling import fill_with, noise_variance
from pca_cli.values import Value, astuple, cached

RIDGE = 1e-9  # keeps the least squares solvable if a row's observed cells do not determine a score
MAX_EQUAL_CONSTANTS = 10  # more constant columns with the same value are a sign of sparse counts
CONSTANT_TOLERANCE = 1e-6  # the relative difference at which a constant column has changed
BATCH_CELLS = 2**21  # limits the rows × k × d array that the least squares needs


class Distances(Value):
    """The distances of n rows from a fit of k components to d columns.

    T² is a row's squared Mahalanobis distance from the centre, within the space of the components.
    Q is its squared distance from that space. Both are NaN for a row that cannot be checked.
    """

    t2: Vector  # n
    q: Vector  # n
    scores: Matrix  # n × k, unrotated, by least squares on each row's observed cells
    residuals: Matrix  # n × d, with 0 for a missing value
    moved: Mask  # n × len(watched_constants), True where a row differs from the column's constant value

    @classmethod
    def of(cls, fit: Decomposition, centred: Matrix, uses_observed_cells: bool = True) -> "Distances":
        """Compute the distances of rows (n × d) that are centred and scaled, with NaN for a missing value.

        An incomplete row is measured on its observed cells, because a filled-in value would either look like a large
        residual or hide one. If `uses_observed_cells` is False, an incomplete row gets NaN instead.
        """
        d = fit.n_columns
        is_missing = np.isnan(centred)
        incomplete = np.flatnonzero(is_missing.any(axis=1))
        needs_least_squares = uses_observed_cells and len(incomplete) > 0
        if needs_least_squares:
            centred = fill_with(centred, 0.0)
        scores = centred @ fit.weights
        t2 = (scores**2 / fit.explained_variance).sum(axis=1)
        q_factor = np.ones(len(centred))
        if needs_least_squares:
            observed_cells = fit.varying_columns - np.count_nonzero(is_missing[:, fit.column_variance > 0], axis=1)
            batch_count = len(incomplete) * fit.k * d // BATCH_CELLS + 1
            for rows in np.array_split(incomplete, batch_count):
                scores[rows], t2[rows] = _least_squares(fit, scores[rows], is_missing[rows])
            # Q is scaled up to the residual degrees of freedom of a complete row.
            spare_cells = observed_cells[incomplete] - fit.k
            ratio = (fit.varying_columns - fit.k) / np.maximum(spare_cells, 1)
            q_factor[incomplete] = np.where(spare_cells > 0, ratio, np.nan)
        residuals = 0 * centred if fit.k == d else centred - scores @ fit.components
        if needs_least_squares:
            residuals[is_missing] = 0
        q = np.square(residuals).sum(axis=1) * q_factor
        constants = watched_constants(fit)
        moved = np.abs(centred[:, constants]) > CONSTANT_TOLERANCE * np.abs(fit.mean[constants])
        return cls(np.where(np.isnan(q), np.nan, t2), q, scores, residuals, moved)

    @cached
    def t2_and_q(self) -> Matrix:
        """T² and Q side by side (n × 2)."""
        return np.column_stack([self.t2, self.q])

    def take(self, rows: Indices) -> "Distances":
        return Distances(*(part[rows] for part in astuple(self)))

    def t2_contributions(self, fit: Decomposition) -> Matrix:
        """Return each column's signed contribution to T² (n × d). A row's squared contributions sum to its T².

        The residuals play the same part for Q.
        """
        return (self.scores / np.sqrt(fit.explained_variance)) @ fit.components

    def excess(self, limits: Matrix | Vector) -> Matrix:
        """Return T² and Q as multiples of their limits (n × 2). Q's is infinite if a constant column has changed."""
        excess = self.t2_and_q / limits
        excess[self.moved.any(axis=1) & ~np.isnan(self.q), 1] = np.inf
        return excess


def watched_constants(fit: Decomposition) -> Indices:
    """Return the positions of the columns that were constant in the fit, and in which a change raises an alarm.

    Columns are left out if many have the same value: in sparse counts, a column is all zeros only by chance.
    """
    constants = np.flatnonzero(fit.column_variance == 0)
    values, counts = np.unique(fit.mean[constants], return_counts=True)
    return constants[~np.isin(fit.mean[constants], values[counts > MAX_EQUAL_CONSTANTS])]


def _least_squares(fit: Decomposition, products: Matrix, is_missing: Mask) -> tuple[Matrix, Vector]:
    """Return the scores t (n × k) and T² (n) of incomplete rows z, by least squares on their observed cells.

    `products` (n × k) is Wᵀz with 0 for each missing value, where W holds the weights.
    With A = WᵀW over a row's observed cells, t = A⁻¹·Wᵀz.
    For component variances Λ and noise variance σ², Wᵀz has the covariance A(Λ − σ²)A + σ²A.
    """
    noise = min(noise_variance(fit.residual_variance, fit.varying_columns - fit.k), fit.explained_variance[-1])
    gram = (1 + RIDGE) * np.eye(fit.k) - (fit.components * is_missing[:, None, :]) @ fit.weights
    scores = np.linalg.solve(gram, products[..., None])
    spread = (fit.explained_variance - noise)[:, None] * gram + noise * np.eye(fit.k)
    t2 = (products[..., None] * np.linalg.solve(spread, scores)).sum(axis=(1, 2))
    return np.asarray(scores[..., 0], dtype=np.float64), t2
