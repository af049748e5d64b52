"""Tests of whether the columns are correlated enough for a PCA: the Kaiser–Meyer–Olkin measure and Bartlett's test."""

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.statistics.distributions import chi2_tail
from pca_cli.core.summary.covariance import Covariance, standardised
from pca_cli.errors import PcaError
from pca_cli.values import Value
from pca_cli.wording import option

MIN_SINGULAR_VALUE = 1e-10  # if the root of the correlation matrix has a smaller one, the matrix counts as singular
MIN_DIVISOR = 1e-300  # avoids 0 / 0 for a column that is uncorrelated with all the others

_REQUIREMENT = "KMO and Bartlett's test need the inverse of the correlation matrix."


class NoInverseError(PcaError):
    """The correlation matrix cannot be inverted. `finding` is the message without its remedy, for the report."""

    def __init__(self, reason: str, remedy: str) -> None:
        self.finding = f"{_REQUIREMENT} {reason}"
        super().__init__(f"{self.finding} {remedy}")


class Adequacy(Value):
    """The Kaiser–Meyer–Olkin measure of sampling adequacy (KMO), and Bartlett's test of sphericity."""

    kmo: float  # for all the columns together
    column_kmo: Vector  # d
    chi2: float  # Bartlett's statistic
    degrees_of_freedom: int
    p: float

    @classmethod
    def of(cls, covariance: Covariance) -> "Adequacy":
        """Compute both from the covariance of d columns. Raise NoInverseError if the correlations have no inverse."""
        n = covariance.count
        d = covariance.n_columns
        if n <= d:
            raise NoInverseError(
                f"It has no inverse with {n:,.0f} rows and {d:,} columns.", "Choose fewer columns than rows."
            )
        correlations = standardised(covariance).root
        if correlations is None:
            raise NoInverseError(
                "That matrix is not computed for a sparse table.", f"Choose fewer columns with {option('top')}."
            )
        root = np.vstack(correlations.blocks) / np.sqrt(correlations.divisor)
        _, singular_values, axes = np.linalg.svd(root, full_matrices=False)
        if len(singular_values) < d or singular_values[-1] < MIN_SINGULAR_VALUE:
            raise NoInverseError(
                "It has no inverse, because a column is constant or follows from others.", "Leave that column out."
            )
        inverse = (axes.T / singular_values**2) @ axes
        partial_correlations = inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
        squared_correlations = _squares_off_diagonal(root.T @ root)
        all_squares = np.maximum(squared_correlations + _squares_off_diagonal(partial_correlations), MIN_DIVISOR)
        log_determinant = 2 * np.log(singular_values).sum()
        chi2 = float(-(n - 1 - (2 * d + 5) / 6) * log_determinant)
        degrees_of_freedom = d * (d - 1) // 2
        return cls(
            float(squared_correlations.sum() / all_squares.sum()),
            squared_correlations / all_squares,
            chi2,
            degrees_of_freedom,
            chi2_tail(max(chi2, 0), degrees_of_freedom),
        )


def _squares_off_diagonal(matrix: Matrix) -> Vector:
    """Return each column's sum of squares without its diagonal element."""
    return np.asarray((matrix**2 * (1 - np.eye(len(matrix)))).sum(axis=0))
