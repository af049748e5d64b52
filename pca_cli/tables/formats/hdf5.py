"""AnnData's .h5ad, and 10x Genomics' .h5. An .h5ad that is stored by rows is read a range at a time."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from scipy import sparse

from pca_cli.errors import PcaError
from pca_cli.running.libraries import optional_library
from pca_cli.streams.sources import Source
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.sparse import Annotation, Annotations, SparseRows, SparseTable, checked, require_room
from pca_cli.tables.formats.sparse_files import ten_x_table
from pca_cli.tables.names import Sheets

_OF_10X = {
    "id": ("features/id", "genes"),
    "symbol": ("features/name", "gene_names"),
    "type": ("features/feature_type",),
}


def sheet_names(source: Source) -> Sheets:
    with _opened(_place(source), source.name) as file:
        return Sheets(list(_matrices(file)))


def open_table(opening: Opening) -> SparseTable:
    name = opening.source.name
    place = _place(opening.source)
    with _opened(place, name) as file:
        matrices = _matrices(file)
        if not matrices:
            raise PcaError(
                f"{name} is HDF5 or NetCDF-4, and pca reads only AnnData's and 10x Genomics' kinds. "
                "Save its table as CSV or Parquet, for example with pandas or xarray."
            )
        sheet = opening.sheet or ("X" if "X" in matrices else opening.only_table(list(matrices), "matrices"))
        key = matrices[sheet]
        if "obs" not in file:
            return _ten_x(file[key], opening)
        rows = _rows(file[key], place, name)
        cells = _annotations(file["obs"], "barcode")
        genes = _annotations(file["raw/var" if key == "raw/X" else "var"], "id")
    others = "".join(f", not {other}" for other in matrices if other != sheet)
    table = SparseTable(rows, opening.origin, opening.reading, f"the matrix {sheet} of AnnData{others}", cells, genes)
    table.may_be_normalised = True
    return table


def _place(source: Source) -> str | bytes:
    """The path, or the bytes of a pipe or a compressed file."""
    if source.is_plain_file:
        return os.path.abspath(source.path)  # a worker may be in another folder
    with source.seekable() as stream:
        return stream.read()


@contextmanager
def _opened(place: str | bytes, name: str) -> Iterator[Any]:
    h5py = optional_library("h5py", f"Reading {name}", "hdf5")
    try:
        with h5py.File(place if isinstance(place, str) else io.BytesIO(place), "r") as file:
            yield file
    except (OSError, KeyError, ValueError, IndexError, TypeError, AttributeError) as error:
        raise PcaError(f"{name} is damaged, or from before AnnData 0.7: {error}. Write it again.") from None


def _matrices(file: Any) -> dict[str, str]:
    """Their keys, by the names that --sheet takes."""
    if "obs" not in file:
        return {
            key: key for key, group in file.items() if hasattr(group, "keys") and {"barcodes", "indptr"} <= set(group)
        }
    keys = {"X": "X", **{layer: f"layers/{layer}" for layer in file.get("layers", ())}, "raw": "raw/X"}
    return {sheet: key for sheet, key in keys.items() if key in file}


def _rows(stored: Any, place: str | bytes, name: str) -> SparseRows:
    is_dense = hasattr(stored, "shape")
    shape = tuple(map(int, stored.shape if is_dense else stored.attrs["shape"]))
    require_room(shape, 0, name)
    entries = stored.size if is_dense else stored["data"].size
    if is_dense or stored.attrs["encoding-type"] in ("csr_matrix", b"csr_matrix"):
        return SparseRows(
            (shape[0], shape[1]), entries, partial(_read_range, place, name, stored.name), isinstance(place, str)
        )
    return SparseRows.held(_compressed(sparse.csc_array, stored, shape, name), name)


def _read_range(place: str | bytes, name: str, key: str, start: int, stop: int) -> Any:
    with _opened(place, name) as file:
        stored = file[key]
        if hasattr(stored, "shape"):
            return checked(sparse.csr_array(stored[start:stop]), name)
        borders = stored["indptr"][start : stop + 1]
        entries = slice(borders[0], borders[-1])
        parts = (stored["data"][entries], stored["indices"][entries], borders - borders[0])
        rows = sparse.csr_array(parts, shape=(stop - start, int(stored.attrs["shape"][1])))
    return checked(rows, name)


def _compressed(kind: Any, stored: Any, shape: tuple[int, ...], name: str) -> Any:
    require_room(shape, stored["data"].size, name)
    return kind((stored["data"][:], stored["indices"][:], stored["indptr"][:]), shape=shape)


def _ten_x(group: Any, opening: Opening) -> SparseTable:
    genes, cells = map(int, group["shape"][:])
    features = {column: _values(group[key]) for column, keys in _OF_10X.items() for key in keys if key in group}
    matrix = _compressed(sparse.csr_array, group, (cells, genes), opening.origin.name)
    return ten_x_table(matrix, _values(group["barcodes"]), features, opening)


def _annotations(frame: Any, id_name: str) -> Annotations:
    index = frame.attrs["_index"]
    columns = {id_name if index == "_index" else index: _annotation(frame[index])}
    for name in frame.attrs.get("column-order", ()):
        columns.setdefault(name, _annotation(frame[name], frame.get(f"__categories/{name}")))
    return columns


def _annotation(stored: Any, old_categories: Any = None) -> Annotation:
    """AnnData 0.7 kept a column's categories apart from its codes."""
    is_array = hasattr(stored, "shape") and old_categories is None
    if is_array and stored.dtype.kind in "OS":
        return Annotation.of_texts(_values(stored))
    import pandas as pd

    from pca_cli.tables.cells.pandas_cells import PandasCells
    from pca_cli.tables.formats.frames import declared_by_dtype

    array: Any
    if is_array:
        array = pd.Series(stored[:]).array
    elif old_categories is not None:
        array = pd.Categorical.from_codes(stored[:], _values(old_categories))
    elif "codes" in stored:
        is_ordered = bool(stored.attrs.get("ordered"))
        array = pd.Categorical.from_codes(stored["codes"][:], _values(stored["categories"]), is_ordered)
    else:
        array = pd.Series(pd.array(_values(stored["values"]))).mask(stored["mask"][:]).array
    cells = PandasCells.of(array, PLAIN)
    return Annotation(cells, declared_by_dtype(cells))


def _values(stored: Any) -> Any:
    """A list of strings, or an array of numbers."""
    values = (stored if hasattr(stored, "shape") else stored["values"])[:]
    return [value.decode(errors="replace") for value in values.tolist()] if values.dtype.kind in "OS" else values
