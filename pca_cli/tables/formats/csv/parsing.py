"""Chunks to blocks: by pandas where that can be believed, and otherwise a record at a time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pca_cli.tables.blocks import Block, Part
from pca_cli.tables.cells.numbers import LARGEST_VALUE
from pca_cli.tables.formats.csv.careful_parsing import parse_carefully, repeats_header
from pca_cli.tables.formats.csv.chunks import Chunk, split_footer
from pca_cli.tables.formats.csv.footers import Footer
from pca_cli.tables.formats.csv.layout import Extraction
from pca_cli.tables.formats.csv.long_cells import parse_long_cells
from pca_cli.values import Value, replace

BATCH_SIZE = 2**20  # bytes


class Batch(Value):
    """A part: one chunk, or those of several small files that are laid out alike."""

    chunks: list[Chunk]
    extraction: Extraction

    def __call__(self) -> Iterator[Block]:
        extraction = self.extraction
        layout = extraction.layout
        split = [split_footer(chunk, extraction) if chunk.is_last else (chunk, Footer()) for chunk in self.chunks]
        blocks = _by_pandas([chunk for chunk, _ in split], extraction)
        for (chunk, footer), block in zip(split, blocks, strict=True):
            if block is None or not _is_sound(block, chunk, extraction):
                block = parse_carefully(chunk, extraction)
            elif chunk.is_last and block.empty_rows:  # those after the last row hold no row's place
                block = replace(block, empty_rows=[line for line in block.empty_rows if line < block.lines[-1]])
            if not footer.records:
                yield block
                continue
            yield block.noting(footer.skipped(chunk.origin, layout.drop_rows))
            error = footer.error(chunk.origin, layout.drop_rows)
            if error:
                raise error  # only now, so that a fault on an earlier line is the one reported

    @property
    def has_room(self) -> bool:
        return self.chunks[-1].is_last and sum(len(chunk.data) for chunk in self.chunks) < BATCH_SIZE

    def is_like(self, other: "Batch") -> bool:
        return self.extraction.layout is other.extraction.layout


def batched(parts: Iterable[Part]) -> Iterator[Part]:
    """A call of pandas costs as much as 200 kB of text, so small files share one."""
    waiting: Batch | None = None
    for part in parts:
        if waiting and isinstance(part, Batch) and waiting.is_like(part):
            part = Batch(waiting.chunks + part.chunks, waiting.extraction)
        elif waiting:
            yield waiting
        waiting = part if isinstance(part, Batch) and part.has_room else None
        if not waiting:
            yield part
    if waiting:
        yield waiting


def _by_pandas(chunks: Sequence[Chunk], extraction: Extraction) -> list[Block | None]:
    from pca_cli.tables.formats.csv.fast_parsing import (
        parse_fast,  # and with it pandas, which other formats do not need
    )

    def parse_one(chunk: Chunk) -> Block | None:
        block = parse_long_cells(chunk, extraction, parse_fast) if extraction.layout.has_long_cells else None
        if block is None:
            block = parse_fast(chunk, extraction)
        if block is None and not extraction.layout.has_long_cells:
            block = parse_long_cells(chunk, extraction, parse_fast)
        return block

    if len(chunks) > 1:
        *starts, line_count = np.cumsum([0, *(chunk.line_count for chunk in chunks)]).tolist()
        data = b"".join(_with_line_end(chunk.data) for chunk in chunks)
        whole = parse_fast(Chunk(data, chunks[0].origin, 0, line_count), extraction)
        if whole is not None:
            return [_rows_of_chunk(whole, chunk, start) for chunk, start in zip(chunks, starts, strict=True)]
    return list(map(parse_one, chunks))


def _with_line_end(data: bytes) -> bytes:
    return data if not data or data.endswith(b"\n") else data + b"\n"


def _rows_of_chunk(whole: Block, chunk: Chunk, start: int) -> Block:
    """The chunk starts so many lines into the whole."""
    end = start + chunk.line_count
    shift = chunk.first_line - start
    rows = slice(*whole.lines.searchsorted([start, end]))
    share = replace(
        whole,
        values=whole.values[rows],
        cells={name: cells.take(rows) for name, cells in whole.cells.items()},
        written=None if whole.written is None else whole.written[rows],
        origin=chunk.origin,
        lines=whole.lines[rows] + shift,
        blank_lines=[line + shift for line in whole.blank_lines if start <= line < end],
        empty_rows=[line + shift for line in whole.empty_rows if start <= line < end],
    )
    return share.in_storage_order()


def _is_sound(block: Block, chunk: Chunk, extraction: Extraction) -> bool:
    if not len(block) or repeats_header(block.values, extraction).any():
        return False
    if not block.is_in_range and not _is_text_as_typed(block):
        return False
    if extraction.layout.numbers.decimal is None and b"." in chunk.data and _may_hold_thousands(block, extraction):
        return False
    if block.columns and not block.has_gaps:
        return True
    # A row with no number and no text may be delimiters alone, which is no row at all.
    bare = np.flatnonzero(np.isnan(block.values).all(axis=1)).tolist()
    if bare and block.blank_lines:  # or the title of another table
        return False
    for cells in block.cells.values():
        bare = [i for i in bare if not cells.texts[i].strip()]
    return not bare


def _is_text_as_typed(block: Block) -> bool:
    """Whether all that is out of range was read from text, none of which pandas took for a gap."""
    wild = (block.lowest < -LARGEST_VALUE) | (block.highest > LARGEST_VALUE)
    return block.written is not None and not block.has_gaps and None not in block.written[0, wild].tolist()


def _may_hold_thousands(block: Block, extraction: Extraction) -> bool:
    """Whether a column has both 750 and 1.250, while no cell has shown that the point is a decimal mark."""
    layout = extraction.layout
    if layout.dialect.delimiter == "," and not layout.doubtful_points:
        return False
    values = np.nan_to_num(block.values, posinf=0, neginf=0)
    is_whole = np.floor(values) == values
    has_hundreds = (is_whole & (np.abs(values) >= 100) & (np.abs(values) < 1000)).any(axis=0)
    is_doubtful = (has_hundreds | np.isin(extraction.numeric, layout.doubtful_points)) & ~is_whole.all(axis=0)
    settles_it = ~is_whole & (np.abs(values) < 1)
    return bool(is_doubtful.any()) and not settles_it.any()
