"""The one driver of both ascents: it stops them, locks what they found and knows noise from signal."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from pca_cli.core.arrays import EPSILON, TINY, Matrix, Vector, direction, generator, length, project_off
from pca_cli.core.solver.ascent import Landscape, Position, accelerated_ascent, plain_ascent
from pca_cli.core.solver.shortcuts import MANY, Climb, Shortcuts
from pca_cli.core.summary.covariance import Covariance
from pca_cli.errors import NotConvergedError
from pca_cli.settings import Solver
from pca_cli.values import Value, replace

LARGEST_BLOCK = 48
# Variances this far below the block's largest are lost in its rounding, so they wait for a later climb.
TIER = 1e-3
DROWNED = 0.05  # a residual this large at the top is the noise of other columns, and not a component
GRADED = 1e-10  # with columns' variances this far apart, later components rely on the tiniest weights
PATIENCE = 20  # steps without a gain, after which a slope at the level of rounding counts as flat

Observer = Callable[[Position], None]


class Component(Value):
    weights: Vector
    variance: float
    steps: int
    residual: float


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
    shortcuts = None if guess is not None else _shortcuts(covariance, solver, expected, observe, share)
    random = generator(solver.seed)
    found = np.empty((len(covariance.mean), 0))
    variances = list[float]()
    took_shortcut = False
    while len(variances) < covariance.most_components:
        landscape = Landscape(covariance, found)
        needed = _needed(covariance, variances, expected, share)
        reached = shortcuts and _tested(landscape, shortcuts.candidates(found, needed, share), solver)
        if reached:
            took_shortcut = True
        else:
            if took_shortcut:
                landscape = _cleaned(landscape)
                took_shortcut = False
            if covariance.is_wide or needed > MANY:
                shortcuts = None  # they were tried, and have run into rounding
            start, wanted = _start(landscape, needed, guess, solver, random)
            steps, summit = _climb(landscape, start, wanted, solver, observe)
            reached = steps, _polished(landscape, summit)
        steps, top = reached
        noise = _noise(covariance, top.directions)
        for i in np.argsort(-top.variances, kind="stable"):
            if top.variances[i] <= noise[i] or top.residuals[i] > max(DROWNED, 100 * solver.tol):
                return
            variances.append(float(top.variances[i]))
            yield Component(top.directions[:, i], variances[-1], steps, float(top.residuals[i]))
        found = np.hstack([landscape.found, top.directions])


def _needed(covariance: Covariance, found: list[float], expected: int, share: float | None) -> int:
    """How many components to look for next, after those with the variances `found`."""
    total = covariance.variances.sum()
    smallest = found[-1] if found else np.inf
    if total - sum(found) < GRADED * total < smallest:  # the rest may be all rounding, where a large block is slow
        return 1
    for_the_share = int((share * total - sum(found)) / smallest) if share else 0
    return min(max(abs(expected - len(found)), for_the_share, 1), covariance.most_components - len(found))


def _start(
    landscape: Landscape, needed: int, guess: Matrix | None, solver: Solver, random: np.random.Generator
) -> tuple[Matrix, int]:
    """A block of directions to move, and how many of them to bring to the top."""
    varying = landscape.covariance.variances > 0
    done = landscape.found.shape[1]
    wanted, size = _block_shape(solver, needed, int(varying.sum()) - done)
    start = direction(random.standard_normal((len(varying), size)) * varying[:, None])
    if guess is not None and (known := guess[:, done : done + wanted]).size:
        # A little of the random start stays, lest the guess be a saddle point.
        start[:, : known.shape[1]] = known + 1e-6 * start[:, : known.shape[1]]
    return start, wanted


def _shortcuts(
    covariance: Covariance, solver: Solver, expected: int, observe: Observer, share: float | None
) -> Shortcuts | None:
    def climb(transposed: Covariance) -> Climb:
        stricter = replace(solver, tol=solver.tol / 10)
        with suppress(NotConvergedError):  # the climb on the data itself will say so
            for one in find_components(transposed, stricter, expected, None, observe, share):
                yield one.weights, one.steps

    # With many rows, a rough climb is over before XXᵀ could be formed.
    is_brief = solver.tol > 0.01 and expected <= MANY and covariance.n_samples > 1000
    return Shortcuts(covariance, climb) if solver.name == "accelerated" and not is_brief else None


def _tested(landscape: Landscape, candidates: tuple[Matrix, int] | None, solver: Solver) -> tuple[int, Position] | None:
    """The leading candidates whose gradients are flat, with their steps."""
    if candidates is None:
        return None
    variances = landscape.covariance.variances
    here = landscape.at(candidates[0] * (variances > 0)[:, None])
    # In the rounding of the short cuts' cross-products, the faintest components could change places.
    passes = (here.residuals <= solver.tol) & (here.variances > GRADED * variances.sum())
    count = int(np.logical_and.accumulate(passes).sum())
    if not count:
        return None
    is_graded = variances[variances > 0].min() < GRADED * variances.max()
    return candidates[1], _polished(landscape, here.first(count)) if is_graded else here.first(count)


def _cleaned(landscape: Landscape) -> Landscape:
    """One step of w ← Cw. Without it, the little that a short cut leaves behind could pass for a faint component."""
    stepped = direction(landscape.covariance.times(landscape.found))
    return replace(landscape, found=np.linalg.solve(np.linalg.cholesky(stepped.T @ stepped), stepped.T).T)


def trace_climb(covariance: Covariance, found: Matrix, solver: Solver) -> tuple[Vector, Vector]:
    """f(w) and the residual at each step, as one direction climbs to the component after those `found`."""
    varying = covariance.variances[:, None] > 0
    start = generator(solver.seed).standard_normal(varying.shape) * varying
    steps: list[tuple[float, float]] = []
    with suppress(NotConvergedError):  # a climb that fails is worth seeing too
        landscape = Landscape(covariance, found)
        _climb(landscape, start, 1, solver, lambda here: steps.append((here.objective[0], here.residuals[0])))
    objective, residuals = np.transpose(steps)
    return objective, residuals


def _block_shape(solver: Solver, needed: int, dimensions: int) -> tuple[int, int]:
    """How many directions to bring to the top, and how many to move: spare ones speed up the last wanted."""
    if solver.name == "plain":
        return 1, 1
    size = min(needed + max(4, needed // 3), LARGEST_BLOCK, max(1, dimensions // 4))
    return min(needed, size - size // 4), size


def _climb(landscape: Landscape, start: Matrix, wanted: int, solver: Solver, observe: Observer) -> tuple[int, Position]:
    """Walk until each wanted direction's gradient is flat. Returns the steps taken and those directions."""
    plain = solver.name == "plain"
    walk = plain_ascent(landscape, start, solver.eta) if plain else accelerated_ascent(landscape, start, solver.tol / 2)
    rounding = _rounding(landscape)
    flattest = np.inf
    last_gain = 0
    for step, here in zip(range(solver.step_limit + 1), walk, strict=False):
        observe(here)
        tier = max(1, int(np.count_nonzero(here.variances[:wanted] > TIER * abs(here.variances[0]))))
        residuals = here.residuals[:tier]
        if residuals.max() < flattest:
            flattest = residuals.max()
            last_gain = step
        flat = residuals <= solver.tol
        if step - last_gain >= PATIENCE:
            flat |= length(here.uphill[:, :tier]) <= rounding * (np.sqrt(abs(here.variances[0])) + rounding)
        if flat.all():
            return step, here.first(tier)
    worst = int(residuals.argmax())
    remedy = f"{' or --eta' if solver.eta else ''}, or use --solver accelerated" if plain else ""
    raise NotConvergedError(
        f"PC{landscape.found.shape[1] + worst + 1} did not converge in {solver.step_limit:,} steps: its gradient "
        f"residual is {residuals[worst]:.1e}, and --tol is {solver.tol:g}. Raise --max-iter{remedy}."
    )


