"""The check `nines`: codes for a missing value, such as -999, that would be analysed as numbers."""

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
from pca_cli.values import Value, add_by_key
from pca_cli.wording import counted, listed, option, quoted

COMPANION_DISTANCE = 2  # surveys code "refused" and "don't know" as 97 and 98, within this distance of 99
MIN_VALUES_FOR_RANGE = 20  # with fewer values, a column's observed range is weak evidence
ASSUMED_MODEL_ROWS = 100  # the range of a model's rows counts as this many more values
RANGE_MARGIN_VALUES = 12  # with fewer values, a code must lie proportionally further outside their range
NEAR_CODE = 0.3  # a column's extreme value is near a code if it is within this share of the code

_NINES = [float(f"{'9' * whole}.{'9' * fraction}") for whole in range(2, 11) for fraction in range(6)]
_CODES = [*_NINES, *(-code for code in _NINES), -9.0, -9.9, -9.99, -9.999, -999.25, -32768.0, -32767.0]
# This maps a stored value to its code. The two can differ if the file used single precision.
_CODE_OF = {float(np.float32(code)): code for code in _CODES if np.float32(code) % 10} | {code: code for code in _CODES}
_STORED_VALUES = np.sort(list(_CODE_OF))
# These are 97, 98, 997, 998 and so on, and their negatives.
_COMPANIONS = np.array([sign * (10.0**digits - step) for sign in (1, -1) for digits in range(2, 7) for step in (2, 3)])


class Sighting(Value):
    """Where a code first occurs in a column, and how many times it occurs."""

    first: Place
    count: int

    def __add__(self, later: "Sighting") -> "Sighting":
        return Sighting(self.first, self.count + later.count)


class Extremes(Value):
    """A note of each column's range, excluding any missing-value codes at either end, and of those codes."""

    low: Vector
    high: Vector
    codes: dict[tuple[int, float], Sighting]  # keyed by column position and code

    @classmethod
    def of(cls, block: Block) -> "Extremes":
        low = block.lowest.copy()
        high = block.highest.copy()
        columns = _columns_with_codes(block)
        if not columns:
            return cls(low, high, {})
        values = block.values[:, columns]
        is_code = _is_code(values)
        other_values = np.where(is_code | np.isin(values, _COMPANIONS), np.nan, values)
        low[columns] = np.fmin.reduce(other_values, initial=np.inf)
        high[columns] = np.fmax.reduce(other_values, initial=-np.inf)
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
        return Extremes(low, high, add_by_key(self.codes, later.codes))


def check_missing_codes(evidence: PassEvidence) -> Iterator[FailedCheck]:
    """Fail for each code that lies far from the other values in its columns, and occurs too often to be chance."""
    extremes = evidence.notes[Extremes]
    low = extremes.low
    high = extremes.high
    rows = evidence.rows
    if evidence.usual_range is not None and extremes.codes:
        low = np.fmin(low, evidence.usual_range[0])
        high = np.fmax(high, evidence.usual_range[1])
        rows += ASSUMED_MODEL_ROWS
    far_codes: dict[float, dict[int, Sighting]] = defaultdict(dict)
    for (j, code), sighting in extremes.codes.items():
        has_label = code in no_answer_labels(evidence.table.schema[sighting.first.column or ""])
        if not has_label and _is_far(code, low[j], high[j], rows - sighting.count):
            far_codes[code][j] = sighting
    for code, by_column in far_codes.items():
        cells = sum(sighting.count for sighting in by_column.values())
        if cells <= _cells_by_chance(code, high if code > 0 else low):
            continue
        (j, sighting), *others = by_column.items()
        problem = f"{sighting.first}: {as_text(code)} looks like a code for a missing value"
        if low[j] <= high[j]:
            problem += f"; its other values lie from {low[j]:.6g} to {high[j]:.6g}"
        problem += f". It occurs in {counted(cells, 'cell')}"
        if others:
            problem += f", in this column and in {listed(quoted(other.first.column or '') for _, other in others)}"
        yield FailedCheck("nines", problem, f"Mark it as missing with {option('na', as_text(code), separator='=')}")


def no_answer_labels(declared: Declared) -> dict[float, str]:
    """Return a column's value labels that mark a non-response, keyed by code. `labelled_codes.py` checks these."""
    labels = {code: label for code, label in declared.value_labels.items() if is_no_answer(label)}
    codes = PLAIN.read(list(labels)).tolist() if labels else []
    return {code: label for code, label in zip(codes, labels.values(), strict=True) if np.isfinite(code)}


def _columns_with_codes(block: Block) -> list[int]:
    """Return the positions of the columns whose minimum or maximum may be a missing-value code."""
    starts_with_code = _is_code(block.lowest)
    ends_with_code = _is_code(block.highest)
    columns = np.flatnonzero(starts_with_code | ends_with_code)
    if not len(columns):
        return []
    # A code with other values close by is an ordinary value, whatever the other blocks hold.
    codes = np.where(ends_with_code, block.highest, block.lowest)[columns]
    distances = np.abs(block.values[:, columns] - codes)
    is_ordinary = ((distances > COMPANION_DISTANCE) & (distances < np.abs(codes) / 10)).any(axis=0)
    has_another_code = starts_with_code[columns] & (block.lowest[columns] != codes)
    return list(columns[~is_ordinary | has_another_code].tolist())


def _is_code(values: Matrix) -> Mask:
    return np.asarray(_STORED_VALUES.take(_STORED_VALUES.searchsorted(values), mode="clip") == values)


def _is_far(code: float, low: float, high: float, n_others: int) -> bool:
    """Return whether `code` is implausibly far from the column's `n_others` other values, from `low` to `high`."""
    if low > high:  # there is nothing else in the column
        return code <= -99 or code >= 999
    is_only_negative = code < 0 and low >= 0
    if is_only_negative and (code <= -99 or n_others >= MIN_VALUES_FOR_RANGE):
        return True
    is_nearer_zero = 0 < code < low or high < code < 0
    if abs(code) < 99 or (n_others < MIN_VALUES_FOR_RANGE and is_nearer_zero):
        return False
    distance = max(code - high, low - code)
    margin = max(1, RANGE_MARGIN_VALUES / max(n_others, 3))  # a small sample underestimates the range
    return bool(distance > margin * max(high - low, abs(code) / 10))


def _cells_by_chance(code: float, ends: Vector) -> float:
    """Return how many cells could plausibly equal `code` by chance, given each column's extreme value in `ends`.

    Among thousands of columns of counts, some have a maximum of exactly 99. The expected number is estimated from the
    columns whose extreme is near the code. The result is twice that, plus three Poisson standard deviations.
    """
    columns_near_code = np.count_nonzero(np.abs(ends / code - 1) < NEAR_CODE)
    integers_near_code = max(2 * NEAR_CODE * abs(code), 1)
    expected = columns_near_code / integers_near_code
    return float(2 * expected + 3 * np.sqrt(expected))
