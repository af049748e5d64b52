"""Turning chunks into blocks: with pandas where its result can be trusted, and otherwise with the careful parser."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pca_cli.tables.blocks import Block, Part
from pca_cli.tables.cells.numbers import MAX_VALUE
from pca_cli.tables.formats.csv.careful_parsing import parse_carefully, repeats_header
from pca_cli.tables.formats.csv.chunks import Chunk, split_footer
from pca_cli.tables.formats.csv.footers import Footer
from pca_cli.tables.formats.csv.layout import Extraction
from pca_cli.tables.formats.csv.long_cells import parse_long_cells
from pca_cli.values import Value, replace

BATCH_SIZE = 2**20  # bytes; a batch of this size takes no more files


class Batch(Value):
    """A unit of parsing work: one chunk, or the chunks of several small files that share a layout."""

    chunks: list[Chunk]
    extraction: Extraction

    def __call__(self) -> Iterator[Block]:
        extraction = self.extraction
        layout = extraction.layout
        split = [split_footer(chunk, extraction) if chunk.is_last else (chunk, Footer()) for chunk in self.chunks]
        blocks = _parse_with_pandas([chunk for chunk, _ in split], extraction)
        for (chunk, footer), block in zip(split, blocks, strict=True):
            if block is None or not _is_trustworthy(block, chunk, extraction):
                block = parse_carefully(chunk, extraction)
            elif chunk.is_last and block.empty_rows:  # empty rows after the last row of data do not count
                block = replace(block, empty_rows=[line for line in block.empty_rows if line < block.lines[-1]])
            if not footer.records:
                yield block
                continue
            yield block.with_notes(footer.skipped(chunk.origin, layout.drop_rows))
            error = footer.error(chunk.origin, layout.drop_rows)
            if error:
                raise error  # raised after the yield, so that a fault on an earlier line is reported first

    @property
    def has_room(self) -> bool:
        """Whether the batch ends at the end of a file and is small enough to take the next file too."""
        return self.chunks[-1].is_last and sum(len(chunk.data) for chunk in self.chunks) < BATCH_SIZE

    def has_same_layout(self, other: "Batch") -> bool:
        return self.extraction.layout is other.extraction.layout


def batched(parts: Iterable[Part]) -> Iterator[Part]:
    """Merge consecutive small files into batches. Each call of pandas costs as much as parsing 200 kB of text."""
    waiting: Batch | None = None
    for part in parts:
        if waiting and isinstance(part, Batch) and waiting.has_same_layout(part):
            part = Batch(waiting.chunks + part.chunks, waiting.extraction)
        elif waiting:
            yield waiting
        waiting = part if isinstance(part, Batch) and part.has_room else None
        if not waiting:
            yield part
    if waiting:
        yield waiting


def _parse_with_pandas(chunks: Sequence[Chunk], extraction: Extraction) -> list[Block | None]:
    """Parse the chunks with pandas, in one call if possible. The result has None for each chunk that failed."""
    # This import loads pandas, which other formats do not need.
    from pca_cli.tables.formats.csv.fast_parsing import parse_fast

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
    """Return the rows of `whole` that came from `chunk`, which begins `start` lines into the joined text."""
    end = start + chunk.line_count
    shift = chunk.first_line - start
    rows = slice(*whole.lines.searchsorted([start, end]))
    block = replace(
        whole,
        values=whole.values[rows],
        cells={name: cells.take(rows) for name, cells in whole.cells.items()},
        written=None if whole.written is None else whole.written[rows],
        origin=chunk.origin,
        lines=whole.lines[rows] + shift,
        blank_lines=[line + shift for line in whole.blank_lines if start <= line < end],
        empty_rows=[line + shift for line in whole.empty_rows if start <= line < end],
    )
    return block.in_storage_order()


def _is_trustworthy(block: Block, chunk: Chunk, extraction: Extraction) -> bool:
    """Return True if the block from pandas can be used. Otherwise the careful parser must read the chunk again."""
    if not len(block) or repeats_header(block.values, extraction).any():
        return False
    if not block.is_in_range and not _has_text_of_invalid_cells(block):
        return False
    if extraction.layout.numbers.decimal is None and b"." in chunk.data and _may_hold_thousands(block, extraction):
        return False
    if block.columns and not block.has_gaps:
        return True
    # A row with no number and no text may be a line of delimiters alone, which does not count as a row.
    valueless_rows = np.flatnonzero(np.isnan(block.values).all(axis=1)).tolist()
    if valueless_rows and block.blank_lines:  # such a row may also be the title of another table
        return False
    for cells in block.cells.values():
        valueless_rows = [i for i in valueless_rows if not cells.texts[i].strip()]
    return not valueless_rows


def _has_text_of_invalid_cells(block: Block) -> bool:
    """Return True if every column with out-of-range values kept its original text, and no value is missing.

    Later checks can then quote the faulty cells as they were typed.
    """
    is_out_of_range = (block.lowest < -MAX_VALUE) | (block.highest > MAX_VALUE)
    return block.written is not None and not block.has_gaps and None not in block.written[0, is_out_of_range].tolist()


def _may_hold_thousands(block: Block, extraction: Extraction) -> bool:
    """Return True if a column has values like both 750 and 1.250, and no cell shows that the point is decimal."""
    layout = extraction.layout
    if layout.dialect.delimiter == "," and not layout.ambiguous_fields:
        return False
    values = np.nan_to_num(block.values, posinf=0, neginf=0)
    is_whole = np.floor(values) == values
    has_hundreds = (is_whole & (np.abs(values) >= 100) & (np.abs(values) < 1000)).any(axis=0)
    is_ambiguous = (has_hundreds | np.isin(extraction.numeric, layout.ambiguous_fields)) & ~is_whole.all(axis=0)
    shows_decimal_point = ~is_whole & (np.abs(values) < 1)  # as in 0.125, where the point cannot separate thousands
    return bool(is_ambiguous.any()) and not shows_decimal_point.any()
