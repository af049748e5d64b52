"""Cutting a stream into chunks of whole records, which can then be parsed on their own."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Origin
from pca_cli.tables.formats.csv.footers import Footer, FooterSearch
from pca_cli.tables.formats.csv.layout import Extraction
from pca_cli.tables.formats.csv.records import MAX_RECORD_BYTES, Dialect, Record, unclosed_quote_error
from pca_cli.values import Value, replace

CHUNK_SIZE = 6 * 2**20  # bytes
USUAL_CELL_SIZE = 8  # bytes. The parser's memory depends on the number of cells, so shorter cells get smaller chunks
TEXT_COST = 3  # how many times as much memory a chunk takes if most of its cells are kept as text
MAX_FOOTER_BYTES = 16 * 2**20  # at most about this much text is held back in case it is a footer
ROWS_ABOVE_FOOTER = 5  # how many rows above a footer are read, to see whether blank lines separate the rows
FOOTER_SEARCH_BYTES = 4096  # the search for a footer starts this far from the end, and then doubles its reach
_QUOTE, _SPACE, _LF, _CR = b'" \n\r'


class Chunk(Value):
    """A piece of a file's text that holds whole records, with its position in the file."""

    data: bytes
    origin: Origin
    first_line: int
    line_count: int
    is_last: bool = False

    def part(self, start: int, end: int) -> "Chunk":
        """Return the bytes from `start` to `end` as a chunk with the right line numbers."""
        data = self.data[start:end]
        return Chunk(data, self.origin, self.first_line + count_lines(self.data[:start]), count_lines(data))


class OpenQuoteError(PcaError):
    """The text ended inside a quoted cell."""

    def __init__(self, origin: Origin, line: int) -> None:
        super().__init__(*unclosed_quote_error(origin, line).args)
        self.origin = origin
        self.line = line

    def __reduce__(self) -> tuple[type[PcaError], tuple[str]]:
        """Pickle as a plain `PcaError`, because this class cannot be rebuilt from its message alone."""
        return PcaError, (str(self),)


def cut_into_chunks(
    pieces: Iterable[bytes], extraction: Extraction, origin: Origin, first_line: int, skip: int = 0
) -> Iterator[Chunk]:
    """Skip `skip` bytes, and cut the rest into one or more chunks. Any footer is kept within the last chunk.

    The cuts depend only on the bytes and on the columns that are wanted, so a file and a pipe give the same chunks.
    """
    dialect = extraction.layout.dialect
    blank = re.compile(rb"[\s%b]*+" % re.escape(dialect.separators))
    search = FooterSearch(extraction.layout, extraction.numeric.tolist())
    waiting: list[Chunk] = []  # the last chunk that ends in a row of data, and any later ones, which may hold a footer
    size = CHUNK_SIZE * min(extraction.layout.cell_size / USUAL_CELL_SIZE, 1)
    if len(extraction.text) > extraction.layout.fields / 2:
        size /= TEXT_COST
    for chunk in _cut_at_record_ends(_skip_bytes(skip, pieces), dialect, size, origin, first_line):
        if not blank.fullmatch(chunk.data):
            is_too_long = sum(len(held.data) for held in waiting[1:]) > MAX_FOOTER_BYTES
            if waiting and (is_too_long or _ends_in_data(chunk, search, dialect)):
                yield from waiting
                waiting.clear()
        waiting.append(chunk)
    while len(waiting) > 1 and blank.fullmatch(waiting[-1].data):
        waiting.pop()
    data = b"".join(chunk.data for chunk in waiting)
    yield Chunk(data, origin, waiting[0].first_line, sum(chunk.line_count for chunk in waiting), is_last=True)


def split_footer(chunk: Chunk, extraction: Extraction) -> tuple[Chunk, Footer]:
    """Split a file's last chunk into its rows and its footer."""
    dialect = extraction.layout.dialect
    search = FooterSearch(extraction.layout, extraction.numeric.tolist())
    if _ends_in_data(chunk, search, dialect):
        return chunk, Footer()
    start = len(chunk.data)
    records: list[Record] = []
    while start and (len(records) < ROWS_ABOVE_FOOTER or not any(map(search.is_data, records[:ROWS_ABOVE_FOOTER]))):
        step = len(chunk.data) - start + FOOTER_SEARCH_BYTES
        start = last_record_end(chunk.data, max(start - step, 0), dialect)
        tail = chunk.part(start, len(chunk.data))
        records = _records(tail.data, tail.first_line, dialect)
    footer = search.footer(records, tail.first_line)
    if not footer.records:
        return chunk, footer
    above = tail.data.splitlines(keepends=True)[: footer.records[0].line - tail.first_line]
    return replace(chunk.part(0, start + sum(map(len, above))), is_last=True), footer


