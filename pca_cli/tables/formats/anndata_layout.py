"""Code shared by the readers for .h5ad files and for AnnData objects.

An AnnData holds one or more matrices of cells by genes. Its table obs annotates the cells, and var the genes.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from scipy import sparse

from pca_cli import log
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.formats.sparse import Annotation, Annotations, SparseRows, SparseTable, validated_csr
from pca_cli.tables.formats.sparse_parts import to_scipy_dtype
from pca_cli.tables.names import Sheets, distinct
from pca_cli.wording import listed, quoted

UNNAMED_INDEX = "_index"  # the key under which anndata stores an index that has no name


def matrix_keys(has_x: bool, has_raw: bool, layers: Collection[str]) -> dict[str, str]:
    """Map the names that --sheet takes to the matrices' keys in an .h5ad file: X, the layers, and then raw."""
    keys = {sheet: key for sheet, key, exists in (("X", "X", has_x), ("raw", "raw/X", has_raw)) if exists}
    layer_keys = {f"layers/{layer}" if layer in keys else layer: f"layers/{layer}" for layer in layers}
    return dict(sorted((keys | layer_keys).items(), key=lambda pair: pair[1]))


def sheet_choices(matrices: Mapping[str, str]) -> Sheets:
    """Return the choices for --sheet, which accepts either a matrix's name or its key."""
    return Sheets(list(matrices), [key for key in matrices.values() if key not in matrices])


def describe_matrix(sheet: str, matrices: Mapping[str, str]) -> str:
    """Describe the chosen matrix for the log, and name the matrices that were not chosen."""
    others = "".join(f", not {other}" for other, key in matrices.items() if sheet not in (other, key))
    return f"the matrix {sheet} of AnnData{others}"


def annotation_names(index: str, columns: Sequence[str], id_name: str, file: str) -> list[str]:
    """Return distinct names for the index and the columns of obs or var. An unnamed index is called `id_name`."""
    names = distinct([id_name if index == UNNAMED_INDEX else index, *columns])
    renamings = [
        f"{quoted(old)} is read as {quoted(new)}" for old, new in zip(columns, names[1:], strict=True) if new != old
    ]
    if renamings:
        log.warning(
            f"In {file}, a column is renamed if the index or an earlier column has the same name: "
            f"{listed(renamings, whole=True)}."
        )
    return names


def typed_annotation(array: Any) -> Annotation:
    """Convert a pandas array to an annotation, whose column type is taken from the array's dtype."""
    from pca_cli.tables.cells.pandas_cells import PandasCells
    from pca_cli.tables.formats.frames import declared_by_dtype

    cells = PandasCells.of(array, PLAIN)
    return Annotation(cells, declared_by_dtype(cells))


def read_dense_rows(matrix: Any, file: str, start: int, stop: int) -> Any:
    """Return the rows start:stop of a dense matrix as a csr_array."""
    return validated_csr(sparse.csr_array(to_scipy_dtype(matrix[start:stop], file)), file)


def anndata_table(
    rows: SparseRows,
    origin: Origin,
    reading: ReadSettings,
    description: str,
    layer: str,
    cells: Annotations,
    genes: Annotations,
) -> SparseTable:
    """Return a table for one matrix of an AnnData. `layer` is the matrix's key, such as X or layers/counts."""
    table = SparseTable(rows, origin, reading, description, cells, genes)
    table.layer = layer
    return table
