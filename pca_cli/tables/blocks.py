"""Requests for the columns of a table, and the blocks of rows that a table returns."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.tables.cells.cells import Cells, TextCells
from pca_cli.tables.cells.numbers import MAX_VALUE, NumberFormat
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.notes import Notes
from pca_cli.values import Value, cached, replace
from pca_cli.wording import column_phrase

WIDE = 128  # a block with at least this many columns is stored in row-major order


class Origin(Value):
    """The file that some rows came from. `number` counts the table's files from 0."""

    name: str
    number: int

    def place(self, line: int, column: str | None = None) -> str:
        """Describe a line, or one cell of it, for a message."""
        in_column = "" if column is None else f", {column_phrase(column)}"
        return f"{self.name}, {self.line_name(line)}{in_column}"

    def line_name(self, line: int) -> str:
        return f"line {self.line_in_file(line)}"

    def line_in_file(self, line: int) -> int:
        return line

    def row_key(self, line: int) -> Hashable:
        """Return a key that identifies a row within the table, and is the same in every pass."""
        return self.number, line


class Place(Value):
    """The location of a row or a cell. It is formatted only when needed, since that can mean counting lines."""

    origin: Origin
    line: int
    column: str | None = None

    def __str__(self) -> str:
        return self.origin.place(self.line, self.column)


class Request(Value):
    """The columns to read, by name."""

    numeric: Sequence[str]  # the columns that go into a block's `values`
    others: Sequence[str] = ()  # the columns that go into its `cells`
    expects_missing: bool = False  # whether missing values are likely; looking for them slows the parser
    sparse: Sequence[str] = ()  # further numeric columns, which a sparse table returns without making them dense
    dense_width: int = 0  # how many of the sparse columns will be made dense later

    def with_others(self, names: Iterable[str]) -> "Request":
        return replace(self, others=list(dict.fromkeys([*self.others, *names])))

    def without(self, names: Iterable[str]) -> "Request":
        unwanted = set(names)
        others = [name for name in self.others if name not in unwanted]
        if unwanted.isdisjoint(self.numeric):
            return replace(self, others=others)
        return replace(self, numeric=[name for name in self.numeric if name not in unwanted], others=others)


