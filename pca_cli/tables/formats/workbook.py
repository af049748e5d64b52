"""The reader for spreadsheets.

A sheet is converted to CSV in memory, so that the CSV reader's code finds its titles, header and totals.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from pca_cli import log
from pca_cli.core.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.streams.writers.columns import Texts
from pca_cli.streams.writers.delimited import Delimited
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.numbers import UNCALCULATED
from pca_cli.tables.cells.text import column_as_text
from pca_cli.tables.formats.csv.file import CsvTable
from pca_cli.tables.formats.csv.head import read_head
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.sheet_markup import Markup, column_letters, is_encrypted, normalise_part_names
from pca_cli.tables.names import Names, Sheets
from pca_cli.values import Value, replace
from pca_cli.wording import counted, listed, option, quoted

TRIAL_ROWS = 200  # this many rows of a sheet are parsed to judge whether it holds a table

Grid = NDArray[Any]


class SheetOrigin(Origin):
    """The origin of a sheet's rows, which turns line numbers in its CSV text into cell references for messages."""

    sheet: str
    first_lines: Indices  # the line of the CSV text on which each row starts; a cell may span lines
    first_column: int  # the sheet's column in which the table starts, from 0
    names: Sequence[str] = ()

    def place(self, line: int, column: str | None = None) -> str:
        field = None if column is None else Names(self.names).find(column)
        if column is None or field is None:
            return f"{self.name}, {self.line_name(line)}"
        sheet = self.sheet if self.sheet.isalnum() else f"'{self.sheet}'"
        cell = f"{column_letters(self.first_column + field)}{self._row(line)}"
        return f"{self.name}, {sheet}!{cell} (column {quoted(column)})"

    def line_name(self, line: int) -> str:
        return f"sheet {quoted(self.sheet)}, row {self._row(line)}"

    def _row(self, line: int) -> int:
        return int(self.first_lines.searchsorted(line, side="right"))


class _Sheet(Value):
    """The cells of one sheet, and which of its rows and columns are hidden."""

    name: str
    cells: Grid  # starts at row 1, and at the first column that is not empty
    first_column: int
    hidden_rows: int
    hidden_columns: Sequence[int]


def sheet_names(source: Source) -> Sheets:
    with _open_workbook(source) as (book, _):
        return _sheet_names(book)


def open_table(opening: Opening) -> CsvTable:
    sheet = _choose_sheet(opening)
    table = _as_table(sheet, opening)
    margin = _left_margin(table)
    if margin:  # those columns hold only a title
        table = _as_table(
            replace(sheet, cells=sheet.cells[:, margin:], first_column=sheet.first_column + margin), opening
        )
    table.log_guesses()
    hidden_columns = [j for j in sheet.hidden_columns if 0 <= j - sheet.first_column - margin < len(table.names)]
    counts = {"row": sheet.hidden_rows, "column": len(hidden_columns)}
    hidden = " and ".join(counted(count, f"hidden {noun}") for noun, count in counts.items() if count)
    if hidden:
        log.warning(f"{table.name}: sheet {quoted(sheet.name)} has {hidden}. They are read like the others.")
    return table


@contextmanager
def _open_workbook(source: Source) -> Iterator[tuple[Any, Markup]]:
    """Open a workbook, and yield calamine's reader for it with its XML markup."""
    from python_calamine import CalamineWorkbook, PasswordError

    encrypted_error = PcaError(
        f"{source.name} is an encrypted workbook. Open it with its password, and save it without one."
    )
    with source.seekable() as stream, reading_errors(source.name):
        if is_encrypted(stream):
            raise encrypted_error
        normalised = normalise_part_names(stream)
        markup = Markup(normalised, source.name)
        normalised.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(normalised)
        except PasswordError:
            raise encrypted_error from None
        yield book, markup


def _sheet_names(book: Any) -> Sheets:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    return Sheets(visible, [sheet.name for sheet in sheets if sheet.name not in visible])


def _choose_sheet(opening: Opening) -> _Sheet:
    """Read the sheet that --sheet names, or else the only visible sheet that holds a table."""
    with _open_workbook(opening.source) as (book, markup):
        names = _sheet_names(book).listed if opening.sheet is None else [opening.sheet]
        sheets = {name: _read_sheet(book, markup, name) for name in names}
    text_only = opening.expected.text_only or bool(opening.reading.likert)  # Likert answers may all be words
    tables = (
        [name for name in names if _holds_a_table(sheets[name].cells, text_only)]
        or [name for name in names if _holds_a_table(sheets[name].cells, text_only=True)]  # numbers stored as text
        or [name for name in names if sheets[name].cells.size]
        or names[:1]
    )
    if len(tables) > 1 and not text_only:
        tables = _likely_data_sheets([sheets[name] for name in tables], opening) or tables
    return sheets[opening.choose_table(tables, "sheets with tables")]


