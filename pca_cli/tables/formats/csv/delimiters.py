"""Finding the delimiter: split the first rows with each candidate, and see which gives the best table of numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from pca_cli.core.arrays import Indices, Vector
from pca_cli.settings.reading import BLANKS
from pca_cli.tables.cells.numbers import TEXT, NumberFormat, meant_as_number
from pca_cli.tables.formats.csv.records import Dialect, Record
from pca_cli.values import Value, cached, replace

DELIMITERS = (",", ";", "\t", "|", BLANKS)
STRAY_RATIO = 3  # a column with at least this many answers in words for each number is text with stray numbers
RECORD_WEIGHT = 0.01  # added for each record, so that a split with no numbers still has a score
HEADER_BONUS = {0: 2.0, 1: 1.5}  # the factor on a score, by how many fields the header is wider or narrower than a row
QUOTE_PENALTY = 0.75  # the share of its score that a split loses if every record still contains a quote
MIN_ROW_SHARE = 0.8  # of the rows found by splitting at spaces, which another delimiter must find to rule spaces out
MAX_SEARCHED_LENGTH = 200  # how many characters of a cell are searched for two numbers
MAX_HEADER_RECORDS = 20  # how many records are searched for a header of aligned columns
_TWO_NUMBERS = re.compile(r"(?<!\S)[-+]?[\d.,]*\d\.?\s+[-+]?[\d.,]*\d\.?(?!\S)")


class Sample(Value):
    """The first rows of a file, split with one dialect. `values` holds each record as `NumberFormat.read` reads it."""

    dialect: Dialect
    records: list[Record]
    values: list[Vector]

    @classmethod
    def of(cls, dialect: Dialect, records: list[Record], numbers: NumberFormat) -> "Sample":
        # The first record is read separately, since its names would keep the rest off the fast path for plain numbers.
        parts = ([cell for record in group for cell in record.cells] for group in (records[:1], records[1:]))
        flat = np.concatenate(list(map(numbers.read, parts)))
        record_ends = np.cumsum([len(record.cells) for record in records])
        return cls(dialect, records, np.split(flat, record_ends)[:-1])

    @cached
    def _weight_by_width(self) -> dict[int, float]:
        """A weight for each record width: the characters that numbers take up in such records, plus a little each."""
        weights: dict[int, float] = {}
        for record, values in zip(self.records, self.values, strict=True):
            sizes = np.fromiter(map(len, record.cells), int)
            weight = RECORD_WEIGHT + float((sizes + 1) @ meant_as_number(values))
            weights[len(values)] = weights.get(len(values), 0) + weight
        return weights

    @cached
    def width(self) -> int:
        """The number of fields in the table's rows. Widths are weighted so that one long row cannot outvote two."""
        with_numbers = [values for values in self.values if meant_as_number(values).any()]
        counts = Counter(map(len, with_numbers or self.values))
        return max(counts, key=lambda width: counts[width] * self._weight_by_width[width], default=1)

    def numeric_columns(self, start: int = 0) -> Indices:
        """Return the columns that hold mostly numbers, judged by the rows from record `start` on that have a number."""
        rows = np.array([row for row in self.values[start:] if len(row) == self.width]).reshape(-1, self.width)
        has_numbers = meant_as_number(rows).any(axis=1)
        are_stray = 0 < STRAY_RATIO * has_numbers.sum() < len(rows)
        answers = self._answers_around_numbers(start) if are_stray else 0
        rows = rows[has_numbers]
        numbers = meant_as_number(rows).sum(axis=0)
        texts = (rows == TEXT).sum(axis=0)
        return np.flatnonzero((numbers >= texts) & (numbers > 0) & (STRAY_RATIO * numbers > answers))

    def _answers_around_numbers(self, start: int) -> Indices:
        """Count, for each column, the cells that look like answers: words that recur, where more than one word does.

        Only the run of consecutive lines around the first row with a number is counted. Titles do not repeat their
        words, and notes follow a blank line, so a high count marks a table of answers.
        """
        words: list[Counter[str]] = []
        has_numbers = False
        last_line = -1
        for record, values in zip(self.records[start:], self.values[start:], strict=True):
            if record.line > last_line + 1:
                if has_numbers:
                    break
                words = [Counter() for _ in range(self.width)]
            last_line = record.last_line
            if len(values) == self.width:
                has_numbers |= bool(meant_as_number(values).any())
                for j in np.flatnonzero(values == TEXT):
                    words[j][record.cells[j]] += 1
        repeats = ([count for count in column.values() if count > 1] for column in words)
        return np.array([sum(counts) if len(counts) > 1 else 0 for counts in repeats])

    @cached
    def header_bonus(self) -> float:
        """The factor by which a header raises the score. It is largest if the header is exactly as wide as the rows."""
        above = takewhile(lambda values: len(values) != self.width or not meant_as_number(values).any(), self.values)
        lines = zip(self.records, above, strict=False)
        width_differences = [abs(len(values) - self.width) for record, values in lines if _may_be_names(record, values)]
        return HEADER_BONUS.get(min(width_differences, default=2), 1.0)

    @property
    def row_count(self) -> int:
        return sum(len(values) == self.width for values in self.values)

    @cached
    def share_with_quotes(self) -> float:
        """The share of records with a quote left in a cell, which is a sign of splitting at the wrong delimiter."""
        return sum('"' in "".join(record.cells) for record in self.records) / max(len(self.records), 1)

    @property
    def score(self) -> float:
        """How much this split looks like a table of numbers. The split with the highest score is chosen."""
        weight = self._weight_by_width[self.width] if self.width > 1 else 0
        return weight * self.header_bonus * (1 - QUOTE_PENALTY * self.share_with_quotes)

    def rules_out(self, spaces: "Sample") -> bool:
        """Return True if this split is good enough to reject `spaces`, a split at spaces, whatever its score.

        Spaces also occur inside labels ("Sample 1"), so they are the delimiter only if numbers would otherwise run
        together in one cell.
        """
        if self.score == 0 or self.header_bonus < spaces.header_bonus:
            return False
        if self.row_count < MIN_ROW_SHARE * spaces.row_count:
            return False
        if self.share_with_quotes > spaces.share_with_quotes:
            return False
        rows = zip(self.records, self.values, strict=True)
        texts = [record.cells[j] for record, values in rows for j in np.flatnonzero(values == TEXT)]
        unsplit_cells = sum(bool(_TWO_NUMBERS.search(text[:MAX_SEARCHED_LENGTH])) for text in texts)
        return unsplit_cells <= len(self.records) / 2


