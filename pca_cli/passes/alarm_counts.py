"""Counts the alarms in each block of rows, and turns the counts into a verdict on each file."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from operator import add

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Mask, Matrix, Vector
from pca_cli.core.model import Model
from pca_cli.core.monitoring.adjustments import effective_row_share
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.monitoring.limits import Limits
from pca_cli.core.statistics.runs import may_start_a_run, sustained_starts
from pca_cli.passes.causes import Causes
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.time_order import TimeTrend, days_passed, is_clock, time_trends
from pca_cli.passes.verdicts import MainCause, Row, Verdict, Verdicts
from pca_cli.tables.blocks import Block
from pca_cli.tables.columns.column import Column, Role
from pca_cli.values import Sum, Value, replace

MIN_ROWS_FOR_EMPTY_COLUMN = 10  # in a shorter file, a column without values is not reported


class _AlarmSequence(Value):
    """Which of a block's checked rows are flagged, in order. Sustained runs of alarms are found from these."""

    length: int  # the number of rows in the block
    checked: int  # the number of them that could be checked
    bits: NDArray[np.uint8]  # one for each checked row, set if it is flagged
    times: Vector | None  # the checked rows' times, if the rows must be sorted by time
    candidates: dict[int, Row]  # the rows that may start a run, by position; their numbers count within the block
    begins_undefined: bool  # True if --diff left the first row without a value
    time_trends: list[TimeTrend]  # whether each time column rises or falls


class _Counts(Sum):
    rows: int = 0
    unchecked: int = 0
    over_t2: int = 0
    over_q: int = 0
    flagged: int = 0
    left_out: int = 0
    causes: Counter[tuple[int, bool]] = Counter()  # flagged rows, by their main column and whether it is high
    has_values: Mask | np.bool_ = np.False_  # for each analysed column
    sequences: tuple[_AlarmSequence, ...] = ()


class AlarmCounts(Sum):
    """The counts of rows and alarms in each file, which are added up over the blocks."""

    by_file: dict[int, _Counts] = {}


