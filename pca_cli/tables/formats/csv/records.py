"""Splitting text into records of cells, while keeping track of line numbers."""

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

# Input beyond these limits is refused. The usual cause is an unclosed quote or missing line ends.
MAX_RECORD_BYTES = 64 * 2**20  # bytes
MAX_COLUMNS = 2_000_000

_DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", BLANKS: "spaces"}
_TAB_OUTSIDE_QUOTES = re.compile(r'((?<!\S)"(?:[^"]++|"")*+")|\t')


@contextmanager
def _no_field_limit() -> Iterator[None]:
    """Lift the csv module's process-wide limit on the length of a cell."""
    limit = csv.field_size_limit(2**31 - 1)
    yield
    csv.field_size_limit(limit)


_long_fields = TemporarySetting(_no_field_limit)


def unclosed_quote_error(origin: Origin, line: int) -> PcaError:
    return PcaError(
        f"{origin.place(line)}: a quote opens here and is not closed. "
        'Close it, or write a literal quote inside a quoted cell as "".'
    )


class Record(NamedTuple):
    """The cells of one row, with its first and last line. The two differ if a quoted cell holds a line break."""

    line: int
    last_line: int
    cells: list[str]


class Dialect(Value):
    """The rules for splitting a file's lines into cells."""

    delimiter: str
    merged: bool = False  # consecutive delimiters count as one
    padded: bool = False  # spaces after a delimiter are not part of the cell
    comment: str = ""  # the prefix of lines that are to be ignored
    min_cells: int = 0  # shorter records are padded with blank cells, for the rows of a triangular matrix

    def __str__(self) -> str:
        name = _DELIMITER_NAMES.get(self.delimiter, repr(self.delimiter))
        if not self.merged:
            return name
        return "runs of blanks" if self.is_blanks else f"runs of {name}"

    @property
    def is_blanks(self) -> bool:
        """Whether any run of spaces and tabs separates the cells."""
        return self.merged and self.delimiter == BLANKS

    @property
    def separators(self) -> bytes:
        """The bytes that can end a cell."""
        return self.delimiter.encode() + (b"\t\r\n" if self.is_blanks else b"\r\n")

    def records(self, lines: Sequence[str], first_line: int = 1, strict: bool = False) -> list[Record]:
        """Split lines into records, leaving out comments, blank lines and lines that hold only delimiters.

        With `strict`, malformed quoting raises `csv.Error`.
        """
        with _long_fields:
            return list(self._records(lines, first_line, strict))

    def _records(self, lines: Sequence[str], first_line: int, strict: bool) -> Iterator[Record]:
        if self.is_blanks:
            spaced = _TAB_OUTSIDE_QUOTES.sub(lambda match: match[1] or " ", "".join(lines))
            lines = list(io.StringIO(spaced, newline=""))
        skip_spaces = self.padded or self.is_blanks
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=skip_spaces, strict=strict)
        start_line = first_line
        for cells in reader:
            last_line = first_line + reader.line_num - 1
            if self.is_blanks and lines[last_line - first_line].rstrip("\r\n").endswith(" "):
                cells.pop()
            elif self.merged and not self.is_blanks:
                cells = [cell for cell in cells if cell]
            if any(map(str.strip, cells)) and not (self.comment and cells[0].lstrip().startswith(self.comment)):
                if self.min_cells:
                    cells += [""] * (self.min_cells - len(cells))
                yield Record(start_line, last_line, cells)
            start_line = last_line + 1


def text_lines(data: bytes, origin: Origin, first_line: int = 1) -> list[str]:
    """Decode UTF-8 bytes into lines. Each line keeps its line end, which may be LF, CRLF or CR."""
    try:
        lines = data.splitlines(keepends=True)
        return list(map(bytes.decode, lines))
    except UnicodeDecodeError as error:
        line = first_line + lines.index(error.object)
        raise PcaError(f"{origin.place(line)}: this is not UTF-8 text. {encoding_remedy()}") from None
