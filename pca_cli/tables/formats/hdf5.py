"""AnnData's .h5ad, and 10x Genomics' .h5. An .h5ad that is stored by rows is read a range at a time."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from pca_cli.errors import PcaError
from pca_cli.running.libraries import optional_library
from pca_cli.streams.sources import Source
from pca_cli.tables.formats.anndata_layout import (
    anndata_table,
    annotation_names,
    description_of,
    matrix_keys,
    rows_of_dense,
    sheets_of,
    typed_annotation,
)
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.limits import require_allowed_width, require_plausible_size
from pca_cli.tables.formats.sparse import Annotation, Annotations, SparseRows, SparseTable, require_room
from pca_cli.tables.formats.sparse_files import ten_x_table
from pca_cli.tables.formats.sparse_parts import damaged, for_scipy, require_matching_parts, rows_between
from pca_cli.tables.names import Sheets
from pca_cli.wording import quoted

# Where 10x stores each column of the features: since Cell Ranger 3, and then in older files.
_TEN_X_FEATURE_KEYS = {
    "id": ("features/id", "genes"),
    "symbol": ("features/name", "gene_names"),
    "type": ("features/feature_type",),
}


def sheet_names(source: Source) -> Sheets:
    with _opened(_place(source), source.name) as file:
        return sheets_of(_matrices(file))


def open_table(opening: Opening) -> SparseTable:
    name = opening.source.name
    place = _place(opening.source)
    with _opened(place, name) as file:
        if hasattr(file.get("obs"), "shape"):
            raise PcaError(f"{name} is from before AnnData 0.7, which is not supported. Save it with a newer anndata.")
        matrices = _matrices(file)
        if not matrices:
            raise PcaError(
                f"{name} is HDF5 or NetCDF-4, and pca reads only AnnData's and 10x Genomics' kinds. "
                "Save its table as CSV or Parquet, for example with pandas or xarray."
            )
        sheet = opening.sheet or ("X" if "X" in matrices else opening.only_table(list(matrices), "matrices"))
        key = matrices.get(sheet, sheet)
        _require_readable(file[key], name)
        if "obs" not in file:
            return _ten_x(file[key], opening)
        of_genes = file["raw/var" if key == "raw/X" else "var"]
        _require_readable(file["obs"], name)
        _require_readable(of_genes, name)
        rows = _rows(file[key], place, name)
        if not opening.reading.transpose:
            require_allowed_width(rows.shape[1], name)
        cells = _annotations(file["obs"], "barcode", rows.shape[0], name)
        genes = _annotations(of_genes, "id", rows.shape[1], name)
    return anndata_table(rows, opening.origin, opening.reading, description_of(sheet, matrices), key, cells, genes)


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
    except (PcaError, MemoryError):
        raise
    except Exception as error:  # h5py has no class of its own, and damage can raise almost any other
        raise damaged(name, str(error)) from None


def _require_readable(stored: Any, name: str) -> None:
    """Check each array in a group before any is read. HDF5 gives zeros for values that were never written."""
    if not hasattr(stored, "shape"):
        for key in stored:
            _require_readable(stored[key], name)
        return
    require_plausible_size(stored.nbytes, stored.file.id.get_filesize(), name)
    h5py = optional_library("h5py", f"Reading {name}", "hdf5")
    properties = stored.id.get_create_plist()
    for code, *_ in map(properties.get_filter, range(properties.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            raise PcaError(
                f"{name} is compressed with the HDF5 plugin {code}, which is not supported. Save it with gzip."
            )


def _matrices(file: Any) -> dict[str, str]:
    """Map the names that --sheet takes to the HDF5 keys of the matrices."""
    if "obs" not in file:
        return {
            key: key for key, group in file.items() if hasattr(group, "keys") and {"barcodes", "indptr"} <= set(group)
        }
    return matrix_keys("X" in file, "raw/X" in file, list(file.get("layers", ())))


def _rows(stored: Any, place: str | bytes, name: str) -> SparseRows:
    is_dense = hasattr(stored, "shape")
    shape = tuple(map(int, stored.shape if is_dense else stored.attrs["shape"]))
    entries = stored.size if is_dense else stored["data"].size
    require_room(shape, entries, name, is_streamed=True)
    layout = "dense" if is_dense else np.asarray(stored.attrs["encoding-type"]).astype(str).item()
    if layout not in ("dense", "csr_matrix", "csc_matrix"):
        raise PcaError(f"{name} has a matrix of the kind {quoted(layout)}, which is not supported. Save it as CSR.")
    if layout == "csr_matrix":
        require_matching_parts(stored, shape[0], name)
    if layout != "csc_matrix":
        return SparseRows(
            (shape[0], shape[1]), entries, partial(_read_range, place, name, stored.name), isinstance(place, str)
        )
    return SparseRows.held(_read_whole_matrix(sparse.csc_array, stored, shape, name), name)


def _read_range(place: str | bytes, name: str, key: str, start: int, stop: int) -> Any:
    with _opened(place, name) as file:
        stored = file[key]
        if hasattr(stored, "shape"):
            return rows_of_dense(stored, name, start, stop)
        return rows_between(stored, int(stored.attrs["shape"][1]), name, start, stop)


def _read_whole_matrix(kind: Any, stored: Any, shape: tuple[int, ...], name: str) -> Any:
    require_room(shape, stored["data"].size, name)
    require_matching_parts(stored, shape[0] if kind is sparse.csr_array else shape[1], name)
    return kind((for_scipy(stored["data"][:], name), stored["indices"][:], stored["indptr"][:]), shape=shape)


def _ten_x(group: Any, opening: Opening) -> SparseTable:
    genes, cells = map(int, group["shape"][:])
    features = {
        column: _values(group[key]) for column, keys in _TEN_X_FEATURE_KEYS.items() for key in keys if key in group
    }
    matrix = _read_whole_matrix(sparse.csr_array, group, (cells, genes), opening.origin.name)
    return ten_x_table(matrix, _values(group["barcodes"]), features, opening)


def _annotations(frame: Any, id_name: str, length: int, file: str) -> Annotations:
    index = frame.attrs["_index"]
    if getattr(frame[index], "shape", (length,)) != (length,):
        raise damaged(file, f"{frame.name.lstrip('/')} does not have the {length:,} names that its matrix needs")
    keys = [index, *(key for key in frame.attrs.get("column-order", ()) if key != index)]
    names = annotation_names(index, keys[1:], id_name, file)
    return {
        name: _annotation(frame[key], frame.get(f"__categories/{key}")) for key, name in zip(keys, names, strict=True)
    }


def _annotation(stored: Any, old_categories: Any = None) -> Annotation:
    """AnnData 0.7 kept a column's categories apart from its codes."""
    is_array = hasattr(stored, "shape") and old_categories is None
    if is_array and stored.dtype.kind in "OS":
        return Annotation.of_texts(_values(stored))
    import pandas as pd

    array: Any
    if is_array:
        array = pd.Series(stored[:].astype(stored.dtype.newbyteorder("="))).array
    elif old_categories is not None:
        array = pd.Categorical.from_codes(stored[:], _values(old_categories))
    elif "codes" in stored:
        is_ordered = bool(stored.attrs.get("ordered"))
        array = pd.Categorical.from_codes(stored["codes"][:], _values(stored["categories"]), is_ordered)
    else:
        array = pd.Series(pd.array(_values(stored["values"]))).mask(stored["mask"][:]).array
    return typed_annotation(array)


def _values(stored: Any) -> Any:
    """A list of strings, or an array of numbers."""
    values = (stored if hasattr(stored, "shape") else stored["values"])[:]
    return [value.decode(errors="replace") for value in values.tolist()] if values.dtype.kind in "OS" else values
