"""Splitting a file on shared storage into byte ranges that workers can read independently."""

import codecs
import os
from collections.abc import Hashable, Iterator
from itertools import pairwise

from pca_cli.errors import PcaError
from pca_cli.streams.sources import PIECE_SIZE, Source, open_bytes
from pca_cli.tables.blocks import Block, Origin
from pca_cli.tables.formats.csv.chunks import OpenQuoteError, count_lines, cut_into_chunks, last_record_end
from pca_cli.tables.formats.csv.layout import Extraction
from pca_cli.tables.formats.csv.parsing import Batch
from pca_cli.values import Value, replace
from pca_cli.wording import option

TARGET_RANGES = 64  # a file is split into about this many ranges, within the two limits on their size
MIN_RANGE_BYTES = 8 * 2**20
MAX_RANGE_BYTES = 256 * 2**20


class RangeOrigin(Origin):
    """The origin of rows whose line numbers count from the start of a range.

    The lines before the range are counted only if a message needs a line's number in the file.
    """

    path: str
    start: int

    def line_in_file(self, line: int) -> int:
        earlier_lines = 0
        last_byte = b"\n"
        for piece in _pieces(self.path, 0, self.start):
            # A line that two pieces share is counted with the first.
            continues_line = last_byte != b"\n" and (last_byte != b"\r" or piece.startswith(b"\n"))
            earlier_lines += count_lines(piece) - continues_line
            last_byte = piece[-1:]
        return earlier_lines + line

    def row_key(self, line: int) -> Hashable:
        return self.number, self.start, line


class Range(Value):
    """A task for a worker: a range of bytes that holds whole records of one file.

    `span` is None if the file is compressed or is not UTF-8. The worker then reads the whole file.
    """

    origin: Origin
    path: str
    size: int
    encoding: str
    extraction: Extraction
    offset: int  # where the file's data starts, in bytes
    span: range | None
    ends_file: bool

    def __call__(self) -> Iterator[Block]:
        if not os.path.isfile(self.path) or os.path.getsize(self.path) != self.size:
            raise PcaError(f"A worker does not see the same {self.path}. Put it on storage that all workers share.")
        layout = self.extraction.layout
        if self.span is None:
            pieces = Source(self.path, self.encoding).pieces()
            start = (self.origin, layout.first_line, self.offset)
        else:
            origin = RangeOrigin(self.origin.name, self.origin.number, self.path, self.span.start)
            pieces = _pieces(self.path, self.span.start, self.span.stop)
            start = (origin, 1, 0)
        try:
            for chunk in cut_into_chunks(pieces, self.extraction, *start):
                yield from Batch([replace(chunk, is_last=chunk.is_last and self.ends_file)], self.extraction)()
        except OpenQuoteError as error:
            if self.ends_file:
                raise
            raise PcaError(
                f"{error.origin.place(error.line)}: a quote is still open where the file was split between workers. "
                "If the quote is not a mistake, compress the file so that one worker reads it all, "
                f"or leave out {option('scheduler')}."
            ) from None


def split_into_ranges(source: Source, origin: Origin, extraction: Extraction, offset: int) -> list[Range]:
    """Split a file into ranges. The borders depend only on the file, so the number of workers cannot change a result.

    Each border is a guess at the end of a record, since a quote may have opened long before it. The worker that reads
    up to the border finds out for certain, and raises an error if the guess was wrong.
    """
    size = source.size or 0
    layout = extraction.layout
    whole = Range(origin, os.path.abspath(source.path), size, source.encoding, extraction, offset, None, True)
    with open_bytes(source.path) as (stored, content):
        if content is not stored or not source.is_utf8:
            return [whole]
        has_bom = stored.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        first = offset + len(codecs.BOM_UTF8) if has_bom else offset
        step = min(max(size // TARGET_RANGES, MIN_RANGE_BYTES), MAX_RANGE_BYTES)
        window = min(PIECE_SIZE // 4, step)
        borders = [first]
        for target in range(first + step, size - step // 2, step):
            stored.seek(target - window)
            data = stored.read(window)
            end = last_record_end(data, len(data), layout.dialect)
            stored.seek(target - window + end)
            # The last range must hold the last row, which may be a footer.
            if end and stored.read(window).strip(b" " + layout.dialect.separators):
                borders.append(target - window + end)
    return [replace(whole, span=range(*ends), ends_file=ends[1] == size) for ends in pairwise([*borders, size])]


def _pieces(path: str, start: int, end: int) -> Iterator[bytes]:
    with open_bytes(path) as (stored, _):
        stored.seek(start)
        for position in range(start, end, PIECE_SIZE):
            yield stored.read(min(PIECE_SIZE, end - position))
