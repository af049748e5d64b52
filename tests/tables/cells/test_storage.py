"""Cells give the same text, numbers and times, whether lists, NumPy, pandas or Arrow store them."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pca_cli.tables.cells import arrow_text
from pca_cli.tables.cells.cells import FloatCells, TextCells
from pca_cli.tables.cells.numbers import PLAIN, TEXT
from pca_cli.tables.cells.pandas_cells import PandasCells
from pca_cli.tables.cells.text import column_as_text

HOUR = 3600e6
ARROW_STRINGS = "string[pyarrow]"


def typed(values, dtype=None, **options):
    return PandasCells.of(pd.Series(values, dtype=dtype).array, PLAIN, **options)


def test_rows_are_taken_by_mask_by_position_or_by_slice():
    cells = TextCells(["a", "b", "c"], PLAIN)
    assert cells.take(np.array([False, True, True])).texts == ["b", "c"]
    assert cells.take(np.array([2, 0, 0])).texts == ["c", "a", "a"]
    assert cells.take(slice(2)).texts == ["a", "b"]


def test_pieces_of_one_type_are_joined_in_that_type():
    joined = typed([1, 2]).followed_by([typed([3])])
    assert joined.storage == "numbers"
    assert joined.texts == ["1", "2", "3"]


def test_pieces_of_different_types_are_joined_without_rounding_either():
    long_id = 2**53 + 1
    assert typed([long_id]).followed_by([typed([0.5])]).texts == [str(long_id), "0.5"]
    assert FloatCells(np.array([0.5]), PLAIN).followed_by([TextCells(["007"], PLAIN)]).texts == ["0.5", "007"]


@pytest.mark.parametrize(
    ("letters", "expected"), [("abcdef", "abc"), ("aabcde", "abc"), ("aaaabb", "ab"), ("ab", "ab"), ("aab", "ab")]
)
def test_the_first_three_distinct_cells(letters, expected):
    assert TextCells(list(letters), PLAIN).first_distinct(3) == list(expected)


def test_ids_are_mostly_distinct_and_groups_are_not():
    assert TextCells(["s1", "s2", "s3", "s3"], PLAIN).is_mostly_distinct
    assert not TextCells(["wt", "ko", "wt", "wt", "ko"], PLAIN).is_mostly_distinct


def test_only_whole_numbers_are_kept_exact():
    cells = TextCells([str(-(2**53) - 1), "1e17", "lost", "9" * 400], PLAIN)
    assert cells.exact_numbers.tolist() == [-(2**53) - 1, 1e17, TEXT, -np.inf]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_float_is_shown_with_the_digits_of_its_own_precision(dtype):
    values = np.array([0.1, 1 / 3], dtype)
    for cells in (FloatCells(values, PLAIN), typed(values)):
        assert cells.is_single == (dtype is np.float32)
        assert cells.texts == [str(value) for value in values]


@pytest.mark.parametrize(
    ("values", "dtype"),
    [([7, 2**53 + 1], "int64"), ([7, None], "Int64"), ([True, False], "bool"), (["b", "a"], "category")],
)
def test_a_missing_value_can_be_added_to_any_type(values, dtype):
    cells = typed(values, dtype)
    longer = cells.with_missing_at_end()
    assert longer.texts == [*cells.texts, ""]
    assert longer.stored_type.kind == cells.stored_type.kind
    assert (longer.stored_type == "category") == (dtype == "category")


def test_python_booleans_and_dates_get_their_own_types():
    assert typed([True, None, False], object).storage == "truths"
    assert typed([date(2024, 1, 31), None], object).storage == "times"
    assert typed([True, "maybe"], object).storage == "text"


@pytest.mark.parametrize(("codes", "dtype"), [([1.0, 2.0, 9.0], "float64"), (["1", "2", "9"], ARROW_STRINGS)])
def test_value_labels_are_shown_instead_of_their_codes(codes, dtype):
    assert typed(codes, dtype, value_labels={"1": "Low", "2": "High"}).texts == ["Low", "High", "9"]


@pytest.mark.parametrize(
    "texts",
    [
        ["2024-01-30", "2024-01-31"],
        ["2024-01-30 00:00:00", "2024-01-31 09:30:00"],
        ["2024-01-30 00:00:00.250000", "2024-01-31 09:30:00.500000"],
    ],
)
def test_times_are_shown_with_as_much_detail_as_their_column_has(texts):
    assert typed(pd.to_datetime(texts)).texts == texts
    assert column_as_text(list(map(datetime.fromisoformat, texts))) == texts


def test_midnight_is_written_out_if_rows_that_were_left_behind_have_a_time():
    times = pd.to_datetime(["2024-01-30 00:00", "2024-01-31 09:30"])
    assert typed(times).take(slice(1)).texts == ["2024-01-30 00:00:00"]
    assert column_as_text([date(2024, 1, 30)], shows_times=True) == ["2024-01-30 00:00:00"]


def test_stored_times_have_offsets_only_if_they_have_a_zone():
    winter_and_summer = pd.to_datetime(["2024-01-15 12:00", "2024-07-15 12:00"])
    assert typed(winter_and_summer).utc_offsets is None
    assert typed(winter_and_summer.tz_localize("Europe/Paris")).utc_offsets.tolist() == [HOUR, 2 * HOUR]


def test_arrow_parses_a_column_of_iso_times_in_one_step():
    cells = typed(["1970-01-01T01:00", "1970-01-02"], ARROW_STRINGS)
    assert cells.iso_times.tolist() == [HOUR, 24 * HOUR]


@pytest.mark.parametrize("texts", [[], ["2024-01-31", None], ["2024-01-31", "soon"], ["2024-01-31T09:30Z"]])
def test_arrow_leaves_any_other_column_to_the_general_parser(texts):
    assert arrow_text.iso_times(pa.array(texts, pa.string())) is None
