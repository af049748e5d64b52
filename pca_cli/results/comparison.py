"""Checking a model against scikit-learn's full SVD of the same preprocessed rows."""

import numpy as np
from scipy.linalg import qr
from sklearn.decomposition import PCA

from pca_cli import log
from pca_cli.core.arrays import EPSILON, Matrix, Vector
from pca_cli.core.model import Model
from pca_cli.core.monitoring.robust import rows_that_belong
from pca_cli.core.projection import Projected
from pca_cli.errors import CheckFailedError, PcaError
from pca_cli.passes.preprocessing import fitted_rows
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Display, ResultTable
from pca_cli.running.machine import require_memory
from pca_cli.tables.blocks import Block
from pca_cli.values import Value, astuple, replace
from pca_cli.wording import listed, option

TIE = 1e-4  # variances this close, relative to themselves, have a subspace in common but no firm directions
WIDE = 10  # columns to a row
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
        sign = "opposite" if self.opposite_sign else "same"
        return (
            self.component,
            f"{self.variance:.10g}" if self.variance else "missing",
            f"{self.sklearn_variance:.10g}",
            f"{self.difference:.1e}",
            f"{self.angle:.1e}",
            "tied" if self.tied else sign,
            _VERDICTS[self.agrees],
        )


class _Reference(Value):
    """scikit-learn's components."""

    variances: Vector
    directions: Matrix

    @classmethod
    def of(cls, rows: Matrix) -> "_Reference":
        n, d = rows.shape
        if d > WIDE * n:
            # An SVD starts by turning wide rows into n columns, but LAPACK does that twice as fast on its side.
            axes, turned = qr(rows.T, mode="economic", check_finite=False)
            narrow = cls.of(turned.T)
            return cls(narrow.variances, narrow.directions @ axes.T)
        with np.errstate(invalid="ignore"):  # constant rows have no shares of variance
            theirs = PCA(svd_solver="full").fit(rows)
        return cls(theirs.explained_variance_, theirs.components_)

    @property
    def spreads(self) -> Vector:
        return np.sqrt(self.variances)

    @property
    def blur(self) -> float:
        """An SVD is exact to some ε of its largest singular value, which can be much of a small one."""
        return float(20 * EPSILON * self.spreads[0])


def compare(model: Model, rows: Matrix, tolerance: float) -> list[Comparison]:
    """Each of the model's components, and then the first real one that it was asked for and lacks."""
    fit = model.decomposition
    reference = _Reference.of(rows)
    ours = zip(fit.explained_variance.tolist(), fit.components, strict=True)
    comparisons = [_compare_one(i, *component, reference, tolerance) for i, component in enumerate(ours)]
    last_digits = np.linalg.norm(np.spacing(fit.mean) / fit.units)
    has_another = fit.k < len(reference.variances) and reference.spreads[fit.k] > 10 * (reference.blur + last_digits)
    if model.is_short and has_another:
        missing = float(reference.variances[fit.k])
        comparisons.append(Comparison(f"PC{fit.k + 1}", 0, missing, 1, np.pi / 2, False, False, 0, False))
    return [replace(one, component=model.renames.component(one.component)) for one in comparisons]


def comparison_table(comparisons: list[Comparison]) -> ResultTable:
    header = ("component", "pca", "scikit-learn", "difference", "angle", "sign", "agrees")
    display = Display(header, [one.shown for one in comparisons], words=(0, 5, 6))
    return ResultTable(Comparison.__struct_fields__, list(map(astuple, comparisons)), display)


def conclude(analysis: Analysis, comparisons: list[Comparison], tolerance: float) -> None:
    """Give the verdict, and fail if the two disagree."""
    k = analysis.model.k
    _log_harmless_differences(analysis.model, comparisons)
    if len(comparisons) > k:
        raise CheckFailedError(
            f"scikit-learn finds PC{k + 1}, which was asked for and is missing. Fit the model again."
        )
    failed = [one.component for one in comparisons if one.agrees is False]
    if failed:
        remedy = f"Lower {option('tol')}, or raise {option('tolerance')}."
        if analysis.has_new_rows:
            remedy = "Check that this is the data that the model was fitted on."
        raise CheckFailedError(f"scikit-learn disagrees on {listed(failed)} by more than {tolerance:g}. {remedy}")
    unchecked = [one.component for one in comparisons if one.agrees is None]
    if unchecked:
        log.warning(
            f"scikit-learn cannot check {listed(unchecked)}: its own rounding there is more than {tolerance:g}. "
            f"It agrees on {k - len(unchecked)} of {k}. It can usually check all of a scaled model."
        )
    else:
        log.info(f"scikit-learn agrees on every component, within {tolerance:g}.")


