"""A fitted PCA: all that is needed to treat new rows as the fitted ones were treated."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pca_cli.core.arrays import EPSILON, Matrix, Vector, in_pieces, length
from pca_cli.core.frames import prepared_in_memory
from pca_cli.core.gaps.filling import fill_from_components, fill_with, noise_variance, require_spare_components
from pca_cli.core.monitoring.calibration import Calibration
from pca_cli.core.rotation import Rotation
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.registry import require_policy
from pca_cli.core.summary.summary import Summary
from pca_cli.core.view import View
from pca_cli.settings import DEFAULT_K, Conventions, Fitting, KRule, MissingPolicy, RotationName, Solver
from pca_cli.values import Value, cached, replace

SIGN_TIE = 1e-6


class Target(Value):
    """How many components were asked for. With neither field, it was the default."""

    k: int | KRule | None = None
    variance: float | None = None
    found: int | None = None  # by a rule; PC1 is kept even if that is 0
    curve: tuple[float, ...] = ()  # the errors that cross-validation found, from k = 0


class Convergence(Value):
    """How the ascent went, for each component."""

    solver: Solver
    iterations: tuple[int, ...]
    residuals: tuple[float, ...]


class Model(Value):
    """`mean` and `scale` apply after the preparation; the variances are in the units after scaling."""

    columns: tuple[str, ...]
    n_samples: int
    effective_rows: float  # fewer than that if their weights differ
    mean: Vector
    scale: Vector | None
    column_variance: Vector
    components: Matrix  # a unit vector in each row
    explained_variance: Vector
    residual_variance: float  # the trace of the covariance that the components leave
    residual_norm: float | None  # and its Frobenius norm, unless the calibration makes that needless
    calibration: Calibration | None
    preparation: Preparation
    conventions: Conventions
    target: Target
    convergence: Convergence
    outsiders: int | None = None  # how many rows a robust fit left out
    rotation: Rotation | None = None
    summary: Summary | None = None  # if it can be updated

    @property
    def k(self) -> int:
        return len(self.explained_variance)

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
    def most_components(self) -> int:
        return min(self.n_samples - 1, int(np.count_nonzero(self.column_variance)))

    @property
    def fitting(self) -> Fitting:
        """The settings that would fit it again, from a summary."""
        k = self.target.k
        variance = self.target.variance
        scale = self.scale is not None
        missing = self.preparation.missing
        rotate = self.rotation.name if self.rotation else None
        return Fitting(k=k, variance=variance, scale=scale, missing=missing, updatable=True, rotate=rotate)

    @property
    def is_short(self) -> bool:
        """Whether it has fewer components than were asked for."""
        if self.target.variance is not None:
            return bool(self.shares.sum() < self.target.variance - 1e-9)
        k = self.target.k or DEFAULT_K
        return not isinstance(k, str) and self.k < k

    @property
    def weights(self) -> Matrix:
        return self.components.T

    @property
    def communalities(self) -> Vector:
        """How much of each column's variance the components keep."""
        return self.explained_variance @ self.components**2

    @property
    def usual_range(self) -> tuple[Vector, Vector] | None:
        """Of the cells that were fitted: three deviations each way, if the steps allow a way back."""
        if self.preparation.is_row_wise:
            return None
        reach = 3 * np.sqrt(self.column_variance) * (1 if self.scale is None else self.scale)
        with np.errstate(over="ignore"):
            low, high = self.preparation.invert(np.array([self.mean - reach, self.mean + reach]))
        return low[: len(self.preparation.inputs)], high[: len(self.preparation.inputs)]

    def first(self, k: int) -> "Model":
        """The model with at most k components; the others join the residual."""
        dropped = self.explained_variance[k:]
        steps = self.convergence
        fewer = replace(
            self,
            target=Target(k),
            calibration=self.calibration and self.calibration.first(k),
            components=self.components[:k],
            explained_variance=self.explained_variance[:k],
            residual_variance=self.residual_variance + float(dropped.sum()),
            residual_norm=None if self.residual_norm is None else float(length(np.append(dropped, self.residual_norm))),
            convergence=replace(steps, iterations=steps.iterations[:k], residuals=steps.residuals[:k]),
        )
        return fewer.rotated(self.rotation.name) if self.rotation and k < self.k else fewer

    def rotated(self, name: RotationName) -> "Model":
        return replace(self, rotation=Rotation.of(name, self.weights * np.sqrt(self.explained_variance)))

    def with_policy(self, missing: MissingPolicy) -> "Model":
        require_policy(self.preparation.steps, missing)
        if missing == "iterative":
            require_spare_components(self.k, self.most_components)
        return replace(self, preparation=replace(self.preparation, missing=missing))

    def project(self, prepared: Matrix) -> "Projected":
        """The one place where a model meets rows. A row stays NaN unless the policy fills its gaps."""
        centred = prepared - self.mean
        if self.scale is not None:
            centred /= self.scale
        if self.preparation.missing == "mean":
            centred = fill_with(centred, 0.0)
        elif self.preparation.missing == "iterative":
            noise = noise_variance(self.residual_variance, self.most_components - self.k)
            centred = fill_from_components(centred, self.components, self.explained_variance, noise)
        return Projected(self, centred)

    def scores(self, rows: Any) -> Matrix:
        """Of a DataFrame, whose columns are found by name, or of an array with `preparation.inputs` as columns."""
        prepared = prepared_in_memory(self.preparation, rows)
        scores = np.vstack([self.project(piece).scores for piece in in_pieces(prepared)])
        return scores.reshape(*np.shape(rows)[:-1], self.k)

    def reconstruct(self, scores: Matrix) -> Matrix:
        """The rows that these scores stand for, in original units as far as the steps can be undone."""
        centred = scores @ (self.view.loadings.T if self.rotation else self.components)
        return self.preparation.invert((centred if self.scale is None else centred * self.scale) + self.mean)

    def unexplained_columns(self) -> list[str]:
        """The columns that keep a real part of their variance outside the components."""
        rest = self.column_variance - self.communalities
        rounding = (EPSILON * self.mean / (1 if self.scale is None else self.scale)) ** 2
        return [self.columns[j] for j in np.flatnonzero(rest > 1e-6 * self.column_variance + rounding)]


