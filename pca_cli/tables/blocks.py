"""What is wanted from a table, and the blocks of rows that answer it."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.values import Value, cached, force_setattr, replace
from pca_cli.wording import quoted

WIDE = 128  # columns, from which a block is stored row by row


class Origin(Value):
    """Where some rows came from. `number` counts the table's files from 0."""

    name: str
    number: int

    def place(self, line: int, column: str | None = None) -> str:
        return f"{self.name}, {self.line_name(line)}" + ("" if column is None else f", column {quoted(column)}")

    def line_name(self, line: int) -> str:
        return f"line {line}"


class Place(Value):
    """It is put into words only if a message needs it, since that can mean counting lines."""

    origin: Origin
    line: int
    column: str | None = None

    def __str__(self) -> str:
        return self.origin.place(self.line, self.column)


class Request(Value):
    """The columns to read as numbers and as text, by name."""

    numeric: Sequence[str]
    text: Sequence[str] = ()
    expects_gaps: bool = False  # looking for them slows the parser


class Block(Value):
    """Some rows, not yet checked: `values` is as `NumberFormat.read` gives it, with NaN for a gap."""

    columns: Sequence[str]
    values: Matrix
    text: dict[str, list[str]]
    origin: Origin
    lines: Indices
    numbers: NumberFormat  # for reading the text
    typed: NDArray[Any] | None = None  # the cells behind `values`, where they were not plain numbers
    row_weights: Vector | None = None
    blank_lines: Sequence[int] = ()  # between the rows
    empty_rows: Sequence[int] = ()  # those of them that hold delimiters
    native: dict[str, Any] = {}  # `text` as Arrow arrays, if it came from Parquet

    def __post_init__(self) -> None:
        # Sums round by the order in memory, so every reader must give the same: the one pandas has anyway.
        order: Literal["C", "F"] = "C" if self.values.shape[1] >= WIDE else "F"
        force_setattr(self, "values", np.asarray(self.values, order=order))

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int, column: str | None = None) -> Place:
        return Place(self.origin, int(self.lines[row]), column)

    def as_typed(self, row: int, column: int) -> str:
        cell = None if self.typed is None else self.typed[row, column]
        return as_text(self.values[row, column]) if cell is None else str(cell).strip()

    def take(self, rows: Mask) -> "Block":
        if rows.all():
            return self
        text = {name: list(compress(cells, rows)) for name, cells in self.text.items()}
        typed = None if self.typed is None else self.typed[rows]
        weights = None if self.row_weights is None else self.row_weights[rows]
        native = {name: array.filter(rows) for name, array in self.native.items()}
        values = self.values[rows]
        lines = self.lines[rows]
        return replace(self, values=values, lines=lines, text=text, typed=typed, row_weights=weights, native=native)

    def with_cells(self, cells: dict[int, Sequence[str]]) -> "Block":
        """Some columns of `values`, read from text."""
        if not cells:
            return self
        values = self.values.copy(order="K")
        typed = np.empty(self.values.shape, object, order="F")
        for column, some in cells.items():
            values[:, column] = self.numbers.read(some)
            typed[:, column] = some
        return replace(self, values=values, typed=typed)

    @cached
    def lowest(self) -> Vector:
        return np.asarray(np.fmin.reduce(self.values, initial=np.inf)) if self.has_gaps else self._lowest_or_gap

    @cached
    def highest(self) -> Vector:
        return np.asarray(np.fmax.reduce(self.values, initial=-np.inf))

    @cached
    def has_gaps(self) -> bool:
        return bool(np.isnan(self._lowest_or_gap).any())

    @cached
    def _lowest_or_gap(self) -> Vector:
        return np.asarray(self.values.min(axis=0, initial=np.inf))


Part = Callable[[], Iterable[Block]]  # a piece of a table that a thread or a worker can read on its own


def as_text(value: object) -> str:
    """A typed cell as it would stand in CSV. Dates are in ISO form."""
    if isinstance(value, float):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
