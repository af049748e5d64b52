"""The rules for how many components to keep."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, repeat, takewhile
from typing import NamedTuple, TypeVar

import numpy as np

from pca_cli.core.arrays import EPSILON, Mask, Vector, generator, wishart_root
from pca_cli.core.solver.components import Component
from pca_cli.core.summary.covariance import Covariance, most_components

VARIANCE_SLACK = 1e-12
NOISE_TABLES = 1000
LARGEST_NOISE_TABLE = 2000  # cells
LOOK_AHEAD = 3  # components past the lowest error, before cross-validation gives up
SHORTEST_DOUBTFUL_RUN = 4  # components; fewer are likely to be weak factors

Item = TypeVar("Item")


class RuleInput(NamedTuple):
    correlations: Covariance
    components: Iterator[Component]  # which are found as they are asked for
    lost_dimensions: int  # that a step such as clr has taken away
    seed: int


class RuleResult(NamedTuple):
    kept: list[Component]
    errors: tuple[float, ...] = ()  # that the rule went by, from k = 0


def parallel_analysis(question: RuleInput) -> RuleResult:
    """Horn's rule keeps the leading components that beat chance."""
    return _while_above(_chance_limits(question), question.components)


def _chance_limits(question: RuleInput) -> Vector:
    columns = int(np.count_nonzero(question.correlations.variances))
    return chance_limits(question.correlations.count, columns, question.lost_dimensions, question.seed)


def chance_limits(rows: float, columns: int, lost_dimensions: int, seed: int) -> Vector:
    """The variance that each component of the correlations must exceed in parallel analysis."""
    dimensions = max(columns - lost_dimensions, 1)
    return chance_variances(round(rows), dimensions, seed) * columns / dimensions


def kaisers_rule(question: RuleInput) -> RuleResult:
    """It keeps the components that hold more than one standardised column does."""
    return _while_above(repeat(1 + VARIANCE_SLACK), question.components)


def _while_above(limits: Iterable[float], components: Iterator[Component]) -> RuleResult:
    return RuleResult(above_limits(limits, components, lambda component: component.variance))


def above_limits(limits: Iterable[float], items: Iterable[Item], variance: Callable[[Item], float]) -> list[Item]:
    """Return the leading items whose variances exceed their limits. Later ones are never asked for."""
    pairs = takewhile(lambda pair: variance(pair[1]) > pair[0], zip(limits, items, strict=False))
    return [item for _, item in pairs]


def cross_validation(question: RuleInput) -> RuleResult:
    """Josse and Husson's smoothing approximation to leaving out one cell at a time.

    Leaving a cell out magnifies its residual by 1/(1 − leverage), for its column and for its row. A lost dimension
    makes each cell follow from the others, and so counts as leverage from the start.
    """
    correlations = question.correlations
    d = len(correlations.mean)
    n = correlations.count
    total = correlations.variances.sum()
    unexplained = correlations.variances.copy()
    lost = question.lost_dimensions / d
    leverage = np.zeros(d)
    tried: list[Component] = []
    errors = [1.0]
    most = min(most_components(correlations), d - question.lost_dimensions, int(n) - 1) - 1
    for component in islice(question.components, max(most, 0)):
        tried.append(component)
        unexplained -= component.variance * component.weights**2
        leverage += component.weights**2
        residuals = np.maximum(unexplained, 100 * EPSILON * correlations.variances)
        for_columns = residuals / np.maximum(1 - leverage / (1 - lost), EPSILON) ** 2
        for_rows = ((n - 1) / (n - 1 - len(tried))) ** 2
        errors.append(float(for_columns.sum() / total * for_rows))
        if len(tried) >= np.argmin(errors) + LOOK_AHEAD:
            break
    as_good = min(errors) * (1 + 1 / np.sqrt(n * len(leverage)))  # within about its standard error
    k = int(np.argmax(np.less_equal(errors, as_good)))
    return RuleResult(_without_doubtful_end(tried[:k], errors, question), tuple(errors))


def _without_doubtful_end(kept: list[Component], errors: list[float], question: RuleInput) -> list[Component]:
    """Drop a final run of components that neither beat chance, as in parallel analysis, nor clearly lower the error.

    Where the noise is smooth, as in spectra, a left-out cell is predicted from its neighbours' noise, so every
    component lowers the error a little. Then only the n rows are independent, and the error's relative standard error
    is up to √(2/n). A clear fall is larger than that.
    """
    clear_ratio = 1 + np.sqrt(2 / question.correlations.count)
    beating_chance = len(_while_above(_chance_limits(question), iter(kept)).kept)
    k = len(kept)
    while k > beating_chance and errors[k - 1] < clear_ratio * errors[k]:
        k -= 1
    return kept[:k] if len(kept) - k >= SHORTEST_DOUBTFUL_RUN else kept


RULES: dict[str, Callable[[RuleInput], RuleResult]] = {
    "kaiser": kaisers_rule,
    "auto": parallel_analysis,
    "cv": cross_validation,
}
RULE_NAMES = {"auto": "parallel analysis", "cv": "cross-validation", "kaiser": "Kaiser's rule"}


def chance_variances(rows: int, columns: int, seed: int) -> Vector:
    """The 95th percentile of each component's variance in unrelated, scaled columns."""
    degrees_of_freedom = max(rows - 1, 1)
    if min(degrees_of_freedom, columns) * columns > LARGEST_NOISE_TABLE:
        return _limiting_variances(degrees_of_freedom, columns)
    random = generator(seed)
    noise = np.array([wishart_root(random, degrees_of_freedom, columns) for _ in range(NOISE_TABLES)])
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    variances = np.linalg.eigvalsh(noise @ noise.mT)[:, ::-1]
    # With Weibull's positions, 5% of further draws exceed the percentile however few were made.
    return np.asarray(np.quantile(variances, 0.95, axis=0, method="weibull"))


def _limiting_variances(degrees_of_freedom: int, columns: int) -> Vector:
    """Marchenko and Pastur's law places the variances, and Tracy and Widom's gives their scatter at its edge."""
    side, long_side = sorted((degrees_of_freedom, columns))
    angles = (np.arange(20 * side) + 0.5) * np.pi / (20 * side)
    places = side + long_side - 1 + 2 * np.sqrt((side - 0.5) * (long_side - 0.5)) * np.cos(angles)
    mass = np.cumsum(np.sin(angles) ** 2 / np.maximum(places, EPSILON))
    ranks = np.arange(1, side + 1)
    reach = 1.9 * (1 - 1.5 / side)  # of the 95th percentile, as simulated; a fixed total holds few variances closer
    scatter = (np.sqrt(side) + np.sqrt(long_side)) * (side**-0.5 + long_side**-0.5) ** (1 / 3)
    middles = np.interp((ranks - 0.5) / side, mass / mass[-1], places)
    return np.asarray((middles + reach * scatter / np.cbrt(ranks)) / degrees_of_freedom)


def kaiser_share(column_variances: Vector) -> float:
    """Kaiser's rule keeps what beats the average column."""
    return 1 / int(np.count_nonzero(column_variances))


def broken_stick_shares(pieces: int, count: int) -> Vector:
    """The expected lengths of the `count` longest pieces of a unit stick that is broken at random."""
    return (np.cumsum(1 / np.arange(pieces, 0, -1))[::-1] / pieces)[:count]


def leading_above(shares: Vector, limits: Vector | float) -> Mask:
    """The leading components whose shares beat a rule's."""
    return np.logical_and.accumulate(shares > limits + VARIANCE_SLACK)
