"""--by combines rows into groups, which may span blocks, and --pivot turns long form into columns."""

import numpy as np
import pandas as pd
import pytest

from pca_cli.errors import PcaError, TableCheckError, UsageError
from pca_cli.tables.columns.column import Role
from pca_cli.tables.reshaping import grouping
from tests.helpers import fitted, warnings_in, write
from tests.tables.small_tables import as_csv, read, reshaped

# B has no y, and C appears only in the second file.
REPLICATES = ("site,x,y\nB,1,\nA,2,10\nB,3,\n", "site,x,y\nC,4,20\nB,11,\nA,6,\nA,7,40\n")
# B has no row for Zn, and an empty cell for Pb.
LONG = ("site,metal,ppm\nA,Cu,1\nA,Zn,2\nB,Cu,3\nA,Cu,4\n", "site,metal,ppm\nB,Pb,\nA,Pb,5\nA,Cu,10\nB,Cu,\n")
PIVOT = {"by": "site", "pivot": "metal=ppm"}


@pytest.mark.parametrize(
    ("aggregate", "x", "y"),
    [
        ("sum", [15, 15, 4], [None, 50, 20]),
        ("mean", [5, 5, 4], [None, 25, 20]),
        ("median", [3, 6, 4], [None, 25, 20]),
    ],
)
def test_aggregates_use_the_values_that_are_present(aggregate, x, y, caplog):
    table = reshaped(*REPLICATES, by="site", aggregate=aggregate, missing="drop")
    assert read(table, "x", "y", others=["site"]) == {"site": ["B", "A", "C"], "x": x, "y": y}
    assert f"Grouped 7 rows into 3 rows, one for each site, by the {aggregate}." in caplog.messages
    (warning,) = warnings_in(caplog)
    assert "4 are missing" in warning


@pytest.mark.parametrize(
    ("aggregate", "copper", "zinc"),
    [("sum", [15, 3], [2, 0]), ("mean", [5, 3], [2, None]), ("median", [4, 3], [2, None])],
)
def test_a_pivot_tells_an_absent_pair_from_a_missing_value(aggregate, copper, zinc):
    table = reshaped(*LONG, **PIVOT, aggregate=aggregate, missing="drop")
    assert read(table, "Cu", "Zn", "Pb") == {"Cu": copper, "Zn": zinc, "Pb": [5, None]}


def test_a_plain_pivot_ignores_nothing_and_names_no_aggregate(caplog):
    table = reshaped("site,metal,ppm\nA,Cu,1\nA,Zn,\nB,Zn,3\n", **PIVOT, missing="drop")
    assert read(table, "Cu", "Zn") == {"Cu": [1, None], "Zn": [None, 3]}
    assert caplog.messages[-1].endswith("2 columns from metal.")
    assert not warnings_in(caplog)


@pytest.mark.parametrize(
    ("files", "place"), [(LONG, "a.csv, line 5"), (["site,metal,ppm\nB,Zn,1\nA,Cu,2\n", LONG[0]], "b.csv, line 2")]
)
def test_a_pair_that_occurs_twice_needs_an_aggregate(files, place):
    with pytest.raises(PcaError, match=f"{place}: 'A' has a second value for 'Cu'"):
        reshaped(*files, **PIVOT)


@pytest.mark.parametrize(("cell", "fault"), [("", "the cell is blank"), ("?", r"'\?' marks a missing value")])
def test_a_row_without_a_key_cannot_be_placed(cell, fault):
    with pytest.raises(PcaError, match=f"line 3, column 'site': {fault}"):
        reshaped(f"site,x\nA,1\n{cell},2\n", by="site", aggregate="sum")


def test_a_column_cannot_both_group_and_pivot():
    with pytest.raises(UsageError, match="different columns"):
        reshaped(LONG[0], by="site", pivot="site=ppm")


def test_each_combination_of_several_columns_is_a_group():
    text = as_csv(site="AABBAC", plot="pqpqpr", x=[1, 2, 4, 8, 16, 32])
    columns = read(reshaped(text, by=["site", "plot"], aggregate="sum"), "x", others=["site", "plot"])
    assert columns == {"site": list("AABBC"), "plot": list("pqpqr"), "x": [17, 2, 4, 8, 32]}


def test_other_columns_are_kept_only_if_they_are_constant_in_each_group_through_all_the_files(caplog):
    first = as_csv(site="ABAB", soil="cscs", tester="jjkj", late="jjjk", month="mmmm", x=[1, 2, 3, 4])
    second = as_csv(site="CA", soil="pc", tester="jj", late="jj", month="nn", x=[5, 6])
    table = reshaped(first, second, by="site", aggregate="mean")
    assert table.names == ("site", "soil", "x")
    assert read(table, others=["soil"]) == {"soil": ["c", "s", "p"]}
    assert caplog.messages[-1].endswith(": tester, late, month.")
    assert [table.schema[name].role for name in ("site", "soil")] == [Role.BY, Role.SAME_IN_GROUP]


