"""A column has one type, whatever its format, its row order and the option that uses it."""

import json
import re
import shlex
from decimal import Decimal
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from openpyxl import load_workbook

from pca_cli import PcaError, fit, load, update
from pca_cli.errors import UsageError
from tests.helpers import assert_close, correlated, pca, records, small_blocks, svd, write

ROWS = 120
VALUES = pd.DataFrame(correlated(ROWS, 4).round(4), columns=list("abcd"))
HOURS = pd.date_range("2024-01-30", periods=ROWS, freq="h")


def as_csv(table, name="data.csv"):
    return write(table.to_csv(index=False), name)


def as_parquet(table):
    table.to_parquet("data.parquet")
    return "data.parquet"


@pytest.fixture(params=["csv", "short head", "parquet", "frame"])
def given(request):
    with small_blocks(700, head=300) if request.param == "short head" else small_blocks(2**20, head=2**18):
        yield {"parquet": as_parquet, "frame": lambda table: table}.get(request.param, as_csv)


def variances_without(design):
    design = np.column_stack([np.ones(ROWS), design]).astype(float)
    return svd(VALUES.to_numpy() - design @ np.linalg.lstsq(design, VALUES)[0])[0]


def measures(model):
    table = model.table("supplementary")
    return table["measure"].to_dict()


def options_in(message, option):
    return [shlex.split(found) for found in re.findall(rf"{option} (?:'[^']*'|\S*[^\s.,])", message)]


@pytest.mark.parametrize(
    ("name", "cells", "is_categorical"),
    [
        ("patient_id", np.tile(np.arange(101, 161), 2), True),
        ("subjid", np.tile(np.arange(101, 161), 2), True),
        ("run_id", np.arange(ROWS) + 7, False),
        ("age", np.r_[np.tile([20, 30, 40], 20), np.arange(60) + 20], False),
        ("lot", [*map(str, np.arange(30) % 15), *np.tile(["A1", "B2", "C3"], 30)], True),
        ("batch", np.arange(ROWS) % 4, True),
        ("day", HOURS.strftime("%Y-%m-%d"), True),
    ],
)
def test_what_remove_fits(given, name, cells, is_categorical):
    expected = variances_without(pd.get_dummies(cells) if is_categorical else cells)
    assert_close(fit(given(VALUES.assign(**{name: cells})), remove=name).explained_variance, expected)


def test_the_rows_of_a_pipe_are_read_again_if_its_head_misleads():
    table = pd.DataFrame(correlated(30_000, 3).round(3)).add_prefix("v")
    table["lot"] = [str(i % 40) if i < 12_000 else f"L{i % 7}" for i in range(len(table))]
    done = pca("fit", "-", "--where", "lot != 'L3'", stdin=table.to_csv(index=False).encode())
    model = json.loads(done.stdout)
    assert model["columns"] == ["v0", "v1", "v2"]
    assert_close(model["explained_variance"], svd(table[table.lot != "L3"].iloc[:, :3].to_numpy())[0])


def test_a_column_that_starts_as_numbers_and_is_mostly_text(caplog):
    with small_blocks(700, head=300):
        model = fit(as_csv(VALUES.assign(code=[*(np.arange(30) / 4), *["none given"] * 90])))
    assert model.columns == tuple("abcd")
    assert "30 of its cells are numbers" in caplog.text


def test_a_few_whole_numbers_stop_remove_and_both_remedies_work():
    shift = np.arange(ROWS) % 3
    path = as_csv(VALUES.assign(shift=shift))
    remedies = options_in(pca("fit", path, "--remove", "shift", status=1).stderr, "--type")
    for remedy, design in zip(remedies, (pd.get_dummies(shift), shift), strict=True):
        model = json.loads(pca("fit", path, "--remove", "shift", *remedy).stdout)
        assert_close(model["explained_variance"], variances_without(design))
        assert model["types"] == dict([remedy[1].split("=")])


@pytest.mark.parametrize(("count", "stops"), [(2, False), (3, True), (12, True), (13, False)])
def test_how_many_whole_numbers_are_few(count, stops):
    pca("fit", as_csv(VALUES.assign(dose=np.arange(ROWS) % count)), "--remove", "dose", status=int(stops))


