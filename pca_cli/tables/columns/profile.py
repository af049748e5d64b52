"""Counts of what a column's cells hold, from which its type is decided.

Profiles of blocks add up to the profile of the whole column, in bounded memory.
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

MOST_KEPT = 2001  # different values or labels; one more than the levels that --remove and --categorical take
LONGEST_SPAN = 1.12  # of a counter, for each row: about one number in ten may have been left out
_ZERO_PADDED = re.compile(r"(?:^|\n)\s*0\d+\s*(?:\n|$)")
# Where to sample a column. Steps of the golden ratio spread evenly, and follow no period of the data.
_SAMPLE_PLACES = [step * 0.6180339887 % 1 for step in range(32)]


class Counts(Sum):
    """Each counts cells, except for the three that count blocks. Of those, it matters only whether they are 0."""

    cells: int = 0
    numbers: int = 0
    texts: int = 0
    unreadable: int = 0  # of the numbers, such as <5
    fractions: int = 0  # of the numbers
    falls: int = 0  # steps from one number to the next that do not rise
    padded: int = 0  # blocks with cells such as 007
    flagged: int = 0  # of the texts, such as 125 d
    day_first: int = 0  # of the texts, the times when dates are read with the day first
    month_first: int = 0
    not_times: int = 0  # filled cells that are no time in either reading
    ambiguous: int = 0  # times that are different in the two readings
    clocks: int = 0  # blocks of times of day with no date
    zoned: int = 0  # blocks of times with a time zone


class Histogram(Value):
    """A column's smallest different numbers, and how often each occurs. The order of the rows has no part in it."""

    values: Vector
    counts: Indices

    @classmethod
    def of(cls, numbers: Vector) -> "Histogram":
        values, counts = np.unique(numbers, return_counts=True)
        return cls(values[:MOST_KEPT], counts[:MOST_KEPT])

    def __add__(self, later: "Histogram") -> "Histogram":
        if not len(later.values) or (len(self.values) == MOST_KEPT and later.values[0] > self.values[-1]):
            return self
        values, places = np.unique(np.append(self.values, later.values), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, later.counts)).astype(np.intp)
        return Histogram(values[:MOST_KEPT], counts[:MOST_KEPT])


_NO_NUMBERS = Histogram(np.zeros(0), np.zeros(0, np.intp))


class Profile(Value):
    counts: Counts = Counts()
    histogram: Histogram = _NO_NUMBERS
    high: float = -math.inf
    labels: frozenset[str] = frozenset()  # the different cells that are text, or some of them if they are many

    @classmethod
    def of(cls, cells: Cells) -> "Profile":
        if cells.storage == "numbers":
            return _of_numbers(cells.numbers)
        if cells.storage == "times":
            times = _time_counts(cells)
            return cls(Counts(len(cells), texts=times.day_first) + times)
        return _of_text(cells)

    def __add__(self, later: "Profile") -> "Profile":
        labels = self.labels if len(self.labels) >= MOST_KEPT else self.labels | later.labels
        return Profile(self.counts + later.counts, self.histogram + later.histogram, max(self.high, later.high), labels)

    @property
    def values(self) -> Vector:
        """The different numbers in rising order, or the smallest if they are many."""
        return self.histogram.values

    @property
    def low(self) -> float:
        return float(self.values.min(initial=math.inf))

    @property
    def is_empty(self) -> bool:
        return not self.counts.numbers and not self.counts.texts

    @property
    def is_text(self) -> bool:
        """Levels such as <25 and 25-34 are text. Numbers with flags are not, if any number is plain."""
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
        """The readings that fit the most cells. There are two only if they give different times."""
        counts = self.counts
        if counts.month_first > counts.day_first:
            return ("month first",)
        is_open = counts.month_first == counts.day_first and counts.ambiguous
        return ("day first", "month first") if is_open else ("day first",)

    @property
    def is_whole(self) -> bool:
        return not self.counts.fractions and self.counts.numbers > self.counts.unreadable

    @property
    def has_repeats(self) -> bool:
        return bool((self.histogram.counts > 1).any())

    @property
    def repeats_evenly(self) -> bool:
        """Whether the smallest numbers all occur equally often, as ids do that start again in each file or visit."""
        first = self.histogram.counts[:10]
        return len(first) >= 3 and bool(first.min() == first.max() > 1)

    def is_counter(self, rows_to_come: float = 0) -> bool:
        """Whether the column numbers the rows, with few numbers left out. With rows to come, this is a guess."""
        count = len(self.values)
        if self.counts.texts or not self.is_whole or count < (3 if rows_to_come else 10):
            return False
        leaps = np.count_nonzero(np.diff(self.values) > 1)
        has_few_leaps = bool(leaps <= max(1, count / 10))
        if self.has_repeats:
            return self.repeats_evenly and has_few_leaps and self.low in (0, 1)
        span = float(self.values[-1] - self.low + 1)
        may_fill_up = rows_to_come if self.counts.falls else 0  # the head of a shuffled counter has wide gaps
        return has_few_leaps or span <= LONGEST_SPAN * count + may_fill_up


def has_padded_cells(texts: Sequence[str]) -> bool:
    """Whether any cell is like 00123, which is a code and not a quantity."""
    joined = "\n".join(texts)
    may_have_one = "\n0" in f"\n{joined}" or " 0" in joined
    return may_have_one and bool(_ZERO_PADDED.search(joined))


def _of_numbers(values: Vector) -> Profile:
    """`values` is as `Cells.numbers` gives it."""
    numbers = values[np.isfinite(values)]
    unreadable = int((values == UNREADABLE).sum())
    counts = Counts(
        cells=len(values),
        numbers=len(numbers) + unreadable,
        texts=int((values == TEXT).sum()),
        unreadable=unreadable,
        fractions=int((np.floor(numbers) < numbers).sum()),
        falls=int((np.diff(numbers) <= 0).sum()),
    )
    return Profile(counts, Histogram.of(numbers), float(numbers.max(initial=-math.inf)))


def _of_text(cells: Cells) -> Profile:
    """A sample of the block decides whether all its cells are worth reading as numbers, flags or times."""
    if cells.iso_times is not None and not cells.format.na:  # then no cell is a number or a gap
        counts = Counts(len(cells), texts=len(cells)) + _time_counts(cells)
        return Profile(counts, labels=frozenset(cells.first_distinct(MOST_KEPT)))
    labels = cells.first_distinct(MOST_KEPT)
    are_like_ids = len(labels) == MOST_KEPT and cells.seldom_repeats  # then looking for repeats would spare no work
    distinct = cells.texts if are_like_ids else cells.distinct
    if not any(distinct):
        return Profile(Counts(len(cells)))
    rows = np.array([int(place * len(cells)) for place in _SAMPLE_PLACES], np.intp)
    sample = list({*cells.take(rows).texts, *(distinct[int(place * len(distinct))] for place in _SAMPLE_PLACES)})
    words = list(compress(sample, cells.format.read(sample) == TEXT))
    has_flags = any(map(has_flag_or_unit, words))
    if len(words) == len(sample) and not has_flags:  # a short cut for labels, names and dates
        profile = Profile(Counts(len(cells), texts=len(cells)))
    else:
        profile = _of_numbers(cells.numbers)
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
    return Profile(counts, profile.histogram, profile.high, frozenset(islice(labels, MOST_KEPT)))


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
