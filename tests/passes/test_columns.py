"""Which columns a fit analyses, and what it advises when there are too few columns or rows."""

import numpy as np
import pandas as pd
import pytest

from pca_cli import PcaError, fit
from tests.helpers import correlated, small_blocks, write
from tests.passes.measurements import as_file, measurements


def refusal(data, **options):
    with pytest.raises(PcaError) as error:
        fit(data, **options)
    return str(error.value)


def test_the_layout_is_suspected_only_where_it_was_detected_and_no_columns_were_chosen():
    one_column = measurements()[["a"]]
    assert "delimiter" in refusal(as_file(one_column))
    assert "delimiter" not in refusal(one_column)
    assert "delimiter" not in refusal(as_file(measurements()), columns="a")


def test_too_few_columns_are_noticed_before_the_rest_of_a_long_file_is_read():
    path = write("x\n" + "1.5\n2.5\n" * 100 + "oops\n")
    assert "oops" in refusal(path)
    with small_blocks(500):
        assert "1 column to analyse" in refusal(path)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [({}, "skip_rows"), ({"where": "a > 0"}, "Check where"), ({"by": "site", "aggregate": "mean"}, "Check by")],
)
def test_a_single_row_is_blamed_on_what_could_have_caused_it(options, remedy):
    message = refusal(as_file(measurements(1, site=["north"])), **options)
    assert "has 1 row" in message
    assert remedy in message


@pytest.mark.parametrize("options", [{}, {"remove": "batch"}], ids=["no steps", "a step that learns"])
def test_one_complete_row_is_blamed_on_the_gaps(options):
    table = measurements(5, batch=["x", "y"])
    table.loc[[0, 1], "a"] = table.loc[[2, 3], "b"] = np.nan
    message = refusal(table, missing="drop", **options)
    assert "has 1 row" in message
    assert "4 were dropped" in message
    assert "missing='mean'" in message


def test_a_mostly_empty_column_is_better_left_out_than_filled():
    table = measurements(5)
    table.loc[1:, "c"] = np.nan
    assert "exclude='c'" in refusal(table, missing="drop")


@pytest.mark.parametrize(
    "options",
    [
        {"remove": "batch", "protect": "batch"},
        {"remove": "d", "row_weights": "d"},
        {"exclude": "batch", "categorical": "batch"},
    ],
)
def test_a_column_cannot_serve_two_options(options):
    assert "is given to both" in refusal(measurements(batch=["x", "y"]), **options)


def test_an_excluded_column_can_still_weight_the_rows():
    assert fit(measurements(), exclude="d", row_weights="d").preparation.row_weights == "d"


def test_only_one_column_can_hold_the_weights():
    assert "one column" in refusal(measurements(), row_weights="c:d")


def test_a_table_is_not_taken_for_long_form_if_the_user_chose_its_columns():
    table = measurements(variable=["p", "q"]).rename(columns={"a": "value"})
    assert "long form" in refusal(table)
    assert fit(table, columns="value,b").columns == ("value", "b")
    assert "variable=p" in fit(table, categorical="variable").columns


def test_exclude_chooses_among_the_keys_of_a_pivot():
    table = measurements(site=list("ABCDEFGH"), ion=["K", "Cl", "Mg"])[["site", "ion", "a"]]
    assert set(fit(table, by="site", pivot="ion=a", exclude="Cl").columns) == {"K", "Mg"}


@pytest.mark.parametrize(("transform", "count"), [("snv", 8), ("log", 9)])
def test_only_a_step_for_spectra_leaves_out_a_column_that_is_no_wavelength(transform, count):
    table = pd.DataFrame(correlated(12, 9) + 20, columns=["fat", *(f"{400 + 2 * j}nm" for j in range(8))])
    assert len(fit(table, k=1, transform=transform).columns) == count


@pytest.mark.parametrize(
    ("options", "is_analysed"),
    [({}, False), ({"columns": "wavelength,a,b"}, True), ({"type": {"wavelength": "number"}}, True)],
)
def test_wavelengths_that_are_accepted_as_rows_name_them_unless_the_user_says_otherwise(options, is_analysed):
    path = as_file(measurements(10, wavelength=np.arange(400, 425, 2.5)))
    assert ("wavelength" in fit(path, k=1, accept="orientation", **options).columns) == is_analysed


def test_accepting_flags_does_not_turn_labels_into_measurements_unasked():
    path = as_file(measurements(age=["5 d", "7 d", "14 d"]))
    assert "'5 d', which may be a label" in refusal(path, accept="flags")
    assert fit(path, accept="flags", columns="age,a").mean[0] == pytest.approx(26 / 3)


def test_accepting_flags_does_not_turn_a_transposed_row_of_labels_into_measurements():
    rows = measurements(age=["5 d", "7 d", "14 d"]).rename(index="s{}".format)
    path = write(rows.T.to_csv())
    assert "'5 d', which may be a label" in refusal(path, transpose=True, accept="flags")
    assert fit(path, transpose=True, accept="flags", type={"age": "number"}).mean[0] == pytest.approx(26 / 3)


def test_true_and_false_are_numbers_in_a_column_that_the_user_named():
    path = as_file(measurements(smokes=["1", "0", "1", "true"]))
    assert "'true'" in refusal(path)
    assert fit(path, columns="smokes,a").mean[0] == 0.75
    assert fit(path, type={"smokes": "number"}).mean[0] == 0.75


def survey(**more_columns):
    """Items whose ends are in words, as survey tools export them."""
    points = ["2", "3", "4", "2", "3", "None - 1", "4", "Full - 5"]
    return measurements(trust_1=points, trust_2=points[::-1], **more_columns)


def test_a_word_among_the_numbers_of_an_item_brings_the_offer_of_a_scale():
    assert "likert='None - 1,2,3,4,Full - 5'" in refusal(as_file(survey()))


@pytest.mark.parametrize(("mixed", "options", "is_advised"), [(2, {}, 0), (3, {}, 1), (3, {"columns": "other*"}, 0)])
def test_a_survey_with_many_mixed_columns_is_cut_down_to_one_block(mixed, options, is_advised):
    others = {f"other{j}": ["1", "2", "3", "4", "5", f"word{j}"] for j in range(mixed)}
    items = dict.fromkeys(["q1", "q2"], ("Low", "High", "Medium"))
    message = refusal(as_file(measurements(**others, **items)), **options)
    assert ("Choose one block" in message) == is_advised