def test_a_column_has_the_same_type_through_meta_and_pivot():
    about = pd.DataFrame({"who": [f"p{i}" for i in range(ROWS)], "age": np.arange(ROWS) % 50 + 20})
    about["run_id"] = np.arange(ROWS) * 7 % ROWS
    expected = variances_without(about[["age", "run_id"]])
    joined = fit(VALUES.assign(who=about.who), meta=as_csv(about), remove="age,run_id")
    long = pd.concat([about, VALUES], axis=1).melt(list(about), var_name="key")
    pivoted = fit(long, by="who", pivot="key=value", remove="age,run_id")
    assert_close(joined.explained_variance, expected)
    assert_close(pivoted.explained_variance, expected)


def test_a_row_counter_is_found_in_one_file_as_in_two():
    table = VALUES.assign(t=np.r_[np.arange(70), np.arange(50)])[["t", *"abcd"]]
    assert fit(as_csv(table)).columns == tuple("abcd")
    assert fit(as_csv(table[:70], "1.csv"), as_csv(table[70:], "2.csv")).columns == tuple("abcd")


def test_each_type_gets_its_measure(given):
    others = VALUES.assign(
        when=HOURS.strftime("%Y-%m-%d %H:%M"),
        dose=np.arange(ROWS) / 4,
        arm=np.arange(ROWS) % 3,
        passed=np.arange(ROWS) % 2 == 0,
        name=[f"s{i}" for i in range(ROWS)],
    )
    model = fit(given(others), exclude="dose", type={"arm": "group"}, k=2)
    assert measures(model) == {"when": "r", "dose": "r", "arm": "eta2", "passed": "eta2"}
    when = model.table("supplementary").loc["when", "PC1"]
    assert_close(when, np.corrcoef(np.arange(ROWS), model.scores()[:, 0])[0, 1])


@pytest.mark.parametrize(
    ("column", "options", "has_legend"),
    [
        (pd.Categorical(np.arange(ROWS) % 20), {}, True),
        (np.arange(ROWS) % 20, {"exclude": "x"}, False),
        (np.arange(ROWS) % 3, {"exclude": "x"}, True),
        (np.arange(ROWS) % 3, {"exclude": "x", "type": "x=number"}, False),
        (HOURS.normalize(), {}, False),
        (HOURS.normalize(), {"type": "x=group"}, True),
    ],
)
def test_groups_get_a_legend_and_amounts_a_colour_bar(column, options, has_legend):
    figure = fit(VALUES.assign(x=column), k=2, **options).plot(color="x")
    assert (bool(figure.axes[0].get_legend()), len(figure.axes)) == (has_legend, 1 if has_legend else 2)


def test_what_an_h5ad_declares():
    with h5py.File("cells.h5ad", "w") as file:
        file["X"] = VALUES.to_numpy()
        for axis, names in (("obs", [f"c{i}" for i in range(ROWS)]), ("var", list("abcd"))):
            file[f"{axis}/_index"] = names
            file[axis].attrs["_index"] = "_index"
        file["obs"].attrs["column-order"] = ["leiden", "total_counts", "doublet"]
        file["obs/leiden/categories"] = ["0", "1", "2"]
        file["obs/leiden/codes"] = np.arange(ROWS) % 3
        file["obs/total_counts"] = totals = np.arange(ROWS, dtype=np.float32) % 50 + 1000
        file["obs/doublet"] = np.arange(ROWS) < 20
    assert_close(fit("cells.h5ad", remove="total_counts").explained_variance, variances_without(totals))
    assert fit("cells.h5ad", where="not doublet and leiden != '2'").n_samples == 66
    model = fit("cells.h5ad", k=2)
    assert measures(model) == {"leiden": "eta2", "total_counts": "r", "doublet": "eta2"}
    assert [str(dtype) for dtype in model.project().dtypes[1:4]] == ["category", "float32", "bool"]


