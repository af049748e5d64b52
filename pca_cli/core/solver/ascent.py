"""Two gradient ascents on the projected variance. Both iterate for ever; `components.py` decides when to stop.

For m centred rows X, a principal component is the unit vector w that maximises f(w) = (1/m)·Σ(xᵢ·w)², among the
directions orthogonal to the components already found. C = XᵀX / (m − 1) is the covariance matrix.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from pca_cli.core.arrays import (
    TINY,
    Mask,
    Matrix,
    Vector,
    column_dots,
    column_norms,
    orthonormal_basis,
    project_off,
    unit_columns,
)
from pca_cli.core.summary.covariance import Covariance
from pca_cli.values import Value, cached

MAX_NEW_DIRECTIONS = 120  # the most directions that one step adds to its span
MIN_SPAN = 3  # one direction and two gradients
# An ascent is slow when nearly tied components lie on both sides of the last direction that it keeps.
# The span therefore doubles at each of these steps.
WIDENING_STEPS = (40, 80, 160, 320)
# Spare directions are kept from step to step, since they speed up the convergence of the last wanted ones.
KEPT_PER_WANTED = 3
MIN_KEPT = 24
# The plain ascent's default step size is η = STEP_FACTOR / f(w). It suits any units, and a longer step gains little.
STEP_FACTOR = 5
RESIDUAL_GUARD = 1e-30  # keeps a relative residual below 1e30, so that it cannot overflow where λ is 0


class Position(Value):
    """The state of an ascent: a block of b directions, and what is needed to compute their gradients."""

    directions: Matrix  # d × b, a unit vector w in each column, in order of decreasing variance
    products: Matrix  # d × b, the product C·w for each direction
    n_rows: float  # m, the effective number of rows

    def first(self, count: int) -> "Position":
        """Return the position of the first `count` directions alone."""
        return Position(self.directions[:, :count], self.products[:, :count], self.n_rows)

    @cached
    def variances(self) -> Vector:
        """The variance λ = wᵀCw of the rows along each direction (b). Its divisor is m − 1, whereas that of f is m."""
        return column_dots(self.directions, self.products)

    @property
    def objective(self) -> Vector:
        """The objective f(w) = (1/m)·Σ(xᵢ·w)² at each direction (b)."""
        return self.variances * (self.n_rows - 1) / self.n_rows

    @property
    def gradient(self) -> Matrix:
        """The gradient ∇f = (2/m)·Xᵀ(Xw) at each direction (d × b)."""
        return self.products * (2 * (self.n_rows - 1) / self.n_rows)

    @cached
    def tangent_gradient(self) -> Matrix:
        """Cw − λw (d × b): the part of the gradient that turns w instead of stretching it. It is 0 at a maximum."""
        return self.products - self.directions * self.variances

    @cached
    def residuals(self) -> Vector:
        """The gradient residual ‖Cw − λw‖ / λ of each direction (b), relative to that direction's own variance."""
        norms = column_norms(self.tangent_gradient)
        return norms / np.maximum(np.abs(self.variances), RESIDUAL_GUARD * norms + TINY)


