"""The stage after a fit that estimates the statistics from which the limits for T² and Q are computed."""

from collections.abc import Iterator

import numpy as np

from pca_cli.core.arrays import Indices, Mapper, Matrix, Vector, column_norms
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.adjustments import LimitAdjustments, effective_row_share
from pca_cli.core.monitoring.cross_validation import Calibration, cross_validate_q, q_for_each_k
from pca_cli.core.monitoring.distances import Distances
from pca_cli.core.monitoring.sample import WINDOW_LENGTH, RowSample, Windows
from pca_cli.core.monitoring.segments import MIN_SAMPLED_ROWS, find_unusual_segments, is_within
from pca_cli.core.summary.covariance import Covariance
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, cached, replace

# An update measures Q again only if it adds at least this many rows, and at least this share of all the rows.
MIN_ADDED_ROWS = 200
MIN_ADDED_SHARE = 0.25

MAX_INFLATION = 1.5  # a residual variance above this multiple of the ordinary rows' mean Q is inflated
MIN_ROWS_BEYOND_K = 5  # a floor for the effective sample size, since `new_row_q_ratio` needs n > k + 2
BATCH_CELLS = 2**16  # the size of a batch of windows, counted in the cells of their first rows


class Monitoring(Value):
    """The statistics from which the limits are computed, either for fitted rows or for new rows."""

    calibration: Calibration | None  # the measured Q of such rows; if None, Q's limit comes from the residual variance
    residual_norm: float | None  # the Frobenius norm of the residual covariance; may be None if there is a calibration
    adjustments: LimitAdjustments = LimitAdjustments()

    def first(self, k: int, variances: Vector) -> "Monitoring":
        """Return the statistics for the first k components, given the `variances` of all the fitted components."""
        norm = None if self.residual_norm is None else float(column_norms(np.append(variances[k:], self.residual_norm)))
        return replace(self, calibration=self.calibration and self.calibration.first(k), residual_norm=norm)


class BeforeUpdate(Value):
    """The model to which an update adds rows. The rows that it was fitted to can no longer be sampled."""

    fit: Decomposition
    monitoring: Monitoring  # for new rows


