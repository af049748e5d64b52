"""A table whose cells are checked, with the notes from which its doubts are judged."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

import numpy as np

from pca_cli.core.arrays import Indices
from pca_cli.tables.blocks import Block, Part, Request, changing_each_block
from pca_cli.tables.cells.checks import CellRules, checked_cells
from pca_cli.tables.cells.units import Units
from pca_cli.tables.doubts.minus_one import MinusOnes
from pca_cli.tables.doubts.nines import Extremes
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Sum, replace


class Tally(Sum):
    rows: int
    empty_rows: int  # of delimiters alone, which are not among the `rows`
    gaps: Indices  # in each column
    fractions: int  # among the first cells of each block

    @classmethod
    def of(cls, block: Block) -> "Tally":
        gaps = np.isnan(block.values).sum(axis=0) if block.has_gaps else np.zeros(len(block.columns), np.intp)
        first_rows = block.values[:4]
        return cls(len(block), len(block.empty_rows), gaps, int((np.floor(first_rows) < first_rows).sum()))


class Losses(Sum):
    """What the preparation could not give."""

    dropped: int  # rows
    category_gaps: Indices  # in each column of categories
    unseen: Counter[str]  # some levels that a model does not know


NO_LOSSES = Losses(0, np.zeros(0, np.intp), Counter())


class Checked(Reshape):
    def __init__(self, source: Table, rules: CellRules) -> None:
        super().__init__(source)
        self._rules = replace(rules, first_column=source.names[0])

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        parts = self.source.parts(replace(request, expects_gaps=self._rules.allows_gaps), run)
        return changing_each_block(parts, partial(_check, self._rules))


def _check(rules: CellRules, block: Block) -> Block:
    block = checked_cells(block, rules)
    return block.noting(Tally.of(block), Extremes.of(block), MinusOnes.of(block), Units.of(block))
