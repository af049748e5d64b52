"""What each command writes."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import (
    ENV,
    IRIS,
    SAMPLES,
    assert_close,
    correlated,
    numbers,
    pca,
    records,
    save,
    standardised,
    svd,
    write,
)

MATRIX = correlated(40, 4)
CENTRED = MATRIX - MATRIX.mean(axis=0)
VARIANCES, _DIRECTIONS = svd(MATRIX)
WEIGHTS = (_DIRECTIONS * np.sign(_DIRECTIONS[range(4), np.abs(_DIRECTIONS).argmax(axis=1)])[:, None]).T[:, :2]
SCORES = CENTRED @ WEIGHTS
PCS = ("PC1", "PC2")


def table(*arguments, **options):
    return records(pca(*arguments, **options).stdout)


def test_fit_writes_the_model_and_gives_an_account():
    done = pca("fit", save(MATRIX, kind=["a", "b"] * 20), "-k", 2)
    model = json.loads(done.stdout)
    assert_close(model["explained_variance_ratio"], VARIANCES[:2] / VARIANCES.sum())
    assert_close(np.transpose(model["components"]), WEIGHTS, atol=1e-9)
    assert max(model["solver"]["residuals"]) < 1e-10
    for fact in (
        "40 rows",
        "Not analysed: kind (text)",
        "v0, v1, v2, v3",
        f"{VARIANCES[:2].sum() / VARIANCES.sum():.1%}",
    ):
        assert fact in done.stderr


@pytest.mark.parametrize(
    ("show", "expected"),
    [
        ("weights", WEIGHTS),
        ("loadings", WEIGHTS * np.sqrt(VARIANCES[:2])),
        ("correlations", np.corrcoef(MATRIX.T, SCORES.T)[:4, 4:]),
        ("contributions", 100 * WEIGHTS**2),
    ],
)
def test_components_tables(show, expected):
    assert_close(
        numbers(table("components", save(MATRIX), "-k", 2, "--show", show, "--format", "csv"), *PCS),
        expected,
        atol=1e-8,
    )


def test_variance_table_marks_the_rules():
    pca("components", SAMPLES / "wine.csv", "--scale", "--show", "variance", "-o", "rules.json")
    rows = json.loads(Path("rules.json").read_text())
    correlations = np.corrcoef(np.loadtxt(SAMPLES / "wine.csv", delimiter=",", skiprows=1, usecols=range(13)).T)
    assert [row["kaiser"] for row in rows] == list(np.linalg.eigvalsh(correlations)[::-1][:10] > 1)
    assert [row["broken_stick"] for row in rows[:3]] == [True, True, False]  # the stick's third piece is 12.9%


def test_table_keeps_numbers_whole_and_names_as_text():
    names = ["mass [kg]", "x[/s]", "\x1b[31mred", "n" * 200]
    shown = pca("components", save(MATRIX * 1e-9, names=names), "--show", "loadings").stdout.decode()
    assert all(name in shown for name in ("mass [kg]", "x[/s]", "\\x1b[31mred", "n" * 200))
    assert f"{WEIGHTS[0, 0] * np.sqrt(VARIANCES[0]) * 1e-9:#.4g}" in shown


def test_supplementary_relates_numbers_and_categories_and_skips_ids():
    sides, dose = np.where(SCORES[:, 0] > 0, "+", "-"), np.round(SCORES[:, 1] ** 3, 2)
    path = save(
        MATRIX, id=range(40), name=[f"n{i}" for i in range(40)], side=sides, dose=dose, batch=(sides == "+") + 1
    )
    rows = table("components", path, "--columns", "v*", "-k", 2, "--show", "supplementary", "--format", "csv")
    between_two = np.corrcoef(sides == "+", SCORES.T)[0, 1:] ** 2
    assert [(row["column"], row["measure"]) for row in rows] == [("side", "eta2"), ("dose", "r"), ("batch", "eta2")]
    assert_close(numbers(rows, *PCS), [between_two, np.corrcoef(dose, SCORES.T)[0, 1:], between_two], atol=1e-9)


def test_project_carries_cells_as_typed():
    labels = ["007", "NA", "1e3", "", " pad ", 'a "b", c', "two\r\nlines", "北京"] * 5
    rows = table("project", "-", "-k", 2, "--exclude", "tag", stdin=Path(save(MATRIX, tag=labels)).read_bytes())
    assert [row["tag"] for row in rows] == labels
    assert_close(numbers(rows, *PCS), SCORES, atol=1e-8)


def test_saved_model_finds_columns_by_name_and_remembers_markers():
    pca("fit", save(MATRIX), "--na", "none", "-o", "m.json")
    new = "V3, v2 ,note,v1,v0\n" + ",".join(map(str, [*MATRIX[0, :1:-1], "x", *MATRIX[0, 1::-1]])) + "\nnone,1,y,2,3\n"
    assert "line 3" in pca("project", write(new, "new.csv"), "-m", "m.json", status=1).stderr
    rows = table("project", "new.csv", "-m", "m.json", "-k", 2, "--missing", "drop")
    assert [list(row) for row in rows] == [["note", *PCS]] * 2
    assert_close(numbers(rows, *PCS), [SCORES[0], [np.nan] * 2], atol=1e-8)


def test_a_model_of_decimal_commas_never_guesses_at_a_point():
    pca("fit", write("a;b\n1.250,5;3\n2.100;4,5\n980;9\n"), "-o", "m.json")
    unclear = ("project", write("a;b\n1.234;5\n", "new.csv"), "-m", "m.json")
    assert "--decimal" in pca(*unclear, status=1).stderr
    clean = pca("project", write("a,b\n1234,5.0\n", "clean.csv"), "-m", "m.json")
    assert pca(*unclear, "--decimal", ",").stdout == clean.stdout


def test_a_dropped_row_keeps_its_place_even_alone_on_its_line():
    rows = table("project", write("a,b\n1,2\nNA,NA\n,\n3,7\n,\n"), "-k", 1, "--missing", "drop")
    assert [row["PC1"] == "" for row in rows] == [False, True, True, False]


def test_reconstruction_is_in_original_units():
    logged = np.log1p(MATRIX)
    directions = svd(standardised(logged))[1][:2]
    expected = np.expm1(
        standardised(logged) @ directions.T @ directions * logged.std(axis=0, ddof=1) + logged.mean(axis=0)
    )
    rows = table("project", save(MATRIX), "--log1p", "--scale", "-k", 2, "--reconstruct")
    assert_close(numbers(rows, "v0", "v1", "v2", "v3"), expected)


def test_whiten_and_keep():
    path = save(MATRIX, a=["x"] * 40, b=["y"] * 40)
    rows = table("project", path, "-k", 2, "--whiten", "--keep", "2")
    assert list(rows[0]) == ["b", *PCS]
    assert_close(numbers(rows, *PCS), SCORES / SCORES.std(axis=0, ddof=1), atol=1e-8)
    assert list(table("project", path, "-k", 2, "--keep", "none")[0]) == list(PCS)


def test_no_two_output_columns_are_alike():
    done = pca(
        "project",
        save(MATRIX, names=["Q", "T2", "c", "d"], outlier=["no"] * 40),
        "-k",
        2,
        "--reconstruct",
        "--diagnostics",
    )
    assert done.stdout.startswith(b"outlier_2,Q_2,T2_2,c,d,T2,Q,outlier\n")


def test_diagnostics():
    rows = table("project", save(MATRIX), "-k", 2, "--diagnostics")
    expected = np.c_[(SCORES**2 / VARIANCES[:2]).sum(axis=1), ((CENTRED - SCORES @ WEIGHTS.T) ** 2).sum(axis=1)]
    assert_close(numbers(rows, "T2", "Q"), expected, atol=1e-8)
    assert "no residual" in pca("project", "data.csv", "-k", 4, "--diagnostics", "-q").stderr


def test_a_bad_batch_is_written_and_then_fails():
    model = pca("fit", SAMPLES / "process.csv", "--scale", "-k", 2).stdout
    pca("project", SAMPLES / "tuesday.csv", "-m", "-", "--max-outliers", 0.1, "-o", "out.csv.gz", stdin=model, status=4)
    rows = records(gzip.decompress(Path("out.csv.gz").read_bytes()))
    assert [row["outlier"] for row in rows] == ["false"] * 32 + ["true"] * 8  # the fault starts at run 33
    pca("project", SAMPLES / "tuesday.csv", "-m", "-", "--max-outliers", 0.2, stdin=model)


def test_meta_joins_by_id_and_names_the_unmatched():
    ids = 1000 + 7 * np.arange(40)
    write("Subject;group;code\n" + "".join(f"{i};g{i};007\n" for i in [*ids[:0:-1], 5]), "meta.csv")
    done = pca("project", save(MATRIX, site=["x"] * 40, subject=ids), "-k", 2, "--meta", "meta.csv", "-q")
    rows = records(done.stdout)
    assert [(row["group"], row["code"]) for row in rows] == [("", ""), *((f"g{i}", "007") for i in ids[1:])]
    assert_close(numbers(rows, *PCS), SCORES, atol=1e-8)
    assert "left blank: '1000'" in done.stderr
    assert "not in the data: 5" in done.stderr


@pytest.mark.parametrize(
    ("meta", "complaint"), [("id,g\ns1,a\ns1,b\n", "line 3: the id 's1' is a duplicate"), ("id,g\nx,a\n", "No id")]
)
def test_meta_that_cannot_be_joined(meta, complaint):
    done = pca("project", save(MATRIX, name=[f"s{i}" for i in range(40)]), "--meta", write(meta, "meta.csv"), status=1)
    assert complaint in done.stderr
    assert not done.stdout


def test_compare_explains_the_scaler_and_fails_on_other_data():
    assert f"{150 / 149:.6f}" in pca("compare-sklearn", IRIS, "--scale").stderr
    pca("fit", save(MATRIX), "-o", "m.json")
    rows = table("compare-sklearn", save(MATRIX[1:]), "-m", "m.json", "--format", "csv", status=4)
    assert_close(numbers(rows, "variance", "sklearn_variance"), np.c_[VARIANCES, svd(MATRIX[1:])[0]])


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("fit", "DATA"),
        ("fit d.csv -k 0.9", "--variance"),
        ("fit d.csv -k 2 --variance 0.9", "one of them"),
        ("fit d.csv --variance nan", "--variance"),
        ("fit d.csv --eta 0.1", "--solver plain"),
        ("fit d.csv --missing iterative", "with -k or --variance"),
        ("fit d.csv --encoding klingon", "--encoding"),
        ("fit d.csv --delimiter ab", "--delimiter"),
        ("fit d.csv --sclae", "--scale"),
        ("fit d.csv -m m.json", "--update"),
        ("fit d.csv --update m.json --scale", "--scale cannot go with --update"),
        ("fit d.csv --updatable --top 5", "--top cannot go with --updatable"),
        ("fit d.csv --updatable --transform vst", "vst cannot go with --updatable"),
        ("fit d.csv --transform sqrt", "no step 'sqrt'"),
        ("fit d.csv --transform savgol:4:2:1", "odd window"),
        ("fit d.csv --transform log,vst", "must come first"),
        ("fit d.csv --transform pareto --scale", "pareto cannot go with --scale"),
        ("fit d.csv --transform snv --missing mean", "needs whole rows"),
        ("fit d.csv --transform cpm --log1p", "order"),
        ("fit d.csv --rotate varimax", "with -k or --variance"),
        ("fit d.csv --robust --missing mean", "--missing drop"),
        ("fit d.csv --accept all", "--accept takes orientation, nines"),
        ("fit d.csv --na \udce9", "not valid text"),
        ("fit d.csv -o m.csv", "cannot write .csv"),
        ("project d.csv -o s.json", "cannot write .json"),
        ("project d.csv -o s.ods", "cannot write .ods"),
        ("project d.csv -o s.xlsx --verbatim", "CSV and TSV"),
        ("components d.csv -o s.xlsx --format json", "cannot go into"),
        ("components d.csv --cut 0.3", "--show loadings"),
        ("components d.csv -n 3", "--show top"),
        ("plot d.csv -o p.png --kind causes -k 2", "--row"),
        ("plot d.csv -o p.png --kind biplot --x day", "--x goes with"),
        ("plot d.csv -o p.png --alpha 0.1", "Add -m"),
        ("report d.csv", "-o report.html"),
        ("project - -m -", "only once"),
        ("project d.csv -m m.json --seed 0", "--seed"),
        ("project d.csv --reconstruct", "with -k or --variance"),
        ("project d.csv --diagnostics", "with -k or --variance"),
        ("project d.csv -k 2 --reconstruct --whiten", "--whiten"),
        ("project d.csv --alpha 0.1", "--diagnostics"),
        ("plot d.csv", "-o plot.png"),
        ("plot d.csv -o p.gif", ".svg"),
        ("plot d.csv -o p.png --kind outliers", "with -k or --variance"),
        ("plot d.csv -o p.png --kind scree --color x", "--color"),
        ("plot d.csv -o p.png --kind biplot --pcs 1,2,3", "--pcs"),
        ("plot d.csv -o p.png --scheduler unused", "one place"),
        ("project d.csv --scheduler unused", "-o"),
    ],
)
def test_usage_errors_come_before_any_reading(arguments, complaint):
    assert complaint in pca(*arguments.split(), status=2).stderr


def test_not_converging_writes_nothing():
    assert not pca("fit", IRIS, "--solver", "plain", "--max-iter", 2, status=3).stdout


def test_a_saved_model_carries_the_columns_that_a_fresh_fit_does():
    pca("fit", save(MATRIX, spare=[""] * 40, tag=["x"] * 40), "-k", 2, "-o", "m.json")
    fresh = pca("project", "data.csv", "-k", 2).stdout
    assert fresh.startswith(b"spare,tag,PC1")
    assert pca("project", "data.csv", "-m", "m.json").stdout == fresh


def test_supplementary_tells_of_new_rows_that_were_dropped():
    pca("fit", save(MATRIX), "-k", 2, "-o", "m.json")
    path = save(np.where(np.eye(40, 4) > 0, np.nan, MATRIX), kind=["a", "b"] * 20)
    assert (
        "Dropped 4 rows"
        in pca("components", path, "-m", "m.json", "--missing", "drop", "--show", "supplementary").stderr
    )


def test_a_model_of_full_rank_cannot_fill_gaps():
    pca("fit", save(MATRIX), "-o", "m.json")
    assert "Lower -k" in pca("project", "data.csv", "-m", "m.json", "--missing", "iterative", status=1).stderr
    pca("project", "data.csv", "-m", "m.json", "--missing", "iterative", "-k", 2)


@pytest.mark.parametrize("command", ["fit", "components", "project", "plot", "report", "compare-sklearn"])
def test_short_help_fits_one_screen(command):
    lines = pca(command, "-h", env=ENV).stdout.decode().splitlines()
    assert len(lines) <= 24
    assert "--help" in lines[-1]
