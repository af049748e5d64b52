"""What T² and Q of an ordinary row exceed with probability alpha. docs/outliers.md has the formulas."""

import math
from typing import NamedTuple

from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.adjustments import LimitAdjustments, independence
from pca_cli.core.monitoring.calibration import Monitoring, new_row_q_ratio, residual_dimensions
from pca_cli.core.monitoring.held_out import Calibration
from pca_cli.core.statistics.distributions import (
    beta_quantile,
    chi2_quantile,
    f_quantile,
    normal_tail,
    student_quantile,
)
from pca_cli.values import replace

FEWEST_INDEPENDENT_ROWS = 18  # that rows which follow one another must amount to


class Limits(NamedTuple):
    """A limit is infinite where none can be set."""

    t2: float
    q: float

    @classmethod
    def for_fitted_rows(cls, fit: Decomposition, monitoring: Monitoring, alpha: float) -> "Limits":
        """A fitted row has pulled the fit towards itself, so T² has a Beta limit (Tracy, Young and Mason)."""
        n = fit.effective_rows
        adjustments = monitoring.adjustments
        free = n - 1 - fit.k
        if free < 1:
            return cls(math.inf, math.inf)
        t2 = (n - 1) ** 2 / n * beta_quantile(fit.k / 2, free / 2, alpha)
        t2 = max(t2, _heavy_tailed(fit.k, fit.k, adjustments.t2_spread, n, alpha))
        if free < 2 or not fit.residual_variance:
            return cls(t2, math.inf)
        dimensions = residual_dimensions(fit, monitoring.residual_norm)
        if monitoring.calibration:  # unusual rows have inflated the residual variance
            mean = float(monitoring.calibration.mean[-1])
            q = _calibrated_q(fit, monitoring.calibration, 1, 0, alpha)
        else:
            mean = fit.residual_variance
            q = _fitted_q(fit, dimensions, alpha)
        q = max(q, _heavy_tailed(mean, dimensions, adjustments.q_spread, n, alpha))
        return cls(t2, q * adjustments.q_scale)

    @classmethod
    def for_new_rows(cls, fit: Decomposition, monitoring: Monitoring, alpha: float) -> "Limits":
        adjustments = monitoring.adjustments
        if are_too_alike(fit, adjustments):
            return cls(math.inf, math.inf)
        n = fit.effective_rows
        t2 = _new_t2(_rows_for_scores(fit, adjustments, fit.k), fit.k, alpha)
        t2 = max(t2, _heavy_tailed(fit.k, fit.k, adjustments.t2_spread, n, alpha))
        dimensions = residual_dimensions(fit, monitoring.residual_norm)
        worth = independence(adjustments.residual_correlation)
        if monitoring.calibration:
            mean = float(monitoring.calibration.mean[-1])
            # Gaps that were filled with the mean make Q uneven, as it is not for rows judged by their own cells.
            fewest_dimensions = dimensions / 1.5 if adjustments.q_scale < 1 else 0
            q = _calibrated_q(fit, monitoring.calibration, worth, fewest_dimensions, alpha)
        else:
            mean = fit.residual_variance
            q = _approximate_q(fit, n * worth, dimensions, alpha)
        q = max(q, _heavy_tailed(mean, dimensions, adjustments.q_spread, n, alpha))
        return cls(t2 * fit.new_row_inflation, q * adjustments.q_scale * fit.new_row_inflation)

    @classmethod
    def for_rows_between(cls, fit: Decomposition, monitoring: Monitoring, alpha: float) -> "Limits":
        """A row of the fitted table that took no part has its neighbours in the fit, however alike the rows are."""
        adjustments = replace(monitoring.adjustments, score_correlation=0.0, residual_correlation=0.0)
        return cls.for_new_rows(fit, replace(monitoring, adjustments=adjustments), alpha)


def are_too_alike(fit: Decomposition, adjustments: LimitAdjustments) -> bool:
    """Whether the rows follow one another so closely that they amount to too few for a limit."""
    correlation = adjustments.residual_correlation
    is_beyond_chance = correlation > max(0.5, 3.2 / math.sqrt(fit.effective_rows))
    return is_beyond_chance and fit.effective_rows * independence(correlation) < FEWEST_INDEPENDENT_ROWS


