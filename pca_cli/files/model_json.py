"""The model file. docs/model.md describes the format."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

import numpy as np
import orjson

from pca_cli.core.arrays import Matrix
from pca_cli.core.model import Convergence, Model, Preparation
from pca_cli.errors import PcaError, UsageError
from pca_cli.files.output import writing
from pca_cli.files.sources import display_name, open_bytes
from pca_cli.settings import MissingPolicy, Solver, SolverName

FORMAT = "pca-cli/model"
FORMAT_VERSION = 1

Value = TypeVar("Value")


def save_model(model: Model, path: str | None) -> None:
    """Write to `path`, or to standard output if it is None."""
    with writing(path) as write:
        write(to_json(model))


def load_model(path: str) -> Model:
    with open_bytes(path) as (_, content):
        start = content.read(4096).removeprefix(b"\xef\xbb\xbf")
        text = start + content.read() if start.lstrip().startswith(b"{") else start
    return from_json(text, display_name(path))


def to_json(model: Model) -> bytes:
    solver, preparation = model.convergence.solver, model.preparation
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "n_samples": model.n_samples,
        "columns": model.columns,
        "mean": model.mean,
        "scale": model.scale,
        "components": np.ascontiguousarray(model.components),
        "explained_variance": model.explained_variance,
        "explained_variance_ratio": model.shares,
        "total_variance": model.total_variance,
        "column_variance": model.column_variance,
        "residual_variance": model.residual_variance,
        "residual_norm": model.residual_norm,
        "preparation": preparation,
        "solver": {
            "name": solver.name,
            "iterations": model.convergence.iterations,
            "residuals": model.convergence.residuals,
            "eta": solver.eta,
            "tol": solver.tol,
            "seed": solver.seed,
        },
    }
    # A key to a line: short enough to read, and kind to diff.
    lines = (
        b'  "%b": %b' % (key.encode(), orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))
        for key, value in document.items()
    )
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def from_json(text: bytes, name: str) -> Model:
    remedy = "Make a model with: pca fit DATA -o model.json"
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise PcaError(f"{name} is not a model: it is not valid JSON ({error}). {remedy}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise PcaError(f'{name} is not a model: its "format" is not "{FORMAT}". {remedy}')
    try:
        version = _typed(document, "format_version", int)
        if version > FORMAT_VERSION:
            raise PcaError(
                f"{name} has format version {version}, which is newer than this pca reads "
                f"(version {FORMAT_VERSION}). Upgrade pca-cli."
            )
        _check(version >= 1, "format_version", "is below 1")
        return _model(document)
    except (ValueError, UsageError) as error:
        raise PcaError(f"{name} is a damaged model: {str(error).rstrip('.')}. {remedy}") from None


def _model(document: Mapping[str, Any]) -> Model:
    columns = _texts(document, "columns")
    d, k = len(columns), len(_typed(document, "explained_variance", list))
    _check(d >= 2 and len(set(columns)) == d, "columns", "should be two or more different names")
    _check(1 <= k <= d, "explained_variance", f"should hold 1 to {d} numbers")
    model = Model(
        columns=columns,
        n_samples=_typed(document, "n_samples", int),
        mean=_numbers(document, "mean", d),
        scale=None if document.get("scale", ()) is None else _numbers(document, "scale", d),
        column_variance=_numbers(document, "column_variance", d),
        components=_numbers(document, "components", k, d),
        explained_variance=_numbers(document, "explained_variance", k),
        residual_variance=float(_numbers(document, "residual_variance")),
        residual_norm=float(_numbers(document, "residual_norm")),
        preparation=_preparation(_typed(document, "preparation", dict)),
        convergence=_convergence(_typed(document, "solver", dict), k),
    )
    variances, weights, rest = model.explained_variance, model.components, model.residual_variance
    _check(model.n_samples > k, "n_samples", "is too small for the components")
    _check(model.scale is None or (model.scale > 0).all(), "scale", "should be above 0")
    _check((model.column_variance >= 0).all(), "column_variance", "should not be negative")
    _check(
        (variances > 0).all() and (np.diff(variances) <= 0).all(), "explained_variance", "should be positive and fall"
    )
    _check(variances.sum() <= model.total_variance * (1 + 1e-6), "explained_variance", "exceeds the total")
    _check(
        min(rest, model.residual_norm) > 0 or rest == model.residual_norm == 0,
        "residual_variance",
        "does not go with its norm",
    )
    unit_length = np.abs(weights).max() <= 1 + 1e-6 and np.allclose(weights @ weights.T, np.eye(k), rtol=0, atol=1e-6)
    _check(unit_length, "components", "should be unit vectors at right angles")
    for key, derived in (("total_variance", model.total_variance), ("explained_variance_ratio", model.shares)):
        stored = _numbers(document, key, *np.shape(derived))
        _check(np.allclose(stored, derived, rtol=1e-6, atol=0), key, "disagrees with the variances")
    return model


def _preparation(section: Mapping[str, Any]) -> Preparation:
    _check(section.get("missing") in get_args(MissingPolicy), "missing", "is not a known policy")
    return Preparation(
        missing=section["missing"],
        na=_texts(section, "na"),
        log1p=_typed(section, "log1p", bool),
        transpose=_typed(section, "transpose", bool),
        below_top=_texts(section, "below_top"),
        decimal_comma=_typed(section, "decimal_comma", bool),
    )


def _convergence(section: Mapping[str, Any], k: int) -> Convergence:
    _check(section.get("name") in get_args(SolverName), "name", "is not a known solver")
    eta = None if section.get("eta") is None else float(_numbers(section, "eta"))
    solver = Solver(section["name"], eta, None, float(_numbers(section, "tol")), _typed(section, "seed", int))
    iterations = tuple(map(int, _numbers(section, "iterations", k)))
    return Convergence(solver, iterations, tuple(_numbers(section, "residuals", k).tolist()))


def _typed(section: Mapping[str, Any], key: str, kind: type[Value]) -> Value:
    value = section.get(key)
    if type(value) is not kind:
        raise ValueError(f'"{key}" is missing or of the wrong type')
    return value


def _texts(section: Mapping[str, Any], key: str) -> tuple[str, ...]:
    texts = tuple(_typed(section, key, list))
    _check(all(isinstance(text, str) for text in texts), key, "should hold text")
    return texts


def _numbers(section: Mapping[str, Any], key: str, *shape: int) -> Matrix:
    cells = np.array(section.get(key), dtype=object)
    sound = cells.shape == shape and set(map(type, cells.flat)) <= {int, float}
    _check(sound, key, f"should be {' × '.join(map(str, shape))} numbers" if shape else "should be a number")
    return cells.astype(np.float64)


def _check(holds: object, key: str, complaint: str) -> None:
    if not holds:
        raise ValueError(f'"{key}" {complaint}')
