"""The components as tables, scores and plots show them: the principal ones, or rotated."""

import numpy as np

from pca_cli.core.arrays import Matrix, Vector, direction
from pca_cli.core.rotation import Rotation
from pca_cli.values import Value


class View(Value):
    """Each matrix but `phi` has a row for each analysed column, and a column for each component."""

    is_rotated: bool
    variances: Vector
    column_variance: Vector
    weights: Matrix  # which make scores of demeaned rows
    loadings: Matrix
    phi: Matrix  # the correlations of the scores
    new_names: dict[str, str] = {}  # from --rename

    @classmethod
    def of(cls, weights: Matrix, variances: Vector, column_variance: Vector, rotation: Rotation | None) -> "View":
        loadings = weights * np.sqrt(variances)
        if rotation is None:
            return cls(False, variances, column_variance, weights, loadings, np.eye(len(variances)))
        scoring = weights / np.sqrt(variances) @ rotation.scoring
        rotated = loadings @ rotation.matrix
        return cls(True, rotation.variances(loadings), column_variance, scoring, rotated, rotation.correlations)

    @property
    def names(self) -> list[str]:
        usual = (f"{'RC' if self.is_rotated else 'PC'}{i + 1}" for i in range(len(self.variances)))
        return [self.new_names.get(name, name) for name in usual]

    @property
    def shares(self) -> Vector:
        return self.variances / float(self.column_variance.sum())

    @property
    def score_deviations(self) -> Vector:
        return np.ones(len(self.variances)) if self.is_rotated else np.sqrt(self.variances)

    @property
    def pattern(self) -> Matrix:
        """What a component is read by."""
        return self.loadings if self.is_rotated else self.weights

    @property
    def pattern_name(self) -> str:
        return "loading" if self.is_rotated else "weight"

    @property
    def structure(self) -> Matrix:
        return self.loadings @ self.phi

    @property
    def correlations(self) -> Matrix:
        """Of each column with each component's scores; 0 for a constant column."""
        return np.clip(self.structure / self.column_deviations[:, None], -1, 1)

    @property
    def column_deviations(self) -> Vector:
        """A constant column has 1."""
        return np.sqrt(np.where(self.column_variance > 0, self.column_variance, 1))

    @property
    def cos2(self) -> Matrix:
        return self.correlations**2

    @property
    def contributions(self) -> Matrix:
        return 100 * direction(self.loadings) ** 2