class Objective(Value):
    """The projected variance that an ascent maximises, with the components already found projected out (deflation)."""

    covariance: Covariance
    found: Matrix  # d × k, the components already found

    @property
    def is_varying(self) -> Mask:
        """A mask (d) of the columns that are not constant."""
        return self.covariance.variances > 0

    @cached
    def span_limit(self) -> int:
        """The initial limit on the number of directions in a step's span: half of the dimensions that are left.

        With all of them in the span, a single step would solve the whole eigenproblem, and there would be no ascent.
        """
        dimensions = min(int(self.is_varying.sum()), self.covariance.n_samples) - self.found.shape[1]
        return max(dimensions // 2, MIN_SPAN)

    def times(self, vectors: Matrix) -> Matrix:
        """Multiply `vectors` (d × b) by the deflated covariance matrix."""
        return project_off(self.covariance.times(project_off(vectors, self.found)), self.found)

    def at(self, directions: Matrix) -> Position:
        """Evaluate the objective at the unit `directions` (d × b)."""
        return Position(directions, self.times(directions), self.covariance.count)


def plain_ascent(objective: Objective, start: Matrix, eta: float | None) -> Iterator[Position]:
    """Projected gradient ascent of one direction, from `start` (d × 1): w ← w + η∇f, then w ← w / ‖w‖."""
    w = start
    while True:
        position = objective.at(unit_columns(project_off(w, objective.found)))
        yield position
        if eta is None:
            w = position.directions + STEP_FACTOR * position.gradient / max(abs(position.objective[0]), TINY)
        else:
            # This points the same way as w + η∇f, but cannot overflow when η is large.
            w = position.directions / max(eta, 1) + min(eta, 1) * position.gradient


def accelerated_ascent(objective: Objective, start: Matrix, wanted: int, tolerance: float) -> Iterator[Position]:
    """Move a block of directions to the best position that s plain steps of any lengths could reach.

    Those positions form the Krylov subspace spanned by the block, its gradient g, and Cg, C²g, …. This is Karush's
    s-step gradient method, and for a block it is Lanczos's method with a thick restart.

    The ascent begins at `start` (d × b), and works on the `wanted` best directions. It does not follow the gradient
    of a direction whose residual is within `tolerance`.
    """
    span = orthonormal_basis(start, objective.found)
    products = objective.times(span)
    width = span.shape[1]
    n_leading = max(wanted, width)
    span_limit = objective.span_limit
    max_kept = n_directions_kept(n_leading)
    max_depth = max(MAX_NEW_DIRECTIONS // width, 2)
    for step in count(1):
        if step in WIDENING_STEPS:
            span_limit *= 2
            max_kept *= 2
        # A third of the span stays free for gradients.
        n_kept = min(max_kept, max(2 * span_limit // 3, n_leading))
        best = _best_in_span(span, products)[:, :n_kept]
        position = Position(span @ best, products @ best, objective.covariance.count)
        yield position
        gradient = _search_directions(position, n_leading, width, tolerance)
        depth_that_fits = (span_limit - best.shape[1]) // max(gradient.shape[1], 1)
        depth = max(min(step + 1, max_depth, depth_that_fits), 1)
        span, products = _krylov_basis(objective, position, gradient, depth)


def n_directions_kept(wanted: int) -> int:
    """Return how many directions an ascent keeps from one step to the next, if `wanted` of them must converge."""
    return max(KEPT_PER_WANTED * wanted, MIN_KEPT)


def _best_in_span(span: Matrix, products: Matrix) -> Matrix:
    """Return the combinations of the columns of `span` that have the most variance, the best first (Rayleigh-Ritz)."""
    variance_in_span = span.T @ products
    _, eigenvectors = np.linalg.eigh(variance_in_span / 2 + variance_in_span.T / 2)
    return eigenvectors[:, ::-1]


def _search_directions(position: Position, n_leading: int, width: int, tolerance: float) -> Matrix:
    """Return the gradients of the leading directions that have not converged, reduced to at most `width` columns.

    In exact arithmetic those gradients span at most `width` dimensions, so only rounding error is dropped.
    """
    is_unconverged = position.residuals[:n_leading] > tolerance
    gradients = position.tangent_gradient[:, np.flatnonzero(is_unconverged)]
    if gradients.shape[1] <= width:
        return gradients
    triangle = np.linalg.qr(gradients, mode="r")
    right_singular_vectors = np.linalg.svd(triangle)[2]
    return np.asarray(gradients @ right_singular_vectors[:width].T)


def _krylov_basis(objective: Objective, position: Position, gradient: Matrix, steps: int) -> tuple[Matrix, Matrix]:
    """Return an orthonormal basis of the subspace that `steps` plain steps could reach, and its product with C."""
    basis = np.hstack([objective.found, position.directions])
    products = [position.products]
    for _ in range(steps):
        new_directions = orthonormal_basis(gradient, basis)
        basis = np.hstack([basis, new_directions])
        gradient = objective.times(new_directions)
        products.append(gradient)
        if not new_directions.size or basis.shape[1] == len(basis):
            break
    return basis[:, objective.found.shape[1] :], np.hstack(products)
