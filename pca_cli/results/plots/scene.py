"""What the plots with a point for each row have in common."""

from collections.abc import Sequence

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pca_cli import log
from pca_cli.core.arrays import Matrix, Vector
from pca_cli.errors import PcaError
from pca_cli.passes.time_order import days_passed, is_clock
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.arrows import Arrows
from pca_cli.results.plots.canvas import Canvas, as_drawn, drawn_names, plane
from pca_cli.results.plots.colouring import Colouring
from pca_cli.results.plots.labels import Label
from pca_cli.results.plots.points import MOST_LABELS, Points, gather
from pca_cli.results.plots.series import ambiguity, check_order, check_palette, time_formatter
from pca_cli.settings.checks import require
from pca_cli.tables.names import type_option
from pca_cli.values import replace
from pca_cli.wording import column_phrase, counted, option, quoted

LABELLED_BY_DEFAULT = 60
FLATTEST = 1 / 8  # the ratio of the short range to the long one, below which equal aspect is given up; also in page.js
ROUNDING = 1e-9  # a range that is smaller than this, by the same ratio, is only rounding error
STRETCHED = "The short axis is stretched, so distances and angles are not to scale."
LETTERS_THAT_FIT = 300  # in all the labels of a figure of the usual size
NARROW = 6  # inches; in a narrower figure, level times could overlap
FULL_MARKS = 6  # inches; in a narrower figure, markers and arrows are smaller
AXES_SHARE = 0.775  # of a figure's width, in matplotlib's default layout


