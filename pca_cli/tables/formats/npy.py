"""The reader for NumPy's .npy files. Nothing is ever unpickled, so an array of objects is refused."""

from math import prod
from typing import IO, Any, BinaryIO

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.streams.sources import reading_errors
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.limits import require_allowed_width
from pca_cli.tables.formats.memory import array_table
from pca_cli.tables.table import FileTable


def open_table(opening: Opening) -> FileTable:
    source = opening.source
    with source.seekable() as stream, reading_errors(source.name):
        _check_header(stream, source.name, opening.reading.transpose)
        if not source.is_plain_file:
            require_memory(stream.seek(0, 2), f"Reading {source.name}", "Unpack it, so that it can be streamed.")
        stream.seek(0)
        array = np.load(source.path, mmap_mode="r") if source.is_plain_file else np.load(stream)
    if not (array.dtype.names and array.ndim == 1):
        return array_table(array, opening.origin, opening.reading)
    import pandas as pd

    from pca_cli.tables.formats.frames import frame_table

    frame = pd.DataFrame(_structured_columns(array, source.name))
    return frame_table(frame, opening.origin, opening.reading, "an array with named fields")


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Read an .npy header from the stream, and return the array's shape and dtype."""
    major, _ = np.lib.format.read_magic(stream)
    read = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(stream)
    return shape, dtype


def _check_header(stream: BinaryIO, file: str, is_transposed: bool) -> None:
    """Refuse an array that holds objects, or is truncated, empty or too wide.

    This comes before loading, because NumPy allocates the declared shape before it reads any values.
    """
    shape, dtype = read_header(stream)
    if dtype.hasobject:
        raise PcaError(
            f"{file} holds Python objects, which pca does not unpickle. Save the numbers with array.astype(float)."
        )
    declared = prod(shape) * dtype.itemsize
    start = stream.tell()
    stored = stream.seek(0, 2) - start
    if declared > stored:
        raise PcaError(
            f"{file} is damaged or cut short: its shape {shape} needs {declared:,} bytes, and it holds {stored:,}. "
            "Write or download it again."
        )
    if not declared:
        raise PcaError(f"{file} has shape {shape} and holds no values. PCA needs rows and columns of numbers.")
    if len(shape) == 2:
        require_allowed_width(shape[0 if is_transposed else 1], file)


def _structured_columns(records: Any, file: str) -> dict[str, Any]:
    """Return the columns of a structured array by name. A field with several values gives a column for each."""
    columns = {}
    for name in records.dtype.names:
        field = records[name]
        if field.dtype.kind in "Vc":
            raise PcaError(
                f"{file}: the field {name} is nested or complex. Save only real numbers or text in each field."
            )
        field = np.char.decode(field, errors="replace") if field.dtype.kind == "S" else field
        field = field.astype(field.dtype.newbyteorder("="))
        if field.ndim == 1:
            columns[name] = field
        else:
            flat = field.reshape(len(field), -1)
            columns |= {f"{name}_{j + 1}": flat[:, j] for j in range(flat.shape[1])}
    return columns
