"""The flagged rows: each file's verdict, which rows are worst, and what caused them."""

from typing import NamedTuple

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.projection import Projected
from pca_cli.passes.causes import Causes
from pca_cli.passes.judging import AlarmCounts
from pca_cli.passes.verdicts import UNLIKELY, Row, Verdicts
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.row_names import judge_for
from pca_cli.settings.plots import PlotSettings
from pca_cli.tables.blocks import Block
from pca_cli.values import Value, cached

MOST_LISTED = 500
CONSTANT = "constant in the fit"


class Cause(NamedTuple):
    column: str
    direction: str
    measure: str


class Outlier(Value):
    row: Row
    excess: float
    distances: tuple[float, ...]  # T² and Q
    is_excluded_outlier: bool
    cause: Cause  # the column with the largest part
    cause_share: float
    causes: str


class Occurrence(Value):
    rows: int
    furthest: Row
    excess: float  # of the furthest


class Flagged:
    def __init__(self, analysis: Analysis, alarms: Alarms, plot_settings: PlotSettings) -> None:
        self.alarms = alarms
        self.worst: list[Outlier] = []
        self.by_cause: dict[Cause, Occurrence] = {}
        self._columns = analysis.model.columns
        self._judge = judge_for(analysis, plot_settings.label, plot_settings.x)
        self._counts = AlarmCounts()
        self._worst_by_file: dict[int, Outlier] = {}
        self._seen = 0

    @cached
    def verdicts(self) -> Verdicts:
        """Ask for these only after the last block has been added."""
        return self._judge.verdicts(self._counts, self.alarms.chance, self.alarms.row_worth)

    def extreme_row(self, file: int) -> Outlier | None:
        """Return the file's worst row, if not even one among so many good rows should be that far out."""
        worst = self._worst_by_file.get(file)
        if worst is None:
            return None
        strict = self.alarms.at(UNLIKELY / (2 * self.verdicts.files[file].checked))
        limits = (
            strict.for_excluded_outliers if worst.is_excluded_outlier and strict.for_excluded_outliers else strict.usual
        )
        return worst if np.isinf(worst.excess) or np.greater(worst.distances, limits).any() else None

    def add(self, block: Block, rows: Projected, excess: Matrix) -> None:
        causes = Causes.of(rows, excess)
        self._counts += self._judge.count(block, excess, causes)
        highest = excess[causes.rows].max(axis=1)
        self._add_causes(block, causes, highest.tolist())
        top = np.argsort(-highest, kind="stable")[:MOST_LISTED]
        if len(self.worst) == MOST_LISTED:  # the block's worst row is still needed, for its file
            top = top[: max(1, np.count_nonzero(highest[top] > self.worst[-1].excess))]
        chosen = causes.take(top)
        is_excluded_outlier = self.alarms.excluded_outliers.among(block)
        texts = chosen.texts(self._columns, 3)
        shares = chosen.shares.max(axis=1).tolist()
        outliers = [
            Outlier(
                row=self._judge.row(block, i, self._seen),
                excess=float(excess[i].max()),
                distances=tuple(rows.distances.both[i].tolist()),
                is_excluded_outlier=is_excluded_outlier[i],
                cause=self._cause(chosen, place),
                cause_share=shares[place],
                causes=texts[place],
            )
            for place, i in enumerate(chosen.rows.tolist())
        ]
        known = self._worst_by_file.get(block.origin.number)
        if outliers and (known is None or outliers[0].excess > known.excess):
            self._worst_by_file[block.origin.number] = outliers[0]
        self.worst = sorted([*self.worst, *outliers], key=lambda row: -row.excess)[:MOST_LISTED]
        self._seen += len(block)

    def _cause(self, causes: Causes, i: int) -> Cause:
        column = int(np.abs(causes.parts[i]).argmax())
        return Cause(self._columns[column], "high" if causes.parts[i, column] > 0 else "low", _measure(causes, i))

    def _add_causes(self, block: Block, causes: Causes, highest: list[float]) -> None:
        for i in range(len(causes.rows)):
            cause = self._cause(causes, i)
            known = self.by_cause.get(cause)
            count = known.rows + 1 if known else 1
            if known and known.excess >= highest[i]:
                self.by_cause[cause] = Occurrence(count, known.furthest, known.excess)
            else:
                row = self._judge.row(block, int(causes.rows[i]), self._seen)
                self.by_cause[cause] = Occurrence(count, row, highest[i])


def _measure(causes: Causes, i: int) -> str:
    if causes.has_moved[i]:
        return CONSTANT
    return "T²" if causes.is_t2[i] else "Q"
