"""SPSS's matrix layout, in which the column ROWTYPE_ says what each row holds and VARNAME_ names its variable."""

from collections.abc import Sequence

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.tables.matrix_grid import Grid
from pca_cli.tables.table import Table
from pca_cli.wording import listed


def row_type_column(table: Table) -> str | None:
    """Return the exact name of the table's ROWTYPE_ column, or None if it has none."""
    return next(iter(table.known(["ROWTYPE_"])), None)


def declared_count(table: Table, column: str) -> int | None:
    """Return the number of observations that the file gives, or None. If it gives several, return the smallest."""
    variables = table.known([name for labels in table.known(["VARNAME_"]) for name in table.head_of(labels).distinct])
    is_count = np.isin(_row_types(table.head_of(column).texts), ["N", "N_VECTOR", "N_SCALAR", "N_MATRIX"])
    counts = np.array([table.head_of(name).numbers[is_count] for name in variables])
    counts = counts[np.isfinite(counts)]
    return round(counts.min()) if len(counts) else None


def matrix_rows(grid: Grid, column: str, file: str) -> Grid:
    """Return the rows of covariances, or failing that of correlations, without the ROWTYPE_ column."""
    field = grid.names.index(column)
    types = _row_types(grid.cells[:, field])
    wanted = next((type for type in ("COV", "CORR") if type in types), None)
    if wanted is None:
        raise PcaError(f"{file} has no rows of the type CORR or COV, only {listed(dict.fromkeys(types))}.")
    rows = [i for i, type in enumerate(types) if type == wanted]
    return grid.take(rows, [j for j in range(len(grid.names)) if j != field])


def _row_types(cells: Sequence[str]) -> list[str]:
    return [cell.strip().upper() for cell in cells]
