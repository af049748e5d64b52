"""Summarise what a column's cells hold, so that its type can be decided.

The profiles of blocks add up to the profile of the whole column, in bounded memory.
"""

import math
import re
from collections.abc import Sequence
from itertools import compress, islice

import numpy as np

from pca_cli.core.arrays import Indices, Vector
from pca_cli.settings.reading import DateOrder
from pca_cli.tables.cells.cells import TRUTH_VALUES, Cells
from pca_cli.tables.cells.dates import is_clock_time, looks_like_a_time
from pca_cli.tables.cells.flags import has_flag_or_unit
from pca_cli.tables.cells.numbers import TEXT, UNREADABLE
from pca_cli.values import Sum, Value

# The most distinct values or labels that a profile keeps: one more than --remove and --categorical allow as levels.
MAX_DISTINCT = 2001
MAX_SPAN_PER_ROW = 1.12  # a row counter may skip about one number in ten
_MIN_COUNTER_VALUES = 10  # the distinct values that a row counter must have
_MIN_COUNTER_VALUES_IN_HEAD = 3  # the same, when only the first rows have been seen
_ZERO_PADDED = re.compile(r"(?:^|\n)\s*0\d+\s*(?:\n|$)")
# Where to sample a column, as fractions of its length. Steps of the golden ratio spread evenly, and cannot fall in step
# with a period in the data.
_SAMPLE_POSITIONS = [step * 0.6180339887 % 1 for step in range(32)]


class Counts(Sum):
    """Counts of cells by kind. `padded`, `clocks` and `zoned` count blocks instead, and are only compared with 0."""

    cells: int = 0
    numbers: int = 0
    texts: int = 0
    unreadable: int = 0  # numbers that cannot be read, such as <5
    fractions: int = 0  # numbers that are not whole
    non_increases: int = 0  # numbers that are no greater than the number before
    padded: int = 0  # blocks with cells such as 007
    flagged: int = 0  # texts that are a number with a flag or a unit, such as 125 d
    day_first: int = 0  # texts that are times if dates are read with the day first
    month_first: int = 0  # texts that are times if dates are read with the month first
    not_times: int = 0  # non-missing cells that are not times in either order
    ambiguous: int = 0  # times that differ between the two orders
    clocks: int = 0  # blocks of times of day with no date
    zoned: int = 0  # blocks of times with a time zone


class Histogram(Value):
    """A column's smallest distinct numbers, and how often each occurs. It does not depend on the order of the rows."""

    values: Vector
    counts: Indices

    @classmethod
    def of(cls, numbers: Vector) -> "Histogram":
        values, counts = np.unique(numbers, return_counts=True)
        return cls(values[:MAX_DISTINCT], counts[:MAX_DISTINCT])

    def __add__(self, later: "Histogram") -> "Histogram":
        if not len(later.values) or (len(self.values) == MAX_DISTINCT and later.values[0] > self.values[-1]):
            return self
        values, positions = np.unique(np.append(self.values, later.values), return_inverse=True)
        counts = np.bincount(positions, np.append(self.counts, later.counts)).astype(np.intp)
        return Histogram(values[:MAX_DISTINCT], counts[:MAX_DISTINCT])


_NO_NUMBERS = Histogram(np.zeros(0), np.zeros(0, np.intp))


class Profile(Value):
    """A summary of a column's cells: counts by kind, the distinct numbers, the maximum and the distinct labels."""

    counts: Counts = Counts()
    histogram: Histogram = _NO_NUMBERS
    high: float = -math.inf
    labels: frozenset[str] = frozenset()  # the distinct text cells, or only some of them if there are many

    @classmethod
    def of(cls, cells: Cells) -> "Profile":
        if cells.storage == "numbers":
            return _profile_numbers(cells.numbers)
        if cells.storage == "times":
            times = _time_counts(cells)
            return cls(Counts(len(cells), texts=times.day_first) + times)
        return _profile_text(cells)

    def __add__(self, later: "Profile") -> "Profile":
        labels = self.labels if len(self.labels) >= MAX_DISTINCT else self.labels | later.labels
        high = max(self.high, later.high)
        return Profile(self.counts + later.counts, self.histogram + later.histogram, high, labels)

    @property
    def values(self) -> Vector:
        """The distinct numbers in ascending order, or the smallest MAX_DISTINCT of them."""
        return self.histogram.values

    @property
    def low(self) -> float:
        return float(self.values.min(initial=math.inf))

    @property
    def is_empty(self) -> bool:
        return not self.counts.numbers and not self.counts.texts

    @property
    def is_text(self) -> bool:
        """Whether the column is mostly text.

        Levels such as <25 and 25-34 are text. Numbers with flags count as numbers, provided that the column has at
        least one readable number.
        """
        counts = self.counts
        if counts.numbers == counts.unreadable and counts.texts:
            return True
        return counts.texts - counts.flagged > counts.numbers + counts.flagged

    @property
    def holds_numbers(self) -> bool:
        return not self.is_empty and not self.is_text

    @property
    def holds_only_numbers(self) -> bool:
        return self.holds_numbers and not self.counts.texts and not self.counts.unreadable

    @property
    def holds_times(self) -> bool:
        return self.is_text and max(self.counts.day_first, self.counts.month_first) > self.counts.not_times

    @property
    def holds_truths(self) -> bool:
        are_words = all(label.strip().lower() in TRUTH_VALUES for label in self.labels)
        return self.is_text and bool(self.labels) and are_words and set(self.values.tolist()) <= {0, 1}

    @property
    def date_orders(self) -> tuple[DateOrder, ...]:
        """The date orders that fit the most cells. Both are listed only if they tie and give different times."""
        counts = self.counts
        if counts.month_first > counts.day_first:
            return ("month first",)
        is_undecided = counts.month_first == counts.day_first and counts.ambiguous
        return ("day first", "month first") if is_undecided else ("day first",)

    @property
    def is_whole(self) -> bool:
        return not self.counts.fractions and self.counts.numbers > self.counts.unreadable

    @property
    def has_repeats(self) -> bool:
        return bool((self.histogram.counts > 1).any())

    @property
    def repeats_evenly(self) -> bool:
        """Whether the smallest numbers all repeat equally often, as do ids that restart in each file or visit."""
        first = self.histogram.counts[:10]
        return len(first) >= 3 and bool(first.min() == first.max() > 1)

    def is_counter(self, rows_to_come: float = 0) -> bool:
        """Return True if the column numbers the rows, and skips few numbers.

        `rows_to_come` is an upper bound on the rows that have not been profiled. Unless it is 0, the answer is a guess.
        """
        count = len(self.values)
        min_count = _MIN_COUNTER_VALUES_IN_HEAD if rows_to_come else _MIN_COUNTER_VALUES
        if self.counts.texts or not self.is_whole or count < min_count:
            return False
        skips = np.count_nonzero(np.diff(self.values) > 1)
        has_few_skips = bool(skips <= max(1, count / 10))
        if self.has_repeats:
            return self.repeats_evenly and has_few_skips and self.low in (0, 1)
        span = float(self.values[-1] - self.low + 1)
        # The first rows of a shuffled counter skip many numbers, which later rows may supply.
        may_be_filled = rows_to_come if self.counts.non_increases else 0
        return has_few_skips or span <= MAX_SPAN_PER_ROW * count + may_be_filled


