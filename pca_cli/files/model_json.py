"""Saving and loading models as JSON files."""

from codecs import BOM_UTF8
from collections.abc import Iterator

import orjson

from pca_cli.core.model import Model
from pca_cli.errors import PcaError, UsageError
from pca_cli.files.model_checks import require_valid
from pca_cli.files.model_document import FORMAT, FORMAT_VERSION, model_from_document, model_to_document, to_serialisable
from pca_cli.files.model_migrations import migrate_to_current_format
from pca_cli.streams.output import open_output
from pca_cli.streams.sources import display_name, open_bytes

_PEEK_BYTES = 4096  # how much is read to see whether a file starts like JSON
_REMEDY = "Make a model with: pca fit DATA -o model.json"


def write_model(model: Model, path: str | None) -> None:
    """Write a calibrated model as JSON, to standard output if `path` is None."""
    with open_output(path) as write:
        for piece in json_pieces(model):
            write(piece)


def read_model(path: str) -> Model:
    """Read a model file of this release or an earlier one."""
    with open_bytes(path) as (_, content):
        start = content.read(_PEEK_BYTES).removeprefix(BOM_UTF8)
        may_be_json = start.lstrip().startswith(b"{")  # a large table, given by mistake, is not read whole
        text = start + content.read() if may_be_json else start
    return from_json(text, display_name(path))


def json_pieces(model: Model) -> Iterator[bytes]:
    """Yield the model's JSON in pieces, with one key on each line so that the file is easy to read and to diff."""
    for number, (key, value) in enumerate(model_to_document(model).items()):
        yield b'%b\n  "%b": ' % (b"," if number else b"{", key.encode())
        if getattr(value, "ndim", 0) == 2:  # a row at a time, since a matrix can take up gigabytes
            yield from ((b"," if i else b"[") + _dumps(row) for i, row in enumerate(value))
            yield b"]"
        else:
            yield _dumps(value)
    yield b"\n}\n"


def from_json(text: bytes, name: str) -> Model:
    """Parse the text of a model file of any supported version. `name` identifies the file in error messages."""
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise PcaError(f"{name} is not a model: it is not valid JSON ({error}). {_REMEDY}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise PcaError(f'{name} is not a model: its "format" is not "{FORMAT}". {_REMEDY}')
    version = document.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise PcaError(
            f"{name} has format version {version}, which is newer than this pca reads (version {FORMAT_VERSION}). "
            "Upgrade pca-cli."
        )
    try:
        require_valid(type(version) is int and version >= 1, "format_version", "should be a whole number from 1")
        return model_from_document(migrate_to_current_format(document))
    except (ValueError, UsageError) as error:
        raise PcaError(f"{name} is a damaged model: {str(error).rstrip('.')}. {_REMEDY}") from None


def _dumps(value: object) -> bytes:
    return orjson.dumps(value, default=to_serialisable, option=orjson.OPT_SERIALIZE_NUMPY)
