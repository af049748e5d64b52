"""The scripts that pca replaces on sparse counts. Usage: single_cell.py scanpy|covariance_eigh|sklearn PATH"""

import json
import sys


def with_scanpy(path: str, solver: str | None) -> list[float]:
    import scanpy as sc

    cells = sc.read_h5ad(path)
    sc.pp.normalize_total(cells, target_sum=10_000)
    sc.pp.log1p(cells)
    sc.pp.highly_variable_genes(cells, n_top_genes=2000, subset=True)
    sc.pp.scale(cells)
    sc.pp.pca(cells, 50, svd_solver=solver)
    return cells.uns["pca"]["variance"].tolist()


def with_sklearn(path: str) -> list[float]:
    """All the genes, in the single precision of the file."""
    import numpy as np
    from sklearn.decomposition import PCA

    rows = read(path)
    rows.data *= np.repeat(10_000 / rows.sum(axis=1), np.diff(rows.indptr))
    np.log1p(rows.data, out=rows.data)
    return PCA(20).fit(rows).explained_variance_.tolist()


def read(path: str):
    from scipy import sparse

    if path.endswith(".npz"):
        return sparse.load_npz(path)
    import h5py

    with h5py.File(path) as file:
        stored = file["X"]
        return sparse.csr_array((stored["data"][:], stored["indices"][:], stored["indptr"][:]), stored.attrs["shape"])


if __name__ == "__main__":
    peer, path = sys.argv[1:]
    variances = with_sklearn(path) if peer == "sklearn" else with_scanpy(path, None if peer == "scanpy" else peer)
    print(json.dumps({"explained_variance": variances}))
