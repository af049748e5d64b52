"""Deciding whether a file's decimal mark is the point or the comma."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from pca_cli.settings.reading import DecimalMark
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.decimal_marks import DECIMAL_SAMPLE_CELLS, ambiguous_mark_error, are_ambiguous, supported_mark
from pca_cli.tables.formats.csv.records import Dialect, Record

_HUNDREDS = re.compile(r"\s*-?[1-9]\d\d\s*")


def detect_decimal_mark(
    rows: Sequence[Record],
    columns: Sequence[int],
    names: Sequence[str],
    dialect: Dialect,
    origin: Origin,
    ambiguous_columns: Sequence[int],
) -> DecimalMark | None:
    """Return the decimal mark that the cells in `columns` show, or None if they show neither.

    Raise an error if no mark is shown and a cell could well be read either way. `ambiguous_columns` are those in which
    other rows or files suggest that a point may separate thousands.
    """
    positions = [
        position for mark in ",." for position in islice(_cells_containing(mark, rows, columns), DECIMAL_SAMPLE_CELLS)
    ]
    cells = [row.cells[j] for row, j in positions]
    mark = supported_mark(cells)
    if mark:
        return mark
    for (row, j), cell, is_ambiguous in zip(positions, cells, are_ambiguous(cells), strict=True):
        if is_ambiguous and ("," in cell or j in ambiguous_columns or has_hundreds(rows, j, dialect)):
            raise ambiguous_mark_error(origin.place(row.line, names[j]), cell)
    return None


def has_hundreds(rows: Sequence[Record], column: int, dialect: Dialect) -> bool:
    """Return True if the column has a whole number such as 987, in a file that is not comma-separated.

    Only then is a cell such as 1.234 suspected of having a thousands separator.
    """
    return dialect.delimiter != "," and any(_HUNDREDS.fullmatch(row.cells[column]) for row in rows)


def _cells_containing(mark: str, rows: Sequence[Record], columns: Sequence[int]) -> Iterator[tuple[Record, int]]:
    """Yield the row and the column of each cell that contains `mark`."""
    for row in rows:
        if mark in "".join(row.cells):
            yield from ((row, j) for j in columns if mark in row.cells[j])
