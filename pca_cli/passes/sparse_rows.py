"""Decides when the rows of a sparse table can stay sparse, and applies the steps to such rows."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.step import Step
from pca_cli.core.summary.sparse import Sparse, with_entries
from pca_cli.settings.checks import require
from pca_cli.settings.fitting import FitSettings
from pca_cli.tables.blocks import Block
from pca_cli.tables.table import Table
from pca_cli.wording import option

MAX_DENSE_COLUMNS = 3000  # sparse rows with more columns than this stay sparse
MAX_DENSE_CELLS = 2**26  # a wider table may still be made dense if it has no more cells than this


def can_stay_sparse(table: Table, preparation: Preparation) -> bool:
    """Return True if the table is sparse and the preparation keeps its zeros.

    The rows become dense if an analysed column is an annotation, or comes from --set or --meta.
    """
    if not table.schema.is_sparse or not preparation.keeps_zeros:
        return False
    return set(table.columns_to_examine()).isdisjoint(preparation.inputs)


def is_too_wide(preparation: Preparation) -> bool:
    """Return True if sparse rows have too many columns to be made dense after the steps."""
    return len(preparation.columns) > MAX_DENSE_COLUMNS


def refuse_what_needs_dense_rows(
    table: Table, preparation: Preparation, steps: Sequence[Step], fitting: FitSettings
) -> None:
    """Stop if a step or an option would make a large sparse table dense."""
    rows = table.outline.likely_rows
    d = len(preparation.inputs)
    if not table.schema.is_sparse or d <= MAX_DENSE_COLUMNS or rows * d <= MAX_DENSE_CELLS:
        return
    needs = {
        **{f"The step {step.name}": not step.keeps_zeros for step in steps},
        option("missing", fitting.missing): fitting.missing != "error",
        option("categorical"): fitting.categorical,
        option("row_weights"): fitting.row_weights,
        option("robust"): fitting.robust,
        option("updatable"): fitting.updatable,
    }
    for feature, is_given in needs.items():
        require(
            not is_given,
            f"{feature} would make this sparse table of {rows:,} × {d:,} dense. "
            f"Leave it out, or choose up to {MAX_DENSE_COLUMNS:,} {option('columns')}.",
        )


def prepared_entries(block: Block, preparation: Preparation) -> Sparse:
    """Apply the steps to the stored entries of a sparse block.

    If a step cannot take a row, that row is prepared as a dense row, which raises the usual error.
    """
    rows = block.sparse
    for step in preparation.steps:
        totals = rows.sum(axis=1) if step.is_row_wise else np.ones(len(block))
        refused = step.refused_cells(rows.data)
        if refused is not None and refused.any():
            preparation.apply(block.dense_row(preparation.inputs, block.row_of_entry(int(refused.argmax()))))
        if not totals.all():
            preparation.apply(block.dense_row(preparation.inputs, int(np.argmax(totals == 0))))
        total_of_each_entry = np.repeat(totals, np.diff(rows.indptr)) if step.is_row_wise else totals
        rows = with_entries(rows, step.apply_to_entries(rows.data, total_of_each_entry))
    return rows if preparation.kept_inputs is None else rows[:, preparation.kept_inputs]
