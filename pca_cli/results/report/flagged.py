"""Collecting the rows that are flagged as outliers: each file's verdict, the worst rows, and their causes."""

from typing import NamedTuple

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.projection import Projected
from pca_cli.passes.alarm_counts import AlarmCounts
from pca_cli.passes.causes import Causes
from pca_cli.passes.verdicts import SIGNIFICANCE_LEVEL, Row, Verdicts
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.row_names import make_alarm_counter
from pca_cli.settings.plots import PlotSettings
from pca_cli.tables.blocks import Block
from pca_cli.values import Value, cached

MAX_LISTED_ROWS = 500  # flagged rows that the report lists
CAUSES_PER_ROW = 3
CONSTANT_IN_FIT = "constant in the fit"  # stands in for T² or Q if a row differs in a column that never varied


class Cause(NamedTuple):
    """The column that contributes most to an alarm, whether it is high or low, and the measure that it raises."""

    column: str
    direction: str
    measure: str


class Outlier(Value):
    """A flagged row, with its distances and their causes."""

    row: Row
    excess: float  # the larger of T² and Q as a multiple of its limit
    distances: tuple[float, ...]  # T² and Q
    is_outside_fit: bool
    cause: Cause  # the column with the largest contribution
    cause_share: float
    causes: str  # the main causes, as the table shows them


class CauseCount(Value):
    """How many flagged rows have a certain cause, and which of them is furthest out."""

    rows: int
    furthest: Row
    excess: float  # of the furthest row


class FlaggedRows:
    """An accumulator of the flagged rows, to which the blocks are added in order."""

    def __init__(self, analysis: Analysis, alarms: Alarms, plot_settings: PlotSettings) -> None:
        self.alarms = alarms
        self.worst: list[Outlier] = []
        self.by_cause: dict[Cause, CauseCount] = {}
        self._columns = analysis.model.columns
        self._alarm_counter = make_alarm_counter(analysis, plot_settings.label, plot_settings.x)
        self._counts = AlarmCounts()
        self._worst_by_file: dict[int, Outlier] = {}
        self._rows_seen = 0

    @cached
    def verdicts(self) -> Verdicts:
        """The verdict on each file. It is cached, so read it only after the last block has been added."""
        return self._alarm_counter.verdicts(self._counts, self.alarms.false_alarm_rate, self.alarms.effective_share)

    def extreme_row(self, file: int) -> Outlier | None:
        """Return the file's worst row if chance is unlikely to put any of the file's rows so far out, or else None."""
        worst = self._worst_by_file.get(file)
        if worst is None:
            return None
        strict = self.alarms.at(SIGNIFICANCE_LEVEL / (2 * self.verdicts.files[file].checked))
        limits = strict.usual_limits
        if worst.is_outside_fit and strict.outside_limits:
            limits = strict.outside_limits
        return worst if np.isinf(worst.excess) or np.greater(worst.distances, limits).any() else None

    def add(self, block: Block, rows: Projected, excess: Matrix) -> None:
        """Add a block. `excess` has shape (n, 2), and holds each row's T² and Q as multiples of their limits."""
        causes = Causes.of(rows, excess)
        self._counts += self._alarm_counter.count(block, excess, causes)
        highest = excess[causes.rows].max(axis=1)
        self._add_causes(block, causes, highest.tolist())
        top = np.argsort(-highest, kind="stable")[:MAX_LISTED_ROWS]
        if len(self.worst) == MAX_LISTED_ROWS:  # the block's worst row is still needed, for its file
            top = top[: max(1, np.count_nonzero(highest[top] > self.worst[-1].excess))]
        top_causes = causes.take(top)
        is_outside_fit = self.alarms.is_outside_fit(block)
        texts = top_causes.texts(self._columns, CAUSES_PER_ROW)
        shares = top_causes.shares.max(axis=1).tolist()
        outliers = [
            Outlier(
                row=self._alarm_counter.row(block, i, self._rows_seen),
                excess=float(excess[i].max()),
                distances=tuple(rows.distances.t2_and_q[i].tolist()),
                is_outside_fit=is_outside_fit[i],
                cause=self._main_cause(top_causes, rank),
                cause_share=shares[rank],
                causes=texts[rank],
            )
            for rank, i in enumerate(top_causes.rows.tolist())
        ]
        worst_so_far = self._worst_by_file.get(block.origin.number)
        if outliers and (worst_so_far is None or outliers[0].excess > worst_so_far.excess):
            self._worst_by_file[block.origin.number] = outliers[0]
        self.worst = sorted([*self.worst, *outliers], key=lambda row: -row.excess)[:MAX_LISTED_ROWS]
        self._rows_seen += len(block)

    def _main_cause(self, causes: Causes, i: int) -> Cause:
        column = int(np.abs(causes.parts[i]).argmax())
        return Cause(self._columns[column], "high" if causes.parts[i, column] > 0 else "low", _measure(causes, i))

    def _add_causes(self, block: Block, causes: Causes, highest: list[float]) -> None:
        """Count each flagged row under its main cause, and keep the furthest row for each cause."""
        for i in range(len(causes.rows)):
            cause = self._main_cause(causes, i)
            previous = self.by_cause.get(cause)
            count = previous.rows + 1 if previous else 1
            if previous and previous.excess >= highest[i]:
                self.by_cause[cause] = CauseCount(count, previous.furthest, previous.excess)
            else:
                row = self._alarm_counter.row(block, int(causes.rows[i]), self._rows_seen)
                self.by_cause[cause] = CauseCount(count, row, highest[i])


def _measure(causes: Causes, i: int) -> str:
    if causes.has_moved[i]:
        return CONSTANT_IN_FIT
    return "T²" if causes.is_t2[i] else "Q"
