"""Shorter blocks, for rows that a later stage will make much wider."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from pca_cli.tables.blocks import Block, Part, Request
from pca_cli.tables.notes import Notes
from pca_cli.tables.scan import work_on
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import replace


class Sliced(Reshape):
    """Each slice is a part of its own, so that only a few are at work at a time."""

    def __init__(self, source: Table, most_rows: int) -> None:
        super().__init__(source)
        self._most_rows = most_rows

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        parts = self.source.parts(request, run)
        return parts if run.scheduler else self._slices(work_on(parts, lambda block: block, run.threads))

    def _slices(self, blocks: Iterator[Block]) -> Iterator[Part]:
        for block in blocks:
            for start in range(0, max(len(block), 1), self._most_rows):
                yield partial(_slice, block, start, start + self._most_rows)


def _slice(block: Block, start: int, stop: int) -> list[Block]:
    """The block's notes go with its first slice, and each empty row with the slice that has the next row."""
    positions = np.arange(len(block))
    places = np.minimum(block.lines.searchsorted(block.empty_rows), max(len(block) - 1, 0))
    empty_rows = [line for line, place in zip(block.empty_rows, places, strict=True) if start <= place < stop]
    rows = block.take((start <= positions) & (positions < stop))
    return [replace(rows, empty_rows=empty_rows, notes=Notes() if start else block.notes)]
