"""The doubts that a table can raise. Each is a function from the evidence to any doubts."""

from collections.abc import Callable, Iterator

from pca_cli.tables.doubts.doubt import Doubt
from pca_cli.tables.doubts.evidence import HeadEvidence, PassEvidence
from pca_cli.tables.doubts.gaps import gap_doubts
from pca_cli.tables.doubts.labelled_codes import labelled_code_doubts
from pca_cli.tables.doubts.matrix import matrix_doubts
from pca_cli.tables.doubts.minus_one import minus_one_doubts
from pca_cli.tables.doubts.nines import nines_doubts
from pca_cli.tables.doubts.orientation import orientation_doubts
from pca_cli.tables.doubts.stacked_units import stacked_unit_doubts


def _doubts_of_the_table_itself(evidence: PassEvidence) -> Iterator[Doubt]:
    return evidence.table.doubts(evidence.notes, evidence.analysed)


HEAD_DOUBTS: tuple[Callable[[HeadEvidence], Iterator[Doubt]], ...] = (orientation_doubts, matrix_doubts)
PASS_DOUBTS: tuple[Callable[[PassEvidence], Iterator[Doubt]], ...] = (
    nines_doubts,
    labelled_code_doubts,
    minus_one_doubts,
    _doubts_of_the_table_itself,
    stacked_unit_doubts,
    gap_doubts,
)


def doubts_of_head(evidence: HeadEvidence) -> list[Doubt]:
    judges = () if evidence.table.outline.is_grouped or evidence.table.schema.is_sparse else HEAD_DOUBTS
    return [doubt for judge in judges for doubt in judge(evidence)]


def doubts_of_pass(evidence: PassEvidence) -> list[Doubt]:
    judges = (gap_doubts,) if evidence.table.outline.is_grouped or evidence.table.schema.is_sparse else PASS_DOUBTS
    return [doubt for judge in judges for doubt in judge(evidence)]
