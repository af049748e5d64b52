"""Reading dates and times from text."""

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
DAY_OR_MONTH = "In {column}, {cell} could start with the day or the month. Write dates as 2024-01-31."
MINUTE = 60e6  # Times are microseconds since 1970, which a float holds exactly.
DAY = 24 * 60 * MINUTE

FEW_TIMES = 200  # for which finding their form would take longer than reading them one by one

_YEAR_FIRST = re.compile(r"\d{4}[-/]\d\d?([-/]\d\d?([T ].+)?)?|\d{4}\.\d\d?\.\d\d?( .+)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)(?:,?([T ].+))?")
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}"
_MONTH_NAME = re.compile(rf"([A-Za-z]{{3,9}},? )?(\d\d?[- ]?)?{_MONTH}\.?[- ]?(\d\d?,? )?\d{{4}}([T ].+)?")
_SHORT_YEAR = re.compile(rf"(?:(\d\d?)[- ])?({_MONTH})[- ](\d\d)")  # as a spreadsheet shows them: 5-Jan-24, Jan-24
_QUARTER = re.compile(r"(\d{4})[- :]?Q([1-4])|Q([1-4])[- ](\d{4})", re.IGNORECASE)
_MONTH_NUMBER = re.compile(r"(\d{4})M(\d\d?)|(\d\d?)[-/](\d{4})", re.IGNORECASE)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")
_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)\s*$")
_WESTERN_ZONE = re.compile(r":[\d:. ]++-")
_DATE_FORMS = ("%Y-%m-%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
_CLOCK_FORMS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_FIRST_YEAR_OF_CENTURY = 50  # 50 is 1950, and 49 is 2049


@lru_cache(4096)  # each block has the same labels
def looks_like_a_time(text: str) -> bool:
    return bool(in_standard_form(text, "day first"))


def is_clock_time(text: str) -> bool:
    """Whether the text is a time of day with no date. Such a time is read as being on 1970-01-01."""
    return bool(_CLOCK.fullmatch(text.strip()))


def may_state_zones(lines: str) -> bool:
    """A quick test of many times at once, which spares most columns `utc_offset`."""
    return any(mark in lines for mark in ("Z", "+", "UTC", "GMT")) or bool(_WESTERN_ZONE.search(lines))


def utc_offset(text: str) -> float | None:
    """The offset from UTC that a time states, in microseconds."""
    zone = _ZONE.search(text)
    if not zone:
        return None
    minutes = 60 * int(zone[2] or 0) + int(zone[3] or 0)
    return (-minutes if zone[1] == "-" else minutes) * MINUTE


def read_times(texts: Sequence[str]) -> dict[DateOrder, Vector]:
    """The times in UTC under each reading of dates such as 01/02/2024, with NaN for text that is no time."""
    in_iso_form = _parsed(texts, "ISO8601")
    others = np.flatnonzero(np.isnan(in_iso_form)).tolist()
    readings = dict.fromkeys(DATE_ORDERS, in_iso_form)
    if not others:
        return readings
    parsed: dict[tuple[str, ...], Vector] = {}  # the two readings are mostly the same
    for order in DATE_ORDERS:
        rewritten = tuple(in_standard_form(texts[i], order) for i in others)
        if rewritten not in parsed:
            parsed[rewritten] = in_iso_form.copy()
            parsed[rewritten][others] = _parsed_in_any_form(rewritten)
        readings[order] = parsed[rewritten]
    return readings


def as_microseconds(times: Any) -> Vector:
    """From NumPy's datetime64, with NaN for NaT."""
    return np.where(np.isnat(times), np.nan, times.astype("datetime64[us]").view(np.int64))


def in_standard_form(text: str, order: DateOrder) -> str:
    """The time in a form that pandas reads in only one way, or blank if the text has no known form."""
    text = text.strip()
    if _YEAR_FIRST.fullmatch(text) or _MONTH_NAME.fullmatch(text):
        return text
    if match := _YEAR_LAST.fullmatch(text):
        first, separator, second, year, time = match.groups("")
        if order == "day first":
            return f"{_full_year(year)}-{second}-{first}{time}"
        # Only those who put the day first write points.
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
    return f"{19 if int(digits) >= _FIRST_YEAR_OF_CENTURY else 20}{digits}"


def _parsed_in_any_form(texts: Sequence[str]) -> Vector:
    """pandas reads a known form in bulk. It takes the others one by one, and would take a 13th month for a day."""
    common = _form_of(next(filter(None, texts), "")) if len(texts) > FEW_TIMES else None
    times = np.full(len(texts), np.nan)
    if common:
        # Given a format, pandas reads 00:00:60 as 00:01:00. Such cells are left to the stricter parsers below.
        times = _parsed(["" if ":6" in text else text for text in texts], common)
    for form in ("ISO8601", "mixed"):
        others = [i for i in np.flatnonzero(np.isnan(times)).tolist() if texts[i]]
        others = [i for i in others if form != "mixed" or not _has_bad_month(texts[i])]
        times[others] = _parsed([texts[i] for i in others], form)
    return times


def _form_of(text: str) -> str | None:
    """The first of the common forms that fits."""
    for date, clock in product(_DATE_FORMS, _CLOCK_FORMS):
        with suppress(ValueError):
            datetime.strptime(text, date + clock)
            return date + clock
    return None


def _has_bad_month(text: str) -> bool:
    month = re.match(r"\d{4}\D(\d+)", text)
    return bool(month and int(month[1]) > 12)


def _parsed(texts: Sequence[str], form: str) -> Vector:
    import pandas as pd

    array = np.array(texts, dtype=object)
    array[(array == "now") | (array == "today")] = ""  # pandas would ask the clock
    times = pd.to_datetime(array, format=form, utc=True, errors="coerce")
    return as_microseconds(times.tz_localize(None).to_numpy())
