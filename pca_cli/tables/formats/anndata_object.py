"""The reader for an AnnData object in memory, which gives the same table as its .h5ad file would.

The anndata package is never imported.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.settings.checks import require
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Origin
from pca_cli.tables.formats.anndata_layout import (
    UNNAMED_INDEX,
    anndata_table,
    annotation_names,
    describe_matrix,
    matrix_keys,
    read_dense_rows,
    sheet_choices,
    typed_annotation,
)
from pca_cli.tables.formats.sparse import Annotation, Annotations, SparseRows, SparseTable, require_sparse_fits
from pca_cli.tables.names import choose_sheets
from pca_cli.values import Value
from pca_cli.wording import listed, natural_order, option

_DISPLAY_NAME = "the AnnData"
_MEMORY_REMEDY = "Save it with write_h5ad(), and give the path."


class AnnDataCopy(Value):
    """A copy of one matrix of an AnnData, with its annotations.

    scanpy's functions work in place, so without a copy they would change the rows that a model was fitted to.
    """

    rows: SparseRows
    description: str
    layer: str
    cells: Annotations
    genes: Annotations

    @classmethod
    def of(cls, data: Any, wanted_sheets: Sequence[str]) -> "AnnDataCopy":
        """Copy the matrix that `wanted_sheets` selects from the AnnData `data`. The default is X."""
        x = data.X  # A view recomputes X on every access, so it is fetched once.
        raw = getattr(data, "raw", None)
        layers = getattr(data, "layers", None) or {}
        layer_names = [name for name in layers if name is not None]  # Newer versions list X as the layer None.
        matrices = matrix_keys(x is not None, raw is not None, layer_names)
        sheet = _choose_matrix(wanted_sheets, matrices)
        key = matrices.get(sheet, sheet)
        if raw is not None and key == "raw/X":
            matrix, var = raw.X, raw.var
        else:
            matrix = x if key == "X" else layers[key.removeprefix("layers/")]
            var = data.var
        rows = _copy_rows(matrix, sheet, getattr(data, "isbacked", False))
        cells = _copy_annotations(data.obs, "obs", "barcode", rows.shape[0])
        genes = _copy_annotations(var, "var", "id", rows.shape[1])
        return cls(rows, describe_matrix(sheet, matrices), key, cells, genes)

    def table(self, reading: ReadSettings) -> SparseTable:
        return anndata_table(
            self.rows, Origin(_DISPLAY_NAME, 0), reading, self.description, self.layer, self.cells, self.genes
        )


def _choose_matrix(wanted: Sequence[str], matrices: Mapping[str, str]) -> str:
    if not matrices:
        raise PcaError("The AnnData has no matrix: X is None, and it has no layers.")
    default = ["X"] if "X" in matrices else list(matrices)
    sheets = choose_sheets(wanted, sheet_choices(matrices), _DISPLAY_NAME) if wanted else default
    require(
        len(sheets) == 1,
        f"Only one matrix of an AnnData can be read, and these match: {listed(sheets, 20)}. "
        f"Choose one, as in {option('sheet', sheets[0])}.",
    )
    return sheets[0]


def _copy_rows(matrix: Any, sheet: str, is_backed: bool) -> SparseRows:
    if sparse.issparse(matrix):
        require_sparse_fits(matrix.shape, matrix.nnz, _DISPLAY_NAME)
        return SparseRows.from_matrix(matrix.copy(), _DISPLAY_NAME)
    if isinstance(matrix, np.ndarray):
        require_sparse_fits(matrix.shape, matrix.size, _DISPLAY_NAME, is_streamed=True)
        require_memory(matrix.nbytes, f"Copying {_DISPLAY_NAME}", _MEMORY_REMEDY)
        copy = np.array(matrix.astype(np.float64).filled(np.nan) if np.ma.isMaskedArray(matrix) else matrix)  # type: ignore[attr-defined]
        return SparseRows((copy.shape[0], copy.shape[1]), copy.size, partial(read_dense_rows, copy, _DISPLAY_NAME))
    if is_backed:
        raise PcaError(
            f"The AnnData is backed, so its matrix {sheet} is not in memory. "
            "Pass adata.to_memory(), or pass adata.filename to read the file as it was saved."
        )
    raise PcaError(
        f"The matrix {sheet} of the AnnData has the type {type(matrix).__name__}. "
        "Convert it to a NumPy array or a SciPy sparse matrix."
    )


def _copy_annotations(frame: Any, attribute: str, id_name: str, length: int) -> Annotations:
    """Copy obs or var, with its index as the first annotation. An unnamed index is called `id_name`."""
    if not isinstance(frame, pd.DataFrame) or len(frame) != length:
        raise PcaError(f"The AnnData's {attribute} must be a DataFrame with {length:,} rows, to match its matrix.")
    index = UNNAMED_INDEX if frame.index.name is None else str(frame.index.name)
    # In an .h5ad file, a column with the same name as the index is the index, so such a column is skipped here.
    columns = [(str(name), column) for name, column in frame.items() if str(name) != index]
    names = annotation_names(index, [name for name, _ in columns], id_name, _DISPLAY_NAME)
    ids = Annotation.of_texts([str(label) for label in frame.index.tolist()])
    return dict(zip(names, [ids, *(_copy_annotation(column) for _, column in columns)], strict=True))


def _copy_annotation(column: "pd.Series[Any]") -> Annotation:
    """Copy one column. Strings that repeat become categories, as they do when anndata writes a file."""
    if pd.api.types.infer_dtype(column) != "string":
        return typed_annotation(column.array.copy())
    if column.nunique() < len(column):
        levels = sorted(column.dropna().unique().tolist(), key=natural_order)
        return typed_annotation(pd.Categorical(column, levels))
    return Annotation.of_texts(column.tolist())
