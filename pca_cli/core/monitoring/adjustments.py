"""How far the fitted rows are from independent, complete and normal ones. docs/outliers.md has the formulas."""

from collections.abc import Iterable
from functools import reduce
from operator import add

import numpy as np

from pca_cli.core.arrays import TINY, Mapper, Matrix, Vector
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.distances import Distances
from pca_cli.core.monitoring.sample import RUN, Runs
from pca_cli.core.monitoring.stretches import is_gross
from pca_cli.core.projection import Projected
from pca_cli.core.statistics.association import bartlett_share, lag_correlation
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, astuple, replace

FEWEST_RUNS = 10
HIGHEST_CORRELATION = 0.999
_NORMAL_75 = 0.6745  # quantiles of the standard normal
_NORMAL_90 = 1.2816


class LimitAdjustments(Value):
    """Autocorrelation and tail statistics. The defaults describe independent, complete, normally distributed rows."""

    score_correlation: float = 0.0  # of each row with the one before it
    residual_correlation: float = 0.0
    t2_spread: float = 0.0  # of the logarithm, beyond what normal rows have
    q_spread: float = 0.0
    q_scale: float = 1.0  # what filling the gaps has divided Q by

    @classmethod
    def of(
        cls,
        fit: Decomposition,
        pieces: Iterable[Runs],
        missing: MissingPolicy,
        q_degrees_of_freedom: float,
        mapper: Mapper = map,
    ) -> "LimitAdjustments":
        """The runs are centred and scaled. Q of normal rows would be a χ² with `q_degrees_of_freedom` degrees of freedom."""
        measured = list(mapper(lambda runs: _Measured.of(fit, runs, missing), pieces))
        count = sum(len(one.q) for one in measured)
        if count < FEWEST_RUNS:
            return cls()
        n = round(fit.effective_rows)
        scores = np.concatenate([one.scores for one in measured], axis=1)
        score_correlation = _score_correlation(scores, n)
        t2 = np.concatenate([one.t2 for one in measured])
        t2_spread = _extra_spread(t2, fit.k, min(count, n * independence(score_correlation)))
        if not fit.residual_variance:
            return cls(score_correlation, t2_spread=t2_spread)
        residual_correlation = _residual_correlation(reduce(add, (one.residual_sums for one in measured)), count, n)
        q = np.concatenate([one.q for one in measured])
        q_spread = _extra_spread(q, q_degrees_of_freedom, min(count, n * independence(residual_correlation)))
        judged, filled = np.sum([one.q_sums for one in measured], axis=0).tolist()
        q_scale = judged / filled if judged and filled else 1.0
        return cls(score_correlation, residual_correlation, t2_spread, q_spread, q_scale)

    def merged(self, later: "LimitAdjustments", share: float) -> "LimitAdjustments":
        """`later` is of this share of all the rows."""
        mixed = (1 - share) * np.array(astuple(self)) + share * np.array(astuple(later))
        return LimitAdjustments(*mixed.tolist()) if later != self else self


class _Measured(Value):
    """What is kept of some runs, which in a wide table are too large to hold all at once."""

    scores: Runs
    t2: Vector  # of each run's first row, as is the next
    q: Vector
    residual_sums: Matrix  # as `_lag_sums` gives them
    q_sums: tuple[float, float]  # with the rows judged by their own cells, and with their gaps filled

    @classmethod
    def of(cls, fit: Decomposition, runs: Runs, missing: MissingPolicy) -> "_Measured":
        _, count, d = runs.shape
        as_given = replace(fit, mean=np.zeros(d), scale=None)
        rows = Projected(as_given, runs.reshape(RUN * count, d), missing)
        distances = rows.distances
        filled = Distances.of(as_given, rows.centred) if np.isnan(runs).any() else distances
        is_judged = ~np.isnan(distances.q)
        # A gross error would hide the autocorrelation of all the other rows.
        is_sound = ~is_gross(np.nan_to_num(distances.q)).reshape(RUN, count).any(axis=0)
        return cls(
            scores=distances.scores.reshape(RUN, count, fit.k)[:, is_sound],
            t2=distances.t2[:count],
            q=distances.q[:count],
            residual_sums=_lag_sums(distances.residuals.reshape(RUN, count, d)[:, is_sound]),
            q_sums=(distances.q[is_judged].sum(), filled.q[is_judged].sum()),
        )


def independence(correlation: float) -> float:
    """Return the effective sample size per row for a covariance, given the lag-1 autocorrelation (Bartlett)."""
    return bartlett_share(correlation, correlation)


def _lag_sums(series: Runs) -> Matrix:
    """For each column, the squares of the runs' first two rows, and those of the step between them."""
    return np.array([np.square(series[:2]).sum(axis=(0, 1)), np.square(series[1] - series[0]).sum(axis=0)])


def _lag_correlations(sums: Matrix, n: int) -> Vector:
    """Return each column's lag-1 autocorrelation (d), corrected for the bias that centring causes."""
    squares, steps = sums
    correlations = lag_correlation(steps, squares)
    return np.where(squares > 0, np.minimum(correlations + (1 + 4 * correlations) / n, HIGHEST_CORRELATION), 0)


def _residual_correlation(sums: Matrix, runs: int, n: int) -> float:
    """The mean over the columns, each counted by its share of Q."""
    shares = sums[0]
    correlation = float(shares @ _lag_correlations(sums, n) / max(shares.sum(), TINY))
    return correlation if correlation > 2 / np.sqrt(runs) else 0.0


def _score_correlation(scores: Runs, n: int) -> float:
    """A table that is sorted by group has correlated scores too, but within a group its rows do not wander."""
    correlations = _lag_correlations(_lag_sums(scores), n)
    one_step = np.square(np.median(np.abs(scores[1] - scores[0]), axis=0))
    two_steps = np.square(np.median(np.abs(scores[2] - scores[0]), axis=0))
    is_correlated = correlations > 3 / np.sqrt(scores.shape[1])
    if not is_correlated.any():
        return 0.0
    wandering = np.mean(two_steps[is_correlated] / np.maximum(one_step[is_correlated], TINY)) - 1
    if wandering < correlations[is_correlated].mean() / 2:
        return 0.0
    return float(np.sqrt(np.mean(np.where(is_correlated, correlations, 0) ** 2)))


def _extra_spread(values: Vector, degrees_of_freedom: float, count: float) -> float:
    """Return the spread of log(values) beyond that of a χ². It uses quantiles, so a few outliers cannot widen it."""
    values = values[values > 0]
    if len(values) < FEWEST_RUNS:
        return 0.0
    low, middle, high, top = np.log(np.quantile(values, [0.25, 0.5, 0.75, 0.9]))
    upper = (top - middle) / _NORMAL_90
    inner = (high - low) / (2 * _NORMAL_75)
    spread = min(upper, 1.5 * inner)  # or a tenth of bad rows would set it
    # Wilson and Hilferty: the cube root of a χ² is all but normal.
    variance = 2 / (9 * max(degrees_of_freedom, 1))
    normal = 3 * np.log1p(_NORMAL_90 * np.sqrt(variance) / (1 - variance)) / _NORMAL_90
    if spread <= normal * (1 + 2.5 / np.sqrt(max(count, 1))):
        return 0.0
    return float(np.sqrt(spread**2 - normal**2))
