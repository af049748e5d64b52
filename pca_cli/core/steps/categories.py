"""A column of categories as one column of 0 and 1 for each level, as in FactoMineR's FAMD."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.core.steps.levels import MISSING_WORDS, NO_LEVEL, factorize, level_codes
from pca_cli.core.steps.step import Rows, Step, Survey
from pca_cli.errors import PcaError
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.wording import listed, option, quoted

MOST_LEVELS = 2000
MOST_LEVELS_A_ROW = 0.7


class Category(Step, tag="category"):
    is_learned = True
    column: str
    levels: tuple[str, ...] = ()
    from_format_3: bool = False  # see `spelling`

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column,)

    def columns_after(self, columns: Sequence[str]) -> Sequence[str]:
        return (*columns, *(f"{self.column}={level}" for level in self.levels))

    def codes(self, rows: Rows) -> Indices:
        return level_codes(rows.cells[self.column], self.levels, self.from_format_3)

    def apply(self, rows: Rows) -> Matrix:
        """A cell with no level, or with one that the fit did not see, is a gap in all the indicators."""
        codes = self.codes(rows)
        width = len(rows.columns)
        values = np.zeros((len(codes), width + len(self.levels)))
        values[:, :width] = rows.values
        values[np.arange(len(codes)), width + codes.clip(0)] = 1
        values[codes == NO_LEVEL, width:] = np.nan
        return values

    def check(self, rows: Rows, missing: MissingPolicy = "drop", after: Step | None = None) -> None:
        if missing != "error":
            return
        gaps = np.flatnonzero(self.codes(rows) == NO_LEVEL)
        if not len(gaps):
            return
        level = rows.cells[self.column].text_at(gaps[0])
        fault = "the value is missing"
        if level.lower() not in MISSING_WORDS:
            fault = f"{quoted(level)} is a level that the fit did not see ({listed(self.levels)}), so it is missing"
        raise PcaError(
            f"{rows.place(gaps[0], self.column)}: {fault}. Correct it, or choose {option('missing', 'drop', 'mean')}."
        )

    def unseen_levels(self, rows: Rows) -> list[str]:
        cells = rows.cells[self.column]
        unseen = {cells.distinct[code].strip() for code in np.unique(cells.codes[self.codes(rows) == NO_LEVEL])}
        return sorted(level for level in unseen if level.lower() not in MISSING_WORDS)


def learn_categories(gaps: Mapping[str, Collection[str]], survey: Survey, drops_gaps: bool) -> tuple[Category, ...]:
    """`gaps` has the columns, each with the levels that mark a missing value in it.

    They learn together, since a row that is dropped for a gap in one gives the others no level.
    """
    return _with_levels(list(gaps), survey(partial(_count_levels, gaps, drops_gaps)))


def indicator_scale(shares: Vector, rows: float) -> Vector:
    """So that a column of categories weighs as much, in any one direction, as a scaled column of numbers."""
    return np.sqrt(np.where(shares > 0, shares, 1) * rows / (rows - 1))


def _count_levels(gaps: Mapping[str, Collection[str]], drops_gaps: bool, rows: Rows) -> Counter[tuple[str, str]]:
    """The number of rows by column and level."""
    factorized = {column: factorize(rows.cells[column], markers) for column, markers in gaps.items()}
    is_complete = np.all([codes != NO_LEVEL for codes, _ in factorized.values()], axis=0)
    counts: Counter[tuple[str, str]] = Counter()
    for column, (codes, levels) in factorized.items():
        if len(levels) > 2 * MOST_LEVELS:  # so that an id is refused at its first block
            raise _too_many_levels(column, len(levels), len(codes))
        sizes = np.bincount(codes[is_complete if drops_gaps else codes != NO_LEVEL], minlength=len(levels))
        counts.update({(column, level): size for level, size in zip(levels, sizes.tolist(), strict=True) if size})
    return counts


def _with_levels(columns: Sequence[str], counts: Counter[tuple[str, str]]) -> tuple[Category, ...]:
    categories = []
    for column in columns:
        levels = tuple(sorted(level for name, level in counts if name == column))
        rows = sum(counts[column, level] for level in levels)
        if not 0 < len(levels) <= min(MOST_LEVELS, max(2, MOST_LEVELS_A_ROW * rows)):
            raise _too_many_levels(column, len(levels), rows)
        categories.append(Category(column, levels))
    return tuple(categories)


def _too_many_levels(column: str, levels: int, rows: int) -> PcaError:
    return PcaError(
        f"Column {quoted(column)} has {levels:,} levels in {rows:,} rows, so it is no category: it may have from 1 to "
        f"{MOST_LEVELS:,}, and well fewer than rows. Merge its levels, or leave it out of {option('categorical')}."
    )
