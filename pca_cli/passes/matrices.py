"""--matrix: a fit from a correlation or covariance matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix
from pca_cli.core.fit_model import fit_model
from pca_cli.core.monitoring.calibration import Calibrator
from pca_cli.core.monitoring.sample import RowSample
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.dense import ScatterRoot
from pca_cli.errors import PcaError
from pca_cli.passes import fit_log
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.fit import Fit
from pca_cli.passes.reshapes import Recipe, build_typed_dataset
from pca_cli.settings.checks import require
from pca_cli.settings.options import FitPlan
from pca_cli.tables.columns.deciding import ColumnTypes
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.matrix_diagonal import with_true_diagonal
from pca_cli.tables.names import Names
from pca_cli.tables.opening import open_table
from pca_cli.tables.spss_matrix import declared_count, row_type_column
from pca_cli.tables.square_matrix import read_square, symmetric
from pca_cli.tables.table import Table
from pca_cli.values import replace
from pca_cli.wording import option

NOTABLE_EIGENVALUE = 1e-9  # a negative eigenvalue of the correlations gets a warning if it is larger than this in size
MIN_EIGENVALUE = 1e-13  # smaller eigenvalues are taken as 0


def fit_matrix(data: Sequence[Any], plan: FitPlan) -> tuple[Fit, Dataset]:
    """Fit a model to the correlation or covariance matrix in one file, and return it with the table that was read."""
    fitting = plan.fitting
    n = fitting.matrix or 0
    require(len(data) == 1, f"{option('matrix')} takes one file.")
    files = open_table(data, plan.reading, Expected(is_triangle=True))
    # A variable may be called mean or total, so the `rows` check is off. `read_square` skips rows of other kinds.
    reading = replace(plan.reading, accept=(*plan.reading.accept, "rows"))
    recipe = Recipe(reading, fitting.shaping(), fitting.missing, other_columns=files.names[:1])
    dataset = build_typed_dataset(files, ColumnTypes(files, plan.reading.na), recipe)
    square = read_square(dataset.table, dataset.new_pass())
    grid = square.grid
    _warn_of_other_declared_count(dataset.table, n)
    finder = Names(grid.names)
    excluded = finder.select(fitting.exclude, option("exclude"))
    chosen = finder.select(fitting.columns, option("columns")) if fitting.columns else grid.names
    kept = [j for j, name in enumerate(grid.names) if name in chosen and name not in excluded]
    require(
        len(kept) >= 2,
        f"{option('columns')} and {option('exclude')} leave fewer than two variables, and PCA needs two.",
    )
    deviations = None if square.deviations is None else square.deviations[kept]
    grid = with_true_diagonal(grid.take(kept, kept), deviations, plan.reading.accept)
    matrix, rounding = symmetric(grid)
    is_correlation = bool((matrix.diagonal() == 1).all())
    kind = "correlation" if is_correlation else "covariance"
    log.info(f"Read {files.name} as the {kind} matrix of {n:,} rows: {files.outline.description}.")
    root = np.sqrt(n - 1) * _matrix_root(matrix, rounding, files.name)
    covariance = ScatterRoot(n, n, n - 1, np.zeros(len(matrix)), [root], dataset.threads)
    fitting = replace(fitting, scale=fitting.scale or is_correlation)
    model, fitted_covariance = fit_model(covariance, Preparation(tuple(grid.names)), fitting, plan.solver)
    fit = Fit(model, Calibrator(model.decomposition, fitted_covariance, RowSample(), seed=plan.solver.seed))
    fit = fit.with_provenance(shaping=fitting.shaping())
    fit_log.log_fit(fit.model)
    return fit, dataset


def _warn_of_other_declared_count(table: Table, count: int) -> None:
    row_types = row_type_column(table)
    declared = declared_count(table, row_types) if row_types else None
    if declared not in (None, count):
        log.warning(f"{table.name} gives N as {declared:,}, but {option('matrix', count)} is used.")


def _matrix_root(matrix: Matrix, rounding: float, file: str) -> Matrix:
    """Return R (d × d) such that RᵀR equals `matrix`, and stop if the matrix is not positive semidefinite.

    `rounding` is the most by which rounding of the entries can have moved an eigenvalue of the correlation matrix.
    """
    deviations = np.sqrt(matrix.diagonal())
    variances, directions = np.linalg.eigh(matrix / np.outer(deviations, deviations))
    if variances[0] < -rounding:
        raise PcaError(
            f"The matrix in {file} cannot come from real data: it has a negative eigenvalue ({variances[0]:.3g}) "
            "that rounding cannot explain. "
            "Look for a wrong sign or digit, or for correlations that were computed from different rows."
        )
    if variances[0] < -NOTABLE_EIGENVALUE:
        log.warning(f"Rounding has left the matrix a negative eigenvalue ({variances[0]:.2g}), which is taken as 0.")
    variances[variances < MIN_EIGENVALUE] = 0
    return np.asarray(np.sqrt(variances)[:, None] * directions.T * deviations)
