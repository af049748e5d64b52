"""A table of results in two forms: exact values for programs, and formatted text for people."""

import math
from collections.abc import Iterable, Sequence

from pca_cli.values import Value

Cell = str | int | float | bool | None

# Numbers that need more digits than these, after or before the point, are shown in scientific notation.
MAX_DECIMALS = 8
MAX_INTEGER_DIGITS = 12


class Display(Value):
    """A table of formatted text. The columns in `words` are aligned left, and the others hold numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    note: str = ""
    bars: Sequence[float] = ()  # the length of each row's bar, from 0 to 1
    footer_start: int | None = None  # the first row of the footer, which has a rule above it
    bold: frozenset[tuple[int, int]] = frozenset()  # the row and column of each number that LaTeX sets in bold
    bold_note: str = ""  # what bold means, which is added to the note only where bold is shown


class ResultTable(Value):
    """A table of exact values for programs, with its formatted version for people in `display`."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    display: Display


def aligned_format(values: Iterable[float], digits: int = 4, resolve_smallest: bool = False) -> str:
    """Return a format specification that lines up the decimal points of `values`.

    The largest value gets at least `digits` significant digits. With `resolve_smallest`, the smallest gets at least
    three. Without it, every value gets at least three decimals.
    """
    exponents = [math.floor(math.log10(abs(value))) for value in values if value and math.isfinite(value)] or [0]
    decimals_for_largest = digits - 1 - max(exponents)
    min_decimals = 2 - min(exponents) if resolve_smallest else 3
    decimals = max(decimals_for_largest, min_decimals, 0)
    if decimals <= MAX_DECIMALS and max(exponents) < MAX_INTEGER_DIGITS:
        return f"z.{decimals}f"
    return f"z.{digits - 1}e"


def format_p_value(p: float, digits: int = 3, with_sign: bool = False) -> str:
    """Format a p value, as in "0.042" or "< 0.001". With `with_sign`, the first of those is "= 0.042"."""
    smallest = 10.0**-digits
    if p < smallest:
        return f"< {smallest:.{digits}f}"
    sign = "= " if with_sign else ""
    return f"{sign}{p:.{digits}f}"
