"""Convert typed values to the text that a CSV file would hold for them."""

import datetime
import math
from collections.abc import Iterable, Sequence

_MIDNIGHT = datetime.time()


def as_text(value: object) -> str:
    """Return the text of a value, with "" for None or NaN, and without the .0 of a whole number."""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)


def has_times(values: Iterable[object]) -> bool:
    """Return True if any value is a datetime other than midnight."""
    return any(isinstance(value, datetime.datetime) and value.time() != _MIDNIGHT for value in values)


def column_as_text(values: Sequence[object], shows_times: bool = False) -> list[str]:
    """Return the text of each value. Dates are in ISO form, and all show a time of day if any of them has one."""
    shows_times = shows_times or has_times(values)
    return [
        _date_as_text(value, shows_times) if isinstance(value, datetime.date) else as_text(value) for value in values
    ]


def _date_as_text(date: datetime.date, shows_time: bool) -> str:
    moment = date if isinstance(date, datetime.datetime) else datetime.datetime.combine(date, _MIDNIGHT)
    text = moment.isoformat(" ")
    return text if shows_time else text.removesuffix(" 00:00:00")
