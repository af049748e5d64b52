"""Measures how far the fitted rows are from independent, complete and normal, so that the limits can allow for it.

docs/outliers.md has the formulas.
"""

from collections.abc import Iterable
from functools import reduce
from operator import add

import numpy as np

from pca_cli.core.arrays import TINY, Mapper, Matrix, Vector
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.distances import Distances
from pca_cli.core.monitoring.sample import WINDOW_LENGTH, Windows
from pca_cli.core.monitoring.segments import is_gross
from pca_cli.core.projection import Projected
from pca_cli.core.statistics.association import bartlett_share, lag_correlation
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, astuple, replace

MIN_WINDOWS = 10  # a smaller sample gives no adjustments
MAX_CORRELATION = 0.999  # keeps the effective sample size above 0

# An estimate counts only if it is this many standard errors above its value for independent, normal rows.
RESIDUAL_CORRELATION_Z = 2
SCORE_CORRELATION_Z = 3
SPREAD_Z = 2.5

# The spread of the upper tail is capped at this multiple of the spread between the quartiles.
# Without the cap, a tenth of bad rows would set it.
MAX_TAIL_RATIO = 1.5

# Quantiles of the standard normal distribution.
_NORMAL_75 = 0.6745
_NORMAL_90 = 1.2816


class LimitAdjustments(Value):
    """Autocorrelation and tail statistics. The defaults describe independent, complete, normally distributed rows."""

    score_correlation: float = 0.0  # the lag-1 autocorrelation of the scores
    residual_correlation: float = 0.0  # the lag-1 autocorrelation of the residuals
    t2_spread: float = 0.0  # the standard deviation of log T², beyond what normal rows have
    q_spread: float = 0.0  # the same for log Q
    q_scale: float = 1.0  # Q from the observed cells, divided by Q with the missing values filled in

    @classmethod
    def of(
        cls,
        fit: Decomposition,
        batches: Iterable[Windows],
        missing: MissingPolicy,
        q_degrees_of_freedom: float,
        mapper: Mapper = map,
    ) -> "LimitAdjustments":
        """Estimate the statistics from batches of sampled windows (each WINDOW_LENGTH × count × d), centred and scaled.

        `q_degrees_of_freedom` belongs to the χ² distribution that Q would follow if the rows were normal.
        """
        measured = list(mapper(lambda windows: _BatchStatistics.of(fit, windows, missing), batches))
        count = sum(len(batch.q) for batch in measured)
        if count < MIN_WINDOWS:
            return cls()
        n = round(fit.effective_rows)
        scores = np.concatenate([batch.scores for batch in measured], axis=1)
        score_correlation = _score_correlation(scores, n)
        t2 = np.concatenate([batch.t2 for batch in measured])
        effective_count = min(count, n * effective_row_share(score_correlation))
        t2_spread = _extra_spread(t2, fit.k, effective_count)
        if not fit.residual_variance:
            return cls(score_correlation, t2_spread=t2_spread)

        residual_sums = reduce(add, (batch.residual_sums for batch in measured))
        residual_correlation = _residual_correlation(residual_sums, count, n)
        q = np.concatenate([batch.q for batch in measured])
        effective_count = min(count, n * effective_row_share(residual_correlation))
        q_spread = _extra_spread(q, q_degrees_of_freedom, effective_count)
        observed_q, filled_q = np.sum([batch.q_sums for batch in measured], axis=0).tolist()
        q_scale = observed_q / filled_q if observed_q and filled_q else 1.0
        return cls(score_correlation, residual_correlation, t2_spread, q_spread, q_scale)

    def merged(self, later: "LimitAdjustments", share: float) -> "LimitAdjustments":
        """Return the weighted mean of two sets of statistics, where `later` describes this `share` of all the rows."""
        mixed = (1 - share) * np.array(astuple(self)) + share * np.array(astuple(later))
        return LimitAdjustments(*mixed.tolist()) if later != self else self


