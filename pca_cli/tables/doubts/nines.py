"""Codes for a missing value, such as -999, standing among the numbers."""

from collections.abc import Iterator, Sequence

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, Vector
from pca_cli.tables.blocks import Block, Place, as_text
from pca_cli.tables.doubts.doubt import Doubt
from pca_cli.values import Value, added
from pca_cli.wording import counted, listed, quoted

_NINES = [float(f"{'9' * whole}.{'9' * fraction}") for whole in range(2, 11) for fraction in range(6)]
CODES = np.sort([*_NINES, *np.negative(_NINES), -9, -9.9, -9.99, -9.999, -999.25, -32768, -32767])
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
        starts_with_code = _is_code(low)
        ends_with_code = _is_code(high)
        columns = np.flatnonzero(starts_with_code | ends_with_code)
        if not len(columns):
            return cls(low, high, {})
        ends = np.where(ends_with_code, high, low)
        # A code with other values close by is an ordinary value, whatever the other blocks hold.
        distances = np.abs(block.values[:, columns] - ends[columns])
        is_ordinary = ((distances > 2) & (distances < np.abs(ends[columns]) / 10)).any(axis=0)
        columns = columns[~is_ordinary | (starts_with_code[columns] & (low[columns] != ends[columns]))]
        values = block.values[:, columns]
        is_code = _is_code(values)
        others = np.where(is_code | np.isin(values, _COMPANIONS), np.nan, values)
        low[columns] = np.fmin.reduce(others, initial=np.inf)
        high[columns] = np.fmax.reduce(others, initial=-np.inf)
        codes = {}
        for code in np.unique(values[is_code]).tolist():
            cells = values == code
            for j, first, count in zip(columns.tolist(), cells.argmax(axis=0), cells.sum(axis=0).tolist(), strict=True):
                if count:
                    codes[j, code] = Sighting(block.place(first, block.columns[j]), count)
        return cls(low, high, codes)

    def __add__(self, later: "Extremes") -> "Extremes":
        return Extremes(
            np.minimum(self.low, later.low), np.maximum(self.high, later.high), added(self.codes, later.codes)
        )

    def doubts(self, columns: Sequence[str], rows: int, usual: tuple[Vector, Vector] | None = None) -> Iterator[Doubt]:
        """`usual` is the range of a model's rows, which tells more than a few new ones can."""
        low = self.low
        high = self.high
        if usual is not None:
            low = np.fmin(low, usual[0])
            high = np.fmax(high, usual[1])
            rows = rows + 100
        far: dict[float, dict[int, Sighting]] = {}
        for (j, code), sighting in self.codes.items():
            if _is_far(code, low[j], high[j], rows - sighting.count):
                far.setdefault(code, {})[j] = sighting
        for code, sightings in far.items():
            # Among thousands of columns of counts, some end at 99 by chance.
            by_chance = np.count_nonzero(np.abs((high if code > 0 else low) / code - 1) < 0.3) / max(0.6 * abs(code), 1)
            cells = sum(one.count for one in sightings.values())
            if cells > 2 * by_chance + 3 * np.sqrt(by_chance):
                (j, sighting), *others = sightings.items()
                rest = f"; its other values lie from {low[j]:.6g} to {high[j]:.6g}" if low[j] <= high[j] else ""
                also = f", also in {listed(quoted(columns[other]) for other, _ in others)}" if others else ""
                seen = f"{sighting.first}: {as_text(code)} looks like a code for a missing value{rest}"
                remedy = f"Mark it as missing with --na={as_text(code)}"
                yield Doubt("nines", f"{seen}. It is in {counted(cells, 'cell')}{also}", remedy)


def _is_code(values: Matrix) -> Mask:
    return np.asarray(CODES.take(CODES.searchsorted(values), mode="clip") == values)


def _is_far(code: float, low: float, high: float, others: int) -> bool:
    if low > high:  # there is nothing else in the column
        return code <= -99 or code >= 999
    if code < 0 <= low and (code <= -99 or others >= 20):
        return True
    if abs(code) < 99 or (others < 20 and (0 < code < low or high < code < 0)):
        return False
    # Few values say little about their range.
    return bool(max(code - high, low - code) > max(high - low, abs(code) / 10) * max(1, 12 / max(others, 3)))
