"""A sheet of a workbook. It is read as its CSV twin, so that titles, headers and totals are found by the same code."""

import re
import zipfile
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, BinaryIO

import numpy as np
import orjson
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, in_pieces
from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.settings import Reading
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.streams.writers.columns import Text
from pca_cli.streams.writers.delimited import Delimited
from pca_cli.tables.blocks import Origin, as_text
from pca_cli.tables.formats.csv.file import CsvFile
from pca_cli.tables.formats.csv.layout import read_head
from pca_cli.tables.names import Names, choose
from pca_cli.values import replace
from pca_cli.wording import listed, quoted

CELL_BYTES = 100
XML_GROWTH = 5  # the memory that a cell takes on its way in, and a byte of a sheet's XML
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FAR_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_FILLED_ROW = re.compile(rb'.*<c r="[A-Z]+(\d+)"[^>/]*>', re.DOTALL)

Cells = NDArray[Any]


class SheetOrigin(Origin):
    sheet: str
    first_lines: Indices  # of each row in the twin, where a cell may span lines
    names: Sequence[str] = ()

    def place(self, line: int, column: str | None = None) -> str:
        if column is None or (field := Names(self.names).find(column)) is None:
            return f"{self.name}, {self.line_name(line)}"
        sheet = self.sheet if self.sheet.isalnum() else f"'{self.sheet}'"
        return f"{self.name}, {sheet}!{_letters(field)}{self._row(line)} (column {quoted(column)})"

    def line_name(self, line: int) -> str:
        return f"sheet {quoted(self.sheet)}, row {self._row(line)}"

    def _row(self, line: int) -> int:
        return int(self.first_lines.searchsorted(line, side="right"))


def open_sheet(source: Source, origin: Origin, reading: Reading, known: Sequence[str], text_only: bool) -> CsvFile:
    name, cells = _chosen_sheet(source, reading.sheet, text_only)
    pieces = list(map(_as_csv, in_pieces(cells)))
    twin = Source.of_bytes(source.name, b"".join(text for text, _ in pieces))
    spans = np.concatenate([spans for _, spans in pieces])
    has_fractions = float in map(type, cells.flat)  # then text must follow their point
    reading = replace(reading, delimiter=",", decimal="." if has_fractions else reading.decimal)
    in_sheet = SheetOrigin(origin.name, origin.number, name, 1 + spans.cumsum() - spans)
    file = CsvFile(twin, in_sheet, read_head(twin, in_sheet, reading, known, False, text_only))
    file.origin = replace(in_sheet, names=file.names)
    file.description = f"sheet {quoted(name)}, {file.description.split(', ', 2)[2].replace('line', 'row')}"
    return file


def _as_csv(cells: Cells) -> tuple[bytes, Indices]:
    """The text, and how many lines each row takes in it."""
    columns = list(map(_as_written, cells.T.tolist()))
    spans = np.ones(len(cells), np.intp)
    for column in columns:
        if "\n" in "".join(column):
            spans += [cell.count("\n") for cell in column]
    return Delimited(verbatim=True).encode(list(map(Text, columns)))[0], spans


def _as_written(column: list[Any]) -> list[str]:
    """orjson writes floats exactly, and several times as fast as repr does."""
    fractions = orjson.dumps([cell if type(cell) is float else None for cell in column]).decode()[1:-1].split(",")
    return [
        as_text(cell).replace("\r\n", "\n").replace("\r", "\n") if text == "null" else text
        for cell, text in zip(column, fractions, strict=True)
    ]


def _chosen_sheet(source: Source, wanted: str | None, text_only: bool) -> tuple[str, Cells]:
    import pandas as pd

    with source.seekable() as stream, reading_errors(source.name):
        _require_room(stream, source.name)
        book = pd.ExcelFile(stream, engine="calamine")
        names = [str(name) for name in book.sheet_names]

        def rows_of(name: str) -> Cells:
            return np.asarray(pd.read_excel(book, name, header=None, dtype=object, na_filter=False))

        if wanted is not None:
            name = choose(wanted, names, source.name, "sheet")
            return name, rows_of(name)
        sheets = {name: rows_of(name) for name in names}
    tables = (
        [name for name, rows in sheets.items() if _holds_a_table(rows, text_only)]
        or [name for name, rows in sheets.items() if _holds_a_table(rows, text_only=True)]  # of numbers typed as text
        or [name for name in names if sheets[name].size]
    )
    if len(tables) > 1:
        how = f"Name one, as in --meta '{source.name}#{tables[0]}'" if text_only else "Choose one with --sheet"
        raise PcaError(f"{source.name} has several sheets with tables: {listed(tables, 20)}. {how}.")
    return (tables or names)[0], sheets[(tables or names)[0]]


def _holds_a_table(rows: Cells, text_only: bool) -> bool:
    counted = (sum(cell != "" if text_only else type(cell) in (int, float) for cell in row) for row in rows)
    return any(so_far >= 2 for so_far in accumulate(count >= 2 for count in counted))


def _require_room(stream: BinaryIO, name: str) -> None:
    """A small file can stand for a vast sheet: by compression, or by one cell far from the others."""
    task = f"Unpacking {name}"
    remedy = "Clear any stray cells far from the table, or save it as CSV."
    if zipfile.is_zipfile(stream):
        archive = zipfile.ZipFile(stream)
        unpacked = sum(one.file_size for one in archive.infolist() if one.filename.endswith(".xml"))
        require_memory(XML_GROWTH * unpacked, task, remedy)
        for xml in map(archive.read, filter(_SHEET.fullmatch, archive.namelist())):
            far = max(set(_FAR_CELL.findall(xml)), key=lambda ref: (len(ref), ref), default=b"A")
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(far)))
            last_row = _FILLED_ROW.match(xml)
            rows = int(last_row[1]) if last_row else 0
            require_memory(CELL_BYTES * rows * columns, task, remedy)
    stream.seek(0)


def _letters(field: int) -> str:
    return (_letters(field // 26 - 1) if field >= 26 else "") + chr(ord("A") + field % 26)
