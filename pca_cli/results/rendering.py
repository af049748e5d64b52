"""Results as a table for people, as Markdown, or in a format for programs."""

import io
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import orjson

from pca_cli.streams.output import Write, is_terminal, writing
from pca_cli.streams.writers.columns import Column, TextCells
from pca_cli.streams.writers.registry import writer_for
from pca_cli.values import Value
from pca_cli.wording import printable

Cell = str | int | float | bool | None

_STYLES = {"yes": "green", "NO": "bold red", "cannot check": "yellow"}
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


class Display(Value):
    """A table for people. The columns in `words` are set to the left; the others hold numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    note: str = ""
    bars: Sequence[float] = ()  # for each row, from 0 to 1


class Report(Value):
    """Exact values for programs, and the same for people."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    display: Display


def aligned(values: Iterable[float], digits: int = 4, each_counts: bool = False) -> str:
    """A format that lines the points up. The largest gets `digits`; with `each_counts`, the smallest gets three."""
    sizes = [math.floor(math.log10(abs(value))) for value in values if value and math.isfinite(value)] or [0]
    decimals = max(digits - 1 - max(sizes), 2 - min(sizes) if each_counts else 3, 0)
    return f"z.{decimals}f" if decimals <= 8 and max(sizes) < 12 else f"z.{digits - 1}e"


def write_reports(reports: Mapping[str, Report], form: str, path: str | None, verbatim: bool = False) -> None:
    """A file of rows has room for the first report only. JSON gives one report as a list, and several by name."""
    first, *others = reports.values()
    with writing(path) as write:
        if form == "table":
            write(_as_text([report.display for report in reports.values()], is_terminal(path)))
        elif form == "markdown":
            write("\n".join(_as_markdown(report.display) for report in reports.values()).encode())
        elif form == "json":
            records = [[dict(zip(one.header, row, strict=True)) for row in one.rows] for one in reports.values()]
            document = dict(zip(reports, records, strict=True)) if others else records[0]
            write(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
        else:
            writer = writer_for(form, verbatim)
            with writer.open(harmless(write, path), first.header) as put:
                put(writer.encode([_column([row[j] for row in first.rows]) for j in range(len(first.header))]))


def harmless(write: Write, path: str | None) -> Write:
    """CSV is written as typed, except to a terminal, where escape codes in a label would take effect."""
    if not is_terminal(path):
        return write
    return lambda data: write("\n".join(map(printable, data.decode().split("\n"))).encode())


def _column(cells: list[Cell]) -> Column:
    kinds = set(map(type, cells))
    if kinds <= {str}:
        return TextCells([str(cell) for cell in cells])
    return np.array(cells, dtype=np.float64)[:, None] if float in kinds else cells  # type: ignore[return-value]


def _as_markdown(display: Display) -> str:
    rule = [":--" if j in display.words else "--:" for j in range(len(display.header))]
    header, *rows = (
        [_MARKUP.sub(r"\\\g<0>", printable(one)) for one in row] for row in (display.header, *display.rows)
    )
    note = f"\n{display.note}\n" if display.note else ""
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows)) + note


def _as_text(displays: Sequence[Display], to_terminal: bool) -> bytes:
    """The console is as wide as need be, since rich would cut numbers short to fit. Cells are never markup."""
    from rich import box, table, text
    from rich.console import Console

    styled = to_terminal and not os.environ.get("NO_COLOR")
    file = io.StringIO()
    console = Console(file=file, width=1_000_000, height=25, force_terminal=styled, markup=False, highlight=False)
    for number, display in enumerate(displays):
        grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for j, name in enumerate(display.header):
            grid.add_column(text.Text(printable(name)), justify="left" if j in display.words else "right")
        for i, row in enumerate(display.rows):
            *cells, last = (text.Text(printable(cell)) for cell in row)
            last.stylize(_STYLES.get(last.plain, ""))
            grid.add_row(*cells, last, *([text.Text(_bar(display.bars[i]), "cyan")] if display.bars else []))
        console.line(bool(number))
        console.print(grid)
        if display.note:
            console.print(f"\n{display.note}")
    return "".join(line.rstrip() + "\n" for line in file.getvalue().splitlines()).encode()


def _bar(fraction: float, width: int = 16) -> str:
    whole, eighths = divmod(round(8 * width * fraction), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
