"""The correlation matrix of the analysed columns, and an order of them in which its blocks show."""

import numpy as np

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.core.summary.covariance import Covariance, standardised

MOST_FOR_BEST_ORDER = 300  # columns; finding it takes their count to the third power


def correlation_matrix(covariance: Covariance) -> Matrix:
    """A constant column has NaN."""
    matrix = standardised(covariance).times(np.eye(len(covariance.mean)))
    matrix = np.clip((matrix + matrix.T) / 2, -1, 1)
    np.fill_diagonal(matrix, 1)
    varies = covariance.variances > 0
    return np.where(np.outer(varies, varies), matrix, np.nan)


def block_order(correlations: Matrix) -> Indices:
    """By average linkage on 1 − |r|, so that a reversed item stands with its own scale."""
    from scipy.cluster import hierarchy

    distances = 1 - np.abs(np.nan_to_num(correlations))[np.triu_indices(len(correlations), 1)]
    tree = hierarchy.linkage(distances, "average", optimal_ordering=len(correlations) <= MOST_FOR_BEST_ORDER)
    return np.asarray(hierarchy.leaves_list(tree), dtype=np.intp)
