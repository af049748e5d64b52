"""Rows that are not observations: totals, statistics, rows of codes, and a second table."""

import shlex

import numpy as np
import pytest

from pca_cli.tables.blocks import Origin
from pca_cli.tables.checks.second_table import find_second_table
from pca_cli.tables.checks.summary_rows import SummaryRow, find_summary_labels, rows_agree, suspect_rows
from pca_cli.tables.checks.totals import MAX_SUSPECTS, FileTotals, Totals
from pca_cli.tables.reshaping.screening import Screen
from pca_cli.values import replace
from pca_cli.wording import COMMAND, using_interface
from tests.tables.small_tables import block_of, cells_of

NAN = np.nan
ROWS = np.array([[11, 25, 37], [14, 21, 33], [19, 28, 31], [12, 22, 39], [17, 29, 34], [15, 24, 36]], dtype=float)
SITES = ["a", "b", "c", "d", "e", "f"]
ORDINARY = [13, 26, 35]


def suspects(rows, labels):
    return sorted(suspect_rows(block_of(rows), [cells_of(labels)]))


@pytest.mark.parametrize(
    ("values", "expected", "agree"),
    [
        ([1000.5, -20], [1000, -20], True),
        ([1002, -20], [1000, -20], False),
        ([NAN, 5], [7, 5], True),
        ([0, 5], [0, 5], True),
        ([0, 5], [7, 5], False),
        ([7, 5], [0, 5], False),
        ([0, NAN], [0, 5], False),
    ],
)
def test_rows_agree_but_for_rounding_and_missing_cells(values, expected, agree):
    assert rows_agree(np.array(values), np.array(expected)) == agree


def test_labels_that_could_name_a_summary_are_found_among_others():
    labels = ["Totnes", " Grand total ", "SD", "Summer", "mean of plots", "All sites"]
    assert sorted(find_summary_labels(cells_of(labels))) == [1, 2, 4, 5]


@pytest.mark.parametrize(
    ("label", "row", "is_suspect"),
    [
        ("Total", ORDINARY, True),
        ("Subtotal north", ORDINARY, True),
        ("Median", ORDINARY, True),
        ("Total Oil", ORDINARY, False),
        ("Total Oil", [50, 60, 35], True),
        ("Total Oil", [50, 26, 35], False),
        ("Mean Street", [50, 60, 70], False),
        ("Mean Street", ROWS.mean(axis=0), True),
        ("Max", ORDINARY, False),
        ("Max", ROWS.max(axis=0), True),
        ("Min", ROWS.min(axis=0), True),
    ],
)
def test_an_ambiguous_label_needs_the_support_of_its_values(label, row, is_suspect):
    assert suspects([*ROWS, row], [*SITES, label]) == ([6] if is_suspect else [])


@pytest.mark.parametrize(("label", "is_suspect"), [("Total", True), ("Subtotal", True), ("Median", False)])
def test_outside_the_first_column_only_the_clearest_labels_are_enough(label, is_suspect):
    columns = [cells_of([*SITES, "g"]), cells_of([*SITES, label])]
    assert bool(suspect_rows(block_of([*ROWS, ORDINARY]), columns)) == is_suspect


@pytest.mark.parametrize(("factor", "is_suspect"), [(1.04, True), (1.1, False), (0.9, False)])
def test_a_standard_deviation_is_recognised_within_the_range_of_centred_data(factor, is_suspect):
    rows = ROWS - ROWS.mean(axis=0)
    assert bool(suspects([*rows, factor * rows.std(axis=0, ddof=1)], [*SITES, "SD"])) == is_suspect


def test_zeros_are_no_minimum_in_a_table_of_counts():
    counts = ROWS - ROWS.min(axis=0)
    assert not suspects([*counts, [0, 0, 0]], [*SITES, "Min"])


def test_among_negative_values_a_total_is_larger_in_magnitude():
    assert suspects([*-ROWS, [-50, -60, -70]], [*SITES, "Total Oil"])
    assert not suspects([*-ROWS, np.negative(ORDINARY)], [*SITES, "Total Oil"])


def test_two_rows_are_too_few_for_another_to_stand_out():
    assert not suspects([*ROWS[:2], [50, 60, 70]], ["a", "b", "Total Oil"])


@pytest.mark.parametrize("summarise", [np.sum, np.mean])
@pytest.mark.parametrize("side", ["above", "below"])
def test_a_summary_of_each_group_is_found_on_either_side_of_it(summarise, side):
    rows = [row for group in np.split(ROWS, 3) for row in (*group, summarise(group, axis=0))]
    labels = ["a", "b", "all"] * 3
    if side == "below":
        assert suspects(rows, labels) == [2, 5, 8]
    else:
        assert suspects(rows[::-1], labels[::-1]) == [0, 3, 6]


