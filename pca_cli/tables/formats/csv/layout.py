"""How a file is laid out, worked out once from its head."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Vector
from pca_cli.errors import PcaError
from pca_cli.settings import Reading
from pca_cli.streams.sources import ENCODING_REMEDY, Source
from pca_cli.tables.blocks import Origin, Request
from pca_cli.tables.cells.numbers import TEXT, THOUSANDS, NumberFormat
from pca_cli.tables.formats.csv.chunks import count_lines, open_quote, record_too_long
from pca_cli.tables.formats.csv.decimals import best_borne_out, decimal_mark, has_hundreds
from pca_cli.tables.formats.csv.delimiters import DELIMITERS, Sample, best_sample
from pca_cli.tables.formats.csv.header import HeaderSearch, Start
from pca_cli.tables.formats.csv.preambles import Preamble, read_preamble
from pca_cli.tables.formats.csv.records import LONGEST_RECORD, MOST_COLUMNS, Dialect, Record, text_lines, unclosed_quote
from pca_cli.tables.names import distinct
from pca_cli.values import Value, cached, replace
from pca_cli.wording import counted, listed

HEAD_SIZE = 2**18
HEAD_LINES = 12  # read beyond that size too, so that a wide table shows some rows
LARGE_HEAD = 2**20  # past this, FEWEST_LINES will do
FEWEST_LINES = 4

_SEP_LINE = re.compile(r'"?sep=([^\w\n"])"?[,;\t]*\s*', re.IGNORECASE)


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

    def is_lone_text(self, cells: Sequence[str]) -> bool:
        return len(self.names) > 2 and not "".join(cells[1:]).strip() and self.numbers.read(cells[:1])[0] == TEXT

    def fits(self, cells: Sequence[str]) -> bool:
        width = len(self.names)
        if len(cells) != self.fields and not (self.ends_filled and len(cells) >= width and cells[width - 1].strip()):
            return False
        return len(cells) == width or not "".join(cells[width:]).strip()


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


class Head(Value):
    layout: Layout
    offset: int  # of the data, in bytes
    rows: list[Record]  # the first data rows, less any of the wrong length
    is_whole_file: bool
    has_header: bool
    description: str
    warnings: list[str]
    titles: list[bytes]  # the lines above the header, less those of --skip-rows
    header: list[bytes] | None  # the lines from there to the data; None where a preamble describes the file
    classes: tuple[str, ...] = ()


def read_head(
    source: Source, origin: Origin, reading: Reading, known: Collection[str], expects_comma: bool, text_only: bool
) -> Head:
    """`known` are names that the header should have. With `text_only`, numbers are not expected below it."""
    skipped = reading.skip_rows or 0
    raw_lines = _raw_lines(source, origin)
    offset = sum(map(len, islice(raw_lines, skipped)))
    preamble, raw_lines = read_preamble(raw_lines)
    if preamble.lines:
        offset = offset + preamble.size
        skipped = skipped + preamble.lines
        reading = replace(reading, skip_rows=skipped, header=not preamble.names)
    data, ended = _some_lines(raw_lines, HEAD_SIZE)
    if data.count(0) > len(data) / 4:
        raise PcaError(f"{source.name} is not {reading.encoding} text. {ENCODING_REMEDY}")
    sample = _sample(data, reading, origin, preamble.comment)
    opening = open_quote(data, len(data), sample.dialect)
    if opening is not None:
        line = skipped + count_lines(data[: opening + 1])
        if ended or len(sample.records) <= HEAD_LINES:  # too few rows to go by: read to the end of this cell
            while open_quote(data, len(data), sample.dialect) == opening:
                if ended or len(data) - opening > LONGEST_RECORD:
                    raise unclosed_quote(origin, line) if ended else record_too_long(origin.place(line))
                more, ended = _some_lines(raw_lines, max(HEAD_SIZE, len(data) // 4))
                data += more
            sample = _sample(data, reading, origin, preamble.comment)
        if open_quote(data, len(data), sample.dialect) is not None:  # the last record goes on past the head
            sample = Sample(sample.dialect, sample.records[:-1], sample.values[:-1])
            ended = False
    if not sample.records:
        raise PcaError(f"{source.name} is empty" + (f" after --skip-rows {skipped}." if skipped else "."))
    search = HeaderSearch(sample, reading, origin, text_only)
    head = _head(search, _named(search.start(known), preamble, origin), expects_comma, data, offset, ended)
    return replace(head, classes=preamble.classes, header=None) if preamble.lines else head


def _named(start: Start, preamble: Preamble, origin: Origin) -> Start:
    if preamble.names and len(preamble.names) != len(start.names):
        raise PcaError(
            f"{origin.name} declares {counted(len(preamble.names), 'attribute')}, but its rows have "
            f"{counted(len(start.names), 'field')}. Sparse ARFF, and commas in single quotes, are not read."
        )
    return replace(start, names=list(preamble.names or start.names))


def _head(search: HeaderSearch, start: Start, expects_comma: bool, data: bytes, offset: int, ended: bool) -> Head:
    sample = search.sample
    reading = search.reading
    origin = search.origin
    records = sample.records
    width = len(start.names)
    skipped = reading.skip_rows or 0
    rows = [record for record in records[start.data :] if len(record.cells) >= width]
    rows = [record for record in rows if not "".join(record.cells[width:]).strip()]
    first_line = records[start.data].line if start.data < len(records) else records[-1].last_line + 1
    has_header = start.header is not None
    names = [name or ("" if j == 0 and has_header else f"x{j + 1}") for j, name in enumerate(start.names)]
    unique = distinct(names)
    warnings = start.warnings
    renamed = [new for old, new in zip(names, unique, strict=True) if old != new]
    if renamed:
        warnings = [*warnings, f"{origin.name} repeats some column names. The repeats are: {listed(renamed)}."]
    numeric = [j for j in sample.numeric_columns(start.data).tolist() if j < width]
    if search.text_only:  # such a file is never refused over its numbers, which may not be used
        decimal = best_borne_out([cell for row in rows for cell in row.cells if "." in cell or "," in cell][:5000])
    else:
        suspect = numeric if expects_comma else ()
        decimal = reading.decimal or decimal_mark(rows, numeric, unique, sample.dialect, origin, suspect)
    numbers = NumberFormat(decimal, reading.na, reading.below_limit)

    top = records[min(start.data if start.header is None else start.header, len(records) - 1)]
    is_axis = start.header is not None and np.isfinite(sample.values[start.header]).mean() > 0.5
    description = [
        f"separated by {sample.dialect}",
        f"decimal {'comma' if decimal == ',' else 'point'}",
        f"header on line {top.line}" if has_header else "names declared above" if any(start.names) else "no header",
        *([f"{counted(top.line - 1, 'line')} above skipped"] if top.line > 1 else []),
    ]
    above = data.splitlines(keepends=True)[: first_line - 1 - skipped]
    titles = above[: top.line - 1 - skipped]
    header = above[top.line - 1 - skipped :]
    doubtful = (j for j in numeric if expects_comma or has_hundreds(rows, j, sample.dialect))
    layout = Layout(
        dialect=sample.dialect,
        numbers=numbers,
        names=tuple(unique),
        fields=sample.width,
        numeric=np.isin(np.arange(sample.width), numeric),
        cell_size=len(data) / sum(len(record.cells) for record in records),
        first_line=first_line,
        ends_filled=all(record.cells[width - 1].strip() for record in rows),
        header_numbers=numbers.read(start.names) if is_axis else None,
        has_thousands=decimal is not None
        and any(THOUSANDS[decimal] in row.cells[j] for row in rows[:200] for j in numeric[:200]),
        has_long_cells=any(row.last_line > row.line for row in rows),
        has_blank_lines=any(row.line > before.last_line + 1 for before, row in pairwise(rows)),
        doubtful_points=() if decimal else tuple(doubtful),
    )
    offset += sum(map(len, above))
    return Head(layout, offset, rows, ended, any(start.names), ", ".join(description), warnings, titles, header)


def _sample(data: bytes, reading: Reading, origin: Origin, comment: str) -> Sample:
    delimiter = reading.delimiter
    first_line = (reading.skip_rows or 0) + 1
    lines = text_lines(data, origin, first_line)
    if lines and (announced := _SEP_LINE.fullmatch(lines[0])) and announced[1].isascii():
        delimiter = delimiter or announced[1]
        lines = lines[1:]
        first_line = first_line + 1
    for number, line in enumerate(lines, first_line):
        if len(line) >= MOST_COLUMNS:
            marks = [delimiter] if delimiter else DELIMITERS[:-1]
            unquoted = re.sub(r'"[^"]*"', "", line)
            width = max(map(unquoted.count, marks)) + 1
            if width > MOST_COLUMNS:
                raise PcaError(
                    f"{origin.place(number)} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. "
                    "Look for missing line ends, or cut the table down."
                )
    return best_sample(lines, first_line, delimiter, reading.na, comment)


def _some_lines(lines: Iterator[bytes], size: int) -> tuple[bytes, bool]:
    """Lines to fill `size`, a few more that are not comments, and whether the file ended there."""
    taken = []
    total = 0
    beyond = 0
    for line in lines:
        taken.append(line)
        total += len(line)
        beyond += total > size and (total > LONGEST_RECORD or not line.startswith(b"#"))
        if beyond >= (HEAD_LINES if total < LARGE_HEAD else FEWEST_LINES):
            return b"".join(taken), False
    return b"".join(taken), True


def _raw_lines(source: Source, origin: Origin) -> Iterator[bytes]:
    unfinished: list[bytes] = []
    count = 0
    for piece in source.pieces():
        unfinished.append(piece)
        if b"\n" in piece or b"\r" in piece:
            *lines, last = b"".join(unfinished).splitlines(keepends=True)
            unfinished = [last]
            count = count + len(lines)
            yield from lines
        if sum(map(len, unfinished)) > LONGEST_RECORD:
            raise record_too_long(origin.place(count + 1))
    yield from b"".join(unfinished).splitlines(keepends=True)
