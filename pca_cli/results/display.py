"""A table of results, both as programs get it and as people see it."""

import math
from collections.abc import Iterable, Sequence

from pca_cli.values import Value

Cell = str | int | float | bool | None


class Display(Value):
    """A table for people. The columns in `words` are set to the left; the others hold numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    note: str = ""
    bars: Sequence[float] = ()  # for each row, from 0 to 1
    footer_start: int | None = None  # the row above which a journal's table has a rule
    bold: frozenset[tuple[int, int]] = frozenset()  # the row and column of each number that LaTeX sets in bold
    bold_note: str = ""  # what bold means, which is added to the note only where bold is shown


class ResultTable(Value):
    """Exact values for programs, and the same for people."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    display: Display


def aligned(values: Iterable[float], digits: int = 4, each_counts: bool = False) -> str:
    """A format that lines the points up. The largest gets `digits`; with `each_counts`, the smallest gets three."""
    sizes = [math.floor(math.log10(abs(value))) for value in values if value and math.isfinite(value)] or [0]
    decimals = max(digits - 1 - max(sizes), 2 - min(sizes) if each_counts else 3, 0)
    return f"z.{decimals}f" if decimals <= 8 and max(sizes) < 12 else f"z.{digits - 1}e"


def p_as_shown(p: float, digits: int = 3, with_sign: bool = False) -> str:
    smallest = 10.0**-digits
    if p < smallest:
        return f"< {smallest:.{digits}f}"
    sign = "= " if with_sign else ""
    return f"{sign}{p:.{digits}f}"
