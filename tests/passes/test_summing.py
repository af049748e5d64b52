"""A fit that would not fit in memory is refused before it starts, and any other is not."""

import numpy as np
import pytest
from scipy import sparse

from pca_cli import PcaError, fit
from pca_cli.passes import sparse_rows
from pca_cli.running import machine
from tests.helpers import assert_close, correlated, svd
from tests.passes.test_sparse import COUNTS, h5ad


@pytest.fixture
def allow(monkeypatch):
    """Leave this many bytes for the fit, beyond what Python and its libraries need."""
    return lambda size: monkeypatch.setattr(machine, "memory_limit", lambda: machine.BASE_MEMORY + size)


TABLE = correlated(1000, 4)


@pytest.mark.parametrize(
    ("options", "too_few_copies", "enough_copies"),
    [
        ({}, 2, 3),  # the manual promises 16 bytes or more for each cell
        ({"missing": "mean"}, 4, 5),  # each column has another that marks its gaps
        ({"missing": "iterative"}, 5, 10),
    ],
)
def test_rows_that_are_held_need_room_for_a_few_copies(options, too_few_copies, enough_copies, allow):
    allow(too_few_copies * TABLE.nbytes)
    with pytest.raises(PcaError, match="1,000 rows of 4 columns needs about") as error:
        fit(TABLE, k=1, **options)
    assert ("hold all rows" in str(error.value)) == (options.get("missing") == "iterative")
    allow(enough_copies * TABLE.nbytes)
    fit(TABLE, k=1, **options)


def test_a_tall_table_needs_room_for_a_batch_of_rows_and_not_for_all(allow):
    table = np.random.default_rng(0).random((3000, 100))
    allow(table.nbytes / 2)
    with pytest.raises(PcaError, match="Fitting 3,000 rows"):
        fit(table, k=1)
    allow(table.nbytes)
    fit(table + np.arange(3000)[:, None], k=1)  # a clear first component, which is found quickly


def test_many_components_of_a_wide_table_need_more_room_than_one(allow):
    table = correlated(60, 100, rank=2)
    allow(10 * table.nbytes)
    fit(table, k=1)
    with pytest.raises(PcaError, match="Fitting 60 rows of 100 columns"):
        fit(table, k=50)


@pytest.fixture
def wide_and_sparse(monkeypatch):
    monkeypatch.setattr(sparse_rows, "MAX_DENSE_COLUMNS", 10)
    return sparse.csr_array(np.random.default_rng(0).poisson(0.1, (100, 40)))


def test_a_wide_sparse_table_needs_room_only_for_its_entries(wide_and_sparse, allow):
    entries = np.count_nonzero(COUNTS)
    allow(12 * entries)  # a float and its column's number
    fit(h5ad(), k=1)
    allow(11 * entries)
    with pytest.raises(PcaError, match=rf"Holding {entries:,} entries.* with top"):
        fit("d.h5ad", k=1)
    fit("d.h5ad", k=1, top=3)


def test_a_small_sparse_table_can_be_made_dense_to_be_updatable(wide_and_sparse):
    assert fit(wide_and_sparse, k=1, updatable=True).analysis.model.provenance.summary


def test_mean_filling_puts_each_columns_mean_in_its_gaps():
    table = TABLE[:20].copy()
    table[3, 1] = np.nan
    filled = np.where(np.isnan(table), np.nanmean(table, axis=0), table)
    assert_close(fit(table, missing="mean").explained_variance, svd(filled)[0])
