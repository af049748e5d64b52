"""Gathering the rows to draw, in one pass and bounded memory."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Matrix, Vector, generator
from pca_cli.core.projection import Projected
from pca_cli.core.statistics.thinning import MOST_POINTS, worth_drawing
from pca_cli.core.summary.moments import Moments
from pca_cli.errors import PcaError
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.settings.picture import Picture
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.numbers import TEXT, NumberFormat
from pca_cli.tables.names import tidy
from pca_cli.tables.roles.naming import is_id_name
from pca_cli.values import Value, astuple, replace

MOST_GROUPS = 1000  # that are counted; a column with more has no groups worth the name

Cells = NDArray[np.object_]  # of text


class Rows(Value):
    """Arrays with an entry for each row."""

    xy: Matrix
    excess: Vector  # how far it is over its limits, or 0 if those are not asked about
    numbers: Indices  # counting the table's rows from 1
    lots: Vector
    groups: Indices  # positions in `Groups.sizes`
    cells: Cells  # with a column for each that was read as text

    def take(self, chosen: Indices) -> "Rows":
        return Rows(*(part[chosen] for part in astuple(self)))

    @staticmethod
    def joined(parts: list["Rows"]) -> "Rows":
        return Rows(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))


class Groups:
    """The values of the colour column over all rows, in order of first sight."""

    def __init__(self) -> None:
        self.sizes = Counter[str]()
        self.moments = dict[str, Moments]()
        self.overflowed = False

    def add(self, cells: Sequence[str], xy: Matrix | None = None) -> Indices:
        """Count these rows, and give each its group's position; -1 for a group that is not counted."""
        if self.overflowed:
            return np.full(len(cells), -1)
        position_of = {name: position for position, name in enumerate(self.sizes)}
        by_cell = {}
        for cell, count in Counter(cells).items():
            name = tidy(cell)
            if name not in position_of and len(position_of) == MOST_GROUPS:
                self.overflowed = True
                by_cell[cell] = -1
            else:
                by_cell[cell] = position_of.setdefault(name, len(position_of))
                self.sizes[name] += count
        positions = np.fromiter(map(by_cell.__getitem__, cells), np.intp, len(cells))
        for name, position in position_of.items() if xy is not None else ():
            members = positions == position
            if members.any():
                more = Moments.of(np.asarray(xy)[members])
                self.moments[name] = Moments.merged([self.moments[name], more]) if name in self.moments else more
        return positions


class Points(Value):
    rows: Rows  # those to draw
    count: int  # of all that could be drawn
    groups: Groups
    formats: dict[str, NumberFormat]  # of the columns in `rows.cells`
    picture: Picture  # with its columns by their exact names, and the label that the table suggests

    def cells(self, name: str) -> list[str]:
        return list(self.rows.cells[:, list(self.formats).index(name)].tolist())

    def values(self, name: str) -> Vector:
        return self.formats[name].read(self.cells(name))

    def row_names(self) -> list[str]:
        label = self.picture.label
        return [f"row {n}" for n in self.rows.numbers] if label is None else list(map(tidy, self.cells(label)))

    def on_axes(self, axes: Sequence[int]) -> "Points":
        return replace(self, rows=replace(self.rows, xy=self.rows.xy[:, axes]))

    def coloured_by(self, name: str) -> "Points":
        """By the rows that are drawn."""
        groups = Groups()
        rows = replace(self.rows, groups=groups.add(self.cells(name)))
        return replace(self, rows=rows, groups=groups, picture=replace(self.picture, color=name))

    @property
    def sampling_note(self) -> str:
        kept = "the worst outliers" if self.rows.excess.any() else "the extremes"
        drawn = len(self.rows.xy)
        return f"A sample of {drawn:,} is drawn, which keeps {kept} and rare groups." if drawn < self.count else ""


class Gatherer:
    """Takes the rows as they come, and thins them whenever they are too many."""

    def __init__(self, analysis: Analysis, picture: Picture, spread: Vector, more_text: Sequence[str] = ()) -> None:
        """`spread` is the size of an ordinary row's coordinates."""
        self._analysis = analysis
        self._spread = spread
        self.picture = with_exact_names(analysis, picture)
        asked = (self.picture.color, self.picture.shape, self.picture.label, self.picture.x, *more_text)
        self.text = list(dict.fromkeys(name for name in asked if name is not None))
        self._groups = Groups()
        self._random = generator(analysis.model.provenance.solver.seed)
        self._waiting = list[Rows]()
        self.seen = 0
        self._count = 0

    def add(self, block: Block, xy: Matrix, excess: Vector) -> None:
        there = np.flatnonzero(~np.isnan(xy).any(axis=1))
        cells = np.empty((len(block), len(self.text)), dtype=object)
        for j, name in enumerate(self.text):
            cells[:, j] = block.text[name]
        colour = self.picture.color
        xy = xy[there]
        cells = cells[there]
        colours = [""] * len(there) if colour is None else cells[:, self.text.index(colour)].tolist()
        groups = self._groups.add(colours, xy if self.picture.ellipse else None)
        lots = self._random.random(len(there))
        self._waiting.append(Rows(xy, np.nan_to_num(excess[there]), self.seen + there + 1, lots, groups, cells))
        self.seen = self.seen + len(block)
        self._count = self._count + len(there)
        if sum(len(rows.xy) for rows in self._waiting) > 5 * MOST_POINTS:
            self._waiting = [self._thinned()]

    def points(self) -> Points:
        if not self._count:
            raise PcaError(f"{self._analysis.table.name} has no complete rows to draw.")
        formats = {name: self._analysis.table.number_format(name) for name in self.text}
        return Points(self._thinned(), self._count, self._groups, formats, self.picture)

    def _thinned(self) -> Rows:
        rows = Rows.joined(self._waiting)
        groups = rows.groups * (not self._groups.overflowed)
        return rows.take(worth_drawing(rows.xy[:, : len(self._spread)] / self._spread, rows.lots, groups, rows.excess))


def gather(
    analysis: Analysis,
    picture: Picture,
    place: Callable[[Projected], Matrix],
    spread: Vector,
    alarms: Alarms | None = None,
) -> Points:
    """`place` turns rows into coordinates."""
    gatherer = Gatherer(analysis, picture, spread)

    def work(block: Block, rows: Projected) -> tuple[Block, Matrix, Vector]:
        return block, place(rows), alarms.excess(block, rows).max(axis=1) if alarms else np.zeros(len(block))

    analysis.visit(gatherer.text, gatherer.add, work)
    return gatherer.points()


def with_exact_names(analysis: Analysis, picture: Picture) -> Picture:
    def exact(name: str | None, option: str) -> str | None:
        return None if name is None else analysis.table.schema.finder.select_one(name, option)

    if picture.label is None:
        label = _naming_column(analysis, ids_will_do=picture.judges_rows)
    else:
        label = None if picture.label == "none" else exact(picture.label, "--label")
    columns = {option: exact(getattr(picture, option), f"--{option}") for option in ("color", "shape", "x")}
    return replace(picture, label=label, **columns)


def _naming_column(analysis: Analysis, ids_will_do: bool) -> str | None:
    """The first carried column that gives the rows at the head different names."""
    ids = []
    for name in analysis.carried:
        cells = analysis.table.head_of(name)
        if len(set(cells)) >= 0.9 * len(cells) > 0:
            if (analysis.table.number_format(name).read(cells) == TEXT).mean() > 0.5:
                return name
            if is_id_name(name):
                ids.append(name)
    return ids[0] if ids and ids_will_do else None
