"""Split blocks into shorter blocks, to limit memory when a later stage will add many columns."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from pca_cli.tables.blocks import Block, Part, Request
from pca_cli.tables.notes import Notes
from pca_cli.tables.scan import work_on
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import replace


class Sliced(Reshape):
    """A table whose blocks have at most `max_rows` rows, except on a cluster, where blocks are left whole.

    Each slice is a separate part, so that only a few slices are processed at a time.
    """

    def __init__(self, source: Table, max_rows: int) -> None:
        super().__init__(source)
        self._max_rows = max_rows

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        parts = self.source.parts(request, run)
        return parts if run.scheduler else self._slices(work_on(parts, lambda block: block, run.threads))

    def _slices(self, blocks: Iterator[Block]) -> Iterator[Part]:
        for block in blocks:
            for start in range(0, max(len(block), 1), self._max_rows):
                yield partial(_slice, block, start, start + self._max_rows)


def _slice(block: Block, start: int, stop: int) -> list[Block]:
    """Return the rows from `start` to `stop` as a block.

    The block's notes go with its first slice. Each empty row goes with the slice that holds the next row.
    """
    positions = np.arange(len(block))
    next_rows = np.minimum(block.lines.searchsorted(block.empty_rows), max(len(block) - 1, 0))
    empty_rows = [line for line, next_row in zip(block.empty_rows, next_rows, strict=True) if start <= next_row < stop]
    rows = block.take((start <= positions) & (positions < stop))
    return [replace(rows, empty_rows=empty_rows, notes=Notes() if start else block.notes)]
