"""Validate the cells of each block, and add the notes that the checks of the whole table need."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from pca_cli.core.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Block, Part, Request, map_blocks
from pca_cli.tables.cells.checks import CellRules, check_cells
from pca_cli.tables.cells.numbers import MAX_VALUE
from pca_cli.tables.cells.units import Units
from pca_cli.tables.checks.labelled_codes import note_labelled_codes
from pca_cli.tables.checks.minus_one import MinusOnes
from pca_cli.tables.checks.nines import Extremes
from pca_cli.tables.checks.stacked_units import find_column_with_units, note_units
from pca_cli.tables.columns.column import Column
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Sum, replace
from pca_cli.wording import option, quoted

FRACTION_SAMPLE_ROWS = 4  # fractions are counted in this many rows of each dense block
FRACTION_SAMPLE_ENTRIES = 10_000  # and in this many stored entries of each sparse block


class Tally(Sum):
    """A note that counts rows, missing values and fractional values."""

    rows: int
    empty_rows: int  # lines that hold only delimiters; `rows` does not count them
    missing_counts: Indices  # the number of missing values in each column
    fractions: int  # the number of values that are not whole, among the first cells of each block

    @classmethod
    def of(cls, block: Block) -> "Tally":
        missing_counts = np.isnan(block.values).sum(axis=0) if block.has_gaps else np.zeros(len(block.columns), np.intp)
        first_rows = block.values[:FRACTION_SAMPLE_ROWS]
        return cls(len(block), len(block.empty_rows), missing_counts, int((np.floor(first_rows) < first_rows).sum()))


class Losses(Sum):
    """A note of the rows and values that preprocessing could not use."""

    dropped: int  # the number of rows dropped
    category_gaps: Indices  # the number of missing values in each categorical column
    unseen: Counter[str]  # examples of category levels that did not occur in the fit


NO_LOSSES = Losses(0, np.zeros(0, np.intp), Counter())


class Checked(Reshape):
    """A table that raises an error at the first invalid cell, and adds notes about its values to each block."""

    def __init__(self, source: Table, rules: CellRules) -> None:
        super().__init__(source)
        self._rules = replace(rules, first_column=source.names[0], may_hold_notes=source.outline.has_layout)

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        analysed = {*request.numeric, *request.sparse} if self.columns_with_given_types() else ()
        typed_columns = {name: self.column(name) for name in self.columns_with_given_types() if name not in analysed}
        # Any cell is valid in a categorical column.
        typed_columns = {name: column for name, column in typed_columns.items() if not column.is_categorical}
        request = replace(request.with_others(typed_columns), expects_missing=self._rules.allows_missing)
        unit_column = find_column_with_units(self)
        parts = self.source.parts(request.with_others([unit_column]) if unit_column else request, run)
        if unit_column:
            parts = map_blocks(parts, partial(note_units, unit_column))
        parts = note_labelled_codes(parts, self.schema)
        return map_blocks(parts, partial(_check_block, self._rules, typed_columns, request.sparse))


def _check_block(
    rules: CellRules, typed_columns: dict[str, Column], sparse_columns: Sequence[str], block: Block
) -> Block:
    for name, column in typed_columns.items():
        _require_given_type(block, name, column)
    if block.sparse is not None:
        return _check_sparse_block(block, sparse_columns, rules)
    block = check_cells(block, rules)
    return block.with_notes(Tally.of(block), Extremes.of(block), MinusOnes.of(block), Units.of(block))


def _require_given_type(block: Block, name: str, column: Column) -> None:
    """Raise `PcaError` if a cell cannot be read as the type that --type gives its column."""
    cells = block.cells[name]
    readings = list(cells.times.values()) if column.type == "time" else [cells.numbers_or_truths]
    misfits = np.isinf(readings).all(axis=0)
    if misfits.any():
        row = int(misfits.argmax())
        raise PcaError(
            f"{block.place(row, name)}: {quoted(cells.text_at(row))} is not a {column.type}, "
            f"as {option('type')} says it is. Correct it, or mark it as missing with {option('na')}."
        )


def _check_sparse_block(block: Block, columns: Sequence[str], rules: CellRules) -> Block:
    """Check a sparse block. Its notes give every column the range of the whole block."""
    entries = block.sparse.data
    low = entries.min(initial=0)
    high = entries.max(initial=0)
    if not -MAX_VALUE <= low <= high <= MAX_VALUE:
        is_in_range = np.abs(entries) <= MAX_VALUE
        check_cells(block.dense_row(columns, block.row_of_entry(int(is_in_range.argmin()))), rules)
    d = len(columns)
    fractions = int(np.count_nonzero(entries[:FRACTION_SAMPLE_ENTRIES] % 1))
    tally = Tally(len(block), 0, np.zeros(d, np.intp), fractions)
    return block.with_notes(tally, Extremes(np.full(d, low), np.full(d, high), {}), Units({}, ()))
