"""The variance-stabilising transformation of counts, after DESeq2's blind `vst` (Anders and Huber)."""

from typing import Self

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, Vector
from pca_cli.core.gaps.filling import is_complete
from pca_cli.core.steps.compositions import CountStep
from pca_cli.core.steps.step import Rows, SumOverBlocks
from pca_cli.errors import PcaError
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import replace
from pca_cli.wording import option

MIN_MEAN_COUNT = 5  # the dispersion trend is fitted to the genes whose mean count is above this
MIN_GENES = 10  # the trend needs this many such genes
MIN_DISPERSION = 1e-6  # keeps the asymptote positive, since the transformation divides by it

# The start of the regression, and the range of dispersion / trend outside which a gene is left out, as in DESeq2.
INITIAL_TREND = (0.1, 1.0)
MIN_TREND_RATIO = 1e-4
MAX_TREND_RATIO = 15

MIN_GENES_NEAR_TREND = 3  # with fewer, the counts are taken to vary no more than Poisson counts do
MAX_ITERATIONS = 200
TREND_TOLERANCE = 1e-10  # the relative change at which the regression has converged


class VarianceStabilising(CountStep, tag="vst"):
    """Normalises each row of counts by its size factor, and makes the variance nearly independent of the mean.

    Rows are samples, and columns are genes. The result is on a log2 scale.
    """

    is_learned = True
    keeps_zeros = False
    reference: Vector | None = None  # each gene's geometric mean, or 0 if the size factors do not use the gene
    asymptote: float = 0.0  # the dispersion trend is asymptote + extra / mean
    extra: float = 0.0

    @property
    def caption(self) -> str:
        return "variance stabilisation"

    @property
    def row_complaint(self) -> str:
        return f"the row has no counts in the genes that give its size factor. Leave it out with {option('drop_rows')}."

    def learn(self, sum_over_blocks: SumOverBlocks, missing: MissingPolicy) -> Self:
        step = self._learn_reference(sum_over_blocks)
        moments = step.column_moments(sum_over_blocks, step._normalised_and_inverse_size)
        means = moments.mean[:-1]
        variances = moments.variances[:-1]
        poisson_variances = moments.mean[-1] * means
        used = (means > MIN_MEAN_COUNT) & (variances > 0)
        if used.sum() < MIN_GENES:
            raise PcaError(
                f"vst needs {MIN_GENES} columns with a mean count above {MIN_MEAN_COUNT}, "
                f"and there are {used.sum()}. "
                f"Give raw counts, with {option('transpose')} if the genes are in rows; or use hellinger."
            )
        dispersions = (variances - poisson_variances)[used] / means[used] ** 2
        asymptote, extra = _dispersion_trend(means[used], dispersions)
        return replace(step, asymptote=asymptote, extra=extra)

    def apply(self, rows: Rows) -> Matrix:
        scaled = self.asymptote * rows.values / np.exp(self._log_size_factors(rows.values))
        floor = 1 + self.extra
        return np.asarray(np.log2((floor + 2 * scaled + 2 * np.sqrt(scaled * (floor + scaled))) / (4 * self.asymptote)))

    def refused_rows(self, values: Matrix) -> Mask:
        return super().refused_rows(values if self.reference is None else values[:, self.reference > 0])

    def is_valid(self, width: int) -> bool:
        has_reference = self.reference is not None and self.reference.shape == (width,) and self.reference.max() > 0
        return bool(has_reference) and self.asymptote > 0 and self.extra >= 0

    def _learn_reference(self, sum_over_blocks: SumOverBlocks) -> Self:
        """Return the step with its reference sample: the geometric means of the genes that are never 0."""
        mean_logs, share_of_zeros = np.split(self.column_moments(sum_over_blocks, _logs_and_zeros).mean, 2)
        if (share_of_zeros == 0).any():
            return replace(self, reference=np.exp(mean_logs) * (share_of_zeros == 0))
        # Every gene has a zero, so the reference comes from each gene's positive counts, as in DESeq2's poscounts.
        reference = np.exp(mean_logs) * (share_of_zeros < 1)
        step = replace(self, reference=reference)
        typical_size = np.exp(step.column_moments(sum_over_blocks, step._log_size_factors).mean)
        return replace(self, reference=reference * typical_size)

    def _log_size_factors(self, counts: Matrix) -> Matrix:
        """Return the logarithm of each row's size factor (n × 1), by the median-of-ratios method.

        The ratios are to the stored reference, so a new sample can be transformed without any other samples.
        """
        reference = np.asarray(self.reference)
        ratios = np.sort(counts[:, reference > 0] / reference[reference > 0], axis=1)
        zeros = np.count_nonzero(ratios == 0, axis=1)  # zeros sort first, and are left out of the median
        middle = (zeros + ratios.shape[1] - 1) / 2
        middle_two = np.column_stack([np.floor(middle), np.ceil(middle)]).astype(np.intp).clip(max=ratios.shape[1] - 1)
        medians = np.where(is_complete(counts)[:, None], np.take_along_axis(ratios, middle_two, axis=1), np.nan)
        return np.asarray(np.log(medians).mean(axis=1, keepdims=True))

    def _normalised_and_inverse_size(self, counts: Matrix) -> Matrix:
        """Return the normalised counts, with 1 / size factor as an extra last column (n × (d + 1))."""
        return np.asarray(np.column_stack([counts, np.ones(len(counts))]) / np.exp(self._log_size_factors(counts)))


def _logs_and_zeros(counts: Matrix) -> Matrix:
    """Return the log counts, with 0 for a count of 0, followed by indicators of the zeros (n × 2d)."""
    return np.hstack([np.log(np.where(counts > 0, counts, 1)), counts == 0])


def _dispersion_trend(means: Vector, dispersions: Vector) -> tuple[float, float]:
    """Fit dispersion = asymptote + extra / mean, and return the two coefficients.

    The fit is a gamma regression by iteratively reweighted least squares. It leaves out the genes far from the trend.
    """
    design = np.column_stack([np.ones(len(means)), 1 / means])
    trend = np.array(INITIAL_TREND)
    for _ in range(MAX_ITERATIONS):
        expected = design @ trend
        is_near = (dispersions > MIN_TREND_RATIO * expected) & (dispersions < MAX_TREND_RATIO * expected)
        if is_near.sum() < MIN_GENES_NEAR_TREND:
            return MIN_DISPERSION, 0.0
        previous_trend = trend
        trend = np.linalg.lstsq((design / expected[:, None])[is_near], (dispersions / expected)[is_near])[0]
        if trend[1] < 0:
            trend = np.array([dispersions[is_near].mean(), 0])
        trend[0] = max(trend[0], MIN_DISPERSION)
        if np.allclose(trend, previous_trend, rtol=TREND_TOLERANCE, atol=0):
            break
    return float(trend[0]), float(trend[1])
