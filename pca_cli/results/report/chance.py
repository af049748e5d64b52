"""Whether the components of a model stand out from chance and from each other, whatever chose their number."""

from collections.abc import Iterable

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.monitoring.adjustments import independence
from pca_cli.core.solver.components import find_components
from pca_cli.core.solver.rules import above_limits, chance_limits
from pca_cli.core.summary.covariance import standardised
from pca_cli.passes.verdicts import Row
from pca_cli.results.analysis import Analysis
from pca_cli.results.row_names import judge_for
from pca_cli.settings.fitting import Solver
from pca_cli.settings.plots import PlotSettings
from pca_cli.tables.blocks import Block

CLEARLY_LARGER = 1.2  # a ratio of variances
RAYLEIGH_95 = 2.45  # the 95th percentile of Rayleigh's distribution
FEWEST_ROWS = 3  # two rows are always perfectly correlated
FEWEST_FOR_A_DOMINANT_ROW = 10  # among fewer rows, an ordinary one can hold half of a component


class DominantRow:
    """Looks for a fitted row that alone makes over half of the first component's variance."""

    def __init__(self, analysis: Analysis, plot_settings: PlotSettings) -> None:
        self._analysis = analysis
        self._judge = judge_for(analysis, plot_settings.label, plot_settings.x)
        self._row: Row | None = None
        self._largest = 0.0
        self._total = 0.0
        self._seen = 0

    def add(self, block: Block, scores: Matrix) -> None:
        squares = np.nan_to_num(scores[:, 0]) ** 2 * (1 if block.row_weights is None else block.row_weights)
        squares[self._analysis.excluded_outliers.among(block)] = 0
        if squares.max(initial=0) > self._largest:
            self._largest = float(squares.max())
            self._row = self._judge.row(block, int(squares.argmax()), self._seen)
        self._total += float(squares.sum())
        self._seen += len(block)

    def found(self) -> tuple[Row, float] | None:
        """Return the row and its share of the variance."""
        has_enough_rows = self._analysis.model.decomposition.n_samples >= FEWEST_FOR_A_DOMINANT_ROW
        if self._row and has_enough_rows and self._largest > self._total / 2:
            return self._row, self._largest / self._total
        return None


def independent_rows(analysis: Analysis) -> float | None:
    """Return how many independent rows the fitted ones amount to, or None if they need no such allowance.

    Unrelated series that drift are correlated by chance. Their residuals drift too, so if the residuals do not, the
    drift is one that the columns share.
    """
    fit = analysis.model.decomposition
    adjustments = analysis.monitoring(for_new_rows=analysis.has_new_rows).adjustments
    if fit.residual_variance and not adjustments.residual_correlation:
        return None
    kept = float(fit.shares.sum())
    of_columns = kept * adjustments.score_correlation + (1 - kept) * adjustments.residual_correlation
    correlation = max(of_columns, adjustments.residual_correlation)
    return max(fit.effective_rows * independence(correlation), FEWEST_ROWS) if correlation else None


def above_chance(analysis: Analysis, rows: float | None) -> int | None:
    """Count the kept components that Horn's parallel analysis of the correlations supports, or give None.

    The test does not suit categories, whose indicator columns are correlated by construction. A saved model of
    unscaled columns does not hold the correlations that it needs. `rows` is from `independent_rows`.
    """
    model = analysis.model
    fit = model.decomposition
    preparation = model.preparation
    target = model.provenance.target
    seed = model.provenance.solver.seed
    if target.k == "auto" and target.found is not None and rows is None:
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
    limits = chance_limits(rows or fit.effective_rows, fit.varying_columns, preparation.lost_dimensions, seed)
    return len(above_limits(limits[: model.k], variances, float))


def is_clearly_larger(first: float, second: float, rows: float) -> bool:
    """Whether one component's variance exceeds the next one's by enough to matter, and by more than sampling error.

    If the two are equal in truth, the log of their ratio has about a Rayleigh distribution with scale 2/√rows.
    """
    return bool(first > second * max(CLEARLY_LARGER, np.exp(RAYLEIGH_95 * 2 / np.sqrt(rows))))
