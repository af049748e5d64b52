"""What an .h5ad file and an AnnData object have in common: their matrices, and the annotations obs and var."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from scipy import sparse

from pca_cli import log
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.formats.sparse import Annotation, Annotations, SparseRows, SparseTable, checked
from pca_cli.tables.formats.sparse_parts import for_scipy
from pca_cli.tables.names import Sheets, distinct
from pca_cli.wording import quoted

UNNAMED_INDEX = "_index"


def matrix_keys(has_x: bool, has_raw: bool, layers: Collection[str]) -> dict[str, str]:
    """Map the names that --sheet takes to the matrices' keys in an .h5ad file: X, the layers, and then raw."""
    keys = {sheet: key for sheet, key, exists in (("X", "X", has_x), ("raw", "raw/X", has_raw)) if exists}
    of_layers = {f"layers/{layer}" if layer in keys else layer: f"layers/{layer}" for layer in layers}
    return dict(sorted((keys | of_layers).items(), key=lambda pair: pair[1]))


def sheets_of(matrices: Mapping[str, str]) -> Sheets:
    """A matrix can be chosen by its name or by its key."""
    return Sheets(list(matrices), [key for key in matrices.values() if key not in matrices])


def description_of(sheet: str, matrices: Mapping[str, str]) -> str:
    others = "".join(f", not {other}" for other, key in matrices.items() if sheet not in (other, key))
    return f"the matrix {sheet} of AnnData{others}"


def annotation_names(index: str, columns: Sequence[str], id_name: str, file: str) -> list[str]:
    """Return distinct names for the index and the columns of obs or var. An unnamed index is called `id_name`."""
    names = distinct([id_name if index == UNNAMED_INDEX else index, *columns])
    for column, name in zip(columns, names[1:], strict=True):
        if name != column:
            log.warning(
                f"In {file}, the index is called {quoted(column)}, so the column of that name is {quoted(name)}."
            )
    return names


def typed_annotation(array: Any) -> Annotation:
    """Make an annotation of a pandas array, whose dtype declares its type."""
    from pca_cli.tables.cells.pandas_cells import PandasCells
    from pca_cli.tables.formats.frames import declared_by_dtype

    cells = PandasCells.of(array, PLAIN)
    return Annotation(cells, declared_by_dtype(cells))


def rows_of_dense(matrix: Any, file: str, start: int, stop: int) -> Any:
    """Read a range of the rows of a dense matrix, as a csr_array."""
    return checked(sparse.csr_array(for_scipy(matrix[start:stop], file)), file)


def anndata_table(
    rows: SparseRows,
    origin: Origin,
    reading: ReadSettings,
    description: str,
    layer: str,
    cells: Annotations,
    genes: Annotations,
) -> SparseTable:
    table = SparseTable(rows, origin, reading, description, cells, genes)
    table.layer = layer
    return table
