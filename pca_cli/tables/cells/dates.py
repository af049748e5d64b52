"""Parse dates and times from text, as microseconds since 1970."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.settings.reading import DateOrder

DATE_ORDERS: tuple[DateOrder, ...] = ("day first", "month first")
DAY_OR_MONTH_MESSAGE = "In {column}, {cell} could start with the day or the month. Write dates as 2024-01-31."
MINUTE = 60e6  # Times are microseconds since 1970, which a float holds exactly.
DAY = 24 * 60 * MINUTE

_MAX_TIMES_WITHOUT_FORMAT = 200  # for so few times, detecting a format costs more than it saves

_YEAR_FIRST = re.compile(r"\d{4}[-/]\d\d?([-/]\d\d?([T ].+)?)?|\d{4}\.\d\d?\.\d\d?( .+)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)(?:,?([T ].+))?")
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}"
_MONTH_NAME = re.compile(rf"([A-Za-z]{{3,9}},? )?(\d\d?[- ]?)?{_MONTH}\.?[- ]?(\d\d?,? )?\d{{4}}([T ].+)?")
_SHORT_YEAR = re.compile(rf"(?:(\d\d?)[- ])?({_MONTH})[- ](\d\d)")  # as a spreadsheet shows them: 5-Jan-24, Jan-24
_QUARTER = re.compile(r"(\d{4})[- :]?Q([1-4])|Q([1-4])[- ](\d{4})", re.IGNORECASE)
_MONTH_NUMBER = re.compile(r"(\d{4})M(\d\d?)|(\d\d?)[-/](\d{4})", re.IGNORECASE)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")
_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)\s*$")
_NEGATIVE_OFFSET = re.compile(r":[\d:. ]++-")
_DATE_FORMATS = ("%Y-%m-%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
_CLOCK_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_PIVOT_YEAR = 50  # for two-digit years: 50 is 1950, and 49 is 2049


@lru_cache(4096)  # the same labels recur in every block
def looks_like_a_time(text: str) -> bool:
    return bool(in_standard_form(text, "day first"))


def is_clock_time(text: str) -> bool:
    """Return True if the text is a time of day with no date. Such a time is read as being on 1970-01-01."""
    return bool(_CLOCK.fullmatch(text.strip()))


def may_state_zones(lines: str) -> bool:
    """Return False if none of these times has a time zone. This quick test saves most columns from `utc_offset`."""
    return any(mark in lines for mark in ("Z", "+", "UTC", "GMT")) or bool(_NEGATIVE_OFFSET.search(lines))


def utc_offset(text: str) -> float | None:
    """Return the offset from UTC that a time states, in microseconds, or None if it states no time zone."""
    zone = _ZONE.search(text)
    if not zone:
        return None
    minutes = 60 * int(zone[2] or 0) + int(zone[3] or 0)
    return (-minutes if zone[1] == "-" else minutes) * MINUTE


def read_times(texts: Sequence[str]) -> dict[DateOrder, Vector]:
    """Parse the texts as times in UTC, once with the day first and once with the month first.

    The order matters for dates such as 01/02/2024. Text that is not a time gives NaN.
    """
    in_iso_form = _parse(texts, "ISO8601")
    unparsed = np.flatnonzero(np.isnan(in_iso_form)).tolist()
    times_by_order = dict.fromkeys(DATE_ORDERS, in_iso_form)
    if not unparsed:
        return times_by_order
    parsed: dict[tuple[str, ...], Vector] = {}  # the two orders usually give the same text, so parse it once
    for order in DATE_ORDERS:
        rewritten = tuple(in_standard_form(texts[i], order) for i in unparsed)
        if rewritten not in parsed:
            parsed[rewritten] = in_iso_form.copy()
            parsed[rewritten][unparsed] = _parse_any_format(rewritten)
        times_by_order[order] = parsed[rewritten]
    return times_by_order


def as_microseconds(times: Any) -> Vector:
    """Convert NumPy's datetime64 to microseconds since 1970, with NaN for NaT."""
    return np.where(np.isnat(times), np.nan, times.astype("datetime64[us]").view(np.int64))


def in_standard_form(text: str, order: DateOrder) -> str:
    """Rewrite a time so that pandas can read it in only one way. Return "" if the text has no known format."""
    text = text.strip()
    if _YEAR_FIRST.fullmatch(text) or _MONTH_NAME.fullmatch(text):
        return text
    if match := _YEAR_LAST.fullmatch(text):
        first, separator, second, year, time = match.groups("")
        if order == "day first":
            return f"{_full_year(year)}-{second}-{first}{time}"
        # A date written with points, such as 01.02.2024, always has the day first.
        return "" if separator == "." else f"{_full_year(year)}-{first}-{second}{time}"
    if match := _SHORT_YEAR.fullmatch(text):
        return f"{match[1] or 1} {match[2]} {_full_year(match[3])}"
    if match := _QUARTER.fullmatch(text):
        quarter = int(match[2] or match[3])
        return f"{match[1] or match[4]}-{3 * quarter - 2}-01"
    if match := _MONTH_NUMBER.fullmatch(text):
        return f"{match[1] or match[4]}-{match[2] or match[3]}-01"
    return f"1970-01-01 {text}" if _CLOCK.fullmatch(text) else ""


def _full_year(digits: str) -> str:
    if len(digits) == 4:
        return digits
    return f"{19 if int(digits) >= _PIVOT_YEAR else 20}{digits}"


def _parse_any_format(texts: Sequence[str]) -> Vector:
    """Parse times in bulk with the format of the first, and then the rest as ISO 8601 or one by one.

    When it parses one by one, pandas would take a 13th month for a day, so such cells are left as NaN.
    """
    common_format = _detect_format(next(filter(None, texts), "")) if len(texts) > _MAX_TIMES_WITHOUT_FORMAT else None
    times = np.full(len(texts), np.nan)
    if common_format:
        # Given a format, pandas reads 00:00:60 as 00:01:00. Such cells are left to the stricter parsers below.
        times = _parse(["" if ":6" in text else text for text in texts], common_format)
    for form in ("ISO8601", "mixed"):
        unparsed = [i for i in np.flatnonzero(np.isnan(times)).tolist() if texts[i]]
        unparsed = [i for i in unparsed if form != "mixed" or not _has_bad_month(texts[i])]
        times[unparsed] = _parse([texts[i] for i in unparsed], form)
    return times


def _detect_format(text: str) -> str | None:
    """Return the first of the common strptime formats that fits the text, or None."""
    for date, clock in product(_DATE_FORMATS, _CLOCK_FORMATS):
        with suppress(ValueError):
            datetime.strptime(text, date + clock)
            return date + clock
    return None


def _has_bad_month(text: str) -> bool:
    month = re.match(r"\d{4}\D(\d+)", text)
    return bool(month and int(month[1]) > 12)


def _parse(texts: Sequence[str], form: str) -> Vector:
    import pandas as pd

    array = np.array(texts, dtype=object)
    array[(array == "now") | (array == "today")] = ""  # pandas would read these as the current time
    times = pd.to_datetime(array, format=form, utc=True, errors="coerce")
    return as_microseconds(times.tz_localize(None).to_numpy())
