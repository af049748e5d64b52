"""Read a cell as a number, a missing value or text. Numbers may be formatted as people and spreadsheets write them."""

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
from pca_cli.tables.cells.shapes import READ_EACH_CELL, Conversion, conversion_for, read_by_shape, shapes_of
from pca_cli.values import Value, cached

# Reading a cell gives a number, NaN for a missing value, or one of these two infinities.
TEXT = math.inf
UNREADABLE = -math.inf  # meant as a number, but infinite or in another format

MAX_VALUE = 1e140  # small enough that the sum of squares of any table cannot overflow
UNCALCULATED = "#UNCALCULATED!"  # the text for a spreadsheet formula that has no stored value

MISSING_MARKERS = (
    *("", "NA", "N/A", "NaN", "-NaN", "null", "?", "-", ".", "..", "...", "…", ":"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"),
)
DASHES = ("–", "—", "−")
_MISSING = {marker.lower() for marker in (*MISSING_MARKERS, *DASHES)}

_CURRENCY = r"(?:US|R|A|C|NZ|HK)?\$|[¢£¥₠-⃀]"
_CURRENCY_CODE = r"(?:USD|EUR|GBP|CHF|JPY|CNY|INR|kr|zł|Kč)"
UNIT = re.compile(rf"%|{_CURRENCY}|{_CURRENCY_CODE}")
_FORMATTED_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) *(?:(?:{_CURRENCY}|{_CURRENCY_CODE} ) *)?(?P<inner_sign>[-+]?)"
    rf"(?P<digits>[\d.,][\d.,' ]*?)(?P<exponent>(?:[eE]\s*[-+]?|[dD][-+])\d+)?"  # old Fortran writes 1.5E 02
    rf" ?(?:(?P<percent>%)|{_CURRENCY}|{_CURRENCY_CODE})?"
)
_IN_BRACKETS = re.compile(rf"((?:{_CURRENCY})? *)\((.*)\)( ?%| ?(?:{_CURRENCY}))?")
_ACCOUNTING_ZERO = re.compile(rf"(?:{_CURRENCY}) *-|- *(?:{_CURRENCY})")
_DISGUISED = re.compile(r"""'(.+)|="(.+)"|(.+)-""")  # marked as text for a spreadsheet, or a trailing minus
_INFINITE = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
# A fast path for names and labels: a cell that starts with a letter is text, unless it starts like one of these.
_PLAINLY_TEXT = re.compile(rf"(?!(?i:n/?a|null|inf)|{_CURRENCY}|{_CURRENCY_CODE})[A-Za-z]")
BELOW_LIMIT = re.compile(r"(?:<=?|≤) *(?:([\d.,].*)|(?i:lo[dqr]|l?loq|m?dl|rl))")
THOUSANDS: dict[str | None, str] = {".": ",", ",": "."}  # the thousands separator that goes with each decimal mark
_MAX_NUMBER_LENGTH = 400  # characters
MAX_CELLS_READ_SINGLY = 40  # up to this many cells are parsed one by one, and more are grouped by shape
_PLAIN_NOTATION = {b",": b".", b"D+": b"e+", b"D-": b"e-", b"d+": b"e+", b"d-": b"e-"}
# Full-width characters, dashes, special spaces and curly apostrophes become ASCII. Invisible characters are deleted.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–\u00a0\u202f\u2009’", "--   '", "\u200b\u200e\u200f\ufeff"
)


def _digits_pattern(decimal_mark: str, separators: str) -> re.Pattern[str]:
    """Return a pattern for an unsigned number, whose thousands may be separated by one of `separators`."""
    grouped = rf"(?!0)\d{{1,3}}([{separators}])(?:\d{{3}}\1)*\d{{3}}"
    lakhs = r"|(?!0)\d{1,2}(?:,\d\d)+,\d{3}" if "," in separators else ""  # as in India: 12,34,567
    return re.compile(rf"(?:\d+|{grouped}{lakhs})(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+")


_DIGITS = {".": _digits_pattern(".", ",' "), ",": _digits_pattern(",", ".' "), None: _digits_pattern(".", "' ")}


