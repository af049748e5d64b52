"""A column of categories as one column of 0 and 1 for each level, as in FactoMineR's FAMD."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.steps.levels import NOT_SEEN, count_levels, level_codes, level_of, real_levels
from pca_cli.core.steps.step import Rows, Step, Survey
from pca_cli.errors import PcaError
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.wording import listed, quoted

MOST_LEVELS = 2000
MOST_LEVELS_A_ROW = 0.7


class Category(Step, tag="category"):
    is_learned = True
    column: str
    levels: tuple[str, ...] = ()

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column,)

    def columns_after(self, columns: Sequence[str]) -> Sequence[str]:
        return (*columns, *(f"{self.column}={level}" for level in self.levels))

    def apply(self, rows: Rows) -> Matrix:
        """A cell with no level, or with one that the fit did not see, is a gap in all the indicators."""
        codes = level_codes(rows.text[self.column], self.levels)
        width = len(rows.columns)
        values = np.zeros((len(codes), width + len(self.levels)))
        values[:, :width] = rows.values
        values[np.arange(len(codes)), width + codes.clip(0)] = 1
        values[codes == NOT_SEEN, width:] = np.nan
        return values

    def check(self, rows: Rows, missing: MissingPolicy = "drop", after: Step | None = None) -> None:
        if missing != "error":
            return
        cells = rows.text[self.column]
        gaps = np.flatnonzero(level_codes(cells, self.levels) == NOT_SEEN)
        if not len(gaps):
            return
        level = level_of(cells[gaps[0]])
        fault = "the value is missing"
        if level:
            fault = f"{quoted(level)} is a level that the fit did not see ({listed(self.levels)}), so it is missing"
        raise PcaError(f"{rows.place(gaps[0], self.column)}: {fault}. Correct it, or choose --missing drop or mean.")

    def unseen_levels(self, cells: Sequence[str]) -> list[str]:
        kinds = sorted(set(cells))
        codes = level_codes(kinds, self.levels)
        unseen = [cell for cell, code in zip(kinds, codes, strict=True) if code == NOT_SEEN]
        return list(filter(None, map(level_of, unseen)))


def learn_categories(
    columns: Sequence[str], survey: Survey, markers: Collection[str], drops_gaps: bool
) -> tuple[Category, ...]:
    """They learn together, since a row that is dropped for a gap in one gives the others no level."""
    categories = _with_levels(columns, survey(partial(_count_levels, columns, ())), markers)
    if drops_gaps and len(columns) > 1:
        categories = _with_levels(columns, survey(partial(_count_levels, columns, categories)), markers)
    return categories


def indicator_scale(shares: Vector, rows: float) -> Vector:
    """So that a column of categories weighs as much, in any one direction, as a scaled column of numbers."""
    return np.sqrt(np.where(shares > 0, shares, 1) * rows / (rows - 1))


def _count_levels(columns: Sequence[str], required: Sequence[Category], rows: Rows) -> Counter[tuple[str, str]]:
    """By column and level, in the rows that have a level of each category that is `required`."""
    is_whole = np.ones(len(rows.values), dtype=bool)
    for category in required:
        is_whole &= level_codes(rows.text[category.column], category.levels) != NOT_SEEN
    counts: Counter[tuple[str, str]] = Counter()
    for column in columns:
        levels = count_levels(np.array(rows.text[column], dtype=object)[is_whole])
        if len(levels) > 2 * MOST_LEVELS:  # so that an id is refused at its first block
            raise _too_many_levels(column, len(levels), len(is_whole))
        counts.update({(column, level): count for level, count in levels.items()})
    return counts


def _with_levels(
    columns: Sequence[str], counts: Counter[tuple[str, str]], markers: Collection[str]
) -> tuple[Category, ...]:
    categories = []
    for column in columns:
        levels = real_levels([level for name, level in counts if name == column], markers)
        rows = sum(counts[column, level] for level in levels)
        if not 0 < len(levels) <= min(MOST_LEVELS, max(2, MOST_LEVELS_A_ROW * rows)):
            raise _too_many_levels(column, len(levels), rows)
        categories.append(Category(column, levels))
    return tuple(categories)


def _too_many_levels(column: str, levels: int, rows: int) -> PcaError:
    return PcaError(
        f"Column {quoted(column)} has {levels:,} levels in {rows:,} rows, so it is no category: it may have from 1 to "
        f"{MOST_LEVELS:,}, and well fewer than rows. Merge its levels, or leave it out of --categorical."
    )
