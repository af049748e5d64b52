"""The reader for Parquet files. It reads only the requested columns, one record batch at a time."""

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
from pca_cli.tables.cells.decimal_marks import decimal_mark_of
from pca_cli.tables.cells.numbers import PLAIN, NumberFormat, holds_numbers
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats.arrow_columns import ArrowColumn, describe_columns
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.limits import require_plausible_count
from pca_cli.tables.formats.memory import BLOCK_CELLS, RowOrigin
from pca_cli.tables.names import distinct
from pca_cli.tables.schema import Schema
from pca_cli.tables.table import FileTable, Outline, Pass
from pca_cli.values import Value, replace
from pca_cli.wording import option

HEAD_CELLS = 2**16  # the size of the first rows, from which the types of the columns are guessed
MIN_HEAD_ROWS = 20
MIN_BATCH_ROWS = 64
RANGE_BYTES = 64 * 2**20  # the approximate size of the row groups that a cluster's worker reads in one task


def open_table(opening: Opening) -> FileTable:
    return ParquetTable(opening)


class ParquetTable(FileTable):
    def __init__(self, opening: Opening) -> None:
        source = opening.source
        reading = opening.reading
        self._source = source
        self.origin = RowOrigin(opening.origin.name, opening.origin.number)
        with source.seekable() as stream, reading_errors(source.name):
            file = _open_parquet(stream)
            self._metadata = file.metadata
            _check_row_count(file.metadata, source)
            head_rows = max(HEAD_CELLS // max(len(file.schema_arrow), 1), MIN_HEAD_ROWS)
            head = next(file.iter_batches(head_rows, use_threads=False), None) or _empty_batch(file)
            head.validate(full=True)
            index = _named_range_index(file)
            self._head = index.append_to(head, 0) if index else head
            self._columns = describe_columns(
                self._head.schema.with_metadata(file.schema_arrow.metadata or {}), self._head
            )
            if index:
                index_column = self._columns[-1]
                self._columns[-1] = replace(index_column, declared=replace(index_column.declared, role=Role.ROW_NAMES))
            names = tuple(distinct([column.name for column in self._columns]))
            text_fields = [j for j, column in enumerate(self._columns) if column.is_text]
            head_texts = {names[j]: self._columns[j].cells(self._head.column(j), PLAIN).texts for j in text_fields}
        decimal_mark = reading.decimal or decimal_mark_of(
            head_texts, source.name, opening.expected.conventions.decimal_comma
        )
        n_rows = self._metadata.num_rows
        numbers = NumberFormat.of(decimal_mark, reading)
        self.outline = Outline(source.name, "Parquet", numbers, n_rows, n_rows == len(self._head), source.size)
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
            yield from self._cluster_parts(reader)
            return
        with self._source.seekable() as stream:
            for batch, start in reader.batches(stream, range(self._metadata.num_row_groups), 0):
                run.advance((self._source.size or 0) * len(batch) // max(self.outline.likely_rows, 1))
                yield partial(reader.blocks, batch, start)
        self._source.require_unchanged()

    def follow(self, first: FileTable) -> None:
        self._head = None  # a later file's first rows are never used, and take much memory

    def _cluster_parts(self, reader: "_Reader") -> Iterator[Part]:
        """Yield tasks for a cluster's workers, each of which reads a range of row groups."""
        if not self._source.is_plain_file:
            raise UsageError(
                f"Workers cannot read {self.name}, which is compressed or piped. "
                f"Run the command without {option('scheduler')}."
            )
        groups = [self._metadata.row_group(i) for i in range(self._metadata.num_row_groups)]
        starts = np.cumsum([0, *(group.num_rows for group in groups)]).tolist()
        total_bytes = max(sum(group.total_byte_size for group in groups), 1)
        groups_per_task = max(1, RANGE_BYTES * len(groups) // total_bytes)
        for first in range(0, max(len(groups), 1), groups_per_task):
            group_range = range(len(groups))[first : first + groups_per_task]
            yield partial(reader.read, os.path.abspath(self._source.path), group_range, starts[first])

    def _holds_numbers(self, field: int) -> bool:
        if self._columns[field].is_number:
            return bool(self._head.column(field).null_count < len(self._head))
        return bool(holds_numbers(self.head(field).numbers))


class _Reader(Value):
    """Reads the requested columns as blocks. It holds no open file, so it can be sent to a worker."""

    request: Request
    columns: Sequence[ArrowColumn]  # the request's numeric columns, followed by its other columns
    origin: Origin
    numbers: NumberFormat

    def read(self, path: str, groups: range, start: int) -> Iterator[Block]:
        """Yield the blocks of some row groups. `start` is the number of rows before the first of them."""
        with Source(path, "utf-8").seekable() as stream:
            for batch, rows_before in self.batches(stream, groups, start):
                yield from self.blocks(batch, rows_before)

    def batches(self, stream: Any, groups: range, start: int) -> Iterator[tuple[Any, int]]:
        """Yield each record batch with the number of rows before it. If there are no rows, yield an empty batch."""
        with reading_errors(self.origin.name):
            file = _open_parquet(stream)
            index = _named_range_index(file)
            wanted = dict.fromkeys(column.stored_name for column in self.columns)
            stored = [name for name in wanted if not index or name != index.name]
            batch_rows = max(BLOCK_CELLS // max(len(stored), 1), MIN_BATCH_ROWS)
            rows_before = start
            for group in groups:  # one at a time, since Arrow would read ahead without bound
                end = rows_before + file.metadata.row_group(group).num_rows
                for batch in file.iter_batches(batch_rows, [group], stored, use_threads=False):
                    batch.validate(full=True)  # Arrow does not check that text is UTF-8 as it reads
                    yield (index.append_to(batch, rows_before) if index else batch), rows_before
                    rows_before += len(batch)
                if rows_before != end:
                    raise ValueError(f"row group {group + 1} does not hold as many rows as it declares")
            if rows_before == start:
                yield (index.append_to(_empty_batch(file), start) if index else _empty_batch(file)), start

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
    """A named pandas RangeIndex, which is described in the file's metadata and has no stored column."""

    name: str
    values: range

    def append_to(self, batch: Any, rows_before: int) -> Any:
        """Return the batch with the index as its last column."""
        values = self.values[rows_before : rows_before + len(batch)]
        column = np.arange(values.start, values.stop, values.step, dtype=np.int64)
        return arrow().RecordBatch.from_arrays(
            [*batch.columns, arrow().array(column)], [*batch.schema.names, self.name]
        )


def _named_range_index(file: Any) -> _RangeIndex | None:
    """Return the file's named RangeIndex, if any. As in pandas, an index of the wrong length is ignored as stale."""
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


def _empty_batch(file: Any) -> Any:
    return arrow().RecordBatch.from_pylist([], file.schema_arrow)


def _open_parquet(stream: Any) -> Any:
    # In nanoseconds, Spark's timestamps would wrap round after the year 2262.
    return arrow().parquet.ParquetFile(
        stream, pre_buffer=False, buffer_size=2**18, coerce_int96_timestamp_unit="us", page_checksum_verification=True
    )
