"""The variance-stabilising transformation of counts, after DESeq2's blind `vst` (Anders and Huber)."""

from typing import Self

import numpy as np

from pca_cli.core.arrays import Mask, Matrix, Vector
from pca_cli.core.steps.step import Measure, OfCounts
from pca_cli.errors import PcaError
from pca_cli.values import replace

LOWEST_MEAN = 5  # of the genes that the trend is fitted to
FEWEST_GENES = 10
LEAST_DISPERSION = 1e-6


class VarianceStabilising(OfCounts):
    name = "vst"
    is_learned = True
    row_complaint = "the row has no counts in the genes that set its depth. Leave it out with --drop-rows."
    reference: Vector | None = None  # each gene's geometric mean, or 0 if it has no say in the size factors
    asymptote: float = 0.0  # the dispersion trend is asymptote + extra / mean
    extra: float = 0.0

    def learn(self, measure: Measure) -> Self:
        log_counts, zeros = np.split(measure(self, _logs_and_zeros).mean, 2)
        is_sparse = (zeros > 0).all()  # then each gene's positive counts serve, as in DESeq2's poscounts
        step = replace(self, reference=np.exp(log_counts) * (zeros < 1 if is_sparse else zeros == 0))
        if is_sparse:
            step = replace(step, reference=step.reference * np.exp(measure(step, step._log_sizes).mean))
        moments = measure(step, step._normalised_and_inverse_size)
        means = moments.mean[:-1]
        variances = moments.variances[:-1]
        inverse_size = moments.mean[-1]
        used = (means > LOWEST_MEAN) & (variances > 0)
        if used.sum() < FEWEST_GENES:
            raise PcaError(
                f"vst needs {FEWEST_GENES} columns with a mean count above {LOWEST_MEAN}, and there are {used.sum()}. "
                "Give raw counts, with --transpose if the genes are in rows; or use hellinger."
            )
        means = means[used]
        asymptote, extra = _trend(means, (variances[used] - inverse_size * means) / means**2)
        return replace(step, asymptote=asymptote, extra=extra)

    def apply(self, rows: Matrix) -> Matrix:
        scaled = self.asymptote * rows / np.exp(self._log_sizes(rows))
        floor = 1 + self.extra
        return np.asarray(np.log2((floor + 2 * scaled + 2 * np.sqrt(scaled * (floor + scaled))) / (4 * self.asymptote)))

    def refused_rows(self, rows: Matrix) -> Mask:
        return super().refused_rows(rows if self.reference is None else rows[:, self.reference > 0])

    def fits(self, width: int) -> bool:
        has_reference = self.reference is not None and self.reference.shape == (width,) and self.reference.max() > 0
        return bool(has_reference) and self.asymptote > 0 <= self.extra

    def _log_sizes(self, rows: Matrix) -> Matrix:
        """A column. Each row's own median ratio to the reference, so a new sample needs no others."""
        reference = np.asarray(self.reference)
        ratios = rows[:, reference > 0] / reference[reference > 0]
        sizes = np.full((len(rows), 1), np.nan)
        for i in np.flatnonzero(~np.isnan(rows).any(axis=1)):
            sizes[i] = np.median(np.log(ratios[i, ratios[i] > 0]))
        return sizes

    def _normalised_and_inverse_size(self, rows: Matrix) -> Matrix:
        return np.asarray(np.column_stack([rows, np.ones(len(rows))]) / np.exp(self._log_sizes(rows)))


def _logs_and_zeros(rows: Matrix) -> Matrix:
    return np.hstack([np.log(np.where(rows > 0, rows, 1)), rows == 0])


def _trend(means: Vector, dispersions: Vector) -> tuple[float, float]:
    """A gamma regression on 1/mean, which leaves out the genes that are far off it."""
    design = np.column_stack([np.ones(len(means)), 1 / means])
    trend = np.array([0.1, 1.0])
    for _ in range(200):
        expected = design @ trend
        near = (dispersions > 1e-4 * expected) & (dispersions < 15 * expected)
        if near.sum() < 3:  # the counts vary no more than Poisson's do
            return LEAST_DISPERSION, 0.0
        weighted = (design / expected[:, None])[near]
        ratios = (dispersions / expected)[near]
        before = trend
        trend = np.linalg.lstsq(weighted, ratios)[0]
        if trend[1] < 0:
            trend = np.array([dispersions[near].mean(), 0])
        trend[0] = max(trend[0], LEAST_DISPERSION)
        if np.allclose(trend, before, rtol=1e-10, atol=0):
            break
    return float(trend[0]), float(trend[1])
