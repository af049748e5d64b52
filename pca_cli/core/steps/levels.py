"""The levels of a column of groups: which cells are the same level, and which are missing."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

import numpy as np

from pca_cli.core.arrays import Indices, Vector

MISSING_WORDS = ("", "na", "n/a", "nan", "null", "?", "#n/a")
NO_LEVEL = -1

_DECIMAL_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.(\d*)|,(?!\d{3}$)(\d*))")
_CAPITAL_CODE = re.compile(r"(?!YES$|NO$|TRUE$|FALSE$|MALE$|LOW$|HIGH$)[A-Z]{2,5}")


class ColumnCells(Protocol):
    """One column of a block of rows."""

    @property
    def distinct(self) -> Sequence[str]:
        """The different cells, as text."""

    @property
    def codes(self) -> Indices:
        """The position of each row's cell in `distinct`."""

    @property
    def numbers(self) -> Vector:
        """Each row's number. A missing value is NaN, and a cell that is not a number is infinite."""

    def text_at(self, row: int) -> str: ...


def spelling(cell: str, from_format_3: bool = False) -> str:
    """The standard spelling of a level.

    1.0 is 1, TRUE is True, and midnight is its date. Outer spaces and the encoding of accents do not count.
    Models of format 3 and earlier knew only the rules for numbers and spaces, and took 1.10 for 1.1 too.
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


def is_missing(level: str, gaps: Collection[str]) -> bool:
    """Whether a level stands for a missing value. NA does so only in a column that has it among its `gaps`."""
    return level in gaps or (level != "NA" and level.lower() in MISSING_WORDS)


def is_na_a_level(cells: Iterable[str]) -> bool:
    """Whether NA would be a level beside these cells. Among codes such as EU and APAC, it is a region too."""
    cells = list(cells)
    if not any(map(_CAPITAL_CODE.fullmatch, map(str.strip, cells))):  # as in most columns, which spares the spelling
        return False
    levels = {level for level in map(spelling, cells) if level.lower() not in MISSING_WORDS}
    codes = sum(bool(_CAPITAL_CODE.fullmatch(level)) for level in levels)
    return codes >= max(len(levels) / 2, 1)


def factorize(cells: ColumnCells, gaps: Collection[str], from_format_3: bool = False) -> tuple[Indices, list[str]]:
    """Each row's level as a position, or NO_LEVEL if it is missing; and the levels in order of appearance."""
    positions: dict[str, int] = {}
    spellings = (spelling(cell, from_format_3) for cell in cells.distinct)
    found = [NO_LEVEL if is_missing(one, gaps) else positions.setdefault(one, len(positions)) for one in spellings]
    return np.array(found, np.intp)[cells.codes], list(positions)


def level_codes(cells: ColumnCells, levels: Sequence[str], from_format_3: bool = False) -> Indices:
    """The position of each row's cell among known levels, or NO_LEVEL."""
    exact = {level: j for j, level in enumerate(levels)}
    by_spelling = {spelling(level, from_format_3): j for j, level in enumerate(levels)}
    found = [
        exact.get(cell.strip(), by_spelling.get(spelling(cell, from_format_3), NO_LEVEL)) for cell in cells.distinct
    ]
    return np.array(found, np.intp)[cells.codes]
