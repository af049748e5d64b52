"""Runs either ascent to convergence, deflates the components that it finds, and stops at rounding noise."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pca_cli.core.arrays import Matrix, Vector, at_right_angles, direction, generator, length
from pca_cli.core.solver.ascent import (
    LONGEST_REACH,
    Landscape,
    Position,
    accelerated_ascent,
    directions_kept,
    plain_ascent,
)
from pca_cli.core.solver.eigendecomposition import MANY_COMPONENTS
from pca_cli.core.solver.rounding import (
    FAINT_SHARE,
    has_faint_columns,
    is_only_rounding,
    rounding_variance,
    score_rounding,
)
from pca_cli.core.solver.shortcuts import Candidates, Climb, Shortcuts
from pca_cli.core.summary.covariance import Covariance, most_components
from pca_cli.core.summary.dense import ScatterRoot
from pca_cli.errors import NotConvergedError
from pca_cli.settings.fitting import Solver
from pca_cli.values import Value, replace
from pca_cli.wording import option

# A variance under this share of the block's largest is lost in its rounding, so it waits for a later climb.
SMALLEST_SHARE_IN_BLOCK = 1e-3
# A residual this large at the top is the rounding noise of other columns, and not a component.
NOISE_RESIDUAL = 0.05
# Steps without a gain, after which a slope at the level of rounding counts as flat.
PATIENCE = {"plain": 20, "accelerated": 5}
WIDEST_BLOCK = 12  # random directions that start a climb. Fewer would need less arithmetic, but use a processor badly
MOST_WANTED = 64  # of one climb
ROUGH_TOL = 0.01

Observer = Callable[[Position], None]


class Component(Value):
    weights: Vector
    variance: float
    steps: int  # 0 if an eigendecomposition found it
    residual: float


class Summit(NamedTuple):
    """Directions whose gradients are flat, and the steps that it took to reach them."""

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
    """The components, largest first, found as they are asked for, until only rounding noise is left.

    `expected` is about how many will be asked for, and `guess` holds directions to start from.
    `observe` sees each step. `share` is how much of the variance will be asked for, if that is known.
    """
    shortcuts = _shortcuts(covariance, solver, expected, observe, share) if guess is None else None
    random = generator(solver.seed)
    landscape = Landscape(covariance, found=np.empty((len(covariance.mean), 0)))
    variances: list[float] = []
    took_shortcut = False
    while len(variances) < most_components(covariance):
        needed = _how_many_next(covariance, variances, expected, share)
        summit = _by_shortcut(shortcuts, landscape, needed, share, solver) if shortcuts else None
        if summit:
            took_shortcut = True
        else:
            if took_shortcut:
                landscape = _with_found_polished(landscape)
                took_shortcut = False
            if is_only_rounding(landscape, sum(variances), random):
                return
            if shortcuts and (shortcuts.is_wide or needed > MANY_COMPONENTS):
                shortcuts = None  # they were tried, and have run into rounding
            start, wanted = _starting_block(landscape, needed, guess, solver, random)
            position, steps = _climb(landscape, start, wanted, solver, observe)
            summit = Summit(_polished(landscape, position), max(steps, 1))  # polishing is a gradient step too
        top = summit.position
        noise = rounding_variance(covariance, top.directions)
        for i in np.argsort(-top.variances, kind="stable"):
            if top.variances[i] <= noise[i] or top.residuals[i] > max(NOISE_RESIDUAL, 100 * solver.tol):
                return
            variances.append(float(top.variances[i]))
            yield Component(top.directions[:, i], variances[-1], summit.steps, float(top.residuals[i]))
        landscape = Landscape(covariance, np.hstack([landscape.found, top.directions]))


def trace_climb(covariance: Covariance, found: Matrix, solver: Solver) -> tuple[Vector, Vector]:
    """f(w) and the residual at each step, as one direction climbs to the component after those `found`."""
    varying = covariance.variances[:, None] > 0
    start = generator(solver.seed).standard_normal(varying.shape) * varying
    steps: list[tuple[float, float]] = []

    def record(here: Position) -> None:
        steps.append((here.objective[0], here.residuals[0]))

    with suppress(NotConvergedError):  # a climb that fails is worth seeing too
        _climb(Landscape(covariance, found), start, 1, solver, record)
    objective, residuals = np.transpose(steps)
    return objective, residuals


def vectors_held(k: int, rank: int) -> int:
    """Return the most vectors of length d that the solver holds at one time while it finds k components."""
    k = min(k, rank)
    span = min(directions_kept(min(k, MOST_WANTED)) + LONGEST_REACH, rank + WIDEST_BLOCK)
    return 4 * (span + k)


def _how_many_next(covariance: Covariance, found: list[float], expected: int, share: float | None) -> int:
    """How many components to look for, after those with the variances `found`."""
    total = covariance.variances.sum()
    smallest = found[-1] if found else np.inf
    if total - sum(found) < FAINT_SHARE * total < smallest:  # the rest may be all rounding, where a large block is slow
        return 1
    for_the_share = int((share * total - sum(found)) / smallest) if share else 0
    wanted = max(abs(expected - len(found)), for_the_share, 1)
    return min(wanted, most_components(covariance) - len(found))


def _starting_block(
    landscape: Landscape, needed: int, guess: Matrix | None, solver: Solver, random: np.random.Generator
) -> tuple[Matrix, int]:
    """A block of directions to move, and how many of them to bring to the top."""
    varying = landscape.varying
    done = landscape.found.shape[1]
    most_wanted = min(MOST_WANTED, max(landscape.span_limit // 3, 1))  # the rest of the span is for gradients
    wanted = 1 if solver.name == "plain" else min(needed, most_wanted)
    known = np.empty((len(varying), 0)) if guess is None else guess[:, done : done + wanted]
    width = _block_width(solver, wanted, landscape.span_limit)
    start = direction(random.standard_normal((len(varying), max(width, known.shape[1]))) * varying[:, None])
    # A little of the random start stays, lest the guess be a saddle point.
    start[:, : known.shape[1]] = known + 1e-6 * start[:, : known.shape[1]]
    return start, wanted


def _block_width(solver: Solver, wanted: int, span_limit: int) -> int:
    if solver.name == "plain":
        return 1
    width = min(wanted + 4, WIDEST_BLOCK)
    if solver.tol > ROUGH_TOL:  # then most components look tied, so each needs a direction of its own
        width = max(width, wanted * 4 // 3 + 1)
    # A sixth of the span leaves room to look ahead. It takes two directions to see a tie.
    widest = max(span_limit // 6, min(wanted, 2))
    return min(width, widest)


def _climb(landscape: Landscape, start: Matrix, wanted: int, solver: Solver, observe: Observer) -> Summit:
    """Walk until each wanted direction's gradient is flat."""
    if solver.name == "plain":
        walk = plain_ascent(landscape, start, solver.eta)
    else:
        walk = accelerated_ascent(landscape, start, wanted, solver.tol / 2)
    rounding = score_rounding(landscape)
    flattest = np.inf
    last_gain = 0
    for step, here in zip(range(solver.step_limit + 1), walk, strict=False):
        observe(here)
        largest = abs(here.variances[0])
        count = max(1, int(np.count_nonzero(here.variances[:wanted] > SMALLEST_SHARE_IN_BLOCK * largest)))
        residuals = here.residuals[:count]
        if residuals.max() < flattest:
            flattest = residuals.max()
            last_gain = step
        is_flat = residuals <= solver.tol
        if step - last_gain >= PATIENCE[solver.name]:
            is_flat |= length(here.uphill[:, :count]) <= rounding * (np.sqrt(largest) + rounding)
        if is_flat.all():
            return Summit(here.first(_surely_in_order(here.variances[:count], start.shape[1], solver.tol)), step)
    worst = int(residuals.argmax())
    raise _not_converged(landscape.found.shape[1] + worst + 1, residuals[worst], solver)


