"""The limits that hold for an analysis, and how far its rows are over them."""

import math

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.model import Model
from pca_cli.core.monitoring.adjustments import LimitAdjustments, independence
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.monitoring.distances import watched_constants
from pca_cli.core.monitoring.limits import Limits, are_too_alike
from pca_cli.core.projection import Projected
from pca_cli.passes.held_rows import ExcludedOutliers
from pca_cli.passes.judging import chance_of_alarm, row_worth
from pca_cli.results.analysis import Analysis
from pca_cli.settings.projection import DEFAULT_ALPHA
from pca_cli.tables.blocks import Block
from pca_cli.values import Value, cached, replace
from pca_cli.wording import counted, listed, option

RARE_LEVEL = 0.1  # of the rows
MANY_EXCLUDED_OUTLIERS = 0.08  # of the rows
HEAVY_TAILS = 0.25  # the spread from which they are worth a word


class Alarms(Value):
    alpha: float
    fit: Decomposition
    is_new: bool  # as against the fitted rows
    monitoring: Monitoring
    excluded_outliers: ExcludedOutliers  # rows of a fitted table that took no part in the fit
    monitoring_outside: Monitoring | None

    @classmethod
    def of(cls, analysis: Analysis, alpha: float | None) -> "Alarms":
        model = analysis.model
        is_new = analysis.covariance is None
        has_excluded_outliers = not is_new and (analysis.excluded_outliers or model.preparation.row_weights)
        alarms = cls(
            alpha=alpha or DEFAULT_ALPHA,
            fit=model.decomposition,
            is_new=is_new,
            monitoring=analysis.monitoring(for_new_rows=is_new),
            excluded_outliers=analysis.excluded_outliers,
            monitoring_outside=analysis.monitoring(for_new_rows=True) if has_excluded_outliers else None,
        )
        _log_limits(model, alarms.usual, alarms.monitoring.adjustments, is_new)
        return alarms

    def at(self, alpha: float) -> "Alarms":
        return replace(self, alpha=alpha)

    @cached
    def usual(self) -> Limits:
        return (Limits.for_new_rows if self.is_new else Limits.for_fitted_rows)(self.fit, self.monitoring, self.alpha)

    @cached
    def for_excluded_outliers(self) -> Limits | None:
        outside = self.monitoring_outside
        return None if outside is None else Limits.for_rows_between(self.fit, outside, self.alpha)

    @property
    def can_judge(self) -> bool:
        return min(self.usual) < math.inf

    @property
    def chance(self) -> float:
        """That an ordinary row is flagged."""
        return chance_of_alarm(self.usual, self.alpha)

    @property
    def row_worth(self) -> float:
        return row_worth(self.monitoring)

    def limits(self, block: Block) -> Matrix:
        """Of T² and Q, for each row."""
        return np.where(
            self.excluded_outliers.among(block)[:, None], self.for_excluded_outliers or self.usual, self.usual
        )

    def excess(self, block: Block, rows: Projected) -> Matrix:
        """T² and Q as multiples of their limits; NaN for a row that cannot be checked."""
        return rows.distances.excess(self.limits(block)) if self.can_judge else np.full((len(block), 2), np.nan)


def _log_limits(model: Model, limits: Limits, adjustments: LimitAdjustments, is_new: bool) -> None:
    fit = model.decomposition
    correlation = adjustments.residual_correlation
    if is_new and are_too_alike(fit, adjustments):
        log.warning(
            f"The {fit.n_samples:,} fitted rows follow one another closely (lag-1 correlation {correlation:.2f}), so "
            f"they amount to about {max(fit.effective_rows * independence(correlation), 1):.0f} independent ones: "
            f"too few to set limits for new rows. Fit a longer stretch, or analyse the changes with {option('diff')}."
        )
        return
    too_few = f"{fit.n_samples:,} rows are too few, for k = {model.k}, to set a limit for"
    if math.isinf(limits.t2):
        log.warning(f"{too_few} T2. Lower {option('k')}, or fit more rows.")
    if math.isinf(limits.q):
        why = (
            f"{too_few} Q" if fit.residual_variance else "The components leave no residual, so there is no limit for Q"
        )
        log.warning(f"{why}, and it flags no row. Lower {option('k')} to use it.")
    if is_new and correlation:
        log.info(f"The limits allow for rows that follow one another (lag-1 correlation {correlation:.2f}).")
    if max(adjustments.t2_spread, adjustments.q_spread) > HEAVY_TAILS:
        log.info("The limits allow for tails that are heavier than those of normal data.")
    _log_where_limits_do_not_suit(model)


def _log_where_limits_do_not_suit(model: Model) -> None:
    fit = model.decomposition
    levels = range(len(model.columns) - model.preparation.indicator_count, len(model.columns))
    rare = [model.columns[j] for j in levels if fit.mean[j] < RARE_LEVEL]
    if rare:
        log.warning(
            f"The limits do not suit rare levels: a row can be flagged only for having one of {listed(rare, 5)}. "
            f"Merge those levels, or leave their column out of {option('categorical')}."
        )
    excluded_outliers = model.provenance.excluded_outliers or 0
    if excluded_outliers > MANY_EXCLUDED_OUTLIERS * (fit.n_samples + excluded_outliers):
        log.warning(
            f"The robust fit left out {excluded_outliers / (fit.n_samples + excluded_outliers):.0%} of the rows. "
            "If those are no faults but the long tail of skewed data, the limits do not suit it: "
            f"try {option('transform', 'log')}."
        )
    unwatched = int(np.sum(fit.column_variance == 0)) - len(watched_constants(fit))
    if unwatched:
        log.info(
            f"{counted(unwatched, 'column')} had one and the same value throughout the fit, and may move unflagged."
        )
