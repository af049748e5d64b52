"""Steps for counts and compositions, in which only the proportions within a row matter, and not the row's total."""

import re
from typing import Self

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, centre_each_row
from pca_cli.core.steps.step import Rows, Step
from pca_cli.settings.checks import require
from pca_cli.wording import option

MAX_TOTAL = 1e100  # keeps the squares of the scaled values finite


class CountStep(Step):
    """The base of the steps that normalise a row of counts. They refuse negative values and rows of zeros."""

    is_for_counts = True
    is_row_wise = True
    keeps_zeros = True

    @property
    def cell_complaint(self) -> str:
        return f"is negative, so it cannot be a count or amount. Correct it, or mark it as missing with {option('na')}."

    @property
    def row_complaint(self) -> str:
        return f"the row is all zeros, so it cannot be normalised. Leave it out with {option('drop_rows')}."

    def refused_cells(self, values: Matrix) -> Mask:
        return values < 0

    def refused_rows(self, values: Matrix) -> Mask:
        return np.asarray(~values.any(axis=1))

    def apply(self, rows: Rows) -> Matrix:
        return self.apply_to_entries(rows.values, rows.values.sum(axis=1, keepdims=True))


class CountsPerMillion(CountStep, tag="cpm"):
    """Scales each row to a total of one million."""

    @property
    def caption(self) -> str:
        return "scaling to counts per million"

    def apply_to_entries(self, values: Matrix, row_totals: Matrix) -> Matrix:
        return 1e6 * values / row_totals


class Total(CountStep, tag="total"):
    """Scales each row to the same total, as is usual for single-cell counts."""

    total: float

    @classmethod
    def parse(cls, arguments: list[str]) -> Self:
        is_number = len(arguments) == 1 and re.fullmatch(r"\d+\.?\d*(e\d\d?)?", arguments[0])
        step = cls(float(arguments[0]) if is_number else 0)
        require(
            step.is_valid(width=0),
            f"{option('transform', 'total')} needs a total above 0 to scale each row to, as in total:10000.",
        )
        return step

    @property
    def caption(self) -> str:
        return f"scaling each row to a total of {self.total:,.15g}"

    def apply_to_entries(self, values: Matrix, row_totals: Matrix) -> Matrix:
        return self.total * values / row_totals

    def is_valid(self, width: int) -> bool:
        return 0 < self.total < MAX_TOTAL


class Hellinger(CountStep, tag="hellinger"):
    """The Hellinger transformation: replaces each value with the square root of its share of the row's total."""

    @property
    def caption(self) -> str:
        return "Hellinger standardisation"

    def apply_to_entries(self, values: Matrix, row_totals: Matrix) -> Matrix:
        return np.sqrt(values / row_totals)


class CentredLogRatio(Step, tag="clr"):
    """Aitchison's centred log-ratio: takes logarithms, and subtracts each row's mean."""

    centres_rows = True
    is_row_wise = True

    @property
    def caption(self) -> str:
        return "centred log-ratios"

    @property
    def cell_complaint(self) -> str:
        return "is not above 0, so clr cannot take it. Correct it, or fit with hellinger if 0 is a real value."

    def apply(self, rows: Rows) -> Matrix:
        return centre_each_row(np.log(rows.values))

    def refused_cells(self, values: Matrix) -> Mask:
        return values <= 0