class _BatchStatistics(Value):
    """The statistics of one batch of windows. The windows of a wide table are too large to hold all at once."""

    scores: Windows  # WINDOW_LENGTH × windows without a gross error × k
    t2: Vector  # T² of each window's first row
    q: Vector  # Q of each window's first row
    residual_sums: Matrix  # 2 × d, the `_lag_sums` of the residuals
    q_sums: tuple[float, float]  # the total Q from the observed cells, and with the missing values filled in

    @classmethod
    def of(cls, fit: Decomposition, windows: Windows, missing: MissingPolicy) -> "_BatchStatistics":
        _, count, d = windows.shape
        unit_fit = replace(fit, mean=np.zeros(d), scale=None)  # the windows are already centred and scaled
        rows = Projected(unit_fit, windows.reshape(WINDOW_LENGTH * count, d), missing)
        distances = rows.distances
        filled = Distances.of(unit_fit, rows.centred) if np.isnan(windows).any() else distances
        has_q = ~np.isnan(distances.q)
        # A gross error would hide the autocorrelation of all the other rows.
        is_ordinary = ~is_gross(np.nan_to_num(distances.q)).reshape(WINDOW_LENGTH, count).any(axis=0)
        return cls(
            scores=distances.scores.reshape(WINDOW_LENGTH, count, fit.k)[:, is_ordinary],
            t2=distances.t2[:count],
            q=distances.q[:count],
            residual_sums=_lag_sums(distances.residuals.reshape(WINDOW_LENGTH, count, d)[:, is_ordinary]),
            q_sums=(distances.q[has_q].sum(), filled.q[has_q].sum()),
        )


def effective_row_share(correlation: float) -> float:
    """Return the effective sample size per row for a covariance, given the lag-1 autocorrelation (Bartlett)."""
    return bartlett_share(correlation, correlation)


def _lag_sums(series: Windows) -> Matrix:
    """Return two sums of squares for each column (2 × d): of the windows' first two rows, and of their difference."""
    return np.array([np.square(series[:2]).sum(axis=(0, 1)), np.square(series[1] - series[0]).sum(axis=0)])


def _lag_correlations(sums: Matrix, n: int) -> Vector:
    """Return each column's lag-1 autocorrelation (d), corrected for bias as by Marriott and Pope (1954)."""
    squares, squared_differences = sums
    correlations = lag_correlation(squared_differences, squares)
    corrected = correlations + (1 + 4 * correlations) / n
    return np.where(squares > 0, np.minimum(corrected, MAX_CORRELATION), 0)


def _residual_correlation(sums: Matrix, windows: int, n: int) -> float:
    """Return the columns' mean autocorrelation, weighted by their shares of Q, or 0 if it may be due to chance."""
    shares = sums[0]
    correlation = float(shares @ _lag_correlations(sums, n) / max(shares.sum(), TINY))
    return correlation if correlation > RESIDUAL_CORRELATION_Z / np.sqrt(windows) else 0.0


def _score_correlation(scores: Windows, n: int) -> float:
    """Return the root mean square of the scores' lag-1 autocorrelations, or 0 if the rows are not a time series.

    A table that is sorted by group has autocorrelated scores too. In a time series, the differences at lag 2 are
    larger than those at lag 1. Within a group they are the same size.
    """
    correlations = _lag_correlations(_lag_sums(scores), n)
    lag_1_distance = np.square(np.median(np.abs(scores[1] - scores[0]), axis=0))
    lag_2_distance = np.square(np.median(np.abs(scores[2] - scores[0]), axis=0))
    is_correlated = correlations > SCORE_CORRELATION_Z / np.sqrt(scores.shape[1])
    if not is_correlated.any():
        return 0.0
    growth = np.mean(lag_2_distance[is_correlated] / np.maximum(lag_1_distance[is_correlated], TINY)) - 1
    if growth < correlations[is_correlated].mean() / 2:
        return 0.0
    return float(np.sqrt(np.mean(np.where(is_correlated, correlations, 0) ** 2)))


def _extra_spread(values: Vector, degrees_of_freedom: float, count: float) -> float:
    """Return the standard deviation of log(values) beyond that of a χ² variable, or 0 if it may be due to chance.

    The estimate comes from quantiles, so a few outliers cannot widen it. `count` is the effective sample size.
    """
    values = values[values > 0]
    if len(values) < MIN_WINDOWS:
        return 0.0
    low, median, high, top = np.log(np.quantile(values, [0.25, 0.5, 0.75, 0.9]))
    tail_spread = (top - median) / _NORMAL_90
    quartile_spread = (high - low) / (2 * _NORMAL_75)
    spread = min(tail_spread, MAX_TAIL_RATIO * quartile_spread)
    # The cube root of a χ² variable is nearly normal (Wilson and Hilferty).
    variance = 2 / (9 * max(degrees_of_freedom, 1))
    chi2_spread = 3 * np.log1p(_NORMAL_90 * np.sqrt(variance) / (1 - variance)) / _NORMAL_90
    if spread <= chi2_spread * (1 + SPREAD_Z / np.sqrt(max(count, 1))):
        return 0.0
    return float(np.sqrt(spread**2 - chi2_spread**2))
