"""Codes for a missing value: -999 and its kin, -1 among counts, and codes with a label such as "Don't know"."""

import numpy as np
import pytest

from pca_cli.tables.checks.labelled_codes import check_labelled_codes
from pca_cli.tables.checks.minus_one import MinusOnes, check_minus_ones
from pca_cli.tables.checks.nines import Extremes, check_missing_codes
from pca_cli.tables.schema import Declared
from tests.tables.small_tables import block_of, pass_evidence, table_of


def spread(low, high, count=30):
    return np.linspace(low, high, count).tolist()


def failures(check, columns, declared=None, **evidence):
    return list(check(pass_evidence(table_of(columns, declared=declared or {}), **evidence)))


@pytest.mark.parametrize(
    ("code", "others", "is_suspect"),
    [
        # A code must lie further from the other values than they lie from each other.
        (99, spread(10, 50), True),
        (99, spread(10, 60), False),
        (-99, spread(-50, -10), True),
        (-99, spread(-60, -10), False),
        (99, spread(150, 190), True),
        (99, spread(150, 210), False),
        (999, spread(850, 860), True),
        # A few values understate the range, so the code must lie further out.
        (99, spread(10, 50, 6), False),
        (99, spread(10, 35, 6), True),
        (99, spread(500, 510, 6), False),
        (-99, spread(-510, -500, 6), False),
        (-99, spread(-510, -500), True),
        (-99, spread(-15, -10, 6), True),
        # A negative code among amounts needs no distance, but a small one needs enough rows.
        (-99, spread(0, 5000, 3), True),
        (-9, spread(0, 5000), True),
        (-9, spread(0, 5000, 19), False),
        (-9, spread(-1, 1), False),
    ],
)
def test_a_code_is_suspect_only_if_it_is_far_from_the_other_values(code, others, is_suspect):
    assert bool(failures(check_missing_codes, {"a": [code, *others]})) == is_suspect


@pytest.mark.parametrize(("code", "is_suspect"), [(-99, True), (999, True), (99, False), (-9, False)])
def test_a_column_that_holds_nothing_but_a_code(code, is_suspect):
    failed = failures(check_missing_codes, {"a": [code] * 5})
    assert bool(failed) == is_suspect
    assert not any("other values" in check.problem for check in failed)


def test_repeats_of_a_code_are_no_evidence_of_the_range():
    assert not failures(check_missing_codes, {"a": [99] * 20 + spread(10, 50, 6)})


@pytest.mark.parametrize("rows_per_block", [1000, 2])
def test_one_message_covers_all_the_columns_with_a_code(rows_per_block):
    columns = {"a": [1, -999, 2, -999, 3, 4], "b": [5, 6, 7, 8, 9, 10], "c": [5, 6, 7, 8, 9, -999]}
    (failed,) = failures(check_missing_codes, columns, rows_per_block=rows_per_block)
    assert failed.problem.startswith("the table, row 2, column 'a': -999 ")
    assert "from 1 to 4" in failed.problem
    assert failed.problem.endswith("3 cells, in this column and in 'c'")


def test_the_companions_of_99_do_not_make_it_look_ordinary():
    (failed,) = failures(check_missing_codes, {"a": [99, 98, 97, *spread(1, 5)]})
    assert "from 1 to 5" in failed.problem


def test_a_code_at_one_end_is_found_although_the_other_end_is_an_ordinary_99():
    (failed,) = failures(check_missing_codes, {"a": [-999, 99, 95, *spread(50, 90)]})
    assert "na='-999'" in failed.remedy


def test_a_99_with_close_neighbours_belongs_to_the_range():
    extremes = Extremes.of(block_of([[99, 99, -99], [95, 50, -95], [1, 1, 1]]))
    assert extremes.high.tolist() == [99, 50, 1]
    assert extremes.low.tolist() == [1, 1, -99]
    assert list(extremes.codes) == [(1, 99)]


def test_a_code_that_was_stored_in_single_precision_is_named_as_na_would_match_it():
    stored = float(np.float32(-99.9))
    extremes = Extremes.of(block_of([[stored, stored], [1, 1]], single=frozenset(["v0"])))
    assert list(extremes.codes) == [(0, -99.9), (1, stored)]


@pytest.mark.parametrize(("usual_high", "is_suspect"), [(50, True), (95, False)])
def test_a_new_row_is_judged_by_the_range_of_the_fitted_rows(usual_high, is_suspect):
    usual_range = (np.array([10.0]), np.array([usual_high]))
    assert bool(failures(check_missing_codes, {"a": [99, 20]}, usual_range=usual_range)) == is_suspect


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("cells", "is_suspect"), [(6, False), (7, True)])
def test_among_many_columns_that_end_near_a_code_a_few_reach_it_by_chance(sign, cells, is_suspect):
    # 90 columns end on one of the 60 whole numbers around 99, so 1.5 should end on 99, and 2 × 1.5 + 3 √1.5 = 6.7.
    table = table_of({"a": [sign * 99] * cells + [sign * 1, sign * 2] * 10})
    evidence = pass_evidence(table)
    ends = sign * np.array([[1] * 91, [2] + [110] * 90])
    extremes = Extremes(ends.min(axis=0), ends.max(axis=0), evidence.notes[Extremes].codes)
    evidence = pass_evidence(table, notes=evidence.notes.including(extremes))
    assert bool(list(check_missing_codes(evidence))) == is_suspect


