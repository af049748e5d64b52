"""Part of the check `nines`: -1 as the code for a missing value in a table of counts, such as genotypes 0, 1 and 2."""

from collections.abc import Iterator

import numpy as np

from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.checks.nines import Extremes
from pca_cli.values import Value
from pca_cli.wording import counted, option

MAX_CODE_SHARE = 0.2  # if a larger share of the cells hold -1, it is taken to be a point on the scale
MIN_COLUMNS = 3  # fewer columns cannot show that they share a scale
FIRST_ROWS = 4  # in a block without -1, only this many rows are searched for fractions


class MinusOnes(Value):
    """A note of how many cells hold -1, where the first is, and whether any fractional value was seen."""

    count: int = 0
    first: Place | None = None
    has_fractions: bool = False

    @classmethod
    def of(cls, block: Block) -> "MinusOnes":
        if block.lowest.min(initial=0) != -1:
            return cls(has_fractions=_has_fractions(block.values[:FIRST_ROWS]))
        is_minus_one = block.values == -1
        i, j = np.argwhere(is_minus_one)[0]
        return cls(int(is_minus_one.sum()), block.place(i, block.columns[j]), _has_fractions(block.values))

    def __add__(self, later: "MinusOnes") -> "MinusOnes":
        return MinusOnes(self.count + later.count, self.first or later.first, self.has_fractions or later.has_fractions)


def check_minus_ones(evidence: PassEvidence) -> Iterator[FailedCheck]:
    """Fail if -1 is uncommon, and all other values are non-negative whole numbers on a scale that the columns share."""
    minus_ones = evidence.notes[MinusOnes]
    extremes = evidence.notes[Extremes]
    if not minus_ones.count or minus_ones.has_fractions:
        return
    if extremes.low.min() < -1 or len(extremes.low) < MIN_COLUMNS:
        return
    highs = extremes.high
    is_rare = minus_ones.count <= MAX_CODE_SHARE * evidence.rows * len(highs)
    share_a_scale = highs.max() >= 2 and np.mean(highs >= highs.max() - 1) >= 0.5
    if evidence.is_new:  # a few new rows are weak evidence, so the model's rows must have been counts too
        model_range = evidence.usual_range
        model_has_counts = model_range is not None and bool((model_range[0] + model_range[1] > 0).all())
        share_a_scale &= model_has_counts and highs.max() == 2
    if is_rare and share_a_scale:
        other_values = f"the other values are whole numbers from 0 to {highs.max():g}"
        problem = f"{minus_ones.first}: -1 looks like a code for a missing value; {other_values}"
        problem += f". It is in {counted(minus_ones.count, 'cell')}"
        yield FailedCheck("nines", problem, f"Mark it as missing with {option('na', '-1', separator='=')}")


def _has_fractions(values: np.ndarray) -> bool:
    return bool((np.floor(values) < values).any())