class Block(Value):
    """Some rows of a table.

    A missing value is NaN. Until the block is checked, a cell that is not a number is infinite.
    """

    columns: Sequence[str]  # the names of the columns of `values`
    values: Matrix  # (rows, columns)
    cells: dict[str, Cells]  # the other columns that were asked for
    origin: Origin
    lines: Indices  # the line of each row, which `origin` turns into a place in the file
    numbers: NumberFormat  # how the file writes its numbers
    written: NDArray[Any] | None = None  # the text behind `values`, where it was not a plain number
    row_weights: Vector | None = None
    blank_lines: Sequence[int] = ()  # the blank lines between the rows
    empty_rows: Sequence[int] = ()  # the blank lines that hold delimiters
    left_out: Sequence[Indices] = ()  # the lines of the rows that an option has left out
    single: frozenset[str] = frozenset()  # the columns of `values` that were stored in single precision
    notes: Notes = Notes()
    sparse: Any = None  # SciPy's csr_array, which holds the values if they were requested as sparse
    is_undefined: Mask | None = None  # the rows that are kept but have no values, such as the earliest under --diff

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def rows(self) -> Any:
        """The block's values as a sparse matrix if it has one, and otherwise as a dense array."""
        return self.values if self.sparse is None else self.sparse

    def place(self, row: int, column: str | None = None) -> Place:
        return Place(self.origin, int(self.lines[row]), column)

    def as_written(self, row: int, column: int) -> str:
        """Return the text of one cell of `values`, for a message."""
        cell = None if self.written is None else self.written[row, column]
        return as_text(self.values[row, column]) if cell is None else str(cell).strip()

    def take(self, rows: Mask) -> Self:
        """Return a block of the rows where the mask is true, in the same storage order."""
        if rows.all():
            return self
        return replace(
            self,
            values=self.values[rows] if self.values.flags.c_contiguous else self.values.T.compress(rows, axis=1).T,
            sparse=None if self.sparse is None else self.sparse[rows],
            is_undefined=None if self.is_undefined is None else self.is_undefined[rows],
            cells={name: cells.take(rows) for name, cells in self.cells.items()},
            lines=self.lines[rows],
            written=None if self.written is None else self.written[rows],
            row_weights=None if self.row_weights is None else self.row_weights[rows],
        )

    def filtered(self, rows: Mask) -> Self:
        """Select rows like `take`, and record in `left_out` the lines of the rows that an option has left out."""
        return self if rows.all() else replace(self.take(rows), left_out=[*self.left_out, self.lines[~rows]])

    def row_of_entry(self, entry: int) -> int:
        """Return the row that holds the entry at this index of `sparse.data`."""
        return int(np.searchsorted(self.sparse.indptr, entry, "right")) - 1

    def dense_row(self, columns: Sequence[str], row: int) -> Self:
        """Return one sparse row as a dense block, so that the usual checks can say what is wrong with it."""
        alone = self.take(np.arange(len(self)) == row)
        return replace(alone, sparse=None).with_values(columns, alone.sparse.toarray())

    def with_notes(self, *notes: object) -> Self:
        """Return a copy with these notes attached."""
        return self._with_same_values(notes=self.notes.including(*notes))

    def _with_same_values(self, **changes: Any) -> Self:
        """Return a copy with changes to any field but `values`, and keep the cached minima and maxima."""
        changed = replace(self, **changes)
        vars(changed).update(vars(self))
        return changed

    def with_values(self, columns: Sequence[str], values: Matrix) -> Self:
        return replace(self, columns=columns, values=values, written=None)

    def with_cells(self, cells: Mapping[str, Cells]) -> Self:
        return self._with_same_values(cells={**self.cells, **cells})

    def with_blanks(self, names: Sequence[str]) -> Self:
        """Return a copy with a column of blank cells for each name."""
        return self.with_cells(dict.fromkeys(names, TextCells.blank(len(self))))

    def with_values_from(self, columns: Mapping[int, Cells]) -> Self:
        """Return a copy in which the columns of `values` at these positions are read from cells.

        The cells' text is kept, for messages and for the units that it may hold.
        """
        if not columns:
            return self
        values = self.values.copy(order="K")
        written = np.empty(values.shape, object, order="F") if self.written is None else self.written.copy(order="K")
        for j, cells in columns.items():
            values[:, j] = cells.numbers
            if cells.storage != "numbers":
                written[:, j] = cells.texts
        single = {self.columns[j] for j, cells in columns.items() if cells.is_single}
        return replace(self, values=values, written=written, single=self.single | single)

    def with_added_columns(self, added: Mapping[str, Cells], request: Request) -> Self:
        """Return a copy with columns from outside the files. Those requested as numeric also go into `values`."""
        numeric = {j: added[name] for j, name in enumerate(request.numeric) if name in added}
        block = self.with_cells(added)
        return block.with_columns(request.numeric).with_values_from(numeric) if numeric else block

    def with_columns(self, columns: Sequence[str], new: Mapping[str, Vector] | None = None) -> Self:
        """Return a copy whose `values` has exactly these columns.

        Each column is taken from `new`, or else from this block. A column that is in neither is filled with NaN.
        """
        new = new or {}
        if not new and tuple(columns) == tuple(self.columns):
            return self
        position = {name: j for j, name in enumerate(self.columns)}
        values = np.full((len(self), len(columns)), np.nan, order=storage_order(len(columns)))
        old = [j for j, name in enumerate(columns) if name in position and name not in new]
        sources = [position[columns[j]] for j in old]
        values[:, old] = self.values[:, sources]
        for name in new.keys() & columns:
            values[:, columns.index(name)] = new[name]
        if self.written is None:
            return replace(self, columns=columns, values=values)
        written = np.empty(values.shape, object, order="F")
        written[:, old] = self.written[:, sources]
        return replace(self, columns=columns, values=values, written=written)

    def in_storage_order(self) -> Self:
        """Return the block with `values` in the memory order that `storage_order` gives.

        The rounding of a sum depends on the memory order, so every reader must use the same order. We use the one that
        pandas produces anyway.
        """
        order = storage_order(len(self.columns))
        if self.values.strides[0 if order == "F" else 1] == self.values.itemsize:  # a slice of rows needs no copy
            return self
        return replace(self, values=np.asarray(self.values, order=order))

    @cached
    def lowest(self) -> Vector:
        """The minimum of each column, ignoring missing values."""
        return np.asarray(np.fmin.reduce(self.values, initial=np.inf)) if self.has_gaps else self._lowest_or_nan

    @cached
    def highest(self) -> Vector:
        """The maximum of each column, ignoring missing values."""
        return np.asarray(np.fmax.reduce(self.values, initial=-np.inf))

    @cached
    def is_in_range(self) -> bool:
        """Whether every value is either missing or a number that can be analysed."""
        return bool((self.lowest >= -MAX_VALUE).all() and (self.highest <= MAX_VALUE).all())

    @cached
    def has_gaps(self) -> bool:
        return bool(np.isnan(self._lowest_or_nan).any())

    @cached
    def _lowest_or_nan(self) -> Vector:
        return np.asarray(self.values.min(axis=0, initial=np.inf))


Part = Callable[[], Iterable[Block]]  # a piece of a table that a thread or a worker can read on its own


def storage_order(width: int) -> Literal["C", "F"]:
    """Return the memory order for a block of `width` columns: row-major if it is wide, and otherwise column-major."""
    return "C" if width >= WIDE else "F"


def joined_cells(blocks: Sequence[Block]) -> dict[str, Cells]:
    """Concatenate the cells of several blocks, column by column."""
    first, *later = blocks
    return {name: cells.followed_by([block.cells[name] for block in later]) for name, cells in first.cells.items()}


def map_blocks(parts: Iterable[Part], change: Callable[[Block], Block]) -> Iterator[Part]:
    """Return parts that apply `change` to each of their blocks.

    `change` runs wherever the part is read, so for a cluster it must be picklable.
    """
    return (partial(_changed_blocks, part, change) for part in parts)


def _changed_blocks(part: Part, change: Callable[[Block], Block]) -> Iterator[Block]:
    return map(change, part())
