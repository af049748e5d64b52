"""Working a file's layout out from its head."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.settings.reading import DecimalMark
from pca_cli.streams.sources import Source, encoding_remedy
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.marks import supported_mark
from pca_cli.tables.cells.numbers import TEXT, THOUSANDS, NumberFormat
from pca_cli.tables.formats.csv.chunks import count_lines, open_quote, record_too_long
from pca_cli.tables.formats.csv.decimals import decimal_mark, has_hundreds
from pca_cli.tables.formats.csv.delimiters import DELIMITERS, Sample, best_sample
from pca_cli.tables.formats.csv.footers import FooterSearch, words_of
from pca_cli.tables.formats.csv.header import HeaderSearch, Start
from pca_cli.tables.formats.csv.layout import Layout
from pca_cli.tables.formats.csv.preambles import Preamble, read_preamble
from pca_cli.tables.formats.csv.records import LONGEST_RECORD, MOST_COLUMNS, Record, text_lines, unclosed_quote
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.names import distinct
from pca_cli.values import Value, replace
from pca_cli.wording import counted, listed, option

HEAD_SIZE = 2**18
HEAD_LINES = 12  # read beyond that size too, so that a wide table shows some rows
LARGE_HEAD = 2**20  # past this, FEWEST_LINES will do
FEWEST_LINES = 4

_SEP_LINE = re.compile(r'"?sep=([^\w\n"])"?[,;\t]*\s*', re.IGNORECASE)


class Head(Value):
    layout: Layout
    offset: int  # of the data, in bytes
    rows: list[Record]  # the first data rows, less any of the wrong length
    is_whole_file: bool
    start: Start
    top_line: int  # of the header, or else of the data
    titles: list[bytes]  # the lines above that, less those of --skip-rows
    header: list[bytes] | None  # the lines from there to the data; None where a preamble describes the file
    classes: tuple[str, ...] = ()  # the columns that the preamble declares to hold categories

    @property
    def has_names(self) -> bool:
        return any(self.start.names)

    @property
    def description(self) -> str:
        mark = "comma" if self.layout.numbers.decimal == "," else "point"
        return f"separated by {self.layout.dialect}, decimal {mark}, {self.header_place('line')}"

    def header_place(self, line: str) -> str:
        """`line` is what to call a line."""
        if self.start.header is not None:
            place = f"header on {line} {self.top_line}"
        else:
            place = "names declared above" if self.has_names else "no header"
        return f"{place}, {counted(self.top_line - 1, line)} above skipped" if self.top_line > 1 else place


class _Text(Value):
    """The first lines of a file, after those that are skipped."""

    data: bytes
    sample: Sample
    is_whole_file: bool


def read_head(opening: Opening) -> Head:
    reading = opening.reading
    lines = _raw_lines(opening.source, opening.origin)
    offset = sum(map(len, islice(lines, reading.skip_rows or 0)))
    preamble, lines = read_preamble(lines)
    if preamble.lines:
        offset += preamble.size
        reading = replace(reading, skip_rows=(reading.skip_rows or 0) + preamble.lines, header=not preamble.names)
    text = _first_records(lines, replace(opening, reading=reading), preamble.comment)
    search = HeaderSearch(text.sample, reading, opening.origin, opening.expected.text_only)
    start = _top_of_triangle(text.sample) if opening.expected.is_triangle and reading.header is not False else None
    start = _with_declared_names(start or search.start(opening.known_names), preamble, opening.origin)
    head = _head(text, start, replace(opening, reading=reading), offset)
    if not preamble.lines:
        return head
    layout = replace(head.layout, has_single_quotes=bool(preamble.names))
    return replace(head, layout=layout, classes=preamble.classes, header=None)


def _first_records(lines: Iterator[bytes], opening: Opening, comment: str) -> _Text:
    reading = opening.reading
    origin = opening.origin
    skipped = reading.skip_rows or 0
    data, ended = _some_lines(lines, HEAD_SIZE)
    if data.count(0) > len(data) / 4:
        raise PcaError(f"{origin.name} is not {reading.encoding} text. {encoding_remedy()}")
    sample = _sample(data, opening, comment)
    quote = open_quote(data, len(data), sample.dialect)
    if quote is not None and (ended or len(sample.records) <= HEAD_LINES):
        # There are too few rows to go by, so read to the end of this cell.
        line = skipped + count_lines(data[: quote + 1])
        while open_quote(data, len(data), sample.dialect) == quote:
            if ended:
                raise unclosed_quote(origin, line)
            if len(data) - quote > LONGEST_RECORD:
                raise record_too_long(origin.place(line))
            more, ended = _some_lines(lines, max(HEAD_SIZE, len(data) // 4))
            data += more
        sample = _sample(data, opening, comment)
    if quote is not None and open_quote(data, len(data), sample.dialect) is not None:
        # The last record goes on past the head.
        sample = Sample(sample.dialect, sample.records[:-1], sample.values[:-1])
        ended = False
    if not sample.records:
        raise PcaError(f"{origin.name} is empty" + (f" after {option('skip_rows', skipped)}." if skipped else "."))
    return _Text(data, sample, ended)


def _top_of_triangle(sample: Sample) -> Start | None:
    """Its first rows are nearly empty, and would pass for titles. So the header is the first full line with a word."""
    width = sample.dialect.fewest_cells
    for i, (record, values) in enumerate(zip(sample.records[:-1], sample.values, strict=False)):
        names = [cell.strip() for cell in record.cells]
        numbers = np.abs(values[np.isfinite(values)])
        are_names = not (numbers % 1).any() and (np.diff(numbers) == 1).all()  # words, or columns numbered in turn
        if len(names) == width - 1 and all(names) and are_names and (len(numbers) != 1 or values[0] != TEXT):
            return Start(header=i, data=i + 1, names=["", *names], warnings=[])
        if len(names) == width and all(names[1:]):
            is_header = not names[0] or (values[0] == TEXT and are_names)
            return Start(header=i, data=i + 1, names=names, warnings=[]) if is_header else None
    return None


def _with_declared_names(start: Start, preamble: Preamble, origin: Origin) -> Start:
    if preamble.names and len(preamble.names) != len(start.names):
        raise PcaError(
            f"{origin.name} declares {counted(len(preamble.names), 'attribute')}, but its rows have "
            f"{counted(len(start.names), 'field')}. Sparse ARFF, and commas in single quotes, are not read."
        )
    return replace(start, names=list(preamble.names or start.names))


def _head(text: _Text, start: Start, opening: Opening, offset: int) -> Head:
    records = text.sample.records
    width = len(start.names)
    long_enough = (record for record in _above_footer(text.sample, start, opening) if len(record.cells) >= width)
    rows = [record for record in long_enough if not "".join(record.cells[width:]).strip()]
    start, names = _distinct_names(start, opening.origin)

    lines = text.data.splitlines(keepends=True)
    first_number = (opening.reading.skip_rows or 0) + 1
    first_line = _first_data_line(text.sample, start, lines, first_number)
    top_line = records[min(start.data if start.header is None else start.header, len(records) - 1)].line
    above = lines[: first_line - first_number]
    return Head(
        layout=_layout(text, start, names, rows, first_line, opening),
        offset=offset + sum(map(len, above)),
        rows=rows,
        is_whole_file=text.is_whole_file,
        start=start,
        top_line=top_line,
        titles=above[: top_line - first_number],
        header=above[top_line - first_number :],
    )


def _above_footer(sample: Sample, start: Start, opening: Opening) -> list[Record]:
    """The records of data. Notes below them must have no part in the types of the columns."""
    records = sample.records[start.data :]
    if not records:
        return records
    numeric = np.isin(np.arange(sample.width), sample.numeric_columns(start.data))
    layout = Layout(
        dialect=sample.dialect,
        numbers=NumberFormat.of(".", opening.reading),
        names=tuple(start.names),
        fields=sample.width,
        numeric=numeric,
        cell_size=0,
        is_text_only=opening.expected.text_only,
        words=words_of(records, numeric),
    )
    footer = FooterSearch(layout).footer(records, records[0].line)
    return records[: len(records) - len(footer.records)]


def _distinct_names(start: Start, origin: Origin) -> tuple[Start, list[str]]:
    """A column with no name is named by its place, but for R's and pandas' first column of row names."""
    given = [name or f"x{j + 1}" for j, name in enumerate(start.names)]
    if start.header is not None:
        given[:1] = start.names[:1]
    names = distinct(given)
    renamed = [new for old, new in zip(given, names, strict=True) if old != new]
    if renamed:
        warning = f"{origin.name} repeats some column names. The repeats are: {listed(renamed)}."
        start = replace(start, warnings=[*start.warnings, warning])
    return start, names


def _first_data_line(sample: Sample, start: Start, lines: Sequence[bytes], first_number: int) -> int:
    """Rows of delimiters alone can stand between the header and the first values, and they hold rows' places."""
    records = sample.records
    if start.data == len(records):
        return records[-1].last_line + 1
    first = records[start.data].line
    is_top = start.header is None and start.data == 0
    after_header = first_number if is_top else records[start.data - 1].last_line + 1
    between = b"".join(lines[after_header - first_number : first - first_number])
    has_empty_rows = not sample.dialect.merged and sample.dialect.delimiter.encode() in between
    return after_header if has_empty_rows and start.header is not None else first


