"""Reading a symmetric matrix, whole or as one triangle, as programs write it and as journals print it."""

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.running.machine import require_memory
from pca_cli.tables.matrix_grid import BRACKETS, Grid, rounding_of
from pca_cli.tables.matrix_layout import MAX_EXTRA_STATISTICS, Square, find_square, not_square_error
from pca_cli.tables.spss_matrix import matrix_rows, row_type_column
from pca_cli.tables.table import Pass, Table

BYTES_PER_CELL = 120  # the memory that reading takes for each cell of the matrix
MIN_ROUNDING = 1e-7  # the error that is allowed in a correlation even if the values are not rounded
MIRROR_TOLERANCE = 2.001  # rounding errors: one for a cell, one for its mirror image, and a floating-point margin


def read_square(table: Table, run: Pass) -> Square:
    """Read a table that holds a matrix, and return the square part of it."""
    width = len(table.names)
    remedy = "Analyse the rows that it was computed from, or save a smaller matrix."
    require_memory(BYTES_PER_CELL * width * width, f"A matrix of {width:,} variables", remedy)
    row_types = row_type_column(table)
    if row_types:
        return find_square(matrix_rows(Grid.read(table, run), row_types, table.name), table.name)
    if table.head_length > width + MAX_EXTRA_STATISTICS:
        raise not_square_error(table.name, f"over {width + MAX_EXTRA_STATISTICS:,} rows", width)
    return find_square(Grid.read(table, run), table.name)


def symmetric(grid: Grid) -> tuple[Matrix, float]:
    """Return the full symmetric matrix, and the Frobenius norm of the rounding errors that its correlations may have.

    Raise an error that names the cell if the grid cannot be a covariance or correlation matrix.
    """
    values = grid.values.copy()
    is_diagonal = np.eye(len(values), dtype=bool)
    values[grid.having(BRACKETS) & ~is_diagonal] *= -1  # as accountants write negative numbers
    for triangle in (np.triu_indices(len(values), 1), np.tril_indices(len(values), -1)):
        if not np.nan_to_num(values[triangle], posinf=0).any() and np.nan_to_num(values.T[triangle], posinf=0).any():
            values[triangle] = np.nan  # zeros or marks that only fill the other half
    if np.isinf(values).any():
        raise grid.error(np.isinf(values), "{cell} is not a number. Correct it, or leave it blank.")
    is_blank = np.isnan(values.diagonal())
    if (is_blank | (values.diagonal() == 1)).all():  # as journals print correlations
        values[is_diagonal] = 1
    elif is_blank.any():
        message = "the diagonal has a blank. Fill in the variance, or for correlations write 1 all along the diagonal."
        raise grid.error(np.diag(is_blank), message)
    whole = np.where(np.isnan(values), values.T, values)
    if np.isnan(whole).any():
        raise grid.error(np.isnan(whole), "the value is missing on both sides of the diagonal. Fill it in.")
    if (whole.diagonal() <= 0).any():
        message = "{cell} cannot be a variance, since it is not above 0. Correct it."
        raise grid.error(is_diagonal & (whole <= 0), message)
    units = np.sqrt(np.outer(whole.diagonal(), whole.diagonal()))
    rounding = np.maximum(rounding_of(whole) / units, MIN_ROUNDING)
    differs = np.abs(whole - whole.T) > MIRROR_TOLERANCE * rounding * units
    if differs.any():
        message = "{cell} differs from {mirror} across the diagonal. Correct one, or leave one triangle blank."
        raise grid.error(differs, message)
    is_too_large = np.abs(values) > (1 + rounding) * units
    if is_too_large.any():
        raise grid.error(is_too_large, "{cell} would be a correlation beyond ±1. Correct it.")
    return (whole + whole.T) / 2, float(np.linalg.norm(rounding))
