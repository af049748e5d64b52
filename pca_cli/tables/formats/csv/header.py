"""Finding where the table starts: title lines, then perhaps a header and a row of units, then the data."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import pairwise

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.errors import PcaError
from pca_cli.settings.likert import folded
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.likert import words_on_scales
from pca_cli.tables.cells.numbers import TEXT, meant_as_number
from pca_cli.tables.columns.answers import MOST_ANSWERS
from pca_cli.tables.formats.csv.delimiters import Sample
from pca_cli.tables.formats.csv.numeric_header import LONG_RUN, is_axis
from pca_cli.tables.names import loosely
from pca_cli.values import Value
from pca_cli.wording import counted, option

_COMMENT_MARK = re.compile(r"^\s*#+\s*+(?!of\b)(?=.)")
_MEASUREMENT = re.compile(r"\s*([<>≤≥~]|[-+]?[.,]?\d)")
_DIMENSION = re.compile(r".+ \((Labels|Codes)\)")  # as Eurostat heads the labels of the rows
_UNIT = re.compile(
    r"[(\[].*[)\]]|.{0,5}[/%°µμ^²³].{0,5}|[-1]|units?|pp[mbt]|deg\w*|mins?|secs?|hours?|days?|years?|count"
    r"|[kcmnu]?(m|g|s|l|mol|v|a|w|j|n|hz|pa|bar)|h|k|t|in|ft|lbs?|usd|eur|[$€£]",
    re.IGNORECASE,
)


class Start(Value):
    """`header` and `data` are positions among the sample's records."""

    header: int | None
    data: int
    names: list[str]
    warnings: list[str]


def _without_answers(sample: Sample, reading: ReadSettings) -> Indices:
    """The numeric columns. A code such as -99 does not make one of a column that holds answers of --likert."""
    numeric = sample.numeric_columns()
    words = words_on_scales(reading.scales())
    if not words:
        return numeric
    answered = [j for record in sample.records for j, cell in enumerate(record.cells) if folded(cell) in words]
    return np.setdiff1d(numeric, answered)


