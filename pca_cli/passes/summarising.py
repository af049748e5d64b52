"""The passes of a fit: they settle which columns are analysed, and sum up their rows."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeVar, cast

import numpy as np

from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.step import Step
from pca_cli.core.summary.covariance import most_variable
from pca_cli.core.summary.summary import Summary, rows_to_hold
from pca_cli.errors import PcaError
from pca_cli.passes.columns import Columns
from pca_cli.passes.learning import learned
from pca_cli.passes.rows import Intake, Outcome, fitted_rows, read_rows
from pca_cli.running.machine import require_memory
from pca_cli.running.threads import Threads
from pca_cli.settings import DEFAULT_K, Conventions, Fitting
from pca_cli.tables.blocks import Block
from pca_cli.tables.doubts import registry as doubts
from pca_cli.tables.doubts.doubt import stop_for
from pca_cli.tables.facts import Facts
from pca_cli.tables.scan import add_up
from pca_cli.tables.table import Table
from pca_cli.values import Value, replace
from pca_cli.wording import counted, quoted

FOLDING_MEMORY = 1e9  # bytes for the batches that threads are folding at one time

Gathered = Summary | list[Block]  # the rows themselves, where a method needs them
Piece = TypeVar("Piece", Summary, Block)


class Summarised(Value):
    columns: Columns
    preparation: Preparation
    facts: Facts
    units: dict[str, str]

    @property
    def conventions(self) -> Conventions:
        reading = self.columns.table.reading
        file = self.columns.table.first
        return Conventions(
            na=reading.na,
            transpose=reading.transpose,
            decimal_comma=file.numbers.decimal == ",",
            units=self.units,
            below_limit=reading.below_limit,
            accepted=reading.accept,
            nameless_width=None if file.has_header else len(file.names),
        )


def summarise(
    table: Table, fitting: Fitting, steps: Sequence[Step], key: str | None, keep: bool
) -> tuple[Summarised, Gathered]:
    """One pass, unless something must be known of all the rows before any can be summed up."""
    guessed = Columns.from_head(table, fitting, key)
    must_learn = bool(guessed.categorical) or any(step.is_learned for step in steps)
    # Only the top columns may cost a row its place, so they must be known before any row is dropped.
    ranks_first = fitting.top is not None and fitting.missing == "drop" and not any(step.is_row_wise for step in steps)
    policy = "mean" if ranks_first else fitting.missing
    ready = () if must_learn else tuple(steps)
    preparation = Preparation(guessed.analysed, ready, policy, row_weights=guessed.row_weights)
    # A guess about the columns is seldom overturned, so for that only a pipe is worth keeping.
    keep = keep or must_learn or ranks_first or (guessed.may_change and table.size is None)
    columns, preparation, outcome = _settle(guessed, preparation, fitting, keep, sums_up=not must_learn)
    units = outcome.facts.units.settled(preparation.inputs)
    if must_learn:
        preparation = learned(columns, preparation, steps)
        outcome = sum_up(table, columns.intake(preparation), fitting, keep)
        stop_for(doubts.of_gaps(table, outcome.facts, preparation.sources, fitting.missing), table.reading.accept)
    if ranks_first:
        cells_seen = outcome.facts.rows - outcome.facts.gaps
        variances = cast(Summary, outcome.total).covariance().variances / np.maximum(cells_seen - 1, 1)
        preparation = replace(preparation.with_top(most_variable(variances, fitting.top)), missing=fitting.missing)
        outcome = sum_up(table, columns.intake(preparation), fitting, keep)
    _require_two_rows(table, outcome.facts, preparation.sources)
    if isinstance(outcome.total, Summary) and len(outcome.total) < 2:
        weights = quoted(columns.row_weights or "")
        raise PcaError(f"Fewer than two rows have a weight above 0 in {weights}. PCA needs two.")
    return Summarised(columns, preparation, outcome.facts, units), outcome.total


def _settle(
    guessed: Columns, preparation: Preparation, fitting: Fitting, keep: bool, sums_up: bool
) -> tuple[Columns, Preparation, Outcome[Gathered]]:
    """The pass that settles the columns and the doubts; again, if the head misled."""
    table = guessed.table
    accepted = guessed.table.reading.accept

    def read(intake: Intake) -> Outcome[Gathered]:
        return sum_up(table, intake, fitting, keep) if sums_up else read_rows(table, intake, _nothing, add_up, keep)

    first_doubts = list(doubts.of_the_head(table, guessed.analysed, guessed.carried))
    try:
        outcome = read(guessed.intake(preparation, guessed.watched))
        columns = guessed.settled(outcome.facts.profiles)
        if columns.analysed != guessed.analysed:
            preparation = replace(preparation, inputs=columns.analysed)
            outcome = read(columns.intake(preparation))
    except PcaError:
        stop_for(first_doubts, accepted)  # a table that is not what it seems explains its faults
        raise
    facts = outcome.facts
    inputs = preparation.inputs
    columns.intake(preparation).screen.tell(facts.screened)
    gap_doubts = doubts.of_gaps(table, facts, inputs, fitting.missing)
    stop_for([*first_doubts, *doubts.of_rows(table, facts, inputs), *gap_doubts], accepted)
    _require_two_rows(table, facts, inputs)
    columns.require_two()
    return columns, preparation, outcome


def _nothing(block: Block) -> Summary:
    return Summary()


def sum_up(table: Table, intake: Intake, fitting: Fitting, keep: bool = False) -> Outcome[Gathered]:
    d = len(intake.preparation.columns)
    _require_room(table.likely_rows, d, fitting)
    if fitting.holds_rows:
        return read_rows(table, intake, partial(fitted_rows, fitting.missing), partial(_hold, d, fitting), keep)
    folders = 1 if table.reading.scheduler else int(FOLDING_MEMORY / (8 * _folding_cells(d, fitting) + 1))
    gather = partial(_add_up, d, fitting, Threads(max(1, min(table.threads.count, folders))))
    return read_rows(table, intake, partial(_summary, intake.preparation.missing), gather, keep)


def _summary(policy: str, block: Block) -> Summary:
    block = fitted_rows(policy, block)
    return Summary.of(block.values, block.row_weights, fill_gaps=policy == "mean")


def _add_up(d: int, fitting: Fitting, threads: Threads, summaries: Iterator[Summary], share: int) -> Gathered:
    return Summary.total(_while_there_is_room(summaries, d, fitting), threads)


def _hold(d: int, fitting: Fitting, blocks: Iterator[Block], share: int) -> Gathered:
    return list(_while_there_is_room(blocks, d, fitting))


def _while_there_is_room(pieces: Iterator[Piece], d: int, fitting: Fitting) -> Iterator[Piece]:
    rows = 0
    for piece in pieces:
        rows = rows + len(piece)
        _require_room(rows, d, fitting)
        yield piece


def _folding_cells(d: int, fitting: Fitting) -> int:
    width = 2 * d if fitting.missing == "mean" else d
    return (2 * rows_to_hold(width) + 3 * width) * width


def _require_room(rows: int, d: int, fitting: Fitting) -> None:
    """Count the arrays that are alive at the peak of a fit."""
    width = 2 * d if fitting.missing == "mean" else d
    if fitting.holds_rows:
        cells = 7 * rows * d
        remedy = "--robust and --missing iterative hold all rows; do without, or use fewer columns."
    else:
        cells = 2 * rows * width if rows <= rows_to_hold(width) else _folding_cells(d, fitting)
        remedy = "Choose fewer --columns, or use a larger machine."
    k = min(fitting.k if isinstance(fitting.k, int) else DEFAULT_K, rows, d)
    ascent = d * (15 * min(k + 4, 48) + 4 * k)
    require_memory(8 * (cells + ascent), f"Fitting {rows:,} rows of {d:,} columns", remedy)


def _require_two_rows(table: Table, facts: Facts, columns: Sequence[str]) -> None:
    rows = facts.rows - facts.dropped
    if rows >= 2:
        return
    problem = f"{table.name} has {counted(rows, 'row')} of data, and PCA needs two."
    if facts.dropped:
        raise PcaError(
            f"{problem} {facts.dropped:,} were dropped for missing cells in {facts.gappiest(columns)}. "
            "Leave those columns out with --exclude, or use --missing mean."
        )
    raise PcaError(f"{problem} It was read as: {table.first.description}. Check --skip-rows and --no-header.")
