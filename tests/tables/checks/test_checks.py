"""The table that is analysed is the one that was meant, and a sound table is never stopped."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pca_cli.errors import PcaError, TableCheckError
from tests.helpers import analyse, assert_close, correlated, fitted, pca, records, save, small_blocks, svd, write

MATRIX = np.round(correlated(60, 4) + 20, 2)
SITES = [f"s{i}" for i in range(60)]
RANDOM = np.random.default_rng(0)


def with_row(label, row, place=60):
    return save(np.insert(MATRIX, place, row, axis=0), site=[*SITES[:place], label, *SITES[place:]])


def with_cells(cells, column=1):
    matrix = MATRIX.copy()
    matrix[: len(cells), column] = cells
    return matrix


def assert_clean(path, **options):
    assert_close(fitted(path, **options).explained_variance, svd(MATRIX)[0])


@pytest.fixture(params=[10**6, 400], ids=["one block", "many blocks"])
def blocks(request):
    with small_blocks(request.param, head=request.param):
        yield


@pytest.mark.parametrize(("label", "place"), [("Total", 0), ("US Total", 59), ("TOTAL (all)", 17), ("合计", 60)])
def test_the_total_is_left_out_wherever_it_stands(blocks, label, place, caplog):
    assert_clean(with_row(label, MATRIX.sum(axis=0), place))
    assert f"line {place + 2}: the row '{label}' is the total of the others, and is left out" in caplog.text


@pytest.mark.parametrize(
    ("label", "place", "row"),
    [
        ("World", 30, MATRIX.sum(axis=0)),
        ("Subtotal", 20, MATRIX[:20].sum(axis=0)),
        ("Total North", 7, MATRIX[:7].sum(axis=0)),
        ("Total", 60, 1.01 * MATRIX.sum(axis=0)),
        ("Std. Dev.", 60, MATRIX.std(axis=0)),
        ("SD", 59, MATRIX.std(axis=0)),
        ("Mean", 0, MATRIX.mean(axis=0) * [1, np.nan, 1, 1]),
    ],
)
def test_another_summary_stops_until_it_is_dropped(blocks, label, place, row):
    with pytest.raises(
        TableCheckError, match=f"line {place + 2}: the row '{label}'.*--drop-rows '{label}'.*--accept rows"
    ):
        analyse(path := with_row(label, row, place))
    assert_clean(path, drop_rows=label)
    assert fitted(path, accept="rows", missing="mean").n_samples == 61


@pytest.mark.parametrize("label", ["SD", "Max", "Total Corn Flakes", "IDA total", "All Bran", "N", "sum_1"])
def test_an_ordinary_row_may_have_such_a_label(label):
    assert fitted(with_row(label, np.median(MATRIX, axis=0))).n_samples == 61


@pytest.mark.parametrize(
    "levels", [["Average", "Good", "Poor"], ["Spr", "Sum", "Aut"], ["Total"] * 3, ["min", "max", "all"]]
)
def test_levels_of_a_category_are_no_summaries(levels):
    assert_clean(save(MATRIX, grade=levels * 20))


def test_means_of_replicates_are_found_in_any_text_column():
    groups = MATRIX.reshape(15, 4, 4)
    rows = np.concatenate([groups, groups.mean(axis=1, keepdims=True)], axis=1).reshape(-1, 4)
    path = save(rows, site=np.repeat(SITES[:15], 5), replicate=["a", "b", "c", "d", "Mean"] * 15)
    with pytest.raises(TableCheckError, match="line 6: the row 'Mean'"):
        analyse(path)
    assert_clean(path, drop_rows="Mean")


def test_a_row_of_codes_above_dates():
    path = save(np.vstack([[5, 5, 2, 1], MATRIX]), day=["Transform:", *(f"{i + 1}/1/1990" for i in range(60))])
    with pytest.raises(TableCheckError, match=r"line 2: the row 'Transform:' holds codes"):
        analyse(path)
    assert_clean(path, drop_rows="transform*")


@pytest.mark.parametrize(("labels", "factor"), [(SITES[:30], 1), (SITES[30:], 40)])
def test_a_second_table_without_a_header(labels, factor):
    with open(save(np.vstack([MATRIX[:30], factor * MATRIX[30:]]), site=SITES[:30] + labels)) as file:
        lines = file.readlines()
    with pytest.raises(TableCheckError, match=r"line 34: .* second table"):
        analyse(write("".join([*lines[:31], "\n\n", *lines[31:]])))


def test_rows_are_chosen_by_label():
    path = save(MATRIX, site=["Korea, Rep.", "Korea", *SITES[2:]])
    assert_close(
        fitted(path, drop_rows="Korea, Rep.,S1*").mean, MATRIX[[1, *range(2, 10), *range(20, 60)]].mean(axis=0)
    )
    assert_close(fitted(path, rows=["s2?", "s3"]).mean, MATRIX[[3, *range(20, 30)]].mean(axis=0))
    with pytest.raises(PcaError, match="--drop-rows: no row is labelled 's77'"):
        analyse(path, drop_rows="s7,s77")


@pytest.mark.parametrize("code", [-999, -99.99, 9999, 99, 999.9])
@pytest.mark.parametrize("count", [1, 57])
def test_a_code_for_a_missing_value(blocks, code, count):
    matrix = with_cells([code] * count)[::-1]
    with pytest.raises(TableCheckError, match=f"line {62 - count}, column 'v1': {code} looks like.*--na={code};"):
        analyse(save(matrix))
    assert fitted("data.csv", na=code, missing="drop", accept="gaps").n_samples == 60 - count


def test_a_negative_code_is_far_from_any_positive_amounts():
    with pytest.raises(TableCheckError, match="-999"):
        analyse(save(with_cells([-999, *RANDOM.uniform(0, 1e6, 59)])))


@pytest.mark.parametrize(
    "matrix",
    [
        with_cells([99, *RANDOM.integers(40, 90, 59)]),
        with_cells([-99, *RANDOM.integers(-80, 90, 59)]),
        np.round(np.exp(RANDOM.normal(3, 1.3, (6, 20_000)))),
    ],
    ids=["a score", "a loss", "counts"],
)
def test_ninety_nine_can_be_a_value(matrix):
    assert fitted(save(matrix)).n_samples == len(matrix)


def test_new_rows_are_doubted_too_unless_the_model_has_accepted_it():
    new = save(with_cells([-999])[:1], "new.csv")
    pca("fit", save(MATRIX), "-o", "strict.json")
    done = pca("project", new, "-m", "strict.json", status=1)
    assert (done.stdout, "--na=-999" in done.stderr) == (b"", True)
    assert "--drop-rows" in pca("project", with_row("Mean", MATRIX.mean(axis=0)), "-m", "strict.json", status=1).stderr
    assert len(records(pca("project", with_row("Total", MATRIX.sum(axis=0)), "-m", "strict.json").stdout)) == 60
    pca("fit", save(MATRIX), "--accept", "rows,nines", "-o", "lax.json")
    assert len(records(pca("project", new, "-m", "lax.json").stdout)) == 1


@pytest.mark.parametrize(
    "labels",
    [
        {"gene": SITES},
        {"#OTU ID": range(100, 160)},
        {"": [f"ENSG{i:011}" for i in range(60)]},
        {"x": ["A1BG", "A2M", *SITES[2:]]},
    ],
)
def test_genes_in_rows(labels):
    with pytest.raises(TableCheckError, match=r"--transpose.*--accept orientation"):
        analyse(path := save(MATRIX, **labels))
    assert_clean(path, accept="orientation")


@pytest.mark.parametrize("form", [np.corrcoef, np.cov, lambda rows: np.where(np.tri(4), np.corrcoef(rows), np.nan)])
def test_a_matrix_of_correlations(form):
    with pytest.raises(TableCheckError, match=r"is itself a co\w+ matrix"):
        analyse(save(form(MATRIX.T).round(3), **{"": ["v0", "v1", "v2", "v3"]}))


def test_all_doubts_are_told_at_once():
    matrix = with_cells([np.nan] * 31)
    matrix[50, 2] = -9999
    lines = pca("fit", save(matrix, site=[*SITES[:59], "Mean"]), "--missing", "mean", status=1).stderr.splitlines()
    assert [line.split("--accept ")[1].split()[0] for line in lines] == ["nines", "rows", "gaps"]
    assert "--exclude 'v1'" in lines[-1]


@pytest.mark.parametrize("extra", [{}, {"se": 0.5}, {"year": 2020}])
def test_long_form(extra):
    pd.DataFrame(MATRIX).assign(site=SITES).melt("site").replace({"variable": dict(enumerate("abcd"))}).assign(
        **extra
    ).to_csv("d.csv", index=False)
    with pytest.raises(PcaError, match="long form"):
        analyse("d.csv")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *(
            (name, 700 + 13 * np.arange(60))
            for name in ("patientid", "id_patient", "rownames", "reading_no", "Sample Number", "zip")
        ),
        *((name, 1 + np.arange(60) % 3) for name in ("sex", "Region", "labels", "№", "age group")),
        ("batch", np.arange(60) % 13),
        ("season", 2007 + np.arange(60) % 3),
        ("place", [f"{977 * i:05}" for i in range(60)]),
        ("t", RANDOM.permutation(60)),
    ],
)
def test_codes_are_carried_with_a_warning(blocks, name, cells, caplog):
    assert_clean(save(MATRIX, **{name: cells}))
    assert any(
        name in one.message and "columns=" in one.message for one in caplog.records if one.levelname == "WARNING"
    )
    assert name in fitted("data.csv", columns="*").columns


@pytest.mark.parametrize("name", ["NO", "Length", "years", "year", "region_area", "cell number", "lipid", "group size"])
def test_a_measurement_that_only_has_such_a_name_is_analysed(blocks, name):
    assert name in fitted(save(MATRIX, **{name: np.random.default_rng(1).integers(5, 25, 60)})).columns


def test_the_fixed_columns_of_plink():
    fixed = {
        "FID": SITES,
        "IID": SITES,
        "PAT": [0] * 60,
        "MAT": [0] * 60,
        "SEX": [1, 2] * 30,
        "PHENOTYPE": [-9, 1.5] * 30,
    }
    assert_clean(save(MATRIX, **fixed))


def test_truth_values_are_numbers_where_they_are_named():
    smoker = RANDOM.random(60) < 0.5
    path = save(MATRIX, smoker=smoker, urban=np.where(smoker, "no", "Yes"))
    assert_clean(path)
    pca("fit", path, "--columns", "1-3", "-k", 2, "-o", "m.json")
    assert_close(fitted(path, columns="1-3").mean, [smoker.mean(), 1 - smoker.mean(), MATRIX[:, 0].mean()])
    assert pca("project", path, "-m", "m.json").stdout == pca("project", path, "--columns", "1-3", "-k", 2).stdout


def test_a_unit_holds_across_blocks_files_and_the_model(blocks):
    percent, plain = ([f"{value}{unit}" for value in MATRIX[:, 0]] for unit in ("%", ""))
    a, b = save(MATRIX[:, 1:], "a.csv", rate=percent), save(MATRIX[:, 1:], "b.csv", rate=plain)
    for paths in ([a, b], [b, a], [save(MATRIX[:, 1:], rate=percent[:30] + plain[30:])]):
        with pytest.raises(PcaError, match=r"Column 'rate' is in .*percent"):
            analyse(*paths)
    for old, new in ((a, b), (b, a)):
        pca("fit", old, "-o", "m.json")
        assert "percent" in pca("project", new, "-m", "m.json", status=1).stderr


def test_nameless_columns_cannot_shift():
    np.savetxt("a.csv", MATRIX[:, 1:], delimiter=",")
    np.savetxt("b.csv", MATRIX, delimiter=",")
    pca("fit", "a.csv", "-o", "m.json")
    assert "4 columns and no header" in pca("project", "b.csv", "-m", "m.json", status=1).stderr


def test_an_empty_row_keeps_its_place_only_without_labels(blocks):
    with open(save(MATRIX)) as file:
        lines = file.readlines()
    rows = records(
        pca("project", write("".join([*lines[:21], ",,,\n" * 300, *lines[21:], ",,,\n"])), "--missing", "mean").stdout
    )
    assert [row["PC1"] == "" for row in rows] == [False] * 20 + [True] * 300 + [False] * 40
    assert len(records(pca("project", "data.csv", "--missing", "mean", "--exclude", "v0").stdout)) == 60


def test_an_empty_row_is_blank_in_the_diagnostics_too():
    lines = Path(save(MATRIX)).read_text().splitlines(keepends=True)
    options = ("-k", 2, "--missing", "drop", "--explain", 1, "--alpha", 0.3)
    whole = records(pca("project", "data.csv", *options).stdout)
    rows = records(pca("project", write("".join([*lines[:21], ",,,\n", *lines[21:]])), *options).stdout)
    assert set(rows.pop(20).values()) == {""}
    assert [(row["outlier"], row["causes"]) for row in rows] == [(row["outlier"], row["causes"]) for row in whole]
    assert any(row["causes"] for row in rows)


@pytest.mark.parametrize("cell", ["", "x", "5 b"])
def test_no_message_under_a_model_advises_a_fitting_option(cell):
    pca("fit", save(MATRIX), "-o", "m.json")
    new = write(f"v0,v1,v2,v3\n1,2,3,4\n1,{cell},3,4\n", "new.csv")
    assert "--exclude" not in pca("project", new, "-m", "m.json", status=1).stderr


def test_a_stray_column_shows_in_the_account(caplog):
    names = [*(f"g{j}" for j in range(30)), "weight", *(f"g{j}" for j in range(30, 60))]
    analyse(save(correlated(9, 61), names=names))
    assert "g0 … g29 (30), weight, g30 … g59 (30)." in caplog.text


def test_components_that_follow_depth_name_the_remedy(caplog):
    counts = RANDOM.poisson(np.outer(RANDOM.uniform(0.3, 3, 20), np.exp(RANDOM.normal(5, 1, 50))))
    analyse(save(counts), log1p=True)
    assert "PC1 follows the rows' totals" in caplog.text
    assert "--transform" in caplog.text
