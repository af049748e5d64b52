"""Choosing rows with --rows, --drop-rows and --where, and cutting blocks into slices."""

import pytest

from pca_cli.errors import PcaError
from pca_cli.tables.reshaping.selection import RowSelector, pattern_for
from pca_cli.tables.reshaping.slicing import Sliced
from pca_cli.values import replace
from tests.helpers import warnings_in
from tests.tables.small_tables import as_csv, blocks_of, cells_of, notes_of, read, reshaped

LABELS = ["North", "north", "South [1]", "South 1", "a*", "ab"]
SITES = "site,x\nnorth,1\nsouth,2\neast,4\nwest,8\n"


def matches(item, labels=LABELS):
    is_match, _ = RowSelector.of("rows", [item], labels).match(cells_of(labels))
    return [label for label, is_chosen in zip(labels, is_match, strict=True) if is_chosen]


@pytest.mark.parametrize(
    ("item", "chosen"),
    [
        ("north", ["north"]),
        ("NORTH", ["North", "north"]),
        ("s*", ["South [1]", "South 1"]),
        ("a*", ["a*"]),
        ("south [1]", ["South [1]", "South 1"]),
        ("nor", []),
    ],
)
def test_an_exact_label_means_itself_and_other_items_ignore_case(item, chosen):
    assert matches(item) == chosen


@pytest.mark.parametrize("label", ["a, b", "it's [x]*", "long " * 30])
def test_a_suggested_item_matches_its_label_and_no_longer_one(label):
    item = pattern_for(label)
    assert "," not in item
    assert len(item) < 60
    assert matches(item, [label, label[:20] + "other"]) == [label]


def test_only_the_items_that_match_nothing_are_named():
    with pytest.raises(PcaError, match=r"no row is labelled 'up'\. The labels begin: north, south"):
        read(reshaped(SITES, rows="north,up"), "x")


def test_drop_rows_removes_some_of_the_rows_that_rows_chose(caplog):
    assert read(reshaped(SITES, rows="*th", drop_rows="south"), "x") == {"x": [1]}
    assert "Left out 3 rows by label." in caplog.messages


def test_a_summary_or_a_note_can_be_dropped_by_its_label_in_a_later_column():
    text = "site,kind,x\na,oak,1\nb,elm,2\nc,Mean,1.5\nd,oak,\n,provisional,\ne,elm,3\n"
    assert read(reshaped(text, drop_rows="Mean,provisional"), "x") == {"x": [1, 2, None, 3]}
    with pytest.raises(PcaError, match="no row is labelled 'oak'"):
        read(reshaped(text, drop_rows="oak"), "x")


def test_a_total_may_be_labelled_in_the_first_column_of_numbers():
    assert read(reshaped("w,x\n1.5,1\n2.5,2\n3.5,4\nTotal,7\n"), "w", "x") == {"w": [1.5, 2.5, 3.5], "x": [1, 2, 4]}


def test_with_accept_rows_only_a_true_total_is_left_out():
    assert read(reshaped(SITES + "Mean,5\nTotal,20\n", accept="rows"), "x") == {"x": [1, 2, 4, 8, 5]}


def test_counts_of_unassigned_reads_are_left_out_at_either_end(caplog):
    labels = ["N_unmapped", *(f"g{i}" for i in range(20)), "__no_feature", "__ambiguous"]
    assert read(reshaped(as_csv(name=labels, x=range(23))), "x") == {"x": list(range(1, 21))}
    (warning,) = warnings_in(caplog)
    assert warning.endswith("N_unmapped, __no_feature, __ambiguous.")


def test_a_filter_counts_the_rows_of_all_the_files(caplog):
    assert read(reshaped(SITES, SITES, where=["x > 1", "x <= 4"]), "x") == {"x": [2, 4, 2, 4]}
    assert "Kept the 4 of 8 rows where x > 1 and x <= 4; left out 4." in caplog.messages


@pytest.mark.parametrize(("condition", "values"), [("x > 8", "1, 2, 4, 8"), ("site == 'up'", "'north', 'south'")])
def test_a_filter_that_keeps_nothing_shows_what_the_column_holds(condition, values):
    with pytest.raises(PcaError, match=f"none of the 4 rows .* such as {values}"):
        read(reshaped(SITES, where=condition), "x")


def test_a_filter_is_not_blamed_for_a_file_without_rows():
    assert read(reshaped("site,x\n", where="missing(x)"), "x") == {"x": []}


@pytest.mark.parametrize(("options", "empty_rows"), [({"set": "z=x"}, [3]), ({"where": "x > 0"}, [])])
def test_an_empty_row_meets_no_condition(options, empty_rows):
    (block,) = blocks_of(reshaped("x,y\n1,2\n,\n3,4\n", **options), ["x", "y"])
    assert list(block.empty_rows) == empty_rows


def test_slices_share_out_the_rows_the_empty_rows_and_the_notes():
    table = reshaped("x,y\n1,2\n3,4\n,\n5,6\n7,8\n,\n9,10\n11,12\n")
    slices = blocks_of(Sliced(table, 2), ["x", "y"])
    assert [block.values[:, 0].tolist() for block in slices] == [[1, 3], [5, 7], [9, 11]]
    assert [list(block.empty_rows) for block in slices] == [[], [4], [7]]
    assert [bool(block.notes.by_class) for block in slices] == [True, False, False]


def test_a_total_is_found_in_a_column_of_years():
    assert read(reshaped("year,x\n2021,1\n2022,2\n2023,4\nTotal,7\n"), "x") == {"x": [1, 2, 4]}


def test_columns_of_ids_do_not_hide_the_column_that_labels_a_total():
    ids = dict.fromkeys(["id", "plot id", "tree id"], (5, 7, 9, 2))
    table = reshaped(as_csv(**ids, kind=["oak", "elm", "ash", "Total"], x=[1, 2, 4, 7]))
    assert read(table, "x") == {"x": [1, 2, 4]}


def test_a_summary_that_is_no_total_fails_the_check():
    table = reshaped(SITES + "Mean,3.75\n")
    (failed,) = table.failed_checks(notes_of(blocks_of(table, ["x"])), ["x"])
    assert "line 6: the row 'Mean'" in failed.problem


def test_a_label_with_a_comma_is_one_item_of_drop_rows():
    assert read(reshaped('site,x\n"Korea, Rep.",1\nKorea,2\n', drop_rows="Korea, Rep."), "x") == {"x": [2]}


def test_an_empty_row_at_the_end_of_a_block_goes_with_its_last_slice():
    table = reshaped("x,y\n1,2\n3,4\n")
    (block,) = blocks_of(table, ["x", "y"])
    table.parts = lambda request, run: [lambda: [replace(block, empty_rows=[4])]]
    assert [block.empty_rows for block in blocks_of(Sliced(table, 1))] == [[], [4]]
