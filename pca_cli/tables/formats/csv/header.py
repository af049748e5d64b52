"""Finding where the table starts: title lines, then perhaps a header and a row of units, then the data."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import pairwise

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.errors import PcaError
from pca_cli.settings.likert import normalise_answer
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.likert import words_on_scales
from pca_cli.tables.cells.numbers import TEXT, meant_as_number
from pca_cli.tables.columns.answers import MAX_ANSWERS
from pca_cli.tables.formats.csv.delimiters import Sample
from pca_cli.tables.formats.csv.numeric_header import LONG_RUN, is_numeric_header
from pca_cli.tables.names import loose_key
from pca_cli.values import Value
from pca_cli.wording import counted, option

QUALTRICS_SEARCH_ROWS = 10  # how many records are searched for the header of a Qualtrics export
MAX_UNIT_ROWS = 2  # rows of units or further names that may follow the header
MIN_QUESTION_WORDS = 4  # text of this length counts as a question even without a question mark

_COMMENT_MARK = re.compile(r"^\s*#+\s*+(?!of\b)(?=.)")
_MEASUREMENT = re.compile(r"\s*([<>≤≥~]|[-+]?[.,]?\d)")
_DIMENSION = re.compile(r".+ \((Labels|Codes)\)")  # Eurostat's heading for a column of row labels
_UNIT = re.compile(
    r"[(\[].*[)\]]|.{0,5}[/%°µμ^²³].{0,5}|[-1]|units?|pp[mbt]|deg\w*|mins?|secs?|hours?|days?|years?|count"
    r"|[kcmnu]?(m|g|s|l|mol|v|a|w|j|n|hz|pa|bar)|h|k|t|in|ft|lbs?|usd|eur|[$€£]",
    re.IGNORECASE,
)


class TableStart(Value):
    """Where a table starts, and its column names. `header` and `data` are indices into the sample's records."""

    header: int | None
    data: int
    names: list[str]
    warnings: list[str]


def _numeric_columns(sample: Sample, reading: ReadSettings) -> Indices:
    """Return the numeric columns, except those with --likert answers, whose numbers are only codes such as -99."""
    numeric = sample.numeric_columns()
    words = words_on_scales(reading.scales())
    if not words:
        return numeric
    answered = [
        j for record in sample.records for j, cell in enumerate(record.cells) if normalise_answer(cell) in words
    ]
    return np.setdiff1d(numeric, answered)


