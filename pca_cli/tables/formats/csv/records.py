"""Splitting text into records of cells, each with the line it starts on."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from pca_cli.errors import PcaError
from pca_cli.running.threads import TemporarySetting
from pca_cli.settings.reading import BLANKS
from pca_cli.streams.sources import encoding_remedy
from pca_cli.tables.blocks import Origin
from pca_cli.values import Value

LONGEST_RECORD = 64 * 2**20
MOST_COLUMNS = 2_000_000

_DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", BLANKS: "spaces"}
_TAB_OUTSIDE_QUOTES = re.compile(r'((?<!\S)"(?:[^"]++|"")*+")|\t')


@contextmanager
def _no_field_limit() -> Iterator[None]:
    limit = csv.field_size_limit(2**31 - 1)
    yield
    csv.field_size_limit(limit)


_long_fields = TemporarySetting(_no_field_limit)


def unclosed_quote(origin: Origin, line: int) -> PcaError:
    return PcaError(
        f"{origin.place(line)}: a quote opens here and is not closed. "
        'Close it, or write a literal quote inside a quoted cell as "".'
    )


class Record(NamedTuple):
    line: int
    last_line: int
    cells: list[str]


class Dialect(Value):
    delimiter: str
    merged: bool = False  # a run of delimiters is one delimiter
    padded: bool = False  # spaces after a delimiter are not part of the cell
    comment: str = ""  # what a line that is no row starts with
    fewest_cells: int = 0  # a shorter record gets blank ones, as the rows of a triangle need

    def __str__(self) -> str:
        name = _DELIMITER_NAMES.get(self.delimiter, repr(self.delimiter))
        if not self.merged:
            return name
        return "runs of blanks" if self.is_blanks else f"runs of {name}"

    @property
    def is_blanks(self) -> bool:
        return self.merged and self.delimiter == BLANKS

    @property
    def separators(self) -> bytes:
        """The bytes that can end a cell."""
        return self.delimiter.encode() + (b"\t\r\n" if self.is_blanks else b"\r\n")

    def records(self, lines: Sequence[str], first_line: int = 1, strict: bool = False) -> list[Record]:
        """The records that hold something: blank and delimiter-only ones are not rows."""
        with _long_fields:
            return list(self._records(lines, first_line, strict))

    def _records(self, lines: Sequence[str], first_line: int, strict: bool) -> Iterator[Record]:
        if self.is_blanks:
            spaced = _TAB_OUTSIDE_QUOTES.sub(lambda match: match[1] or " ", "".join(lines))
            lines = list(io.StringIO(spaced, newline=""))
        skip_spaces = self.padded or self.is_blanks
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=skip_spaces, strict=strict)
        start = first_line
        for cells in reader:
            last = first_line + reader.line_num - 1
            if self.is_blanks and lines[last - first_line].rstrip("\r\n").endswith(" "):
                cells.pop()
            elif self.merged and not self.is_blanks:
                cells = [cell for cell in cells if cell]
            if any(map(str.strip, cells)) and not (self.comment and cells[0].lstrip().startswith(self.comment)):
                yield Record(
                    start, last, cells + [""] * (self.fewest_cells - len(cells)) if self.fewest_cells else cells
                )
            start = last + 1


def text_lines(data: bytes, origin: Origin, first_line: int = 1) -> list[str]:
    """Lines with their ends, which may be LF, CRLF or CR."""
    try:
        lines = data.splitlines(keepends=True)
        return list(map(bytes.decode, lines))
    except UnicodeDecodeError as error:
        line = first_line + lines.index(error.object)
        raise PcaError(f"{origin.place(line)}: this is not UTF-8 text. {encoding_remedy()}") from None
