"""Find the cells that cannot be analysed, in any kind of file, and explain how to correct them."""

from collections.abc import Collection

import numpy as np

from pca_cli.errors import CellError, TableCheckError
from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.cells.cells import TRUTH_VALUES
from pca_cli.tables.cells.flags import has_flag_or_unit, is_surely_flagged, without_flag
from pca_cli.tables.cells.likert import LikertFormat
from pca_cli.tables.cells.numbers import (
    BELOW_LIMIT,
    MAX_VALUE,
    PLAIN,
    TEXT,
    UNCALCULATED,
    UNREADABLE,
    NumberFormat,
)
from pca_cli.tables.reshaping.selection import pattern_for
from pca_cli.values import Value, replace
from pca_cli.wording import column_in_expression, option, quoted

_MAX_NUMERIC_SHARE = 0.25  # a row with at most this share of numbers may not belong to the table


class CellRules(Value):
    """What the cells may hold, and which remedies an error message may offer."""

    allows_missing: bool = False
    boolean_columns: Collection[str] | None = None  # where true/yes is 1 and false/no is 0; None means every column
    may_exclude: bool = True  # False if a model has already fixed the columns
    may_fill: bool = True  # False if a step needs complete rows, so that imputation is no remedy
    may_choose_missing: bool = True  # False in an update, which keeps the model's policy for missing values
    first_column: str | None = None  # the table's first column, which often holds labels
    may_hold_notes: bool = False  # True for a text file or a sheet, where a row may be a note or a header


def check_cells(block: Block, rules: CellRules) -> Block:
    """Return the block with its truth values read as 1 and 0, or raise an error that names the first bad cell.

    A cell is bad unless it is a number within the allowed range, or a missing value that `rules` allows.
    """
    block = _read_booleans(block, rules.boolean_columns)
    if block.is_in_range and (rules.allows_missing or not block.has_gaps):
        return block
    values = block.values
    is_bad = np.abs(values) > MAX_VALUE
    if not rules.allows_missing:
        is_bad |= np.isnan(values)
    i, j = np.argwhere(is_bad)[0]
    column = block.columns[j]
    numbers = block.cells[column].format if column in block.cells else block.numbers
    cell = block.as_written(i, j)
    place = block.place(i, column)
    if values[i, j] == UNREADABLE and not numbers.drops_flags and is_surely_flagged(cell):
        raise TableCheckError(f"{place}: {_describe_flag(cell)}")
    cell_at_place = f"{place}: {quoted(cell)}"
    if rules.may_hold_notes and _looks_like_header(block, i):
        message = f"{cell_at_place} is not a number, and its row looks like a header. {_remedy_for_header(block, i)}"
    else:
        message = f"{place}: {_describe_bad_cell(cell, values[i, j], column, numbers, rules)}"
        if rules.may_hold_notes and np.isfinite(values[i]).mean() <= _MAX_NUMERIC_SHARE:
            message += _remedy_for_row(block, i, rules)
    raise CellError(message, [column] if values[i, j] == TEXT else [], cell_at_place)


def second_table_remedy(place: Place) -> str:
    """Return the advice for a line of a text file or a sheet at which a second table may start."""
    skip = option("skip_rows", place.origin.line_in_file(place.line) - 1)
    return f"If a second table starts here, give {skip} to read it, or remove it to read the first."


def _looks_like_header(block: Block, row: int) -> bool:
    """Return True if a row has only text in its two or more analysed columns, and most of that text differs."""
    if len(block.columns) < 2 or not (block.values[row] == TEXT).all():
        return False
    cells = [block.as_written(row, j) for j in range(len(block.columns))]
    return len(set(cells)) > max(1, len(cells) / 2) and TEXT in PLAIN.read(cells)


def _remedy_for_header(block: Block, row: int) -> str:
    """Return the advice for a row that looks like a header: it starts a second table, or is a second header."""
    if row > 0 or block.lines[row] - 1 in block.blank_lines:
        return second_table_remedy(block.place(row))
    label = next(filter(None, (cells.text_at(row) for cells in block.cells.values())), block.as_written(row, 0))
    return f"If it is a second header, give {option('drop_rows', pattern_for(label))} to leave it out."


