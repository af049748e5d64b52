"""Saving and loading models."""

from collections.abc import Iterator

import orjson

from pca_cli.core.model import Model
from pca_cli.errors import PcaError, UsageError
from pca_cli.files.model_checks import check
from pca_cli.files.model_document import FORMAT, FORMAT_VERSION, as_builtin, document_of, model_of
from pca_cli.files.model_migrations import in_current_format
from pca_cli.streams.output import writing
from pca_cli.streams.sources import display_name, open_bytes

_REMEDY = "Make a model with: pca fit DATA -o model.json"


def write_model(model: Model, path: str | None) -> None:
    """Write a calibrated model as JSON, to standard output if `path` is None."""
    with writing(path) as write:
        for piece in json_pieces(model):
            write(piece)


def read_model(path: str) -> Model:
    """Read a model file of this release or an earlier one."""
    with open_bytes(path) as (_, content):
        start = content.read(4096).removeprefix(b"\xef\xbb\xbf")
        may_be_json = start.lstrip().startswith(b"{")  # or it could be a large table, given by mistake
        text = start + content.read() if may_be_json else start
    return from_json(text, display_name(path))


def json_pieces(model: Model) -> Iterator[bytes]:
    """A key to a line: short enough to read, and kind to diff."""
    for number, (key, value) in enumerate(document_of(model).items()):
        yield b'%b\n  "%b": ' % (b"," if number else b"{", key.encode())
        if getattr(value, "ndim", 0) == 2:  # a row at a time, since a matrix can take up gigabytes
            yield from ((b"," if i else b"[") + _dumps(row) for i, row in enumerate(value))
            yield b"]"
        else:
            yield _dumps(value)
    yield b"\n}\n"


def from_json(text: bytes, name: str) -> Model:
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise PcaError(f"{name} is not a model: it is not valid JSON ({error}). {_REMEDY}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise PcaError(f'{name} is not a model: its "format" is not "{FORMAT}". {_REMEDY}')
    version = document.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        newer = f"{version}, which is newer than this pca reads (version {FORMAT_VERSION})"
        raise PcaError(f"{name} has format version {newer}. Upgrade pca-cli.")
    try:
        check(type(version) is int and version >= 1, "format_version", "should be a whole number from 1")
        return model_of(in_current_format(document))
    except (ValueError, UsageError) as error:
        raise PcaError(f"{name} is a damaged model: {str(error).rstrip('.')}. {_REMEDY}") from None


def _dumps(value: object) -> bytes:
    return orjson.dumps(value, default=as_builtin, option=orjson.OPT_SERIALIZE_NUMPY)
