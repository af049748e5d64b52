"""The slow, careful parser, which takes a chunk one record at a time.

It reads the chunks that pandas cannot be trusted with, and gives the line number of every fault.
"""

import csv
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, in_pieces
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Block, Origin, Place
from pca_cli.tables.cells.checks import second_table_remedy
from pca_cli.tables.formats.csv.chunks import Chunk
from pca_cli.tables.formats.csv.decimals import detect_decimal_mark
from pca_cli.tables.formats.csv.layout import Extraction, Layout
from pca_cli.tables.formats.csv.records import Record, text_lines, unclosed_quote_error
from pca_cli.values import replace
from pca_cli.wording import counted, quoted

MIN_REPEATED_NUMBERS = 3  # a row of data could equal a shorter header by chance


def parse_carefully(chunk: Chunk, extraction: Extraction) -> Block:
    """Parse a chunk into a block, or raise an error that names the faulty line."""
    layout = extraction.layout
    fields = extraction.numeric.tolist()
    lines = text_lines(chunk.data, chunk.origin, chunk.first_line)
    rows = _checked_rows(chunk, lines, layout)
    if layout.numbers.decimal is None and b"." in chunk.data:
        # The first rows did not show the decimal mark, so refuse a point that could be a thousands separator.
        detect_decimal_mark(rows, fields, layout.names, layout.dialect, chunk.origin, layout.ambiguous_fields)
    _check_for_titles(rows, layout, chunk.origin)
    grid = np.array([row.cells[: len(layout.names)] for row in rows], object).reshape(len(rows), len(layout.names))
    written = grid[:, fields]
    pieces: list[Any] = in_pieces(written)
    values = np.concatenate([layout.numbers.read(piece.ravel().tolist()) for piece in pieces]).reshape(written.shape)
    repeats = repeats_header(values, extraction)
    if repeats.any():
        place = Place(chunk.origin, rows[repeats.argmax()].line)
        raise PcaError(f"{place} repeats the header. {second_table_remedy(place)}")
    cells = {name: layout.cells(grid[:, field].tolist()) for name, field in extraction.text.items()}
    starts = np.array([row.line for row in rows], np.intp)
    blank = _blank_lines(chunk, rows)
    delimiter = layout.dialect.delimiter
    empty = [] if layout.dialect.merged else [line for line in blank if delimiter in lines[line - chunk.first_line]]
    block = Block(extraction.request.numeric, values, cells, chunk.origin, starts, layout.numbers, written)
    return replace(block, blank_lines=blank, empty_rows=empty)


def _blank_lines(chunk: Chunk, rows: Sequence[Record]) -> list[int]:
    """Return the numbers of the chunk's lines that belong to no row, except those after the file's last row."""
    starts = [row.line for row in rows] + ([] if chunk.is_last else [chunk.first_line + chunk.line_count])
    ends = [chunk.first_line - 1] + [row.last_line for row in rows]
    return [line for end, start in zip(ends, starts, strict=False) for line in range(end + 1, start)]


def _checked_rows(chunk: Chunk, lines: Sequence[str], layout: Layout) -> list[Record]:
    """Split the chunk into records. Raise an error for a stray quote or a wrong number of fields."""
    rows = layout.dialect.records(lines, chunk.first_line)
    for row in rows:
        if row.last_line > row.line:
            spanned = lines[row.line - chunk.first_line : row.last_line - chunk.first_line + 1]
            if swallows_rows(spanned, layout):
                raise unclosed_quote_error(chunk.origin, row.line)
        if not layout.fits(row.cells):
            fault = f"has {counted(len(row.cells), 'field')}, where the table has {layout.fields}"
            if len(row.cells) == layout.fields:
                fault = "has a value beyond the last column"
            place = Place(chunk.origin, row.line)
            raise PcaError(
                f"{place} {fault} (separated by {layout.dialect}): "
                f"{quoted(lines[row.line - chunk.first_line].strip())}. Mend the row. {second_table_remedy(place)}"
            )
    return rows


def repeats_header(values: Matrix, extraction: Extraction) -> Mask:
    """Return a mask of the rows that repeat a numeric header, such as a row of years or wavelengths."""
    numbers = extraction.layout.header_numbers
    header = np.empty(0) if numbers is None else numbers[extraction.numeric]
    if len(header) < MIN_REPEATED_NUMBERS or not np.isfinite(header).all():
        return np.zeros(len(values), dtype=bool)
    return np.asarray((values == header).all(axis=1) & (header[0] > 1))  # 0, 1, 2 and 1, 2, 3 can well be data


def _check_for_titles(rows: Sequence[Record], layout: Layout, origin: Origin) -> None:
    """Raise an error if a lone text cell follows a blank line, since that is the title of another table.

    It would otherwise be read as a row of missing values. The test is skipped if half of the rows follow a blank line.
    """
    set_apart = [row for above, row in pairwise(rows) if row.line > above.last_line + 1]
    if len(set_apart) >= len(rows) / 2:
        return
    for row in set_apart:
        if layout.is_lone_text(row.cells):
            place = Place(origin, row.line)
            raise PcaError(f"{place} holds only {quoted(row.cells[0])}. {second_table_remedy(place)}")


def swallows_rows(lines: Sequence[str], layout: Layout) -> bool:
    """Return True if what looks like a multi-line cell is really rows enclosed between two stray quotes."""
    try:
        as_one_row = layout.dialect.records(lines, strict=True)
    except csv.Error:
        return True
    outer_rows = layout.dialect.records([lines[0].replace('"', "'"), lines[-1].replace('"', "'")])
    whole_rows = [row.cells for row in outer_rows if len(row.cells) == layout.fields]
    if len(whole_rows) < 2:
        return False
    counts = [_count_numbers(cells, layout) for cells in whole_rows]
    count_as_one_row = sum(_count_numbers(row.cells, layout) for row in as_one_row if len(row.cells) >= layout.fields)
    return all(counts) and sum(counts) > count_as_one_row  # reading the lines as one row would lose a number


def _count_numbers(cells: Sequence[str], layout: Layout) -> int:
    return int(np.isfinite(layout.numbers.read(cells[: layout.fields])[layout.numeric]).sum())
