"""Regularised iterative PCA (Josse and Husson): fill the gaps, fit, fill them from the fit, and repeat."""

from itertools import islice

import numpy as np

from pca_cli.core.arrays import Mapper, Matrix
from pca_cli.core.gaps.filling import fill_from_components, fill_with, noise_variance, require_spare_components
from pca_cli.core.model import Target
from pca_cli.core.solver.choosing import kept_components
from pca_cli.core.solver.components import find_components
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import NotConvergedError
from pca_cli.running import progress
from pca_cli.settings import Fitting, Solver
from pca_cli.values import replace

SETTLED = 1e-7  # the most that a filled cell may still move in a round, in its column's deviations
MOST_ROUNDS = 5000


def imputed(pieces: list[Matrix], fitting: Fitting, solver: Solver, mapper: Mapper = map) -> list[Matrix]:
    """The same runs of rows, filled. Where a rule chooses k, both are repeated until k recurs."""
    means = ColumnMoments.of_pieces(pieces).mean
    filled = [fill_with(piece, means) for piece in pieces]
    tried = set[int]()
    while any(np.isnan(piece).any() for piece in pieces):
        k = fitting.k
        if not isinstance(k, int):
            covariance = Summary.of_pieces(filled, mapper).covariance(mapper).rescaled(fitting.scale)
            kept, _ = kept_components(covariance, Target(fitting.k, fitting.variance), solver, fitting.scale)
            k = min(len(kept), covariance.most_components - 1) or 1
        if k in tried:
            break
        tried.add(k)
        _refill(pieces, filled, k, fitting.scale, solver, mapper)
    return filled


def _refill(
    pieces: list[Matrix], filled: list[Matrix], k: int, unit_variance: bool, solver: Solver, mapper: Mapper
) -> None:
    """Bring `filled` to where k components would fill the gaps of `pieces` with what is there already."""
    solver = replace(solver, tol=max(solver.tol, SETTLED / 100))
    weights = None
    rounds = solver.max_iter or MOST_ROUNDS
    gaps = [np.nonzero(np.isnan(piece)) for piece in pieces]

    def is_settled(i: int) -> bool:
        centred = fill_from_components((pieces[i] - raw.mean) / scale, components, variances, noise)
        rows, columns = gaps[i]
        before = filled[i][rows, columns]
        now = centred[rows, columns] * scale[columns] + raw.mean[columns]
        filled[i][rows, columns] = now
        return bool((np.abs(now - before) <= still[columns]).all())

    with progress.task("Filling gaps") as advance:
        for _ in range(rounds):
            raw = Summary.of_pieces(filled, mapper).covariance(mapper)
            require_spare_components(k, raw.most_components)
            covariance = raw.rescaled(unit_variance)
            scale = raw.deviations if unit_variance else np.ones(len(raw.mean))
            still = SETTLED * np.sqrt(raw.variances) + 4 * np.spacing(np.abs(raw.mean))
            found = list(islice(find_components(covariance, solver, k, guess=weights), k))
            components = np.array([one.weights for one in found])
            variances = np.array([one.variance for one in found])
            weights = components.T
            rest = covariance.variances.sum() - variances.sum()
            noise = noise_variance(rest, covariance.most_components - len(found))
            if all(list(mapper(is_settled, range(len(pieces))))):
                return
            advance(1)
    raise NotConvergedError(
        f"The filled cells were still moving after {rounds:,} rounds. Lower -k, or raise --max-iter."
    )
