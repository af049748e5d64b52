"""Tests of whether the components stand out from chance and from each other, however k was chosen."""

from collections.abc import Iterable

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.monitoring.adjustments import effective_row_share
from pca_cli.core.solver.components import find_components
from pca_cli.core.solver.rules import above_limits, chance_limits
from pca_cli.core.summary.covariance import standardised
from pca_cli.passes.verdicts import Row
from pca_cli.results.analysis import Analysis
from pca_cli.results.row_names import make_alarm_counter
from pca_cli.settings.fitting import Solver
from pca_cli.settings.plots import PlotSettings
from pca_cli.tables.blocks import Block

MIN_VARIANCE_RATIO = 1.2  # the smallest ratio of two components' variances that counts as a difference
RAYLEIGH_95 = 2.45  # the 95th percentile of the Rayleigh distribution with scale 1
MIN_INDEPENDENT_ROWS = 3  # two rows are always perfectly correlated
MIN_ROWS_FOR_DOMINANCE = 10  # among fewer rows, an ordinary row can hold half of a component's variance
COMPARISON_TOLERANCE = 1e-5  # of the solver; the eigenvalues are only compared with their limits


class DominantRow:
    """A search for a fitted row that alone accounts for over half of the first component's variance."""

    def __init__(self, analysis: Analysis, plot_settings: PlotSettings) -> None:
        self._analysis = analysis
        self._alarm_counter = make_alarm_counter(analysis, plot_settings.label, plot_settings.x)
        self._row: Row | None = None
        self._largest = 0.0
        self._total = 0.0
        self._rows_seen = 0

    def add(self, block: Block, scores: Matrix) -> None:
        squares = np.nan_to_num(scores[:, 0]) ** 2 * (1 if block.row_weights is None else block.row_weights)
        squares[self._analysis.excluded_outliers.among(block)] = 0
        if squares.max(initial=0) > self._largest:
            self._largest = float(squares.max())
            self._row = self._alarm_counter.row(block, int(squares.argmax()), self._rows_seen)
        self._total += float(squares.sum())
        self._rows_seen += len(block)

    def result(self) -> tuple[Row, float] | None:
        """Return the dominant row and its share of the variance, or None if there is no such row."""
        has_enough_rows = self._analysis.model.decomposition.n_samples >= MIN_ROWS_FOR_DOMINANCE
        if self._row and has_enough_rows and self._largest > self._total / 2:
            return self._row, self._largest / self._total
        return None


def independent_rows(analysis: Analysis) -> float | None:
    """Return the effective number of independent rows, or None if autocorrelation needs no allowance.

    Unrelated series that drift are correlated by chance, and their residuals drift too. If the residuals do not
    drift, the columns share a real trend, and no allowance is made.
    """
    fit = analysis.model.decomposition
    adjustments = analysis.monitoring(for_new_rows=analysis.has_new_rows).adjustments
    if fit.residual_variance and not adjustments.residual_correlation:
        return None
    kept_share = float(fit.shares.sum())
    column_correlation = (
        kept_share * adjustments.score_correlation + (1 - kept_share) * adjustments.residual_correlation
    )
    correlation = max(column_correlation, adjustments.residual_correlation)
    return max(fit.effective_rows * effective_row_share(correlation), MIN_INDEPENDENT_ROWS) if correlation else None


def count_above_chance(analysis: Analysis, rows: float | None) -> int | None:
    """Count the kept components that Horn's parallel analysis of the correlations supports.

    `rows` is the result of `independent_rows`. Return None if the test cannot be made. It does not suit categories,
    whose indicator columns are correlated by construction. It also needs the correlations, which a saved model of
    unscaled columns does not hold.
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
        components = find_components(correlations, Solver(tol=COMPARISON_TOLERANCE, seed=seed), model.k)
        variances = (component.variance for component in components)
    else:
        return None
    limits = chance_limits(rows or fit.effective_rows, fit.varying_columns, preparation.lost_dimensions, seed)
    return len(above_limits(limits[: model.k], variances, float))


def is_clearly_larger(first: float, second: float, rows: float) -> bool:
    """Return True if the first variance exceeds the second by enough to matter, and by more than sampling error.

    If the true variances are equal, the log of their ratio has approximately a Rayleigh distribution with scale
    2/√rows.
    """
    return bool(first > second * max(MIN_VARIANCE_RATIO, np.exp(RAYLEIGH_95 * 2 / np.sqrt(rows))))
