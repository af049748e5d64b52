"""How much variance rounding alone can show, so that the solver never returns it as a component."""

import numpy as np

from pca_cli.core.arrays import EPSILON, TINY, Matrix, Vector, length, project_off
from pca_cli.core.solver.ascent import Landscape
from pca_cli.core.summary.covariance import Covariance

# Where variances are this far apart, later components rely on the tiniest weights of earlier ones.
FAINT_SHARE = 1e-10
PROBES = 4


def has_faint_columns(covariance: Covariance) -> bool:
    variances = covariance.variances
    return bool(variances[variances > 0].min() < FAINT_SHARE * variances.max())


def is_only_rounding(landscape: Landscape, explained: float, random: np.random.Generator) -> bool:
    """Whether the components found hold all the variance. One product shows it, where a climb in the noise is slow."""
    covariance = landscape.covariance
    if explained < (1 - FAINT_SHARE) * covariance.variances.sum():
        return False
    if has_faint_columns(covariance):  # their components can lie under the rounding of the other columns
        return False
    probes = random.standard_normal((len(covariance.mean), PROBES))
    remaining = landscape.at(project_off(probes, landscape.found)).variances.mean()  # Hutchinson's trace estimate
    return bool(remaining <= score_rounding(landscape) ** 2)


def score_rounding(landscape: Landscape) -> float:
    """How far rounding can move the scores Xw. It is set by the columns that are not yet fully explained."""
    found = landscape.found
    outside = 1 - (found**2).sum(axis=1)  # of each column's own axis, squared
    nearly_inside = np.flatnonzero(outside < 1e-6)  # there the subtraction has lost its digits
    axes = np.zeros((len(found), len(nearly_inside)))
    axes[nearly_inside, np.arange(len(nearly_inside))] = 1
    outside[nearly_inside] = (project_off(axes, found) ** 2).sum(axis=0)
    covariance = landscape.covariance
    return _relative_rounding(covariance) * float(np.sqrt(covariance.variances @ outside))


def rounding_variance(covariance: Covariance, directions: Matrix) -> Vector:
    """The variance that rounding alone can show along each direction: in our sums, and in the data itself."""
    in_sums = (_relative_rounding(covariance) * np.sqrt(covariance.variances) @ np.abs(directions)) ** 2
    in_data = length(np.spacing(np.abs(covariance.mean))[:, None] * directions) ** 2
    return np.asarray(in_sums + in_data + TINY)


def _relative_rounding(covariance: Covariance) -> float:
    """The error of a sum over the rows. It grows with their number, most of all where many of them are equal."""
    return EPSILON * max(20, 4 * float(np.sqrt(covariance.n_samples)))
