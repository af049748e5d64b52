"""Matrix Market files, SciPy's .npz, and the folders of 10x Genomics."""

import io
import math
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from scipy import io as scipy_io
from scipy import sparse

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.streams.sources import reading_errors
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.sparse import Annotation, SparseRows, SparseTable, require_plausible_size, require_room
from pca_cli.tables.formats.ten_x import names_beside
from pca_cli.values import replace
from pca_cli.wording import listed

GENES = "Gene Expression"


def open_table(opening: Opening) -> SparseTable:
    source = opening.source
    with reading_errors(source.name), source.seekable() as stream:
        content = None if source.is_plain_file else stream.read()
        # SciPy makes room for as many entries as the header declares, before it reads any.
        rows, columns, entries, *_ = scipy_io.mminfo(source.path if content is None else io.BytesIO(content))
        require_room((rows, columns), entries, source.name)
        if entries > stream.seek(0, io.SEEK_END):
            raise PcaError(f"{source.name} is cut short: it is too small for its {entries:,} entries. Write it again.")
        matrix = sparse.coo_array(scipy_io.mmread(source.path if content is None else io.BytesIO(content)))
    names = names_beside(Path(source.path), matrix.shape) if source.is_file else None
    if not names:
        return SparseTable(SparseRows.held(matrix, source.name), opening.origin, opening.reading, "a sparse matrix")
    barcodes = [record[0] for record in names.barcodes.records]
    fields = map(list, zip(*names.features.records, strict=False))
    features = dict(zip(("id", "symbol", "type"), fields, strict=False))  # older files have no type
    return ten_x_table(matrix.T if names.has_genes_in_rows else matrix, barcodes, features, opening)


def open_npz(opening: Opening) -> SparseTable:
    source = opening.source
    with source.seekable() as stream, reading_errors(source.name):
        _require_plausible_arrays(stream, source.name)
        stream.seek(0)
        matrix = sparse.load_npz(stream)
    return SparseTable(SparseRows.held(matrix, source.name), opening.origin, opening.reading, "a sparse matrix")


def ten_x_table(cells: Any, barcodes: list[str], features: dict[str, list[str]], opening: Opening) -> SparseTable:
    """Antibodies and peaks are on other scales than genes, so they are left out, as scanpy and Seurat leave them."""
    name = opening.origin.name
    rows = SparseRows.held(cells, name)
    kinds = features.get("type", [])
    if GENES in kinds and len(set(kinds)) > 1 and len(kinds) == rows.shape[1]:
        genes = np.flatnonzero(np.array(kinds) == GENES)
        log.warning(f"Of {name}, only the genes are read, and not: {listed(sorted(set(kinds) - {GENES}))}.")
        rows = SparseRows.held(rows.read(0, rows.shape[0])[:, genes], name)
        features = {column: [values[j] for j in genes] for column, values in features.items()}
    reading = replace(opening.reading, transpose=False)  # the file has genes in rows, so it is turned either way
    of_rows = {"barcode": Annotation.of_texts(barcodes)}
    of_columns = {column: Annotation.of_texts(values) for column, values in features.items()}
    return SparseTable(rows, opening.origin, reading, "10x counts, with a row for each cell", of_rows, of_columns)


def _require_plausible_arrays(stream: BinaryIO, name: str) -> None:
    """NumPy makes room for the shape that an array's header declares, before it reads any values."""
    file_size = stream.seek(0, io.SEEK_END)
    with zipfile.ZipFile(stream) as archive:
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as array:
                    is_first_version = npy.read_magic(array) == (1, 0)
                    shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(
                        array
                    )
                require_plausible_size(math.prod(shape) * dtype.itemsize, file_size, name)
