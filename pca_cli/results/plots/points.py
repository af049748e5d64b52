"""Gathering the rows to draw, in one pass and bounded memory."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from pca_cli import log
from pca_cli.core.arrays import Indices, Matrix, Vector, generator
from pca_cli.core.projection import Projected
from pca_cli.core.renames import Renames
from pca_cli.core.statistics.thinning import MOST_POINTS, worth_drawing
from pca_cli.core.steps.levels import spelling
from pca_cli.core.summary.moments import Moments
from pca_cli.errors import PcaError
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.arrows import Arrows
from pca_cli.results.plots.row_search import RowSearch
from pca_cli.results.row_names import RowNames, naming_column
from pca_cli.settings.plots import PlotSettings
from pca_cli.tables.blocks import Block, Origin
from pca_cli.tables.columns.column import Column
from pca_cli.tables.names import tidy
from pca_cli.values import Value, astuple, replace
from pca_cli.wording import column_name, option, quoted

MOST_LABELS = 120
MOST_GROUPS = 1000  # that are counted; a column with more has no groups worth the name

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(]*\))")

Cells = NDArray[np.object_]  # of text


class PointRows(Value):
    """Arrays with an entry for each row."""

    xy: Matrix
    excess: Vector  # how far it is over its limits, or 0 if those are not asked about
    numbers: Indices  # counting the table's rows from 1
    files: Indices
    lines: Indices
    lots: Vector
    groups: Indices  # positions in `Groups.sizes`
    cells: Cells  # with a column for each that was read as text
    amounts: Matrix  # of the same columns: their numbers, or their times in days; NaN if they have neither

    def take(self, chosen: Indices) -> "PointRows":
        return PointRows(*(part[chosen] for part in astuple(self)))

    @staticmethod
    def joined(parts: list["PointRows"]) -> "PointRows":
        return PointRows(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))


class PointGroups:
    """The values of the colour column over all rows, in order of first sight."""

    def __init__(self) -> None:
        self.sizes = Counter[str]()
        self.moments = dict[str, Moments]()
        self.overflowed = False

    def add(self, cells: Sequence[str]) -> Indices:
        """Count these rows, and give each its group's position; -1 for a group that is not counted."""
        if self.overflowed:
            return np.full(len(cells), -1)
        position_of = {name: position for position, name in enumerate(self.sizes)}
        by_cell = {}
        for cell, count in Counter(cells).items():
            name = spelling(cell)
            if name not in position_of and len(position_of) == MOST_GROUPS:
                self.overflowed = True
                by_cell[cell] = -1
            else:
                by_cell[cell] = position_of.setdefault(name, len(position_of))
                self.sizes[name] += count
        return np.fromiter(map(by_cell.__getitem__, cells), np.intp, len(cells))

    def add_moments(self, positions: Indices, xy: Matrix) -> None:
        for position, name in enumerate(self.sizes):
            members = positions == position
            if members.any():
                more = Moments.of(xy[members])
                self.moments[name] = Moments.merged([self.moments[name], more]) if name in self.moments else more


class Points(Value):
    rows: PointRows  # those to draw
    count: int  # of all that could be drawn
    groups: PointGroups
    columns: dict[str, Column]  # those in `rows.cells`
    plot_settings: PlotSettings  # with its columns by their exact names, and the label that the table suggests
    names: RowNames
    named: tuple[int, ...] = ()  # the numbers of the rows that --row names

    @property
    def renames(self) -> Renames:
        return self.names.renames

    def title(self, column: str) -> str:
        """Name a column for a legend or an axis."""
        return column_name(self.renames.column(column))

    def cells(self, name: str) -> list[str]:
        return list(self.rows.cells[:, list(self.columns).index(name)].tolist())

    def levels(self, name: str) -> list[str]:
        """Each row's group, under its standard spelling."""
        cells = self.cells(name)
        level_of = {cell: spelling(cell) for cell in set(cells)}
        return list(map(level_of.__getitem__, cells))

    def amounts(self, name: str) -> Vector:
        return self.rows.amounts[:, list(self.columns).index(name)]

    def labels(self) -> list[str]:
        return (
            [""] * len(self.rows.xy)
            if self.plot_settings.label is None
            else list(map(tidy, self.cells(self.plot_settings.label)))
        )

    def row_names(self) -> list[str]:
        """As against the labels, no two are alike."""
        rows = self.rows
        return list(map(self.names, self.labels(), rows.files.tolist(), rows.lines.tolist(), rows.numbers.tolist()))

    def on_axes(self, axes: Sequence[int]) -> "Points":
        return replace(self, rows=replace(self.rows, xy=self.rows.xy[:, axes]))

    def coloured_by(self, name: str | None) -> "Points":
        """By the rows that are drawn."""
        groups = PointGroups()
        rows = replace(self.rows, groups=groups.add([""] * len(self.rows.xy) if name is None else self.cells(name)))
        return replace(self, rows=rows, groups=groups, plot_settings=replace(self.plot_settings, color=name))

    @property
    def sampling_note(self) -> str:
        kept = "the worst outliers" if self.rows.excess.any() else "the extremes"
        drawn = len(self.rows.xy)
        is_sampled = self.count > MOST_POINTS and drawn < self.count
        return f"A sample of {drawn:,} is drawn, which keeps {kept} and rare groups." if is_sampled else ""


