"""Text that holds dates."""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.core.steps.levels import level_of
from pca_cli.errors import PcaError
from pca_cli.wording import quoted

_YEAR_FIRST = re.compile(r"\d{4}[-/]\d\d?([-/]\d\d?([T ].+)?)?")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)([T ].+)?")
_MONTH_NAME = re.compile(r"(\d\d?[- ])?[A-Za-z]{3,9}\.?[- ](\d\d?,? )?\d{4}([T ].+)?")


def days(cells: Sequence[str], column: str) -> Vector | None:
    """Since 1970, with NaN for a blank; None unless the cells are dates. 01/02/2024 must be settled by the others."""
    import pandas as pd

    texts = [level_of(cell) for cell in cells]
    kinds = list(dict.fromkeys(filter(None, texts)))
    form = next((form for form in (_YEAR_FIRST, _YEAR_LAST, _MONTH_NAME) if all(map(form.fullmatch, kinds))), None)
    if form is None or not kinds:
        return None
    day_first = False
    if form is _YEAR_LAST:
        firsts, seconds = np.array([re.split(r"\D", text)[:2] for text in kinds], dtype=int).T
        day_first = bool(firsts.max() > 12 or "." in kinds[0][:3])
        if day_first and seconds.max() > 12:
            return None
        if not day_first and seconds.max() <= 12 and (firsts != seconds).any():
            raise PcaError(
                f"In column {quoted(column)}, {quoted(kinds[-1])} could start with the day or the month. "
                "Write dates as 2024-01-31."
            )
    times = pd.to_datetime(kinds, format="mixed", dayfirst=day_first, utc=True, errors="coerce")
    if times.hasnans:
        return None
    day_of = dict(zip(kinds, (times - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), strict=True))
    return np.array([day_of.get(text or "", np.nan) for text in texts])
