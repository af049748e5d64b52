"""The check of a model against scikit-learn's full SVD of the same preprocessed rows."""

import numpy as np
from scipy.linalg import qr
from sklearn.decomposition import PCA

from pca_cli import log
from pca_cli.core.arrays import EPSILON, Matrix, Vector
from pca_cli.core.model import Model
from pca_cli.core.monitoring.robust import find_inliers
from pca_cli.core.projection import Projected
from pca_cli.errors import CheckFailedError, PcaError
from pca_cli.passes.preprocessing import fitted_rows
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Display, ResultTable
from pca_cli.running.machine import require_memory
from pca_cli.tables.blocks import Block
from pca_cli.values import Value, astuple, replace
from pca_cli.wording import listed, option

# Components whose variances have a smaller relative difference share a subspace, but have no stable directions.
TIE_TOLERANCE = 1e-4
WIDE_RATIO = 10  # data with more columns per row than this is reduced by a QR decomposition first
SVD_ROUNDING = 20 * EPSILON  # the error allowed in a singular value, relative to the largest
NOISE_MARGIN = 10  # a component is real if its standard deviation is this many times the rounding error
BYTES_PER_FLOAT = 8
_VERDICTS = {True: "yes", False: "NO", None: "cannot check"}


class Comparison(Value):
    """How one component compares with scikit-learn's. `difference` is relative, and `angle` is in radians."""

    component: str
    variance: float
    sklearn_variance: float
    difference: float
    angle: float
    opposite_sign: bool
    tied: bool
    allowance: float  # the relative difference that rounding in scikit-learn's variance could explain
    agrees: bool | None  # None if that rounding is too large for a verdict

    @property
    def shown(self) -> tuple[str, ...]:
        """The row of formatted cells for this component."""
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
        """Fit scikit-learn's PCA to `rows`, which has shape (n, d)."""
        n, d = rows.shape
        if d > WIDE_RATIO * n:
            # An SVD of wide data first reduces it to n columns. LAPACK does that twice as fast on the transpose.
            basis, triangle = qr(rows.T, mode="economic", check_finite=False)
            narrow = cls.of(triangle.T)
            return cls(narrow.variances, narrow.directions @ basis.T)
        with np.errstate(invalid="ignore"):  # constant rows have no shares of variance
            estimator = PCA(svd_solver="full").fit(rows)
        return cls(estimator.explained_variance_, estimator.components_)

    @property
    def deviations(self) -> Vector:
        return np.sqrt(self.variances)

    @property
    def rounding_error(self) -> float:
        """The rounding error in each standard deviation.

        The error of an SVD is proportional to its largest singular value, so it can be a large part of a small one.
        """
        return float(SVD_ROUNDING * self.deviations[0])


def compare(model: Model, rows: Matrix, tolerance: float) -> list[Comparison]:
    """Compare each of the model's components with scikit-learn's PCA of `rows`.

    If the model has fewer components than were asked for, and scikit-learn finds another that is more than rounding
    noise, a failed comparison for that component is added.
    """
    fit = model.decomposition
    reference = _Reference.of(rows)
    components = zip(fit.explained_variance.tolist(), fit.components, strict=True)
    comparisons = [_compare_component(i, *component, reference, tolerance) for i, component in enumerate(components)]
    input_rounding = np.linalg.norm(np.spacing(fit.mean) / fit.divisors)
    noise_floor = NOISE_MARGIN * (reference.rounding_error + input_rounding)
    has_another = fit.k < len(reference.variances) and reference.deviations[fit.k] > noise_floor
    if model.has_too_few_components and has_another:
        missing_variance = float(reference.variances[fit.k])
        comparisons.append(
            Comparison(
                component=f"PC{fit.k + 1}",
                variance=0,
                sklearn_variance=missing_variance,
                difference=1,
                angle=np.pi / 2,
                opposite_sign=False,
                tied=False,
                allowance=0,
                agrees=False,
            )
        )
    return [replace(comparison, component=model.renames.component(comparison.component)) for comparison in comparisons]


def comparison_table(comparisons: list[Comparison]) -> ResultTable:
    header = ("component", "pca", "scikit-learn", "difference", "angle", "sign", "agrees")
    display = Display(header, [comparison.shown for comparison in comparisons], words=(0, 5, 6))
    return ResultTable(Comparison.__struct_fields__, list(map(astuple, comparisons)), display)


def report_agreement(analysis: Analysis, comparisons: list[Comparison], tolerance: float) -> None:
    """Log whether the model agrees with scikit-learn, and raise CheckFailedError if it does not."""
    k = analysis.model.k
    _log_harmless_differences(analysis.model, comparisons)
    if len(comparisons) > k:
        raise CheckFailedError(
            f"scikit-learn finds PC{k + 1}, which was asked for and is missing. Fit the model again."
        )
    failed = [comparison.component for comparison in comparisons if comparison.agrees is False]
    if failed:
        remedy = f"Lower {option('tol')}, or raise {option('tolerance')}."
        if analysis.has_new_rows:
            remedy = "Check that this is the data that the model was fitted on."
        raise CheckFailedError(f"scikit-learn disagrees on {listed(failed)} by more than {tolerance:g}. {remedy}")
    unchecked = [comparison.component for comparison in comparisons if comparison.agrees is None]
    if unchecked:
        log.warning(
            f"scikit-learn cannot check {listed(unchecked)}: its own rounding there is more than {tolerance:g}. "
            f"It agrees on {k - len(unchecked)} of {k}. It can usually check all of a scaled model."
        )
    else:
        log.info(f"scikit-learn agrees on every component, within {tolerance:g}.")


