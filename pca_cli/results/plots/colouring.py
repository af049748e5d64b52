"""Drawing the points: one colour, a colour and shape for each category, or a colour bar for a quantity."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse

from pca_cli.core.arrays import TINY, Mask, Matrix, Vector
from pca_cli.core.moments import Moments
from pca_cli.results.plots.canvas import BLUE, GREY, PALETTE, as_drawn
from pca_cli.results.plots.points import Points
from pca_cli.tables.kinds import Kind, Profile, kind_of
from pca_cli.tables.numbers import TEXT

MARKERS = "os^DvPX*"  # eight shapes and seven colours: 56 groups before a pair repeats
MOST_CODES = 12  # whole numbers with more values than this are a quantity
MOST_IN_LEGEND = 40
LEGEND_ROWS = 21
CROWD = 2000  # points, from which they are small, translucent and shuffled
ELLIPSE_RADIUS = np.sqrt(-2 * np.log(0.05))  # of the 95% region of a standard normal in two dimensions
_UNKNOWN = ("", "na", "n/a", "nan", "null", "?", "#n/a")


@dataclass(frozen=True)
class Series:
    name: str
    members: Mask
    colour: str
    marker: str
    moments: Moments | None = None


class Colouring:
    def __init__(self, points: Points) -> None:
        self.points, rows = points, points.rows
        self.values = _quantity(points)
        if self.values is None:
            self.series = _categories(points)
        else:
            self.series = [Series("(missing)", ~np.isfinite(self.values), GREY, "x")]
            self.scale = ScalarMappable(Normalize(np.nanmin(self.values), np.nanmax(self.values)), "viridis")
        self.series = [series for series in self.series if series.members.any()]
        self.in_corner = False
        self.size = float(np.clip(450 / np.sqrt(len(rows.xy)), 3, 30))
        self.alpha = 0.9 if len(rows.xy) < 500 else 0.7

    def use_empty_corner(self) -> None:
        """A triangle of panels has room for a short legend at its top right."""
        self.in_corner = self.values is None and len(self.series) <= 10

    @property
    def legend_width(self) -> float:
        """Inches to add to the figure, so that the data keeps its room."""
        if self.points.colour_name is None or self.in_corner:
            return 0
        if self.values is not None:
            return 0.6
        longest = max(len(as_drawn(name)) for name in [self.points.colour_name, *(one.name for one in self.series)])
        return -(-len(self.series) // LEGEND_ROWS) * (0.45 + 0.07 * longest) - 0.3

    def draw(self, axes: Axes, xy: Matrix, shrink: float = 1) -> None:
        crowded, size = len(xy) > CROWD, self.size * shrink
        shuffled = np.argsort(self.points.rows.lots) if crowded else np.arange(len(xy))
        common = [one for one in self.series if crowded and one.members.sum() > CROWD / 10]
        colours, drawn = np.zeros((len(xy), 4)), np.zeros(len(xy), dtype=bool)
        if self.values is not None:
            colours, drawn = self.scale.to_rgba(self.values), np.isfinite(self.values)
        for one in common:  # in one shuffled layer, lest the last group hide the others
            colours[one.members], drawn[one.members] = to_rgba_array(one.colour), True
        if drawn.any():
            order = shuffled[drawn[shuffled]]
            colours[order, 3] = _opacity(xy[order]) if crowded else self.alpha
            axes.scatter(
                xy[order, 0], xy[order, 1], s=size, c=colours[order], linewidths=0, rasterized=crowded, gid="rows"
            )
        for one in self.series:
            if not any(one is other for other in common):
                edge: dict[str, Any] = (
                    {"linewidths": 0.8} if one.marker in "x+1234|" else {"linewidths": 0.3, "edgecolors": "white"}
                )
                area = max(size, 16 * shrink) if crowded else size
                axes.scatter(
                    xy[one.members, 0],
                    xy[one.members, 1],
                    s=area * (1.8 if one.marker == "*" else 0.8 if one.marker in "sDx" else 1.1),
                    c=one.colour,
                    marker=one.marker,
                    alpha=0.9 if crowded else self.alpha,
                    zorder=1.1 if one.colour == GREY else 1.2,
                    gid="rows",
                    **edge,
                )

    def draw_ellipses(self, axes: Axes, pair: Sequence[int]) -> None:
        """From all the rows of each group, drawn or not. Fewer than three have no ellipse."""
        for one in self.series:
            if one.moments and one.moments.count >= 3:
                variances, directions = np.linalg.eigh(
                    one.moments.scatter.matrix[np.ix_(pair, pair)] / (one.moments.count - 1)
                )
                minor, major = 2 * ELLIPSE_RADIUS * np.sqrt(np.maximum(variances, 0))
                angle = np.degrees(np.arctan2(directions[1, 1], directions[0, 1]))
                x, y = one.moments.mean[list(pair)]
                axes.add_patch(
                    Ellipse(
                        (x, y),
                        major,
                        minor,
                        angle=angle,
                        edgecolor=one.colour,
                        facecolor=(one.colour, 0.06),
                        linewidth=1,
                    )
                )
        axes.autoscale_view()

    def explain(self, figure: Figure) -> None:
        """A legend or a colour bar, outside the data."""
        if self.points.colour_name is None:
            return
        title = as_drawn(self.points.colour_name)
        if self.values is not None:
            figure.colorbar(self.scale, ax=figure.axes, label=title, shrink=0.75, aspect=28).outline.set_linewidth(0.5)
            return
        crowded = len(self.points.rows.xy) > CROWD
        handles = [
            Line2D(
                [],
                [],
                linestyle="",
                marker="o" if crowded and one.members.sum() > CROWD / 10 else one.marker,
                color=one.colour,
                markersize=5.5,
            )
            for one in self.series
        ]
        rows = max(4, min(LEGEND_ROWS, int(4.2 * figure.get_figheight())))
        figure.legend(
            handles,
            [as_drawn(one.name) for one in self.series],
            title=title,
            loc=(0.6, 0.62) if self.in_corner else "outside right center",
            ncols=-(-len(handles) // rows),
            fontsize=9 if len(handles) <= 12 else 7.5,
            alignment="left",
            handletextpad=0.2,
            columnspacing=0.8,
        )

    @property
    def note(self) -> str:
        return "Grey marks have no value to colour by." if self.values is not None and self.series else ""


def _opacity(xy: Matrix) -> Vector:
    """Fainter where it is crowded: a lone point shows, and the core does not become a blot."""
    cells = np.floor(80 * (xy - xy.min(axis=0)) / (np.ptp(xy, axis=0) + TINY)) @ [1, 100]
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return np.asarray(0.75 / counts[cell] ** 0.47, dtype=np.float64)


def _quantity(points: Points) -> Vector | None:
    """The colour column's values, if they are measurements and not names or class codes."""
    if points.colour_name is None:
        return None
    cells, groups = points.rows.colours, points.groups
    values = points.colour_format.read(cells.tolist())
    numbers = values[np.isfinite(values)]
    if len(numbers) <= np.count_nonzero(values == TEXT):
        return None
    levels = len(np.unique(numbers))
    is_class = kind_of(points.colour_name, Profile.of(cells.tolist(), points.colour_format)) is Kind.CLASS
    few = levels <= (MOST_IN_LEGEND if is_class else min(MOST_CODES, max(2, points.count / 2)))
    are_codes = few and not groups.overflowed and not (numbers % 1).any()
    return None if are_codes else np.where(np.isfinite(values), values, np.nan)


