"""The check `matrix`: the table is a correlation or covariance matrix, and its rows are not observations."""

from collections.abc import Iterator

import numpy as np

from pca_cli.tables.checks.evidence import HeadEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.matrix_grid import read_printed
from pca_cli.tables.matrix_layout import MAX_EXTRA_STATISTICS
from pca_cli.tables.names import loose_key
from pca_cli.tables.spss_matrix import declared_count, row_type_column
from pca_cli.tables.table import Table
from pca_cli.wording import option

CORNER_SIZE = 60  # this many rows and columns are enough to see that a table is symmetric
MIN_SIZE = 3  # the smallest matrix that is recognised
ROUNDING_TOLERANCE = 1e-3  # relative; the entries of a printed matrix are rounded


def check_for_matrix(evidence: HeadEvidence) -> Iterator[FailedCheck]:
    """Fail if the table is a symmetric matrix, one triangle of such a matrix, or a matrix in SPSS's layout."""
    table = evidence.table
    row_types = row_type_column(table)
    if row_types is None:
        yield from list(_check_symmetry(evidence)) or _check_triangle(table)
        return
    count = declared_count(table, row_types)
    problem = (
        f"{table.name} is a matrix in SPSS's layout, with the column {row_types}, and its rows are not observations"
    )
    yield FailedCheck("matrix", problem, _remedy(count))


def _remedy(count: int | None = None) -> str:
    if count is None:
        return f"Give {option('matrix')} N, where N is the number of rows that the matrix was computed from"
    return f"Give {option('matrix', count)}"


def _check_triangle(table: Table) -> Iterator[FailedCheck]:
    """Fail if the table is a lower triangle of correlations, as printed in a journal.

    Each column then starts one row lower than the column before it. Significance stars may have turned it into text.
    """
    rows = table.head_length
    width = len(table.names)
    if not MIN_SIZE <= rows <= width + MAX_EXTRA_STATISTICS or width > CORNER_SIZE:
        return
    values = np.array([read_printed(table.head(j).texts, table.outline.numbers) for j in range(width)]).T
    if not table.schema.has_header and (values[0] > 1).any():  # a header of numbered columns can be mistaken for data
        values = values[1:]
        rows -= 1
    starts = np.isfinite(values).argmax(axis=0)
    below_start = np.arange(rows)[:, None] > starts
    holds_correlations = np.isfinite(values).any(axis=0) & ((np.abs(values) <= 1) | ~below_start).all(axis=0)
    staircase = np.flatnonzero(holds_correlations[:-1] & holds_correlations[1:] & (np.diff(starts) == 1))
    if len(staircase) >= max(2, rows - 2) and starts[staircase[0]] <= 1:
        problem = f"{table.name} is a triangle of correlations, and its rows are not observations"
        yield FailedCheck("matrix", problem, _remedy())


def _check_symmetry(evidence: HeadEvidence) -> Iterator[FailedCheck]:
    """Fail if the top left corner is symmetric or triangular, and its diagonal could hold variances."""
    table = evidence.table
    analysed = evidence.analysed
    rows = table.head_length
    side = min(rows, len(analysed), CORNER_SIZE)
    spare_rows = rows - len(analysed)
    if side < MIN_SIZE or spare_rows > MAX_EXTRA_STATISTICS:
        return
    labels = [loose_key(label) for name in evidence.other_columns[:1] for label in table.head_of(name).texts[:side]]
    if spare_rows and labels != list(map(loose_key, analysed[:side])):
        return
    corner = np.array([table.head_of(name).numbers[:side] for name in analysed[:side]])
    corner[np.isinf(corner)] = np.nan
    diagonal = corner.diagonal()
    # No covariance exceeds the product of the two standard deviations.
    bound = (1 + ROUNDING_TOLERANCE) * np.sqrt(np.abs(np.outer(diagonal, diagonal)))
    if not (diagonal > 0).all() or (np.abs(corner) > bound).any():
        return
    has_mirror = np.isfinite(corner + corner.T)
    if np.allclose(corner[has_mirror], corner.T[has_mirror], rtol=0, atol=ROUNDING_TOLERANCE * np.nanstd(corner)):
        kind = "correlation" if np.allclose(diagonal, 1) else "covariance"
        problem = f"{table.name} is itself a {kind} matrix, and its rows are not observations"
        yield FailedCheck("matrix", problem, _remedy())
