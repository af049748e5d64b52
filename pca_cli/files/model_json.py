"""The model file. docs/model.md describes the format."""

import os
from typing import Any

import numpy as np
import orjson

from pca_cli.core.model import Model
from pca_cli.core.steps import Step
from pca_cli.core.transforms import require_policy
from pca_cli.errors import PcaError, UsageError
from pca_cli.files.json_values import check, value_of
from pca_cli.files.output import writing
from pca_cli.files.sources import display_name, open_bytes
from pca_cli.values import Value, asdict

FORMAT = "pca-cli/model"
FORMAT_VERSION = 2

Document = dict[str, Any]


def save_model(model: Model, path: str | os.PathLike[str] | None) -> None:
    """Write to `path`, or to standard output if it is None."""
    with writing(None if path is None else os.fspath(path)) as write:
        write(to_json(model))


def load_model(path: str | os.PathLike[str]) -> Model:
    with open_bytes(os.fspath(path)) as (_, content):
        start = content.read(4096).removeprefix(b"\xef\xbb\xbf")
        text = start + content.read() if start.lstrip().startswith(b"{") else start
    return from_json(text, display_name(os.fspath(path)))


def to_json(model: Model) -> bytes:
    document = {"format": FORMAT, "format_version": FORMAT_VERSION} | _plain(model) | _derived(model)
    climb = _plain(document.pop("convergence"))
    document["solver"] = _plain(climb.pop("solver")) | climb
    # A key to a line: short enough to read, and kind to diff.
    pieces = [b"{\n"]
    for key, value in document.items():
        pieces += [b'  "%b": ' % key.encode(), orjson.dumps(value, _plain, orjson.OPT_SERIALIZE_NUMPY), b",\n"]
    return b"".join([*pieces[:-1], b"\n}\n"])