def test_a_mean_in_the_middle_of_its_rows_is_found():
    assert suspects([*ROWS[:2], ROWS.mean(axis=0), *ROWS[2:]], ["a", "b", "all", *SITES[2:]]) == [2]


def test_a_copy_of_its_only_neighbour_is_no_summary():
    assert not suspects([ORDINARY, ORDINARY, *ROWS], ["z", "all", *SITES])


def test_a_label_that_recurs_without_summing_anything_is_a_grade():
    assert not suspects([*ROWS, *ROWS + 1], ["Average", "Good", "Poor", "Fair"] * 3)
    assert not suspects(ROWS, ["Total"] * 4 + ["a", "b"])


DATES = ["2024-01", "2024-02", "2024-03"]
FRACTIONS = [[1.5, 2.5], [2.5, 3.5], [4.5, 1.5]]


@pytest.mark.parametrize(
    ("rows", "labels", "found"),
    [
        pytest.param([[5, 2], *FRACTIONS], ["code", *DATES], [0], id="above fractions"),
        pytest.param([[5, NAN], [500, 3], [600, 4], [700, 5]], ["code", *DATES], [0], id="above large numbers"),
        pytest.param([[5, 2], [1, 1], *FRACTIONS], ["code", "group", *DATES], [0, 1], id="two rows"),
        pytest.param([[5, 2], [1, 2], [3, 4], [2, 2]], ["code", *DATES], [], id="above small counts"),
        pytest.param([[5, 2.5], *FRACTIONS], ["code", *DATES], [], id="with a measurement"),
        pytest.param([[5, 2], *FRACTIONS], ["", *DATES], [], id="with no label"),
        pytest.param([[5, 2], *FRACTIONS], ["2023-12", *DATES], [], id="with a date"),
        pytest.param([[5, 2], *FRACTIONS], ["code", *DATES[:2], "later"], [], id="above other labels"),
        pytest.param([[5, 2], *FRACTIONS[:2]], ["code", *DATES[:2]], [], id="above two rows"),
        pytest.param([[]] * 4, ["code", *DATES], [], id="with no values"),
    ],
)
def test_a_row_of_codes_stands_above_dated_measurements(rows, labels, found):
    assert suspects(rows, labels) == found


def totals_of(rows, labels, first_row=1, **fields):
    block = block_of(rows, first_row, cells={"site": cells_of(labels)}, **fields)
    return Screen(["site"])(block).notes[Totals]


def file_totals(rows, first_row=1):
    return FileTotals.of(block_of(rows, first_row), cells_of([""] * len(rows)), [], None)


def with_sum(rows, fraction=1.0):
    return [*rows, fraction * np.sum(rows, axis=0)]


def test_one_warning_covers_the_totals_of_all_the_files(caplog):
    first, second, third = (
        totals_of(with_sum(ROWS + i), [*SITES, label], origin=Origin(f"{i}.csv", i))
        for i, label in enumerate(["Total", "Grand total", "Sum"])
    )
    (first + second + third).log_left_out()
    (warning,) = caplog.messages
    assert warning.startswith("0.csv, line 7: the row 'Total' is the total of the others")
    assert "'Grand total' (1.csv, line 7), 'Sum' (2.csv, line 7)" in warning


def test_the_warning_about_one_total_mentions_no_others(caplog):
    totals_of(with_sum(ROWS), [*SITES, "Total"]).log_left_out()
    (warning,) = caplog.messages
    assert warning.endswith("is left out.")


def test_a_sum_that_is_not_called_a_total_is_not_left_out_unasked(caplog):
    totals = totals_of(with_sum(ROWS), [*SITES, "Mean"])
    totals.log_left_out()
    (failed,) = totals.failed_checks()
    assert not caplog.messages
    assert failed.problem.endswith("'Mean' is labelled as a summary")


def test_a_total_that_does_not_add_up_fails_together_with_other_summaries():
    (failed,) = totals_of([*with_sum(ROWS, 1.01), ORDINARY], [*SITES, "Total", "Median"]).failed_checks()
    assert "is not the total of all the others" in failed.problem
    assert "'Median' (the table, row 8)" in failed.problem
    assert "drop_rows='Total,Median'" in failed.remedy


