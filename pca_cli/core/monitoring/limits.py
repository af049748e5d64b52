"""The control limits: the values that an ordinary row's T² and Q each exceed with probability alpha.

docs/outliers.md has the formulas.
"""

import math
from typing import NamedTuple

from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.adjustments import LimitAdjustments, effective_row_share
from pca_cli.core.monitoring.calibration import Monitoring, new_row_q_ratio, residual_dimensions
from pca_cli.core.monitoring.cross_validation import Calibration
from pca_cli.core.statistics.distributions import (
    beta_quantile,
    chi2_quantile,
    f_quantile,
    normal_tail,
    student_quantile,
)
from pca_cli.values import replace

# New rows get no limits if autocorrelation leaves an effective sample size below MIN_EFFECTIVE_ROWS.
# The autocorrelation must also be strong, and more than CORRELATION_Z standard errors above 0.
MIN_EFFECTIVE_ROWS = 18
STRONG_CORRELATION = 0.5
CORRELATION_Z = 3.2

# Filling missing values with the mean makes Q vary more than it does when rows are measured on their observed cells.
# After such a fit, Q keeps at least the residuals' degrees of freedom divided by this number.
MAX_DIMENSION_LOSS = 1.5

ROWS_PER_DEGREE_OF_FREEDOM = 3  # a spread from quantiles has a third of the efficiency of a standard deviation
MIN_SAMPLE_SIZE = 3  # a floor that keeps Student's quantiles moderate

# These bounds only keep the quantile functions finite.
MIN_CONCENTRATION = 1e-3
MIN_TAIL = 1e-300
MAX_MEAN_TO_DEVIATION = 1e6


class Limits(NamedTuple):
    """The limits for T² and Q. A limit is infinite if it cannot be estimated."""

    t2: float
    q: float

    @classmethod
    def for_fitted_rows(cls, fit: Decomposition, monitoring: Monitoring, alpha: float) -> "Limits":
        """Return the limits for the rows that the model was fitted to.

        Such a row has pulled the fit towards itself, so its T² has a Beta distribution (Tracy, Young and Mason).
        """
        n = fit.effective_rows
        adjustments = monitoring.adjustments
        residual_rows = n - 1 - fit.k
        if residual_rows < 1:
            return cls(math.inf, math.inf)
        t2 = (n - 1) ** 2 / n * beta_quantile(fit.k / 2, residual_rows / 2, alpha)
        t2 = max(t2, _heavy_tailed_limit(fit.k, fit.k, adjustments.t2_spread, n, alpha))
        if residual_rows < 2 or not fit.residual_variance:
            return cls(t2, math.inf)
        dimensions = residual_dimensions(fit, monitoring.residual_norm)
        if monitoring.calibration:  # unusual rows have inflated the residual variance
            mean = float(monitoring.calibration.mean[-1])
            q = _calibrated_q_limit(fit, monitoring.calibration, effective_share=1, min_dimensions=0, alpha=alpha)
        else:
            mean = fit.residual_variance
            q = _fitted_q_limit(fit, dimensions, alpha)
        q = max(q, _heavy_tailed_limit(mean, dimensions, adjustments.q_spread, n, alpha))
        return cls(t2, q * adjustments.q_scale)

    @classmethod
    def for_new_rows(cls, fit: Decomposition, monitoring: Monitoring, alpha: float) -> "Limits":
        """Return the limits for rows that the model has not seen. The limit for T² is Hotelling's F limit."""
        adjustments = monitoring.adjustments
        if is_too_autocorrelated(fit, adjustments):
            return cls(math.inf, math.inf)
        n = fit.effective_rows
        t2 = _new_t2_limit(_effective_score_rows(fit, adjustments, fit.k), fit.k, alpha)
        t2 = max(t2, _heavy_tailed_limit(fit.k, fit.k, adjustments.t2_spread, n, alpha))
        dimensions = residual_dimensions(fit, monitoring.residual_norm)
        effective_share = effective_row_share(adjustments.residual_correlation)
        if monitoring.calibration:
            mean = float(monitoring.calibration.mean[-1])
            min_dimensions = dimensions / MAX_DIMENSION_LOSS if adjustments.q_scale < 1 else 0
            q = _calibrated_q_limit(fit, monitoring.calibration, effective_share, min_dimensions, alpha)
        else:
            mean = fit.residual_variance
            q = _approximate_q_limit(fit, n * effective_share, dimensions, alpha)
        q = max(q, _heavy_tailed_limit(mean, dimensions, adjustments.q_spread, n, alpha))
        return cls(t2 * fit.new_row_inflation, q * adjustments.q_scale * fit.new_row_inflation)

    @classmethod
    def for_excluded_rows(cls, fit: Decomposition, monitoring: Monitoring, alpha: float) -> "Limits":
        """Return the limits for rows of the fitted table that were excluded from the fit.

        They are new rows, but their neighbours were fitted, so no allowance is made for autocorrelation.
        """
        adjustments = replace(monitoring.adjustments, score_correlation=0.0, residual_correlation=0.0)
        return cls.for_new_rows(fit, replace(monitoring, adjustments=adjustments), alpha)


def is_too_autocorrelated(fit: Decomposition, adjustments: LimitAdjustments) -> bool:
    """Return True if the rows are so autocorrelated that their effective sample size is too small for limits."""
    correlation = adjustments.residual_correlation
    is_beyond_chance = correlation > max(STRONG_CORRELATION, CORRELATION_Z / math.sqrt(fit.effective_rows))
    return is_beyond_chance and fit.effective_rows * effective_row_share(correlation) < MIN_EFFECTIVE_ROWS


