"""Small fits for the tests of the outlier limits."""

import numpy as np

from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.calibration import Calibrator
from pca_cli.core.monitoring.sample import RowSample
from pca_cli.core.summary.summary import Summary
from pca_cli.values import replace
from tests.helpers import svd


def fit_along_the_axes(n, d, k, residual_variance=3.0, **changes):
    """A fit to n rows whose components are the first k of its d columns, each with a variance of 1."""
    fit = Decomposition(n, n, np.zeros(d), None, np.ones(d), np.eye(k, d), np.ones(k), residual_variance)
    return replace(fit, **changes)


def fit_by_svd(rows, k, scale=False):
    deviations = rows.std(axis=0, ddof=1) if scale else None
    scaled = rows / deviations if scale else rows
    variances, directions = svd(scaled)
    return Decomposition(
        n_samples=len(rows),
        effective_rows=len(rows),
        mean=rows.mean(axis=0),
        scale=deviations,
        column_variance=scaled.var(axis=0, ddof=1),
        components=directions[:k],
        explained_variance=variances[:k],
        residual_variance=variances[k:].sum(),
    )


def calibrator_for(rows, k, scale=False, in_memory=True):
    """The calibrator of a fit to `rows`. Unless they are `in_memory`, it has only their covariance and a sample."""
    fit = fit_by_svd(rows, k, scale)
    summary = Summary.of(rows / fit.divisors)
    covariance = (summary if in_memory else summary.folded()).covariance()
    return Calibrator(fit, covariance, RowSample.of(rows))


def residuals(fit, rows):
    centred = (rows - fit.mean) / fit.divisors
    return centred - centred @ fit.components.T @ fit.components


def q_of(fit, rows):
    return np.square(residuals(fit, rows)).sum(axis=1)


def effective_rows(n, r):
    """Bartlett's effective sample size, for n rows with the lag-1 autocorrelation r."""
    return n * (1 - r**2) / (1 + r**2)
