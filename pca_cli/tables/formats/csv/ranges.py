"""Byte ranges of files on shared storage, which workers can read without each other."""

import os
from collections.abc import Hashable, Iterator
from itertools import pairwise

from pca_cli.errors import PcaError
from pca_cli.streams.sources import PIECE, Source, open_bytes
from pca_cli.tables.blocks import Block, Origin
from pca_cli.tables.formats.csv.chunks import OpenQuoteError, chunks_of, count_lines, last_record_end
from pca_cli.tables.formats.csv.layout import Extraction
from pca_cli.tables.formats.csv.parsing import Batch
from pca_cli.values import Value, replace
from pca_cli.wording import option

SMALLEST_RANGE = 8 * 2**20
LARGEST_RANGE = 256 * 2**20


class RangeOrigin(Origin):
    """Lines count from the start of the range. Those before it are counted only if a message needs them."""

    path: str
    start: int

    def line_in_file(self, line: int) -> int:
        earlier = 0
        last = b"\n"
        for piece in _pieces(self.path, 0, self.start):
            # A line that two pieces share is counted with the first.
            earlier += count_lines(piece) - (last != b"\n" and (last != b"\r" or piece.startswith(b"\n")))
            last = piece[-1:]
        return earlier + line

    def row_key(self, line: int) -> Hashable:
        return self.number, self.start, line


class Range(Value):
    """Whole records of one file. With no `span`, the file is compressed or not UTF-8, and is read whole."""

    origin: Origin
    path: str
    size: int
    encoding: str
    extraction: Extraction
    offset: int  # of the file's data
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
            for chunk in chunks_of(pieces, self.extraction, *start):
                yield from Batch([replace(chunk, is_last=chunk.is_last and self.ends_file)], self.extraction)()
        except OpenQuoteError as error:
            if self.ends_file:
                raise
            raise PcaError(
                f"{error.origin.place(error.line)}: a quote is still open where the file was split between workers. "
                "If it is no stray one, compress the file, so that one worker reads it all, "
                f"or leave out {option('scheduler')}."
            ) from None


def ranges_of(source: Source, origin: Origin, extraction: Extraction, offset: int) -> list[Range]:
    """The borders depend on the file alone, so the result does not depend on the number of workers.

    A border is a guess, since a quote may have opened long before it. The range that ends there
    knows for sure, and refuses if the guess was wrong.
    """
    size = source.size or 0
    layout = extraction.layout
    whole = Range(origin, os.path.abspath(source.path), size, source.encoding, extraction, offset, None, True)
    with open_bytes(source.path) as (stored, content):
        if content is not stored or not source.is_utf8:
            return [whole]
        first = offset + 3 * (stored.read(3) == b"\xef\xbb\xbf")
        step = min(max(size // 64, SMALLEST_RANGE), LARGEST_RANGE)
        window = min(PIECE // 4, step)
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
        for position in range(start, end, PIECE):
            yield stored.read(min(PIECE, end - position))
