"""Pairing the rows of a printed matrix with its columns, and leaving out the means and other statistics beside it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Vector
from pca_cli.errors import PcaError
from pca_cli.tables.cells.numbers import holds_numbers
from pca_cli.tables.matrix_grid import ABSENT, Grid
from pca_cli.tables.names import Names, distinct, in_words, tidy
from pca_cli.values import Value, replace
from pca_cli.wording import counted, listed, option, quoted

MAX_EXTRA_STATISTICS = 5  # the most rows or columns of other statistics, such as means, that a matrix may have
_NUMBER_ALONE = re.compile(r"\(?[xXV]?\d+[.)]?")  # a column name that is only a number, such as 3, (3) or V3
_NUMBERED_LABEL = re.compile(r"\(?(\d+)[.):]? +(.+)")  # as in "3. Anxiety", whose column may be named just 3
_DEVIATION = re.compile(r"s ?ds?|(st|std|standard) ?(dev|deviation)s?|std")
_STATISTIC = re.compile(
    rf"{_DEVIATION.pattern}|(cronbach( s)? )?(alpha|α)|m|means?|average|median|mdn|n|se|var|variance|min|max|range"
    r"|skew(ness)?|kurtosis|omega|ω|(composite )?reliabilit(y|ies)|cr|ave|msv|icc|vif|notes?\b.*"
)


class Square(Value):
    """A square matrix, whose rows and columns are the same variables in the same order."""

    grid: Grid
    deviations: Vector | None = None  # the standard deviations that are printed beside the matrix


class _Variable(NamedTuple):
    """The positions of one variable's row and column in the grid. Either may be ABSENT."""

    row: int
    column: int


def find_square(grid: Grid, file: str) -> Square:
    """Extract the square matrix from a grid. Rows are paired with columns by name, or failing that by position."""
    height, width = grid.values.shape
    is_text = ~holds_numbers(grid.values) & np.isinf(grid.values).any(axis=0)
    label_columns = np.flatnonzero(is_text).tolist()
    if not label_columns and (width == height + 1 or _is_row_counter(grid.values[:, 0])):
        label_columns = [0]
    elif label_columns[:1] == [1] and _is_row_counter(grid.values[:, 0]):
        label_columns = [0, *label_columns]
    columns = [j for j in range(width) if j not in label_columns]
    names = Names([grid.names[j] for j in columns])
    labels = max(_possible_labels(grid, label_columns), key=lambda cells: len(_match_labels(cells, names, columns)))
    variables = _match_labels(labels, names, columns)
    if not variables and height != len(columns) and all(labels):
        variables = _match_labels([f"{i} {label}" for i, label in enumerate(labels, 1)], names, columns)
    is_by_name = len(variables) >= max(2, min(height, len(columns)) - MAX_EXTRA_STATISTICS)
    if height == len(columns) and _is_paired_by_position(grid, variables, columns, labels):
        variables = [_Variable(*pair) for pair in enumerate(columns)]
    elif is_by_name:
        _refuse_repeats(grid, variables, file)
        variables = _with_unprinted_variables(grid, variables, columns, labels)
    else:
        raise not_square_error(file, counted(height, "row"), len(columns))

    rows, kept = map(list, zip(*variables, strict=True))
    spare = [labels[i] for i in range(height) if i not in rows] + [grid.names[j] for j in columns if j not in kept]
    if spare:
        log.warning(f"Left out, as they are not both a row and a column of the matrix: {listed(spare)}.")
    square = _realign_upper_triangle(grid.take(rows, kept))
    return Square(
        replace(square, names=_variable_names(grid, variables, labels)), _find_deviations(grid, variables, labels)
    )


def not_square_error(file: str, rows: str, columns: int) -> PcaError:
    return PcaError(
        f"{file} has {rows} and {counted(columns, 'column')}, so it is not a square matrix. "
        f"Give the rows the same names as the columns, "
        f"or leave out {option('matrix')} if its rows are observations."
    )


def _is_row_counter(values: Vector) -> bool:
    """Return True if the numbers in a column are 1, 2, 3 and so on."""
    numbers = values[np.isfinite(values)]
    return len(numbers) > 2 and np.array_equal(numbers, np.arange(len(numbers)) + 1)


def _possible_labels(grid: Grid, label_columns: Sequence[int]) -> list[list[str]]:
    """Return each list of cells that could be the row labels. A label's number may be in a column of its own."""
    candidates = [list(map(tidy, grid.cells[:, j])) for j in label_columns]
    if label_columns[:2] == [0, 1]:
        candidates.insert(0, [tidy(" ".join(cells)) for cells in grid.cells[:, :2]])
    return candidates or [[""] * len(grid.cells)]


def _match_labels(labels: Sequence[str], names: Names, columns: Sequence[int]) -> list[_Variable]:
    """Pair each row with the column that its label names, if any, and return the pairs in column order."""
    positions = (_column_of(label, names) for label in labels)
    variables = (_Variable(row, columns[position]) for row, position in enumerate(positions) if position is not None)
    return sorted(variables, key=lambda variable: variable.column)


