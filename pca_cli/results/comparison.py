"""Checking a model against scikit-learn's full SVD of the same preprocessed rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from pca_cli.core.arrays import EPSILON, Matrix
from pca_cli.core.model import Model
from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.running.machine import require_memory

TIE = 1e-4  # variances this close, relative to themselves, have a subspace in common but no firm directions


@dataclass(frozen=True)
class Comparison:
    """One component. Differences are relative, angles are in radians."""

    component: str
    variance: float
    sklearn_variance: float
    difference: float
    angle: float
    opposite_sign: bool
    tied: bool
    allowance: float  # for the rounding in scikit-learn's own variance
    agrees: bool | None  # None where that rounding is too coarse to tell


def require_room(rows: int, columns: int) -> None:
    cells = 5 * rows * columns + 5 * min(rows, columns) ** 2  # our copy, scikit-learn's, and LAPACK's work space
    remedy = "Compare on a part of the data, such as its first rows."
    require_memory(8 * cells, f"scikit-learn's SVD of {rows:,} rows of {columns:,} columns", remedy)


def preprocessed_rows(analysis: Analysis) -> Matrix:
    model, d = analysis.model, len(analysis.model.columns)
    require_room(analysis.rows.likely_rows if analysis.is_saved_model else model.n_samples, d)

    def gather(results: Iterator[Matrix], share: int) -> Matrix:
        blocks = []
        for rows in results:
            blocks.append(rows[~np.isnan(rows).any(axis=1)])
            require_room(sum(map(len, blocks)), d)
        return np.vstack(blocks)

    rows = analysis.scan((), lambda block, rows: rows.centred, gather).total
    if len(rows) <= model.k:
        raise PcaError(f"{len(rows):,} rows are too few to check {model.k} components. Give the data that was fitted.")
    return rows


def compare(model: Model, rows: Matrix, tolerance: float) -> list[Comparison]:
    """Each of the model's components, and then the first real one that it was asked for and lacks."""
    with np.errstate(invalid="ignore"):  # constant rows have no shares of variance
        reference = PCA(svd_solver="full").fit(rows)
    variances, directions = reference.explained_variance_, reference.components_
    spreads = np.sqrt(variances)
    # An SVD is exact to some ε of its largest singular value, which can be much of a small one.
    blur = 20 * EPSILON * spreads[0]

    def compared(i: int, variance: float, weights: Matrix) -> Comparison:
        gaps = np.abs(spreads - spreads[i])
        tied = gaps <= TIE / 2 * spreads[i]
        blurred = gaps <= TIE / 2 * spreads[i] + blur
        angle, least_angle = _angle(weights, directions[tied]), _angle(weights, directions[blurred])
        difference, allowance = abs(variance - variances[i]) / variance, (2 * spreads[i] + blur) * blur / variance
        if difference > tolerance + allowance or least_angle > tolerance + blur / gaps[~blurred].min(initial=np.inf):
            agrees: bool | None = False
        else:
            agrees = True if max(difference, angle) <= tolerance else None
        is_tied = bool(tied.sum() > 1)
        opposite = bool(weights @ directions[i] < 0) and not is_tied
        numbers = float(variance), float(variances[i]), float(difference), angle
        return Comparison(f"PC{i + 1}", *numbers, opposite, is_tied, float(allowance), agrees)

    comparisons = list(map(compared, range(model.k), model.explained_variance, model.components))
    last_digits = np.linalg.norm(np.spacing(model.mean) / (1 if model.scale is None else model.scale))
    if model.is_short and model.k < len(spreads) and spreads[model.k] > 10 * (blur + last_digits):
        comparisons.append(
            Comparison(f"PC{model.k + 1}", 0, float(variances[model.k]), 1, np.pi / 2, False, False, 0, False)
        )
    return comparisons


def _angle(weights: Matrix, subspace: Matrix) -> float:
    return float(np.arcsin(min(1.0, float(np.linalg.norm(weights - subspace.T @ (subspace @ weights))))))
