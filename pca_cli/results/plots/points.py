"""Gathering the rows to draw, in one pass and in bounded memory. The rows of a large table are sampled."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from pca_cli import log
from pca_cli.core.arrays import Indices, Matrix, Vector, seeded_generator
from pca_cli.core.projection import Projected
from pca_cli.core.renames import Renames
from pca_cli.core.statistics.thinning import MAX_DRAWN_POINTS, choose_points_to_draw
from pca_cli.core.steps.levels import spelling
from pca_cli.core.summary.moments import Moments
from pca_cli.errors import PcaError
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.arrows import Arrows
from pca_cli.results.plots.row_search import RowSearch
from pca_cli.results.row_names import RowNames, choose_label_column
from pca_cli.settings.plots import PlotSettings
from pca_cli.tables.blocks import Block, Origin
from pca_cli.tables.columns.column import Column
from pca_cli.tables.names import tidy
from pca_cli.values import Value, astuple, replace
from pca_cli.wording import column_name, option, quoted

MAX_LABELS = 120  # in one plot
MAX_GROUPS = 1000  # further groups are not counted, since such a column is of no use for grouping
MAX_BUFFERED_ROWS = 5 * MAX_DRAWN_POINTS  # the gathered rows are sampled whenever there are more

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(]*\))")

Cells = NDArray[np.object_]  # of text


class PointRows(Value):
    """The rows to draw, as parallel arrays with an entry for each row."""

    xy: Matrix  # the coordinates, of which there may be more than two
    excess: Vector  # the largest ratio of a distance to its limit, or 0 if the plot has no limits
    numbers: Indices  # the row numbers in the table, counting from 1
    files: Indices  # the number of the file that the row came from
    lines: Indices  # the row's line in that file
    random_keys: Vector  # uniform random keys; the sample keeps the rows with the smallest keys
    groups: Indices  # positions in `PointGroups.sizes`
    cells: Cells  # the text of the columns in `Points.columns`
    amounts: Matrix  # the same columns as numbers, or as times in days; NaN for a cell that is neither

    def take(self, indices: Indices) -> "PointRows":
        return PointRows(*(part[indices] for part in astuple(self)))

    @staticmethod
    def joined(parts: list["PointRows"]) -> "PointRows":
        return PointRows(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))


class PointGroups:
    """The groups of the colour column, counted over all rows, in order of first appearance."""

    def __init__(self) -> None:
        self.sizes = Counter[str]()
        self.moments = dict[str, Moments]()
        self.overflowed = False  # True once there are more than MAX_GROUPS groups

    def add(self, cells: Sequence[str]) -> Indices:
        """Count these cells, and return the position of each cell's group, or -1 for a group that is not counted."""
        if self.overflowed:
            return np.full(len(cells), -1)
        position_of = {name: position for position, name in enumerate(self.sizes)}
        by_cell = {}
        for cell, count in Counter(cells).items():
            name = spelling(cell)
            if name not in position_of and len(position_of) == MAX_GROUPS:
                self.overflowed = True
                by_cell[cell] = -1
            else:
                by_cell[cell] = position_of.setdefault(name, len(position_of))
                self.sizes[name] += count
        return np.fromiter(map(by_cell.__getitem__, cells), np.intp, len(cells))

    def add_moments(self, positions: Indices, xy: Matrix) -> None:
        """Update each group's mean and covariance, from which its ellipse is drawn."""
        for position, name in enumerate(self.sizes):
            members = positions == position
            if members.any():
                moments = Moments.of(xy[members])
                if name in self.moments:
                    moments = Moments.merged([self.moments[name], moments])
                self.moments[name] = moments


class Points(Value):
    """The result of gathering: the rows to draw, with what is needed to colour and name them."""

    rows: PointRows  # a sample, if the table is large
    count: int  # the number of rows that have coordinates, before any sampling
    groups: PointGroups
    columns: dict[str, Column]  # the columns of `rows.cells`, in order
    plot_settings: PlotSettings  # with exact column names, and with the default label column filled in
    names: RowNames
    named: tuple[int, ...] = ()  # the numbers of the rows that --row names

    @property
    def renames(self) -> Renames:
        return self.names.renames

    def title(self, column: str) -> str:
        """Return the name of a column as a legend or an axis shows it."""
        return column_name(self.renames.column(column))

    def cells(self, name: str) -> list[str]:
        return list(self.rows.cells[:, list(self.columns).index(name)].tolist())

    def levels(self, name: str) -> list[str]:
        """Return each row's group in this column, in its standard spelling."""
        cells = self.cells(name)
        level_of = {cell: spelling(cell) for cell in set(cells)}
        return list(map(level_of.__getitem__, cells))

    def amounts(self, name: str) -> Vector:
        """Return each row's value in this column as a number, or as a time in days."""
        return self.rows.amounts[:, list(self.columns).index(name)]

    def labels(self) -> list[str]:
        """Return each row's label. The labels are empty if there is no label column."""
        if self.plot_settings.label is None:
            return [""] * len(self.rows.xy)
        return list(map(tidy, self.cells(self.plot_settings.label)))

    def row_names(self) -> list[str]:
        """Return a name for each row. Unlike the labels, the names are unique."""
        rows = self.rows
        return list(map(self.names, self.labels(), rows.files.tolist(), rows.lines.tolist(), rows.numbers.tolist()))

    def on_axes(self, axes: Sequence[int]) -> "Points":
        """Return a copy that has only these coordinates."""
        return replace(self, rows=replace(self.rows, xy=self.rows.xy[:, axes]))

    def coloured_by(self, name: str | None) -> "Points":
        """Return a copy that is coloured by another column. Its groups are counted over the drawn rows only."""
        groups = PointGroups()
        rows = replace(self.rows, groups=groups.add([""] * len(self.rows.xy) if name is None else self.cells(name)))
        return replace(self, rows=rows, groups=groups, plot_settings=replace(self.plot_settings, color=name))

    @property
    def sampling_note(self) -> str:
        """The caption's sentence about sampling, which is empty if the rows were not sampled."""
        kept = "the worst outliers" if self.rows.excess.any() else "the extremes"
        drawn = len(self.rows.xy)
        is_sampled = self.count > MAX_DRAWN_POINTS and drawn < self.count
        return f"A sample of {drawn:,} is drawn, which keeps {kept} and rare groups." if is_sampled else ""


