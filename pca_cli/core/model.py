"""A fitted PCA: all that is needed to treat new rows as the fitted ones were treated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pca_cli.core.arrays import EPSILON, Matrix, Vector, length
from pca_cli.core.missing import fill_from_components, fill_with, noise_variance
from pca_cli.settings import MissingPolicy, Solver

SIGN_TIE = 1e-6


@dataclass(frozen=True)
class Preparation:
    """What was done to the cells before they were demeaned."""

    missing: MissingPolicy = "error"
    na: tuple[str, ...] = ()
    log1p: bool = False
    transpose: bool = False
    below_top: tuple[str, ...] = ()  # the columns that --top passed over
    decimal_comma: bool = False


@dataclass(frozen=True)
class Convergence:
    """How the ascent went, for each component."""

    solver: Solver
    iterations: tuple[int, ...]
    residuals: tuple[float, ...]


@dataclass(frozen=True)
class Model:
    """`mean` and `scale` apply after any logarithm; the variances are in the units after scaling."""

    columns: tuple[str, ...]
    n_samples: int
    mean: Vector
    scale: Vector | None
    column_variance: Vector
    components: Matrix  # a unit vector in each row
    explained_variance: Vector
    residual_variance: float  # the trace of the covariance that the components leave
    residual_norm: float  # and its Frobenius norm
    preparation: Preparation
    convergence: Convergence

    @property
    def k(self) -> int:
        return len(self.explained_variance)

    @property
    def component_names(self) -> list[str]:
        return [f"PC{i + 1}" for i in range(self.k)]

    @property
    def total_variance(self) -> float:
        return float(self.column_variance.sum())

    @property
    def shares(self) -> Vector:
        return self.explained_variance / self.total_variance

    @property
    def most_components(self) -> int:
        return min(self.n_samples - 1, int(np.count_nonzero(self.column_variance)))

    @property
    def weights(self) -> Matrix:
        return self.components.T

    @property
    def loadings(self) -> Matrix:
        return self.weights * np.sqrt(self.explained_variance)

    @property
    def correlations(self) -> Matrix:
        """Of each column with each component's scores; 0 for a constant column."""
        deviations = np.sqrt(np.where(self.column_variance > 0, self.column_variance, 1))
        return np.clip(self.loadings / deviations[:, None], -1, 1)

    @property
    def contributions(self) -> Matrix:
        return 100 * self.weights**2

    def first(self, k: int) -> "Model":
        """The model with only its first k components; the others join the residual."""
        dropped, steps = self.explained_variance[k:], self.convergence
        return replace(
            self,
            components=self.components[:k],
            explained_variance=self.explained_variance[:k],
            residual_variance=self.residual_variance + float(dropped.sum()),
            residual_norm=float(length(np.append(dropped, self.residual_norm))),
            convergence=replace(steps, iterations=steps.iterations[:k], residuals=steps.residuals[:k]),
        )

    def standardise(self, rows: Matrix) -> Matrix:
        """Rows in original units as the ascent saw them. Gaps stay NaN unless the policy fills them."""
        centred = (np.log1p(rows) if self.preparation.log1p else rows) - self.mean
        if self.scale is not None:
            centred /= self.scale
        if self.preparation.missing == "mean":
            return fill_with(centred, 0.0)
        if self.preparation.missing == "iterative":
            noise = noise_variance(self.residual_variance, self.most_components - self.k)
            return fill_from_components(centred, self.components, self.explained_variance, noise)
        return centred

    def scores(self, rows: Matrix) -> Matrix:
        """The scores of rows in original units."""
        return self.standardise(rows) @ self.weights

    def reconstruct(self, scores: Matrix) -> Matrix:
        """The rows, in original units, that these scores stand for."""
        centred = scores @ self.components
        rows = (centred if self.scale is None else centred * self.scale) + self.mean
        return np.expm1(rows) if self.preparation.log1p else rows

    def unexplained_columns(self) -> list[str]:
        """The columns that keep a real part of their variance outside the components."""
        rest = self.column_variance - (self.loadings**2).sum(axis=1)
        rounding = (EPSILON * self.mean / (1 if self.scale is None else self.scale)) ** 2
        return [self.columns[j] for j in np.flatnonzero(rest > 1e-6 * self.column_variance + rounding)]


def signed(weights: Vector, columns: Sequence[str]) -> Vector:
    """Make the largest weight positive. Ties go by name, so neither row nor column order matters."""
    sizes = np.abs(weights)
    leader = min(np.flatnonzero(sizes >= sizes.max() - SIGN_TIE).tolist(), key=columns.__getitem__)
    flipped: Vector = weights * np.sign(weights[leader]) + 0.0  # adding zero turns -0.0 into 0.0
    return flipped