class AlarmCounter(Value):
    """Counts a model's alarms in blocks of rows, names the rows, and gives the verdicts."""

    model: Model
    sources: Sequence[str]
    counts_empty_rows: bool  # True if rows of bare delimiters count as unchecked rows
    label: str | None = None  # the column that names the rows
    x: Column | None = None  # the column of --x
    time_columns: Sequence[Column] = ()  # without --x or --diff, these can show that the newest row comes first

    @classmethod
    def of(
        cls,
        model: Model,
        dataset: Dataset,
        other_columns: Sequence[str],
        label: str | None = None,
        x: Column | None = None,
    ) -> "AlarmCounter":
        """Return the alarm counter for a dataset.

        If the rows have labels, a row of bare delimiters is only padding. Otherwise it counts as a row whose values are
        missing.
        """
        counts_empty_rows = model.preparation.missing != "error" and not has_labels(dataset, other_columns)
        has_an_order = x is not None or model.preparation.difference is not None
        columns = [replace(dataset.table.column(name), name=name) for name in other_columns if not has_an_order]
        time_columns = [column for column in columns if column.type == "time"]
        return cls(model, dataset.sources, counts_empty_rows, label, x, time_columns)

    @property
    def needed(self) -> list[str]:
        """The columns whose cells the alarm counter reads from each block."""
        label = [] if self.label is None else [self.label]
        return [*label, *(column.name for column in (self.x, *self.time_columns) if column)]

    def count(self, block: Block, excess: Matrix, causes: Causes) -> AlarmCounts:
        """Count a block's alarms.

        `excess` (n × 2) has T² and Q as multiples of their limits, or NaN in unchecked rows.
        """
        is_checked = ~np.isnan(excess.max(axis=1))
        undefined = 0 if block.is_undefined is None else int(block.is_undefined.sum())
        rows = len(block) - undefined + (len(block.empty_rows) if self.counts_empty_rows else 0)
        columns = causes.main_columns
        are_high = causes.parts[np.arange(len(columns)), columns] > 0
        over_t2, over_q = (excess > 1).sum(axis=0).tolist()
        counts = _Counts(
            rows=rows,
            unchecked=rows - int(is_checked.sum()),
            over_t2=over_t2,
            over_q=over_q,
            flagged=len(causes.rows),
            left_out=sum(map(len, block.left_out)),
            causes=Counter(zip(columns.tolist(), are_high.tolist(), strict=True)),
            has_values=_has_values(block),
            sequences=(self._alarm_sequence(block, is_checked, excess),) if len(block) else (),
        )
        return AlarmCounts({block.origin.number: counts})

    def row(self, block: Block, i: int, earlier_rows: int = 0) -> Row:
        """Identify row `i` of a block that follows `earlier_rows` rows of the table."""
        difference = self.model.preparation.difference
        time = self.x.name if self.x else difference.column if difference else None
        label, when = ("" if name is None else block.cells[name].text_at(i).strip() for name in (self.label, time))
        return Row(earlier_rows + i + 1, block.origin, int(block.lines[i]), label, when)

    def verdicts(self, counts: AlarmCounts, false_alarm_rate: float, effective_share: float) -> Verdicts:
        """Return the verdict on each file and on all the rows. `Verdict` describes the last two arguments."""
        by_file = [counts.by_file.get(number, _Counts()) for number in range(len(self.sources))]
        sequences = [sequence for file_counts in by_file for sequence in file_counts.sequences]
        # --diff leaves the earliest row without a value, so if the first row has one, the newest comes first.
        is_newest_first = bool(self.model.preparation.difference and sequences and not sequences[0].begins_undefined)
        has_clock = self.x is not None and is_clock(self.x)
        files = []
        earlier_rows = 0
        for source, file_counts in zip(self.sources, by_file, strict=True):
            is_reversed = is_newest_first or _times_fall(file_counts.sequences)
            starts = _sustained_run_starts(
                file_counts.sequences, is_reversed, has_clock, false_alarm_rate, effective_share
            )
            starts = [replace(row, number=earlier_rows + row.number) for row in starts]
            verdict = self._verdict(file_counts, false_alarm_rate, effective_share)
            files.append(replace(verdict, source=source, starts=starts, empty_columns=self._empty_columns(file_counts)))
            earlier_rows += sum(sequence.length for sequence in file_counts.sequences)
        return Verdicts(files, self._verdict(sum(by_file, _Counts()), false_alarm_rate, effective_share))

    def _alarm_sequence(self, block: Block, is_checked: Mask, excess: Matrix) -> _AlarmSequence:
        checked = np.flatnonzero(is_checked)
        is_flagged = excess[checked].max(axis=1) > 1
        is_sorted_later = self.x is not None and (self.x.is_coded or not self.x.is_categorical)
        candidates = np.flatnonzero(is_flagged if is_sorted_later else may_start_a_run(is_flagged))
        return _AlarmSequence(
            length=len(block),
            checked=len(checked),
            bits=np.packbits(is_flagged),
            times=self.x.amounts(block.cells[self.x.name])[checked] if self.x and is_sorted_later else None,
            candidates={position: self.row(block, int(checked[position])) for position in candidates.tolist()},
            begins_undefined=block.is_undefined is not None and bool(block.is_undefined[0]),
            time_trends=[
                trend for column in self.time_columns for trend in time_trends(column, block.cells[column.name])
            ],
        )

    def _verdict(self, counts: _Counts, false_alarm_rate: float, effective_share: float) -> Verdict:
        commonest = sorted(counts.causes.items(), key=lambda cause: (-cause[1], cause[0]))
        causes = [
            MainCause(self.model.columns[column], "high" if is_high else "low", rows)
            for (column, is_high), rows in commonest
        ]
        return Verdict(
            source="",
            rows=counts.rows,
            left_out=counts.left_out,
            unchecked=counts.unchecked,
            over_t2=counts.over_t2,
            over_q=counts.over_q,
            flagged=counts.flagged,
            columns=self.model.columns,
            causes=causes,
            empty_columns=(),
            starts=(),
            false_alarm_rate=false_alarm_rate,
            effective_share=effective_share,
        )

    def _empty_columns(self, counts: _Counts) -> list[str]:
        """Return the columns that have no value in a file, apart from those that were mostly missing in the fit.

        If no column has a value, return none of them, since the count of unchecked rows reports that.
        """
        if counts.rows < MIN_ROWS_FOR_EMPTY_COLUMN or counts.has_values.all() or not counts.has_values.any():
            return []
        preparation = self.model.preparation
        numeric = len(preparation.columns) - preparation.indicator_count
        categories = [category.column for category in preparation.categories for _ in category.levels]
        sources = [*preparation.columns[:numeric], *categories]
        shown = [*self.model.columns[:numeric], *map(self.model.renames.column, categories)]
        mostly_missing = set(self.model.provenance.mostly_missing)
        empty = np.flatnonzero(~counts.has_values)
        return list(dict.fromkeys(shown[j] for j in empty if sources[j] not in mostly_missing))


