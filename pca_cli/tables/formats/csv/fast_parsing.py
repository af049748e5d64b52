"""Parsing a tidy chunk with pandas.

pandas pads short rows, shifts long ones and reads True as 1 without a word, so nothing that it returns
is believed unchecked. At the first doubt the chunk goes to `careful_parsing`, which can name the place.
"""

import io
from collections.abc import Iterator, Sequence
from itertools import compress, repeat
from typing import Any, cast

import numpy as np
import pandas as pd

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.tables.blocks import WIDE, Block
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.numbers import DASHES, MISSING_MARKERS, THOUSANDS
from pca_cli.tables.formats.csv.chunks import Chunk, count_lines
from pca_cli.tables.formats.csv.layout import Extraction, Layout
from pca_cli.tables.formats.csv.thousands import are_in_order
from pca_cli.values import replace

SHORT = 1000  # lines
_SPELLINGS = sorted({spelling for m in (*MISSING_MARKERS, *DASHES) for spelling in (m, m.lower(), m.upper())})


class _UntidyError(Exception):
    pass


def parse_fast(chunk: Chunk, extraction: Extraction) -> Block | None:
    """The chunk's rows, if each line is blank or one whole row of numbers, gaps and text."""
    data = chunk.data
    layout = extraction.layout
    dialect = layout.dialect
    numbers = layout.numbers
    if not data or b"\0" in data or (dialect.merged and not dialect.is_blanks):
        return None
    if dialect.comment and dialect.comment.encode() in data:
        return None
    if layout.has_thousands and not are_in_order(data, numbers.decimal or ".", dialect.delimiter):
        extraction = replace(extraction, layout=replace(layout, has_thousands=False))
    # pandas has a fixed cost for each column, which is worth avoiding where they are many or short.
    run = extraction.run_of_numbers
    is_slow_by_column = len(run) >= WIDE or (len(run) >= 8 and chunk.line_count <= SHORT)
    lifts = is_slow_by_column and not (layout.has_thousands and b'"' in data)
    for text, lines, blank, empty in _attempts(chunk, layout):
        for lifted in (run, range(0)) if lifts else (range(0),):
            try:
                values, texts, odd = _parse(text, len(lines), extraction, lifted)
            except (_UntidyError, ValueError, OverflowError):  # pandas' errors are all ValueErrors
                continue
            values = numbers.without_markers(values)
            cells = {name: layout.cells(column) for name, column in texts.items()}
            block = Block(extraction.request.numeric, values, cells, chunk.origin, lines, numbers, blank_lines=blank)
            block = block.with_values_from({j: TextCells(column, numbers) for j, column in odd.items()})
            return replace(block, empty_rows=empty).in_storage_order()
    return None


def _attempts(chunk: Chunk, layout: Layout) -> Iterator[tuple[bytes, Indices, list[int], list[int]]]:
    """The text to parse, and its lines' numbers; then those of its blank lines, and of the ones with delimiters.

    Blank lines are slow to find, so the text is first tried as it is.
    """
    numbers = chunk.first_line + np.arange(chunk.line_count)
    delimiter = layout.dialect.delimiter.encode()
    data = chunk.data.replace(b"\r", b"")
    expects_blanks = layout.has_blank_lines or (layout.fields > 8 and delimiter * (layout.fields - 1) in data)
    # The same count of lines shows that each CR was part of a CRLF.
    is_plain = not expects_blanks and (len(data) == len(chunk.data) or count_lines(data) == chunk.line_count)
    if is_plain:
        yield data, numbers, [], []
    lines = chunk.data.splitlines()
    has_bytes = np.fromiter(map(bool, lines), bool, len(lines))
    is_filled = np.fromiter(map(bool, map(bytes.lstrip, lines, repeat(b" \t" + delimiter))), bool, len(lines))
    if not (is_plain and is_filled.all()):
        others = [] if layout.dialect.merged else np.flatnonzero(has_bytes & ~is_filled).tolist()
        empty = [chunk.first_line + i for i in others if delimiter in lines[i]]
        yield b"\n".join(compress(lines, is_filled.tolist())), numbers[is_filled], numbers[~is_filled].tolist(), empty


def _parse(
    data: bytes, rows: int, extraction: Extraction, run: range
) -> tuple[Matrix, dict[str, list[str]], dict[int, Sequence[str]]]:
    """The values, the text, and the cells of those columns of values that pandas could not read.

    The fields in `run` are parsed as one long column, and the others column by column.
    """
    fields = list(range(extraction.layout.fields))
    numeric = extraction.numeric
    in_run = (numeric >= run.start) & (numeric < run.stop)
    if run:
        data, numbers = _lift_out(data, run, extraction)
        lifted = _columns(_as_one_column(numbers, rows, len(run), extraction), numeric[in_run] - run.start)
        if len(run) == len(fields):
            return lifted, {}, {}
        del fields[run.start + 1 : run.stop]
    frame = _by_column(data, rows, fields, extraction)
    text = {name: np.asarray(frame[field]).tolist() for name, field in extraction.text.items()}
    odd: dict[int, Sequence[str]] = {}
    unread = [field for field, dtype in zip(fields, frame.dtypes, strict=True) if dtype.kind not in "if"]
    text_by_field = {field: text[name] for name, field in extraction.text.items()}
    for j in np.flatnonzero(np.isin(numeric, unread)).tolist():
        odd[j] = text_by_field.get(numeric[j]) or _as_typed(frame[numeric[j]])
    is_read = ~in_run & ~np.isin(numeric, unread)
    wanted = numeric[is_read].tolist()
    unwanted = set(extraction.text.values()).difference(wanted)
    if len(unwanted) < len(wanted):  # then deleting them is quicker than choosing the others
        for field in unwanted:
            del frame[field]
    values = (frame if wanted == frame.columns.tolist() else frame[wanted]).to_numpy(np.float64)
    if not is_read.all():
        read = values
        values = np.empty((rows, len(numeric)), order="C" if run else "F")
        values[:, is_read] = read
        if run:
            values[:, in_run] = lifted
    for j in list(odd):
        plain = extraction.layout.numbers.read_plain(odd[j])
        if plain is not None:  # such as a column that is wanted as text too. No check needs its text
            values[:, j] = plain
            del odd[j]
    return values, text, odd


