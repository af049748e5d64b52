"""The components as tables, scores and plots show them: either the principal components or their rotation."""

import numpy as np

from pca_cli.core.arrays import Matrix, Vector, unit_columns
from pca_cli.core.rotation import Rotation
from pca_cli.values import Value


class View(Value):
    """The weights, loadings and related statistics of k components of d columns, after any rotation."""

    is_rotated: bool
    variances: Vector  # k
    column_variance: Vector  # d
    weights: Matrix  # d × k; the centred and scaled rows times the weights are the scores
    loadings: Matrix  # d × k
    phi: Matrix  # k × k, the correlations of the scores
    new_names: dict[str, str] = {}  # from --rename

    @classmethod
    def of(cls, weights: Matrix, variances: Vector, column_variance: Vector, rotation: Rotation | None) -> "View":
        """Build the view from the principal `weights` (d × k) and their `variances` (k)."""
        loadings = weights * np.sqrt(variances)
        if rotation is None:
            return cls(False, variances, column_variance, weights, loadings, np.eye(len(variances)))
        scoring = weights / np.sqrt(variances) @ rotation.scoring
        rotated = loadings @ rotation.matrix
        return cls(True, rotation.variances(loadings), column_variance, scoring, rotated, rotation.correlations)

    @property
    def names(self) -> list[str]:
        prefix = "RC" if self.is_rotated else "PC"
        default_names = (f"{prefix}{i + 1}" for i in range(len(self.variances)))
        return [self.new_names.get(name, name) for name in default_names]

    @property
    def shares(self) -> Vector:
        """Each component's share of the total variance (k)."""
        return self.variances / float(self.column_variance.sum())

    @property
    def score_deviations(self) -> Vector:
        """The standard deviation of each component's scores (k). Rotated scores are standardised."""
        return np.ones(len(self.variances)) if self.is_rotated else np.sqrt(self.variances)

    @property
    def coefficients(self) -> Matrix:
        """The matrix (d × k) by which the components are interpreted: the loadings if rotated, or else the weights."""
        return self.loadings if self.is_rotated else self.weights

    @property
    def coefficient_name(self) -> str:
        return "loading" if self.is_rotated else "weight"

    @property
    def structure(self) -> Matrix:
        """The structure matrix (d × k): the covariance of each column with the standardised scores."""
        return self.loadings @ self.phi

    @property
    def correlations(self) -> Matrix:
        """The correlation of each column with each component's scores (d × k). It is 0 for a constant column."""
        return np.clip(self.structure / self.column_deviations[:, None], -1, 1)

    @property
    def column_deviations(self) -> Vector:
        """The standard deviation of each column (d), with 1 for a constant column so that it can be a divisor."""
        return np.sqrt(np.where(self.column_variance > 0, self.column_variance, 1))

    @property
    def cos2(self) -> Matrix:
        """The squared cosines (d × k), also called the quality of representation: the squares of `correlations`."""
        return self.correlations**2

    @property
    def contributions(self) -> Matrix:
        """The percentage that each column contributes to each component's sum of squared loadings (d × k)."""
        return 100 * unit_columns(self.loadings) ** 2
