"""Runs the checks of a fit: those on the files before the rows are read, and those on the rows afterwards."""

from collections.abc import Sequence

from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.step import Step
from pca_cli.errors import PcaError
from pca_cli.passes.columns import ColumnRoles
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.preprocessing import PassCounts
from pca_cli.settings.fitting import FitSettings
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.cells.flags import may_have_unit
from pca_cli.tables.cells.units import Units
from pca_cli.tables.checks.counts import check_counts
from pca_cli.tables.checks.failed_check import stop_unless_accepted
from pca_cli.tables.checks.gaps import list_emptiest_columns, remedy_for_empty_columns
from pca_cli.tables.checks.registry import check_all_rows
from pca_cli.tables.checks.repeats import check_repeated_files
from pca_cli.tables.names import selection_option, type_option
from pca_cli.tables.stack import Stack
from pca_cli.wording import counted, option, quoted


def check_files(files: Stack, transforms: Sequence[Step], reading: ReadSettings) -> None:
    """Stop if a file is repeated, or if a transform for counts would be applied to values that are not counts."""
    stop_unless_accepted([*check_repeated_files(files), *check_counts(files, transforms)], reading.accept)


def check_flagged_columns(columns: ColumnRoles, fitting: FitSettings) -> None:
    """Stop if --accept flags would turn a column of labels, such as "5 d", into a measurement."""
    dataset = columns.dataset
    if "flags" not in dataset.reading.accept or fitting.columns:
        return
    typed_by_user = dataset.table.columns_with_given_types()
    schema = dataset.files.schema
    for name in dataset.files.known(columns.analysed):
        # A column that is stored as numbers has no flags, and formatting its cells would be slow.
        if name in typed_by_user or not schema.stored_as_text[schema.field(name)]:
            continue
        cells = dataset.files.head_of(name).texts
        if cells and all(may_have_unit(cell.strip()) for cell in cells):
            raise PcaError(
                f"Every cell of the column {quoted(name)} is like {quoted(cells[0])}, which may be a label or have a "
                f"unit. Leave it out with {selection_option('exclude', [name], dataset.table.names)}. "
                f"If it has flags, give {type_option([name], 'number')}."
            )


def check_fitted_rows(columns: ColumnRoles, preparation: Preparation, pass_counts: PassCounts) -> None:
    """Stop if the rows fail a check, fewer than two columns remain, or the units in a column conflict."""
    check_rows(columns.dataset, preparation, pass_counts)
    columns.require_at_least(2)
    pass_counts.notes[Units].require_consistent(preparation.inputs)


def check_rows(dataset: Dataset, preparation: Preparation, pass_counts: PassCounts) -> None:
    """Log what the reshapes did in a pass, and stop if the rows fail a check or are fewer than two."""
    table = dataset.table
    table.log_summary(pass_counts.notes)
    stop_unless_accepted(check_all_rows(pass_counts.evidence(table, preparation)), dataset.reading.accept)
    rows = pass_counts.rows - pass_counts.dropped
    if preparation.difference and rows == 2:
        raise PcaError(f"The two rows of {table.name} give one difference, and PCA needs two. Give more rows.")
    if rows >= 2:
        return
    problem = f"{table.name} has {counted(rows, 'row')} of data, and PCA needs two."
    if pass_counts.dropped:
        columns = list_emptiest_columns(preparation.sources, pass_counts.missing_counts)
        remedy = remedy_for_empty_columns(
            preparation.sources, pass_counts.missing_counts, pass_counts.rows, table.names
        )
        remedy = remedy or f"Impute the missing values with {option('missing', 'mean')}"
        raise PcaError(f"{problem} {pass_counts.dropped:,} were dropped for missing values in {columns}. {remedy}.")
    remedy = "Give more rows"
    if dataset.groups or dataset.reading.where:
        remedy = f"Check {option('by' if dataset.groups else 'where')}"
    elif table.outline.has_layout:
        remedy = f"Check {option('skip_rows')} and {option('header', False)}"
    raise PcaError(f"{problem} It was read as: {table.outline.description}. {remedy}.")
