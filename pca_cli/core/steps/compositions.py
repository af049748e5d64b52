"""Steps for counts and compositions, where a row's total says nothing of interest."""

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, less_row_means
from pca_cli.core.steps.step import Rows, Step


class OfCounts(Step):
    is_row_wise = True
    cell_complaint = "is negative, so it is no count or amount. Correct it, or mark it as missing with --na."
    row_complaint = "the row is all zeros, so it has no total to go by. Leave it out with --drop-rows."

    def refused_cells(self, values: Matrix) -> Mask:
        return values < 0

    def refused_rows(self, values: Matrix) -> Mask:
        return np.asarray(~values.any(axis=1))


class CountsPerMillion(OfCounts, tag="cpm"):
    def apply(self, rows: Rows) -> Matrix:
        return np.asarray(1e6 * rows.values / rows.values.sum(axis=1, keepdims=True))


class Hellinger(OfCounts, tag="hellinger"):
    def apply(self, rows: Rows) -> Matrix:
        return np.asarray(np.sqrt(rows.values / rows.values.sum(axis=1, keepdims=True)))


class CentredLogRatio(Step, tag="clr"):
    centres_rows = True
    is_row_wise = True
    cell_complaint = "is not above 0, so clr cannot take it. Replace zeros by a detection limit, or fit with hellinger."

    def apply(self, rows: Rows) -> Matrix:
        return less_row_means(np.log(rows.values))

    def refused_cells(self, values: Matrix) -> Mask:
        return values <= 0
