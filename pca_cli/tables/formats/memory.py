"""A table that is held in memory: an array, a DataFrame, or the result of reshaping another table."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix
from pca_cli.errors import PcaError
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Block, Origin, Part, Request
from pca_cli.tables.cells.cells import Cells, FloatCells
from pca_cli.tables.cells.numbers import NumberFormat, holds_numbers
from pca_cli.tables.names import distinct
from pca_cli.tables.schema import Schema
from pca_cli.tables.table import FileTable, Outline, Pass
from pca_cli.values import Value, replace

BLOCK_CELLS = 2**19
MIN_BLOCK_ROWS = 16
HEAD_ROWS = 1000  # the first rows, from which the types of the columns are guessed
NO_VALUES = -1  # the position of a field that has no column in `Fields.values`


class RowOrigin(Origin):
    """The origin of a table that has no lines of text, so that messages refer to row numbers."""

    def line_name(self, line: int) -> str:
        return f"row {line}"


class Fields(Value):
    """The contents of a table. Each field (column) is stored as a column of `values`, as `cells`, or as both."""

    values: Matrix
    positions: Indices  # each field's column in `values`, or NO_VALUES
    cells: Mapping[int, Cells] = {}  # keyed by field
    is_single: Mask | None = None  # the columns of `values` that were stored in single precision

    def as_cells(self, field: int, rows: slice, numbers: NumberFormat) -> Cells:
        if field in self.cells:
            return self.cells[field].take(rows)
        values = self.values[rows, self.positions[field]]
        return FloatCells(values.astype(np.float32 if self.is_stored_single(field) else np.float64), numbers)

    def as_numbers(self, fields: Indices, rows: slice, numbers: NumberFormat) -> Matrix:
        """Return some rows and fields as float64. A field with only cells gets arbitrary values, to be replaced."""
        values = self.values[rows]
        if not values.shape[1]:
            return np.empty((len(values), len(fields)))
        values = numbers.without_markers(values, self.is_single)
        positions = self.positions[fields]
        if not np.array_equal(positions, np.arange(values.shape[1])):
            values = values[:, positions]
        return values.astype(np.float64, copy=False)

    def is_stored_single(self, field: int) -> bool:
        position = self.positions[field]
        return self.is_single is not None and position != NO_VALUES and bool(self.is_single[position])


class MemoryTable(FileTable):
    """A table that serves its blocks from `Fields` in memory."""

    def __init__(
        self, fields: Fields, names: Sequence[str], origin: Origin, numbers: NumberFormat, description: str
    ) -> None:
        self._fields = fields
        self.origin = origin
        n_rows = len(fields.values)
        self.outline = Outline(origin.name, description, numbers, n_rows, is_all_in_head=n_rows <= HEAD_ROWS)
        has_values = ~np.isnan(fields.values[:HEAD_ROWS]).all(axis=0)
        numeric = np.append(has_values, False)[fields.positions]  # NO_VALUES selects the appended False
        is_text = np.zeros(len(names), dtype=bool)
        for field in np.flatnonzero(fields.positions == NO_VALUES).tolist():
            head = self.head(field)
            is_text[field] = head.storage == "text"
            numeric[field] = head.storage in ("text", "numbers") and holds_numbers(head.numbers)
        self.schema = Schema(tuple(distinct(names)), numeric, is_text)

    def head(self, field: int) -> Cells:
        return self._fields.as_cells(field, slice(HEAD_ROWS), self.outline.numbers)

    @property
    def head_length(self) -> int:
        return min(len(self._fields.values), HEAD_ROWS)

    def parts(self, request: Request, run: Pass) -> Iterator[Part]:
        self.refuse_cluster(run)
        numeric = np.array(self.locate(request.numeric), np.intp)
        others = dict(zip(request.others, self.locate(request.others), strict=True))
        single = frozenset[str]()
        if self._fields.is_single is not None and self._fields.is_single.any():
            single = frozenset(compress(request.numeric, map(self._fields.is_stored_single, numeric)))
        block_rows = max(BLOCK_CELLS // len(self.names), MIN_BLOCK_ROWS)
        for start in range(0, max(self.outline.likely_rows, 1), block_rows):
            yield partial(self._blocks, request.numeric, numeric, others, single, slice(start, start + block_rows))

    def _blocks(
        self, names: Sequence[str], numeric: Indices, others: dict[str, int], single: frozenset[str], rows: slice
    ) -> list[Block]:
        fields = self._fields
        numbers = self.outline.numbers
        values = fields.as_numbers(numeric, rows, numbers)
        lines = rows.start + 1 + np.arange(len(values))
        cells = {name: fields.as_cells(field, rows, numbers) for name, field in others.items()}
        block = Block(names, values, cells, self.origin, lines, numbers, single=single)
        from_cells = np.flatnonzero(fields.positions[numeric] == NO_VALUES).tolist()
        return [block.with_values_from({j: fields.as_cells(numeric[j], rows, numbers) for j in from_cells})]


def array_table(array: Any, origin: Origin, reading: ReadSettings, names: Sequence[str] = ()) -> MemoryTable:
    """Return a 2-D array as a table, without modifying it. Without `names`, columns are matched by position."""
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.shape[1]:
        kind = f"shape {array.shape} and type {array.dtype}"
        raise PcaError(f"{origin.name} has {kind}. PCA needs rows and columns of numbers.")
    width = array.shape[1]
    table = MemoryTable(
        Fields(array, np.arange(width), is_single=np.full(width, array.dtype == np.float32)),
        names or [f"x{j + 1}" for j in range(width)],
        RowOrigin(origin.name, origin.number),
        NumberFormat.of(reading.decimal or ".", reading),
        "an array",
    )
    table.schema = replace(table.schema, has_header=bool(names))
    return table
