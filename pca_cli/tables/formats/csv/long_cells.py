"""Cells that span lines, as free text does. With their line ends hidden, the chunk is tidy enough for pandas."""

from collections.abc import Callable

import numpy as np

from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.formats.csv.careful_parsing import swallows_rows
from pca_cli.tables.formats.csv.chunks import Chunk
from pca_cli.tables.formats.csv.layout import Extraction, Layout
from pca_cli.values import replace

_LINE_ENDS = b"\n\r"
_STAND_INS = b"\x01\x02"
_HIDE = bytes.maketrans(_LINE_ENDS, _STAND_INS)
_SHOW = str.maketrans(_STAND_INS.decode(), _LINE_ENDS.decode())


def parse_long_cells(
    chunk: Chunk, extraction: Extraction, parse: Callable[[Chunk, Extraction], Block | None]
) -> Block | None:
    """None if there are none, or at any doubt. Counting quotes only suggests the records; each is then checked."""
    if b'"' not in chunk.data or extraction.layout.dialect.merged or any(mark in chunk.data for mark in _STAND_INS):
        return None
    lines = chunk.data.splitlines(keepends=True)
    goes_on = np.logical_xor.accumulate([line.count(b'"') % 2 == 1 for line in lines])
    starts = np.flatnonzero(np.append(True, ~goes_on))
    spans = (lines[starts[i] : starts[i + 1]] for i in np.flatnonzero(np.diff(starts) > 1))
    if goes_on[-1] or not goes_on.any() or not all(_is_one_row(span, extraction.layout) for span in spans):
        return None
    for i in np.flatnonzero(goes_on).tolist():
        lines[i] = lines[i].translate(_HIDE)
    block = parse(Chunk(b"".join(lines), chunk.origin, 0, len(starts) - 1), extraction)
    if block is None or not block.is_in_range:  # as a number with a hidden line end would be
        return None
    cells = {name: _with_line_ends(column) for name, column in block.cells.items()}
    line_of = chunk.first_line + starts
    blank, empty = (line_of[list(some)].tolist() for some in (block.blank_lines, block.empty_rows))
    return replace(block, cells=cells, lines=line_of[block.lines], blank_lines=blank, empty_rows=empty)


def _with_line_ends(cells: Cells) -> Cells:
    return replace(cells, data=[text.translate(_SHOW) for text in cells.texts])


def _is_one_row(span: list[bytes], layout: Layout) -> bool:
    lines = [line.decode(errors="replace") for line in span]
    ends = [(row.line, row.last_line) for row in layout.dialect.records(lines)]
    return ends == [(1, len(lines))] and not swallows_rows(lines, layout)
