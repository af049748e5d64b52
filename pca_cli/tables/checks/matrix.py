"""A table that is itself a correlation or covariance matrix."""

from collections.abc import Iterator

import numpy as np

from pca_cli.tables.checks.evidence import HeadEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.matrix_grid import read_printed
from pca_cli.tables.matrix_layout import MOST_SPARE
from pca_cli.tables.names import loosely
from pca_cli.tables.spss_matrix import declared_count, row_type_column
from pca_cli.tables.table import Table
from pca_cli.wording import option

CORNER = 60  # rows and columns, which are enough to see that a table is symmetric


def check_for_matrix(evidence: HeadEvidence) -> Iterator[FailedCheck]:
    table = evidence.table
    row_types = row_type_column(table)
    if row_types is None:
        yield from list(_symmetry_doubts(evidence)) or _triangle_doubts(table)
        return
    count = declared_count(table, row_types)
    seen = f"{table.name} is a matrix in SPSS's layout, with the column {row_types}, and its rows are not observations"
    yield FailedCheck("matrix", seen, _remedy(count))


def _remedy(count: int | None = None) -> str:
    if count is None:
        return f"Give {option('matrix')} N, with the number of rows that it was computed from"
    return f"Give {option('matrix', count)}"


def _triangle_doubts(table: Table) -> Iterator[FailedCheck]:
    """Correlations as a journal prints them: each column starts one row lower, and stars may have made it text."""
    rows = table.head_length
    width = len(table.names)
    if not 3 <= rows <= width + MOST_SPARE or width > CORNER:
        return
    values = np.array([read_printed(table.head(j).texts, table.outline.numbers) for j in range(width)]).T
    if not table.schema.has_header and (values[0] > 1).any():  # a header of numbered columns can pass for data
        values = values[1:]
        rows -= 1
    starts = np.isfinite(values).argmax(axis=0)
    below_start = np.arange(rows)[:, None] > starts
    holds_correlations = np.isfinite(values).any(axis=0) & ((np.abs(values) <= 1) | ~below_start).all(axis=0)
    steps = np.flatnonzero(holds_correlations[:-1] & holds_correlations[1:] & (np.diff(starts) == 1))
    if len(steps) >= max(2, rows - 2) and starts[steps[0]] <= 1:
        yield FailedCheck(
            "matrix", f"{table.name} is a triangle of correlations, and its rows are not observations", _remedy()
        )


def _symmetry_doubts(evidence: HeadEvidence) -> Iterator[FailedCheck]:
    """A symmetric corner, or one triangle of it, with a diagonal that could hold variances."""
    table = evidence.table
    analysed = evidence.analysed
    rows = table.head_length
    side = min(rows, len(analysed), CORNER)
    spare_rows = rows - len(analysed)
    if side < 3 or spare_rows > MOST_SPARE:
        return
    labels = [loosely(label) for name in evidence.other_columns[:1] for label in table.head_of(name).texts[:side]]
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
        seen = f"{table.name} is itself a {kind} matrix, and its rows are not observations"
        yield FailedCheck("matrix", seen, _remedy())
