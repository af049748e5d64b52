"""A table that is itself a correlation or covariance matrix."""

from collections.abc import Iterator

import numpy as np

from pca_cli.tables.doubts.doubt import Doubt
from pca_cli.tables.doubts.evidence import HeadEvidence
from pca_cli.tables.names import loosely
from pca_cli.tables.spss_matrix import declared_count, row_type_column
from pca_cli.wording import option

CORNER = 60  # rows and columns, which are enough to see that a table is symmetric
MOST_SPARE_ROWS = 3  # means and deviations often follow a matrix


def matrix_doubts(evidence: HeadEvidence) -> Iterator[Doubt]:
    table = evidence.table
    row_types = row_type_column(table)
    if row_types is None:
        yield from _symmetry_doubts(evidence)
        return
    count = declared_count(table, row_types)
    seen = f"{table.name} is a matrix in SPSS's layout, with the column {row_types}, and its rows are no observations"
    yield Doubt("matrix", seen, _remedy(count))


def _remedy(count: int | None = None) -> str:
    if count is None:
        return f"Give {option('matrix')} N, with the number of rows that it was computed from"
    return f"Give {option('matrix', count)}"


def _symmetry_doubts(evidence: HeadEvidence) -> Iterator[Doubt]:
    """A symmetric corner, or one triangle of it, with a diagonal that could hold variances."""
    table = evidence.table
    analysed = evidence.analysed
    rows = table.head_length
    side = min(rows, len(analysed), CORNER)
    spare_rows = rows - len(analysed)
    if side < 3 or spare_rows > MOST_SPARE_ROWS:
        return
    labels = [loosely(label) for name in evidence.carried[:1] for label in table.head_of(name).texts[:side]]
    if spare_rows and labels != list(map(loosely, analysed[:side])):
        return
    corner = np.array([table.head_of(name).numbers[:side] for name in analysed[:side]])
    corner[np.isinf(corner)] = np.nan
    diagonal = corner.diagonal()
    bound = 1.001 * np.sqrt(np.abs(np.outer(diagonal, diagonal)))
    if not (diagonal > 0).all() or (np.abs(corner) > bound).any():
        return
    has_mirror = np.isfinite(corner + corner.T)
    if np.allclose(corner[has_mirror], corner.T[has_mirror], rtol=0, atol=1e-3 * np.nanstd(corner)):
        kind = "correlation" if np.allclose(diagonal, 1) else "covariance"
        seen = f"{table.name} is itself a {kind} matrix, and its rows are no observations"
        yield Doubt("matrix", seen, _remedy())
