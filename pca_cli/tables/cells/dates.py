"""Text that holds dates or times."""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.core.steps.levels import level_of
from pca_cli.errors import PcaError
from pca_cli.wording import quoted

DAY_OR_MONTH = "In column {column}, {cell} could start with the day or the month. Write dates as 2024-01-31."

_YEAR_FIRST = re.compile(r"\d{4}[-/]\d\d?([-/]\d\d?([T ].+)?)?|\d{4}\.\d\d?\.\d\d?( .+)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)(?:,?([T ].+))?")
_MONTH_NAME = re.compile(r"([A-Za-z]{3,9},? )?(\d\d?[- ]?)?[A-Za-z]{3,9}\.?[- ]?(\d\d?,? )?\d{4}([T ].+)?")
_SHORT_YEAR = re.compile(r"(\d\d?[- ])?([A-Za-z]{3,9})[- ](\d\d)")  # as a spreadsheet shows them: 5-Jan-24, Jan-24
_QUARTER = re.compile(r"(\d{4})[- :]?Q([1-4])|Q([1-4])[- ](\d{4})", re.IGNORECASE)
_MONTH_NUMBER = re.compile(r"(\d{4})M(\d\d?)|(\d\d?)[-/](\d{4})", re.IGNORECASE)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")
_FIRST_YEAR_OF_CENTURY = 50  # 50 is 1950, and 49 is 2049


def days(cells: Sequence[str], column: str) -> Vector | None:
    """Since 1970, with NaN for a blank; None unless the cells are dates. 01/02/2024 must be settled by the others."""
    texts = [level_of(cell) or "" for cell in cells]
    kinds = list(dict.fromkeys(filter(None, texts)))
    readings = [times for times in date_readings(kinds).values() if np.isfinite(times).all()] if kinds else []
    if not readings:
        return None
    if not np.array_equal(readings[0], readings[-1]):
        raise PcaError(DAY_OR_MONTH.format(column=quoted(column), cell=quoted(kinds[-1])))
    day_of = dict(zip(kinds, readings[0].tolist(), strict=True))
    return np.array([day_of.get(text, np.nan) for text in texts])


def date_readings(cells: Sequence[str]) -> dict[str, Vector]:
    """Days since 1970, in each way that cells like the first can be meant. NaN for a cell that is not so."""
    first = cells[0].strip()
    if _YEAR_FIRST.fullmatch(first):
        return {"date": _parsed(cells, _YEAR_FIRST)}
    if _MONTH_NAME.fullmatch(first):
        return {"date": _parsed(cells, _MONTH_NAME)}
    if _YEAR_LAST.fullmatch(first):
        parts = [_YEAR_LAST.fullmatch(cell.strip()) for cell in cells]
        day_first = [_year_first(match, is_month_first=False) for match in parts]
        month_first = [_year_first(match, is_month_first=True) for match in parts]
        return {"day first": _parsed(day_first, _YEAR_FIRST), "month first": _parsed(month_first, _YEAR_FIRST)}
    for pattern in (_SHORT_YEAR, _QUARTER, _MONTH_NUMBER, _CLOCK):
        if pattern.fullmatch(first):
            matches = (pattern.fullmatch(cell.strip()) for cell in cells)
            return {"date": _parsed([_in_full(match) if match else "" for match in matches], re.compile(".+"))}
    return {}


def _year_first(match: re.Match[str] | None, is_month_first: bool) -> str:
    """Blank for a cell that cannot be meant so."""
    if match is None:
        return ""
    first, separator, second, year, time = match.group(1, 2, 3, 4, 5)
    if is_month_first and separator == ".":  # only those who put the day first write points
        return ""
    month_and_day = f"{first}-{second}" if is_month_first else f"{second}-{first}"
    return f"{_year(year)}-{month_and_day}{time or ''}"


def _in_full(match: re.Match[str]) -> str:
    if match.re is _SHORT_YEAR:
        return f"{(match[1] or '1').strip('- ')} {match[2]} {_year(match[3])}"
    if match.re is _CLOCK:
        return f"1970-01-01 {match[0]}"
    number = int(match[2] or match[3])
    return f"{match[1] or match[4]}-{3 * number - 2 if match.re is _QUARTER else number}-01"


def _year(digits: str) -> str:
    if len(digits) == 4:
        return digits
    return f"{19 if int(digits) >= _FIRST_YEAR_OF_CENTURY else 20}{digits}"


def _parsed(cells: Sequence[str], form: re.Pattern[str]) -> Vector:
    """ISO's forms are read at once. pandas takes the others one by one, and would take a 13th month for a day."""
    import pandas as pd

    def as_days(texts: Sequence[str], how: str) -> Vector:
        times = pd.to_datetime(np.array(texts, dtype=object), format=how, utc=True, errors="coerce")
        return np.array((times - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1), dtype=np.float64)

    result = as_days(cells, "ISO8601")
    others = [i for i in np.flatnonzero(np.isnan(result)).tolist() if _may_be_a_date(cells[i].strip(), form)]
    result[others] = as_days([cells[i].strip() for i in others], "mixed")
    return result


def _may_be_a_date(text: str, form: re.Pattern[str]) -> bool:
    month = re.match(r"\d{4}\D(\d+)", text)
    return bool(form.fullmatch(text)) and not (month and int(month[1]) > 12)
