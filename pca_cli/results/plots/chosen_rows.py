"""--row: a label, or two with .. between them, or else the numbers of rows. One pass looks for all three."""

import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.projection import Projected
from pca_cli.errors import PcaError
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.points import with_exact_names
from pca_cli.settings.picture import Picture
from pca_cli.tables.blocks import Block
from pca_cli.tables.names import tidy
from pca_cli.wording import option, quoted

_NUMBERS = re.compile(
    r"(?P<unit>(?:row|line)s? *)?(?P<low>\d{1,15})(?: *(?:\.\.|-) *(?:row|line)? *(?P<high>\d{1,15}))?"
)

# As the report writes them: "row 7 (line 8)", and "north (row 7, line 8)" for a label that is repeated.
_NAME_WITH_NUMBER = re.compile(r"(?P<first>row \d+) \(.*\)|.* \((?P<inside>row \d+)(?:, .*)?\)")


class ChosenRows:
    """Sums over the rows that --row names. The arrays have a row for T², and one for Q."""

    def __init__(self, name: str, d: int) -> None:
        self.name = name
        self.found = 0
        self.checked = 0
        self.distances: Vector = np.zeros(2)
        self.limits: Vector = np.zeros(2)
        self.parts: Matrix = np.zeros((2, d))
        self.squares: Matrix = np.zeros((2, d))

    def add(self, rows: Projected, limits: Matrix, chosen: Sequence[int]) -> None:
        if not chosen:
            return
        checked = np.array(chosen)[~np.isnan(rows.distances.q[chosen])]
        distances = rows.distances.take(checked)
        parts = np.stack([distances.t2_parts(rows.fit), distances.residuals])
        self.found += len(chosen)
        self.checked += len(checked)
        self.distances += distances.both.sum(axis=0)
        self.limits += limits[checked].sum(axis=0)
        self.parts += parts.sum(axis=1)
        self.squares += np.square(parts).sum(axis=1)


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


def chosen_rows(analysis: Analysis, picture: Picture, alarms: Alarms) -> ChosenRows:
    wanted = tidy(picture.row or "")
    numbered = _NAME_WITH_NUMBER.fullmatch(wanted)
    label = with_exact_names(analysis, picture).label
    columns = list(dict.fromkeys(name for name in (label, *analysis.carried[:1]) if name is not None))
    d = len(analysis.model.columns)
    label_range = _LabelRange(wanted)
    number_range = _NumberRange(numbered["first"] or numbered["inside"] if numbered else wanted)
    by_label = ChosenRows(analysis.model.renames.level(label, wanted), d)
    by_range = ChosenRows(label_range.name, d)
    by_number = ChosenRows(number_range.name, d)

    def search(block: Block, rows: Projected) -> None:
        cells_of_rows = zip(*(block.cells[name].texts for name in columns), strict=True)
        labels_of_rows = [{*map(tidy, cells), f"{label} {tidy(cells[0])}"} for cells in cells_of_rows]
        if analysis.data.groups:
            keys = map(block.origin.line_name, block.lines.tolist())
            known = labels_of_rows or [set()] * len(block)
            labels_of_rows = [
                {key, *labels, *(f"{one} ({key})" for one in labels)} for key, labels in zip(keys, known, strict=True)
            ]
        limits = alarms.limits(block)
        by_label.add(rows, limits, [i for i, labels in enumerate(labels_of_rows) if wanted in labels])
        by_range.add(rows, limits, label_range.among(labels_of_rows))
        by_number.add(rows, limits, number_range.among(block))

    analysis.visit(columns, search)
    if by_label.found == 1:
        return by_label
    if not by_label.found and label_range.has_ended:
        return by_range
    is_a_lost_label = label and wanted.isdecimal()  # where rows have labels, a bare number is one of those
    if not by_label.found and by_number.found and by_number.found == number_range.size and not is_a_lost_label:
        return by_number
    fault = "several rows are" if by_label.found else "no row is"
    raise PcaError(
        f"{option('row')}: {fault} labelled {quoted(wanted)}. "
        "Give a label, a number as in 'row 7' or 'line 8', or a range as FIRST..LAST."
    )
