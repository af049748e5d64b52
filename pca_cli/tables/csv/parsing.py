"""One chunk to one block: by pandas where that can be believed, and otherwise a record at a time."""

from collections.abc import Iterator

import numpy as np

from pca_cli.tables.blocks import Block
from pca_cli.tables.cells import LARGEST_VALUE, is_in_range
from pca_cli.tables.csv.careful_parsing import parse_carefully, repeats_header
from pca_cli.tables.csv.chunks import Chunk
from pca_cli.tables.csv.footers import split_footer
from pca_cli.tables.csv.layout import Extraction


def parse(chunk: Chunk, extraction: Extraction) -> Iterator[Block]:
    from pca_cli.tables.csv.fast_parsing import parse_fast  # and with it pandas, which other formats do not need

    chunk, footer = split_footer(chunk, extraction.layout) if chunk.is_last else (chunk, None)
    block = parse_fast(chunk, extraction)
    yield block if block is not None and _is_sound(block, chunk, extraction) else parse_carefully(chunk, extraction)
    if footer:
        raise footer  # only now, so that a fault on an earlier line is the one reported


def _is_sound(block: Block, chunk: Chunk, extraction: Extraction) -> bool:
    if not block.values.size or repeats_header(block.values, extraction).any():
        return False
    if not is_in_range(block) and not _is_text_as_typed(block):
        return False
    if extraction.layout.numbers.decimal is None and b"." in chunk.data and _may_hold_thousands(block, extraction):
        return False
    # A row with no number and no text may be delimiters alone, which is no row at all.
    bare = np.flatnonzero(np.isnan(block.values).all(axis=1)) if block.has_gaps else ()
    if len(bare) and block.blank_lines:  # or the title of another table
        return False
    return all(any(cells[i].strip() for cells in block.text.values()) for i in bare)


def _is_text_as_typed(block: Block) -> bool:
    """Whether all that is out of range was read from text, none of which pandas took for a gap."""
    wild = (block.lowest < -LARGEST_VALUE) | (block.highest > LARGEST_VALUE)
    return block.typed is not None and not block.has_gaps and None not in block.typed[0, wild].tolist()


def _may_hold_thousands(block: Block, extraction: Extraction) -> bool:
    """Whether a column has both 750 and 1.250, while no cell has shown that the point is a decimal mark."""
    layout = extraction.layout
    if layout.dialect.delimiter == "," and not layout.doubtful_points:
        return False
    values = np.nan_to_num(block.values, posinf=0, neginf=0)
    is_whole = np.floor(values) == values
    has_hundreds = (is_whole & (np.abs(values) >= 100) & (np.abs(values) < 1000)).any(axis=0)
    doubtful = (has_hundreds | np.isin(extraction.numeric, layout.doubtful_points)) & ~is_whole.all(axis=0)
    return bool(doubtful.any()) and not (~is_whole & (np.abs(values) < 1)).any()
