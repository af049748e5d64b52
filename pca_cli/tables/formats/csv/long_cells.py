"""A fast path for cells that span lines, as free text often does.

The line ends inside such cells are replaced with placeholders, so that pandas sees one line for each row.
"""

from collections.abc import Callable

import numpy as np

from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.formats.csv.careful_parsing import swallows_rows
from pca_cli.tables.formats.csv.chunks import Chunk
from pca_cli.tables.formats.csv.layout import Extraction, Layout
from pca_cli.values import replace

_LINE_ENDS = b"\n\r"
_PLACEHOLDERS = b"\x01\x02"
_HIDE_LINE_ENDS = bytes.maketrans(_LINE_ENDS, _PLACEHOLDERS)
_RESTORE_LINE_ENDS = str.maketrans(_PLACEHOLDERS.decode(), _LINE_ENDS.decode())


def parse_long_cells(
    chunk: Chunk, extraction: Extraction, parse: Callable[[Chunk, Extraction], Block | None]
) -> Block | None:
    """Parse a chunk that has multi-line cells with `parse`. Return None if it has none, or if anything is irregular.

    Counting quotes only suggests where the records end, so each multi-line record is then checked.
    """
    if b'"' not in chunk.data or extraction.layout.dialect.merged or any(mark in chunk.data for mark in _PLACEHOLDERS):
        return None
    lines = chunk.data.splitlines(keepends=True)
    ends_in_quotes = np.logical_xor.accumulate([line.count(b'"') % 2 == 1 for line in lines])
    starts = np.flatnonzero(np.append(True, ~ends_in_quotes))
    spans = (lines[starts[i] : starts[i + 1]] for i in np.flatnonzero(np.diff(starts) > 1))
    if (
        ends_in_quotes[-1]
        or not ends_in_quotes.any()
        or not all(_is_one_row(span, extraction.layout) for span in spans)
    ):
        return None
    for i in np.flatnonzero(ends_in_quotes).tolist():
        lines[i] = lines[i].translate(_HIDE_LINE_ENDS)
    block = parse(Chunk(b"".join(lines), chunk.origin, 0, len(starts) - 1), extraction)
    if block is None or not block.is_in_range:  # a number that holds a placeholder is out of range
        return None
    cells = {name: _restore_line_ends(column) for name, column in block.cells.items()}
    line_of = chunk.first_line + starts
    blank = line_of[list(block.blank_lines)].tolist()
    empty = line_of[list(block.empty_rows)].tolist()
    return replace(block, cells=cells, lines=line_of[block.lines], blank_lines=blank, empty_rows=empty)


def _restore_line_ends(cells: Cells) -> Cells:
    return replace(cells, data=[text.translate(_RESTORE_LINE_ENDS) for text in cells.texts])


def _is_one_row(span: list[bytes], layout: Layout) -> bool:
    """Return True if the lines form exactly one record, and are not separate rows joined by stray quotes."""
    lines = [line.decode(errors="replace") for line in span]
    ends = [(row.line, row.last_line) for row in layout.dialect.records(lines)]
    return ends == [(1, len(lines))] and not swallows_rows(lines, layout)
