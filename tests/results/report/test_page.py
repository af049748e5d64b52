"""The sections of the report, its account of what was done, and the data behind its interactive plot."""

import base64
import gzip
import json
import logging
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pca_cli.results.plots.canvas import Canvas, PcaFigure
from pca_cli.results.report import explorer, images, sections
from pca_cli.results.report.file_names import FileNames
from pca_cli.results.report.nouns import Nouns
from pca_cli.settings.plots import PlotSettings
from pca_cli.values import replace
from tests.helpers import assert_close, save, write
from tests.results.report.pages import (
    analysis_of,
    findings_of,
    frame,
    on_new_rows,
    page_of,
    text_of,
    uncorrelated,
)

# The columns are uncorrelated, so each is a component, with a standard deviation from this list.
DEVIATIONS = np.array([30, 8, 4, 2, 0.5])
UNIT = uncorrelated(40, 5)
MATRIX = UNIT * DEVIATIONS
NAMES = [f"s{i}" for i in range(40)]
ARMS = np.where(UNIT[:, 2] > 0, "drug", "placebo")
DOSES = (UNIT[:, 1] * 10 + 50).round(1)


def scores_in(data, rows="drawn"):
    scores = np.array(data[rows]["scores"]).T
    return scores / 10.0 ** np.array(data["decimals"][: scores.shape[1]])


@pytest.fixture(scope="module")
def trial():
    table = frame(MATRIX, name=NAMES, coin=["heads", "tails"] * 20, arm=ARMS, age=np.arange(40) * 7 % 40 + 0.5)
    return analysis_of(table, k=3, exclude="age")


def test_a_plain_report_has_its_sections_in_order_and_claims_nothing_that_was_not_done(trial):
    page = page_of(trial, warnings={"Read it.": logging.INFO})
    assert list(page.sections) == [
        *("what-was-found", "the-components", "how-many-to-keep", "other-columns", "outliers", "methods")
    ]
    assert "<h1>PCA of " in page.markup
    opening = page.text("what-was-found")
    assert "covers 40 rows and 5 variables. 3 components hold 99.6% of the variance." in opening
    assert "kept to describe the rows: coin, arm and age." in opening
    assert not re.search("Left out|filled|values were|RC means", opening)
    methods = page.text("methods").split(". ")
    assert [sentence.split()[0] for sentence in methods[:-1]] == ["Methods", "The", "Gradient", "The", "Other", "Rows"]
    assert "The variables were centred" in methods
    assert "Hotelling's T² and the squared residual Q" in methods[5]
    assert methods[-1] == "To reproduce this report, run this: the command"
    assert list(page.scenes) == ["scores", "outliers"]
    assert page.scenes["scores"].has_labels


def test_the_users_choices_override_the_main_finding(trial):
    page = page_of(trial, pcs=(2, 1), color="coin", title="Trial", label="none", x="age")
    assert (page.data["pair"], page.data["colouring"]) == ([1, 0], "coin")
    assert [colouring["name"] for colouring in page.data["colourings"]] == ["coin", "arm", "age"]
    assert "<h1>Trial</h1>" in page.markup
    assert list(page.scenes) == ["scores", "control"]
    assert not page.scenes["scores"].has_labels


def test_a_finding_on_pc1_keeps_the_usual_axes_and_numbered_rows_are_not_labelled():
    arms = np.where(UNIT[:, 0] > 0, "drug", "placebo")
    table = frame(MATRIX, patient=np.arange(40) * 3 + 100, arm=arms)
    page = page_of(analysis_of(table, k=2, rename={"arm": "treatment"}), label="patient")
    assert (page.data["pair"], page.data["colouring"]) == ([0, 1], "treatment")
    assert [colouring["name"] for colouring in page.data["colourings"]] == ["treatment"]
    assert not page.scenes["scores"].has_labels


