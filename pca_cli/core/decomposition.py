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

SIGN_TIE = 1e-6


class Decomposition(Value):
    """For d columns and k components. The variances are in the units after scaling."""

    n_samples: int
    effective_rows: float  # fewer than `n_samples` if the rows' weights differ
    mean: Vector  # d
    scale: Vector | None  # d
    column_variance: Vector  # d
    components: Matrix  # k × d, a unit vector in each row
    explained_variance: Vector  # k
    residual_variance: float  # the trace of the covariance that the components leave
    rotation: Rotation | None = None
    lost_rows: int = 0  # the degrees of freedom that removed effects took, which `effective_rows` is already without

    @property
    def k(self) -> int:
        return len(self.explained_variance)

    @property
    def weights(self) -> Matrix:
        return self.components.T

    @cached
    def view(self) -> View:
        return View.of(self.weights, self.explained_variance, self.column_variance, self.rotation)

    @property
    def total_variance(self) -> float:
        return float(self.column_variance.sum())

    @property
    def shares(self) -> Vector:
        return self.explained_variance / self.total_variance

    @property
    def varying_columns(self) -> int:
        return int(np.count_nonzero(self.column_variance))

    @property
    def most_components(self) -> int:
        return min(self.n_samples - 1 - self.lost_rows, self.varying_columns)

    @property
    def suits_kaisers_rule(self) -> bool:
        """True for standardised columns with more rows than columns. A correlation matrix is standardised already."""
        is_standardised = self.scale is not None or np.allclose(self.column_variance, 1)
        return is_standardised and self.most_components == self.varying_columns

    @property
    def new_row_inflation(self) -> float:
        """Removed effects were fitted to these rows. They leave a new row more variance, and their own errors too."""
        left = self.effective_rows
        n = left + self.lost_rows
        return (1 + (1 + self.lost_rows) / n) / (1 + 1 / left) * (n - 1) / (left - 1)

    @property
    def communalities(self) -> Vector:
        """How much of each column's variance the components keep."""
        return self.explained_variance @ self.components**2

    @property
    def units(self) -> Vector:
        """What each column was divided by."""
        return np.ones(len(self.mean)) if self.scale is None else self.scale

    @property
    def is_unexplained(self) -> Mask:
        """The columns that keep a real part of their variance outside the components."""
        rest = self.column_variance - self.communalities
        rounding = (EPSILON * self.mean / self.units) ** 2
        return np.asarray(rest > 1e-6 * self.column_variance + rounding)

    def first(self, k: int) -> "Decomposition":
        """With at most k components; the others join the residual."""
        if k >= self.k:
            return self
        fewer = replace(
            self,
            components=self.components[:k],
            explained_variance=self.explained_variance[:k],
            residual_variance=self.residual_variance + float(self.explained_variance[k:].sum()),
        )
        return fewer.rotated(self.rotation.name) if self.rotation else fewer

    def rotated(self, name: RotationName) -> "Decomposition":
        loadings = self.weights * np.sqrt(self.explained_variance)
        return replace(self, rotation=Rotation.of(name, loadings))

    def flipped(self, numbers: Sequence[int]) -> "Decomposition":
        """With these components turned round. They count from 1, and are the rotated ones if there are any."""
        if not numbers:
            return self
        if max(numbers) > self.k:
            raise PcaError(
                f"{option('flip')} names component {max(numbers)}, but the fit has {self.k}. "
                f"Raise {option('k')}, or change it."
            )
        signs = np.where(np.isin(np.arange(1, self.k + 1), numbers), -1, 1)
        if self.rotation:
            return replace(self, rotation=replace(self.rotation, matrix=self.rotation.matrix * signs))
        return replace(self, components=self.components * signs[:, None] + 0.0)

    def rows_for(self, scores: Matrix) -> Matrix:
        """The prepared rows that these scores stand for."""
        centred = scores @ (self.view.loadings.T if self.rotation else self.components)
        return (centred if self.scale is None else centred * self.scale) + self.mean


def signed(weights: Vector, columns: Sequence[str]) -> Vector:
    """Make the largest weight positive. Ties go by name, so neither row nor column order matters."""
    sizes = np.abs(weights)
    largest = np.flatnonzero(sizes >= sizes.max() - SIGN_TIE).tolist()
    leader = min(largest, key=columns.__getitem__)
    return np.asarray(weights * np.sign(weights[leader]) + 0.0)  # adding zero turns -0.0 into 0.0
