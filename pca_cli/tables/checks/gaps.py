"""So many gaps that filling them, or dropping their rows, would decide the answer."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from pca_cli.core.arrays import Indices
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.checks.failed_check import LONGEST_OPTION, FailedCheck
from pca_cli.tables.names import selection_option
from pca_cli.wording import listed, option, quoted, shortened

EXAMPLES = 3  # columns


def check_gaps(evidence: PassEvidence) -> Iterator[FailedCheck]:
    if evidence.is_new:
        return
    table = evidence.table
    columns = evidence.analysed
    rows = evidence.rows
    mostly_gaps = np.flatnonzero(evidence.gaps > rows / 2).tolist()
    remedy = without_empty_columns(columns, evidence.gaps, rows, table.names)
    if evidence.missing in ("mean", "iterative") and mostly_gaps:
        shares = listed((f"{quoted(columns[j])} ({evidence.gaps[j] / rows:.0%})" for j in mostly_gaps), whole=True)
        seen = f"In {table.name}, over half of a column would be filled in: {shares}"
        yield FailedCheck("gaps", seen, remedy)
    left = rows - evidence.dropped
    if evidence.dropped > rows / 2 and 2 <= left <= len(columns):
        seen = (
            f"In {table.name}, {option('missing', 'drop')} would leave {left:,} of {rows:,} rows "
            f"for {len(columns):,} columns. The most gaps are in {gappiest(columns, evidence.gaps)}"
        )
        fill = f"Fill the gaps with {option('missing', 'mean')}, or leave columns out with {option('exclude')}"
        yield FailedCheck("gaps", seen, remedy or fill)


def without_empty_columns(columns: Sequence[str], gaps: Indices, rows: int, names: Sequence[str]) -> str:
    """The remedy for columns that are mostly gaps, or "" if there are none. `names` are all the table's columns."""
    mostly_gaps = list(compress(columns, gaps > rows / 2))
    if not mostly_gaps:
        return ""
    exclude = selection_option("exclude", mostly_gaps, names)
    if len(exclude) <= LONGEST_OPTION:
        return f"Leave the emptiest columns out with {exclude}"
    fullest = [columns[j] for j in np.argsort(gaps, kind="stable")[:EXAMPLES]]
    return (
        f"{len(mostly_gaps):,} columns are mostly gaps, and {np.count_nonzero(gaps == 0):,} have no gaps. "
        f"Choose those that you need, as in {selection_option('columns', fullest, names)}"
    )


def gappiest(columns: Sequence[str], gaps: Indices) -> str:
    worst = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    return listed((f"{shortened(columns[j], 60)} ({gaps[j]:,})" for j in worst), most=5, whole=True)
