"""The layout of a delimited file, and the fields that a pass extracts from it."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Vector
from pca_cli.tables.blocks import Request
from pca_cli.tables.cells.cells import Cells, TextCells
from pca_cli.tables.cells.numbers import TEXT, NumberFormat
from pca_cli.tables.formats.csv.records import Dialect
from pca_cli.values import Value, cached


class Layout(Value):
    """Everything that is needed to parse any chunk of a file. It is worked out from the first rows (the head)."""

    dialect: Dialect
    numbers: NumberFormat
    names: tuple[str, ...]
    fields: int  # the number in a row, which exceeds the number of names if rows end with a delimiter
    numeric: Mask  # the fields that hold numbers in the head
    cell_size: float  # the mean size of a cell in the head, in bytes
    first_line: int = 1  # the line on which the data starts
    is_last_column_full: bool = False  # the last column has no blanks, so a stray trailing delimiter hides nothing
    header_numbers: Vector | None = None  # a header of years or wavelengths, kept so that a repeat is not read as data
    ambiguous_fields: tuple[int, ...] = ()  # the fields in which 1.250 may mean 1250, if the decimal mark is unknown
    has_thousands: bool = False  # the head has thousands separators
    has_blank_lines: bool = False  # the head has blank lines between its rows
    has_long_cells: bool = False  # the head has cells that span lines
    has_single_quotes: bool = False  # labels may be in single quotes, as in ARFF
    is_text_only: bool = False  # the file is read for its text, so a row need not hold a number
    words: frozenset[str] = frozenset()  # the values in the head's text columns, except the first column
    drop_rows: tuple[str, ...] = ()  # the patterns of --drop-rows, which may match notes below the data

    def is_lone_text(self, cells: Sequence[str]) -> bool:
        """Return True if the row holds only text in its first cell, in a table of more than two columns."""
        return len(self.names) > 2 and not "".join(cells[1:]).strip() and self.numbers.read(cells[:1])[0] == TEXT

    def fits(self, cells: Sequence[str]) -> bool:
        """Return True if the row has an acceptable number of fields, and no value beyond the last named column."""
        width = len(self.names)
        has_last_cell = self.is_last_column_full and len(cells) >= width and bool(cells[width - 1].strip())
        if len(cells) != self.fields and not has_last_cell:
            return False
        return not "".join(cells[width:]).strip()

    def cells(self, texts: list[str]) -> Cells:
        """Wrap one column's texts as `Cells`, removing single quotes if the file uses them."""
        return TextCells(list(map(_without_single_quotes, texts)) if self.has_single_quotes else texts, self.numbers)


class Extraction(Value):
    """A request for columns, with their names translated into field positions in one file."""

    request: Request
    layout: Layout
    numeric: Indices
    text: dict[str, int]

    @cached
    def run_of_numbers(self) -> range:
        """The longest run of fields that hold numbers and are not wanted as text."""
        is_number_only = self.layout.numeric.copy()
        is_number_only[self.numeric] = True
        is_number_only[list(self.text.values())] = False
        breaks = np.concatenate([[-1], np.flatnonzero(~is_number_only), [len(is_number_only)]])
        longest = np.diff(breaks).argmax()
        return range(breaks[longest] + 1, breaks[longest + 1])


def _without_single_quotes(cell: str) -> str:
    text = cell.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] == "'"
    return text[1:-1].replace("\\'", "'") if is_quoted else cell
