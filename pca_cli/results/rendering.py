"""Results as a table for people, or as CSV or JSON for programs."""

import io
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson
from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from pca_cli.files import csv_text
from pca_cli.files.output import Write, is_terminal, writing
from pca_cli.settings import Format
from pca_cli.wording import printable

Cell = str | int | float | bool | None


@dataclass(frozen=True)
class Report:
    """Exact values for programs. `for_people` is called only if a table is wanted."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    for_people: Callable[[], list[RenderableType]]

    def records(self) -> list[dict[str, Cell]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]


def write_reports(reports: Mapping[str, Report], chosen: Format | None, path: str | None) -> None:
    """CSV has room for the first report only. JSON gives one report as a list, and several by name."""
    form = chosen or {".csv": "csv", ".json": "json"}.get(Path(path or "").suffix.lower(), "table")
    first, *others = reports.values()
    with writing(path) as write:
        if form == "csv":
            lines = (csv_text.line([_as_text(cell) for cell in row]) for row in (first.header, *first.rows))
            harmless(write, path)(b"".join(lines))
        elif form == "json":
            document = {name: report.records() for name, report in reports.items()} if others else first.records()
            write(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
        else:
            write(_rendered([part for report in reports.values() for part in report.for_people()], path))


def harmless(write: Write, path: str | None) -> Write:
    """CSV is written as typed, except to a terminal, where escape codes in a label would take effect."""
    if not is_terminal(path):
        return write
    return lambda data: write("\n".join(map(printable, data.decode().split("\n"))).encode())


def text_table(header: Sequence[str], rows: Sequence[Sequence[str | Text]], left: Sequence[int] = (0,)) -> Table:
    """Cells are never markup. The columns in `left` hold words; the others hold numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(header):
        table.add_column(Text(name), justify="left" if position in left else "right")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    return table


def _rendered(parts: Sequence[RenderableType], path: str | None) -> bytes:
    """The console is as wide as need be, since rich would cut numbers short to fit."""
    styled = is_terminal(path) and not os.environ.get("NO_COLOR")
    console = Console(
        file=(text := io.StringIO()), width=1_000_000, force_terminal=styled, markup=False, highlight=False
    )
    for number, part in enumerate(parts):
        if number:
            console.line()
        console.print(part)
    return "".join(line.rstrip() + "\n" for line in text.getvalue().splitlines()).encode()


def _as_text(cell: Cell) -> str:
    return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)