def _may_be_names(record: Record, values: Vector) -> bool:
    """Return True if the record could be a header: it has no numbers, and few missing-value markers."""
    if meant_as_number(values).any():
        return False
    markers = sum(bool(record.cells[j].strip()) for j in np.flatnonzero(np.isnan(values)))
    return markers < max(len(values) / 3, 2)


def best_sample(
    lines: Sequence[str], first_line: int, delimiter: str | None, na: tuple[str, ...], comment: str, is_triangle: bool
) -> Sample:
    """Split the lines with every plausible dialect, and return the best split. `delimiter` limits the candidates."""
    text = "".join(lines)
    delimiters = [delimiter] if delimiter else [mark for mark in DELIMITERS if mark in text] or [","]
    split = _split_triangle if is_triangle else _split
    # A triangle's rows are padded to one width, so any split at single spaces would fit. That split is not tried.
    samples = [
        split(replace(dialect, comment=comment), lines, first_line, NumberFormat(".", na))
        for mark in delimiters
        for dialect in _dialects(mark, text, is_given=bool(delimiter))
        if dialect.merged or mark != BLANKS or not is_triangle
    ]
    not_by_spaces = [sample for sample in samples if sample.dialect.delimiter != BLANKS]
    candidates = [
        sample
        for sample in samples
        if sample.dialect.delimiter != BLANKS or not any(other.rules_out(sample) for other in not_by_spaces)
    ]
    return max(candidates, key=lambda sample: sample.score)


def _split(dialect: Dialect, lines: Sequence[str], first_line: int, numbers: NumberFormat) -> Sample:
    """Split the lines with one dialect."""
    sample = Sample.of(dialect, dialect.records(lines, first_line), numbers)
    if dialect.is_blanks:
        # In aligned columns a name may hold single spaces, while two or more spaces separate the names.
        for i, record in enumerate(sample.records[:MAX_HEADER_RECORDS]):
            names = re.split(r"\s{2,}|\t", lines[record.line - first_line].strip())
            if len(names) == sample.width < len(record.cells) and (numbers.read(names) == TEXT).all():
                records = [*sample.records[:i], record._replace(cells=names), *sample.records[i + 1 :]]
                return Sample.of(dialect, records, numbers)
    return sample


def _split_triangle(dialect: Dialect, lines: Sequence[str], first_line: int, numbers: NumberFormat) -> Sample:
    """Split the lines of a triangular matrix, padding the rows that stop at the diagonal.

    A header that lacks the corner cell is not padded.
    """
    as_typed = _split(dialect, lines, first_line, numbers).records
    width = max((len(record.cells) for record in as_typed), default=0)
    dialect = replace(dialect, min_cells=width)
    records = [record._replace(cells=record.cells + [""] * (width - len(record.cells))) for record in as_typed]
    top = next((i for i, record in enumerate(as_typed) if len(record.cells) >= width - 1), None)
    if top is not None and len(as_typed[top].cells) == width - 1 and as_typed[top].cells[0].strip():
        records[top] = as_typed[top]
    return Sample.of(dialect, records, numbers)


def _dialects(delimiter: str, text: str, is_given: bool) -> list[Dialect]:
    """Return the dialects to try for one delimiter. If their scores tie, the first is chosen."""
    if delimiter == BLANKS:
        return [Dialect(BLANKS, merged=True), Dialect(BLANKS)]
    before_a_quote = re.compile(rf'{re.escape(delimiter)} +"[^\n"]+"')
    padded = False
    if " " in text:
        is_usually_padded = text.count(delimiter + " ") > text.count(delimiter) / 2
        padded = is_usually_padded or bool(before_a_quote.search(text))
    doubled_tabs = delimiter == "\t" and "\t\t" in text and not is_given
    dialect = Dialect(delimiter, padded=padded)
    return [dialect, replace(dialect, merged=True)] if doubled_tabs else [dialect]
