"""The model file. docs/model.md describes the format."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import orjson

from pca_cli.core.arrays import Vector
from pca_cli.core.model import Model
from pca_cli.core.steps.step import Step
from pca_cli.errors import PcaError, UsageError
from pca_cli.files.json_values import check, value_of
from pca_cli.files.model_checks import check_model
from pca_cli.streams.output import writing
from pca_cli.streams.sources import display_name, open_bytes
from pca_cli.values import Value, asdict

FORMAT = "pca-cli/model"
FORMAT_VERSION = 2

Document = dict[str, Any]


def save_model(model: Model, path: str | os.PathLike[str] | None) -> None:
    """Write to `path`, or to standard output if it is None."""
    with writing(None if path is None else os.fspath(path)) as write:
        for piece in json_pieces(model):
            write(piece)


def load_model(path: str | os.PathLike[str]) -> Model:
    with open_bytes(os.fspath(path)) as (_, content):
        start = content.read(4096).removeprefix(b"\xef\xbb\xbf")
        text = start + content.read() if start.lstrip().startswith(b"{") else start
    return from_json(text, display_name(os.fspath(path)))


def json_pieces(model: Model) -> Iterator[bytes]:
    """A key to a line: short enough to read, and kind to diff."""
    document = {"format": FORMAT, "format_version": FORMAT_VERSION} | _plain(model) | _derived(model)
    climb = _plain(document.pop("convergence"))
    document["solver"] = _plain(climb.pop("solver")) | climb
    dumps = partial(orjson.dumps, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY)
    for number, (key, value) in enumerate(document.items()):
        yield b'%b\n  "%b": ' % (b"," if number else b"{", key.encode())
        if getattr(value, "ndim", 0) == 2:  # a row at a time, since a matrix can take up gigabytes
            yield from ((b"," if i else b"[") + dumps(row) for i, row in enumerate(value))
            yield b"]"
        else:
            yield dumps(value)
    yield b"\n}\n"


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
            newer = f"{version}, which is newer than this pca reads (version {FORMAT_VERSION})"
            raise PcaError(f"{name} has format version {newer}. Upgrade pca-cli.")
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
    k = len(value_of(document, "explained_variance", list))
    steps = [{"name": "log1p"}] if value_of(old, "log1p", bool) else []
    return document | {
        "preparation": old | {"inputs": document.get("columns"), "steps": steps, "categories": [], "row_weights": None},
        "conventions": old | {"units": None, "below_limit": None, "accepted": [], "nameless_width": None},
        "target": {"k": k, "variance": None, "found": None, "curve": []},
        "effective_rows": document.get("n_samples"),
        "solver": value_of(document, "solver", dict) | {"max_iter": None},
        **dict.fromkeys(["calibration", "outsiders", "summary", "rotation"]),
    }


def _model(document: Document) -> Model:
    solver = value_of(document, "solver", dict)
    model: Model = value_of({"model": document | {"convergence": solver | {"solver": solver}}}, "model", Model)
    check_model(model)
    for key, derived in _derived(model).items():
        stored = value_of(document, key, Vector)
        agrees = stored.shape == np.shape(derived) and np.allclose(stored, derived, rtol=1e-6, atol=0)
        check(agrees, key, "disagrees with the variances")
    return model
