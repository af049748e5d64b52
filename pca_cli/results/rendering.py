"""Writing result tables as plain text, Markdown, HTML or LaTeX, or in a format for programs."""

import io
import os
import re
from collections.abc import Mapping, Sequence

import numpy as np
import orjson

from pca_cli.results.display import Cell, Display, ResultTable
from pca_cli.results.latex import latex_table
from pca_cli.results.markup import page_of_tables
from pca_cli.streams.output import Write, is_terminal, open_output
from pca_cli.streams.writers.columns import OutputColumn, Texts
from pca_cli.streams.writers.registry import writer_for
from pca_cli.streams.writers.workbook import new_sheet
from pca_cli.wording import printable

_VERDICT_STYLES = {"yes": "green", "NO": "bold red", "cannot check": "yellow"}
_MAX_SHEET_COLUMN_WIDTH = 90  # in characters
_UNLIMITED_WIDTH = 1_000_000  # rich would cut numbers short to fit a narrower console
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]>|~&$]|<(?! )|(?<![^\W_])_|_(?![^\W_])")


def write_tables(tables: Mapping[str, ResultTable], form: str, path: str | None, verbatim: bool = False) -> None:
    """Write the tables in the format `form`, to standard output if `path` is None.

    LaTeX and the formats for rows, such as CSV, hold only the first table. JSON holds a single table as a list of
    records, and several tables as an object with a key for each.
    """
    first, *others = tables.values()
    with open_output(path) as write:
        if form == "table":
            write(_as_text([result.display for result in tables.values()], is_terminal(path)))
        elif form == "markdown":
            write("\n".join(_as_markdown(result.display) for result in tables.values()).encode())
        elif form == "html":
            write(page_of_tables([result.display for result in tables.values()]).encode())
        elif form == "latex":
            write(latex_table(first.display).encode())
        elif form == "xlsx" and first.display.footer_start is not None:
            _write_formatted_sheet(first, write)
        elif form == "json":
            records = [
                [dict(zip(result.header, row, strict=True)) for row in result.rows] for result in tables.values()
            ]
            document = dict(zip(tables, records, strict=True)) if others else records[0]
            write(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
        else:
            writer = writer_for(form, verbatim)
            with writer.open(terminal_safe(write, path), first.header) as put:
                put(writer.encode([_output_column([row[j] for row in first.rows]) for j in range(len(first.header))]))


def terminal_safe(write: Write, path: str | None) -> Write:
    """Wrap `write` so that control characters are made printable if the output is a terminal.

    Escape codes in a label would take effect there. Anywhere else, CSV is written as it was typed.
    """
    if not is_terminal(path):
        return write
    return lambda data: write("\n".join(map(printable, data.decode().split("\n"))).encode())


def _write_formatted_sheet(result: ResultTable, write: Write) -> None:
    """Write an xlsx sheet that looks like the table's display, but whose cells hold the exact numbers."""
    display = result.display
    with new_sheet(write) as (book, sheet):
        sheet.hide_gridlines(2)  # XlsxWriter's code for both on screen and in print
        longest_name = max(len(row[0]) for row in display.rows)
        sheet.set_column(0, 0, min(longest_name + 2, _MAX_SHEET_COLUMN_WIDTH))
        for j, name in enumerate(display.header):
            sheet.write_string(0, j, name, book.add_format({"top": 1, "bottom": 1, "align": "right" if j else "left"}))
        for i, (shown, exact) in enumerate(zip(display.rows, result.rows, strict=True)):
            rules = {"top": int(i == display.footer_start), "bottom": int(i == len(display.rows) - 1)}
            sheet.write_string(i + 1, 0, shown[0], book.add_format(rules))
            for j in range(1, len(shown)):
                decimals = len(shown[j].partition(".")[2])
                cell_format = book.add_format(rules | {"num_format": format(0, f".{decimals}f")})
                sheet.write(i + 1, j, exact[j] if shown[j] else None, cell_format)
        sheet.write_string(len(display.rows) + 2, 0, display.note)


def _output_column(cells: list[Cell]) -> OutputColumn:
    """Convert one column of a result table to the form that the writers take."""
    kinds = set(map(type, cells))
    if kinds <= {str}:
        return Texts([str(cell) for cell in cells])
    return np.array(cells, dtype=np.float64)[:, None] if float in kinds else cells  # type: ignore[return-value]


def _as_markdown(display: Display) -> str:
    rule = [":--" if j in display.words else "--:" for j in range(len(display.header))]
    header, *rows = (list(map(_escape_markdown, row)) for row in (display.header, *display.rows))
    note = f"\n{_escape_markdown(display.note)}\n" if display.note else ""
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows)) + note


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))


def _as_text(displays: Sequence[Display], to_terminal: bool) -> bytes:
    """Lay the tables out as plain text, in colour on a terminal. Cells are never read as rich's markup."""
    from rich import box, table, text
    from rich.console import Console

    styled = to_terminal and not os.environ.get("NO_COLOR")
    file = io.StringIO()
    console = Console(
        file=file, width=_UNLIMITED_WIDTH, height=25, force_terminal=styled, markup=False, highlight=False
    )
    for number, display in enumerate(displays):
        grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for j, name in enumerate(display.header):
            grid.add_column(text.Text(printable(name)), justify="left" if j in display.words else "right")
        for i, row in enumerate(display.rows):
            if i == display.footer_start:
                grid.add_row()
            *cells, last = (text.Text(printable(cell)) for cell in row)
            last.stylize(_VERDICT_STYLES.get(last.plain, ""))
            bar = [text.Text(_bar(display.bars[i]), "cyan")] if display.bars else []
            grid.add_row(*cells, last, *bar)
        console.line(bool(number))
        console.print(grid)
        if display.note:
            console.print(f"\n{printable(display.note)}")
    return "".join(line.rstrip() + "\n" for line in file.getvalue().splitlines()).encode()


def _bar(fraction: float, width: int = 16) -> str:
    """Return a bar of block characters that fills `fraction` of `width` characters, to the nearest eighth."""
    whole, eighths = divmod(round(8 * width * fraction), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
