"""Checking a model against scikit-learn's full SVD of the same preprocessed rows."""

import numpy as np
from sklearn.decomposition import PCA

from pca_cli.core.arrays import EPSILON, Matrix, Vector
from pca_cli.core.model import Model, Projected
from pca_cli.errors import PcaError
from pca_cli.passes.held_rows import belonging
from pca_cli.passes.rows import fitted_rows
from pca_cli.results.analysis import Analysis
from pca_cli.results.rendering import Display, Report
from pca_cli.running.machine import require_memory
from pca_cli.tables.blocks import Block
from pca_cli.values import Value, astuple, replace

TIE = 1e-4  # variances this close, relative to themselves, have a subspace in common but no firm directions
_VERDICTS = {True: "yes", False: "NO", None: "cannot check"}


class Comparison(Value):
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

    @property
    def shown(self) -> tuple[str, ...]:
        variances = f"{self.variance:.10g}" if self.variance else "missing", f"{self.sklearn_variance:.10g}"
        sign = "tied" if self.tied else "opposite" if self.opposite_sign else "same"
        return self.component, *variances, f"{self.difference:.1e}", f"{self.angle:.1e}", sign, _VERDICTS[self.agrees]


def comparison_report(comparisons: list[Comparison]) -> Report:
    header = ("component", "pca", "scikit-learn", "difference", "angle", "sign", "agrees")
    display = Display(header, [one.shown for one in comparisons], (0, 5, 6))
    return Report(Comparison.__struct_fields__, list(map(astuple, comparisons)), display)


def require_room(rows: int, columns: int) -> None:
    cells = 5 * rows * columns + 5 * min(rows, columns) ** 2  # our copy, scikit-learn's, and LAPACK's work space
    remedy = "Compare on a part of the data, such as its first rows."
    require_memory(8 * cells, f"scikit-learn's SVD of {rows:,} rows of {columns:,} columns", remedy)


def preprocessed_rows(analysis: Analysis) -> Matrix:
    model = analysis.model
    d = len(analysis.model.columns)
    blocks = list[Block]()
    require_room(analysis.rows.likely_rows if analysis.is_saved_model else model.n_samples, d)

    def hold(block: Block, rows: Projected) -> None:
        block = fitted_rows("drop", replace(block, values=rows.centred))
        blocks.append(block.take(~analysis.outsiders.among(block)) if analysis.outsiders else block)
        require_room(sum(map(len, blocks)), d)

    analysis.visit((), hold, weighs=True)
    rows = np.vstack([block.values for block in blocks])
    if len(rows) <= model.k:
        raise PcaError(f"{len(rows):,} rows are too few to check {model.k} components. Give the data that was fitted.")
    if model.outsiders and analysis.is_saved_model and len(rows) > model.n_samples:  # a model does not name its rows
        rows = rows[belonging(rows, model.fitting, model.convergence.solver, analysis.rows.threads)]
    if model.preparation.row_weights:
        return _as_unweighted(rows, np.concatenate([np.asarray(block.row_weights) for block in blocks]))
    return rows


def _as_unweighted(rows: Matrix, weights: Vector) -> Matrix:
    """scikit-learn's PCA takes no weights. These rows and their mirror images have the weighted covariance."""
    shares = weights / weights.sum()
    stretched = (rows - shares @ rows) * np.sqrt(shares / (1 - shares @ shares) * (len(rows) - 0.5))[:, None]
    return np.vstack([stretched, -stretched])


def compare(model: Model, rows: Matrix, tolerance: float) -> list[Comparison]:
    """Each of the model's components, and then the first real one that it was asked for and lacks."""
    with np.errstate(invalid="ignore"):  # constant rows have no shares of variance
        reference = PCA(svd_solver="full").fit(rows)
    variances = reference.explained_variance_
    directions = reference.components_
    spreads = np.sqrt(variances)
    # An SVD is exact to some ε of its largest singular value, which can be much of a small one.
    blur = 20 * EPSILON * spreads[0]

    def compared(i: int, variance: float, weights: Matrix) -> Comparison:
        gaps = np.abs(spreads - spreads[i])
        tied = gaps <= TIE / 2 * spreads[i]
        blurred = gaps <= TIE / 2 * spreads[i] + blur
        angle = _angle(weights, directions[tied])
        least_angle = _angle(weights, directions[blurred])
        difference = abs(variance - variances[i]) / variance
        allowance = (2 * spreads[i] + blur) * blur / variance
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
        missing = float(variances[model.k])
        comparisons.append(Comparison(f"PC{model.k + 1}", 0, missing, 1, np.pi / 2, False, False, 0, False))
    return comparisons


def _angle(weights: Matrix, subspace: Matrix) -> float:
    return float(np.arcsin(min(1.0, float(np.linalg.norm(weights - subspace.T @ (subspace @ weights))))))
