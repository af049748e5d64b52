"""What a cell means: a number, as people and spreadsheets write them, a gap, or text."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import orjson

from pca_cli.core.arrays import Mask, Matrix, Vector
from pca_cli.settings.reading import BelowLimit, DecimalMark, ReadSettings
from pca_cli.tables.cells.flags import is_surely_flagged, without_flag
from pca_cli.tables.cells.shapes import Meaning, meaning_of, read_by_shape, shapes_of
from pca_cli.values import Value, cached

# Besides numbers, reading a cell gives NaN for a gap, or one of these.
TEXT = math.inf
UNREADABLE = -math.inf  # meant as a number, but infinite or in another format

LARGEST_VALUE = 1e140  # the sum of the squares of any table of such values is still a float
UNCALCULATED = "#UNCALCULATED!"  # stands for a formula whose workbook holds no value for it

MISSING_MARKERS = (
    *("", "NA", "N/A", "NaN", "-NaN", "null", "?", "-", ".", "..", "...", "…", ":"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"),
)
DASHES = ("–", "—", "−")
_MISSING = {marker.lower() for marker in (*MISSING_MARKERS, *DASHES)}

_CURRENCY = r"(?:US|R|A|C|NZ|HK)?\$|[¢£¥₠-⃀]"
_CURRENCY_CODE = r"(?:USD|EUR|GBP|CHF|JPY|CNY|INR|kr|zł|Kč)"
UNIT = re.compile(rf"%|{_CURRENCY}|{_CURRENCY_CODE}")
_DECORATED = re.compile(
    rf"(?P<sign>[-+]?) *(?:(?:{_CURRENCY}|{_CURRENCY_CODE} ) *)?(?P<inner_sign>[-+]?)"
    rf"(?P<digits>[\d.,][\d.,' ]*?)(?P<exponent>(?:[eE]\s*[-+]?|[dD][-+])\d+)?"  # as old Fortran's 1.5E 02
    rf" ?(?:(?P<percent>%)|{_CURRENCY}|{_CURRENCY_CODE})?"
)
_IN_BRACKETS = re.compile(rf"((?:{_CURRENCY})? *)\((.*)\)( ?%| ?(?:{_CURRENCY}))?")
_ACCOUNTING_ZERO = re.compile(rf"(?:{_CURRENCY}) *-|- *(?:{_CURRENCY})")
_DISGUISED = re.compile(r"""'(.+)|="(.+)"|(.+)-""")  # marked as text for a spreadsheet, or a trailing minus
_INFINITE = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
# A short cut for most names and labels: they start with a letter, as only these markers and amounts do.
_PLAINLY_TEXT = re.compile(rf"(?!(?i:n/?a|null|inf)|{_CURRENCY}|{_CURRENCY_CODE})[A-Za-z]")
BELOW_LIMIT = re.compile(r"(?:<=?|≤) *(?:([\d.,].*)|(?i:lo[dqr]|l?loq|m?dl|rl))")
THOUSANDS: dict[str | None, str] = {".": ",", ",": "."}  # by the decimal mark
_LONGEST_NUMBER = 400
FEW_CELLS = 40
_PLAIN_MARKS = {b",": b".", b"D+": b"e+", b"D-": b"e-", b"d+": b"e+", b"d-": b"e-"}
_PLAIN_FORMS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–\u00a0\u202f\u2009’", "--   '", "\u200b\u200e\u200f\ufeff"
)


def _digits_pattern(point: str, groupers: str) -> re.Pattern[str]:
    grouped = rf"(?!0)\d{{1,3}}([{groupers}])(?:\d{{3}}\1)*\d{{3}}"
    lakhs = r"|(?!0)\d{1,2}(?:,\d\d)+,\d{3}" if "," in groupers else ""
    return re.compile(rf"(?:\d+|{grouped}{lakhs})(?:[{point}]\d*)?|[{point}]\d+")


_DIGITS = {".": _digits_pattern(".", ",' "), ",": _digits_pattern(",", ".' "), None: _digits_pattern(".", "' ")}