def preprocessed_rows(analysis: Analysis) -> Matrix:
    model = analysis.model
    provenance = model.provenance
    n = model.decomposition.n_samples
    d = len(model.columns)
    _require_room(analysis.table.outline.likely_rows if analysis.has_new_rows else n, d)
    blocks: list[Block] = []

    def hold(block: Block, rows: Projected) -> None:
        block = fitted_rows("drop", replace(block, values=rows.centred))
        blocks.append(block.take(~analysis.excluded_outliers.among(block)) if analysis.excluded_outliers else block)
        _require_room(sum(map(len, blocks)), d)

    analysis.visit((), hold, weighs=True)
    rows = np.vstack([block.values for block in blocks])
    if len(rows) <= model.k:
        raise PcaError(f"{len(rows):,} rows are too few to check {model.k} components. Give the data that was fitted.")
    if provenance.excluded_outliers and analysis.has_new_rows and len(rows) > n:  # a model does not name its rows
        is_scaled = model.decomposition.scale is not None
        rows = rows[rows_that_belong(rows, provenance.target, is_scaled, provenance.solver.seed, analysis.data.threads)]
    if model.preparation.row_weights:
        return _as_unweighted(rows, np.concatenate([np.asarray(block.row_weights) for block in blocks]))
    return rows


def _compare_one(i: int, variance: float, weights: Vector, reference: _Reference, tolerance: float) -> Comparison:
    spread = reference.spreads[i]
    blur = reference.blur
    gaps = np.abs(reference.spreads - spread)
    tied = gaps <= TIE / 2 * spread
    blurred = gaps <= TIE / 2 * spread + blur
    angle = _angle(weights, reference.directions[tied])
    least_angle = _angle(weights, reference.directions[blurred])
    angle_allowance = blur / gaps[~blurred].min(initial=np.inf)
    theirs = float(reference.variances[i])
    difference = abs(variance - theirs) / variance
    allowance = float((2 * spread + blur) * blur / variance)
    agrees: bool | None = None
    if difference > tolerance + allowance or least_angle > tolerance + angle_allowance:
        agrees = False
    elif max(difference, angle) <= tolerance:
        agrees = True
    is_tied = bool(tied.sum() > 1)
    is_opposite = bool(weights @ reference.directions[i] < 0) and not is_tied
    return Comparison(f"PC{i + 1}", variance, theirs, difference, angle, is_opposite, is_tied, allowance, agrees)


def _log_harmless_differences(model: Model, comparisons: list[Comparison]) -> None:
    fit = model.decomposition
    if any(one.opposite_sign for one in comparisons):
        log.info("An opposite sign is harmless: w and -w are the same component.")
    if any(one.tied for one in comparisons):
        log.info("Tied components have no directions of their own, so their angle is to the subspace they share.")
    if fit.rotation:
        log.info("scikit-learn does not rotate, so these are the components before the rotation.")
    if fit.scale is not None and not model.preparation.categories and not model.preparation.row_weights:
        log.info(
            "StandardScaler divides by n, where pca divides by n-1, so its users will see variances "
            f"larger by n/(n-1) = {fit.n_samples / (fit.n_samples - 1):.6f}. Shares and weights are the same."
        )


def _require_room(rows: int, columns: int) -> None:
    cells = 5 * rows * columns + 5 * min(rows, columns) ** 2  # our copy, scikit-learn's, and LAPACK's work space
    remedy = "Compare on a part of the data, such as its first rows."
    require_memory(8 * cells, f"scikit-learn's SVD of {rows:,} rows of {columns:,} columns", remedy)


def _as_unweighted(rows: Matrix, weights: Vector) -> Matrix:
    """scikit-learn's PCA takes no weights. These rows and their mirror images have the weighted covariance."""
    shares = weights / weights.sum()
    stretched = (rows - shares @ rows) * np.sqrt(shares / (1 - shares @ shares) * (len(rows) - 0.5))[:, None]
    return np.vstack([stretched, -stretched])


def _angle(weights: Vector, subspace: Matrix) -> float:
    outside = weights - subspace.T @ (subspace @ weights)
    return float(np.arcsin(min(1.0, float(np.linalg.norm(outside)))))
