"""Checks that the parts of a loaded model are consistent. Each failure is a ValueError that names the key."""

from typing import Any

import numpy as np

from pca_cli.core.decomposition import Decomposition
from pca_cli.core.groups import ScoreGroups
from pca_cli.core.model import Model
from pca_cli.core.monitoring.calibration import Monitoring
from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.registry import check_missing_policy
from pca_cli.core.summary.summary import Summary

TOLERANCE = 1e-6  # for rounding, where two stored numbers should agree
SLACK = 1 + TOLERANCE  # the factor by which a number may exceed its upper bound

# These bounds reject absurd numbers in a damaged file.
MAX_ROWS = 1e18
MAX_VARIANCE = 1e290
MAX_ROTATION_ENTRY = 1e12
MAX_CENTRE = 1e150
MAX_TAIL_SPREAD = 1000
MAX_CALIBRATION_RATIO = 1e15  # relative to the total variance


def require_valid(condition: object, key: str, message: str) -> None:
    """Raise a ValueError about the model file's `key` unless `condition` is true."""
    if not condition:
        raise ValueError(f'"{key}" {message}')


def check_model(model: Model) -> None:
    """Raise a ValueError if the model's parts have the wrong shapes or impossible values, or contradict each other."""
    preparation = model.preparation
    provenance = model.provenance
    fit = model.decomposition
    columns = model.preparation.columns
    d = len(columns)
    require_valid(d >= 2 and len(set(columns)) == d, "columns", "should be two or more different names")
    require_valid(
        all(step.is_valid(len(preparation.inputs)) for step in preparation.steps), "steps", "do not fit the inputs"
    )
    check_missing_policy(preparation.steps, preparation.missing)
    _check_shapes(fit, d)
    _check_shape("solver", [fit.k], provenance.iterations, provenance.residuals)
    _check_numbers(fit)
    _check_groups(model.groups, fit.k)
    require_valid(fit.lost_rows == preparation.lost_rows, "lost_rows", "disagrees with the steps")
    require_valid(
        sum(isinstance(step, Difference) for step in preparation.steps) <= 1, "steps", "take differences twice"
    )
    require_valid(
        all(len(names) == d for names in provenance.names.values()), "names", "should have one name for each column"
    )
    require_valid(all(1 <= number <= fit.k for number in provenance.flipped), "flipped", "should name components")
    if fit.rotation:
        _check_shape("rotation", [fit.k, fit.k], fit.rotation.matrix)
        is_bounded = np.abs(fit.rotation.matrix).max() < MAX_ROTATION_ENTRY
        require_valid(
            is_bounded and np.allclose(np.linalg.norm(fit.rotation.scoring, axis=0), 1),
            "rotation",
            "should give scores of variance 1",
        )
    if model.monitoring:
        _check_monitoring(model.monitoring, fit)
    if provenance.summary is not None:
        _check_summary(provenance.summary, fit, d, imputes_means=preparation.missing == "mean")


def _check_shape(key: str, shape: list[int], *arrays: Any) -> None:
    """Check that each array has this shape. An array that is None passes."""
    is_valid = all(array is None or list(np.shape(array)) == shape for array in arrays)
    require_valid(is_valid, key, f"should be {' × '.join(map(str, shape))} numbers")


def _check_shapes(fit: Decomposition, d: int) -> None:
    k = fit.explained_variance.size
    require_valid(1 <= k <= d, "explained_variance", f"should hold 1 to {d} numbers")
    _check_shape("mean", [d], fit.mean)
    _check_shape("scale", [d], fit.scale)
    _check_shape("column_variance", [d], fit.column_variance)
    _check_shape("explained_variance", [k], fit.explained_variance)
    _check_shape("components", [k, d], fit.components)


