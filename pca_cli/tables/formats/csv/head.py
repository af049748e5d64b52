"""Working out a file's layout from its first rows, which the code calls its head."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.settings.reading import DecimalMark
from pca_cli.streams.sources import Source, encoding_remedy
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.decimal_marks import supported_mark
from pca_cli.tables.cells.numbers import TEXT, THOUSANDS, NumberFormat
from pca_cli.tables.formats.csv.chunks import count_lines, find_open_quote, record_too_long_error
from pca_cli.tables.formats.csv.decimals import detect_decimal_mark, has_hundreds
from pca_cli.tables.formats.csv.delimiters import DELIMITERS, Sample, best_sample
from pca_cli.tables.formats.csv.footers import FooterSearch, collect_words
from pca_cli.tables.formats.csv.header import HeaderSearch, TableStart
from pca_cli.tables.formats.csv.layout import Layout
from pca_cli.tables.formats.csv.preambles import Preamble, read_preamble
from pca_cli.tables.formats.csv.records import MAX_COLUMNS, MAX_RECORD_BYTES, Record, text_lines, unclosed_quote_error
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.names import distinct
from pca_cli.values import Value, replace
from pca_cli.wording import counted, listed, option

HEAD_SIZE = 2**18  # bytes
HEAD_LINES = 12  # lines that are read beyond HEAD_SIZE, so that even a wide table shows some rows
LARGE_HEAD = 2**20  # bytes; a head of this size reads only MIN_HEAD_LINES beyond HEAD_SIZE
MIN_HEAD_LINES = 4
MAX_DECIMAL_CELLS = 5000  # how many cells of a text-only file are examined for the decimal mark
THOUSANDS_SEARCH_SIZE = 200  # how many rows, and how many columns, are searched for a thousands separator

# Excel's way to declare the delimiter, as in sep=; on the first line.
_SEP_LINE = re.compile(r'"?sep=([^\w\n"])"?[,;\t]*\s*', re.IGNORECASE)


class Head(Value):
    """What the first rows of a file show: its layout, where its data starts, and a sample of the data."""

    layout: Layout
    offset: int  # of the data, in bytes
    rows: list[Record]  # the first data rows, without any that have the wrong length
    is_whole_file: bool
    start: TableStart
    top_line: int  # the line number of the header, or of the first row if there is no header
    titles: list[bytes]  # the lines above `top_line`, except those that --skip-rows skips
    header: list[bytes] | None  # the lines from `top_line` up to the data; None if the file has a preamble
    classes: tuple[str, ...] = ()  # the columns that the preamble declares to hold categories

    @property
    def has_names(self) -> bool:
        return any(self.start.names)

    @property
    def description(self) -> str:
        """How the file was read, in words for the log."""
        mark = "comma" if self.layout.numbers.decimal == "," else "point"
        return f"separated by {self.layout.dialect}, decimal {mark}, {self.header_place('line')}"

    def header_place(self, line: str) -> str:
        """Describe where the header is. `line` is the word to use for a line: "line", or "row" in a workbook."""
        if self.start.header is not None:
            place = f"header on {line} {self.top_line}"
        else:
            place = "names declared above" if self.has_names else "no header"
        return f"{place}, {counted(self.top_line - 1, line)} above skipped" if self.top_line > 1 else place


class _Text(Value):
    """The first lines of a file after any that are skipped, both as bytes and split into records."""

    data: bytes
    sample: Sample
    is_whole_file: bool


def read_head(opening: Opening) -> Head:
    """Read the first rows of a file, and find its delimiter, header, decimal mark and numeric columns."""
    reading = opening.reading
    lines = _raw_lines(opening.source, opening.origin)
    offset = sum(map(len, islice(lines, reading.skip_rows or 0)))
    preamble, lines = read_preamble(lines)
    if preamble.lines:
        offset += preamble.size
        reading = replace(reading, skip_rows=(reading.skip_rows or 0) + preamble.lines, header=not preamble.names)
    text = _read_first_records(lines, replace(opening, reading=reading), preamble.comment)
    search = HeaderSearch(text.sample, reading, opening.origin, opening.expected.text_only)
    start = None
    if opening.expected.is_triangle and reading.header is not False:
        start = _find_triangle_header(text.sample)
    start = _with_declared_names(start or search.start(opening.known_names), preamble, opening.origin)
    head = _build_head(text, start, replace(opening, reading=reading), offset)
    if not preamble.lines:
        return head
    layout = replace(head.layout, has_single_quotes=bool(preamble.names))
    return replace(head, layout=layout, classes=preamble.classes, header=None)


def _read_first_records(lines: Iterator[bytes], opening: Opening, comment: str) -> _Text:
    """Read enough lines to judge the layout by, and split them into whole records."""
    reading = opening.reading
    origin = opening.origin
    skipped = reading.skip_rows or 0
    data, ended = _read_lines(lines, HEAD_SIZE)
    if data.count(0) > len(data) / 4:  # so many NUL bytes suggest UTF-16 or a binary file
        raise PcaError(f"{origin.name} is not {reading.encoding} text. {encoding_remedy()}")
    sample = _split_head(data, opening, comment)
    quote = find_open_quote(data, len(data), sample.dialect)
    if quote is not None and (ended or len(sample.records) <= HEAD_LINES):
        # The head ends inside a quoted cell and has too few rows to judge by, so read to the end of the cell.
        line = skipped + count_lines(data[: quote + 1])
        while find_open_quote(data, len(data), sample.dialect) == quote:
            if ended:
                raise unclosed_quote_error(origin, line)
            if len(data) - quote > MAX_RECORD_BYTES:
                raise record_too_long_error(origin.place(line))
            more, ended = _read_lines(lines, max(HEAD_SIZE, len(data) // 4))
            data += more
        sample = _split_head(data, opening, comment)
    if quote is not None and find_open_quote(data, len(data), sample.dialect) is not None:
        # The last record continues beyond the head, so leave it out.
        sample = Sample(sample.dialect, sample.records[:-1], sample.values[:-1])
        ended = False
    if not sample.records:
        raise PcaError(f"{origin.name} is empty" + (f" after {option('skip_rows', skipped)}." if skipped else "."))
    return _Text(data, sample, ended)


def _find_triangle_header(sample: Sample) -> TableStart | None:
    """Find the header of a triangular matrix, or return None to leave that to the usual search.

    The first rows of a triangle are nearly empty, and the usual search would take them for titles. Here the header is
    the first full line, provided that it holds names.
    """
    width = sample.dialect.min_cells
    for i, (record, values) in enumerate(zip(sample.records[:-1], sample.values, strict=False)):
        names = [cell.strip() for cell in record.cells]
        numbers = np.abs(values[np.isfinite(values)])
        are_names = not (numbers % 1).any() and (np.diff(numbers) == 1).all()  # words, or consecutive integers
        if len(names) == width - 1 and all(names) and are_names and (len(numbers) != 1 or values[0] != TEXT):
            return TableStart(header=i, data=i + 1, names=["", *names], warnings=[])
        if len(names) == width and all(names[1:]):
            is_header = not names[0] or (values[0] == TEXT and are_names)
            return TableStart(header=i, data=i + 1, names=names, warnings=[]) if is_header else None
    return None


def _with_declared_names(start: TableStart, preamble: Preamble, origin: Origin) -> TableStart:
    """Return `start` with the column names that the preamble declares, if it declares any."""
    if preamble.names and len(preamble.names) != len(start.names):
        raise PcaError(
            f"{origin.name} declares {counted(len(preamble.names), 'attribute')}, but its rows have "
            f"{counted(len(start.names), 'field')}. Sparse ARFF, and commas in single quotes, are not read."
        )
    return replace(start, names=list(preamble.names or start.names))


def _build_head(text: _Text, start: TableStart, opening: Opening, offset: int) -> Head:
    """Assemble the `Head`, once the header and the start of the data are known. `offset` is that of `text`."""
    records = text.sample.records
    width = len(start.names)
    long_enough = (
        record for record in _records_above_footer(text.sample, start, opening) if len(record.cells) >= width
    )
    rows = [record for record in long_enough if not "".join(record.cells[width:]).strip()]
    start, names = _distinct_names(start, opening.origin)

    lines = text.data.splitlines(keepends=True)
    first_number = (opening.reading.skip_rows or 0) + 1
    first_line = _first_data_line(text.sample, start, lines, first_number)
    top_record = start.data if start.header is None else start.header
    top_line = records[min(top_record, len(records) - 1)].line
    above = lines[: first_line - first_number]
    return Head(
        layout=_build_layout(text, start, names, rows, first_line, opening),
        offset=offset + sum(map(len, above)),
        rows=rows,
        is_whole_file=text.is_whole_file,
        start=start,
        top_line=top_line,
        titles=above[: top_line - first_number],
        header=above[top_line - first_number :],
    )


def _records_above_footer(sample: Sample, start: TableStart, opening: Opening) -> list[Record]:
    """Return the records of data without any footer, whose notes must not affect the types of the columns."""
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
        words=collect_words(records, numeric),
    )
    footer = FooterSearch(layout).footer(records, records[0].line)
    return records[: len(records) - len(footer.records)]


def _distinct_names(start: TableStart, origin: Origin) -> tuple[TableStart, list[str]]:
    """Give every column a unique name. Return `start`, with a warning about any repeated names, and the names.

    A column with no name is named after its position, as in x3. The exception is the first column under a header, which
    R and pandas leave unnamed for the row names.
    """
    raw_names = [name or f"x{j + 1}" for j, name in enumerate(start.names)]
    if start.header is not None:
        raw_names[:1] = start.names[:1]
    names = distinct(raw_names)
    renamed = [new for old, new in zip(raw_names, names, strict=True) if old != new]
    if renamed:
        warning = f"{origin.name} repeats some column names. The repeats were renamed to {listed(renamed)}."
        start = replace(start, warnings=[*start.warnings, warning])
    return start, names


def _first_data_line(sample: Sample, start: TableStart, lines: Sequence[bytes], first_number: int) -> int:
    """Return the number of the line on which the data starts. `first_number` is the number of `lines[0]`.

    Lines of delimiters alone between the header and the first values belong to the data, because they stand for empty
    rows.
    """
    records = sample.records
    if start.data == len(records):
        return records[-1].last_line + 1
    first = records[start.data].line
    if start.header is None or sample.dialect.merged:
        return first
    after_header = records[start.data - 1].last_line + 1
    between = b"".join(lines[after_header - first_number : first - first_number])
    has_empty_rows = sample.dialect.delimiter.encode() in between
    return after_header if has_empty_rows else first


def _build_layout(
    text: _Text, start: TableStart, names: list[str], rows: list[Record], first_line: int, opening: Opening
) -> Layout:
    """Build the `Layout` that the parsers need from the first data rows."""
    sample = text.sample
    width = len(names)
    numeric = [j for j in sample.numeric_columns(start.data).tolist() if j < width]
    expects_comma = opening.expected.conventions.decimal_comma
    decimal: DecimalMark | None
    if opening.expected.text_only:  # its numbers may never be used, so an ambiguous one is not an error
        cells_with_marks = [cell for row in rows for cell in row.cells if "." in cell or "," in cell]
        decimal = supported_mark(cells_with_marks[:MAX_DECIMAL_CELLS])
    else:
        suspect_columns = numeric if expects_comma else ()
        decimal = opening.reading.decimal or detect_decimal_mark(
            rows, numeric, names, sample.dialect, opening.origin, suspect_columns
        )
    numbers = NumberFormat.of(decimal, opening.reading)
    has_numeric_header = start.header is not None and np.isfinite(sample.values[start.header]).mean() > 0.5
    top_left_cells = (row.cells[j] for row in rows[:THOUSANDS_SEARCH_SIZE] for j in numeric[:THOUSANDS_SEARCH_SIZE])
    ambiguous = (j for j in numeric if expects_comma or has_hundreds(rows, j, sample.dialect))
    return Layout(
        dialect=sample.dialect,
        numbers=numbers,
        names=tuple(names),
        fields=sample.width,
        numeric=np.isin(np.arange(sample.width), numeric),
        cell_size=len(text.data) / sum(len(record.cells) for record in sample.records),
        first_line=first_line,
        is_last_column_full=all(record.cells[width - 1].strip() for record in rows),
        header_numbers=numbers.read(start.names) if has_numeric_header else None,
        ambiguous_fields=() if decimal else tuple(ambiguous),
        has_thousands=decimal is not None and any(THOUSANDS[decimal] in cell for cell in top_left_cells),
        has_blank_lines=any(row.line > before.last_line + 1 for before, row in pairwise(rows)),
        has_long_cells=any(row.last_line > row.line for row in rows),
        is_text_only=opening.expected.text_only,
        words=collect_words(rows, np.isin(np.arange(width), numeric)),
        drop_rows=opening.reading.drop_rows,
    )


def _split_head(data: bytes, opening: Opening, comment: str) -> Sample:
    """Decode the first bytes of a file, and split them with the delimiter that fits best."""
    reading = opening.reading
    origin = opening.origin
    delimiter = reading.delimiter
    first_line = (reading.skip_rows or 0) + 1
    lines = text_lines(data, origin, first_line)
    sep_line = _SEP_LINE.fullmatch(lines[0]) if lines else None
    if sep_line and sep_line[1].isascii():
        delimiter = delimiter or sep_line[1]
        lines = lines[1:]
        first_line += 1
    for number, line in enumerate(lines, first_line):
        if len(line) >= MAX_COLUMNS:
            _require_few_enough_columns(line, [delimiter] if delimiter else DELIMITERS[:-1], origin.place(number))
    return best_sample(lines, first_line, delimiter, reading.na, comment, opening.expected.is_triangle)


def _require_few_enough_columns(line: str, delimiters: Sequence[str], place: str) -> None:
    unquoted = re.sub(r'"[^"]*"', "", line)
    width = max(map(unquoted.count, delimiters)) + 1
    if width > MAX_COLUMNS:
        raise PcaError(
            f"{place} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Look for missing line ends, or remove some columns."
        )


def _read_lines(lines: Iterator[bytes], size: int) -> tuple[bytes, bool]:
    """Read about `size` bytes of lines, and a few more that are not comments. Also return whether the file ended."""
    taken = []
    total = 0
    extra_lines = 0
    for line in lines:
        taken.append(line)
        total += len(line)
        if total > size and (total > MAX_RECORD_BYTES or not line.startswith(b"#")):
            extra_lines += 1
        if extra_lines >= (HEAD_LINES if total < LARGE_HEAD else MIN_HEAD_LINES):
            return b"".join(taken), False
    return b"".join(taken), True


def _raw_lines(source: Source, origin: Origin) -> Iterator[bytes]:
    """Yield the lines of the source as bytes, with their line ends."""
    unfinished: list[bytes] = []
    count = 0
    for piece in source.pieces():
        unfinished.append(piece)
        if b"\n" in piece or b"\r" in piece:
            *lines, last = b"".join(unfinished).splitlines(keepends=True)
            unfinished = [last]
            count += len(lines)
            yield from lines
        if sum(map(len, unfinished)) > MAX_RECORD_BYTES:
            raise record_too_long_error(origin.place(count + 1))
    yield from b"".join(unfinished).splitlines(keepends=True)
