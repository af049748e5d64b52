"""Regularised iterative PCA (Josse and Husson): fill the missing values, fit, refill them from the fit, and repeat."""

from functools import partial
from itertools import islice

import numpy as np

from pca_cli.core.arrays import Indices, Mapper, Matrix, Vector
from pca_cli.core.gaps.filling import fill_from_components, fill_with, noise_variance, require_spare_components
from pca_cli.core.solver.choosing import Target, choose_components
from pca_cli.core.solver.components import find_components
from pca_cli.core.summary.covariance import deviations_for_scaling, max_components, standardised
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import NotConvergedError
from pca_cli.running import progress
from pca_cli.settings.fitting import Solver
from pca_cli.values import Value, replace
from pca_cli.wording import option

# Filling has converged when no filled value moves by more than this many standard deviations of its column.
FILL_TOLERANCE = 1e-7
MAX_ROUNDS = 5000


class _Piece(Value):
    """A run of consecutive rows, both with its missing values and as it has been filled so far."""

    rows: Matrix
    missing: tuple[Indices, ...]  # the row and column indices of the missing values
    filled: Matrix  # updated in place in each round


class _RoundFit(Value):
    """The fit from which one round fills the missing values."""

    mean: Vector
    scale: Vector
    components: Matrix
    variances: Vector
    noise: float
    tolerance: Vector  # for each column, the largest move of a filled value that counts as converged


def impute_iteratively(
    pieces: list[Matrix], target: Target, is_scaled: bool, solver: Solver, mapper: Mapper = map
) -> tuple[list[Matrix], Target]:
    """Fill the missing values in `pieces`, which are runs of consecutive rows with d columns each.

    Return the filled pieces, and the target with the result of its rule for k, if it has one.

    Values that are filled from components would count as evidence for those components. A rule is therefore applied
    only once, while the missing values still hold the column means. If the target is a share of the variance,
    choosing k and filling alternate until a value of k recurs.
    """
    means = ColumnMoments.of_pieces(pieces).mean
    working = [_Piece(rows, np.nonzero(np.isnan(rows)), fill_with(rows, means)) for rows in pieces]
    filled = [piece.filled for piece in working]
    has_missing = any(len(piece.missing[0]) for piece in working)
    tried: set[int] = set()
    while has_missing:
        if isinstance(target.k, int):
            k = target.k
        else:
            k, target = _choose_k(filled, target, is_scaled, solver, mapper)
        if k in tried:
            break
        tried.add(k)
        _refill_until_converged(working, k, is_scaled, solver, mapper)
    return filled, target


def _choose_k(
    filled: list[Matrix], target: Target, is_scaled: bool, solver: Solver, mapper: Mapper
) -> tuple[int, Target]:
    """Return the number of components to fill from, which leaves one to spare if it can, and the updated target."""
    covariance = Summary.of_pieces(filled, mapper).covariance(mapper)
    analysed = standardised(covariance) if is_scaled else covariance
    kept, target = choose_components(analysed, target, solver, is_scaled)
    k = min(len(kept), max_components(covariance) - 1)
    return k or 1, target


def _refill_until_converged(pieces: list[_Piece], k: int, is_scaled: bool, solver: Solver, mapper: Mapper) -> None:
    """Fit k components and refill the pieces in place, until the filled values stop changing."""
    # The components need to be only somewhat more accurate than the filled values.
    solver = replace(solver, tol=max(solver.tol, FILL_TOLERANCE / 100))
    max_rounds = solver.max_iter or MAX_ROUNDS
    guess = None
    with progress.task("Filling missing values") as advance:
        for _ in range(max_rounds):
            fit = _fit_round([piece.filled for piece in pieces], k, is_scaled, solver, guess, mapper)
            guess = fit.components.T
            has_converged = list(mapper(partial(_refill, fit), pieces))
            if all(has_converged):
                return
            advance(1)
    raise NotConvergedError(
        f"The imputed values did not converge in {max_rounds:,} rounds. "
        f"Lower {option('k')}, or raise {option('max_iter')}."
    )


def _fit_round(
    filled: list[Matrix], k: int, is_scaled: bool, solver: Solver, guess: Matrix | None, mapper: Mapper
) -> _RoundFit:
    """Fit k components to the rows as they are filled now. The solver starts from `guess` (d × k), if it is given."""
    unscaled = Summary.of_pieces(filled, mapper).covariance(mapper)
    require_spare_components(k, max_components(unscaled))
    covariance = standardised(unscaled) if is_scaled else unscaled
    found = list(islice(find_components(covariance, solver, k, guess), k))
    variances = np.array([component.variance for component in found])
    unexplained = covariance.variances.sum() - variances.sum()
    return _RoundFit(
        mean=unscaled.mean,
        scale=deviations_for_scaling(unscaled) if is_scaled else np.ones(unscaled.n_columns),
        components=np.array([component.weights for component in found]),
        variances=variances,
        noise=noise_variance(unexplained, max_components(covariance) - len(found)),
        tolerance=FILL_TOLERANCE * np.sqrt(unscaled.variances) + 4 * np.spacing(np.abs(unscaled.mean)),
    )


def _refill(fit: _RoundFit, piece: _Piece) -> bool:
    """Refill the missing values of `piece` in place, and return True if none moved by more than the tolerance."""
    centred = fill_from_components((piece.rows - fit.mean) / fit.scale, fit.components, fit.variances, fit.noise)
    _, columns = piece.missing
    cells = centred[piece.missing] * fit.scale[columns] + fit.mean[columns]
    moves = np.abs(cells - piece.filled[piece.missing])
    piece.filled[piece.missing] = cells
    return bool((moves <= fit.tolerance[columns]).all())
