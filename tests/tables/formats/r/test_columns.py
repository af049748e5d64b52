"""The columns of R's data frames: their classes, their text encodings, and the matrices nested in them."""

from datetime import UTC, datetime

import numpy as np
import pytest

from tests import r_files as r
from tests.helpers import assert_close
from tests.tables.formats.reading import opened, refusal, texts_of, values_of

NUMBERS = r.reals([1.5, 2.5])
MATRIX = np.array([[1.0, 2], [3, 4]])
SECONDS = [datetime(2024, 7, 1, 8, 30, tzinfo=UTC).timestamp(), np.inf]


def table_with(column, name="c", **options):
    return opened(r.save_rds(r.frame(["a", name], [NUMBERS, column], 2)), **options)


def of_class(name, make, values, **attributes):
    return make(values, class_=r.strings(name), **attributes)


def integer64(values):
    return of_class("integer64", r.reals, np.array(values).view(np.float64))


def compact(form, state, attributes=r.NULL):
    """A vector in one of R's ALTREP forms, which store a rule for the values."""
    return r.ints(238, 2, 1) + r.chars(form) + r.NULL + state + attributes


def pair(first, rest):
    return r.ints(2) + first + rest


def as_character(numbers, attributes=r.NULL):
    return compact("deferred_string", pair(numbers, r.integers([0])), attributes)


def encoded(stored, flag):
    return r.item(16, r.ints(2) + 2 * (r.ints(9 | flag << 12, len(stored)) + stored))


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        pytest.param(r.integers([7, r.NA_INTEGER]), ["7", ""], id="integer"),
        pytest.param(r.logicals([1, r.NA_INTEGER]), ["True", ""], id="logical"),
        pytest.param(r.strings("u", None), ["u", ""], id="character"),
        pytest.param(integer64([2**60 + 1, -(2**63)]), [str(2**60 + 1), ""], id="integer64"),
        pytest.param(
            of_class("factor", r.integers, [2, r.NA_INTEGER], levels=r.strings(*"uv")), ["v", ""], id="factor"
        ),
        pytest.param(of_class("Date", r.integers, [31, -1]), ["1970-02-01", "1969-12-31"], id="Date"),
        pytest.param(of_class("yearmon", r.reals, [2024, 2024 + 1 / 12]), ["2024-01-01", "2024-02-01"], id="yearmon"),
        pytest.param(r.listed(r.reals([1.5, r.NA_REAL, 2]), r.NULL), ["1.5, 2", ""], id="list"),
        pytest.param(r.listed(r.strings("u"), r.strings("v"), dim=r.integers([2, 1])), ["u", "v"], id="list matrix"),
        pytest.param(as_character(r.reals([1.5, 20])), ["1.5", "20"], id="as.character"),
        pytest.param(compact("compact_realseq", r.reals([2, 3e9, -1])), ["3000000000", "2999999999"], id="sequence"),
        pytest.param(
            compact("wrap_real", pair(r.reals([0, 1]), r.NULL), r.pairs(**{"class": r.strings("Date")})),
            ["1970-01-01", "1970-01-02"],
            id="sorted dates",
        ),
    ],
)
def test_each_class_of_vector_is_read(column, expected):
    assert texts_of(table_with(column), "c") == expected


@pytest.mark.parametrize("column", [r.integers([5, 6]), r.sequence(2, 5, 1)], ids=["stored", "sequence"])
def test_integers_stay_whole(column):
    assert str(table_with(column).schema["c"].stored_type) == "int32"


def test_a_vector_that_only_its_own_package_can_expand_is_refused():
    assert "version = 2" in refusal(r.save_rds(r.frame("c", [compact("vroom_dbl", r.NULL)], 2)))


@pytest.mark.parametrize(
    ("zone", "shown"),
    [("UTC", "08:30:00"), ("", "08:30:00"), ("Mars/Olympus", "08:30:00"), ("Asia/Tokyo", "17:30:00+09:00")],
)
def test_a_time_is_shown_in_its_zone_if_that_is_known(zone, shown):
    column = of_class("POSIXct", r.reals, SECONDS, tzone=r.strings(zone))
    assert texts_of(table_with(column), "c") == [f"2024-07-01 {shown}", ""]


