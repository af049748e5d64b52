"""Finds as many components as were asked for: a fixed number, a share of the variance, or the choice of a rule."""

from collections.abc import Iterator
from itertools import islice

from pca_cli.core.solver.components import Component, find_components
from pca_cli.core.solver.fast_paths import min_components_for_share
from pca_cli.core.solver.rules import RULES, VARIANCE_SLACK, RuleInput
from pca_cli.core.summary.covariance import Covariance, max_components, standardised
from pca_cli.running import progress
from pca_cli.settings.fitting import DEFAULT_K, KRule, Solver
from pca_cli.values import Value, replace


class Target(Value):
    """How many components were asked for. If `k` and `variance` are both None, the default number applies."""

    k: int | KRule | None = None
    variance: float | None = None  # the share of the total variance to explain
    found: int | None = None  # the number that a rule chose; PC1 is kept even if it is 0
    curve: tuple[float, ...] = ()  # the cross-validation error for each k, from k = 0
    found_share: float | None = None  # the share of the standardised variance in the components that a rule chose


def choose_components(
    covariance: Covariance, target: Target, solver: Solver, is_scaled: bool, min_k: int = 1, lost_dimensions: int = 0
) -> tuple[list[Component], Target]:
    """Return the components that `target` asks for, largest first, and the target with the result of its rule.

    A rule is not applied again if `target.found` is set. At least `min_k` components are sought, whatever the rule
    chooses. `lost_dimensions` is the number of dimensions that steps such as clr have removed.
    """
    with progress.task("Finding components") as advance:

        def solve(covariance: Covariance, expected: int) -> Iterator[Component]:
            return find_components(covariance, solver, expected, observe=lambda _: advance(1), share=target.variance)

        if isinstance(target.k, str):
            kept: list[Component] = []
            if target.found is None:
                # A rule is applied to the correlations, so that the unit of a column cannot hide a factor.
                correlations = covariance if is_scaled else standardised(covariance)
                rule_input = RuleInput(correlations, solve(correlations, DEFAULT_K), lost_dimensions, solver.seed)
                kept, curve = RULES[target.k](rule_input)
                share = sum(component.variance for component in kept) / float(correlations.variances.sum())
                target = replace(target, found=len(kept), curve=curve, found_share=share)
            k = max(target.found or 0, min_k)
            if len(kept) < k or not is_scaled:
                kept = list(islice(solve(covariance, k), k))
        elif target.variance is not None:
            wanted_variance = (target.variance - VARIANCE_SLACK) * covariance.variances.sum()
            expected = max(min_components_for_share(target.variance, covariance, solver.seed), DEFAULT_K)
            kept = list(_take_until_variance(wanted_variance, solve(covariance, expected)))
        else:
            k = min(target.k or DEFAULT_K, max_components(covariance))
            kept = list(islice(solve(covariance, k), k))
    kept.sort(key=lambda component: -component.variance)  # the solver can return tied components in either order
    return kept, target


def _take_until_variance(variance: float, components: Iterator[Component]) -> Iterator[Component]:
    """Yield components until their variances add up to `variance`."""
    for component in components:
        yield component
        variance -= component.variance
        if variance <= 0:
            return
