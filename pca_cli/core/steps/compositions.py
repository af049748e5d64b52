"""Steps for counts and compositions, where a row's total says nothing of interest."""

import re
from typing import Self

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, less_row_means
from pca_cli.core.steps.step import Rows, Step
from pca_cli.settings.checks import require
from pca_cli.wording import option


class OfCounts(Step):
    is_for_counts = True
    is_row_wise = True
    keeps_zeros = True

    @property
    def cell_complaint(self) -> str:
        return f"is negative, so it is no count or amount. Correct it, or mark it as missing with {option('na')}."

    @property
    def row_complaint(self) -> str:
        return f"the row is all zeros, so it has no total to go by. Leave it out with {option('drop_rows')}."

    def refused_cells(self, values: Matrix) -> Mask:
        return values < 0

    def refused_rows(self, values: Matrix) -> Mask:
        return np.asarray(~values.any(axis=1))

    def apply(self, rows: Rows) -> Matrix:
        return self.of_entries(rows.values, rows.values.sum(axis=1, keepdims=True))


class CountsPerMillion(OfCounts, tag="cpm"):
    @property
    def caption(self) -> str:
        return "scaling to counts per million"

    def of_entries(self, values: Matrix, row_totals: Matrix) -> Matrix:
        return 1e6 * values / row_totals


class Total(OfCounts, tag="total"):
    """Scales each row to one total, as is done to single cells."""

    total: float

    @classmethod
    def parse(cls, arguments: list[str]) -> Self:
        is_number = len(arguments) == 1 and re.fullmatch(r"\d+\.?\d*(e\d\d?)?", arguments[0])
        step = cls(float(arguments[0]) if is_number else 0)
        require(step.fits(0), f"{option('transform', 'total')} takes the total of a row, above 0, as in total:10000.")
        return step

    @property
    def caption(self) -> str:
        return f"scaling each row to a total of {self.total:,.15g}"

    def of_entries(self, values: Matrix, row_totals: Matrix) -> Matrix:
        return self.total * values / row_totals

    def fits(self, width: int) -> bool:
        return 0 < self.total < 1e100


class Hellinger(OfCounts, tag="hellinger"):
    @property
    def caption(self) -> str:
        return "Hellinger standardisation"

    def of_entries(self, values: Matrix, row_totals: Matrix) -> Matrix:
        return np.sqrt(values / row_totals)


class CentredLogRatio(Step, tag="clr"):
    centres_rows = True
    is_row_wise = True

    @property
    def caption(self) -> str:
        return "centred log-ratios"

    @property
    def cell_complaint(self) -> str:
        return "is not above 0, so clr cannot take it. Correct it. If it is 0, fit with hellinger."

    def apply(self, rows: Rows) -> Matrix:
        return less_row_means(np.log(rows.values))

    def refused_cells(self, values: Matrix) -> Mask:
        return values <= 0
