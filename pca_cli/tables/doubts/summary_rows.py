"""Rows that are no data: totals, statistics, rows of codes and second tables.

A block's own rows decide what is set aside, so every pass decides alike. `totals.py` then judges by the whole file.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.roles import words
from pca_cli.values import Value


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
_PUNCTUATION = str.maketrans(dict.fromkeys("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~（）：", " "))
_DATE = re.compile(r"\s*\d[\d\s/.:QMT-]{3,}")


class Row(Value):
    place: Place
    label: str
    values: Vector
    fault: str = ""  # what is wrong with it, unless it is the total of the others

    @property
    def is_named_total(self) -> bool:
        return bool(_WITH_TOTAL.fullmatch(self.label))


def is_summary(label: str) -> bool:
    """Whether the label says so beyond doubt."""
    return any(kind.fullmatch(label) for kind in (_TOTAL, _SUBTOTAL, _STATISTIC))


def _may_be_a_summary(label: str) -> bool:
    return is_summary(label) or any(kind.fullmatch(label) for kind in (_SHORT_STATISTIC, _WITH_TOTAL, _WITH_MEAN))


def agree(values: Matrix, expected: Matrix, rtol: float = 1e-3) -> Mask:
    """For each row, whether it is as expected in all its telling cells. Printed figures are rounded."""
    telling = np.isfinite(values) & ((values != 0) | (expected != 0))
    close = np.abs(values - expected) <= rtol * np.abs(expected)
    return np.asarray((close | ~telling).all(axis=-1) & telling.any(axis=-1))


def summary_rows(block: Block, label_columns: Sequence[Sequence[str]], only_totals: bool) -> dict[int, Row]:
    """By position. With `only_totals`, a row must be labelled as the total, and be it."""
    labelled = [labelled_rows(cells) for cells in label_columns]
    found: dict[int, Row] = {}
    if any(labelled):
        values = np.where(np.isfinite(block.values), block.values, np.nan)
        for column, labels in enumerate(labelled):
            for i in _the_total(values, labels) if only_totals else _borne_out(values, labels, is_first=column == 0):
                found.setdefault(i, Row(block.place(i), labels[i], values[i], "is labelled as a summary"))
    if label_columns and not only_totals:
        fault = "holds codes, where the others hold dates and measurements"
        for i in _rows_of_codes(block.values, label_columns[0]):
            found.setdefault(i, Row(block.place(i), label_columns[0][i].strip(), block.values[i].copy(), fault))
    return found


def second_table(block: Block, labels: Sequence[str]) -> Place | None:
    """Blank lines often just group the rows, so those below must also differ from those above."""
    breaks = np.flatnonzero(np.isin(block.lines - 1, block.blank_lines)).tolist() if len(block.blank_lines) else []
    for start, i, end in zip([0, *breaks], breaks, [*breaks[1:], len(block)], strict=False):
        if len(breaks) > 3 or i - start < 3 or end - i < 2:
            continue
        if _labels_differ(labels[start:i], labels[i:end]) or _values_differ(block.values[start:i], block.values[i:end]):
            return block.place(i)
    return None


def labelled_rows(cells: Sequence[str]) -> dict[int, str]:
    """A look at the words of all cells at once spares most blocks any more work."""
    kinds = set(cells) if len(set(cells[:100])) < 100 else cells
    text = " ".join(kinds).lower()
    possible = {word for word in _LAST_WORDS if all(letter in text for letter in word)}  # few, among numbered ids
    if not possible or possible.isdisjoint(text.translate(_PUNCTUATION).split()):
        return {}
    labels = {cell for cell in kinds if _may_be_a_summary(cell.strip())}
    return {i: cell.strip() for i, cell in enumerate(cells) if cell in labels}


def _the_total(values: Matrix, labels: dict[int, str]) -> list[int]:
    sums = np.nansum(values, axis=0) if len(values) > 2 else np.nan
    return [i for i, label in labels.items() if _WITH_TOTAL.fullmatch(label) and agree(values[i], sums - values[i])]


def _borne_out(values: Matrix, labels: dict[int, str], is_first: bool) -> list[int]:
    """Total can be a company and Average a grade, so all but the plainest labels need the numbers to agree."""
    if not labels:
        return []
    rows = np.array(list(labels))
    counts = Counter(labels.values())
    others = np.delete(values, list(labels), axis=0)
    sums_up = Counter(labels[i] for i in rows[_sums_up_neighbours(values, rows)].tolist())
    verdicts: dict[str, bool] = {}
    for i, label in labels.items():
        if label in verdicts:
            continue
        if counts[label] > max(2, len(values) / 2):  # it names what the table holds
            verdicts[label] = False
        elif _SUBTOTAL.fullmatch(label) or label.lower() in words.TOTALS or sums_up[label] >= counts[label] / 2:
            verdicts[label] = True
        else:
            is_rare = counts[label] <= 2
            verdicts[label] = is_rare and ((is_first and is_summary(label)) or _stands_out(values[i], others, label))
    return [i for i, label in labels.items() if verdicts[label]]


def _sums_up_neighbours(values: Matrix, rows: Indices) -> Mask:
    """Whether each of these rows is the sum or the mean of the run of other rows above or below it, or of all."""
    running = np.vstack([np.zeros(values.shape[1]), np.nancumsum(values, axis=0)])
    starts = np.append(0, rows + 1)
    ends = np.append(rows, len(values))
    sums = running[ends] - running[starts]
    counts = (ends - starts)[:, None]
    runs = [(sums[:-1], counts[:-1]), (sums[1:], counts[1:]), (sums.sum(axis=0), counts.sum(keepdims=True))]
    matches = [
        (count[:, 0] > 1) & agree(values[rows], total / divisor)
        for total, count in runs
        for divisor in (1, np.maximum(count, 1))
    ]
    return np.asarray(np.any(matches, axis=0))


def _stands_out(row: Vector, others: Matrix, label: str) -> bool:
    """In most columns a total is past the others, and a statistic is at their extremes or is their deviation."""
    if len(others) < 3:
        return False
    low = np.fmin.reduce(others)
    high = np.fmax.reduce(others)
    deviation = np.ma.masked_invalid(others).std(axis=0, ddof=1).filled(np.nan)
    is_empty_too = (row == 0) & (low == 0)  # as most cells of a count table are
    if _SHORT_STATISTIC.fullmatch(label):
        odd = ((row <= low) & ~is_empty_too) | (row >= high) | (np.abs(row - deviation) <= 0.06 * deviation)
    else:
        odd = (np.abs(row) > np.maximum(high, -low)) & bool(_WITH_TOTAL.fullmatch(label))
    telling = np.isfinite(row) & (low < high)
    return bool(odd[telling].sum() > 0.6 * telling.sum())


def _rows_of_codes(values: Matrix, labels: Sequence[str]) -> list[int]:
    """Such as the transformation codes above a table of time series."""
    top = [i for i, label in enumerate(labels[:3]) if label.strip() and not _DATE.match(label)]
    below = slice(len(top), len(top) + 50)
    if not top or len(labels) < len(top) + 3 or not all(map(_DATE.match, labels[below])):
        return []
    rest = np.where(np.isfinite(values[below]), values[below], 0)
    measured = ((rest % 1 != 0) | (np.abs(rest) > 100)).any(axis=0)
    codes = np.isin(values[top], np.arange(-1, 20)) | np.isnan(values[top])
    return [i for i, row in zip(top, codes, strict=True) if row.all() and measured.mean() >= 0.5]


def _labels_differ(above: Sequence[str], below: Sequence[str]) -> bool:
    """They start again, or are dates of another form."""
    if len(set(above)) == len(above) > 0 and above[:2] == below[:2]:
        return True
    forms = [{re.sub(r"\d", "0", one.strip()) if _DATE.match(one) else "" for one in part} for part in (above, below)]
    return "" not in forms[0] and len(forms[0]) == len(forms[1]) == 1 and forms[0] != forms[1]


def _values_differ(above: Matrix, below: Matrix) -> bool:
    """In most columns the ranges do not meet, or one is five times the size of the other."""
    (low, high), (next_low, next_high) = ((np.fmin.reduce(part), np.fmax.reduce(part)) for part in (above, below))
    size = np.maximum(-low, high)
    next_size = np.maximum(-next_low, next_high)
    apart = ((next_low > high) | (next_high < low)) & (min(len(above), len(below)) >= 4)
    return bool((apart | (np.maximum(size, next_size) > 5 * np.minimum(size, next_size))).mean() > 0.5)
