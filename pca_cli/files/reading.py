"""The block function: one chunk to one checked block. Threads and Dask workers run it alike."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeVar

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.files.blocks import Block, Extraction
from pca_cli.files.careful_parsing import faulty, parse_carefully, repeats_header
from pca_cli.files.chunks import Chunk
from pca_cli.files.endings import Ending, split_ending
from pca_cli.files.fast_parsing import WIDE, parse_fast

log = logging.getLogger(__name__)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Ledger:
    """The running sums of one file, against which a totals row at its end is checked."""

    count: int = 0
    sums: Vector | float = 0.0
    ending: Ending | None = None
    last_row: Vector | None = None

    def __add__(self, later: "Ledger") -> "Ledger":
        return Ledger(self.count + later.count, self.sums + later.sums, later.ending, later.last_row)

    def rows_held_back(self, extraction: Extraction) -> Block | None:
        """The ending, if it has turned out to be data."""
        sums = np.broadcast_to(self.sums, extraction.numeric.shape)
        telling = not self.ending and self.count > 5 and np.count_nonzero(sums) > 1
        if telling and self.last_row is not None and np.allclose(2 * self.last_row, sums, rtol=1e-4, atol=0):
            log.warning(
                f"The last row of {extraction.origin.name} is the sum of the others. If it is not data, label it Total."
            )
        if self.ending and self.ending.is_data(extraction.layout, extraction.numeric, sums, self.count):
            return parse(self.ending.chunk, extraction)
        return None


@dataclass(frozen=True)
class Worked(Generic[Result]):
    result: Result
    ledger: Ledger


def work_on(chunk: Chunk, extraction: Extraction, work: Callable[[Block], Result]) -> Worked[Result]:
    ending = footer = None
    if chunk.is_last:
        chunk, ending, footer = split_ending(chunk, extraction.layout)
    block = parse(chunk, extraction)
    if footer:
        raise footer  # only now, so that a fault on an earlier line is the one reported
    sums = (np.nansum if extraction.allows_gaps else np.sum)(block.values, axis=0)
    last_row = block.values[-1].copy() if chunk.is_last and len(block.values) else None
    return Worked(work(block), Ledger(len(block.values), sums, ending, last_row))


def parse(chunk: Chunk, extraction: Extraction) -> Block:
    block = parse_fast(chunk, extraction)
    if not block or not _is_sound(block, extraction):
        block = parse_carefully(chunk, extraction)
    # Sums round by the order in memory, so both parsers must give the same: the one pandas has anyway.
    order: Literal["C", "F"] = "C" if len(extraction.numeric) >= WIDE else "F"
    return replace(block, values=np.require(block.values, requirements=[order, "W"]))


def _is_sound(block: Block, extraction: Extraction) -> bool:
    values = block.values
    if not values.size or repeats_header(values, extraction).any():
        return False
    extremes = np.array([values.min(), values.max()])  # NaN if there is any gap
    if not np.isnan(extremes).any():
        return not faulty(extremes, extraction).any()
    if faulty(values, extraction).any():
        return False
    # A row with no number and no text may be delimiters alone, which is no row at all.
    bare = np.flatnonzero(np.isnan(values).all(axis=1))
    return all(any(cells[i].strip() for cells in block.text.values()) for i in bare)
