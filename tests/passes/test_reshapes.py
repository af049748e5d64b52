"""Each reshape is applied whenever it has work to do."""

from pathlib import Path

import numpy as np
import pytest

from pca_cli import PcaError, fit
from tests.helpers import assert_close, write
from tests.passes.measurements import as_file, measurements
from tests.passes.test_annotations import anndata


def test_a_row_of_totals_is_noticed_in_a_bare_array():
    rows = measurements().to_numpy()
    with pytest.raises(PcaError, match="accept='rows'"):
        fit(np.vstack([rows, rows.sum(axis=0)]))


def test_rows_are_chosen_by_their_labels_whatever_checks_are_accepted():
    assert fit(anndata(), k=1, drop_rows="q,r", accept="rows").n_samples == 8


def test_a_choice_of_rows_is_not_ignored_if_the_rows_have_no_labels():
    with pytest.raises(PcaError, match="drop_rows"):
        fit(measurements().to_numpy(), drop_rows="q", accept="rows")


def test_the_names_of_folders_become_a_column():
    for seed, site in enumerate(["north", "south"]):
        Path(f"data/site={site}").mkdir(parents=True)
        measurements(3, seed).to_parquet(f"data/site={site}/part.parquet")
    assert fit("data", k=1).project()["site"].tolist() == ["north"] * 3 + ["south"] * 3


def test_meta_may_take_a_column_as_its_key_in_a_fit_but_not_from_a_model():
    table = measurements(tube=[7, 3])
    meta = write("tube,colour\n3,red\n7,blue\n", "meta.csv")
    assert fit(table, k=1, meta=meta).columns == tuple("abcd")
    with pytest.raises(PcaError, match="joins by id"):
        fit(table, k=1).project(table, meta=meta)


def test_groups_are_put_in_order_of_time_before_their_changes_are_taken():
    days = ["2024-01-15", "2024-01-13", "2024-01-16", "2024-01-14"]
    table = measurements(day=days, lot=list("wxyz"))
    changes = table.groupby("day")[list("abcd")].mean().diff().dropna()
    assert_close(fit(table, k=1, by="lot", aggregate="mean", diff="day").mean, changes.mean())


def test_files_may_differ_in_the_columns_that_a_pivot_ignores():
    table = measurements(site=list("ABCDEFGH"), ion=["K", "Cl", "Mg"])
    paths = as_file(table[:12], "a.csv"), as_file(table[12:].drop(columns="d"), "b.csv")
    assert fit(*paths, by="site", pivot="ion=a").n_samples == 8