def from_json(text: bytes, name: str) -> Model:
    remedy = "Make a model with: pca fit DATA -o model.json"
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise PcaError(f"{name} is not a model: it is not valid JSON ({error}). {remedy}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise PcaError(f'{name} is not a model: its "format" is not "{FORMAT}". {remedy}')
    try:
        version = value_of(document, "format_version", int)
        if version > FORMAT_VERSION:
            raise PcaError(
                f"{name} has format version {version}, which is newer than this pca reads "
                f"(version {FORMAT_VERSION}). Upgrade pca-cli."
            )
        check(version >= 1, "format_version", "is below 1")
        return _model(_from_format_1(document) if version == 1 else document)
    except (ValueError, UsageError) as error:
        raise PcaError(f"{name} is a damaged model: {str(error).rstrip('.')}. {remedy}") from None


def _plain(value: Any) -> Any:
    if not isinstance(value, Value):
        return np.ascontiguousarray(value) if np.ndim(value) else value.item()
    named = {"name": value.name} if isinstance(value, Step) else {}
    return named | asdict(value)


def _derived(model: Model) -> Document:
    return {"explained_variance_ratio": model.shares, "total_variance": model.total_variance}


def _from_format_1(document: Document) -> Document:
    old = value_of(document, "preparation", dict)
    steps = [{"name": "log1p"}] if value_of(old, "log1p", bool) else []
    return document | {
        "preparation": old | {"inputs": document.get("columns"), "steps": steps, "categories": [], "row_weights": None},
        "conventions": old | {"units": None, "below_limit": None, "accepted": [], "nameless_width": None},
        "target": {
            "k": len(value_of(document, "explained_variance", list)),
            "variance": None,
            "found": None,
            "curve": [],
        },
        "effective_rows": document.get("n_samples"),
        "calibration": None,
        "outsiders": None,
        "summary": None,
        "rotation": None,
        "solver": value_of(document, "solver", dict) | {"max_iter": None},
    }


def _model(document: Document) -> Model:
    solver = value_of(document, "solver", dict)
    model: Model = value_of({"model": document | {"convergence": solver | {"solver": solver}}}, "model", Model)
    d, k = len(model.columns), model.explained_variance.size
    check(d >= 2 and len(set(model.columns)) == d, "columns", "should be two or more different names")
    check(1 <= k <= d, "explained_variance", f"should hold 1 to {d} numbers")
    shapes = dict.fromkeys(["mean", "scale", "column_variance"], (d,)) | {
        "explained_variance": (k,),
        "components": (k, d),
    }
    for key, shape in shapes.items():
        array = getattr(model, key)
        check(array is None or array.shape == shape, key, f"should be {' × '.join(map(str, shape))} numbers")
    check(
        len(model.convergence.iterations) == len(model.convergence.residuals) == k, "solver", f"should list {k} climbs"
    )
    check(model.preparation.columns == model.columns, "inputs", "should lead to the columns")
    check(
        all(step.fits(len(model.preparation.inputs)) for step in model.preparation.steps),
        "steps",
        "do not fit the inputs",
    )
    require_policy(model.preparation.steps, model.preparation.missing)
    _check_numbers(model)
    if (rotation := model.rotation) is not None:
        is_sound = rotation.matrix.shape == (k, k) and np.abs(rotation.matrix).max() < 1e12
        check(
            is_sound and np.allclose(np.linalg.norm(rotation.scoring, axis=0), 1),
            "rotation",
            "should give scores of variance 1",
        )
    _check_calibration(model)
    _check_summary(model)
    for key, derived in _derived(model).items():
        stored = value_of(document, key, np.ndarray)
        agrees = stored.shape == np.shape(derived) and np.allclose(stored, derived, rtol=1e-6, atol=0)
        check(agrees, key, "disagrees with the variances")
    return model


def _check_numbers(model: Model) -> None:
    variances, weights, rest, norm = (
        model.explained_variance,
        model.components,
        model.residual_variance,
        model.residual_norm,
    )
    check(model.n_samples > model.k, "n_samples", "is too small for the components")
    check(model.scale is None or (model.scale > 0).all(), "scale", "should be above 0")
    check(((model.column_variance >= 0) & (model.column_variance < 1e290)).all(), "column_variance", "is out of range")
    check(
        variances[-1] > 0 and (variances[1:] <= variances[:-1]).all(),
        "explained_variance",
        "should be positive and fall",
    )
    total = model.total_variance * (1 + 1e-6)
    check(variances[0] <= total and variances.sum() <= total, "explained_variance", "exceeds the total")
    check(0 <= rest <= total, "residual_variance", "should be from 0 to the total")
    check(
        model.calibration if norm is None else 0 <= norm <= total and (norm > 0) == (rest > 0),
        "residual_norm",
        "does not go with the residual variance",
    )
    unit_length = np.abs(weights).max() <= 1 + 1e-6 and np.allclose(weights @ weights.T, np.eye(model.k), 0, 1e-6)
    check(unit_length, "components", "should be unit vectors at right angles")


def _check_calibration(model: Model) -> None:
    check(
        1 < model.effective_rows <= model.n_samples * (1 + 1e-9) < 1e18, "effective_rows", "should be up to n_samples"
    )
    if (calibration := model.calibration) is not None:
        check(
            calibration.mean.shape == calibration.deviation.shape == (model.k,), "calibration", "is of the wrong size"
        )
        sizes = np.array([calibration.mean, calibration.deviation])
        check(
            calibration.rows > 1 and (sizes >= 0).all() and sizes.max() / 1e15 < model.total_variance,
            "calibration",
            "is out of range",
        )


def _check_summary(model: Model) -> None:
    if (summary := model.summary) is None:
        return
    d, fills = len(model.columns), model.preparation.missing == "mean"
    check(
        len(summary.parts) == 1 and [one.shape for one in summary.fillings] == [(d,)] * fills,
        "summary",
        "is of the wrong size",
    )
    (part,), width = summary.parts, d * (1 + fills)
    shapes = part.origin.shape, part.offset.shape, part.scatter.held.shape[1:]
    check(set(shapes) == {(width,)} and not summary.is_held, "summary", "is of the wrong size")
    check(
        part.count == model.n_samples and 0 < part.squared_weight < part.weight * part.weight,
        "summary",
        "is of other rows",
    )
    with np.errstate(all="ignore"):
        covariance = summary.covariance()  # a LinAlgError is a ValueError
        variances = covariance.variances / (1 if model.scale is None else model.scale**2)
        agrees = np.allclose(variances, model.column_variance, 1e-6, 0) and np.allclose(
            covariance.mean, model.mean, 1e-6, 0
        )
    check(agrees, "summary", "disagrees with the means and variances")
