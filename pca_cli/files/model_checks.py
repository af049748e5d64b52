"""Whether the parts of a loaded model go together. A fault is a ValueError that names the key."""

from typing import Any

import numpy as np

from pca_cli.core.decomposition import Decomposition
from pca_cli.core.groups import ScoreGroups
from pca_cli.core.model import Model
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.registry import require_policy
from pca_cli.core.summary.summary import Summary

SLACK = 1 + 1e-6


def check(holds: object, key: str, message: str) -> None:
    if not holds:
        raise ValueError(f'"{key}" {message}')


def check_model(model: Model) -> None:
    preparation = model.preparation
    provenance = model.provenance
    fit = model.decomposition
    columns = model.preparation.columns
    d = len(columns)
    check(d >= 2 and len(set(columns)) == d, "columns", "should be two or more different names")
    check(all(step.fits(len(preparation.inputs)) for step in preparation.steps), "steps", "do not fit the inputs")
    require_policy(preparation.steps, preparation.missing)
    _check_shapes(fit, d)
    _check_shape("solver", [fit.k], provenance.iterations, provenance.residuals)
    _check_numbers(fit)
    _check_groups(model.groups, fit.k)
    check(fit.lost_rows == preparation.lost_rows, "lost_rows", "disagrees with the steps")
    check(sum(isinstance(step, Difference) for step in preparation.steps) <= 1, "steps", "take differences twice")
    check(all(len(names) == d for names in provenance.names.values()), "names", "should have one for each column")
    check(all(1 <= number <= fit.k for number in provenance.flipped), "flipped", "should name components")
    if fit.rotation:
        _check_shape("rotation", [fit.k, fit.k], fit.rotation.matrix)
        is_bounded = np.abs(fit.rotation.matrix).max() < 1e12
        check(
            is_bounded and np.allclose(np.linalg.norm(fit.rotation.scoring, axis=0), 1),
            "rotation",
            "should give scores of variance 1",
        )
    if model.monitoring:
        _check_monitoring(model.monitoring, fit)
    if provenance.summary is not None:
        _check_summary(provenance.summary, fit, fills_gaps=preparation.missing == "mean")


def _check_shape(key: str, shape: list[int], *arrays: Any) -> None:
    fits = all(array is None or list(np.shape(array)) == shape for array in arrays)
    check(fits, key, f"should be {' × '.join(map(str, shape))} numbers")


def _check_shapes(fit: Decomposition, d: int) -> None:
    k = fit.explained_variance.size
    check(1 <= k <= d, "explained_variance", f"should hold 1 to {d} numbers")
    _check_shape("mean", [d], fit.mean)
    _check_shape("scale", [d], fit.scale)
    _check_shape("column_variance", [d], fit.column_variance)
    _check_shape("explained_variance", [k], fit.explained_variance)
    _check_shape("components", [k, d], fit.components)


def _check_numbers(fit: Decomposition) -> None:
    variances = fit.explained_variance
    weights = fit.components
    check(fit.k < fit.n_samples < 1e18, "n_samples", "is too small for the components")
    check(1 < fit.effective_rows <= fit.n_samples * SLACK, "effective_rows", "should be up to n_samples")
    check(fit.scale is None or (fit.scale > 0).all(), "scale", "should be above 0")
    check(((fit.column_variance >= 0) & (fit.column_variance < 1e290)).all(), "column_variance", "is out of range")
    check(variances.min() > 0 and (np.diff(variances) <= 0).all(), "explained_variance", "should be positive and fall")
    total = fit.total_variance * SLACK
    check(variances[0] <= total and variances.sum() <= total, "explained_variance", "exceeds the total")
    check(0 <= fit.residual_variance <= total, "residual_variance", "should be from 0 to the total")
    are_orthonormal = np.abs(weights).max() <= SLACK and np.allclose(weights @ weights.T, np.eye(fit.k), 0, 1e-6)
    check(are_orthonormal, "components", "should be unit vectors at right angles")


def _check_groups(groups: ScoreGroups, k: int) -> None:
    if groups.centres is not None:
        _check_shape("groups", [max(len(groups.centres), 2), k], groups.centres)
        check(np.abs(groups.centres).max() < 1e150, "groups", "has centres that are out of range")
    if groups.cuts is not None:
        check(groups.cuts.ndim == 1 and (np.diff(groups.cuts) >= 0).all(), "groups", "should have cuts that rise")


def _check_monitoring(monitoring: Monitoring, fit: Decomposition) -> None:
    norm = monitoring.residual_norm
    calibration = monitoring.calibration
    adjustments = monitoring.adjustments
    correlations = (adjustments.score_correlation, adjustments.residual_correlation)
    spreads = (adjustments.t2_spread, adjustments.q_spread)
    is_in_range = all(0 <= value < 1 for value in correlations) and all(0 <= value < 1000 for value in spreads)
    check(is_in_range and adjustments.q_scale > 0, "character", "is out of range")
    if norm is None:
        check(calibration, "residual_norm", "is needed where there is no calibration")
    else:
        agrees = 0 <= norm <= fit.total_variance * SLACK and (norm > 0) == (fit.residual_variance > 0)
        check(agrees, "residual_norm", "does not go with the residual variance")
    if calibration:
        _check_shape("calibration", [fit.k], calibration.mean, calibration.deviation)
        sizes = np.array([calibration.mean, calibration.deviation])
        is_in_range = sizes.min() >= 0 and sizes.max() / 1e15 < fit.total_variance
        check(calibration.rows > 1 and is_in_range, "calibration", "is out of range")


def _check_summary(summary: Summary, fit: Decomposition, fills_gaps: bool) -> None:
    is_whole = len(summary.parts) == 1 and len(summary.fillings) == fills_gaps and not summary.is_held
    check(is_whole, "summary", "is not whole")
    (part,) = summary.parts
    d = len(fit.mean)
    width = 2 * d if fills_gaps else d
    _check_shape("summary", [d], *summary.fillings)
    _check_shape("summary", [width], part.origin, part.offset)
    check(part.scatter.held.shape[1:] == (width,), "summary", "is of the wrong size")
    is_ours = part.count == fit.n_samples and 0 < part.squared_weight < part.weight * part.weight
    check(is_ours, "summary", "is of other rows")
    with np.errstate(all="ignore"):
        covariance = summary.covariance()  # a LinAlgError is a ValueError
        found = [covariance.variances / fit.units**2, covariance.mean]
        agrees = np.allclose(found, [fit.column_variance, fit.mean], 1e-6, 0)
    check(agrees, "summary", "disagrees with the means and variances")
