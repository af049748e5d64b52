"""Steps that transform each column separately, and can be inverted."""

from typing import Self

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.core.steps.step import Rows, Step, SumOverBlocks
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.wording import option


class Log1p(Step, tag="log1p"):
    """Replaces each value x with log(1 + x)."""

    is_for_counts = True
    is_reversible = True
    keeps_zeros = True

    @property
    def cell_complaint(self) -> str:
        return f"is −1 or less, so log1p cannot take it. Correct it, or mark it as missing with {option('na')}."

    @property
    def caption(self) -> str:
        return "log(1 + x)"

    def apply(self, rows: Rows) -> Matrix:
        return np.log1p(rows.values)

    def apply_to_entries(self, values: Matrix, row_totals: Matrix) -> Matrix:
        return np.log1p(values)

    def invert(self, values: Matrix) -> Matrix:
        return np.expm1(values)

    def refused_cells(self, values: Matrix) -> Mask:
        return values <= -1


class Log(Step, tag="log"):
    """Replaces each value with its natural logarithm."""

    is_reversible = True

    @property
    def caption(self) -> str:
        return "natural logarithms"

    @property
    def cell_complaint(self) -> str:
        return "is not above 0, so log cannot take it. Correct it, or fit with log1p if 0 is a real value."

    def apply(self, rows: Rows) -> Matrix:
        return np.log(rows.values)

    def invert(self, values: Matrix) -> Matrix:
        return np.exp(values)

    def refused_cells(self, values: Matrix) -> Mask:
        return values <= 0


class Pareto(Step, tag="pareto"):
    """Pareto scaling: divides each column by the square root of its standard deviation."""

    is_learned = True
    is_reversible = True
    divisors: Vector | None = None  # d; None until the step has been learned

    @property
    def caption(self) -> str:
        return "Pareto scaling"

    def learn(self, sum_over_blocks: SumOverBlocks, missing: MissingPolicy) -> Self:
        variances = self.column_moments(sum_over_blocks, np.asarray).variances
        return type(self)(np.where(variances > 0, variances, 1) ** 0.25)

    def apply(self, rows: Rows) -> Matrix:
        return np.asarray(rows.values / np.asarray(self.divisors))

    def invert(self, values: Matrix) -> Matrix:
        return np.asarray(values * np.asarray(self.divisors))

    def of_columns(self, columns: Indices) -> Self:
        return type(self)(np.asarray(self.divisors)[columns])

    def is_valid(self, width: int) -> bool:
        return self.divisors is not None and self.divisors.shape == (width,) and bool((self.divisors > 0).all())
