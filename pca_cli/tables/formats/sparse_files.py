"""Matrix Market files, SciPy's .npz, and the folders of 10x Genomics."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io as scipy_io
from scipy import sparse

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.tables.formats.folders import ten_x_files
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.sparse import Annotation, SparseRows, SparseTable, require_room
from pca_cli.values import replace
from pca_cli.wording import listed

GENES = "Gene Expression"


def open_table(opening: Opening) -> SparseTable:
    source = opening.source
    with reading_errors(source.name), source.seekable() as stream:
        _require_declared_size(source)
        stream.seek(0)
        content = source.path if source.is_plain_file else io.BytesIO(stream.read())
        matrix = sparse.coo_array(scipy_io.mmread(content))
    path = Path(source.path)
    files = ten_x_files(path.parent, path.name) if source.is_file else None
    if not files:
        return SparseTable(SparseRows.held(matrix, source.name), opening.origin, opening.reading, "a sparse matrix")
    barcodes = [row[0] for row in _records(files.barcodes)]
    columns = map(list, zip(*_records(files.features), strict=False))
    features = dict(zip(("id", "symbol", "type"), columns, strict=False))  # older files have no type
    return ten_x_table(matrix.T, barcodes, features, opening)


def open_npz(opening: Opening) -> SparseTable:
    source = opening.source
    with source.seekable() as stream, reading_errors(source.name):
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


def _require_declared_size(source: Source) -> None:
    """SciPy makes room for as many entries as the header declares, before it reads any."""
    whole_lines = source.start.splitlines()[1:-1]
    filled = (line.split() for line in whole_lines if line.strip()[:1] not in (b"%", b""))
    sizes = next(filled, [])
    if len(sizes) >= 2 and all(map(bytes.isdigit, sizes)):
        rows, columns, *entries = map(int, sizes)
        require_room((rows, columns), entries[0] if entries else rows * columns, source.name)


def _records(path: Path) -> list[list[str]]:
    text = b"".join(Source(str(path), "utf-8").pieces()).decode(errors="replace")
    records = list(filter(None, csv.reader(text.splitlines(), delimiter="\t")))
    if not records:
        raise PcaError(f"{path} is empty. Write it again.")
    return records
