"""The profile of a column, which is added up block by block and from which its type is decided."""

import numpy as np
import pandas as pd
import pytest

from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.cells.pandas_cells import PandasCells
from pca_cli.tables.columns.profile import MAX_DISTINCT, Histogram, Profile, has_padded_cells
from tests.tables.columns.typed_tables import profile_of


@pytest.mark.parametrize("later", [[], [-1.0, 0], [0.5, 1e6], [MAX_DISTINCT - 1.0], [1e6]])
@pytest.mark.parametrize("size", [3, MAX_DISTINCT])
def test_a_histogram_keeps_the_smallest_values_of_all_its_blocks(size, later):
    earlier = np.arange(size, dtype=float)
    total = Histogram.of(earlier) + Histogram.of(np.array(later))
    expected = pd.Series([*earlier, *later]).value_counts().sort_index().head(MAX_DISTINCT)
    assert total.values.tolist() == expected.index.tolist()
    assert total.counts.tolist() == expected.tolist()


def test_the_profiles_of_blocks_add_up():
    total = profile_of("-7,-2,lost") + profile_of("-5,,spilt")
    assert (total.low, total.high) == (-7, -2)
    assert total.labels == {"lost", "spilt"}
    assert (total.counts.cells, total.counts.numbers, total.counts.texts) == (6, 3, 2)


def test_the_labels_of_a_profile_stop_growing():
    many = profile_of([f"s{i}" for i in range(2 * MAX_DISTINCT)])
    assert len((many + profile_of("more,labels")).labels) == MAX_DISTINCT


@pytest.mark.parametrize(
    ("cells", "is_text", "only_numbers"),
    [
        ("1,2,", False, True),
        ("1,2,lost", False, False),
        ("1,2,<5", False, False),
        ("<5,<2", False, False),
        ("<25,<25,25-34", True, False),
        ("1,lost,spilt", True, False),
        (",", False, False),
    ],
)
def test_whether_a_column_is_text_or_holds_only_numbers(cells, is_text, only_numbers):
    profile = profile_of(cells)
    assert (profile.is_text, profile.holds_only_numbers) == (is_text, only_numbers)


def test_one_plain_number_shows_that_many_suffixes_are_flags():
    cells = [f"{value} d" for value in range(500)]
    assert profile_of(cells).is_text
    assert profile_of([cells[0], "7", *cells]).holds_numbers


def test_numbers_are_noticed_if_they_fill_many_rows_or_are_many_of_the_distinct_cells():
    assert profile_of([f"s{i}" for i in range(300)] + [7] * 300).counts.numbers == 300
    assert profile_of(["none", 1, 2, 3, *["none"] * 1000]).counts.numbers == 3


def test_a_date_that_marks_a_missing_value_is_not_counted():
    dates = pd.array(["2024-01-31", "9999-12-31", "2024-02-01"], "string[pyarrow]")
    assert Profile.of(PandasCells.of(dates, NumberFormat(na=("9999-12-31",)))).counts.texts == 2


@pytest.mark.parametrize(
    ("cells", "expected"), [(["12", "007"], True), (["12", " 007"], True), (["0", "0.5", " 0", "100"], False)]
)
def test_leading_zeros(cells, expected):
    assert has_padded_cells(cells) is expected


@pytest.mark.parametrize(
    ("numbers", "is_counter"),
    [
        (range(1, 11), True),
        (range(1, 10), False),
        (range(1000, 1010), True),
        ([*range(1, 11)] * 2, True),  # it restarts in a second file
        ([*range(20, 30)] * 2, False),
        ([*range(0, 100, 10)] * 2, False),
        ([n for n in range(1, 113) if n % 9], True),  # 100 numbers that span 112
        ([n for n in range(1, 114) if n % 9 and n != 50], False),  # 100 numbers that span 113
    ],
)
def test_a_row_counter_has_ten_numbers_and_skips_few(numbers, is_counter):
    assert profile_of(numbers).is_counter() is is_counter


def test_the_first_rows_of_a_counter_may_be_few_and_skip_numbers_only_if_they_are_shuffled():
    assert profile_of([1, 2, 3]).is_counter(rows_to_come=1000)
    assert profile_of([700, 20, 310, 5]).is_counter(rows_to_come=1000)
    assert not profile_of([5, 20, 310, 700]).is_counter(rows_to_come=1000)
