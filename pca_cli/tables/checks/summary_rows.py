"""Rows that may be no data: totals, statistics and rows of codes.

A block's own rows say which are suspect. `totals.py` then judges those by the whole file: each is either its
total, and left out, or a doubt.
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.columns import words
from pca_cli.values import Value, cached


def _any_of(*lists: frozenset[str]) -> str:
    return "|".join(sorted(word.replace(" ", r"[\W_]{0,2}") for some in lists for word in some))


def _whole_label(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"[^\w=@+]*(?:{pattern})(?:\W+\(.*\))?\W*", re.IGNORECASE)


def _within_label(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:.{{0,40}}[\W_])?(?:{pattern})(?:[\W_].{{0,40}})?", re.IGNORECASE)


_TOTAL = _whole_label(rf"(?:(?:grand|column|overall)\W)?(?:{_any_of(words.TOTALS, words.SUMS)})")
_SUBTOTAL = _within_label(_any_of(words.SUBTOTALS))
_STATISTIC = _whole_label(rf"(?:(?:grand|column|overall)\W)?(?:{_any_of(words.STATISTICS)})")
_SHORT_STATISTIC = _whole_label(_any_of(words.SHORT_STATISTICS))
_WITH_TOTAL = _within_label(_any_of(words.TOTALS, words.SUMS) + "|all")
_WITH_MEAN = _within_label("mean|average")
_ALL_LISTS = (words.TOTALS, words.SUMS, words.SUBTOTALS, words.STATISTICS, words.SHORT_STATISTICS)
_LAST_WORDS = {entry.split()[-1] for some in _ALL_LISTS for entry in some}
_LETTERS = set("".join(_LAST_WORDS))
_PUNCTUATION = str.maketrans(dict.fromkeys("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~（）：", " "))
LIKE_A_DATE = re.compile(r"\s*\d[\d\s/.:QMT-]{3,}")

LABELLED_AS_SUMMARY = "is labelled as a summary"


class SummaryRow(Value):
    place: Place
    label: str
    values: Vector
    fault: str = LABELLED_AS_SUMMARY  # what is wrong with it, unless it is the total of the others

    @classmethod
    def at(cls, block: Block, i: int, label: str, fault: str = LABELLED_AS_SUMMARY) -> "SummaryRow":
        values = block.values[i]
        return cls(block.place(i), label.strip(), np.where(np.isfinite(values), values, np.nan), fault)

    @property
    def key(self) -> Hashable:
        return self.place.origin.row_key(self.place.line)

    @cached
    def size(self) -> float:
        return float(np.nansum(np.square(np.clip(self.values, -1e150, 1e150))))

    @property
    def is_named_total(self) -> bool:
        return bool(_WITH_TOTAL.fullmatch(self.label))


def is_summary(label: str) -> bool:
    """Whether the label says so beyond doubt."""
    return any(kind.fullmatch(label) for kind in (_TOTAL, _SUBTOTAL, _STATISTIC))


def agree(values: Matrix, expected: Matrix, rtol: float = 1e-3) -> Mask:
    """For each row, whether it is as expected in all its telling cells. Printed figures are rounded."""
    telling = np.isfinite(values) & ((values != 0) | (expected != 0))
    close = np.abs(values - expected) <= rtol * np.abs(expected)
    return np.asarray((close | ~telling).all(axis=-1) & telling.any(axis=-1))


def labelled_rows(cells: Cells) -> dict[int, str]:
    """The labels that could be a summary's. A look at the words of all at once spares most blocks any more work."""
    text = cells.as_lines.lower()
    letters = {letter for letter in _LETTERS if letter in text}
    possible = set(filter(letters.issuperset, _LAST_WORDS))  # few, among numbered ids
    if not possible or possible.isdisjoint(text.translate(_PUNCTUATION).split()):
        return {}
    labels = {cell for cell in cells.distinct if _may_be_a_summary(cell.strip())}
    return {i: cell.strip() for i, cell in enumerate(cells.texts) if cell in labels}


def rows_named_total(block: Block, label_columns: Sequence[Cells]) -> dict[int, SummaryRow]:
    """By position, whatever their numbers are."""
    labels = {i: label for cells in label_columns for i, label in labelled_rows(cells).items()}
    return {i: SummaryRow.at(block, i, label) for i, label in labels.items() if _WITH_TOTAL.fullmatch(label)}


