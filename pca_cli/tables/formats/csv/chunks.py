"""Cutting a stream into chunks of whole records, which can then be parsed on their own."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Origin
from pca_cli.tables.formats.csv.footers import Footer, FooterSearch
from pca_cli.tables.formats.csv.layout import Extraction
from pca_cli.tables.formats.csv.records import LONGEST_RECORD, Dialect, Record, unclosed_quote
from pca_cli.values import Value, replace

CHUNK_SIZE = 6 * 2**20
USUAL_CELL = 8  # bytes. The parser's memory goes by cells, so shorter ones get smaller chunks
TEXT_COST = 3  # how many times as much memory a chunk takes if most of its cells are kept as text
MOST_FOOTER_BYTES = 16 * 2**20
ROWS_ABOVE_FOOTER = 5  # that are read to see how far apart the rows are
_QUOTE, _SPACE, _LF, _CR = b'" \n\r'


class Chunk(Value):
    data: bytes
    origin: Origin
    first_line: int
    line_count: int
    is_last: bool = False

    def part(self, start: int, end: int) -> "Chunk":
        data = self.data[start:end]
        return Chunk(data, self.origin, self.first_line + count_lines(self.data[:start]), count_lines(data))


class OpenQuoteError(PcaError):
    def __init__(self, origin: Origin, line: int) -> None:
        super().__init__(*unclosed_quote(origin, line).args)
        self.origin = origin
        self.line = line

    def __reduce__(self) -> tuple[type[PcaError], tuple[str]]:
        return PcaError, (str(self),)


def chunks_of(
    pieces: Iterable[bytes], extraction: Extraction, origin: Origin, first_line: int, skip: int = 0
) -> Iterator[Chunk]:
    """At least one, after `skip` bytes.

    The cuts depend only on the bytes and on the columns that are wanted, so a file and a pipe give the same.
    """
    dialect = extraction.layout.dialect
    blank = re.compile(rb"[\s%b]*+" % re.escape(dialect.separators))
    search = FooterSearch(extraction.layout, extraction.numeric.tolist())
    waiting: list[Chunk] = []  # the last that ends in a row of data, and any since, which may hold a footer
    size = CHUNK_SIZE * min(extraction.layout.cell_size / USUAL_CELL, 1)
    if len(extraction.text) > extraction.layout.fields / 2:
        size /= TEXT_COST
    for chunk in _whole_records(_skipping(skip, pieces), dialect, size, origin, first_line):
        if not blank.fullmatch(chunk.data):
            is_too_long = sum(len(one.data) for one in waiting[1:]) > MOST_FOOTER_BYTES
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
        start = last_record_end(chunk.data, max(2 * start - len(chunk.data) - 4096, 0), dialect)
        tail = chunk.part(start, len(chunk.data))
        records = _records(tail.data, tail.first_line, dialect)
    footer = search.footer(records, tail.first_line)
    if not footer.records:
        return chunk, footer
    above = tail.data.splitlines(keepends=True)[: footer.records[0].line - tail.first_line]
    return replace(chunk.part(0, start + sum(map(len, above))), is_last=True), footer


def _ends_in_data(chunk: Chunk, search: FooterSearch, dialect: Dialect) -> bool:
    """Also true of a chunk with no record in it."""
    end = len(chunk.data)
    while end and chunk.data[end - 1] in b" \t" + dialect.separators:  # rstrip would copy the chunk
        end -= 1
    records = _records(chunk.data[last_record_end(chunk.data, end, dialect) :], 1, dialect)
    return not end or (bool(records) and search.is_data(records[-1]))


def _records(data: bytes, first_line: int, dialect: Dialect) -> list[Record]:
    """Bytes that are not UTF-8 are left for the parser to report."""
    return dialect.records([line.decode(errors="replace") for line in data.splitlines(keepends=True)], first_line)


def _skipping(count: int, pieces: Iterable[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        yield piece[count:]
        count = max(count - len(piece), 0)


def count_lines(data: bytes) -> int:
    """A last line counts whether or not it has an end."""
    codes = np.frombuffer(data, np.uint8)
    ends = codes == _LF
    if b"\r" in data:
        ends[:-1] |= (codes[:-1] == _CR) & ~ends[1:]
    return int(np.count_nonzero(ends[:-1])) + bool(data)


def last_record_end(data: bytes, end: int, dialect: Dialect) -> int:
    """Just past the last line end before `end` that is not inside quotes; 0 if there is none."""
    while True:
        line_feed = data.rfind(b"\n", 0, end)
        # A CR at the very end may be half of a CRLF.
        end = max(line_feed, data.rfind(b"\r", line_feed + 1, min(end, len(data) - 1))) + 1
        opening = open_quote(data, end, dialect)
        if opening is None:
            return end
        end = opening


def open_quote(data: bytes, end: int, dialect: Dialect) -> int | None:
    """The position of the quote that is still open at `end`, if any.

    Counting quotes would trip over 5" in an unquoted cell. But a lone quote that is not at the start
    of a cell either closes a cell or is plain text. Nothing is open after it, so the search goes
    back only that far, and each quote on the way opens and closes by turns.
    """
    turns = []
    while (last := data.rfind(b'"', 0, end)) >= 0:
        end = last
        while end and data[end - 1] == _QUOTE:
            end -= 1
        if (last - end) % 2 == 0:  # an odd run: doubled quotes change nothing
            before = end
            while dialect.padded and before and data[before - 1] == _SPACE:
                before -= 1
            if before and data[before - 1] not in dialect.separators:
                break
            turns.append(end)
    return turns[0] if len(turns) % 2 else None


def record_too_long(place: str) -> PcaError:
    return PcaError(
        f"{place}: this record is longer than the limit of {LONGEST_RECORD >> 20} MiB. "
        "Look for a quote that is not closed, or for missing line ends."
    )


def _whole_records(
    pieces: Iterable[bytes], dialect: Dialect, size: float, origin: Origin, line: int
) -> Iterator[Chunk]:
    gathered: list[bytes] = []
    fresh = 0
    for piece in pieces:
        fresh += len(piece)
        if fresh < size:
            gathered.append(piece)
        else:
            likely_end = piece.rfind(b"\n") + 1 or len(piece)  # cutting before joining spares a copy
            data = b"".join([*gathered, piece[:likely_end]])
            end = last_record_end(data, len(data), dialect)
            if len(data) > LONGEST_RECORD and not last_record_end(data, LONGEST_RECORD + 1, dialect):
                raise record_too_long(origin.place(line))
            gathered = [data[end:], piece[likely_end:]]
            fresh = 0
            data = data[:end]
            count = count_lines(data)
            yield Chunk(data, origin, line, count)
            line += count
    data = b"".join(gathered)
    opening = open_quote(data, len(data), dialect)
    if opening is not None:
        raise OpenQuoteError(origin, line + count_lines(data[: opening + 1]) - 1)
    yield Chunk(data, origin, line, count_lines(data))
