"""Drawing the points, with their legends or their colour bar."""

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
from pca_cli.results.plots.canvas import as_drawn, draw_ellipse, drawn_names
from pca_cli.results.plots.palette import Palette
from pca_cli.results.plots.points import Points
from pca_cli.results.plots.series import MARKERS, STROKES, Series, colour_series, quantity, shape_series, time_formatter
from pca_cli.results.plots.style import background, grey, ink
from pca_cli.values import replace
from pca_cli.wording import listed, option

LEGEND_ROWS = 21
CROWD = 2000  # points, from which they are small, translucent and shuffled
SMALLEST_MARKER = 3  # square points
ELLIPSE_LEVEL = 0.95
FEWEST_IN_AN_ELLIPSE = 4


class _Entry(NamedTuple):
    name: str
    marker: str
    colour: str


_BLANK = _Entry("", "", "none")


class Colouring:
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
        self.series = [one for one in series if one.members.any()]
        colours = [one.colour for one in self.series if one.marker in MARKERS]
        self._has_enough_colours = len(set(colours)) == len(colours)
        self.shapes = [] if points.plot_settings.shape is None else shape_series(points, points.plot_settings.shape)
        self.series = _renamed(self.series, points, self.name)
        self.shapes = _renamed(self.shapes, points, points.plot_settings.shape)
        count = len(points.rows.xy)
        self.is_crowded = count > CROWD
        self.size = float(np.clip(450 / np.sqrt(count), SMALLEST_MARKER, 30))
        self._legend_marker_size = 5.5
        self._alpha = 0.9 if count < 500 else 0.7
        self._is_in_corner = False
        self._panels: list[Axes] = []

    def shrink_markers(self, scale: float) -> None:
        """`scale` applies to their width."""
        self.size = max(self.size * scale**2, SMALLEST_MARKER)
        self._legend_marker_size *= max(scale, 0.75)

    def use_empty_corner(self) -> None:
        """A triangle of panels has room for a short legend at its top right."""
        self._is_in_corner = self.quantity is None and len(self._legend(LEGEND_ROWS)[1]) <= 10

    @property
    def legend_width(self) -> float:
        """Inches to add to the figure, so that the data keeps its room."""
        title, entries, columns = self._legend(LEGEND_ROWS)
        longest = max(map(len, [title, *(entry.name for entry in entries)]))
        width = columns * (0.45 + 0.07 * longest) - 0.3 if entries and not self._is_in_corner else 0
        return (0 if self.quantity is None else 0.6) + width

    @property
    def colours(self) -> Matrix:
        """Red, green, blue and opacity, for each point."""
        colours = self.scale.to_rgba(self.quantity.values) if self.quantity else np.zeros((len(self.points.rows.xy), 4))
        for one in self.series:
            colours[one.members] = to_rgba_array(one.colour)
        return np.asarray(colours)

    def draw(self, axes: Axes, xy: Matrix, shrink: float = 1) -> None:
        self._panels.append(axes)
        size = self.size * shrink
        colours = self.colours
        colours[:, 3] = _opacity(xy[:, :2]) if self.is_crowded else self._alpha
        apart = [one for one in self.series if not self._is_common(one) and not self.shapes]
        rest = ~np.any([np.zeros(len(xy), dtype=bool), *(one.members for one in apart)], axis=0)
        scatter: Callable[..., object] = partial(axes.scatter, gid="rows", rasterized=self.is_crowded)
        # Large groups share one shuffled layer, lest the last of them hide the others.
        order = np.argsort(self.points.rows.lots) if self.is_crowded else np.arange(len(xy))
        for layer in self.shapes or [Series("", rest, "", "o")]:
            drawn = order[layer.members[order]]
            if len(drawn):
                area = size * _area(layer.marker) if self.shapes else size
                scatter(*xy[drawn].T, s=area, c=colours[drawn], marker=layer.marker, lw=0)
        for one in apart:
            is_rare = self.is_crowded and one.members.sum() <= CROWD / 10
            area = (max(size, 16 * shrink) if is_rare else size) * _area(one.marker)
            style: dict[str, Any] = (
                {"lw": 0.8} if one.marker in STROKES else {"lw": 0.3 * (area > 8), "edgecolors": background()}
            )
            style |= {
                "c": one.colour,
                "alpha": 0.9 if is_rare else self._alpha,
                "zorder": 1.1 if one.colour == grey() else 1.2,
            }
            scatter(*xy[one.members].T, s=area, marker=one.marker, **style)

    def draw_ellipses(self, axes: Axes, pair: Sequence[int]) -> None:
        """From all the rows of each group, drawn or not."""
        for one in self.series:
            moments = one.moments
            if moments and moments.count >= FEWEST_IN_AN_ELLIPSE:
                covariance = moments.scatter.matrix / (moments.count - 1)
                shape = covariance[np.ix_(pair, pair)] * group_radius(moments.count, ELLIPSE_LEVEL) ** 2
                draw_ellipse(axes, moments.mean[list(pair)], shape, edgecolor=one.colour, facecolor=(one.colour, 0.06))

    def explain(self, figure: Figure, is_inside: bool = False) -> None:
        """Draw the legend and any colour bar. In the caller's axes, the legend goes inside."""
        if self.quantity is not None:
            bar = figure.colorbar(
                self.scale, ax=self._panels, label=as_drawn(self.points.title(self.name or "")), shrink=0.75, aspect=28
            )
            bar.outline.set_linewidth(0.5)
            if self.quantity.are_dates:
                bar.locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
                bar.formatter = time_formatter(bar.locator, self.points.columns[self.name or ""])
        self._draw_legend(figure, is_inside)

    def _draw_legend(self, figure: Figure, is_inside: bool) -> None:
        title, entries, columns = self._legend(max(min(LEGEND_ROWS, int(4.2 * figure.get_figheight())), 8))
        if not entries:
            return
        size = self._legend_marker_size
        handles = [Line2D([], [], ls="", marker=one.marker, color=one.colour, markersize=size) for one in entries]
        names = [one.name for one in entries]
        style: dict[str, Any] = {"title": title, "ncols": columns, "fontsize": "small" if len(entries) > 12 else None}
        style |= {"alignment": "left", "handletextpad": 0.2, "columnspacing": 0.8}
        if len(self._panels) == 1:
            (axes,) = self._panels
            if earlier := axes.get_legend():  # axes.legend would replace it
                axes.add_artist(earlier).set_clip_on(False)
            left = 1.08 if axes.name == "3d" else 1  # the third axis has its title on the right
            style |= {"loc": "best"} if is_inside else {"loc": "center left", "bbox_to_anchor": (left, 0.5)}
            legend = axes.legend(handles, names, **style)
        else:
            place: Any = (0.6, 0.62) if self._is_in_corner else "outside right center"
            legend = figure.legend(handles, names, loc=place, **style)
        for text, entry in zip(legend.get_texts(), entries, strict=True):
            if not entry.marker:
                text.set_fontweight("bold")

    def _legend(self, most_rows: int) -> tuple[str, list[_Entry], int]:
        """Return the legend's title, entries and number of columns. Colours and shapes each get a heading in it."""
        by_column = self._legends()
        titles = drawn_names(map(self.points.title, by_column))
        sections = [
            [one._replace(name=name) for one, name in zip(entries, drawn_names(e.name for e in entries), strict=True)]
            for entries in by_column.values()
        ]
        if not sections:
            return "", [], 0
        if len(sections) == 1:
            return titles[0], sections[0], ceil(len(sections[0]) / most_rows)
        colours, shapes = ([_BLANK._replace(name=title), *one] for title, one in zip(titles, sections, strict=True))
        if len(colours) + 1 + len(shapes) <= most_rows:
            return "", [*colours, _BLANK, *shapes], 1
        # Blank entries fill the columns, so that the shapes have the last one to themselves.
        columns = ceil(len(colours) / most_rows)
        rows = max(ceil(len(colours) / columns), len(shapes))
        colours += [_BLANK] * (columns * rows - len(colours))
        shapes += [_BLANK] * (rows - len(shapes))
        return "", colours + shapes, columns + 1

    @property
    def notes(self) -> list[str]:
        notes = ["Grey marks have no value to colour by."] if self.quantity is not None and self.series else []
        colours = [one.colour for one in self.series if one.colour != grey()]
        if self.shapes and self.points.plot_settings.shape != self.name and len(set(colours)) < len(colours):
            notes.append("Some groups share a colour.")
            log.warning(f"Some groups share a colour. Without {option('shape')}, their marks would tell them apart.")
        if self.points.plot_settings.ellipse:
            notes.append("Ellipses: 95% data ellipses (normal theory).")
        counts = ((one.name or "the rows", one.moments.count) for one in self.series if one.moments)
        small = [name for name, count in counts if count < FEWEST_IN_AN_ELLIPSE]
        if small:
            notes.append(f"Too few rows for one: {listed(small)}.")
            log.warning(f"An ellipse needs {FEWEST_IN_AN_ELLIPSE} rows, so there is none for: {listed(small)}.")
        return notes

    def _is_common(self, series: Series) -> bool:
        """Such a group goes by its colour alone, so there must be enough colours."""
        return self.is_crowded and bool(series.members.sum() > CROWD / 10) and self._has_enough_colours

    def _legends(self) -> dict[str, list[_Entry]]:
        """By their titles."""
        plot_settings = self.points.plot_settings
        legends = {}
        if self.name is not None and self.quantity is None:
            marker_of = {one.name: one.marker for one in self.shapes} if plot_settings.shape == self.name else {}
            legends[self.name] = [
                _Entry(
                    one.name,
                    marker_of.get(one.name, "o" if self.shapes or self._is_common(one) else one.marker),
                    one.colour,
                )
                for one in self.series
            ]
        if plot_settings.shape is not None and plot_settings.shape not in legends:
            colour = self.palette.first if self.name is None else ink(2 / 3)
            legends[plot_settings.shape] = [_Entry(one.name, one.marker, colour) for one in self.shapes]
        return legends


def _renamed(series: list[Series], points: Points, column: str | None) -> list[Series]:
    """The order and the colours have been chosen by now, by the old names."""
    return [replace(one, name=points.renames.level(column, one.name)) for one in series]


def _area(marker: str) -> float:
    """So that all markers look as large."""
    return {"*": 1.8, "s": 0.8, "D": 0.8, "x": 0.8}.get(marker, 1.1)


def _opacity(xy: Matrix) -> Vector:
    """Fainter where it is crowded: a lone point shows, and the core does not become a blot."""
    cells = np.floor(80 * (xy - xy.min(axis=0)) / (np.ptp(xy, axis=0) + TINY)) @ [1, 100]
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return np.asarray(0.75 / counts[cell] ** 0.47, dtype=np.float64)
