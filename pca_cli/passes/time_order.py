"""Infers the order of rows in time, from a column of dates or of times of day."""

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.dates import DAY
from pca_cli.tables.columns.column import Column
from pca_cli.values import Value

MIN_ORDERED_SHARE = 0.8  # the share of the time steps that must go the same way; in shuffled rows, half do
MAX_CLOCK_SETBACK = 1.5 / 24  # in days; a late record or the end of summer time sets a clock back by less


class TimeTrend(Value):
    """Whether a column's times rise or fall through some rows. The trends of successive blocks can be added."""

    is_clock: bool
    ends: tuple[float, ...] = ()  # the first and the last time, in days
    directions: frozenset[float] = frozenset()  # 1 if any step rises, and -1 if any falls

    @classmethod
    def of(cls, days: Vector, is_clock: bool) -> "TimeTrend":
        days = days[np.isfinite(days)]
        signs = np.unique(np.sign(_steps(days, is_clock))).tolist()
        return cls(is_clock, (*days[:1].tolist(), *days[-1:].tolist()), frozenset(signs) - {0})

    def __add__(self, later: "TimeTrend") -> "TimeTrend":
        joined = TimeTrend.of(np.array([*self.ends, *later.ends]), self.is_clock)
        border = TimeTrend.of(np.array([*self.ends[1:], *later.ends[:1]]), self.is_clock)
        return TimeTrend(self.is_clock, joined.ends, self.directions | border.directions | later.directions)


def time_trends(column: Column, cells: Cells) -> list[TimeTrend]:
    """Return the trend of a time column, or two trends if its dates could start with the day or with the month."""
    return [TimeTrend.of(cells.times[order] / DAY, is_clock(column)) for order in column.profile.date_orders]


def is_clock(column: Column) -> bool:
    """True if the column holds times of day with no date."""
    return column.type == "time" and bool(column.profile.counts.clocks)


def days_passed(clock: Vector) -> Vector:
    """For times of day in the order of the rows, return the number of days since the first row.

    The numbers are negative if the newest row comes first, and all 0 if the rows are not in time order.
    """
    present = np.flatnonzero(np.isfinite(clock))
    signs = np.sign(_steps(clock[present], is_clock=True))
    direction = np.sign(signs.sum())
    days = np.zeros(len(clock))
    if direction and np.mean(signs[signs != 0] == direction) >= MIN_ORDERED_SHARE:
        onward = direction * np.diff(clock[present])
        is_next_day = onward < -MAX_CLOCK_SETBACK
        is_late_record = onward > 1 - MAX_CLOCK_SETBACK  # from just before midnight
        days[present[1:]] = direction * (np.cumsum(is_next_day) - np.cumsum(is_late_record))
    return days


def _steps(days: Vector, is_clock: bool) -> Vector:
    """Return the differences between successive times.

    Times of day take the shorter way round, so 00:00 follows 23:50.
    """
    steps = np.diff(days)
    return steps - np.round(steps) if is_clock else steps