def test_value_labels_make_groups_but_ratings_are_analysed():
    codes = np.arange(ROWS) % 3 + 1.0
    labels = {
        "marital": {1: "single", 2: "married", 3: "widowed"},
        "health": {1: "poor", 2: "fair", 3: "good"},
        "children": {3: "three or more"},
    }
    table = VALUES.assign(**dict.fromkeys(labels, codes))
    pyreadstat.write_sav(table, "survey.sav", variable_value_labels=labels)
    assert fit("survey.sav").columns == (*"abcd", "health", "children")
    excluded = fit("survey.sav", exclude="health,children", k=2)
    assert measures(excluded) == {"marital": "eta2", "health": "eta2", "children": "r"}
    assert fit("survey.sav", where="marital != 'single' and health < 3").n_samples == 40


CONDITIONS = VALUES.assign(
    iso=HOURS.strftime("%Y-%m-%dT%H:%M:%S"),
    zoned=HOURS.strftime("%Y-%m-%dT%H:%M+01:00"),
    british=HOURS.strftime("%d/%m/%Y"),
    month=pd.date_range("2015-01", periods=ROWS, freq="MS").strftime("%b %Y"),
    quarter=pd.period_range("2000Q1", periods=ROWS, freq="Q").astype(str),
    clock=[f"{hour.hour}:00" for hour in HOURS],
    visit_date=HOURS.strftime("%Y%m%d").astype(int),
    excluded=np.arange(ROWS) < 20,
    smoker=np.tile(["yes", "no", "no"], 40),
    site=np.tile(["North", "South", "Far East"], 40),
    region=np.tile(["EU", "NA", "APAC"], 40),
    id=2**53 + np.arange(ROWS),
    item=np.tile(["1.1", "1.10"], 60),
    **{"net mass": np.arange(ROWS) / 2},
)


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("iso >= '2024-01-30 12:00'", 108),
        ("iso <= '2024-01-30 12:00'", 13),
        ("iso < '2024-01-30 12:00'", 12),
        ("zoned >= '2024-01-30 12:00'", 108),
        ("zoned >= '2024-01-30 12:00Z'", 107),
        ("british > '31/01/2024'", 72),
        ("british == '2024-02-01'", 24),
        ("month >= 'Feb 2024'", 11),
        ("quarter < '2001-04-01'", 5),
        ("clock >= '9:00'", 75),
        ("visit_date >= '2024-02-01' and visit_date < 20240203", 48),
        ("part(iso, 'T', 1) > '2024-01-30'", 96),
        ("excluded", 20),
        ("not excluded and excluded != 1 and excluded == False and excluded == 'false'", 100),
        ("smoker and smoker == 'yes'", 40),
        ("not missing(region) and region != 'EU'", 80),
        (f"id != {2**53 + 1}", 119),
        ("item == 1.10", 60),
        ("`net mass` > -1", 120),
    ],
)
def test_a_condition_goes_by_type(given, condition, count):
    assert fit(given(CONDITIONS), columns="a,b,c,d", type="item=group", where=condition).n_samples == count


@pytest.mark.parametrize(
    ("condition", "complaint"),
    [
        ("site > 'M'", "cannot put in order"),
        ("site > 3", "cannot put in order"),
        ("site != 3", "Put the value in quotes"),
        ("a == '3'", "Leave out the quotes"),
        ("'net mass' > a", "`net mass` in backticks"),
        ("site != 'north'", "some are 'North'"),
        ("site not in ('South', 'FarEast')", "some are 'Far East'"),
        ("iso > '9:00'", "not a time of the column's kind"),
        ("iso > 2024", "not a time"),
        ("visit_date > 2024", "not a time"),
        ("iso - british > 0", "not used in arithmetic"),
    ],
)
def test_a_condition_that_would_mislead_is_refused(given, condition, complaint):
    with pytest.raises(PcaError, match=complaint):
        fit(given(CONDITIONS), columns="a,b,c,d", where=condition)


def test_a_quoted_value_that_matches_nothing_is_a_warning(caplog):
    fit(CONDITIONS, columns="a,b,c,d", where="site not in ('North', 'West')")
    assert re.findall(r"no cell is '(\w+)'", caplog.text) == ["West"]


