"""Settling whether a file's decimal mark is the point or the comma."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from pca_cli.settings.reading import DecimalMark
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.marks import WITNESSES, are_ambiguous, supported_mark, unsettled_mark
from pca_cli.tables.formats.csv.records import Dialect, Record

_HUNDREDS = re.compile(r"\s*-?[1-9]\d\d\s*")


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
    mark = supported_mark(cells)
    if mark:
        return mark
    for (row, j), cell, is_ambiguous in zip(places, cells, are_ambiguous(cells), strict=True):
        if is_ambiguous and ("," in cell or j in doubtful or has_hundreds(rows, j, dialect)):
            raise unsettled_mark(origin.place(row.line, names[j]), cell)
    return None


def has_hundreds(rows: Sequence[Record], column: int, dialect: Dialect) -> bool:
    """1.234 is ordinary, unless 987 stands in its column and commas do not separate the cells."""
    return dialect.delimiter != "," and any(_HUNDREDS.fullmatch(row.cells[column]) for row in rows)


def _places_of(mark: str, rows: Sequence[Record], columns: Sequence[int]) -> Iterator[tuple[Record, int]]:
    for row in rows:
        if mark in "".join(row.cells):
            yield from ((row, j) for j in columns if mark in row.cells[j])
