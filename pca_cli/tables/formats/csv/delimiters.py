"""Finding the delimiter: split the head of the file each way, and see which gives a table of numbers."""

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
STRAY_RATIO = 3  # answers in words for each number, from which the numbers in a column are strays
_TWO_NUMBERS = re.compile(r"(?<!\S)[-+]?[\d.,]*\d\.?\s+[-+]?[\d.,]*\d\.?(?!\S)")


class Sample(Value):
    """The head of a file, split one way. `values` is each record as `NumberFormat.read` sees it."""

    dialect: Dialect
    records: list[Record]
    values: list[Vector]

    @classmethod
    def of(cls, dialect: Dialect, records: list[Record], numbers: NumberFormat) -> "Sample":
        # The first is read apart, since names would keep all the others from the quick way for plain numbers.
        parts = ([cell for record in some for cell in record.cells] for some in (records[:1], records[1:]))
        flat = np.concatenate(list(map(numbers.read, parts)))
        return cls(dialect, records, np.split(flat, np.cumsum([len(r.cells) for r in records]))[:-1])

    @cached
    def _weight_by_width(self) -> dict[int, float]:
        """For each width of record, how many characters its numbers take, plus a little for each record."""
        weights: dict[int, float] = {}
        for record, values in zip(self.records, self.values, strict=True):
            sizes = np.fromiter(map(len, record.cells), int)
            weight = 0.01 + float((sizes + 1) @ meant_as_number(values))
            weights[len(values)] = weights.get(len(values), 0) + weight
        return weights

    @cached
    def width(self) -> int:
        """The number of fields in the table's rows. One long row must not outweigh two right ones."""
        with_numbers = [values for values in self.values if meant_as_number(values).any()]
        counts = Counter(map(len, with_numbers or self.values))
        return max(counts, key=lambda width: counts[width] * self._weight_by_width[width], default=1)

    def numeric_columns(self, start: int = 0) -> Indices:
        """The columns that hold mostly numbers from record `start` on, in rows that hold any."""
        rows = np.array([row for row in self.values[start:] if len(row) == self.width]).reshape(-1, self.width)
        has_numbers = meant_as_number(rows).any(axis=1)
        are_stray = 0 < STRAY_RATIO * has_numbers.sum() < len(rows)
        answers = self._answers_around_numbers(start) if are_stray else 0
        rows = rows[has_numbers]
        numbers = meant_as_number(rows).sum(axis=0)
        texts = (rows == TEXT).sum(axis=0)
        return np.flatnonzero((numbers >= texts) & (numbers > 0) & (STRAY_RATIO * numbers > answers))

    def _answers_around_numbers(self, start: int) -> Indices:
        """For each column, how many cells repeat one of several words, in the paragraph of the first row with a number.

        Titles do not repeat their words, and notes follow a blank line, so this finds tables of answers.
        """
        words: list[Counter[str]] = []
        has_numbers = False
        last_line = -1
        for record, values in zip(self.records[start:], self.values[start:], strict=True):
            if record.line > last_line + 1 or not words:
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
        """A line of names as wide as the rows is strong evidence; one a field off is some."""
        above = takewhile(lambda values: len(values) != self.width or not meant_as_number(values).any(), self.values)
        lines = zip(self.records, above, strict=False)
        off = [abs(len(values) - self.width) for record, values in lines if _may_be_names(record, values)]
        return {0: 2.0, 1: 1.5}.get(min(off, default=2), 1.0)

    @property
    def row_count(self) -> int:
        return sum(len(values) == self.width for values in self.values)

    @cached
    def share_with_quotes(self) -> float:
        """Splitting at the wrong mark leaves the quotes in the cells."""
        return sum('"' in "".join(record.cells) for record in self.records) / max(len(self.records), 1)

    @property
    def score(self) -> float:
        weight = self._weight_by_width[self.width] if self.width > 1 else 0
        return weight * self.header_bonus * (1 - 0.75 * self.share_with_quotes)

    def rules_out(self, spaces: "Sample") -> bool:
        """Spaces also occur inside labels ("Sample 1"), so they count only where numbers would run together."""
        if self.score == 0 or self.header_bonus < spaces.header_bonus or self.row_count < 0.8 * spaces.row_count:
            return False
        if self.share_with_quotes > spaces.share_with_quotes:
            return False
        rows = zip(self.records, self.values, strict=True)
        texts = [record.cells[j] for record, values in rows for j in np.flatnonzero(values == TEXT)]
        return sum(bool(_TWO_NUMBERS.search(text[:200])) for text in texts) <= len(self.records) / 2


