"""AnnData objects, for which a plain namespace stands in, and the objects that are refused."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pca_cli import PcaError, fit
from tests.helpers import assert_close, svd
from tests.tables.formats.test_single_cells import CELLS, COUNTS, GENES, MARKED, h5ad

LAYOUTS = pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix, sparse.csc_array])
DEPTH = np.arange(30)


def anndata(matrix=COUNTS, obs=(), var=(), **others):
    return SimpleNamespace(X=matrix, obs=pd.DataFrame(dict(obs), CELLS), var=pd.DataFrame(dict(var), GENES), **others)


def assert_pca_of(rows, data, **options):
    assert_close(fit(data, k=2, **options).explained_variance, svd(rows)[0][:2])


class Endless:
    """Like an AnnData, it has a length, and its items are objects of its own kind."""

    shape = (30, 40)

    def __len__(self):
        return 30

    def __getitem__(self, position):
        pytest.fail("The object was iterated.")


class EndlessAnnData(Endless, SimpleNamespace):
    pass


@LAYOUTS
def test_an_object_is_read_as_its_file_is(layout):
    obs = {"depth": DEPTH, "is_kept": DEPTH > 4, "barcode": DEPTH / 2}
    var = {"highly_variable": MARKED, "symbol": [f"S{j}" for j in range(40)]}
    options = {"k": 2, "top": "highly_variable", "names": "symbol"}
    from_object = fit(anndata(layout(COUNTS), obs, var), **options)
    from_file = fit(h5ad(obs=obs, var=var), **options)
    assert_close(from_object.explained_variance, svd(COUNTS[:, MARKED])[0][:2])
    pd.testing.assert_frame_equal(from_object.project(), from_file.project())
    pd.testing.assert_frame_equal(from_object.table("loadings"), from_file.table("loadings"))


def test_repeated_strings_become_categories():
    data = anndata(obs={"day": ["10", "2", None] * 10, "tag": [f"t{i}" for i in DEPTH]})
    before = data.obs.copy()
    projected = fit(data, k=2).project()
    assert projected["day"].cat.categories.tolist() == ["2", "10"]
    assert projected["tag"].dtype == "str"
    pd.testing.assert_frame_equal(data.obs, before)


def test_sheet_chooses_a_layer_or_raw():
    raw = SimpleNamespace(X=COUNTS[:, :5], var=pd.DataFrame(index=list("abcde")))
    data = anndata(layers={None: COUNTS, "roots": COUNTS**0.5, "raw": COUNTS**2}, raw=raw)
    for sheet, rows in {None: COUNTS, "roots": COUNTS**0.5, "raw": raw.X, "layers/raw": COUNTS**2}.items():
        assert_pca_of(rows, data, sheet=sheet)
    assert fit(data, k=2, sheet="raw").columns == tuple("abcde")
    with pytest.raises(PcaError, match="It has: X, layers/raw, roots, raw"):
        fit(data, sheet="counts")
    with pytest.raises(PcaError, match="Only one matrix"):
        fit(data, sheet=["X", "roots"])
    assert_pca_of(COUNTS**2, anndata(None, layers={"squares": COUNTS**2}))


def test_scores_line_up_with_the_cells():
    data = EndlessAnnData(**vars(anndata(obs={"depth": DEPTH})))
    is_kept = DEPTH >= 4
    model = fit(data, k=2, where="depth >= 4")
    expected = (COUNTS - COUNTS[is_kept].mean(axis=0)) @ model.components.T
    assert np.isnan(model.scores()[~is_kept]).all()
    assert_close(model.scores()[is_kept], expected[is_kept])
    assert_close(model.scores(data), expected)


@LAYOUTS
def test_later_changes_do_not_reach_the_model(layout):
    data = anndata(layout(COUNTS.astype(float)), {"depth": DEPTH})
    model = fit(data, k=2)
    before = model.project()
    (data.X.data if sparse.issparse(data.X) else data.X)[:] = 1
    data.obs.loc[CELLS[0], "depth"] = 99
    pd.testing.assert_frame_equal(model.project(), before)


def test_a_matrix_with_unsorted_indices_is_not_changed():
    matrix = sparse.csr_matrix(COUNTS.astype(float))[:, ::-1]
    indices, values = matrix.indices.copy(), matrix.data.copy()
    assert_pca_of(np.log1p(COUNTS), anndata(matrix), transform="log1p")
    assert np.array_equal(matrix.indices, indices)
    assert np.array_equal(matrix.data, values)


def test_a_sparse_matrix_stays_sparse():
    assert fit(anndata(sparse.csc_array(COUNTS)), k=2).analysis.data.files.schema.is_sparse


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (anndata(Endless(), isbacked=True), r"is backed.*to_memory\(\)"),
        (anndata(Endless()), "matrix X of the AnnData has the type Endless"),
        (anndata(None), "has no matrix"),
        (anndata(COUNTS[1:]), "obs must be a DataFrame with 29 rows"),
        (anndata(COUNTS[:, 1:]), "var must be a DataFrame with 39 rows"),
        (Endless(), "Cannot read an object of type Endless"),
        ([Endless(), Endless()], "holds an object of type Endless"),
        ([[1.0, Endless()]], "holds an object of type Endless"),
        ({"a": Endless()}, "holds an object of type Endless"),
        (iter(COUNTS), "Cannot read an object of type iterator"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(PcaError, match=message):
        fit(data)


def test_other_tables_are_still_read():
    assert_pca_of(COUNTS[:, :3], pd.DataFrame(COUNTS[:, :3] + 0.5, columns=["X", "obs", "var"]), columns="X,obs,var")
    assert_pca_of(COUNTS, COUNTS.tolist())
    assert_pca_of(COUNTS, list(COUNTS))
    with pytest.raises(PcaError, match="holds only one"):
        fit(COUNTS, sheet="X")


def test_new_rows_are_not_read_from_another_layer_unasked():
    logs = np.log1p(COUNTS)
    data = anndata(layers={"log": logs})
    model = fit(data, k=2, sheet="log")
    with pytest.raises(PcaError, match="Give sheet='layers/log', or sheet='X'"):
        model.scores(data)
    expected = np.abs((logs - logs.mean(axis=0)) @ svd(logs)[1][:2].T)
    assert_close(np.abs(model.scores(data, sheet="layers/log")), expected, atol=1e-7)
    assert_close(np.abs(model.scores(anndata(logs), sheet="X")), expected, atol=1e-7)


def test_a_dict_of_single_values_is_refused():
    with pytest.raises(PcaError, match="not a table"):
        fit({"a": 1, "b": 2})
