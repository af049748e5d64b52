"""The dates and times of SPSS, Stata and SAS, which are numbers that only a display format marks.

pyreadstat converts only some of the formats, and takes others for the wrong unit, so all are converted here.
"""

import re
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Vector
from pca_cli.tables.columns.column import Role
from pca_cli.values import Value

_DAY = 86_400  # seconds
_FIRST_DAY, _LAST_DAY = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")
_MOST_SECONDS = 1e12  # seconds from the epoch. A larger value cannot be a date, and could overflow


class Clock(Value):
    """How to turn stored numbers into dates: an epoch, and a unit given as seconds, months or Stata weeks."""

    epoch: str
    seconds: float = 0  # per unit
    months: int = 0  # per unit
    has_stata_weeks: bool = False  # Stata gives every year exactly 52 weeks
    shows: Literal["date", "time", "both"] = "date"

    def read(self, counts: Vector) -> NDArray[Any] | None:
        """Dates, or times of day; None if any is beyond the years 1 to 9999, or beyond one day."""
        moments = self._moments(counts)
        if moments is None or self.shows == "both":
            return moments
        days = moments.astype("datetime64[D]")
        if self.shows == "date":
            return days.astype(moments.dtype)
        if (days[~np.isnat(days)] != np.datetime64(self.epoch)).any():
            return None
        return np.array([moment and moment.time() for moment in moments.tolist()], dtype=object)

    def _moments(self, counts: Vector) -> NDArray[Any] | None:
        """Return the start of each period, or None if any is outside the years 1 to 9999."""
        is_gap = np.isnan(counts)
        counts = np.where(is_gap, 0, counts)
        if (np.abs(counts) > _MOST_SECONDS / (self.seconds or _DAY)).any():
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
        return np.where(is_gap, np.datetime64("NaT"), dates.astype("datetime64[us]"))


_DAYS_SINCE_1960 = Clock("1960-01-01", seconds=_DAY)
_SECONDS_SINCE_1960 = Clock("1960-01-01", seconds=1, shows="both")
_TIME_OF_DAY = Clock("1960-01-01", seconds=1, shows="time")

# A role stands for a format whose numbers stay as they are, such as years or weekdays.
_STATA: dict[str, Clock | Role] = {
    r"%-?t[cC]HH:MM(:SS)?": Clock("1960-01-01", seconds=0.001, shows="time"),
    r"%-?t[cC].*": Clock("1960-01-01", seconds=0.001, shows="both"),
    r"%-?t?d.*": _DAYS_SINCE_1960,
    r"%-?tw.*": Clock("1960", has_stata_weeks=True),
    r"%-?tm.*": Clock("1960-01", months=1),
    r"%-?tq.*": Clock("1960-01", months=3),
    r"%-?th.*": Clock("1960-01", months=6),
    r"%-?ty.*": Role.YEAR,
    r"%-?t[bg].*": Role.ID,
}
_SPSS: dict[str, Clock | Role] = {
    r"[AEJS]?DATE|MOYR|QYR|WKYR": Clock("1582-10-14", seconds=1),
    r"DATETIME|YMDHMS": Clock("1582-10-14", seconds=1, shows="both"),
    r"[DM]?TIME": _TIME_OF_DAY,
    r"WKDAY|MONTH": Role.ID,
}
_SAS: dict[str, Clock | Role] = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)"
    r"|([BE]|IS)8601(D[NTXZ]|LX)|NLDATM\w*|EURDFDT": _SECONDS_SINCE_1960,
    r"DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|WEEK(DATE|DATX|DAY|[UVW])"
    r"|WORDDAT[EX]|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYWEEK[UVW]|([BE]|IS)8601DA|NLDATE\w*"
    r"|EURDF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|MINGUO|NENGO|HDATE|HEBDATE": _DAYS_SINCE_1960,
    r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|([BE]|IS)8601(T[MXZ]|LZ)|NLTIM\w+": _TIME_OF_DAY,
}


def date_format(package: str, display_format: str) -> Clock | Role | None:
    """How to read a column of numbers that has this display format; None if it is not a date or time format."""
    formats = {"Stata": _STATA, "SPSS": _SPSS}.get(package, _SAS)
    name = display_format if package == "Stata" else display_format.upper().rstrip("0123456789.")
    return next((meaning for pattern, meaning in formats.items() if re.fullmatch(pattern, name)), None)