def _may_be_names(record: Record, values: Vector) -> bool:
    """A row of missing-value markers has no number either, but it is no header."""
    if meant_as_number(values).any():
        return False
    markers = sum(bool(record.cells[j].strip()) for j in np.flatnonzero(np.isnan(values)))
    return markers < max(len(values) / 3, 2)


def best_sample(
    lines: Sequence[str], first_line: int, delimiter: str | None, na: tuple[str, ...], comment: str, is_triangle: bool
) -> Sample:
    text = "".join(lines)
    present = [delimiter] if delimiter else [mark for mark in DELIMITERS if mark in text] or [","]
    split = _split_triangle if is_triangle else _split
    samples = [
        split(replace(dialect, comment=comment), lines, first_line, NumberFormat(".", na))
        for mark in present
        for dialect in _dialects(mark, text, given=bool(delimiter))
        if dialect.merged or mark != BLANKS or not is_triangle  # with padding, any split at single spaces would fit
    ]
    marked = [sample for sample in samples if sample.dialect.delimiter != BLANKS]
    rivals = [
        one for one in samples if one.dialect.delimiter != BLANKS or not any(other.rules_out(one) for other in marked)
    ]
    return max(rivals, key=lambda sample: sample.score)


def _split(dialect: Dialect, lines: Sequence[str], first_line: int, numbers: NumberFormat) -> Sample:
    sample = Sample.of(dialect, dialect.records(lines, first_line), numbers)
    if dialect.is_blanks:
        # In aligned columns a name may hold single spaces, with wider gaps between the names.
        for i, record in enumerate(sample.records[:20]):
            names = re.split(r"\s{2,}|\t", lines[record.line - first_line].strip())
            if len(names) == sample.width < len(record.cells) and (numbers.read(names) == TEXT).all():
                records = [*sample.records[:i], record._replace(cells=names), *sample.records[i + 1 :]]
                return Sample.of(dialect, records, numbers)
    return sample


def _split_triangle(dialect: Dialect, lines: Sequence[str], first_line: int, numbers: NumberFormat) -> Sample:
    """Its rows may stop at the diagonal. A header without the corner cell is left as it is."""
    as_typed = _split(dialect, lines, first_line, numbers).records
    width = max((len(record.cells) for record in as_typed), default=0)
    dialect = replace(dialect, fewest_cells=width)
    records = [record._replace(cells=record.cells + [""] * (width - len(record.cells))) for record in as_typed]
    top = next((i for i, record in enumerate(as_typed) if len(record.cells) >= width - 1), None)
    if top is not None and len(as_typed[top].cells) == width - 1 and as_typed[top].cells[0].strip():
        records[top] = as_typed[top]
    return Sample.of(dialect, records, numbers)


def _dialects(mark: str, text: str, given: bool) -> list[Dialect]:
    """The ways to split at one mark. The first wins a tie."""
    if mark == BLANKS:
        return [Dialect(BLANKS, merged=True), Dialect(BLANKS)]
    before_a_quote = re.compile(rf'{re.escape(mark)} +"[^\n"]+"')
    padded = " " in text and (text.count(mark + " ") > text.count(mark) / 2 or bool(before_a_quote.search(text)))
    doubled_tabs = mark == "\t" and "\t\t" in text and not given
    return [Dialect(mark, merged, padded) for merged in ((False, True) if doubled_tabs else (False,))]