def _ends_in_data(chunk: Chunk, search: FooterSearch, dialect: Dialect) -> bool:
    """Return True if the chunk's last record is a row of data, or if the chunk has no records."""
    end = len(chunk.data)
    while end and chunk.data[end - 1] in b" \t" + dialect.separators:  # rstrip would copy the chunk
        end -= 1
    records = _records(chunk.data[last_record_end(chunk.data, end, dialect) :], 1, dialect)
    return not end or (bool(records) and search.is_data(records[-1]))


def _records(data: bytes, first_line: int, dialect: Dialect) -> list[Record]:
    """Split bytes into records. Invalid UTF-8 is replaced here, and is left for the parser to report."""
    return dialect.records([line.decode(errors="replace") for line in data.splitlines(keepends=True)], first_line)


def _skip_bytes(count: int, pieces: Iterable[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        yield piece[count:]
        count = max(count - len(piece), 0)


def count_lines(data: bytes) -> int:
    """Count the lines, including a last line that has no line end."""
    codes = np.frombuffer(data, np.uint8)
    ends = codes == _LF
    if b"\r" in data:
        ends[:-1] |= (codes[:-1] == _CR) & ~ends[1:]
    return int(np.count_nonzero(ends[:-1])) + bool(data)


def last_record_end(data: bytes, end: int, dialect: Dialect) -> int:
    """Return the position just after the last line end before `end` that is outside quotes, or 0 if there is none."""
    while True:
        line_feed = data.rfind(b"\n", 0, end)
        # A CR at the very end may be half of a CRLF.
        end = max(line_feed, data.rfind(b"\r", line_feed + 1, min(end, len(data) - 1))) + 1
        opening = find_open_quote(data, end, dialect)
        if opening is None:
            return end
        end = opening


def find_open_quote(data: bytes, end: int, dialect: Dialect) -> int | None:
    """Return the position of the quote that is still open at `end`, or None if no quote is open.

    Simply counting quotes would go wrong on 5" in an unquoted cell. However, a lone quote that is not at the start of a
    cell either closes a cell or is plain text, so no quote is open after it. The search therefore goes back only as far
    as such a quote. The quotes that it passes on the way open and close cells alternately.
    """
    quotes = []
    while (last := data.rfind(b'"', 0, end)) >= 0:
        end = last
        while end and data[end - 1] == _QUOTE:
            end -= 1
        if (last - end) % 2 == 0:  # an odd number of quotes in a row; doubled quotes change nothing
            before = end
            while dialect.padded and before and data[before - 1] == _SPACE:
                before -= 1
            if before and data[before - 1] not in dialect.separators:
                break
            quotes.append(end)
    return quotes[0] if len(quotes) % 2 else None


def record_too_long_error(place: str) -> PcaError:
    return PcaError(
        f"{place}: this record is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB. "
        "Look for a quote that is not closed, or for missing line ends."
    )


def _cut_at_record_ends(
    pieces: Iterable[bytes], dialect: Dialect, size: float, origin: Origin, line: int
) -> Iterator[Chunk]:
    """Yield chunks of about `size` bytes, each ending at the end of a record. `line` is the first line's number."""
    gathered: list[bytes] = []
    new_bytes = 0
    for piece in pieces:
        new_bytes += len(piece)
        if new_bytes < size:
            gathered.append(piece)
        else:
            likely_end = piece.rfind(b"\n") + 1 or len(piece)  # cutting before joining saves a copy
            data = b"".join([*gathered, piece[:likely_end]])
            end = last_record_end(data, len(data), dialect)
            if len(data) > MAX_RECORD_BYTES and not last_record_end(data, MAX_RECORD_BYTES + 1, dialect):
                raise record_too_long_error(origin.place(line))
            gathered = [data[end:], piece[likely_end:]]
            new_bytes = 0
            data = data[:end]
            count = count_lines(data)
            yield Chunk(data, origin, line, count)
            line += count
    data = b"".join(gathered)
    opening = find_open_quote(data, len(data), dialect)
    if opening is not None:
        raise OpenQuoteError(origin, line + count_lines(data[: opening + 1]) - 1)
    yield Chunk(data, origin, line, count_lines(data))
