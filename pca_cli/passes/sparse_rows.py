"""The intake of sparse rows, for as long as the steps keep zeros."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.summary.sparse import Sparse, with_entries
from pca_cli.tables.blocks import Block, Part, Request, changing_each_block
from pca_cli.tables.cells.checks import CellRules, checked_cells
from pca_cli.tables.cells.numbers import LARGEST_VALUE
from pca_cli.tables.doubts.nines import Extremes
from pca_cli.tables.reshaping.checking import NO_LOSSES, Tally
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import replace

WIDEST_DENSE = 3000  # columns; wider rows stay sparse


def can_stay_sparse(table: Table, preparation: Preparation) -> bool:
    """Not if an analysed column is an annotation, or comes from --set or --meta."""
    if not table.schema.is_sparse or not preparation.keeps_zeros:
        return False
    return {name for name, declared in table.schema.declared.items() if declared.role}.isdisjoint(preparation.inputs)


class SparselyPrepared(Reshape):
    """Its blocks have the prepared columns as their values, or as their sparse rows if those are too wide."""

    def __init__(self, source: Table, preparation: Preparation, rules: CellRules, dense_width: int | None) -> None:
        """`dense_width` is how many columns the work will make dense, if the rows are to stay sparse."""
        super().__init__(source)
        self._preparation = preparation
        self._rules = rules
        self._dense_width = dense_width

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        is_made_dense = self._dense_width is None
        width = len(self._preparation.columns) if self._dense_width is None else self._dense_width
        parts = self.source.parts(replace(request, numeric=(), sparse=request.numeric, dense_width=width), run)
        return changing_each_block(parts, partial(_prepare, self._preparation, self._rules, is_made_dense))


def _prepare(preparation: Preparation, rules: CellRules, is_made_dense: bool, block: Block) -> Block:
    notes = _checked_entries(block, preparation.inputs, rules)
    rows = _after_steps(block, preparation)
    if is_made_dense:
        prepared = replace(block, sparse=None).with_values(preparation.columns, rows.toarray()).in_storage_order()
    else:
        prepared = replace(block, sparse=rows)
    return prepared.noting(*notes, NO_LOSSES)


def _checked_entries(block: Block, columns: Sequence[str], rules: CellRules) -> tuple[Tally, Extremes]:
    entries = block.sparse.data
    low = entries.min(initial=0)
    high = entries.max(initial=0)
    if not -LARGEST_VALUE <= low <= high <= LARGEST_VALUE:
        is_sound = np.abs(entries) <= LARGEST_VALUE
        checked_cells(_dense_row(block, columns, _row_of_first(~is_sound, block.sparse)), rules)
    d = len(columns)
    fractions = np.count_nonzero(entries[:10_000] % 1)
    return Tally(len(block), 0, np.zeros(d, np.intp), int(fractions)), Extremes(np.full(d, low), np.full(d, high), {})


def _after_steps(block: Block, preparation: Preparation) -> Sparse:
    rows = block.sparse
    for step in preparation.steps:
        totals = rows.sum(axis=1) if step.is_row_wise else np.ones(len(block))
        refused = step.refused_cells(rows.data)
        if refused is not None and refused.any():
            preparation.apply(_dense_row(block, preparation.inputs, _row_of_first(refused, rows)))
        if not totals.all():
            preparation.apply(_dense_row(block, preparation.inputs, int(np.argmax(totals == 0))))
        total_of_each_entry = np.repeat(totals, np.diff(rows.indptr)) if step.is_row_wise else totals
        rows = with_entries(rows, step.of_entries(rows.data, total_of_each_entry))
    return rows if preparation.kept_inputs is None else rows[:, preparation.kept_inputs]


def _row_of_first(entries: Mask, rows: Sparse) -> int:
    return int(np.searchsorted(rows.indptr, entries.argmax(), "right")) - 1


def _dense_row(block: Block, columns: Sequence[str], row: int) -> Block:
    """One row made dense, so that the usual checks can name its fault."""
    alone = block.take(np.arange(len(block)) == row)
    return alone.with_values(columns, alone.sparse.toarray())