def t2_radius(fit: Decomposition, adjustments: LimitAdjustments, alpha: float) -> float:
    """Return the radius, in standard deviations, of Hotelling's ellipse for new rows on two components."""
    return math.sqrt(fit.new_row_inflation * _new_t2(_rows_for_scores(fit, adjustments, 2), 2, alpha))


def group_radius(rows: int, level: float) -> float:
    """Return the radius of a group's data ellipse, as in ggplot2's stat_ellipse(type = "norm")."""
    return math.sqrt(2 * f_quantile(2, rows - 1, 1 - level))


def _rows_for_scores(fit: Decomposition, adjustments: LimitAdjustments, k: int) -> float:
    """Return the effective sample size of autocorrelated scores. Its floor keeps the limit for T² finite."""
    n = fit.effective_rows
    return max(n * independence(adjustments.score_correlation), min(n, 2 * k + 5))


def _new_t2(n: float, k: int, alpha: float) -> float:
    return k * (n**2 - 1) / (n * (n - k)) * f_quantile(k, n - k, alpha) if n - k >= 1 else math.inf


def _fitted_q(fit: Decomposition, dimensions: float, alpha: float) -> float:
    """Return Q's limit from a Beta distribution for one fitted row's share of the total Q.

    The share has the mean 1/n, and varies with the row's leverage as well as with its residual.
    """
    n = fit.effective_rows
    free = n - 1 - fit.k
    from_residual = 1 + (free - 1) / (dimensions * free / 2 + 1)
    from_leverage = 1 + fit.k / free / ((n + 1) / 2)
    size = max((n - 1) / (from_residual * from_leverage - 1) - 1, 1e-3)
    return (n - 1) * fit.residual_variance * beta_quantile(size / n, size * (n - 1) / n, alpha)


def _calibrated_q(fit: Decomposition, held_out: Calibration, worth: float, fewest: float, alpha: float) -> float:
    """Return Q's limit by Box's approximation: a scaled χ² with the measured mean and variance.

    Each row counts as `worth` independent ones, and the χ² has at least `fewest` degrees of freedom.
    """
    mean = float(held_out.mean[-1])
    deviation = float(held_out.deviation[-1])
    has_used_up_its_rows = fit.k == fit.n_samples - 1 and fit.k < fit.varying_columns  # new rows still leave a residual
    if not (fit.residual_variance or has_used_up_its_rows) or not mean or not deviation:
        return math.inf
    # Both come from few rows, so the tail is Student's and not the normal one.
    rows = max(min(held_out.rows, fit.effective_rows * worth), min(held_out.rows, 3))
    tail = max(normal_tail(student_quantile(rows - 1, alpha) * math.sqrt(1 + 1 / rows)), 1e-300)
    degrees_of_freedom = max(2 * min(mean / deviation, 1e6) ** 2, fewest)
    degrees_of_freedom = min(degrees_of_freedom, max(fit.varying_columns - fit.k, 1))
    return mean / degrees_of_freedom * chi2_quantile(degrees_of_freedom, tail)


def _approximate_q(fit: Decomposition, n: float, dimensions: float, alpha: float) -> float:
    """Return Q's limit for new rows by an F approximation, from the residual covariance's trace and norm."""
    k = fit.k
    if n <= k + 4 or not fit.residual_variance:
        return math.inf
    free = n - 1 - k
    widening = (n - 4) * (n - k - 2) / ((n - 2) * (n - k - 4))
    mean = fit.residual_variance * new_row_q_ratio(n, k)
    return mean * f_quantile(2 / ((1 + 2 / dimensions) * widening - 1), dimensions * free, alpha)


def _heavy_tailed(mean: float, degrees_of_freedom: float, spread: float, n: float, alpha: float) -> float:
    """The limit for a χ² whose size differs from row to row, by a log-normal factor with this `spread`."""
    if not spread or alpha >= 0.5:
        return 0.0
    median = chi2_quantile(degrees_of_freedom, 0.5)
    of_chi2 = math.log(chi2_quantile(degrees_of_freedom, alpha) / median)
    of_factor = spread * student_quantile(max(n / 3, 3), alpha)  # quantiles tell a third as much as moments do
    return mean * median / degrees_of_freedom * math.exp(math.hypot(of_chi2, of_factor) - spread**2 / 2)
