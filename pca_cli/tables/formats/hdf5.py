"""The reader for HDF5 files: AnnData's .h5ad and 10x Genomics' .h5.

A dense or CSR matrix in an .h5ad file is read a range of rows at a time. Other matrices are loaded whole.
"""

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
    describe_matrix,
    matrix_keys,
    read_dense_rows,
    sheet_choices,
    typed_annotation,
)
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.limits import require_allowed_width, require_plausible_size
from pca_cli.tables.formats.sparse import Annotation, Annotations, SparseRows, SparseTable, require_sparse_fits
from pca_cli.tables.formats.sparse_files import ten_x_table
from pca_cli.tables.formats.sparse_parts import damage_error, read_csr_rows, require_matching_parts, to_scipy_dtype
from pca_cli.tables.names import Sheets
from pca_cli.wording import quoted

# The HDF5 keys of each column of 10x's features. The first is used since Cell Ranger 3, and the second in older files.
_TEN_X_FEATURE_KEYS = {
    "id": ("features/id", "genes"),
    "symbol": ("features/name", "gene_names"),
    "type": ("features/feature_type",),
}


def sheet_names(source: Source) -> Sheets:
    with _open_hdf5(_path_or_bytes(source), source.name) as file:
        return sheet_choices(_find_matrices(file))


def open_table(opening: Opening) -> SparseTable:
    name = opening.source.name
    path_or_bytes = _path_or_bytes(opening.source)
    with _open_hdf5(path_or_bytes, name) as file:
        if hasattr(file.get("obs"), "shape"):
            raise PcaError(f"{name} is from before AnnData 0.7, which is not supported. Save it with a newer anndata.")
        matrices = _find_matrices(file)
        if not matrices:
            raise PcaError(
                f"{name} is HDF5 or NetCDF-4, and pca reads only the HDF5 files of AnnData and 10x Genomics. "
                "Save its table as CSV or Parquet, for example with pandas or xarray."
            )
        sheet = opening.sheet or ("X" if "X" in matrices else opening.choose_table(list(matrices), "matrices"))
        key = matrices.get(sheet, sheet)
        _require_readable(file[key], name)
        if "obs" not in file:
            return _read_ten_x(file[key], opening)
        var = file["raw/var" if key == "raw/X" else "var"]
        _require_readable(file["obs"], name)
        _require_readable(var, name)
        rows = _open_rows(file[key], path_or_bytes, name)
        if not opening.reading.transpose:
            require_allowed_width(rows.shape[1], name)
        cells = _read_annotations(file["obs"], "barcode", rows.shape[0], name)
        genes = _read_annotations(var, "id", rows.shape[1], name)
    return anndata_table(rows, opening.origin, opening.reading, describe_matrix(sheet, matrices), key, cells, genes)


def _path_or_bytes(source: Source) -> str | bytes:
    """Return the file's absolute path, or its whole contents if it is a pipe or is compressed."""
    if source.is_plain_file:
        return os.path.abspath(source.path)  # a worker may have another working directory
    with source.seekable() as stream:
        return stream.read()


@contextmanager
def _open_hdf5(path_or_bytes: str | bytes, name: str) -> Iterator[Any]:
    """Open an HDF5 file, and report any error in reading it as damage."""
    h5py = optional_library("h5py", f"Reading {name}", "hdf5")
    try:
        with h5py.File(path_or_bytes if isinstance(path_or_bytes, str) else io.BytesIO(path_or_bytes), "r") as file:
            yield file
    except (PcaError, MemoryError):
        raise
    except Exception as error:  # h5py has no exception class of its own, and damage can raise almost any class
        raise damage_error(name, str(error)) from None


def _require_readable(stored: Any, name: str) -> None:
    """Raise if an array, or any array in a group, is implausibly large or needs a missing compression plugin.

    Sizes are checked before anything is read, because HDF5 returns zeros for values that were never written.
    """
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


def _find_matrices(file: Any) -> dict[str, str]:
    """Map the names that --sheet takes to the HDF5 keys of the matrices."""
    if "obs" not in file:
        return {
            key: key for key, group in file.items() if hasattr(group, "keys") and {"barcodes", "indptr"} <= set(group)
        }
    return matrix_keys("X" in file, "raw/X" in file, list(file.get("layers", ())))


