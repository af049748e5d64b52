"""The scatter matrix of rows whose columns include the indicators (dummy variables) of categories."""

import numpy as np

from pca_cli.core.arrays import TINY, Matrix
from pca_cli.core.summary.scatter import Scatter


class IndicatorScatter(Scatter):
    """A scatter that allows for the indicators of each category adding up to 1.

    The rows have no variance along such a sum. The matrix is therefore singular, and every merge would need a QR
    factorisation. To avoid that, variance is added along each sum before the matrix is factored, and is removed from
    the factor afterwards.
    """

    categories: tuple[range, ...] = ()  # the indicator columns of each category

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
        """Return one row for each category, whose outer product is added to `matrix` before it is factored.

        The row gives the sum of the category's standardised indicators the variance of one column.
        """
        padding = np.zeros((len(self.categories), len(matrix)))
        for row, columns in zip(padding, self.categories, strict=True):
            squares = matrix.diagonal()[columns]
            row[columns] = squares / np.sqrt(max(squares.sum(), TINY))
        return padding
