"""A delimited text file as a table."""

import copy
from collections.abc import Iterable, Iterator

import numpy as np

from pca_cli import log
from pca_cli.errors import PcaError, UsageError
from pca_cli.running.progress import Advance
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Origin, Part, Request
from pca_cli.tables.formats.csv.chunks import chunks_of
from pca_cli.tables.formats.csv.layout import Extraction, Head
from pca_cli.tables.formats.csv.parsing import Batch, batched
from pca_cli.tables.formats.csv.ranges import ranges_of
from pca_cli.tables.formats.csv.twins import twin_offset
from pca_cli.tables.table import TableFile
from pca_cli.values import replace


class CsvFile(TableFile):
    is_slow_to_read = True

    def __init__(self, source: Source, origin: Origin, head: Head) -> None:
        self._source = source
        self._head = head
        self._layout = head.layout
        self._offset = head.offset
        self.origin = origin
        self.classes = head.classes
        self.names = head.layout.names
        self.numbers = head.layout.numbers
        self.numeric = head.layout.numeric
        self.description = head.description
        self.has_header = head.has_header
        self.is_all_in_head = head.is_whole_file
        self._latest: list[Extraction] = []  # shared with the twins, which is how `batched` knows them
        size = sum(len(",".join(row.cells)) + 1 for row in head.rows)
        self.likely_rows = (source.size or 0) * len(head.rows) // max(size, 1)
        for warning in head.warnings:
            log.warning(warning)

    def head(self, field: int) -> list[str]:
        return [row.cells[field] for row in self._head.rows]

    def parts(self, request: Request, keep: bool, advance: Advance) -> Iterator[Part]:
        layout = self._layout
        extraction = self._extraction(request)
        pieces = self._source.pieces(keep, advance)
        for chunk in chunks_of(pieces, layout.dialect, layout.cell_size, self.origin, layout.first_line, self._offset):
            yield Batch([chunk], extraction)

    def grouped(self, parts: Iterable[Part]) -> Iterable[Part]:
        return batched(parts)

    def twin(self, source: Source, number: int) -> "CsvFile | None":
        try:
            offset = None if self.has_sheets else twin_offset(self._head, next(source.pieces(), b""))
        except PcaError:  # it may be a workbook, which is in no encoding
            return None
        if offset is None:
            return None
        twin = copy.copy(self)
        twin._source = source
        twin._offset = offset
        twin.origin = Origin(source.name, number)
        return twin

    def remote_parts(self, request: Request) -> list[Part]:
        if not self._source.is_file:
            raise UsageError(
                f"Workers cannot read {self.origin.name}, which is a pipe, a workbook or in a zip. "
                "With --scheduler, name CSV or Parquet files."
            )
        return list(ranges_of(self._source, self.origin, self._extraction(request), self._offset))

    def follow(self, first: TableFile) -> None:
        del self._head  # its rows take much memory
        is_alike = isinstance(first, CsvFile) and self._layout.dialect == first._layout.dialect
        if is_alike and self.numbers.decimal is None:
            self.numbers = first.numbers
        if self.names == first.names:
            self.names = first.names  # one copy will do for thousands of files
        self._layout = replace(self._layout, numbers=self.numbers, names=self.names)

    def _extraction(self, request: Request) -> Extraction:
        if not self._latest or self._latest[0].request != request:
            text = dict(zip(request.text, self.locate(request.text), strict=True))
            self._latest[:] = [Extraction(request, self._layout, np.array(self.locate(request.numeric), np.intp), text)]
        return self._latest[0]
