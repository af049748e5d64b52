"""The pass that sums the prepared rows up, within the memory that there is."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from pca_cli.core.monitoring.sample import RowSample
from pca_cli.core.solver.components import vectors_held
from pca_cli.core.summary.sparse import SparseCovariance
from pca_cli.core.summary.summary import Summary, rows_to_hold
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.digests import Digests
from pca_cli.passes.intake import Intake, fitted_rows, read_rows
from pca_cli.running.machine import require_memory
from pca_cli.running.threads import Threads
from pca_cli.settings.fitting import DEFAULT_K, Fitting, MissingPolicy
from pca_cli.tables.blocks import Block
from pca_cli.tables.scan import Outcome
from pca_cli.values import Value, replace

FOLDING_MEMORY = 1e9  # bytes for the batches that threads are folding at one time

Gathered = Summary | SparseCovariance | list[Block]  # the rows themselves, where a method needs them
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
        remedy = "Choose fewer --columns, or use a larger machine."
        if self.holds_rows:
            cells = 7 * rows * self.d
            remedy = "--robust and --missing iterative hold all rows; do without, or use fewer columns."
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


def sum_up(dataset: Dataset, intake: Intake, fitting: Fitting, keep: bool = False) -> Outcome[Gathered]:
    d = len(intake.preparation.columns)
    missing = intake.preparation.missing
    k = fitting.k if isinstance(fitting.k, int) else DEFAULT_K
    footprint = _Footprint(d, 2 * d if missing == "mean" else d, k, fitting.holds_rows)
    footprint.require_room(dataset.table.outline.likely_rows)
    if fitting.holds_rows:
        return read_rows(dataset, intake, partial(fitted_rows, missing), partial(_hold, footprint), keep)
    observers = [*intake.observers, partial(_sample, missing), *([Digests.of] if fitting.updatable else [])]
    intake = replace(intake, observers=observers)
    affordable = 1 if dataset.reading.scheduler else int(FOLDING_MEMORY / (8 * footprint.folding_cells + 1))
    folding_threads = Threads(max(1, min(dataset.threads.count, affordable)), queued=0)
    summarise = partial(_summarise, missing, intake.preparation.indicator_columns)
    return read_rows(dataset, intake, summarise, partial(_add_up, footprint, folding_threads), keep)


def _sample(missing: MissingPolicy, read: Block, prepared: Block) -> RowSample:
    return RowSample.of(fitted_rows(missing, prepared).values)


def _summarise(missing: MissingPolicy, categories: tuple[range, ...], block: Block) -> Summary:
    block = fitted_rows(missing, block)
    return Summary.of(block.values, block.row_weights, fill_gaps=missing == "mean", categories=categories)


def _add_up(footprint: _Footprint, threads: Threads, summaries: Iterator[Summary], share: int) -> Gathered:
    return Summary.total(footprint.while_there_is_room(summaries), threads)


def _hold(footprint: _Footprint, blocks: Iterator[Block], share: int) -> Gathered:
    return list(footprint.while_there_is_room(blocks))