def test_the_interactive_plot_opens_on_the_main_finding_and_has_the_scores_to_three_digits(trial):
    page = page_of(trial)
    data = page.data
    assert (data["pair"], data["colouring"]) == ([0, 2], "arm")
    shares = DEVIATIONS**2 / np.sum(DEVIATIONS**2)
    assert data["axes"][2:4] == [f"PC3 ({shares[2]:.1%})", f"PC4 ({shares[3]:.1%}, not kept)"]
    assert data["decimals"] == [1, 2, 2, 2, 3]
    assert_close(scores_in(data) / DEVIATIONS, UNIT, atol=0.005)
    distances = [np.square(UNIT[:, :3]).sum(axis=1), np.square(MATRIX[:, 3:]).sum(axis=1)]
    assert_close(data["distances"], distances, rtol=0.005)
    assert_close(page.scenes["outliers"].points.rows.xy.T, distances, rtol=1e-4)
    assert data["drawn"]["names"] == NAMES
    assert data["limit"] is None
    arm = data["colourings"][0]
    assert [arm["entries"][code]["name"].split()[0] for code in arm["codes"]] == ARMS.tolist()


def test_a_numeric_colour_runs_through_all_the_shades_and_a_missing_value_has_its_own():
    doses = np.where(np.arange(40) == 3, np.nan, DOSES)
    data = page_of(analysis_of(frame(MATRIX, dose=doses), k=1, exclude="dose")).data
    assert data["pair"] == [-1, 0]
    (colouring,) = data["colourings"]
    missing, *shades = colouring["entries"]
    position = (doses - np.nanmin(doses)) / (np.nanmax(doses) - np.nanmin(doses))
    assert colouring["codes"] == np.nan_to_num(1 + np.round(position * (len(shades) - 1))).tolist()
    assert (shades[0]["colour"], shades[-1]["colour"]) == ("#440154", "#fde725")  # the ends of viridis
    assert len({shade["colour"] for shade in shades}) == len(shades)
    assert "missing" in missing["name"]
    assert list(map(float, colouring["ends"])) == [np.nanmin(doses), np.nanmax(doses)]


def explorer_data(analysis, findings):
    script = explorer.explorer_script(findings, Canvas.of(analysis, PlotSettings()), [0, 1])
    return json.loads(re.search(">(.*)<", script)[1])


def test_rows_that_are_not_drawn_can_be_searched_and_give_way_when_space_is_short(monkeypatch):
    arms = np.where(np.arange(40) == 39, "", ARMS)
    analysis = analysis_of(frame(MATRIX, name=NAMES, arm=arms, dose=DOSES), k=3, exclude="dose")
    findings = findings_of(analysis)
    drawn = findings.points.rows.take(np.arange(10))
    drawn = replace(drawn, excess=np.array([0, 0, 0, 0, 0, 0, 0, 1.5, 0, 9]))
    findings = replace(findings, points=replace(findings.points, rows=drawn))

    def shrunk(data):
        monkeypatch.setattr(explorer, "MAX_DATA_BYTES", len(json.dumps(data, separators=",:")) - 1)
        return explorer_data(analysis, findings)

    data = explorer_data(analysis, findings)
    assert data["drawn"]["flagged"] == [7, 9]
    assert data["others"]["names"] == NAMES[10:]
    groups = dict(zip((colouring["name"] for colouring in data["colourings"]), data["others"]["groups"], strict=True))
    arm = groups["arm"]
    assert groups["dose"] is None
    assert [arm["names"][code] for code in arm["codes"]] == [*ARMS[10:39], "(missing)"]
    assert_close(scores_in(data, "others"), MATRIX[10:], atol=0.051)

    for components in (3, 2):
        data = shrunk(data)
        assert len(data["others"]["scores"]) == components
    data = shrunk(data)
    assert (data["others"], len(data["drawn"]["names"])) == (None, 10)
    data = shrunk(data)
    assert len(data["drawn"]["names"]) == 5
    assert {"s7", "s9"} < set(data["drawn"]["names"])


def test_large_data_is_compressed_without_loss(trial, monkeypatch):
    findings = findings_of(trial)
    plain = explorer_data(trial, findings)
    monkeypatch.setattr(explorer, "MAX_UNCOMPRESSED_BYTES", 100)
    assert json.loads(gzip.decompress(base64.b64decode(explorer_data(trial, findings)))) == plain


