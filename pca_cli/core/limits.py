"""Outliers. T² is a row's distance from the centre within the components; Q is its distance from them."""

import math
from dataclasses import dataclass

from pca_cli.core.arrays import Mask, Vector
from pca_cli.core.model import Model


@dataclass(frozen=True)
class Limits:
    """What a row like the fitted ones exceeds with probability alpha. Q's is infinite with no residual."""

    t2: float
    q: float

    @classmethod
    def of(cls, model: Model, alpha: float) -> "Limits":
        from scipy import special  # slow to load, and only these limits need it

        n, k = model.n_samples, model.k
        # The upper quantile of F(k, n − k), by way of the beta distribution: 1 − alpha would round.
        beta = special.betainccinv(k / 2, (n - k) / 2, alpha)
        f = (n - k) / k * beta / (1 - beta) if beta < 1 else math.inf
        t2 = float(k * (n**2 - 1) / (n * (n - k)) * f)
        if model.residual_variance == 0:
            return cls(t2, math.inf)
        # Box: Q is near (θ₂/θ₁)·χ² with θ₁²/θ₂ degrees of freedom.
        freedom = (model.residual_variance / model.residual_norm) ** 2
        return cls(t2, float(model.residual_variance / freedom * special.chdtri(freedom, alpha)))

    def exceeded(self, t2: Vector, q: Vector) -> Mask:
        return (t2 > self.t2) | (q > self.q)
