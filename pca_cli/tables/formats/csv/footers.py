"""The last lines of a file, where people put notes."""

import re

from pca_cli.errors import PcaError
from pca_cli.tables.formats.csv.chunks import Chunk, last_record_end
from pca_cli.tables.formats.csv.layout import Layout
from pca_cli.tables.formats.csv.records import text_lines
from pca_cli.values import replace
from pca_cli.wording import quoted

MOST_FOOTER_LINES = 30
_NOTE = re.compile(r"\s*([#*©(]|(sources?|notes?|copyright|generated|exported|end)\b|.*: |(\S+ +){5})", re.IGNORECASE)


def split_footer(chunk: Chunk, layout: Layout) -> tuple[Chunk, PcaError | None]:
    """A file's last chunk without its footer, and the error to raise if it has one."""
    filler = b" \t" + layout.dialect.separators
    end = len(chunk.data)
    body = chunk
    footer = None
    for _ in range(MOST_FOOTER_LINES):
        content_end = len(chunk.data[:end].rstrip(filler))
        if not content_end:
            break
        start = last_record_end(chunk.data, content_end, layout.dialect)
        part = chunk.part(start, end)
        for row in layout.dialect.records(text_lines(part.data, part.origin, part.first_line), part.first_line)[:1]:
            if not layout.is_lone_text(row.cells):
                return body, footer
            gap = chunk.data[len(chunk.data[:start].rstrip(filler)) : start]
            if _NOTE.match(row.cells[0]) or len(gap.splitlines()) > 1 or len(row.cells) == 1:
                body = replace(chunk.part(0, start), is_last=True)
                footer = PcaError(f"{chunk.origin.place(row.line)}: {quoted(row.cells[0])} is a footer. Remove it.")
        end = start
    return body, footer
