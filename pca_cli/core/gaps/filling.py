"""Fills the missing values (NaN) in rows, either with fixed values or from the components of a fit."""

import numpy as np

from pca_cli.core.arrays import TINY, Mask, Matrix, Vector
from pca_cli.errors import PcaError
from pca_cli.wording import option

MAX_SHRINKAGE_FACTOR = 1 - 1e-9  # with factors below 1, the linear system for a row is never singular
BATCH_CELLS = 2**20  # limits the weights that are gathered for the rows that are solved together


def observed_mean(rows: Matrix, row_weights: Vector | None = None) -> Vector:
    """Return the mean (d) of the observed values in each column of `rows` (n × d).

    The mean of a constant column is exact, and the mean of a column with no values is 0.
    """
    is_observed = ~np.isnan(rows)
    weights = np.ones(len(rows)) if row_weights is None else row_weights
    # The mean is taken of the differences from each column's first observed value, which are 0 if it is constant.
    origin = np.nan_to_num(rows[is_observed.argmax(axis=0), np.arange(rows.shape[1])])
    sums = weights @ fill_with(rows - origin, 0.0)
    return np.asarray(origin + sums / np.maximum(weights @ is_observed, TINY))


def is_complete(rows: Matrix) -> Mask:
    """Return a mask (n) of the `rows` (n × d) that have no missing value."""
    return np.asarray(~np.isnan(rows).any(axis=1))


def fill_with(rows: Matrix, filling: Vector | Matrix | float) -> Matrix:
    """Return a copy of `rows` (n × d) with each NaN replaced from `filling`, which is broadcast to that shape."""
    return np.where(np.isnan(rows), filling, rows)


def fill_from_components(centred: Matrix, components: Matrix, variances: Vector, noise: float) -> Matrix:
    """Return the `centred` rows (n × d) with their missing values filled from the `components` (k × d).

    Each row is filled with the values that its own shrunken reconstruction would give back unchanged. Following Josse
    and Husson, the score on a component of variance λ is shrunk by the factor (λ − noise) / λ, so that a weak
    component cannot fit noise.

    Let S be the diagonal matrix of those factors. Let Wₘ and Wₒ be the weights of a row's missing and observed
    columns, and zₒ its observed values. The shrunken scores t then solve (I − S·WₘᵀWₘ)·t = S·Wₒᵀ·zₒ.
    """
    k = len(variances)
    shrinkage = np.clip(1 - noise / variances, 0, MAX_SHRINKAGE_FACTOR)
    is_missing = np.isnan(centred)
    filled = np.where(is_missing, 0.0, centred)
    missing_counts = is_missing.sum(axis=1)
    observed_scores = shrinkage * (filled @ components.T)
    weights = components.T.copy()
    # Rows with the same number of missing values have systems of the same size, which are solved together.
    for n_missing in np.unique(missing_counts[missing_counts > 0]).tolist():
        same_count = np.flatnonzero(missing_counts == n_missing)
        n_batches = min(len(same_count), len(same_count) * n_missing * k // BATCH_CELLS + 1)
        for rows in np.array_split(same_count, n_batches):
            columns = (np.flatnonzero(is_missing[rows]) % len(weights)).reshape(len(rows), n_missing)
            missing_weights = weights.take(columns, axis=0)
            batch_scores = observed_scores[rows, :, None]
            if n_missing < k:  # it is cheaper to solve the equivalent system for the missing values themselves
                system = np.eye(n_missing) - (missing_weights * shrinkage) @ missing_weights.mT
                values = np.linalg.solve(system, missing_weights @ batch_scores)
            else:
                system = np.eye(k) - shrinkage[:, None] * (missing_weights.mT @ missing_weights)
                values = missing_weights @ np.linalg.solve(system, batch_scores)
            filled[rows[:, None], columns] = values[..., 0]
    return filled


def noise_variance(residual_variance: float, directions_left: int) -> float:
    """Return the mean variance of the directions that a model leaves out."""
    return max(residual_variance, 0) / max(directions_left, 1)


def require_spare_components(k: int, max_k: int) -> None:
    """Raise PcaError unless k components leave at least one direction out, as iterative filling requires."""
    if k >= max_k:
        raise PcaError(
            f"{option('missing', 'iterative')} needs fewer components than the {max_k} that this data can have, "
            "since that many would fit any imputed values equally well. "
            f"Lower {option('k')}, or use {option('missing', 'mean')}."
        )
