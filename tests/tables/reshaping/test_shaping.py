"""Shaping a table gives the PCA of what pandas makes of it."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pca_cli import PcaError, fit, load
from pca_cli.errors import UsageError
from tests.helpers import assert_close, correlated, factors, numbers, pca, records, save, small_blocks, svd, write

NAMES = ["a", "b", "c", "net mass"]
TABLE = pd.DataFrame(correlated(240, 4) + 20, columns=NAMES).assign(
    site=np.repeat(["n_1", "n_2", "s_1"], 80), drug=["x", "y", "y", "x", "y"] * 48
)
TABLE["day"] = pd.date_range("2024-01-01", periods=240).strftime("%Y-%m-%d")


@pytest.fixture(params=["file", "frame"])
def given(request):
    """Gives a table as a file of many blocks, or as it is."""
    with small_blocks(1500, head=3000):
        yield lambda table: write(table.to_csv(index=False)) if request.param == "file" else table


def assert_pca_of(model, table):
    table = np.asarray(table, dtype=float)
    assert model.n_samples == len(table)
    assert_close(model.explained_variance, svd(table)[0][: model.k])
    assert_close(model.mean, table.mean(axis=0), atol=1e-9)


@pytest.mark.parametrize(
    ("condition", "chosen"),
    [
        ("29 < a <= 32 or not b > 30", ((TABLE.a > 29) & (TABLE.a <= 32)) | (TABLE.b <= 30)),
        ("site not in ('n_1', 'x') and `net mass` ** 2 > 850", (TABLE.site != "n_1") & (TABLE["net mass"] ** 2 > 850)),
        ("day >= '2024-03-01'", TABLE.day >= "2024-03-01"),
        ("part(site, '_', 2) < 2", TABLE.site != "n_2"),
    ],
)
def test_where(given, condition, chosen):
    assert_pca_of(fit(given(TABLE), where=condition), TABLE[chosen][NAMES])


def test_set_is_saved_and_done_once(given):
    definitions = ["a=log(a)", "ratio=-a/sqrt(b)", "north=part(site, '_', 1) == 'n'"]
    fit(given(TABLE), set=definitions).save("m.json")
    model = load("m.json")
    logs = np.log(TABLE.a)
    expected = TABLE[NAMES].assign(a=logs, ratio=-logs / np.sqrt(TABLE.b), north=TABLE.site != "s_1").astype(float)
    assert_pca_of(model, expected)
    scores = (expected[:5] - expected.mean()).to_numpy() @ model.components.T
    assert_close(model.scores(given(TABLE[:5]), set=definitions), scores, atol=1e-9)
    assert_close(model.scores(given(TABLE[:5].rename(columns={"b": "new"})), set="b=new"), scores, atol=1e-9)


def test_a_fault_counts_only_in_a_row_that_is_kept():
    path = write("qc,a,b\nok,1,2\nok,3,5\nbad,oops,0\nok,4,4\nok,,0\nok,2,9\n")
    assert fit(path, set="c=a/b", where=["a > 0", "qc == 'ok'"]).n_samples == 4
    with pytest.raises(PcaError, match="line 4, column 'a': 'oops' is not a number"):
        fit(path, where="a > 0")
    with pytest.raises(PcaError, match=r"line 6: log\(0\) is not a finite number"):
        fit(path, set="c=log(b)", where="qc == 'ok'")


@pytest.mark.parametrize(
    ("condition", "hint"),
    [
        ("site = 'n'", "character 6 .* write =="),
        ("a > 1 & b > 1", "Write 'and'"),
        ("day > 2024-10-11", "in quotes"),
        ("__import__('os')", "no such function"),
        ("a.real > 1", "backticks"),
        ("a + b", "not a condition"),
        ("-" * 300 + "a > 1", "over 200"),
    ],
)
def test_an_expression_that_is_refused(condition, hint):
    with pytest.raises(UsageError, match=hint):
        fit(TABLE, where=condition)


def test_a_model_with_code_in_it_is_damaged():
    fit(TABLE, set="x=sqrt(a)").save("m.json")
    write(Path("m.json").read_text().replace("sqrt(a)", "open('ran', 'w')"), "m.json")
    with pytest.raises(PcaError, match="damaged"):
        load("m.json")


@pytest.mark.parametrize("how", ["mean", "sum", "median"])
def test_aggregates(given, how):
    expected = TABLE.groupby(["site", "drug"], sort=False)[NAMES].agg(how)
    model = fit(given(TABLE.assign(zone=TABLE.site.str[0])), by="site,drug", aggregate=how, k=2)
    assert_pca_of(model, expected)
    scores = model.project(given(TABLE.assign(zone=TABLE.site.str[0])))
    assert list(scores) == ["site", "drug", "zone", "PC1", "PC2"]
    assert list(zip(scores.site, scores.drug, strict=True)) == list(expected.index)


def test_the_error_for_long_form_has_options_that_work(given):
    long = TABLE.melt(["day", "site"], NAMES).sample(frac=1, random_state=0)
    assert_pca_of(
        fit(given(long), by="day", pivot="variable=value"),
        long.pivot(index="day", columns="variable", values="value")[long.variable.unique()],
    )
    with pytest.raises(PcaError, match="has a second value"):
        fit(given(long), by="site", pivot="variable=value")
    path = write(long.sort_values("day").to_csv(index=False))
    options = pca("fit", path, status=1).stderr.split("so give ")[1].split(". If")[0]
    assert json.loads(pca("fit", path, *shlex.split(options)).stdout)["n_samples"] == 240


def test_an_absent_pair_is_missing_or_under_sum_zero():
    path = write("plot,species,n\np,a,1\np,b,2\np,b,3\nq,a,4\nr,b,7\nr,a,1\n")
    assert_pca_of(fit(path, by="plot", pivot="species=n", aggregate="sum"), [[1, 5], [4, 0], [1, 7]])
    with pytest.raises(PcaError, match="the group plot 'q', column 'b': the value is missing"):
        fit(path, by="plot", pivot="species=n", aggregate="mean")


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d-%b-%y"])
def test_differences(given, way, form):
    table = TABLE.assign(day=pd.to_datetime(TABLE.day).dt.strftime(form))[::way]
    model = fit(given(table), transform="log", diff="day", missing="mean", k=2)
    returns = np.log(TABLE[NAMES]).diff()
    assert_pca_of(model, returns[1:])
    assert_close(model.scores()[::way], (returns - returns.mean()).to_numpy() @ model.components.T, atol=1e-12)


def test_times_out_of_order_or_ambiguous():
    with pytest.raises(PcaError, match="line 4, column 'when': '2' is out of order"):
        fit(save(correlated(4, 2), when=[1, 3, 2, 4]), diff="when")
    with pytest.raises(PcaError, match="the day or the month"):
        fit(save(correlated(4, 2), when=["01/02/2024", "02/01/2024", "03/01/2024", "04/01/2024"]), diff="when")


def test_effects_are_those_of_least_squares_on_the_cells_that_are_there(given):
    table = TABLE.copy()
    table.loc[::7, "a"] = np.nan
    removed = np.column_stack(
        [(table.site == site) * 1.0 - (table.site == "s_1") for site in ("n_1", "n_2")] + [table.c - table.c.mean()]
    )
    design = np.column_stack([removed, np.ones(240), table.drug == "x"])
    expected = table[["a", "b", "net mass"]].copy()
    for name, column in expected.items():
        expected[name] = column - removed @ np.linalg.lstsq(design[column.notna()], column.dropna())[0][:3]
    model = fit(given(table), remove="site,c", protect="drug", missing="mean")
    assert_pca_of(model, expected.fillna(expected.mean()))
    scores = model.scores()
    assert_close(model.scores(given(table[1:2].drop(columns="drug"))), scores[1:2], atol=1e-9)
    with pytest.raises(PcaError, match="did not see 'east'"):
        model.scores(given(table.assign(site="east")))


def test_a_confounded_effect_is_refused():
    with pytest.raises(PcaError, match="cannot be told from"):
        fit(TABLE.assign(zone=TABLE.site.str[0]), remove="zone", protect="site")


def test_removed_effects_cost_degrees_of_freedom_in_the_limits():
    shares = []
    for seed in range(20):
        table = pd.DataFrame(factors(540, 20, seed)).add_prefix("v").assign(batch=list("abcdefghij") * 54)
        shares.append(fit(table[:40], remove="batch", k=3).project(table[40:], diagnostics=True)["outlier"].mean())
    assert np.mean(shares) < 0.045


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,1,.5,.2\nb,.5,1,-.3\nc,.2,-.3,1\n",
        ",a,b,c\na,1\nb,.5,1\nc,.2,-.3,1\n",
        "item,M,1,2,3\n1. a,3.1,-,,\n2. b,2.2,.5**,-,\n3. c,4.0,.2,-.3*,-\n",
    ],
)
def test_a_matrix_as_it_is_published(text):
    model = fit(write(text), matrix=100, header=True)
    assert (model.columns, model.n_samples) == (("a", "b", "c"), 100)
    assert_close(model.explained_variance, np.linalg.eigvalsh([[1, 0.5, 0.2], [0.5, 1, -0.3], [0.2, -0.3, 1]])[::-1])
    with pytest.raises(UsageError, match="no means"):
        model.scores(TABLE)


def test_an_impossible_matrix_is_refused():
    with pytest.raises(PcaError, match="negative eigenvalue"):
        fit(write(",a,b,c\na,1,,\nb,.91,1,\nc,.92,-.93,1\n"), matrix=50)


def test_the_model_keeps_annotations():
    write("id,symbol\nv0,TP53\nv1,MYC\nv1,other\n", "notes.csv")
    pca("fit", save(correlated(9, 3)), "--annotations", "notes.csv", "--names", "symbol", "-o", "m.json")
    shown = pca("components", "-m", "m.json", "--show", "weights", "--names", "symbol", "--format", "csv")
    assert [row["column"] for row in records(shown.stdout)] == ["TP53", "MYC", "v2"]


def test_the_earliest_row_is_not_held_against_the_gate():
    pca("fit", write(TABLE.to_csv(index=False)), "--diff", "day", "-k", 2, "-o", "m.json")
    done = pca("project", write(TABLE[:2].to_csv(index=False)), "-m", "m.json", "--alpha", 1e-6, "--max-outliers", 0)
    assert np.isnan(numbers(records(done.stdout), "PC1")[:, 0]).tolist() == [True, False]


def test_many_levels_are_taken_in_slices(monkeypatch):
    path = save(correlated(400, 2), kind=[f"k{i % 30}" for i in range(400)])
    whole = fit(path, categorical="kind", k=2).scores()
    monkeypatch.setattr("pca_cli.passes.reshapes.BLOCK_CELLS", 1000)
    assert_close(fit(path, categorical="kind", k=2).scores(), whole, atol=1e-8)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a != 2", ["1", "0", "0"]),
        ("a ** 0 + 1", ["2", "", "2"]),
        ("kind not in ('x')", ["0", "0", "1"]),
        ("missing(a) + missing(kind)", ["0", "2", "0"]),
        ("log2(a) + log10(100) + abs(-1)", ["6", "", "4"]),
    ],
)
def test_a_missing_value_makes_arithmetic_missing_and_a_comparison_false(expression, expected):
    path = write("kind,a,b,c\nx,8,1,2\nNA,,3,5\ny,2,4,4\n")
    written = records(pca("project", path, "--set", f"r={expression}", "--columns", "b,c").stdout)
    assert [row["r"] for row in written] == expected


def test_groups_that_span_files():
    first = write("site,zone,a,b\np,n,1,2\np,n,,4\nq,s,5,1\nr,s,2,2\n", "1.csv")
    second = write("site,zone,a,b\np,east,3,9\n", "2.csv")
    model = fit(first, second, by="site", aggregate="mean", missing="drop")
    assert_pca_of(model, [[2, 5], [5, 1], [2, 2]])
    assert "zone" not in model.project()
    write("id,key,x\np,a,1\nq,a,2\np,b,3\nq,b,5\n", first)
    write("id,key,x\np,a,7\n", second)
    with pytest.raises(PcaError, match=r"2\.csv, line 2: 'p' has a second value"):
        fit(first, second, by="id", pivot="key=x")


def test_new_rows_may_lack_a_species():
    model = fit(write("plot,species,n\np,a,1\np,b,5\nq,a,4\nr,b,7\n"), by="plot", pivot="species=n", aggregate="sum")
    scores = model.scores(write("plot,species,n\nz,a,4\nz,a,1\n", "new.csv"))
    assert_close(scores, ([[5, 0]] - model.mean) @ model.components.T)


def test_a_time_that_never_moves_is_refused():
    with pytest.raises(PcaError, match="repeats the time"):
        fit(save(correlated(4, 2), when=[7, 7, 7, 7]), diff="when")


def test_effects_are_weighted_as_the_rows_are():
    weights = np.arange(240) % 4 + 1.0
    model = fit(TABLE.assign(w=weights), remove="site", row_weights="w")
    sums = (model.scores() * weights[:, None]).reshape(3, 80, -1).sum(axis=1)
    assert_close(sums, np.zeros_like(sums), atol=1e-8)


def test_a_covariance_matrix_gives_the_pca_of_its_rows():
    assert_close(fit(TABLE[NAMES].cov(), matrix=240).explained_variance, svd(TABLE[NAMES].to_numpy())[0])


def test_a_questionnaire_with_one_number_is_not_taken_for_long_form():
    random = np.random.default_rng(0)
    answers = pd.DataFrame(random.choice(["tea", "coffee"], (200, 12)), columns=[f"drink_{c}" for c in "abcdefghijkl"])
    with pytest.raises(PcaError, match=r"1 column to analyse.*likert=.* To analyse categories"):
        fit(answers.assign(age=random.uniform(18, 80, 200)))


def test_sodium_is_a_key_and_not_a_missing_value():
    wide = pd.DataFrame(correlated(20, 3), columns=["Na", "Cl", "Ca"]).rename_axis("site")
    wide.reset_index().melt("site", var_name="ion", value_name="mg").to_csv("ions.csv", index=False)
    model = fit("ions.csv", by="site", pivot="ion=mg")
    assert_close(model.explained_variance, svd(wide.to_numpy())[0])
    with pytest.raises(PcaError, match="'Na' marks a missing value"):
        fit("ions.csv", by="site", pivot="ion=mg", na="Na")
