"""An analysed column with only a few whole numbers. Among continuous columns, it is often a class."""

from collections.abc import Sequence

import numpy as np

from pca_cli.tables.blocks import Block
from pca_cli.tables.columns.column import FEW_VALUES
from pca_cli.values import Value

WIDEST = 500  # columns; among more, one class hardly counts
FIRST_ROWS = 64  # of a block, which show of most columns that they are continuous
MOST_SHARE = 0.25  # of the columns, beyond which such columns are the usual kind, as in a questionnaire


class FewValues(Value):
    """The values of each column that has only a few whole numbers, by its position."""

    by_column: dict[int, frozenset[float]]

    @classmethod
    def of(cls, read: Block, prepared: Block) -> "FewValues":
        values = read.values
        if values.shape[1] > WIDEST:
            return cls({})
        first = values[:FIRST_ROWS]
        whole = np.flatnonzero(~(np.floor(first) < first).any(axis=0))
        if not len(whole):
            return cls({})
        steps = np.count_nonzero(np.diff(np.sort(first[:, whole], axis=0), axis=0) > 0, axis=0)
        candidates = whole[steps < FEW_VALUES].tolist()
        if len(values) > FIRST_ROWS and len(candidates) > 2 * MOST_SHARE * values.shape[1] + 10:
            return cls({})
        found = {j: np.unique(values[~np.isnan(values[:, j]), j]) for j in candidates}
        return cls({j: frozenset(one.tolist()) for j, one in found.items() if _are_few_and_whole(one.tolist())})

    def __add__(self, later: "FewValues") -> "FewValues":
        both = {j: values | later.by_column[j] for j, values in self.by_column.items() if j in later.by_column}
        return FewValues({j: values for j, values in both.items() if len(values) <= FEW_VALUES})

    def likely_classes(self, columns: Sequence[str], rows: int) -> list[str]:
        varying = [j for j, values in self.by_column.items() if len(values) > 1]
        if len(varying) > MOST_SHARE * len(columns):
            return []
        return [columns[j] for j in varying if rows >= 3 * len(self.by_column[j])]


def _are_few_and_whole(values: Sequence[float]) -> bool:
    return len(values) <= FEW_VALUES and all(value.is_integer() for value in values)
