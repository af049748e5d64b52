"""A table that is a symmetric matrix, whole or as one triangle, as programs write it and journals print it."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix
from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.tables.blocks import Place, Request
from pca_cli.tables.cells.numbers import holds_numbers
from pca_cli.tables.names import Names, distinct, tidy
from pca_cli.tables.scan import as_list, scan
from pca_cli.tables.table import Pass, Table
from pca_cli.values import Value, replace
from pca_cli.wording import listed, option, quoted

MOST_SPARE = 5  # rows or columns beside the matrix, such as means and deviations
_STARS = re.compile(r"(?<=\d) ?[*†‡]+$")  # of significance
_NUMBER_ALONE = re.compile(r"\(?[xXV]?\d+[.)]?")  # as the name of a column
_NUMBERED_LABEL = re.compile(r"\(?(\d+)[.):]? +(.+)")  # as in "3. Anxiety", which a header has as 3


class Grid(Value):
    """Cells of the file, with NaN for a blank and an infinity for text."""

    names: list[str]
    cells: Any  # as they were typed
    values: Matrix
    places: list[Place]  # of each row

    def take(self, rows: Sequence[int], columns: Sequence[int]) -> "Grid":
        chosen = np.ix_(rows, columns)
        places = [self.places[i] for i in rows]
        return Grid([self.names[j] for j in columns], self.cells[chosen], self.values[chosen], places)

    def error(self, faults: Any, complaint: str) -> PcaError:
        i, j = np.argwhere(faults)[0]
        place = replace(self.places[i], column=self.names[j])
        return PcaError(f"{place}: {complaint.format(cell=quoted(self.cells[i, j]), mirror=quoted(self.cells[j, i]))}")


def read_square(table: Table, run: Pass) -> Grid:
    return _square(_read(table, run), table.name)


def _read(table: Table, run: Pass) -> Grid:
    width = len(table.names)
    require_memory(120 * width * width, f"A matrix of {width:,} variables", "Give the rows, or fewer variables.")
    if table.head_length > width + MOST_SPARE:
        raise _not_square(table.name, f"over {width + MOST_SPARE:,}", width)
    blocks = scan(table, Request((), table.names), lambda block: block, as_list, run).total
    cells = np.vstack([np.array([block.cells[name].texts for name in table.names], dtype=object).T for block in blocks])
    plain = [_STARS.sub("", cell.strip()) for cell in cells.ravel().tolist()]
    values = table.outline.numbers.read(plain).reshape(cells.shape)
    places = [block.place(i) for block in blocks for i in range(len(block))]
    return Grid(list(table.names), np.array(plain, dtype=object).reshape(cells.shape), values, places)


def _square(grid: Grid, file: str) -> Grid:
    """Rows and columns are paired by name where they can be, and otherwise by place."""
    height, width = grid.values.shape
    is_text = ~holds_numbers(grid.values) & np.isinf(grid.values).any(axis=0)
    label_columns = np.flatnonzero(is_text).tolist() or ([0] if width == height + 1 else [])
    columns = [j for j in range(width) if j not in label_columns]
    names = Names([grid.names[j] for j in columns])
    candidates = [list(map(tidy, grid.cells[:, j])) for j in label_columns] or [[""] * height]
    labels = max(candidates, key=lambda cells: sum(_column_of(cell, names) is not None for cell in cells))
    column_of_row = [_column_of(label, names) for label in labels]
    matches = {columns[j]: i for i, j in enumerate(column_of_row) if j is not None}
    is_by_name = len(matches) >= max(2, min(height, len(columns)) - MOST_SPARE)
    if height == len(columns) and len(matches) < height and all(columns[i] == j for j, i in matches.items()):
        is_by_name = False
    if not is_by_name and height != len(columns):
        raise _not_square(file, f"{height:,}", len(columns))
    pairs = sorted(matches.items()) if is_by_name else list(zip(columns, range(height), strict=True))
    rows = [i for _, i in pairs]
    kept = [j for j, _ in pairs]
    spare = [labels[i] for i in range(height) if i not in rows] + [grid.names[j] for j in columns if j not in kept]
    if spare:
        log.warning(f"Left out, as they are not both a row and a column of the matrix: {listed(spare)}.")
    square = grid.take(rows, kept)
    row_labels = [labels[i] for i in rows]
    if all(map(_NUMBER_ALONE.fullmatch, square.names)) and all(row_labels):
        return replace(square, names=distinct(list(map(_wording, row_labels))))
    return square


def _column_of(label: str, names: Names) -> int | None:
    numbered = _NUMBERED_LABEL.fullmatch(label)
    forms = [label, *([numbered[2], numbered[1], f"{numbered[1]}.", f"({numbered[1]})"] if numbered else [])]
    return next((place for place in map(names.find, filter(None, forms)) if place is not None), None)


def _wording(label: str) -> str:
    numbered = _NUMBERED_LABEL.fullmatch(label)
    return numbered[2] if numbered else label


def _not_square(file: str, rows: str, columns: int) -> PcaError:
    return PcaError(
        f"{file} has {rows} rows and {columns:,} columns, so it is no square matrix. Label the rows as the columns "
        f"are, or leave out {option('matrix')} if its rows are observations."
    )


def symmetric(grid: Grid) -> tuple[Matrix, float]:
    """The whole matrix, and how far rounding may have moved a correlation."""
    values = grid.values.copy()
    if np.isinf(values).any():
        raise grid.error(np.isinf(values), "{cell} is not a number. Correct it, or leave it blank.")
    is_diagonal = np.eye(len(values), dtype=bool)
    if np.isnan(values.diagonal()).all():  # as journals print correlations
        values[is_diagonal] = 1
    for triangle in (np.triu_indices(len(values), 1), np.tril_indices(len(values), -1)):
        if not np.nan_to_num(values[triangle]).any() and np.nan_to_num(values.T[triangle]).any():
            values[triangle] = np.nan  # zeros that only fill the other half
    whole = np.where(np.isnan(values), values.T, values)
    if np.isnan(whole).any():
        raise grid.error(np.isnan(whole), "the value is missing on both sides of the diagonal. Fill it in.")
    if (whole.diagonal() <= 0).any():
        raise grid.error(is_diagonal & (whole <= 0), "{cell} is no variance, since it is not above 0. Correct it.")
    units = np.sqrt(np.outer(whole.diagonal(), whole.diagonal()))
    decimals = next((count for count in range(12) if np.array_equal(whole.round(count), whole)), None)
    rounding = np.maximum(0 if decimals is None else 0.5 * 10.0**-decimals / units, 1e-7)
    differs = np.abs(whole - whole.T) > 2.001 * rounding * units
    if differs.any():
        raise grid.error(differs, "{cell} is {mirror} across the diagonal. Correct one, or leave one triangle blank.")
    is_too_large = np.abs(values) > (1 + rounding) * units
    if is_too_large.any():
        raise grid.error(is_too_large, "{cell} would be a correlation beyond ±1. Correct it.")
    return (whole + whole.T) / 2, float(np.linalg.norm(rounding))
