"""The variance-stabilising transformation of counts, after DESeq2's blind `vst` (Anders and Huber)."""

from typing import Self

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, Vector
from pca_cli.core.gaps.filling import is_complete
from pca_cli.core.steps.compositions import OfCounts
from pca_cli.core.steps.step import Rows, Survey
from pca_cli.errors import PcaError
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import replace
from pca_cli.wording import option

LOWEST_MEAN = 5  # of the genes that the trend is fitted to
FEWEST_GENES = 10
LEAST_DISPERSION = 1e-6


class VarianceStabilising(OfCounts, tag="vst"):
    is_learned = True
    keeps_zeros = False
    reference: Vector | None = None  # each gene's geometric mean, or 0 if it has no say in the size factors
    asymptote: float = 0.0  # the dispersion trend is asymptote + extra / mean
    extra: float = 0.0

    @property
    def caption(self) -> str:
        return "variance stabilisation"

    @property
    def row_complaint(self) -> str:
        return f"the row has no counts in the genes that set its depth. Leave it out with {option('drop_rows')}."

    def learn(self, survey: Survey, missing: MissingPolicy) -> Self:
        step = self._with_reference(survey)
        moments = step.column_moments(survey, step._normalised_and_inverse_size)
        means = moments.mean[:-1]
        variances = moments.variances[:-1]
        poisson_variances = moments.mean[-1] * means
        used = (means > LOWEST_MEAN) & (variances > 0)
        if used.sum() < FEWEST_GENES:
            raise PcaError(
                f"vst needs {FEWEST_GENES} columns with a mean count above {LOWEST_MEAN}, and there are {used.sum()}. "
                f"Give raw counts, with {option('transpose')} if the genes are in rows; or use hellinger."
            )
        dispersions = (variances - poisson_variances)[used] / means[used] ** 2
        asymptote, extra = _dispersion_trend(means[used], dispersions)
        return replace(step, asymptote=asymptote, extra=extra)

    def apply(self, rows: Rows) -> Matrix:
        scaled = self.asymptote * rows.values / np.exp(self._log_sizes(rows.values))
        floor = 1 + self.extra
        return np.asarray(np.log2((floor + 2 * scaled + 2 * np.sqrt(scaled * (floor + scaled))) / (4 * self.asymptote)))

    def refused_rows(self, values: Matrix) -> Mask:
        return super().refused_rows(values if self.reference is None else values[:, self.reference > 0])

    def fits(self, width: int) -> bool:
        has_reference = self.reference is not None and self.reference.shape == (width,) and self.reference.max() > 0
        return bool(has_reference) and self.asymptote > 0 and self.extra >= 0

    def _with_reference(self, survey: Survey) -> Self:
        mean_logs, share_of_zeros = np.split(self.column_moments(survey, _logs_and_zeros).mean, 2)
        if (share_of_zeros == 0).any():
            return replace(self, reference=np.exp(mean_logs) * (share_of_zeros == 0))
        # Every gene has a zero, so each gene's positive counts serve, as in DESeq2's poscounts.
        reference = np.exp(mean_logs) * (share_of_zeros < 1)
        step = replace(self, reference=reference)
        typical_size = np.exp(step.column_moments(survey, step._log_sizes).mean)
        return replace(self, reference=reference * typical_size)

    def _log_sizes(self, counts: Matrix) -> Matrix:
        """A column. Each row's own median ratio to the reference, so a new sample needs no others."""
        reference = np.asarray(self.reference)
        ratios = np.sort(counts[:, reference > 0] / reference[reference > 0], axis=1)
        zeros = np.count_nonzero(ratios == 0, axis=1)  # they sort first, and take no part
        middle = (zeros + ratios.shape[1] - 1) / 2
        middle_two = np.column_stack([np.floor(middle), np.ceil(middle)]).astype(np.intp).clip(max=ratios.shape[1] - 1)
        medians = np.where(is_complete(counts)[:, None], np.take_along_axis(ratios, middle_two, axis=1), np.nan)
        return np.asarray(np.log(medians).mean(axis=1, keepdims=True))

    def _normalised_and_inverse_size(self, counts: Matrix) -> Matrix:
        return np.asarray(np.column_stack([counts, np.ones(len(counts))]) / np.exp(self._log_sizes(counts)))


def _logs_and_zeros(counts: Matrix) -> Matrix:
    return np.hstack([np.log(np.where(counts > 0, counts, 1)), counts == 0])


def _dispersion_trend(means: Vector, dispersions: Vector) -> tuple[float, float]:
    """A gamma regression on 1/mean, which leaves out the genes that are far off it."""
    design = np.column_stack([np.ones(len(means)), 1 / means])
    trend = np.array([0.1, 1.0])
    for _ in range(200):
        expected = design @ trend
        near = (dispersions > 1e-4 * expected) & (dispersions < 15 * expected)
        if near.sum() < 3:  # the counts vary no more than Poisson's do
            return LEAST_DISPERSION, 0.0
        before = trend
        trend = np.linalg.lstsq((design / expected[:, None])[near], (dispersions / expected)[near])[0]
        if trend[1] < 0:
            trend = np.array([dispersions[near].mean(), 0])
        trend[0] = max(trend[0], LEAST_DISPERSION)
        if np.allclose(trend, before, rtol=1e-10, atol=0):
            break
    return float(trend[0]), float(trend[1])
