"""The control limits on T² and Q for an analysis, and how far each row exceeds them."""

import math

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Mask, Matrix
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.model import Model
from pca_cli.core.monitoring.adjustments import LimitAdjustments, effective_row_share
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.monitoring.distances import watched_constants
from pca_cli.core.monitoring.limits import Limits, is_too_autocorrelated
from pca_cli.core.projection import Projected
from pca_cli.passes.alarm_counts import effective_share, false_alarm_rate
from pca_cli.passes.held_rows import ExcludedOutliers
from pca_cli.results.analysis import Analysis
from pca_cli.settings.projection import DEFAULT_ALPHA
from pca_cli.tables.blocks import Block
from pca_cli.values import Value, cached, replace
from pca_cli.wording import counted, listed, option

RARE_LEVEL_SHARE = 0.1  # a level is rare if less than this share of the rows have it
MAX_EXCLUDED_SHARE = 0.08  # a robust fit that excludes a larger share of the rows gets a warning
HEAVY_TAIL_SPREAD = 0.25  # the log mentions heavy tails above this extra spread of log T² or log Q


class Alarms(Value):
    """The limits on T² and Q that apply to the rows of one analysis."""

    alpha: float  # the significance level of each limit
    fit: Decomposition
    is_new: bool  # True for new rows, False for the fitted rows
    monitoring: Monitoring
    excluded_outliers: ExcludedOutliers
    low_weight: float  # a fitted row that weighs less counts as outside the fit
    outside_monitoring: Monitoring | None  # the calibration for rows outside the fit

    @classmethod
    def of(cls, analysis: Analysis, alpha: float | None) -> "Alarms":
        """Compute the limits for the rows of `analysis`, and log what a user should know about them."""
        model = analysis.model
        is_new = analysis.covariance is None
        has_rows_outside = not is_new and (analysis.excluded_outliers or model.preparation.row_weights)
        alarms = cls(
            alpha=alpha or DEFAULT_ALPHA,
            fit=model.decomposition,
            is_new=is_new,
            monitoring=analysis.monitoring(for_new_rows=is_new),
            excluded_outliers=analysis.excluded_outliers,
            low_weight=analysis.fit.low_weight if analysis.fit and not is_new else 0,
            outside_monitoring=analysis.monitoring(for_new_rows=True) if has_rows_outside else None,
        )
        _log_limits(model, alarms.usual_limits, alarms.monitoring.adjustments, is_new)
        return alarms

    def at(self, alpha: float) -> "Alarms":
        """Return the limits at another significance level."""
        return replace(self, alpha=alpha)

    @cached
    def usual_limits(self) -> Limits:
        """The limits for every row but those outside the fit."""
        compute_limits = Limits.for_new_rows if self.is_new else Limits.for_fitted_rows
        return compute_limits(self.fit, self.monitoring, self.alpha)

    @cached
    def outside_limits(self) -> Limits | None:
        """The limits for rows outside the fit, or None if there can be no such rows."""
        monitoring = self.outside_monitoring
        return None if monitoring is None else Limits.for_excluded_rows(self.fit, monitoring, self.alpha)

    @property
    def can_judge(self) -> bool:
        """True if T² or Q has a finite limit."""
        return min(self.usual_limits) < math.inf

    @property
    def false_alarm_rate(self) -> float:
        """The probability that an ordinary row is flagged."""
        return false_alarm_rate(self.usual_limits, self.alpha)

    @property
    def effective_share(self) -> float:
        """The number of independent rows that one row is worth, which is below 1 under autocorrelation."""
        return effective_share(self.monitoring)

    def is_outside_fit(self, block: Block) -> Mask:
        """Mark the rows that had little or no influence on the fit: excluded outliers, and rows of low weight."""
        has_low_weight = False if block.row_weights is None else block.row_weights < self.low_weight
        return self.excluded_outliers.among(block) | has_low_weight

    def limits(self, block: Block) -> Matrix:
        """Return the limits of T² and Q for each row of the block, with shape (n, 2)."""
        is_outside = self.is_outside_fit(block)[:, None]
        return np.where(is_outside, self.outside_limits or self.usual_limits, self.usual_limits)

    def excess(self, block: Block, rows: Projected) -> Matrix:
        """Return T² and Q as multiples of their limits, with shape (n, 2). A row that cannot be checked gets NaN."""
        if not self.can_judge:
            return np.full((len(block), 2), np.nan)
        return rows.distances.excess(self.limits(block))


def _log_limits(model: Model, limits: Limits, adjustments: LimitAdjustments, is_new: bool) -> None:
    """Warn if a limit could not be set, and log how the limits were adjusted to the data."""
    fit = model.decomposition
    correlation = adjustments.residual_correlation
    if is_new and is_too_autocorrelated(fit, adjustments):
        independent_rows = max(fit.effective_rows * effective_row_share(correlation), 1)
        log.warning(
            f"The {fit.n_samples:,} fitted rows are strongly autocorrelated (lag-1 correlation {correlation:.2f}), so "
            f"they amount to about {independent_rows:.0f} independent ones. That is too few to set limits for new "
            f"rows. Fit a longer series, or analyse the changes with {option('diff')}."
        )
        return
    too_few = f"{fit.n_samples:,} rows are too few, for k = {model.k}, to set a limit for"
    if math.isinf(limits.t2):
        log.warning(f"{too_few} T2. Lower {option('k')}, or fit more rows.")
    if math.isinf(limits.q):
        no_residual = "The components leave no residual, so there is no limit for Q"
        cause = f"{too_few} Q" if fit.residual_variance else no_residual
        log.warning(f"{cause}. Q therefore flags no row. Lower {option('k')} to get a limit.")
    if is_new and correlation:
        log.info(
            f"The limits allow for autocorrelation between consecutive rows (lag-1 correlation {correlation:.2f})."
        )
    if max(adjustments.t2_spread, adjustments.q_spread) > HEAVY_TAIL_SPREAD:
        log.info("The limits allow for tails that are heavier than those of normal data.")
    _log_unsuitable_data(model)


def _log_unsuitable_data(model: Model) -> None:
    """Log the traits of the data that the limits handle badly: rare levels, skew and constant columns."""
    fit = model.decomposition
    n_columns = len(model.columns)
    indicators = range(n_columns - model.preparation.indicator_count, n_columns)
    rare = [model.columns[j] for j in indicators if fit.mean[j] < RARE_LEVEL_SHARE]
    if rare:
        log.warning(
            f"The limits do not suit rare levels: a row can be flagged merely for having one of {listed(rare, 5)}. "
            f"Merge those levels, or leave their column out of {option('categorical')}."
        )
    n_excluded = model.provenance.excluded_outliers or 0
    n_rows = fit.n_samples + n_excluded
    if n_excluded > MAX_EXCLUDED_SHARE * n_rows:
        log.warning(
            f"The robust fit left out {n_excluded / n_rows:.0%} of the rows. "
            "If those rows are the long tail of skewed data rather than faults, the limits do not suit the data. "
            f"In that case, try {option('transform', 'log')}."
        )
    unwatched = int(np.sum(fit.column_variance == 0)) - len(watched_constants(fit))
    if unwatched:
        log.info(
            f"{counted(unwatched, 'column')} had the same constant value throughout the fit. "
            "A change in those columns may not be flagged."
        )