@pytest.mark.parametrize(("zone", "offsets"), [("UTC", ["", ""]), ("America/New_York", ["-04:00", "-05:00"])])
def test_the_hour_that_repeats_in_autumn_is_told_apart_by_daylight_saving(zone, offsets):
    fields = {"sec": 15, "min": 30, "hour": 1, "mday": 3, "mon": 10, "year": 124, "wday": 0, "yday": 307}
    members = [*(r.integers([value] * 2) for value in fields.values()), r.integers([1, 0])]
    column = r.listed(*members, class_=r.strings("POSIXlt"), tzone=r.strings(zone))
    assert texts_of(table_with(column), "c") == [f"2024-11-03 01:30:15{offset}" for offset in offsets]


@pytest.mark.parametrize(
    ("stored", "flag", "text"),
    [
        ("é".encode(), 8, "é"),
        ("é".encode(), 4, "Ã©"),
        ("ж".encode("cp1251"), 0, "ж"),
    ],
    ids=["marked as UTF-8", "marked as Latin-1", "unmarked"],
)
def test_the_given_encoding_applies_only_to_unmarked_text(stored, flag, text):
    assert texts_of(table_with(encoded(stored, flag), encoding="cp1251"), "c") == [text] * 2


def test_a_labelled_column_keeps_its_labels_and_its_missing_codes():
    labels = r.reals([1, 2], names=r.strings("yes", "refused"))
    column = of_class("haven_labelled", r.reals, [1, 2], labels=labels, label=r.strings("Agrees"))
    assert table_with(column).schema["c"].label == "Agrees"
    assert texts_of(table_with(column), "c") == ["yes", "refused"]
    assert texts_of(table_with(column, na="refused"), "c") == ["yes", ""]
    for codes in {"na_values": r.reals([9])}, {"na_range": r.reals([8, 10])}:
        attributes = r.pairs(**{"class": r.strings("haven_labelled")}, **codes)
        assert texts_of(table_with(compact("wrap_real", pair(r.reals([1, 9]), r.NULL), attributes)), "c") == ["1", ""]


@pytest.mark.parametrize(
    ("column", "names"),
    [
        (r.reals(MATRIX), ["c.1", "c.2"]),
        (r.reals(MATRIX, dimnames=r.listed(r.NULL, r.strings("u", None))), ["c.u", "c.NA"]),
        (r.reals(MATRIX.reshape(2, 1, 2), dimnames=r.listed(r.NULL, r.strings("u"), r.NULL)), ["c.1", "c.2"]),
        (r.frame("uv", [r.reals(column) for column in MATRIX.T], 2), ["c.u", "c.v"]),
        (integer64(MATRIX.astype(np.int64)), ["c.1", "c.2"]),
    ],
    ids=["matrix", "named matrix", "array", "data frame", "integer64 matrix"],
)
def test_a_column_that_is_a_table_becomes_several_columns(column, names):
    table = table_with(column)
    assert table.names == ("a", *names)
    assert_close(values_of(table, *names), MATRIX)


def test_a_column_without_a_name_is_named_by_its_position():
    assert table_with(NUMBERS, name=None).names == ("a", "x2")


@pytest.mark.parametrize(
    ("attributes", "labels"),
    [
        ({}, None),
        ({"row_names": r.integers([1, 2])}, None),
        ({"row_names": r.integers([2, 7])}, ["2", "7"]),
        ({"row_names": r.strings("u", "v")}, ["u", "v"]),
    ],
    ids=["absent", "counting", "left by a subset", "words"],
)
def test_row_names_are_kept_unless_they_only_count_the_rows(attributes, labels):
    table = opened(r.save_rds(r.listed(NUMBERS, names=r.strings("a"), class_=r.strings("data.frame"), **attributes)))
    assert (texts_of(table, "") if "" in table.names else None) == labels
