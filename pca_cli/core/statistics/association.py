"""Measures and tests the association between a supplementary column and each component, a block of rows at a time."""

from collections.abc import Hashable, Sequence

import numpy as np

from pca_cli.core.arrays import EPSILON, TINY, Matrix, Vector
from pca_cli.core.statistics.distributions import beta_tail
from pca_cli.core.summary.moments import Moments

MAX_GROUPS = 10_000  # once a column has more groups than this, its later rows are ignored
AUTOCORRELATION_Z = 2  # a test allows for autocorrelation only if it is this many standard errors above 0


class Correlation:
    """Accumulates Pearson's r between a numeric column and the scores of each component."""

    def __init__(self) -> None:
        self.moments: Moments | None = None

    def add(self, numbers: Vector, scores: Matrix, weights: Vector) -> None:
        """Add a block of n rows: the column's `numbers` (n), the `scores` (n × k) and the row `weights` (n)."""
        if len(numbers):
            block = Moments.of(np.column_stack([numbers, scores]), weights)
            self.moments = Moments.merged([self.moments, block]) if self.moments else block

    def result(self) -> Vector | None:
        """Return r for each component (k), or None if there are no rows or the column is constant."""
        if self.moments is None:
            return None
        scatter = self.moments.scatter.matrix
        spread = np.sqrt(scatter.diagonal())
        return np.asarray(scatter[0, 1:] / np.maximum(spread[0] * spread[1:], TINY)) if spread[0] else None


class CorrelationRatio:
    """Accumulates the correlation ratio η²: the share of each component's variance that lies between groups."""

    def __init__(self, k: int) -> None:
        self.groups: dict[Hashable, int] = {}
        self.rows = 0
        self.changes = 0  # the number of rows whose group differs from that of the row before
        self._last_code = 0
        self._counts = np.zeros(0)
        self._weights = np.zeros(0)
        self._squared_weight = 0.0
        self._sums = np.zeros((0, k))
        self._squares = np.zeros(k)
        self._origin: Vector | None = None  # the first row's scores, subtracted so that the sums keep their precision

    @property
    def has_room(self) -> bool:
        """True until the number of groups exceeds MAX_GROUPS."""
        return len(self.groups) <= MAX_GROUPS

    @property
    def effective_rows(self) -> float:
        """Kish's effective sample size for the row weights."""
        return float(self._weights.sum() ** 2 / self._squared_weight)

    @property
    def means(self) -> Matrix:
        """The mean scores of each group (groups × k), relative to the scores of the first row."""
        return self._sums / self._weights[:, None]

    @property
    def autocorrelation(self) -> float:
        """Cohen's kappa between the groups of adjacent rows: 0 for a random order, and near 1 for sorted rows."""
        by_chance = self.rows - self._counts @ self._counts / self.rows
        return float(1 - self.changes / by_chance)

    def add(self, labels: Sequence[Hashable], scores: Matrix, weights: Vector) -> None:
        """Add a block of n rows: their group `labels` (n), their `scores` (n × k) and their `weights` (n)."""
        if not labels or not self.has_room:
            return
        if self._origin is None:
            self._origin = scores[0].copy()
        scores = scores - self._origin
        codes = np.array([self.groups.setdefault(label, len(self.groups)) for label in labels])
        new_groups = len(self.groups) - len(self._weights)
        self._weights = np.pad(self._weights, (0, new_groups)) + np.bincount(codes, weights, minlength=len(self.groups))
        self._counts = np.pad(self._counts, (0, new_groups)) + np.bincount(codes, minlength=len(self.groups))
        self.changes += int(np.count_nonzero(np.diff(codes, prepend=self._last_code)))
        self._last_code = int(codes[-1])
        self._squared_weight += float(weights @ weights)
        self._sums = np.pad(self._sums, ((0, new_groups), (0, 0)))
        np.add.at(self._sums, codes, weights[:, None] * scores)
        self._squares += weights @ scores**2
        self.rows += len(labels)

    def result(self) -> Vector | None:
        """Return η² for each component (k), or None if there are fewer than two groups."""
        if len(self.groups) < 2:
            return None
        mean_correction = self._sums.sum(axis=0) ** 2 / self._weights.sum()
        between = (self._sums * self.means).sum(axis=0) - mean_correction
        total = self._squares - mean_correction
        return np.asarray(np.clip(between / np.maximum(total, TINY), 0, 1))


class Autocorrelation:
    """Accumulates each column's lag-1 autocorrelation, from von Neumann's ratio of squared differences to variance."""

    def __init__(self) -> None:
        self._moments: Moments | None = None
        self._last: Matrix | None = None
        self._squared_differences: Vector | float = 0.0

    def add(self, values: Matrix) -> None:
        """Add a block of rows (n × d) that directly follows the rows added before."""
        if not len(values):
            return
        differences = np.diff(values, axis=0, prepend=values[:1] if self._last is None else self._last)
        self._squared_differences = self._squared_differences + (differences**2).sum(axis=0)
        self._last = values[-1:].copy()
        block = Moments.of(values)
        self._moments = Moments.merged([self._moments, block]) if self._moments else block

    def result(self) -> Vector:
        """Return the autocorrelation of each column (d)."""
        assert self._moments, "rows have been added"
        return lag_correlation(self._squared_differences, 2 * self._moments.scatter.matrix.diagonal())


def lag_correlation(squared_differences: Vector | float, squares: Vector) -> Vector:
    """Return each column's lag-1 autocorrelation (d), from two sums over the pairs of adjacent centred rows.

    `squared_differences` (d) sums the squared difference of each pair, and `squares` (d) the squares of both its rows.
    """
    return np.asarray(1 - squared_differences / np.maximum(squares, TINY))


def bartlett_share(first: float, second: float) -> float:
    """Return Bartlett's effective sample size per row, for the covariance of two autocorrelated series.

    `first` and `second` are the lag-1 autocorrelations of the series.
    """
    return (1 - first * second) / (1 + first * second)


def residual_autocorrelation(autocorrelation: Vector, explained: Vector) -> Vector:
    """Return the autocorrelation of the scores (k) after the effect of a sorted column has been removed.

    `explained` (k) is the share of each component's variance that the column explains.
    A sorted column hardly changes from one row to the next, so its removal lowers the variance but not the differences.
    """
    return np.asarray(1 - (1 - autocorrelation) / np.maximum(1 - explained, EPSILON))


def effective_share_for_test(first: float, second: float, rows: int) -> float:
    """Return the share of the rows that count in a test of two series with these lag-1 autocorrelations.

    The share is 1 unless both autocorrelations are significantly positive, so that independent rows get the exact test.
    """
    if min(first, second) <= AUTOCORRELATION_Z / np.sqrt(rows):
        return 1.0
    return bartlett_share(first, second)


def p_value(share: float, terms: int, rows: float) -> float:
    """Return the p value of an r² or η² of `share`, for a model with this many `terms` besides the mean.

    The t test of r and the F test of η² both reduce to this tail of the Beta distribution.
    """
    residual_degrees_of_freedom = rows - terms - 1
    if residual_degrees_of_freedom > 0:
        return beta_tail(terms / 2, residual_degrees_of_freedom / 2, min(share, 1))
    return 1.0


def holm_adjust(p_values: Vector) -> Vector:
    """Adjust m p values for multiple testing by Holm's step-down method, and return them in the same order."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
