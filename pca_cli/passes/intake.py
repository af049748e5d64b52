"""A table's rows as every command and every Python call meets them: checked, prepared and counted, in one way."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from pca_cli.core.arrays import Indices, Vector
from pca_cli.core.gaps.filling import is_complete
from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.sparse_rows import WIDEST_DENSE, SparselyPrepared, can_stay_sparse
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.tables.blocks import Block, Part, Request, changing_each_block
from pca_cli.tables.cells.checks import CellRules
from pca_cli.tables.doubts.evidence import PassEvidence
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.checking import NO_LOSSES, Checked, Losses, Tally
from pca_cli.tables.reshaping.slicing import Sliced
from pca_cli.tables.scan import Gather, Outcome, Result, Total, scan
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Value, replace
from pca_cli.wording import quoted

MANY_LEVELS = 20  # of categories, from which a block would grow too large
BLOCK_CELLS = 2**20
LIGHTEST_ROW = 1e-20
HEAVIEST_ROW = 1e20

Observer = Callable[[Block, Block], object]  # a note on a block, as it was read and as it is prepared


class Intake(Value):
    """What is done to each block before any work on it."""

    preparation: Preparation
    text: Sequence[str] = ()  # other columns that the work wants, as text
    profiled: Sequence[str] = ()
    is_new: bool = False  # to a model, which has settled the columns
    reads_truth: bool = True  # as 1 and 0, in columns that were chosen by name
    weighs: bool = True  # whether the rows' weights are wanted, if the preparation has any
    observers: Sequence[Observer] = ()
    dense_width: int | None = None  # if the work takes sparse rows: how many of their columns it may make dense

    @property
    def for_projecting(self) -> "Intake":
        """Wide sparse rows get their scores as they are. Their T² and Q need a dense copy, so the blocks are short."""
        d = len(self.preparation.columns)
        return replace(self, dense_width=d // 2) if d > WIDEST_DENSE else self

    @property
    def weight_column(self) -> str | None:
        return self.preparation.row_weights if self.weighs else None

    @property
    def request(self) -> Request:
        needed = [*self.text, *self.preparation.needs, *filter(None, [self.weight_column])]
        return Request(self.preparation.inputs, profiled=self.profiled).with_text(needed)

    @property
    def cell_rules(self) -> CellRules:
        return CellRules(
            allows_gaps=self.preparation.missing != "error",
            reads_truth=self.reads_truth,
            may_exclude=not self.is_new,
            may_fill=not self.preparation.is_row_wise,
        )


class Facts(Value):
    """The notes of a pass, in the terms that the account and the doubts use."""

    notes: Notes

    @property
    def rows(self) -> int:
        return self.notes[Tally].rows

    @property
    def dropped(self) -> int:
        return self.notes[Losses].dropped

    @property
    def gaps(self) -> Indices:
        """In each of the preparation's sources."""
        return np.append(self.notes[Tally].gaps, self.notes[Losses].category_gaps)

    def evidence(self, table: Table, preparation: Preparation) -> PassEvidence:
        return PassEvidence(
            table, preparation.sources, self.notes, self.rows, self.dropped, self.gaps, preparation.missing
        )


class Prepared(Reshape):
    """Its blocks have the columns to analyse as their values, with the gaps still in them."""

    def __init__(self, source: Table, intake: Intake) -> None:
        super().__init__(source)
        self._intake = intake

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        return changing_each_block(self.source.parts(request, run), partial(_prepare, self._intake))


class Observed(Prepared):
    """Of rows that are prepared already."""

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        return changing_each_block(self.source.parts(request, run), partial(_observe, self._intake))


def read_rows(
    dataset: Dataset, intake: Intake, work: Callable[[Block], Result], gather: Gather[Result, Total], keep: bool = False
) -> Outcome[Total]:
    """As `scan`, with the intake before the work. Set `keep` if the table is to be read again."""
    table: Table = Checked(dataset.table, intake.cell_rules)
    if can_stay_sparse(table, intake.preparation):
        table = Observed(SparselyPrepared(table, intake.preparation, intake.cell_rules, intake.dense_width), intake)
        return scan(table, intake.request, work, gather, dataset.new_pass(keep))
    difference = intake.preparation.difference
    if difference:
        from pca_cli.tables.reshaping.differencing import Differenced

        table = Differenced(table, difference.column, intake.preparation.apply_before_difference)
    if intake.preparation.indicator_count > MANY_LEVELS:
        table = Sliced(table, BLOCK_CELLS // len(intake.preparation.columns) + 1)
    return scan(Prepared(table, intake), intake.request, work, gather, dataset.new_pass(keep))


def fitted_rows(policy: MissingPolicy, block: Block) -> Block:
    """Those that take part in a fit."""
    if block.is_void is not None:
        block = block.take(~block.is_void)
    if block.row_weights is not None:
        block = block.take(block.row_weights > 0)
    return block.take(is_complete(block.values)) if policy == "drop" else block


def _observe(intake: Intake, block: Block) -> Block:
    return block.noting(*(observe(block, block) for observe in intake.observers))


def _prepare(intake: Intake, block: Block) -> Block:
    if intake.weight_column:
        block = replace(block, row_weights=_row_weights(block, intake.weight_column))
    prepared = intake.preparation.apply(block)
    return prepared.noting(_losses(intake, prepared), *(observe(block, prepared) for observe in intake.observers))


def _losses(intake: Intake, block: Block) -> Losses:
    preparation = intake.preparation
    categories = preparation.categories
    if not categories and preparation.missing != "drop":
        return NO_LOSSES
    last_indicators = np.cumsum([len(category.levels) for category in categories], dtype=np.intp) - 1
    indicators = block.values[:, len(block.columns) - preparation.indicator_count :]
    unseen: Counter[str] = Counter()
    if intake.is_new and preparation.missing != "error":
        for category in categories:
            unseen.update(
                f"{category.column}={level}" for level in category.unseen_levels(block.text[category.column])[:10]
            )
    dropped = 0
    if preparation.missing == "drop":
        void = 0 if block.is_void is None else block.is_void.sum()
        dropped = int((~is_complete(block.values)).sum() - void)
    return Losses(dropped, np.isnan(indicators[:, last_indicators]).sum(axis=0), unseen)


def _row_weights(block: Block, column: str) -> Vector:
    weights = block.read(column, block.text[column])
    is_sound = (weights == 0) | ((weights > LIGHTEST_ROW) & (weights < HEAVIEST_ROW))
    if is_sound.all():
        return weights
    row = int(is_sound.argmin())
    cell = block.text[column][row].strip()
    fault = "the weight is missing" if np.isnan(weights[row]) else f"{quoted(cell)} is no weight"
    raise PcaError(f"{block.place(row, column)}: {fault}. Give a number from 1e-20 to 1e20, or 0 to leave the row out.")
