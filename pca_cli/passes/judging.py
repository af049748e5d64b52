"""Counting the alarms in each block of rows, and making the files' verdicts from the counts."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from operator import add

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Mask, Matrix, Vector
from pca_cli.core.model import Model
from pca_cli.core.monitoring.adjustments import independence
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.monitoring.limits import Limits
from pca_cli.core.statistics.runs import may_start_a_run, sustained_starts
from pca_cli.passes.causes import Causes
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.time_order import Course, courses, days_passed, is_clock
from pca_cli.passes.verdicts import MainCause, Row, Verdict, Verdicts
from pca_cli.tables.blocks import Block
from pca_cli.tables.columns.column import Column, Role
from pca_cli.values import Sum, Value, replace

FEWEST_FOR_AN_EMPTY_COLUMN = 10  # rows


class _Trace(Value):
    """The order of the alarms among the checked rows of one block."""

    length: int  # of the whole block
    checked: int
    bits: NDArray[np.uint8]  # one for each checked row, set if it is flagged
    times: Vector | None  # of the checked rows, if they must be sorted by time
    candidates: dict[int, Row]  # the rows that may start a run, by position; their numbers count within the block
    begins_void: bool
    courses: list[Course]  # of the columns of times


class _Counts(Sum):
    rows: int = 0
    unchecked: int = 0
    over_t2: int = 0
    over_q: int = 0
    flagged: int = 0
    left_out: int = 0
    causes: Counter[tuple[int, bool]] = Counter()  # flagged rows, by their main column and whether it is high
    has_values: Mask | np.bool_ = np.False_  # for each analysed column
    traces: tuple[_Trace, ...] = ()


class AlarmCounts(Sum):
    by_file: dict[int, _Counts] = {}


class Judge(Value):
    model: Model
    sources: Sequence[str]
    counts_empty_rows: bool  # as unchecked rows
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
    ) -> "Judge":
        """Where rows have labels, a row of bare delimiters is only padding. Otherwise it is a row without values."""
        counts_empty_rows = model.preparation.missing != "error" and not has_labels(dataset, other_columns)
        has_an_order = x is not None or model.preparation.difference is not None
        columns = [replace(dataset.table.column(name), name=name) for name in other_columns if not has_an_order]
        time_columns = [column for column in columns if column.type == "time"]
        return cls(model, dataset.sources, counts_empty_rows, label, x, time_columns)

    @property
    def needed(self) -> list[str]:
        """The columns that the blocks must have as cells."""
        label = [] if self.label is None else [self.label]
        return [*label, *(column.name for column in (self.x, *self.time_columns) if column)]

    def count(self, block: Block, excess: Matrix, causes: Causes) -> AlarmCounts:
        """`excess` has T² and Q of each row as multiples of their limits, and NaN if the row cannot be checked."""
        is_checked = ~np.isnan(excess.max(axis=1))
        void = 0 if block.is_void is None else int(block.is_void.sum())
        rows = len(block) - void + (len(block.empty_rows) if self.counts_empty_rows else 0)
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
            traces=(self._trace(block, is_checked, excess),) if len(block) else (),
        )
        return AlarmCounts({block.origin.number: counts})

    def row(self, block: Block, i: int, earlier_rows: int = 0) -> Row:
        difference = self.model.preparation.difference
        time = self.x.name if self.x else difference.column if difference else None
        label, when = ("" if name is None else block.cells[name].text_at(i).strip() for name in (self.label, time))
        return Row(earlier_rows + i + 1, block.origin, int(block.lines[i]), label, when)

    def verdicts(self, counts: AlarmCounts, chance: float, worth: float) -> Verdicts:
        by_file = [counts.by_file.get(number, _Counts()) for number in range(len(self.sources))]
        traces = [trace for one in by_file for trace in one.traces]
        # --diff leaves the earliest row void, so if the first row is not void, the newest comes first.
        is_newest_first = bool(self.model.preparation.difference and traces and not traces[0].begins_void)
        has_clock = self.x is not None and is_clock(self.x)
        files = []
        earlier_rows = 0
        for source, one in zip(self.sources, by_file, strict=True):
            starts = _starts(one.traces, is_newest_first or _times_fall(one.traces), has_clock, chance, worth)
            starts = [replace(row, number=earlier_rows + row.number) for row in starts]
            verdict = self._verdict(one, chance, worth)
            files.append(replace(verdict, source=source, starts=starts, empty_columns=self._empty_columns(one)))
            earlier_rows += sum(trace.length for trace in one.traces)
        return Verdicts(files, self._verdict(sum(by_file, _Counts()), chance, worth))

    def _trace(self, block: Block, is_checked: Mask, excess: Matrix) -> _Trace:
        checked = np.flatnonzero(is_checked)
        is_flagged = excess[checked].max(axis=1) > 1
        is_sorted_later = self.x is not None and (self.x.is_coded or not self.x.is_categorical)
        candidates = np.flatnonzero(is_flagged if is_sorted_later else may_start_a_run(is_flagged))
        return _Trace(
            length=len(block),
            checked=len(checked),
            bits=np.packbits(is_flagged),
            times=self.x.amounts(block.cells[self.x.name])[checked] if self.x and is_sorted_later else None,
            candidates={position: self.row(block, int(checked[position])) for position in candidates.tolist()},
            begins_void=block.is_void is not None and bool(block.is_void[0]),
            courses=[one for column in self.time_columns for one in courses(column, block.cells[column.name])],
        )

    def _verdict(self, counts: _Counts, chance: float, worth: float) -> Verdict:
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
            chance=chance,
            row_worth=worth,
        )

    def _empty_columns(self, counts: _Counts) -> list[str]:
        """If no column has a value, the count of unchecked rows says it better."""
        if counts.rows < FEWEST_FOR_AN_EMPTY_COLUMN or counts.has_values.all() or not counts.has_values.any():
            return []
        preparation = self.model.preparation
        numeric = len(preparation.columns) - preparation.indicator_count
        categories = [category.column for category in preparation.categories for _ in category.levels]
        sources = [*preparation.columns[:numeric], *categories]
        shown = [*self.model.columns[:numeric], *map(self.model.renames.column, categories)]
        excused = set(self.model.provenance.mostly_missing)
        return list(dict.fromkeys(shown[j] for j in np.flatnonzero(~counts.has_values) if sources[j] not in excused))


def chance_of_alarm(limits: Limits, alpha: float) -> float:
    """Return the probability that an ordinary row is flagged."""
    return 1 - (1 - alpha) ** int(np.isfinite(limits).sum())


def row_worth(monitoring: Monitoring) -> float:
    """Rows that follow one another are flagged in runs, so each tells less than an independent one."""
    adjustments = monitoring.adjustments
    return independence(max(adjustments.score_correlation, adjustments.residual_correlation))


def has_labels(dataset: Dataset, other_columns: Sequence[str]) -> bool:
    table = dataset.table
    names = [name for name in other_columns if table.schema[name].role is not Role.SOURCE]
    return any(table.schema[name].role is Role.JOINED or any(table.head_of(name).texts) for name in names)


def _has_values(block: Block) -> Mask | np.bool_:
    if block.sparse is None and block.has_gaps:
        return np.asarray(~np.isnan(block.values).all(axis=0))
    return np.bool_(len(block) > 0)


def _times_fall(traces: Sequence[_Trace]) -> bool:
    """The first column of times that only rises or only falls through a file gives the file's order."""
    whole = (reduce(add, parts) for parts in zip(*(trace.courses for trace in traces), strict=True))
    return next((course.directions == {-1} for course in whole if len(course.directions) == 1), False)


