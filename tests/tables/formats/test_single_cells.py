"""Single-cell files as archives give them, and sparse files that are damaged or declare more than they hold."""

import gzip
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import io, sparse

from pca_cli import PcaError, fit
from tests.helpers import assert_close, pca, svd, write

COUNTS = np.random.default_rng(0).poisson(2, (30, 40))
CELLS = [f"AAC{i}-1" for i in range(30)]
GENES = [f"ENSG{j}" for j in range(40)]
MARKED = np.arange(40) % 3 == 0
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def assert_pca_of(rows, *paths, **options):
    model = fit(*paths, k=2, **options)
    assert_close(model.explained_variance, svd(rows)[0][:2])
    return model


def write_names(path, names):
    text = "".join(f"{name}\n" for name in names).encode()
    write(gzip.compress(text) if path.endswith(".gz") else text, path)


def write_matrix(path, values=COUNTS.T):
    with (gzip.open if path.endswith(".gz") else open)(path, "wb") as file:
        io.mmwrite(file, sparse.coo_array(values))
    return path


def h5ad(arrays=(), obs=(), var=()):
    with h5py.File("d.h5ad", "w") as file:
        for key, values in ({"X": COUNTS} | dict(arrays)).items():
            if sparse.issparse(values):
                file.create_group(key).attrs.update({"encoding-type": "csr_matrix", "shape": values.shape})
                file[key].update({part: getattr(values, part) for part in ("data", "indices", "indptr")})
            else:
                file[key] = values
        for axis, names, columns in (("obs", CELLS, dict(obs)), ("var", GENES, dict(var)), ("raw/var", GENES, {})):
            file.create_group(axis).attrs.update({"_index": "_index", "column-order": list(columns)})
            file[axis].update({"_index": names, **columns})
    return "d.h5ad"


@pytest.mark.parametrize(
    "names",
    [
        "GSM1_matrix_a.mtx.gz GSM1_barcodes_a.tsv.gz GSM1_genes_a.tsv.gz",
        "matrix_Tcells.mtx barcodes_Tcells.tsv features_Tcells.tsv",
        "GSM1_counts.mtx GSM1_barcodes.tsv GSM1_features.tsv",
        "GSM1_matrix.mtx GSM1_barcodes.tsv features.tsv",
        "GSM1_matrix.mtx GSM1_barcodes.tsv GSE9_features.tsv.gz",
        "expression.mtx pbmc.barcodes.txt pbmc.genes.txt",
        "cells_x_genes.mtx cells_x_genes.barcodes.txt cells_x_genes.genes.txt",
    ],
)
@pytest.mark.parametrize("values", [COUNTS.T, COUNTS], ids=["genes in rows", "cells in rows"])
def test_10x_files_under_other_names(names, values):
    matrix, barcodes, features = names.split()
    write_matrix(matrix, values)
    write_names(barcodes, CELLS)
    write_names(features, GENES)
    for path in (matrix, "."):
        assert assert_pca_of(COUNTS, path).project()["barcode"].tolist() == CELLS


@pytest.mark.parametrize("features", ["features.tsv", "GSE9_genes.tsv", "GSM1_features.tsv"])
def test_samples_share_their_features_but_not_their_barcodes(features):
    paths = [write_matrix(f"GSM{i}_matrix.mtx", COUNTS.T * i) for i in (1, 2)]
    write_names("GSM1_barcodes.tsv", CELLS)
    with pytest.raises(PcaError, match=r"no features\.tsv"):
        fit(paths[0])
    write_names(features, GENES)
    write_names("GSM2_barcodes.tsv", CELLS[::-1])
    model = assert_pca_of(np.vstack([COUNTS, 2 * COUNTS]), paths)
    assert model.project()["barcode"].tolist() == CELLS + CELLS[::-1]
    with pytest.raises(PcaError, match="several matrices"):
        fit(".")


def test_names_that_do_not_fit():
    write_names("barcodes.tsv", CELLS[1:])
    write_names("features.tsv", GENES)
    with pytest.raises(PcaError, match=r"barcodes\.tsv lists 29"):
        fit(write_matrix("matrix.mtx"))
    assert_pca_of(COUNTS[:9, :5], write_matrix("other.mtx", COUNTS[:9, :5]))


def test_a_layer_named_raw():
    assert_pca_of(2 * COUNTS, h5ad({"layers/raw": 2 * COUNTS}), sheet="raw")
    path = h5ad({"layers/raw": 2 * COUNTS, "raw/X": 3 * COUNTS})
    assert_pca_of(2 * COUNTS, path, sheet="layers/raw")
    assert_pca_of(3 * COUNTS, path, sheet="raw")


def test_a_column_named_barcode_is_kept():
    scores = fit(h5ad(obs={"barcode": CELLS[::-1]}), k=2).project()
    assert scores["barcode"].tolist() == CELLS
    assert scores["barcode_2"].tolist() == CELLS[::-1]


@pytest.mark.parametrize("dtype", ["f2", ">f2", ">f8", ">i4"])
def test_types_that_scipy_lacks(dtype):
    assert_pca_of(COUNTS, h5ad({"X": COUNTS.astype(dtype)}, obs={"depth": np.arange(30).astype(dtype)}))