class Calibrator(Value):
    """Estimates the statistics for the limits. Each can cost as much as the fit, so it is computed on first use."""

    fit: Decomposition
    covariance: Covariance  # the covariance that the solver decomposed, after any scaling
    sample: RowSample  # rows after the steps, but before centring and scaling
    missing: MissingPolicy = "error"
    seed: int = 0
    before: BeforeUpdate | None = None
    mapper: Mapper = map

    @cached
    def for_fitted_rows(self) -> Monitoring:
        return Monitoring(self._q_without_unusual_rows, self._residual_norm, self._adjustments)

    @cached
    def for_new_rows(self) -> Monitoring:
        fit = self.fit
        correlation = self._adjustments.residual_correlation
        calibration: Calibration | None
        if self._q_from_before_update:
            calibration = self._q_from_before_update
        elif self.covariance.held_rows is None and self._q_without_unusual_rows:
            # The covariance includes the unusual rows, so rows that are simulated from it would inherit their Q.
            n = max(fit.effective_rows * effective_row_share(correlation), fit.k + MIN_ROWS_BEYOND_K)
            calibration = self._q_without_unusual_rows.times(new_row_q_ratio(n, fit.k))
        else:
            calibration = cross_validate_q(fit, self.covariance, correlation, self.segments, self.seed)
        needs_norm = calibration is None or self._has_quick_norm
        return Monitoring(calibration, self._residual_norm if needs_norm else None, self._adjustments)

    @cached
    def segments(self) -> tuple[range, ...]:
        """The segments of unusual fitted rows, such as a start-up, that are left out when the limits are estimated.

        Each is a range of row positions. In an update, the positions count only the added rows.
        """
        if len(self._starts) < MIN_SAMPLED_ROWS or self._is_small_update:
            return ()
        rows = self._first_rows
        n = self.sample.rows or self.fit.n_samples
        return find_unusual_segments(rows, Distances.of(self.fit, rows).residuals, self.fit.k, self._starts, n)

    @cached
    def _q_without_unusual_rows(self) -> Calibration | None:
        """Q of the sampled rows without unusual segments and gross errors, or None if the residual variance will do."""
        fit = self.fit
        if len(self._starts) < MIN_SAMPLED_ROWS or not fit.residual_variance or self._is_small_update:
            return None
        rows = self._first_rows[~is_within(self.segments, self._starts)]
        distances = Distances.of(fit, np.nan_to_num(rows))
        ordinary = Calibration.of(q_for_each_k(distances.scores, distances.q))
        is_weighted = round(fit.effective_rows) + fit.lost_rows != fit.n_samples  # the sample ignores weights
        is_inflated = not is_weighted and _has_inflated_residual(fit, ordinary)
        return ordinary if (self.segments or is_inflated) and ordinary.deviation[-1] else None

    @property
    def _q_from_before_update(self) -> Calibration | None:
        """The earlier model's calibration, if it left out unusual rows and the update is too small to replace it."""
        if self.before is None or not self._is_small_update or self.before.fit.k != self.fit.k:
            return None
        measured = self.before.monitoring.calibration
        return measured if measured and _has_inflated_residual(self.before.fit, measured) else None

    @property
    def _is_small_update(self) -> bool:
        """True if an update adds too few rows to measure Q on. Only they are sampled, and they may all be unusual."""
        added = self.sample.rows
        return self.before is not None and added < max(MIN_ADDED_SHARE * self.fit.n_samples, MIN_ADDED_ROWS)

    @property
    def _has_quick_norm(self) -> bool:
        return not self.fit.residual_variance or self.covariance.has_quick_norm

    @cached
    def _residual_norm(self) -> float:
        fit = self.fit
        if not fit.residual_variance:
            return 0.0
        return self.covariance.residual_norm(fit.weights, fit.explained_variance, fit.residual_variance)

    @cached
    def _adjustments(self) -> LimitAdjustments:
        fit = self.fit
        degrees_of_freedom = residual_dimensions(fit, self._residual_norm if self._has_quick_norm else None)
        # A fitted row's Q also varies with its leverage.
        residual_rows = max(fit.effective_rows - 1 - fit.k, 1)
        degrees_of_freedom = 1 / (1 / degrees_of_freedom + fit.k / (residual_rows * fit.effective_rows))
        adjustments = LimitAdjustments.of(fit, self._centred_windows(), self.missing, degrees_of_freedom, self.mapper)
        if self.before is None:
            return adjustments
        added_share = 1 - self.before.fit.n_samples / fit.n_samples
        return self.before.monitoring.adjustments.merged(adjustments, added_share)

    @cached
    def _draws_from_held_rows(self) -> bool:
        """True if the windows come from the table in memory, which gives a larger sample than the pass has kept."""
        return self.covariance.held_rows is not None and not self.sample.has_gaps

    @cached
    def _thinned_sample(self) -> RowSample:
        return self.sample.thinned()

    @cached
    def _starts(self) -> Indices:
        """The position of each sampled window's first row, in ascending order."""
        if self._draws_from_held_rows:
            return np.asarray(RowSample.positions(self.fit.n_samples, self.fit.n_columns)[0])
        return self._thinned_sample.pieces[0].starts if self.sample.count else np.empty(0, dtype=np.intp)

    @property
    def _first_rows(self) -> Matrix:
        """The first row of each sampled window (count × d), centred and scaled."""
        return np.asarray(self._take(np.arange(len(self._starts)), window_length=1)[0])

    def _centred_windows(self) -> Iterator[Windows]:
        """Yield the sampled windows that overlap no unusual segment, in batches."""
        batch_size = BATCH_CELLS // self.fit.n_columns + 1
        overlaps_segment = is_within(self.segments, self._starts + np.arange(WINDOW_LENGTH)[:, None]).any(axis=0)
        chosen = np.flatnonzero(~overlaps_segment)
        for start in range(0, len(chosen), batch_size):
            yield self._take(chosen[start : start + batch_size], WINDOW_LENGTH)

    def _take(self, chosen: Indices, window_length: int) -> Windows:
        """Return the first rows of the chosen windows (window_length × len(chosen) × d), centred and scaled."""
        held = self.covariance.held_rows
        if held is not None and self._draws_from_held_rows:
            return held.take(self._starts[chosen] + np.arange(window_length)[:, None])
        return (self._thinned_sample.pieces[0].windows[:window_length, chosen] - self.fit.mean) / self.fit.divisors


def _has_inflated_residual(fit: Decomposition, measured: Calibration) -> bool:
    """Return True if the residual variance is well above the measured mean of Q, which is a sign of unusual rows."""
    return bool(fit.residual_variance > MAX_INFLATION * measured.mean[-1])


def new_row_q_ratio(n: float, k: int) -> float:
    """Return the expected Q of a new row over the residual variance, for a fit of k components to n > k + 2 rows."""
    return (n + 1) / n * (n - 2) / (n - k - 2) * (n - 1) / (n - 1 - k)


def residual_dimensions(fit: Decomposition, norm: float | None) -> float:
    """Return the residuals' effective degrees of freedom, corrected for the size of the sample.

    This is trace² / norm² of the residual covariance, where `norm` is its Frobenius norm.
    If the norm is not known, return the upper bound: the number of varying columns less k.
    """
    residual_rows = fit.effective_rows - 1 - fit.k
    upper_bound = max(fit.varying_columns - fit.k, 1)
    if not norm or residual_rows < 2:
        return upper_bound
    excess = min(norm / fit.residual_variance, 1) ** 2 - 1 / residual_rows
    if excess > 0:
        return min(upper_bound, (residual_rows - 1) * (residual_rows + 2) / (residual_rows**2 * excess))
    return upper_bound