def test_dates_that_could_start_with_the_day_or_the_month():
    table = VALUES.assign(day=np.repeat(["01/02/2024", "02/01/2024", "03/04/2024"], 40))
    assert fit(table, where="day != '01/02/2024' and day < '2024-03-01'").n_samples == 40
    with pytest.raises(PcaError, match="the day or the month"):
        fit(table, where="day < '2024-01-15'")


@pytest.mark.parametrize("as_given", [as_parquet, lambda table: table])
def test_numbers_are_compared_in_their_stored_type(as_given):
    table = as_given(VALUES.assign(dose=np.tile(np.float32([0.1, 0.2, 0.3]), 40)))
    assert [fit(table, where=f"dose {sign} 0.2").n_samples for sign in ("<=", "==", ">")] == [80, 40, 40]


def test_a_model_reads_new_rows_with_the_types_of_the_fitted_ones():
    table = VALUES.assign(lot=np.tile(["A1", "B2", "5"], 40), region=CONDITIONS.region)
    fit(table, set=["fresh = lot == 'A1'", "far = region != 'EU'"], where="a > 0", k=2).save("m.json")
    model = load("m.json")
    expected = model.scores(table)
    for row in (1, 2):  # alone, 5 would be a number, and NA a gap
        assert_close(model.scores(as_csv(table[row : row + 1])), expected[row : row + 1])
    assert len(model.scores(table.assign(a=-1.0))) == ROWS


@pytest.mark.parametrize("given_type", ["a", "a=factor", "=group", "a=true/false"])
def test_a_wrong_type_is_a_usage_error(given_type):
    with pytest.raises(UsageError):
        fit(VALUES, type=given_type)


def test_type_must_name_a_column():
    with pytest.raises(PcaError, match="no column matches 'z'"):
        fit(VALUES, type="a,z=group")


@pytest.mark.parametrize(("type", "cell"), [("time", "2024-01-31"), ("number", "5")])
def test_a_cell_that_does_not_fit_its_given_type(type, cell):
    path = as_csv(VALUES.assign(x=[cell] * 99 + ["soon"] + [cell] * 20, keep=np.arange(ROWS) != 99))
    options = ("--exclude", "x", "--type", f"x={type}")
    assert f"line 101, column 'x': 'soon' is not a {type}" in pca("fit", path, *options, status=1).stderr
    pca("fit", path, *options, "--where", "keep")


def test_only_numbers_are_analysed():
    table = VALUES.assign(year=np.arange(ROWS) % 9 + 2000, name=[f"x_{i % 7}" for i in range(ROWS)])
    model = fit(table, set="dose=part(name, '_', 2)", type=["year,dose=number", "a=text"])
    assert model.columns == ("b", "c", "d", "year", "dose")
    assert_close(model.mean[-1], np.mean(np.arange(ROWS) % 7))


def test_a_class_among_measurements_is_named_and_the_remedy_works():
    path = as_csv(VALUES.assign(segment=np.arange(ROWS) % 4))
    (remedy,) = options_in(pca("fit", path, "-q").stderr, "--type")
    done = pca("fit", path, "-q", *remedy)
    assert (json.loads(done.stdout)["columns"], done.stderr) == (list("abcd"), "")
    assert not pca("fit", as_csv(VALUES.round().clip(8, 12)), "-q").stderr


LONG = VALUES.set_axis(["1.1", "1.2", "1.10", "2"], axis=1).assign(who=[f"p{i}" for i in range(ROWS)])
LONG = LONG.melt("who", var_name="item")


def test_only_whole_numbers_have_two_spellings():
    respelled = LONG.assign(item=LONG.item.mask((LONG.item == "2") & (LONG.index % 2 == 0), "2.0"))
    assert fit(as_csv(respelled), by="who", pivot="item=value", aggregate="mean").columns == ("1.1", "1.2", "1.10", "2")