def _column_of(label: str, names: Names) -> int | None:
    """Return the position of the column that a label names. "3. Anxiety" also matches "Anxiety" and "3"."""
    numbered = _NUMBERED_LABEL.fullmatch(label)
    forms = [label, *([numbered[2], numbered[1], f"{numbered[1]}.", f"({numbered[1]})"] if numbered else [])]
    return next((position for position in map(names.find, filter(None, forms)) if position is not None), None)


def _is_paired_by_position(grid: Grid, variables: list[_Variable], columns: list[int], labels: Sequence[str]) -> bool:
    """Return True if the labels of a table with as many rows as columns suggest no pairing other than by position."""
    if len(variables) < max(2, len(columns) - MAX_EXTRA_STATISTICS):
        return True
    if len({column for _, column in variables}) < len(variables):  # a name that is repeated in the header too
        return True
    if any(columns[row] != column for row, column in variables):
        return False
    unmatched = set(range(len(columns))) - {row for row, _ in variables}
    return not any(_is_statistic(labels[i]) or _is_statistic(grid.names[columns[i]]) for i in unmatched)


def _refuse_repeats(grid: Grid, variables: Sequence[_Variable], file: str) -> None:
    """Raise an error if several rows name the same column, as they do in a file with several matrices."""
    column, count = Counter(column for _, column in variables).most_common(1)[0]
    if count > 1:
        raise PcaError(
            f"{file} has {count} rows for {quoted(grid.names[column])}, so it holds several matrices. "
            "Save each matrix in its own file."
        )


def _with_unprinted_variables(
    grid: Grid, variables: list[_Variable], columns: list[int], labels: Sequence[str]
) -> list[_Variable]:
    """Add the variables at the ends of a triangle, whose empty row or column is often not printed."""
    rows, kept = map(list, zip(*variables, strict=True))
    is_filled = np.nan_to_num(grid.values[np.ix_(rows, kept)], posinf=0) != 0
    is_lower = not np.triu(is_filled, 1).any()
    if not is_lower and np.tril(is_filled, -1).any():
        return variables
    row = max(rows) + 1 if is_lower else min(rows) - 1
    column = kept[0] - 1 if is_lower else kept[-1] + 1
    are_numbered = all(_NUMBER_ALONE.fullmatch(grid.names[j]) for j in kept)
    without_column, without_row = [], []
    if 0 <= row < len(labels) and _may_be_variable(labels[row], grid.values[row, kept]):
        without_column = [_Variable(row, ABSENT)]
        _warn_of_unprinted(labels[row], "column")
    is_named_alike = column in columns and are_numbered == bool(_NUMBER_ALONE.fullmatch(grid.names[column]))
    if is_named_alike and _may_be_variable(grid.names[column], grid.values[rows, column]):
        without_row = [_Variable(ABSENT, column)]
        _warn_of_unprinted(grid.names[column], "row")
    return [*without_row, *variables, *without_column] if is_lower else [*without_column, *variables, *without_row]


def _may_be_variable(label: str, correlations: Vector) -> bool:
    return bool(label) and not _is_statistic(label) and bool((np.abs(correlations) <= 1).all())


def _is_statistic(label: str) -> bool:
    return bool(_STATISTIC.fullmatch(in_words(label)))


def _warn_of_unprinted(label: str, lacking: str) -> None:
    name = _without_number(label)
    log.warning(
        f"{quoted(name)} has no {lacking} in the triangle, and is read as a variable. "
        f"If it is not one, give {option('exclude', name)}."
    )


def _realign_upper_triangle(grid: Grid) -> Grid:
    """Move the rows of an upper triangle back to the right, if splitting at runs of spaces has shifted them left."""
    size = len(grid.values)
    lengths = (grid.cells != "").sum(axis=1)
    is_filled = np.arange(size) < lengths[:, None]
    if size < 3 or not np.array_equal(grid.cells != "", is_filled) or (np.diff(lengths) != -1).any():
        return grid
    sources = np.arange(size)[:, None], (np.arange(size) + lengths[:, None]) % size
    return replace(grid, cells=grid.cells[sources], values=grid.values[sources])


def _variable_names(grid: Grid, variables: Sequence[_Variable], labels: Sequence[str]) -> list[str]:
    """Name the variables after their columns, or after their rows' labels if the column names are only numbers."""
    row_labels = [_without_number(labels[row]) if row != ABSENT else grid.names[column] for row, column in variables]
    column_names = {i: grid.names[column] for i, (_, column) in enumerate(variables) if column != ABSENT}
    if all(map(_NUMBER_ALONE.fullmatch, column_names.values())) and all(row_labels):
        return distinct(row_labels)
    return distinct([column_names.get(i, label) for i, label in enumerate(row_labels)])


def _without_number(label: str) -> str:
    numbered = _NUMBERED_LABEL.fullmatch(label)
    return numbered[2] if numbered else label


def _find_deviations(grid: Grid, variables: Sequence[_Variable], labels: Sequence[str]) -> Vector | None:
    """Return the standard deviations in a column or a row beside the matrix, or None if there are none."""
    rows, columns = map(list, zip(*variables, strict=True))
    for j, name in enumerate(grid.names):
        if j not in columns and _DEVIATION.fullmatch(in_words(name)):
            return grid.take(rows, [j]).values[:, 0]
    for i, label in enumerate(labels):
        if i not in rows and _DEVIATION.fullmatch(in_words(label)):
            return grid.take([i], columns).values[0, :]
    return None
