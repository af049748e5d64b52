"""Which columns --likert scores, and by which scale."""

import pandas as pd
import pytest

from pca_cli import PcaError, fit
from pca_cli.passes.likert import choose_scales, scales_for_new_rows
from pca_cli.settings.fitting import FitSettings
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.opening import open_table
from tests.helpers import small_blocks, warnings_in
from tests.passes.measurements import as_file

OFTEN = ("Never", "Sometimes", "Often")
LEVEL = ("Low", "Medium", "High")
VISITS = ("None", "1", "2", "3+")


def opened(columns, scales, **reading):
    reading = ReadSettings(likert=tuple(map(",".join, scales)), header=True, **reading)
    return open_table([as_file(pd.DataFrame(columns))], reading, Expected(allows_others=True)), reading


def scored(columns, *scales, **reading):
    return choose_scales(*opened(columns, scales, **reading), FitSettings())


def scored_as_new(columns, fitted, *scales):
    return scales_for_new_rows(*opened(columns, scales), fitted)


def test_a_column_takes_the_shortest_scale_that_covers_its_answers():
    longer = (*OFTEN, "Always")
    assert scored({"p": OFTEN, "q": longer[1:]}, longer, OFTEN) == {"p": OFTEN, "q": longer}


def test_a_column_that_is_given_another_type_is_not_scored():
    assert scored({"p": OFTEN, "q": OFTEN}, OFTEN, type=("q=text",)) == {"p": OFTEN}


def test_answers_after_the_first_rows_count_too():
    answers = ["Maybe"] * 40 + ["Often"] * 60
    with small_blocks(4000):
        assert scored({"p": answers, "age": range(100)}, OFTEN) == {"p": OFTEN}


def test_a_numeric_item_is_scored_if_it_is_named_like_the_items_or_stands_among_them():
    numbers = [1, 2, 2, 1]
    columns = {"sex": numbers, "q1": VISITS, "dentist": numbers, "q2": VISITS, "arm": numbers, "q3": numbers}
    assert list(scored(columns, VISITS)) == ["q1", "dentist", "q2", "q3"]


def test_a_numeric_column_is_not_an_item_if_a_later_row_is_off_the_scale():
    with small_blocks(4000):
        assert list(scored({"q1": VISITS * 25, "q2": [1, 2] * 49 + [1, 7]}, VISITS)) == ["q1"]


def test_columns_with_too_few_answers_on_the_scale_share_one_warning(caplog):
    others = {"p": ["Never", "x", "y", "z"], "q": ["Never", "Often", "y", "z"], "note": list("wxyz")}
    assert list(scored({"item": [*OFTEN, "Never"], **others}, OFTEN)) == ["item"]
    (warning,) = warnings_in(caplog)
    assert "'p' (25%), 'q' (50%)." in warning


def test_new_rows_can_have_a_further_column_scored():
    assert scored_as_new({"p": OFTEN, "q": LEVEL}, {"p": OFTEN}, LEVEL) == {"p": OFTEN, "q": LEVEL}


def test_the_models_own_scale_can_be_repeated_for_rows_that_hardly_use_it():
    assert scored_as_new({"p": ["Never", "x", "y"], "age": [1, 2, 3]}, {"p": OFTEN}, OFTEN) == {"p": OFTEN}


@pytest.mark.parametrize(("codes", "offer"), [([0, 1, 2], "0,1,2"), ([1, 2, 2], "1,2,3"), ([0, 3, 3], "1,2,3")])
def test_codes_in_place_of_answers_are_taken_to_start_from_zero_only_if_they_fit(codes, offer):
    with pytest.raises(PcaError, match=f"likert='{offer}'"):
        scored_as_new({"p": codes, "age": [31, 42, 53]}, {"p": OFTEN})


def test_the_labels_of_a_stata_file_are_answers():
    answers = pd.Categorical(["Often", "Never", "Often"], ["Often", "Sometimes", "Never"])  # coded from the other end
    pd.DataFrame({"p": answers, "age": [31.0, 42, 55]}).to_stata("d.dta", write_index=False)
    assert fit("d.dta", likert=[OFTEN]).mean[0] == pytest.approx(7 / 3)
