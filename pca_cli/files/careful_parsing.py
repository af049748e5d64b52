"""Parsing any chunk a record at a time. It reads what pandas cannot, and names the place of every fault."""

import csv
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pca_cli.core.arrays import Mask, Matrix
from pca_cli.errors import PcaError
from pca_cli.files.blocks import LARGEST_VALUE, Block, Extraction
from pca_cli.files.chunks import Chunk
from pca_cli.files.layout import Layout
from pca_cli.files.numbers import TEXT, UNIT, NumberFormat
from pca_cli.files.records import Origin, Record, text_lines
from pca_cli.wording import counted, quoted

NOT_THE_TABLE = "If a footer or a second table starts here, remove it."
NOT_A_NUMBER = "Correct it, mark it as missing with --na, or leave the column out with --exclude."


def parse_carefully(chunk: Chunk, extraction: Extraction) -> Block:
    rows = checked_rows(chunk, extraction.layout)
    fields = extraction.numeric.tolist()
    cells = [row.cells[field] for row in rows for field in fields]
    values = extraction.layout.numbers.read(cells).reshape(len(rows), len(fields))
    faults = faulty(values, extraction)
    if faults.any():
        i, j = np.unravel_index(faults.argmax(), faults.shape)
        place = chunk.origin.place(rows[i].line, extraction.layout.names[fields[j]])
        advice = f" {NOT_THE_TABLE}" if np.isfinite(values[i]).mean() <= 0.25 else ""
        if (values[i] == TEXT).all():
            advice += " If this is the real header, give --skip-rows."
        raise PcaError(f"{place}: {_complaint(rows[i].cells[fields[j]], values[i, j], extraction)}{advice}")
    _check_for_titles(rows, extraction.layout, chunk.origin)
    if (repeats := repeats_header(values, extraction)).any():
        raise PcaError(f"{chunk.origin.place(rows[repeats.argmax()].line)} repeats the header. {NOT_THE_TABLE}")
    if UNIT.search("".join(cells)):
        for field, column in zip(fields, values.T, strict=True):
            amounts = [rows[i] for i in np.flatnonzero(np.abs(column) > 0)]
            _check_units(amounts, field, extraction.layout, chunk.origin)
    text = {name: [row.cells[field] for row in rows] for name, field in extraction.text.items()}
    return Block(values, text, extraction.layout.numbers)


def checked_rows(chunk: Chunk, layout: Layout) -> list[Record]:
    """The chunk's records, each of the right length and with its quotes in order."""
    lines = text_lines(chunk.data, chunk.origin, chunk.first_line)
    rows = list(layout.dialect.records(lines, chunk.first_line))
    for row in rows:
        if row.last_line > row.line:
            spanned = lines[row.line - chunk.first_line : row.last_line - chunk.first_line + 1]
            if _swallows_rows(spanned, layout):
                raise chunk.origin.unclosed_quote(row.line)
        if not layout.fits(row.cells):
            count = len(row.cells)
            fault = (
                "has a value beyond the last column"
                if count == layout.fields
                else (f"has {counted(count, 'field')}, where the table has {layout.fields}")
            )
            raise PcaError(
                f"{chunk.origin.place(row.line)} {fault} (separated by {layout.dialect}): "
                f"{quoted(lines[row.line - chunk.first_line].strip())}. Mend the row. {NOT_THE_TABLE}"
            )
    return rows


def faulty(values: Matrix, extraction: Extraction) -> Mask:
    """The cells that cannot be analysed."""
    faults = (values > LARGEST_VALUE) | (values <= (-1 if extraction.for_log1p else -LARGEST_VALUE))
    return faults if extraction.allows_gaps else faults | np.isnan(values)


def repeats_header(values: Matrix, extraction: Extraction) -> Mask:
    numbers = extraction.layout.header_numbers
    if numbers is None or len(extraction.numeric) < 3 or not np.isfinite(header := numbers[extraction.numeric]).all():
        return np.zeros(len(values), dtype=bool)
    repeats: Mask = (values == header).all(axis=1) & (header[0] > 1)  # 0, 1, 2 and 1, 2, 3 can well be data
    return repeats


def _complaint(cell: str, value: float, extraction: Extraction) -> str:
    shown = quoted(cell.strip())
    if np.isnan(value):
        return (
            f"the value is missing{f' ({shown})' if cell.strip() else ''}. Choose --missing drop, mean or "
            "iterative, or leave the column out with --exclude."
        )
    if value == TEXT:
        return f"{shown} is not a number. {NOT_A_NUMBER}"
    if abs(value) < LARGEST_VALUE:
        return f"{shown} is −1 or less, so --log1p cannot take its logarithm. Correct it, or leave out --log1p."
    if np.isfinite(value):
        return f"{shown} is beyond the limit of ±{LARGEST_VALUE:g}. {NOT_A_NUMBER}"
    if any(np.isfinite(NumberFormat(mark).read([cell])[0]) for mark in (".", ",")):
        mark = "comma" if extraction.layout.numbers.decimal == "," else "point"
        return f"{shown} does not go with the decimal {mark} of this file. Correct it, or give --decimal."
    return f"{shown} is not a finite number in a known format. {NOT_A_NUMBER}"


def _check_for_titles(rows: Sequence[Record], layout: Layout, origin: Origin) -> None:
    """Text alone below a blank line heads another table, though it would pass for a row of gaps."""
    set_apart = [row for above, row in pairwise(rows) if row.line > above.last_line + 1]
    for row in set_apart if len(set_apart) < len(rows) / 2 else ():
        if layout.is_lone_text(row.cells):
            raise PcaError(f"{origin.place(row.line)} holds only {quoted(row.cells[0])}. {NOT_THE_TABLE}")


def _check_units(rows: Sequence[Record], field: int, layout: Layout, origin: Origin) -> None:
    """$5 beside 7 is plain enough, but $5 beside €7, or 5% beside 7, is not."""
    first_with: dict[str, Record] = {}
    for row in rows:
        unit = UNIT.search(row.cells[field])
        first_with.setdefault(unit[0] if unit else "", row)
    if "%" not in first_with:
        first_with.pop("", None)
    if len(first_with) > 1:
        one, other, *_ = first_with.values()
        raise PcaError(
            f"{origin.place(other.line, layout.names[field])}: {quoted(other.cells[field])} is not in the same "
            f"unit as {quoted(one.cells[field])} above it. Write the whole column in one unit."
        )


def _swallows_rows(lines: Sequence[str], layout: Layout) -> bool:
    """Whether a cell that spans these lines is really a stray quote, closed by a later one."""
    try:
        list(layout.dialect.records(lines, strict=True))
    except csv.Error:
        return True
    ends = layout.dialect.records([lines[0].replace('"', "'"), lines[-1].replace('"', "'")])
    whole_rows = [row.cells for row in ends if len(row.cells) == layout.fields]
    return len(whole_rows) == 2 and all(
        np.isfinite(layout.numbers.read(cells)[layout.numeric]).any() for cells in whole_rows
    )
