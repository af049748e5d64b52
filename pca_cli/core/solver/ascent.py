"""Two ways up the projected variance. Each is an endless walk; `components.py` decides when to stop.

For demeaned rows X, a principal component is the unit w that maximises f(w) = (1/m)·Σ(xᵢ·w)²,
among the directions at right angles to the components already found.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from pca_cli.core.arrays import TINY, Mask, Matrix, Vector, direction, dot_each, length, orthonormal, project_off
from pca_cli.core.summary.covariance import Covariance
from pca_cli.values import Value, cached

LONGEST_REACH = 120  # directions that one step adds to its span
SMALLEST_SPAN = 3  # a direction and two gradients
# A slow climb means that near-ties straddle the last direction kept. At these steps, the span doubles.
WIDEN_AT = (40, 80, 160, 320)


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

    @property
    def varying(self) -> Mask:
        return self.covariance.variances > 0

    @cached
    def span_limit(self) -> int:
        """The initial limit on the directions in a step's span: half of the dimensions that are left.

        In a span of them all, the step problem would be the whole eigenproblem, and nothing would climb.
        """
        dimensions = min(int(self.varying.sum()), self.covariance.n_samples) - self.found.shape[1]
        return max(dimensions // 2, SMALLEST_SPAN)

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


def accelerated_ascent(landscape: Landscape, start: Matrix, wanted: int, flat: float) -> Iterator[Position]:
    """Move a block to the best of all the places that s plain steps could reach, whatever their lengths.

    Those places are the span of the block, its gradient g, and Cg, C²g, …. This is Karush's s-step gradient
    method, and for a block it is Lanczos's with a thick restart. Residuals under `flat` are not followed.
    """
    span = orthonormal(start, landscape.found)
    products = landscape.times(span)
    width = span.shape[1]
    watched = max(wanted, width)
    span_limit = landscape.span_limit
    most_kept = directions_kept(watched)
    max_reach = max(LONGEST_REACH // width, 2)
    for step in count(1):
        if step in WIDEN_AT:
            span_limit *= 2
            most_kept *= 2
        # A third of the span stays free for gradients.
        kept = min(most_kept, max(2 * span_limit // 3, watched))
        best = _best_in_span(span, products)[:, :kept]
        here = Position(span @ best, products @ best, landscape.covariance.count)
        yield here
        gradient = _steepest(here, watched, width, flat)
        reach_that_fits = (span_limit - best.shape[1]) // max(gradient.shape[1], 1)
        reach = max(min(step + 1, max_reach, reach_that_fits), 1)
        span, products = _looking_ahead(landscape, here, gradient, reach)


def directions_kept(wanted: int) -> int:
    """From one step to the next. The spare ones speed up the last of those that are wanted."""
    return max(3 * wanted, 24)


def _best_in_span(span: Matrix, products: Matrix) -> Matrix:
    """The step problem: the mixtures of the span's directions that have the most variance, the best first."""
    variance_in_span = span.T @ products
    return np.linalg.eigh(variance_in_span / 2 + variance_in_span.T / 2)[1][:, ::-1]


def _steepest(here: Position, watched: int, width: int, flat: float) -> Matrix:
    """The gradients of the watched directions, as `width` columns. But for rounding, that many span them all."""
    is_climbing = here.residuals[:watched] > flat
    slopes = here.uphill[:, np.flatnonzero(is_climbing)]
    if slopes.shape[1] <= width:
        return slopes
    triangle = np.linalg.qr(slopes, mode="r")
    return np.asarray(slopes @ np.linalg.svd(triangle)[2][:width].T)


def _looking_ahead(landscape: Landscape, here: Position, gradient: Matrix, steps: int) -> tuple[Matrix, Matrix]:
    """An orthonormal basis of all that so many steps from here could reach, and its products with C."""
    taken = np.hstack([landscape.found, here.directions])
    products = [here.products]
    for _ in range(steps):
        onward = orthonormal(gradient, taken)
        taken = np.hstack([taken, onward])
        gradient = landscape.times(onward)
        products.append(gradient)
        if not onward.size or taken.shape[1] == len(taken):
            break
    return taken[:, landscape.found.shape[1] :], np.hstack(products)
