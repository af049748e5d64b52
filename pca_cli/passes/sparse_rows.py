"""The intake of sparse rows, for as long as the steps keep zeros."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli.core.steps.preparation import Preparation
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
    rows = block.sparse
    d = rows.shape[1]
    low = rows.data.min(initial=0)
    high = rows.data.max(initial=0)
    if not -LARGEST_VALUE <= low <= high <= LARGEST_VALUE:
        checked_cells(_row_of_entry(block, preparation.inputs, np.argmin(np.abs(rows.data) <= LARGEST_VALUE)), rules)
    tally = Tally(len(block), 0, np.zeros(d, np.intp), int((rows.data[:10_000] % 1 > 0).sum()))
    extremes = Extremes(np.full(d, low), np.full(d, high), {})
    for step in preparation.steps:
        totals = rows.sum(axis=1) if step.is_row_wise else np.ones(len(block))
        refused = step.refused_cells(rows.data)
        if (refused is not None and refused.any()) or not totals.all():
            entry = np.argmax(refused) if refused is not None and refused.any() else None
            preparation.apply(_row_of_entry(block, preparation.inputs, entry, int(np.argmin(totals != 0))))
        spread = np.repeat(totals, np.diff(rows.indptr)) if step.is_row_wise else totals
        rows = type(rows)((step.of_entries(rows.data, spread), rows.indices, rows.indptr), shape=rows.shape)
    if preparation.kept_inputs is not None:
        rows = rows[:, preparation.kept_inputs]
    prepared = replace(block, sparse=rows)
    if is_made_dense:
        prepared = replace(block, sparse=None).with_values(preparation.columns, rows.toarray()).in_storage_order()
    return prepared.noting(tally, extremes, NO_LOSSES)


def _row_of_entry(block: Block, columns: Sequence[str], entry: Any, otherwise: int = 0) -> Block:
    """One row made dense, so that the usual checks can name its fault."""
    row = otherwise if entry is None else int(np.searchsorted(block.sparse.indptr, entry, "right")) - 1
    alone = block.take(np.arange(len(block)) == row)
    return alone.with_values(columns, alone.sparse.toarray())
