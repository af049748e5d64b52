"""A table's rows as every command meets them: screened, checked, prepared and counted, in one way."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.core.gaps.filling import is_complete
from pca_cli.core.steps.categories import level_of
from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Block, Request
from pca_cli.tables.cells.checks import check_cells, with_truth_values
from pca_cli.tables.cells.units import Units
from pca_cli.tables.doubts.nines import Extremes
from pca_cli.tables.facts import Facts
from pca_cli.tables.reshaping.joining import Join, Matches
from pca_cli.tables.roles.kinds import Profile
from pca_cli.tables.scan import Gather, Result, Total, scan
from pca_cli.tables.screening import Screen
from pca_cli.tables.table import Table
from pca_cli.values import Sum, Value, replace
from pca_cli.wording import quoted


class Intake(Value):
    """What is done to each block before any work on it."""

    preparation: Preparation
    screen: Screen
    text: Sequence[str] = ()  # other columns wanted as text, joined ones too
    profiled: Sequence[str] = ()
    join: Join | None = None
    is_new: bool = False  # to a model, which has settled the columns
    reads_truth: bool = True  # as 1 and 0, in columns that were chosen by name
    weighs: bool = False  # whether the rows' weights are wanted, if the preparation has any

    @property
    def request(self) -> Request:
        joined, key = (self.join.names, [self.join.key]) if self.join else ((), [])
        own = [*(one.column for one in self.preparation.categories), *filter(None, [self._weights])]
        wanted = dict.fromkeys([*self.screen.columns, *self.text, *self.profiled, *own, *key])
        text = [name for name in wanted if name not in joined]
        return Request(self.preparation.inputs, text, self.preparation.missing != "error")

    @property
    def _weights(self) -> str | None:
        return self.preparation.row_weights if self.weighs else None

    def __call__(self, block: Block) -> tuple[Facts, Block]:
        """The block comes back with the columns to analyse as its values, and with its gaps still in it."""
        policy = self.preparation.missing
        block, screened = self.screen(block)
        block = with_truth_values(block) if self.reads_truth else block
        check_cells(block, policy != "error", may_exclude=not self.is_new, may_fill=not self.preparation.is_row_wise)
        values = self.preparation.apply(block.values, block.text, block.place)
        joined, matches = self.join.look_up(block.text[self.join.key]) if self.join else ({}, Matches())
        facts = Facts(
            rows=len(values),
            dropped=int(np.isnan(values).any(axis=1).sum()) if policy == "drop" else 0,
            gaps=self._gaps(block, values),
            unseen=Counter(self._unseen_levels(block) if self.is_new and policy != "error" else ()),
            profiles={name: Profile.of(block.text[name], block.numbers) for name in self.profiled},
            fractions=int((np.floor(block.values[:4]) < block.values[:4]).sum()),
            screened=screened,
            extremes=Extremes.of(block),
            units=Units.of(block),
            matches=matches,
        )
        weights = _row_weights(block, self._weights) if self._weights else None
        return facts, replace(block, values=values, text=block.text | joined, typed=None, row_weights=weights)

    def _gaps(self, block: Block, prepared: Matrix) -> Indices:
        in_numbers = np.isnan(block.values).sum(axis=0) if block.has_gaps else np.zeros(len(block.columns), np.intp)
        firsts = len(block.columns) + np.cumsum([0, *(len(one.levels) for one in self.preparation.categories)])[:-1]
        return np.append(in_numbers, np.isnan(prepared[:, firsts]).sum(axis=0))

    def _unseen_levels(self, block: Block) -> Iterator[str]:
        for category in self.preparation.categories:
            levels = {level_of(cell) for cell in set(block.text[category.column])} - {None, *category.levels}
            yield from sorted(f"{category.column}={level}" for level in levels)[:10]


def _row_weights(block: Block, column: str) -> Vector:
    weights = block.numbers.read(block.text[column])
    is_sound = (weights == 0) | ((weights > 1e-20) & (weights < 1e20))
    if not is_sound.all():
        row = int(is_sound.argmin())
        cell = block.text[column][row].strip()
        fault = "the weight is missing" if np.isnan(weights[row]) else f"{quoted(cell)} is no weight"
        remedy = "Give a number from 1e-20 to 1e20, or 0 to leave the row out."
        raise PcaError(f"{block.place(row, column)}: {fault}. {remedy}")
    return weights


def fitted_rows(policy: str, block: Block) -> Block:
    """Those that take part in a fit."""
    if block.row_weights is not None:
        block = block.take(block.row_weights > 0)
    return block.take(is_complete(block.values)) if policy == "drop" else block


class Outcome(Sum, Generic[Total]):
    facts: Facts
    total: Total


def read_rows(
    table: Table, intake: Intake, work: Callable[[Block], Result], gather: Gather[Result, Total], keep: bool = False
) -> Outcome[Total]:
    """As `scan`, with the intake before the work, and its facts beside the total."""
    return scan(table, intake.request, partial(_work, intake, work), partial(_gather, gather), keep)


def _work(intake: Intake, work: Callable[[Block], Result], block: Block) -> tuple[Facts, Result]:
    facts, prepared = intake(block)
    return facts, work(prepared)


def _gather(gather: Gather[Result, Total], pairs: Iterator[tuple[Facts, Result]], share: int) -> Outcome[Total]:
    so_far: list[Facts] = []

    def results() -> Iterator[Result]:
        for facts, result in pairs:
            so_far.append(so_far.pop() + facts if so_far else facts)
            yield result

    total = gather(results(), share)
    return Outcome(so_far[0], total)
