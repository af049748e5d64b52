"""What the ascent needs of the covariance C = XᵀX / (n − 1), however the rows X are kept."""

from typing import TYPE_CHECKING, Protocol, Self, TypeVar

import numpy as np

from pca_cli.core.arrays import EPSILON, Indices, Matrix, Vector

if TYPE_CHECKING:
    from pca_cli.core.summary.dense import HeldRows, ScatterRoot

CLEAR_SHARE = 1e-4  # what is left after a subtraction keeps its digits if it is this much of the whole


class Covariance(Protocol):
    @property
    def n_samples(self) -> int: ...

    @property
    def count(self) -> float:
        """The number of rows, or Kish's effective sample size if they have weights."""

    @property
    def mean(self) -> Vector: ...

    @property
    def variances(self) -> Vector:
        """The diagonal of C."""

    @property
    def root(self) -> "ScatterRoot | None":
        """The same covariance as a dense factor X of C, or None if the rows are sparse."""

    @property
    def held_rows(self) -> "HeldRows | None":
        """The centred rows themselves, or None if they are sparse, weighted or no longer held."""

    @property
    def has_quick_norm(self) -> bool:
        """True if `residual_norm` takes little time compared with the fit."""

    def times(self, vectors: Matrix) -> Matrix:
        """Return C·w for each column w of `vectors` (d × m)."""

    def of_columns(self, columns: Indices) -> Self: ...

    def divided_by(self, scale: Vector) -> Self: ...

    def counting(self, count: float) -> Self:
        """Return the same covariance with another effective number of rows."""

    def residual_variance(self, directions: Matrix, variances: Vector) -> float:
        """The trace of the covariance that these components leave unexplained."""

    def residual_norm(self, directions: Matrix, variances: Vector, trace: float) -> float:
        """The Frobenius norm of the covariance that these components leave unexplained."""


AnyCovariance = TypeVar("AnyCovariance", bound=Covariance)


def deviations(covariance: Covariance) -> Vector:
    """What --scale divides by. A constant column keeps its units."""
    return np.sqrt(np.where(covariance.variances > 0, covariance.variances, 1))


def standardised(covariance: AnyCovariance) -> AnyCovariance:
    """Return the covariance of the standardised columns, which is their correlation matrix."""
    return covariance.divided_by(deviations(covariance))


def most_components(covariance: Covariance) -> int:
    return min(covariance.n_samples - 1, int(np.count_nonzero(covariance.variances)))


def rounding_noise(covariance: Covariance) -> float:
    """The most variance that rounding alone can leave, in our sums and in the data itself."""
    in_sums = (20 * EPSILON) ** 2 * covariance.variances.sum()
    in_data = np.square(np.spacing(covariance.mean[covariance.variances > 0])).sum()
    return float(in_sums + in_data)


def most_variable(variances: Vector, count: int | None) -> Indices:
    """The positions, in order, of the `count` columns of highest variance; all if it is None."""
    return np.sort(np.argsort(-variances, kind="stable")[:count])
