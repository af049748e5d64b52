"""Matrix Market files, SciPy's .npz, and the folders of 10x Genomics."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.tables.formats import matrix_market, npz
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.sparse import Annotation, SparseRows, SparseTable
from pca_cli.tables.formats.ten_x import names_beside
from pca_cli.values import replace
from pca_cli.wording import listed, option

GENES = "Gene Expression"
_CELL_RANGER_COMMENT = b"\n%metadata_json:"  # written by Cell Ranger 3 and later
_CELLS_IN_ROWS = "10x counts, with a row for each cell"


def open_table(opening: Opening) -> SparseTable:
    source = opening.source
    matrix = matrix_market.read_matrix(source)
    names = names_beside(Path(source.path), matrix.shape) if source.is_file else None
    if not names:
        return _nameless_table(matrix, opening)
    barcodes = [record[0] for record in names.barcodes.records]
    _require_equal_lengths(names.features.records, source.name)
    fields = map(list, zip(*names.features.records, strict=True))
    features = dict(zip(("id", "symbol", "type"), fields, strict=False))  # older files have no type
    return ten_x_table(matrix.T if names.has_genes_in_rows else matrix, barcodes, features, opening)


def _nameless_table(matrix: Any, opening: Opening) -> SparseTable:
    source = opening.source
    if _CELL_RANGER_COMMENT in source.start:
        log.warning(
            f"{source.name} is from Cell Ranger, so its columns are read as cells. Without its features file, any "
            "antibodies or peaks are analysed with the genes. Name the folder that holds all three files."
        )
        reading = replace(opening.reading, transpose=False)
        return SparseTable(SparseRows.held(matrix.T, source.name), opening.origin, reading, _CELLS_IN_ROWS)
    has_folder = source.is_file and not source.path.startswith(("/dev/fd/", "/dev/stdin"))
    if not has_folder and not opening.reading.transpose:
        log.warning(
            f"{source.name} comes without barcodes or features, so its {matrix.shape[0]:,} rows are the observations. "
            f"If they are genes, as in a 10x matrix, give {option('transpose')}."
        )
    return SparseTable(SparseRows.held(matrix, source.name), opening.origin, opening.reading, "a sparse matrix")


def _require_equal_lengths(features: Sequence[Sequence[str]], matrix: str) -> None:
    """In a short line, no field can be trusted to be the symbol or the type."""
    most = max(map(len, features))
    for number, record in enumerate(features, 1):
        if len(record) < most:
            raise PcaError(
                f"Line {number:,} of the features file of {matrix} has {len(record)} of {most} fields. Complete it."
            )


def open_npz(opening: Opening) -> SparseTable:
    return SparseTable(npz.read_rows(opening.source), opening.origin, opening.reading, "a sparse matrix")


def ten_x_table(cells: Any, barcodes: list[str], features: dict[str, list[str]], opening: Opening) -> SparseTable:
    """Return a table of cells by genes. Antibodies and peaks are on other scales, so they are left out.

    scanpy and Seurat leave them out too.
    """
    name = opening.origin.name
    rows = SparseRows.held(cells, name)
    kinds = features.get("type", [])
    if GENES in kinds and len(set(kinds)) > 1 and len(kinds) == rows.shape[1]:
        genes = np.flatnonzero(np.array(kinds) == GENES)
        log.warning(f"Of {name}, only the genes are read, and not: {listed(sorted(set(kinds) - {GENES}))}.")
        rows = SparseRows.held(rows.read(0, rows.shape[0])[:, genes], name)
        features = {column: [values[j] for j in genes] for column, values in features.items()}
    reading = replace(opening.reading, transpose=False)  # `cells` already has a row for each cell
    of_rows = {"barcode": Annotation.of_texts(barcodes)}
    of_columns = {column: Annotation.of_texts(values) for column, values in features.items()}
    return SparseTable(rows, opening.origin, reading, _CELLS_IN_ROWS, of_rows, of_columns)
