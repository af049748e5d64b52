"""Find analysed columns that hold only a few distinct whole numbers.

Among continuous columns, such a column is often a class label and not a measurement.
"""

from collections.abc import Sequence

import numpy as np

from pca_cli.tables.blocks import Block
from pca_cli.tables.columns.column import MAX_GROUP_CODES
from pca_cli.values import Value

MAX_COLUMNS = 500  # in a wider table, one column of class labels hardly affects the result
FIRST_ROWS = 64  # this many rows of a block are enough to rule out most continuous columns
MAX_CLASS_SHARE = 0.25  # if a larger share of the columns have few values, that is normal, as in a questionnaire
MIN_ROWS_PER_CLASS = 3  # on average
CANDIDATE_MARGIN = 10  # columns; the first rows overestimate how many columns have few values


class FewValues(Value):
    """The distinct values of each column that holds only a few whole numbers, keyed by column position."""

    by_column: dict[int, frozenset[float]]

    @classmethod
    def of(cls, read: Block, prepared: Block) -> "FewValues":
        """Collect the values from a block as it was read. `prepared` is unused, but every observer is passed it."""
        values = read.values
        if values.shape[1] > MAX_COLUMNS:
            return cls({})
        first_rows = values[:FIRST_ROWS]
        whole_columns = np.flatnonzero(~(np.floor(first_rows) < first_rows).any(axis=0))
        if not len(whole_columns):
            return cls({})
        value_changes = np.count_nonzero(np.diff(np.sort(first_rows[:, whole_columns], axis=0), axis=0) > 0, axis=0)
        candidates = whole_columns[value_changes < MAX_GROUP_CODES].tolist()
        max_candidates = 2 * MAX_CLASS_SHARE * values.shape[1] + CANDIDATE_MARGIN
        if len(values) > FIRST_ROWS and len(candidates) > max_candidates:
            return cls({})
        distinct = {j: np.unique(values[~np.isnan(values[:, j]), j]).tolist() for j in candidates}
        return cls({j: frozenset(levels) for j, levels in distinct.items() if _are_few_and_whole(levels)})

    def __add__(self, later: "FewValues") -> "FewValues":
        merged = {j: values | later.by_column[j] for j, values in self.by_column.items() if j in later.by_column}
        return FewValues({j: values for j, values in merged.items() if len(values) <= MAX_GROUP_CODES})

    def likely_classes(self, columns: Sequence[str], rows: int) -> list[str]:
        """Return the names of the columns that probably hold class labels."""
        varying = [j for j, values in self.by_column.items() if len(values) > 1]
        if len(varying) > MAX_CLASS_SHARE * len(columns):
            return []
        return [columns[j] for j in varying if rows >= MIN_ROWS_PER_CLASS * len(self.by_column[j])]


def _are_few_and_whole(values: Sequence[float]) -> bool:
    return len(values) <= MAX_GROUP_CODES and all(value.is_integer() for value in values)