def test_new_rows_come_first_and_their_treatment_is_told_from_that_of_the_fit():
    fit = analysis_of(save(MATRIX, "old.csv", arm=ARMS), k=3, missing="mean", where="v0 < 900")
    new = MATRIX[:30].copy()
    new[0, 1] = np.nan
    path = save(new, "new.csv", arm=ARMS, lot=["a"] * 25 + ["b"] * 5)
    analysis = on_new_rows(fit, path, where=("lot == 'a'", "v0 < 900"), set=("v0=v0*1",))
    page = page_of(analysis, "models/m.json", warnings={"Mind new.csv.": logging.WARNING})
    assert list(page.sections)[:4] == ["what-was-found", "outliers", "other-columns", "the-components"]
    assert "<h1>new.csv against m.json</h1>" in page.markup
    assert page.data["pair"] == [0, 1]
    assert np.shape(page.data["limit"]) == (3, 3)
    assert list(page.scenes) == ["scores", "control"]
    opening = page.text("what-was-found")
    assert "fitted earlier, to 40 rows" in opening
    assert "not tested against chance" in opening
    assert (
        "Left out of the new data: 5 of 30 rows by the filter. 1 missing value of the new data was imputed" in opening
    )
    methods = page.text("methods")
    for fact in (
        "The fit used only the rows where v0 < 900.",
        "For the new rows, these columns were computed: v0=v0*1.",
        "only those where (lot == 'a') and (v0 < 900) were checked",
        "In the new data, any missing values were imputed",
        "in a folder that holds new.csv, m.json:",
        "Warnings from the analysis Mind new.csv.",
    ):
        assert fact in methods
    assert not re.search("Any missing|Horn", methods)


def test_a_rotated_fit_has_loadings_and_the_tests_of_adequacy():
    items = np.repeat(UNIT[:, :2], 3, axis=1) + uncorrelated(40, 6, seed=1) / 2
    analysis = analysis_of(frame(items), k="kaiser", scale=True, rotate="varimax", flip=2, clusters=2, quantiles=4)
    page = page_of(analysis)
    assert re.search(r"\(KMO\) is 0\.\d\d.* Bartlett", page.text("loadings"))
    assert page.data["colouring"] == "cluster"
    opening = page.text("what-was-found")
    assert re.search(r"The 2 rotated components hold [\d.]+% and [\d.]+% of the variance", opening)
    assert "The values were standardised." in opening
    assert "RC means rotated component" in opening
    assert "kept to describe" not in opening
    methods = page.text("methods")
    for fact in (
        "standardised, so this is PCA of the correlation matrix.",
        "Kaiser's rule on the correlations supported 2 components.",
        "rotated by varimax",
        "The sign of RC2 was reversed.",
        "2 clusters",
        "4 quantiles",
        "compared with chance",
    ):
        assert fact in methods
    assert "Holm" not in methods


def test_kmo_is_not_tried_with_categories_and_its_failure_is_explained_for_a_repeated_column():
    mixed = analysis_of(frame(UNIT, soil=["clay", "sand"] * 20), k=2, rotate="varimax", categorical="soil")
    repeated = analysis_of(frame(UNIT[:, [0, 1, 2, 2]]), k=2, rotate="varimax")
    assert "KMO" not in sections.loadings(mixed)
    assert "KMO" in sections.loadings(repeated)
    assert "(KMO) is 0" not in sections.loadings(repeated)


def bars_in(markup):
    """Return the name, direction, width and printed value of each bar of the first component."""
    first = markup.split("</table>")[0]
    return re.findall(r'<td>(\w+)</td>.*?class="(up|down)" style="width:(\d+)%".*?"number">(.*?)<', first)


def rank_one(weights, names=None):
    """Fit data whose first component has these weights, apart from their scale."""
    matrix = np.outer(UNIT[:, 0], weights) + np.random.default_rng(0).normal(0, 1e-6, (40, len(weights)))
    return analysis_of(pd.DataFrame(matrix, columns=names or [f"v{j}" for j in range(len(weights))]), k=1)


def test_bars_run_from_the_highest_weight_to_the_lowest_in_proportion():
    bars = bars_in(sections.components(rank_one([-4, 8, 1.6]), None))  # the length of this vector is 9.09
    assert bars == [("v1", "up", "50", "+0.88"), ("v2", "up", "10", "+0.18"), ("v0", "down", "25", "-0.44")]