def _likely_data_sheets(sheets: Sequence[_Sheet], opening: Opening) -> list[str]:
    """Return the names of the sheets that could be the data. If only one could, warn that the others are skipped."""
    names = []
    unparsed = []
    for sheet in sheets:
        try:
            table = _as_table(replace(sheet, cells=sheet.cells[:TRIAL_ROWS]), opening)
        except PcaError:
            unparsed.append(sheet)
        else:
            if table.head_length >= 2 and np.count_nonzero(table.schema.numeric) >= 2:
                names.append(sheet.name)
    # A large sheet that fails to parse is more likely to be the data than a small sheet that parses.
    max_numbers = max((_count_numbers(sheet) for sheet in sheets if sheet.name in names), default=0) if unparsed else 0
    names += [sheet.name for sheet in unparsed if _count_numbers(sheet) >= max_numbers]
    if len(names) == 1:
        others = listed(quoted(sheet.name) for sheet in sheets if sheet.name not in names)
        log.warning(
            f"{opening.source.name}: sheet {quoted(names[0])} is read, since no table of numbers was found in "
            f"{others}. To read another, give {option('sheet')}."
        )
    return [sheet.name for sheet in sheets if sheet.name in names]


def _count_numbers(sheet: _Sheet) -> int:
    return sum(type(cell) in (int, float) for cell in sheet.cells.flat)


def _read_sheet(book: Any, markup: Markup, name: str) -> _Sheet:
    """Read a sheet's cells, marking uncalculated formulas and filling merged cells downwards."""
    details = markup.sheet_details(name)
    sheet, merged_ranges = _load_with_merged_ranges(book, name)
    rows = sheet.to_python(skip_empty_area=True)
    top, left = sheet.start or (0, 0)
    ends = [(top + len(rows), left + len(rows[0]))] if rows else [(0, 0)]
    ends += [(row + 1, column + 1) for row, column in details.uncalculated]
    cells = np.full(np.max(ends, axis=0), "", dtype=object)
    if rows:
        cells[top : top + len(rows), left : left + len(rows[0])] = rows
    for position in details.uncalculated:
        cells[position] = UNCALCULATED
    for (first_row, column), (last_row, _) in merged_ranges:
        if first_row < len(cells) and column < cells.shape[1]:  # a merged cell's value applies to all its rows
            cells[first_row : last_row + 1, column] = cells[first_row, column]
    left = min([left, *(column for _, column in details.uncalculated)])
    return _Sheet(name, cells[:, left:], left, details.hidden_rows, details.hidden_columns)


def _load_with_merged_ranges(book: Any, name: str) -> tuple[Any, Any]:
    """Return calamine's sheet and its ranges of merged cells."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # calamine does not report merged cells in ods files
        return book.get_sheet_by_name(name, load_merged_cells=False), ()
    return sheet, sheet.merged_cell_ranges


def _holds_a_table(cells: Grid, text_only: bool) -> bool:
    """Return True if at least two rows each hold two numbers. With `text_only`, any filled cell counts."""
    counts = (sum(cell != "" if text_only else type(cell) in (int, float) for cell in row) for row in cells)
    return any(so_far >= 2 for so_far in accumulate(count >= 2 for count in counts))


def _as_table(sheet: _Sheet, opening: Opening) -> CsvTable:
    """Convert a sheet to CSV text, and open that text as a table."""
    columns = list(map(_column_texts, sheet.cells.T.tolist()))
    line_counts = np.ones(len(sheet.cells), np.intp)
    for column in columns:
        if "\n" in "".join(column):
            line_counts += [cell.count("\n") for cell in column]
    csv_bytes = Delimited(verbatim=True).encode(list(map(Texts, columns))).data
    csv_source = Source.of_bytes(opening.source.name, csv_bytes)
    has_fractions = any(type(cell) is float and not cell.is_integer() for cell in sheet.cells.flat)
    # Numeric cells are written with a decimal point, so numbers stored as text must then use a point too.
    decimal = "." if has_fractions else opening.reading.decimal
    first_lines = 1 + line_counts.cumsum() - line_counts
    origin = SheetOrigin(opening.origin.name, opening.origin.number, sheet.name, first_lines, sheet.first_column)
    expected = replace(opening.expected, conventions=replace(opening.expected.conventions, decimal_comma=False))
    reading = replace(opening.reading, delimiter=",", decimal=decimal)
    head = read_head(Opening(csv_source, origin, reading, expected))
    description = f"sheet {quoted(sheet.name)}, {head.header_place('row')}"
    return CsvTable(csv_source, replace(origin, names=head.layout.names), head, description, can_share_layout=False)


def _left_margin(table: CsvTable) -> int:
    """Return the number of leading columns that have neither a name nor any cell below the header."""
    for field, name in enumerate(table.names):
        if (name and not table.schema[name].is_nameless) or any(table.head(field).texts):
            return field
    return 0


def _column_texts(column: list[Any]) -> list[str]:
    """Convert a column's cells to text. orjson writes floats exactly, and is several times as fast as repr."""
    floats = orjson.dumps([cell if type(cell) is float else None for cell in column]).decode()
    written = floats[1:-1].split(",")
    non_floats = column_as_text([cell for cell, text in zip(column, written, strict=True) if text == "null"])
    remaining = (cell.replace("\r\n", "\n").replace("\r", "\n") for cell in non_floats)
    return [next(remaining) if text == "null" else text.removesuffix(".0") for text in written]
