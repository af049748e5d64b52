"""The Scene, which holds what all plots with a point for each row share: colouring, labels, axes and caption notes."""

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
from pca_cli.results.plots.canvas import Canvas, drawn_name, drawn_names, set_up_plane
from pca_cli.results.plots.colouring import Colouring
from pca_cli.results.plots.labels import Label
from pca_cli.results.plots.points import MAX_LABELS, Points, gather
from pca_cli.results.plots.series import ambiguous_date_message, check_order, check_palette, time_formatter
from pca_cli.settings.checks import require
from pca_cli.tables.names import type_option
from pca_cli.values import replace
from pca_cli.wording import column_phrase, counted, option, quoted

MAX_LABELLED_BY_DEFAULT = 60  # by default, the rows are labelled only if there are no more than this
# Equal aspect is given up below this ratio of the short range to the long range. page.js has the same value.
MIN_RANGE_RATIO = 1 / 8
ROUNDING_RATIO = 1e-9  # below this ratio, the short range is only rounding error and is not stretched
STRETCHED_NOTE = "The short axis is stretched, so distances and angles are not to scale."
LETTERS_THAT_FIT = 300  # the total length of the labels that fit in a figure of the usual size
MIN_WIDTH_FOR_HORIZONTAL_TIMES = 6  # inches; in a narrower figure, times are rotated so that they do not overlap
MIN_WIDTH_FOR_FULL_MARKS = 6  # inches; in a narrower figure, markers and arrows are smaller
AXES_SHARE = 0.775  # the axes' share of a figure's width in matplotlib's default layout


