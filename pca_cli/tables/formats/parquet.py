"""A Parquet file as a table: only the columns that are needed, a batch at a time."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli.running.progress import Advance
from pca_cli.settings import Reading
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.streams.writers.registry import arrow
from pca_cli.tables.blocks import Block, Origin, Part, Request, as_text
from pca_cli.tables.cells.numbers import NumberFormat, holds_numbers
from pca_cli.tables.formats.memory import BLOCK_CELLS, Columns, RowOrigin
from pca_cli.tables.names import distinct
from pca_cli.tables.table import TableFile
from pca_cli.values import Value, replace

HEAD_CELLS = 2**16
RANGE_BYTES = 64 * 2**20  # for a worker of a cluster


class ParquetFile(TableFile):
    def __init__(self, source: Source, origin: Origin, reading: Reading) -> None:
        self._source = source
        self.origin = RowOrigin(origin.name, origin.number)
        self.description = "Parquet"
        self.numbers = NumberFormat(reading.decimal, reading.na, reading.below_limit)
        with source.seekable() as stream, reading_errors(origin.name):
            file = _opened(stream)
            self._metadata = file.metadata
            self._schema = file.schema_arrow
            first_rows = file.iter_batches(max(HEAD_CELLS // max(len(self._schema), 1), 20), use_threads=False)
            self._head = next(first_rows, None) or self._schema.empty_table()
        names = ["" if name == "__index_level_0__" else name.strip() for name in self._schema.names]
        self.names = tuple(distinct(names))
        self.likely_rows = self._metadata.num_rows
        self.is_all_in_head = self._metadata.num_rows == len(self._head)
        self.numeric = np.array([self._holds_numbers(j) for j in range(len(self.names))], dtype=bool)
        self.types = dict(zip(self.names, self._schema.types, strict=True))

    def head(self, field: int) -> list[str]:
        return _cells(self._head.column(field))

    def is_written(self, field: int) -> bool:
        return not _is_number(self._schema.types[field])

    def parts(self, request: Request, keep: bool, advance: Advance) -> Iterator[Part]:
        reader = self._reader(request)
        with self._source.seekable() as stream:
            for batch, start in reader.batches(stream, range(self._metadata.num_row_groups), 0):
                advance((self._source.size or 0) * len(batch) // max(self.likely_rows, 1))
                yield partial(reader.blocks, batch, start)
        self._source.require_unchanged()

    def remote_parts(self, request: Request) -> list[Part]:
        if not self._source.is_plain_file:
            return super().remote_parts(request)
        groups = [self._metadata.row_group(i) for i in range(self._metadata.num_row_groups)]
        starts = np.cumsum([0, *(group.num_rows for group in groups)]).tolist()
        step = max(1, RANGE_BYTES * len(groups) // max(sum(group.total_byte_size for group in groups), 1))
        read = partial(self._reader(request).read, os.path.abspath(self._source.path))
        return [partial(read, range(len(groups))[i : i + step], starts[i]) for i in range(0, max(len(groups), 1), step)]

    def follow(self, first: TableFile) -> None:
        self._head = None

    def _holds_numbers(self, field: int) -> bool:
        if self.is_written(field):
            return bool(holds_numbers(self.numbers.read(self.head(field))))
        return bool(self._head.column(field).null_count < len(self._head))

    def _reader(self, request: Request) -> "_Reader":
        stored = [self._schema.names[field] for field in self.locate(request.numeric) + self.locate(request.text)]
        return _Reader(request, stored, self.origin, self.numbers)


class _Reader(Value):
    request: Request
    stored: Sequence[str]  # the file's own names for the request's columns
    origin: Origin
    numbers: NumberFormat

    def read(self, path: str, groups: range, start: int) -> Iterator[Block]:
        with Source(path, "utf-8").seekable() as stream:
            for batch, first in self.batches(stream, groups, start):
                yield from self.blocks(batch, first)

    def batches(self, stream: Any, groups: range, start: int) -> Iterator[tuple[Any, int]]:
        """At least one, each with the number of rows before it."""
        with reading_errors(self.origin.name):
            file = _opened(stream)
            columns = list(dict.fromkeys(self.stored))
            first = start
            size = max(BLOCK_CELLS // max(len(columns), 1), 64)
            for group in groups:  # one at a time, since Arrow would read ahead without bound
                for batch in file.iter_batches(size, [group], columns, use_threads=False):
                    yield batch, start
                    start += len(batch)
            if start == first:
                yield file.schema_arrow.empty_table().select(columns), start

    def blocks(self, batch: Any, start: int) -> list[Block]:
        pa = arrow()
        count = len(self.request.numeric)
        arrays = [batch.column(name) for name in self.stored]
        values = np.empty((len(batch), count), order="F")
        text = {j: _cells(array) for j, array in enumerate(arrays) if j >= count or not _is_number(array.type)}
        for j in (j for j in range(count) if j not in text):
            array = arrays[j].cast(pa.float64()) if pa.types.is_decimal(arrays[j].type) else arrays[j]
            # to_numpy loads pandas, which takes an eighth of the time of a million rows.
            is_plain = len(array) and not array.null_count
            values[:, j] = np.from_dlpack(array) if is_plain else array.to_numpy(zero_copy_only=False)
        fields = np.arange(len(arrays))
        native = dict(zip(self.request.text, arrays[count:], strict=True))
        columns = Columns(values, fields, dict(text))
        block = columns.block(self.request, fields, slice(0, len(batch)), self.origin, self.numbers)
        return [replace(block, lines=block.lines + start, native=native)]


def _opened(stream: Any) -> Any:
    return arrow().parquet.ParquetFile(stream, pre_buffer=False, buffer_size=2**18)


def _is_number(kind: Any) -> bool:
    types = arrow().types
    return bool(types.is_floating(kind) or types.is_integer(kind) or types.is_decimal(kind))


def _cells(array: Any) -> list[str]:
    pa = arrow()
    if _is_number(array.type) or pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        cells = array.cast(pa.large_string())
        return list((cells.fill_null("") if cells.null_count else cells).to_pylist())
    return list(map(as_text, array.to_pylist()))
