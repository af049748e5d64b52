"""The levels of a categorical column: which cells count as the same level, and which count as missing."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

import numpy as np

from pca_cli.core.arrays import Indices, Vector

MISSING_WORDS = ("", "na", "n/a", "nan", "null", "?", "#n/a")  # in lower case
NO_LEVEL = -1  # the code of a cell that is missing or has an unknown level

# A comma before exactly three digits may separate thousands, so it is not taken for a decimal comma.
_DECIMAL_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.(\d*)|,(?!\d{3}$)(\d*))")
# An abbreviation such as EU or APAC, but not a common word in capitals.
_CAPITAL_CODE = re.compile(r"(?!YES$|NO$|TRUE$|FALSE$|MALE$|LOW$|HIGH$)[A-Z]{2,5}")


class ColumnCells(Protocol):
    """One column of a block of rows."""

    @property
    def distinct(self) -> Sequence[str]:
        """The distinct values of the column, as text."""

    @property
    def codes(self) -> Indices:
        """The position of each row's cell in `distinct`."""

    @property
    def numbers(self) -> Vector:
        """Each row's number. A missing value is NaN, and a cell that is not a number is infinite."""

    def text_at(self, row: int) -> str: ...


def spelling(cell: str, from_format_3: bool = False) -> str:
    """Return the standard spelling of a level, so that different spellings of one value compare equal.

    1.0 becomes 1, TRUE becomes True, and a time of midnight becomes its date. Outer spaces are removed, and accents
    are normalised. Models of format 3 and earlier lacked the rules for True, False and midnight, and also read 1.10
    as 1.1. `from_format_3` selects those older rules.
    """
    text = unicodedata.normalize("NFC", cell.strip())
    number = _DECIMAL_NUMBER.fullmatch(text)
    if number:
        decimals = number[2] or number[3] or ""
        if not decimals.strip("0"):
            return number[1]
        return f"{number[1]}.{decimals.rstrip('0') if from_format_3 else decimals}"
    if from_format_3:
        return text
    return text.capitalize() if text.lower() in ("true", "false") else text.removesuffix(" 00:00:00")


def is_missing_word(text: str) -> bool:
    """Return True for a usual word for a missing value, in any letter case. The exception is Na, which is sodium."""
    return text != "Na" and text.lower() in MISSING_WORDS


def is_missing(level: str, missing_markers: Collection[str]) -> bool:
    """Return True if a level marks a missing value. NA in capitals does so only if it is in `missing_markers`."""
    return level in missing_markers or (level != "NA" and is_missing_word(level))


def is_na_a_level(cells: Iterable[str]) -> bool:
    """Return True if NA is a real level in a column with these cells, as it is among regions such as EU and APAC."""
    cells = list(cells)
    # Most columns have no such codes, and this test is faster than standardising every spelling.
    if not any(map(_CAPITAL_CODE.fullmatch, map(str.strip, cells))):
        return False
    levels = {level for level in map(spelling, cells) if not is_missing_word(level)}
    codes = sum(bool(_CAPITAL_CODE.fullmatch(level)) for level in levels)
    return codes >= max(len(levels) / 2, 1)


def factorize(
    cells: ColumnCells, missing_markers: Collection[str], from_format_3: bool = False
) -> tuple[Indices, list[str]]:
    """Return each row's code (n), and the levels in order of appearance.

    A code is a position among the levels, or NO_LEVEL for a missing value.
    """
    positions: dict[str, int] = {}
    spellings = (spelling(cell, from_format_3) for cell in cells.distinct)
    distinct_codes = [
        NO_LEVEL if is_missing(level, missing_markers) else positions.setdefault(level, len(positions))
        for level in spellings
    ]
    return np.array(distinct_codes, np.intp)[cells.codes], list(positions)


def level_codes(cells: ColumnCells, levels: Sequence[str], from_format_3: bool = False) -> Indices:
    """Return the position of each row's cell among the known `levels` (n), or NO_LEVEL if it is not among them."""
    exact = {level: j for j, level in enumerate(levels)}
    by_spelling = {spelling(level, from_format_3): j for j, level in enumerate(levels)}
    distinct_codes = [
        exact.get(cell.strip(), by_spelling.get(spelling(cell, from_format_3), NO_LEVEL)) for cell in cells.distinct
    ]
    return np.array(distinct_codes, np.intp)[cells.codes]
