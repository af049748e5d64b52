"""The passes of a fit: they settle which columns are analysed, let the steps learn, and sum up the rows."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.step import Step
from pca_cli.core.summary.covariance import most_variable
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.passes.intake import Facts, Intake, read_rows
from pca_cli.passes.learning import with_steps_learned
from pca_cli.passes.roles import ColumnRoles
from pca_cli.passes.summing import Gathered, sum_up
from pca_cli.settings.fitting import Fitting
from pca_cli.settings.reading import Conventions
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.units import Units
from pca_cli.tables.doubts.doubt import stop_for
from pca_cli.tables.doubts.gaps import gap_doubts, gappiest
from pca_cli.tables.doubts.registry import doubts_of_head, doubts_of_pass
from pca_cli.tables.reshaping.screening import Profiles
from pca_cli.tables.scan import Outcome, add_up
from pca_cli.tables.table import Table
from pca_cli.values import Value, replace
from pca_cli.wording import counted, quoted


class Summarised(Value):
    columns: ColumnRoles
    preparation: Preparation
    facts: Facts
    conventions: Conventions


def summarise(guessed: ColumnRoles, fitting: Fitting, steps: Sequence[Step], keep: bool) -> tuple[Summarised, Gathered]:
    """One pass, unless something must be known of all the rows before any can be summed up."""
    dataset = guessed.dataset
    if any(step.is_for_spectra for step in steps):
        guessed = guessed.with_only_wavelengths()
    steps = [step.for_columns(guessed.analysed) for step in steps]
    must_learn = bool(guessed.categorical) or any(step.is_learned for step in steps)
    # Only the top columns may cost a row its place, so they must be known before any row is dropped.
    ranks_first = fitting.top is not None and fitting.missing == "drop" and not any(step.is_row_wise for step in steps)
    # A guess about the columns is seldom overturned, so for that only a pipe is worth keeping.
    keep = keep or must_learn or ranks_first or (guessed.may_change and dataset.table.outline.size is None)
    preparation = Preparation(
        inputs=guessed.analysed,
        steps=() if must_learn else tuple(steps),
        missing="mean" if ranks_first else fitting.missing,
        row_weights=guessed.row_weights,
    )
    intake = Intake(preparation, text=guessed.categorical, reads_truth=bool(fitting.columns))
    columns, intake, outcome = _settle(guessed, intake, fitting, keep, sums_up=not must_learn)
    conventions = _conventions(columns, outcome.notes[Units].settled(intake.preparation.inputs))
    if must_learn:
        intake = with_steps_learned(dataset, intake, steps, columns.categorical)
        outcome = sum_up(dataset, intake, fitting, keep)
        evidence = Facts(outcome.notes).evidence(dataset.table, replace(intake.preparation, missing=fitting.missing))
        stop_for(gap_doubts(evidence), dataset.reading.accept)
    if ranks_first:
        intake = replace(intake, preparation=_with_top_columns(intake.preparation, outcome, fitting))
        outcome = sum_up(dataset, intake, fitting, keep)
    facts = Facts(outcome.notes)
    _require_two_rows(dataset.table, facts, intake.preparation.sources)
    if isinstance(outcome.total, Summary) and len(outcome.total) < 2:
        raise PcaError(
            f"Fewer than two rows have a weight above 0 in {quoted(columns.row_weights or '')}. PCA needs two."
        )
    return Summarised(columns, intake.preparation, facts, conventions), outcome.total


def _settle(
    guessed: ColumnRoles, intake: Intake, fitting: Fitting, keep: bool, sums_up: bool
) -> tuple[ColumnRoles, Intake, Outcome[Gathered]]:
    """The pass that settles the columns and the doubts; again, if the head misled."""
    dataset = guessed.dataset
    table = dataset.table

    def read(intake: Intake) -> Outcome[Gathered]:
        return sum_up(dataset, intake, fitting, keep) if sums_up else read_rows(dataset, intake, _nothing, add_up, keep)

    head_doubts = doubts_of_head(guessed.head_evidence)
    try:
        outcome = read(replace(intake, profiled=guessed.watched))
        columns = guessed.settled((outcome.notes.get(Profiles) or Profiles({})).by_name)
        if columns.analysed != guessed.analysed:
            steps = tuple(step.for_columns(columns.analysed) for step in intake.preparation.steps)
            intake = replace(intake, preparation=replace(intake.preparation, inputs=columns.analysed, steps=steps))
            outcome = read(intake)
    except PcaError:
        stop_for(head_doubts, dataset.reading.accept)  # a table that is not what it seems explains its faults
        raise
    table.tell(outcome.notes)
    facts = Facts(outcome.notes)
    evidence = facts.evidence(table, replace(intake.preparation, missing=fitting.missing))
    stop_for([*head_doubts, *doubts_of_pass(evidence)], dataset.reading.accept)
    _require_two_rows(table, facts, intake.preparation.inputs)
    columns.require_two()
    return columns, intake, outcome


def _nothing(block: Block) -> Summary:
    return Summary()


def _with_top_columns(preparation: Preparation, filled: Outcome[Gathered], fitting: Fitting) -> Preparation:
    """`filled` is of rows whose gaps hold the mean, so each variance is taken back to the cells that were there."""
    facts = Facts(filled.notes)
    cells_seen = facts.rows - facts.gaps
    variances = cast(Summary, filled.total).covariance().variances / np.maximum(cells_seen - 1, 1)
    return replace(preparation.with_top(most_variable(variances, fitting.top)), missing=fitting.missing)


def _conventions(columns: ColumnRoles, units: dict[str, str]) -> Conventions:
    reading = columns.dataset.reading
    files = columns.dataset.files
    return Conventions(
        na=reading.na,
        transpose=reading.transpose,
        decimal_comma=any(file.outline.numbers.decimal == "," for file in files.files()),
        units=units,
        below_limit=reading.below_limit,
        accepted=tuple(doubt for doubt in reading.accept if doubt not in ("repeats", "drift")),  # of one run alone
        nameless_width=None if files.schema.has_header else len(files.names),
    )


def _require_two_rows(table: Table, facts: Facts, columns: Sequence[str]) -> None:
    rows = facts.rows - facts.dropped
    if rows >= 2:
        return
    problem = f"{table.name} has {counted(rows, 'row')} of data, and PCA needs two."
    if facts.dropped:
        raise PcaError(
            f"{problem} {facts.dropped:,} were dropped for missing cells in {gappiest(columns, facts.gaps)}. "
            "Leave those columns out with --exclude, or use --missing mean."
        )
    raise PcaError(f"{problem} It was read as: {table.outline.description}. Check --skip-rows and --no-header.")
