"""The passes of a fit: they let the steps learn, and sum up the rows."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np

from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.step import Step
from pca_cli.core.summary.covariance import most_variable
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.passes import sparse_fits
from pca_cli.passes.intake import Facts, Intake
from pca_cli.passes.learning import with_steps_learned
from pca_cli.passes.roles import ColumnRoles
from pca_cli.passes.settling import Settling
from pca_cli.passes.summing import Gathered, sum_up
from pca_cli.settings.fitting import Fitting
from pca_cli.settings.reading import Conventions
from pca_cli.tables.doubts.doubt import stop_for
from pca_cli.tables.doubts.gaps import gap_doubts
from pca_cli.tables.scan import Outcome
from pca_cli.values import Value, replace
from pca_cli.wording import quoted


class Summarised(Value):
    columns: ColumnRoles
    preparation: Preparation
    facts: Facts
    conventions: Conventions


def summarise(guessed: ColumnRoles, fitting: Fitting, steps: Sequence[Step], keep: bool) -> tuple[Summarised, Gathered]:
    """One pass, unless something must be known of all the rows before any can be summed up."""
    if any(step.is_for_spectra for step in steps):
        guessed = guessed.with_only_wavelengths()
    # A guess about the columns is seldom overturned, so for that only a pipe is worth keeping.
    keep = keep or (guessed.may_change and guessed.dataset.table.outline.size is None)
    return Settling.run(guessed, fitting.missing, partial(_summarise, fitting, steps, keep))


def _summarise(fitting: Fitting, steps: Sequence[Step], keep: bool, settling: Settling) -> tuple[Summarised, Gathered]:
    columns = settling.columns
    dataset = columns.dataset
    # Only the top columns may cost a row its place, so they must be known before any row is dropped.
    ranks_first = fitting.top is not None and fitting.missing == "drop" and not any(step.is_row_wise for step in steps)
    missing = "mean" if ranks_first else fitting.missing
    preparation = Preparation(columns.analysed, missing=missing, row_weights=columns.row_weights)
    intake = Intake(preparation, reads_truth=bool(fitting.columns))
    is_sparse = dataset.table.schema.is_sparse
    if is_sparse:
        sparse_fits.refuse_what_needs_dense_rows(settling, steps, fitting)
    intake = with_steps_learned(settling, intake, steps)
    if is_sparse:
        intake = sparse_fits.with_sparse_top(settling, intake, fitting)
        if sparse_fits.stays_sparse(settling, intake, fitting):
            held = sparse_fits.held_sparse(settling, intake, keep)
            return Summarised(
                settling.columns, intake.preparation, Facts(held.notes), _conventions(settling)
            ), held.total
    read = partial(sum_up, dataset, fitting=fitting, keep=keep or ranks_first)
    outcome = settling.read(intake, read)
    if columns.categorical:  # whose gaps the first pass did not know
        evidence = Facts(outcome.notes).evidence(dataset.table, replace(intake.preparation, missing=fitting.missing))
        stop_for(gap_doubts(evidence), dataset.reading.accept)
    if ranks_first:
        intake = replace(intake, preparation=_with_top_columns(intake.preparation, outcome, fitting))
        outcome = read(intake)
    facts = Facts(outcome.notes)
    settling.require_two_rows(facts, intake)
    if isinstance(outcome.total, Summary) and len(outcome.total) < 2:
        weights = quoted(columns.row_weights or "")
        raise PcaError(f"Fewer than two rows have a weight above 0 in {weights}. PCA needs two.")
    return Summarised(settling.columns, intake.preparation, facts, _conventions(settling)), outcome.total


def _with_top_columns(preparation: Preparation, filled: Outcome[Gathered], fitting: Fitting) -> Preparation:
    """`filled` is of rows whose gaps hold the mean, so each variance is taken back to the cells that were there."""
    facts = Facts(filled.notes)
    cells_seen = facts.rows - facts.gaps
    variances = cast(Summary, filled.total).covariance().variances / np.maximum(cells_seen - 1, 1)
    return replace(preparation.with_top(most_variable(variances, fitting.top)), missing=fitting.missing)


def _conventions(settling: Settling) -> Conventions:
    reading = settling.columns.dataset.reading
    files = settling.columns.dataset.files
    return Conventions(
        na=reading.na,
        transpose=reading.transpose,
        decimal_comma=any(file.outline.numbers.decimal == "," for file in files.files()),
        units=settling.units,
        below_limit=reading.below_limit,
        accepted=tuple(doubt for doubt in reading.accept if doubt not in ("repeats", "drift")),  # of one run alone
        nameless_width=None if files.schema.has_header else len(files.names),
    )