class Scene:
    def __init__(self, canvas: Canvas, points: Points) -> None:
        self.canvas = canvas
        self.points, self._unplaced = _with_a_place(points) if canvas.plot_settings.x is not None else (points, 0)
        check_order(points)
        self.colouring = Colouring(self.points)
        check_palette(points, has_colour_bar=self.colouring.quantity is not None)
        require(
            not canvas.plot_settings.ellipse or self.colouring.quantity is None,
            f"{option('ellipse')} needs groups, but {option('color', points.plot_settings.color, quote=str)} is a quantity. "
            f"If it holds groups, give {type_option([points.plot_settings.color or ''], 'group')}.",
        )
        chosen = canvas.plot_settings.label is not None or points.count <= LABELLED_BY_DEFAULT
        self.has_labels = chosen and points.plot_settings.label is not None and not points.named
        self.is_stretched = False
        self.mark_scale = 1.0

    def figure(self, width: float = 6.5, height: float = 5.2) -> Figure:
        width += self.colouring.legend_width
        figure = self.canvas.figure(width, height)
        self.mark_scale = mark_scale(self.canvas, figure, width)
        self.colouring.shrink_markers(self.mark_scale)
        return figure

    @property
    def label_room(self) -> float:
        """The factor by which to enlarge the figure, so that many labels can stay beside their points."""
        if not self.has_labels or self.canvas.is_for_a_page:
            return 1
        letters = sum(map(len, drawn_names(self.points.labels()[:LABELLED_BY_DEFAULT])))
        return float(np.clip(np.sqrt(letters / LETTERS_THAT_FIT), 1, 1.5))

    def draw_plane(self, axes: Axes, pair: Sequence[int], shrink: float = 1, limit: Matrix | None = None) -> None:
        """Use equal aspect unless it would flatten the points to a line. `limit` is the shape of the T² ellipse."""
        plane(axes)
        reach = np.zeros(2) if limit is None else np.sqrt(np.diag(limit))
        ranges = np.ptp(np.vstack([self.points.rows.xy[:, pair], reach, -reach]), axis=0)
        if ROUNDING * ranges.max() < ranges.min() < FLATTEST * ranges.max():
            axes.set_aspect("auto")
            self.is_stretched = True
        self.colouring.draw(axes, self.points.rows.xy[:, pair], shrink)
        self.colouring.draw_ellipses(axes, pair)

    def along(self, axes: Axes, is_one_process: bool = False) -> Vector:
        """Each row's place on the x axis, which this sets up: its number, or what it has in the column --x."""
        name = self.points.plot_settings.x
        numbers = self.points.rows.numbers.astype(np.float64)
        axes.set_xlabel("Row" if name is None else as_drawn(self.points.title(name)))
        if name is None:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            return numbers
        cells = self.points.renames.cells(name, self.points.cells(name))
        column = self.points.columns[name]
        values = self.points.amounts(name)
        if column.is_ambiguous:
            raise PcaError(ambiguity(self.points, name))
        if not np.isfinite(values).any():  # names have no distances, so they only label the row order
            ticks = np.unique(np.linspace(0, len(cells) - 1, 12).round().astype(int))
            axes.set_xticks(numbers[ticks], drawn_names((cells[i] for i in ticks), 16), rotation=45, ha="right")
            return numbers
        if column.type == "time":
            locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
            axes.xaxis.set(major_locator=locator, major_formatter=time_formatter(locator, column))
            if axes.figure.bbox.width / axes.figure.dpi - self.colouring.legend_width < NARROW:
                axes.tick_params("x", labelrotation=90)
        if not np.isfinite(values).all():
            i = int(np.isfinite(values).argmin())
            cell = f"{self.points.row_names()[i]} has {quoted(cells[i])} in {column_phrase(name)}"
            raise PcaError(f"{option('x')}: {cell}, which has no place on the axis.")
        # Groups may be separate series, which are compared at the same time of day.
        has_groups = self.points.plot_settings.color is not None or self.points.plot_settings.shape is not None
        return values if has_groups and not is_one_process else values + self.days_passed()

    def days_passed(self) -> Vector:
        """What to add to each row's --x, so that times of day go on past midnight."""
        name = self.points.plot_settings.x
        days = np.zeros(len(self.points.rows.xy))
        if name is not None and is_clock(self.points.columns[name]):
            order = np.argsort(self.points.rows.numbers)
            days[order] = days_passed(self.points.amounts(name)[order])
        return days

    def labels(self, xy: Matrix) -> list[Label]:
        """The outermost rows if there are too many, those in the thick of it first: they have least choice."""
        if self.points.named:
            named = np.flatnonzero(np.isin(self.points.rows.numbers, self.points.named))
            names = self.points.row_names()
            return [Label(xy[i, 0], xy[i, 1], names[i], is_ringed=True) for i in named]
        if not self.has_labels:
            return []
        distance: Vector = np.linalg.norm((xy - xy.mean(axis=0)) / (np.ptp(xy, axis=0) + 1e-300), axis=1)
        chosen = np.argsort(distance, kind="stable")[-(len(xy) if len(xy) <= MOST_LABELS else LABELLED_BY_DEFAULT) :]
        labels = self.points.renames.cells(self.points.plot_settings.label or "", self.points.labels())
        names = drawn_names(labels)  # a name must also differ from those that are not drawn
        return [Label(xy[i, 0], xy[i, 1], names[i]) for i in chosen]

    def finish(self, figure: Figure, *notes: str, labels_all: bool = True) -> None:
        self.colouring.explain(figure, is_inside=self.canvas.ax is not None)
        too_many = labels_all and self.has_labels and self.points.count > MOST_LABELS
        outermost = f"The {LABELLED_BY_DEFAULT} outermost rows are labelled." if too_many else ""
        x = as_drawn(self.points.title(self.points.plot_settings.x or ""))
        unplaced = f"Not drawn, for a missing {x}: {counted(self._unplaced, 'row')}." if self._unplaced else ""
        if unplaced:
            log.warning(unplaced)
        stretched = STRETCHED if self.is_stretched else ""
        notes = (self.points.sampling_note, stretched, *notes, *self.colouring.notes, outermost, unplaced)
        self.canvas.finish(figure, *notes, rows=self.points.count)


def mark_scale(canvas: Canvas, figure: Figure, usual_width: float = FULL_MARKS) -> float:
    """The factor for the width of markers and arrows, which is below 1 in a small figure."""
    if canvas.is_for_a_page:  # the page enlarges the figure
        return 1
    width = figure.get_figwidth() if canvas.ax is None else canvas.ax.bbox.width / figure.dpi / AXES_SHARE
    return float(np.clip(width / min(usual_width, FULL_MARKS), 0.5, 1))


def scores_scene(analysis: Analysis, canvas: Canvas, pcs: Sequence[int], arrows: Arrows | None = None) -> Scene:
    spread = analysis.model.view.score_deviations[list(pcs)]
    return Scene(
        canvas, gather(analysis, canvas.plot_settings, lambda rows: rows.scores[:, pcs], spread, arrows=arrows)
    )


def _with_a_place(points: Points) -> tuple[Points, int]:
    """Without the rows that lack a number or a date in --x, and how many those are. Among groups, a gap is one too."""
    name = points.plot_settings.x or ""
    is_gap = np.isnan(points.amounts(name))
    if not is_gap.any() or is_gap.all():
        return points, 0
    return replace(points, rows=points.rows.take(np.flatnonzero(~is_gap))), int(is_gap.sum())
