"""The reader for SciPy's sparse .npz files.

To save memory, a matrix that is stored by rows (CSR) is unpacked to disk and read a range of rows at a time.
"""

import io
import math
import os
import zipfile
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from pca_cli.errors import PcaError
from pca_cli.streams.sources import PIECE_SIZE, Source, reading_errors
from pca_cli.tables.formats.limits import require_plausible_size
from pca_cli.tables.formats.npy import read_header
from pca_cli.tables.formats.sparse import SparseRows, require_sparse_fits
from pca_cli.tables.formats.sparse_parts import read_csr_rows, require_matching_parts


def read_rows(source: Source) -> SparseRows:
    name = source.name
    with source.seekable() as stream, reading_errors(name):
        file_size = stream.seek(0, io.SEEK_END)
        archive = zipfile.ZipFile(stream)
        # NumPy allocates the shape that an array's header declares, before it reads any values.
        for member in archive.namelist():
            if member.endswith(".npy"):
                shape, dtype = read_header(archive.open(member))
                require_plausible_size(math.prod(shape) * dtype.itemsize, file_size, name)
        stream.seek(0)
        arrays = np.load(stream)
        if arrays["format"].astype(str).item() != "csr":
            stream.seek(0)
            return SparseRows.from_matrix(sparse.load_npz(stream), name)
        shape = tuple(map(int, arrays["shape"]))
        parts = {part: _UnpackedArray(source, archive.getinfo(f"{part}.npy")) for part in ("data", "indices")}
        entries = parts["data"].shape[0]
        require_sparse_fits(shape, entries, name, is_streamed=True)
        stored = parts | {"indptr": arrays["indptr"]}
        require_matching_parts(stored, shape[0], name)
    return SparseRows((shape[0], shape[1]), entries, partial(read_csr_rows, stored, shape[1], name))


class _UnpackedArray:
    """A 1-D array that is unpacked from the archive to disk, and that any thread can slice.

    Slices are read with pread, because a memory map would add to the resident memory.
    """

    def __init__(self, archive: Source, member: zipfile.ZipInfo) -> None:
        self._source = archive.member(member.filename, member.file_size)
        with self._source.seekable() as stream:
            self.shape, self.dtype = read_header(stream)
            self._start = stream.tell()
            size = stream.seek(0, io.SEEK_END) - self._start
        if self.dtype.kind not in "biuf":
            raise PcaError(f"{archive.name} holds values of type {self.dtype}. PCA needs real numbers.")
        if size < math.prod(self.shape) * self.dtype.itemsize:
            raise PcaError(f"{self._source.name} is cut short. Write it again.")

    def __getitem__(self, span: slice) -> Any:
        start, stop, _ = span.indices(self.shape[0])
        first, end = (self._start + i * self.dtype.itemsize for i in (start, stop))
        content = bytearray()
        with self._source.seekable() as stream:
            for position in range(first, end, PIECE_SIZE):  # one call to pread reads at most 2 GB
                content += os.pread(stream.fileno(), min(PIECE_SIZE, end - position), position)
        return np.frombuffer(content, self.dtype)
