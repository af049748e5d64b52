"""How a file is laid out."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Vector
from pca_cli.tables.blocks import Request
from pca_cli.tables.cells.cells import Cells, TextCells
from pca_cli.tables.cells.numbers import TEXT, NumberFormat
from pca_cli.tables.formats.csv.records import Dialect
from pca_cli.values import Value, cached


class Layout(Value):
    dialect: Dialect
    numbers: NumberFormat
    names: tuple[str, ...]
    fields: int  # in a row: more than there are names if rows end with a delimiter
    numeric: Mask  # the fields that hold numbers in the head
    cell_size: float  # the mean in the head, in bytes
    first_line: int = 1  # of the data
    ends_filled: bool = False  # the last column has no blanks, so a stray trailing delimiter hides nothing
    header_numbers: Vector | None = None  # a header of years or wavelengths would pass for data if repeated
    doubtful_points: tuple[int, ...] = ()  # with no decimal mark settled, the fields in which 1.250 may be thousands
    has_thousands: bool = False  # in the head, as are the next two
    has_blank_lines: bool = False
    has_long_cells: bool = False  # that span lines
    has_single_quotes: bool = False  # round its labels, as ARFF has
    is_text_only: bool = False  # then a row need hold no number
    words: frozenset[str] = frozenset()  # in the head's columns of text, but for the first column
    drop_rows: tuple[str, ...] = ()  # which may name notes below the data

    def is_lone_text(self, cells: Sequence[str]) -> bool:
        return len(self.names) > 2 and not "".join(cells[1:]).strip() and self.numbers.read(cells[:1])[0] == TEXT

    def fits(self, cells: Sequence[str]) -> bool:
        width = len(self.names)
        has_last_cell = self.ends_filled and len(cells) >= width and bool(cells[width - 1].strip())
        if len(cells) != self.fields and not has_last_cell:
            return False
        return not "".join(cells[width:]).strip()

    def cells(self, texts: list[str]) -> Cells:
        return TextCells(list(map(_without_single_quotes, texts)) if self.has_single_quotes else texts, self.numbers)


class Extraction(Value):
    """A request, with the names turned into the fields of one file."""

    request: Request
    layout: Layout
    numeric: Indices
    text: dict[str, int]

    @cached
    def run_of_numbers(self) -> range:
        """The longest run of fields that hold numbers and are not wanted as text."""
        plain = self.layout.numeric.copy()
        plain[self.numeric] = True
        plain[list(self.text.values())] = False
        breaks = np.concatenate([[-1], np.flatnonzero(~plain), [len(plain)]])
        longest = np.diff(breaks).argmax()
        return range(breaks[longest] + 1, breaks[longest + 1])


def _without_single_quotes(cell: str) -> str:
    text = cell.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] == "'"
    return text[1:-1].replace("\\'", "'") if is_quoted else cell
