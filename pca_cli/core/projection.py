"""The one place where components meet rows."""

from typing import Any

import numpy as np

from pca_cli.core.arrays import Mask, Matrix
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.gaps.filling import fill_from_components, fill_with, noise_variance
from pca_cli.core.monitoring.distances import Distances
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, cached


class Projected(Value):
    """Rows in a fit's terms."""

    fit: Decomposition
    prepared: Any  # a matrix, which may be sparse
    missing: MissingPolicy = "error"
    is_void: Mask | None = None  # the rows that have no values by nature, so that none are filled in

    @cached
    def with_gaps(self) -> Matrix:
        """Centred and scaled."""
        rows = self.prepared if isinstance(self.prepared, np.ndarray) else self.prepared.toarray()
        centred: Matrix = rows - self.fit.mean
        if self.fit.scale is not None:
            centred /= self.fit.scale
        return centred

    @cached
    def centred(self) -> Matrix:
        """As the ascent saw the fitted rows. A row with a gap stays NaN unless the policy fills it."""
        filled = self._filled()
        return filled if self.is_void is None else np.where(self.is_void[:, None], np.nan, filled)

    def _filled(self) -> Matrix:
        fit = self.fit
        if self.missing == "mean":
            return fill_with(self.with_gaps, 0.0)
        if self.missing == "iterative":
            noise = noise_variance(fit.residual_variance, fit.most_components - fit.k)
            return fill_from_components(self.with_gaps, fit.components, fit.explained_variance, noise)
        return self.with_gaps

    @cached
    def scores(self) -> Matrix:
        """As they are shown, which may be rotated."""
        if isinstance(self.prepared, np.ndarray):
            return self.centred @ self.fit.view.weights
        weights = self.fit.view.weights / self.fit.units[:, None]
        return np.asarray(self.prepared @ weights - self.fit.mean @ weights)

    @cached
    def distances(self) -> Distances:
        return Distances.of(self.fit, self.with_gaps, judges_gaps=self.missing in ("mean", "iterative"))