@pytest.mark.parametrize(
    ("label", "remedy"), [("World", "'World'"), ("Earth, [a]", "'Earth? [[]a]'"), ("Earth [a]", "'Earth [a]'")]
)
def test_the_remedy_for_a_row_of_sums_names_its_label(label, remedy):
    (failed,) = totals_of(with_sum(ROWS), [*SITES, label]).failed_checks()
    assert failed.remedy.endswith(f"drop_rows={remedy}")


def test_a_row_of_sums_without_a_label_cannot_be_dropped_by_its_label():
    (failed,) = totals_of(with_sum(ROWS), [*SITES, ""]).failed_checks()
    assert "drop_rows" not in failed.remedy


@pytest.mark.parametrize(("others", "is_total"), [(1, False), (2, True)])
def test_a_total_needs_two_other_rows(others, is_total):
    block = block_of(with_sum(ROWS[:others]), cells={"site": cells_of([*SITES[:others], "Total"])})
    assert bool(Screen(["site"]).total_candidates(block).true_totals()) == is_total


@pytest.mark.parametrize(
    ("rows", "found"),
    [
        pytest.param(with_sum(ROWS[:3]), 4, id="twelve cells"),
        pytest.param(with_sum(ROWS[:3, :2]), None, id="eight cells"),
        pytest.param(with_sum(np.tile(ROWS[:2], 2)), None, id="three rows"),
        pytest.param(with_sum(np.tile(ROWS[:, :1], (2, 1))), None, id="one column"),
        pytest.param(with_sum(ROWS, 1.01), None, id="not quite the sum"),
        pytest.param(with_sum(ROWS)[::-1], 1, id="at the top"),
        pytest.param(with_sum([*ROWS * 10, *ROWS * -9]), 13, id="last, but not the largest"),
        pytest.param(with_sum([*with_sum(ROWS[:3]), *with_sum(ROWS[3:])], 0.5), 9, id="with subtotals"),
        pytest.param(with_sum(ROWS[:4], 0.5), None, id="too few rows for subtotals"),
        pytest.param([*ROWS, ROWS.sum(axis=0) * [1, NAN, 1]], 7, id="one missing value"),
        pytest.param([*ROWS, ROWS.sum(axis=0) * [1, NAN, NAN]], None, id="mostly missing"),
    ],
)
def test_a_row_that_is_the_sum_of_the_others_is_found_without_a_label(rows, found):
    row = (file_totals(rows[:2]) + file_totals(rows[2:], first_row=3)).find_sum_row()
    assert (row and row.place.line) == found


def test_an_empty_block_at_the_end_does_not_hide_the_last_row():
    assert (file_totals(ROWS) + file_totals(ROWS[:0])).last.place.line == 6


def test_text_in_a_numeric_column_does_not_spoil_the_sums():
    assert file_totals([[1, 2], [np.inf, 3]]).sums.tolist() == [1, 5]


def test_of_many_suspects_the_first_and_the_largest_are_kept():
    values = np.ones((2 * MAX_SUSPECTS, 1))
    values[-5] = -9
    block = block_of(values)
    rows = [SummaryRow.at(block, i, "Subtotal") for i in range(len(block))]
    kept = FileTotals.of(block, cells_of([""] * len(block)), rows, None).suspects
    assert [row.place.line for row in kept] == [*range(1, MAX_SUSPECTS), len(values) - 4]


def second_table(*parts, labels=None):
    """Search a block that has a blank line between each of its parts."""
    rows = np.vstack(parts)
    gaps = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    lines = 1 + np.arange(len(rows)) + gaps
    block = block_of(rows, lines=lines, blank_lines=np.setdiff1d(np.arange(1, lines[-1]), lines))
    return find_second_table(block, cells_of(labels or [f"s{i}" for i in range(len(rows))]))


@pytest.mark.parametrize(
    ("parts", "line"),
    [
        pytest.param([ROWS, ROWS + 1], None, id="similar values"),
        pytest.param([ROWS, ROWS + 20], 8, id="another range"),
        pytest.param([ROWS, ROWS[:3] + 20], None, id="too few rows to show a range"),
        pytest.param([ROWS, ROWS[:2] * 10], 8, id="another size"),
        pytest.param([-ROWS, ROWS[:2] * -10], 8, id="another size, negative"),
        pytest.param([-ROWS, -ROWS - 1], None, id="similar negative values"),
        pytest.param([ROWS, ROWS * [10, 1, 1]], None, id="only one column differs"),
        pytest.param([ROWS, ROWS[:1] * 10], None, id="one row below"),
        pytest.param([ROWS[:2], ROWS * 10], None, id="two rows above"),
        pytest.param([ROWS, ROWS[:2], ROWS * 10], None, id="two rows in between"),
        pytest.param([ROWS, ROWS, ROWS * 10], 15, id="after the second blank line"),
        pytest.param([ROWS, ROWS, ROWS, ROWS, ROWS * 10], None, id="many groups"),
        pytest.param([ROWS[:, :0], ROWS[:, :0]], None, id="no values"),
    ],
)
def test_rows_below_a_blank_line_are_a_second_table_if_their_values_differ(parts, line):
    found = second_table(*parts)
    assert (found and found.place.line) == line


