"""Whether the columns are related enough for a PCA: the Kaiser-Meyer-Olkin measure, and Bartlett's test."""

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.statistics.distributions import chi2_tail
from pca_cli.core.summary.covariance import Covariance, standardised
from pca_cli.errors import PcaError
from pca_cli.values import Value
from pca_cli.wording import option

_NEED = "KMO and Bartlett's test need the inverse of the correlation matrix."


class NoInverseError(PcaError):
    """A report shows the `finding` without the remedy."""

    def __init__(self, reason: str, remedy: str) -> None:
        self.finding = f"{_NEED} {reason}"
        super().__init__(f"{self.finding} {remedy}")


class Adequacy(Value):
    kmo: float
    column_kmo: Vector
    chi2: float
    degrees_of_freedom: int
    p: float

    @classmethod
    def of(cls, covariance: Covariance) -> "Adequacy":
        n = covariance.count
        d = len(covariance.mean)
        if n <= d:
            raise NoInverseError(f"{n:,.0f} rows of {d:,} columns give none.", "Choose fewer columns than rows.")
        correlations = standardised(covariance).root
        if correlations is None:
            raise NoInverseError("It is not formed for a sparse table.", f"Choose fewer columns with {option('top')}.")
        root = np.vstack(correlations.blocks) / np.sqrt(correlations.divisor)
        _, sizes, axes = np.linalg.svd(root, full_matrices=False)
        if len(sizes) < d or sizes[-1] < 1e-10:
            raise NoInverseError("There is none, since a column is constant or follows from others.", "Leave it out.")
        inverse = (axes.T / sizes**2) @ axes
        partial_correlations = inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
        shared = _squares_off_diagonal(root.T @ root)
        both = np.maximum(shared + _squares_off_diagonal(partial_correlations), 1e-300)
        log_determinant = 2 * np.log(sizes).sum()
        chi2 = float(-(n - 1 - (2 * d + 5) / 6) * log_determinant)
        degrees_of_freedom = d * (d - 1) // 2
        return cls(
            float(shared.sum() / both.sum()),
            shared / both,
            chi2,
            degrees_of_freedom,
            chi2_tail(max(chi2, 0), degrees_of_freedom),
        )


def _squares_off_diagonal(matrix: Matrix) -> Vector:
    return np.asarray((matrix**2 * (1 - np.eye(len(matrix)))).sum(axis=0))