def _as_typed(column: "pd.Series[Any]") -> list[str]:
    _require(pd.api.types.infer_dtype(column) in ("string", "boolean"))
    return cast(list[str], column.astype(str).to_numpy(object, na_value="").tolist())


def _columns(grid: Matrix, columns: Indices) -> Matrix:
    all_in_order = np.array_equal(columns, np.arange(grid.shape[1] - 1))
    return grid[:, :-1] if all_in_order else grid.take(columns, axis=1)


def _by_column(data: bytes, rows: int, fields: list[int], extraction: Extraction) -> pd.DataFrame:
    layout = extraction.layout
    dialect = extraction.layout.dialect
    spare = [field for field in fields if field >= len(layout.names)]
    as_text = {*extraction.text.values(), *spare}
    markers = {i: _markers(extraction) for i, field in enumerate(fields) if field not in as_text}
    frame = _read(
        data,
        extraction,
        sep=r"\s+" if dialect.is_blanks else dialect.delimiter,
        dtype={i: object for i, field in enumerate(fields) if field in as_text} or None,
        na_filter=extraction.request.expects_gaps,
        na_values=markers if extraction.request.expects_gaps else None,
        low_memory=False,
    )
    _require(frame.shape == (rows, len(fields)))
    frame.columns = pd.Index(fields)
    _require(not any(frame[field].any() for field in spare))
    last = np.asarray(frame[fields[-1]])
    if pd.isna(last).any() or (last.dtype.kind == "O" and not last.all()):
        # A short row would look like this. No row is long, so counting the delimiters tells.
        _require(not dialect.is_blanks)
        delimiters = np.count_nonzero(np.frombuffer(data, np.uint8) == ord(dialect.delimiter))
        if b'"' in data:
            texts = (column.dropna().tolist() for _, column in frame.items() if column.dtype.kind == "O")
            delimiters -= sum("".join(map(str, cells)).count(dialect.delimiter) for cells in texts)
        _require(delimiters == rows * (len(fields) - 1))
    return frame


def _lift_out(data: bytes, run: range, extraction: Extraction) -> tuple[bytes, bytes]:
    """The lines with a 0 in place of the run; and the runs end to end, with `inf` after each."""
    delimiter = extraction.layout.dialect.delimiter.encode()
    row_end = delimiter + b"inf" + delimiter
    after = extraction.layout.fields - run.stop
    data = data if data.endswith(b"\n") else data + b"\n"
    if not run.start and not after:
        return b"", data.replace(b"\n", row_end)
    rest = []
    runs = []
    for line in data.split(b"\n")[:-1]:
        *left, middle = line.split(delimiter, run.start)
        middle, *right = middle.rsplit(delimiter, after)
        rest.append(delimiter.join([*left, b"0", *right]))
        runs.append(middle)
    return b"\n".join(rest), row_end.join([*runs, b""])


def _as_one_column(numbers: bytes, rows: int, width: int, extraction: Extraction) -> Matrix:
    dialect = extraction.layout.dialect
    column = _read(
        numbers,
        extraction,
        sep="\x1f" if dialect.delimiter == "\x1e" else "\x1e",
        lineterminator=dialect.delimiter,
        skip_blank_lines=False,
        dtype=np.float64,
        na_filter=extraction.request.expects_gaps and not dialect.merged,
        na_values=_markers(extraction),
    )
    _require(column.shape == (rows * (width + 1), 1))
    grid = column.to_numpy().reshape(rows, width + 1)
    # Each row is the right length if, and only if, every `inf` has come out last.
    _require(np.isinf(grid[:, -1]).all() and np.count_nonzero(np.isinf(grid)) == rows)
    return grid


def _read(data: bytes, extraction: Extraction, **options: Any) -> pd.DataFrame:
    frame: pd.DataFrame = pd.read_csv(
        io.BytesIO(data if data.isascii() else data.decode().encode()),  # pandas decodes only some cells
        header=None,
        engine="c",
        decimal=extraction.layout.numbers.decimal or ".",
        thousands=THOUSANDS[extraction.layout.numbers.decimal] if extraction.layout.has_thousands else None,
        skipinitialspace=extraction.layout.dialect.padded,
        keep_default_na=False,
        **options,
    )
    return frame


def _markers(extraction: Extraction) -> list[str]:
    """Markers that are numbers are matched afterwards, in the file's own format."""
    return _SPELLINGS + [marker for marker in extraction.layout.numbers.na if not any(map(str.isdigit, marker))]


def _require(tidy: object) -> None:
    if not tidy:
        raise _UntidyError