class HeaderSearch:
    """Rows are judged by what they hold in the columns that are numeric further down."""

    def __init__(self, sample: Sample, reading: ReadSettings, origin: Origin, text_only: bool) -> None:
        self.sample = sample
        self.reading = reading
        self.origin = origin
        self.text_only = text_only
        self.records = sample.records
        self.width = sample.width
        self.numeric = _without_answers(sample, reading)[: 0 if text_only else None]
        self.warnings: list[str] = []
        count = len(self.records)
        self.first_data = next(filter(self._is_clearly_data, range(count if self.numeric.size else 0)), count)
        below = [record.cells for record in self.records[self.first_data :] if len(record.cells) == self.width]
        used = (j + 1 for j in reversed(range(self.width)) if any(cells[j].strip() for cells in below))
        self.filled_width = next(used, self.width)

    def start(self, known: Collection[str]) -> Start:
        """`known` are names that the header should have, from a model or an earlier file."""
        qualtrics = self._qualtrics_start()
        if qualtrics:
            return qualtrics
        header = self._known_header(known)
        guessed = False
        if header is None:
            header, guessed = self._header()
        data = self._top_of_data() if header is None else header
        self._check_above(data, has_header=header is not None)
        if self.reading.header is False or (header is None and not self.reading.header):
            return Start(None, data, [""] * self.filled_width, self._guess(data, "data", option("header")))
        if data == len(self.records):
            raise PcaError(f"{self.origin.name} has no header and no rows of numbers. Check {option('delimiter')}.")
        header = data
        data = data + 1
        warnings = self.warnings + (self._guess(header, "the header", option("header", False)) if guessed else [])
        end = self.first_data if self.first_data > header else min(data + 1, len(self.records))
        while data < end and (self._is_comment(data) or self._is_second_header(data, header)):
            if not self._is_comment(data):
                warnings.append(f"{self._place(data)} is taken for units or a second header, and skipped.")
            data += 1
        return Start(header, data, self._names(header), warnings)

    def _qualtrics_start(self) -> Start | None:
        """Its header has a row of names, one of the questions' wordings, and in newer files one of ids."""
        top = self.records[:10]
        for i, record in enumerate(top[2:]):
            if record.cells[-1].startswith('{"ImportId"'):
                return Start(i, i + 3, self._names(i), [])
        for i, (names, wordings) in enumerate(pairwise(top)):
            if (names.cells[0], wordings.cells[0]) == ("StartDate", "Start Date"):
                return Start(i, i + 2, self._names(i), [])
        return None

    def _known_header(self, known: Collection[str]) -> int | None:
        wanted = set(map(loosely, known))
        for i in range(min(self.first_data + 1, len(self.records)) if wanted else 0):
            if self._fits(i) and wanted <= set(map(loosely, self._aligned(i))):
                return i
        return None

    def _header(self) -> tuple[int | None, bool]:
        """The best row of names above the data, and whether it might be data instead."""
        fitting = (i for i in range(len(self.records)) if self._fits(i))
        if self.reading.header and self.reading.skip_rows is not None:
            return next(fitting, None), False
        if not self.numeric.size:
            return next((i for i in fitting if sum(map(bool, self._aligned(i))) >= self.width - 1), None), False
        counts = {i: self._count_names(i) for i in range(self.first_data)}
        named = {i: count for i, count in counts.items() if count}
        top = self.first_data
        if top < len(self.records) and len(self.numeric) not in named.values() and self._is_axis(top):
            beside_text = (self.sample.values[top] == TEXT).any()
            return top, not (beside_text and len(self.numeric) >= LONG_RUN)
        if not named:
            return None, False
        # Of equally good rows the nearest to the data wins, unless the user has said where to start.
        nearness = -1 if self.reading.skip_rows is not None or self.reading.transpose else 1
        most = max(named.values())
        best, *rivals = (i for i in named if named[i] == most)
        if rivals:
            best = max(
                best,
                *rivals,
                key=lambda i: (not self._is_comment(i), not self._has_answers(i), -self._measurements(i), nearness * i),
            )
        if best - 1 in named and not self._is_comment(best - 1):
            if self._is_units(best):
                best -= 1
            elif named[best - 1] == named[best]:
                self.warnings.append(
                    f"{self._place(best)} is taken for the header, but the line above could be. "
                    f"If it is, give {option('skip_rows', self.records[best - 1].line - 1)}."
                )
        numbers = np.count_nonzero(meant_as_number(self._values(best)))
        return best, bool(len(self.numeric) / 2 <= numbers < LONG_RUN)

    def _count_names(self, i: int) -> int:
        """How many different names a row gives the numeric columns; 0 if it cannot be their header."""
        if not self._fits(i):
            return 0
        cells = self._aligned(i)
        values = self._values(i)
        names = list(filter(None, (cells[j].strip() for j in self.numeric)))
        texts = np.count_nonzero(values == TEXT)
        numbers = meant_as_number(values)
        if not texts or len(names) <= len(self.numeric) / 2:
            return 0
        if texts < numbers.sum() and not is_axis(values[numbers], self._rows_below(i)[:, numbers]):
            return 0
        return len(set(names))

    def _top_of_data(self) -> int:
        """With no header, damaged rows at the top are still data: they must be reported, not skipped."""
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
        """Refuse to skip, as a title, what may be another table or this table's own header."""
        if self.reading.skip_rows is not None or top == 0 or top == len(self.records):
            return
        remedy = (
            f"To read from line {self.records[top].line} on, give {option('skip_rows', self.records[top].line - 1)}."
        )
        above = [self.sample.values[i] for i in range(top) if not self._is_comment(i)]
        for one, next_one in pairwise(above):
            if len(one) == len(next_one) and all(_is_mostly_numbers(row) for row in (one, next_one)):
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
        names = [name.strip() for name in self._aligned(header)]
        if self._is_one_short(header):
            firsts = [row[0] for row in self.sample.values[self.first_data :] if len(row) == self.width]
            numbers = np.array([value for value in firsts if np.isfinite(value)])
            if (numbers % 1).any() or len(set(numbers)) < len(numbers):
                raise PcaError(
                    f"{self._place(header)}: the header has {counted(self.width - 1, 'name')}, but the rows have "
                    f"{self.width} fields, and the first is not a row name. Add the missing name, or check "
                    f"{option('delimiter')} and {option('decimal')}."
                )
        while len(names) > self.filled_width and not names[-1]:
            names.pop()
        return names

    def _guess(self, i: int, taken_for: str, remedy: str) -> list[str]:
        if self.reading.header is not None or i == len(self.records):
            return []
        return [f"{self._place(i)} holds numbers, and is taken for {taken_for}. If it is not, give {remedy}."]

    def _place(self, i: int) -> str:
        return self.origin.place(self.records[i].line)

    def _is_comment(self, i: int) -> bool:
        """A whole row of data is no comment, though its label be #1."""
        marked = self.records[i].cells[0].lstrip().startswith("#") and self.sample.values[i][0] == TEXT
        return marked and not self._is_clearly_data(i)

    def _cells(self, i: int) -> list[str]:
        """A row's cells without the # that NumPy and others put before a header."""
        first, *rest = self.records[i].cells
        if first == "#" and self.sample.dialect.is_blanks and len(rest) >= self.width:
            return rest
        return [_COMMENT_MARK.sub("", first), *rest]

    def _is_one_short(self, i: int) -> bool:
        """R writes no name over its column of row names."""
        return len(self._cells(i)) == self.width - 1 and self.filled_width == self.width

    def _fits(self, i: int) -> bool:
        cells = self._cells(i)
        return self._is_one_short(i) or (len(cells) >= self.filled_width and not "".join(cells[self.width :]).strip())

    def _aligned(self, i: int) -> list[str]:
        cells = [""] * self._is_one_short(i) + self._cells(i)
        return (cells + [""] * self.width)[: self.width]

    def _values(self, i: int) -> Vector:
        """What a row that fits holds in the numeric columns."""
        values = self.sample.values[i][-len(self._cells(i)) :]
        return np.concatenate([[np.nan] * self._is_one_short(i), values, np.full(self.width, np.nan)])[self.numeric]

    def _rows_below(self, i: int) -> Matrix:
        rows = [row for row in self.sample.values[max(i + 1, self.first_data) :] if len(row) == self.width]
        return np.array(rows).reshape(-1, self.width)[:, self.numeric]

    def _is_clearly_data(self, i: int) -> bool:
        if len(self.sample.values[i]) != self.width:
            return False
        values = self.sample.values[i][self.numeric]
        return bool(TEXT not in values and meant_as_number(values).sum() > len(values) / 2)

    def _is_axis(self, i: int) -> bool:
        values = self._values(i)
        there = np.isfinite(values)
        return bool(there[1:].all()) and is_axis(values[there], self._rows_below(i)[:, there])

    def _is_units(self, i: int) -> bool:
        units = [bool(_UNIT.fullmatch(cell)) for cell in map(str.strip, self._aligned(i)) if cell]
        return sum(units) > len(units) / 2

    def _measurements(self, i: int) -> int:
        """Cells such as <0.1 or 13kg, which mark a damaged row of data more than a row of names."""
        cells = self._aligned(i)
        return sum(bool(_MEASUREMENT.match(cells[j])) for j in self.numeric)

    def _has_answers(self, i: int) -> bool:
        """Whether a row has, in two columns or more, words that the rows of data have there too."""
        cells = self._aligned(i)
        return sum((j, cell) in self._words_in_data for j, cell in enumerate(cells)) >= 2

    @cached_property
    def _words_in_data(self) -> set[tuple[int, str]]:
        rows = filter(self._is_clearly_data, range(self.first_data, len(self.records)))
        return {
            (j, self.records[i].cells[j]) for i in rows for j in np.flatnonzero(self.sample.values[i] == TEXT).tolist()
        }

    def _is_second_header(self, i: int, header: int) -> bool:
        if all(_DIMENSION.fullmatch(cell.strip()) for cell in self.records[i].cells if cell.strip()):
            return True
        if not self.numeric.size and i == header + 1 and self._holds_questions(i):
            return True
        if i > min(header + 2, self.first_data) or not self._fits(i) or not self.numeric.size or self.reading.transpose:
            return False
        values = self._values(i)
        texts = np.count_nonzero(values == TEXT)
        numbers = meant_as_number(values).sum()
        # Dashes alone are units too, if the row lacks the label that a row of data would have.
        dashes = set(map(str.strip, self._aligned(i))) == {"-", ""} and len(self.numeric) < self.filled_width
        if dashes or (self._is_units(i) and texts > numbers):
            return True
        return bool(texts > len(values) / 2 and not self._measurements(i) and not self._has_answers(i))

    def _holds_questions(self, i: int) -> bool:
        """Whether a row has a question of its own above each column that holds a few repeated answers."""
        if self.text_only or self.reading.transpose or not self._fits(i):
            return False
        rows = [record.cells for record in self.records[i + 1 :] if len(record.cells) == self.width]
        answers = [set(map(folded, cells)) for cells in zip(*rows, strict=True)]
        items = [j for j, seen in enumerate(answers) if 1 < len(seen) <= min(MOST_ANSWERS, len(rows) - 1)]
        cells = self._aligned(i)
        questions = {folded(cells[j]) for j in items}
        known = words_on_scales(self.reading.scales()).union(*(answers[j] for j in items))
        if not 2 <= len(items) == len(questions - known):
            return False
        return sum(question.endswith("?") or len(question.split()) > 3 for question in questions) > len(items) / 2


def _is_mostly_numbers(values: Vector) -> bool:
    numbers = meant_as_number(values).sum()
    return bool(numbers >= 2 and numbers >= np.count_nonzero(values == TEXT))
