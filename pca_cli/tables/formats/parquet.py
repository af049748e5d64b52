"""A Parquet file as a table: only the columns that are needed, a batch at a time."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from pca_cli.errors import UsageError
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.streams.writers.parquet import arrow
from pca_cli.tables.blocks import Block, Origin, Part, Request
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.marks import decimal_mark_of
from pca_cli.tables.cells.numbers import PLAIN, NumberFormat, holds_numbers
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats.arrow_columns import ArrowColumn, columns_of
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.limits import require_plausible_count
from pca_cli.tables.formats.memory import BLOCK_CELLS, RowOrigin
from pca_cli.tables.names import distinct
from pca_cli.tables.schema import Schema
from pca_cli.tables.table import FileTable, Outline, Pass
from pca_cli.values import Value, replace
from pca_cli.wording import option

HEAD_CELLS = 2**16
RANGE_BYTES = 64 * 2**20  # for a worker of a cluster


def open_table(opening: Opening) -> FileTable:
    return ParquetTable(opening)


class ParquetTable(FileTable):
    def __init__(self, opening: Opening) -> None:
        source = opening.source
        reading = opening.reading
        self._source = source
        self.origin = RowOrigin(opening.origin.name, opening.origin.number)
        with source.seekable() as stream, reading_errors(source.name):
            file = _opened(stream)
            self._metadata = file.metadata
            _check_row_count(file.metadata, source)
            head_rows = max(HEAD_CELLS // max(len(file.schema_arrow), 1), 20)
            head = next(file.iter_batches(head_rows, use_threads=False), None) or _no_rows(file)
            head.validate(full=True)
            index = _named_range_index(file)
            self._head = index.added_to(head, 0) if index else head
            self._columns = columns_of(self._head.schema.with_metadata(file.schema_arrow.metadata or {}), self._head)
            if index:
                last = self._columns[-1]
                self._columns[-1] = replace(last, declared=replace(last.declared, role=Role.ROW_NAMES))
            names = tuple(distinct([column.name for column in self._columns]))
            text_fields = [j for j, column in enumerate(self._columns) if column.is_text]
            written = {names[j]: self._columns[j].cells(self._head.column(j), PLAIN).texts for j in text_fields}
        mark = reading.decimal or decimal_mark_of(written, source.name, opening.expected.conventions.decimal_comma)
        rows = self._metadata.num_rows
        numbers = NumberFormat.of(mark, reading)
        self.outline = Outline(source.name, "Parquet", numbers, rows, rows == len(self._head), source.size)
        numeric = np.array([self._holds_numbers(j) for j in range(len(names))], dtype=bool)
        declared = [column.declared for column in self._columns]
        is_text = np.array([column.is_text for column in self._columns], dtype=bool)
        self.schema = Schema(names, numeric, is_text, dict(zip(names, declared, strict=True)))

    def head(self, field: int) -> Cells:
        return self._columns[field].cells(self._head.column(field), self.outline.numbers)

    def parts(self, request: Request, run: Pass) -> Iterator[Part]:
        fields = self.locate(request.numeric) + self.locate(request.others)
        reader = _Reader(request, [self._columns[j] for j in fields], self.origin, self.outline.numbers)
        if run.scheduler:
            yield from self._ranges(reader)
            return
        with self._source.seekable() as stream:
            for batch, start in reader.batches(stream, range(self._metadata.num_row_groups), 0):
                run.advance((self._source.size or 0) * len(batch) // max(self.outline.likely_rows, 1))
                yield partial(reader.blocks, batch, start)
        self._source.require_unchanged()

    def follow(self, first: FileTable) -> None:
        self._head = None  # it takes much memory

    def _ranges(self, reader: "_Reader") -> Iterator[Part]:
        if not self._source.is_plain_file:
            raise UsageError(f"Workers cannot read {self.name}, which is packed. Run it without {option('scheduler')}.")
        groups = [self._metadata.row_group(i) for i in range(self._metadata.num_row_groups)]
        starts = np.cumsum([0, *(group.num_rows for group in groups)]).tolist()
        size = max(sum(group.total_byte_size for group in groups), 1)
        step = max(1, RANGE_BYTES * len(groups) // size)
        for first in range(0, max(len(groups), 1), step):
            some = range(len(groups))[first : first + step]
            yield partial(reader.read, os.path.abspath(self._source.path), some, starts[first])

    def _holds_numbers(self, field: int) -> bool:
        if self._columns[field].is_number:
            return bool(self._head.column(field).null_count < len(self._head))
        return bool(holds_numbers(self.head(field).numbers))


class _Reader(Value):
    request: Request
    columns: Sequence[ArrowColumn]  # the request's numeric ones, and then its others
    origin: Origin
    numbers: NumberFormat

    def read(self, path: str, groups: range, start: int) -> Iterator[Block]:
        with Source(path, "utf-8").seekable() as stream:
            for batch, rows_before in self.batches(stream, groups, start):
                yield from self.blocks(batch, rows_before)

    def batches(self, stream: Any, groups: range, start: int) -> Iterator[tuple[Any, int]]:
        """At least one, each with the number of rows before it."""
        with reading_errors(self.origin.name):
            file = _opened(stream)
            index = _named_range_index(file)
            wanted = dict.fromkeys(column.stored_name for column in self.columns)
            stored = [name for name in wanted if not index or name != index.name]
            size = max(BLOCK_CELLS // max(len(stored), 1), 64)
            rows_before = start
            for group in groups:  # one at a time, since Arrow would read ahead without bound
                end = rows_before + file.metadata.row_group(group).num_rows
                for batch in file.iter_batches(size, [group], stored, use_threads=False):
                    batch.validate(full=True)  # Arrow does not check that text is UTF-8 as it reads
                    yield (index.added_to(batch, rows_before) if index else batch), rows_before
                    rows_before += len(batch)
                if rows_before != end:
                    raise ValueError(f"row group {group + 1} does not hold as many rows as it declares")
            if rows_before == start:
                yield (index.added_to(_no_rows(file), start) if index else _no_rows(file)), start

    def blocks(self, batch: Any, rows_before: int) -> list[Block]:
        width = len(self.request.numeric)
        pairs = [(column, column.array_in(batch)) for column in self.columns]
        values = np.empty((len(batch), width), order="F")
        from_cells = {}
        for j, (column, array) in enumerate(pairs[:width]):
            if column.is_number:
                values[:, j] = column.as_numbers(array)
            else:
                from_cells[j] = column.cells(array, self.numbers)
        is_single = np.array([column.is_single for column in self.columns[:width]], dtype=bool)
        other_columns = dict(zip(self.request.others, pairs[width:], strict=True))
        block = Block(
            columns=self.request.numeric,
            values=self.numbers.without_markers(values, is_single),
            cells={name: column.cells(array, self.numbers) for name, (column, array) in other_columns.items()},
            origin=self.origin,
            lines=rows_before + 1 + np.arange(len(batch)),
            numbers=self.numbers,
            single=frozenset(compress(self.request.numeric, is_single)),
        )
        return [block.with_values_from(from_cells)]


class _RangeIndex(Value):
    """pandas describes a RangeIndex in the file's metadata, and stores no column for it."""

    name: str
    values: range

    def added_to(self, batch: Any, rows_before: int) -> Any:
        values = self.values[rows_before : rows_before + len(batch)]
        column = np.arange(values.start, values.stop, values.step, dtype=np.int64)
        return arrow().RecordBatch.from_arrays(
            [*batch.columns, arrow().array(column)], [*batch.schema.names, self.name]
        )


def _named_range_index(file: Any) -> _RangeIndex | None:
    """Return the file's named RangeIndex, if any. One of the wrong length is stale, and pandas ignores it too."""
    schema = file.schema_arrow
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index.get("name") is not None and str(index["name"]) not in schema.names:
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == file.metadata.num_rows:
                return _RangeIndex(str(index["name"]), values)
    return None


def _check_row_count(metadata: Any, source: Source) -> None:
    require_plausible_count(metadata.num_rows, "rows", source)
    in_groups = sum(metadata.row_group(i).num_rows for i in range(metadata.num_row_groups))
    if in_groups != metadata.num_rows:
        raise ValueError(f"it declares {metadata.num_rows:,} rows, and its row groups have {in_groups:,}")


def _no_rows(file: Any) -> Any:
    return arrow().RecordBatch.from_pylist([], file.schema_arrow)


def _opened(stream: Any) -> Any:
    # In nanoseconds, Spark's timestamps would wrap round after the year 2262.
    return arrow().parquet.ParquetFile(
        stream, pre_buffer=False, buffer_size=2**18, coerce_int96_timestamp_unit="us", page_checksum_verification=True
    )
