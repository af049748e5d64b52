"""R's .rds and .RData files, through rdata. A table is a data frame or a matrix, which may stand in a list."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pca_cli.running.libraries import optional_library
from pca_cli.running.machine import require_memory
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.frames import frame_table
from pca_cli.tables.formats.memory import array_table
from pca_cli.tables.names import Sheets
from pca_cli.tables.schema import Declared
from pca_cli.tables.table import FileTable
from pca_cli.values import Value

GROWTH = 6  # the memory that a byte of the file takes on its way in
Attributes = Mapping[str, Any]


class _Labelled(Value):
    """A column that haven has read from SPSS or Stata."""

    values: Any
    declared: Declared


class _Frame(Value):
    frame: pd.DataFrame
    declared: dict[str, Declared]


def sheet_names(source: Source) -> Sheets:
    return Sheets(list(_tables(source)))


def open_table(opening: Opening) -> FileTable:
    tables = _tables(opening.source)
    name = opening.only_table(list(tables))
    table = tables[name]
    description = f"R's object {name}" if name else "an R object"
    if isinstance(table, _Frame):
        return frame_table(table.frame, opening.origin, opening.reading, description, table.declared)
    if isinstance(table, np.ndarray):
        return array_table(_with_nan(table), opening.origin, opening.reading)
    return frame_table(_matrix_frame(table), opening.origin, opening.reading, description)


def _tables(source: Source) -> dict[str, Any]:
    rdata = optional_library("rdata", "Reading R's files", "stats")
    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, **_CONSTRUCTORS}
    constructors.pop("ts")  # a time series is then its matrix
    with source.seekable() as stream, reading_errors(source.name), warnings.catch_warnings(action="ignore"):
        require_memory(GROWTH * stream.seek(0, 2), f"Reading {source.name}", "Save it as CSV or Parquet.")
        stream.seek(0)
        parsed = rdata.parser.parse_data(stream.read())
        objects = rdata.conversion.convert(parsed, constructors, default_encoding=source.encoding)
    return dict(_tables_in(objects, ""))


def _tables_in(thing: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(thing, _Frame) or (getattr(thing, "ndim", 0) == 2 and thing.dtype.kind in "biuf"):
        yield name, thing
    elif isinstance(thing, dict | list):
        members = thing.items() if isinstance(thing, dict) else enumerate(thing, 1)
        for key, member in members:
            yield from _tables_in(member, f"{name}${key}" if name else str(key))


def _with_nan(values: Any) -> Any:
    """rdata masks the NA of whole numbers and of truth values."""
    if not np.ma.isMaskedArray(values):
        return values
    return np.ma.filled(values.astype(object if values.dtype.kind == "b" else np.float64), np.nan)


def _matrix_frame(matrix: Any) -> pd.DataFrame:
    """From an xarray, which has the matrix's row and column names."""
    rows, columns = (matrix.coords[axis].to_numpy() if axis in matrix.coords else None for axis in matrix.dims)
    names = [f"x{j + 1}" for j in range(matrix.shape[1])] if columns is None else columns
    return pd.DataFrame(matrix.to_numpy(), index=rows, columns=names)


def _data_frame(columns: Mapping[str, Any], attributes: Attributes) -> _Frame:
    """A column that is itself a matrix, as spectra often are, gives a column for each of its own."""
    flat: dict[str, Any] = {}
    declared = {}
    for name, column in columns.items():
        if isinstance(column, _Labelled):
            declared[name] = column.declared
            column = column.values
        if isinstance(column, _Frame):
            flat |= {f"{name}.{inner}": values.array for inner, values in column.frame.items()}
        elif getattr(column, "ndim", 1) == 2:
            inner = pd.DataFrame(_with_nan(column)).rename(columns=lambda j: j + 1)
            inner = inner if isinstance(column, np.ndarray) else _matrix_frame(column)
            flat |= {f"{name}.{label}": values.array for label, values in inner.items()}
        else:
            flat[name] = _with_nan(column.to_numpy() if hasattr(column, "coords") else column)
    frame = pd.DataFrame(flat)
    row_names = attributes["row.names"]
    if not np.ma.is_masked(row_names) and not np.array_equal(row_names, np.arange(1, len(frame) + 1)):
        frame.index = pd.Index(row_names)
    return _Frame(frame, declared)


def _since_1970(unit: Any) -> Callable[[Any, Attributes], Any]:
    return lambda values, attributes: pd.to_datetime(np.asarray(_with_nan(values), np.float64), unit=unit).array


def _long_integers(values: Any, attributes: Attributes) -> Any:
    """bit64 keeps them in the bits of doubles."""
    integers = np.asarray(values, np.float64).view(np.int64)
    return pd.arrays.IntegerArray(integers, mask=integers == np.iinfo(np.int64).min)


def _labelled(values: Any, attributes: Attributes) -> _Labelled:
    values = _with_nan(values)
    is_missing = np.isin(values, attributes.get("na_values", []))
    if "na_range" in attributes:
        low, high = attributes["na_range"]
        is_missing |= (values >= low) & (values <= high)
    codes: Any = attributes.get("labels", ())
    pairs = (
        zip(codes.to_numpy().tolist(), codes[codes.dims[0]].to_numpy(), strict=True) if hasattr(codes, "dims") else ()
    )
    declared = Declared(
        label="".join(attributes.get("label", ())), value_labels={as_text(code): str(label) for code, label in pairs}
    )
    return _Labelled(pd.Series(values).mask(is_missing).array, declared)


_CONSTRUCTORS = {
    "data.frame": _data_frame,
    "Date": _since_1970("D"),
    "POSIXct": _since_1970("s"),
    "integer64": _long_integers,
    "haven_labelled": _labelled,
}
