"""Regularised iterative PCA (Josse and Husson): fill the gaps, fit, fill them from the fit, and repeat."""

from dataclasses import replace
from itertools import islice

import numpy as np

from pca_cli import progress
from pca_cli.core.arrays import Matrix
from pca_cli.core.components import find_components
from pca_cli.core.covariance import Covariance
from pca_cli.core.folding import covariance_of, hold_or_fold
from pca_cli.core.missing import fill_from_components, fill_with, noise_variance, observed_mean
from pca_cli.core.scaling import rescaled
from pca_cli.errors import NotConvergedError, PcaError
from pca_cli.settings import Solver

SETTLED = 1e-7  # the most that a filled cell may still move in a round, in its column's deviations
MOST_ROUNDS = 5000


def covariance_of_rows(rows: Matrix) -> Covariance:
    return covariance_of(hold_or_fold([rows.copy()], False, map), False)


def impute(rows: Matrix, k: int, unit_variance: bool, solver: Solver) -> Matrix:
    """The rows with their gaps filled from k components."""
    filled, weights = fill_with(rows, observed_mean(rows)), None
    solver = replace(solver, tol=max(solver.tol, SETTLED / 100))
    rounds = solver.max_iter or MOST_ROUNDS
    with progress.task("Filling gaps") as advance:
        for _ in range(rounds):
            raw = covariance_of_rows(filled)
            if k >= raw.most_components:
                raise PcaError(
                    f"--missing iterative needs fewer components than the {raw.most_components} that this data "
                    "can have, or the gaps could hold anything. Lower -k or --variance, or use --missing mean."
                )
            covariance, scale = rescaled(raw, np.arange(rows.shape[1]), unit_variance)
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
