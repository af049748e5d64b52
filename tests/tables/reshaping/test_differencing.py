"""--diff subtracts the previous row in time, however the times are written and wherever the blocks end."""

import re

import numpy as np
import pandas as pd
import pytest

from pca_cli.errors import PcaError
from pca_cli.tables.reshaping.differencing import Differenced
from pca_cli.tables.reshaping.panels import remedy_for_order
from pca_cli.tables.reshaping.slicing import Sliced
from pca_cli.values import replace
from tests.helpers import warnings_in
from tests.tables.small_tables import as_csv, blocks_of, read, reshaped, table_of

SQUARES = [1, 4, 9, 16]


def differences(table, rows_per_block=2):
    """Return the changes in x over the column t, with None for the row that has no earlier one."""
    blocks = blocks_of(Differenced(Sliced(table, rows_per_block), "t", lambda block: block), ["x"], ["t"])
    for block in blocks:
        assert (np.isnan(block.values[:, 0]) == (False if block.is_undefined is None else block.is_undefined)).all()
    return [None if np.isnan(value) else value for block in blocks for value in block.values[:, 0]]


def series(times, **options):
    return reshaped(as_csv(t=times, x=SQUARES), **options)


@pytest.mark.parametrize("rows_per_block", [1, 2, 4])
def test_the_earlier_row_is_subtracted_whether_it_is_above_or_below(rows_per_block, caplog):
    assert differences(series([1, 2, 5, 7]), rows_per_block) == [None, 3, 5, 7]
    assert "oldest first" in caplog.messages[-1]
    assert differences(series([7, 5, 2, 1]), rows_per_block) == [-3, -5, -7, None]
    assert "newest first" in caplog.messages[-1]


@pytest.mark.parametrize(
    "times",
    [
        ["2023Q3", "2023Q4", "2024Q1", "2024Q2"],
        ["Q3 2023", "Q4 2023", "Q1 2024", "Q2 2024"],
        ["2023M9", "2023M10", "2023M12", "2024M1"],
        pytest.param(["2024-03", "2024Q2", "2024-05", "2024Q3"], id="a quarter starts in its first month"),
        pytest.param(["2024M6", "2024Q3", "2024M9", "2024Q4"], id="Q4 comes after the ninth month"),
        pytest.param(["11/01/2024", "12/01/2024", "13/01/2024", "01/02/2024"], id="day first"),
        pytest.param(["01/11/2024", "01/12/2024", "01/13/2024", "02/01/2024"], id="month first"),
    ],
)
def test_quarters_months_and_days_are_ordered_by_the_calendar(times):
    assert differences(series(times)) == [None, 3, 5, 7]


def test_groups_of_quarters_and_months_stay_apart_and_are_sorted_by_the_calendar():
    periods = ["2024Q2", "2024M2", "2024Q4", "2024M5", "2024Q2", "2023Q4"]
    table = reshaped(as_csv(t=periods, x=[1, 2, 3, 4, 5, 6]), by="t", aggregate="sum", diff="t")
    assert read(table, "x", others=["t"]) == {
        "t": ["2023Q4", "2024M2", "2024Q2", "2024M5", "2024Q4"],
        "x": [6, 2, 6, 4, 3],
    }


def test_a_filter_compares_quarters_by_their_first_day():
    table = series(["2024Q1", "2024Q2", "2024Q3", "2024Q4"], where="t >= '2024-04-01' and t < '2024-10-01'")
    assert read(table, "x") == {"x": [4, 9]}


@pytest.mark.parametrize(("times", "order"), [([4, 3, 2, 1], SQUARES), ([3, 4, 1, 2], [9, 16, 1, 4])])
def test_groups_are_sorted_by_time_unless_they_only_fall(times, order):
    assert read(series(times, by="t", aggregate="sum", diff="t"), "x") == {"x": order}


def test_groups_are_not_sorted_if_day_and_month_could_be_either_way_round():
    with pytest.raises(PcaError, match=r"day.* month"):
        series(["02/01/2024", "01/02/2024", "03/01/2024", "01/01/2024"], by="t", aggregate="sum", diff="t")


@pytest.mark.parametrize(
    ("times", "complaint"),
    [
        ([1, 1, 2, 3], "line 3, column 't': '1' repeats"),
        ([1, 2, 2, 3], "line 4, column 't': '2' repeats"),
        ([1, 2, 4, 3], "line 5, column 't': '3' is out of order"),
        (["2024Q1", "2024Q2", "2024-03", "2024Q4"], "line 4, column 't': '2024-03' is out of order"),
        (["2024Q1", "2024Q2", "2024-04", "2024Q4"], "line 4, column 't': '2024-04' repeats"),
        ([1, 2, "", 4], "line 4, column 't': the time is missing"),
        ([1, 2, 3, "soon"], "line 5, column 't': 'soon' is not a date"),
        (["13/01/2024", "14/01/2024", "01/15/2024", "01/16/2024"], "line 4, column 't': .* different format"),
        (["01/02/2024", "02/01/2024", "03/01/2024", "04/01/2024"], "'02/01/2024'"),
        (["01/01/2024", "02/01/2024", "01/02/2024", "02/02/2024"], "'02/02/2024'"),
    ],
)
def test_a_time_that_cannot_be_placed_is_named(times, complaint):
    with pytest.raises(PcaError, match=complaint):
        differences(series(times))


