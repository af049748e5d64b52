"""The flagged rows: how many, which are worst, what caused them, and whether chance explains them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.projection import Projected
from pca_cli.core.statistics.distributions import binomial_tail
from pca_cli.results.alarms import Alarms
from pca_cli.results.causes import Causes
from pca_cli.settings.picture import Picture
from pca_cli.tables.blocks import Block
from pca_cli.values import Value, replace

WORST = 15
UNLIKELY = 0.01  # what chance does less often than this, it does not explain
LENIENCE = 1.5  # limits are estimated, so good rows can be flagged this much more often than promised


class Outlier(Value):
    label: str
    file: int
    line: int
    when: str  # its cell in --x
    excess: float
    distances: tuple[float, ...]  # T² and Q
    is_outsider: bool
    causes: str = ""


class Cause(NamedTuple):
    column: str
    direction: str
    measure: str


class Occurrence(Value):
    first: Outlier
    rows: int = 1
    worst: float = 0


class Flagged:
    def __init__(self, alarms: Alarms, columns: Sequence[str], picture: Picture) -> None:
        self.alarms = alarms
        self._columns = columns
        self._picture = picture
        self.rows = 0
        self.unchecked = 0
        self.count = 0
        self.worst: list[Outlier] = []
        self.by_cause: dict[Cause, Occurrence] = {}

    @property
    def checked(self) -> int:
        return self.rows - self.unchecked

    @property
    def expected(self) -> float:
        return self.checked * self.alarms.chance

    @property
    def are_too_many(self) -> bool:
        worth = self.alarms.row_worth
        chance = min(LENIENCE * self.alarms.chance, 1)
        return binomial_tail(self.count * worth, self.checked * worth, chance) < UNLIKELY

    @property
    def beyond_chance(self) -> Outlier | None:
        """The worst row, if not even one among so many good rows should be that far out."""
        strict = self.alarms.at(UNLIKELY / (2 * max(self.checked, 1)))
        for row in self.worst:
            limits = strict.for_outsiders if row.is_outsider and strict.for_outsiders else strict.usual
            if np.isinf(row.excess) or np.greater(row.distances, limits).any():
                return row
        return None

    def add(self, block: Block, rows: Projected, excess: Matrix) -> None:
        void = 0 if block.is_void is None else int(block.is_void.sum())
        empty = 0 if rows.missing == "error" else len(block.empty_rows)
        self.rows += len(block) - void + empty
        self.unchecked += int(np.isnan(excess).any(axis=1).sum()) - void + empty
        causes = Causes.of(rows, excess)
        self.count += len(causes.rows)
        highest = excess[causes.rows].max(axis=1)
        is_outsider = self.alarms.outsiders.among(block)

        def outlier(i: int) -> Outlier:
            row = causes.rows[i]
            return Outlier(
                label=_cell(block, row, self._picture.label),
                file=block.origin.number,
                line=int(block.lines[row]),
                when=_cell(block, row, self._picture.x),
                excess=highest[i],
                distances=tuple(rows.distances.both[row].tolist()),
                is_outsider=is_outsider[row],
            )

        for i, column in enumerate(causes.main_columns.tolist()):
            direction = "high" if causes.parts[i, column] > 0 else "low"
            cause = Cause(self._columns[column], direction, _measure(causes, i))
            known = self.by_cause.get(cause) or Occurrence(outlier(i), rows=0)
            self.by_cause[cause] = Occurrence(known.first, known.rows + 1, max(known.worst, highest[i]))
        top = np.argsort(-highest, kind="stable")[:WORST]
        texts = causes.take(top).texts(self._columns, 3)
        self.worst += [replace(outlier(i), causes=text) for i, text in zip(top.tolist(), texts, strict=True)]
        self.worst = sorted(self.worst, key=lambda row: -row.excess)[:WORST]


def _cell(block: Block, row: int, column: str | None) -> str:
    return "" if column is None else block.cells[column].text_at(row)


def _measure(causes: Causes, i: int) -> str:
    if causes.has_moved[i]:
        return "constant in the fit"
    return "T²" if causes.is_t2[i] else "Q"
