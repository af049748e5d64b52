"""The main pass of a fit, which summarises the prepared rows within the available memory."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from pca_cli.core.monitoring.sample import RowSample
from pca_cli.core.solver.components import max_vectors_held
from pca_cli.core.summary.summary import Summary, rows_to_hold
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.digests import Digests
from pca_cli.passes.far_cells import FarCellSearch, can_find_far_cells
from pca_cli.passes.preprocessing import Preprocessing, fitted_rows
from pca_cli.passes.reshapes import read_rows
from pca_cli.passes.sparse_rows import MAX_DENSE_COLUMNS, can_stay_sparse, is_too_wide
from pca_cli.running.machine import require_memory
from pca_cli.running.threads import Threads
from pca_cli.settings.checks import require_no_cluster
from pca_cli.settings.fitting import DEFAULT_K, FitSettings, MissingPolicy
from pca_cli.tables.blocks import Block
from pca_cli.tables.checks.few_values import FewValues
from pca_cli.tables.scan import Outcome
from pca_cli.values import Value, replace
from pca_cli.wording import option

FOLDING_MEMORY = 1e9  # the bytes allowed for all the batches of rows that threads are reducing to summaries
BYTES_PER_CELL = 8  # a float64
BYTES_PER_SPARSE_ENTRY = 12  # a float64 and its int32 column index
HELD_ROW_COPIES = 7  # the peak memory of --robust and --missing iterative, as a multiple of the table's size

Gathered = Summary | list[Block]  # blocks are kept if they are sparse, or if a method needs the rows themselves
Piece = TypeVar("Piece", Summary, Block)


class _MemoryEstimate(Value):
    """An estimate of the memory that a fit needs at its peak."""

    d: int  # the number of analysed columns
    width: int  # the summary's columns: d, or 2d if each has a missing-value indicator for mean filling
    k: int
    holds_rows: bool

    @property
    def folding_cells(self) -> int:
        """The number of cells in memory while one batch of rows is folded into a summary."""
        return (2 * rows_to_hold(self.width) + 3 * self.width) * self.width

    def require_enough(self, rows: int) -> None:
        """Stop if a fit of this many rows would need more memory than the machine has."""
        remedy = f"Choose fewer {option('columns')}, or use a larger machine."
        if self.holds_rows:
            cells = HELD_ROW_COPIES * rows * self.d
            remedy = (
                f"{option('robust')} and {option('missing', 'iterative')} hold all rows in memory. "
                "Leave those options out, or use fewer columns."
            )
        elif rows <= rows_to_hold(self.width):
            cells = 2 * rows * self.width
        else:
            cells = self.folding_cells
        ascent_cells = self.d * max_vectors_held(self.k, min(rows, self.d))
        require_memory(BYTES_PER_CELL * (cells + ascent_cells), f"Fitting {rows:,} rows of {self.d:,} columns", remedy)

    def check_each(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        """Yield the pieces, and stop as soon as the rows so far would need too much memory."""
        rows = 0
        for piece in pieces:
            rows += len(piece)
            self.require_enough(rows)
            yield piece


def summarise_rows(dataset: Dataset, preprocessing: Preprocessing, fitting: FitSettings) -> Outcome[Gathered]:
    """Read the prepared rows, and return their summary.

    Return the blocks themselves if they are wide and sparse, or if the method needs all the rows.
    """
    preparation = preprocessing.preparation
    is_plain = not fitting.robust and not fitting.updatable
    if is_plain and is_too_wide(preparation) and can_stay_sparse(dataset.table, preparation):
        require_no_cluster(
            dataset.reading.scheduler, f"A sparse fit of over {MAX_DENSE_COLUMNS:,} columns, without {option('top')},"
        )
        return read_rows(dataset, replace(preprocessing, dense_width=0), lambda block: block, _hold_sparse)
    d = len(preparation.columns)
    missing = preparation.missing
    k = fitting.k if isinstance(fitting.k, int) else DEFAULT_K
    memory = _MemoryEstimate(d, 2 * d if missing == "mean" else d, k, fitting.holds_rows)
    memory.require_enough(dataset.table.outline.likely_rows)
    observers = list(preprocessing.observers)
    if not (fitting.columns or preprocessing.is_new or dataset.table.schema.is_all_measurements):
        observers.append(FewValues.of)
    if can_find_far_cells(preparation, fitting) and not preprocessing.is_new:
        observers.append(partial(FarCellSearch.of, missing))
    if fitting.holds_rows:
        preprocessing = replace(preprocessing, observers=observers)
        return read_rows(dataset, preprocessing, partial(fitted_rows, missing), partial(_hold, memory))
    observers += [partial(_sample, missing), *([Digests.of] if fitting.updatable else [])]
    preprocessing = replace(preprocessing, observers=observers)
    bytes_per_thread = BYTES_PER_CELL * memory.folding_cells + 1
    max_threads = 1 if dataset.reading.scheduler else int(FOLDING_MEMORY / bytes_per_thread)
    folding_threads = Threads(max(1, min(dataset.threads.count, max_threads)), queued=0)
    summarise = partial(_summarise, missing, preparation.indicator_columns)
    return read_rows(dataset, preprocessing, summarise, partial(_add_up, memory, folding_threads))


def _sample(missing: MissingPolicy, read: Block, prepared: Block) -> RowSample:
    return RowSample.of(fitted_rows(missing, prepared).values, may_have_gaps=missing == "mean")


def _summarise(missing: MissingPolicy, categories: tuple[range, ...], block: Block) -> Summary:
    block = fitted_rows(missing, block)
    return Summary.of(block.values, block.row_weights, fill_missing=missing == "mean", categories=categories)


def _add_up(memory: _MemoryEstimate, threads: Threads, summaries: Iterator[Summary], part_number: int) -> Gathered:
    return Summary.total(memory.check_each(summaries), threads)


def _hold(memory: _MemoryEstimate, blocks: Iterator[Block], part_number: int) -> Gathered:
    return list(memory.check_each(blocks))


def _hold_sparse(blocks: Iterator[Block], part_number: int) -> Gathered:
    held = []
    entries = 0
    for block in blocks:
        entries += block.sparse.nnz
        require_memory(
            BYTES_PER_SPARSE_ENTRY * entries,
            f"Holding {entries:,} entries",
            f"Choose the most variable columns with {option('top')}.",
        )
        held.append(block)
    return held
