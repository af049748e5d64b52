"""Projects rows onto the components. All scores and outlier distances are computed through this module."""

from typing import Any

import numpy as np

from pca_cli.core.arrays import Mask, Matrix
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.gaps.filling import fill_from_components, fill_with, noise_variance
from pca_cli.core.monitoring.distances import Distances
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, cached


class Projected(Value):
    """Prepared rows together with a fit. Their scores and distances are computed when they are first needed."""

    fit: Decomposition
    prepared: Any  # n × d, as a dense or a sparse matrix
    missing: MissingPolicy = "error"
    is_undefined: Mask | None = None  # rows that are never imputed, such as the first under --diff

    @cached
    def centred_unfilled(self) -> Matrix:
        """The centred and scaled rows (n × d), with NaN for each missing value."""
        rows = self.prepared if isinstance(self.prepared, np.ndarray) else self.prepared.toarray()
        centred: Matrix = rows - self.fit.mean
        if self.fit.scale is not None:
            centred /= self.fit.scale
        return centred

    @cached
    def centred(self) -> Matrix:
        """The centred and scaled rows (n × d), treated as the fitted rows were.

        A missing value stays NaN unless the policy for missing values fills it.
        """
        filled = self._fill_missing()
        return filled if self.is_undefined is None else np.where(self.is_undefined[:, None], np.nan, filled)

    def _fill_missing(self) -> Matrix:
        fit = self.fit
        if self.missing == "mean":
            return fill_with(self.centred_unfilled, 0.0)
        if self.missing == "iterative":
            noise = noise_variance(fit.residual_variance, fit.max_components - fit.k)
            return fill_from_components(self.centred_unfilled, fit.components, fit.explained_variance, noise)
        return self.centred_unfilled

    @cached
    def scores(self) -> Matrix:
        """The scores (n × k) as results show them, which is after any rotation."""
        if isinstance(self.prepared, np.ndarray):
            return self.centred @ self.fit.view.weights
        # Centring would make sparse rows dense, so the mean is projected separately.
        weights = self.fit.view.weights / self.fit.divisors[:, None]
        return np.asarray(self.prepared @ weights - self.fit.mean @ weights)

    @cached
    def distances(self) -> Distances:
        """Each row's distances from the model: Hotelling's T² within the components, and Q outside them."""
        return Distances.of(self.fit, self.centred_unfilled, uses_observed_cells=self.missing in ("mean", "iterative"))
