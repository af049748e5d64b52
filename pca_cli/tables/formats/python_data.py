"""The reader for Python objects: a pandas or polars frame, a Series, an AnnData, an array or a sparse matrix."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.settings.checks import require
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Origin
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.formats.memory import array_table
from pca_cli.tables.table import FileTable
from pca_cli.values import replace
from pca_cli.wording import counted, listed, option

_SEQUENCES = (list, tuple, range)


def python_table(data: Any, reading: ReadSettings, expected: Expected) -> FileTable:
    """Return a Python object as a table. `data` must be the result of `snapshot`."""
    if _is_anndata_copy(data):
        anndata_table: FileTable = data.table(reading)
        return anndata_table
    if hasattr(data, "tocsr"):
        from pca_cli.tables.formats.sparse import Annotation, SparseRows, SparseTable

        names = _column_names(data, reading, expected)
        rows = SparseRows.from_matrix(data, "the matrix")
        column_annotations = {"id": Annotation.of_texts(names)} if names else None
        return SparseTable(rows, Origin("the matrix", 0), reading, "sparse", None, column_annotations)
    frame = as_frame(data, expected.names)
    if frame is not None:
        from pca_cli.tables.formats.frames import frame_table

        expects_comma = expected.conventions.decimal_comma
        return frame_table(frame, Origin("the frame", 0), reading, "in memory", expects_comma=expects_comma)
    if _is_rectangular(data):
        is_row = bool(expected.names) and np.ndim(data) == 1
        array = _as_array(data, is_row)
    else:
        array = np.empty(0)  # array_table refuses this shape
    table = array_table(array, Origin("the array", 0), reading, _column_names(array, reading, expected))
    table.schema = replace(table.schema, is_all_measurements=True)
    return table


def snapshot(data: Any, expected_names: Sequence[str], sheets: Sequence[str]) -> Any:
    """Check the type of `data`, and return it in a form that the caller's later changes cannot affect.

    A bare array, list or sparse matrix is the exception: it is returned without being copied.
    """
    if _is_anndata_copy(data):
        return data
    if _is_anndata(data):
        from pca_cli.tables.formats.anndata_object import AnnDataCopy

        return AnnDataCopy.of(data, sheets)
    if isinstance(data, (*_SEQUENCES, dict)):
        _require_known_items(data.values() if isinstance(data, dict) else data)
    frame = as_frame(data, expected_names)
    if frame is None and not (isinstance(data, _SEQUENCES) or _is_array(data) or hasattr(data, "tocsr")):
        raise PcaError(
            f"Cannot read an object of type {type(data).__name__}. "
            "Give a path, a DataFrame, an array, a SciPy sparse matrix or an AnnData."
        )
    require(not sheets, f"{option('sheet')} chooses among tables, and data holds only one.")
    return data if frame is None else frame.copy(deep=False)  # This costs nothing, since pandas copies on write.


def is_one_row(data: Any) -> bool:
    """Return True if `data` is a Series, or a 1-D array or list. Call this only after the data has been read."""
    return (isinstance(data, _SEQUENCES) or hasattr(data, "ndim")) and np.ndim(data) == 1


def _is_anndata(data: Any) -> bool:
    """Recognise an AnnData by its attributes. A DataFrame is ruled out, since it may have var, X and obs too."""
    return not hasattr(data, "iloc") and all(hasattr(data, name) for name in ("obs", "var", "X"))


def _is_anndata_copy(data: Any) -> bool:
    """Recognise an AnnDataCopy without importing its class, which would load pandas and SciPy for every array."""
    return type(data).__module__ == f"{__package__}.anndata_object"


def _is_array(data: Any) -> bool:
    return hasattr(data, "__array__") and hasattr(data, "shape")


def _require_known_items(items: Iterable[Any]) -> None:
    """Raise if a list or dict holds a container of an unknown kind.

    NumPy would descend into any container in a list. The items of an AnnData are AnnData too, so it would never stop.
    """
    for item in items:
        if isinstance(item, _SEQUENCES):
            if not {float, int, str}.issuperset(map(type, item)):
                _require_known_items(item)
        elif hasattr(item, "__len__") and not (isinstance(item, str | bytes | dict) or hasattr(item, "__array__")):
            raise PcaError(
                f"Cannot read a list or dict that holds an object of type {type(item).__name__}. "
                "Give one table, or join the tables first."
            )


def as_frame(data: Any, expected_names: Sequence[str] = ()) -> Any:
    """Return `data` as a pandas DataFrame, or None if it has no column names."""
    library = type(data).__module__.partition(".")[0]
    if hasattr(data, "iloc") and data.ndim == 1:  # a Series is one row
        has_names = data.index.dtype.kind == "O" or not set(map(str, data.index)).isdisjoint(expected_names)
        return data.to_frame().T.infer_objects() if has_names else None
    if hasattr(data, "iloc"):
        return data
    if library == "pyarrow" and hasattr(data, "column_names"):
        return data.to_pandas()
    is_polars = library == "polars" and hasattr(data, "iter_columns")
    is_records = isinstance(data, np.ndarray) and data.dtype.names is not None
    if not (is_polars or is_records or isinstance(data, dict)):
        return None
    import pandas as pd

    if is_polars:
        return pd.DataFrame({column.name: _from_polars(column) for column in data.iter_columns()})
    try:
        return pd.DataFrame(data)
    except ValueError as error:
        raise PcaError(f"The data is not a table ({error}). Give each column a list of the same length.") from None


def _from_polars(column: Any) -> Any:
    import pandas as pd

    if column.dtype.base_type().__name__ in ("Categorical", "Enum"):
        return pd.Categorical(column.to_numpy())
    if column.dtype.is_integer() and column.null_count():  # NumPy would make floats of them, and round long ids
        return pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    zone = getattr(column.dtype, "time_zone", None)
    return pd.DatetimeIndex(column.to_numpy(), tz="UTC").tz_convert(zone).array if zone else column.to_numpy()


def _is_rectangular(data: Any) -> bool:
    """Return True if all the rows have the same length."""
    try:
        np.shape(data)
    except ValueError:
        return False
    return True


def _as_array(data: Any, is_row: bool) -> Any:
    """Convert `data` to an array in which masked values are NaN. With `is_row`, 1-D data becomes one row."""
    array = np.ma.filled(data.astype(np.float64), np.nan) if np.ma.isMaskedArray(data) else np.asarray(data)
    if array.dtype.kind == "O" and array.ndim:
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise PcaError(f"The array should hold numbers only: {error}. For text, give a DataFrame.") from None
    return array[None] if is_row else array


def _column_names(array: Any, reading: ReadSettings, expected: Expected) -> Sequence[str]:
    """Return the model's column names for an array that has those columns in order, and otherwise no names.

    An array as wide as the unnamed table that the model was fitted to gets no names, so that it is read in the same
    way.
    """
    names = expected.names
    if not names or array.ndim != 2 or reading.transpose or array.shape[1] == expected.conventions.nameless_width:
        return ()
    if array.shape[1] == len(names):
        return names
    if expected.conventions.transpose or expected.conventions.nameless_width:
        return ()
    raise PcaError(
        f"The array has {counted(array.shape[1], 'column')}, where the model reads {len(names):,}: {listed(names)}. "
        "Pass those columns in that order, or pass a DataFrame with named columns."
    )
