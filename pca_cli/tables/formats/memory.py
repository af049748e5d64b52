"""A table that is held in memory: an array, a DataFrame, or another table that was reshaped."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix
from pca_cli.errors import PcaError
from pca_cli.settings.reading import Reading
from pca_cli.tables.blocks import Block, Origin, Part, Request
from pca_cli.tables.cells.numbers import NumberFormat, holds_numbers
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.names import distinct
from pca_cli.tables.schema import Schema
from pca_cli.tables.table import FileTable, Outline, Pass
from pca_cli.values import Value, replace

BLOCK_CELLS = 2**19
HEAD_ROWS = 1000
NO_VALUES = -1

TextColumn = Callable[[slice], list[str]]  # the cells of some rows


class RowOrigin(Origin):
    def line_name(self, line: int) -> str:
        return f"row {line}"


class Cells(Value):
    """Each field of a table has a column of `values`, or `text`, or both."""

    values: Matrix
    positions: Indices  # in `values`, for each field; or NO_VALUES
    text: Mapping[int, TextColumn] = {}
    is_single: Mask | None = None  # the columns of `values` that were stored in single precision

    def as_text(self, field: int, rows: slice) -> list[str]:
        if field in self.text:
            return self.text[field](rows)
        return list(map(as_text, self.values[rows, self.positions[field]].tolist()))

    def as_numbers(self, fields: Indices, rows: slice, numbers: NumberFormat) -> Matrix:
        """A field that has only text gets any values."""
        values = self.values[rows]
        if not values.shape[1]:
            return np.empty((len(values), len(fields)))
        values = numbers.without_markers(values, self.is_single)
        positions = self.positions[fields]
        if not np.array_equal(positions, np.arange(values.shape[1])):
            values = values[:, positions]
        return values.astype(np.float64, copy=False)


class MemoryTable(FileTable):
    def __init__(
        self, cells: Cells, names: Sequence[str], origin: Origin, numbers: NumberFormat, description: str
    ) -> None:
        self._cells = cells
        self.origin = origin
        rows = len(cells.values)
        self.outline = Outline(origin.name, description, numbers, rows, is_all_in_head=rows <= HEAD_ROWS)
        is_filled = ~np.isnan(cells.values[:HEAD_ROWS]).all(axis=0)
        numeric = np.append(is_filled, False)[cells.positions]
        is_text = cells.positions == NO_VALUES
        for field in np.flatnonzero(is_text).tolist():
            numeric[field] = holds_numbers(numbers.read(self.head(field)))
        self.schema = Schema(tuple(distinct(names)), numeric, is_text)

    def head(self, field: int) -> list[str]:
        return self._cells.as_text(field, slice(HEAD_ROWS))

    @property
    def head_length(self) -> int:
        return min(len(self._cells.values), HEAD_ROWS)

    def parts(self, request: Request, run: Pass) -> Iterator[Part]:
        self.refuse_cluster(run)
        numeric = np.array(self.locate(request.numeric), np.intp)
        text = dict(zip(request.text, self.locate(request.text), strict=True))
        step = max(BLOCK_CELLS // len(self.names), 16)
        for start in range(0, max(self.outline.likely_rows, 1), step):
            yield partial(self._blocks, request.numeric, numeric, text, slice(start, start + step))

    def _blocks(self, names: Sequence[str], fields: Indices, text: dict[str, int], rows: slice) -> list[Block]:
        numbers = self.outline.numbers
        values = self._cells.as_numbers(fields, rows, numbers)
        lines = rows.start + 1 + np.arange(len(values))
        cells = {name: self._labelled(field, rows) for name, field in text.items()}
        block = Block(names, values, cells, self.origin, lines, numbers)
        from_text = np.flatnonzero(self._cells.positions[fields] == NO_VALUES).tolist()
        return [block.with_cells({j: self._cells.as_text(fields[j], rows) for j in from_text})]

    def _labelled(self, field: int, rows: slice) -> list[str]:
        cells = self._cells.as_text(field, rows)
        labels = self.schema[self.names[field]].value_labels
        return [labels.get(cell, cell) for cell in cells] if labels else cells


def text_column(cells: list[str]) -> TextColumn:
    return cells.__getitem__


def array_table(array: Any, origin: Origin, reading: Reading, names: Sequence[str] = ()) -> MemoryTable:
    """The array is read and never written. Without `names`, only their places tell its columns apart."""
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.shape[1]:
        kind = f"shape {array.shape} and type {array.dtype}"
        raise PcaError(f"{origin.name} has {kind}. PCA needs rows and columns of numbers.")
    width = array.shape[1]
    table = MemoryTable(
        Cells(array, np.arange(width), is_single=np.full(width, array.dtype == np.float32)),
        names or [f"x{j + 1}" for j in range(width)],
        RowOrigin(origin.name, origin.number),
        NumberFormat(reading.decimal or ".", reading.na, reading.below_limit),
        "an array",
    )
    table.schema = replace(table.schema, has_header=bool(names))
    return table
