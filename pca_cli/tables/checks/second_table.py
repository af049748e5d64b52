"""Part of the check `rows`: a second table below a blank line in the same file."""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.checks import second_table_remedy
from pca_cli.tables.checks.failed_check import MAX_OPTION_LENGTH, FailedCheck
from pca_cli.tables.checks.summary_rows import LIKE_A_DATE
from pca_cli.tables.names import loose_key
from pca_cli.tables.reshaping.selection import pattern_for
from pca_cli.values import Value
from pca_cli.wording import option

MAX_BREAKS = 3  # if a block has more blank lines than this, they only group the rows
MIN_ROWS_ABOVE = 3
MIN_ROWS_BELOW = 2
MIN_ROWS_FOR_RANGE = 4  # with fewer rows on either side, the ranges could be disjoint by chance
MAX_SIZE_RATIO = 5  # between the largest absolute values in two parts of the same table


class SecondTable(Value):
    """The place where a second table seems to start, and the row labels on either side of it."""

    place: Place
    above: Sequence[str]  # the labels of the block's rows above the blank line
    below: Sequence[str]

    def failed_check(self, rows_in_file: int) -> FailedCheck:
        """Describe the second table, and how to leave it out.

        The remedy lists its rows for --drop-rows only if the block held the whole file, and the two tables share no
        label.
        """
        remedy = second_table_remedy(self.place).removesuffix(".")
        below = {loose_key(label) for label in self.below}
        are_all_seen = rows_in_file == len(self.above) + len(self.below)
        if are_all_seen and all(below) and below.isdisjoint(map(loose_key, self.above)):
            drop_rows = option("drop_rows", ",".join(dict.fromkeys(map(pattern_for, self.below))))
            remedy = f"Leave them out with {drop_rows}" if len(drop_rows) <= MAX_OPTION_LENGTH else remedy
        return FailedCheck("rows", f"{self.place}: the rows below the blank line look like a second table", remedy)


def find_second_table(block: Block, labels: Cells) -> SecondTable | None:
    """Return the second table in a block, or None if there is none.

    Blank lines often just group the rows, so the rows below the line must also differ from the rows above it.
    """
    if not len(block.blank_lines) or not block.columns:
        return None
    breaks = np.flatnonzero(np.isin(block.lines - 1, block.blank_lines)).tolist()
    if len(breaks) > MAX_BREAKS:
        return None
    for start, middle, end in zip([0, *breaks], breaks, [*breaks[1:], len(block)], strict=False):
        if middle - start < MIN_ROWS_ABOVE or end - middle < MIN_ROWS_BELOW:
            continue
        above = slice(start, middle)
        below = slice(middle, end)
        has_other_labels = _labels_differ(labels.texts[above], labels.texts[below])
        if has_other_labels or _values_differ(block.values[above], block.values[below]):
            return SecondTable(block.place(middle), labels.texts[:middle], labels.texts[middle:])
    return None


def _labels_differ(above: Sequence[str], below: Sequence[str]) -> bool:
    """Return whether the labels below start again from the top, or are dates in a different format."""
    if any(above) and len(set(above)) == len(above) and above[:2] == below[:2]:
        return True
    formats_above = set(map(_date_format, above))
    formats_below = set(map(_date_format, below))
    return "" not in formats_above and len(formats_above) == len(formats_below) == 1 and formats_above != formats_below


def _date_format(label: str) -> str:
    """Return a date with its digits replaced by zeros, or "" if the label is not a date.

    One digit and two digits give the same result, so that 2024M9 and 2024M10 have the same format.
    """
    return re.sub(r"\d\d?", "0", label.strip()) if LIKE_A_DATE.match(label) else ""


def _values_differ(above: Matrix, below: Matrix) -> bool:
    """Return whether, in most columns, the two ranges are disjoint or differ greatly in magnitude."""
    lows = np.array([np.fmin.reduce(above), np.fmin.reduce(below)])
    highs = np.array([np.fmax.reduce(above), np.fmax.reduce(below)])
    sizes = np.maximum(-lows, highs)
    are_apart = (lows.max(axis=0) > highs.min(axis=0)) & (min(len(above), len(below)) >= MIN_ROWS_FOR_RANGE)
    differ_in_size = sizes.max(axis=0) > MAX_SIZE_RATIO * sizes.min(axis=0)
    return bool((are_apart | differ_in_size).mean() > 0.5)
