"""--categorical: encodes a categorical column as one 0/1 indicator column per level, as FactoMineR's FAMD does."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.core.steps.levels import NO_LEVEL, factorize, is_missing_word, level_codes
from pca_cli.core.steps.step import Rows, Step, SumOverBlocks
from pca_cli.errors import PcaError
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.wording import listed, option, quoted

# A column with more levels is probably an identifier, and is refused.
MAX_LEVELS = 2000
MAX_LEVELS_PER_ROW = 0.7


class Category(Step, tag="category"):
    """Appends the indicator columns of one categorical column."""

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
        """Return the position of each row's level in `levels` (n), or NO_LEVEL."""
        return level_codes(rows.cells[self.column], self.levels, self.from_format_3)

    def apply(self, rows: Rows) -> Matrix:
        """Return the values with the indicators appended. A missing or unseen level gives NaN in every indicator."""
        codes = self.codes(rows)
        width = len(rows.columns)
        values = np.zeros((len(codes), width + len(self.levels)))
        values[:, :width] = rows.values
        values[np.arange(len(codes)), width + codes.clip(0)] = 1
        values[codes == NO_LEVEL, width:] = np.nan
        return values

    def check(self, rows: Rows, missing: MissingPolicy = "drop", after: Step | None = None) -> None:
        """Raise PcaError at the first missing or unseen level, if the policy allows no missing values."""
        if missing != "error":
            return
        missing_rows = np.flatnonzero(self.codes(rows) == NO_LEVEL)
        if not len(missing_rows):
            return
        level = rows.cells[self.column].text_at(missing_rows[0])
        fault = "the value is missing"
        if not is_missing_word(level):
            fault = (
                f"{quoted(level)} is a level that the fit did not see ({listed(self.levels)}), so it counts as missing"
            )
        location = rows.place(missing_rows[0], self.column)
        raise PcaError(f"{location}: {fault}. Correct it, or choose {option('missing', 'drop', 'mean')}.")

    def unseen_levels(self, rows: Rows) -> list[str]:
        """Return the levels in these rows that the fit did not see, sorted."""
        cells = rows.cells[self.column]
        unseen = {cells.distinct[code].strip() for code in np.unique(cells.codes[self.codes(rows) == NO_LEVEL])}
        return sorted(level for level in unseen if not is_missing_word(level))


def learn_categories(
    missing_markers: Mapping[str, Collection[str]], sum_over_blocks: SumOverBlocks, drops_incomplete: bool
) -> tuple[Category, ...]:
    """Find the levels of the categorical columns in one pass, and return a step for each column.

    `missing_markers` maps each column to the levels that mark a missing value in it.
    The columns are learned together, because a row that is dropped for a missing value in one column must not
    contribute a level to another.
    """
    return _build_categories(
        list(missing_markers), sum_over_blocks(partial(_count_levels, missing_markers, drops_incomplete))
    )


def indicator_scale(shares: Vector, rows: float) -> Vector:
    """Return the divisor of each indicator column, given the share of the rows that have its level.

    With these divisors, a categorical column has as much variance in any one direction as a scaled numeric column.
    """
    return np.sqrt(np.where(shares > 0, shares, 1) * rows / (rows - 1))


def _count_levels(
    missing_markers: Mapping[str, Collection[str]], drops_incomplete: bool, rows: Rows
) -> Counter[tuple[str, str]]:
    """Count the rows for each pair of a column and a level."""
    factorized = {column: factorize(rows.cells[column], markers) for column, markers in missing_markers.items()}
    is_complete = np.all([codes != NO_LEVEL for codes, _ in factorized.values()], axis=0)
    counts: Counter[tuple[str, str]] = Counter()
    for column, (codes, levels) in factorized.items():
        if len(levels) > 2 * MAX_LEVELS:  # refuse an identifier at its first block, without reading the rest
            raise _level_count_error(column, len(levels), len(codes))
        sizes = np.bincount(codes[is_complete if drops_incomplete else codes != NO_LEVEL], minlength=len(levels))
        counts.update({(column, level): size for level, size in zip(levels, sizes.tolist(), strict=True) if size})
    return counts


def _build_categories(columns: Sequence[str], counts: Counter[tuple[str, str]]) -> tuple[Category, ...]:
    categories = []
    for column in columns:
        levels = tuple(sorted(level for name, level in counts if name == column))
        rows = sum(counts[column, level] for level in levels)
        if not 0 < len(levels) <= min(MAX_LEVELS, max(2, MAX_LEVELS_PER_ROW * rows)):
            raise _level_count_error(column, len(levels), rows)
        categories.append(Category(column, levels))
    return tuple(categories)


def _level_count_error(column: str, levels: int, rows: int) -> PcaError:
    return PcaError(
        f"Column {quoted(column)} has {levels:,} levels in {rows:,} rows. A categorical column needs from 1 to "
        f"{MAX_LEVELS:,} levels, and clearly fewer levels than rows. "
        f"Merge its levels, or leave it out of {option('categorical')}."
    )
