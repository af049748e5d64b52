"""Finding as many components as were asked for: a number, a share of the variance, or what a rule keeps."""

from collections.abc import Iterator
from itertools import islice

from pca_cli.core.solver.components import Component, find_components
from pca_cli.core.solver.rules import RULES, VARIANCE_SLACK, RuleInput
from pca_cli.core.solver.shortcuts import fewest_for
from pca_cli.core.summary.covariance import Covariance, most_components, standardised
from pca_cli.running import progress
from pca_cli.settings.fitting import DEFAULT_K, KRule, Solver
from pca_cli.values import Value, replace


class Target(Value):
    """How many components were asked for. With neither `k` nor `variance`, it was the default."""

    k: int | KRule | None = None
    variance: float | None = None
    found: int | None = None  # by a rule; PC1 is kept even if that is 0
    curve: tuple[float, ...] = ()  # the errors that cross-validation found, from k = 0
    found_share: float | None = None  # of the standardised columns' variance, in the components that the rule found


def kept_components(
    covariance: Covariance, target: Target, solver: Solver, is_scaled: bool, min_k: int = 1, lost_dimensions: int = 0
) -> tuple[list[Component], Target]:
    """The components that the target asks for, and the target with what its rule found.

    A rule is not asked again if it has `found` already. `lost_dimensions` were taken away by the steps.
    """
    with progress.task("Climbing") as advance:

        def climb(covariance: Covariance, expected: int) -> Iterator[Component]:
            return find_components(covariance, solver, expected, observe=lambda _: advance(1), share=target.variance)

        if isinstance(target.k, str):
            kept: list[Component] = []
            if target.found is None:
                # A rule judges the correlations, so that no column's unit can hide a factor.
                correlations = covariance if is_scaled else standardised(covariance)
                question = RuleInput(correlations, climb(correlations, DEFAULT_K), lost_dimensions, solver.seed)
                kept, curve = RULES[target.k](question)
                share = sum(component.variance for component in kept) / float(correlations.variances.sum())
                target = replace(target, found=len(kept), curve=curve, found_share=share)
            k = max(target.found or 0, min_k)
            if len(kept) < k or not is_scaled:
                kept = list(islice(climb(covariance, k), k))
        elif target.variance is not None:
            wanted = (target.variance - VARIANCE_SLACK) * covariance.variances.sum()
            expected = max(fewest_for(target.variance, covariance, solver.seed), DEFAULT_K)
            kept = list(_until_reached(wanted, climb(covariance, expected)))
        else:
            k = min(target.k or DEFAULT_K, most_components(covariance))
            kept = list(islice(climb(covariance, k), k))
    kept.sort(key=lambda component: -component.variance)  # ties can come in either order
    return kept, target


def _until_reached(variance: float, components: Iterator[Component]) -> Iterator[Component]:
    for component in components:
        yield component
        variance -= component.variance
        if variance <= 0:
            return
