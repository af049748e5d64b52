"""Regularised iterative PCA (Josse and Husson): fill the gaps, fit, fill them from the fit, and repeat."""

from functools import partial
from itertools import islice

import numpy as np

from pca_cli.core.arrays import Indices, Mapper, Matrix, Vector
from pca_cli.core.gaps.filling import fill_from_components, fill_with, noise_variance, require_spare_components
from pca_cli.core.solver.choosing import Target, kept_components
from pca_cli.core.solver.components import find_components
from pca_cli.core.summary.covariance import deviations, most_components, standardised
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import NotConvergedError
from pca_cli.running import progress
from pca_cli.settings.fitting import Solver
from pca_cli.values import Value, replace
from pca_cli.wording import option

SETTLED = 1e-7  # the most that a filled cell may still move in a round, in its column's deviations
MOST_ROUNDS = 5000


class _Piece(Value):
    """A run of rows with its gaps, and the same as it is filled so far."""

    rows: Matrix
    gaps: tuple[Indices, ...]
    filled: Matrix


class _Round(Value):
    """The fit that one round fills from."""

    mean: Vector
    scale: Vector
    components: Matrix
    variances: Vector
    noise: float
    tolerance: Vector  # for each column


def imputed(
    pieces: list[Matrix], target: Target, is_scaled: bool, solver: Solver, mapper: Mapper = map
) -> tuple[list[Matrix], Target]:
    """The same runs of rows, filled, and the target with what its rule found.

    Cells that are filled from components carry those components, so a rule judges the rows while the gaps hold
    only the means. For a share of the variance, choosing k and filling take turns until k recurs.
    """
    means = ColumnMoments.of_pieces(pieces).mean
    held = [_Piece(rows, np.nonzero(np.isnan(rows)), fill_with(rows, means)) for rows in pieces]
    filled = [piece.filled for piece in held]
    has_gaps = any(len(piece.gaps[0]) for piece in held)
    tried: set[int] = set()
    while has_gaps:
        k, target = (
            (target.k, target) if isinstance(target.k, int) else _chosen_k(filled, target, is_scaled, solver, mapper)
        )
        if k in tried:
            break
        tried.add(k)
        _refill_until_settled(held, k, is_scaled, solver, mapper)
    return filled, target


def _chosen_k(
    filled: list[Matrix], target: Target, is_scaled: bool, solver: Solver, mapper: Mapper
) -> tuple[int, Target]:
    covariance = Summary.of_pieces(filled, mapper).covariance(mapper)
    kept, target = kept_components(standardised(covariance) if is_scaled else covariance, target, solver, is_scaled)
    return min(len(kept), most_components(covariance) - 1) or 1, target


def _refill_until_settled(pieces: list[_Piece], k: int, is_scaled: bool, solver: Solver, mapper: Mapper) -> None:
    """Go on until k components would fill the gaps with what is there already."""
    solver = replace(solver, tol=max(solver.tol, SETTLED / 100))
    most_rounds = solver.max_iter or MOST_ROUNDS
    guess = None
    with progress.task("Filling gaps") as advance:
        for _ in range(most_rounds):
            fit = _fit_round([piece.filled for piece in pieces], k, is_scaled, solver, guess, mapper)
            guess = fit.components.T
            settled = list(mapper(partial(_refill, fit), pieces))
            if all(settled):
                return
            advance(1)
    raise NotConvergedError(
        f"The filled cells were still moving after {most_rounds:,} rounds. "
        f"Lower {option('k')}, or raise {option('max_iter')}."
    )


def _fit_round(
    filled: list[Matrix], k: int, is_scaled: bool, solver: Solver, guess: Matrix | None, mapper: Mapper
) -> _Round:
    unscaled = Summary.of_pieces(filled, mapper).covariance(mapper)
    require_spare_components(k, most_components(unscaled))
    covariance = standardised(unscaled) if is_scaled else unscaled
    found = list(islice(find_components(covariance, solver, k, guess), k))
    variances = np.array([component.variance for component in found])
    rest = covariance.variances.sum() - variances.sum()
    return _Round(
        mean=unscaled.mean,
        scale=deviations(unscaled) if is_scaled else np.ones(len(unscaled.mean)),
        components=np.array([component.weights for component in found]),
        variances=variances,
        noise=noise_variance(rest, most_components(covariance) - len(found)),
        tolerance=SETTLED * np.sqrt(unscaled.variances) + 4 * np.spacing(np.abs(unscaled.mean)),
    )


def _refill(fit: _Round, piece: _Piece) -> bool:
    """Fill the gaps anew, and say whether they all stayed where they were."""
    centred = fill_from_components((piece.rows - fit.mean) / fit.scale, fit.components, fit.variances, fit.noise)
    _, columns = piece.gaps
    cells = centred[piece.gaps] * fit.scale[columns] + fit.mean[columns]
    moves = np.abs(cells - piece.filled[piece.gaps])
    piece.filled[piece.gaps] = cells
    return bool((moves <= fit.tolerance[columns]).all())
