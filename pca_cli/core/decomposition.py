"""The components of a fit, and the variances that go with them."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import EPSILON, Mask, Matrix, Vector
from pca_cli.core.rotation import Rotation
from pca_cli.core.view import View
from pca_cli.errors import PcaError
from pca_cli.settings.fitting import RotationName
from pca_cli.values import Value, cached, replace
from pca_cli.wording import option

SIGN_TIE = 1e-6  # weights whose magnitudes differ by less than this are tied when a component's sign is chosen
MIN_UNEXPLAINED_SHARE = 1e-6  # a column is fully explained if less than this share of its variance is left


class Decomposition(Value):
    """A fit of k components to d columns. The variances are in the units of the columns after scaling."""

    n_samples: int
    effective_rows: float  # Kish's effective sample size, which is below `n_samples` if the rows' weights differ
    mean: Vector  # d
    scale: Vector | None  # d
    column_variance: Vector  # d
    components: Matrix  # k × d, a unit vector in each row
    explained_variance: Vector  # k
    residual_variance: float  # the trace of the covariance that the components leave unexplained
    rotation: Rotation | None = None
    lost_rows: int = 0  # degrees of freedom used by removed effects; already subtracted from `effective_rows`

    @property
    def k(self) -> int:
        return len(self.explained_variance)

    @property
    def n_columns(self) -> int:
        return len(self.mean)

    @property
    def weights(self) -> Matrix:
        """The components as columns (d × k)."""
        return self.components.T

    @cached
    def view(self) -> View:
        """The components as results show them, which is after any rotation."""
        return View.of(self.weights, self.explained_variance, self.column_variance, self.rotation)

    @property
    def total_variance(self) -> float:
        return float(self.column_variance.sum())

    @property
    def shares(self) -> Vector:
        """Each component's share of the total variance (k), also called the explained variance ratio."""
        return self.explained_variance / self.total_variance

    @property
    def varying_columns(self) -> int:
        """The number of columns that are not constant."""
        return int(np.count_nonzero(self.column_variance))

    @property
    def max_components(self) -> int:
        """The largest number of components that data of this shape can have, once any effects are removed."""
        return min(self.n_samples - 1 - self.lost_rows, self.varying_columns)

    @property
    def suits_kaisers_rule(self) -> bool:
        """True if the columns are standardised and there are more rows than columns.

        Input that is a correlation matrix counts as standardised, although it has no `scale`.
        """
        is_standardised = self.scale is not None or np.allclose(self.column_variance, 1)
        return is_standardised and self.max_components == self.varying_columns

    @property
    def new_row_inflation(self) -> float:
        """The factor by which removed effects raise the variance of a new row above that of a fitted row.

        The effects were estimated from the fitted rows. They therefore remove less variance from a new row, and add
        their own estimation error to it. The factor is 1 if no effects were removed.
        """
        n_left = self.effective_rows
        n = n_left + self.lost_rows
        for_estimation_error = (1 + (1 + self.lost_rows) / n) / (1 + 1 / n_left)
        return for_estimation_error * (n - 1) / (n_left - 1)

    @property
    def communalities(self) -> Vector:
        """The variance of each column that the components explain (d). It is a share only for standardised columns."""
        return self.explained_variance @ self.components**2

    @property
    def divisors(self) -> Vector:
        """The number that each column was divided by (d), which is 1 without scaling."""
        return np.ones(self.n_columns) if self.scale is None else self.scale

    @property
    def is_unexplained(self) -> Mask:
        """A mask (d) of the columns whose unexplained variance is more than rounding error."""
        unexplained = self.column_variance - self.communalities
        rounding = (EPSILON * self.mean / self.divisors) ** 2
        return np.asarray(unexplained > MIN_UNEXPLAINED_SHARE * self.column_variance + rounding)

    def first(self, k: int) -> "Decomposition":
        """Return the decomposition with at most k components.

        The variance of the dropped components joins the residual, and any rotation is computed again.
        """
        if k >= self.k:
            return self
        truncated = replace(
            self,
            components=self.components[:k],
            explained_variance=self.explained_variance[:k],
            residual_variance=self.residual_variance + float(self.explained_variance[k:].sum()),
        )
        return truncated.rotated(self.rotation.name) if self.rotation else truncated

    def rotated(self, name: RotationName) -> "Decomposition":
        """Return the decomposition with the named rotation of its loadings."""
        loadings = self.weights * np.sqrt(self.explained_variance)
        return replace(self, rotation=Rotation.of(name, loadings))

    def flipped(self, numbers: Sequence[int]) -> "Decomposition":
        """Return the decomposition with the signs of some components reversed.

        The `numbers` count from 1. If there is a rotation, they refer to the rotated components.
        """
        if not numbers:
            return self
        if max(numbers) > self.k:
            raise PcaError(
                f"{option('flip')} names component {max(numbers)}, but the fit has {self.k}. "
                f"Raise {option('k')}, or name another component."
            )
        signs = np.where(np.isin(np.arange(1, self.k + 1), numbers), -1, 1)
        if self.rotation:
            return replace(self, rotation=replace(self.rotation, matrix=self.rotation.matrix * signs))
        return replace(self, components=self.components * signs[:, None] + 0.0)

    def reconstruct(self, scores: Matrix) -> Matrix:
        """Reconstruct prepared rows (n × d) from their `scores` (n × k), undoing the scaling and the centring."""
        centred = scores @ (self.view.loadings.T if self.rotation else self.components)
        return (centred if self.scale is None else centred * self.scale) + self.mean


def with_standard_sign(weights: Vector, columns: Sequence[str]) -> Vector:
    """Return a component's `weights` (d) with the sign that makes the largest of them positive.

    Ties are broken by the names of the `columns`, so the sign depends on neither row order nor column order.
    """
    magnitudes = np.abs(weights)
    largest = np.flatnonzero(magnitudes >= magnitudes.max() - SIGN_TIE).tolist()
    deciding_column = min(largest, key=columns.__getitem__)
    return np.asarray(weights * np.sign(weights[deciding_column]) + 0.0)  # adding zero turns -0.0 into 0.0
