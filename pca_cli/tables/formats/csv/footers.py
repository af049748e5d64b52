"""Finding the notes, legends and metadata tables below the data.

A footer comes after the last row that holds a number, or words that the rows above also hold. Notes below a blank line
are skipped with a warning. Notes directly below the data could be damaged rows, so they stop the run unless --drop-rows
names them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Origin, Place
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.numbers import PLAIN, TEXT, meant_as_number
from pca_cli.tables.footnotes import SkippedFootnotes
from pca_cli.tables.formats.csv.layout import Layout
from pca_cli.tables.formats.csv.records import Record
from pca_cli.tables.reshaping.selection import RowSelector, pattern_for
from pca_cli.values import Value
from pca_cli.wording import option, quoted

MIN_METADATA_TEXTS = 5  # a row whose only number is a year is metadata if it has at least this many text cells
ROWS_FOR_WORDS = 200  # how many of the first rows supply the words by which later rows are recognised
MIN_SENTENCE_WORDS = 6  # a label reads as a sentence if it has this many words,
MIN_LOWER_CASE_WORDS = 4  # and this many of them start in lower case
MAX_LEGEND_KEY_LENGTH = 2  # characters in the symbol that a legend explains, such as the p of "p, provisional"

_NOTE = re.compile(
    r"\s*([#*©(†‡]|(sources?|notes?|copyright|generated|exported|last updated?|end)\b|.*:(\s|$))", re.IGNORECASE
)
_AMOUNT = re.compile(r"\s*\W?\s*\d[\d.,]*\s*\S{0,6}\s*")  # such as >100 or 5 kg
_NUMBERS_IN_ONE_CELL = re.compile(r"(?:[;|\t] *-?\d[\d.,]*){2}")  # a row with another delimiter
_LOWER_CASE_WORD = re.compile(r"(?<!\S)[a-z]")
_YEAR = re.compile(r"\s*(19|20)\d\d\s*")


class Footer(Value):
    """The records below a table's last row."""

    adjoining: Sequence[Record] = ()  # directly below the data
    separate: Sequence[Record] = ()  # below a blank line

    @property
    def records(self) -> list[Record]:
        return [*self.adjoining, *self.separate]

    def skipped(self, origin: Origin, drop_rows: Sequence[str]) -> SkippedFootnotes:
        """Return what the log needs: where the skipped notes start, and what each --drop-rows pattern matched."""
        starts = tuple((Place(origin, record.line), _label(record)) for record in self.separate[:1])
        return SkippedFootnotes(starts, self._match_drop_rows(drop_rows)[1])

    def error(self, origin: Origin, drop_rows: Sequence[str]) -> PcaError | None:
        """Return the error for any adjoining notes that `drop_rows` does not name, or None if it names them all."""
        is_dropped, _ = self._match_drop_rows(drop_rows)
        remaining = [record for record, dropped in zip(self.adjoining, is_dropped, strict=True) if not dropped]
        if not remaining:
            return None
        patterns = ",".join(dict.fromkeys(pattern_for(_label(record)) for record in remaining))
        return PcaError(
            f"{origin.place(remaining[0].line)}: {quoted(_label(remaining[0]))} looks like a footer, but no blank line "
            f"separates it from the data. Give {option('drop_rows', patterns)} to leave it out."
        )

    def _match_drop_rows(self, drop_rows: Sequence[str]) -> tuple[list[bool], Counter[str]]:
        """Return which adjoining notes `drop_rows` matches, and the number of matches of each pattern."""
        labels = list(map(_label, self.adjoining))
        matches, counts = RowSelector.of("drop_rows", drop_rows, labels).match(TextCells(labels, PLAIN))
        return matches.tolist(), counts


