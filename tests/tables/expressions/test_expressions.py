"""What --where keeps and what --set computes, and how each explains a mistake."""

import io
import math
import operator
import re

import numpy as np
import pandas as pd
import pytest

from pca_cli.errors import PcaError
from pca_cli.running.threads import Threads
from pca_cli.settings.expressions import parse_condition, parse_definition
from pca_cli.settings.reading import Conventions, ReadSettings
from pca_cli.tables.blocks import Request
from pca_cli.tables.columns.deciding import ColumnTypes
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.opening import open_table
from pca_cli.tables.reshaping.computing import Computed
from pca_cli.tables.reshaping.typed import Typed
from pca_cli.tables.scan import as_list, scan
from pca_cli.tables.table import Pass
from pca_cli.values import replace
from tests.helpers import write

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS = ORDERINGS | {"==": operator.eq, "!=": operator.ne}


def as_csv(**columns):
    """Write the columns as a file, beside one that numbers the rows from 0."""
    table = pd.DataFrame(columns, dtype=object).rename_axis("position")
    return write(table.to_csv(lineterminator="\n"))


def evaluate(data, request, definitions=(), conditions=(), types=None, conventions=None, **reading):
    """Return the only block of a small table, after --set and --where."""
    files = open_table([data], ReadSettings(**reading), Expected())
    column_types = ColumnTypes(files, (), conventions)
    column_types.add_given(types or {})
    table = Computed(Typed(files, column_types), definitions, conditions, column_types)
    outcome = scan(table, request, lambda block: block, as_list, Pass(Threads(1)))
    table.log_summary(outcome.notes)
    [block] = outcome.total
    return block


def kept(data, condition, **options):
    """Return the positions of the rows that a condition keeps."""
    block = evaluate(data, Request(["position"]), conditions=[parse_condition(condition)], **options)
    return block.values[:, 0].tolist()


def computed(data, expression, is_from_model=False, from_format_3=False, **options):
    definition = parse_definition(f"result={expression}")
    definition = replace(definition, is_from_model=is_from_model, from_format_3=from_format_3)
    return evaluate(data, Request(["result"]), [definition], **options).values[:, 0].tolist()


# In each column, row 0 is just below the value, row 1 equals it, row 2 is just above it, and row 3 is missing.
AROUND_A_VALUE = {
    "numbers": (["2.4999999", "2.5", "2.5000001", ""], "2.5"),
    "negative numbers": (["-3", "-2", "-1", ""], "-2"),
    "long ids": ([str(2**53 + step) for step in (0, 1, 2)] + [""], str(2**53 + 1)),
    "dates": (["2024-01-30", "2024-01-31", "2024-02-01", ""], "'2024-01-31'"),
    "dates with the day first": (["30/01/2024", "31/01/2024", "01/02/2024", ""], "'31/01/2024'"),
    "midnight": (["2024-01-30 23:59:59", "2024-01-31 00:00:00", "2024-01-31 00:00:01", ""], "'2024-01-31'"),
    "times of day": (["9:29", "9:30", "9:31", ""], "'09:30'"),
    "quarters": (["2024Q1", "2024Q2", "2024Q3", ""], "'2024-04-01'"),
    "months": (["2024M03", "2024M04", "2024M05", ""], "'2024Q2'"),
}


@pytest.mark.parametrize(("cells", "value"), AROUND_A_VALUE.values(), ids=AROUND_A_VALUE)
def test_each_comparison_at_its_boundary(cells, value):
    data = as_csv(x=cells)
    found = {symbol: kept(data, f"x {symbol} {value}") for symbol in COMPARISONS}
    assert found == {"<": [0], "<=": [0, 1], "==": [1], "!=": [0, 2], ">=": [1, 2], ">": [2]}


@pytest.mark.parametrize("symbol", COMPARISONS)
def test_a_comparison_of_two_columns_is_false_if_either_is_missing(symbol):
    data = as_csv(x=[1.5, 2.5, 3.5, None, 2.5], y=[2.5, 2.5, 2.5, 2.5, None])
    assert kept(data, f"x {symbol} y") == [row for row in range(3) if COMPARISONS[symbol](row, 1)]


