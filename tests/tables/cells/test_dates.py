"""Dates, times and periods, as people and statistical agencies write them."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.dates import DATE_ORDERS, read_times, utc_offset
from pca_cli.tables.cells.numbers import PLAIN, TEXT, NumberFormat
from pca_cli.tables.cells.pandas_cells import PandasCells
from pca_cli.tables.columns.words import are_periods
from tests.helpers import assert_close, correlated, fitted, save

HOUR = 3600e6


def moment(*fields):
    """Return microseconds since 1970."""
    return datetime(*fields, tzinfo=UTC).timestamp() * 1e6


def times_of(*texts, order="day first"):
    return read_times(texts)[order].tolist()


@pytest.mark.parametrize("form", ["2024Q{}", "2024-Q{}", "2024 q{}", "2024:Q{}", "Q{} 2024", "Q{}-2024"])
@pytest.mark.parametrize("order", DATE_ORDERS)
def test_a_quarter_starts_in_january_april_july_or_october(form, order):
    assert times_of(*map(form.format, [1, 2, 3, 4]), order=order) == [moment(2024, m, 1) for m in (1, 4, 7, 10)]


@pytest.mark.parametrize("form", ["2024M{}", "2024m{:02}", "2024-{:02}", "{}/2024", "{:02}-2024"])
def test_a_numbered_month_is_not_a_quarter(form):
    assert times_of(*map(form.format, range(1, 13))) == [moment(2024, month, 1) for month in range(1, 13)]


def test_there_is_no_fifth_quarter_or_thirteenth_month():
    assert np.isnan(times_of("2024Q0", "2024Q5", "2024M13", "13/2024", "2024-13-01")).all()


@pytest.mark.parametrize(("frequency", "months"), [("Q", [1, 4, 7]), ("M", [1, 2, 3])])
def test_the_periods_of_pandas_are_read_alike_as_periods_and_as_text(frequency, months):
    cells = PandasCells.of(pd.period_range("2024-01", periods=3, freq=frequency).array, PLAIN)
    starts = [moment(2024, month, 1) for month in months]
    assert cells.times["day first"].tolist() == starts
    assert times_of(*cells.texts) == starts
    assert cells.utc_offsets is None


def test_differences_follow_the_calendar_from_months_into_quarters():
    # If Q2 and Q3 were February and March, these periods would be out of order.
    periods = ["2024M01", "2024M02", "2024M03", "2024Q2", "2024Q3", "2024M08", "2024Q4", "2025Q1"]
    values = correlated(len(periods), 2)
    model = fitted(save(values, period=periods), diff="period", k=2)
    assert_close(model.explained_variance, np.linalg.eigvalsh(np.cov(np.diff(values, axis=0).T))[::-1], 1e-6)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["2020-Q1", "2020Q2", "2020 Q3"], True),
        (["2020M01", "2020-02", "2020_M3"], True),
        (["1995 [YR1995]", "X1996", "country"], True),
        (["1995", "country"], False),
        (["Q1", "Q2", "Q3"], False),
    ],
)
def test_columns_are_periods_if_over_half_are_named_so(names, expected):
    assert are_periods(names) is expected


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("5-Feb-24", (2024, 2, 5)),
        ("Feb-24", (2024, 2, 1)),
        ("Feb 2024", (2024, 2, 1)),
        ("February 5, 2024", (2024, 2, 5)),
        ("2024/2/5 14:30", (2024, 2, 5, 14, 30)),
        ("31/12/49", (2049, 12, 31)),
        ("31/12/50", (1950, 12, 31)),
        ("2:30 pm", (1970, 1, 1, 14, 30)),
        ("2024-02-05T14:30+02:00", (2024, 2, 5, 12, 30)),
    ],
)
def test_a_time_is_read(text, fields):
    assert times_of(text) == [moment(*fields)]


def test_the_month_may_come_first_with_slashes_but_not_with_points():
    assert times_of("01/02/2024", "01.02.2024") == [moment(2024, 2, 1)] * 2
    assert_close(times_of("01/02/2024", "01.02.2024", order="month first"), [moment(2024, 1, 2), np.nan], 0)


def test_a_word_for_the_present_is_not_a_time():
    assert np.isnan(times_of("now", "today")).all()


def test_many_times_are_read_as_strictly_as_a_few():
    days = pd.date_range("2024-01-01 09:30", periods=300)
    odd_ones = {"Feb-24": moment(2024, 2, 1), "05 Feb 2024 00:00:60": np.nan, "soon": np.nan}
    expected = [day.timestamp() * 1e6 for day in days] + list(odd_ones.values())
    assert_close(times_of(*days.strftime("%d %b %Y %H:%M:%S"), *odd_ones), expected, 0)


@pytest.mark.parametrize(("zone", "hours"), [("Z", 0), (" UTC", 0), ("+02", 2), ("+0545", 5.75), ("-03:30", -3.5)])
def test_the_offset_of_a_time_zone(zone, hours):
    assert utc_offset(f"2024-01-31 09:30{zone}") == hours * HOUR
    cells = TextCells([f"2024-01-31 09:30{zone}", "2024-01-31 09:30"], PLAIN)
    assert cells.utc_offsets.tolist() == [hours * HOUR, 0]


def test_a_cell_that_is_not_a_time_is_either_missing_or_text():
    cells = TextCells(["2024-01-31", "", "#N/A", "unknown", "soon", "2024-01-31"], NumberFormat(na=("unknown",)))
    day = moment(2024, 1, 31)
    assert_close(cells.times["day first"], [day, np.nan, np.nan, np.nan, TEXT, day], 0)
