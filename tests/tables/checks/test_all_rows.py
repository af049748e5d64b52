"""Checks that need a whole pass: too many missing values, rows in several units, and columns of class codes."""

import numpy as np
import pytest

from pca_cli.tables.checks.few_values import FIRST_ROWS, MAX_COLUMNS, FewValues
from pca_cli.tables.checks.gaps import check_gaps, list_emptiest_columns, remedy_for_empty_columns
from pca_cli.tables.checks.registry import check_all_rows
from pca_cli.tables.checks.stacked_units import RowUnits, check_stacked_units, find_column_with_units, note_units
from pca_cli.tables.columns.column import MAX_GROUP_CODES
from pca_cli.tables.reshaping.selection import RowSelector
from pca_cli.values import replace
from tests.tables.small_tables import block_of, cells_of, pass_evidence, table_of


def gap_failures(gaps, **fields):
    """Check a table of ten rows and the columns a, b and c, which have this many missing values."""
    table = table_of(dict.fromkeys("abc", range(10)))
    return list(check_gaps(pass_evidence(table, missing_counts=np.array(gaps), **fields)))


@pytest.mark.parametrize("missing", ["mean", "iterative"])
def test_imputing_over_half_of_a_column_fails_and_exactly_half_does_not(missing):
    (failed,) = gap_failures([5, 6, 0], missing=missing)
    assert failed.problem.endswith(": 'b' (60%)")
    assert failed.remedy.endswith("exclude='b'")
    assert not gap_failures([5, 5, 0], missing=missing)


def test_new_rows_may_be_mostly_missing():
    assert not gap_failures([9, 0, 0], missing="mean", is_new=True)


@pytest.mark.parametrize(("dropped", "fails"), [(6, False), (7, True), (8, True), (9, False)])
def test_dropping_rows_fails_if_it_leaves_two_or_more_but_no_more_than_the_columns(dropped, fails):
    assert bool(gap_failures([dropped, 0, 0], missing="drop", dropped=dropped)) == fails


def test_a_wide_table_may_lose_up_to_half_of_its_rows():
    assert not gap_failures([2, 0, 0], missing="drop", dropped=2, rows=4)


@pytest.mark.parametrize(("gaps", "remedy"), [([7, 0, 0], "exclude='a'"), ([3, 2, 2], "missing='mean'")])
def test_the_remedy_for_dropped_rows_depends_on_whether_one_column_is_to_blame(gaps, remedy):
    (failed,) = gap_failures(gaps, missing="drop", dropped=7)
    assert "3 of 10 rows" in failed.problem
    assert remedy in failed.remedy


def test_the_emptiest_columns_are_listed_first_and_complete_ones_not_at_all():
    assert list_emptiest_columns(["a", "b", "c"], np.array([2, 0, 7])) == "c (7), a (2)"


def test_if_the_empty_columns_are_too_many_to_list_the_full_ones_are_suggested():
    names = [f"column_{j}" for j in range(200)]
    remedy = remedy_for_empty_columns(names, np.tile([9, 0], 100), 10, names)
    assert "100 columns are mostly empty" in remedy
    assert remedy.endswith("columns='column_1,column_3,column_5'")


def test_groups_are_checked_for_missing_values_but_not_for_codes():
    table = table_of({"a": [-999, 1, 2, 3], "b": ["", "", "", 1]})
    assert [failed.name for failed in check_all_rows(pass_evidence(table, missing="mean"))] == ["nines", "gaps"]
    table.outline = replace(table.outline, is_grouped=True)
    assert [failed.name for failed in check_all_rows(pass_evidence(table, missing="mean"))] == ["gaps"]


@pytest.mark.parametrize(("name", "has_units"), [("freq,unit\\TIME", True), ("unit", False), ("freq,geo", False)])
def test_units_are_one_of_several_dimensions_in_the_first_column(name, has_units):
    assert find_column_with_units(table_of({name: ["x"]})) == (name if has_units else None)


