"""Conversion of SPSS, Stata and SAS dates and times, which are stored as plain numbers with a display format.

pyreadstat converts only some of the formats, and assumes the wrong unit for others, so all are converted here.
"""

import re
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Vector
from pca_cli.tables.columns.column import Role
from pca_cli.values import Value

_SECONDS_PER_DAY = 86_400
_FIRST_DAY, _LAST_DAY = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")
_MAX_SECONDS = 1e12  # a value further from the epoch cannot be a date, and could overflow


class DateEncoding(Value):
    """How to turn stored numbers into dates: an epoch, and a unit given as seconds, months or Stata weeks."""

    epoch: str
    seconds: float = 0  # per unit
    months: int = 0  # per unit
    has_stata_weeks: bool = False  # Stata gives every year exactly 52 weeks
    shows: Literal["date", "time", "both"] = "date"

    def read(self, counts: Vector) -> NDArray[Any] | None:
        """Convert counts of units to dates or times of day.

        Return None if a date is outside the years 1 to 9999, or if a time of day is outside the first day.
        """
        timestamps = self._timestamps(counts)
        if timestamps is None or self.shows == "both":
            return timestamps
        days = timestamps.astype("datetime64[D]")
        if self.shows == "date":
            return days.astype(timestamps.dtype)
        if (days[~np.isnat(days)] != np.datetime64(self.epoch)).any():
            return None
        return np.array([timestamp and timestamp.time() for timestamp in timestamps.tolist()], dtype=object)

    def _timestamps(self, counts: Vector) -> NDArray[Any] | None:
        """Return the start of each period, or None if any is outside the years 1 to 9999."""
        is_missing = np.isnan(counts)
        counts = np.where(is_missing, 0, counts)
        if (np.abs(counts) > _MAX_SECONDS / (self.seconds or _SECONDS_PER_DAY)).any():
            return None
        whole = np.floor(counts).astype(np.int64)
        if self.has_stata_weeks:
            years, weeks = np.divmod(whole, 52)
            dates = (np.datetime64(self.epoch, "Y") + years).astype("datetime64[D]") + 7 * weeks
        elif self.months:
            dates = np.datetime64(self.epoch, "M") + self.months * whole
        else:
            dates = np.datetime64(self.epoch, "ms") + np.round(counts * self.seconds * 1000).astype(np.int64)
        days = dates.astype("datetime64[D]")
        if ((days < _FIRST_DAY) | (days > _LAST_DAY)).any():
            return None
        return np.where(is_missing, np.datetime64("NaT"), dates.astype("datetime64[us]"))


_DAYS_SINCE_1960 = DateEncoding("1960-01-01", seconds=_SECONDS_PER_DAY)
_SECONDS_SINCE_1960 = DateEncoding("1960-01-01", seconds=1, shows="both")
_TIME_OF_DAY = DateEncoding("1960-01-01", seconds=1, shows="time")

# These tables map patterns of display formats to their meaning.
# A Role marks a format whose numbers are not converted, such as years or weekdays.
_STATA: dict[str, DateEncoding | Role] = {
    r"%-?t[cC]HH:MM(:SS)?": DateEncoding("1960-01-01", seconds=0.001, shows="time"),
    r"%-?t[cC].*": DateEncoding("1960-01-01", seconds=0.001, shows="both"),
    r"%-?t?d.*": _DAYS_SINCE_1960,
    r"%-?tw.*": DateEncoding("1960", has_stata_weeks=True),
    r"%-?tm.*": DateEncoding("1960-01", months=1),
    r"%-?tq.*": DateEncoding("1960-01", months=3),
    r"%-?th.*": DateEncoding("1960-01", months=6),
    r"%-?ty.*": Role.YEAR,
    r"%-?t[bg].*": Role.ID,
}
_SPSS: dict[str, DateEncoding | Role] = {
    r"[AEJS]?DATE|MOYR|QYR|WKYR": DateEncoding("1582-10-14", seconds=1),
    r"DATETIME|YMDHMS": DateEncoding("1582-10-14", seconds=1, shows="both"),
    r"[DM]?TIME": _TIME_OF_DAY,
    r"WKDAY|MONTH": Role.ID,
}
_SAS: dict[str, DateEncoding | Role] = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)"
    r"|([BE]|IS)8601(D[NTXZ]|LX)|NLDATM\w*|EURDFDT": _SECONDS_SINCE_1960,
    r"DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|WEEK(DATE|DATX|DAY|[UVW])"
    r"|WORDDAT[EX]|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYWEEK[UVW]|([BE]|IS)8601DA|NLDATE\w*"
    r"|EURDF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|MINGUO|NENGO|HDATE|HEBDATE": _DAYS_SINCE_1960,
    r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|([BE]|IS)8601(T[MXZ]|LZ)|NLTIM\w+": _TIME_OF_DAY,
}


def date_format(package: str, display_format: str) -> DateEncoding | Role | None:
    """Return how to read a numeric column with this display format, or None if it is not a date or time format."""
    formats = {"Stata": _STATA, "SPSS": _SPSS}.get(package, _SAS)
    name = display_format if package == "Stata" else display_format.upper().rstrip("0123456789.")
    return next((meaning for pattern, meaning in formats.items() if re.fullmatch(pattern, name)), None)
