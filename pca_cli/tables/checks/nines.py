"""Codes for a missing value, such as -999, standing among the numbers."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, Vector
from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.columns.answers import is_no_answer
from pca_cli.tables.schema import Declared
from pca_cli.values import Value, added
from pca_cli.wording import counted, listed, option, quoted

_NINES = [float(f"{'9' * whole}.{'9' * fraction}") for whole in range(2, 11) for fraction in range(6)]
_WRITTEN = [*_NINES, *(-code for code in _NINES), -9.0, -9.9, -9.99, -9.999, -999.25, -32768.0, -32767.0]
# Each code by its value, which differs if it was stored in single precision.
_CODE_OF = {float(np.float32(code)): code for code in _WRITTEN if np.float32(code) % 10} | {
    code: code for code in _WRITTEN
}
_VALUES = np.sort(list(_CODE_OF))
# Surveys put "refused" and "don't know" just beside 99.
_COMPANIONS = np.array([sign * (10.0**digits - less) for sign in (1, -1) for digits in range(2, 7) for less in (2, 3)])


class Sighting(Value):
    first: Place
    count: int

    def __add__(self, later: "Sighting") -> "Sighting":
        return Sighting(self.first, self.count + later.count)


class Extremes(Value):
    """Each column's range without the codes at its ends, and those codes by column and value."""

    low: Vector
    high: Vector
    codes: dict[tuple[int, float], Sighting]

    @classmethod
    def of(cls, block: Block) -> "Extremes":
        low = block.lowest.copy()
        high = block.highest.copy()
        columns = _columns_with_codes(block)
        if not columns:
            return cls(low, high, {})
        values = block.values[:, columns]
        is_code = _is_code(values)
        others = np.where(is_code | np.isin(values, _COMPANIONS), np.nan, values)
        low[columns] = np.fmin.reduce(others, initial=np.inf)
        high[columns] = np.fmax.reduce(others, initial=-np.inf)
        codes = {}
        for value in np.unique(values[is_code]).tolist():
            cells = values == value
            for j, first, count in zip(columns, cells.argmax(axis=0), cells.sum(axis=0).tolist(), strict=True):
                if count:
                    # In a column of doubles, only the exact value would work in --na.
                    code = _CODE_OF[value] if block.columns[j] in block.single else value
                    codes[j, code] = Sighting(block.place(first, block.columns[j]), count)
        return cls(low, high, codes)

    def __add__(self, later: "Extremes") -> "Extremes":
        low = np.minimum(self.low, later.low)
        high = np.maximum(self.high, later.high)
        return Extremes(low, high, added(self.codes, later.codes))


def check_missing_codes(evidence: PassEvidence) -> Iterator[FailedCheck]:
    extremes = evidence.notes[Extremes]
    low = extremes.low
    high = extremes.high
    rows = evidence.rows
    if evidence.usual_range is not None and extremes.codes:
        low = np.fmin(low, evidence.usual_range[0])
        high = np.fmax(high, evidence.usual_range[1])
        rows += 100
    far: dict[float, dict[int, Sighting]] = defaultdict(dict)
    for (j, code), sighting in extremes.codes.items():
        has_label = code in no_answer_labels(evidence.table.schema[sighting.first.column or ""])
        if not has_label and _is_far(code, low[j], high[j], rows - sighting.count):
            far[code][j] = sighting
    for code, by_column in far.items():
        cells = sum(sighting.count for sighting in by_column.values())
        if cells <= _cells_by_chance(code, high if code > 0 else low):
            continue
        (j, sighting), *others = by_column.items()
        seen = f"{sighting.first}: {as_text(code)} looks like a code for a missing value"
        if low[j] <= high[j]:
            seen += f"; its other values lie from {low[j]:.6g} to {high[j]:.6g}"
        seen += f". It is in {counted(cells, 'cell')}"
        if others:
            seen += f", also in {listed(quoted(other.first.column or '') for _, other in others)}"
        yield FailedCheck("nines", seen, f"Mark it as missing with {option('na', as_text(code), separator='=')}")


def no_answer_labels(declared: Declared) -> dict[float, str]:
    """A column's value labels that stand for no answer, by their codes. `labelled_codes.py` judges those."""
    labels = {code: label for code, label in declared.value_labels.items() if is_no_answer(label)}
    codes = PLAIN.read(list(labels)).tolist() if labels else []
    return {code: label for code, label in zip(codes, labels.values(), strict=True) if np.isfinite(code)}


def _columns_with_codes(block: Block) -> list[int]:
    starts_with_code = _is_code(block.lowest)
    ends_with_code = _is_code(block.highest)
    columns = np.flatnonzero(starts_with_code | ends_with_code)
    if not len(columns):
        return []
    # A code with other values close by is an ordinary value, whatever the other blocks hold.
    codes = np.where(ends_with_code, block.highest, block.lowest)[columns]
    distances = np.abs(block.values[:, columns] - codes)
    is_ordinary = ((distances > 2) & (distances < np.abs(codes) / 10)).any(axis=0)
    has_another_code = starts_with_code[columns] & (block.lowest[columns] != codes)
    return list(columns[~is_ordinary | has_another_code].tolist())


def _is_code(values: Matrix) -> Mask:
    return np.asarray(_VALUES.take(_VALUES.searchsorted(values), mode="clip") == values)


def _is_far(code: float, low: float, high: float, others: int) -> bool:
    """`low` and `high` are the ends of the column's other values, of which there are so many."""
    if low > high:  # there is nothing else in the column
        return code <= -99 or code >= 999
    is_only_negative = code < 0 and low >= 0
    if is_only_negative and (code <= -99 or others >= 20):
        return True
    is_nearer_zero = 0 < code < low or high < code < 0
    if abs(code) < 99 or (others < 20 and is_nearer_zero):
        return False
    distance = max(code - high, low - code)
    caution = max(1, 12 / max(others, 3))  # few values say little about their range
    return bool(distance > caution * max(high - low, abs(code) / 10))


def _cells_by_chance(code: float, ends: Vector) -> float:
    """Among thousands of columns of counts, some end at 99 by chance. This many would be no surprise."""
    expected = np.count_nonzero(np.abs(ends / code - 1) < 0.3) / max(0.6 * abs(code), 1)
    return float(2 * expected + 3 * np.sqrt(expected))