class FooterSearch:
    """The rules that distinguish a table's rows from the notes below it."""

    def __init__(self, layout: Layout, analysed: Sequence[int] = ()) -> None:
        """Choose the fields that count as values. `analysed` lists the fields that are read as numbers."""
        self._layout = layout
        is_value = layout.numeric.copy()
        is_value[list(analysed)] = True
        if 0 not in analysed and layout.numeric[1:].any():  # a footnote's number may stand among ids or years
            is_value[0] = False
        self._fields: list[int] = np.flatnonzero(is_value).tolist()
        self._has_numbers = bool(layout.numeric.any()) and not layout.is_text_only

    def is_data(self, record: Record) -> bool:
        """Return True if the record is certainly a row of the table, and not a note."""
        if not self._has_numbers:
            return self._is_row_of_words(record)
        return self._has_values(record) or self._is_like_the_rows(record)

    def _is_row_of_words(self, record: Record) -> bool:
        """Return True if the record is a row of a table that has no numeric columns, or is read as text."""
        layout = self._layout
        if layout.is_lone_text(record.cells):
            return False
        if layout.is_text_only or not layout.words or self._count_known_words(record):
            return True
        is_full = layout.fits(record.cells) and all(map(str.strip, record.cells[: len(layout.names)]))
        return is_full and not _NOTE.match(_label(record))

    def _is_like_the_rows(self, record: Record) -> bool:
        """Return True if a record with no number is still a row. Skipping it would lose answers or hide a fault."""
        layout = self._layout
        if not layout.fits(record.cells):
            return bool(_NUMBERS_IN_ONE_CELL.search(" ".join(record.cells)))
        text_fields = np.count_nonzero(~layout.numeric[1 : len(layout.names)])
        if text_fields and 2 * self._count_known_words(record) >= text_fields:
            return True
        cells = self._value_cells(record)
        return len(cells) > 1 and all(map(_AMOUNT.fullmatch, cells))

    def _count_known_words(self, record: Record) -> int:
        """Count the record's cells whose text also occurs in the table's first rows."""
        return sum(cell.strip() in self._layout.words for cell in record.cells[1:])

    def _has_values(self, record: Record) -> bool:
        """Return True if the record's value fields hold a number, or hold missing-value markers throughout."""
        cells = self._value_cells(record)
        values = self._layout.numbers.read(cells)
        numbers = np.flatnonzero(meant_as_number(values))
        if not len(numbers):
            are_markers = all(map(str.strip, cells)) and TEXT not in values
            return are_markers and self._layout.fits(record.cells)
        if len(numbers) > 1 or not _YEAR.fullmatch(cells[numbers[0]]):
            return True
        # A lone year may be part of a note, as in "Source: a bank, 2020", or a base period in a table of metadata.
        is_metadata = TEXT in values and (self._layout.numbers.read(record.cells) == TEXT).sum() >= MIN_METADATA_TEXTS
        is_unlike_a_row = not self._layout.fits(record.cells) or (len(cells) > 2 and _NOTE.match(_label(record)))
        return not (is_metadata or is_unlike_a_row)

    def footer(self, records: Sequence[Record], first_line: int) -> Footer:
        """Return the footer among `records`, which are the last records of a file, from line `first_line` on."""
        start = len(records)
        while start and not self.is_data(records[start - 1]):
            start -= 1
        if start == len(records):
            return Footer()
        ends = [first_line - 1, *(record.last_line for record in records)]
        spacing = _usual_spacing(records[:start])
        after_blank_lines = (i for i in range(start, len(records)) if records[i].line > ends[i] + spacing)
        first_separate = next(after_blank_lines, len(records))
        first_note = next((i for i in range(start, first_separate) if self._is_note(records[i])), first_separate)
        if spacing > 1:  # each line has a blank one above it
            return Footer(separate=records[first_note:])
        return Footer(records[first_note:first_separate], records[first_separate:])

    def _value_cells(self, record: Record) -> list[str]:
        return [record.cells[j] for j in self._fields if j < len(record.cells)]

    def _is_note(self, record: Record) -> bool:
        """Return True if a record below the data is a note, and not a row whose values are all missing."""
        label = _label(record)
        is_sentence = (
            len(label.split()) >= MIN_SENTENCE_WORDS and len(_LOWER_CASE_WORD.findall(label)) >= MIN_LOWER_CASE_WORDS
        )
        is_worded_as_note = is_sentence or bool(_NOTE.match(label))
        filled = [cell for cell in record.cells if cell.strip()]
        if len(filled) == 1 and self._layout.numbers.read(filled)[0] == TEXT:
            return is_worded_as_note or len(record.cells) == 1 < self._layout.fields
        values = self._layout.numbers.read(self._value_cells(record))
        if not self._layout.fits(record.cells):
            return is_worded_as_note or TEXT in values
        is_legend = len(filled) == 2 < len(self._fields) and len(label) <= MAX_LEGEND_KEY_LENGTH
        return not np.isnan(values).all() and (is_worded_as_note or is_legend)


def collect_words(records: Sequence[Record], is_numeric: Mask) -> frozenset[str]:
    """Return the texts in the first rows, down to any blank line. The first column is omitted, as notes start there."""
    rows = list(records[:1])
    for above, record in pairwise(records[:ROWS_FOR_WORDS]):
        if record.line > above.last_line + 1:
            break
        rows.append(record)
    fields = [j for j in np.flatnonzero(~is_numeric).tolist() if j]
    return frozenset(row.cells[j].strip() for row in rows for j in fields if j < len(row.cells)) - {""}


def _usual_spacing(rows: Sequence[Record]) -> int:
    """Return 2 if a blank line follows every row, as in a file whose line ends were doubled, and otherwise 1."""
    steps = {row.line - above.last_line for above, row in pairwise(rows)}
    return 2 if steps == {2} and len(rows) > 2 else 1


def _label(record: Record) -> str:
    """Return the record's first non-blank cell, with its white space normalised."""
    return " ".join(next(cell for cell in record.cells if cell.strip()).split())
