"""How many components to keep."""

from collections.abc import Iterator
from itertools import islice, takewhile

import numpy as np

from pca_cli.core.arrays import Mapper, Mask, Vector, direction, generator
from pca_cli.core.components import Component, find_components
from pca_cli.core.covariance import Covariance
from pca_cli.core.model import Model
from pca_cli.running import progress
from pca_cli.settings import DEFAULT_K, Fitting, Solver

VARIANCE_SLACK = 1e-12
FEWEST_DRAWS, MOST_DRAWS = 20, 1000
DRAWING_BUDGET = 5e10  # multiplications; large null matrices vary so little that few draws will do


def kept_components(covariance: Covariance, fitting: Fitting, solver: Solver) -> list[Component]:
    """The components that `-k` or `--variance` asks for. `-k auto` may find none."""
    k = fitting.k if isinstance(fitting.k, int) else DEFAULT_K
    chance = None
    if fitting.k == "auto":
        chance = chance_variances(round(covariance.count), covariance.variances, solver.seed, covariance.mapper)
    with progress.task("Climbing") as advance:
        found = find_components(covariance, solver, k, observe=lambda _: advance(1))
        if chance is not None:
            pairs = takewhile(lambda pair: pair[1].variance > pair[0], zip(chance, found, strict=False))
            kept = [component for _, component in pairs]
        elif fitting.variance is not None:
            kept = list(_reaching((fitting.variance - VARIANCE_SLACK) * covariance.variances.sum(), found))
        else:
            kept = list(islice(found, min(k, covariance.most_components)))
    return sorted(kept, key=lambda component: -component.variance)  # ties can come in either order


def _reaching(target: float, components: Iterator[Component]) -> Iterator[Component]:
    for component in components:
        yield component
        target -= component.variance
        if target <= 0:
            return


def chance_variances(count: int, column_variances: Vector, seed: int, mapper: Mapper = map) -> Vector:
    """Horn's parallel analysis: the 95th percentile of each component's variance in unrelated columns.

    The simulated columns are normal, with the data's own row count and variances.
    """
    deviations = np.sqrt(column_variances[column_variances > 0])
    freedom, d = count - 1, len(deviations)
    side = min(freedom, d)

    def draw(number: int) -> Vector:
        random = generator(seed, number)
        noise = random.standard_normal((side, d))
        if freedom > d:
            # Bartlett: this d × d triangle has the cross-products of `freedom` normal rows.
            noise = np.triu(noise, 1) + np.diag(np.sqrt(random.chisquare(freedom - np.arange(d))))
        noise = direction(noise) * deviations
        return np.asarray(np.linalg.eigvalsh(noise @ noise.T)[::-1], dtype=np.float64)

    total = int(np.clip(DRAWING_BUDGET / (side**2 * d), FEWEST_DRAWS, MOST_DRAWS))
    draws = []
    with progress.task("Simulating", total) as advance:
        for variances in mapper(draw, range(total)):
            draws.append(variances)
            advance(1)
    # With Weibull's positions, 5% of further draws exceed the percentile however few were made.
    percentile: Vector = np.quantile(draws, 0.95, axis=0, method="weibull")
    return percentile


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
