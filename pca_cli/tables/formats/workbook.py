"""A sheet of a workbook. It is read as its CSV twin, so that titles, headers and totals are found by the same code."""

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
from pca_cli.tables.formats.sheet_markup import Markup, column_letters, is_encrypted, with_plain_part_names
from pca_cli.tables.names import Names, Sheets
from pca_cli.values import Value, replace
from pca_cli.wording import counted, listed, option, quoted

TRIAL_ROWS = 200  # of a sheet, from which to judge whether it holds a table

Grid = NDArray[Any]


class SheetOrigin(Origin):
    sheet: str
    first_lines: Indices  # of each row in the twin, where a cell may span lines
    first_column: int  # of the table in the sheet, from 0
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
    name: str
    cells: Grid  # from row 1, and from the first column that holds anything
    first_column: int
    hidden_rows: int
    hidden_columns: Sequence[int]


def sheet_names(source: Source) -> Sheets:
    with _opened(source) as (book, _):
        return _sheet_names(book)


def open_table(opening: Opening) -> CsvTable:
    sheet = _chosen_sheet(opening)
    table = _as_table(sheet, opening)
    margin = _left_margin(table)
    if margin:  # only a title stands in those columns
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
def _opened(source: Source) -> Iterator[tuple[Any, Markup]]:
    from python_calamine import CalamineWorkbook, PasswordError

    protected = PcaError(f"{source.name} is an encrypted workbook. Open it with its password, and save it without one.")
    with source.seekable() as stream, reading_errors(source.name):
        if is_encrypted(stream):
            raise protected
        plain = with_plain_part_names(stream)
        markup = Markup(plain, source.name)
        plain.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(plain)
        except PasswordError:
            raise protected from None
        yield book, markup


def _sheet_names(book: Any) -> Sheets:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    return Sheets(visible, [sheet.name for sheet in sheets if sheet.name not in visible])


def _chosen_sheet(opening: Opening) -> _Sheet:
    with _opened(opening.source) as (book, markup):
        names = _sheet_names(book).listed if opening.sheet is None else [opening.sheet]
        sheets = {name: _read_sheet(book, markup, name) for name in names}
    text_only = opening.expected.text_only or bool(opening.reading.likert)  # answers in words need no numbers
    tables = (
        [name for name in names if _holds_a_table(sheets[name].cells, text_only)]
        or [name for name in names if _holds_a_table(sheets[name].cells, text_only=True)]  # of numbers typed as text
        or [name for name in names if sheets[name].cells.size]
        or names[:1]
    )
    if len(tables) > 1 and not text_only:
        tables = _readable([sheets[name] for name in tables], opening) or tables
    return sheets[opening.only_table(tables, "sheets with tables")]


def _readable(sheets: Sequence[_Sheet], opening: Opening) -> list[str]:
    """The names of the sheets that could be the data. If only one is left, a warning names the others."""
    names = []
    faulty = []
    for sheet in sheets:
        try:
            table = _as_table(replace(sheet, cells=sheet.cells[:TRIAL_ROWS]), opening)
        except PcaError:
            faulty.append(sheet)
        else:
            if table.head_length >= 2 and np.count_nonzero(table.schema.numeric) >= 2:
                names.append(sheet.name)
    # A large sheet with a fault in it is more likely to be the data than a small one without.
    most = max((_count_numbers(sheet) for sheet in sheets if sheet.name in names), default=0) if faulty else 0
    names += [sheet.name for sheet in faulty if _count_numbers(sheet) >= most]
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
    details = markup.of_sheet(name)
    sheet, merged_ranges = _with_merged_ranges(book, name)
    rows = sheet.to_python(skip_empty_area=True)
    top, left = sheet.start or (0, 0)
    ends = [(top + len(rows), left + len(rows[0]))] if rows else [(0, 0)]
    ends += [(row + 1, column + 1) for row, column in details.uncalculated]
    cells = np.full(np.max(ends, axis=0), "", dtype=object)
    if rows:
        cells[top : top + len(rows), left : left + len(rows[0])] = rows
    for place in details.uncalculated:
        cells[place] = UNCALCULATED
    for (first_row, column), (last_row, _) in merged_ranges:
        if first_row < len(cells) and column < cells.shape[1]:  # a merged cell holds for all its rows
            cells[first_row : last_row + 1, column] = cells[first_row, column]
    left = min([left, *(column for _, column in details.uncalculated)])
    return _Sheet(name, cells[:, left:], left, details.hidden_rows, details.hidden_columns)


def _with_merged_ranges(book: Any, name: str) -> tuple[Any, Any]:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in ods
        return book.get_sheet_by_name(name, load_merged_cells=False), ()
    return sheet, sheet.merged_cell_ranges


def _holds_a_table(cells: Grid, text_only: bool) -> bool:
    """Two rows of two numbers, or of two cells of any kind."""
    counts = (sum(cell != "" if text_only else type(cell) in (int, float) for cell in row) for row in cells)
    return any(so_far >= 2 for so_far in accumulate(count >= 2 for count in counts))


def _as_table(sheet: _Sheet, opening: Opening) -> CsvTable:
    columns = list(map(_as_written, sheet.cells.T.tolist()))
    line_counts = np.ones(len(sheet.cells), np.intp)
    for column in columns:
        if "\n" in "".join(column):
            line_counts += [cell.count("\n") for cell in column]
    twin = Source.of_bytes(opening.source.name, Delimited(verbatim=True).encode(list(map(Texts, columns))).data)
    has_fractions = any(type(cell) is float and not cell.is_integer() for cell in sheet.cells.flat)
    decimal = "." if has_fractions else opening.reading.decimal  # text must follow the point of the numbers
    first_lines = 1 + line_counts.cumsum() - line_counts
    origin = SheetOrigin(opening.origin.name, opening.origin.number, sheet.name, first_lines, sheet.first_column)
    expected = replace(opening.expected, conventions=replace(opening.expected.conventions, decimal_comma=False))
    head = read_head(Opening(twin, origin, replace(opening.reading, delimiter=",", decimal=decimal), expected))
    description = f"sheet {quoted(sheet.name)}, {head.header_place('row')}"
    return CsvTable(twin, replace(origin, names=head.layout.names), head, description, has_twins=False)


def _left_margin(table: CsvTable) -> int:
    """How many columns at the left have neither a name nor a cell below the header."""
    for field, name in enumerate(table.names):
        if (name and not table.schema[name].is_nameless) or any(table.head(field).texts):
            return field
    return 0


def _as_written(column: list[Any]) -> list[str]:
    """orjson writes floats exactly, and several times as fast as repr does."""
    floats = orjson.dumps([cell if type(cell) is float else None for cell in column]).decode()
    written = floats[1:-1].split(",")
    others = column_as_text([cell for cell, text in zip(column, written, strict=True) if text == "null"])
    later_others = (cell.replace("\r\n", "\n").replace("\r", "\n") for cell in others)
    return [next(later_others) if text == "null" else text.removesuffix(".0") for text in written]
