"""Simulated single-cell counts."""

from pathlib import Path

import h5py
import numpy as np
from scipy import sparse

KINDS = 30


def counts(cells: int, genes: int) -> sparse.csr_array:
    """About 6% of the entries are filled. A cell is of one kind, which moves a tenth of the genes."""
    random = np.random.default_rng(0)
    moves = random.normal(0, 1, (KINDS, genes)) * (random.random((KINDS, genes)) < 0.1)
    rates = np.exp(random.normal(-4.0, 1.7, genes) + moves)
    kinds = random.integers(KINDS, size=cells)
    pieces = []
    for some in np.array_split(kinds, cells // 500 + 1):
        depths = np.exp(random.normal(0, 0.3, (len(some), 1)))
        pieces.append(sparse.csr_array(random.poisson(depths * rates[some]).astype(np.float32)))
    return sparse.vstack(pieces, format="csr")


def write_h5ad(path: Path, matrix: sparse.csr_array) -> None:
    cells, genes = matrix.shape
    with h5py.File(path, "w") as file:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        file.create_group("X").attrs.update(
            {"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": matrix.shape}
        )
        for part in ("data", "indices", "indptr"):
            file["X"][part] = getattr(matrix, part)
        for axis, names in (("obs", [f"cell{i}" for i in range(cells)]), ("var", [f"gene{j}" for j in range(genes)])):
            frame = {"encoding-type": "dataframe", "encoding-version": "0.2.0", "_index": "_index", "column-order": []}
            file.create_group(axis).attrs.update(frame)
            file[f"{axis}/_index"] = names
            file[f"{axis}/_index"].attrs.update({"encoding-type": "string-array", "encoding-version": "0.2.0"})