def _layout(
    text: _Text, start: Start, names: list[str], rows: list[Record], first_line: int, opening: Opening
) -> Layout:
    sample = text.sample
    width = len(names)
    numeric = [j for j in sample.numeric_columns(start.data).tolist() if j < width]
    expects_comma = opening.expected.conventions.decimal_comma
    decimal: DecimalMark | None
    if opening.expected.text_only:  # such a file is never refused over its numbers, which may not be used
        decimal = supported_mark([cell for row in rows for cell in row.cells if "." in cell or "," in cell][:5000])
    else:
        suspect = numeric if expects_comma else ()
        decimal = opening.reading.decimal or decimal_mark(rows, numeric, names, sample.dialect, opening.origin, suspect)
    numbers = NumberFormat.of(decimal, opening.reading)
    is_axis = start.header is not None and np.isfinite(sample.values[start.header]).mean() > 0.5
    corner = (row.cells[j] for row in rows[:200] for j in numeric[:200])
    doubtful = (j for j in numeric if expects_comma or has_hundreds(rows, j, sample.dialect))
    return Layout(
        dialect=sample.dialect,
        numbers=numbers,
        names=tuple(names),
        fields=sample.width,
        numeric=np.isin(np.arange(sample.width), numeric),
        cell_size=len(text.data) / sum(len(record.cells) for record in sample.records),
        first_line=first_line,
        ends_filled=all(record.cells[width - 1].strip() for record in rows),
        header_numbers=numbers.read(start.names) if is_axis else None,
        doubtful_points=() if decimal else tuple(doubtful),
        has_thousands=decimal is not None and any(THOUSANDS[decimal] in cell for cell in corner),
        has_blank_lines=any(row.line > before.last_line + 1 for before, row in pairwise(rows)),
        has_long_cells=any(row.last_line > row.line for row in rows),
        is_text_only=opening.expected.text_only,
        words=words_of(rows, np.isin(np.arange(width), numeric)),
        drop_rows=opening.reading.drop_rows,
    )