def test_a_chain_of_comparisons_has_a_boundary_at_each_end():
    data = as_csv(x=[1, 2, 3, 4, 5])
    assert kept(data, "2 <= x < 4") == [1, 2]
    assert kept(data, "2 < x <= 4") == [2, 3]


def test_a_float32_is_at_the_boundary_of_the_number_that_it_was_rounded_from():
    frame = pd.DataFrame({"position": range(3), "x": np.float32([0.05, 0.1, 0.2])})
    assert kept(frame, "x <= 0.1") == [0, 1]
    assert kept(frame, "x > 0.1") == [2]


def test_a_float64_is_not_rounded_to_meet_a_float32():
    frame = pd.DataFrame({"position": range(2), "single": np.float32([0.1, 0.5]), "double": [0.1, 0.5]})
    assert kept(frame, "single == double") == [1]
    assert kept(frame, "double == 0.1") == [0]


def test_labels_are_equal_or_not_and_a_missing_one_is_neither():
    data = as_csv(site=["north", "northeast", "nort", ""])
    assert kept(data, "site == 'north'") == [0]
    assert kept(data, "site != 'north'") == [1, 2]
    assert kept(data, "site in ('north', 'nort')") == [0, 2]
    assert kept(data, "site not in ('north', 'nort')") == [1]
    assert kept(data, "missing(site)") == [3]


@pytest.mark.parametrize("symbol", ORDERINGS)
def test_labels_cannot_be_put_in_order(symbol):
    with pytest.raises(PcaError, match=f"'site' holds labels, which {symbol} cannot put in order"):
        kept(as_csv(site=["east", "north", "south"]), f"site {symbol} 'north'")


@pytest.mark.parametrize("symbol", COMPARISONS)
def test_a_model_of_format_3_still_puts_labels_in_alphabetical_order(symbol):
    sites = ["south", "nort", "north", "northeast", "east"]
    expected = [COMPARISONS[symbol](site, "north") for site in sites]
    assert computed(as_csv(site=[*sites, ""]), f"site {symbol} 'north'", from_format_3=True) == [*expected, False]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("x < '10'", [1, 0]),  # as text, 9 would come after 10
        ("x < y", [1, 0]),
        ("x < 10", [1, 0]),
        ("x == '9.0'", [1, 0]),
        ("x < 'a'", [1, 1]),
        ("first < second", [1, 0]),
        ("part(first, '_', 2) < '10'", [1, 0]),
        ("part(first, '_', 2) < y", [1, 0]),
        ("first == 'a_9'", [1, 0]),
    ],
)
def test_a_model_of_format_3_orders_numbers_by_value_even_in_quotes(expression, expected):
    data = as_csv(x=[9, 11], y=[10, 10], first=["a_9", "c_11"], second=["b", "b"])
    assert computed(data, expression, from_format_3=True) == expected


def test_a_model_of_format_3_does_not_round_a_number_to_float32():
    frame = pd.DataFrame({"x": np.float32([0.1, 0.5]), "y": [1.5, 2.5]})
    assert computed(frame, "x > 0.1", from_format_3=True) == [1, 1]


def test_dates_such_as_20240131_compare_with_numbers_and_with_quoted_dates():
    data = as_csv(date=[20240130, 20240131, 20240201])
    assert kept(data, "date <= 20240131") == kept(data, "date <= '2024-01-31'") == [0, 1]
    assert kept(data, "date < 20240131") == kept(data, "date < '2024-01-31'") == [0]
    assert computed(data, "date - 20240100") == [30, 31, 101]


def test_a_time_without_a_zone_is_compared_with_the_local_time():
    data = as_csv(at=["2024-01-31T09:00+02:00", "2024-01-31T09:00-05:00", "2024-01-31T07:00Z"])
    assert kept(data, "at == '2024-01-31 09:00'") == [0, 1]
    assert kept(data, "at == '2024-01-31T07:00Z'") == [0, 2]


def test_a_quoted_date_can_show_that_the_month_comes_first():
    data = as_csv(day=["01/02/2024", "02/01/2024"])
    assert kept(data, "day < '01/31/2024'") == [0]
    assert kept(data, "day < '31/01/2024'") == [1]


