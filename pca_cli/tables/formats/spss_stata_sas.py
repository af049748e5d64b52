"""The reader for SPSS, Stata and SAS data files, which uses pyreadstat.

Values that a file declares to be missing are read as missing values.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import pandas as pd

from pca_cli.errors import PcaError
from pca_cli.running.libraries import optional_library
from pca_cli.running.machine import require_memory
from pca_cli.streams.sources import reading_errors
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.frames import frame_table, mask_missing_labels
from pca_cli.tables.formats.limits import require_plausible_cells
from pca_cli.tables.formats.stats_dates import DateEncoding, date_format
from pca_cli.tables.formats.stats_weights import spss_weight, stata_weight
from pca_cli.tables.schema import Declared
from pca_cli.tables.table import FileTable
from pca_cli.values import replace
from pca_cli.wording import option

MEMORY_PER_CELL = 40  # the memory that a cell needs while it is being read
TRANSPORT_RECORD_BYTES = 80  # a SAS transport file is made of records of this length
NUMBER_BYTES = 8  # used to estimate the cells of a file that does not state its number of rows


def open_table(opening: Opening) -> FileTable:
    source = opening.source
    package, read = _choose_reader(source.start)
    encoding = {} if source.is_utf8 else {"encoding": opening.reading.encoding}
    with (
        source.seekable() as stream,
        reading_errors(source.name),
        _encoding_errors(source.name),
        warnings.catch_warnings(action="ignore"),
    ):
        _, metadata = read(stream, metadataonly=True, **encoding)
        _check_header(source.name, package, metadata, size=stream.seek(0, 2))
        stream.seek(0)
        frame, metadata = read(stream, disable_datetime_conversion=True, **encoding)
        declared = {name: _column_declaration(name, metadata) for name in frame.columns}
        weight = _weight_variable(package, stream, metadata)
    for name in frame.columns:
        if metadata.readstat_variable_types[name] != "string":
            _restore_dtype(frame, name, metadata)
            frame[name] = mask_missing_labels(frame[name], declared[name].value_labels, opening.reading.na)
            declared[name] = replace(declared[name], role=_convert_dates(frame, name, metadata, package))
    if weight in declared:
        declared[weight] = replace(declared[weight], role=Role.DECLARED_WEIGHTS)
    return frame_table(frame, opening.origin, opening.reading, package, declared)


def _choose_reader(start: bytes) -> tuple[str, Callable[..., Any]]:
    """Return the name of the format and pyreadstat's function for it, given the file's first bytes."""
    pyreadstat = optional_library("pyreadstat", "Reading SPSS, Stata and SAS files", "stats")
    if start.startswith(b"$FL"):
        return "SPSS", pyreadstat.read_sav
    if start.startswith(b"HEADER"):
        return "SAS transport", pyreadstat.read_xport
    if start.startswith(b"\0"):
        return "SAS", pyreadstat.read_sas7bdat
    return "Stata", pyreadstat.read_dta


@contextmanager
def _encoding_errors(name: str) -> Iterator[None]:
    """Turn a decoding error into advice on --encoding. A valid file may state the wrong encoding, or none."""
    try:
        yield
    except Exception as error:  # pyreadstat has one class for all its errors
        if isinstance(error, UnicodeError) or "requested encoding" in str(error) or "character set" in str(error):
            raise PcaError(
                f"Cannot read {name}: its text is not in the expected encoding. "
                f"Give the right one, such as {option('encoding', 'cp1252')}. If none works, the file is damaged."
            ) from None
        raise


def _check_header(name: str, package: str, metadata: Any, size: int) -> None:
    """Refuse the damage that pyreadstat misses, and check the size before pyreadstat allocates all the rows."""
    if package == "SAS transport" and size % TRANSPORT_RECORD_BYTES:  # such a file does not state its number of rows
        raise PcaError(f"Cannot read {name}: it is damaged or cut short, since its last record is incomplete.")
    if not all(isinstance(column, str) for column in metadata.column_names):
        raise PcaError(f"Cannot read {name}: it is damaged, since a variable has no name.")
    cells = (metadata.number_rows or 0) * metadata.number_columns or size // NUMBER_BYTES
    require_plausible_cells(cells, size, name)
    require_memory(MEMORY_PER_CELL * cells, f"Reading {name}", "Save it as CSV or Parquet, which are streamed.")


def _column_declaration(name: str, metadata: Any) -> Declared:
    """Return what the file declares about a column: whether it is text, its label and its value labels."""
    labels = metadata.variable_value_labels.get(name, {})
    return Declared(
        type="text" if metadata.readstat_variable_types[name] == "string" else None,
        label=metadata.column_names_to_labels.get(name) or "",
        value_labels={as_text(value): str(label) for value, label in labels.items()},
    )


def _weight_variable(package: str, stream: IO[bytes], metadata: Any) -> str | None:
    """Return the name of the weight variable that an SPSS or Stata file declares, if any."""
    numeric = [name for name in metadata.column_names if metadata.readstat_variable_types[name] != "string"]
    if package == "SPSS":
        return spss_weight(stream, numeric)
    return stata_weight(stream, numeric, metadata.number_columns) if package == "Stata" else None


def _restore_dtype(frame: pd.DataFrame, name: str, metadata: Any) -> None:
    """Give a numeric column the type that it has in the file."""
    if frame[name].dtype.kind == "O":  # pyreadstat returns Stata's integers as objects if any is missing
        frame[name] = pd.to_numeric(frame[name])
    if metadata.readstat_variable_types[name] == "float":  # a marker such as -999.9 must be compared as it was stored
        frame[name] = frame[name].astype(np.float32)


def _convert_dates(frame: pd.DataFrame, name: str, metadata: Any, package: str) -> Role | None:
    """Convert a column in place if it has a date format. If it must stay numeric, return the role to give it."""
    meaning = date_format(package, metadata.original_variable_types.get(name) or "")
    if not isinstance(meaning, DateEncoding):
        return meaning
    dates = meaning.read(frame[name].to_numpy(np.float64))
    if dates is None:
        return Role.ID
    frame[name] = dates
    return None
