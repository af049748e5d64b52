"""Finds cells that lie far from the rest of their column. They inflate its variance, so T² and Q can miss them."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from operator import add

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.core.statistics.tails import inlier_bounds
from pca_cli.core.steps.preparation import Preparation
from pca_cli.passes.preprocessing import PassCounts, fitted_rows
from pca_cli.settings.fitting import FitSettings, MissingPolicy
from pca_cli.settings.options import FitPlan
from pca_cli.tables.blocks import Block, Origin, Place
from pca_cli.values import Value, add_by_key
from pca_cli.wording import counted, in_prose, listed, option, quoted, shortest_paths

MAX_COLUMNS_SEARCHED = 1000  # in a wider table, one column has little influence
# Rows are searched in batches, each of which has at least this many rows and cells.
MIN_BATCH_ROWS = 200
MIN_BATCH_CELLS = 2**16
MAX_COLUMNS_NAMED = 3
MAX_CELLS_NAMED = 5  # in each column


class Cell(Value):
    place: Place
    value: float


class FarColumn(Value):
    name: str
    cells: list[Cell]  # in the order of the rows
    low: float  # `low` and `high` are the range of the column's other cells
    high: float


class _Rows(Value):
    values: Matrix
    origin: Origin
    lines: Indices


class _Candidates(Value):
    """The cells that are far within their own batch of rows, with each column's range without them."""

    low: Vector
    high: Vector
    cells: dict[int, list[Cell]]  # by the position of their column
    reference_rows: Matrix  # kept for comparison with the last batch, which may be too small to search alone

    @classmethod
    def of(cls, pieces: Sequence[_Rows], values: Matrix, lowest: Vector, highest: Vector) -> "_Candidates":
        """Search one batch.

        `values` starts with the rows of `pieces`, and any further rows serve only for comparison.
        """
        low = inlier_bounds(values, lowest, sign=-1)
        high = inlier_bounds(values, highest, sign=1)
        cells: dict[int, list[Cell]] = {}
        for j, piece in product(np.flatnonzero((low > lowest) | (high < highest)).tolist(), pieces):
            column = piece.values[:, j]
            for row in np.flatnonzero((column < low[j]) | (column > high[j])):
                cells.setdefault(j, []).append(Cell(Place(piece.origin, int(piece.lines[row])), float(column[row])))
        return cls(low, high, cells, values[:MIN_BATCH_ROWS].copy())

    @classmethod
    def of_pooled(cls, pieces: Sequence[_Rows], *for_comparison: Matrix) -> "_Candidates":
        values = np.vstack([*(piece.values for piece in pieces), *for_comparison])
        return cls.of(pieces, values, np.fmin.reduce(values), np.fmax.reduce(values))

    def __add__(self, later: "_Candidates") -> "_Candidates":
        low = np.fmin(self.low, later.low)
        high = np.fmax(self.high, later.high)
        return _Candidates(low, high, add_by_key(self.cells, later.cells), self.reference_rows)

    def in_whole_table(self, names: Sequence[str]) -> list[FarColumn]:
        """Return the candidates that lie outside the whole table's range of ordinary cells by more than its width."""
        found = []
        for j, cells in sorted(self.cells.items()):
            low, high = float(self.low[j]), float(self.high[j])
            width = high - low
            far = []
            others = [low, high]
            for cell in cells:
                if low - width <= cell.value <= high + width:
                    others.append(cell.value)
                else:
                    far.append(cell)
            if far:
                far.sort(key=lambda cell: (cell.place.origin.number, cell.place.line))
                found.append(FarColumn(names[j], far, min(others), max(others)))
        return found


