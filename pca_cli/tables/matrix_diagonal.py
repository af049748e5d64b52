"""Distinguishing covariances from correlations that have reliabilities or standard deviations on their diagonal."""

from collections.abc import Collection

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Vector
from pca_cli.tables.checks.failed_check import FailedCheck, stop_unless_accepted
from pca_cli.tables.matrix_grid import BRACKETS, STARS, Grid, rounding_of
from pca_cli.values import replace
from pca_cli.wording import listed, option

PRINTED_ROUNDING = 0.0004  # just under half a unit in the third decimal, which is the last that journals print
USUAL_RELIABILITY = 0.6  # the median of a study's reliabilities is usually at least this
WEAK_CORRELATION = 0.15  # a matrix of correlations is expected to have some that are stronger than this
MAX_ROUNDED_CORRELATION = 1.01  # rounding can put a correlation slightly above 1
DEVIATION_TOLERANCE = 0.01  # the relative error allowed in a printed standard deviation, beyond its rounding


def with_true_diagonal(grid: Grid, deviations: Vector | None, accepted: Collection[str]) -> Grid:
    """Return the grid, with 1 on its diagonal if the other cells are clearly correlations.

    If they are probably correlations, fail the check `matrix`. If they only might be, log a warning.
    """
    diagonal = grid.values.diagonal()
    printed = diagonal[np.isfinite(diagonal)]
    off_diagonal = np.abs(grid.values[~np.eye(len(diagonal), dtype=bool) & np.isfinite(grid.values)])
    if (
        "matrix" in accepted
        or np.allclose(printed, 1)
        or (off_diagonal > 1).any()
        or _are_squares(diagonal, deviations)
    ):
        return grid
    shown = listed(filter(None, grid.cells.diagonal()), most=4)
    evidence = _evidence_of_correlations(grid, deviations)
    if evidence:
        log.warning(
            f"The diagonal ({shown}) is taken for reliabilities or standard deviations, and replaced by 1, "
            f"since {evidence}. If it holds variances, give {option('accept', 'matrix')}."
        )
        return replace(grid, values=np.where(np.eye(len(diagonal), dtype=bool), 1, grid.values))
    if rounding_of(grid.values) < PRINTED_ROUNDING or (printed <= 0).any() or len(printed) < len(diagonal):
        return grid
    finding = f"The diagonal ({shown}) may hold reliabilities or standard deviations, and not variances"
    remedy = "If the other cells are correlations, write 1 on the diagonal"
    if _is_unlike_covariances(grid):
        stop_unless_accepted([FailedCheck("matrix", finding, remedy)], accepted)
    if off_diagonal.max(initial=0) > WEAK_CORRELATION:
        log.warning(f"{finding}. It is read as variances. {remedy}.")
    return grid


def _are_squares(diagonal: Vector, deviations: Vector | None) -> bool:
    """Return True if the diagonal holds the squares of the standard deviations, to within rounding."""
    if deviations is None:
        return False
    margin = rounding_of(deviations) + DEVIATION_TOLERANCE * deviations
    is_near = np.abs(diagonal - deviations**2) <= rounding_of(diagonal) + margin * (2 * deviations + margin)
    return bool(is_near.all())


def _evidence_of_correlations(grid: Grid, deviations: Vector | None) -> str | None:
    """Return a clause that says why the cells must be correlations, or None if nothing shows it."""
    if grid.having(BRACKETS).diagonal().any():
        return "it is in brackets"
    if deviations is not None and np.isfinite(deviations).all():
        return "it is not the square of the standard deviations"
    if grid.having(STARS).any():
        return "the other cells have significance stars"
    return None


def _is_unlike_covariances(grid: Grid) -> bool:
    """Return True if the diagonal looks like reliabilities, or if as variances it implies unlikely correlations."""
    diagonal = grid.values.diagonal()
    if diagonal.max() <= 1 and np.median(diagonal) >= USUAL_RELIABILITY:
        return True
    cells = np.abs(np.nan_to_num(grid.values, posinf=0))
    np.fill_diagonal(cells, 0)
    largest = (cells / np.sqrt(np.outer(diagonal, diagonal))).max()
    return bool(cells.max() > WEAK_CORRELATION and not WEAK_CORRELATION < largest <= MAX_ROUNDED_CORRELATION)
