"""The scatter of rows that have the indicators of categories among their columns."""

import numpy as np

from pca_cli.core.arrays import TINY, Matrix, Vector
from pca_cli.core.summary.scatter import Scatter


class IndicatorScatter(Scatter):
    """A category's indicators add up to 1, so the rows have no variance along their sum.

    That alone would make every fold a QR. So the matrix is lent some variance there while it is factored.
    """

    categories: tuple[range, ...] = ()  # the columns of each

    @property
    def floor(self) -> Vector:
        """None is known, since it may rest on the loan."""
        return np.zeros(self.held.shape[1])

    def factorable(self, matrix: Matrix) -> Matrix:
        loans = self._loans(matrix)
        lent = loans.T @ loans
        lent += matrix
        return lent

    @property
    def rows(self) -> Matrix:
        rows = super().rows
        if self.is_matrix:
            for columns, loan in zip(self.categories, self._loans(self.held), strict=True):
                rows -= np.outer(rows[:, columns].sum(axis=1), loan / max(loan.sum(), TINY))
        return rows

    def _loans(self, matrix: Matrix) -> Matrix:
        """A row for each category, which gives the sum of its standardised indicators a variance like any column's."""
        loans = np.zeros((len(self.categories), len(matrix)))
        for loan, columns in zip(loans, self.categories, strict=True):
            squares = matrix.diagonal()[columns]
            loan[columns] = squares / np.sqrt(max(squares.sum(), TINY))
        return loans