class Gatherer:
    """Collects rows block by block, and samples them whenever there are too many."""

    def __init__(
        self, analysis: Analysis, plot_settings: PlotSettings, spread: Vector, more_text: Sequence[str] = ()
    ) -> None:
        """Prepare to gather rows.

        `spread` is the typical size of each coordinate. `more_text` names columns to keep as text, besides those that
        the plot settings name.
        """
        self._analysis = analysis
        self._spread = spread
        settings = with_exact_names(analysis, plot_settings)
        self.plot_settings = settings
        requested = (settings.color, settings.shape, settings.label, settings.x, *more_text)
        self.text = list(dict.fromkeys(name for name in requested if name is not None))  # the columns to read as text
        need_types = (settings.color, settings.shape, settings.x, *more_text)  # a label needs no type
        self._typed_columns = analysis.columns([name for name in self.text if name in need_types])
        # The sample keeps some rows of every stratum: the groups of --color, or else those of a score plot's --x.
        self._strata_column = settings.x if settings.color is None and settings.kind == "scores" else settings.color
        self._groups = PointGroups()
        self._strata = self._groups if self._strata_column == settings.color else PointGroups()
        self._random = seeded_generator(analysis.model.provenance.solver.seed)
        self._origins: dict[int, Origin] = {}
        self._parts: list[PointRows] = []
        self._rows_seen = 0
        self._rows_with_coordinates = 0

    def add(self, block: Block, xy: Matrix, excess: Vector) -> PointRows:
        """Add a block with its coordinates. Return those of its rows that have no missing coordinate."""
        complete = np.flatnonzero(~np.isnan(xy).any(axis=1))
        cells = np.empty((len(block), len(self.text)), dtype=object)
        amounts = np.full(cells.shape, np.nan)
        for j, name in enumerate(self.text):
            cells[:, j] = block.cells[name].texts
            column = self._typed_columns.get(name)
            if column and (column.is_coded or not column.is_categorical):
                amounts[:, j] = column.amounts(block.cells[name])
        cells = cells[complete]
        groups = self._groups.add(self._cells_of(cells, self.plot_settings.color))
        if self.plot_settings.ellipse:
            self._groups.add_moments(groups, xy[complete])
        if self._strata is not self._groups:
            groups = self._strata.add(self._cells_of(cells, self._strata_column))
        rows = PointRows(
            xy=xy[complete],
            excess=np.nan_to_num(excess[complete]),
            numbers=self._rows_seen + complete + 1,
            files=np.full(len(complete), block.origin.number),
            lines=block.lines[complete],
            random_keys=self._random.random(len(complete)),
            groups=groups,
            cells=cells,
            amounts=amounts[complete],
        )
        self._origins[block.origin.number] = block.origin
        self._rows_seen += len(block)
        self._rows_with_coordinates += len(complete)
        self._parts.append(rows)
        if sum(len(part.xy) for part in self._parts) > MAX_BUFFERED_ROWS:
            self._parts = [self._sample()]
        return rows

    def points(self, named: PointRows | None = None) -> Points:
        """Return the points to draw, after the pass. The `named` rows are included even if the sample lacks them."""
        if not self._rows_with_coordinates:
            raise PcaError(f"{self._analysis.table.name} has no complete rows to draw.")
        columns = {name: self._analysis.table.column(name) for name in self.text}
        rows = self._sample()
        if named is not None:
            rows = PointRows.joined([rows, named])
            rows = rows.take(np.unique(rows.numbers, return_index=True)[1])
        if self._strata is not self._groups:
            rows = replace(rows, groups=np.zeros_like(rows.groups))
        names = self.names(self._cells_of(rows.cells, self.plot_settings.label))
        numbers = () if named is None else tuple(named.numbers.tolist())
        return Points(rows, self._rows_with_coordinates, self._groups, columns, self.plot_settings, names, numbers)

    def names(self, labels: Sequence[str]) -> RowNames:
        """Return the scheme for naming rows, given the labels that must be told apart."""
        return RowNames.of(self._analysis, self.plot_settings.label, self._origins, labels)

    def _cells_of(self, cells: Cells, name: str | None) -> list[str]:
        return [""] * len(cells) if name is None else list(cells[:, self.text.index(name)].tolist())

    def _sample(self) -> PointRows:
        rows = PointRows.joined(self._parts)
        strata = rows.groups * (not self._strata.overflowed)
        scaled = rows.xy[:, : len(self._spread)] / self._spread
        return rows.take(choose_points_to_draw(scaled, rows.random_keys, strata, rows.excess))