class NumberFormat(Value):
    """With no decimal mark settled, a point is one and a comma is refused: 1,234 could mean either."""

    decimal: DecimalMark | None = None
    na: tuple[str, ...] = ()
    below_limit: BelowLimit | None = None
    drops_flags: bool = False  # whether 4.9 p is read as 4.9

    @classmethod
    def of(cls, decimal: DecimalMark | None, reading: ReadSettings) -> "NumberFormat":
        return cls(decimal, reading.na, reading.below_limit, "flags" in reading.accept)

    def read(self, cells: Sequence[str]) -> Vector:
        values = self.read_plain(cells)
        if values is None:
            if len(cells) > FEW_CELLS:
                values = read_by_shape(cells, self._meaning, self._read_one)
            else:
                values = np.array(list(map(self._read_one, cells)), np.float64)
        return self.without_markers(values)

    def without_markers(self, values: Matrix, is_single: Mask | None = None) -> Matrix:
        """A marker such as -999 also matches -999.0. In a column that `is_single`, it matches as it was stored."""
        if not self._marker_values:
            return values
        is_marker = np.isin(values, self._marker_values)
        if is_single is not None and is_single.any():
            with np.errstate(over="ignore"):
                is_marker |= is_single & np.isin(values, np.array(self._marker_values, np.float32))
        return np.where(is_marker, np.nan, values)

    @cached
    def _marker_values(self) -> list[float]:
        """A marker is written as the file writes its numbers, or else as a program would."""
        values = []
        for marker in self.na:
            readings = (_formatted(marker, mark) for mark in (self.decimal, ".", ","))
            values += [value for value in readings if value is not None][:1]
        return values

    @cached
    def _gaps(self) -> set[str]:
        return {*MISSING_MARKERS, *self.na}

    def read_plain(self, cells: Sequence[str]) -> Vector | None:
        """The values, if every cell is a finite number with no decoration. Markers are not looked for."""
        joined = "\0".join(cells).encode(errors="replace")
        allowed = b"-+0123456789eEdD \0" + (self.decimal or ".").encode()
        if joined.count(0) != len(cells) - 1 or joined.translate(None, allowed):
            return None
        for mark, plain in _PLAIN_MARKS.items():
            joined = joined.replace(mark, plain) if mark[:1] in joined else joined
        try:
            values = np.array(_floats(joined), np.float64)
        except ValueError:
            return None
        return values if len(values) == len(cells) and np.isfinite(values).all() else None

    @lru_cache(4096)  # noqa: B019 (a format is small, and a run has few)
    def _meaning(self, shape: bytes) -> Meaning:
        text = shape.decode()
        markers = "\0".join(self.na).encode(errors="replace")
        return (0, 0) if text.strip().encode() in shapes_of(markers) else meaning_of(text, self._read_one(text))

    @cached
    def _simplest(self) -> re.Pattern[str]:
        return re.compile(rf"-?[0-9]{{1,99}}(?:[{self.decimal or '.'}][0-9]*)?")

    def _read_one(self, cell: str) -> float:
        if cell in self._gaps:
            return math.nan
        if self._simplest.fullmatch(cell):  # a short cut, as is the next
            return float(cell.replace(",", "."))
        if _PLAINLY_TEXT.match(cell) and cell.strip() not in self.na:
            return TEXT
        plain = self.read_plain([cell])
        if plain is not None:
            return float(plain[0])
        cell = cell.strip()
        if cell in self.na:
            return math.nan
        cell = cell.translate(_PLAIN_FORMS).strip()
        if cell.lower() in _MISSING:
            return math.nan
        value = _formatted(cell, self.decimal)
        if value is not None:
            return value if math.isfinite(value) else UNREADABLE
        below = BELOW_LIMIT.fullmatch(cell)
        limit = self._read_one(below[1] or "inf") if below else TEXT
        if limit != TEXT:
            if self.below_limit is None:
                return UNREADABLE
            return {"half": limit / 2, "limit": limit, "missing": math.nan}[self.below_limit]
        bare = without_flag(cell)
        if bare is not None and (self.drops_flags or is_surely_flagged(cell)):
            value = self._read_one(bare)
            return value if self.drops_flags or value == TEXT else UNREADABLE
        disguised = _DISGUISED.fullmatch(cell)
        if disguised:
            cell = disguised[disguised.lastindex or 0]
        if cell == UNCALCULATED or _INFINITE.fullmatch(cell):
            return UNREADABLE
        return TEXT if all(_formatted(cell, mark) is None for mark in ".,") else UNREADABLE


PLAIN = NumberFormat(".")  # as a program writes numbers


def _floats(joined: bytes) -> Any:
    """Of cells with NUL between them. orjson is as exact as float, and four times as quick, but knows no +1 or .5."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(b"[%b]" % joined.replace(b"\0", b","))
    return list(map(float, joined.split(b"\0")))


def meant_as_number(values: Vector) -> Mask:
    return values < TEXT


def holds_numbers(values: Vector) -> Mask:
    """Of a column, or of each column."""
    return np.asarray(meant_as_number(values).sum(axis=0) >= np.maximum((values == TEXT).sum(axis=0), 1))


def _formatted(cell: str, decimal: str | None) -> float | None:
    """The value of 1,234.5, $5, 5% (which is 0.05) or (5) (which is −5); None for anything else."""
    if len(cell) > _LONGEST_NUMBER:
        return None
    if _ACCOUNTING_ZERO.fullmatch(cell):
        return 0.0
    bracketed = _IN_BRACKETS.fullmatch(cell)
    if bracketed:
        cell = "-" + "".join(bracketed.groups("")).strip()
    parts = _DECORATED.fullmatch(cell)
    if not parts or (parts["sign"] and parts["inner_sign"]) or not _DIGITS[decimal].fullmatch(parts["digits"]):
        return None
    digits = re.sub(rf"[^\d{decimal or '.'}]", "", parts["digits"]).replace(",", ".")
    exponent = int((parts["exponent"] or "e0")[1:]) - (2 if parts["percent"] else 0)
    return float(f"{parts['sign']}{parts['inner_sign']}{digits}e{exponent}")
