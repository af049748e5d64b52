"""Tables are labelled and can be arranged, a notebook shows a summary, and the caller's text stays as it was typed."""

import html
import re
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from pca_cli import PcaError, fit, update
from pca_cli.settings.tables import TableName
from tests.helpers import WINE, assert_close, correlated, pca

WINES = pd.read_csv(WINE)
MEASURED = WINES.drop(columns="cultivar")


@pytest.fixture(scope="module")
def model():
    return fit(WINES, k=3, scale=True)


@pytest.mark.parametrize("name", get_args(TableName))
def test_every_table_is_labelled_and_can_be_rounded(model, name):
    exact, rounded = model.table(name), model.table(name, digits=1)
    assert exact.index.name
    assert all(isinstance(label, str) for label in exact.index)
    numbers = exact.select_dtypes(float)
    assert numbers.size
    np.testing.assert_array_equal(rounded[numbers.columns], np.round(numbers.to_numpy(), 1))


def test_a_loading_is_found_by_its_labels(model):
    correlation = np.corrcoef(WINES.hue, model.scores()[:, 1])[0, 1]
    assert_close(model.table("loadings").loc["hue", "PC2"], correlation, 1e-7)
    assert model.compare_sklearn().loc["PC3", "agrees"]


@pytest.mark.parametrize("name", ["loadings", "contributions", "communalities", "matrix", "paper"])
def test_sorting_gives_the_commands_order_and_keeps_the_labels(model, name):
    shown = pca("components", WINE, "-k", 3, "--scale", "--show", name, "--sort").stdout.decode().splitlines()
    order = [line.split()[0] for line in shown[2:15]]
    table, plain = model.table(name, sort=True), model.table(name)
    assert list(table.index[:13]) == order != list(MEASURED)
    assert list(table) == (order if name == "matrix" else list(plain))
    pd.testing.assert_frame_equal(table.loc[plain.index, plain.columns], plain)


def test_cut_keeps_a_value_at_the_limit_and_comes_before_rounding(model):
    exact = model.table("loadings")
    limit = np.sort(np.abs(exact.to_numpy()).ravel())[20]
    cut = model.table("loadings", cut=limit, digits=0)
    assert cut.isna().sum().sum() == 20
    pd.testing.assert_frame_equal(cut, exact.where(exact.abs() >= limit).round())


def test_cut_leaves_the_communalities_and_the_footer_of_the_paper_table(model):
    exact, cut = model.table("paper"), model.table("paper", cut=5)
    assert cut.iloc[:13, :3].isna().all().all()
    pd.testing.assert_series_equal(cut["h²"], exact["h²"])
    pd.testing.assert_frame_equal(cut.iloc[13:], exact.iloc[13:])


def test_a_variable_may_have_the_name_of_the_index():
    frame = MEASURED.rename(columns={"ash": "column"})
    table = fit(frame, k=2).table("matrix", sort=True, cut=0.2)
    expected = frame.corr().loc[table.index, table.columns]
    np.testing.assert_allclose(table, expected.where(expected.abs() >= 0.2))


def test_the_notebook_summary_is_short_and_escapes_names():
    frame = MEASURED.rename(columns={"alcohol": "<script>&"})
    summary = fit(frame, k=12, scale=True)._repr_html_()
    assert "<script>" not in summary
    assert "&lt;script&gt;&amp;" in summary
    assert re.findall(r"<td>(PC\d+)<", summary) == [f"PC{number}" for number in range(1, 11)]
    assert f">{np.linalg.eigvalsh(frame.corr())[-1] / 13:.1%}<" in summary
    assert "lists all 12" in summary
    assert "lists all" not in fit(frame, k=10)._repr_html_()


def test_an_error_repeats_a_path_as_it_was_typed():
    with pytest.raises(PcaError, match=re.escape("no such --scale -k 3.csv")):
        fit("no such --scale -k 3.csv")


def test_the_report_prints_a_call_that_names_files_without_their_folders():
    Path("private").mkdir()
    WINES.to_csv("private/wines.dat", index=False)
    page = fit(Path("private/wines.dat"), k=3, scale=True).first(2).report(color="cultivar")
    assert "pca.fit('wines.dat', k=3, scale=True).first(k=2).report(color='cultivar')" in html.unescape(page)
    assert "private" not in page


def test_update_takes_names_as_the_command_does():
    rows = pd.DataFrame(correlated(60, 3), columns=list("abc"))
    Path("about.csv").write_text("id,title\na,A\nb,B\nc,C\n")
    updated = update(fit(rows[:40], k=2, updatable=True), rows[40:], names="title", annotations="about.csv")
    assert list(updated.table("weights").index) == list("ABC")


@pytest.mark.parametrize("name", ["loadings", "matrix"])
def test_new_names_label_a_sorted_and_cut_table(model, name):
    plain = model.table(name, sort=True, cut=0.3)
    renamed = model.table(name, sort=True, cut=0.3, rename={"ash": "Ash"})
    assert list(renamed.index) == list(plain.rename({"ash": "Ash"}).index)
    np.testing.assert_array_equal(renamed.select_dtypes(float), plain)