def test_a_date_in_a_model_is_read_in_the_order_of_the_fit():
    data = as_csv(day=["2024-01-09", "2024-01-10", "2024-10-01"], at=["9:00", "9:30", "10:00"])
    saved = {"is_from_model": True, "conventions": Conventions(date_orders={"day": "month first", "at": "day first"})}
    assert computed(data, "day < '10/01/2024'", **saved) == [1, 1, 0]
    assert computed(data, "at < '9:30'", **saved) == [1, 0, 0]
    with pytest.raises(PcaError, match="'soon' is not a time"):
        computed(data, "day < 'soon'", **saved)


def test_a_date_that_the_user_types_follows_the_new_rows_and_not_the_model():
    data = as_csv(day=["31/01/2024", "05/03/2024"])
    fitted_order = Conventions(date_orders={"day": "month first"})
    assert kept(data, "day < '01/02/2024'", conventions=fitted_order) == [0]


def test_a_part_of_a_label_takes_the_type_of_what_it_is_compared_with():
    data = as_csv(name=["a_9_2024-01-30", "b_10_2024-01-31", "c_11_2024-02-01", "d"])
    assert kept(data, "part(name, '_', 1) == 'b'") == [1]
    assert kept(data, "part(name, '_', 2) <= 10") == [0, 1]
    assert kept(data, "part(name, '_', 3) <= '2024-01-31'") == [0, 1]
    assert computed(data, "part(name, '_', 3) <= '2024-01-31'", is_from_model=True) == [1, 1, 0, 0]


@pytest.mark.parametrize("condition", ["x < 1", "x == 'north'", "x < '2024-01-31'", "x < day"])
def test_an_empty_column_can_be_compared_with_anything(condition):
    assert computed(as_csv(x=["", ""], day=["2024-01-30", "2024-01-31"]), condition) == [0, 0]


def test_truth_values_compare_with_words_and_with_numbers():
    data = as_csv(treated=["yes", "no", ""])
    assert kept(data, "treated") == kept(data, "treated == 'TRUE'") == kept(data, "treated == 1") == [0]
    assert kept(data, "treated == False") == [1]
    assert kept(data, "not treated") == [1, 2]


def test_numeric_codes_compare_as_numbers_or_as_levels():
    data = as_csv(batch=[9, 10, 10, 11], item=["1.1", "1.10", "1.2", "2"])
    assert kept(data, "batch <= 10") == [0, 1, 2]
    assert kept(data, "batch == '10'") == kept(data, "batch == 10.0") == kept(data, "batch == 1e1") == [1, 2]
    assert kept(data, "item == 1.10", types={"item": "group"}) == [1]


def test_a_marker_is_a_level_only_if_it_is_quoted():
    data = as_csv(site=["north", "N/A", "south"])
    assert kept(data, "site == 'N/A'") == [1]
    assert kept(data, "site != 'north'") == [2]


def test_arithmetic_keeps_a_missing_value_missing():
    data = as_csv(x=[4.0, None], y=[0.0, 0.0])
    assert computed(data, "x ** y") == pytest.approx([1, math.nan], nan_ok=True)
    assert computed(data, "missing(x + y)") == [0, 1]


def test_a_bad_cell_does_not_matter_if_another_condition_decides():
    data = as_csv(x=[1.5, 2.5, "oops", 4.5], y=[1, 1, 0, 1])
    assert kept(data, "y == 1 and x > 2") == [1, 3]
    assert kept(data, "y == 0 or x > 2") == [1, 2, 3]


PLOTS = pd.read_csv(
    io.StringIO("""\
mass,height,built,batch,site,code,day,date,at,treated,blank
1.5,10.5,2019,1,north,a,2024-01-30,20240130,9:00,yes,
0,11.5,2020,1,south,b,2024-01-31,20240131,9:30,no,
3.5,12.5,2021,2,north,3,2024-02-01,20240201,10:00,no,
"""),
    dtype=str,
)


