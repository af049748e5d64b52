"""-1 as the code for a missing value, in a table of counts such as the genotypes 0, 1 and 2."""

from collections.abc import Iterator

import numpy as np

from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.checks.nines import Extremes
from pca_cli.values import Value
from pca_cli.wording import counted, option

MOST_SHARE = 0.2  # of the cells; with more, -1 is a point of the scale


class MinusOnes(Value):
    count: int = 0
    first: Place | None = None
    has_fractions: bool = False

    @classmethod
    def of(cls, block: Block) -> "MinusOnes":
        if block.lowest.min(initial=0) != -1:
            return cls(has_fractions=_has_fractions(block.values[:4]))
        is_minus_one = block.values == -1
        i, j = np.argwhere(is_minus_one)[0]
        return cls(int(is_minus_one.sum()), block.place(i, block.columns[j]), _has_fractions(block.values))

    def __add__(self, later: "MinusOnes") -> "MinusOnes":
        return MinusOnes(self.count + later.count, self.first or later.first, self.has_fractions or later.has_fractions)


def check_minus_ones(evidence: PassEvidence) -> Iterator[FailedCheck]:
    seen = evidence.notes[MinusOnes]
    extremes = evidence.notes[Extremes]
    if not seen.count or seen.has_fractions or extremes.low.min() < -1 or len(extremes.low) < 3:
        return
    highs = extremes.high
    is_rare = seen.count <= MOST_SHARE * evidence.rows * len(highs)
    share_a_scale = highs.max() >= 2 and np.mean(highs >= highs.max() - 1) >= 0.5
    if evidence.is_new:  # few new rows say little, so the model's rows must have been counts too
        usual = evidence.usual_range
        share_a_scale &= usual is not None and bool((usual[0] + usual[1] > 0).all()) and highs.max() == 2
    if is_rare and share_a_scale:
        others = f"the other values are whole numbers from 0 to {highs.max():g}"
        found = (
            f"{seen.first}: -1 looks like a code for a missing value; {others}. It is in {counted(seen.count, 'cell')}"
        )
        yield FailedCheck("nines", found, f"Mark it as missing with {option('na', '-1', separator='=')}")


def _has_fractions(values: np.ndarray) -> bool:
    return bool((np.floor(values) < values).any())
