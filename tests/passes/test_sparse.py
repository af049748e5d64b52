"""A sparse table gives the answer of the same table made dense."""

import gzip
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import io, sparse

from pca_cli import PCA, PcaError, fit
from pca_cli.passes import sparse_rows
from pca_cli.tables.formats import sparse as sparse_table
from tests.helpers import assert_close, pca, standardised, svd, write

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.poisson(np.exp(-1 + RANDOM.normal(size=(200, 3)) @ RANDOM.normal(0, 0.4, (3, 60))))
CELLS = [f"cell{i}" for i in range(200)]
GENES = [f"gene{j}" for j in range(60)]
LOGS = np.log1p(1e4 * COUNTS / COUNTS.sum(axis=1, keepdims=True))


@pytest.fixture(autouse=True, params=[3000, 10], ids=["dense blocks", "sparse products"])
def widest_dense(request, monkeypatch):
    monkeypatch.setattr(sparse_table, "BLOCK_ENTRIES", 900)
    monkeypatch.setattr(sparse_rows, "MAX_DENSE_COLUMNS", request.param)


def h5ad(layout="csr"):
    with h5py.File("d.h5ad", "w") as file:
        for key, values in (("X", LOGS), ("layers/counts", COUNTS)):
            matrix = sparse.coo_array(values).asformat(layout)
            file.create_group(key).attrs.update({"encoding-type": f"{layout}_matrix", "shape": COUNTS.shape})
            for part in ("data", "indices", "indptr"):
                file[key][part] = getattr(matrix, part)
        for axis, names, column in (("obs", CELLS, "kind"), ("var", GENES, "symbol")):
            file.create_group(axis).attrs.update({"_index": "_index", "column-order": [column]})
            file[f"{axis}/_index"] = names
        file["obs/kind/categories"] = ["B", "T"]
        file["obs/kind/codes"] = np.arange(200) % 2
        file["var/symbol"] = [name.upper() for name in GENES]
    return "d.h5ad"


@pytest.mark.parametrize("top", [None, 20])
def test_scores_and_distances_are_those_of_the_dense_table(top):
    options = {"transform": "total:10000,log1p", "top": top, "scale": True, "k": 3}
    model = fit(sparse.csc_array(COUNTS), **options)
    kept = LOGS[:, np.sort(np.argsort(-LOGS.var(axis=0))[:top])]
    assert_close(model.explained_variance, svd(standardised(kept))[0][:3])
    ours, dense = (one.project(diagnostics=True).iloc[:, :5] for one in (model, fit(COUNTS, **options)))
    assert_close(ours.to_numpy(), dense.to_numpy(), atol=1e-8)


def test_a_full_column_with_a_large_offset_keeps_its_digits():
    rows = np.column_stack([COUNTS, 1e7 + np.random.default_rng(1).normal(size=200), np.full(200, 0.1)])
    model = fit(sparse.csr_array(rows), k=3)
    assert_close(model.analysis.model.decomposition.column_variance[:-1], rows.var(axis=0, ddof=1)[:-1], rtol=1e-8)
    assert_close(model.explained_variance, svd(rows)[0][:3], rtol=1e-7)
    assert not model.components[:, -1].any()


def test_matrix_market_npz_and_the_estimator():
    io.mmwrite("d.mtx", sparse.coo_array(COUNTS.T))
    sparse.save_npz("d.npz", sparse.coo_array(COUNTS))
    expected = svd(COUNTS)[0][:3]
    assert_close(fit("d.mtx", transpose=True, k=3).explained_variance, expected)
    assert_close(fit("d.npz", k=3).explained_variance, expected)
    assert_close(PCA(3).fit_transform(sparse.csr_array(COUNTS)).var(axis=0, ddof=1), expected)


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_h5ad_with_layers_and_annotations(layout):
    with pytest.raises(PcaError, match="not counts"):
        fit(h5ad(layout), transform="total:10000,log1p")
    model = fit("d.h5ad", sheet="counts", transform="total:10000,log1p", where="kind == 'T'", names="symbol", k=3)
    assert_close(model.explained_variance, svd(LOGS[1::2])[0][:3])
    assert model.project()["barcode"].tolist() == CELLS[1::2]
    assert model.table("weights").index[0] == "GENE0"


def test_10x_keeps_only_the_genes():
    kinds = ["Gene Expression"] * 55 + ["Antibody Capture"] * 5
    Path("run").mkdir()
    io.mmwrite("run/matrix.mtx", sparse.coo_array(COUNTS.T))
    write(gzip.compress("\n".join(CELLS).encode()), "run/barcodes.tsv.gz")
    write("".join(f"{gene}\tS\t{kind}\n" for gene, kind in zip(GENES, kinds, strict=True)), "run/features.tsv")
    matrix = sparse.csr_array(COUNTS)
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": [60, 200]}
    with h5py.File("d.h5", "w") as file:
        for key, values in (parts | {"barcodes": CELLS, "features/id": GENES, "features/feature_type": kinds}).items():
            file[f"matrix/{key}"] = values
    for path in ("run", "d.h5"):
        assert_close(fit(path, k=3).explained_variance, svd(COUNTS[:, :55])[0][:3])


def test_every_command_works():
    pca("fit", h5ad(), "-k", 3, "--clusters", 2, "-o", "m.json")
    pca("report", "d.h5ad", "-m", "m.json", "-o", "r.html")
    assert "cell199" in Path("r.html").read_text()
    pca("compare-sklearn", "d.h5ad", "-m", "m.json")


def test_faults_are_named():
    counts = COUNTS * 1.0
    counts[150] = 0
    with pytest.raises(PcaError, match="row 151: the row is all zeros"):
        fit(sparse.csr_array(counts), transform="cpm")
    counts[150, 7] = np.nan
    with pytest.raises(PcaError, match="row 151, column 'x8': the value is missing"):
        fit(sparse.csr_array(counts))
    with h5py.File(h5ad(), "r+") as file:
        file["X/indices"][5] = 999
    with pytest.raises(PcaError, match="damaged"):
        fit("d.h5ad")
    with pytest.raises(PcaError, match="memory"):
        fit(write("%%MatrixMarket matrix coordinate real general\n9 9 999999999999\n1 1 1\n2 2 2\n", "d.mtx"))


def test_entries_that_are_stored_twice_add_up():
    twice = sparse.csr_array(([1.0, 2, 5, 1, 4], [0, 0, 1, 0, 1], [0, 2, 3, 5]), shape=(3, 2))
    assert_close(fit(twice, log1p=True).explained_variance, svd(np.log1p([[3, 0], [0, 5], [1, 4]]))[0])
