"""The arrays data, indices and indptr of a compressed sparse matrix, as HDF5 and .npz files store them."""

from typing import Any

import numpy as np
from scipy import sparse

from pca_cli.errors import PcaError
from pca_cli.tables.formats.sparse import checked


def rows_between(stored: Any, width: int, name: str, start: int, stop: int) -> Any:
    """Read a range of the rows of a CSR matrix."""
    offsets = stored["indptr"][start : stop + 1].astype(np.int64)
    if offsets[0] < 0 or offsets[-1] > stored["data"].shape[0] or (np.diff(offsets) < 0).any():
        raise damaged(name, "its rows' offsets are out of order")
    entries = slice(offsets[0], offsets[-1])
    # Offsets of 64 bits would make SciPy widen the indices too, which takes a third more memory.
    offsets = (offsets - offsets[0]).astype(sparse.get_index_dtype(maxval=entries.stop - entries.start))
    parts = (for_scipy(stored["data"][entries], name), stored["indices"][entries], offsets)
    return checked(sparse.csr_array(parts, shape=(stop - start, width)), name)


def require_matching_parts(stored: Any, length: int, name: str) -> None:
    """SciPy would drop the entries past the last offset, and round indices that are not whole."""
    data, indices, offsets = stored["data"], stored["indices"], stored["indptr"]
    if offsets.shape != (length + 1,) or offsets[0] != 0 or not data.shape == indices.shape == (offsets[-1],):
        raise damaged(name, "the data, indices and indptr of its matrix do not match its shape or each other")
    if indices.dtype.kind not in "iu" and (indices[:] % 1).any():
        raise damaged(name, "the indices of its matrix are not whole numbers")


def for_scipy(values: Any, name: str) -> Any:
    """SciPy's sparse arrays take neither float16 nor a foreign byte order."""
    if values.dtype.kind not in "biuf":
        raise PcaError(f"{name} holds values of type {values.dtype}. PCA needs real numbers.")
    native = values.dtype.newbyteorder("=")
    return values.astype(np.float32 if native == np.float16 else native, copy=False)


def damaged(name: str, fault: str) -> PcaError:
    return PcaError(f"{name} is damaged or cut short: {fault}. Download or write it again.")