def _starts(traces: Sequence[_Trace], is_newest_first: bool, has_clock: bool, chance: float, worth: float) -> list[Row]:
    """Return the rows of one file that start its sustained runs, numbered within the file."""
    if not any(trace.candidates for trace in traces):
        return []
    is_flagged = np.concatenate([np.unpackbits(trace.bits, count=trace.checked) for trace in traces]).view(bool)
    times = np.concatenate([np.empty(0), *(trace.times for trace in traces if trace.times is not None)])
    has_times = np.isfinite(times).any()
    if has_times:
        order = np.argsort(times + days_passed(times) if has_clock else times, kind="stable")
        order = order[np.isfinite(times[order])]
        positions = order[sustained_starts(is_flagged[order], chance, worth)]
    elif is_newest_first:
        positions = len(is_flagged) - 1 - sustained_starts(is_flagged[::-1], chance, worth)
    else:
        positions = sustained_starts(is_flagged, chance, worth)
    first_positions = np.cumsum([0, *(trace.checked for trace in traces)])
    earlier_rows = [0, *accumulate(trace.length for trace in traces)]
    starts = []
    for position in positions:
        i = int(first_positions.searchsorted(position, "right")) - 1
        row = traces[i].candidates[int(position - first_positions[i])]
        x = float(times[position]) if has_times else None
        starts.append(replace(row, number=earlier_rows[i] + row.number, x=x))
    return starts