def _sample(data: bytes, opening: Opening, comment: str) -> Sample:
    reading = opening.reading
    origin = opening.origin
    delimiter = reading.delimiter
    first_line = (reading.skip_rows or 0) + 1
    lines = text_lines(data, origin, first_line)
    announced = _SEP_LINE.fullmatch(lines[0]) if lines else None
    if announced and announced[1].isascii():
        delimiter = delimiter or announced[1]
        lines = lines[1:]
        first_line += 1
    for number, line in enumerate(lines, first_line):
        if len(line) >= MOST_COLUMNS:
            _require_few_enough_columns(line, [delimiter] if delimiter else DELIMITERS[:-1], origin.place(number))
    return best_sample(lines, first_line, delimiter, reading.na, comment, opening.expected.is_triangle)


def _require_few_enough_columns(line: str, delimiters: Sequence[str], place: str) -> None:
    unquoted = re.sub(r'"[^"]*"', "", line)
    width = max(map(unquoted.count, delimiters)) + 1
    if width > MOST_COLUMNS:
        raise PcaError(
            f"{place} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Look for missing line ends, or cut the table down."
        )


def _some_lines(lines: Iterator[bytes], size: int) -> tuple[bytes, bool]:
    """Lines to fill `size`, a few more that are not comments, and whether the file ended there."""
    taken = []
    total = 0
    beyond = 0
    for line in lines:
        taken.append(line)
        total += len(line)
        if total > size and (total > LONGEST_RECORD or not line.startswith(b"#")):
            beyond += 1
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
            count += len(lines)
            yield from lines
        if sum(map(len, unfinished)) > LONGEST_RECORD:
            raise record_too_long(origin.place(count + 1))
    yield from b"".join(unfinished).splitlines(keepends=True)