def suspect_rows(block: Block, label_columns: Sequence[Cells]) -> dict[int, SummaryRow]:
    """By position, the rows whose labels and numbers together say that they are no data."""
    found: dict[int, SummaryRow] = {}
    for column, cells in enumerate(label_columns):
        labels = labelled_rows(cells)
        if labels:
            values = np.where(np.isfinite(block.values), block.values, np.nan)
            for i in _confirmed_by_numbers(values, labels, is_first_column=column == 0):
                found.setdefault(i, SummaryRow.at(block, i, labels[i]))
    if label_columns:
        fault = "holds codes, where the others hold dates and measurements"
        for i in _rows_of_codes(block.values, label_columns[0].take(slice(60)).texts):
            found.setdefault(i, SummaryRow.at(block, i, label_columns[0].text_at(i), fault))
    return found


def _may_be_a_summary(label: str) -> bool:
    return is_summary(label) or any(kind.fullmatch(label) for kind in (_SHORT_STATISTIC, _WITH_TOTAL, _WITH_MEAN))


def _confirmed_by_numbers(values: Matrix, labels: dict[int, str], is_first_column: bool) -> list[int]:
    """Total can be a company and Average a grade, so all but the plainest labels need the numbers to agree."""
    rows = np.array(list(labels))
    counts = Counter(labels.values())
    others = np.delete(values, rows, axis=0)
    sums_up = Counter(labels[i] for i in rows[_sums_up_neighbours(values, rows)].tolist())

    def is_confirmed(label: str, first_row: int) -> bool:
        if counts[label] > max(2, len(values) / 2):  # it names what the table holds
            return False
        if _SUBTOTAL.fullmatch(label) or label.lower() in words.TOTALS or sums_up[label] >= counts[label] / 2:
            return True
        if counts[label] > 2:
            return False
        return (is_first_column and is_summary(label)) or _stands_out(values[first_row], others, label)

    first_rows = {label: i for i, label in reversed(labels.items())}
    confirmed = {label for label, i in first_rows.items() if is_confirmed(label, i)}
    return [i for i, label in labels.items() if label in confirmed]


def _sums_up_neighbours(values: Matrix, rows: Indices) -> Mask:
    """Whether each of these rows is the sum or the mean of the run of other rows above or below it, or of all."""
    running = np.vstack([np.zeros(values.shape[1]), np.nancumsum(values, axis=0)])
    starts = np.append(0, rows + 1)
    ends = np.append(rows, len(values))
    sums = running[ends] - running[starts]
    counts = (ends - starts)[:, None]
    above = (sums[:-1], counts[:-1])
    below = (sums[1:], counts[1:])
    everywhere = (sums.sum(axis=0), counts.sum(keepdims=True))
    matches = np.zeros(len(rows), dtype=bool)
    for total, count in (above, below, everywhere):
        is_sum_or_mean = agree(values[rows], total) | agree(values[rows], total / np.maximum(count, 1))
        matches |= (count[:, 0] > 1) & is_sum_or_mean
    return matches


def _stands_out(row: Vector, others: Matrix, label: str) -> bool:
    """In most columns a total is past the others, and a statistic is at their extremes or is their deviation."""
    if len(others) < 3:
        return False
    low = np.fmin.reduce(others)
    high = np.fmax.reduce(others)
    if _SHORT_STATISTIC.fullmatch(label):
        deviation = np.ma.masked_invalid(others).std(axis=0, ddof=1).filled(np.nan)
        is_empty_too = (row == 0) & (low == 0)  # as most cells of a count table are
        odd = ((row <= low) & ~is_empty_too) | (row >= high) | (np.abs(row - deviation) <= 0.06 * deviation)
    else:
        odd = (np.abs(row) > np.maximum(high, -low)) & bool(_WITH_TOTAL.fullmatch(label))
    telling = np.isfinite(row) & (low < high)
    return bool(odd[telling].sum() > 0.6 * telling.sum())


def _rows_of_codes(values: Matrix, labels: Sequence[str]) -> list[int]:
    """Such as the transformation codes above a table of time series."""
    top = [i for i, label in enumerate(labels[:3]) if label.strip() and not LIKE_A_DATE.match(label)]
    below = slice(len(top), len(top) + 50)
    if not top or len(labels) < len(top) + 3 or not values.size or not all(map(LIKE_A_DATE.match, labels[below])):
        return []
    rest = np.where(np.isfinite(values[below]), values[below], 0)
    is_measured = ((rest % 1 != 0) | (np.abs(rest) > 100)).any(axis=0)
    are_codes = np.isin(values[top], np.arange(-1, 20)) | np.isnan(values[top])
    return [i for i, row in zip(top, are_codes, strict=True) if row.all() and is_measured.mean() >= 0.5]
