"""Checking a model against scikit-learn's full SVD of the same preprocessed rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from pca_cli.analysis import Analysis, Extras
from pca_cli.core.arrays import EPSILON, Matrix
from pca_cli.core.model import Model
from pca_cli.errors import PcaError
from pca_cli.machine import require_memory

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
    agrees: bool


def require_room(rows: int, columns: int) -> None:
    cells = 5 * rows * columns + 5 * min(rows, columns) ** 2  # our copy, scikit-learn's, and LAPACK's work space
    remedy = "Compare on a part of the data, such as its first rows."
    require_memory(8 * cells, f"scikit-learn's SVD of {rows:,} rows of {columns:,} columns", remedy)


def preprocessed_rows(analysis: Analysis) -> Matrix:
    model, blocks, count = analysis.model, [], 0
    require_room(analysis.rows.likely_rows if analysis.is_saved_model else model.n_samples, len(model.columns))
    for block in analysis.rows.map(analysis.request(Extras((), None)), lambda block: model.standardise(block.values)):
        blocks.append(block[~np.isnan(block).any(axis=1)])
        require_room(count := count + len(blocks[-1]), len(model.columns))
    if count <= model.k:
        raise PcaError(f"{count:,} rows are too few to check {model.k} components. Give the data that was fitted.")
    return np.vstack(blocks)


def compare(model: Model, rows: Matrix, tolerance: float) -> list[Comparison]:
    with np.errstate(invalid="ignore"):  # constant rows have no shares of variance
        reference = PCA(svd_solver="full").fit(rows)
    variances, directions = reference.explained_variance_, reference.components_
    spreads = np.sqrt(variances)
    # An SVD is exact to some ε of its largest singular value, which can be much of a small one.
    blur = 20 * EPSILON * spreads[0]
    comparisons = []
    for i, (name, variance, weights) in enumerate(
        zip(model.component_names, model.explained_variance, model.components, strict=True)
    ):
        gaps = np.abs(spreads - spreads[i])
        tied = gaps <= TIE / 2 * spreads[i] + blur
        angle = np.arcsin(np.minimum(1, np.linalg.norm(weights - directions[tied].T @ (directions[tied] @ weights))))
        difference = abs(variance - variances[i]) / variance
        allowance = (2 * spreads[i] + blur) * blur / variance
        agrees = difference <= tolerance + allowance and angle <= tolerance + blur / gaps[~tied].min(initial=np.inf)
        comparisons.append(
            Comparison(
                component=name,
                variance=float(variance),
                sklearn_variance=float(variances[i]),
                difference=float(difference),
                angle=float(angle),
                opposite_sign=bool(weights @ directions[i] < 0 and tied.sum() == 1),
                tied=bool(tied.sum() > 1),
                allowance=float(allowance),
                agrees=bool(agrees),
            )
        )
    return comparisons
