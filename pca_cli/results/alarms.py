"""Judging rows against their limits, and naming the cause of an alarm."""

import math
from collections.abc import Sequence

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix
from pca_cli.core.monitoring.calibration import residual_norm
from pca_cli.core.monitoring.limits import Limits
from pca_cli.core.projection import Projected
from pca_cli.passes.held_rows import Outsiders
from pca_cli.results.analysis import Analysis
from pca_cli.settings.projection import DEFAULT_ALPHA
from pca_cli.tables.blocks import Block
from pca_cli.values import Value


class Alarms(Value):
    alpha: float
    usual: Limits  # for fitted rows, or for new ones under a saved model
    for_outsiders: Limits | None  # rows of a fitted table that took no part in the fit
    outsiders: Outsiders

    @classmethod
    def of(cls, analysis: Analysis, alpha: float | None) -> "Alarms":
        model = analysis.model
        alpha = alpha or DEFAULT_ALPHA
        usual = Limits(math.inf, math.inf)
        other = None
        fit = model.decomposition
        has_outsiders = bool(analysis.outsiders or model.preparation.row_weights)
        if analysis.covariance is None or has_outsiders:
            monitoring = analysis.calibrated_model().monitoring
            assert monitoring
            usual = Limits.for_new_rows(fit, monitoring, alpha)
        if analysis.covariance is not None:
            other = usual if has_outsiders else None
            usual = Limits.for_fitted_rows(fit, residual_norm(fit, analysis.covariance), alpha)
        rows = f"{model.decomposition.n_samples:,} rows are too few, for k = {model.k}, to set a limit for"
        if math.isinf(usual.t2):
            log.warning(f"{rows} T2. Lower -k, or fit more rows.")
        if math.isinf(usual.q):
            why = (
                f"{rows} Q"
                if model.decomposition.residual_variance
                else "The components leave no residual, so there is no limit for Q"
            )
            log.warning(f"{why}, and it flags no row. Lower -k to use it.")
        return cls(alpha, usual, other, analysis.outsiders)

    @property
    def can_judge(self) -> bool:
        return min(self.usual) < math.inf

    @property
    def description(self) -> str:
        def over(limits: Limits) -> str:
            named = {"T2": limits.t2, "Q": limits.q}
            return " or ".join(f"{name} over {limit:.6g}" for name, limit in named.items() if limit < math.inf)

        outside = f"; outside the fit, {over(self.for_outsiders)}" if self.for_outsiders else ""
        return f"{over(self.usual)}{outside} (alpha {self.alpha:g})"

    def limits(self, block: Block) -> Matrix:
        """Of T² and Q, for each row."""
        return np.where(self.outsiders.among(block)[:, None], self.for_outsiders or self.usual, self.usual)

    def excess(self, block: Block, rows: Projected) -> Matrix:
        """T² and Q as shares of their limits; NaN for a row that cannot be judged."""
        return np.column_stack([rows.t2, rows.q]) / (self.limits(block) if self.can_judge else np.nan)


def causes(rows: Projected, excess: Matrix, count: int, columns: Sequence[str]) -> list[str]:
    """For each flagged row, the largest contributors to the measure that is furthest over its limit."""
    texts = [""] * len(excess)
    flagged = np.flatnonzero(excess.max(axis=1) > 1)
    some = rows.take(flagged)
    parts = np.where((excess[flagged].argmax(axis=1) == 0)[:, None], some.t2_parts, some.residuals) ** 2
    shares = parts / parts.sum(axis=1, keepdims=True)
    orders = np.argsort(-shares, kind="stable")[:, :count].tolist()
    for i, row, order in zip(flagged.tolist(), shares, orders, strict=True):
        texts[i] = "; ".join(f"{columns[j]} {row[j]:.0%}" for j in order)
    return texts
