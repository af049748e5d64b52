"""A saved model reads new rows as its own table was read, without being given the options again."""

import json
from pathlib import Path

import numpy as np
import pytest

from pca_cli import fit, load, update
from pca_cli.errors import PcaError
from tests.helpers import assert_close, write

TABLE = "a,b\n1,2\n2,1\n3,5\n4,3\n"


def saved(table=TABLE, **options):
    """The model after a trip through its file."""
    fit(write(table), k=2, **options).save("model.json")
    return load("model.json")


def as_read(model, table, **options):
    """The numbers that the model read from a new file. It has every component, so its scores lose nothing."""
    return model.scores(write(table, "new.csv"), **options) @ model.components + model.mean


@pytest.mark.parametrize(
    ("options", "new_rows", "expected"),
    [
        ({"below_limit": "half"}, "a,b\n<0.5,4\n", [0.25, 4]),
        ({"below_limit": "limit"}, "a,b\n<0.5,4\n", [0.5, 4]),
        ({"below_limit": "missing", "missing": "mean"}, "a,b\n<0.5,4\n", [2.5, 4]),
        ({"na": "-7", "missing": "mean"}, "a,b\n-7,4\n", [2.5, 4]),
        ({"accept": "flags"}, "a,b\n1.5 p,4\n", [1.5, 4]),
        ({"accept": "nines"}, "a,b\n-999,4\n", [-999, 4]),
        ({"set": "c = a * b", "columns": ["a", "c"]}, "a,b\n3,4\n", [3, 12]),
    ],
    ids=str,
)
def test_an_option_is_remembered_even_if_no_fitted_cell_needed_it(options, new_rows, expected):
    assert_close(as_read(saved(**options), new_rows), [expected])


def test_a_model_that_was_not_told_how_refuses_a_value_below_a_limit():
    with pytest.raises(PcaError, match="below_limit"):
        as_read(saved(), "a,b\n<0.5,4\n")


def test_a_rule_for_values_below_a_limit_can_be_overridden():
    assert_close(as_read(saved(below_limit="half"), "a,b\n<0.5,4\n", below_limit="limit"), [[0.5, 4]])


def test_an_update_uses_the_remembered_options_and_passes_them_on():
    model = saved(below_limit="half", na="?", missing="drop", updatable=True)
    update(model, write("a,b\n<5,4\n?,3\n", "more.csv")).save("model.json")
    updated = load("model.json")
    assert_close(updated.mean, np.array([10 + 2.5, 11 + 4]) / 5)
    assert_close(as_read(updated, "a,b\n<0.5,4\n"), [[0.25, 4]])


def test_the_scale_of_worded_answers_is_remembered():
    model = saved("a,b\nNo,Yes\nMaybe,No\nYes,Yes\nNo,Maybe\n", likert="No,Maybe,Yes")
    assert_close(as_read(model, "a,b\nYes,Maybe\n"), [[3, 2]])


def test_a_new_file_is_transposed_as_the_fitted_one_was():
    model = saved("gene,s1,s2,s3,s4\na,1,2,3,4\nb,2,1,5,3\n", transpose=True)
    assert_close(as_read(model, "gene,s5\na,3\nb,4\n"), [[3, 4]])


def test_after_decimal_commas_a_point_that_may_separate_thousands_is_refused():
    model = saved("a;b\n1,5;2\n2,5;1\n3,5;5\n4,5;3\n")
    with pytest.raises(PcaError, match="decimal"):
        as_read(model, "a;b\n1.234;4\n")
    assert_close(as_read(model, "a;b\n1.234;4\n", decimal=","), [[1234, 4]])


def test_a_column_must_keep_its_unit():
    with pytest.raises(PcaError, match="€"):
        as_read(saved("a,b\n$1,2\n$2,1\n$3,5\n$4,3\n"), "a,b\n€3,4\n")


def test_a_table_without_a_header_must_keep_its_width():
    model = saved(TABLE.removeprefix("a,b\n"))
    assert_close(as_read(model, "3,4\n"), [[3, 4]])
    with pytest.raises(PcaError, match="3 columns"):
        as_read(model, "7,3,4\n")


def test_a_date_in_a_definition_keeps_the_order_of_day_and_month_that_the_fitted_rows_had():
    table = "day,b\n13/01/2024,2\n14/02/2024,1\n15/03/2024,5\n16/04/2024,3\n"
    model = saved(table, set="late = (day > '01/03/2024') * 1", columns=["b", "late"])
    assert_close(as_read(model, "day,b\n05/20/2024,4\n02/20/2024,4\n"), [[4, 1], [4, 0]], atol=1e-12)


def test_a_filter_is_recorded_but_not_applied_to_new_rows():
    assert_close(as_read(saved(where="a < 4"), "a,b\n5,4\n"), [[5, 4]])
    assert json.loads(Path("model.json").read_text())["shaping"]["where"] == ["a < 4"]


def test_accepting_repeats_or_drift_holds_only_for_one_run():
    saved(accept=["repeats", "drift", "nines"])
    assert json.loads(Path("model.json").read_text())["conventions"]["accepted"] == ["nines"]
