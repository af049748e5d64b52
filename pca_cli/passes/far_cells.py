"""Cells that lie far from the rest of their column. They inflate its variance, so T² and Q can miss them."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.core.statistics.tails import bulk_edges
from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from pca_cli.passes.preprocessing import fitted_rows
from pca_cli.settings.fitting import Fitting, MissingPolicy
from pca_cli.settings.options import FitPlan
from pca_cli.tables.blocks import Block, Place
from pca_cli.values import Value, added, asdict
from pca_cli.wording import counted, in_prose, listed, option, quoted, shortest_paths

WIDEST_TABLE = 1000  # columns; beyond that, one column has little influence
MOST_COLUMNS_NAMED = 3
MOST_CELLS_NAMED = 5  # in each column


class Cell(Value):
    place: Place
    value: float


class FarColumn(Value):
    name: str
    cells: list[Cell]  # in the order of the rows
    low: float  # of the other cells
    high: float


class FarCells(Value):
    """A note on the cells that are far within their own block, with each column's range without them."""

    low: Vector
    high: Vector
    cells: dict[int, list[Cell]]  # by the position of their column

    @classmethod
    def of(cls, missing: MissingPolicy, read: Block, prepared: Block) -> "FarCells":
        block = fitted_rows(missing, prepared)
        low = bulk_edges(block.values, block.lowest, sign=-1)
        high = bulk_edges(block.values, block.highest, sign=1)
        cells = {}
        for j in np.flatnonzero((low > block.lowest) | (high < block.highest)).tolist():
            column = block.values[:, j]
            rows = np.flatnonzero((column < low[j]) | (column > high[j])).tolist()
            cells[j] = [Cell(block.place(row), float(column[row])) for row in rows]
        return cls(low, high, cells)

    def __add__(self, later: "FarCells") -> "FarCells":
        low = np.minimum(self.low, later.low)
        high = np.maximum(self.high, later.high)
        return FarCells(low, high, added(self.cells, later.cells))

    def in_whole_table(self, names: Sequence[str]) -> list[FarColumn]:
        """Keep the cells that also lie outside the range of all other blocks, by more than its width."""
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
                found.append(FarColumn(names[j], far, min(others), max(others)))
        return found


def can_find_far_cells(preparation: Preparation, fitting: Fitting) -> bool:
    """A robust fit needs no search, since it leaves out the rows that do not belong."""
    return not fitting.robust and len(preparation.columns) <= WIDEST_TABLE


def describe_far_cells(
    columns: Sequence[FarColumn], preparation: Preparation, plan: FitPlan, sources: Sequence[str]
) -> str:
    """Return a paragraph that names the cells and gives a remedy. `sources` are the table's files."""
    steps = in_prose([step.caption for step in preparation.steps]) if preparation.steps else ""
    after = f" after {steps}" if steps else ""
    files = shortest_paths(sources) if len(sources) > 1 else []
    sentences = [_describe_column(column, after, files) for column in columns[:MOST_COLUMNS_NAMED]]
    if others := [quoted(column.name) for column in columns[MOST_COLUMNS_NAMED:]]:
        sentences.append(f"There are also such cells in {listed(others)}.")
    sentences.append("Such values inflate their column's variance, so the outlier limits can miss them.")
    robust = f", or fit with {option('robust')}" if _allows_robust(plan) else ""
    sentences.append(f"Check them for typing errors{robust}.")
    return " ".join(sentences)


def _allows_robust(plan: FitPlan) -> bool:
    settings = asdict(plan.fitting)
    settings["robust"] = True
    try:
        FitPlan(plan.reading, Fitting(**settings), plan.solver)  # which checks that the settings go together
    except PcaError:
        return False
    return True


def _describe_column(column: FarColumn, after: str, files: Sequence[str]) -> str:
    named = []
    for cell in column.cells[:MOST_CELLS_NAMED]:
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
