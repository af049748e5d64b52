"""Drawing the points: one colour, a colour and shape for each category, or a colour bar for a quantity or a date."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pca_cli import log
from pca_cli.core.arrays import TINY, Mask, Matrix, Vector
from pca_cli.core.monitoring.limits import group_radius
from pca_cli.core.steps.levels import NO_LEVEL
from pca_cli.core.summary.moments import Moments
from pca_cli.errors import PcaError
from pca_cli.results.plots.canvas import BLUE, GREY, INK, PALETTE, as_drawn, draw_ellipse
from pca_cli.results.plots.points import Points
from pca_cli.tables.cells.dates import days
from pca_cli.tables.names import tidy
from pca_cli.tables.roles.kinds import Profile, kind_of
from pca_cli.tables.roles.role import Role
from pca_cli.values import Value
from pca_cli.wording import listed, quoted

MARKERS = "os^DvPX*"  # eight shapes and seven colours: 56 groups before a pair repeats
STROKES = "x+1234|"  # for the ways of being missing
MOST_CODES = 12  # whole numbers or dates with more values than this are a quantity
MOST_IN_LEGEND = 40
LEGEND_ROWS = 21
CROWD = 2000  # points, from which they are small, translucent and shuffled
ELLIPSE_LEVEL = 0.95
FEWEST_IN_AN_ELLIPSE = 4


class Series(Value):
    name: str
    members: Mask
    colour: str
    marker: str
    moments: Moments | None = None


class Colouring:
    def __init__(self, points: Points) -> None:
        self.points = points
        self.name = points.picture.color
        count = len(points.rows.xy)
        self.values, self.are_dates = (None, False) if self.name is None else _quantity(points, self.name)
        if self.values is None:
            self.series = _categories(points)
        else:
            self.series = [Series("(missing)", ~np.isfinite(self.values), GREY, "x")]
            self.scale = ScalarMappable(Normalize(np.nanmin(self.values), np.nanmax(self.values)), "viridis")
        self.series = [series for series in self.series if series.members.any()]
        self.shapes = [] if points.picture.shape is None else _shapes(points, points.picture.shape)
        self.in_corner = False
        self.is_crowded = count > CROWD
        self.size = float(np.clip(450 / np.sqrt(count), 3, 30))
        self.alpha = 0.9 if count < 500 else 0.7

    def use_empty_corner(self) -> None:
        """A triangle of panels has room for a short legend at its top right."""
        self.in_corner = self.values is None and len(self._entries()) <= 10

    @property
    def legend_width(self) -> float:
        """Inches to add to the figure, so that the data keeps its room."""
        names = [name for name, _, _ in self._entries()]
        bar = 0 if self.values is None else 0.6
        if not names or self.in_corner:
            return bar
        longest = max(len(as_drawn(name)) for name in [self.name or "", *names])
        return bar + -(-len(names) // LEGEND_ROWS) * (0.45 + 0.07 * longest) - 0.3

    @property
    def colours(self) -> Matrix:
        """Red, green, blue and opacity, for each point."""
        colours = np.zeros((len(self.points.rows.xy), 4)) if self.values is None else self.scale.to_rgba(self.values)
        for one in self.series:
            colours[one.members] = to_rgba_array(one.colour)
        return np.asarray(colours)

    def draw(self, axes: Axes, xy: Matrix, shrink: float = 1) -> None:
        size = self.size * shrink
        colours = self.colours
        is_crowded = self.is_crowded
        colours[:, 3] = _opacity(xy) if is_crowded else self.alpha
        apart = [one for one in self.series if not self._is_common(one) and not self.shapes]
        rest = ~np.any([np.zeros(len(xy), dtype=bool), *(one.members for one in apart)], axis=0)
        scatter: Callable[..., object] = partial(axes.scatter, gid="rows")
        # Large groups share one shuffled layer, lest the last of them hide the others.
        order = np.argsort(self.points.rows.lots) if is_crowded else np.arange(len(xy))
        for layer in self.shapes or [Series("", rest, "", "o")]:
            drawn = order[layer.members[order]]
            if len(drawn):
                area = size * _area(layer.marker) if self.shapes else size
                scatter(*xy[drawn].T, s=area, c=colours[drawn], marker=layer.marker, lw=0, rasterized=is_crowded)
        size, alpha = (max(size, 16 * shrink), 0.9) if is_crowded else (size, self.alpha)
        for one in apart:
            style: dict[str, Any] = {"lw": 0.8} if one.marker in STROKES else {"lw": 0.3, "edgecolors": "white"}
            style |= {"c": one.colour, "alpha": alpha, "zorder": 1.1 if one.colour == GREY else 1.2}
            scatter(*xy[one.members].T, s=size * _area(one.marker), marker=one.marker, **style)

    def draw_ellipses(self, axes: Axes, pair: Sequence[int]) -> None:
        """From all the rows of each group, drawn or not."""
        for one in self.series:
            if one.moments and (count := one.moments.count) >= FEWEST_IN_AN_ELLIPSE:
                centre = one.moments.mean[list(pair)]
                covariance = one.moments.scatter.matrix / (count - 1)
                shape = covariance[np.ix_(pair, pair)] * group_radius(count, ELLIPSE_LEVEL) ** 2
                draw_ellipse(axes, centre, shape, edgecolor=one.colour, facecolor=(one.colour, 0.06))

    def explain(self, figure: Figure) -> None:
        """A legend or a colour bar, outside the data."""
        if self.values is not None:
            bar = figure.colorbar(self.scale, ax=figure.axes, label=as_drawn(self.name or ""), shrink=0.75, aspect=28)
            bar.outline.set_linewidth(0.5)
            if self.are_dates:
                bar.locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
                bar.formatter = dates.ConciseDateFormatter(bar.locator, show_offset=True)  # type: ignore[no-untyped-call]
        entries = self._entries()
        if not entries:
            return
        handles = [Line2D([], [], linestyle="", marker=marker, color=ink, markersize=5.5) for _, marker, ink in entries]
        rows = max(4, min(LEGEND_ROWS, int(4.2 * figure.get_figheight())))
        title = self.name if self.name is not None and self.values is None else self.points.picture.shape
        figure.legend(
            handles,
            [as_drawn(name) for name, _, _ in entries],
            title=as_drawn(title or ""),
            loc=(0.6, 0.62) if self.in_corner else "outside right center",
            ncols=-(-len(handles) // rows),
            fontsize=9 if len(handles) <= 12 else 7.5,
            alignment="left",
            handletextpad=0.2,
            columnspacing=0.8,
        )

    @property
    def notes(self) -> list[str]:
        notes = ["Grey marks have no value to colour by."] if self.values is not None and self.series else []
        if self.points.picture.ellipse:
            notes.append("Ellipses: 95% data ellipses (normal theory).")
        counts = ((one.name or "the rows", one.moments.count) for one in self.series if one.moments)
        small = [name for name, count in counts if count < FEWEST_IN_AN_ELLIPSE]
        if small:
            notes.append(f"Too few rows for one: {listed(small)}.")
            log.warning(f"An ellipse needs {FEWEST_IN_AN_ELLIPSE} rows, so there is none for: {listed(small)}.")
        return notes

    def _is_common(self, series: Series) -> bool:
        return self.is_crowded and bool(series.members.sum() > CROWD / 10)

    def _entries(self) -> list[tuple[str, str, str]]:
        """Each has a name, a marker and a colour."""
        named = self.series if self.name is not None and self.values is None else []
        if self.shapes and self.points.picture.shape == self.name and named:
            marker_of = {one.name: one.marker for one in self.shapes}
            return [(one.name, marker_of[one.name], one.colour) for one in named]
        entries = [(one.name, "o" if self.shapes or self._is_common(one) else one.marker, one.colour) for one in named]
        if entries and self.shapes:
            entries += [("", "", INK), (f"{self.points.picture.shape}:", "", INK)]
        return entries + [(one.name, one.marker, BLUE if self.name is None else "#555555") for one in self.shapes]


def _area(marker: str) -> float:
    return 1.8 if marker == "*" else 0.8 if marker in "sDx" else 1.1


def _opacity(xy: Matrix) -> Vector:
    """Fainter where it is crowded: a lone point shows, and the core does not become a blot."""
    cells = np.floor(80 * (xy - xy.min(axis=0)) / (np.ptp(xy, axis=0) + TINY)) @ [1, 100]
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return np.asarray(0.75 / counts[cell] ** 0.47, dtype=np.float64)


def _quantity(points: Points, name: str) -> tuple[Vector | None, bool]:
    """The column's values, unless they are names or class codes; and whether they are dates."""
    cells = points.cells(name)
    profile = Profile.of(cells, points.formats[name])
    kind = kind_of(name, profile)
    if kind in (Role.TEXT, Role.EMPTY):
        try:
            values = days(cells, name) if len(set(cells)) > MOST_CODES else None
            return values, values is not None
        except PcaError as error:
            log.warning(f"{error} They are coloured as categories.")
            return None, False
    most = MOST_IN_LEGEND if kind is Role.CLASS else min(MOST_CODES, max(2, points.count / 2))
    if not profile.fractions and len(profile.levels) <= most and not points.groups.overflowed:
        return None, False
    values = points.values(name)
    return np.where(np.isfinite(values), values, np.nan), False


