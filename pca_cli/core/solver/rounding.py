"""Estimates how much variance rounding error alone can produce, so that the solver never returns it as a component."""

import numpy as np

from pca_cli.core.arrays import EPSILON, TINY, Matrix, Vector, column_norms, project_off
from pca_cli.core.solver.ascent import Objective
from pca_cli.core.summary.covariance import Covariance

# When one variance is less than this share of another, later components depend on the smallest weights of earlier ones.
TINY_SHARE = 1e-10
PROBES = 4  # random vectors for the estimate of the remaining variance
CANCELLATION_LIMIT = 1e-6  # a difference 1 − x that is smaller than this has lost too many digits to be used


def has_tiny_columns(covariance: Covariance) -> bool:
    """Return True if some column varies, but its variance is a tiny share of the largest."""
    variances = covariance.variances
    return bool(variances[variances > 0].min() < TINY_SHARE * variances.max())


def is_only_rounding_left(objective: Objective, explained: float, random: np.random.Generator) -> bool:
    """Return True if the components already found, whose variances add up to `explained`, leave only rounding noise.

    One matrix product answers this, whereas an ascent in the noise would be slow.
    """
    covariance = objective.covariance
    if explained < (1 - TINY_SHARE) * covariance.variances.sum():
        return False
    if has_tiny_columns(covariance):  # their components can be smaller than the rounding error of the other columns
        return False
    probes = random.standard_normal((covariance.n_columns, PROBES))
    remaining = objective.at(project_off(probes, objective.found)).variances.mean()  # Hutchinson's trace estimate
    return bool(remaining <= score_rounding(objective) ** 2)


def score_rounding(objective: Objective) -> float:
    """Return how far rounding error can move the scores Xw. Only columns that are not fully explained contribute."""
    found = objective.found
    # The squared distance of each column's unit axis from the span of the components.
    squared_distances = 1 - (found**2).sum(axis=1)
    # Where the subtraction has cancelled, the distance is computed by projection instead.
    cancelled = np.flatnonzero(squared_distances < CANCELLATION_LIMIT)
    axes = np.zeros((len(found), len(cancelled)))
    axes[cancelled, np.arange(len(cancelled))] = 1
    squared_distances[cancelled] = (project_off(axes, found) ** 2).sum(axis=0)
    covariance = objective.covariance
    return _relative_rounding(covariance) * float(np.sqrt(covariance.variances @ squared_distances))


def rounding_variance(covariance: Covariance, directions: Matrix) -> Vector:
    """Return the variance (b) that rounding alone can produce along each of the `directions` (d × b).

    It counts the rounding both in sums over the rows and in the stored data.
    """
    in_sums = (_relative_rounding(covariance) * np.sqrt(covariance.variances) @ np.abs(directions)) ** 2
    in_data = column_norms(np.spacing(np.abs(covariance.mean))[:, None] * directions) ** 2
    return np.asarray(in_sums + in_data + TINY)


def _relative_rounding(covariance: Covariance) -> float:
    """Return the relative error of a sum over the rows. It grows with their number, especially if many are equal."""
    return EPSILON * max(20, 4 * float(np.sqrt(covariance.n_samples)))
