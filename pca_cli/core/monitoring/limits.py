"""What T² and Q of an ordinary row exceed with probability alpha. docs/method.md has the formulas."""

import math
from typing import Any, NamedTuple

import numpy as np

from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.calibration import Calibration, Monitoring
from pca_cli.running.machine import require_room_for_scipy


class Limits(NamedTuple):
    """A limit is infinite where none can be set."""

    t2: float
    q: float

    @classmethod
    def for_fitted_rows(cls, fit: Decomposition, norm: float, alpha: float) -> "Limits":
        """Such a row has pulled the fit towards itself, so both its measures are bounded."""
        n = fit.effective_rows
        k = fit.k
        free = n - 1 - k
        t2 = (n - 1) ** 2 / n * _beta_tail(k / 2, free / 2, alpha) if free >= 1 else math.inf
        if free < 2 or not fit.residual_variance:
            return cls(t2, math.inf)
        # Its share of all rows' Q has the mean 1/n, and varies with its leverage as well as with its residual.
        dimensions = _residual_dimensions(fit, norm)
        spread = (1 + (free - 1) / (dimensions * free / 2 + 1)) * (1 + k / free / ((n + 1) / 2)) - 1
        size = max((n - 1) / spread - 1, 1e-3)
        return cls(t2, (n - 1) * fit.residual_variance * _beta_tail(size / n, size * (n - 1) / n, alpha))

    @classmethod
    def for_new_rows(cls, fit: Decomposition, monitoring: Monitoring, alpha: float) -> "Limits":
        q = (
            _calibrated_q(fit, monitoring.calibration, alpha)
            if monitoring.calibration
            else _approximate_q(fit, monitoring.residual_norm or 0, alpha)
        )
        return cls(_new_t2(fit.effective_rows, fit.k, alpha), q)


def t2_radius(fit: Decomposition, alpha: float) -> float:
    """Of the ellipse that holds all but alpha of new rows on two components, in their deviations."""
    return math.sqrt(_new_t2(fit.effective_rows, 2, alpha))


def group_radius(rows: int, level: float) -> float:
    """Of a group's data ellipse, as ggplot2's stat_ellipse(type = "norm") has it."""
    return math.sqrt(2 * _f_tail(2, rows - 1, 1 - level))


def chi2_p(statistic: float, freedom: float) -> float:
    return float(_special().chdtrc(freedom, statistic))


def _new_t2(n: float, k: int, alpha: float) -> float:
    return k * (n**2 - 1) / (n * (n - k)) * _f_tail(k, n - k, alpha) if n - k >= 1 else math.inf


def _calibrated_q(fit: Decomposition, held_out: Calibration, alpha: float) -> float:
    """A scaled χ² with the mean and the variance of held-out rows."""
    rows = held_out.rows
    mean = float(held_out.mean[-1])
    deviation = float(held_out.deviation[-1])
    if not fit.residual_variance and not fit.k == fit.n_samples - 1 < np.count_nonzero(fit.column_variance):
        return math.inf
    if not mean or not deviation:
        return math.inf
    # Both come from few rows, so the tail is Student's and not the normal one.
    special = _special()
    tail = max(special.ndtr(special.stdtrit(rows - 1, alpha) * math.sqrt(1 + 1 / rows)), 1e-300)
    freedom = min(2 * min(mean / deviation, 1e6) ** 2, _directions_left(fit))
    return float(mean / freedom * special.chdtri(freedom, tail))


def _approximate_q(fit: Decomposition, norm: float, alpha: float) -> float:
    """From the residual covariance's trace and norm alone."""
    n = fit.effective_rows
    k = fit.k
    if n <= k + 4 or not fit.residual_variance:
        return math.inf
    free = n - 1 - k
    dimensions = _residual_dimensions(fit, norm)
    widening = (n - 4) * (n - k - 2) / ((n - 2) * (n - k - 4))
    mean = (n + 1) / n * (n - 2) / (n - k - 2) * fit.residual_variance * (n - 1) / free
    return mean * _f_tail(2 / ((1 + 2 / dimensions) * widening - 1), dimensions * free, alpha)


def _residual_dimensions(fit: Decomposition, norm: float) -> float:
    """How many equal directions the residual amounts to, less what the sampling of few rows makes it seem."""
    free = fit.effective_rows - 1 - fit.k
    most = _directions_left(fit)
    excess = min(norm / fit.residual_variance, 1) ** 2 - 1 / free
    return min(most, (free - 1) * (free + 2) / (free**2 * excess)) if excess > 0 else most


def _directions_left(fit: Decomposition) -> int:
    return max(int(np.count_nonzero(fit.column_variance)) - fit.k, 1)


def _beta_tail(a: float, b: float, alpha: float) -> float:
    return float(_special().betainccinv(a, b, alpha))


def _f_tail(above: float, below: float, alpha: float) -> float:
    """By way of the beta distribution, since 1 − alpha would round."""
    beta = _beta_tail(above / 2, below / 2, alpha)
    return below / above * beta / (1 - beta) if beta < 1 else math.inf


def _special() -> Any:
    require_room_for_scipy()
    from scipy import special  # slow to load, and a fit has no need of it

    return special