def _open_rows(stored: Any, path_or_bytes: str | bytes, name: str) -> SparseRows:
    """Return the rows of a matrix. A dense or CSR matrix is read on demand, and a CSC matrix is loaded now."""
    is_dense = hasattr(stored, "shape")
    shape = tuple(map(int, stored.shape if is_dense else stored.attrs["shape"]))
    entries = stored.size if is_dense else stored["data"].size
    require_sparse_fits(shape, entries, name, is_streamed=True)
    layout = "dense" if is_dense else np.asarray(stored.attrs["encoding-type"]).astype(str).item()
    if layout not in ("dense", "csr_matrix", "csc_matrix"):
        raise PcaError(f"{name} has a matrix of the kind {quoted(layout)}, which is not supported. Save it as CSR.")
    if layout == "csr_matrix":
        require_matching_parts(stored, shape[0], name)
    if layout != "csc_matrix":
        read = partial(_read_range, path_or_bytes, name, stored.name)
        return SparseRows((shape[0], shape[1]), entries, read, is_in_a_file=isinstance(path_or_bytes, str))
    return SparseRows.from_matrix(_read_whole_matrix(sparse.csc_array, stored, shape, name), name)


def _read_range(path_or_bytes: str | bytes, name: str, key: str, start: int, stop: int) -> Any:
    with _open_hdf5(path_or_bytes, name) as file:
        stored = file[key]
        if hasattr(stored, "shape"):
            return read_dense_rows(stored, name, start, stop)
        return read_csr_rows(stored, int(stored.attrs["shape"][1]), name, start, stop)


def _read_whole_matrix(array_class: Any, stored: Any, shape: tuple[int, ...], name: str) -> Any:
    require_sparse_fits(shape, stored["data"].size, name)
    require_matching_parts(stored, shape[0] if array_class is sparse.csr_array else shape[1], name)
    return array_class(
        (to_scipy_dtype(stored["data"][:], name), stored["indices"][:], stored["indptr"][:]), shape=shape
    )


def _read_ten_x(group: Any, opening: Opening) -> SparseTable:
    """Read a 10x matrix. It is stored as genes by cells in CSC form, which equals cells by genes in CSR form."""
    genes, cells = map(int, group["shape"][:])
    features = {
        column: _read_values(group[key]) for column, keys in _TEN_X_FEATURE_KEYS.items() for key in keys if key in group
    }
    matrix = _read_whole_matrix(sparse.csr_array, group, (cells, genes), opening.origin.name)
    return ten_x_table(matrix, _read_values(group["barcodes"]), features, opening)


def _read_annotations(frame: Any, id_name: str, length: int, file: str) -> Annotations:
    """Read obs or var, with its index as the first annotation. An unnamed index is called `id_name`."""
    index = frame.attrs["_index"]
    if getattr(frame[index], "shape", (length,)) != (length,):
        raise damage_error(file, f"{frame.name.lstrip('/')} does not have the {length:,} names that its matrix needs")
    keys = [index, *(key for key in frame.attrs.get("column-order", ()) if key != index)]
    names = annotation_names(index, keys[1:], id_name, file)
    return {
        name: _read_annotation(frame[key], frame.get(f"__categories/{key}"))
        for key, name in zip(keys, names, strict=True)
    }


def _read_annotation(stored: Any, old_categories: Any = None) -> Annotation:
    """Read one column of obs or var. `old_categories` is for AnnData 0.7, which stored categories separately."""
    is_array = hasattr(stored, "shape") and old_categories is None
    if is_array and stored.dtype.kind in "OS":
        return Annotation.of_texts(_read_values(stored))
    import pandas as pd

    array: Any
    if is_array:
        array = pd.Series(stored[:].astype(stored.dtype.newbyteorder("="))).array
    elif old_categories is not None:
        array = pd.Categorical.from_codes(stored[:], _read_values(old_categories))
    elif "codes" in stored:
        is_ordered = bool(stored.attrs.get("ordered"))
        array = pd.Categorical.from_codes(stored["codes"][:], _read_values(stored["categories"]), is_ordered)
    else:
        array = pd.Series(pd.array(_read_values(stored["values"]))).mask(stored["mask"][:]).array
    return typed_annotation(array)


def _read_values(stored: Any) -> Any:
    """Read a dataset as a list of strings, or as an array of numbers."""
    values = (stored if hasattr(stored, "shape") else stored["values"])[:]
    return [value.decode(errors="replace") for value in values.tolist()] if values.dtype.kind in "OS" else values
