"""A table whose columns have types and are at hand: a DataFrame, an array, or a file that was turned over."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.errors import PcaError
from pca_cli.running.progress import Advance
from pca_cli.settings import Reading
from pca_cli.tables.blocks import Block, Origin, Part, Request, as_text
from pca_cli.tables.cells.numbers import NumberFormat, holds_numbers
from pca_cli.tables.names import distinct
from pca_cli.tables.table import TableFile
from pca_cli.values import Value

BLOCK_CELLS = 2**19
HEAD_ROWS = 1000


class RowOrigin(Origin):
    def line_name(self, line: int) -> str:
        return f"row {line}"


class Columns(Value):
    """By field: either a column of `values`, or text."""

    values: Matrix
    positions: Indices  # in `values`, of each field that is not text
    text: dict[int, Sequence[str]]

    def cells(self, field: int, rows: slice) -> list[str]:
        if field in self.text:
            return list(self.text[field][rows])
        return list(map(as_text, self.values[rows, self.positions[field]].tolist()))

    def block(self, request: Request, fields: Indices, rows: slice, origin: Origin, numbers: NumberFormat) -> Block:
        """`fields` are those of the request's columns, numeric and then text."""
        numeric = fields[: len(request.numeric)]
        count = len(self.values[rows])
        values = self.values[rows] if self.values.shape[1] else np.empty((count, 1))
        positions = self.positions[numeric]
        if not np.array_equal(positions, np.arange(values.shape[1])):
            values = values[:, positions]
        values = numbers.without_markers(values.astype(np.float64, copy=False))
        text = {name: self.cells(field, rows) for name, field in zip(request.text, fields[len(numeric) :], strict=True)}
        block = Block(request.numeric, values, text, origin, rows.start + 1 + np.arange(count), numbers)
        written = np.flatnonzero(np.isin(numeric, list(self.text))).tolist()
        return block.with_cells({j: self.text[numeric[j]][rows] for j in written})


class MemoryFile(TableFile):
    def __init__(
        self, columns: Columns, names: Sequence[str], origin: Origin, numbers: NumberFormat, description: str
    ) -> None:
        self._columns = columns
        self.origin = origin
        self.numbers = numbers
        self.description = description
        self.names = tuple(distinct(names))
        self.likely_rows = len(columns.values)
        self.is_all_in_head = self.likely_rows <= HEAD_ROWS
        filled = ~np.isnan(columns.values[:HEAD_ROWS]).all(axis=0)
        self.numeric = np.append(filled, False)[columns.positions]
        for field in columns.text:
            self.numeric[field] = holds_numbers(numbers.read(self.head(field)))

    def head(self, field: int) -> list[str]:
        return self._columns.cells(field, slice(HEAD_ROWS))

    def is_written(self, field: int) -> bool:
        return field in self._columns.text

    def parts(self, request: Request, keep: bool, advance: Advance) -> Iterator[Part]:
        fields = np.array(self.locate(request.numeric) + self.locate(request.text), np.intp)
        step = max(BLOCK_CELLS // len(self.names), 16)
        for start in range(0, max(self.likely_rows, 1), step):
            yield partial(self._blocks, request, fields, slice(start, start + step))

    def _blocks(self, request: Request, fields: Indices, rows: slice) -> list[Block]:
        return [self._columns.block(request, fields, rows, self.origin, self.numbers)]


def in_memory(data: Any, reading: Reading, origin: Origin | None = None) -> MemoryFile:
    """The caller's data is read and never written."""
    numbers = NumberFormat(reading.decimal or ".", reading.na, reading.below_limit)
    is_frame = hasattr(data, "iloc") and hasattr(data, "columns")
    origin = RowOrigin(origin.name, origin.number) if origin else RowOrigin("the frame" if is_frame else "the array", 0)
    if is_frame:
        names, columns = _frame_columns(data)
        return MemoryFile(columns, names, origin, numbers, "in memory")
    try:
        array = np.ma.filled(data.astype(np.float64), np.nan) if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError:  # rows of unequal lengths
        array = np.empty(0)
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.shape[1]:
        kind = f"shape {array.shape} and type {array.dtype}"
        raise PcaError(f"{origin.name} has {kind}. PCA needs rows and columns of numbers.")
    names = [f"x{j + 1}" for j in range(array.shape[1])]
    file = MemoryFile(Columns(array, np.arange(len(names)), {}), names, origin, numbers, "an array")
    file.has_header = False
    return file


def _frame_columns(frame: Any) -> tuple[list[str], Columns]:
    """An index of labels comes last, so that the columns keep their positions."""
    is_number = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
    others = {int(j): frame.iloc[:, j] for j in np.flatnonzero(~is_number)}
    names = [str(name).strip() for name in frame.columns]
    positions = (np.cumsum(is_number) - 1).tolist()
    if frame.index.dtype.kind == "O":
        others[len(names)] = frame.index.to_flat_index().to_series()
        names = [*names, str(frame.index.name or "")]
        positions = [*positions, -1]
    values = frame.iloc[:, is_number].to_numpy(np.float64, na_value=np.nan)
    text = {j: column.astype(str).fillna("").tolist() for j, column in others.items()}
    return names, Columns(values, np.array(positions, np.intp), text)
