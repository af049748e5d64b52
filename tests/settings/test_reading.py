"""The options for reading a table, including the answer scales of --likert."""

import pytest

from pca_cli.errors import UsageError
from pca_cli.settings.likert import normalise_answer, parse_scale, scale_text
from pca_cli.settings.reading import Conventions, ReadSettings, rename_splits


@pytest.mark.parametrize(
    "options", [{"skip_rows": 0}, {"jobs": 1}, {"names": "symbol", "annotations": "genes.csv"}, {"transpose": True}]
)
def test_options_that_are_accepted(options):
    ReadSettings(**options)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"skip_rows": -1}, "0 or more"),
        ({"jobs": 0}, "1 or more"),
        ({"encoding": "klingon"}, "unknown"),
        ({"annotations": "genes.csv"}, "needs names"),
        ({"type": "group"}, "COLS=TYPE"),
        ({"type": "batch=colour"}, "no type 'colour'"),
        ({"rename": "PC1="}, "OLD=NEW"),
        ({"rename": "=Size"}, "OLD=NEW"),
        ({"likert": "Never"}, "two or more answers"),
        ({"likert": "Never,,Often"}, "two or more answers"),
        ({"likert": "Never,Often,NEVER"}, "an answer twice"),
        *(({"delimiter": mark}, "cannot separate cells") for mark in (";;", "x", "§", ".", '"')),
    ],
    ids=str,
)
def test_options_that_are_refused(options, complaint):
    with pytest.raises(UsageError, match=complaint):
        ReadSettings(**options)


@pytest.mark.parametrize(("given", "mark"), [("|", "|"), ("tab", "\t"), ("\\t", "\t"), ("semicolon", ";")])
def test_a_delimiter_is_a_mark_or_its_name(given, mark):
    assert ReadSettings(delimiter=given).delimiter == mark


def test_types_are_given_as_text_or_as_a_dict():
    assert ReadSettings(type="a=b= Time").given_types() == [("a=b", "time")]
    assert ReadSettings(type={"batch": "group"}).given_types() == [("batch", "group")]


def test_a_rename_with_several_equals_signs_is_tried_with_the_longest_old_name_first():
    assert rename_splits("dose=1 = low") == [("dose=1", "low"), ("dose", "1 = low")]


@pytest.mark.parametrize(
    ("given", "scales"),
    [
        ("No, Yes", [("No", "Yes")]),
        (["No,Yes"], [("No", "Yes")]),
        (["No", "Yes"], [("No", "Yes")]),
        (["No,Yes", "Low,High"], [("No", "Yes"), ("Low", "High")]),
        ([["No", "Yes, often"], [1, 2]], [("No", "Yes, often"), ("1", "2")]),
        ([], []),
    ],
    ids=str,
)
def test_scales_are_given_as_text_or_as_lists(given, scales):
    assert ReadSettings(likert=given).scales() == scales


def test_a_scale_is_written_with_quotes_only_where_it_needs_them():
    answers = ("No", "Yes, often", '"Always"')
    assert scale_text(answers) == 'No,"Yes, often","""Always"""'
    assert parse_scale(scale_text(answers)) == answers


def test_answers_match_in_any_case_spacing_or_apostrophe():
    assert normalise_answer(" DON’T  know") == normalise_answer("don't know")


def test_a_models_conventions_are_added_to_the_options_for_new_rows():
    conventions = Conventions(na=("?", "-"), accepted=("nines",), below_limit="half")
    reading = conventions.applied_to(ReadSettings(na=("-", "n/a"), accept=("rows",)))
    assert reading == ReadSettings(na=("?", "-", "n/a"), accept=("nines", "rows"), below_limit="half")
    assert conventions.applied_to(ReadSettings(below_limit="limit")).below_limit == "limit"
