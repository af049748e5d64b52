"""One chunk to one block: by pandas where that can be believed, and otherwise a record at a time."""

from collections.abc import Iterator

import numpy as np

from pca_cli.tables.blocks import Block
from pca_cli.tables.cells import is_in_range
from pca_cli.tables.csv.careful_parsing import parse_carefully, repeats_header
from pca_cli.tables.csv.chunks import Chunk
from pca_cli.tables.csv.fast_parsing import parse_fast
from pca_cli.tables.csv.footers import split_footer
from pca_cli.tables.csv.layout import Extraction


def parse(chunk: Chunk, extraction: Extraction) -> Iterator[Block]:
    chunk, footer = split_footer(chunk, extraction.layout) if chunk.is_last else (chunk, None)
    block = parse_fast(chunk, extraction)
    yield block if block is not None and _is_sound(block, extraction) else parse_carefully(chunk, extraction)
    if footer:
        raise footer  # only now, so that a fault on an earlier line is the one reported


def _is_sound(block: Block, extraction: Extraction) -> bool:
    if not block.values.size or not is_in_range(block) or repeats_header(block.values, extraction).any():
        return False
    # A row with no number and no text may be delimiters alone, which is no row at all.
    bare = np.flatnonzero(np.isnan(block.values).all(axis=1)) if block.has_gaps else ()
    return all(any(cells[i].strip() for cells in block.text.values()) for i in bare)