def _remedy_for_row(block: Block, row: int, rules: CellRules) -> str:
    """Return extra advice if a row with few numbers or none looks like a note, or like the start of a second table."""
    labels = {name: cells.text_at(row) for name, cells in block.cells.items() if cells.text_at(row)}
    if block.lines[row] - 1 in block.blank_lines:
        return f" {second_table_remedy(block.place(row))}"
    is_blank = np.isnan(block.values[row]).all() and not any(
        block.as_written(row, j) for j in range(len(block.columns))
    )
    if is_blank and list(labels) == [rules.first_column]:
        return f" If the row is a note, give {option('drop_rows', pattern_for(*labels.values()))} to leave it out."
    return ""


def _read_booleans(block: Block, allowed: Collection[str] | None) -> Block:
    """Read true and yes as 1, and false and no as 0, in each allowed column whose numbers are all 0 or 1."""
    if block.written is None or TEXT not in block.highest:
        return block
    values = block.values.copy(order="K")
    for j in np.flatnonzero(block.highest == TEXT).tolist():
        if allowed is not None and block.columns[j] not in allowed:
            continue
        is_text = values[:, j] == TEXT
        cells = block.written[is_text, j].tolist()
        value_of = {cell: TRUTH_VALUES.get(str(cell).strip().lower(), TEXT) for cell in set(cells)}
        if np.isin(np.nan_to_num(values[~is_text, j]), (0, 1)).all():
            values[is_text, j] = list(map(value_of.__getitem__, cells))
    return replace(block, values=values)


def _describe_flag(cell: str) -> str:
    return (
        f"{quoted(cell)} has a flag, which usually marks a provisional, estimated or confidential value. "
        f"To drop the flags and keep the values, give {option('accept', 'flags')}."
    )


def _describe_bad_cell(cell: str, value: float, column: str, numbers: NumberFormat, rules: CellRules) -> str:
    """Return a message that says why a cell cannot be analysed, and what to do about it."""
    shown = quoted(cell)
    exclude = f" Or leave the column out with {option('exclude')}." if rules.may_exclude else ""
    remedy = f"Correct it, or mark it as missing with {option('na')}.{exclude}"
    if np.isnan(value) and not rules.may_choose_missing:
        where = option("where", f"not missing({column_in_expression(column)})")
        return (
            "the value is missing, and the model does not allow missing values. "
            f"Fill it in, or leave such rows out with {where}."
        )
    if np.isnan(value):
        policies = ("drop", "mean", "iterative") if rules.may_fill else ("drop",)
        marker = f" ({shown})" if cell else ""
        return f"the value is missing{marker}. Choose {option('missing', *policies)}.{exclude}"
    if np.isfinite(value):
        return f"{shown} is beyond the limit of ±{MAX_VALUE:g}. {remedy}"
    if isinstance(numbers, LikertFormat):
        return numbers.describe_off_scale(cell)
    if cell == UNCALCULATED:
        return f"its formula has no stored value. Open the workbook in a spreadsheet program and save it.{exclude}"
    below = BELOW_LIMIT.fullmatch(cell)
    if below and not below[1]:
        return (
            f"{shown} does not say what the limit is. Write it as in <0.05, or give {option('below_limit', 'missing')}."
        )
    if below and not numbers.below_limit:
        return (
            f"{shown} is below a detection limit. "
            f"Say how to read it: {option('below_limit', 'half', 'limit', 'missing')}."
        )
    if without_flag(cell) is not None and not numbers.drops_flags:
        return _describe_flag(cell)
    if has_flag_or_unit(cell) and without_flag(cell) is None:
        return f"{shown} is a number with a unit or an unknown flag. Remove units and flags from the column.{exclude}"
    if any(np.isfinite(NumberFormat(mark, drops_flags=True).read([cell])[0]) for mark in (".", ",")):
        mark = "comma" if numbers.decimal == "," else "point"
        return f"{shown} does not match the decimal {mark} of this file. Correct it, or give {option('decimal')}."
    if value != TEXT:
        return f"{shown} is not a finite number in a known format. {remedy}"
    if rules.may_exclude and column == rules.first_column:
        labels = f"If the column holds labels, leave it out with {option('exclude', column or '1')}"
        return (
            f"{shown} is not a number. {labels}. Otherwise correct the cell, or mark it as missing with {option('na')}."
        )
    return f"{shown} is not a number. {remedy}"
