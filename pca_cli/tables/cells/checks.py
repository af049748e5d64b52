"""The cells that cannot be analysed, whatever kind of file they are in."""

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.numbers import BELOW_LIMIT, TEXT, NumberFormat
from pca_cli.tables.roles import words
from pca_cli.tables.roles.kinds import FLAGGED
from pca_cli.values import replace
from pca_cli.wording import quoted

LARGEST_VALUE = 1e140  # the sum of the squares of any table of such values is still a float
NOT_THE_TABLE = "If a footer or a second table starts here, remove it."


def is_in_range(block: Block) -> bool:
    return bool((block.lowest >= -LARGEST_VALUE).all() and (block.highest <= LARGEST_VALUE).all())


def with_truth_values(block: Block) -> Block:
    """True and yes as 1, false and no as 0, in the columns that hold nothing else."""
    if block.typed is None or not len(with_text := np.flatnonzero(block.highest == TEXT)):
        return block
    values = block.values.copy(order="K")
    for j in with_text:
        is_text = values[:, j] == TEXT
        cells = block.typed[is_text, j].tolist()
        value_of = {cell: words.TRUTH_VALUES.get(str(cell).strip().lower(), TEXT) for cell in set(cells)}
        if np.isin(np.nan_to_num(values[~is_text, j]), (0, 1)).all():
            values[is_text, j] = list(map(value_of.__getitem__, cells))
    return replace(block, values=values)


def check_cells(block: Block, allows_gaps: bool, may_exclude: bool, may_fill: bool = True) -> None:
    """Name the first fault.

    `may_exclude` is false where a model has settled the columns, and `may_fill` where a step needs whole rows.
    """
    if is_in_range(block) and (allows_gaps or not block.has_gaps):
        return
    values = block.values
    i, j = np.argwhere((np.abs(values) > LARGEST_VALUE) | (np.isnan(values) & (not allows_gaps)))[0]
    advice = f" {NOT_THE_TABLE}" if np.isfinite(values[i]).mean() <= 0.25 else ""
    if (values[i] == TEXT).all():
        advice += " If this is the real header, give --skip-rows."
    fault = _complaint(block.as_typed(i, j), values[i, j], block.numbers, may_exclude, may_fill)
    raise PcaError(f"{block.place(i, block.columns[j])}: {fault}{advice}")


def _complaint(cell: str, value: float, numbers: NumberFormat, may_exclude: bool, may_fill: bool) -> str:
    shown = quoted(cell)
    exclude = " Or leave the column out with --exclude." if may_exclude else ""
    remedy = f"Correct it, or mark it as missing with --na.{exclude}"
    if np.isnan(value):
        policies = "drop, mean or iterative" if may_fill else "drop"
        return f"the value is missing{f' ({shown})' if cell else ''}. Choose --missing {policies}.{exclude}"
    if np.isfinite(value):
        return f"{shown} is beyond the limit of ±{LARGEST_VALUE:g}. {remedy}"
    below = BELOW_LIMIT.fullmatch(cell)
    if below and not (below[1] and numbers.below_limit):
        if below[1]:
            return f"{shown} is below a detection limit. Say how to read it: --below-limit half, limit or missing."
        return f"{shown} does not say what the limit is. Write it as in <0.05, or give --below-limit missing."
    if FLAGGED.fullmatch(cell):
        return f"{shown} is a number with a flag or a unit. Remove those from the column.{exclude}"
    if any(np.isfinite(NumberFormat(mark).read([cell])[0]) for mark in (".", ",")):
        mark = "comma" if numbers.decimal == "," else "point"
        return f"{shown} does not go with the decimal {mark} of this file. Correct it, or give --decimal."
    return f"{shown} is not a {'number' if value == TEXT else 'finite number in a known format'}. {remedy}"