def test_na_is_a_group_only_among_codes():
    assert fit(VALUES.assign(region=CONDITIONS.region), by="region", aggregate="mean").n_samples == 3
    path = as_csv(VALUES.assign(diet=np.tile(["vegan", "NA", "mixed", "fish"], 30)))
    options = ("--by", "diet", "--aggregate", "mean")
    (remedy,) = options_in(pca("fit", path, *options, status=1).stderr, "--where")
    assert json.loads(pca("fit", path, *options, *remedy).stdout)["n_samples"] == 3


def test_keys_that_a_saved_pivot_has_not_seen(caplog):
    named = LONG.assign(item="q" + LONG.item)
    model = fit(named, by="who", pivot="item=value", aggregate="sum", exclude="q2", k=2)
    assert_close(model.scores(named), model.scores())
    assert "did not see" not in caplog.text
    assert_close(model.scores(named.replace("q2", "q3")), model.scores())
    assert "not scored: q3" in caplog.text
    with pytest.raises(PcaError, match=r"has 'Q1', .* lacks 'q1\.1'"):
        model.scores(named.replace("q1.1", "Q1"))


def test_a_group_that_spans_two_updates():
    table = VALUES.assign(lot=[f"L{i // 4}" for i in range(ROWS)])
    model = fit(table[:40], by="lot", aggregate="mean", k=2, updatable=True)
    model = update(model, table[40:82], accept="drift")
    with pytest.raises(PcaError, match="two rows: L20"):
        update(model, table[82:])
    model.save("m.json")
    assert "L20" not in Path("m.json").read_text()


def test_meta_with_no_matching_id_stops_every_command():
    meta = write("name,age\nAnn,30\nBob,41\n", "meta.csv")
    with small_blocks(700, head=300):
        done = pca("components", as_csv(VALUES.assign(name=CONDITIONS.site)), "--meta", meta, status=1)
    assert "No id in column 'name' is in meta.csv" in done.stderr


@pytest.mark.parametrize(("condition", "count"), [("t < 30 or t > 60 and t != 99", 2), ("t > 9 and t < 100", 0)])
def test_differences_that_span_rows_which_were_left_out(given, caplog, condition, count):
    fit(given(VALUES.assign(t=np.arange(ROWS))), diff="t", where=condition)
    assert re.findall(r"(\d+) differences? will span", caplog.text) == [str(count)][:count]


def test_row_names_can_be_named():
    path = write(VALUES.set_axis(HOURS).to_csv())
    done = pca("fit", path, "--diff", "row names")
    assert "changes along row names" in done.stderr
    assert "''" not in done.stderr


CARRIED = VALUES.assign(
    age=[*(np.arange(ROWS - 1) % 50 + 20), None],
    height=np.arange(ROWS) / 4,
    code=[f"{i:03}" if i > 90 else str(i + 100) for i in range(ROWS)],
    day=HOURS.strftime("%d/%m/%Y"),
    passed=np.arange(ROWS) % 2 == 0,
    answer=CONDITIONS.smoker,
    weight=[*map(str, range(ROWS - 1)), "refused"],
    id=CONDITIONS.id,
)


@pytest.mark.parametrize("source", [["--columns", "a,b,c,d", "--quantiles", 12], ["-m", "m.json"]])
def test_output_has_the_types_and_loses_nothing(source):
    fit(VALUES, quantiles=12).save("m.json")
    with small_blocks(700, head=300):
        for name in ("out.parquet", "out.xlsx", "out.csv"):
            pca("project", as_csv(CARRIED), *source, "-o", name)
    back = pd.read_parquet("out.parquet", dtype_backend="numpy_nullable")
    assert "".join(dtype.kind for dtype in back.dtypes[:9]) == "ifOMbOOii"
    assert back.day.tolist() == HOURS.normalize().tolist()
    for name in ("height", "code", "passed", "answer", "weight", "id"):
        assert back[name].tolist() == CARRIED[name].tolist()
    last = [cell.value for cell in list(load_workbook("out.xlsx").active)[-1]]
    assert last[:8] == [None, 29.75, "119", pd.Timestamp("2024-02-03"), False, "no", "refused", str(2**53 + 119)]
    assert records(Path("out.csv").read_bytes())[-1]["day"] == "03/02/2024"


