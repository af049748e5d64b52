"""A second table below a blank line."""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.checks import second_table_remedy
from pca_cli.tables.checks.failed_check import LONGEST_OPTION, FailedCheck
from pca_cli.tables.checks.summary_rows import LIKE_A_DATE
from pca_cli.tables.names import loosely
from pca_cli.tables.reshaping.selection import pattern_for
from pca_cli.values import Value
from pca_cli.wording import option

MOST_BREAKS = 3  # more blank lines than this only group the rows


class SecondTable(Value):
    place: Place
    above: Sequence[str]  # the labels of the block's rows, above the blank line
    below: Sequence[str]

    def failed_check(self, rows_in_file: int) -> FailedCheck:
        """The rows are named only if all were seen, and if the first table has none of their labels."""
        remedy = second_table_remedy(self.place).removesuffix(".")
        below = {loosely(label) for label in self.below}
        are_all_seen = rows_in_file == len(self.above) + len(self.below)
        if are_all_seen and all(below) and below.isdisjoint(map(loosely, self.above)):
            drop_rows = option("drop_rows", ",".join(dict.fromkeys(map(pattern_for, self.below))))
            remedy = f"Leave them out with {drop_rows}" if len(drop_rows) <= LONGEST_OPTION else remedy
        return FailedCheck("rows", f"{self.place}: the rows below the blank line look like a second table", remedy)


def second_table(block: Block, labels: Cells) -> SecondTable | None:
    """Blank lines often just group the rows, so those below must also differ from those above."""
    if not len(block.blank_lines) or not block.columns:
        return None
    breaks = np.flatnonzero(np.isin(block.lines - 1, block.blank_lines)).tolist()
    if len(breaks) > MOST_BREAKS:
        return None
    for start, middle, end in zip([0, *breaks], breaks, [*breaks[1:], len(block)], strict=False):
        if middle - start < 3 or end - middle < 2:
            continue
        above = slice(start, middle)
        below = slice(middle, end)
        has_other_labels = _labels_differ(labels.texts[above], labels.texts[below])
        if has_other_labels or _values_differ(block.values[above], block.values[below]):
            return SecondTable(block.place(middle), labels.texts[:middle], labels.texts[middle:])
    return None


def _labels_differ(above: Sequence[str], below: Sequence[str]) -> bool:
    """They start again, or are dates of another form."""
    if any(above) and len(set(above)) == len(above) and above[:2] == below[:2]:
        return True
    forms_above = set(map(_date_form, above))
    forms_below = set(map(_date_form, below))
    return "" not in forms_above and len(forms_above) == len(forms_below) == 1 and forms_above != forms_below


def _date_form(label: str) -> str:
    return re.sub(r"\d", "0", label.strip()) if LIKE_A_DATE.match(label) else ""


def _values_differ(above: Matrix, below: Matrix) -> bool:
    """In most columns the ranges do not meet, or one is five times the size of the other."""
    lows = np.array([np.fmin.reduce(above), np.fmin.reduce(below)])
    highs = np.array([np.fmax.reduce(above), np.fmax.reduce(below)])
    sizes = np.maximum(-lows, highs)
    are_apart = (lows.max(axis=0) > highs.min(axis=0)) & (min(len(above), len(below)) >= 4)
    are_unlike = sizes.max(axis=0) > 5 * sizes.min(axis=0)
    return bool((are_apart | are_unlike).mean() > 0.5)