def _categories(points: Points) -> list[Series]:
    rows = points.rows
    sizes = points.groups.sizes
    moments = points.groups.moments
    if points.picture.color is None:
        return [Series("", np.ones(len(rows.xy), dtype=bool), BLUE, "o", moments.get(""))]
    members = {name: rows.groups == position for position, name in enumerate(sizes)}
    known = [name for name, _ in sizes.most_common() if name.lower() not in NO_LEVEL]
    named = sorted(known[: MOST_IN_LEGEND - (len(known) > MOST_IN_LEGEND)], key=_natural_order)
    series = [
        Series(name, members[name], PALETTE[i % len(PALETTE)], MARKERS[i % len(MARKERS)], moments.get(name))
        for i, name in enumerate(named)
    ]
    unknown = [name for name in sizes if name.lower() in NO_LEVEL]
    series += [
        Series(name or "(missing)", members[name], GREY, STROKES[i % len(STROKES)]) for i, name in enumerate(unknown)
    ]
    others = f"{len(known) - len(named):,}{'+' if points.groups.overflowed else ''} others"
    return [*series, Series(others, ~np.any([one.members for one in series], axis=0), GREY, ".")]


def _shapes(points: Points, name: str) -> list[Series]:
    cells = np.array([tidy(cell) or "(missing)" for cell in points.cells(name)], dtype=object)
    levels = sorted(set(cells), key=_natural_order)
    if len(levels) > len(MARKERS):
        too_many = f"{quoted(name)} has {len(levels):,}"
        raise PcaError(f"--shape can tell {len(MARKERS)} values apart, and {too_many}. Use --color.")
    return [Series(level, cells == level, "", marker) for level, marker in zip(levels, "o^sDvPX*", strict=False)]


def _natural_order(name: str) -> list[tuple[float, str]]:
    """day 2 before day 10."""
    parts = re.findall(r"(^-?[0-9]+|[0-9]+)|([^0-9]+)", name)
    return [*((float(number), "") if number else (np.inf, text.casefold()) for number, text in parts), (-np.inf, name)]
