"""A fast path for many files: recognising that a later file has the same layout as the first.

Working out a layout from scratch takes as long as parsing 2 MB.
"""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.tables.formats.csv.head import HEAD_SIZE, Head
from pca_cli.tables.formats.csv.layout import Layout

_DIGITS = re.compile(rb"\d+")
_QUOTED_COMMA = re.compile(rb'"[^",]*\d,\d')
# A whole number such as 750. If there is one, 1.250 may be a number with a thousands separator.
_HUNDREDS = re.compile(rb"(?<![\w.])[1-9]\d\d(?![\w.])")
# A number whose mark cannot be a thousands separator: 1.25 or 1.2500, but not 1.250.
_CLEAR_DECIMAL = {mark: re.compile(rf"-?\d+[{mark}](\d\d?|\d{{4,}})") for mark in ".,"}


def offset_if_same_layout(first: Head, start: bytes) -> int | None:
    """Return the byte offset of a file's data if the file has the same layout as `first`, and None otherwise.

    `start` holds the file's first bytes. They must have the same titles and header as the first file, and then a row of
    numbers. Titles may differ in their digits, as dates and serial numbers do.
    """
    layout = first.layout
    lines = start.splitlines(keepends=True)[: layout.first_line]
    if first.header is None or len(lines) < layout.first_line:
        return None
    *above_data, row = lines
    header_start = len(above_data) - len(first.header)
    titles = above_data[header_start - len(first.titles) : header_start]
    if above_data[header_start:] != first.header or _without_digits(titles) != _without_digits(first.titles):
        return None
    records = layout.dialect.records([row.decode(errors="replace")])
    if not records or len(records[0].cells) != layout.fields:
        return None
    cells = [records[0].cells[j] for j in np.flatnonzero(layout.numeric)]
    offset = sum(map(len, above_data))
    is_data = _is_data(cells, layout, may_be_a_header=not first.has_names)
    return offset if is_data and _has_same_decimal_mark(cells, start[offset : offset + 2 * HEAD_SIZE], layout) else None


def _without_digits(lines: Sequence[bytes]) -> list[bytes]:
    return [_DIGITS.sub(b"0", line) for line in lines]


def _is_data(cells: Sequence[str], layout: Layout, may_be_a_header: bool) -> bool:
    """Return True if the cells are mostly numbers, hold no text, and cannot be a numeric header."""
    values = layout.numbers.read(cells)
    numbers = values[np.isfinite(values)]
    if np.isinf(values).any() or len(numbers) <= len(values) / 2:
        return False
    if not may_be_a_header:
        return True
    is_monotonic = abs(np.sign(np.diff(numbers)).sum()) == len(numbers) - 1  # as a header of years would be
    return not is_monotonic


def _has_same_decimal_mark(cells: Sequence[str], text: bytes, layout: Layout) -> bool:
    """Return True if `cells` show the layout's decimal mark, or if nothing in `text` could suggest the other mark."""
    mark = layout.numbers.decimal
    is_comma_separated = layout.dialect.delimiter == ","
    if mark and any(map(_CLEAR_DECIMAL[mark].fullmatch, cells)):
        return True
    has_comma_in_a_number = _QUOTED_COMMA.search(text) if is_comma_separated else b"," in text
    if has_comma_in_a_number:
        return False
    if mark == ",":  # any point, however far down, would be taken for a thousands separator
        return b"." not in text and len(text) < 2 * HEAD_SIZE
    return b"." not in text or is_comma_separated or not _HUNDREDS.search(text)
