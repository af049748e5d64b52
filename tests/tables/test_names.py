"""Finding columns by name, position or range, and spelling a selection for a message."""

import pytest

from pca_cli.errors import PcaError
from pca_cli.tables.names import Names, selection_option
from pca_cli.tables.schema import Declared
from tests.tables.columns.typed_tables import FirstRows


def selected(item, names):
    return Names(names).select([item], "--columns")


def test_a_name_that_matches_two_columns_but_for_case_matches_neither():
    assert Names(["ph", "pH"]).find("PH") is None


@pytest.mark.parametrize(("item", "expected"), [(":b", "ab"), ("-2", "ab"), ("c:", "cd"), ("c:b", "bc")])
def test_a_range_may_be_open_at_either_end_or_run_backwards(item, expected):
    assert selected(item, "abcd") == list(expected)


@pytest.mark.parametrize("item", [":", "-", "b:z", "z:b", "0-2", "2-5"])
def test_a_range_needs_ends_that_are_columns(item):
    with pytest.raises(PcaError, match="no column matches"):
        selected(item, "abcd")


def test_a_dash_between_numbers_gives_positions_and_a_colon_gives_names():
    names = ["id", "1", "2", "3"]
    assert selected("1-2", names) == ["id", "1"]
    assert selected("1:2", names) == ["1", "2"]


@pytest.mark.parametrize(
    ("names", "spelling"),
    [
        ("a|b|c|d", "a,b,c,d"),
        ("a|b|c|d|e", "a:e"),
        ("a|b|c|d|e, net", "a,b,c,d,e, net"),  # a range cannot end in a name with a comma
        ("|b", "1,b"),
    ],
)
def test_a_suggested_selection_is_short_and_selects_the_same_columns(names, spelling):
    chosen = names.split("|")
    assert selection_option("exclude", chosen, [*chosen, "other"]) == f"exclude='{spelling}'"
    assert selected(spelling, [*chosen, "other"]) == chosen


def test_only_a_column_of_numbers_is_suggested_as_a_renamed_one():
    table = FirstRows({"": "0,1", "mass": "1,2", "lengths": "a,b", "size": "3,4"})
    with pytest.raises(PcaError, match=r"numbers are: size\..*set='length=size'"):
        table.locate(["mass", "length"])


def test_a_new_column_goes_last_and_a_redefined_one_keeps_its_place():
    schema = FirstRows({"site": "a,b", "mass": "1,2"}).schema
    changed = schema.with_columns({"label": Declared(), "site": Declared()}, numeric=[False, True])
    assert changed.names == ("site", "mass", "label")
    assert changed.numeric.tolist() == [True, True, False]
