"""The flags that statistical agencies put after a value, as in `4.9 p` (provisional) or `: c` (confidential)."""

import re

# These units are spelled with the letters of flags, and must not be dropped.
_UNITS = "beds?|bn|cc|cups?|eur|fps|in|ns|pcs?|ppb|psi|sec|usd?"
_LETTERS = rf"(?!(?:{_UNITS})$)[bcdefinprsuz]{{1,4}}"  # Eurostat's
_NUMBER = r"[-+]?\d(?:[\d.,' ]{0,40}\d)?(?:[eE][-+]?\d+)?%?"
_FLAG = rf" +{_LETTERS}| ?(?:\*{{1,3}}|[†‡]|\([a-z]{{1,3}}\))"
_FLAGGED_NUMBER = re.compile(rf"({_NUMBER})(?:{_FLAG})")
_SUFFIXED_NUMBER = re.compile(rf"{_NUMBER}(?:{_FLAG}| [a-z]{{1,3}})")
_FLAGGED_GAP = re.compile(r"(:|\.{2,3}|…) *(?:[a-z]{1,4}|[a-z]{0,3}@[A-Z]|\([a-z]{1,3}\))")
_UNIT_OR_LABEL = re.compile(r"\d.*(?: [cdinrsz]|[*†‡)])")  # such as 5 d for days, or 4* for a hotel


def without_flag(cell: str) -> str | None:
    """The number or the missing-value marker before a flag, or None if the cell has no flag."""
    flagged = _FLAGGED_NUMBER.fullmatch(cell) or _FLAGGED_GAP.fullmatch(cell)
    return flagged[1] if flagged else None


def has_flag_or_unit(cell: str) -> bool:
    """Whether the cell is a number that is followed by a flag, or by a short word such as kg."""
    return bool(_SUFFIXED_NUMBER.fullmatch(cell.strip()))


def may_have_unit(cell: str) -> bool:
    """Whether what follows the number could be a flag, but also a unit."""
    return without_flag(cell) is not None and not is_surely_flagged(cell)


def is_surely_flagged(cell: str) -> bool:
    """Whether a column of nothing but such cells would still be one of numbers."""
    return without_flag(cell) is not None and not _UNIT_OR_LABEL.fullmatch(cell.lstrip("-+"))
