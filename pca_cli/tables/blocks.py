"""What is wanted from a table, and the blocks of rows that answer it."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.tables.cells.cells import Cells, TextCells
from pca_cli.tables.cells.numbers import LARGEST_VALUE, NumberFormat
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.notes import Notes
from pca_cli.values import Value, cached, replace
from pca_cli.wording import column_phrase

WIDE = 128  # columns, from which a block is stored row by row


class Origin(Value):
    """Where some rows came from. `number` counts the table's files from 0."""

    name: str
    number: int

    def place(self, line: int, column: str | None = None) -> str:
        in_column = "" if column is None else f", {column_phrase(column)}"
        return f"{self.name}, {self.line_name(line)}{in_column}"

    def line_name(self, line: int) -> str:
        return f"line {self.line_in_file(line)}"

    def line_in_file(self, line: int) -> int:
        return line

    def row_key(self, line: int) -> Hashable:
        """The same for one row in every pass, and for no other row of the table."""
        return self.number, line


class Place(Value):
    """It is put into words only if a message needs it, since that can mean counting lines."""

    origin: Origin
    line: int
    column: str | None = None

    def __str__(self) -> str:
        return self.origin.place(self.line, self.column)


class Request(Value):
    """The columns to read, by name."""

    numeric: Sequence[str]  # for a block's `values`
    others: Sequence[str] = ()  # for its `cells`
    expects_gaps: bool = False  # looking for them slows the parser
    sparse: Sequence[str] = ()  # more columns of numbers, which a sparse table gives as they are
    dense_width: int = 0  # how many of those will be made dense

    def with_others(self, names: Iterable[str]) -> "Request":
        return replace(self, others=list(dict.fromkeys([*self.others, *names])))

    def without(self, names: Iterable[str]) -> "Request":
        unwanted = set(names)
        others = [name for name in self.others if name not in unwanted]
        if unwanted.isdisjoint(self.numeric):
            return replace(self, others=others)
        return replace(self, numeric=[name for name in self.numeric if name not in unwanted], others=others)


