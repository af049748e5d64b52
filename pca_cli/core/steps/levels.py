"""The levels of a column of categories: which cells are the same level, and which are gaps."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from pca_cli.core.arrays import Indices

NO_LEVEL = ("", "na", "n/a", "nan", "null", "?", "#n/a")
NOT_SEEN = -1

_TRAILING_ZEROS = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.(\d*?)0*|,(?!\d{3}$)(\d*?)0*)")
_CAPITAL_CODE = re.compile(r"(?!YES$|NO$|TRUE$|FALSE$|MALE$|LOW$|HIGH$)[A-Z]{2,5}")


def spelling(cell: str) -> str:
    """One spelling for each level: 1.0 is 1, and outer spaces and the way an accent is stored do not count."""
    text = unicodedata.normalize("NFC", cell.strip())
    number = _TRAILING_ZEROS.fullmatch(text)
    if not number:
        return text
    fraction = number[2] or number[3]
    return f"{number[1]}.{fraction}" if fraction else number[1]


def level_of(cell: str) -> str | None:
    level = unicodedata.normalize("NFC", cell.strip())
    return None if level.lower() in NO_LEVEL else level


def count_levels(cells: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        counts[spelling(cell)] += count
    return counts


def real_levels(spellings: Collection[str], markers: Collection[str]) -> tuple[str, ...]:
    """Those that are no gaps, in order. Among codes such as EU and APAC, NA is a region too."""
    marked = set(map(spelling, markers))
    levels = [one for one in spellings if level_of(one) and one not in marked]
    codes = sum(bool(_CAPITAL_CODE.fullmatch(level)) for level in levels)
    if "NA" in spellings and "NA" not in marked and codes >= max(len(levels) / 2, 1):
        levels.append("NA")
    return tuple(sorted(levels))


def is_na_a_level(cells: Iterable[str], markers: Collection[str]) -> bool:
    """In a column with these cells, whether or not NA is among them."""
    return "NA" in real_levels({"NA", *map(spelling, cells)}, markers)


def level_codes(cells: Sequence[str], levels: Sequence[str]) -> Indices:
    """The position of each cell among the levels, or NOT_SEEN."""
    positions = {spelling(level): j for j, level in enumerate(levels)}
    exact = {level: j for j, level in enumerate(levels)}
    code_of = {cell: exact.get(cell.strip(), positions.get(spelling(cell), NOT_SEEN)) for cell in set(cells)}
    return np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))