class FarCellSearch(Value):
    """The search for far cells, as a note that is added up over the blocks.

    Short blocks are pooled into batches, so that the boundaries between files do not matter.
    """

    candidates: _Candidates | None = None
    pending: tuple[_Rows, ...] = ()  # rows that do not yet fill a batch

    @classmethod
    def of(cls, missing: MissingPolicy, read: Block, prepared: Block) -> "FarCellSearch":
        block = fitted_rows(missing, prepared)
        if not len(block):
            return cls()
        if not _is_full_batch(*block.values.shape):
            return cls(pending=(_Rows(block.values.copy(), block.origin, block.lines),))
        rows = _Rows(block.values, block.origin, block.lines)
        return cls(_Candidates.of([rows], block.values, block.lowest, block.highest))

    def __add__(self, later: "FarCellSearch") -> "FarCellSearch":
        parts = [part for part in (self.candidates, later.candidates) if part]
        pending = self.pending + later.pending
        if pending and _is_full_batch(sum(len(piece.lines) for piece in pending), pending[0].values.shape[1]):
            parts.append(_Candidates.of_pooled(pending))
            pending = ()
        return FarCellSearch(reduce(add, parts) if parts else None, pending)

    def finish(self, names: Sequence[str]) -> list[FarColumn]:
        """Search the pending rows, and return the columns that have far cells."""
        candidates = self.candidates
        if self.pending and candidates:
            candidates += _Candidates.of_pooled(self.pending, candidates.reference_rows)
        elif self.pending:
            candidates = _Candidates.of_pooled(self.pending)
        return candidates.in_whole_table(names) if candidates else []


class FarCells(Value):
    """The far cells of a fit."""

    columns: Sequence[FarColumn]
    steps: Sequence[str]  # the captions of the steps that came before the search
    sources: Sequence[str]  # the table's files
    allows_robust: bool

    @classmethod
    def found(
        cls, pass_counts: PassCounts, preparation: Preparation, plan: FitPlan, sources: Sequence[str]
    ) -> "FarCells | None":
        """Return the far cells that a pass found, or None if it found none."""
        search = pass_counts.notes.get(FarCellSearch)
        columns = search.finish(preparation.columns) if search else []
        if not columns:
            return None
        steps = [step.caption for step in preparation.steps]
        return cls(columns, steps, sources, plan.fitting.allows_robust(plan.reading))


def can_find_far_cells(preparation: Preparation, fitting: FitSettings) -> bool:
    """Return True if the fit should search for far cells. A robust fit need not, since it excludes outliers."""
    return not fitting.robust and len(preparation.columns) <= MAX_COLUMNS_SEARCHED


def warn_of_far_cells(far: FarCells | None) -> None:
    if far:
        log.warning(describe_far_cells(far))


def describe_far_cells(far: FarCells) -> str:
    """Return a paragraph that names the cells and gives a remedy."""
    columns = far.columns
    after = f" after {in_prose(far.steps)}" if far.steps else ""
    files = shortest_paths(far.sources) if len(far.sources) > 1 else []
    sentences = [_describe_column(column, after, files) for column in columns[:MAX_COLUMNS_NAMED]]
    if others := [quoted(column.name) for column in columns[MAX_COLUMNS_NAMED:]]:
        sentences.append(f"There are also such cells in {listed(others)}.")
    sentences.append("Such values inflate their column's variance, so the outlier limits can miss them.")
    robust = f", or fit with {option('robust')}" if far.allows_robust else ""
    sentences.append(f"Check them for typing errors{robust}.")
    return " ".join(sentences)


def _is_full_batch(rows: int, columns: int) -> bool:
    return rows >= MIN_BATCH_ROWS and rows * columns >= MIN_BATCH_CELLS


def _describe_column(column: FarColumn, after: str, files: Sequence[str]) -> str:
    named = []
    for cell in column.cells[:MAX_CELLS_NAMED]:
        origin = cell.place.origin
        file = f"{files[origin.number]}, " if files else ""
        named.append(f"{cell.value:.7g} ({file}{origin.line_name(cell.place.line)})")
    count = len(column.cells)
    if count > len(named):
        named.append(f"{count - len(named):,} more")
    return (
        f"In {quoted(column.name)}{after}, {counted(count, 'cell')} {'lies' if count == 1 else 'lie'} far from the "
        f"others, which run from {column.low:.7g} to {column.high:.7g}: {in_prose(named)}."
    )