class Block(Value):
    """Some rows. Until they are checked, `values` is as `NumberFormat.read` gives it, with NaN for a gap."""

    columns: Sequence[str]  # of `values`
    values: Matrix
    cells: dict[str, Cells]  # the other columns that were asked for
    origin: Origin
    lines: Indices
    numbers: NumberFormat  # in which the file writes its numbers
    written: NDArray[Any] | None = None  # the text behind `values`, where it was not a plain number
    row_weights: Vector | None = None
    blank_lines: Sequence[int] = ()  # between the rows
    empty_rows: Sequence[int] = ()  # those of them that hold delimiters
    left_out: Sequence[Indices] = ()  # the lines of the rows that an option has left out
    single: frozenset[str] = frozenset()  # the columns of `values` that were stored in single precision
    notes: Notes = Notes()
    sparse: Any = None  # SciPy's csr_array, which holds the values if they were requested as sparse
    is_void: Mask | None = None  # the rows that keep their place but have no values, as the earliest under --diff

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def rows(self) -> Any:
        """Its prepared values, sparse or dense."""
        return self.values if self.sparse is None else self.sparse

    def place(self, row: int, column: str | None = None) -> Place:
        return Place(self.origin, int(self.lines[row]), column)

    def as_written(self, row: int, column: int) -> str:
        cell = None if self.written is None else self.written[row, column]
        return as_text(self.values[row, column]) if cell is None else str(cell).strip()

    def take(self, rows: Mask) -> Self:
        if rows.all():
            return self
        return replace(
            self,
            values=self.values[rows] if self.values.flags.c_contiguous else self.values.T.compress(rows, axis=1).T,
            sparse=None if self.sparse is None else self.sparse[rows],
            is_void=None if self.is_void is None else self.is_void[rows],
            cells={name: cells.take(rows) for name, cells in self.cells.items()},
            lines=self.lines[rows],
            written=None if self.written is None else self.written[rows],
            row_weights=None if self.row_weights is None else self.row_weights[rows],
        )

    def keeping(self, rows: Mask) -> Self:
        """As `take`, for an option that leaves rows out. The block records where they were."""
        return self if rows.all() else replace(self.take(rows), left_out=[*self.left_out, self.lines[~rows]])

    def row_of_entry(self, entry: int) -> int:
        """The row that has this one of the sparse entries."""
        return int(np.searchsorted(self.sparse.indptr, entry, "right")) - 1

    def dense_row(self, columns: Sequence[str], row: int) -> Self:
        """One sparse row made dense, so that the usual checks can name its fault."""
        alone = self.take(np.arange(len(self)) == row)
        return replace(alone, sparse=None).with_values(columns, alone.sparse.toarray())

    def noting(self, *notes: object) -> Self:
        return self._with_same_values(notes=self.notes.including(*notes))

    def _with_same_values(self, **changes: Any) -> Self:
        """Copy with changes to anything but `values`, and keep the cached minima and maxima."""
        changed = replace(self, **changes)
        vars(changed).update(vars(self))
        return changed

    def with_values(self, columns: Sequence[str], values: Matrix) -> Self:
        return replace(self, columns=columns, values=values, written=None)

    def with_cells(self, cells: Mapping[str, Cells]) -> Self:
        return self._with_same_values(cells={**self.cells, **cells})

    def with_blanks(self, names: Sequence[str]) -> Self:
        return self.with_cells(dict.fromkeys(names, TextCells.blank(len(self))))

    def with_values_from(self, columns: Mapping[int, Cells]) -> Self:
        """With some columns of `values` read from cells. Their text is kept, for messages and for its units."""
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

    def adding(self, added: Mapping[str, Cells], request: Request) -> Self:
        """With columns from outside the files, which also go into `values` where the request wants them there."""
        numeric = {j: added[name] for j, name in enumerate(request.numeric) if name in added}
        block = self.with_cells(added)
        return block.with_columns(request.numeric).with_values_from(numeric) if numeric else block

    def with_columns(self, columns: Sequence[str], new: Mapping[str, Vector] | None = None) -> Self:
        """With just these columns of values. Each is `new`, or one that the block has, or else all gaps."""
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
        """Sums round by the order in memory, so every reader must give the same: the one pandas has anyway."""
        order = storage_order(len(self.columns))
        if self.values.strides[0 if order == "F" else 1] == self.values.itemsize:  # a slice of rows needs no copy
            return self
        return replace(self, values=np.asarray(self.values, order=order))

    @cached
    def lowest(self) -> Vector:
        return np.asarray(np.fmin.reduce(self.values, initial=np.inf)) if self.has_gaps else self._lowest_or_gap

    @cached
    def highest(self) -> Vector:
        return np.asarray(np.fmax.reduce(self.values, initial=-np.inf))

    @cached
    def is_in_range(self) -> bool:
        """Whether every cell is a gap, or a number that can be analysed."""
        return bool((self.lowest >= -LARGEST_VALUE).all() and (self.highest <= LARGEST_VALUE).all())

    @cached
    def has_gaps(self) -> bool:
        return bool(np.isnan(self._lowest_or_gap).any())

    @cached
    def _lowest_or_gap(self) -> Vector:
        return np.asarray(self.values.min(axis=0, initial=np.inf))


Part = Callable[[], Iterable[Block]]  # a piece of a table that a thread or a worker can read on its own


def storage_order(width: int) -> Literal["C", "F"]:
    return "C" if width >= WIDE else "F"


def joined_cells(blocks: Sequence[Block]) -> dict[str, Cells]:
    first, *later = blocks
    return {name: cells.followed_by([block.cells[name] for block in later]) for name, cells in first.cells.items()}


def changing_each_block(parts: Iterable[Part], change: Callable[[Block], Block]) -> Iterator[Part]:
    """The change is made where the part is read, so for a cluster it must be one that can be pickled."""
    return (partial(_changed_blocks, part, change) for part in parts)


def _changed_blocks(part: Part, change: Callable[[Block], Block]) -> Iterator[Block]:
    return map(change, part())
