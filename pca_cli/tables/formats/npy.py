"""NumPy's own file. It is never unpickled, so an array of objects is refused."""

from typing import Any

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.streams.sources import reading_errors
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.memory import array_table
from pca_cli.tables.table import FileTable


def open_table(opening: Opening) -> FileTable:
    source = opening.source
    with source.seekable() as stream, reading_errors(source.name):
        array = np.load(source.path, mmap_mode="r") if source.is_plain_file else np.load(stream)
    if not (array.dtype.names and array.ndim == 1):
        return array_table(array, opening.origin, opening.reading)
    import pandas as pd

    from pca_cli.tables.formats.frames import frame_table

    frame = pd.DataFrame(_fields(array, source.name))
    return frame_table(frame, opening.origin, opening.reading, "an array with named fields")


def _fields(records: Any, file: str) -> dict[str, Any]:
    """A field that holds several values gives a column for each."""
    columns = {}
    for name in records.dtype.names:
        field = records[name]
        if field.dtype.kind in "Vc":
            raise PcaError(f"{file}: the field {name} is nested or complex. Save one real number or text in each.")
        field = np.char.decode(field, errors="replace") if field.dtype.kind == "S" else field
        field = field.astype(field.dtype.newbyteorder("="))
        if field.ndim == 1:
            columns[name] = field
        else:
            flat = field.reshape(len(field), -1)
            columns |= {f"{name}_{j + 1}": flat[:, j] for j in range(flat.shape[1])}
    return columns
