"""The cells of a file that holds a correlation or covariance matrix."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, Vector
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Place, Request
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.scan import as_list, scan
from pca_cli.tables.table import Pass, Table
from pca_cli.values import Value, replace
from pca_cli.wording import quoted

MAX_DECIMALS = 11  # values with more decimals than this count as not rounded
ABSENT = -1  # the position of a row or a column that the file leaves out
STARS = re.compile(r"(?<=[\d)\]]) ?[*†‡]+(?=[)\]]?$)")  # significance stars, as in 0.42**
# Brackets mark a reliability on the diagonal, and a negative number elsewhere.
BRACKETS = re.compile(r"^[(\[] *([\d.,]*\d)[ *†‡]*[)\]][ *†‡]*$")


class Grid(Value):
    """The cells of a matrix, as text and as numbers. `values` has NaN for a blank cell and an infinity for text."""

    names: list[str]
    cells: Any  # an array of the cells' text, with the shape of `values`
    values: Matrix
    places: list[Place]  # where each row is in the file

    @classmethod
    def read(cls, table: Table, run: Pass) -> "Grid":
        blocks = scan(table, Request((), table.names), lambda block: block, as_list, run).total
        pieces = [np.array([block.cells[name].texts for name in table.names], dtype=object).T for block in blocks]
        typed = [cell.strip() for piece in pieces for cell in piece.ravel().tolist()]
        values = read_printed(typed, table.outline.numbers)
        places = [block.place(i) for block in blocks for i in range(len(block))]
        shape = len(places), len(table.names)
        return cls(list(table.names), np.array(typed, dtype=object).reshape(shape), values.reshape(shape), places)

    def take(self, rows: Sequence[int], columns: Sequence[int]) -> "Grid":
        """Return the grid of these rows and columns. A row or a column whose position is ABSENT is blank."""
        chosen = np.ix_(rows, columns)
        is_absent = (chosen[0] == ABSENT) | (chosen[1] == ABSENT)
        return Grid(
            [self.names[j] for j in columns],
            np.where(is_absent, "", self.cells[chosen]),
            np.where(is_absent, np.nan, self.values[chosen]),
            [self.places[i] for i in rows],
        )

    def having(self, pattern: re.Pattern[str]) -> Mask:
        """Return a mask of the cells whose text matches the pattern."""
        return np.array([bool(pattern.search(cell)) for cell in self.cells.flat]).reshape(self.cells.shape)

    def error(self, faults: Any, message: str) -> PcaError:
        """Return an error about the first cell where the mask `faults` is true.

        In `message`, {cell} stands for that cell's text, and {mirror} for the text of the cell across the diagonal.
        """
        i, j = np.argwhere(faults)[0]
        place = replace(self.places[i], column=self.names[j])
        return PcaError(f"{place}: {message.format(cell=quoted(self.cells[i, j]), mirror=quoted(self.cells[j, i]))}")


def read_printed(cells: Sequence[str], numbers: NumberFormat) -> Vector:
    """Read cells as numbers, ignoring their significance stars and brackets."""
    return numbers.read([BRACKETS.sub(r"\1", STARS.sub("", cell.strip())) for cell in cells])


def rounding_of(values: Matrix) -> float:
    """Return half a unit of the values' last decimal place, or 0 if the values are not rounded."""
    finite = values[np.isfinite(values)]
    decimals = next((count for count in range(MAX_DECIMALS + 1) if np.array_equal(finite.round(count), finite)), None)
    return 0 if decimals is None else 0.5 * 10.0**-decimals
