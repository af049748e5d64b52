"""The last rows of a file, where people put totals and notes."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pca_cli.core.arrays import Indices, Vector
from pca_cli.errors import PcaError
from pca_cli.files.chunks import Chunk, last_record_end
from pca_cli.files.layout import Layout
from pca_cli.files.records import Record, text_lines
from pca_cli.wording import quoted

log = logging.getLogger(__name__)

MOST_ENDING_ROWS = 30
_TOTAL_WORDS = "total[es]?|totaux|totaal|sum|summe|suma|somme|gesamt|insgesamt|итого|всего|[合总總][计計]|(?-i:All)"
_TOTAL = re.compile(rf"\W*((grand|column|overall) )?({_TOTAL_WORDS})(\W*\(.*\))?\W*|total\b.{{0,30}}", re.IGNORECASE)
_MEAN = re.compile(r"\W*(mean|average|avg)\W*", re.IGNORECASE)
_STATISTIC = re.compile(r"\W*(median|sd|std\W?(dev)?|min(imum)?|max(imum)?|count)\W*", re.IGNORECASE)
_NOTE = re.compile(r"\s*([#*©(]|(sources?|notes?|copyright|generated|exported|end)\b|.*: |(\S+ +){5})", re.IGNORECASE)


@dataclass(frozen=True)
class Ending:
    """Rows labelled as totals or statistics. Only the sums of the whole file can tell whether they are."""

    chunk: Chunk
    rows: list[Record]

    def is_data(self, layout: Layout, fields: Indices, sums: Vector, count: int) -> bool:
        for row in self.rows:
            label = _label(row.cells)
            if not (is_total := _TOTAL.fullmatch(label)) and not _MEAN.fullmatch(label):
                continue
            values = layout.numbers.read(row.cells + [""] * layout.fields)[fields]
            expected = sums if is_total else sums / max(count, 1)
            telling = np.isfinite(values) & ((values != 0) | (expected != 0))
            agree = np.isclose(values, expected, rtol=1e-3, atol=0)[telling]  # printed figures are rounded
            subject = f"{self.chunk.origin.place(row.line)}: the row {quoted(label)}"
            if agree.size and agree.all() and is_total and len(self.rows) == 1:
                log.warning(f"{subject} is the total of the rows above, and is left out.")
                return False
            if agree.size and agree.mean() >= 0.5:
                raise PcaError(f"{subject} sums up the rows above, in some columns at least. Remove this footer.")
            if is_total:
                log.warning(
                    f"{subject} does not equal the column sums, so it is kept as data. If it is not, remove it."
                )
        return True


def is_summary(cells: Sequence[str]) -> bool:
    label = _label(cells)
    return len(label) < 60 and any(kind.fullmatch(label) for kind in (_TOTAL, _MEAN, _STATISTIC))


def split_ending(chunk: Chunk, layout: Layout) -> tuple[Chunk, Ending | None, PcaError | None]:
    """A file's last chunk as its body, its summary rows, and the error to raise if it has a footer."""
    filler = b" \t" + layout.dialect.separators
    end = footer_start = summary_start = len(chunk.data)
    footer, summaries = None, list[Record]()
    for _ in range(MOST_ENDING_ROWS):
        content_end = len(chunk.data[:end].rstrip(filler))
        if not content_end:
            break
        start = last_record_end(chunk.data, content_end, layout.dialect)
        part = chunk.part(start, end)
        row = next(layout.dialect.records(text_lines(part.data, part.origin, part.first_line), part.first_line), None)
        if row and layout.is_lone_text(row.cells) and not summaries:
            gap = chunk.data[len(chunk.data[:start].rstrip(filler)) : start]
            if _NOTE.match(row.cells[0]) or len(gap.splitlines()) > 1 or len(row.cells) == 1:
                footer_start = start
                footer = PcaError(f"{chunk.origin.place(row.line)}: {quoted(row.cells[0])} is a footer. Remove it.")
        elif row and is_summary(row.cells):
            summaries.insert(0, row)
            summary_start = start
        elif row:
            break
        end = start
    if footer:
        return chunk.part(0, min(footer_start, summary_start)), None, footer
    if summaries:
        return (chunk.part(0, summary_start), Ending(chunk.part(summary_start, len(chunk.data)), summaries), None)
    return chunk, None, None


def _label(cells: Sequence[str]) -> str:
    """The first cell that has letters in it."""
    return next((cell.strip() for cell in cells[:10] if any(map(str.isalpha, cell[:60]))), "")
