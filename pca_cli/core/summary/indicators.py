"""The scatter of rows that have the indicators of categories among their columns."""

import numpy as np

from pca_cli.core.arrays import TINY, Matrix
from pca_cli.core.summary.scatter import Scatter


class IndicatorScatter(Scatter):
    """A category's indicators add up to 1, so the rows have no variance along their sum.

    The matrix is therefore singular, and every fold would need a QR factorisation. To avoid that, variance is
    added along each sum before the matrix is factored, and is removed from the factor afterwards.
    """

    categories: tuple[range, ...] = ()  # the columns of each

    def factorable(self, matrix: Matrix) -> Matrix:
        padding = self._padding(matrix)
        padded = padding.T @ padding
        padded += matrix
        return padded

    @property
    def rows(self) -> Matrix:
        rows = super().rows
        if self.is_matrix:
            for columns, added in zip(self.categories, self._padding(self.held), strict=True):
                rows -= np.outer(rows[:, columns].sum(axis=1), added / max(added.sum(), TINY))
        return rows

    def _padding(self, matrix: Matrix) -> Matrix:
        """Return a row for each category that gives the sum of its standardised indicators a column's variance."""
        padding = np.zeros((len(self.categories), len(matrix)))
        for row, columns in zip(padding, self.categories, strict=True):
            squares = matrix.diagonal()[columns]
            row[columns] = squares / np.sqrt(max(squares.sum(), TINY))
        return padding