def t2_radius(fit: Decomposition, adjustments: LimitAdjustments, alpha: float) -> float:
    """Return the radius, in standard deviations, of Hotelling's ellipse for new rows on two components."""
    return math.sqrt(fit.new_row_inflation * _new_t2_limit(_effective_score_rows(fit, adjustments, 2), 2, alpha))


def group_radius(rows: int, level: float) -> float:
    """Return the radius of a group's data ellipse, as in ggplot2's stat_ellipse(type = "norm")."""
    return math.sqrt(2 * f_quantile(2, rows - 1, 1 - level))


def _effective_score_rows(fit: Decomposition, adjustments: LimitAdjustments, k: int) -> float:
    """Return the effective sample size of autocorrelated scores. A floor of 2k + 5 keeps T²'s limit finite."""
    n = fit.effective_rows
    return max(n * effective_row_share(adjustments.score_correlation), min(n, 2 * k + 5))


def _new_t2_limit(n: float, k: int, alpha: float) -> float:
    """Return Hotelling's limit for the T² of a new row, for k components that were fitted to n rows."""
    if n - k >= 1:
        return k * (n**2 - 1) / (n * (n - k)) * f_quantile(k, n - k, alpha)
    return math.inf


def _fitted_q_limit(fit: Decomposition, dimensions: float, alpha: float) -> float:
    """Return Q's limit from a Beta distribution for one fitted row's share of the total Q.

    The share has the mean 1/n, and varies with the row's leverage as well as with its residual. The distribution is
    found by matching moments. `dimensions` is the effective number of dimensions of the residuals.
    """
    n = fit.effective_rows
    residual_rows = n - 1 - fit.k
    # Each of these two factors is a second moment divided by the squared mean.
    from_residual = 1 + (residual_rows - 1) / (dimensions * residual_rows / 2 + 1)
    from_leverage = 1 + fit.k / residual_rows / ((n + 1) / 2)
    concentration = max((n - 1) / (from_residual * from_leverage - 1) - 1, MIN_CONCENTRATION)
    return (n - 1) * fit.residual_variance * beta_quantile(concentration / n, concentration * (n - 1) / n, alpha)


def _calibrated_q_limit(
    fit: Decomposition, calibration: Calibration, effective_share: float, min_dimensions: float, alpha: float
) -> float:
    """Return Q's limit by Box's approximation: a scaled χ² with the measured mean and variance.

    Each fitted row counts as `effective_share` of an independent row.
    The χ² has at least `min_dimensions` degrees of freedom, but no more than the residual has dimensions.
    """
    mean = float(calibration.mean[-1])
    deviation = float(calibration.deviation[-1])
    # With n − 1 components the fitted rows have no residual, but new rows still do.
    is_saturated = fit.k == fit.n_samples - 1 and fit.k < fit.varying_columns
    if not (fit.residual_variance or is_saturated) or not mean or not deviation:
        return math.inf
    # The mean and the deviation come from few rows, so alpha is lowered to match Student's prediction interval.
    rows = max(min(calibration.rows, fit.effective_rows * effective_share), min(calibration.rows, MIN_SAMPLE_SIZE))
    quantile = student_quantile(rows - 1, alpha) * math.sqrt(1 + 1 / rows)
    tail = max(normal_tail(quantile), MIN_TAIL)
    degrees_of_freedom = max(2 * min(mean / deviation, MAX_MEAN_TO_DEVIATION) ** 2, min_dimensions)
    degrees_of_freedom = min(degrees_of_freedom, max(fit.varying_columns - fit.k, 1))
    return mean / degrees_of_freedom * chi2_quantile(degrees_of_freedom, tail)


def _approximate_q_limit(fit: Decomposition, n: float, dimensions: float, alpha: float) -> float:
    """Return Q's limit for new rows by an F approximation, from the residual covariance's trace and norm."""
    k = fit.k
    if n <= k + 4 or not fit.residual_variance:
        return math.inf
    residual_rows = n - 1 - k
    widening = (n - 4) * (n - k - 2) / ((n - 2) * (n - k - 4))  # the extra spread from estimating the components
    mean = fit.residual_variance * new_row_q_ratio(n, k)
    numerator_df = 2 / ((1 + 2 / dimensions) * widening - 1)
    return mean * f_quantile(numerator_df, dimensions * residual_rows, alpha)


def _heavy_tailed_limit(mean: float, degrees_of_freedom: float, spread: float, n: float, alpha: float) -> float:
    """Return the limit for a scaled χ² times a log-normal factor, whose logarithm has the deviation `spread`.

    The factor differs from row to row, and so makes the tail heavier. Return 0 if no such allowance is needed.
    """
    if not spread or alpha >= 0.5:
        return 0.0
    median = chi2_quantile(degrees_of_freedom, 0.5)
    chi2_part = math.log(chi2_quantile(degrees_of_freedom, alpha) / median)
    factor_part = spread * student_quantile(max(n / ROWS_PER_DEGREE_OF_FREEDOM, MIN_SAMPLE_SIZE), alpha)
    log_ratio_to_median = math.hypot(chi2_part, factor_part) - spread**2 / 2
    return mean * median / degrees_of_freedom * math.exp(log_ratio_to_median)