class Scene:
    """The points of one plot, together with their colouring and the canvas that they are drawn on."""

    def __init__(self, canvas: Canvas, points: Points) -> None:
        self.canvas = canvas
        self.points, self._missing_x_count = (
            _drop_missing_x(points) if canvas.plot_settings.x is not None else (points, 0)
        )
        check_order(points)
        self.colouring = Colouring(self.points)
        check_palette(points, has_colour_bar=self.colouring.quantity is not None)
        colour_column = points.plot_settings.color
        require(
            not canvas.plot_settings.ellipse or self.colouring.quantity is None,
            f"{option('ellipse')} needs groups, but {option('color', colour_column, quote=str)} is a quantity. "
            f"If it holds groups, give {type_option([colour_column or ''], 'group')}.",
        )
        wants_labels = canvas.plot_settings.label is not None or points.count <= MAX_LABELLED_BY_DEFAULT
        self.has_labels = wants_labels and points.plot_settings.label is not None and not points.named
        self.is_stretched = False
        self.mark_scale = 1.0

    def figure(self, width: float = 6.5, height: float = 5.2) -> Figure:
        """Return the figure, widened for the legend, and scale the markers to its size."""
        width += self.colouring.legend_width
        figure = self.canvas.figure(width, height)
        self.mark_scale = mark_scale(self.canvas, figure, width)
        self.colouring.shrink_markers(self.mark_scale)
        return figure

    @property
    def label_room(self) -> float:
        """The factor by which to enlarge the figure, so that many labels can stay beside their points."""
        if not self.has_labels or self.canvas.is_for_report:
            return 1
        letters = sum(map(len, drawn_names(self.points.labels()[:MAX_LABELLED_BY_DEFAULT])))
        return float(np.clip(np.sqrt(letters / LETTERS_THAT_FIT), 1, 1.5))

    def draw_plane(self, axes: Axes, pair: Sequence[int], shrink: float = 1, limit: Matrix | None = None) -> None:
        """Draw the points and their ellipses on the two coordinates in `pair`.

        The axes get equal aspect, unless that would flatten the points to a line. `limit` is the shape matrix of the T²
        ellipse, which must fit too.
        """
        set_up_plane(axes)
        reach = np.zeros(2) if limit is None else np.sqrt(np.diag(limit))
        ranges = np.ptp(np.vstack([self.points.rows.xy[:, pair], reach, -reach]), axis=0)
        if ROUNDING_RATIO * ranges.max() < ranges.min() < MIN_RANGE_RATIO * ranges.max():
            axes.set_aspect("auto")
            self.is_stretched = True
        self.colouring.draw(axes, self.points.rows.xy[:, pair], shrink)
        self.colouring.draw_ellipses(axes, pair)

    def set_up_x_axis(self, axes: Axes, is_one_process: bool = False) -> Vector:
        """Set up the x axis, and return each row's x coordinate: its value in the column --x, or else its row number.

        Times of day continue past midnight, unless the rows are in groups and `is_one_process` is False.
        """
        name = self.points.plot_settings.x
        numbers = self.points.rows.numbers.astype(np.float64)
        axes.set_xlabel("Row" if name is None else drawn_name(self.points.title(name)))
        if name is None:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            return numbers
        cells = self.points.renames.cells(name, self.points.cells(name))
        column = self.points.columns[name]
        values = self.points.amounts(name)
        if column.is_ambiguous:
            raise PcaError(ambiguous_date_message(self.points, name))
        if not np.isfinite(values).any():  # the column holds names, which only label the row order
            ticks = np.unique(np.linspace(0, len(cells) - 1, 12).round().astype(int))
            axes.set_xticks(numbers[ticks], drawn_names((cells[i] for i in ticks), 16), rotation=45, ha="right")
            return numbers
        if column.type == "time":
            locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
            axes.xaxis.set(major_locator=locator, major_formatter=time_formatter(locator, column))
            if axes.figure.bbox.width / axes.figure.dpi - self.colouring.legend_width < MIN_WIDTH_FOR_HORIZONTAL_TIMES:
                axes.tick_params("x", labelrotation=90)
        if not np.isfinite(values).all():
            i = int(np.isfinite(values).argmin())
            cell = f"{self.points.row_names()[i]} has {quoted(cells[i])} in {column_phrase(name)}"
            raise PcaError(f"{option('x')}: {cell}, which cannot be placed on the axis.")
        # Groups may be separate series, which are compared at the same time of day.
        has_groups = self.points.plot_settings.color is not None or self.points.plot_settings.shape is not None
        return values if has_groups and not is_one_process else values + self.days_passed()

    def days_passed(self) -> Vector:
        """Return the number of days to add to each row's --x, so that times of day continue past midnight."""
        name = self.points.plot_settings.x
        days = np.zeros(len(self.points.rows.xy))
        if name is not None and is_clock(self.points.columns[name]):
            order = np.argsort(self.points.rows.numbers)
            days[order] = days_passed(self.points.amounts(name)[order])
        return days

    def labels(self, xy: Matrix) -> list[Label]:
        """Return the labels of the points at `xy`: those that --row names, or else all or the outermost points.

        Points near the centre come first, because their labels have the fewest free positions.
        """
        if self.points.named:
            named = np.flatnonzero(np.isin(self.points.rows.numbers, self.points.named))
            names = self.points.row_names()
            return [Label(xy[i, 0], xy[i, 1], names[i], is_ringed=True) for i in named]
        if not self.has_labels:
            return []
        distance: Vector = np.linalg.norm((xy - xy.mean(axis=0)) / (np.ptp(xy, axis=0) + 1e-300), axis=1)
        count = len(xy) if len(xy) <= MAX_LABELS else MAX_LABELLED_BY_DEFAULT
        outermost = np.argsort(distance, kind="stable")[-count:]
        labels = self.points.renames.cells(self.points.plot_settings.label or "", self.points.labels())
        names = drawn_names(labels)  # a name must also differ from those that are not drawn
        return [Label(xy[i, 0], xy[i, 1], names[i]) for i in outermost]

    def finish(self, figure: Figure, *notes: str, uses_scene_labels: bool = True) -> None:
        """Add the legend and the caption, and fix the layout.

        `uses_scene_labels` is False if the plot chooses its own labels.
        """
        self.colouring.draw_legend_and_bar(figure, is_inside=self.canvas.ax is not None)
        too_many = uses_scene_labels and self.has_labels and self.points.count > MAX_LABELS
        labels_note = f"The {MAX_LABELLED_BY_DEFAULT} outermost rows are labelled." if too_many else ""
        x_name = drawn_name(self.points.title(self.points.plot_settings.x or ""))
        missing_x_note = ""
        if self._missing_x_count:
            missing_x_note = f"Not drawn, for a missing {x_name}: {counted(self._missing_x_count, 'row')}."
            log.warning(missing_x_note)
        stretched_note = STRETCHED_NOTE if self.is_stretched else ""
        notes = (self.points.sampling_note, stretched_note, *notes, *self.colouring.notes, labels_note, missing_x_note)
        self.canvas.finish(figure, *notes, rows=self.points.count)


def mark_scale(canvas: Canvas, figure: Figure, usual_width: float = MIN_WIDTH_FOR_FULL_MARKS) -> float:
    """Return the factor for the width of markers and arrows, which is below 1 in a small figure."""
    if canvas.is_for_report:  # the report enlarges the figure
        return 1
    width = figure.get_figwidth() if canvas.ax is None else canvas.ax.bbox.width / figure.dpi / AXES_SHARE
    return float(np.clip(width / min(usual_width, MIN_WIDTH_FOR_FULL_MARKS), 0.5, 1))


def scores_scene(analysis: Analysis, canvas: Canvas, pcs: Sequence[int], arrows: Arrows | None = None) -> Scene:
    """Read the rows into a scene whose coordinates are the scores on `pcs`."""
    spread = analysis.model.view.score_deviations[list(pcs)]
    return Scene(
        canvas, gather(analysis, canvas.plot_settings, lambda rows: rows.scores[:, pcs], spread, arrows=arrows)
    )


def _drop_missing_x(points: Points) -> tuple[Points, int]:
    """Return the points without the rows that lack a number or a date in --x, and the number of those rows.

    If --x holds groups, no row is dropped, since the missing values form a group too.
    """
    name = points.plot_settings.x or ""
    is_missing = np.isnan(points.amounts(name))
    if not is_missing.any() or is_missing.all():
        return points, 0
    return replace(points, rows=points.rows.take(np.flatnonzero(~is_missing))), int(is_missing.sum())