class HeaderSearch:
    """The search for the header among a file's first records.

    Each record is judged by what it holds in the columns that are numeric further down. In the methods, `i` is the
    index of a record.
    """

    def __init__(self, sample: Sample, reading: ReadSettings, origin: Origin, text_only: bool) -> None:
        self.sample = sample
        self.reading = reading
        self.origin = origin
        self.text_only = text_only
        self.records = sample.records
        self.width = sample.width
        self.numeric = np.empty(0, np.intp) if text_only else _numeric_columns(sample, reading)
        self.warnings: list[str] = []
        count = len(self.records)
        candidates = range(count if self.numeric.size else 0)
        self.first_data = next(filter(self._is_clearly_data, candidates), count)
        below = [record.cells for record in self.records[self.first_data :] if len(record.cells) == self.width]
        used = (j + 1 for j in reversed(range(self.width)) if any(cells[j].strip() for cells in below))
        self.filled_width = next(used, self.width)  # the width without any empty columns on the right

    def start(self, known: Collection[str]) -> TableStart:
        """Find the header and the first row of data.

        `known` holds names that the header should have, from a model or an earlier file.
        """
        qualtrics = self._qualtrics_start()
        if qualtrics:
            return qualtrics
        header = self._known_header(known)
        guessed = False
        if header is None:
            header, guessed = self._best_header()
        data = self._top_of_data() if header is None else header
        self._check_above(data, has_header=header is not None)
        if self.reading.header is False or (header is None and not self.reading.header):
            warnings = self._guess_warnings(data, "data", option("header"))
            return TableStart(None, data, [""] * self.filled_width, warnings)
        if data == len(self.records):
            raise PcaError(f"{self.origin.name} has no header and no rows of numbers. Check {option('delimiter')}.")
        header = data
        data = data + 1
        warnings = list(self.warnings)
        if guessed:
            warnings += self._guess_warnings(header, "the header", option("header", False))
        end = self.first_data if self.first_data > header else min(data + 1, len(self.records))
        while data < end and (self._is_comment(data) or self._is_second_header(data, header)):
            if not self._is_comment(data):
                warnings.append(f"{self._place(data)} is taken for units or a second header, and skipped.")
            data += 1
        return TableStart(header, data, self._names(header), warnings)

    def _qualtrics_start(self) -> TableStart | None:
        """Return the start of a Qualtrics export, or None for any other file.

        Such an export has a row of names, a row with the wording of the questions, and in newer files a row of ids.
        """
        top = self.records[:QUALTRICS_SEARCH_ROWS]
        for i, record in enumerate(top[2:]):
            if record.cells[-1].startswith('{"ImportId"'):
                return TableStart(i, i + 3, self._names(i), [])
        for i, (names, wordings) in enumerate(pairwise(top)):
            if (names.cells[0], wordings.cells[0]) == ("StartDate", "Start Date"):
                return TableStart(i, i + 2, self._names(i), [])
        return None

    def _known_header(self, known: Collection[str]) -> int | None:
        """Return the first record, no lower than the first row of data, that has all the `known` names."""
        wanted = set(map(loose_key, known))
        for i in range(min(self.first_data + 1, len(self.records)) if wanted else 0):
            if self._has_header_width(i) and wanted <= set(map(loose_key, self._aligned_cells(i))):
                return i
        return None

    def _best_header(self) -> tuple[int | None, bool]:
        """Return the record that is most likely the header, or None, and whether that record could be data instead."""
        fitting = (i for i in range(len(self.records)) if self._has_header_width(i))
        if self.reading.header and self.reading.skip_rows is not None:
            return next(fitting, None), False
        if not self.numeric.size:
            return next((i for i in fitting if sum(map(bool, self._aligned_cells(i))) >= self.width - 1), None), False
        counts = {i: self._count_names(i) for i in range(self.first_data)}
        name_counts = {i: count for i, count in counts.items() if count}
        top = self.first_data
        if top < len(self.records) and len(self.numeric) not in name_counts.values() and self._is_numeric_header(top):
            beside_text = (self.sample.values[top] == TEXT).any()
            return top, not (beside_text and len(self.numeric) >= LONG_RUN)
        if not name_counts:
            return None, False
        # Of equally good rows the nearest to the data wins, unless the user has said where to start.
        nearness = -1 if self.reading.skip_rows is not None or self.reading.transpose else 1
        max_names = max(name_counts.values())

        def preference(i: int) -> tuple[bool, bool, int, int]:
            return not self._is_comment(i), not self._has_answers(i), -self._count_measurements(i), nearness * i

        tied = [i for i in name_counts if name_counts[i] == max_names]
        best = max(tied, key=preference) if len(tied) > 1 else tied[0]
        if best - 1 in name_counts and not self._is_comment(best - 1):
            if self._is_units(best):
                best -= 1
            elif name_counts[best - 1] == name_counts[best]:
                self.warnings.append(
                    f"{self._place(best)} is taken for the header, but the line above could also be the header. "
                    f"If it is, give {option('skip_rows', self.records[best - 1].line - 1)}."
                )
        numbers = np.count_nonzero(meant_as_number(self._numeric_values(best)))
        return best, bool(len(self.numeric) / 2 <= numbers < LONG_RUN)

    def _count_names(self, i: int) -> int:
        """Count the different names that a row gives the numeric columns. Return 0 if it cannot be their header."""
        if not self._has_header_width(i):
            return 0
        cells = self._aligned_cells(i)
        values = self._numeric_values(i)
        names = list(filter(None, (cells[j].strip() for j in self.numeric)))
        texts = np.count_nonzero(values == TEXT)
        numbers = meant_as_number(values)
        if not texts or len(names) <= len(self.numeric) / 2:
            return 0
        if texts < numbers.sum() and not is_numeric_header(values[numbers], self._rows_below(i)[:, numbers]):
            return 0
        return len(set(names))

    def _top_of_data(self) -> int:
        """Return the first record of data in a file with no header.

        Damaged rows at the top are included, so that they are reported and not skipped as titles.
        """
        top = min(self.first_data, len(self.records))
        while top and not self._is_comment(top - 1):
            values = self.sample.values[top - 1]
            cells = self.records[top - 1].cells
            markers = any(cell.strip() and np.isnan(value) for cell, value in zip(cells, values, strict=True))
            if not (markers or meant_as_number(values).any()):
                break
            top -= 1
        return top

    def _check_above(self, top: int, has_header: bool) -> None:
        """Raise an error if the lines above record `top` may be another table or a faulty header, and not titles."""
        if self.reading.skip_rows is not None or top == 0 or top == len(self.records):
            return
        remedy = (
            f"To read from line {self.records[top].line} on, give {option('skip_rows', self.records[top].line - 1)}."
        )
        above = [self.sample.values[i] for i in range(top) if not self._is_comment(i)]
        for upper, lower in pairwise(above):
            if len(upper) == len(lower) and all(_is_mostly_numbers(row) for row in (upper, lower)):
                raise PcaError(f"{self._place(top)}: a second table starts here. Keep one table. {remedy}")
        last = self.records[top - 1]
        fields = sum(bool(cell.strip()) for cell in last.cells)
        if not has_header and fields > 1 and not self._is_comment(top - 1):
            raise PcaError(
                f"{self._place(top - 1)} has {counted(fields, 'name')}, but the rows have "
                f"{counted(self.width, 'field')} between {self.sample.dialect}. "
                f"Mend the header, or check {option('delimiter')}. {remedy}"
            )

    def _names(self, header: int) -> list[str]:
        """Return the column names. Raise an error if one is missing, unless the first column holds row names."""
        names = [name.strip() for name in self._aligned_cells(header)]
        if self._is_one_short(header):
            first_column = [row[0] for row in self.sample.values[self.first_data :] if len(row) == self.width]
            numbers = np.array([value for value in first_column if np.isfinite(value)])
            if (numbers % 1).any() or len(set(numbers)) < len(numbers):
                raise PcaError(
                    f"{self._place(header)}: the header has {counted(self.width - 1, 'name')}, but the rows have "
                    f"{self.width} fields, and the first is not a row name. Add the missing name, or check "
                    f"{option('delimiter')} and {option('decimal')}."
                )
        while len(names) > self.filled_width and not names[-1]:
            names.pop()
        return names

    def _guess_warnings(self, i: int, taken_for: str, remedy: str) -> list[str]:
        """Return a warning that a row of numbers was taken for data or the header, unless the user said which it is."""
        if self.reading.header is not None or i == len(self.records):
            return []
        return [f"{self._place(i)} holds numbers, and is taken for {taken_for}. If it is not, give {remedy}."]

    def _place(self, i: int) -> str:
        return self.origin.place(self.records[i].line)

    def _is_comment(self, i: int) -> bool:
        """Return True if the record starts with #. A whole row of data with a label such as #1 is not a comment."""
        starts_with_hash = self.records[i].cells[0].lstrip().startswith("#") and self.sample.values[i][0] == TEXT
        return starts_with_hash and not self._is_clearly_data(i)

    def _cells(self, i: int) -> list[str]:
        """Return a row's cells, without the # that NumPy and other programs put before a header."""
        first, *rest = self.records[i].cells
        if first == "#" and self.sample.dialect.is_blanks and len(rest) >= self.width:
            return rest
        return [_COMMENT_MARK.sub("", first), *rest]

    def _is_one_short(self, i: int) -> bool:
        """Return True if the row is one cell short, like a header from R, which omits the column of row names."""
        return len(self._cells(i)) == self.width - 1 and self.filled_width == self.width

    def _has_header_width(self, i: int) -> bool:
        """Return True if the row has the right number of cells to be the header."""
        cells = self._cells(i)
        return self._is_one_short(i) or (len(cells) >= self.filled_width and not "".join(cells[self.width :]).strip())

    def _aligned_cells(self, i: int) -> list[str]:
        """Return a row's cells, padded or cut so that they line up with the table's columns."""
        cells = [""] * self._is_one_short(i) + self._cells(i)
        return (cells + [""] * self.width)[: self.width]

    def _numeric_values(self, i: int) -> Vector:
        """Return a row's values in the numeric columns. The row must be as wide as a header could be."""
        values = self.sample.values[i][-len(self._cells(i)) :]
        return np.concatenate([[np.nan] * self._is_one_short(i), values, np.full(self.width, np.nan)])[self.numeric]

    def _rows_below(self, i: int) -> Matrix:
        """Return the numeric columns of the data rows below record `i`."""
        rows = [row for row in self.sample.values[max(i + 1, self.first_data) :] if len(row) == self.width]
        return np.array(rows).reshape(-1, self.width)[:, self.numeric]

    def _is_clearly_data(self, i: int) -> bool:
        """Return True if the row has the table's width, and mostly numbers and no text in the numeric columns."""
        if len(self.sample.values[i]) != self.width:
            return False
        values = self.sample.values[i][self.numeric]
        return bool(TEXT not in values and meant_as_number(values).sum() > len(values) / 2)

    def _is_numeric_header(self, i: int) -> bool:
        """Return True if the row is a header of numbers, such as years or wavelengths."""
        values = self._numeric_values(i)
        is_number = np.isfinite(values)
        return bool(is_number[1:].all()) and is_numeric_header(values[is_number], self._rows_below(i)[:, is_number])

    def _is_units(self, i: int) -> bool:
        units = [bool(_UNIT.fullmatch(cell)) for cell in map(str.strip, self._aligned_cells(i)) if cell]
        return sum(units) > len(units) / 2

    def _count_measurements(self, i: int) -> int:
        """Count the cells such as <0.1 or 13kg, which suggest a damaged row of data and not a row of names."""
        cells = self._aligned_cells(i)
        return sum(bool(_MEASUREMENT.match(cells[j])) for j in self.numeric)

    def _has_answers(self, i: int) -> bool:
        """Return True if, in two columns or more, the row has a word that the data also has in that column."""
        cells = self._aligned_cells(i)
        return sum((j, cell) in self._words_in_data for j, cell in enumerate(cells)) >= 2

    @cached_property
    def _words_in_data(self) -> set[tuple[int, str]]:
        """The column and the text of every text cell in the rows that are clearly data."""
        rows = filter(self._is_clearly_data, range(self.first_data, len(self.records)))
        return {
            (j, self.records[i].cells[j]) for i in rows for j in np.flatnonzero(self.sample.values[i] == TEXT).tolist()
        }

    def _is_second_header(self, i: int, header: int) -> bool:
        """Return True if a row below the header holds units, questions or further names, and so is not data."""
        if all(_DIMENSION.fullmatch(cell.strip()) for cell in self.records[i].cells if cell.strip()):
            return True
        if not self.numeric.size and i == header + 1 and self._holds_questions(i):
            return True
        if (
            i > min(header + MAX_UNIT_ROWS, self.first_data)
            or not self._has_header_width(i)
            or not self.numeric.size
            or self.reading.transpose
        ):
            return False
        values = self._numeric_values(i)
        texts = np.count_nonzero(values == TEXT)
        numbers = meant_as_number(values).sum()
        # Dashes alone are units too, if the row lacks the label that a row of data would have.
        dashes = set(map(str.strip, self._aligned_cells(i))) == {"-", ""} and len(self.numeric) < self.filled_width
        if dashes or (self._is_units(i) and texts > numbers):
            return True
        return bool(texts > len(values) / 2 and not self._count_measurements(i) and not self._has_answers(i))

    def _holds_questions(self, i: int) -> bool:
        """Return True if the row has a different question above each column that holds a few repeated answers."""
        if self.text_only or self.reading.transpose or not self._has_header_width(i):
            return False
        rows = [record.cells for record in self.records[i + 1 :] if len(record.cells) == self.width]
        answers = [set(map(normalise_answer, cells)) for cells in zip(*rows, strict=True)]
        items = [j for j, seen in enumerate(answers) if 1 < len(seen) <= min(MAX_ANSWERS, len(rows) - 1)]
        cells = self._aligned_cells(i)
        questions = {normalise_answer(cells[j]) for j in items}
        known = words_on_scales(self.reading.scales()).union(*(answers[j] for j in items))
        if not 2 <= len(items) == len(questions - known):
            return False
        are_questions = (text.endswith("?") or len(text.split()) >= MIN_QUESTION_WORDS for text in questions)
        return sum(are_questions) > len(items) / 2


def _is_mostly_numbers(values: Vector) -> bool:
    numbers = meant_as_number(values).sum()
    return bool(numbers >= 2 and numbers >= np.count_nonzero(values == TEXT))
