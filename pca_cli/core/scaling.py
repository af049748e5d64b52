"""Choosing and scaling columns, done on the covariance so that it needs no second pass."""

import numpy as np

from pca_cli.core.arrays import Indices, Vector
from pca_cli.core.covariance import Covariance


def most_variable(variances: Vector, count: int | None) -> Indices:
    """The positions, in order, of the `count` columns of highest variance; all if it is None."""
    return np.sort(np.argsort(-variances, kind="stable")[:count])


def rescaled(covariance: Covariance, columns: Indices, unit_variance: bool) -> tuple[Covariance, Vector]:
    """The covariance of these columns, and what each was divided by. A constant column keeps its units."""
    variances = covariance.variances[columns]
    scale = np.sqrt(np.where(unit_variance & (variances > 0), variances, 1))
    if not unit_variance and len(columns) == len(covariance.variances):
        return covariance, scale
    return covariance.restricted(columns, scale), scale
