"""The one place where components meet rows."""

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.gaps.filling import fill_from_components, fill_with, noise_variance
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, cached, replace


class Projected(Value):
    """Rows in a fit's terms. T² is their distance from the centre within the components; Q is that from them."""

    fit: Decomposition
    centred: Matrix  # as the ascent saw the fitted rows

    @classmethod
    def of(cls, fit: Decomposition, prepared: Matrix, missing: MissingPolicy = "error") -> "Projected":
        """A row with a gap stays NaN unless the policy fills it."""
        centred = prepared - fit.mean
        if fit.scale is not None:
            centred /= fit.scale
        if missing == "mean":
            centred = fill_with(centred, 0.0)
        elif missing == "iterative":
            noise = noise_variance(fit.residual_variance, fit.most_components - fit.k)
            centred = fill_from_components(centred, fit.components, fit.explained_variance, noise)
        return cls(fit, centred)

    def take(self, rows: Indices) -> "Projected":
        return replace(self, centred=self.centred[rows])

    @cached
    def principal_scores(self) -> Matrix:
        return self.centred @ self.fit.weights

    @property
    def scores(self) -> Matrix:
        """As they are shown, which may be rotated."""
        return self.centred @ self.fit.view.weights if self.fit.rotation else self.principal_scores

    @property
    def t2(self) -> Vector:
        return np.asarray((self.principal_scores**2 / self.fit.explained_variance).sum(axis=1))

    @property
    def t2_parts(self) -> Matrix:
        """For each column, what its share of T² is the square of. Those of Q are the residuals."""
        return (self.principal_scores / np.sqrt(self.fit.explained_variance)) @ self.fit.components

    @property
    def residuals(self) -> Matrix:
        if self.fit.k == len(self.fit.mean):
            return 0 * self.centred
        return self.centred - self.principal_scores @ self.fit.components

    @property
    def q(self) -> Vector:
        return np.asarray(np.square(self.residuals).sum(axis=1))
