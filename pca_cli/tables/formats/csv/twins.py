"""Telling that a later file is laid out as the first is. Working a layout out costs as much as parsing 2 MB."""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.tables.formats.csv.head import HEAD_SIZE, Head
from pca_cli.tables.formats.csv.layout import Layout

_DIGITS = re.compile(rb"\d+")
_QUOTED_COMMA = re.compile(rb'"[^",]*\d,\d')
_HUNDREDS = re.compile(rb"(?<![\w.])[1-9]\d\d(?![\w.])")
_SHOWS_ITS_MARK = {mark: re.compile(rf"-?\d+[{mark}](\d\d?|\d{{4,}})") for mark in ".,"}  # as 1.250 does not


def twin_offset(first: Head, start: bytes) -> int | None:
    """Where the data begins in a file that starts so, if it has the same lines on top, and then a row of numbers.

    Titles may differ in their digits, as dates and serial numbers do.
    """
    layout = first.layout
    lines = start.splitlines(keepends=True)[: first.layout.first_line]
    if first.header is None or len(lines) < layout.first_line:
        return None
    *top, row = lines
    header = len(top) - len(first.header)
    titles = top[header - len(first.titles) : header]
    if top[header:] != first.header or _without_digits(titles) != _without_digits(first.titles):
        return None
    records = layout.dialect.records([row.decode(errors="replace")])
    if not records or len(records[0].cells) != layout.fields:
        return None
    cells = [records[0].cells[j] for j in np.flatnonzero(layout.numeric)]
    offset = sum(map(len, top))
    is_data = _is_data(cells, layout, may_be_a_header=not first.has_names)
    return offset if is_data and _keeps_the_mark(cells, start[offset : offset + 2 * HEAD_SIZE], layout) else None


def _without_digits(lines: Sequence[bytes]) -> list[bytes]:
    return [_DIGITS.sub(b"0", line) for line in lines]


def _is_data(cells: Sequence[str], layout: Layout, may_be_a_header: bool) -> bool:
    values = layout.numbers.read(cells)
    numbers = values[np.isfinite(values)]
    if np.isinf(values).any() or len(numbers) <= len(values) / 2:
        return False
    return not may_be_a_header or abs(np.sign(np.diff(numbers)).sum()) < len(numbers) - 1  # years are in order


def _keeps_the_mark(cells: Sequence[str], text: bytes, layout: Layout) -> bool:
    """Whether its first cells show the same decimal mark, or nothing in its text could show another."""
    mark = layout.numbers.decimal
    is_comma_separated = layout.dialect.delimiter == ","
    if mark and any(map(_SHOWS_ITS_MARK[mark].fullmatch, cells)):
        return True
    has_comma_in_a_number = _QUOTED_COMMA.search(text) if is_comma_separated else b"," in text
    if has_comma_in_a_number:
        return False
    if mark == ",":  # any point, however far down, would be taken for a thousands separator
        return b"." not in text and len(text) < 2 * HEAD_SIZE
    return b"." not in text or is_comma_separated or not _HUNDREDS.search(text)
