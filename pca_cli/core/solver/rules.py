"""The rules for how many components to keep: parallel analysis, cross-validation, Kaiser's and the broken stick."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, repeat
from typing import NamedTuple, TypeVar

import numpy as np

from pca_cli.core.arrays import EPSILON, Mask, Vector, seeded_generator, wishart_root
from pca_cli.core.solver.components import Component
from pca_cli.core.summary.covariance import Covariance, max_components

VARIANCE_SLACK = 1e-12  # allows for rounding error when a variance or a share is compared with a limit
CHANCE_QUANTILE = 0.95  # parallel analysis compares each variance with this quantile of its null distribution
N_SIMULATIONS = 1000  # the number of random tables that parallel analysis simulates
MAX_SIMULATED_CELLS = 2000  # for random tables with more cells, asymptotic laws replace the simulation
GRID_POINTS_PER_EIGENVALUE = 20  # for integrating the Marchenko-Pastur density
LOOK_AHEAD = 3  # cross-validation stops when this many further components have not lowered the error
MIN_DOUBTFUL_RUN = 4  # a shorter run of doubtful components is kept, since they are likely to be weak factors

Item = TypeVar("Item")


class RuleInput(NamedTuple):
    """What a rule needs in order to choose k."""

    correlations: Covariance
    components: Iterator[Component]  # each is computed only when the rule asks for it
    lost_dimensions: int  # the number of dimensions that steps such as clr have removed
    seed: int


class RuleResult(NamedTuple):
    """The components that a rule keeps."""

    kept: list[Component]
    errors: tuple[float, ...] = ()  # the cross-validation error for each k, from k = 0


def parallel_analysis(rule_input: RuleInput) -> RuleResult:
    """Keep the leading components whose variances exceed what chance would give (Horn's parallel analysis)."""
    return _keep_while_above(_chance_limits(rule_input), rule_input.components)


def _chance_limits(rule_input: RuleInput) -> Vector:
    columns = int(np.count_nonzero(rule_input.correlations.variances))
    return chance_limits(rule_input.correlations.count, columns, rule_input.lost_dimensions, rule_input.seed)


def chance_limits(rows: float, columns: int, lost_dimensions: int, seed: int) -> Vector:
    """Return the variance that each component of a correlation matrix must exceed in parallel analysis."""
    dimensions = max(columns - lost_dimensions, 1)
    return chance_variances(round(rows), dimensions, seed) * columns / dimensions


def kaisers_rule(rule_input: RuleInput) -> RuleResult:
    """Keep the components that have more variance than one standardised column (Kaiser's rule)."""
    return _keep_while_above(repeat(1 + VARIANCE_SLACK), rule_input.components)


def _keep_while_above(limits: Iterable[float], components: Iterator[Component]) -> RuleResult:
    return RuleResult(above_limits(limits, components, lambda component: component.variance))


def above_limits(limits: Iterable[float], items: Iterable[Item], variance: Callable[[Item], float]) -> list[Item]:
    """Return the leading items whose variances exceed their limits. No item after the first failure is read."""
    kept = []
    for limit, item in zip(limits, items, strict=False):
        if not variance(item) > limit:
            break
        kept.append(item)
    return kept


def cross_validation(rule_input: RuleInput) -> RuleResult:
    """Choose k by Josse and Husson's smoothing approximation to leaving out one cell at a time.

    Leaving a cell out magnifies its residual by 1/(1 − leverage), once for its column and once for its row. A lost
    dimension makes each cell predictable from the others, so it counts as leverage even before the first component.
    """
    correlations = rule_input.correlations
    d = correlations.n_columns
    n = correlations.count
    total = correlations.variances.sum()
    unexplained = correlations.variances.copy()
    lost_leverage = rule_input.lost_dimensions / d
    leverage = np.zeros(d)
    tried: list[Component] = []
    errors = [1.0]
    max_k = min(max_components(correlations), d - rule_input.lost_dimensions, int(n) - 1) - 1
    for component in islice(rule_input.components, max(max_k, 0)):
        tried.append(component)
        unexplained -= component.variance * component.weights**2
        leverage += component.weights**2
        residuals = np.maximum(unexplained, 100 * EPSILON * correlations.variances)
        column_errors = residuals / np.maximum(1 - leverage / (1 - lost_leverage), EPSILON) ** 2
        row_factor = ((n - 1) / (n - 1 - len(tried))) ** 2
        errors.append(float(column_errors.sum() / total * row_factor))
        if len(tried) >= np.argmin(errors) + LOOK_AHEAD:
            break
    # Choose the fewest components whose error is within about one standard error of the lowest.
    acceptable_error = min(errors) * (1 + 1 / np.sqrt(n * d))
    k = int(np.argmax(np.less_equal(errors, acceptable_error)))
    return RuleResult(_drop_doubtful_run(tried[:k], errors, rule_input), tuple(errors))


def _drop_doubtful_run(kept: list[Component], errors: list[float], rule_input: RuleInput) -> list[Component]:
    """Drop a final run of components that neither beat chance, as in parallel analysis, nor clearly lower the error.

    If the noise is smooth, as in spectra, a left-out cell can be predicted from the noise of its neighbours, so every
    component lowers the error a little. Only the n rows are then independent, and the relative standard error of the
    cross-validation error is up to √(2/n). A fall counts as clear if it is larger than that.
    """
    clear_ratio = 1 + np.sqrt(2 / rule_input.correlations.count)
    n_above_chance = len(_keep_while_above(_chance_limits(rule_input), iter(kept)).kept)
    k = len(kept)
    while k > n_above_chance and errors[k - 1] < clear_ratio * errors[k]:
        k -= 1
    return kept[:k] if len(kept) - k >= MIN_DOUBTFUL_RUN else kept


RULES: dict[str, Callable[[RuleInput], RuleResult]] = {
    "kaiser": kaisers_rule,
    "auto": parallel_analysis,
    "cv": cross_validation,
}
RULE_NAMES = {"auto": "parallel analysis", "cv": "cross-validation", "kaiser": "Kaiser's rule"}


def chance_variances(rows: int, columns: int, seed: int) -> Vector:
    """Return the 95th percentile of each component's variance in a table of independent, standardised normal columns.

    The result has min(rows − 1, columns) values, largest first, and at least one.
    """
    degrees_of_freedom = max(rows - 1, 1)
    if min(degrees_of_freedom, columns) * columns > MAX_SIMULATED_CELLS:
        return _asymptotic_chance_variances(degrees_of_freedom, columns)
    random = seeded_generator(seed)
    noise = np.array([wishart_root(random, degrees_of_freedom, columns) for _ in range(N_SIMULATIONS)])
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    variances = np.linalg.eigvalsh(noise @ noise.mT)[:, ::-1]
    # With Weibull's plotting positions, 5% of new draws exceed the percentile, however few tables were simulated.
    return np.asarray(np.quantile(variances, CHANCE_QUANTILE, axis=0, method="weibull"))


def _asymptotic_chance_variances(degrees_of_freedom: int, columns: int) -> Vector:
    """Approximate the percentiles of `chance_variances` for a large table.

    The Marchenko-Pastur law gives the centre of each eigenvalue, and the Tracy-Widom law gives the spread of the
    largest. The leading percentiles are about 2% too high. In a nearly square table, the last are far too high.
    """
    short_side, long_side = sorted((degrees_of_freedom, columns))
    n_points = GRID_POINTS_PER_EIGENVALUE * short_side
    angles = (np.arange(n_points) + 0.5) * np.pi / n_points
    grid = short_side + long_side - 1 + 2 * np.sqrt((short_side - 0.5) * (long_side - 0.5)) * np.cos(angles)
    cumulative_mass = np.cumsum(np.sin(angles) ** 2 / np.maximum(grid, EPSILON))
    ranks = np.arange(1, short_side + 1)
    # The distance from an eigenvalue's centre to its 95th percentile, as simulated, in units of the Tracy-Widom scale.
    # It is shorter when there are few eigenvalues, because their total is fixed.
    percentile_offset = 1.9 * (1 - 1.5 / short_side)
    tracy_widom_scale = (np.sqrt(short_side) + np.sqrt(long_side)) * (short_side**-0.5 + long_side**-0.5) ** (1 / 3)
    centres = np.interp((ranks - 0.5) / short_side, cumulative_mass / cumulative_mass[-1], grid)
    return np.asarray((centres + percentile_offset * tracy_widom_scale / np.cbrt(ranks)) / degrees_of_freedom)


def kaiser_share(column_variances: Vector) -> float:
    """Return the share of the variance that a component must exceed under Kaiser's rule: that of an average column."""
    return 1 / int(np.count_nonzero(column_variances))


def broken_stick_shares(pieces: int, count: int) -> Vector:
    """Return the expected lengths of the `count` longest pieces of a unit stick that is broken at random."""
    harmonic_tails = np.cumsum(1 / np.arange(pieces, 0, -1))[::-1]
    return (harmonic_tails / pieces)[:count]


def leading_above(shares: Vector, limits: Vector | float) -> Mask:
    """Return a mask (k) of the leading components whose `shares` (k) of the variance exceed a rule's `limits`."""
    return np.logical_and.accumulate(shares > limits + VARIANCE_SLACK)
