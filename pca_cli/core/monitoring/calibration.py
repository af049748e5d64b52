"""The stage after a fit that estimates the statistics from which the limits for T² and Q are computed."""

from collections.abc import Iterator

import numpy as np

from pca_cli.core.arrays import Indices, Mapper, Matrix, Vector, length
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.adjustments import LimitAdjustments, independence
from pca_cli.core.monitoring.distances import Distances
from pca_cli.core.monitoring.held_out import Calibration, held_out, q_for_each_k
from pca_cli.core.monitoring.sample import RUN, RowSample, Runs
from pca_cli.core.monitoring.stretches import FEWEST_ROWS, find_stretches, is_within
from pca_cli.core.summary.covariance import Covariance
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, cached, replace

FEWEST_ADDED_ROWS = 200  # from which an update measures Q again
SMALLEST_ADDED_SHARE = 0.25  # of all rows, likewise
MOST_INFLATION = 1.5  # of the residual variance over the mean Q of ordinary rows
PIECE_CELLS = 2**16  # in the first rows of the runs that are measured at one time


class Monitoring(Value):
    """What the limits for one kind of rows, fitted or new, are computed from."""

    calibration: Calibration | None  # Q as measured for that kind; if None, Q's limit comes from the residual variance
    residual_norm: float | None  # Frobenius's, of the residual covariance; None if the calibration makes it needless
    adjustments: LimitAdjustments = LimitAdjustments()

    def first(self, k: int, variances: Vector) -> "Monitoring":
        norm = None if self.residual_norm is None else float(length(np.append(variances[k:], self.residual_norm)))
        return replace(self, calibration=self.calibration and self.calibration.first(k), residual_norm=norm)


class BeforeUpdate(Value):
    """The model to which rows are added. Its own rows can no longer be sampled."""

    fit: Decomposition
    monitoring: Monitoring  # for new rows


class Calibrator(Value):
    """Estimates what the limits need. Each part can cost as much as the fit, so it is computed on first use."""

    fit: Decomposition
    covariance: Covariance  # as the ascent saw it
    sample: RowSample  # of prepared rows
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
            n = max(fit.effective_rows * independence(correlation), fit.k + 5)
            calibration = self._q_without_unusual_rows.times(new_row_q_ratio(n, fit.k))
        else:
            calibration = held_out(fit, self.covariance, correlation, self.stretches, self.seed)
        needs_norm = calibration is None or self._has_quick_norm
        return Monitoring(calibration, self._residual_norm if needs_norm else None, self._adjustments)

    @cached
    def stretches(self) -> tuple[range, ...]:
        """The positions of the fitted rows that take no part in the limits. In an update, they count the added rows."""
        if len(self._starts) < FEWEST_ROWS or self._is_small_update:
            return ()
        rows = self._first_rows
        n = self.sample.rows or self.fit.n_samples
        return find_stretches(rows, Distances.of(self.fit, rows).residuals, self.fit.k, self._starts, n)

    @cached
    def _q_without_unusual_rows(self) -> Calibration | None:
        """Q of the sampled rows without stretches and gross errors, or None if the residual variance describes it."""
        fit = self.fit
        if len(self._starts) < FEWEST_ROWS or not fit.residual_variance or self._is_small_update:
            return None
        rows = self._first_rows[~is_within(self.stretches, self._starts)]
        distances = Distances.of(fit, np.nan_to_num(rows))
        ordinary = Calibration.of(q_for_each_k(distances.scores, distances.q))
        is_weighted = round(fit.effective_rows) + fit.lost_rows != fit.n_samples  # the sample ignores weights
        is_inflated = not is_weighted and _has_inflated_residual(fit, ordinary)
        return ordinary if (self.stretches or is_inflated) and ordinary.deviation[-1] else None

    @property
    def _q_from_before_update(self) -> Calibration | None:
        """The earlier model's Q, if that was measured without unusual rows and too few are added to measure it anew."""
        if self.before is None or not self._is_small_update or self.before.fit.k != self.fit.k:
            return None
        measured = self.before.monitoring.calibration
        return measured if measured and _has_inflated_residual(self.before.fit, measured) else None

    @property
    def _is_small_update(self) -> bool:
        """After an update only the added rows are sampled, and a small batch is itself just one stretch."""
        added = self.sample.rows
        return self.before is not None and added < max(SMALLEST_ADDED_SHARE * self.fit.n_samples, FEWEST_ADDED_ROWS)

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
        free = max(fit.effective_rows - 1 - fit.k, 1)
        degrees_of_freedom = 1 / (1 / degrees_of_freedom + fit.k / (free * fit.effective_rows))
        adjustments = LimitAdjustments.of(fit, self._centred_runs(), self.missing, degrees_of_freedom, self.mapper)
        if self.before is None:
            return adjustments
        added_share = 1 - self.before.fit.n_samples / fit.n_samples
        return self.before.monitoring.adjustments.merged(adjustments, added_share)

    @cached
    def _draws_from_held_rows(self) -> bool:
        """If all the rows are held, they give a larger sample than the pass has kept."""
        return self.covariance.held_rows is not None and not self.sample.has_gaps

    @cached
    def _thinned(self) -> RowSample:
        return self.sample.thinned()

    @cached
    def _starts(self) -> Indices:
        """The position of each sampled run's first row, in rising order."""
        if self._draws_from_held_rows:
            return np.asarray(RowSample.positions(self.fit.n_samples, len(self.fit.mean))[0])
        return self._thinned.pieces[0].starts if self.sample.count else np.empty(0, dtype=np.intp)

    @property
    def _first_rows(self) -> Matrix:
        """The first row of each sampled run (count × d), centred and scaled."""
        return np.asarray(self._take(np.arange(len(self._starts)), run_length=1)[0])

    def _centred_runs(self) -> Iterator[Runs]:
        """Yield the sampled runs that touch no stretch, in batches."""
        step = PIECE_CELLS // len(self.fit.mean) + 1
        touches_stretch = is_within(self.stretches, self._starts + np.arange(RUN)[:, None]).any(axis=0)
        chosen = np.flatnonzero(~touches_stretch)
        for start in range(0, len(chosen), step):
            yield self._take(chosen[start : start + step], RUN)

    def _take(self, chosen: Indices, run_length: int) -> Runs:
        """Return the first rows of the chosen runs (run_length × len(chosen) × d), centred and scaled."""
        held = self.covariance.held_rows
        if held is not None and self._draws_from_held_rows:
            return held.take(self._starts[chosen] + np.arange(run_length)[:, None])
        return (self._thinned.pieces[0].runs[:run_length, chosen] - self.fit.mean) / self.fit.units


def _has_inflated_residual(fit: Decomposition, measured: Calibration) -> bool:
    """True if the residual variance lies well above the measured mean of Q, as unusual rows make it do."""
    return bool(fit.residual_variance > MOST_INFLATION * measured.mean[-1])


def new_row_q_ratio(n: float, k: int) -> float:
    """Return the expected Q of a new row over the residual variance, for a fit of k components to n > k + 2 rows."""
    return (n + 1) / n * (n - 2) / (n - k - 2) * (n - 1) / (n - 1 - k)


def residual_dimensions(fit: Decomposition, norm: float | None) -> float:
    """Return the residual's effective degrees of freedom, trace² / norm², corrected for the size of the sample."""
    free = fit.effective_rows - 1 - fit.k
    most = max(fit.varying_columns - fit.k, 1)
    if not norm or free < 2:
        return most
    excess = min(norm / fit.residual_variance, 1) ** 2 - 1 / free
    return min(most, (free - 1) * (free + 2) / (free**2 * excess)) if excess > 0 else most