def test_typed_columns_keep_their_types_through_by():
    table = VALUES.assign(day=HOURS.normalize().tz_localize("UTC"), week=pd.Categorical(HOURS.day // 7))
    for data in (table, as_parquet(table)):
        scores = fit(data, by="day", aggregate="mean", k=2).project()
        assert scores.day.tolist() == table.day.unique().tolist()
        assert scores.week.tolist() == [4, 4, 0, 0, 0]


def test_a_model_does_not_follow_later_changes_to_its_frame():
    frame = VALUES.assign(name=[f"s{i}" for i in range(ROWS)])
    model = fit(frame, k=2)
    before = model.project()
    frame.iloc[:] = frame[::-1].reset_index(drop=True)
    frame.insert(0, "extra", 1.0)
    pd.testing.assert_frame_equal(model.project(), before)


def test_one_time_is_one_level_however_the_files_are_split():
    table = VALUES.assign(t=pd.to_datetime(["2024-01-01 00:00", "2024-01-02 00:00"] * 59 + ["2024-01-02 06:00"] * 2))
    table[:60].to_parquet("1.parquet")
    table[60:].to_parquet("2.parquet")
    model = fit("1.parquet", "2.parquet", remove="t")
    assert_close(model.explained_variance, variances_without(pd.get_dummies(table.t)))
    assert_close(model.scores(table[:2]), model.scores()[:2])


def test_true_is_one_level_in_any_letter_case():
    assert fit(VALUES.assign(ok=["true", "TRUE", "False", "false"] * 30), by="ok", aggregate="mean").n_samples == 2


def test_zones_long_ids_and_decimals_from_typed_sources():
    ids = pd.array([None, *(2**60 + i // 4 for i in range(1, ROWS))], "Int64")
    table = VALUES.assign(t=HOURS.tz_localize("Asia/Tokyo"), id=ids, p=[Decimal(i % 8) / 10 for i in range(ROWS)])
    for data in (pl.from_pandas(table), as_parquet(table)):
        conditions = ("t < '2024-01-30 06:00'", f"id == {2**60}", "p <= 0.3")
        assert [fit(data, columns="a,b,c,d", where=one).n_samples for one in conditions] == [6, 3, 60]
        grouped = fit(data, columns="a,b,c,d", by="p", aggregate="mean", k=1)
        assert list(grouped.project()) == ["p", "PC1"]


def test_a_saved_date_keeps_its_meaning():
    days = pd.date_range("2024-01-05", periods=ROWS)
    model = fit(VALUES.assign(when=days.strftime("%d/%m/%Y")), set="late = when > '10/01/2024'")
    assert_close(model.mean[-1], (ROWS - 6) / ROWS)
    assert_close(model.scores(VALUES.assign(when=days.strftime("%m/%d/%Y"))), model.scores())


def test_keys_of_equal_value_stay_apart_in_the_output():
    table = as_csv(VALUES.assign(item=["1.1", "1.10", "1.2"] * 40))
    assert fit(table, by="item", aggregate="mean").project().item.tolist() == ["1.1", "1.10", "1.2"]


def test_what_the_head_hides_from_a_copy_and_from_a_pair_of_ids():
    ids = np.r_[np.arange(ROWS - 1), 2**60]
    table = VALUES.assign(dose=np.r_[np.zeros(100, int), np.arange(20) % 5], u=ids, v=ids + (ids > ROWS))
    with small_blocks(700, head=300):
        assert fit(as_csv(table), columns="a,b", where="u == v").n_samples == ROWS - 1
        with pytest.raises(PcaError, match="5 whole numbers"):
            fit(as_csv(table), columns="a,b", set="copy=dose", remove="copy")


def test_yes_is_a_number_only_in_a_column_that_is_named():
    table = as_csv(VALUES.assign(ok=[*["0", "1"] * 59, "1", "yes"], site=CONDITIONS.site))
    with pytest.raises(PcaError, match="'yes' is not a number"):
        fit(table, type="site=group")
    answers = as_csv(VALUES.assign(ok=CONDITIONS.smoker))
    assert_close(fit(answers, type="ok=number", set="twice=2*ok").mean[-2:], [1 / 3, 2 / 3])