@pytest.mark.parametrize(
    ("condition", "problem", "remedy"),
    [
        ("site == north", "no column 'north'", "put it in quotes"),
        ("mass > 'height'", "'mass' is a number", "`height` in backticks"),
        ("site > 'code'", "'site' holds labels", "`code` in backticks"),
        ("mass > '2'", "'mass' is a number", "Leave out the quotes"),
        ("mass == 'NA'", "'mass' is a number", "missing(COL). If the column holds labels, give type='mass=text'"),
        ("mass + 1 == 'NA'", "the result is a number", "missing(COL)"),
        ("mass > '2024-01-31'", "'mass' is a number", "Compare it with a number"),
        ("built > '2020-01-01'", "'built' is a number", "type='built=time'"),
        ("built + 1 > '2020-01-01'", "the result is a number", "Compare it with a number"),
        ("batch > '1'", "'batch' is a number", "Leave out the quotes"),
        ("site > 'north'", "'site' holds labels", "in (…)"),
        ("site > '2024-01-31'", "'site' holds labels", "type='site=time'"),
        ("site > 1", "'site' holds labels", "type='site=number'"),
        ("part(site, 'r', 1) > 'no'", "the result holds labels", "in (…)"),
        ("part(site, 'r', 1) > code", "the result holds labels", "in (…)"),
        ("site == 1", "'site' holds labels, and no numbers", "Put the value in quotes"),
        ("day + 1 > 2", "'day' holds times", "not used in arithmetic"),
        ("day > 2024", "compared with 2024, which is not a time", "in quotes, as in '2024-01-31'"),
        ("day > 20240131", "compared with 20240131, which is not a time", "in quotes, as in '2024-01-31'"),
        ("date > 2024", "compared with 2024, which is not a time", "in quotes, as in '2024-01-31'"),
        ("date > 2024.131", "compared with 2024.131, which is not a time", "in quotes, as in '2024-01-31'"),
        ("date > built", "'built', which is not a time", "type='built=time'"),
        ("day > 'soon'", "'soon' is not a time", "'2024-01-31 09:30'"),
        ("day > '9:30'", "'9:30' is not a time of the column's kind", "'2024-01-31 09:30'"),
        ("at > '2024-01-31'", "'2024-01-31' is not a time of the column's kind", "as '09:30'"),
        ("site == 'North '", "no cell is 'North ', but some are 'north'", "Use that spelling"),
    ],
)
def test_a_comparison_that_makes_no_sense_is_refused_with_the_remedy_that_fits(condition, problem, remedy):
    with pytest.raises(PcaError, match=re.escape(problem)) as error:
        kept(as_csv(**PLOTS), condition)
    assert str(error.value).removesuffix(".").endswith(remedy)


@pytest.mark.parametrize("condition", ["mas == 1", "mass < heigth"])
def test_quotes_are_not_offered_for_a_name_that_cannot_be_a_value(condition):
    with pytest.raises(PcaError, match="nearest names") as error:
        kept(as_csv(**PLOTS), condition)
    assert "quotes" not in str(error.value)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("code == 3", [2]),
        ("site == code or site == 'south'", [1]),
        ("part(day, '-', 2) == '02'", [2]),
        ("part(site, 'r', 1) == 1 or missing(blank)", [0, 1, 2]),
        ("treated != 'maybe'", [0, 1, 2]),
    ],
)
def test_an_unusual_comparison_that_makes_sense_is_allowed(condition, expected):
    assert kept(as_csv(**PLOTS), condition) == expected


def test_an_empty_column_keeps_the_type_that_it_was_given():
    with pytest.raises(PcaError, match="'blank' is a number"):
        kept(as_csv(**PLOTS), "blank == 'north'", types={"blank": "number"})


@pytest.mark.parametrize(
    ("cells", "expression", "message"),
    [
        ([1, 0, 2], "1 + log(x)", r"line 3: log\(0\) is not a finite number .*▸log"),
        ([1, 0, 2], "6 / x", "line 3: 6 / 0 is not a finite number"),
        ([1, "oops", 2], "1 + 2 * x", r"line 3, column 'x': 'oops' is not a number .*▸2 \* x"),
        ([1, "oops", 2], "not missing(x)", "line 3, column 'x': 'oops' is not a number"),
        ([1, "4.9 p", 2], "x + 1", "line 3, column 'x': '4.9 p' has a flag.*accept='flags'"),
        (["a_1", "b_c"], "part(x, '_', 2) + 1", "line 3: 'c' is not a number .*▸part"),
        (["a_1", "b_4.9 p"], "part(x, '_', 2) + 1", "line 3: '4.9 p' is not a number"),
        (["north", "south"], "x + 1", "line 2, column 'x': 'north' is not a number"),
        (["2024-01-30", "soon", "2024-02-01"], "x > '2024-01-31'", "line 3: 'soon' is not a time"),
        (["01/01/2024", "01/06/2024"], "x > '2024-03-01'", "line 3: .*'01/06/2024' could start with the day or"),
    ],
)
def test_an_error_in_a_row_is_traced_to_its_cause(cells, expression, message):
    with pytest.raises(PcaError, match=message):
        computed(as_csv(x=cells), expression)


