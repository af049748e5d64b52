"""The stage after a fit that estimates the statistics from which the limits for T² and Q are computed."""

from collections.abc import Iterator

import numpy as np

from pca_cli.core.arrays import Mapper, Vector, length
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.character import Character
from pca_cli.core.monitoring.held_out import Calibration, held_out
from pca_cli.core.monitoring.sample import RowSample, Runs
from pca_cli.core.summary.covariance import Covariance
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, cached, replace

PIECE_CELLS = 2**16  # in the first rows of the runs that are measured at one time


class Monitoring(Value):
    calibration: Calibration | None
    residual_norm: float | None  # Frobenius's, of the residual covariance; None if the calibration makes it needless
    character: Character = Character()

    def first(self, k: int, variances: Vector) -> "Monitoring":
        norm = None if self.residual_norm is None else float(length(np.append(variances[k:], self.residual_norm)))
        return replace(self, calibration=self.calibration and self.calibration.first(k), residual_norm=norm)


class Calibrator(Value):
    """Each part can cost as much as the fit, so none is worked out before it is asked for."""

    fit: Decomposition
    covariance: Covariance  # as the ascent saw it
    sample: RowSample  # of prepared rows
    missing: MissingPolicy = "error"
    seed: int = 0
    left_out: float = 0.0  # the share of the rows that a robust search kept out of the fit
    earlier: tuple[Character, int] | None = None  # of the rows before an update, and their number
    mapper: Mapper = map

    @cached
    def for_fitted_rows(self) -> Monitoring:
        return Monitoring(None, self._residual_norm, self._character)

    @cached
    def for_new_rows(self) -> Monitoring:
        calibration = held_out(self.fit, self.covariance, self._character.residual_correlation, self.seed)
        needs_norm = calibration is None or self._has_quick_norm
        return Monitoring(calibration, self._residual_norm if needs_norm else None, self._character)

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
    def _character(self) -> Character:
        fit = self.fit
        freedom = residual_dimensions(fit, self._residual_norm if self._has_quick_norm else None)
        # A fitted row's Q also varies with its leverage.
        free = max(fit.effective_rows - 1 - fit.k, 1)
        freedom = 1 / (1 / freedom + fit.k / (free * fit.effective_rows))
        character = Character.of(fit, self._centred_runs(), self.missing, freedom, self.mapper)
        character = character.with_lost_tail(self.left_out)
        if self.earlier is None:
            return character
        before, count = self.earlier
        return before.merged(character, share=1 - count / fit.n_samples)

    def _centred_runs(self) -> Iterator[Runs]:
        """Yield centred and scaled runs of consecutive rows, in batches.

        If all the rows are held, the runs are drawn from them, which gives a larger sample than the pass has kept.
        """
        fit = self.fit
        step = PIECE_CELLS // len(fit.mean) + 1
        held = self.covariance.held_rows
        if held is not None and not self.sample.has_gaps:
            positions = RowSample.positions(fit.n_samples, len(fit.mean))
            for start in range(0, positions.shape[1], step):
                yield held.take(positions[:, start : start + step])
        else:
            runs = self.sample.runs
            for start in range(0, runs.shape[1], step):
                yield (runs[:, start : start + step] - fit.mean) / fit.units


def residual_dimensions(fit: Decomposition, norm: float | None) -> float:
    """Return the residual's effective degrees of freedom, trace² / norm², corrected for the size of the sample."""
    free = fit.effective_rows - 1 - fit.k
    most = max(fit.varying_columns - fit.k, 1)
    if not norm or free < 2:
        return most
    excess = min(norm / fit.residual_variance, 1) ** 2 - 1 / free
    return min(most, (free - 1) * (free + 2) / (free**2 * excess)) if excess > 0 else most
