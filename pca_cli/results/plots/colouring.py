"""Drawing the points in their colours and shapes, with a legend or a colour bar."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pca_cli import log
from pca_cli.core.arrays import TINY, Matrix, Vector
from pca_cli.core.monitoring.limits import group_radius
from pca_cli.results.plots.canvas import draw_ellipse, drawn_name, drawn_names
from pca_cli.results.plots.palette import Palette
from pca_cli.results.plots.points import Points
from pca_cli.results.plots.series import (
    MARKERS,
    MISSING_MARKERS,
    Series,
    colour_series,
    quantity,
    shape_series,
    time_formatter,
)
from pca_cli.results.plots.style import background, grey, ink
from pca_cli.values import replace
from pca_cli.wording import listed, option

MAX_LEGEND_ROWS = 21
MAX_UNCROWDED_POINTS = 2000  # above this many points, they are drawn small, translucent and in random order
MAX_RARE_GROUP = MAX_UNCROWDED_POINTS / 10  # in a crowded plot, a group with no more points is drawn larger and on top
MAX_CORNER_ENTRIES = 10  # a longer legend does not fit in the empty corner of a triangle of panels
OPACITY_GRID = 80  # cells along each axis, in which the density of the points is counted
MIN_MARKER_AREA = 3  # square points
ELLIPSE_LEVEL = 0.95  # the coverage probability of a group's ellipse
MIN_ROWS_IN_ELLIPSE = 4


class _LegendEntry(NamedTuple):
    name: str
    marker: str
    colour: str


_BLANK = _LegendEntry("", "", "none")


class Colouring:
    """The colour, shape and size of each point. The column of --color is shown as groups or on a colour bar."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self.name = points.plot_settings.color
        self.palette = Palette.parse(points.plot_settings.palette)
        self.quantity = None if self.name is None else quantity(points, self.name)
        if self.quantity is None:
            series = colour_series(points)
        else:
            values = self.quantity.values
            series = [Series("(missing)", np.isnan(values), grey(), "x")]
            self.scale = ScalarMappable(Normalize(np.nanmin(values), np.nanmax(values)), self.palette.gradient())
        self.series = [group for group in series if group.members.any()]
        colours = [group.colour for group in self.series if group.marker in MARKERS]
        self._has_enough_colours = len(set(colours)) == len(colours)
        self.shapes = [] if points.plot_settings.shape is None else shape_series(points, points.plot_settings.shape)
        self.series = _rename_series(self.series, points, self.name)
        self.shapes = _rename_series(self.shapes, points, points.plot_settings.shape)
        count = len(points.rows.xy)
        self.is_crowded = count > MAX_UNCROWDED_POINTS
        self.size = float(np.clip(450 / np.sqrt(count), MIN_MARKER_AREA, 30))
        self._legend_marker_size = 5.5
        self._alpha = 0.9 if count < 500 else 0.7
        self._is_in_corner = False
        self._panels: list[Axes] = []

    def shrink_markers(self, scale: float) -> None:
        """Multiply the width of the markers by `scale`, down to a minimum size."""
        self.size = max(self.size * scale**2, MIN_MARKER_AREA)
        self._legend_marker_size *= max(scale, 0.75)

    def use_empty_corner(self) -> None:
        """Put the legend in the empty top right corner of a triangle of panels, if it is short enough."""
        _, entries, _ = self._lay_out_legend(MAX_LEGEND_ROWS)
        self._is_in_corner = self.quantity is None and len(entries) <= MAX_CORNER_ENTRIES

    @property
    def legend_width(self) -> float:
        """The width in inches to add to the figure, so that the legend or colour bar takes no room from the data."""
        title, entries, columns = self._lay_out_legend(MAX_LEGEND_ROWS)
        longest = max(map(len, [title, *(entry.name for entry in entries)]))
        width = columns * (0.45 + 0.07 * longest) - 0.3 if entries and not self._is_in_corner else 0
        return (0 if self.quantity is None else 0.6) + width

    @property
    def colours(self) -> Matrix:
        """The RGBA colours of the points, with one row for each point."""
        colours = self.scale.to_rgba(self.quantity.values) if self.quantity else np.zeros((len(self.points.rows.xy), 4))
        for group in self.series:
            colours[group.members] = to_rgba_array(group.colour)
        return np.asarray(colours)

    def draw(self, axes: Axes, xy: Matrix, shrink: float = 1) -> None:
        """Draw the points at `xy`. `shrink` multiplies the area of the markers."""
        self._panels.append(axes)
        size = self.size * shrink
        colours = self.colours
        colours[:, 3] = _opacity(xy[:, :2]) if self.is_crowded else self._alpha
        separate_groups = [group for group in self.series if not self._is_large_group(group) and not self.shapes]
        in_shared_layer = np.ones(len(xy), dtype=bool)
        for group in separate_groups:
            in_shared_layer &= ~group.members
        scatter: Callable[..., object] = partial(axes.scatter, gid="rows", rasterized=self.is_crowded)
        # Large groups share one shuffled layer, so that the last group does not hide the others.
        order = np.argsort(self.points.rows.random_keys) if self.is_crowded else np.arange(len(xy))
        for layer in self.shapes or [Series("", in_shared_layer, "", "o")]:
            drawn = order[layer.members[order]]
            if len(drawn):
                area = size * _area_factor(layer.marker) if self.shapes else size
                scatter(*xy[drawn].T, s=area, c=colours[drawn], marker=layer.marker, lw=0)
        for group in separate_groups:
            is_rare = self.is_crowded and group.members.sum() <= MAX_RARE_GROUP
            area = (max(size, 16 * shrink) if is_rare else size) * _area_factor(group.marker)
            style: dict[str, Any] = (
                {"lw": 0.8} if group.marker in MISSING_MARKERS else {"lw": 0.3 * (area > 8), "edgecolors": background()}
            )
            style |= {
                "c": group.colour,
                "alpha": 0.9 if is_rare else self._alpha,
                "zorder": 1.1 if group.colour == grey() else 1.2,
            }
            scatter(*xy[group.members].T, s=area, marker=group.marker, **style)

    def draw_ellipses(self, axes: Axes, pair: Sequence[int]) -> None:
        """Draw each group's data ellipse on the coordinates in `pair`, computed from all its rows, drawn or not."""
        for group in self.series:
            moments = group.moments
            if moments and moments.count >= MIN_ROWS_IN_ELLIPSE:
                covariance = moments.scatter.matrix / (moments.count - 1)
                shape = covariance[np.ix_(pair, pair)] * group_radius(moments.count, ELLIPSE_LEVEL) ** 2
                draw_ellipse(
                    axes, moments.mean[list(pair)], shape, edgecolor=group.colour, facecolor=(group.colour, 0.06)
                )

    def draw_legend_and_bar(self, figure: Figure, is_inside: bool = False) -> None:
        """Draw the legend and any colour bar. With `is_inside`, the legend goes inside the axes."""
        if self.quantity is not None:
            bar = figure.colorbar(
                self.scale,
                ax=self._panels,
                label=drawn_name(self.points.title(self.name or "")),
                shrink=0.75,
                aspect=28,
            )
            bar.outline.set_linewidth(0.5)
            if self.quantity.are_dates:
                bar.locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
                bar.formatter = time_formatter(bar.locator, self.points.columns[self.name or ""])
        self._draw_legend(figure, is_inside)

    def _draw_legend(self, figure: Figure, is_inside: bool) -> None:
        rows_that_fit = int(4.2 * figure.get_figheight())
        title, entries, columns = self._lay_out_legend(max(min(MAX_LEGEND_ROWS, rows_that_fit), 8))
        if not entries:
            return
        size = self._legend_marker_size
        handles = [Line2D([], [], ls="", marker=entry.marker, color=entry.colour, markersize=size) for entry in entries]
        names = [entry.name for entry in entries]
        style: dict[str, Any] = {"title": title, "ncols": columns, "fontsize": "small" if len(entries) > 12 else None}
        style |= {"alignment": "left", "handletextpad": 0.2, "columnspacing": 0.8}
        if len(self._panels) == 1:
            (axes,) = self._panels
            if earlier_legend := axes.get_legend():  # axes.legend would replace it
                axes.add_artist(earlier_legend).set_clip_on(False)
            left = 1.08 if axes.name == "3d" else 1  # the third axis has its title on the right
            style |= {"loc": "best"} if is_inside else {"loc": "center left", "bbox_to_anchor": (left, 0.5)}
            legend = axes.legend(handles, names, **style)
        else:
            location: Any = (0.6, 0.62) if self._is_in_corner else "outside right center"
            legend = figure.legend(handles, names, loc=location, **style)
        for text, entry in zip(legend.get_texts(), entries, strict=True):
            if not entry.marker:
                text.set_fontweight("bold")

    def _lay_out_legend(self, max_rows: int) -> tuple[str, list[_LegendEntry], int]:
        """Return the legend's title, entries and number of columns. Colours and shapes each get a heading in it."""
        by_column = self._entries_by_column()
        titles = drawn_names(map(self.points.title, by_column))
        sections = [_shorten_entries(entries) for entries in by_column.values()]
        if not sections:
            return "", [], 0
        if len(sections) == 1:
            return titles[0], sections[0], ceil(len(sections[0]) / max_rows)
        colours, shapes = (
            [_BLANK._replace(name=title), *section] for title, section in zip(titles, sections, strict=True)
        )
        if len(colours) + 1 + len(shapes) <= max_rows:
            return "", [*colours, _BLANK, *shapes], 1
        # Blank entries fill the columns, so that the shapes have the last one to themselves.
        columns = ceil(len(colours) / max_rows)
        rows = max(ceil(len(colours) / columns), len(shapes))
        colours += [_BLANK] * (columns * rows - len(colours))
        shapes += [_BLANK] * (rows - len(shapes))
        return "", colours + shapes, columns + 1

    @property
    def notes(self) -> list[str]:
        """The sentences that the colouring adds to the caption. Reading this property also logs any warnings."""
        notes = ["Grey marks have no value to colour by."] if self.quantity is not None and self.series else []
        colours = [group.colour for group in self.series if group.colour != grey()]
        if self.shapes and self.points.plot_settings.shape != self.name and len(set(colours)) < len(colours):
            notes.append("Some groups share a colour.")
            log.warning(
                f"Some groups share a colour. To tell them apart by their markers, leave out {option('shape')}."
            )
        if self.points.plot_settings.ellipse:
            notes.append("Ellipses: 95% data ellipses (normal theory).")
        counts = ((group.name or "the rows", group.moments.count) for group in self.series if group.moments)
        small = [name for name, count in counts if count < MIN_ROWS_IN_ELLIPSE]
        if small:
            notes.append(f"Too few rows for one: {listed(small)}.")
            log.warning(f"An ellipse needs {MIN_ROWS_IN_ELLIPSE} rows, so there is none for: {listed(small)}.")
        return notes

    def _is_large_group(self, series: Series) -> bool:
        """Return True if the group joins the shuffled layer of a crowded plot.

        All markers in that layer have the same shape, so it is used only if every group has its own colour.
        """
        return self.is_crowded and bool(series.members.sum() > MAX_RARE_GROUP) and self._has_enough_colours

    def _entries_by_column(self) -> dict[str, list[_LegendEntry]]:
        """Return the legend's entries for the columns of --color and --shape, by the name of the column."""
        plot_settings = self.points.plot_settings
        legends = {}
        if self.name is not None and self.quantity is None:
            marker_of = {group.name: group.marker for group in self.shapes} if plot_settings.shape == self.name else {}
            legends[self.name] = [
                _LegendEntry(
                    group.name,
                    marker_of.get(group.name, "o" if self.shapes or self._is_large_group(group) else group.marker),
                    group.colour,
                )
                for group in self.series
            ]
        if plot_settings.shape is not None and plot_settings.shape not in legends:
            colour = self.palette.first if self.name is None else ink(2 / 3)
            legends[plot_settings.shape] = [_LegendEntry(group.name, group.marker, colour) for group in self.shapes]
        return legends


def _shorten_entries(entries: Sequence[_LegendEntry]) -> list[_LegendEntry]:
    names = drawn_names(entry.name for entry in entries)
    return [entry._replace(name=name) for entry, name in zip(entries, names, strict=True)]


def _rename_series(series: list[Series], points: Points, column: str | None) -> list[Series]:
    """Apply --rename to the groups. Their order and colours have already been chosen by their original names."""
    return [replace(group, name=points.renames.level(column, group.name)) for group in series]


def _area_factor(marker: str) -> float:
    """Return the factor for a marker's area that makes all shapes look equally large."""
    return {"*": 1.8, "s": 0.8, "D": 0.8, "x": 0.8}.get(marker, 1.1)


def _opacity(xy: Matrix) -> Vector:
    """Return an opacity for each point, which is lower where the points are dense.

    An isolated point then stays visible, and the centre of the cloud does not become a solid blot.
    """
    grid_positions = np.floor(OPACITY_GRID * (xy - xy.min(axis=0)) / (np.ptp(xy, axis=0) + TINY))
    cells = grid_positions @ [1, 100]  # a single number for each cell
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return np.asarray(0.75 / counts[cell] ** 0.47, dtype=np.float64)