def _check_numbers(fit: Decomposition) -> None:
    variances = fit.explained_variance
    weights = fit.components
    require_valid(fit.k < fit.n_samples < MAX_ROWS, "n_samples", "is too small for the components")
    require_valid(
        1 < fit.effective_rows <= fit.n_samples * SLACK, "effective_rows", "should be above 1 and at most n_samples"
    )
    require_valid(fit.scale is None or (fit.scale > 0).all(), "scale", "should be above 0")
    is_in_range = (fit.column_variance >= 0) & (fit.column_variance < MAX_VARIANCE)
    require_valid(is_in_range.all(), "column_variance", "is out of range")
    require_valid(
        variances.min() > 0 and (np.diff(variances) <= 0).all(),
        "explained_variance",
        "should be positive and in decreasing order",
    )
    total = fit.total_variance * SLACK
    require_valid(variances[0] <= total and variances.sum() <= total, "explained_variance", "exceeds the total")
    require_valid(0 <= fit.residual_variance <= total, "residual_variance", "should be from 0 to the total")
    is_bounded = np.abs(weights).max() <= SLACK
    are_orthonormal = is_bounded and np.allclose(weights @ weights.T, np.eye(fit.k), rtol=0, atol=TOLERANCE)
    require_valid(are_orthonormal, "components", "should be unit vectors at right angles")


def _check_groups(groups: ScoreGroups, k: int) -> None:
    if groups.centres is not None:
        _check_shape("groups", [max(len(groups.centres), 2), k], groups.centres)
        require_valid(np.abs(groups.centres).max() < MAX_CENTRE, "groups", "has centres that are out of range")
    if groups.cuts is not None:
        require_valid(
            groups.cuts.ndim == 1 and (np.diff(groups.cuts) >= 0).all(),
            "groups",
            "should have cuts in increasing order",
        )


def _check_monitoring(monitoring: Monitoring, fit: Decomposition) -> None:
    norm = monitoring.residual_norm
    calibration = monitoring.calibration
    adjustments = monitoring.adjustments
    correlations = (adjustments.score_correlation, adjustments.residual_correlation)
    spreads = (adjustments.t2_spread, adjustments.q_spread)
    are_correlations_valid = all(0 <= value < 1 for value in correlations)
    are_spreads_valid = all(0 <= value < MAX_TAIL_SPREAD for value in spreads)
    require_valid(
        are_correlations_valid and are_spreads_valid and adjustments.q_scale > 0, "character", "is out of range"
    )
    if norm is None:
        require_valid(calibration, "residual_norm", "is needed where there is no calibration")
    else:
        agrees = 0 <= norm <= fit.total_variance * SLACK and (norm > 0) == (fit.residual_variance > 0)
        require_valid(agrees, "residual_norm", "disagrees with the residual variance")
    if calibration:
        _check_shape("calibration", [fit.k], calibration.mean, calibration.deviation)
        sizes = np.array([calibration.mean, calibration.deviation])
        is_in_range = sizes.min() >= 0 and sizes.max() / MAX_CALIBRATION_RATIO < fit.total_variance
        require_valid(calibration.rows > 1 and is_in_range, "calibration", "is out of range")


def _check_summary(summary: Summary, fit: Decomposition, d: int, imputes_means: bool) -> None:
    """Check that the summary, which --update starts from, describes the same rows as the fit."""
    is_complete = len(summary.parts) == 1 and len(summary.fillings) == imputes_means and not summary.is_held
    require_valid(is_complete, "summary", "is incomplete")
    (part,) = summary.parts
    width = 2 * d if imputes_means else d
    _check_shape("summary", [d], *summary.fillings)
    _check_shape("summary", [width], part.origin, part.offset)
    require_valid(part.scatter.held.shape[1:] == (width,), "summary", "is of the wrong size")
    matches_fit = part.count == fit.n_samples and 0 < part.squared_weight < part.weight * part.weight
    require_valid(matches_fit, "summary", "does not describe the fitted rows")
    with np.errstate(all="ignore"):
        covariance = summary.covariance()  # may raise LinAlgError, which is a ValueError too
        recomputed = [covariance.variances / fit.divisors**2, covariance.mean]
        agrees = np.allclose(recomputed, [fit.column_variance, fit.mean], rtol=TOLERANCE, atol=0)
    require_valid(agrees, "summary", "disagrees with the means and variances")
