"""The correlation matrix of the analysed columns, and an order that puts correlated columns next to each other."""

import numpy as np

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.core.summary.covariance import Covariance, standardised

MAX_COLUMNS_FOR_OPTIMAL_ORDER = 300  # the time for optimal leaf ordering grows with the cube of the number of columns


def correlation_matrix(covariance: Covariance) -> Matrix:
    """Return the Pearson correlations (d × d), with NaN in the row and the column of a constant."""
    matrix = standardised(covariance).times(np.eye(covariance.n_columns))
    matrix = np.clip((matrix + matrix.T) / 2, -1, 1)
    np.fill_diagonal(matrix, 1)
    varies = covariance.variances > 0
    return np.where(np.outer(varies, varies), matrix, np.nan)


def block_order(correlations: Matrix) -> Indices:
    """Return an order of the columns (d) in which the `correlations` (d × d) form blocks.

    The order comes from average-linkage clustering on 1 − |r|, so a reverse-coded item stays with its own scale.
    """
    from scipy.cluster import hierarchy

    distances = 1 - np.abs(np.nan_to_num(correlations))[np.triu_indices(len(correlations), 1)]
    is_small = len(correlations) <= MAX_COLUMNS_FOR_OPTIMAL_ORDER
    tree = hierarchy.linkage(distances, "average", optimal_ordering=is_small)
    return np.asarray(hierarchy.leaves_list(tree), dtype=np.intp)
