"""Which sparse tables stay sparse, and what the steps make of their entries."""

import numpy as np
import pytest
from scipy import sparse

from pca_cli import PcaError, fit
from pca_cli.passes import sparse_rows
from tests.helpers import assert_close, svd

COUNTS = np.random.default_rng(0).poisson(2.0, (30, 6)) + np.eye(30, 6)[np.arange(30) % 6]


def shares(rows):
    return rows / rows.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("widest_dense", [6, 5], ids=["made dense", "kept sparse"])
@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        ("log1p,total:100", 100 * shares(np.log1p(COUNTS))),
        ("total:100,log1p", np.log1p(100 * shares(COUNTS))),
        ("cpm,hellinger", np.sqrt(shares(COUNTS))),
    ],
)
def test_a_row_total_is_taken_after_the_earlier_steps(transform, expected, widest_dense, monkeypatch):
    monkeypatch.setattr(sparse_rows, "MAX_DENSE_COLUMNS", widest_dense)
    model = fit(sparse.csr_array(COUNTS), transform=transform, k=2)
    assert_close(model.mean, expected.mean(axis=0))
    assert_close(model.explained_variance, svd(expected)[0][:2])


def test_an_entry_that_a_step_cannot_take_is_named():
    counts = COUNTS.copy()
    counts[20, 3] = -4
    with pytest.raises(PcaError, match="row 21, column 'x4'"):
        fit(sparse.csr_array(counts), transform="log1p")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"transform": "log1p,snv"}, "The step snv"),
        ({"missing": "mean"}, "missing='mean'"),
        ({"robust": True}, "robust"),
        ({"updatable": True}, "updatable"),
    ],
)
def test_a_large_sparse_table_is_not_made_dense(options, named, monkeypatch):
    monkeypatch.setattr(sparse_rows, "MAX_DENSE_COLUMNS", 5)
    monkeypatch.setattr(sparse_rows, "MAX_DENSE_CELLS", COUNTS.size - 1)
    with pytest.raises(PcaError, match=f"{named}.* would make this sparse table of 30 × 6 dense"):
        fit(sparse.csr_array(COUNTS), k=2, **options)


@pytest.mark.parametrize(
    ("table", "max_columns", "max_cells"),
    [(sparse.csr_array(COUNTS), 6, 0), (sparse.csr_array(COUNTS), 5, COUNTS.size), (COUNTS, 5, 0)],
    ids=["narrow", "small", "dense already"],
)
def test_any_other_table_may_be_dense(table, max_columns, max_cells, monkeypatch):
    monkeypatch.setattr(sparse_rows, "MAX_DENSE_COLUMNS", max_columns)
    monkeypatch.setattr(sparse_rows, "MAX_DENSE_CELLS", max_cells)
    assert_close(fit(table, k=2, updatable=True).explained_variance, svd(COUNTS)[0][:2])
