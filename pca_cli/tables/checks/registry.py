"""The lists of checks. Each check is a function that takes the evidence and yields a `FailedCheck` for each problem."""

from collections.abc import Callable, Iterator

from pca_cli.tables.checks.evidence import HeadEvidence, PassEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.checks.gaps import check_gaps
from pca_cli.tables.checks.labelled_codes import check_labelled_codes
from pca_cli.tables.checks.matrix import check_for_matrix
from pca_cli.tables.checks.minus_one import check_minus_ones
from pca_cli.tables.checks.nines import check_missing_codes
from pca_cli.tables.checks.orientation import check_orientation
from pca_cli.tables.checks.stacked_units import check_stacked_units


def _check_table_notes(evidence: PassEvidence) -> Iterator[FailedCheck]:
    """Run the checks that belong to the table and its reshapes, such as the check for rows of totals."""
    return evidence.table.failed_checks(evidence.notes, evidence.analysed)


FIRST_ROWS_CHECKS: tuple[Callable[[HeadEvidence], Iterator[FailedCheck]], ...] = (check_orientation, check_for_matrix)
ALL_ROWS_CHECKS: tuple[Callable[[PassEvidence], Iterator[FailedCheck]], ...] = (
    check_missing_codes,
    check_labelled_codes,
    check_minus_ones,
    _check_table_notes,
    check_stacked_units,
    check_gaps,
)


def check_first_rows(evidence: HeadEvidence) -> list[FailedCheck]:
    """Run the checks that need only the first rows. Grouped and sparse tables are not checked."""
    checks = () if evidence.table.outline.is_grouped or evidence.table.schema.is_sparse else FIRST_ROWS_CHECKS
    return [failed_check for check in checks for failed_check in check(evidence)]


def check_all_rows(evidence: PassEvidence) -> list[FailedCheck]:
    """Run the checks that need a whole pass. Grouped and sparse tables are checked only for missing values."""
    checks = (check_gaps,) if evidence.table.outline.is_grouped or evidence.table.schema.is_sparse else ALL_ROWS_CHECKS
    return [failed_check for check in checks for failed_check in check(evidence)]
