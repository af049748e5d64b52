"""The check `gaps`: so many values are missing that imputing them, or dropping their rows, would decide the result."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from pca_cli.core.arrays import Indices
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.checks.failed_check import MAX_OPTION_LENGTH, FailedCheck
from pca_cli.tables.names import selection_option
from pca_cli.wording import listed, option, quoted, shortened

EXAMPLE_COLUMNS = 3  # how many columns a suggested --columns option names


def check_gaps(evidence: PassEvidence) -> Iterator[FailedCheck]:
    """Fail if over half of a column would be imputed, or if dropping incomplete rows would leave too few rows."""
    if evidence.is_new:
        return
    table = evidence.table
    columns = evidence.analysed
    rows = evidence.rows
    mostly_missing = np.flatnonzero(evidence.missing_counts > rows / 2).tolist()
    remedy = remedy_for_empty_columns(columns, evidence.missing_counts, rows, table.names)
    if evidence.missing in ("mean", "iterative") and mostly_missing:
        shares = listed(
            (f"{quoted(columns[j])} ({evidence.missing_counts[j] / rows:.0%})" for j in mostly_missing), whole=True
        )
        problem = f"In {table.name}, over half of a column would be imputed: {shares}"
        yield FailedCheck("gaps", problem, remedy)
    remaining = rows - evidence.dropped
    if evidence.dropped > rows / 2 and 2 <= remaining <= len(columns):
        emptiest = list_emptiest_columns(columns, evidence.missing_counts)
        problem = (
            f"In {table.name}, {option('missing', 'drop')} would leave {remaining:,} of {rows:,} rows "
            f"for {len(columns):,} columns. The most missing values are in {emptiest}"
        )
        fill = (
            f"Impute the missing values with {option('missing', 'mean')}, or leave columns out with {option('exclude')}"
        )
        yield FailedCheck("gaps", problem, remedy or fill)


def remedy_for_empty_columns(columns: Sequence[str], gaps: Indices, rows: int, names: Sequence[str]) -> str:
    """Return advice on leaving out the columns that are over half missing, or "" if there are none.

    `gaps` counts the missing values in each of `columns`, and `names` lists all the columns of the table.
    """
    mostly_missing = list(compress(columns, gaps > rows / 2))
    if not mostly_missing:
        return ""
    exclude = selection_option("exclude", mostly_missing, names)
    if len(exclude) <= MAX_OPTION_LENGTH:
        return f"Leave the emptiest columns out with {exclude}"
    fullest = [columns[j] for j in np.argsort(gaps, kind="stable")[:EXAMPLE_COLUMNS]]
    return (
        f"{len(mostly_missing):,} columns are mostly empty, and {np.count_nonzero(gaps == 0):,} are complete. "
        f"Choose the columns that you need, as in {selection_option('columns', fullest, names)}"
    )


def list_emptiest_columns(columns: Sequence[str], gaps: Indices) -> str:
    """List the columns with the most missing values, and their counts, for use in a message."""
    worst = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    return listed((f"{shortened(columns[j], 60)} ({gaps[j]:,})" for j in worst), most=5, whole=True)
