"""Finding the rows that --row names: by a label, by a range of labels, or by the numbers of rows or lines."""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.tables.blocks import Block
from pca_cli.tables.names import tidy
from pca_cli.wording import option, quoted

_NUMBERS = re.compile(
    r"(?P<unit>(?:row|line)s? *)?(?P<low>\d{1,15})(?: *(?:\.\.|-) *(?:row|line)? *(?P<high>\d{1,15}))?"
)

# As the report writes them: "row 7 (line 8)", and "north (row 7, line 8)" for a label that is repeated.
_NAME_WITH_NUMBER = re.compile(r"(?P<first>row \d+) \(.*\)|.* \((?P<inside>row \d+)(?:, .*)?\)")


class _LabelRange:
    """From the first row with one label to the next with another."""

    def __init__(self, wanted: str) -> None:
        first, _, last = wanted.partition("..")
        self._first = first.strip()
        self._last = last.strip()
        self._has_started = False
        self.has_ended = False
        self.name = f"{self._first} to {self._last}"

    def among(self, labels_of_rows: Sequence[set[str]]) -> list[int]:
        if not self._last:
            return []
        rows = []
        for i, labels in enumerate(labels_of_rows):
            self._has_started |= self._first in labels
            if self._has_started and not self.has_ended:
                rows.append(i)
                self.has_ended = self._last in labels
        return rows


class _NumberRange:
    """Of rows, or of the file's lines. It is empty if --row has no such form."""

    def __init__(self, wanted: str) -> None:
        match = _NUMBERS.fullmatch(wanted)
        self._unit = "line" if wanted.startswith("line") else "row"
        self._low = int(match["low"]) if match else 0
        self._high = int(match["high"] or self._low) if match else -1
        self._rows_seen = 0
        self.size = self._high - self._low + 1

    @property
    def name(self) -> str:
        return f"{self._unit} {self._low}" if self.size == 1 else f"{self._unit}s {self._low} to {self._high}"

    def among(self, block: Block) -> list[int]:
        numbers = block.lines if self._unit == "line" else self._rows_seen + 1 + np.arange(len(block))
        self._rows_seen += len(block)
        return list(np.flatnonzero((self._low <= numbers) & (numbers <= self._high)).tolist())


class RowSearch:
    """One pass tries three readings of the text: as a label, as a range of labels, and as numbers."""

    def __init__(self, analysis: Analysis, label: str | None, text: str) -> None:
        self.columns = list(dict.fromkeys(name for name in (label, *analysis.other_columns[:1]) if name is not None))
        self._label = label
        self._has_keys = bool(analysis.data.groups)
        self._wanted = tidy(text)
        numbered = _NAME_WITH_NUMBER.fullmatch(self._wanted)
        self._label_range = _LabelRange(self._wanted)
        self._number_range = _NumberRange(numbered["first"] or numbered["inside"] if numbered else self._wanted)
        self._counts = np.zeros(3, dtype=int)
        self.names = (self._wanted, self._label_range.name, self._number_range.name)

    def labels_of_rows(self, block: Block) -> list[set[str]]:
        """Return all the labels by which each row of the block is known."""
        cells_of_rows = zip(*(block.cells[name].texts for name in self.columns), strict=True)
        labels = [{*map(tidy, cells), f"{self._label} {tidy(cells[0])}"} for cells in cells_of_rows]
        if not self._has_keys:
            return labels
        keys = map(block.origin.line_name, block.lines.tolist())
        known = labels or [set()] * len(block)
        return [{key, *own, *(f"{one} ({key})" for one in own)} for key, own in zip(keys, known, strict=True)]

    def among(self, block: Block, labels_of_rows: Sequence[set[str]]) -> list[list[int]]:
        """Return the positions in this block that match, for each reading. The blocks must come in order."""
        matches = [
            [i for i, labels in enumerate(labels_of_rows) if self._wanted in labels],
            self._label_range.among(labels_of_rows),
            self._number_range.among(block),
        ]
        self._counts += [len(rows) for rows in matches]
        return matches

    @property
    def has_found_label(self) -> bool:
        return bool(self._counts[0])

    def reading(self, may_repeat: bool = False) -> int:
        """Return the index of the reading that holds, after the pass."""
        by_label, _, by_number = self._counts
        if by_label == 1 or (by_label and may_repeat):
            return 0
        if not by_label and self._label_range.has_ended:
            return 1
        is_a_lost_label = self._label and self._wanted.isdecimal()  # where rows have labels, a bare number is one
        if not by_label and by_number and by_number == self._number_range.size and not is_a_lost_label:
            return 2
        fault = "several rows are" if by_label else "no row is"
        raise PcaError(
            f"{option('row')}: {fault} labelled {quoted(self._wanted)}. "
            "Give a label, a number as in 'row 7' or 'line 8', or a range as FIRST..LAST."
        )
