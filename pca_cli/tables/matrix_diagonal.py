"""Tells a covariance matrix from correlations that have reliabilities or standard deviations on their diagonal."""

from collections.abc import Collection

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Vector
from pca_cli.tables.checks.failed_check import FailedCheck, stop_unless_accepted
from pca_cli.tables.matrix_grid import BRACKETS, STARS, Grid, rounding_of
from pca_cli.values import replace
from pca_cli.wording import listed, option

PRINTED_ROUNDING = 0.0004  # just under half a unit in the third decimal, which is the last that journals print
USUAL_RELIABILITY = 0.6  # which the median of a study's reliabilities reaches
WEAK_CORRELATION = 0.15


def with_true_diagonal(grid: Grid, deviations: Vector | None, accepted: Collection[str]) -> Grid:
    """Put 1 on the diagonal if the other cells are clearly correlations, and stop if they probably are."""
    diagonal = grid.values.diagonal()
    printed = diagonal[np.isfinite(diagonal)]
    others = np.abs(grid.values[~np.eye(len(diagonal), dtype=bool) & np.isfinite(grid.values)])
    if "matrix" in accepted or np.allclose(printed, 1) or (others > 1).any() or _are_squares(diagonal, deviations):
        return grid
    shown = listed(filter(None, grid.cells.diagonal()), most=4)
    sign = _evidence_of_correlations(grid, deviations)
    if sign:
        log.warning(
            f"The diagonal ({shown}) is taken for reliabilities or standard deviations, and replaced by 1, "
            f"since {sign}. If it holds variances, give {option('accept', 'matrix')}."
        )
        return replace(grid, values=np.where(np.eye(len(diagonal), dtype=bool), 1, grid.values))
    if rounding_of(grid.values) < PRINTED_ROUNDING or (printed <= 0).any() or len(printed) < len(diagonal):
        return grid
    seen = f"The diagonal ({shown}) may hold reliabilities or standard deviations, and not variances"
    remedy = "If the other cells are correlations, write 1 on the diagonal"
    if _is_unlike_covariances(grid):
        stop_unless_accepted([FailedCheck("matrix", seen, remedy)], accepted)
    if others.max(initial=0) > WEAK_CORRELATION:
        log.warning(f"{seen}. It is read as variances. {remedy}.")
    return grid


def _are_squares(diagonal: Vector, deviations: Vector | None) -> bool:
    if deviations is None:
        return False
    margin = rounding_of(deviations) + 0.01 * deviations
    is_near = np.abs(diagonal - deviations**2) <= rounding_of(diagonal) + margin * (2 * deviations + margin)
    return bool(is_near.all())


def _evidence_of_correlations(grid: Grid, deviations: Vector | None) -> str | None:
    if grid.having(BRACKETS).diagonal().any():
        return "it is in brackets"
    if deviations is not None and np.isfinite(deviations).all():
        return "it is not the square of the standard deviations"
    if grid.having(STARS).any():
        return "the other cells have stars of significance"
    return None


def _is_unlike_covariances(grid: Grid) -> bool:
    """True if the diagonal is in the range of reliabilities, or as variances would give odd correlations."""
    diagonal = grid.values.diagonal()
    if diagonal.max() <= 1 and np.median(diagonal) >= USUAL_RELIABILITY:
        return True
    cells = np.abs(np.nan_to_num(grid.values, posinf=0))
    np.fill_diagonal(cells, 0)
    largest = (cells / np.sqrt(np.outer(diagonal, diagonal))).max()
    return bool(cells.max() > WEAK_CORRELATION and not WEAK_CORRELATION < largest <= 1.01)
