"""How far the fitted rows are from independent, complete and normal ones. docs/outliers.md has the formulas."""

import numpy as np

from pca_cli.core.arrays import TINY, Vector
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.distances import Distances
from pca_cli.core.monitoring.sample import RUN, Runs
from pca_cli.core.projection import Projected
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, astuple, replace

FEWEST_RUNS = 10
HIGHEST_CORRELATION = 0.999
_NORMAL_75 = 0.6745  # quantiles of the standard normal
_NORMAL_90 = 1.2816


class Character(Value):
    """The defaults describe rows that are all three, which is assumed unless a sample shows otherwise."""

    score_correlation: float = 0.0  # of each row with the one before it
    residual_correlation: float = 0.0
    t2_spread: float = 0.0  # of the logarithm, beyond what normal rows have
    q_spread: float = 0.0
    q_scale: float = 1.0  # what filling the gaps has divided Q by

    @classmethod
    def of(cls, fit: Decomposition, runs: Runs, missing: MissingPolicy, q_freedom: float) -> "Character":
        """`runs` are centred and scaled. Q of normal rows would be a χ² with `q_freedom` degrees of freedom."""
        count = runs.shape[1]
        if count < FEWEST_RUNS:
            return cls()
        as_given = replace(fit, mean=np.zeros(len(fit.mean)), scale=None)
        rows = Projected(as_given, runs.reshape(RUN * count, -1), missing)
        distances = rows.distances
        n = round(fit.effective_rows)
        scores = distances.scores.reshape(RUN, count, -1)
        residual_correlation = 0.0
        q_spread = 0.0
        if fit.residual_variance:
            residual_correlation = _residual_correlation(distances.residuals.reshape(RUN, count, -1), n)
            q_spread = _extra_spread(distances.q[:count], q_freedom, min(count, n * independence(residual_correlation)))
        score_correlation = _score_correlation(scores, n)
        t2_spread = _extra_spread(distances.t2[:count], fit.k, min(count, n * independence(score_correlation)))
        return cls(score_correlation, residual_correlation, t2_spread, q_spread, _q_scale(rows))

    def with_lost_tail(self, share: float) -> "Character":
        """Where tails are heavy, a robust search cuts off their ends, and the rest seem narrower than they are."""
        widening = 1 + 9 * min(share, 0.06)
        return replace(self, t2_spread=self.t2_spread * widening, q_spread=self.q_spread * widening)

    def merged(self, later: "Character", share: float) -> "Character":
        """`later` is of this share of all the rows."""
        mixed = (1 - share) * np.array(astuple(self)) + share * np.array(astuple(later))
        return Character(*mixed.tolist()) if later != self else self


def independence(correlation: float) -> float:
    """What a row is worth in estimating a covariance, if it has this correlation with the one before it."""
    return (1 - correlation**2) / (1 + correlation**2)


def _lag_correlations(series: Runs, n: int) -> Vector:
    """Of each column. A sample's own mean takes some of the correlation with it, which is put back."""
    squares = np.square(series[:2]).sum(axis=(0, 1))
    correlations = 1 - np.square(series[1] - series[0]).sum(axis=0) / np.maximum(squares, TINY)
    return np.where(squares > 0, np.minimum(correlations + (1 + 4 * correlations) / n, HIGHEST_CORRELATION), 0)


def _residual_correlation(residuals: Runs, n: int) -> float:
    """The mean over the columns, each counted by its share of Q."""
    shares = np.square(residuals).sum(axis=(0, 1))
    correlation = float(shares @ _lag_correlations(residuals, n) / max(shares.sum(), TINY))
    return correlation if correlation > 2 / np.sqrt(residuals.shape[1]) else 0.0


def _score_correlation(scores: Runs, n: int) -> float:
    """A table that is sorted by group has correlated scores too, but within a group its rows do not wander."""
    correlations = _lag_correlations(scores, n)
    one_step = np.square(np.median(np.abs(scores[1] - scores[0]), axis=0))
    two_steps = np.square(np.median(np.abs(scores[2] - scores[0]), axis=0))
    is_correlated = correlations > 3 / np.sqrt(scores.shape[1])
    if not is_correlated.any():
        return 0.0
    wandering = np.mean(two_steps[is_correlated] / np.maximum(one_step[is_correlated], TINY)) - 1
    if wandering < correlations[is_correlated].mean() / 2:
        return 0.0
    return float(np.sqrt(np.mean(np.where(is_correlated, correlations, 0) ** 2)))


def _extra_spread(values: Vector, freedom: float, count: float) -> float:
    """It goes by the bulk of the values, so that a few wild rows cannot widen their own limit."""
    values = values[values > 0]
    if len(values) < FEWEST_RUNS:
        return 0.0
    low, middle, high, top = np.log(np.quantile(values, [0.25, 0.5, 0.75, 0.9]))
    upper = (top - middle) / _NORMAL_90
    inner = (high - low) / (2 * _NORMAL_75)
    spread = min(upper, 1.5 * inner)  # or a tenth of bad rows would set it
    # Wilson and Hilferty: the cube root of a χ² is all but normal.
    variance = 2 / (9 * max(freedom, 1))
    normal = 3 * np.log1p(_NORMAL_90 * np.sqrt(variance) / (1 - variance)) / _NORMAL_90
    if spread <= normal * (1 + 2.5 / np.sqrt(max(count, 1))):
        return 0.0
    return float(np.sqrt(spread**2 - normal**2))


def _q_scale(rows: Projected) -> float:
    if not np.isnan(rows.with_gaps).any() or not rows.fit.residual_variance:
        return 1.0
    judged = rows.distances.q
    filled = Distances.of(rows.fit, rows.centred).q[~np.isnan(judged)]
    return float(np.nansum(judged) / filled.sum()) if filled.any() and np.nansum(judged) else 1.0