@pytest.mark.parametrize(
    ("name", "labels", "pattern"),
    [
        ("unit,geo", ["EUR,AT", "PPS,AT"], "*EUR*"),
        ("unit,geo", ["EUR,AT", "MIO_EUR,AT", "EUR_HAB,AT", "PPS,EUR"], None),
        ("geo,unit", ["AT,EUR", "AT,MIO_EUR", "AT,EUR_HAB", "EUR,PPS"], None),
        ("freq,unit,geo", ["A,EUR,AT", "A,MIO_EUR,AT", "A,EUR_HAB,AT"], None),
    ],
)
def test_the_advised_pattern_chooses_only_the_rows_in_the_first_unit(name, labels, pattern):
    (failed,) = check_stacked_units(pass_evidence(table_of({name: labels, "2020": range(len(labels))})))
    advised = failed.remedy.split("rows=")[1].strip("'")
    is_chosen, _ = RowSelector.of("rows", [advised], labels).match(cells_of(labels))
    assert np.flatnonzero(is_chosen).tolist() == [0]
    assert pattern in (None, advised)


def test_one_unit_passes_even_beside_a_label_of_another_form():
    table = table_of({"unit,geo": ["EUR,AT", "EUR,BE", "Total"], "2020": [1, 2, 3]})
    assert not list(check_stacked_units(pass_evidence(table)))


def test_once_rows_have_been_chosen_the_other_units_are_to_be_dropped():
    labels = ["EUR,AT", "PPS,AT"]
    evidence = pass_evidence(table_of({"unit,geo": labels, "2020": [1, 2]}))
    block = block_of([[1], [2]], cells={"unit,geo": cells_of(labels)}, left_out=[np.array([3])])
    notes = evidence.notes.including(note_units("unit,geo", block).notes[RowUnits])
    (failed,) = check_stacked_units(replace(evidence, notes=notes))
    assert failed.remedy.endswith("drop_rows='*PPS*'")


def few_values(*columns):
    block = block_of(np.column_stack(columns))
    return FewValues.of(block, block)


def test_only_columns_of_a_few_whole_numbers_are_noted():
    rows = np.arange(2 * FIRST_ROWS)
    is_late = rows >= FIRST_ROWS
    note = few_values(
        rows / 2,
        np.where(is_late, np.nan, rows % 2),
        rows % MAX_GROUP_CODES,
        rows % (MAX_GROUP_CODES + 1),
        np.where(is_late, 0.5, 1),
        np.where(is_late, rows, 1),
    )
    assert note.by_column == {1: {0, 1}, 2: set(range(MAX_GROUP_CODES))}


def test_a_column_must_have_few_values_in_all_its_blocks_together():
    codes = np.arange(MAX_GROUP_CODES)
    note = few_values(codes % 2, codes, codes % 2) + few_values(codes % 2 + 1, codes + 1, codes / 2)
    assert note.by_column == {0: {0, 1, 2}}


@pytest.mark.parametrize(
    ("coded", "width", "rows", "are_classes"),
    [
        (1, 4, 9, True),
        (1, 3, 9, False),
        (1, 4, 8, False),
        (25, 100, 3 * FIRST_ROWS, True),
        (26, 100, 3 * FIRST_ROWS, False),
        (1, MAX_COLUMNS + 1, 9, False),
    ],
)
def test_classes_need_three_rows_each_and_to_be_at_most_a_quarter_of_the_columns(coded, width, rows, are_classes):
    codes = np.arange(rows) % 3
    names = [f"v{j}" for j in range(width)]
    note = few_values(*[codes] * coded, *[codes + 0.5] * (width - coded))
    assert note.likely_classes(names, rows) == (names[:coded] if are_classes else [])


def test_a_constant_column_is_no_class():
    assert few_values([1] * 9, *[[0.5] * 9] * 3).likely_classes(list("abcd"), 9) == []
