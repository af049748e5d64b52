"""How many components to keep."""

from collections.abc import Iterator
from itertools import islice, takewhile

import numpy as np

from pca_cli.core.arrays import EPSILON, Mask, Vector, generator, wishart_root
from pca_cli.core.model import Model, Target
from pca_cli.core.solver.components import Component, find_components
from pca_cli.core.summary.covariance import Covariance
from pca_cli.running import progress
from pca_cli.settings import DEFAULT_K, Solver
from pca_cli.values import replace

VARIANCE_SLACK = 1e-12
DRAWS = 1000
LARGEST_DRAW = 2000  # cells
LOOK_AHEAD = 3  # components past the lowest error, before cross-validation gives up

Verdict = tuple[list[Component], tuple[float, ...]]  # what a rule keeps, and any errors that it went by


def kept_components(
    covariance: Covariance, target: Target, solver: Solver, is_scaled: bool, min_k: int = 1, likely: int = 0
) -> tuple[list[Component], Target]:
    """The components that the target asks for, and the target with what its rule found.

    `likely` is how many a share of the variance will take at least, if that is known.
    """
    with progress.task("Climbing") as advance:

        def climbing(covariance: Covariance, k: int) -> Iterator[Component]:
            return find_components(covariance, solver, k, observe=lambda _: advance(1), share=target.variance)

        if isinstance(target.k, str):
            # A rule judges the correlations, so that no column's unit can hide a factor.
            correlations = covariance.rescaled(not is_scaled)
            rule = _beating_chance if target.k == "auto" else _predicting_best
            kept, curve = rule(correlations, climbing(correlations, DEFAULT_K), solver)
            target = replace(target, found=len(kept), curve=curve)
            k = max(len(kept), min_k)
            if len(kept) < k or not is_scaled:
                kept = list(islice(climbing(covariance, k), k))
        elif target.variance is not None:
            wanted = (target.variance - VARIANCE_SLACK) * covariance.variances.sum()
            kept = list(_reaching(wanted, climbing(covariance, max(likely, DEFAULT_K))))
        else:
            k = min(target.k or DEFAULT_K, covariance.most_components)
            kept = list(islice(climbing(covariance, k), k))
    return sorted(kept, key=lambda component: -component.variance), target  # ties can come in either order


def _reaching(target: float, components: Iterator[Component]) -> Iterator[Component]:
    for component in components:
        yield component
        target -= component.variance
        if target <= 0:
            return


def _beating_chance(covariance: Covariance, found: Iterator[Component], solver: Solver) -> Verdict:
    chance = chance_variances(round(covariance.count), int(np.count_nonzero(covariance.variances)), solver.seed)
    pairs = takewhile(lambda pair: pair[1].variance > pair[0], zip(chance, found, strict=False))
    return [component for _, component in pairs], ()


def _predicting_best(covariance: Covariance, found: Iterator[Component], solver: Solver) -> Verdict:
    """Josse and Husson's smoothing approximation to leaving out one cell at a time, and its errors from k = 0.

    Leaving a cell out magnifies its residual by 1/(1 − leverage), for its column and for its row.
    """
    n = covariance.count
    total = covariance.variances.sum()
    unexplained = covariance.variances.copy()
    leverage = np.zeros(len(covariance.mean))
    components = list[Component]()
    errors = [1.0]
    for component in islice(found, max(min(covariance.most_components, int(n) - 1) - 1, 0)):
        components.append(component)
        unexplained -= component.variance * component.weights**2
        leverage += component.weights**2
        residuals = np.maximum(unexplained, 100 * EPSILON * covariance.variances)
        magnified = residuals / np.maximum(1 - leverage, EPSILON) ** 2
        errors.append(float(magnified.sum() / total * ((n - 1) / (n - 1 - len(components))) ** 2))
        if len(components) >= np.argmin(errors) + LOOK_AHEAD:
            break
    as_good = min(errors) * (1 + 1 / np.sqrt(n * len(leverage)))  # within about its standard error
    return components[: int(np.argmax(np.less_equal(errors, as_good)))], tuple(errors)


def chance_variances(rows: int, columns: int, seed: int) -> Vector:
    """Horn's parallel analysis: the 95th percentile of each component's variance in unrelated, scaled columns."""
    freedom = max(rows - 1, 1)
    if min(freedom, columns) * columns > LARGEST_DRAW:
        return _limiting_variances(freedom, columns)
    random = generator(seed)
    noise = np.array([wishart_root(random, freedom, columns) for _ in range(DRAWS)])
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    # With Weibull's positions, 5% of further draws exceed the percentile however few were made.
    return np.asarray(np.quantile(np.linalg.eigvalsh(noise @ noise.mT)[:, ::-1], 0.95, axis=0, method="weibull"))


def _limiting_variances(freedom: int, columns: int) -> Vector:
    """Marchenko and Pastur's law places the variances, and Tracy and Widom's gives their scatter at its edge."""
    side, long_side = sorted((freedom, columns))
    angles = (np.arange(20 * side) + 0.5) * np.pi / (20 * side)
    places = side + long_side - 1 + 2 * np.sqrt((side - 0.5) * (long_side - 0.5)) * np.cos(angles)
    mass = np.cumsum(np.sin(angles) ** 2 / np.maximum(places, EPSILON))
    ranks = np.arange(1, side + 1)
    reach = 1.9 * (1 - 1.5 / side)  # of the 95th percentile, as simulated; a fixed total holds few variances closer
    scatter = (np.sqrt(side) + np.sqrt(long_side)) * (side**-0.5 + long_side**-0.5) ** (1 / 3)
    middles = np.interp((ranks - 0.5) / side, mass / mass[-1], places)
    return np.asarray((middles + reach * scatter / np.cbrt(ranks)) / freedom)


def kaiser_share(model: Model) -> float:
    """Kaiser's rule keeps what beats the average column."""
    return 1 / int(np.count_nonzero(model.column_variance))


def broken_stick_shares(model: Model, count: int) -> Vector:
    """The expected lengths of the longest pieces of a unit stick, broken at random into one for each component."""
    pieces = model.most_components
    return (np.cumsum(1 / np.arange(pieces, 0, -1))[::-1] / pieces)[:count]


def above(shares: Vector, limits: Vector | float) -> Mask:
    """The leading components whose shares beat a rule's."""
    return np.logical_and.accumulate(shares > limits + VARIANCE_SLACK)
