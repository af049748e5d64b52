"""A delimited text file as a table. This is the entry point of the CSV reader."""

import copy
from collections.abc import Iterator

import numpy as np

from pca_cli import log
from pca_cli.errors import PcaError, UsageError
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Origin, Part, Request
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.formats.csv.chunks import cut_into_chunks
from pca_cli.tables.formats.csv.decimals import detect_decimal_mark
from pca_cli.tables.formats.csv.head import Head, read_head
from pca_cli.tables.formats.csv.layout import Extraction
from pca_cli.tables.formats.csv.parsing import Batch
from pca_cli.tables.formats.csv.ranges import split_into_ranges
from pca_cli.tables.formats.csv.same_layout import offset_if_same_layout
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.schema import Declared, Schema
from pca_cli.tables.table import FileTable, Outline, Pass
from pca_cli.values import replace
from pca_cli.wording import option


def open_table(opening: Opening) -> "CsvTable":
    """Work out the layout of a delimited file from its first rows, and return the file as a table."""
    head = read_head(opening)
    table = CsvTable(opening.source, opening.origin, head, head.description)
    is_one_sample = opening.reading.transpose and not head.has_names and len(table.names) == 2
    if not is_one_sample:  # such a file never has a header, so there was nothing to guess
        table.log_guesses()
    return table


class CsvTable(FileTable):
    """A delimited text file, or a workbook's sheet that has been converted to CSV."""

    is_slow_to_read = True

    def __init__(
        self, source: Source, origin: Origin, head: Head, description: str, can_share_layout: bool = True
    ) -> None:
        self._source = source
        self._head = head
        self._layout = head.layout
        self._offset = head.offset
        self._can_share_layout = can_share_layout
        self.origin = origin
        head_size = sum(len(",".join(row.cells)) + 1 for row in head.rows)
        likely_rows = (source.size or 0) * len(head.rows) // max(head_size, 1)
        self.outline = Outline(
            origin.name, description, head.layout.numbers, likely_rows, head.is_whole_file, source.size, has_layout=True
        )
        self.schema = _schema(head)

    def log_guesses(self) -> None:
        """Log the warnings about what was guessed from the first rows, such as which line is the header."""
        for warning in self._head.start.warnings:
            log.warning(warning)

    def head(self, field: int) -> Cells:
        return self._layout.cells([row.cells[field] for row in self._head.rows])

    def parts(self, request: Request, run: Pass) -> Iterator[Part]:
        layout = self._layout
        text_fields = dict(zip(request.others, self.locate(request.others), strict=True))
        extraction = Extraction(request, layout, np.array(self.locate(request.numeric), np.intp), text_fields)
        if run.scheduler:
            self._require_shared_file()
            yield from split_into_ranges(self._source, self.origin, extraction, self._offset)
            return
        pieces = self._source.pieces(run.will_reread, run.advance)
        for chunk in cut_into_chunks(pieces, extraction, self.origin, layout.first_line, self._offset):
            yield Batch([chunk], extraction)

    def same_layout_table(self, source: Source, origin: Origin) -> "CsvTable | None":
        """Return `source` as a table with this file's layout, or None if its layout must be worked out afresh."""
        if not self._can_share_layout:
            return None
        try:
            offset = offset_if_same_layout(self._head, next(source.pieces(), b""))
        except PcaError:  # the source may be a workbook, which cannot be decoded as text
            return None
        if offset is None:
            return None
        table = copy.copy(self)
        table._source = source
        table._offset = offset
        table.origin = origin
        table.outline = replace(self.outline, name=origin.name)
        return table

    def follow(self, first: FileTable) -> None:
        """Reconcile this later file's decimal mark with that of the first file, and free what is no longer needed."""
        del self._head  # only the first file needs its first rows, and they take much memory
        if not isinstance(first, CsvTable) or self._layout is first._layout:
            return
        if self._layout.numbers.decimal == ",":
            first._require_unambiguous_points()
        has_same_dialect = self._layout.dialect == first._layout.dialect
        if has_same_dialect and self._layout.numbers.decimal is None and first._layout.numbers.decimal == ".":
            self._layout = replace(self._layout, numbers=first._layout.numbers)
        if self.names == first.names:  # share one copy of the names among what may be thousands of files
            self._layout = replace(self._layout, names=first.names)
            self.schema = replace(self.schema, names=first.names)

    def _require_unambiguous_points(self) -> None:
        """Raise an error if this file's decimal mark is unknown and a cell such as 4.125 could be read either way.

        This matters when another file of the table has decimal commas, whichever of the two files comes first.
        """
        layout = self._layout
        if layout.numbers.decimal is None:
            numeric = np.flatnonzero(self.schema.numeric).tolist()
            detect_decimal_mark(
                self._head.rows, numeric, layout.names, layout.dialect, self.origin, ambiguous_columns=numeric
            )

    def _require_shared_file(self) -> None:
        """Raise an error unless the source is a regular file, which workers can open by its path."""
        if not self._source.is_file:
            raise UsageError(
                f"Workers cannot read {self.name}, because it is a pipe, a workbook or a file in a zip archive. "
                f"With {option('scheduler')}, name CSV or Parquet files."
            )


def _schema(head: Head) -> Schema:
    names = head.layout.names
    numeric = head.layout.numeric[: len(names)]
    declared = {
        name: Declared(is_nameless=True)
        for name, header_name in zip(names, head.start.names, strict=True)
        if not header_name
    }
    for name in head.classes:
        declared[name] = Declared("group")
    return Schema(names, numeric, np.ones(len(names), dtype=bool), declared, head.has_names)