def test_the_first_row_out_of_order_is_named_once_the_format_is_known():
    # These would rise if the month came first, but the last date rules that out.
    times = ["01/01/2024", "01/05/2024", "02/03/2024", "03/02/2024", "13/06/2024"]
    with pytest.raises(PcaError, match="line 4, column 't': '02/03/2024' is out of order"):
        differences(reshaped(as_csv(t=times, x=range(5))), rows_per_block=1)


@pytest.mark.parametrize(
    ("left_out", "changes", "warning"),
    [
        ("1, 6", [None, 5, 7, 9], None),
        ("1, 2", [None, 7, 9, 11], None),
        ("3, 4", [None, 3, 21, 11], "1 difference .* c.csv, line 2"),
        ("2, 4", [None, 8, 16, 11], "2 differences .* b.csv, line 2"),
        ("3, 5", [None, 3, 12, 20], "2 differences .* b.csv, line 3"),
    ],
)
def test_a_difference_spans_rows_that_were_left_out_with_a_warning(left_out, changes, warning, caplog):
    files = [as_csv(t=times, x=np.square(times)) for times in ([1, 2], [3, 4], [5, 6])]
    assert differences(reshaped(*files, header=True, where=f"t not in ({left_out})")) == changes
    assert [bool(re.search(warning, text)) for text in warnings_in(caplog)] == ([True] if warning else [])


PANEL = {"t": [1, 2, 3] * 2, "x": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5]}
TOWNS = list("aaabbb")


@pytest.mark.parametrize(
    ("columns", "analysed", "advice"),
    [
        pytest.param({"town": TOWNS}, ["x"], "series for each 'town'. .* by='t', pivot='town=x'$", id="labels"),
        pytest.param({"town": [7, 7, 7, 8, 8, 8]}, ["town", "x"], "pivot='town=x'$", id="analysed codes"),
        pytest.param({"shift": list("ddennn"), "town": TOWNS}, ["x"], "pivot='town=x'$", id="the fewest levels"),
        pytest.param({"town": list("aabaab")}, ["x"], "by='t', aggregate='mean'$", id="labels that share a time"),
        pytest.param({"town": list("abcdef")}, ["x"], "aggregate='mean'$", id="ids"),
        pytest.param({"town": ["", "", "", "b", "b", "b"]}, ["x"], "aggregate='mean'$", id="blank labels"),
        pytest.param({"town": TOWNS}, [], "aggregate='mean'$", id="no values"),
    ],
)
def test_repeated_times_are_offered_a_pivot_if_a_column_tells_the_series_apart(columns, analysed, advice):
    assert re.search(advice, remedy_for_order(table_of(PANEL | columns), "t", analysed, is_repeat=False))


@pytest.mark.parametrize(
    ("analysed", "is_all_in_head", "is_repeat", "advice"),
    [
        (["x"], True, False, "^Sort the rows"),
        (["x"], True, True, "aggregate='mean'"),
        (["x"], False, False, "^If there is a series for each 'town'"),
        (["town", "x"], False, False, "^Sort the rows"),
    ],
)
def test_with_no_repeat_in_the_first_rows_a_panel_is_only_possible(analysed, is_all_in_head, is_repeat, advice):
    table = table_of({"t": [1, 2, 3, 4], "town": [7] * 4, "x": SQUARES})
    table.outline = replace(table.outline, is_all_in_head=is_all_in_head)
    assert re.search(advice, remedy_for_order(table, "t", analysed, is_repeat))


def test_advice_for_a_grouped_table_replaces_its_own_by():
    table = table_of(PANEL | {"town": TOWNS})
    table.outline = replace(table.outline, is_grouped=True)
    assert remedy_for_order(table, "t", ["x"], is_repeat=True).endswith("in place of this by=")


def test_dates_that_are_stored_as_a_factor_are_read_as_dates():
    table = reshaped(pd.DataFrame({"t": pd.Categorical(["2023Q4", "2024Q1", "2024Q2", "2024Q3"]), "x": SQUARES}))
    assert differences(table) == [None, 3, 5, 7]


def test_a_table_without_rows_has_no_differences():
    assert differences(table_of({"t": [], "x": []})) == []
