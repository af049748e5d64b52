"""The readers for Matrix Market files, SciPy's .npz files and the folders of 10x Genomics."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.tables.formats import matrix_market, npz
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.sparse import Annotation, SparseRows, SparseTable
from pca_cli.tables.formats.ten_x import find_names
from pca_cli.values import replace
from pca_cli.wording import listed, option

_GENE_TYPE = "Gene Expression"  # 10x's feature type for genes
_CELL_RANGER_COMMENT = b"\n%metadata_json:"  # written by Cell Ranger 3 and later
_CELLS_IN_ROWS = "10x counts, with a row for each cell"


def open_table(opening: Opening) -> SparseTable:
    """Open a Matrix Market file, with the barcodes and features from its folder if it has them."""
    source = opening.source
    matrix = matrix_market.read_matrix(source)
    names = find_names(Path(source.path), matrix.shape) if source.is_file else None
    if not names:
        return _nameless_table(matrix, opening)
    barcodes = [record[0] for record in names.barcodes.records]
    _require_equal_lengths(names.features.records, source.name)
    fields = map(list, zip(*names.features.records, strict=True))
    features = dict(zip(("id", "symbol", "type"), fields, strict=False))  # older files have no type
    return ten_x_table(matrix.T if names.has_genes_in_rows else matrix, barcodes, features, opening)


def _nameless_table(matrix: Any, opening: Opening) -> SparseTable:
    """Return a table for a matrix that has no barcodes or features."""
    source = opening.source
    if _CELL_RANGER_COMMENT in source.start:
        log.warning(
            f"{source.name} is from Cell Ranger, so its columns are read as cells. Without its features file, any "
            "antibodies or peaks are analysed with the genes. "
            "Name the folder that holds the matrix, the barcodes and the features."
        )
        reading = replace(opening.reading, transpose=False)
        return SparseTable(SparseRows.from_matrix(matrix.T, source.name), opening.origin, reading, _CELLS_IN_ROWS)
    has_folder = source.is_file and not source.path.startswith(("/dev/fd/", "/dev/stdin"))
    if not has_folder and not opening.reading.transpose:
        log.warning(
            f"{source.name} comes without barcodes or features, so its {matrix.shape[0]:,} rows are the observations. "
            f"If they are genes, as in a 10x matrix, give {option('transpose')}."
        )
    return SparseTable(SparseRows.from_matrix(matrix, source.name), opening.origin, opening.reading, "a sparse matrix")


def _require_equal_lengths(features: Sequence[Sequence[str]], matrix_name: str) -> None:
    """Raise if a line of the features file is short, since its fields could not be told apart."""
    n_fields = max(map(len, features))
    for number, record in enumerate(features, 1):
        if len(record) < n_fields:
            raise PcaError(
                f"Line {number:,} of the features file of {matrix_name} has {len(record)} of {n_fields} fields. "
                "Add the missing fields."
            )


def open_npz(opening: Opening) -> SparseTable:
    return SparseTable(npz.read_rows(opening.source), opening.origin, opening.reading, "a sparse matrix")


def ten_x_table(cells: Any, barcodes: list[str], features: dict[str, list[str]], opening: Opening) -> SparseTable:
    """Return a table of cells by genes.

    Other features, such as antibodies and peaks, are on other scales. They are left out, as scanpy and Seurat do.
    """
    name = opening.origin.name
    rows = SparseRows.from_matrix(cells, name)
    feature_types = features.get("type", [])
    if _GENE_TYPE in feature_types and len(set(feature_types)) > 1 and len(feature_types) == rows.shape[1]:
        genes = np.flatnonzero(np.array(feature_types) == _GENE_TYPE)
        other_types = sorted(set(feature_types) - {_GENE_TYPE})
        log.warning(f"Only the genes of {name} are read. Its other features are left out: {listed(other_types)}.")
        rows = SparseRows.from_matrix(rows.read(0, rows.shape[0])[:, genes], name)
        features = {column: [values[j] for j in genes] for column, values in features.items()}
    reading = replace(opening.reading, transpose=False)  # `cells` already has a row for each cell
    row_annotations = {"barcode": Annotation.of_texts(barcodes)}
    column_annotations = {column: Annotation.of_texts(values) for column, values in features.items()}
    return SparseTable(rows, opening.origin, reading, _CELLS_IN_ROWS, row_annotations, column_annotations)