def has_padded_cells(texts: Sequence[str]) -> bool:
    """Return True if any cell has leading zeros, such as 00123, which suggests a code and not a quantity."""
    joined = "\n".join(texts)
    may_have_one = "\n0" in f"\n{joined}" or " 0" in joined
    return may_have_one and bool(_ZERO_PADDED.search(joined))


def _profile_numbers(values: Vector) -> Profile:
    """Profile the values that `Cells.numbers` returns."""
    numbers = values[np.isfinite(values)]
    unreadable = int((values == UNREADABLE).sum())
    counts = Counts(
        cells=len(values),
        numbers=len(numbers) + unreadable,
        texts=int((values == TEXT).sum()),
        unreadable=unreadable,
        fractions=int((np.floor(numbers) < numbers).sum()),
        non_increases=int((np.diff(numbers) <= 0).sum()),
    )
    return Profile(counts, Histogram.of(numbers), float(numbers.max(initial=-math.inf)))


def _profile_text(cells: Cells) -> Profile:
    """Profile cells that are stored as text.

    A sample of the cells decides whether it is worth parsing them all as numbers, flagged numbers or times.
    """
    if cells.iso_times is not None and not cells.format.na:  # no cell can be a number or missing
        counts = Counts(len(cells), texts=len(cells)) + _time_counts(cells)
        return Profile(counts, labels=frozenset(cells.first_distinct(MAX_DISTINCT)))
    labels = cells.first_distinct(MAX_DISTINCT)
    look_like_ids = len(labels) == MAX_DISTINCT and cells.is_mostly_distinct  # then `distinct` would save no work
    distinct = cells.texts if look_like_ids else cells.distinct
    if not any(distinct):
        return Profile(Counts(len(cells)))
    rows = np.array([int(position * len(cells)) for position in _SAMPLE_POSITIONS], np.intp)
    sampled_distinct = (distinct[int(position * len(distinct))] for position in _SAMPLE_POSITIONS)
    sample = list({*cells.take(rows).texts, *sampled_distinct})
    words = list(compress(sample, cells.format.read(sample) == TEXT))
    has_flags = any(map(has_flag_or_unit, words))
    if len(words) == len(sample) and not has_flags:  # a fast path for labels, names and dates
        profile = Profile(Counts(len(cells), texts=len(cells)))
    else:
        profile = _profile_numbers(cells.numbers)
        is_text = cells.numbers == TEXT
        labels = cells.take(is_text).distinct
    counts = profile.counts
    if counts.numbers:
        counts += Counts(padded=has_padded_cells(distinct))
    if has_flags:
        counts += Counts(flagged=sum(map(has_flag_or_unit, cells.texts)))
    if any(map(looks_like_a_time, words)):
        counts += _time_counts(cells) + Counts(clocks=any(map(is_clock_time, words)))
    else:
        counts += Counts(not_times=counts.numbers + counts.texts)
    return Profile(counts, profile.histogram, profile.high, frozenset(islice(labels, MAX_DISTINCT)))


def _time_counts(cells: Cells) -> Counts:
    day_first = cells.times["day first"]
    month_first = cells.times["month first"]
    is_day_first = np.isfinite(day_first)
    is_month_first = np.isfinite(month_first)
    return Counts(
        day_first=int(is_day_first.sum()),
        month_first=int(is_month_first.sum()),
        not_times=int((np.isinf(day_first) & np.isinf(month_first)).sum()),
        ambiguous=int((is_day_first & is_month_first & (day_first != month_first)).sum()),
        zoned=cells.utc_offsets is not None,
    )