@pytest.mark.parametrize(("items", "type"), [(["1.1", "1.10", "1.2"], "group"), (["1.1", "1.15", "1.2"], "number")])
def test_keys_that_are_equal_only_as_numbers_become_groups(items, type):
    table = reshaped(as_csv(item=items, x=[1, 2, 3]), by="item", aggregate="sum")
    assert table.column("item").type == type


def test_a_code_for_a_missing_value_is_caught_before_a_mean_hides_it():
    with pytest.raises(TableCheckError, match="line 3, column 'x': -999"):
        reshaped("site,x\nA,1\nA,-999\nB,3\n", by="site", aggregate="mean")


def test_a_missing_value_stops_an_aggregate_by_default_and_exclude_is_offered():
    with pytest.raises(PcaError, match=r"line 2, column 'y'.*exclude="):
        reshaped(*REPLICATES, by="site", aggregate="mean")


def test_units_may_differ_between_pivoted_variables_but_not_within_a_column():
    text = "site,metal,ppm\nA,Cu,5%\nA,Zn,2\n"
    assert read(reshaped(text, **PIVOT), "Cu", "Zn") == {"Cu": [0.05], "Zn": [2]}
    with pytest.raises(PcaError, match="percent"):
        reshaped(text, by="site", aggregate="mean", columns="ppm")


def test_a_filter_that_leaves_nothing_to_group_is_named_as_the_cause():
    with pytest.raises(PcaError, match="where= leaves none of the 4 rows"):
        reshaped(LONG[0], **PIVOT, where="ppm > 9")


@pytest.mark.parametrize(("aggregate", "absent"), [("sum", 0), ("mean", 4)])
def test_a_level_that_new_rows_lack_is_zero_in_a_sum_and_otherwise_missing(aggregate, absent):
    old = write(as_csv(site="AABBCC", metal=["Cu", "Zn"] * 3, ppm=[1, 2, 5, 3, 4, 7]))
    model = fitted(old, **PIVOT, aggregate=aggregate, missing="mean")
    scores = model.scores(write("site,metal,ppm\nD,Cu,6\n", "new.csv"))
    np.testing.assert_allclose(scores @ model.components + model.mean, [[6, absent]], atol=1e-9)


def test_a_pivot_with_too_many_columns_is_refused(monkeypatch):
    monkeypatch.setattr(grouping, "MAX_COLUMNS", 2)
    with pytest.raises(PcaError, match="over 2 columns"):
        reshaped(*LONG, **PIVOT, aggregate="sum", missing="drop")


@pytest.mark.parametrize(
    ("groups", "aggregate", "complaint"), [(500, "mean", "500 groups by 2 columns"), (2, "median", "median")]
)
def test_many_groups_or_a_median_of_many_rows_may_not_fit_in_memory(groups, aggregate, complaint, monkeypatch):
    def require_memory(size, what, remedy):
        if size > 20_000:
            raise PcaError(what)

    monkeypatch.setattr(grouping, "require_memory", require_memory)
    text = as_csv(site=[f"s{i % groups}" for i in range(500)], x=[1.5] * 500, y=[2.5] * 500)
    with pytest.raises(PcaError, match=complaint):
        reshaped(text, by="site", aggregate=aggregate)


def test_typed_columns_are_compared_by_value_and_keep_their_types():
    days = pd.to_datetime(["2024-01-01", "2024-04-01"])
    constant = {
        "day": days[[0, 0, 1, 1]],
        "age": np.array([3, 3, 5, 5], "int16"),
        "dose": pd.Categorical([1, 1, 2, 2]),
    }
    varying = {
        "visit": days[[0, 0, 0, 1]],
        "height": [1.5, 1.5, 2.5, 3.5],
        "barcode": 2**60 + np.array([0, 0, 0, 1]),  # as floats, these would be equal
    }
    data = pd.DataFrame({"site": list("AABB"), **constant, **varying, "x": [1.0, 2, 3, 4]})
    table = reshaped(data, by="site", aggregate="sum", columns="x")
    assert table.names == ("site", *constant, "x")
    assert [table.column(name).type for name in constant] == ["time", "number", "group"]
    assert table.schema["age"].stored_type == "int16"


def test_two_spellings_of_a_label_do_not_hide_a_real_difference_in_another_group():
    text = as_csv(site="AABB", lot=["1", "1.0", "p", "q"], depth=["1", "1.0", "p", "p"], x=[1, 2, 3, 4])
    assert reshaped(text, by="site", aggregate="sum", columns="x").names == ("site", "depth", "x")


def test_a_type_that_was_only_inferred_is_inferred_again_from_the_groups():
    text = as_csv(site="AABBCC", id=[7, 7, 5, 5, 9, 9], x=[1.5, 2, 3, 4, 5, 6])
    assert reshaped(text).column("id").type == "group"  # since each id occurs twice
    table = reshaped(text, by="site", aggregate="sum")
    assert table.column("id").type == "number"
    assert table.schema["id"].stored_type is None


def test_an_aggregate_keeps_the_label_of_its_column():
    table = reshaped(
        "gene,symbol,s1,s2\ng1,ACTB,1,2\ng2,TP53,3,5\n", transpose=True, names="symbol", by="sample", aggregate="sum"
    )
    assert table.schema["g2"].label == "TP53"