def _rounding(landscape: Landscape) -> float:
    """How far rounding can move the scores Xw. It is set by the columns that are not yet fully explained."""
    found = landscape.found
    outside = 1 - (found**2).sum(axis=1)  # of each column's own axis, squared
    nearly_inside = np.flatnonzero(outside < 1e-6)  # there the subtraction has lost its digits
    axes = np.zeros((len(found), len(nearly_inside)))
    axes[nearly_inside, np.arange(len(nearly_inside))] = 1
    outside[nearly_inside] = (project_off(axes, found) ** 2).sum(axis=0)
    return 20 * EPSILON * float(np.sqrt(landscape.covariance.variances @ outside))


def _polished(landscape: Landscape, here: Position) -> Position:
    """Two steps of w ← Cw. They make the tiny weights right too, which much smaller components rely on."""
    for _ in range(2):
        polished = direction(here.products)
        for i in range(polished.shape[1]):
            polished[:, i] = direction(project_off(polished[:, i], polished[:, :i]))
        here = landscape.at(polished)
    return here


def _noise(covariance: Covariance, directions: Matrix) -> Vector:
    """The variance that rounding alone can show along each direction: in our sums, and in the data itself."""
    in_sums = (20 * EPSILON * np.sqrt(covariance.variances) @ np.abs(directions)) ** 2
    in_data = length(np.spacing(np.abs(covariance.mean))[:, None] * directions) ** 2
    return np.asarray(in_sums + in_data + TINY)
