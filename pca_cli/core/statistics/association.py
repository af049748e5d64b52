"""How strongly another column goes with each component, gathered a block at a time."""

from collections.abc import Hashable, Sequence

import numpy as np

from pca_cli.core.arrays import EPSILON, TINY, Matrix, Vector
from pca_cli.core.statistics.distributions import beta_tail
from pca_cli.core.summary.moments import Moments

MOST_GROUPS = 10_000  # past which no more rows are taken


class Correlation:
    """Pearson's r between some numbers and each score."""

    def __init__(self) -> None:
        self.moments: Moments | None = None

    def add(self, numbers: Vector, scores: Matrix, weights: Vector) -> None:
        if len(numbers):
            more = Moments.of(np.column_stack([numbers, scores]), weights)
            self.moments = Moments.merged([self.moments, more]) if self.moments else more

    def result(self) -> Vector | None:
        if self.moments is None:
            return None
        scatter = self.moments.scatter.matrix
        spread = np.sqrt(scatter.diagonal())
        return np.asarray(scatter[0, 1:] / np.maximum(spread[0] * spread[1:], TINY)) if spread[0] else None


class CorrelationRatio:
    """η², the share of each score's variance that lies between groups."""

    def __init__(self, k: int) -> None:
        self.groups: dict[Hashable, int] = {}
        self.rows = 0
        self.changes = 0  # of group, from one row to the next
        self._last_code = 0
        self._counts = np.zeros(0)
        self._weights = np.zeros(0)
        self._squared_weight = 0.0
        self._sums = np.zeros((0, k))
        self._squares = np.zeros(k)
        self._origin: Vector | None = None  # sums about a real row keep their digits

    @property
    def has_room(self) -> bool:
        return len(self.groups) <= MOST_GROUPS

    @property
    def effective_rows(self) -> float:
        return float(self._weights.sum() ** 2 / self._squared_weight)

    @property
    def means(self) -> Matrix:
        """Of each group, but for a constant."""
        return self._sums / self._weights[:, None]

    @property
    def autocorrelation(self) -> float:
        """Cohen's kappa of each row's group with the next row's: 0 in a random order, and near 1 if they are sorted."""
        by_chance = self.rows - self._counts @ self._counts / self.rows
        return float(1 - self.changes / by_chance)

    def add(self, labels: Sequence[Hashable], scores: Matrix, weights: Vector) -> None:
        if not labels or not self.has_room:
            return
        if self._origin is None:
            self._origin = scores[0].copy()
        scores = scores - self._origin
        codes = np.array([self.groups.setdefault(label, len(self.groups)) for label in labels])
        new = len(self.groups) - len(self._weights)
        self._weights = np.pad(self._weights, (0, new)) + np.bincount(codes, weights, minlength=len(self.groups))
        self._counts = np.pad(self._counts, (0, new)) + np.bincount(codes, minlength=len(self.groups))
        self.changes += int(np.count_nonzero(np.diff(codes, prepend=self._last_code)))
        self._last_code = int(codes[-1])
        self._squared_weight += float(weights @ weights)
        self._sums = np.pad(self._sums, ((0, new), (0, 0)))
        np.add.at(self._sums, codes, weights[:, None] * scores)
        self._squares += weights @ scores**2
        self.rows += len(labels)

    def result(self) -> Vector | None:
        if len(self.groups) < 2:
            return None
        of_the_mean = self._sums.sum(axis=0) ** 2 / self._weights.sum()
        between = (self._sums * self.means).sum(axis=0) - of_the_mean
        return np.asarray(np.clip(between / np.maximum(self._squares - of_the_mean, TINY), 0, 1))


class Autocorrelation:
    """The lag-1 autocorrelation of each column, from von Neumann's ratio of successive differences to the variance."""

    def __init__(self) -> None:
        self._moments: Moments | None = None
        self._last: Matrix | None = None
        self._squared_steps: Vector | float = 0.0

    def add(self, values: Matrix) -> None:
        """`values` is n × columns, and its rows follow those that were added before."""
        if not len(values):
            return
        steps = np.diff(values, axis=0, prepend=values[:1] if self._last is None else self._last)
        self._squared_steps = self._squared_steps + (steps**2).sum(axis=0)
        self._last = values[-1:].copy()
        more = Moments.of(values)
        self._moments = Moments.merged([self._moments, more]) if self._moments else more

    def result(self) -> Vector:
        assert self._moments, "rows have been added"
        return lag_correlation(self._squared_steps, 2 * self._moments.scatter.matrix.diagonal())


def lag_correlation(squared_steps: Vector | float, squares: Vector) -> Vector:
    """Return the lag-1 autocorrelation, from the sums of squares of the steps and of the values at both their ends."""
    return np.asarray(1 - squared_steps / np.maximum(squares, TINY))


def bartlett_share(first: float, second: float) -> float:
    """Bartlett's effective sample size per row, for the covariance of two series with these lag-1 autocorrelations."""
    return (1 - first * second) / (1 + first * second)


def residual_autocorrelation(autocorrelation: Vector, explained: Vector) -> Vector:
    """What is left of k scores' autocorrelation without a sorted column, which explains these shares of them.

    A sorted column hardly changes from one row to the next, so removing it lowers only the variance.
    """
    return np.asarray(1 - (1 - autocorrelation) / np.maximum(1 - explained, EPSILON))


def independent_share(first: float, second: float, rows: int) -> float:
    """The share of the rows that count in a test, for two series with these lag-1 autocorrelations.

    It is 1 unless both are more than two standard errors above zero, so that independent rows get the exact test.
    """
    if min(first, second) <= 2 / np.sqrt(rows):
        return 1.0
    return bartlett_share(first, second)


def p_value(share: float, terms: int, rows: float) -> float:
    """Of r² or η², from so many terms beside the mean. The t test and the F test are both this beta tail."""
    free = rows - terms - 1
    return beta_tail(terms / 2, free / 2, min(share, 1)) if free > 0 else 1.0


def holm(p_values: Vector) -> Vector:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
