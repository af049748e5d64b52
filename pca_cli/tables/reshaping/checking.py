"""A table whose cells are checked, with the notes from which the checks of the whole table are judged."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from pca_cli.core.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Block, Part, Request, changing_each_block
from pca_cli.tables.cells.checks import CellRules, checked_cells
from pca_cli.tables.cells.numbers import LARGEST_VALUE
from pca_cli.tables.cells.units import Units
from pca_cli.tables.checks.labelled_codes import noting_labelled_codes
from pca_cli.tables.checks.minus_one import MinusOnes
from pca_cli.tables.checks.nines import Extremes
from pca_cli.tables.checks.stacked_units import key_with_units, noting_units
from pca_cli.tables.columns.column import Column
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Sum, replace
from pca_cli.wording import option, quoted


class Tally(Sum):
    rows: int
    empty_rows: int  # of delimiters alone, which are not among the `rows`
    gaps: Indices  # in each column
    fractions: int  # among the first cells of each block

    @classmethod
    def of(cls, block: Block) -> "Tally":
        gaps = np.isnan(block.values).sum(axis=0) if block.has_gaps else np.zeros(len(block.columns), np.intp)
        first_rows = block.values[:4]
        return cls(len(block), len(block.empty_rows), gaps, int((np.floor(first_rows) < first_rows).sum()))


class Losses(Sum):
    """What the preparation could not give."""

    dropped: int  # rows
    category_gaps: Indices  # in each column of categories
    unseen: Counter[str]  # some levels that a model does not know


NO_LOSSES = Losses(0, np.zeros(0, np.intp), Counter())


class Checked(Reshape):
    def __init__(self, source: Table, rules: CellRules) -> None:
        super().__init__(source)
        may_hold_notes = source.outline.has_layout and not source.outline.is_grouped
        self._rules = replace(rules, first_column=source.names[0], may_hold_notes=may_hold_notes)

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        analysed = {*request.numeric, *request.sparse} if self.columns_with_given_types() else ()
        given = {name: self.column(name) for name in self.columns_with_given_types() if name not in analysed}
        given = {name: column for name, column in given.items() if not column.is_categorical}  # in which any cell fits
        request = replace(request.with_others(given), expects_gaps=self._rules.allows_gaps)
        key = key_with_units(self)
        parts = self.source.parts(request.with_others([key]) if key else request, run)
        parts = noting_labelled_codes(
            changing_each_block(parts, partial(noting_units, key)) if key else parts, self.schema
        )
        return changing_each_block(parts, partial(_check, self._rules, given, request.sparse))


def _check(rules: CellRules, given: dict[str, Column], sparse_columns: Sequence[str], block: Block) -> Block:
    for name, column in given.items():
        _require_given_type(block, name, column)
    if block.sparse is not None:
        return _checked_entries(block, sparse_columns, rules)
    block = checked_cells(block, rules)
    return block.noting(Tally.of(block), Extremes.of(block), MinusOnes.of(block), Units.of(block))


def _require_given_type(block: Block, name: str, column: Column) -> None:
    cells = block.cells[name]
    readings = list(cells.times.values()) if column.type == "time" else [cells.numbers_or_truths]
    misfits = np.isinf(readings).all(axis=0)
    if misfits.any():
        row = int(misfits.argmax())
        raise PcaError(
            f"{block.place(row, name)}: {quoted(cells.text_at(row))} is not a {column.type}, "
            f"as {option('type')} says it is. Correct it, or mark it as missing with {option('na')}."
        )


def _checked_entries(block: Block, columns: Sequence[str], rules: CellRules) -> Block:
    """For sparse rows, whose notes are of all the columns together."""
    entries = block.sparse.data
    low = entries.min(initial=0)
    high = entries.max(initial=0)
    if not -LARGEST_VALUE <= low <= high <= LARGEST_VALUE:
        is_sound = np.abs(entries) <= LARGEST_VALUE
        checked_cells(block.dense_row(columns, block.row_of_entry(int(is_sound.argmin()))), rules)
    d = len(columns)
    tally = Tally(len(block), 0, np.zeros(d, np.intp), int(np.count_nonzero(entries[:10_000] % 1)))
    return block.noting(tally, Extremes(np.full(d, low), np.full(d, high), {}), Units({}, ()))