@pytest.mark.parametrize(
    ("above", "below", "is_second_table"),
    [
        (["a", "b", "c"], ["a", "b", "d"], True),
        (["a", "b", "c"], ["a", "d", "e"], False),
        (["a", "b", "a"], ["a", "b", "a"], False),
        (["", "", ""], ["", "", ""], False),
        (DATES, ["2024-04", "2024-05", "2024-06"], False),
        (DATES, ["2022", "2023", "2024"], True),
        (DATES, ["2023Q4", "2024Q1", "2024Q2"], True),
        (["2023Q2", "2023Q3", "2023Q4"], ["2024Q1", "2024Q2", "2024Q3"], False),
        (["2024Q1", "2024Q2", "2024Q3"], ["2024M1", "2024M2", "2024M3"], True),
        (["2024M7", "2024M8", "2024M9"], ["2024M10", "2024M11", "2024M12"], False),
        (["a1", "a2", "a3"], ["b1", "b2", "b3"], False),
        (["a", "b", "c"], DATES, False),
        (DATES, ["2024-04", "2024-05", "spare"], False),
        (["1/8/2024", "1/9/2024", "1/10/2024"], ["1/11/2024", "1/12/2024", "1/13/2024"], False),
    ],
)
def test_labels_that_restart_or_change_from_months_to_quarters_begin_a_second_table(above, below, is_second_table):
    assert bool(second_table(ROWS[:3], ROWS[3:], labels=above + below)) == is_second_table


@pytest.mark.parametrize(
    ("below", "rows_in_file", "can_be_dropped"),
    [
        pytest.param(["x", "y"], 8, True, id="new labels"),
        pytest.param(["x", "y"], 9, False, id="more rows follow"),
        pytest.param(["x", "A"], 8, False, id="a label of the first table"),
        pytest.param(["x", ""], 8, False, id="a blank label"),
        pytest.param([f"x{i:040}" for i in range(20)], 26, False, id="too long to paste"),
    ],
)
def test_drop_rows_is_offered_only_if_it_would_drop_just_the_second_table(below, rows_in_file, can_be_dropped):
    found = second_table(ROWS, np.full((len(below), 3), 500), labels=SITES + below)
    assert (f"drop_rows='{','.join(below)}'" in found.failed_check(rows_in_file).remedy) == can_be_dropped


def test_a_second_table_is_remembered_from_whichever_block_had_it():
    plain = file_totals(ROWS)
    with_second = replace(plain, second_table=second_table(ROWS, ROWS * 10))
    assert (plain + with_second).second_table.place.line == (with_second + plain).second_table.place.line == 8


def test_a_label_with_an_apostrophe_is_quoted_for_the_shell():
    with using_interface(COMMAND):
        (failed,) = totals_of(with_sum(ROWS), [*SITES, "Earth's lands"]).failed_checks()
    assert failed.remedy.endswith(shlex.quote("Earth's lands"))


def test_means_of_groups_of_different_sizes_are_found():
    groups = np.split(np.vstack([ROWS, ROWS[:3] + 1]), [2, 5])
    rows = [row for group in groups for row in (*group, group.mean(axis=0))]
    assert suspects(rows, [label for group in groups for label in (*SITES[: len(group)], "all")]) == [2, 6, 11]


@pytest.mark.parametrize("decimals", [0, 1, 2])
@pytest.mark.parametrize("has_gap", [False, True])
def test_a_row_of_rounded_means_is_a_suspect(decimals, has_gap):
    rows = ROWS / 7
    rows[0, 1] = NAN if has_gap else rows[0, 1]
    means = np.nanmean(rows, axis=0).round(decimals)
    labels = [*SITES, "Average 2024-05"]
    assert suspects([*rows, means], labels) == [6]
    assert suspects([*rows, means + np.array([0, 0, 2 * 10.0**-decimals])], labels) == []