def preprocessed_rows(analysis: Analysis) -> Matrix:
    """Read into memory the rows that the model was fitted on, preprocessed, centred and scaled as in the fit.

    Weighted rows are replaced by unweighted rows with the same covariance.
    """
    model = analysis.model
    provenance = model.provenance
    n = model.decomposition.n_samples
    d = len(model.columns)
    _require_memory_for_svd(analysis.table.outline.likely_rows if analysis.has_new_rows else n, d)
    blocks: list[Block] = []

    def hold(block: Block, rows: Projected) -> None:
        block = fitted_rows("drop", replace(block, values=rows.centred))
        if analysis.excluded_outliers:
            block = block.take(~analysis.excluded_outliers.among(block))
        blocks.append(block)
        _require_memory_for_svd(sum(map(len, blocks)), d)

    analysis.visit((), hold, weighs=True)
    rows = np.vstack([block.values for block in blocks])
    if len(rows) <= model.k:
        raise PcaError(f"{len(rows):,} rows are too few to check {model.k} components. Give the data that was fitted.")
    if provenance.excluded_outliers and analysis.has_new_rows and len(rows) > n:
        # A saved model does not record which rows its robust fit excluded, so they are found again.
        is_scaled = model.decomposition.scale is not None
        rows = rows[find_inliers(rows, provenance.target, is_scaled, provenance.solver.seed, analysis.data.threads)]
    if model.preparation.row_weights:
        return _as_unweighted(rows, np.concatenate([np.asarray(block.row_weights) for block in blocks]))
    return rows


def _compare_component(i: int, variance: float, weights: Vector, reference: _Reference, tolerance: float) -> Comparison:
    """Compare component `i` with the reference, allowing for ties and for the reference's rounding."""
    deviation = reference.deviations[i]
    rounding_error = reference.rounding_error
    separations = np.abs(reference.deviations - deviation)
    # The tolerance is halved since it applies to variances, and these are standard deviations.
    tied = separations <= TIE_TOLERANCE / 2 * deviation
    indistinguishable = separations <= TIE_TOLERANCE / 2 * deviation + rounding_error
    angle = _angle_to_subspace(weights, reference.directions[tied])
    smallest_angle = _angle_to_subspace(weights, reference.directions[indistinguishable])
    angle_allowance = rounding_error / separations[~indistinguishable].min(initial=np.inf)
    sklearn_variance = float(reference.variances[i])
    difference = abs(variance - sklearn_variance) / variance
    allowance = float((2 * deviation + rounding_error) * rounding_error / variance)
    agrees: bool | None = None
    if difference > tolerance + allowance or smallest_angle > tolerance + angle_allowance:
        agrees = False
    elif max(difference, angle) <= tolerance:
        agrees = True
    is_tied = bool(tied.sum() > 1)
    is_opposite = bool(weights @ reference.directions[i] < 0) and not is_tied
    return Comparison(
        f"PC{i + 1}", variance, sklearn_variance, difference, angle, is_opposite, is_tied, allowance, agrees
    )


def _log_harmless_differences(model: Model, comparisons: list[Comparison]) -> None:
    fit = model.decomposition
    if any(comparison.opposite_sign for comparison in comparisons):
        log.info("An opposite sign is harmless: w and -w are the same component.")
    if any(comparison.tied for comparison in comparisons):
        log.info(
            "Tied components have no unique directions, so each angle is measured to the subspace that they share."
        )
    if fit.rotation:
        log.info("scikit-learn does not rotate, so these are the components before the rotation.")
    if fit.scale is not None and not model.preparation.categories and not model.preparation.row_weights:
        log.info(
            "StandardScaler divides by n, where pca divides by n-1, so its users will see variances "
            f"larger by n/(n-1) = {fit.n_samples / (fit.n_samples - 1):.6f}. Shares and weights are the same."
        )


def _require_memory_for_svd(rows: int, columns: int) -> None:
    cells = 5 * rows * columns + 5 * min(rows, columns) ** 2  # our copy, scikit-learn's, and LAPACK's work space
    remedy = "Compare on a part of the data, such as its first rows."
    require_memory(BYTES_PER_FLOAT * cells, f"scikit-learn's SVD of {rows:,} rows of {columns:,} columns", remedy)


def _as_unweighted(rows: Matrix, weights: Vector) -> Matrix:
    """Return 2n rows whose covariance equals the weighted covariance of `rows`.

    scikit-learn's PCA takes no weights. So each centred row is scaled according to its weight, and is paired with its
    negative to keep the mean at zero.
    """
    shares = weights / weights.sum()
    # scikit-learn will divide by 2n - 1, and each row appears twice, so the factor n - 0.5 cancels.
    factors = np.sqrt(shares / (1 - shares @ shares) * (len(rows) - 0.5))
    scaled = (rows - shares @ rows) * factors[:, None]
    return np.vstack([scaled, -scaled])


def _angle_to_subspace(weights: Vector, subspace: Matrix) -> float:
    """Return the angle in radians between a unit vector and the span of the orthonormal rows of `subspace`."""
    residual = weights - subspace.T @ (subspace @ weights)
    return float(np.arcsin(min(1.0, float(np.linalg.norm(residual)))))
