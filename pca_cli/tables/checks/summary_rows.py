"""Find rows that may not be observations: totals, summary statistics and rows of codes.

This module picks out suspect rows within one block. `totals.py` then compares each suspect with the sums of the whole
file. A true total is left out, and any other suspect fails the check `rows`.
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

MAX_SQUARABLE = 1e150  # the square of a much larger value would overflow
MIN_OTHER_ROWS = 3  # a row is compared with the other rows only if there are at least this many
MIN_UNUSUAL_SHARE = 0.6  # a row stands out if it is unusual in more than this share of the columns
DEVIATION_TOLERANCE = 0.06  # relative; a value this close to the standard deviation is taken to be it
MAX_ROUNDED_DECIMALS = 6  # a mean with more decimals is taken to be exact
MAX_CODE_ROWS = 3  # rows of codes are sought only among this many rows at the top
DATED_ROWS = 50  # the number of rows below the codes that are examined
CODE_VALUES = np.arange(-1, 20)  # the values that a row of codes may hold
MAX_CODE_LIKE_VALUE = 100  # a column with larger values, or with fractions, holds measurements


def _any_of(*lists: frozenset[str]) -> str:
    """Return a regular expression for any entry in the lists, allowing any short separator between its words."""
    return "|".join(sorted(word.replace(" ", r"[\W_]{0,2}") for word_list in lists for word in word_list))


def _whole_label(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that must be the whole label, apart from punctuation and a final remark in brackets."""
    return re.compile(rf"[^\w=@+]*(?:{pattern})(?:\W+\(.*\))?\W*", re.IGNORECASE)


