"""Results as a table for people, as Markdown, HTML or LaTeX, or in a format for programs."""

import io
import os
import re
from collections.abc import Mapping, Sequence

import numpy as np
import orjson

from pca_cli.results.display import Cell, Display, ResultTable
from pca_cli.results.latex import latex_table
from pca_cli.results.markup import page_of_tables
from pca_cli.streams.output import Write, is_terminal, writing
from pca_cli.streams.writers.columns import OutputColumn, Texts
from pca_cli.streams.writers.registry import writer_for
from pca_cli.streams.writers.workbook import new_sheet
from pca_cli.wording import printable

_STYLES = {"yes": "green", "NO": "bold red", "cannot check": "yellow"}
_MARKUP = re.compile(r"[\\`*\[\]>|~&$]|<(?! )|(?<![^\W_])_|_(?![^\W_])")


def write_tables(reports: Mapping[str, ResultTable], form: str, path: str | None, verbatim: bool = False) -> None:
    """LaTeX and files of rows hold only the first report. JSON gives one report as a list, and several by name."""
    first, *others = reports.values()
    with writing(path) as write:
        if form == "table":
            write(_as_text([report.display for report in reports.values()], is_terminal(path)))
        elif form == "markdown":
            write("\n".join(_as_markdown(report.display) for report in reports.values()).encode())
        elif form == "html":
            write(page_of_tables([report.display for report in reports.values()]).encode())
        elif form == "latex":
            write(latex_table(first.display).encode())
        elif form == "xlsx" and first.display.footer_start is not None:
            _write_laid_out(first, write)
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


def _write_laid_out(report: ResultTable, write: Write) -> None:
    """The sheet looks as the table for people does, and its cells hold the exact numbers."""
    display = report.display
    with new_sheet(write) as (book, sheet):
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, min(max(len(row[0]) for row in display.rows) + 2, 90))
        for j, name in enumerate(display.header):
            sheet.write_string(0, j, name, book.add_format({"top": 1, "bottom": 1, "align": "right" if j else "left"}))
        for i, (shown, exact) in enumerate(zip(display.rows, report.rows, strict=True)):
            rules = {"top": int(i == display.footer_start), "bottom": int(i == len(display.rows) - 1)}
            sheet.write_string(i + 1, 0, shown[0], book.add_format(rules))
            for j in range(1, len(shown)):
                digits = format(0, f".{len(shown[j].partition('.')[2])}f")
                sheet.write(i + 1, j, exact[j] if shown[j] else None, book.add_format(rules | {"num_format": digits}))
        sheet.write_string(len(display.rows) + 2, 0, display.note)


def _column(cells: list[Cell]) -> OutputColumn:
    kinds = set(map(type, cells))
    if kinds <= {str}:
        return Texts([str(cell) for cell in cells])
    return np.array(cells, dtype=np.float64)[:, None] if float in kinds else cells  # type: ignore[return-value]


def _as_markdown(display: Display) -> str:
    rule = [":--" if j in display.words else "--:" for j in range(len(display.header))]
    header, *rows = (list(map(_as_plain_markdown, row)) for row in (display.header, *display.rows))
    note = f"\n{_as_plain_markdown(display.note)}\n" if display.note else ""
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows)) + note


def _as_plain_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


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
            if i == display.footer_start:
                grid.add_row()
            *cells, last = (text.Text(printable(cell)) for cell in row)
            last.stylize(_STYLES.get(last.plain, ""))
            grid.add_row(*cells, last, *([text.Text(_bar(display.bars[i]), "cyan")] if display.bars else []))
        console.line(bool(number))
        console.print(grid)
        if display.note:
            console.print(f"\n{printable(display.note)}")
    return "".join(line.rstrip() + "\n" for line in file.getvalue().splitlines()).encode()


def _bar(fraction: float, width: int = 16) -> str:
    whole, eighths = divmod(round(8 * width * fraction), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