def test_the_small_weights_of_a_wide_table_keep_two_digits():
    (bar,) = bars_in(sections.components(rank_one([1.5] + [1] * 299), 1))  # 1.5 / √301.25 = 0.0864
    assert bar[-1] == "+0.086"


@pytest.mark.parametrize(("columns", "n", "bars"), [(10, None, 10), (11, None, 8), (11, 3, 3)])
def test_bars_are_hidden_only_if_there_are_several_too_many(columns, n, bars):
    markup = sections.components(rank_one(np.arange(columns) + 1), n)
    assert [name for name, *_ in bars_in(markup)] == [f"v{columns - 1 - j}" for j in range(bars)]
    assert "are described" not in markup


def test_of_many_components_only_the_first_are_described():
    analysis = analysis_of(frame(uncorrelated(40, 15) * np.arange(1, 16)), k=13)
    assert "The first 12 of 13 components are described." in sections.components(analysis, 2)


def test_a_spectrum_is_drawn_as_a_curve_unless_bars_are_asked_for(monkeypatch):
    monkeypatch.setattr(sections, "draw", lambda analysis, settings, is_for_report: settings)
    monkeypatch.setattr(sections, "figure_html", lambda settings, description: f"{settings.kind} of {settings.pcs} ")
    analysis = rank_one(np.arange(30) + 1, [str(400 + 2 * j) for j in range(30)])
    assert text_of(sections.components(analysis, None)).startswith("weights of (1,) PC1 (100.0%) rises with 458")
    assert len(bars_in(sections.components(analysis, 4))) == 4


@pytest.mark.parametrize(("inches", "pixels"), [(4, 4 * images.PIXELS_PER_INCH), (20, images.MAX_WIDTH)])
def test_a_figure_is_shown_at_its_own_size_up_to_the_width_of_the_page(inches, pixels, monkeypatch):
    monkeypatch.setattr(images, "image_bytes", lambda figure, form: b"<svg/>")
    markup = images.figure_html(PcaFigure(figsize=(inches, 3)), "A plot")
    assert f'width="{pixels}"' in markup
    assert "figcaption" not in markup


@pytest.mark.parametrize(
    ("first_column", "prefix", "options", "nouns"),
    [
        ("gene", "g", {}, Nouns("sample", "gene")),
        ("name", "ENSG0", {}, Nouns("sample", "gene")),
        ("Geneid", "g", {}, Nouns("sample", "gene")),
        ("ensembl_gene_id", "g", {}, Nouns("sample", "gene")),
        ("power_generation", "p", {}, Nouns("sample", "variable")),
        ("name", "p", {}, Nouns("sample", "variable")),
        ("gene", "g", {"by": "sample", "aggregate": "mean"}, Nouns("row", "variable")),
    ],
)
def test_a_transposed_table_has_samples_and_perhaps_genes(first_column, prefix, options, nouns):
    path = write(f"{first_column},a,b,c\n{prefix}1,1,2,4\n{prefix}2,5,3,9\n")
    assert Nouns.of(analysis_of(path, transpose=True, k=1, **options)) == nouns


def test_only_the_folders_of_files_are_removed_from_text():
    names = FileNames({"/home/ann/d.csv": "d.csv", "/m.json": "m.json", "a/b/e.csv": "e.csv"}, ["/home/ann/d.csv"])
    text = "/home/ann/d.csv, /home/ann/other.csv, /m.json, a/b/e.csv, a/b/c, '~/old/f.csv'"
    assert names.without_folders(text) == "d.csv, other.csv, m.json, e.csv, a/b/c, 'f.csv'"
    assert names.of_table("/home/ann/d.csv#Sheet") == "d.csv#Sheet"


def test_the_source_column_loses_its_folders_as_a_colour_and_as_a_variable():
    Path("private").mkdir()
    paths = [save(MATRIX[:20], "private/a.csv"), save(MATRIX[20:], "private/b.csv")]
    page = page_of(analysis_of(paths, k=2, source=True, categorical="source"), color="source")
    assert "private" not in page.markup
    assert [entry["name"].split()[0] for entry in page.data["colourings"][0]["entries"]] == ["a.csv", "b.csv"]
    assert "in a folder that holds a.csv, b.csv:" in page.text("methods")
