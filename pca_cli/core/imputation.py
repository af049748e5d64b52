"""Regularised iterative PCA (Josse and Husson): fill the gaps, fit, fill them from the fit, and repeat."""

from dataclasses import replace
from functools import reduce
from itertools import islice
from operator import add

import numpy as np

from pca_cli.core.arrays import Mapper, Matrix
from pca_cli.core.choosing import kept_components
from pca_cli.core.components import find_components
from pca_cli.core.covariance import Covariance
from pca_cli.core.missing import (
    fill_from_components,
    fill_with,
    noise_variance,
    require_spare_components,
)
from pca_cli.core.model import Target
from pca_cli.core.moments import ColumnMoments
from pca_cli.core.summary import Summary
from pca_cli.errors import NotConvergedError
from pca_cli.running import progress
from pca_cli.settings import Fitting, Solver

SETTLED = 1e-7  # the most that a filled cell may still move in a round, in its column's deviations
MOST_ROUNDS = 5000
PIECE_CELLS = 2**18


def imputed(rows: Matrix, fitting: Fitting, solver: Solver, mapper: Mapper = map) -> Matrix:
    """Where a rule chooses k, it depends on the filling in turn, so both are repeated until k recurs."""
    pieces = np.array_split(rows, min(len(rows), rows.size // PIECE_CELLS + 1))
    means = reduce(add, (ColumnMoments.of(piece, None) for piece in pieces)).mean
    filled, tried = [fill_with(piece, means) for piece in pieces], set[int]()
    while any(np.isnan(piece).any() for piece in pieces):
        if not isinstance(k := fitting.k, int):
            covariance = _covariance(filled, mapper).rescaled(fitting.scale)
            kept, _ = kept_components(covariance, Target(fitting.k, fitting.variance), solver, fitting.scale)
            k = min(len(kept), covariance.most_components - 1) or 1
        if k in tried:
            break
        tried.add(k)
        _refill(pieces, filled, k, fitting.scale, solver, mapper)
    return np.vstack(filled)


def _covariance(pieces: list[Matrix], mapper: Mapper) -> Covariance:
    return sum(mapper(Summary.of, pieces), Summary()).covariance(mapper)


def _refill(
    pieces: list[Matrix], filled: list[Matrix], k: int, unit_variance: bool, solver: Solver, mapper: Mapper
) -> None:
    """Bring `filled` to where k components would fill the gaps of `pieces` with what is there already."""
    solver, weights = replace(solver, tol=max(solver.tol, SETTLED / 100)), None
    rounds = solver.max_iter or MOST_ROUNDS

    def is_settled(i: int) -> bool:
        centred = fill_from_components((pieces[i] - raw.mean) / scale, components, variances, noise)
        before, filled[i] = filled[i], fill_with(pieces[i], centred * scale + raw.mean)
        return bool(
            (np.abs(filled[i] - before) <= SETTLED * np.sqrt(raw.variances) + 4 * np.spacing(np.abs(raw.mean))).all()
        )

    with progress.task("Filling gaps") as advance:
        for _ in range(rounds):
            raw = _covariance(filled, mapper)
            require_spare_components(k, raw.most_components)
            covariance, scale = raw.rescaled(unit_variance), raw.deviations if unit_variance else 1
            found = list(islice(find_components(covariance, solver, k, guess=weights), k))
            components, variances = np.array([one.weights for one in found]), np.array([one.variance for one in found])
            weights = components.T
            noise = noise_variance(
                covariance.variances.sum() - variances.sum(), covariance.most_components - len(found)
            )
            if all(list(mapper(is_settled, range(len(pieces))))):
                return
            advance(1)
    raise NotConvergedError(
        f"The filled cells were still moving after {rounds:,} rounds. Lower -k, or raise --max-iter."
    )
