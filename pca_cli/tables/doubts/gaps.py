"""So many gaps that filling them, or dropping their rows, would decide the answer."""

from collections.abc import Iterator, Sequence

import numpy as np

from pca_cli.core.arrays import Indices
from pca_cli.tables.doubts.doubt import Doubt
from pca_cli.tables.doubts.evidence import PassEvidence
from pca_cli.tables.names import selection_option
from pca_cli.wording import listed, option, quoted, shortened


def gap_doubts(evidence: PassEvidence) -> Iterator[Doubt]:
    if evidence.is_new:
        return
    table = evidence.table
    columns = evidence.analysed
    rows = evidence.rows
    mostly_gaps = np.flatnonzero(evidence.gaps > rows / 2).tolist()
    exclude = selection_option("exclude", [columns[j] for j in mostly_gaps], table.names)
    if evidence.missing in ("mean", "iterative") and mostly_gaps:
        shares = listed((f"{quoted(columns[j])} ({evidence.gaps[j] / rows:.0%})" for j in mostly_gaps), whole=True)
        seen = f"In {table.name}, over half of a column would be filled in: {shares}"
        yield Doubt("gaps", seen, f"Leave that out with {exclude}")
    left = rows - evidence.dropped
    if evidence.dropped > rows / 2 and 2 <= left <= len(columns):
        seen = (
            f"In {table.name}, {option('missing', 'drop')} would leave {left:,} of {rows:,} rows "
            f"for {len(columns):,} columns. The most gaps are in {gappiest(columns, evidence.gaps)}"
        )
        fill = f"fill the gaps with {option('missing', 'mean')}"
        yield Doubt("gaps", seen, f"Leave columns out with {exclude if mostly_gaps else option('exclude')}, or {fill}")


def gappiest(columns: Sequence[str], gaps: Indices) -> str:
    worst = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    return listed((f"{shortened(columns[j], 60)} ({gaps[j]:,})" for j in worst), most=5, whole=True)