def _surely_in_order(variances: Vector, width: int, tol: float) -> int:
    """How many of these can have no unseen component before them.

    A climb sees no more of a set of tied components than it had directions to start from. So after a set
    that is nearly so large, the rest wait for a fresh start.
    """
    most_ties = width - width // 4
    later = variances[most_ties - 1 :]
    is_tied = later >= variances[: len(later)] * (1 - min(100 * tol, 0.5))
    return int(is_tied.argmax()) + most_ties if is_tied.any() else len(variances)


def _not_converged(number: int, residual: float, solver: Solver) -> NotConvergedError:
    remedy = f"Raise {option('max_iter')} or {option('eta')}" if solver.eta else f"Raise {option('max_iter')}"
    if solver.name == "plain":
        remedy += f", or use {option('solver', 'accelerated')}"
    return NotConvergedError(
        f"PC{number} did not converge in {solver.step_limit:,} steps: its gradient residual is {residual:.1e}, "
        f"and {option('tol')} is {solver.tol:g}. {remedy}."
    )


def _polished(landscape: Landscape, here: Position) -> Position:
    """Steps of w ← Cw. They make the tiny weights right too, which much smaller components rely on."""
    for _ in range(2 if has_faint_columns(landscape.covariance) else 1):
        here = landscape.at(at_right_angles(here.products))
    return here


def _shortcuts(
    covariance: Covariance, solver: Solver, expected: int, observe: Observer, share: float | None
) -> Shortcuts | None:
    def climb(transposed: ScatterRoot) -> Climb:
        stricter = replace(solver, tol=solver.tol / 10)
        with suppress(NotConvergedError):  # the climb on the data itself will say so
            for component in find_components(transposed, stricter, expected, None, observe, share):
                yield component.weights, component.steps

    # With many rows, a rough climb is over before XXᵀ could be formed.
    is_brief = solver.tol > ROUGH_TOL and expected <= MANY_COMPONENTS and covariance.n_samples > 1000
    if solver.name == "plain" or is_brief or covariance.root is None:
        return None
    return Shortcuts(covariance.root, climb)


def _by_shortcut(
    shortcuts: Shortcuts, landscape: Landscape, needed: int, share: float | None, solver: Solver
) -> Summit | None:
    for _ in range(2):  # candidates that fail are offered again, refined
        candidates = shortcuts.candidates(landscape.found, needed, share)
        summit = _flat_candidates(landscape, candidates, solver) if candidates else None
        if summit:
            return summit
    return None


def _flat_candidates(landscape: Landscape, candidates: Candidates, solver: Solver) -> Summit | None:
    """The leading candidates that pass the gradient test."""
    variances = landscape.covariance.variances
    here = landscape.at(candidates.directions * (variances > 0)[:, None])
    # In the rounding of the short cuts' cross-products, the faintest components could change places.
    passes = (here.residuals <= solver.tol) & (here.variances > FAINT_SHARE * variances.sum())
    count = int(np.logical_and.accumulate(passes).sum())
    if not count:
        return None
    here = here.first(count)
    return Summit(_polished(landscape, here) if has_faint_columns(landscape.covariance) else here, candidates.steps)


def _with_found_polished(landscape: Landscape) -> Landscape:
    """One step of w ← Cw. Without it, the little that a short cut leaves behind could pass for a faint component."""
    return replace(landscape, found=at_right_angles(landscape.covariance.times(landscape.found)))
