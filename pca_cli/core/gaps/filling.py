"""Ways to fill the gaps (NaN) in rows."""

import numpy as np

from pca_cli.core.arrays import TINY, Mask, Matrix, Vector
from pca_cli.errors import PcaError
from pca_cli.wording import option


def observed_mean(rows: Matrix, row_weights: Vector | None = None) -> Vector:
    """The mean of each column's cells that are there: exact for a constant column, 0 for an empty one."""
    seen = ~np.isnan(rows)
    weights = np.ones(len(rows)) if row_weights is None else row_weights
    origin = np.nan_to_num(rows[seen.argmax(axis=0), np.arange(rows.shape[1])])
    return np.asarray(origin + weights @ fill_with(rows - origin, 0.0) / np.maximum(weights @ seen, TINY))


def is_complete(rows: Matrix) -> Mask:
    return np.asarray(~np.isnan(rows).any(axis=1))


def fill_with(rows: Matrix, filling: Vector | Matrix | float) -> Matrix:
    return np.where(np.isnan(rows), filling, rows)


def fill_from_components(centred: Matrix, components: Matrix, variances: Vector, noise: float) -> Matrix:
    """Fill each row's gaps with the values that its own shrunken reconstruction gives back unchanged.

    Josse and Husson shrink the score on each component by (λ − noise) / λ, so that a weak component
    cannot chase noise. With S for those factors and W for the weights, the shrunken scores t of a row z
    solve (I − S·WgapsᵀWgaps)·t = S·Wseenᵀ·zseen.
    """
    k = len(variances)
    shrink = np.clip(1 - noise / variances, 0, 1 - 1e-9)  # below 1, the system is never singular
    gaps = np.isnan(centred)
    filled = np.where(gaps, 0.0, centred)
    counts = gaps.sum(axis=1)
    seen_parts = shrink * (filled @ components.T)
    weights = components.T.copy()
    for count in np.unique(counts[counts > 0]).tolist():
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, min(len(alike), len(alike) * count * k // 2**20 + 1)):
            columns = (np.flatnonzero(gaps[rows]) % len(weights)).reshape(len(rows), count)
            unseen = weights.take(columns, axis=0)
            seen_part = seen_parts[rows, :, None]
            if count < k:  # the same system, for the few gaps in place of the scores
                values = np.linalg.solve(np.eye(count) - (unseen * shrink) @ unseen.mT, unseen @ seen_part)
            else:
                values = unseen @ np.linalg.solve(np.eye(k) - shrink[:, None] * (unseen.mT @ unseen), seen_part)
            filled[rows[:, None], columns] = values[..., 0]
    return filled


def noise_variance(residual_variance: float, directions_left: int) -> float:
    """The mean variance of the directions that a model leaves out."""
    return max(residual_variance, 0) / max(directions_left, 1)


def require_spare_components(k: int, most: int) -> None:
    if k >= most:
        raise PcaError(
            f"{option('missing', 'iterative')} needs fewer components than the {most} that this data can have, "
            f"or the gaps could hold anything. Lower {option('k')}, or use {option('missing', 'mean')}."
        )
