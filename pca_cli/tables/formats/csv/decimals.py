"""Settling whether a file's decimal mark is the point or the comma."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.settings import DecimalMark
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.formats.csv.records import Dialect, Record
from pca_cli.wording import quoted

WITNESSES = 200  # cells of each kind to look at
_HUNDREDS = re.compile(r"\s*-?[1-9]\d\d\s*")
_DOLLARS = re.compile(r"(?<!R)[$£]\s*\d+,")


def decimal_mark(
    rows: Sequence[Record],
    columns: Sequence[int],
    names: Sequence[str],
    dialect: Dialect,
    origin: Origin,
    doubtful: Sequence[int],
) -> DecimalMark | None:
    """The mark that the cells in `columns` bear out, or None if they say nothing.

    In the columns `doubtful`, rows elsewhere have shown that a point may separate thousands.
    """
    places = [place for mark in ",." for place in islice(_places_of(mark, rows, columns), WITNESSES)]
    cells = [row.cells[j] for row, j in places]
    mark = best_borne_out(cells)
    if mark:
        return mark
    for (row, j), cell, either in zip(places, cells, np.logical_and(*_readable(cells)), strict=True):
        if either and ("," in cell or j in doubtful or has_hundreds(rows, j, dialect)):
            raise PcaError(
                f"{origin.place(row.line, names[j])}: {quoted(cell)} could have a decimal mark or a thousands "
                "separator, and no other cell settles it. Give the decimal mark: --decimal . or --decimal ,"
            )
    return None


def _places_of(mark: str, rows: Sequence[Record], columns: Sequence[int]) -> Iterator[tuple[Record, int]]:
    return ((row, j) for row in rows if mark in "".join(row.cells) for j in columns if mark in row.cells[j])


def has_hundreds(rows: Sequence[Record], column: int, dialect: Dialect) -> bool:
    """1.234 is ordinary, unless 987 stands in its column and commas do not separate the cells."""
    return dialect.delimiter != "," and any(_HUNDREDS.fullmatch(row.cells[column]) for row in rows)


def best_borne_out(cells: Sequence[str]) -> DecimalMark | None:
    by_point, by_comma = _readable(cells)
    dollars = np.array([bool(_DOLLARS.search(cell)) for cell in cells], dtype=bool)
    for_point = (by_point & (dollars | ~by_comma)).sum()
    for_comma = (by_comma & ~by_point).sum()
    if not for_point and not for_comma:
        return None
    return "." if for_point >= for_comma else ","


def _readable(cells: Sequence[str]) -> tuple[Mask, Mask]:
    """Which cells are numbers with a decimal point, and which with a decimal comma."""
    return np.isfinite(NumberFormat(".").read(cells)), np.isfinite(NumberFormat(",").read(cells))