class _NamedRows:
    """Collects the rows that --row names on a score plot.

    The text of --row is a list separated by commas, unless the whole text is the label of a row.
    """

    def __init__(self, analysis: Analysis, label: str | None, text: str) -> None:
        items = [item for item in _COMMA_OUTSIDE_BRACKETS.split(text) if item.strip()] or [text]
        self._whole = RowSearch(analysis, label, text)
        self._items = [RowSearch(analysis, label, item) for item in items]
        self._found: dict[tuple[RowSearch, int], PointRows] = {}  # by search and interpretation
        self._rows_seen = 0
        self.columns = self._whole.columns

    def add(self, block: Block, rows: PointRows) -> None:
        """Keep the rows of this block that match. `rows` are the block's rows that have scores."""
        labels = self._whole.labels_of_rows(block)
        for search in (self._whole, *self._items):
            for interpretation, matches in enumerate(search.find_matches(block, labels)):
                found = rows.take(np.flatnonzero(np.isin(rows.numbers - self._rows_seen - 1, matches)))
                if (search, interpretation) in self._found:
                    found = PointRows.joined([self._found[search, interpretation], found])
                self._found[search, interpretation] = found.take(np.arange(min(len(found.xy), MAX_LABELS + 1)))
        self._rows_seen += len(block)

    def rows(self) -> PointRows:
        """Return the named rows, after the pass. Raise PcaError if they have no scores or are too many to label."""
        parts = []
        for search in [self._whole] if self._whole.has_found_label else self._items:
            interpretation = search.interpretation(may_repeat=True)
            parts.append(self._found[search, interpretation])
            if not len(parts[-1].xy):
                raise PcaError(
                    f"The row {quoted(search.names[interpretation])} has missing values, so it has no score. "
                    f"To impute them, give {option('missing', 'mean')}."
                )
        rows = PointRows.joined(parts)
        if len(np.unique(rows.numbers)) > MAX_LABELS:
            raise PcaError(f"{option('row')} names more than the {MAX_LABELS} rows that can be labelled. Name fewer.")
        return rows


def gather(
    analysis: Analysis,
    plot_settings: PlotSettings,
    coordinates_of: Callable[[Projected], Matrix],
    spread: Vector,
    alarms: Alarms | None = None,
    arrows: Arrows | None = None,
) -> Points:
    """Read the table once, and return the points to draw.

    `coordinates_of` turns projected rows into coordinates, and `spread` is the typical size of each coordinate. With
    `alarms`, each row is compared with its limits. With `arrows`, their correlations are accumulated in the same pass.
    """
    gatherer = Gatherer(analysis, plot_settings, spread)
    named = None if plot_settings.row is None else _NamedRows(analysis, gatherer.plot_settings.label, plot_settings.row)

    def work(block: Block, rows: Projected) -> tuple[Block, Matrix, Vector]:
        xy = coordinates_of(rows)
        excess = alarms.excess(block, rows).max(axis=1) if alarms else np.zeros(len(block))
        return block, xy, excess

    def add(block: Block, xy: Matrix, excess: Vector) -> None:
        rows = gatherer.add(block, xy, excess)
        if named:
            named.add(block, rows)
        if arrows:
            arrows.add(block, xy)

    text_columns = [*gatherer.text, *(arrows.names if arrows else ()), *(named.columns if named else ())]
    analysis.visit(text_columns, add, work)
    return gatherer.points(named.rows() if named else None)


def with_exact_names(analysis: Analysis, plot_settings: PlotSettings) -> PlotSettings:
    """Return the settings with each column under its exact name, and with the default label column filled in.

    A warning is logged if the colour column is also analysed.
    """

    def exact_name(name: str | None, field: str) -> str | None:
        return None if name is None else analysis.table.schema.finder.select_one(name, option(field))

    if plot_settings.label is None:
        label = choose_label_column(analysis, numbers_will_do=plot_settings.judges_rows)
    else:
        label = None if plot_settings.label == "none" else exact_name(plot_settings.label, "label")
    columns = {field: exact_name(getattr(plot_settings, field), field) for field in ("color", "shape", "x")}
    if columns["color"] in analysis.model.preparation.sources:
        log.warning(
            f"{quoted(columns['color'] or '')} colours the points but is also analysed, so it shapes the components "
            f"that it seems to explain. If it is only a label, fit the model with {option('exclude')} for it."
        )
    return replace(plot_settings, label=label, **columns)