class Projected(Value):
    """Rows in a model's terms. T² is their distance from the centre within the components; Q is that from them."""

    model: Model
    centred: Matrix  # as the ascent saw the fitted rows

    @cached
    def principal_scores(self) -> Matrix:
        return self.centred @ self.model.weights

    @property
    def scores(self) -> Matrix:
        """As they are shown, which may be rotated."""
        return self.centred @ self.model.view.weights if self.model.rotation else self.principal_scores

    @property
    def t2(self) -> Vector:
        return np.asarray((self.principal_scores**2 / self.model.explained_variance).sum(axis=1))

    @property
    def t2_parts(self) -> Matrix:
        """For each column, what its share of T² is the square of. Those of Q are the residuals."""
        return (self.principal_scores / np.sqrt(self.model.explained_variance)) @ self.model.components

    @property
    def residuals(self) -> Matrix:
        if self.model.k == len(self.model.columns):
            return 0 * self.centred
        return self.centred - self.principal_scores @ self.model.components

    @property
    def q(self) -> Vector:
        return np.asarray(np.square(self.residuals).sum(axis=1))


def signed(weights: Vector, columns: Sequence[str]) -> Vector:
    """Make the largest weight positive. Ties go by name, so neither row nor column order matters."""
    sizes = np.abs(weights)
    leader = min(np.flatnonzero(sizes >= sizes.max() - SIGN_TIE).tolist(), key=columns.__getitem__)
    return np.asarray(weights * np.sign(weights[leader]) + 0.0)  # adding zero turns -0.0 into 0.0