class Gatherer:
    """Takes the rows as they come, and thins them whenever they are too many."""

    def __init__(
        self, analysis: Analysis, plot_settings: PlotSettings, spread: Vector, more_text: Sequence[str] = ()
    ) -> None:
        """`spread` is the size of an ordinary row's coordinates."""
        self._analysis = analysis
        self._spread = spread
        self.plot_settings = with_exact_names(analysis, plot_settings)
        asked = (
            self.plot_settings.color,
            self.plot_settings.shape,
            self.plot_settings.label,
            self.plot_settings.x,
            *more_text,
        )
        self.text = list(dict.fromkeys(name for name in asked if name is not None))
        used = (self.plot_settings.color, self.plot_settings.shape, self.plot_settings.x, *more_text)
        self._typed = analysis.columns([name for name in self.text if name in used])  # a label needs no type
        self._grouping = (
            self.plot_settings.x
            if self.plot_settings.color is None and plot_settings.kind == "scores"
            else self.plot_settings.color
        )
        self._groups = PointGroups()
        self._strata = self._groups if self._grouping == self.plot_settings.color else PointGroups()
        self._random = generator(analysis.model.provenance.solver.seed)
        self._origins: dict[int, Origin] = {}
        self._waiting: list[PointRows] = []
        self._seen = 0
        self._count = 0

    def add(self, block: Block, xy: Matrix, excess: Vector) -> PointRows:
        """Gives the rows that have a place."""
        there = np.flatnonzero(~np.isnan(xy).any(axis=1))
        cells = np.empty((len(block), len(self.text)), dtype=object)
        amounts = np.full(cells.shape, np.nan)
        for j, name in enumerate(self.text):
            cells[:, j] = block.cells[name].texts
            column = self._typed.get(name)
            if column and (column.is_coded or not column.is_categorical):
                amounts[:, j] = column.amounts(block.cells[name])
        cells = cells[there]
        groups = self._groups.add(self._column(cells, self.plot_settings.color))
        if self.plot_settings.ellipse:
            self._groups.add_moments(groups, xy[there])
        if self._strata is not self._groups:
            groups = self._strata.add(self._column(cells, self._grouping))
        rows = PointRows(
            xy=xy[there],
            excess=np.nan_to_num(excess[there]),
            numbers=self._seen + there + 1,
            files=np.full(len(there), block.origin.number),
            lines=block.lines[there],
            lots=self._random.random(len(there)),
            groups=groups,
            cells=cells,
            amounts=amounts[there],
        )
        self._origins[block.origin.number] = block.origin
        self._seen += len(block)
        self._count += len(there)
        self._waiting.append(rows)
        if sum(len(one.xy) for one in self._waiting) > 5 * MOST_POINTS:
            self._waiting = [self._thinned()]
        return rows

    def points(self, named: PointRows | None = None) -> Points:
        """The `named` rows are drawn even if the sample lacks them."""
        if not self._count:
            raise PcaError(f"{self._analysis.table.name} has no complete rows to draw.")
        columns = {name: self._analysis.table.column(name) for name in self.text}
        rows = self._thinned()
        if named is not None:
            rows = PointRows.joined([rows, named])
            rows = rows.take(np.unique(rows.numbers, return_index=True)[1])
        if self._strata is not self._groups:
            rows = replace(rows, groups=np.zeros_like(rows.groups))
        names = self.names(self._column(rows.cells, self.plot_settings.label))
        numbers = () if named is None else tuple(named.numbers.tolist())
        return Points(rows, self._count, self._groups, columns, self.plot_settings, names, numbers)

    def names(self, labels: Sequence[str]) -> RowNames:
        return RowNames.of(self._analysis, self.plot_settings.label, self._origins, labels)

    def _column(self, cells: Cells, name: str | None) -> list[str]:
        return [""] * len(cells) if name is None else list(cells[:, self.text.index(name)].tolist())

    def _thinned(self) -> PointRows:
        rows = PointRows.joined(self._waiting)
        strata = rows.groups * (not self._strata.overflowed)
        return rows.take(worth_drawing(rows.xy[:, : len(self._spread)] / self._spread, rows.lots, strata, rows.excess))


