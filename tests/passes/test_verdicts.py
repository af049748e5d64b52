"""When a file's counts of alarms make it fail, and how the verdict is put into words."""

import pytest
from scipy.stats import binom

from pca_cli.passes.verdicts import MainCause, Row, Verdict, cause_sentence, empty_columns_clause, no_rows_clause
from pca_cli.tables.blocks import Origin
from pca_cli.values import replace

CLEAN = Verdict(
    source="a.csv",
    rows=100,
    left_out=0,
    unchecked=0,
    over_t2=0,
    over_q=0,
    flagged=0,
    columns=["flow", "level", "heat", "speed"],
    causes=(),
    empty_columns=(),
    starts=(),
    false_alarm_rate=0.02,
    effective_share=1,
)


def verdict(source="a.csv", flagged=0, **counts):
    return replace(CLEAN, source=source, flagged=flagged, over_q=flagged, **counts)


def fewest_beyond_chance(rows, chance, level=0.01):
    return int(binom.isf(level, rows, chance)) + 1


def test_shares_are_of_the_rows_that_could_be_checked():
    file = verdict(rows=250, unchecked=50, flagged=10)
    assert (file.checked, file.flagged_share, file.expected) == (200, 0.05, 4)


@pytest.mark.parametrize("rows_per_independent_row", [1, 4])
def test_alarms_are_beyond_chance_by_a_binomial_test_on_the_independent_rows(rows_per_independent_row):
    file = verdict(rows=200 * rows_per_independent_row, effective_share=1 / rows_per_independent_row)
    needed = fewest_beyond_chance(200, 1.5 * 0.02)
    assert replace(file, flagged=needed * rows_per_independent_row).is_beyond_chance
    assert not replace(file, flagged=(needed - 1) * rows_per_independent_row).is_beyond_chance


@pytest.mark.parametrize(("rows_per_independent_row", "files"), [(1, 1), (1, 20), (4, 1)])
def test_a_file_exceeds_a_share_by_a_binomial_test_that_allows_for_the_other_files(rows_per_independent_row, files):
    file = verdict(rows=200 * rows_per_independent_row, effective_share=1 / rows_per_independent_row)
    needed = fewest_beyond_chance(200, 0.05, 0.01 / files)
    assert replace(file, flagged=needed * rows_per_independent_row).exceeds_share(0.05, files)
    assert not replace(file, flagged=(needed - 1) * rows_per_independent_row).exceeds_share(0.05, files)


@pytest.mark.parametrize(("unchecked", "fails"), [(10, False), (11, True)])
def test_unchecked_rows_get_no_allowance_for_chance(unchecked, fails):
    assert verdict(unchecked=unchecked).exceeds_share(0.1, files=2) == fails
    assert verdict(unchecked=unchecked).fails == fails


def test_a_file_without_rows_or_with_an_empty_column_fails():
    assert verdict(rows=0).fails
    assert verdict(empty_columns=["flow"]).fails


@pytest.mark.parametrize(("rows", "flagged", "has_drifted"), [(1000, 100, False), (1000, 101, True), (5, 1, False)])
def test_drift_is_over_a_tenth_of_the_rows_and_more_than_chance(rows, flagged, has_drifted):
    assert verdict(rows=rows, flagged=flagged).has_drifted == has_drifted


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        ([1], "cause is: flow high (1 row)."),
        ([5, 1], "cause is: flow high (5 rows)."),  # a single stray alarm is not a cause
        ([24, 4, 2], "causes are: flow high (24 rows), level high (4 rows)."),  # nor is under a tenth of the alarms
        ([5, 5, 4, 4], "level high (5 rows), heat high (4 rows)."),
    ],
)
def test_up_to_three_common_causes_are_named(counts, said):
    causes = [MainCause(column, "high", rows) for column, rows in zip(CLEAN.columns, counts, strict=False)]
    assert cause_sentence(verdict(flagged=sum(counts), causes=causes)).endswith(said)


def test_scattered_alarms_have_no_main_cause():
    assert not cause_sentence(verdict(flagged=2, causes=[MainCause("flow", "low", 1), MainCause("heat", "low", 1)]))


@pytest.mark.parametrize(("left_out", "said"), [(0, "no rows"), (1, "left out the only row"), (2, "all 2 rows")])
def test_an_empty_file_is_told_from_one_that_a_filter_emptied(left_out, said):
    assert said in no_rows_clause(verdict(rows=0, left_out=left_out))


def test_empty_columns_are_named():
    assert "column flow has" in empty_columns_clause(verdict(empty_columns=["flow"]))
    assert "columns flow, heat have" in empty_columns_clause(verdict(empty_columns=["flow", "heat"]))


class InMemory(Origin):
    def line_name(self, line):
        return f"row {line}"


@pytest.mark.parametrize(
    ("row", "name"),
    [
        (Row(7, Origin("a.csv", 0), 8, "R7", "Monday"), "R7 (row 7, Monday, line 8)"),
        (Row(7, InMemory("the frame", 0), 7), "row 7"),
        (Row(7, InMemory("the frame", 0), 12), "row 7 (row 12 of the data)"),  # a filter took out earlier rows
    ],
)
def test_a_row_is_named_so_that_it_can_be_found(row, name):
    assert str(row) == name
