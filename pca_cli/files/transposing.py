"""Turning a file with its variables in rows into an ordinary table, in memory."""

import logging
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.files import csv_text
from pca_cli.files.careful_parsing import checked_rows
from pca_cli.files.delimiters import Sample
from pca_cli.files.endings import split_ending
from pca_cli.files.layout import HEAD_LINES, Head, Layout
from pca_cli.files.names import Names, distinct, loosely
from pca_cli.files.numbers import TEXT, meant_as_number
from pca_cli.files.records import MOST_COLUMNS, Dialect, Origin, Record, text_lines
from pca_cli.files.roles import is_id_name
from pca_cli.files.sheets import Sheet
from pca_cli.machine import require_memory
from pca_cli.wording import listed, quoted

log = logging.getLogger(__name__)

SAMPLE_COLUMN = "sample"
_COMMAS = Dialect(",")


@dataclass(frozen=True)
class TransposedOrigin(Origin):
    """Gives places as they are in the file, and not in its transpose."""

    samples: tuple[str, ...]
    line_of: dict[str, int]

    def place(self, line: int, column: str | None = None) -> str:
        sample = self.samples[line - 1]
        if column not in self.line_of:
            return f"{self.name}, column {quoted(sample)}"
        return super().place(self.line_of[column], sample)


def transposed(sheet: Sheet, head: Head, exclude: Collection[str]) -> tuple[Sheet, Head]:
    """The file's columns of numbers become rows, less those named in `exclude`."""
    layout, gathered = sheet.layout, _Columns(sheet.layout)
    for chunk in sheet.chunks():
        ending = footer = None
        if chunk.is_last:
            chunk, ending, footer = split_ending(chunk, layout)
        gathered.add(checked_rows(chunk, layout))
        if footer:
            raise footer
        fields = np.flatnonzero(layout.numeric)
        if ending and ending.is_data(layout, fields, gathered.sums[fields], len(gathered.lines)):
            gathered.add(checked_rows(ending.chunk, layout))
    if not 0 < len(gathered.lines) <= MOST_COLUMNS:
        raise PcaError(
            f"{sheet.origin.name} has {len(gathered.lines):,} rows; --transpose takes 1 to {MOST_COLUMNS:,}."
        )

    has_names = _first_column_names_rows(gathered.first_cells, layout, sheet.origin)
    given = [cell.strip() if has_names else "" for cell in gathered.first_cells]
    given = [name or f"x{i + 1}" for i, name in enumerate(given)]
    variables = distinct(given)
    if repeats := [new for old, new in zip(given, variables, strict=True) if old != new]:
        log.warning(f"{sheet.origin.name} repeats some variable names. The repeats are: {listed(repeats)}.")
    excluded, others = (set(map(loosely, Names(layout.names).items(exclude))), range(has_names, len(layout.names)))
    kept = [j for j in others if gathered.is_numeric(j) and loosely(layout.names[j]) not in excluded]
    if left_out := [layout.names[j] for j in sorted(set(others) - set(kept))]:
        log.info(f"Not taken as samples, being text, empty or excluded: {listed(left_out)}.")

    samples = tuple(layout.names[j] for j in kept)
    rows = [csv_text.line([_one_line(layout.names[j])])[:-1] + gathered.take(j) + b"\n" for j in kept]
    names = (*distinct([SAMPLE_COLUMN], taken=variables), *variables)
    origin = TransposedOrigin(sheet.origin.name, samples, dict(zip(variables, gathered.lines, strict=True)))
    first_rows = list(_COMMAS.records(text_lines(b"".join(rows[:HEAD_LINES]), origin)))
    numeric = np.isin(np.arange(len(names)), Sample.of(_COMMAS, first_rows, layout.numbers).numeric_columns())
    description = f"{layout.description}, transposed"
    turned = Layout(_COMMAS, layout.numbers, names, len(names), numeric, description=description)
    return Sheet(origin, turned, lambda keep, advance: iter(rows)), Head(turned, first_rows, len(rows) <= HEAD_LINES)


class _Columns:
    """Each column's cells as CSV, which takes a fraction of the memory that separate strings would."""

    def __init__(self, layout: Layout) -> None:
        self.layout, width = layout, len(layout.names)
        self.lines: list[int] = []
        self.first_cells: list[str] = []
        self.sums, self._numbers, self._texts = np.zeros(width), np.zeros(width), np.zeros(width)
        self._fragments: list[list[bytes]] = [[] for _ in range(width)]
        self._size = 0

    def add(self, rows: list[Record]) -> None:
        self.lines += [row.line for row in rows]
        self.first_cells += [row.cells[0] for row in rows]
        columns = zip(*(row.cells for row in rows), strict=False)
        for j, cells in zip(range(len(self._fragments)), columns, strict=False):
            values = self.layout.numbers.read(cells)
            self.sums[j] += values[np.isfinite(values)].sum()
            self._numbers[j] += meant_as_number(values).sum()
            self._texts[j] += (values == TEXT).sum()
            self._fragments[j].append(_one_line(",".join(["", *csv_text.escaped(cells)])).encode())
            self._size += len(self._fragments[j][-1])
        require_memory(2 * self._size, "--transpose", "Cut the table down, or use a larger machine.")

    def is_numeric(self, j: int) -> bool:
        return bool(self._numbers[j] >= max(self._texts[j], 1))

    def take(self, j: int) -> bytes:
        fragments, self._fragments[j] = self._fragments[j], []
        return b"".join(fragments)


def _one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")


def _first_column_names_rows(cells: list[str], layout: Layout, origin: Origin) -> bool:
    """Names are text, ids or an axis such as wavelengths. Anything else is the first sample."""
    values = layout.numbers.read(cells)
    if not layout.names[0] or is_id_name(layout.names[0]) or np.isfinite(values).mean() < 0.5:
        return True
    numbers = values[np.isfinite(values)]
    steps = np.diff(numbers)
    like_ids = not (numbers % 1).any() and len(set(numbers)) == len(numbers)
    named = bool((steps > 0).all() or (steps < 0).all() or (like_ids and layout.names[0] != "x1"))
    log.warning(
        f"{origin.name}: the first column, {quoted(layout.names[0])}, holds numbers, and is taken for "
        + (
            "the variables' names. If it is a sample, add a column of names before it."
            if named
            else "a sample. If it holds the variables' names, call it id."
        )
    )
    return named
