"""Summaries of rows that merge, so that tall data takes one pass in bounded memory."""

from dataclasses import dataclass

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.missing import observed_mean


def demean(rows: Matrix) -> tuple[Matrix, Vector, Vector]:
    """The rows less their mean, and that mean in two parts: the first row, and the offset from it.

    Differences from a real row are exact where a sum of large values is not. They also make
    a constant column exactly zero, so no threshold has to decide what is constant.
    """
    origin = rows[0].copy()
    centred = rows - origin
    offset = centred.mean(axis=0)
    centred -= offset
    return centred, origin, offset


@dataclass(frozen=True)
class Moments:
    """The count, the mean (origin + offset) and the scatter Σ(x − mean)(x − mean)ᵀ of some rows."""

    count: int
    origin: Vector
    offset: Vector
    scatter: Matrix

    @classmethod
    def of(cls, rows: Matrix) -> "Moments":
        centred, origin, offset = demean(rows)
        return cls(len(rows), origin, offset, centred.T @ centred)

    @property
    def mean(self) -> Vector:
        return self.origin + self.offset

    def __add__(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows together (Chan, Golub and LeVeque)."""
        count = self.count + other.count
        gap = (other.origin - self.origin) + (other.offset - self.offset)
        scatter = np.outer(gap, gap)
        scatter *= self.count * other.count / count
        scatter += self.scatter
        scatter += other.scatter
        return Moments(count, self.origin, self.offset + gap * (other.count / count), scatter)


@dataclass(frozen=True)
class GappyMoments:
    """Moments of rows whose gaps are to hold the column's mean, though that is known only at the end.

    `joint` describes [value − mean, or 0 in a gap | 1, or 0 in a gap]. When the mean moves, the left
    half changes by a multiple of the right half: a linear map, which needs no second look at the rows.
    """

    mean: Vector
    joint: Moments

    @classmethod
    def of(cls, rows: Matrix) -> "GappyMoments":
        seen, mean = ~np.isnan(rows), observed_mean(rows)
        return cls(mean, Moments.of(np.hstack([np.where(seen, rows - mean, 0.0), seen])))

    def filled(self) -> Moments:
        """The moments of the rows with each gap filled by the mean."""
        d = len(self.mean)
        return Moments(self.joint.count, self.mean, self.joint.mean[:d], self.joint.scatter[:d, :d])

    def __add__(self, other: "GappyMoments") -> "GappyMoments":
        mine, theirs = self._cells_seen(), other._cells_seen()
        between = self.mean + (other.mean - self.mean) * theirs / np.maximum(mine + theirs, 1)
        mean = np.where(mine > 0, between, other.mean)
        return GappyMoments(mean, self._joint_about(mean) + other._joint_about(mean))

    def _cells_seen(self) -> Vector:
        return np.round(self.joint.count * self.joint.mean[len(self.mean) :])

    def _joint_about(self, mean: Vector) -> Moments:
        d, shift = len(mean), self.mean - mean
        joint_mean, scatter = self.joint.mean, self.joint.scatter.copy()
        joint_mean[:d] += shift * joint_mean[d:]
        scatter[:d] += shift[:, None] * scatter[d:]
        scatter[:, :d] += shift * scatter[:, d:]
        return Moments(self.joint.count, np.zeros(2 * d), joint_mean, scatter)