def _categories(points: Points) -> list[Series]:
    rows, sizes, moments = points.rows, points.groups.sizes, points.groups.moments
    if points.colour_name is None:
        return [Series("", np.ones(len(rows.xy), dtype=bool), BLUE, "o", moments.get(""))]
    members = {name: rows.groups == position for position, name in enumerate(sizes)}
    known = [name for name, _ in sizes.most_common() if name.lower() not in _UNKNOWN]
    named = sorted(known[: MOST_IN_LEGEND - (len(known) > MOST_IN_LEGEND)], key=_natural_order)
    series = [
        Series(name, members[name], PALETTE[i % len(PALETTE)], MARKERS[i % len(MARKERS)], moments.get(name))
        for i, name in enumerate(named)
    ]
    unknown = [name for name in sizes if name.lower() in _UNKNOWN]
    series += [Series(name or "(missing)", members[name], GREY, "x+1234|"[i % 7]) for i, name in enumerate(unknown)]
    others = f"{len(known) - len(named):,}{'+' * points.groups.overflowed} others"
    return [*series, Series(others, ~np.any([one.members for one in series], axis=0), GREY, ".")]


def _natural_order(name: str) -> list[tuple[float, str]]:
    """day 2 before day 10."""
    parts = re.findall(r"(^-?[0-9]+|[0-9]+)|([^0-9]+)", name)
    return [(float(number), "") if number else (np.inf, text.casefold()) for number, text in parts]
