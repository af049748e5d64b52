"""Recognise the flags that statistical agencies put after a value.

Examples are `4.9 p` (provisional) and `: c` (missing because it is confidential).
"""

import re

# These units are spelled with the letters of flags, and must not be dropped.
_UNITS = "beds?|bn|cc|cups?|eur|fps|in|ns|pcs?|ppb|psi|sec|usd?"
_FLAG_LETTERS = rf"(?!(?:{_UNITS})$)[bcdefinprsuz]{{1,4}}"  # the letters that Eurostat uses
_NUMBER = r"[-+]?\d(?:[\d.,' ]{0,40}\d)?(?:[eE][-+]?\d+)?%?"
_FLAG = rf" +{_FLAG_LETTERS}| ?(?:\*{{1,3}}|[†‡]|\([a-z]{{1,3}}\))"
_FLAGGED_NUMBER = re.compile(rf"({_NUMBER})(?:{_FLAG})")
# Eurostat writes 0 bn for a zero with the flags b and n. It is safe to read, because 0 billion is also 0.
_FLAGGED_ZERO = re.compile(r"(0(?:[.,]0+)?) +bn")
_SUFFIXED_NUMBER = re.compile(rf"{_NUMBER}(?:{_FLAG}| [a-z]{{1,3}})")
_FLAGGED_MISSING = re.compile(r"(:|\.{2,3}|…) *(?:[a-z]{1,4}|[a-z]{0,3}@[A-Z]|\([a-z]{1,3}\))")
_UNIT_OR_LABEL = re.compile(r"\d.*(?: [cdinrsz]| bn|[*†‡)])")  # such as 5 d for days, 0 bn, or 4* for a hotel


def without_flag(cell: str) -> str | None:
    """Return the number or the missing-value marker before a flag, or None if the cell has no flag."""
    flagged = _FLAGGED_NUMBER.fullmatch(cell) or _FLAGGED_ZERO.fullmatch(cell) or _FLAGGED_MISSING.fullmatch(cell)
    return flagged[1] if flagged else None


def has_flag_or_unit(cell: str) -> bool:
    """Return True if the cell is a number followed by a flag, or by a short word such as kg."""
    return bool(_SUFFIXED_NUMBER.fullmatch(cell.strip()))


def may_have_unit(cell: str) -> bool:
    """Return True if the suffix of the number could be either a flag or a unit, as in `5 d`."""
    return without_flag(cell) is not None and not is_surely_flagged(cell)


def is_surely_flagged(cell: str) -> bool:
    """Return True if the cell has a flag that cannot be a unit or part of a label.

    A column that holds only such cells still counts as numeric.
    """
    return without_flag(cell) is not None and not _UNIT_OR_LABEL.fullmatch(cell.lstrip("-+"))