COUNTS = [0, 1, 2, 1, 0, 2]
WITH_CODE = [0, 1, 2, -1, 0, 2]


@pytest.mark.parametrize(
    ("columns", "is_suspect"),
    [
        pytest.param([WITH_CODE, COUNTS, COUNTS], True, id="genotypes"),
        pytest.param([COUNTS, COUNTS, COUNTS], False, id="no -1"),
        pytest.param([WITH_CODE, COUNTS], False, id="two columns"),
        pytest.param([WITH_CODE, WITH_CODE, WITH_CODE], True, id="a sixth of the cells"),
        pytest.param([[-1, 1, 2, -1, 0, 2], WITH_CODE, WITH_CODE], False, id="over a fifth of the cells"),
        pytest.param([WITH_CODE, COUNTS, [0, 1, 2, 1, 0.5, 2]], False, id="a fraction"),
        pytest.param([WITH_CODE, COUNTS, [0, -2, 2, 1, 0, 2]], False, id="a lower number"),
        pytest.param([[0, 1, 0, -1, 0, 1], [0, 1] * 3, [0, 1] * 3], False, id="a scale from -1 to 1"),
        pytest.param([WITH_CODE, COUNTS, [0, 1, 3, 1, 0, 2]], True, id="scales that differ by one"),
        pytest.param([WITH_CODE, COUNTS, [0, 1, 40, 1, 0, 2]], False, id="different scales"),
    ],
)
def test_minus_one_is_suspect_if_it_is_rare_among_counts_on_one_scale(columns, is_suspect):
    assert bool(failures(check_minus_ones, dict(zip("abc", columns, strict=False)), rows_per_block=2)) == is_suspect


def test_minus_ones_are_counted_through_all_the_blocks():
    columns = {"a": COUNTS, "b": WITH_CODE, "c": [0, 1, 2, 1, -1, -1]}
    (failed,) = failures(check_minus_ones, columns, rows_per_block=2)
    assert failed.problem.startswith("the table, row 4, column 'b': -1 ")
    assert "3 cells" in failed.problem


def test_a_fraction_beside_a_minus_one_is_seen_however_far_down_it_is():
    assert MinusOnes.of(block_of([[-1], *[[0]] * 20, [0.5]])).has_fractions


@pytest.mark.parametrize(
    ("usual_range", "highest", "is_suspect"), [((-1, 3), 2, True), ((-3, 2), 2, False), ((-1, 3), 3, False)]
)
def test_minus_one_in_new_rows_is_suspect_only_among_genotypes(usual_range, highest, is_suspect):
    columns = {"a": WITH_CODE, "b": COUNTS, "c": [highest] * 6}
    usual_range = tuple(np.full(3, end) for end in usual_range)
    assert bool(failures(check_minus_ones, columns, is_new=True, usual_range=usual_range)) == is_suspect


def labelled(code, **more_labels):
    return Declared(value_labels={"1": "Never", "3": "Often", str(code): "Don't know", **more_labels})


@pytest.mark.parametrize("rows_per_block", [1000, 2])
def test_one_message_covers_all_the_columns_with_a_labelled_code(rows_per_block):
    columns = {"a": [1, 8, 3, 8], "b": [1, 2, 3, 2], "c": [8, 1, 2, ""]}
    declared = dict.fromkeys(columns, labelled(8))
    (failed,) = failures(check_labelled_codes, columns, declared, rows_per_block=rows_per_block)
    assert failed.problem.startswith("the table, row 2, column 'a': 8 is labelled 'Don't know'.")
    assert failed.problem.endswith("3 cells, in this column and in 'c'")
    assert failed.remedy.endswith("na='8', missing='drop'")


def test_a_policy_for_missing_values_is_advised_only_if_there_is_none():
    (failed,) = failures(check_labelled_codes, {"a": [1, 8, 3]}, {"a": labelled(8)}, missing="mean")
    assert failed.remedy.endswith("na='8'")


def test_a_labelled_code_within_the_scale_is_an_answer_even_if_nobody_chose_the_top():
    assert not failures(check_labelled_codes, {"a": [1, 4, 3]}, {"a": labelled(4, **{"5": "Always"})})


def test_a_labelled_code_gets_one_message_and_not_two():
    columns = {"a": [-99, 1, 2, 3]}
    assert failures(check_labelled_codes, columns, {"a": labelled(-99)})
    assert not failures(check_missing_codes, columns, {"a": labelled(-99)})


@pytest.mark.parametrize(
    ("code", "ages", "marker"),
    [
        (8, [20, 30, 40], "8"),
        (8, [5, 30, 40], "Don't know"),
        (98, [20, 30, 40], "98"),
        (98, [20, 30, 99], "Don't know"),
        (8, [20, 30, 99], "8"),
    ],
)
def test_a_code_that_may_be_real_in_another_column_is_marked_by_its_label(code, ages, marker):
    (failed,) = failures(check_labelled_codes, {"a": [1, code, 3], "age": ages}, {"a": labelled(code)})
    assert f"na={marker!r}" in failed.remedy


def test_a_labelled_99_is_not_taken_for_a_real_value_of_another_column():
    (failed,) = failures(check_labelled_codes, {"a": [1, 99, 3], "age": [20, 30, 40]}, {"a": labelled(99)})
    assert "na='99'" in failed.remedy


def test_a_labelled_code_between_the_answers_that_were_given_is_an_answer():
    assert not failures(check_labelled_codes, {"a": [1, 4, 5, ""]}, {"a": labelled(4)})
