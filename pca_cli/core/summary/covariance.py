"""The interface through which the solver uses the covariance C = XᵀX / (n − 1), however the rows X are stored."""

from typing import TYPE_CHECKING, Protocol, Self, TypeVar

import numpy as np

from pca_cli.core.arrays import EPSILON, Indices, Matrix, Vector

if TYPE_CHECKING:
    from pca_cli.core.summary.dense import HeldRows, ScatterRoot

# The remainder of a subtraction keeps enough digits if it is at least this share of the whole.
MIN_REMAINDER_SHARE = 1e-4


class Covariance(Protocol):
    """The covariance matrix C (d × d) of n rows. It is used through products, so it need never be formed."""

    @property
    def n_samples(self) -> int: ...

    @property
    def n_columns(self) -> int: ...

    @property
    def count(self) -> float:
        """The number of rows, or Kish's effective sample size if they have weights."""

    @property
    def mean(self) -> Vector: ...

    @property
    def variances(self) -> Vector:
        """The variance of each column (d), which is the diagonal of C."""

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

    def of_columns(self, columns: Indices) -> Self:
        """Return the covariance of the selected `columns`, whose indices must be in increasing order."""

    def divided_by(self, scale: Vector) -> Self:
        """Return the covariance after each column has been divided by its entry in `scale` (d)."""

    def with_count(self, count: float) -> Self:
        """Return the same covariance with another effective number of rows."""

    def residual_variance(self, directions: Matrix, variances: Vector) -> float:
        """Return the trace of the covariance that is left by components with these `directions` (d × k)."""

    def residual_norm(self, directions: Matrix, variances: Vector, trace: float) -> float:
        """Return the Frobenius norm of the covariance that is left by components with these `directions` (d × k).

        `variances` (k) are the variances of the components, and `trace` is the residual variance.
        """


AnyCovariance = TypeVar("AnyCovariance", bound=Covariance)


def deviations_for_scaling(covariance: Covariance) -> Vector:
    """Return the standard deviations (d) that --scale divides by. A constant column gets 1, and so keeps its units."""
    return np.sqrt(np.where(covariance.variances > 0, covariance.variances, 1))


def standardised(covariance: AnyCovariance) -> AnyCovariance:
    """Return the covariance of the standardised columns, which is their correlation matrix."""
    return covariance.divided_by(deviations_for_scaling(covariance))


def max_components(covariance: Covariance) -> int:
    """Return the largest number of components that data of this shape can have."""
    return min(covariance.n_samples - 1, int(np.count_nonzero(covariance.variances)))


def rounding_noise(covariance: Covariance) -> float:
    """Return the most variance that rounding alone can leave, both in sums over the rows and in the stored data."""
    in_sums = (20 * EPSILON) ** 2 * covariance.variances.sum()
    in_data = np.square(np.spacing(covariance.mean[covariance.variances > 0])).sum()
    return float(in_sums + in_data)


def most_variable(variances: Vector, count: int | None) -> Indices:
    """Return the sorted indices of the `count` columns with the highest `variances` (d), or of all if it is None."""
    return np.sort(np.argsort(-variances, kind="stable")[:count])
