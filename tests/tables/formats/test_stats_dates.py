"""The dates of Stata, SPSS and SAS, which are counts of some unit from some epoch."""

from datetime import datetime, time

import numpy as np
import pytest

from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats.stats_dates import date_format

MOMENT = datetime(2010, 1, 20, 9, 15, 22)
DAY = datetime(2010, 1, 20)
SINCE_1960 = MOMENT - datetime(1960, 1, 1)
SINCE_1582 = MOMENT - datetime(1582, 10, 14)
SINCE_MIDNIGHT = MOMENT - DAY


def read(package, display_format, *counts):
    dates = date_format(package, display_format).read(np.array(counts, dtype=float))
    return None if dates is None else dates.tolist()


@pytest.mark.parametrize(
    ("display_format", "first_three"),
    [
        ("%td", ["1960-01-01", "1960-01-02", "1960-01-03"]),
        ("%tw", ["1960-01-01", "1960-01-08", "1960-01-15"]),
        ("%tm", ["1960-01-01", "1960-02-01", "1960-03-01"]),
        ("%tq", ["1960-01-01", "1960-04-01", "1960-07-01"]),
        ("%th", ["1960-01-01", "1960-07-01", "1961-01-01"]),
    ],
)
def test_the_same_stata_numbers_are_days_weeks_months_quarters_or_half_years(display_format, first_three):
    assert read("Stata", display_format, 0, 1, 2) == list(map(datetime.fromisoformat, first_three))


@pytest.mark.parametrize(
    ("display_format", "count", "start"),
    [
        ("%tw", 50 * 52 + 1, "2010-01-08"),  # every year has 52 weeks, and the last one is longer
        ("%tw", -1, "1959-12-24"),
        ("%tmMon_CCYY", 50 * 12 + 2, "2010-03-01"),
        ("%-tq", 50 * 4 + 2, "2010-07-01"),
        ("%tq", -0.5, "1959-10-01"),
        ("%th", 50 * 2 + 1, "2010-07-01"),
    ],
)
def test_a_stata_period_is_read_as_its_first_day(display_format, count, start):
    assert read("Stata", display_format, count) == [datetime.fromisoformat(start)]


@pytest.mark.parametrize(
    ("package", "display_formats", "count", "expected"),
    [
        ("Stata", "%td %d %tdDD/NN/CCYY", SINCE_1960.days, DAY),
        ("Stata", "%tc %tcDDmonCCYY_HH:MM", 1000 * SINCE_1960.total_seconds(), MOMENT),
        ("Stata", "%tcHH:MM %tcHH:MM:SS", 1000 * SINCE_MIDNIGHT.seconds, MOMENT.time()),
        # Unlike Stata, SPSS and SAS store a month or a quarter in the same unit as a day.
        ("SPSS", "DATE11 ADATE10 EDATE8 SDATE10 JDATE7 MOYR8 QYR8 WKYR10", SINCE_1582.total_seconds(), DAY),
        ("SPSS", "DATETIME23.2 YMDHMS19", SINCE_1582.total_seconds(), MOMENT),
        ("SPSS", "TIME8 MTIME5 DTIME11", SINCE_MIDNIGHT.seconds, MOMENT.time()),
        ("SAS", "DATE9. yymmdd10. MONYY7. YYQ6. QTR1. YEAR4. E8601DA10.", SINCE_1960.days, DAY),
        ("SAS transport", "DATE9 MMDDYYS10", SINCE_1960.days, DAY),
        ("SAS", "DATETIME20. DTDATE9. DTYYQC6. E8601DT19.", SINCE_1960.total_seconds(), MOMENT),
        ("SAS", "TIME8. HHMM5. E8601TM8.", SINCE_MIDNIGHT.seconds, MOMENT.time()),
    ],
)
def test_each_package_counts_from_its_own_epoch(package, display_formats, count, expected):
    for display_format in display_formats.split():
        assert read(package, display_format, count, np.nan) == [expected, None], display_format


@pytest.mark.parametrize(
    ("package", "display_format", "meaning"),
    [
        ("Stata", "%ty", Role.YEAR),
        ("Stata", "%tbcalendar", Role.ID),
        ("SPSS", "WKDAY3", Role.ID),
        ("SPSS", "MONTH9", Role.ID),
        ("Stata", "%9.0g", None),
        ("SPSS", "F8.2", None),
        ("SAS", "BEST12.", None),
        ("SAS", "", None),
    ],
)
def test_other_formats_keep_their_numbers(package, display_format, meaning):
    assert date_format(package, display_format) is meaning


def test_dates_run_from_the_year_1_to_the_year_9999():
    limits = [datetime(1, 1, 1), datetime(9999, 12, 31)]
    first, last = ((limit - datetime(1960, 1, 1)).days for limit in limits)
    assert read("Stata", "%td", first, last) == limits
    assert read("Stata", "%td", first - 1) is None
    assert read("Stata", "%td", last + 1) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("display_format", ["%tc", "%td", "%tw", "%tq"])
def test_a_huge_number_does_not_wrap_round_to_a_date(display_format):
    for count in 2.0**48, 2.0**62, -1e300:
        assert read("Stata", display_format, count) is None


def test_a_duration_is_a_time_of_day_only_within_one_day():
    assert read("SPSS", "TIME8", 0, 86_399.5) == [time(0), time(23, 59, 59, 500_000)]
    assert read("SPSS", "TIME8", 0, 86_400) is None
    assert read("SPSS", "TIME8", 0, -1) is None