def false_alarm_rate(limits: Limits, alpha: float) -> float:
    """Return the probability that an ordinary row is flagged."""
    return 1 - (1 - alpha) ** int(np.isfinite(limits).sum())


def effective_share(monitoring: Monitoring) -> float:
    """Return the effective sample size per row. It is below 1 for autocorrelated rows, whose alarms come in runs."""
    adjustments = monitoring.adjustments
    return effective_row_share(max(adjustments.score_correlation, adjustments.residual_correlation))


def has_labels(dataset: Dataset, other_columns: Sequence[str]) -> bool:
    """Return True if a column that is not analysed comes from --meta or has text in the first rows.

    The column of --source does not count.
    """
    table = dataset.table
    names = [name for name in other_columns if table.schema[name].role is not Role.SOURCE]
    return any(table.schema[name].role is Role.JOINED or any(table.head_of(name).texts) for name in names)


def _has_values(block: Block) -> Mask | np.bool_:
    """Return whether each column has a value in the block, or a single answer that holds for all the columns."""
    if block.sparse is None and block.has_gaps:
        return np.asarray(~np.isnan(block.values).all(axis=0))
    return np.bool_(len(block) > 0)


def _times_fall(sequences: Sequence[_AlarmSequence]) -> bool:
    """Return True if a file's newest row comes first, going by its first time column that only rises or only falls."""
    file_trends = (reduce(add, parts) for parts in zip(*(sequence.time_trends for sequence in sequences), strict=True))
    return next((trend.directions == {-1} for trend in file_trends if len(trend.directions) == 1), False)


def _sustained_run_starts(
    sequences: Sequence[_AlarmSequence],
    is_newest_first: bool,
    has_clock: bool,
    false_alarm_rate: float,
    effective_share: float,
) -> list[Row]:
    """Return the rows of one file that start its sustained runs, numbered within the file."""
    if not any(sequence.candidates for sequence in sequences):
        return []
    flags = [np.unpackbits(sequence.bits, count=sequence.checked) for sequence in sequences]
    is_flagged = np.concatenate(flags).view(bool)
    times = np.concatenate([np.empty(0), *(sequence.times for sequence in sequences if sequence.times is not None)])
    has_times = np.isfinite(times).any()
    if has_times:
        order = np.argsort(times + days_passed(times) if has_clock else times, kind="stable")
        order = order[np.isfinite(times[order])]
        positions = order[sustained_starts(is_flagged[order], false_alarm_rate, effective_share)]
    elif is_newest_first:
        positions = len(is_flagged) - 1 - sustained_starts(is_flagged[::-1], false_alarm_rate, effective_share)
    else:
        positions = sustained_starts(is_flagged, false_alarm_rate, effective_share)
    first_positions = np.cumsum([0, *(sequence.checked for sequence in sequences)])
    earlier_rows = [0, *accumulate(sequence.length for sequence in sequences)]
    starts = []
    for position in positions:
        i = int(first_positions.searchsorted(position, "right")) - 1
        row = sequences[i].candidates[int(position - first_positions[i])]
        x = float(times[position]) if has_times else None
        starts.append(replace(row, number=earlier_rows[i] + row.number, x=x))
    return starts
