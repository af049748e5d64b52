"""The cells that cannot be analysed, whatever kind of file they are in."""

from collections.abc import Collection

import numpy as np

from pca_cli.errors import CellError, TableCheckError
from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.cells.cells import TRUTH_VALUES
from pca_cli.tables.cells.flags import has_flag_or_unit, is_surely_flagged, without_flag
from pca_cli.tables.cells.likert import LikertFormat
from pca_cli.tables.cells.numbers import (
    BELOW_LIMIT,
    LARGEST_VALUE,
    PLAIN,
    TEXT,
    UNCALCULATED,
    UNREADABLE,
    NumberFormat,
)
from pca_cli.tables.reshaping.selection import pattern_for
from pca_cli.values import Value, replace
from pca_cli.wording import column_in_expression, option, quoted


class CellRules(Value):
    """What the cells may hold, and which remedies a message can offer."""

    allows_gaps: bool = False
    truth_columns: Collection[str] | None = None  # in which true and yes are 1, and false and no are 0; None for all
    may_exclude: bool = True  # false where a model has settled the columns
    may_fill: bool = True  # false where a step needs whole rows
    may_choose_missing: bool = True  # false in an update, which keeps the model's policy
    first_column: str | None = None  # of the table, where labels usually stand
    may_hold_notes: bool = False  # true for the rows of a text file or a sheet


def checked_cells(block: Block, rules: CellRules) -> Block:
    """The block with only numbers and allowed gaps in it; or else an error that names the first fault."""
    block = _with_truth_values(block, rules.truth_columns)
    if block.is_in_range and (rules.allows_gaps or not block.has_gaps):
        return block
    values = block.values
    is_fault = np.abs(values) > LARGEST_VALUE
    if not rules.allows_gaps:
        is_fault |= np.isnan(values)
    i, j = np.argwhere(is_fault)[0]
    column = block.columns[j]
    numbers = block.cells[column].format if column in block.cells else block.numbers
    if values[i, j] == UNREADABLE and not numbers.drops_flags and is_surely_flagged(block.as_written(i, j)):
        raise TableCheckError(f"{block.place(i, column)}: {_flag_complaint(block.as_written(i, j))}")
    cell = block.as_written(i, j)
    place = block.place(i, column)
    seen = f"{place}: {quoted(cell)}"
    if rules.may_hold_notes and _is_row_of_names(block, i):
        message = f"{seen} is not a number, and its row looks like a header. {_remedy_for_header(block, i)}"
    else:
        message = f"{place}: {_complaint(cell, values[i, j], column, numbers, rules)}"
        if rules.may_hold_notes and np.isfinite(values[i]).mean() <= 0.25:
            message += _remedy_for_row(block, i, rules)
    raise CellError(message, [column] if values[i, j] == TEXT else [], seen)


def second_table_remedy(place: Place) -> str:
    """The advice for a line of a text file or a sheet at which another table may start."""
    skip = option("skip_rows", place.origin.line_in_file(place.line) - 1)
    return f"If a second table starts here, give {skip} to read it, or remove it to read the first."


def _is_row_of_names(block: Block, row: int) -> bool:
    """Whether a row holds different words in two or more analysed columns, and nothing else."""
    if len(block.columns) < 2 or not (block.values[row] == TEXT).all():
        return False
    cells = [block.as_written(row, j) for j in range(len(block.columns))]
    return len(set(cells)) > max(1, len(cells) / 2) and TEXT in PLAIN.read(cells)


def _remedy_for_header(block: Block, row: int) -> str:
    if row > 0 or block.lines[row] - 1 in block.blank_lines:
        return second_table_remedy(block.place(row))
    label = next(filter(None, (cells.text_at(row) for cells in block.cells.values())), block.as_written(row, 0))
    return f"If it is a second header, give {option('drop_rows', pattern_for(label))} to leave it out."


def _remedy_for_row(block: Block, row: int, rules: CellRules) -> str:
    """More advice for a row with few numbers or none, if it may not belong to the table."""
    labels = {name: cells.text_at(row) for name, cells in block.cells.items() if cells.text_at(row)}
    if block.lines[row] - 1 in block.blank_lines:
        return f" {second_table_remedy(block.place(row))}"
    is_blank = np.isnan(block.values[row]).all() and not any(
        block.as_written(row, j) for j in range(len(block.columns))
    )
    if is_blank and list(labels) == [rules.first_column]:
        return f" If the row is a note, give {option('drop_rows', pattern_for(*labels.values()))} to leave it out."
    return ""


def _with_truth_values(block: Block, allowed: Collection[str] | None) -> Block:
    """Only in the columns that hold nothing else."""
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


def _flag_complaint(cell: str) -> str:
    return (
        f"{quoted(cell)} has a flag, such as agencies put on provisional, estimated or confidential values. "
        f"To drop the flags and keep the values, give {option('accept', 'flags')}."
    )


def _complaint(cell: str, value: float, column: str, numbers: NumberFormat, rules: CellRules) -> str:
    shown = quoted(cell)
    exclude = f" Or leave the column out with {option('exclude')}." if rules.may_exclude else ""
    remedy = f"Correct it, or mark it as missing with {option('na')}.{exclude}"
    if np.isnan(value) and not rules.may_choose_missing:
        where = option("where", f"not missing({column_in_expression(column)})")
        return f"the value is missing, and the model allows no gaps. Fill it in, or leave such rows out with {where}."
    if np.isnan(value):
        policies = ("drop", "mean", "iterative") if rules.may_fill else ("drop",)
        return f"the value is missing{f' ({shown})' if cell else ''}. Choose {option('missing', *policies)}.{exclude}"
    if np.isfinite(value):
        return f"{shown} is beyond the limit of ±{LARGEST_VALUE:g}. {remedy}"
    if isinstance(numbers, LikertFormat):
        return numbers.message(cell)
    if cell == UNCALCULATED:
        return f"its formula has no stored value. Open the workbook in a spreadsheet, and save it again.{exclude}"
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
        return _flag_complaint(cell)
    if has_flag_or_unit(cell) and without_flag(cell) is None:
        return f"{shown} is a number with a unit or an unknown flag. Remove those from the column.{exclude}"
    if any(np.isfinite(NumberFormat(mark, drops_flags=True).read([cell])[0]) for mark in (".", ",")):
        mark = "comma" if numbers.decimal == "," else "point"
        return f"{shown} does not go with the decimal {mark} of this file. Correct it, or give {option('decimal')}."
    if value != TEXT:
        return f"{shown} is not a finite number in a known format. {remedy}"
    if rules.may_exclude and column == rules.first_column:
        labels = f"If the column holds labels, leave it out with {option('exclude', column or '1')}"
        return (
            f"{shown} is not a number. {labels}. Otherwise correct the cell, or mark it as missing with {option('na')}."
        )
    return f"{shown} is not a number. {remedy}"
