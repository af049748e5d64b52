"""Reading and checking the arrays data, indices and indptr of a compressed sparse matrix in an HDF5 or .npz file."""

from typing import Any

import numpy as np
from scipy import sparse

from pca_cli.errors import PcaError
from pca_cli.tables.formats.sparse import validated_csr


def read_csr_rows(stored: Any, width: int, name: str, start: int, stop: int) -> Any:
    """Return the rows start:stop of a stored CSR matrix as a csr_array."""
    offsets = stored["indptr"][start : stop + 1].astype(np.int64)
    if offsets[0] < 0 or offsets[-1] > stored["data"].shape[0] or (np.diff(offsets) < 0).any():
        raise damage_error(name, "its rows' offsets are out of order")
    entries = slice(offsets[0], offsets[-1])
    # Offsets of 64 bits would make SciPy widen the indices too, which takes a third more memory.
    offsets = (offsets - offsets[0]).astype(sparse.get_index_dtype(maxval=entries.stop - entries.start))
    parts = (to_scipy_dtype(stored["data"][entries], name), stored["indices"][entries], offsets)
    return validated_csr(sparse.csr_array(parts, shape=(stop - start, width)), name)


def require_matching_parts(stored: Any, length: int, name: str) -> None:
    """Raise unless data, indices and indptr agree with each other and with `length` rows (columns, for CSC).

    SciPy would silently drop the entries past the last offset, and round indices that are not whole numbers.
    """
    data, indices, offsets = stored["data"], stored["indices"], stored["indptr"]
    if offsets.shape != (length + 1,) or offsets[0] != 0 or not data.shape == indices.shape == (offsets[-1],):
        raise damage_error(name, "the data, indices and indptr of its matrix do not match its shape or each other")
    if indices.dtype.kind not in "iu" and (indices[:] % 1).any():
        raise damage_error(name, "the indices of its matrix are not whole numbers")


def to_scipy_dtype(values: Any, name: str) -> Any:
    """Convert values to a dtype that SciPy's sparse arrays accept. They reject float16 and non-native byte order."""
    if values.dtype.kind not in "biuf":
        raise PcaError(f"{name} holds values of type {values.dtype}. PCA needs real numbers.")
    native = values.dtype.newbyteorder("=")
    return values.astype(np.float32 if native == np.float16 else native, copy=False)


def damage_error(name: str, fault: str) -> PcaError:
    return PcaError(f"{name} is damaged or cut short: {fault}. Download or write it again.")
