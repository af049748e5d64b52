"""Runs either ascent to convergence, deflates the components that it finds, and stops at rounding noise."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pca_cli.core.arrays import Matrix, Vector, column_norms, orthonormalise_by_cholesky, seeded_generator, unit_columns
from pca_cli.core.solver.ascent import (
    MAX_NEW_DIRECTIONS,
    Objective,
    Position,
    accelerated_ascent,
    n_directions_kept,
    plain_ascent,
)
from pca_cli.core.solver.eigendecomposition import MANY_COMPONENTS
from pca_cli.core.solver.fast_paths import Candidates, DirectionsWithSteps, FastPaths
from pca_cli.core.solver.rounding import (
    TINY_SHARE,
    has_tiny_columns,
    is_only_rounding_left,
    rounding_variance,
    score_rounding,
)
from pca_cli.core.summary.covariance import Covariance, max_components
from pca_cli.core.summary.dense import ScatterRoot
from pca_cli.errors import NotConvergedError
from pca_cli.settings.fitting import Solver
from pca_cli.values import Value, replace
from pca_cli.wording import option

# A variance below this share of the largest in the block is lost in rounding error, so it is left to a later ascent.
MIN_SHARE_IN_BLOCK = 1e-3
# A direction whose final residual is this large is rounding noise from other columns, and not a component.
NOISE_RESIDUAL = 0.05
# After this many steps without improvement, a gradient that rounding error can explain counts as converged.
PATIENCE = {"plain": 20, "accelerated": 5}
# The most random directions that start an ascent. Fewer need less arithmetic, but BLAS is less efficient on them.
MAX_BLOCK_WIDTH = 12
SPARE_DIRECTIONS = 4  # a block starts with up to this many more directions than are wanted
MAX_WANTED = 64  # the most components that one ascent finds
ROUGH_TOL = 0.01  # a tolerance above this asks for only a rough solution
MANY_ROWS = 1000  # with more rows than this, a rough ascent is over before XXᵀ could be formed
GUESS_NOISE = 1e-6  # this much of a random direction is added to a guess, in case the guess is a saddle point
ARRAYS_PER_DIRECTION = 4  # for the estimate of memory: the direction, its gradient, and working copies of both
TOLERANCE_MARGIN = 100  # an error of up to this multiple of the tolerance may be due to stopping early

Observer = Callable[[Position], None]


class Component(Value):
    """A principal component, and how it converged."""

    weights: Vector  # d, a unit vector
    variance: float
    steps: int  # the number of gradient steps; 0 if an eigendecomposition found the component
    residual: float  # ‖Cw − λw‖ / λ


class Maximum(NamedTuple):
    """Directions that have converged, and the number of steps that they took."""

    position: Position
    steps: int


def find_components(
    covariance: Covariance,
    solver: Solver,
    expected: int,
    guess: Matrix | None = None,
    observe: Observer = lambda position: None,
    share: float | None = None,
) -> Iterator[Component]:
    """Yield the principal components, largest first, until only rounding noise is left.

    Components are computed only as the caller asks for them. `expected` is roughly how many the caller will take, and
    `share` is the share of the variance that it wants, if that is known. `guess` (d × k) holds directions to start
    from. `observe` is called with the position at each step.
    """
    fast_paths = _fast_paths(covariance, solver, expected, observe, share) if guess is None else None
    random = seeded_generator(solver.seed)
    objective = Objective(covariance, found=np.empty((covariance.n_columns, 0)))
    variances: list[float] = []
    noise_residual = max(NOISE_RESIDUAL, TOLERANCE_MARGIN * solver.tol)
    used_fast_path = False
    while len(variances) < max_components(covariance):
        needed = _next_batch_size(covariance, variances, expected, share)
        maximum = _try_fast_paths(fast_paths, objective, needed, share, solver) if fast_paths else None
        if maximum:
            used_fast_path = True
        else:
            if used_fast_path:
                objective = _polish_found(objective)
                used_fast_path = False
            if is_only_rounding_left(objective, sum(variances), random):
                return
            if fast_paths and (fast_paths.is_wide or needed > MANY_COMPONENTS):
                fast_paths = None  # the fast paths were tried, and have reached the limit of their accuracy
            start, wanted = _starting_block(objective, needed, guess, solver, random)
            position, steps = _ascend(objective, start, wanted, solver, observe)
            maximum = Maximum(_polish(objective, position), max(steps, 1))  # polishing is a gradient step too
        converged = maximum.position
        noise = rounding_variance(covariance, converged.directions)
        for i in np.argsort(-converged.variances, kind="stable"):
            if converged.variances[i] <= noise[i] or converged.residuals[i] > noise_residual:
                return
            variances.append(float(converged.variances[i]))
            yield Component(converged.directions[:, i], variances[-1], maximum.steps, float(converged.residuals[i]))
        objective = Objective(covariance, np.hstack([objective.found, converged.directions]))


def trace_ascent(covariance: Covariance, found: Matrix, solver: Solver) -> tuple[Vector, Vector]:
    """Run the ascent of one direction to the component that follows those already `found` (d × k).

    Return the objective f(w) and the gradient residual at each step.
    """
    is_varying = covariance.variances[:, None] > 0
    start = seeded_generator(solver.seed).standard_normal(is_varying.shape) * is_varying
    steps: list[tuple[float, float]] = []

    def record(position: Position) -> None:
        steps.append((position.objective[0], position.residuals[0]))

    with suppress(NotConvergedError):  # an ascent that fails is worth plotting too
        _ascend(Objective(covariance, found), start, 1, solver, record)
    values, residuals = np.transpose(steps)
    return values, residuals


def max_vectors_held(k: int, rank: int) -> int:
    """Return the most vectors of length d that the solver holds at one time while it finds k components."""
    k = min(k, rank)
    span = min(n_directions_kept(min(k, MAX_WANTED)) + MAX_NEW_DIRECTIONS, rank + MAX_BLOCK_WIDTH)
    return ARRAYS_PER_DIRECTION * (span + k)


def _next_batch_size(covariance: Covariance, found: list[float], expected: int, share: float | None) -> int:
    """Return how many components to look for next, given the variances of those already `found`."""
    total = covariance.variances.sum()
    smallest = found[-1] if found else np.inf
    if total - sum(found) < TINY_SHARE * total < smallest:
        # The remaining variance may be only rounding noise, in which a large block converges slowly.
        return 1
    needed_for_share = int((share * total - sum(found)) / smallest) if share else 0
    # Once the caller has taken more than expected, each batch is as large as the excess, so the batches double.
    wanted = max(abs(expected - len(found)), needed_for_share, 1)
    return min(wanted, max_components(covariance) - len(found))


def _starting_block(
    objective: Objective, needed: int, guess: Matrix | None, solver: Solver, random: np.random.Generator
) -> tuple[Matrix, int]:
    """Return a block of starting directions (d × b), and the number of components that the ascent should find."""
    is_varying = objective.is_varying
    n_found = objective.found.shape[1]
    max_wanted = min(MAX_WANTED, max(objective.span_limit // 3, 1))  # the rest of the span is for gradients
    wanted = 1 if solver.name == "plain" else min(needed, max_wanted)
    guessed = np.empty((len(is_varying), 0)) if guess is None else guess[:, n_found : n_found + wanted]
    width = _block_width(solver, wanted, objective.span_limit)
    n_guessed = guessed.shape[1]
    noise = random.standard_normal((len(is_varying), max(width, n_guessed)))
    start = unit_columns(noise * is_varying[:, None])
    start[:, :n_guessed] = guessed + GUESS_NOISE * start[:, :n_guessed]
    return start, wanted


def _block_width(solver: Solver, wanted: int, span_limit: int) -> int:
    """Return the number of random directions with which to start an ascent to `wanted` components."""
    if solver.name == "plain":
        return 1
    width = min(wanted + SPARE_DIRECTIONS, MAX_BLOCK_WIDTH)
    if solver.tol > ROUGH_TOL:  # at a rough tolerance most components look tied, so each needs its own direction
        width = max(width, wanted * 4 // 3 + 1)  # `_count_in_order` trusts three quarters of them
    # A block of a sixth of the span leaves room for its gradients. Two directions are needed to detect a tie.
    max_width = max(span_limit // 6, min(wanted, 2))
    return min(width, max_width)


def _ascend(objective: Objective, start: Matrix, wanted: int, solver: Solver, observe: Observer) -> Maximum:
    """Iterate from `start` (d × b) until the wanted directions have converged, or raise NotConvergedError.

    The result has fewer than `wanted` directions if some must be left to a later ascent.
    """
    if solver.name == "plain":
        iterations = plain_ascent(objective, start, solver.eta)
    else:
        iterations = accelerated_ascent(objective, start, wanted, solver.tol / 2)
    rounding = score_rounding(objective)
    best_residual = np.inf
    last_improvement = 0
    for step, position in zip(range(solver.step_limit + 1), iterations, strict=False):
        observe(position)
        largest = abs(position.variances[0])
        count = max(1, int(np.count_nonzero(position.variances[:wanted] > MIN_SHARE_IN_BLOCK * largest)))
        residuals = position.residuals[:count]
        if residuals.max() < best_residual:
            best_residual = residuals.max()
            last_improvement = step
        has_converged = residuals <= solver.tol
        if step - last_improvement >= PATIENCE[solver.name]:
            gradient_rounding = rounding * (np.sqrt(largest) + rounding)
            has_converged |= column_norms(position.tangent_gradient[:, :count]) <= gradient_rounding
        if has_converged.all():
            n_in_order = _count_in_order(position.variances[:count], start.shape[1], solver.tol)
            return Maximum(position.first(n_in_order), step)
    worst = int(residuals.argmax())
    raise _convergence_error(objective.found.shape[1] + worst + 1, residuals[worst], solver)


def _count_in_order(variances: Vector, width: int, tol: float) -> int:
    """Return how many of the leading `variances` are certain to be in the right order, with no component missed.

    An ascent finds at most `width` members of a set of tied components, where `width` is its number of starting
    directions. After a set of nearly that size, the later components are therefore left to a fresh ascent.
    """
    max_ties = width - width // 4  # a quarter of the directions is kept as a safety margin
    later = variances[max_ties - 1 :]
    tie_tolerance = min(TOLERANCE_MARGIN * tol, 0.5)
    is_tied = later >= variances[: len(later)] * (1 - tie_tolerance)
    return int(is_tied.argmax()) + max_ties if is_tied.any() else len(variances)


def _convergence_error(number: int, residual: float, solver: Solver) -> NotConvergedError:
    remedy = f"Raise {option('max_iter')} or {option('eta')}" if solver.eta else f"Raise {option('max_iter')}"
    if solver.name == "plain":
        remedy += f", or use {option('solver', 'accelerated')}"
    return NotConvergedError(
        f"PC{number} did not converge in {solver.step_limit:,} steps: its gradient residual is {residual:.1e}, "
        f"and {option('tol')} is {solver.tol:g}. {remedy}."
    )


def _polish(objective: Objective, position: Position) -> Position:
    """Apply one or two steps of power iteration, w ← Cw.

    They make even the smallest weights accurate, and the accuracy of much smaller components depends on those
    weights.
    """
    for _ in range(2 if has_tiny_columns(objective.covariance) else 1):
        position = objective.at(orthonormalise_by_cholesky(position.products))
    return position


def _fast_paths(
    covariance: Covariance, solver: Solver, expected: int, observe: Observer, share: float | None
) -> FastPaths | None:
    """Return the fast paths for this covariance, or None if they cannot be used or would save no time."""

    def solve_transposed(transposed: ScatterRoot) -> DirectionsWithSteps:
        stricter = replace(solver, tol=solver.tol / 10)
        with suppress(NotConvergedError):  # the ascent on the data itself will raise the error
            for component in find_components(transposed, stricter, expected, None, observe, share):
                yield component.weights, component.steps

    is_ascent_quicker = solver.tol > ROUGH_TOL and expected <= MANY_COMPONENTS and covariance.n_samples > MANY_ROWS
    if solver.name == "plain" or is_ascent_quicker or covariance.root is None:
        return None
    return FastPaths(covariance.root, solve_transposed)


def _try_fast_paths(
    fast_paths: FastPaths, objective: Objective, needed: int, share: float | None, solver: Solver
) -> Maximum | None:
    """Return the next components from a fast path, or None if it has none that pass the gradient test."""
    for _ in range(2):  # candidates that fail the test are refined and offered once more
        candidates = fast_paths.candidates(objective.found, needed, share)
        maximum = _accept_candidates(objective, candidates, solver) if candidates else None
        if maximum:
            return maximum
    return None


def _accept_candidates(objective: Objective, candidates: Candidates, solver: Solver) -> Maximum | None:
    """Return the leading candidates that pass the gradient test, or None if the first one fails."""
    variances = objective.covariance.variances
    position = objective.at(candidates.directions * (variances > 0)[:, None])
    # The fast paths form cross-products, whose rounding error could put the smallest components out of order.
    passes = (position.residuals <= solver.tol) & (position.variances > TINY_SHARE * variances.sum())
    count = int(np.logical_and.accumulate(passes).sum())
    if not count:
        return None
    position = position.first(count)
    if has_tiny_columns(objective.covariance):
        position = _polish(objective, position)
    return Maximum(position, candidates.steps)


def _polish_found(objective: Objective) -> Objective:
    """Apply one step of w ← Cw to the components already found.

    Otherwise the small error that a fast path leaves in them could be mistaken for a tiny component.
    """
    return replace(objective, found=orthonormalise_by_cholesky(objective.covariance.times(objective.found)))
