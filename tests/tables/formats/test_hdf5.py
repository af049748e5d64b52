"""The layouts of .h5ad and 10x .h5 files, and of AnnData objects."""

import gzip
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pca_cli.errors import PcaError, UsageError
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Request
from pca_cli.tables.formats import limits
from pca_cli.tables.formats.anndata_object import AnnDataCopy
from tests.helpers import assert_close, write
from tests.tables.formats.reading import blocks_of, opened, refusal, sheets_in, spare_memory, texts_of, values_of

COUNTS = np.array([[1.0, 0, 2], [0, 3, 4]])
CELLS = ["u", "v"]
GENES = ["g1", "g2", "g3"]


def hdf5(contents, attributes=()):
    with h5py.File("d.h5", "w") as file:
        file.update(contents)
        for key, values in dict(attributes).items():
            file[key].attrs.update(values)
    return "d.h5"


def parts_of(matrix, key):
    return {f"{key}/{part}": getattr(matrix, part) for part in ("data", "indices", "indptr")}


def h5ad(contents, attributes=()):
    columns = dict.fromkeys(key.split("/")[1] for key in contents if key.startswith("obs/") and "__" not in key)
    axes = {"obs": {"_index": "_index", "column-order": list(columns)}, "var": {"_index": "_index"}}
    return hdf5({"obs/_index": CELLS, "var/_index": GENES} | contents, axes | dict(attributes))


def sparse_h5ad(layout):
    matrix = sparse.coo_array(COUNTS).asformat(layout)
    return h5ad(parts_of(matrix, "X"), {"X": {"encoding-type": f"{layout}_matrix", "shape": COUNTS.shape}})


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_a_sparse_matrix_is_read_by_rows_or_by_columns(layout):
    assert_close(values_of(opened(sparse_h5ad(layout))), COUNTS)


def test_another_sparse_layout_is_named():
    assert "'bsr_matrix'" in refusal(sparse_h5ad("bsr"))


def test_a_compressed_file_is_read_in_one_place():
    table = opened(write(gzip.compress(Path(sparse_h5ad("csr")).read_bytes()), "d.h5.gz"))
    assert_close(values_of(table), COUNTS)
    with pytest.raises(UsageError, match="cannot be read by a cluster"):
        blocks_of(table, Request(GENES), scheduler="unused")


def test_x_is_the_default_and_the_log_names_the_other_matrices():
    path = h5ad({"X": COUNTS, "layers/twice": 2 * COUNTS})
    assert opened(path).outline.description == "the matrix X of AnnData, not twice"
    assert sheets_in(path) == (["X", "twice"], ["layers/twice"])


def test_without_x_the_only_layer_is_read():
    assert_close(values_of(opened(h5ad({"layers/twice": 2 * COUNTS}))), 2 * COUNTS)


def test_the_raw_matrix_has_its_own_genes():
    path = h5ad({"X": COUNTS, "raw/X": COUNTS[:, :2], "raw/var/_index": ["p", "q"]}, {"raw/var": {"_index": "_index"}})
    assert opened(path, "raw").names == ("barcode", "p", "q")


def test_the_limit_on_columns_applies_after_transposing(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    path = h5ad({"X": COUNTS})
    assert "3 columns" in refusal(path)
    assert opened(path, transpose=True).names == ("id", *CELLS)


@pytest.mark.parametrize(
    ("contents", "column_type", "texts"),
    [
        ({"obs/c": ["é", "007"]}, None, ["é", "007"]),
        ({"obs/c": [True, False]}, "true/false", ["True", "False"]),
        ({"obs/c/codes": [1, -1], "obs/c/categories": ["p", "q"]}, "group", ["q", ""]),
        ({"obs/c/codes": [1, 0], "obs/c/categories": [5, 50]}, "group", ["50", "5"]),
        ({"obs/c/codes": [1, 0], "obs/c/categories/values": ["p", "q"]}, "group", ["q", "p"]),
        ({"obs/c": [1, 0], "obs/__categories/c": ["p", "q"]}, "group", ["q", "p"]),
        ({"obs/c/values": [7, 0], "obs/c/mask": [False, True]}, None, ["7", ""]),
    ],
    ids=["text", "truths", "categories", "numeric categories", "nullable categories", "AnnData 0.7", "nullable"],
)
def test_each_encoding_of_an_annotation_is_read(contents, column_type, texts):
    table = opened(h5ad({"X": COUNTS} | contents))
    assert (table.schema["c"].type, texts_of(table, "c")) == (column_type, texts)


def test_a_named_index_keeps_its_name_and_is_read_once(caplog):
    path = h5ad({"X": COUNTS, "obs/cell": CELLS, "obs/depth": [1, 2]})
    with h5py.File(path, "r+") as file:
        file["obs"].attrs["_index"] = "cell"
    assert opened(path).names == ("cell", "depth", *GENES)
    assert not caplog.text


def test_a_column_that_is_renamed_is_named_in_a_warning(caplog):
    opened(h5ad({"X": COUNTS, "obs/barcode": CELLS, "obs/depth": [1, 2]}))
    assert "'barcode' is read as 'barcode_2'" in caplog.text
    assert "depth" not in caplog.text


@pytest.mark.parametrize("ids", ["features/id", "genes"], ids=["Cell Ranger 3", "Cell Ranger 2"])
def test_a_10x_file_stores_genes_by_cells(ids):
    matrix = {"m/shape": [3, 2], "m/barcodes": CELLS, f"m/{ids}": GENES} | parts_of(sparse.csc_array(COUNTS.T), "m")
    table = opened(hdf5(matrix | {"about/version": [3], "depth": [1.5]}))
    assert table.names == ("barcode", *GENES)
    assert_close(values_of(table), COUNTS)


def test_other_hdf5_files_are_refused():
    assert "only the HDF5 files of AnnData and 10x" in refusal(hdf5({"table": COUNTS}))


def table_of_object(matrix=COUNTS, obs=None):
    data = SimpleNamespace(
        X=matrix, obs=pd.DataFrame(index=CELLS) if obs is None else obs, var=pd.DataFrame(index=GENES)
    )
    return AnnDataCopy.of(data, ()).table(ReadSettings())


def test_the_named_index_of_an_object_keeps_its_name_and_is_read_once():
    obs = pd.DataFrame({"cell": CELLS, "depth": [1, 2]}).set_index("cell", drop=False)
    assert table_of_object(obs=obs).names == ("cell", "depth", *GENES)


def test_masked_values_of_an_object_are_missing_and_single_precision_is_kept():
    assert_close(values_of(table_of_object(np.ma.masked_equal(COUNTS, 3)), "g2"), [[0], [np.nan]])
    assert table_of_object(COUNTS.astype(np.float32)).head_of("g1").is_single


def test_an_object_that_cannot_be_copied_is_offered_its_file():
    with spare_memory(200), pytest.raises(PcaError, match="write_h5ad"):
        table_of_object(np.ones((6, 6)))


def test_gzip_is_read_and_a_missing_compression_plugin_is_named():
    path = h5ad({})
    with h5py.File(path, "r+") as file:
        file.create_dataset("X", data=COUNTS, compression="gzip")
        file.create_dataset("layers/packed", COUNTS.shape, "f8", compression=32999, allow_unknown_filter=True)
    assert_close(values_of(opened(path)), COUNTS)
    assert "plugin 32999" in refusal(path, sheet="packed")
