"""Whether the columns are related enough for a PCA: the Kaiser-Meyer-Olkin measure, and Bartlett's test."""

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.core.monitoring.limits import chi2_p
from pca_cli.core.summary.covariance import Covariance, standardised
from pca_cli.core.summary.dense import ScatterRoot
from pca_cli.errors import PcaError
from pca_cli.values import Value


class Adequacy(Value):
    kmo: float
    column_kmo: Vector
    chi2: float
    freedom: int
    p: float

    @classmethod
    def of(cls, covariance: Covariance) -> "Adequacy":
        n = covariance.count
        d = len(covariance.mean)
        remedy = "KMO and Bartlett's test need the inverse of the correlations."
        if n <= d:
            raise PcaError(f"{remedy} {n:,.0f} rows of {d:,} columns give none: choose fewer columns than rows.")
        if not isinstance(covariance, ScatterRoot):
            raise PcaError(f"{remedy} Choose fewer columns with --top.")
        rows = np.vstack(standardised(covariance).blocks) / np.sqrt(covariance.divisor)
        _, sizes, axes = np.linalg.svd(rows, full_matrices=False)
        if len(sizes) < d or sizes[-1] < 1e-10:
            raise PcaError(f"{remedy} There is none, since a column is constant or follows from others. Leave it out.")
        correlations = rows.T @ rows
        inverse = (axes.T / sizes**2) @ axes
        partial = inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
        shared, own = ((matrix**2 * (1 - np.eye(d))).sum(axis=0) for matrix in (correlations, partial))
        chi2 = float(-(n - 1 - (2 * d + 5) / 6) * 2 * np.log(sizes).sum())
        freedom = d * (d - 1) // 2
        both = np.maximum(shared + own, 1e-300)
        return cls(float(shared.sum() / both.sum()), shared / both, chi2, freedom, chi2_p(max(chi2, 0), freedom))
