"""The pass that sums the prepared rows up, within the memory that there is."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from pca_cli.core.monitoring.sample import RowSample
from pca_cli.core.solver.components import vectors_held
from pca_cli.core.summary.summary import Summary, rows_to_hold
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.digests import Digests
from pca_cli.passes.far_cells import FarCellSearch, can_find_far_cells
from pca_cli.passes.preprocessing import Preprocessing, fitted_rows
from pca_cli.passes.reshapes import read_rows
from pca_cli.passes.sparse_rows import WIDEST_DENSE, can_stay_sparse, is_too_wide
from pca_cli.running.machine import require_memory
from pca_cli.running.threads import Threads
from pca_cli.settings.checks import require_one_place
from pca_cli.settings.fitting import DEFAULT_K, FitSettings, MissingPolicy
from pca_cli.tables.blocks import Block
from pca_cli.tables.checks.few_values import FewValues
from pca_cli.tables.scan import Outcome
from pca_cli.values import Value, replace
from pca_cli.wording import option

FOLDING_MEMORY = 1e9  # bytes for the batches that threads are folding at one time

Gathered = Summary | list[Block]  # the rows themselves, if they are sparse or a method needs them
Piece = TypeVar("Piece", Summary, Block)


class _Footprint(Value):
    """The arrays that are alive at the peak of a fit."""

    d: int
    width: int  # of the summary, which has a flag beside each column if gaps are filled with the mean
    k: int
    holds_rows: bool

    @property
    def folding_cells(self) -> int:
        return (2 * rows_to_hold(self.width) + 3 * self.width) * self.width

    def require_room(self, rows: int) -> None:
        remedy = f"Choose fewer {option('columns')}, or use a larger machine."
        if self.holds_rows:
            cells = 7 * rows * self.d
            remedy = (
                f"{option('robust')} and {option('missing', 'iterative')} hold all rows; "
                "do without, or use fewer columns."
            )
        elif rows <= rows_to_hold(self.width):
            cells = 2 * rows * self.width
        else:
            cells = self.folding_cells
        ascent = self.d * vectors_held(self.k, min(rows, self.d))
        require_memory(8 * (cells + ascent), f"Fitting {rows:,} rows of {self.d:,} columns", remedy)

    def while_there_is_room(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        rows = 0
        for piece in pieces:
            rows += len(piece)
            self.require_room(rows)
            yield piece


def sum_up(dataset: Dataset, preprocessing: Preprocessing, fitting: FitSettings) -> Outcome[Gathered]:
    preparation = preprocessing.preparation
    is_plain = not fitting.robust and not fitting.updatable
    if is_plain and is_too_wide(preparation) and can_stay_sparse(dataset.table, preparation):
        require_one_place(
            dataset.reading.scheduler, f"A sparse fit of over {WIDEST_DENSE:,} columns, without {option('top')},"
        )
        return read_rows(dataset, replace(preprocessing, dense_width=0), lambda block: block, _hold_sparse)
    d = len(preparation.columns)
    missing = preparation.missing
    k = fitting.k if isinstance(fitting.k, int) else DEFAULT_K
    footprint = _Footprint(d, 2 * d if missing == "mean" else d, k, fitting.holds_rows)
    footprint.require_room(dataset.table.outline.likely_rows)
    observers = list(preprocessing.observers)
    if not (fitting.columns or preprocessing.is_new or dataset.table.schema.is_all_measurements):
        observers.append(FewValues.of)
    if can_find_far_cells(preparation, fitting) and not preprocessing.is_new:
        observers.append(partial(FarCellSearch.of, missing))
    if fitting.holds_rows:
        preprocessing = replace(preprocessing, observers=observers)
        return read_rows(dataset, preprocessing, partial(fitted_rows, missing), partial(_hold, footprint))
    observers += [partial(_sample, missing), *([Digests.of] if fitting.updatable else [])]
    preprocessing = replace(preprocessing, observers=observers)
    affordable = 1 if dataset.reading.scheduler else int(FOLDING_MEMORY / (8 * footprint.folding_cells + 1))
    folding_threads = Threads(max(1, min(dataset.threads.count, affordable)), queued=0)
    summarise = partial(_summarise, missing, preparation.indicator_columns)
    return read_rows(dataset, preprocessing, summarise, partial(_add_up, footprint, folding_threads))


def _sample(missing: MissingPolicy, read: Block, prepared: Block) -> RowSample:
    return RowSample.of(fitted_rows(missing, prepared).values)


def _summarise(missing: MissingPolicy, categories: tuple[range, ...], block: Block) -> Summary:
    block = fitted_rows(missing, block)
    return Summary.of(block.values, block.row_weights, fill_gaps=missing == "mean", categories=categories)


def _add_up(footprint: _Footprint, threads: Threads, summaries: Iterator[Summary], share: int) -> Gathered:
    return Summary.total(footprint.while_there_is_room(summaries), threads)


def _hold(footprint: _Footprint, blocks: Iterator[Block], share: int) -> Gathered:
    return list(footprint.while_there_is_room(blocks))


def _hold_sparse(blocks: Iterator[Block], share: int) -> Gathered:
    held = []
    entries = 0
    for block in blocks:
        entries += block.sparse.nnz
        require_memory(
            12 * entries, f"Holding {entries:,} entries", f"Choose the most variable columns with {option('top')}."
        )
        held.append(block)
    return held
