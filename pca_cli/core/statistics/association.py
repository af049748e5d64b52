"""How strongly another column goes with each component, gathered a block at a time."""

from collections.abc import Hashable, Sequence

import numpy as np

from pca_cli.core.arrays import TINY, Matrix, Vector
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
        if self.moments is None or (scatter := self.moments.scatter.matrix)[0, 0] == 0:
            return None
        spread = np.sqrt(scatter.diagonal())
        return np.asarray(scatter[0, 1:] / np.maximum(spread[0] * spread[1:], TINY))


class CorrelationRatio:
    """η², the share of each score's variance that lies between groups."""

    def __init__(self, k: int) -> None:
        self.groups: dict[Hashable, int] = {}
        self.counts = np.zeros(0)
        self.sums = np.zeros((0, k))
        self.squares = np.zeros(k)
        self.rows = 0
        self.origin: Vector | None = None  # sums about a real row keep their digits

    @property
    def has_room(self) -> bool:
        return len(self.groups) <= MOST_GROUPS

    def add(self, labels: Sequence[Hashable], scores: Matrix, weights: Vector) -> None:
        if not labels or not self.has_room:
            return
        if self.origin is None:
            self.origin = scores[0].copy()
        scores = scores - self.origin
        codes = np.array([self.groups.setdefault(label, len(self.groups)) for label in labels])
        new = len(self.groups) - len(self.counts)
        self.counts = np.pad(self.counts, (0, new)) + np.bincount(codes, weights, minlength=len(self.groups))
        self.sums = np.pad(self.sums, ((0, new), (0, 0)))
        np.add.at(self.sums, codes, weights[:, None] * scores)
        self.squares += weights @ scores**2
        self.rows += len(labels)

    def result(self) -> Vector | None:
        if len(self.groups) < 2:
            return None
        of_the_mean = self.sums.sum(axis=0) ** 2 / self.counts.sum()
        between = (self.sums**2 / self.counts[:, None]).sum(axis=0) - of_the_mean
        return np.asarray(np.clip(between / np.maximum(self.squares - of_the_mean, TINY), 0, 1))
