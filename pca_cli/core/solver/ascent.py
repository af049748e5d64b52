"""Two ways up the projected variance. Each is an endless walk; `components.py` decides when to stop.

For demeaned rows X, a principal component is the unit w that maximises f(w) = (1/m)·Σ(xᵢ·w)²,
among the directions at right angles to the components already found.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from pca_cli.core.arrays import TINY, Matrix, Vector, direction, dot_each, length, orthonormal, project_off
from pca_cli.core.summary.covariance import Covariance
from pca_cli.values import Value, cached

LARGEST_BLOCK = 48  # directions that start a climb together
# A slow climb means that near-ties straddle the edge of the block. At these steps it grows to take them in.
WIDEN_AT = (100, 200, 400, 800)


class Position(Value):
    """Unit directions w, a column each and the best first, with the products C·w."""

    directions: Matrix
    products: Matrix
    count: float

    def first(self, count: int) -> "Position":
        return Position(self.directions[:, :count], self.products[:, :count], self.count)

    @cached
    def variances(self) -> Vector:
        """λ = wᵀCw, the variance of the rows along w. It divides by m − 1, where f divides by m."""
        return dot_each(self.directions, self.products)

    @property
    def objective(self) -> Vector:
        """f(w) = (1/m)·Σ(xᵢ·w)²"""
        return self.variances * (self.count - 1) / self.count

    @property
    def gradient(self) -> Matrix:
        """∇f = (2/m)·Xᵀ(Xw)"""
        return self.products * (2 * (self.count - 1) / self.count)

    @cached
    def uphill(self) -> Matrix:
        """Cw − λw: the part of the gradient that turns w instead of stretching it. Zero at the top."""
        return self.products - self.directions * self.variances

    @cached
    def residuals(self) -> Vector:
        """‖Cw − λw‖ / λ, each direction against its own λ."""
        slope = length(self.uphill)
        return slope / np.maximum(np.abs(self.variances), 1e-30 * slope + TINY)


class Landscape(Value):
    """The projected variance, with the components already found projected out (deflation)."""

    covariance: Covariance
    found: Matrix

    def times(self, vectors: Matrix) -> Matrix:
        return project_off(self.covariance.times(project_off(vectors, self.found)), self.found)

    def at(self, directions: Matrix) -> Position:
        return Position(directions, self.times(directions), self.covariance.count)


def plain_ascent(landscape: Landscape, start: Matrix, eta: float | None) -> Iterator[Position]:
    """The classroom ascent of one direction: w ← w + η∇f, then w ← w / ‖w‖."""
    w = start
    while True:
        here = landscape.at(direction(project_off(w, landscape.found)))
        yield here
        if eta is None:
            # η = 5 / f(w) has the units of the data, and is long enough that a longer one gains little.
            w = here.directions + 5 * here.gradient / max(abs(here.objective[0]), TINY)
        else:
            w = here.directions / max(eta, 1) + min(eta, 1) * here.gradient  # same direction, no overflow


def accelerated_ascent(landscape: Landscape, start: Matrix, flat: float) -> Iterator[Position]:
    """Move a block to the best place in the span of itself, its gradient and its last step.

    That is an exact line search with momentum (Knyazev's LOBPCG). Residuals under `flat` are not followed.
    """
    span = orthonormal(start, landscape.found)
    products = landscape.times(span)
    size = span.shape[1]
    for step in count(1):
        if step in WIDEN_AT:
            size = min(2 * size, span.shape[1])
        best, last_step = _best_step(span.T @ products, size)
        here = Position(span @ best, products @ best, landscape.covariance.count)
        yield here
        momentum = span @ last_step
        slopes = here.uphill[:, here.residuals > flat]
        uphill = orthonormal(slopes, np.hstack([landscape.found, here.directions, momentum]))
        span = np.hstack([here.directions, momentum, uphill])
        products = np.hstack([here.products, products @ last_step, landscape.times(uphill)])


def _best_step(variance_in_span: Matrix, size: int) -> tuple[Matrix, Matrix]:
    """The step problem: the best `size` directions in the span, and the way there from the first `size`."""
    mixing = np.linalg.eigh(variance_in_span / 2 + variance_in_span.T / 2)[1][:, ::-1]
    best = mixing[:, :size]
    others = mixing[:, size:]
    # Taken within `others`, the step is at right angles to `best` however short it is.
    return best, others @ np.linalg.qr(others[:size].T)[0]
