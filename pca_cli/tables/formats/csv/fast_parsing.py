"""The fast parser, which reads a regular chunk with pandas.

pandas pads short rows, shifts long ones and reads True as 1 without a word, so everything that it returns is checked.
If any check fails, the chunk goes to `careful_parsing`, which can name the faulty line.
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
from pca_cli.tables.formats.csv.thousands import has_valid_thousands
from pca_cli.values import replace

SHORT_CHUNK_LINES = 1000
MIN_SHORT_RUN = 8  # in a short chunk, this many adjacent numeric columns are enough to be parsed as one long column
MAX_NARROW_FIELDS = 8  # wider tables are searched for lines of delimiters alone before pandas is tried
_MARKER_SPELLINGS = sorted({spelling for m in (*MISSING_MARKERS, *DASHES) for spelling in (m, m.lower(), m.upper())})


class _IrregularTextError(Exception):
    """The text is not regular enough for the result from pandas to be trusted."""


def parse_fast(chunk: Chunk, extraction: Extraction) -> Block | None:
    """Parse a chunk with pandas. Return None unless every line is either blank or one whole row."""
    data = chunk.data
    layout = extraction.layout
    dialect = layout.dialect
    numbers = layout.numbers
    if not data or b"\0" in data or (dialect.merged and not dialect.is_blanks):
        return None
    if dialect.comment and dialect.comment.encode() in data:
        return None
    if layout.has_thousands and not has_valid_thousands(data, numbers.decimal or ".", dialect.delimiter):
        extraction = replace(extraction, layout=replace(layout, has_thousands=False))
    # pandas has a fixed cost for each column, so many or short columns are parsed as one long column.
    run = extraction.run_of_numbers
    is_slow_by_column = len(run) >= WIDE or (len(run) >= MIN_SHORT_RUN and chunk.line_count <= SHORT_CHUNK_LINES)
    can_join_run = is_slow_by_column and not (layout.has_thousands and b'"' in data)
    runs_to_try = (run, range(0)) if can_join_run else (range(0),)
    for text, lines, blank, empty in _texts_to_try(chunk, layout):
        for joined_run in runs_to_try:
            try:
                values, texts, unparsed = _parse(text, len(lines), extraction, joined_run)
            except (_IrregularTextError, ValueError, OverflowError):  # pandas' errors are all ValueErrors
                continue
            values = numbers.without_markers(values)
            cells = {name: layout.cells(column) for name, column in texts.items()}
            block = Block(extraction.request.numeric, values, cells, chunk.origin, lines, numbers, blank_lines=blank)
            block = block.with_values_from({j: TextCells(column, numbers) for j, column in unparsed.items()})
            return replace(block, empty_rows=empty).in_storage_order()
    return None


def _texts_to_try(chunk: Chunk, layout: Layout) -> Iterator[tuple[bytes, Indices, list[int], list[int]]]:
    """Yield up to two versions of the chunk's text for pandas to try.

    Each is a tuple of the text, its line numbers, the numbers of the blank lines that were removed, and the numbers of
    those blank lines that held delimiters. Blank lines are slow to find, so the text is first tried as it is.
    """
    line_numbers = chunk.first_line + np.arange(chunk.line_count)
    delimiter = layout.dialect.delimiter.encode()
    data = chunk.data.replace(b"\r", b"")
    empty_row = delimiter * (layout.fields - 1)
    expects_blanks = layout.has_blank_lines or (layout.fields > MAX_NARROW_FIELDS and empty_row in data)
    # If removing the CRs leaves the number of lines unchanged, then every CR was part of a CRLF.
    is_plain = not expects_blanks and (len(data) == len(chunk.data) or count_lines(data) == chunk.line_count)
    if is_plain:
        yield data, line_numbers, [], []
    lines = chunk.data.splitlines()
    has_bytes = np.fromiter(map(bool, lines), bool, len(lines))
    is_filled = np.fromiter(map(bool, map(bytes.lstrip, lines, repeat(b" \t" + delimiter))), bool, len(lines))
    if not (is_plain and is_filled.all()):
        valueless_lines = [] if layout.dialect.merged else np.flatnonzero(has_bytes & ~is_filled).tolist()
        empty = [chunk.first_line + i for i in valueless_lines if delimiter in lines[i]]
        yield (
            b"\n".join(compress(lines, is_filled.tolist())),
            line_numbers[is_filled],
            line_numbers[~is_filled].tolist(),
            empty,
        )


def _parse(
    data: bytes, rows: int, extraction: Extraction, run: range
) -> tuple[Matrix, dict[str, list[str]], dict[int, Sequence[str]]]:
    """Return the matrix of values, the text columns by name, and the cells of numeric columns that pandas left as text.

    The fields in `run` are parsed as one long column, and the others column by column.
    """
    fields = list(range(extraction.layout.fields))
    numeric = extraction.numeric
    in_run = (numeric >= run.start) & (numeric < run.stop)
    if run:
        data, numbers = _extract_run(data, run, extraction)
        run_values = _select_columns(
            _parse_as_one_column(numbers, rows, len(run), extraction), numeric[in_run] - run.start
        )
        if len(run) == len(fields):
            return run_values, {}, {}
        del fields[run.start + 1 : run.stop]
    frame = _parse_by_column(data, rows, fields, extraction)
    text = {name: np.asarray(frame[field]).tolist() for name, field in extraction.text.items()}
    unparsed: dict[int, Sequence[str]] = {}
    unread = [field for field, dtype in zip(fields, frame.dtypes, strict=True) if dtype.kind not in "if"]
    text_by_field = {field: text[name] for name, field in extraction.text.items()}
    for j in np.flatnonzero(np.isin(numeric, unread)).tolist():
        unparsed[j] = text_by_field.get(numeric[j]) or _cell_texts(frame[numeric[j]])
    is_read = ~in_run & ~np.isin(numeric, unread)
    wanted = numeric[is_read].tolist()
    unwanted = set(extraction.text.values()).difference(wanted)
    if len(unwanted) < len(wanted):  # deleting a few columns is quicker than selecting the many others
        for field in unwanted:
            del frame[field]
    values = (frame if wanted == frame.columns.tolist() else frame[wanted]).to_numpy(np.float64)
    if not is_read.all():
        read_values = values
        values = np.empty((rows, len(numeric)), order="C" if run else "F")
        values[:, is_read] = read_values
        if run:
            values[:, in_run] = run_values
    for j in list(unparsed):
        plain = extraction.layout.numbers.read_plain(unparsed[j])
        if plain is not None:  # plain numbers, as in a column that is also wanted as text; no check needs their text
            values[:, j] = plain
            del unparsed[j]
    return values, text, unparsed


def _cell_texts(column: "pd.Series[Any]") -> list[str]:
    """Return the cells of a column that pandas read as strings or booleans, with "" for a missing value."""
    _require(pd.api.types.infer_dtype(column) in ("string", "boolean"))
    return cast(list[str], column.astype(str).to_numpy(object, na_value="").tolist())


def _select_columns(grid: Matrix, columns: Indices) -> Matrix:
    """Select columns from a grid whose last column holds the end-of-row markers."""
    all_in_order = np.array_equal(columns, np.arange(grid.shape[1] - 1))
    return grid[:, :-1] if all_in_order else grid.take(columns, axis=1)


def _parse_by_column(data: bytes, rows: int, fields: list[int], extraction: Extraction) -> pd.DataFrame:
    """Parse the text with pandas in the usual way, and check that every row has the right number of fields."""
    layout = extraction.layout
    dialect = extraction.layout.dialect
    unnamed = [field for field in fields if field >= len(layout.names)]
    as_text = {*extraction.text.values(), *unnamed}
    markers = {i: _missing_markers(extraction) for i, field in enumerate(fields) if field not in as_text}
    frame = _read_csv(
        data,
        extraction,
        sep=r"\s+" if dialect.is_blanks else dialect.delimiter,
        dtype={i: object for i, field in enumerate(fields) if field in as_text} or None,
        na_filter=extraction.request.expects_missing,
        na_values=markers if extraction.request.expects_missing else None,
        low_memory=False,
    )
    _require(frame.shape == (rows, len(fields)))
    frame.columns = pd.Index(fields)
    _require(not any(frame[field].any() for field in unnamed))
    last = np.asarray(frame[fields[-1]])
    if pd.isna(last).any() or (last.dtype.kind == "O" and not last.all()):
        # An empty last cell may mean that pandas padded a short row. No row is too long, so the total number of
        # delimiters shows whether any row is too short.
        _require(not dialect.is_blanks)
        delimiters = np.count_nonzero(np.frombuffer(data, np.uint8) == ord(dialect.delimiter))
        if b'"' in data:
            texts = (column.dropna().tolist() for _, column in frame.items() if column.dtype.kind == "O")
            delimiters -= sum("".join(map(str, cells)).count(dialect.delimiter) for cells in texts)
        _require(delimiters == rows * (len(fields) - 1))
    return frame


def _extract_run(data: bytes, run: range, extraction: Extraction) -> tuple[bytes, bytes]:
    """Separate the fields in `run` from the rest of each line.

    Return the lines with a single 0 in place of those fields, and the fields of all the rows joined end to end, with
    `inf` marking the end of each row.
    """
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


def _parse_as_one_column(numbers: bytes, rows: int, width: int, extraction: Extraction) -> Matrix:
    """Parse the joined fields from `_extract_run` as one column, and reshape it to (rows, width + 1)."""
    dialect = extraction.layout.dialect
    column = _read_csv(
        numbers,
        extraction,
        sep="\x1f" if dialect.delimiter == "\x1e" else "\x1e",
        lineterminator=dialect.delimiter,
        skip_blank_lines=False,
        dtype=np.float64,
        na_filter=extraction.request.expects_missing and not dialect.merged,
        na_values=_missing_markers(extraction),
    )
    _require(column.shape == (rows * (width + 1), 1))
    grid = column.to_numpy().reshape(rows, width + 1)
    # Each row is the right length if, and only if, every `inf` is in the last column.
    _require(np.isinf(grid[:, -1]).all() and np.count_nonzero(np.isinf(grid)) == rows)
    return grid


def _read_csv(data: bytes, extraction: Extraction, **options: Any) -> pd.DataFrame:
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


def _missing_markers(extraction: Extraction) -> list[str]:
    """Return the missing-value markers for pandas. Numeric markers are matched later, in the file's own format."""
    return _MARKER_SPELLINGS + [marker for marker in extraction.layout.numbers.na if not any(map(str.isdigit, marker))]


def _require(condition: object) -> None:
    if not condition:
        raise _IrregularTextError
