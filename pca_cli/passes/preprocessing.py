"""The preprocessing of each block of rows, which is the same in every command and for dense and sparse rows."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

import numpy as np

from pca_cli.core.arrays import Indices, Vector
from pca_cli.core.gaps.filling import is_complete
from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from pca_cli.passes.sparse_rows import can_stay_sparse, is_too_wide, prepared_entries
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.tables.blocks import Block, Part, Request, map_blocks
from pca_cli.tables.cells.checks import CellRules
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.checking import NO_LOSSES, Losses, Tally
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Value, replace
from pca_cli.wording import quoted

# A row's weight must be 0, or lie between these bounds.
MIN_ROW_WEIGHT = 1e-20
MAX_ROW_WEIGHT = 1e20
MAX_UNSEEN_LEVELS = 10  # how many of a category's unknown levels are recorded for each block

Observer = Callable[[Block, Block], object]  # takes a block as read and as prepared, and returns a note on it


class Preprocessing(Value):
    """The `preparation` that a model stores, together with the settings of one pass."""

    preparation: Preparation
    others: Sequence[str] = ()  # further columns whose cells the pass needs
    is_new: bool = False  # True for new rows, whose columns the model has already chosen
    is_update: bool = False  # True in an update, where the model has also fixed the policy for missing values
    boolean_columns: Collection[str] | None = None  # where true and false are read as 1 and 0; None means everywhere
    is_robust: bool = False  # True in a robust fit, which cannot fill missing values
    weighs: bool = True  # whether to read the row weights, if the preparation has any
    observers: Sequence[Observer] = ()
    dense_width: int | None = None  # set if the pass accepts sparse rows: how many columns it may make dense

    @property
    def for_projecting(self) -> "Preprocessing":
        """The preprocessing for computing scores.

        Wide sparse rows stay sparse. Their T² and Q need a dense copy, so their blocks are kept short.
        """
        return replace(self, dense_width=len(self.preparation.columns) // 2) if is_too_wide(self.preparation) else self

    @property
    def weight_column(self) -> str | None:
        return self.preparation.row_weights if self.weighs else None

    @property
    def request(self) -> Request:
        needed = [*self.others, *self.preparation.needs, *filter(None, [self.weight_column])]
        return Request(self.preparation.inputs).with_others(needed)

    @property
    def cell_rules(self) -> CellRules:
        return CellRules(
            allows_missing=self.preparation.missing != "error",
            boolean_columns=self.boolean_columns,
            may_exclude=not self.is_new,
            may_choose_missing=not self.is_update,
            may_fill=not (self.preparation.is_row_wise or self.is_robust),
        )


class PassCounts(Value):
    """The notes of a pass, with the counts that the log and the checks use."""

    notes: Notes

    @property
    def rows(self) -> int:
        return self.notes[Tally].rows

    @property
    def dropped(self) -> int:
        return self.notes[Losses].dropped

    @property
    def missing_counts(self) -> Indices:
        """The number of missing values in each of the preparation's source columns."""
        return np.append(self.notes[Tally].missing_counts, self.notes[Losses].category_gaps)

    def evidence(self, table: Table, preparation: Preparation) -> PassEvidence:
        return PassEvidence(
            table, preparation.sources, self.notes, self.rows, self.dropped, self.missing_counts, preparation.missing
        )


class Prepared(Reshape):
    """The reshape that applies the preparation.

    Its blocks hold the columns to analyse, with missing values unfilled.
    """

    def __init__(self, source: Table, preprocessing: Preprocessing) -> None:
        super().__init__(source)
        self._preprocessing = preprocessing

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        preparation = self._preprocessing.preparation
        width = self._preprocessing.dense_width
        if can_stay_sparse(self.source, preparation):
            width = len(preparation.columns) if width is None else width
            request = replace(request, numeric=(), sparse=request.numeric, dense_width=width)
        return map_blocks(self.source.parts(request, run), partial(_prepare, self._preprocessing))


def fitted_rows(policy: MissingPolicy, block: Block) -> Block:
    """Return the rows that take part in a fit.

    Rows of weight 0 are left out, and so is the row that --diff leaves without a value. Incomplete rows are left out
    if the policy is "drop".
    """
    if block.is_undefined is not None:
        block = block.take(~block.is_undefined)
    if block.row_weights is not None:
        block = block.take(block.row_weights > 0)
    return block.take(is_complete(block.values)) if policy == "drop" else block


def _prepare(preprocessing: Preprocessing, block: Block) -> Block:
    preparation = preprocessing.preparation
    if preprocessing.weight_column:
        block = replace(block, row_weights=_row_weights(block, preprocessing.weight_column))
    if block.sparse is None:
        prepared = preparation.apply(block)
    elif preprocessing.dense_width is None:
        values = prepared_entries(block, preparation).toarray()
        prepared = block = replace(block, sparse=None).with_values(preparation.columns, values).in_storage_order()
    else:
        prepared = replace(block, sparse=prepared_entries(block, preparation))
    notes = (observe(block, prepared) for observe in preprocessing.observers)
    return prepared.with_notes(_count_losses(preprocessing, prepared), *notes)


def _count_losses(preprocessing: Preprocessing, block: Block) -> Losses:
    """Count a prepared block's dropped rows, its missing categories, and the levels that the fit did not see."""
    preparation = preprocessing.preparation
    categories = preparation.categories
    if not categories and preparation.missing != "drop":
        return NO_LOSSES
    last_indicators = np.cumsum([len(category.levels) for category in categories], dtype=np.intp) - 1
    indicators = block.values[:, len(block.columns) - preparation.indicator_count :]
    unseen: Counter[str] = Counter()
    if preprocessing.is_new and preparation.missing != "error":
        for category in categories:
            levels = category.unseen_levels(block)[:MAX_UNSEEN_LEVELS]
            unseen.update(f"{category.column}={level}" for level in levels)
    dropped = 0
    if preparation.missing == "drop":
        is_dropped = ~is_complete(block.values)
        if block.is_undefined is not None:
            is_dropped &= ~block.is_undefined
        if block.row_weights is not None:
            is_dropped &= block.row_weights > 0  # rows of weight 0 are left out in any case
        dropped = int(is_dropped.sum())
    return Losses(dropped, np.isnan(indicators[:, last_indicators]).sum(axis=0), unseen)


def _row_weights(block: Block, column: str) -> Vector:
    """Return the block's row weights, and stop at the first weight that is missing or out of range."""
    weights = block.cells[column].numbers
    is_valid = (weights == 0) | ((weights >= MIN_ROW_WEIGHT) & (weights <= MAX_ROW_WEIGHT))
    if is_valid.all():
        return weights
    row = int(is_valid.argmin())
    cell = block.cells[column].text_at(row)
    fault = "the weight is missing" if np.isnan(weights[row]) else f"{quoted(cell)} is not a valid weight"
    raise PcaError(
        f"{block.place(row, column)}: {fault}. "
        f"Give a number from {MIN_ROW_WEIGHT:g} to {MAX_ROW_WEIGHT:g}, or 0 to leave the row out."
    )
