"""Groups, tests, rotations, and the tables and figures of a paper."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import optimize, stats

from pca_cli import fit, load
from pca_cli.passes import grouping_scores
from tests.helpers import SAMPLES, WINE, assert_close, correlated, factors, pca, save, small_blocks, svd, tagged

WINES = pd.read_csv(WINE)
MEASURED = WINES.drop(columns="cultivar")


@pytest.mark.parametrize("sample", [20_000, 100])
def test_clusters_and_quantiles_with_or_without_a_sample(monkeypatch, sample):
    monkeypatch.setattr(grouping_scores, "MAX_SAMPLE_ROWS", sample)
    truth = np.arange(1000) % 3
    path = save(factors(1000, 5) + np.outer(truth, [60, 9, 0, 3, 1]))
    with small_blocks(9000):
        fit(path, k=2, clusters=3, quantiles=8).save("m.json")
    scores = load("m.json").project(path)
    assert scores["cluster"].astype(int).tolist() == list(truth + 1)
    assert scores["quantile"].astype(int).tolist() == list(pd.qcut(scores["PC1"], 8, labels=False) + 1)


def test_tied_rows_stay_together_and_cuts_lie_halfway_between_rows(caplog):
    x = np.array([0.0, 1, 1, 1, 1, 1, 3, 7, 8, 8])  # the targets are 2.5, 5 and 7.5 rows
    model = fit(pd.DataFrame({"x": x, "y": 0 * x}), k=1, quantiles=4)
    assert_close(model.analysis.model.groups.cuts + x.mean(), [0.5, 2, 7.5], 1e-8)
    assert model.project()["quantile"].astype(int).tolist() == [1, 2, 2, 2, 2, 2, 3, 3, 4, 4]
    assert "with sizes 1, 5, 2, 2." in caplog.text.replace(" and ", ", ")


def test_quantiles_have_equal_weight():
    table = MEASURED.assign(w=np.where(MEASURED.proline > 900, 9.0, 1.0))
    groups = fit(table, row_weights="w", quantiles=4).project()["quantile"]
    assert_close(table.w.groupby(groups).sum().to_numpy(), np.full(4, table.w.sum() / 4), atol=9)


@pytest.mark.parametrize("rotate", [None, "oblimin"])
def test_flip(rotate):
    plain, flipped = (fit(MEASURED, k=3, scale=True, rotate=rotate, flip=flip) for flip in (None, "PC2"))
    assert_close(flipped.scores(), plain.scores() * [1, -1, 1], atol=1e-12)


def test_append_keeps_cells_as_typed_and_numbers_as_numbers():
    lines = pca("project", WINE, "-k", 2, "--append").stdout.decode().splitlines()
    assert [line.rsplit(",", 2)[0] for line in lines] == WINE.read_text().splitlines()
    pca("project", WINE, "-k", 2, "--append", "-o", "s.xlsx")
    assert openpyxl.load_workbook("s.xlsx").active["A2"].value == WINES.alcohol[0]


def test_an_open_range():
    assert fit(WINE, columns="11-", exclude="cultivar").columns == tuple(MEASURED.columns[10:])


def test_oblimin_has_the_least_quartimin():
    loadings = fit(MEASURED, k=2, scale=True).table("loadings").to_numpy()
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)

    def criterion(pattern):
        return np.square(pattern / lengths).prod(axis=1).sum()

    def of_angles(angles):
        return criterion(loadings @ np.linalg.inv([np.cos(angles), np.sin(angles)]).T)

    ours = fit(MEASURED, k=2, scale=True, rotate="oblimin").table("loadings").to_numpy()
    assert_close(criterion(ours), optimize.minimize(of_angles, [0.1, 1.5]).fun, 1e-7)


def test_varimax_of_many_components_stands_still():
    rotated = fit(correlated(400, 120), k=60, rotate="varimax").table("loadings").to_numpy()
    rows = rotated / np.linalg.norm(rotated, axis=1, keepdims=True)
    gradient = rows.T @ (rows**3 - rows * np.mean(rows**2, axis=0))
    assert_close(gradient, gradient.T, atol=1e-9)


def test_matrix_cos2_and_tests():
    model = fit(WINES, k=2, scale=True, exclude="ash", clusters=2)
    analysed, scores = MEASURED.drop(columns="ash"), model.scores()
    assert_close(model.table("matrix").to_numpy(), analysed.corr().to_numpy())
    assert_close(
        model.table("cos2")["PC2"].to_numpy(), analysed.corrwith(pd.Series(scores[:, 1])).to_numpy() ** 2, 1e-7
    )
    p = [stats.pearsonr(WINES.ash, one).pvalue for one in scores.T]
    p += [stats.f_oneway(*(one[WINES.cultivar == name] for name in set(WINES.cultivar))).pvalue for one in scores.T]
    tests = model.table("tests")
    assert_close(tests["p"].to_numpy(), p, 1e-6)
    assert_close(np.sort(tests["p_holm"]), np.maximum.accumulate(np.sort(p) * [4, 3, 2, 1]), 1e-6)


def test_the_paper_table_is_alike_in_each_format():
    options = (
        "components",
        SAMPLES / "questionnaire.csv",
        "--scale",
        "-k",
        3,
        "--rotate",
        "oblimin",
        "--show",
        "paper",
    )
    lines = pca(*options, "--format", "markdown").stdout.decode().splitlines()
    cells = [cell.strip() for cell in lines[2].split("|")[1:-1]]
    pca(*options, "-o", "t.xlsx")
    name, *values = (cell.value for cell in openpyxl.load_workbook("t.xlsx").active[2])
    assert cells == [name, *(f"{value:z.2f}" for value in values)]
    assert f'<td class="number">{cells[1]}</td>' in pca(*options, "--format", "html").stdout.decode()
    assert f"{values[0]:.4f}" in pca(*options, "--digits", 4).stdout.decode()


def test_the_heat_map_shows_blocks():
    table = pd.DataFrame(
        np.tile(factors(200, 3), 3) + correlated(200, 9, seed=1) / 50, columns=[a + b for b in "xyz" for a in "ABC"]
    )
    names = [label.get_text()[0] for label in fit(table).plot(kind="matrix").axes[0].get_yticklabels()]
    assert all(len(set(names[i : i + 3])) == 1 for i in (0, 3, 6))


def test_boxes_follow_the_order_and_mark_the_medians():
    model = fit(WINES, scale=True)
    order = sorted(set(WINES.cultivar))[::-1]
    axes = model.plot(pcs=1, x="cultivar", order=order).axes[0]
    medians = model.project().groupby("cultivar")["PC1"].median()[order]
    assert_close([line.get_ydata()[0] for line in tagged(axes, "median")], medians.to_numpy())


def test_levels_are_drawn_at_their_centroids():
    model = fit(WINES, categorical="cultivar")
    figure = model.plot(kind="biplot")
    drawn = np.asarray(tagged(figure.axes[0], "levels")[0].get_offsets())
    centroids = model.project().groupby("cultivar")[["PC1", "PC2"]].mean().to_numpy()
    assert_close(np.sort(drawn, axis=0), np.sort(centroids, axis=0))
    assert "14 variables (13 numeric, 1 categorical)" in figure.get_supxlabel()


def test_a_biplot_shows_both_ends_of_an_axis():
    rows = np.outer(factors(40, 1), np.repeat([3, -1], [200, 20])) + np.random.default_rng(1).normal(size=(40, 220))
    axes = fit(rows).plot(kind="biplot").axes[0]
    assert {np.sign(arrow.get_path().vertices[-3][0]) for arrow in tagged(axes, "arrow")} == {-1, 1}


def test_a_supplementary_arrow_is_its_correlations():
    model = fit(WINES, scale=True, exclude="hue")
    arrow = tagged(model.plot(kind="variables", arrows="hue").axes[0], "arrow")[-1]
    assert_close(arrow.get_path().vertices[-3], np.corrcoef(WINES.hue, model.scores()[:, :2].T)[0, 1:], atol=0.02)


def test_scree_follows_kaisers_rule_to_its_end_but_not_on_wide_data():
    rows = np.random.default_rng(0).normal(size=(200, 40))
    count = (svd(rows / rows.std(axis=0, ddof=1))[0] > 1).sum()
    assert (
        fit(rows, scale=True).plot(kind="scree").axes[0].get_legend().get_texts()[0].get_text()
        == f"Kaiser's rule keeps {count}"
    )
    assert "Kaiser" not in str(fit(rows.T).plot(kind="scree").axes[0].get_legend().get_texts())


def test_maturities_are_a_curve_and_a_missing_band_is_a_break():
    curve = fit(pd.DataFrame(correlated(30, 4), columns=["6 Mo", "1 Yr", "5 Yr", "30 Yr"])).plot(kind="weights")
    assert tagged(curve.axes[0], "weights")[0].get_xdata().tolist() == [0.5, 1, 5, 30]
    broken = fit(SAMPLES / "spectra.csv", exclude="50-60").plot(kind="weights")
    assert np.isnan(tagged(broken.axes[0], "weights")[0].get_ydata()).sum() == 1


def test_a_column_that_shaped_the_fit_gets_no_test():
    tests = fit(WINES, remove="ash", protect="cultivar", exclude="hue", k=2).table("tests")
    assert set(tests.index) == {"hue"}


def test_the_paper_table_of_unscaled_data_holds_correlations():
    model = fit(MEASURED, k=2)
    paper = model.table("paper")["PC2"]
    assert_close(paper["hue"], np.corrcoef(MEASURED.hue, model.scores()[:, 1])[0, 1], 1e-7)
    assert_close(paper["Cumulative %"], 100 * svd(MEASURED.to_numpy())[0][:2].sum() / MEASURED.var().sum())


def test_fewer_rotated_components_stay_flipped():
    fewer = fit(MEASURED, k=3, scale=True, rotate="varimax", flip=1).first(2)
    assert_close(fewer.scores(), fit(MEASURED, k=2, scale=True, rotate="varimax").scores() * [-1, 1], atol=1e-7)