@pytest.mark.parametrize("marks", [MARKED, MARKED.astype(int), [str(mark) for mark in MARKED]])
def test_marked_genes(marks, caplog):
    path = h5ad(var={"highly_variable": marks})
    assert_pca_of(COUNTS, path)
    assert "top='highly_variable'" in caplog.text
    for missing in ("error", "drop", "iterative"):
        assert_pca_of(COUNTS[:, MARKED], path, top="highly_variable", missing=missing)
    logs = np.log1p(100 * COUNTS / COUNTS.sum(axis=1, keepdims=True))
    assert_pca_of(logs[:, MARKED], path, top="highly_variable", transform="total:100,log1p")
    with pytest.raises(PcaError, match="one of: highly_variable"):
        fit(path, top="id")


def test_a_saved_model_says_how_its_genes_were_chosen():
    pca("fit", h5ad(var={"hv": MARKED}), "--top", "hv", "-k", 2, "-o", "m.json")
    pca("report", "d.h5ad", "-m", "m.json", "-o", "r.html")
    assert "14 variables marked as hv" in Path("r.html").read_text()


@pytest.mark.parametrize("comments", ["", "% a long preamble\n" * 100], ids=["bare", "comments"])
@pytest.mark.parametrize("sizes", ["100000000 1000 2", "1000 100000000 2", "9000 9000 9000000"])
def test_a_tiny_mtx_that_declares_a_huge_shape(comments, sizes):
    with pytest.raises(PcaError, match=r"d\.mtx (declares .* limit|is cut short)"):
        fit(write(f"{BANNER}{comments}{sizes}\n1 1 1\n2 2 1\n", "d.mtx"))


@pytest.mark.parametrize(("key", "shape"), [("X", (10**6, 1000)), ("obs/_index", (10**9,))])
def test_a_tiny_h5ad_that_declares_a_huge_shape(key, shape):
    with h5py.File(h5ad(), "r+") as file:
        del file[key]
        file.create_dataset(key, shape, "f4", chunks=True)
    with pytest.raises(PcaError, match=r"d\.h5ad .* limit"):
        fit("d.h5ad")


def test_a_tiny_npz_that_declares_a_huge_shape():
    sparse.save_npz("d.npz", sparse.coo_array(([1, 2], ([0, 1], [0, 1])), shape=(10**8, 1000)))
    with pytest.raises(PcaError, match=r"d\.npz .* limit"):
        fit("d.npz")
    np.savez("d.npz", format="csr", shape=[2, 2], indices=[0, 1], indptr=[0, 1, 2])
    with zipfile.ZipFile("d.npz", "a") as archive, archive.open("data.npy", "w") as array:
        np.lib.format.write_array_header_1_0(array, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with pytest.raises(PcaError, match=r"d\.npz .* limit"):
        fit("d.npz")


@pytest.mark.parametrize(("position", "offset"), [(0, 3), (9, -5), (30, 1020)])
def test_damaged_offsets(position, offset):
    with h5py.File(h5ad({"X": sparse.csr_array(COUNTS)}), "r+") as file:
        file["X/indptr"][position] = offset
    with pytest.raises(PcaError, match=r"d\.h5ad is damaged"):
        fit("d.h5ad")


@pytest.mark.parametrize("field", ["real", "integer"])
@pytest.mark.parametrize(("last", "value"), [("2 ", 2), ("2\r", 2), ("1e+01\n", 10), ("2.5\n", 2.5), ("-2\n\n", -2)])
def test_mtx_values_are_read_whole(field, last, value):
    path = write(f"{BANNER.replace('real', field)}3 3 3\n1 1 1\n2 2 5\n3 3 {last}".encode(), "d.mtx")
    assert_pca_of(np.diag([1, 5, value]), path)


@pytest.mark.parametrize("last", ["3 3 2e", "3 3 2,5\n", "3 3 2 7\n", "3 3 2\0\0\n", "3 3.5 2\n", "3 3"])
def test_a_damaged_mtx_line_is_named(last):
    with pytest.raises(PcaError, match=r"d\.mtx, line 5"):
        fit(write(f"{BANNER}3 3 3\n1 1 1\n2 2 5\n{last}", "d.mtx"))


@pytest.mark.parametrize("values", [COUNTS, COUNTS.T @ COUNTS], ids=["general", "symmetric"])
def test_mtx_arrays_and_patterns(values):
    io.mmwrite("d.mtx", values)
    assert_pca_of(values, "d.mtx")
    is_high = 1.0 * (values > np.median(values))
    io.mmwrite("d.mtx", sparse.coo_array(is_high), field="pattern")
    assert_pca_of(is_high, "d.mtx")


@pytest.mark.parametrize("layout", ["csr", "csc", "bsr"])
@pytest.mark.parametrize("compressed", [True, False])
def test_npz_layouts(layout, compressed, monkeypatch):
    monkeypatch.setattr("pca_cli.tables.formats.sparse.BLOCK_ENTRIES", 100)
    sparse.save_npz("d.npz", sparse.coo_array(COUNTS).asformat(layout), compressed)
    assert_pca_of(COUNTS, "d.npz")
    assert_pca_of(COUNTS.T, "d.npz", transpose=True)