def test_dropping_flags_is_not_offered_when_they_are_dropped_already():
    with pytest.raises(PcaError, match="'1,5 p' is not a number"):
        computed(as_csv(x=[1.5, "1,5 p", 2.5]), "x + 1", accept=("flags",), decimal=".")


def test_the_values_that_match_nothing_share_one_warning(caplog):
    kept(as_csv(**PLOTS), "site in ('east', 'north', 'west') or day in ('2024-01-30', '2023-01-01')")
    [warning] = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert re.findall(r"'[^']+'", warning.rpartition('": ')[2]) == ["'east'", "'west'", "'2023-01-01'"]


def test_one_value_that_matches_nothing_is_named_alone(caplog):
    kept(as_csv(**PLOTS), "site != 'east'")
    assert any(message.endswith("no cell is 'east'.") for message in caplog.messages)


@pytest.mark.parametrize(
    ("expression", "is_from_model"),
    [("day < '2024-01-31 12:00'", False), ("code != 4", False), ("site == 'east'", True)],
)
def test_a_bound_a_number_or_a_value_in_a_model_need_not_match_a_cell(expression, is_from_model, caplog):
    computed(as_csv(**PLOTS), expression, is_from_model)
    assert "WARNING" not in caplog.text


def test_a_long_id_is_not_rounded_to_meet_a_column_of_shorter_ones():
    assert kept(as_csv(x=[2**53, 0.5]), f"x < {2**53 + 1}") == [0, 1]


def test_a_list_may_hold_a_column_with_missing_values():
    assert kept(as_csv(x=[1.5, 2.5], y=[None, None], z=[1.5, 0.5]), "x in (y, z)") == [0]


def test_a_copy_is_compared_like_its_original():
    frame = pd.DataFrame({"position": range(2), "x": np.float32([0.1, 0.5]), "site": ["north", "south"]})
    copies = [parse_definition("size=x"), parse_definition("place=site")]
    assert kept(frame, "size == 0.1 and place == 'north'", definitions=copies) == [0]


def test_a_column_of_numbers_can_be_split_or_copied_as_it_was_written():
    data = as_csv(version=["1.10", "2.50"])
    assert computed(data, "part(version, '.', 2) + 0") == [10, 50]
    block = evaluate(data, Request((), ["copy"]), [parse_definition("copy=version")])
    assert block.cells["copy"].texts == ["1.10", "2.50"]


def test_yes_is_1_only_in_a_column_of_truth_values_or_of_numbers():
    assert computed(as_csv(x=["yes", "no"]), "x + 1", types={"x": "number"}) == [2, 1]
    with pytest.raises(PcaError, match="'yes' is not a number"):
        computed(as_csv(x=["yes", "no", "maybe"]), "x + 1")


def test_a_condition_that_is_only_a_column_reports_its_own_position():
    with pytest.raises(PcaError, match=r"'oops' is not a number .*▸x"):
        kept(as_csv(x=[1, "oops", 0]), "x")


def test_a_float32_is_also_compared_in_its_own_precision_if_it_holds_codes():
    frame = pd.DataFrame({"position": range(3), "dose": np.float32([0.05, 0.1, 0.2])})
    assert kept(frame, "dose <= 0.1", types={"dose": "group"}) == [0, 1]


def test_a_number_can_be_compared_with_its_value_label():
    table = pd.DataFrame({"position": np.int32([0, 1, 2]), "age": np.int32([34, 99, 51])})
    table.to_stata("survey.dta", write_index=False, value_labels={"age": {99: "Refused"}})
    assert kept("survey.dta", "age != 'Refused'") == kept("survey.dta", "age < 99") == [0, 2]


def test_a_model_of_format_3_may_use_a_time_in_a_branch_that_no_row_needs():
    data = as_csv(x=[1.5, 2.5], day=["2024-01-30", "2024-01-31"])
    assert computed(data, "x > 0 or day + 1 > 0", from_format_3=True) == [1, 1]
