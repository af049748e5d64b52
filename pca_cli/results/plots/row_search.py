"""Finding the rows that --row names: by a label, a range of labels, or row or line numbers."""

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

# The report names rows as "row 7 (line 8)", or as "north (row 7, line 8)" if the label is repeated.
_NAME_WITH_NUMBER = re.compile(r"(?P<first>row \d+) \(.*\)|.* \((?P<inside>row \d+)(?:, .*)?\)")

# The interpretations of the text of --row, as indices into a search's names and matches.
_AS_LABEL, _AS_LABEL_RANGE, _AS_NUMBERS = range(3)


class _LabelRange:
    """The range FIRST..LAST, which runs from the first row labelled FIRST to the next row labelled LAST."""

    def __init__(self, query: str) -> None:
        first, _, last = query.partition("..")
        self._first = first.strip()
        self._last = last.strip()
        self._has_started = False
        self.has_ended = False
        self.name = f"{self._first} to {self._last}"

    def find_matches(self, labels_of_rows: Sequence[set[str]]) -> list[int]:
        """Return the positions in this block that lie in the range. The blocks must come in order."""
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
    """A range of row numbers or line numbers. It is empty if the query does not have that form."""

    def __init__(self, query: str) -> None:
        match = _NUMBERS.fullmatch(query)
        self._unit = "line" if query.startswith("line") else "row"
        self._low = int(match["low"]) if match else 0
        self._high = int(match["high"] or self._low) if match else -1
        self._rows_seen = 0
        self.size = self._high - self._low + 1

    @property
    def name(self) -> str:
        return f"{self._unit} {self._low}" if self.size == 1 else f"{self._unit}s {self._low} to {self._high}"

    def find_matches(self, block: Block) -> list[int]:
        """Return the positions in this block that lie in the range. The blocks must come in order."""
        numbers = block.lines if self._unit == "line" else self._rows_seen + 1 + np.arange(len(block))
        self._rows_seen += len(block)
        return list(np.flatnonzero((self._low <= numbers) & (numbers <= self._high)).tolist())


class RowSearch:
    """A search that tries three interpretations of the text in one pass: a label, a range of labels, and numbers."""

    def __init__(self, analysis: Analysis, label: str | None, text: str) -> None:
        self.columns = list(dict.fromkeys(name for name in (label, *analysis.other_columns[:1]) if name is not None))
        self._label = label
        self._has_keys = bool(analysis.data.groups)
        self._query = tidy(text)
        numbered = _NAME_WITH_NUMBER.fullmatch(self._query)
        self._label_range = _LabelRange(self._query)
        self._number_range = _NumberRange(numbered["first"] or numbered["inside"] if numbered else self._query)
        self._counts = np.zeros(3, dtype=int)
        self.names = (self._query, self._label_range.name, self._number_range.name)

    def labels_of_rows(self, block: Block) -> list[set[str]]:
        """Return all the labels by which each row of the block is known."""
        cells_of_rows = zip(*(block.cells[name].texts for name in self.columns), strict=True)
        labels = [{*map(tidy, cells), f"{self._label} {tidy(cells[0])}"} for cells in cells_of_rows]
        if not self._has_keys:
            return labels
        keys = map(block.origin.line_name, block.lines.tolist())
        cell_labels = labels or [set()] * len(block)
        return [
            {key, *row_labels, *(f"{label} ({key})" for label in row_labels)}
            for key, row_labels in zip(keys, cell_labels, strict=True)
        ]

    def find_matches(self, block: Block, labels_of_rows: Sequence[set[str]]) -> list[list[int]]:
        """Return the positions in this block that match, for each interpretation. The blocks must come in order."""
        matches = [
            [i for i, labels in enumerate(labels_of_rows) if self._query in labels],
            self._label_range.find_matches(labels_of_rows),
            self._number_range.find_matches(block),
        ]
        self._counts += [len(rows) for rows in matches]
        return matches

    @property
    def has_found_label(self) -> bool:
        return bool(self._counts[_AS_LABEL])

    def interpretation(self, may_repeat: bool = False) -> int:
        """Return the index of the interpretation that applies, after the pass. Raise PcaError if none does.

        A label that several rows share is accepted only with `may_repeat`.
        """
        label_matches, _, number_matches = self._counts
        if label_matches == 1 or (label_matches and may_repeat):
            return _AS_LABEL
        if not label_matches and self._label_range.has_ended:
            return _AS_LABEL_RANGE
        # If the rows have labels, a bare number is meant as a label and not as a row number.
        is_unknown_label = self._label and self._query.isdecimal()
        if not label_matches and number_matches and number_matches == self._number_range.size and not is_unknown_label:
            return _AS_NUMBERS
        subject = "several rows are" if label_matches else "no row is"
        raise PcaError(
            f"{option('row')}: {subject} labelled {quoted(self._query)}. "
            "Give a label, a number as in 'row 7' or 'line 8', or a range as FIRST..LAST."
        )
