"""Infer from a sample of cells whether the decimal mark is a point or a comma."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.settings.reading import DecimalMark
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.wording import option, quoted

DECIMAL_SAMPLE_CELLS = 200  # the number of cells with a point or a comma that are sampled as evidence
_DOLLARS = re.compile(r"(?<!R)[$£]\s*\d+,")  # in dollars and pounds, but not in reais, a comma separates thousands


def supported_mark(cells: Sequence[str]) -> DecimalMark | None:
    """Return the decimal mark that more of the cells require, or None if no cell favours either."""
    by_point, by_comma = _readable_by_mark(cells)
    is_dollars = np.array([bool(_DOLLARS.search(cell)) for cell in cells], dtype=bool)
    point_votes = (by_point & (is_dollars | ~by_comma)).sum()
    comma_votes = (by_comma & ~by_point).sum()
    if not point_votes and not comma_votes:
        return None
    return "." if point_votes >= comma_votes else ","


def are_ambiguous(cells: Sequence[str]) -> Mask:
    """Return a mask of the cells that are numbers under both decimal marks, such as 1.250."""
    return np.asarray(np.logical_and(*_readable_by_mark(cells)))


def ambiguous_mark_error(place: str, cell: str) -> PcaError:
    """Return the error for an ambiguous cell, when no other cell shows which decimal mark is meant."""
    return PcaError(
        f"{place}: {quoted(cell)} could have a decimal mark or a thousands separator, and no other cell shows which. "
        f"Give the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}"
    )


def decimal_mark_of(columns: Mapping[str, Sequence[str]], table: str, expects_comma: bool) -> DecimalMark | None:
    """Infer the decimal mark of the text columns in a table whose other columns have stored types.

    Return None if no cell shows the mark. With `expects_comma`, an ambiguous cell is then an error.
    """
    with_marks = {
        name: [cell for cell in cells if "." in cell or "," in cell][:DECIMAL_SAMPLE_CELLS]
        for name, cells in columns.items()
    }
    mark = supported_mark([cell for cells in with_marks.values() for cell in cells])
    if mark or not expects_comma:
        return mark
    for name, cells in with_marks.items():
        ambiguous = np.flatnonzero(are_ambiguous(cells))
        if len(ambiguous):
            raise ambiguous_mark_error(f"{table}, column {quoted(name)}", cells[ambiguous[0]])
    return None


def _readable_by_mark(cells: Sequence[str]) -> tuple[Mask, Mask]:
    """Return two masks: the cells that are numbers with a decimal point, and those that are with a decimal comma."""
    by_point = NumberFormat(".", drops_flags=True).read(cells)
    by_comma = NumberFormat(",", drops_flags=True).read(cells)
    return np.isfinite(by_point), np.isfinite(by_comma)