def _within_label(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that may occur as whole words within a short label."""
    return re.compile(rf"(?:.{{0,40}}[\W_])?(?:{pattern})(?:[\W_].{{0,40}})?", re.IGNORECASE)


_TOTAL = _whole_label(rf"(?:(?:grand|column|overall)\W)?(?:{_any_of(words.TOTALS, words.SUMS)})")
_SUBTOTAL = _within_label(_any_of(words.SUBTOTALS))
_STATISTIC = _whole_label(rf"(?:(?:grand|column|overall)\W)?(?:{_any_of(words.STATISTICS)})")
_SHORT_STATISTIC = _whole_label(_any_of(words.SHORT_STATISTICS))
_WITH_TOTAL = _within_label(_any_of(words.TOTALS, words.SUMS) + "|all")
_WITH_MEAN = _within_label("mean|average")
_ALL_LISTS = (words.TOTALS, words.SUMS, words.SUBTOTALS, words.STATISTICS, words.SHORT_STATISTICS)
_LAST_WORDS = {entry.split()[-1] for word_list in _ALL_LISTS for entry in word_list}
_LETTERS = set("".join(_LAST_WORDS))
_PUNCTUATION = str.maketrans(dict.fromkeys("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~（）：", " "))
LIKE_A_DATE = re.compile(r"\s*\d[\d\s/.:QMT-]{3,}")

LABELLED_AS_SUMMARY = "is labelled as a summary"


class SummaryRow(Value):
    """A row that may be a summary of other rows."""

    place: Place
    label: str
    values: Vector
    fault: str = LABELLED_AS_SUMMARY  # what a message says about the row, unless it is a true total

    @classmethod
    def at(cls, block: Block, i: int, label: str, fault: str = LABELLED_AS_SUMMARY) -> "SummaryRow":
        values = block.values[i]
        return cls(block.place(i), label.strip(), np.where(np.isfinite(values), values, np.nan), fault)

    @property
    def key(self) -> Hashable:
        """An identifier for the row that is the same in every pass."""
        return self.place.origin.row_key(self.place.line)

    @cached
    def squared_norm(self) -> float:
        return float(np.nansum(np.square(np.clip(self.values, -MAX_SQUARABLE, MAX_SQUARABLE))))

    @property
    def is_named_total(self) -> bool:
        return bool(_WITH_TOTAL.fullmatch(self.label))


def is_summary(label: str) -> bool:
    """Return whether a label clearly names a total, a subtotal or a statistic."""
    return any(pattern.fullmatch(label) for pattern in (_TOTAL, _SUBTOTAL, _STATISTIC))


def rows_agree(values: Matrix, expected: Matrix, rtol: float = 1e-3, atol: Matrix | float = 0) -> Mask:
    """Return, for each row, whether its values equal `expected` within a tolerance that allows for rounding.

    Cells that are missing, or are zero on both sides, are ignored. A row with no other cells does not agree.
    """
    is_informative = np.isfinite(values) & ((values != 0) | (expected != 0))
    close = np.abs(values - expected) <= rtol * np.abs(expected) + atol
    return np.asarray((close | ~is_informative).all(axis=-1) & is_informative.any(axis=-1))


def find_summary_labels(cells: Cells) -> dict[int, str]:
    """Return the labels that could name a summary, keyed by row position."""
    # One search of all the labels together rules out most blocks cheaply.
    text = cells.as_lines.lower()
    letters = {letter for letter in _LETTERS if letter in text}
    possible = set(filter(letters.issuperset, _LAST_WORDS))  # numbered ids use few letters, so few words remain
    if not possible or possible.isdisjoint(text.translate(_PUNCTUATION).split()):
        return {}
    labels = {cell for cell in cells.distinct if _may_be_a_summary(cell.strip())}
    return {i: cell.strip() for i, cell in enumerate(cells.texts) if cell in labels}


def rows_named_total(block: Block, label_columns: Sequence[Cells]) -> dict[int, SummaryRow]:
    """Return the rows that are labelled as a total, whatever their values are, keyed by row position."""
    labels = {i: label for cells in label_columns for i, label in find_summary_labels(cells).items()}
    return {i: SummaryRow.at(block, i, label) for i, label in labels.items() if _WITH_TOTAL.fullmatch(label)}


def suspect_rows(block: Block, label_columns: Sequence[Cells]) -> dict[int, SummaryRow]:
    """Return the rows whose labels and values together suggest that they are not data, keyed by row position."""
    suspects: dict[int, SummaryRow] = {}
    for column, cells in enumerate(label_columns):
        labels = find_summary_labels(cells)
        if labels:
            values = np.where(np.isfinite(block.values), block.values, np.nan)
            for i in _confirmed_by_numbers(values, labels, is_first_column=column == 0):
                suspects.setdefault(i, SummaryRow.at(block, i, labels[i]))
    if label_columns:
        fault = "holds codes, where the others hold dates and measurements"
        for i in _rows_of_codes(block.values, label_columns[0].take(slice(MAX_CODE_ROWS + DATED_ROWS)).texts):
            suspects.setdefault(i, SummaryRow.at(block, i, label_columns[0].text_at(i), fault))
    return suspects


def _may_be_a_summary(label: str) -> bool:
    return is_summary(label) or any(pattern.fullmatch(label) for pattern in (_SHORT_STATISTIC, _WITH_TOTAL, _WITH_MEAN))


def _confirmed_by_numbers(values: Matrix, labels: dict[int, str], is_first_column: bool) -> list[int]:
    """Return the positions of the labelled rows that really seem to be summaries.

    "Total" can be a company and "Average" a grade, so all but the clearest labels need support from the values.
    """
    rows = np.array(list(labels))
    counts = Counter(labels.values())
    others = np.delete(values, rows, axis=0)
    summarising = Counter(labels[i] for i in rows[_summarises_neighbours(values, rows)].tolist())

    def is_confirmed(label: str, first_row: int) -> bool:
        if counts[label] > max(2, len(values) / 2):  # such a common label describes the data itself
            return False
        if _SUBTOTAL.fullmatch(label) or label.lower() in words.TOTALS or summarising[label] >= counts[label] / 2:
            return True
        if counts[label] > 2:
            return False
        return (is_first_column and is_summary(label)) or _stands_out(values[first_row], others, label)

    first_rows = {label: i for i, label in reversed(labels.items())}
    confirmed = {label for label, i in first_rows.items() if is_confirmed(label, i)}
    return [i for i, label in labels.items() if label in confirmed]


def _summarises_neighbours(values: Matrix, rows: Indices) -> Mask:
    """Return whether each of `rows` is the sum or the mean of some of the other rows.

    Three sets of rows are tried: the consecutive rows above it, the consecutive rows below it, and all the other rows.
    """
    sums = _sums_between(values, rows)
    counts = _sums_between(np.isfinite(values).astype(float), rows)
    above = (sums[:-1], counts[:-1])
    below = (sums[1:], counts[1:])
    everywhere = (sums.sum(axis=0), counts.sum(axis=0, keepdims=True))
    rounding = _rounding_error(values[rows])
    matches = np.zeros(len(rows), dtype=bool)
    for total, count in (above, below, everywhere):
        is_sum = rows_agree(values[rows], total)
        is_mean = rows_agree(values[rows], total / np.maximum(count, 1), atol=rounding)
        matches |= (count > 1).any(axis=1) & (is_sum | is_mean)
    return matches


def _sums_between(values: Matrix, rows: Indices) -> Matrix:
    """Return the column sums above the first of `rows`, between each pair of them, and below the last."""
    running = np.vstack([np.zeros(values.shape[1]), np.nancumsum(values, axis=0)])
    starts = np.append(0, rows + 1)
    ends = np.append(rows, len(values))
    return np.asarray(running[ends] - running[starts])


def _rounding_error(values: Matrix) -> Matrix:
    """Return half a unit in the last decimal place of each value, or 0 for a value with many decimals."""
    errors = np.zeros(values.shape)
    clipped = np.clip(values, -MAX_SQUARABLE, MAX_SQUARABLE)  # rounding a huge value would overflow
    for decimals in range(MAX_ROUNDED_DECIMALS, -1, -1):
        errors[np.round(clipped, decimals) == clipped] = 0.5 * 10.0**-decimals
    return errors


def _stands_out(row: Vector, others: Matrix, label: str) -> bool:
    """Return whether, in most columns, the row's value is what its label implies.

    A total is larger in magnitude than the other values. A statistic with a short name lies at or beyond their minimum
    or maximum, or is close to their standard deviation.
    """
    if len(others) < MIN_OTHER_ROWS:
        return False
    low = np.fmin.reduce(others)
    high = np.fmax.reduce(others)
    if _SHORT_STATISTIC.fullmatch(label):
        deviation = np.ma.masked_invalid(others).std(axis=0, ddof=1).filled(np.nan)
        is_common_zero = (row == 0) & (low == 0)  # most cells of a count table are zero
        is_extreme = ((row <= low) & ~is_common_zero) | (row >= high)
        is_unusual = is_extreme | (np.abs(row - deviation) <= DEVIATION_TOLERANCE * deviation)
    else:
        is_unusual = (np.abs(row) > np.maximum(high, -low)) & bool(_WITH_TOTAL.fullmatch(label))
    is_informative = np.isfinite(row) & (low < high)
    return bool(is_unusual[is_informative].sum() > MIN_UNUSUAL_SHARE * is_informative.sum())


def _rows_of_codes(values: Matrix, labels: Sequence[str]) -> list[int]:
    """Return the positions of any top rows that hold codes, such as transformation codes above dated time series."""
    top_rows = [i for i, label in enumerate(labels[:MAX_CODE_ROWS]) if label.strip() and not LIKE_A_DATE.match(label)]
    below = slice(len(top_rows), len(top_rows) + DATED_ROWS)
    if not top_rows or len(labels) < len(top_rows) + MIN_OTHER_ROWS or not values.size:
        return []
    if not all(map(LIKE_A_DATE.match, labels[below])):
        return []
    data = np.where(np.isfinite(values[below]), values[below], 0)
    is_measured = ((data % 1 != 0) | (np.abs(data) > MAX_CODE_LIKE_VALUE)).any(axis=0)
    are_codes = np.isin(values[top_rows], CODE_VALUES) | np.isnan(values[top_rows])
    return [i for i, row in zip(top_rows, are_codes, strict=True) if row.all() and is_measured.mean() >= 0.5]
