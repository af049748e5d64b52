"""Whether the parts of a loaded model go together. A fault is a ValueError that names the key."""

from typing import Any

import numpy as np

from pca_cli.core.model import Model
from pca_cli.core.steps.registry import require_policy
from pca_cli.core.summary.summary import Summary
from pca_cli.files.json_values import check


def check_model(model: Model) -> None:
    d = len(model.columns)
    k = model.explained_variance.size
    preparation = model.preparation
    check(d >= 2 and len(set(model.columns)) == d, "columns", "should be two or more different names")
    check(1 <= k <= d, "explained_variance", f"should hold 1 to {d} numbers")
    for key, *shape in (
        ("mean", d),
        ("scale", d),
        ("column_variance", d),
        ("explained_variance", k),
        ("components", k, d),
    ):
        _check_shape(key, shape, getattr(model, key))
    _check_shape("solver", [k], model.convergence.iterations, model.convergence.residuals)
    check(preparation.columns == model.columns, "inputs", "should lead to the columns")
    check(all(step.fits(len(preparation.inputs)) for step in preparation.steps), "steps", "do not fit the inputs")
    require_policy(preparation.steps, preparation.missing)
    _check_numbers(model)
    rotation = model.rotation
    if rotation:
        _check_shape("rotation", [k, k], rotation.matrix)
        is_sound = np.abs(rotation.matrix).max() < 1e12 and np.allclose(np.linalg.norm(rotation.scoring, axis=0), 1)
        check(is_sound, "rotation", "should give scores of variance 1")
    calibration = model.calibration
    if calibration:
        _check_shape("calibration", [k], calibration.mean, calibration.deviation)
        sizes = np.array([calibration.mean, calibration.deviation]) / 1e15
        is_sound = calibration.rows > 1 and 0 <= sizes.min() <= sizes.max() < model.total_variance
        check(is_sound, "calibration", "is out of range")
    if model.summary is not None:
        _check_summary(model, model.summary)


def _check_shape(key: str, shape: Any, *arrays: Any) -> None:
    fits = all(array is None or list(np.shape(array)) == shape for array in arrays)
    check(fits, key, f"should be {' × '.join(map(str, shape))} numbers")


def _check_numbers(model: Model) -> None:
    n = model.n_samples
    variances = model.explained_variance
    weights = model.components
    check(n > model.k, "n_samples", "is too small for the components")
    check(1 < model.effective_rows <= n * (1 + 1e-9) < 1e18, "effective_rows", "should be up to n_samples")
    check(model.scale is None or (model.scale > 0).all(), "scale", "should be above 0")
    check(((model.column_variance >= 0) & (model.column_variance < 1e290)).all(), "column_variance", "is out of range")
    check(variances.min() > 0 and (np.diff(variances) <= 0).all(), "explained_variance", "should be positive and fall")
    total = model.total_variance * (1 + 1e-6)
    rest = model.residual_variance
    norm = model.residual_norm
    check(variances[0] <= total and variances.sum() <= total, "explained_variance", "exceeds the total")
    check(0 <= rest <= total, "residual_variance", "should be from 0 to the total")
    has_norm = model.calibration if norm is None else 0 <= norm <= total and (norm > 0) == (rest > 0)
    check(has_norm, "residual_norm", "does not go with the residual variance")
    unit_length = np.abs(weights).max() <= 1 + 1e-6 and np.allclose(weights @ weights.T, np.eye(model.k), 0, 1e-6)
    check(unit_length, "components", "should be unit vectors at right angles")


def _check_summary(model: Model, summary: Summary) -> None:
    d = len(model.columns)
    fills = model.preparation.missing == "mean"
    check((len(summary.parts), len(summary.fillings), summary.is_held) == (1, fills, False), "summary", "is not whole")
    (part,) = summary.parts
    width = d * (1 + fills)
    _check_shape("summary", [d], *summary.fillings)
    _check_shape("summary", [width], part.origin, part.offset)
    check(part.scatter.held.shape[1:] == (width,), "summary", "is of the wrong size")
    is_ours = part.count == model.n_samples and 0 < part.squared_weight < part.weight * part.weight
    check(is_ours, "summary", "is of other rows")
    with np.errstate(all="ignore"):
        covariance = summary.covariance()  # a LinAlgError is a ValueError
        found = [covariance.variances / (1 if model.scale is None else model.scale**2), covariance.mean]
        agrees = np.allclose(found, [model.column_variance, model.mean], 1e-6, 0)
    check(agrees, "summary", "disagrees with the means and variances")
