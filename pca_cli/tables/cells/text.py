"""Cells that have a type, as the text that would stand for them in CSV."""

import datetime
import math
from collections.abc import Iterable, Sequence

_MIDNIGHT = datetime.time()


def as_text(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)


def has_times(values: Iterable[object]) -> bool:
    """Whether any value is a moment other than midnight."""
    return any(isinstance(value, datetime.datetime) and value.time() != _MIDNIGHT for value in values)


def column_as_text(values: Sequence[object], shows_times: bool = False) -> list[str]:
    """Dates are in ISO form. If one has a time of day, they all show theirs."""
    shows_times = shows_times or has_times(values)
    return [_date_as_text(one, shows_times) if isinstance(one, datetime.date) else as_text(one) for one in values]


def _date_as_text(date: datetime.date, shows_time: bool) -> str:
    moment = date if isinstance(date, datetime.datetime) else datetime.datetime.combine(date, _MIDNIGHT)
    text = moment.isoformat(" ")
    return text if shows_time else text.removesuffix(" 00:00:00")