class _NamedRows:
    """Collects the rows that --row names on a score plot. The text is a list, unless the whole of it is a label."""

    def __init__(self, analysis: Analysis, label: str | None, text: str) -> None:
        items = [item for item in _COMMA_OUTSIDE_BRACKETS.split(text) if item.strip()] or [text]
        self._whole = RowSearch(analysis, label, text)
        self._items = [RowSearch(analysis, label, item) for item in items]
        self._found: dict[tuple[RowSearch, int], PointRows] = {}  # by search and reading
        self._seen = 0
        self.columns = self._whole.columns

    def add(self, block: Block, rows: PointRows) -> None:
        """`rows` are the rows of the block that have scores."""
        labels = self._whole.labels_of_rows(block)
        for search in (self._whole, *self._items):
            for reading, matches in enumerate(search.among(block, labels)):
                found = rows.take(np.flatnonzero(np.isin(rows.numbers - self._seen - 1, matches)))
                if (search, reading) in self._found:
                    found = PointRows.joined([self._found[search, reading], found])
                self._found[search, reading] = found.take(np.arange(min(len(found.xy), MOST_LABELS + 1)))
        self._seen += len(block)

    def rows(self) -> PointRows:
        parts = []
        for search in [self._whole] if self._whole.has_found_label else self._items:
            reading = search.reading(may_repeat=True)
            parts.append(self._found[search, reading])
            if not len(parts[-1].xy):
                raise PcaError(
                    f"The row {quoted(search.names[reading])} has missing cells, so it has no score. "
                    f"Give {option('missing', 'mean')}."
                )
        rows = PointRows.joined(parts)
        if len(np.unique(rows.numbers)) > MOST_LABELS:
            raise PcaError(f"{option('row')} names more than the {MOST_LABELS} rows that can be labelled. Name fewer.")
        return rows


def gather(
    analysis: Analysis,
    plot_settings: PlotSettings,
    place: Callable[[Projected], Matrix],
    spread: Vector,
    alarms: Alarms | None = None,
    arrows: Arrows | None = None,
) -> Points:
    """`place` turns rows into coordinates."""
    gatherer = Gatherer(analysis, plot_settings, spread)
    named = None if plot_settings.row is None else _NamedRows(analysis, gatherer.plot_settings.label, plot_settings.row)

    def work(block: Block, rows: Projected) -> tuple[Block, Matrix, Vector]:
        return block, place(rows), alarms.excess(block, rows).max(axis=1) if alarms else np.zeros(len(block))

    def add(block: Block, xy: Matrix, excess: Vector) -> None:
        rows = gatherer.add(block, xy, excess)
        if named:
            named.add(block, rows)
        if arrows:
            arrows.add(block, xy)

    analysis.visit([*gatherer.text, *(arrows.names if arrows else ()), *(named.columns if named else ())], add, work)
    return gatherer.points(named.rows() if named else None)


def with_exact_names(analysis: Analysis, plot_settings: PlotSettings) -> PlotSettings:
    def exact(name: str | None, field: str) -> str | None:
        return None if name is None else analysis.table.schema.finder.select_one(name, option(field))

    if plot_settings.label is None:
        label = naming_column(analysis, numbers_will_do=plot_settings.judges_rows)
    else:
        label = None if plot_settings.label == "none" else exact(plot_settings.label, "label")
    columns = {field: exact(getattr(plot_settings, field), field) for field in ("color", "shape", "x")}
    if columns["color"] in analysis.model.preparation.sources:
        log.warning(
            f"{quoted(columns['color'] or '')} colours the points but is also analysed, so it shapes the components "
            f"that it seems to explain. If it is only a label, fit the model with {option('exclude')} for it."
        )
    return replace(plot_settings, label=label, **columns)
