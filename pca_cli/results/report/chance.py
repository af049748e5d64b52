"""Whether the components of a model stand out from chance and from each other, whatever chose their number."""

from collections.abc import Iterable

import numpy as np

from pca_cli.core.solver.components import find_components
from pca_cli.core.solver.rules import chance_variances
from pca_cli.core.summary.covariance import standardised
from pca_cli.results.analysis import Analysis
from pca_cli.settings.fitting import Solver

CLEARLY_LARGER = 1.2  # a ratio of variances
RAYLEIGH_95 = 2.45  # the 95th percentile of Rayleigh's distribution


def above_chance(analysis: Analysis) -> int | None:
    """Count the kept components that Horn's parallel analysis of the correlations supports, or give None.

    The test does not suit categories, whose indicator columns are correlated by construction. A saved model of
    unscaled columns does not hold the correlations that it needs.
    """
    model = analysis.model
    fit = model.decomposition
    preparation = model.preparation
    target = model.provenance.target
    seed = model.provenance.solver.seed
    if target.k == "auto" and target.found is not None:
        return min(target.found, model.k)
    if preparation.categories:
        return None
    if fit.scale is not None and preparation.missing != "iterative":
        variances: Iterable[float] = fit.explained_variance.tolist()
    elif analysis.covariance is not None:
        correlations = standardised(analysis.covariance_of_rows())
        components = find_components(correlations, Solver(tol=1e-5, seed=seed), model.k)
        variances = (component.variance for component in components)
    else:
        return None
    dimensions = max(fit.varying_columns - preparation.lost_dimensions, 1)
    limits = chance_variances(round(fit.effective_rows), dimensions, seed) * fit.varying_columns / dimensions
    count = 0
    for limit, variance in zip(limits[: model.k], variances, strict=False):
        if variance <= limit:
            break
        count += 1
    return count


def is_clearly_larger(first: float, second: float, rows: float) -> bool:
    """Whether one component's variance exceeds the next one's by enough to matter, and by more than sampling error.

    If the two are equal in truth, the log of their ratio has about a Rayleigh distribution with scale 2/√rows.
    """
    return bool(first > second * max(CLEARLY_LARGER, np.exp(RAYLEIGH_95 * 2 / np.sqrt(rows))))