class NumberFormat(Value):
    """How a file writes its numbers and its missing values.

    If `decimal` is None, a point is read as the decimal mark. A comma is then refused, since 1,234 is ambiguous.
    """

    decimal: DecimalMark | None = None
    na: tuple[str, ...] = ()
    below_limit: BelowLimit | None = None
    drops_flags: bool = False  # whether 4.9 p is read as 4.9

    @classmethod
    def of(cls, decimal: DecimalMark | None, reading: ReadSettings) -> "NumberFormat":
        return cls(decimal, reading.na, reading.below_limit, "flags" in reading.accept)

    def read(self, cells: Sequence[str]) -> Vector:
        """Return the value of each cell: a number, NaN for a missing value, TEXT or UNREADABLE."""
        values = self.read_plain(cells)
        if values is None:
            if len(cells) > MAX_CELLS_READ_SINGLY:
                values = read_by_shape(cells, self._conversion, self._read_cell)
            else:
                values = np.array(list(map(self._read_cell, cells)), np.float64)
        return self.without_markers(values)

    def without_markers(self, values: Matrix, is_single: Mask | None = None) -> Matrix:
        """Replace the values of numeric --na markers with NaN, so that -999 also matches -999.0.

        In the columns where `is_single` is true, a marker also matches its value rounded to float32.
        """
        if not self._marker_values:
            return values
        is_marker = np.isin(values, self._marker_values)
        if is_single is not None and is_single.any():
            with np.errstate(over="ignore"):
                is_marker |= is_single & np.isin(values, np.array(self._marker_values, np.float32))
        return np.where(is_marker, np.nan, values)

    @cached
    def _marker_values(self) -> list[float]:
        """The values of the numeric markers, read with the file's decimal mark if possible, or else with either."""
        values = []
        for marker in self.na:
            readings = (_parse_formatted(marker, mark) for mark in (self.decimal, ".", ","))
            values += [value for value in readings if value is not None][:1]
        return values

    @cached
    def _markers(self) -> set[str]:
        return {*MISSING_MARKERS, *self.na}

    def read_plain(self, cells: Sequence[str]) -> Vector | None:
        """Return the values if every cell is a finite, unformatted number, or else None. Markers are not applied."""
        joined = "\0".join(cells).encode(errors="replace")
        allowed = b"-+0123456789eEdD \0" + (self.decimal or ".").encode()
        if joined.count(0) != len(cells) - 1 or joined.translate(None, allowed):
            return None
        for mark, plain in _PLAIN_NOTATION.items():
            joined = joined.replace(mark, plain) if mark[:1] in joined else joined
        try:
            values = np.array(_parse_floats(joined), np.float64)
        except ValueError:
            return None
        return values if len(values) == len(cells) and np.isfinite(values).all() else None

    @lru_cache(4096)  # noqa: B019 (a format is small, and a run has few)
    def _conversion(self, shape: bytes) -> Conversion:
        text = shape.decode()
        markers = "\0".join(self.na).encode(errors="replace")
        if text.strip().encode() in shapes_of(markers):  # some cells of this shape may be missing values
            return READ_EACH_CELL
        return conversion_for(text, self._read_cell(text))

    @cached
    def _simple_number(self) -> re.Pattern[str]:
        return re.compile(rf"-?[0-9]{{1,99}}(?:[{self.decimal or '.'}][0-9]*)?")

    def _read_cell(self, cell: str) -> float:
        if cell in self._markers:
            return math.nan
        if self._simple_number.fullmatch(cell):  # this test and the next are fast paths
            return float(cell.replace(",", "."))
        if _PLAINLY_TEXT.match(cell) and cell.strip() not in self.na:
            return TEXT
        plain = self.read_plain([cell])
        if plain is not None:
            return float(plain[0])
        cell = cell.strip()
        if cell in self.na:
            return math.nan
        cell = cell.translate(_TO_ASCII).strip()
        if cell.lower() in _MISSING:
            return math.nan
        value = _parse_formatted(cell, self.decimal)
        if value is not None:
            return value if math.isfinite(value) else UNREADABLE
        below = BELOW_LIMIT.fullmatch(cell)
        limit = self._read_cell(below[1] or "inf") if below else TEXT
        if limit != TEXT:
            if self.below_limit is None:
                return UNREADABLE
            return {"half": limit / 2, "limit": limit, "missing": math.nan}[self.below_limit]
        bare = without_flag(cell)
        if bare is not None and (self.drops_flags or is_surely_flagged(cell)):
            value = self._read_cell(bare)
            return value if self.drops_flags or value == TEXT else UNREADABLE
        disguised = _DISGUISED.fullmatch(cell)
        if disguised:
            cell = "".join(disguised.groups(""))
        if cell == UNCALCULATED or _INFINITE.fullmatch(cell):
            return UNREADABLE
        return TEXT if all(_parse_formatted(cell, mark) is None for mark in ".,") else UNREADABLE


PLAIN = NumberFormat(".")  # the format in which programs write numbers


def _parse_floats(joined: bytes) -> Any:
    """Parse cells that are separated by NUL.

    orjson is as exact as `float` and four times as fast, but it rejects forms such as +1 and .5.
    """
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(b"[%b]" % joined.replace(b"\0", b","))
    return list(map(float, joined.split(b"\0")))


def meant_as_number(values: Vector) -> Mask:
    """Return a mask of the values that are numbers or UNREADABLE, as opposed to text or missing."""
    return values < TEXT


def holds_numbers(values: Vector) -> Mask:
    """Return, for a column or for each column of a matrix, whether it has numbers, and no fewer numbers than texts."""
    n_numbers = meant_as_number(values).sum(axis=0)
    n_texts = (values == TEXT).sum(axis=0)
    return np.asarray(n_numbers >= np.maximum(n_texts, 1))


def _parse_formatted(cell: str, decimal: str | None) -> float | None:
    """Parse a number such as 1,234.5, $5, 5% (which is 0.05) or (5) (which is −5). Return None for anything else."""
    if len(cell) > _MAX_NUMBER_LENGTH:
        return None
    if _ACCOUNTING_ZERO.fullmatch(cell):
        return 0.0
    bracketed = _IN_BRACKETS.fullmatch(cell)
    if bracketed:
        cell = "-" + "".join(bracketed.groups("")).strip()
    parts = _FORMATTED_NUMBER.fullmatch(cell)
    if not parts or (parts["sign"] and parts["inner_sign"]) or not _DIGITS[decimal].fullmatch(parts["digits"]):
        return None
    digits = re.sub(rf"[^\d{decimal or '.'}]", "", parts["digits"]).replace(",", ".")
    exponent = int((parts["exponent"] or "e0")[1:]) - (2 if parts["percent"] else 0)
    return float(f"{parts['sign']}{parts['inner_sign']}{digits}e{exponent}")
