"""Regularised iterative PCA (Josse and Husson): fill the gaps, fit, fill them from the fit, and repeat."""

from dataclasses import replace
from itertools import islice

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.choosing import kept_components
from pca_cli.core.components import find_components
from pca_cli.core.missing import (
    fill_from_components,
    fill_with,
    noise_variance,
    observed_mean,
    require_spare_components,
)
from pca_cli.core.model import Target
from pca_cli.core.summary import Summary
from pca_cli.errors import NotConvergedError
from pca_cli.running import progress
from pca_cli.settings import Fitting, Solver

SETTLED = 1e-7  # the most that a filled cell may still move in a round, in its column's deviations
MOST_ROUNDS = 5000


def imputed(rows: Matrix, fitting: Fitting, solver: Solver) -> Matrix:
    """Where a rule chooses k, it depends on the filling in turn, so both are repeated until k recurs."""
    filled, tried = fill_with(rows, observed_mean(rows)), set[int]()
    while np.isnan(rows).any():
        if not isinstance(k := fitting.k, int):
            covariance = Summary.of(filled).covariance().rescaled(fitting.scale)
            k = (
                min(
                    len(kept_components(covariance, Target(fitting.k, fitting.variance), solver, fitting.scale)[0]),
                    covariance.most_components - 1,
                )
                or 1
            )
        if k in tried:
            break
        tried.add(k)
        filled = impute(rows, k, fitting.scale, solver)
    return filled


def impute(rows: Matrix, k: int, unit_variance: bool, solver: Solver) -> Matrix:
    """The rows with their gaps filled from k components."""
    filled, weights = fill_with(rows, observed_mean(rows)), None
    solver = replace(solver, tol=max(solver.tol, SETTLED / 100))
    rounds = solver.max_iter or MOST_ROUNDS
    with progress.task("Filling gaps") as advance:
        for _ in range(rounds):
            raw = Summary.of(filled).covariance()
            require_spare_components(k, raw.most_components)
            covariance, scale = raw.rescaled(unit_variance), raw.deviations if unit_variance else 1
            found = list(islice(find_components(covariance, solver, k, guess=weights), k))
            weights = np.column_stack([component.weights for component in found])
            variances = np.array([component.variance for component in found])
            rest = covariance.variances.sum() - variances.sum()
            noise = noise_variance(rest, covariance.most_components - len(found))
            centred = fill_from_components((rows - raw.mean) / scale, weights.T, variances, noise)
            before, filled = filled, fill_with(rows, centred * scale + raw.mean)
            allowed = SETTLED * np.sqrt(raw.variances) + 4 * np.spacing(np.abs(raw.mean))
            if (np.abs(filled - before) <= allowed).all():
                return filled
            advance(1)
    raise NotConvergedError(
        f"The filled cells were still moving after {rounds:,} rounds. Lower -k, or raise --max-iter."
    )
