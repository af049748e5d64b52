"""The control chart: T² and Q in process order, with the borders between files and the starts of runs of alarms."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.core.projection import Projected
from pca_cli.passes.alarm_counts import AlarmCounts
from pca_cli.passes.causes import Causes
from pca_cli.passes.verdicts import Row, Verdicts
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.alarm_plots import (
    MEASURES,
    alarms_to_draw,
    draw_limits,
    limit_spread,
    limits_note,
    limits_of,
    needs_log_scale,
)
from pca_cli.results.plots.canvas import VERMILION, Canvas, drawn_names
from pca_cli.results.plots.colouring import MAX_UNCROWDED_POINTS
from pca_cli.results.plots.points import Gatherer
from pca_cli.results.plots.scene import Scene
from pca_cli.results.plots.style import font_size, grey, ink
from pca_cli.results.row_names import make_alarm_counter
from pca_cli.tables.blocks import Block

MAX_LABELLED_STARTS = 8  # of sustained runs of alarms
MAX_LABELLED_ALARMS = 3  # the worst alarms are labelled if there is no sustained run
MAX_FILES = 60  # more borders would hide the trace
MAX_RINGS = 40  # more rings would hide the trace
LINE_HEIGHT = 12  # points


def control(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot the control chart. One pass gathers the points and counts the alarms."""
    alarms = alarms_to_draw(analysis, canvas)
    gatherer = Gatherer(analysis, canvas.plot_settings, limit_spread(alarms))
    alarm_counter = make_alarm_counter(analysis, gatherer.plot_settings.label, gatherer.plot_settings.x)
    counts = []

    def work(block: Block, rows: Projected) -> tuple[Block, Matrix, Vector, AlarmCounts]:
        excess = alarms.excess(block, rows)
        return (
            block,
            rows.distances.t2_and_q,
            excess.max(axis=1),
            alarm_counter.count(block, excess, Causes.of(rows, excess)),
        )

    def add(block: Block, distances: Matrix, excess: Vector, block_counts: AlarmCounts) -> None:
        gatherer.add(block, distances, excess)
        counts.append(block_counts)

    analysis.visit([*gatherer.text, *alarm_counter.needed], add, work)
    verdicts = alarm_counter.verdicts(sum(counts, AlarmCounts()), alarms.false_alarm_rate, alarms.effective_share)
    return control_figure(Scene(canvas, gatherer.points()), alarms, verdicts)


def control_figure(scene: Scene, alarms: Alarms, verdicts: Verdicts) -> Figure:
    """Draw the control chart from a scene whose coordinates are T² and Q. A measure without a limit is omitted."""
    rows = scene.points.rows
    measures = np.flatnonzero(np.isfinite(alarms.usual_limits)).tolist()
    figure = scene.figure(7.5, 1.2 + 2 * len(measures))
    panels = list(figure.subplots(len(measures), sharex=True, squeeze=False)[:, 0])
    x = scene.set_up_x_axis(panels[-1], is_one_process=True)
    order = np.argsort(x, kind="stable")
    is_logarithmic = needs_log_scale(rows.xy, alarms)
    for axes, measure in zip(panels, measures, strict=True):
        xy = np.column_stack([x, rows.xy[:, measure]])
        _draw_trace(scene, axes, xy, order, _alarms_of_measure(rows.xy, rows.excess, alarms, measure))
        axes.set_ylabel(MEASURES[measure])
        draw_limits(axes, "y", xy[:, 1], limits_of(alarms, measure), is_logarithmic)
    figure.align_ylabels()
    events, events_note = _events_to_label(scene, x, verdicts)
    names = drawn_names(name for _, name in events)
    labels = [_mark_event(panels, position, name) for (position, _), name in zip(events, names, strict=True)]
    file_labels = _mark_files(scene, panels, x, verdicts, is_raised=bool(labels))
    files_note = "Solid lines: the borders between files." if file_labels else ""
    alarms_note = "Orange rings or ticks: alarms." if (rows.excess > 1).any() else ""
    scene.finish(figure, limits_note(scene, alarms), alarms_note, events_note, files_note, uses_scene_labels=False)
    _remove_overlaps(labels)
    _remove_overlaps(file_labels)
    return figure


def _events_to_label(scene: Scene, x: Vector, verdicts: Verdicts) -> tuple[list[tuple[float, str]], str]:
    """Return the x coordinates and names of the rows to label, most important first, and a note for the caption."""
    if scene.canvas.plot_settings.label == "none":
        return [], ""
    points = scene.points
    starts = [row for verdict in verdicts.files for row in verdict.starts[:1]]
    starts += [row for verdict in verdicts.files for row in verdict.starts[1:]]
    if starts:
        events = [(_x_of_row(scene, row), points.names.name(row)) for row in starts[:MAX_LABELLED_STARTS]]
        return events, "Labels: where sustained runs of alarms start."
    alarm_count = np.sum(points.rows.excess > 1)
    worst = np.argsort(-points.rows.excess, kind="stable")[: min(MAX_LABELLED_ALARMS, alarm_count)]
    names = points.row_names()
    return [(x[i], names[i]) for i in worst], "Labels: the worst alarms." if len(worst) else ""


def _x_of_row(scene: Scene, row: Row) -> float:
    """Return the x coordinate of a verdict's row, which may be missing from the sample that is drawn."""
    if row.x is None:
        return row.number
    nearest = np.abs(scene.points.rows.numbers - row.number).argmin()
    return row.x + float(scene.days_passed()[nearest])


def _mark_event(panels: Sequence[Axes], x: float, name: str) -> Annotation:
    """Draw a dotted vertical line through all panels, and return its label."""
    for axes in panels:
        axes.axvline(x, color=ink(), linestyle=":", linewidth=0.8, zorder=0.4, gid="event")
    return _write_above(panels[0], x, name, 0, ink(), "label")


def _mark_files(
    scene: Scene, panels: Sequence[Axes], x: Vector, verdicts: Verdicts, is_raised: bool
) -> list[Annotation]:
    """Draw the borders between files, and return the files' labels, with those of failing files first.

    Nothing is drawn if the files overlap along x. `is_raised` moves the labels up a line, above the events' labels.
    """
    files = scene.points.rows.files
    numbers = np.unique(files).tolist()
    if not 1 < len(numbers) <= MAX_FILES:
        return []
    spans = sorted((x[files == number].min(), x[files == number].max(), number) for number in numbers)
    boundaries = [(end, start) for (_, end, _), (start, _, _) in pairwise(spans)]
    if any(end > start for end, start in boundaries):
        return []
    for axes in panels:
        for end, start in boundaries:
            axes.axvline((end + start) / 2, color=ink(), linewidth=0.6, zorder=0.3, gid="border")
    labels = []
    names = dict(zip(numbers, drawn_names(scene.points.names.files[number] for number in numbers), strict=True))
    for start, end, number in sorted(spans, key=lambda span: not verdicts.files[span[2]].fails):
        colour = VERMILION if verdicts.files[number].fails else ink()
        labels.append(_write_above(panels[0], (start + end) / 2, names[number], is_raised, colour, "file"))
    return labels


def _write_above(axes: Axes, x: float, text: str, line: int, colour: str, gid: str) -> Annotation:
    """Write the text in the margin above the panel, where it covers no data. `line` counts upwards from 0."""
    low, high = axes.get_xlim()
    across = (x - low) / (high - low)
    return axes.annotate(
        text,
        (x, 1),
        xycoords=("data", "axes fraction"),
        xytext=(0, 2 + line * font_size(LINE_HEIGHT)),
        textcoords="offset points",
        ha="left" if across < 0.08 else "right" if across > 0.92 else "center",
        va="bottom",
        size=font_size(7.5),
        color=colour,
        gid=gid,
    )


def _remove_overlaps(labels: Sequence[Annotation]) -> None:
    """Remove each label that overlaps an earlier label. The layout must already be fixed."""
    boxes: list[Bbox] = []
    for label in labels:
        box = label.get_window_extent().padded(2)
        if box.count_overlaps(boxes):
            label.remove()
        else:
            boxes.append(box)


def _alarms_of_measure(distances: Matrix, excess: Vector, alarms: Alarms, measure: int) -> Mask:
    """Return a mask of the rows to mark as alarms in the panel of one measure.

    `excess` decides whether a row is an alarm, since a row that a robust fit excluded has different limits. An alarm
    that is within the usual T² limit counts under Q. That includes a change in a constant column.
    """
    is_over = distances > alarms.usual_limits
    is_over[:, 1] |= ~is_over[:, 0]
    return is_over[:, measure] & (excess > 1)


def _draw_trace(scene: Scene, axes: Axes, xy: Matrix, order: Indices, is_over: Mask) -> None:
    """Draw one measure's points and mark the alarms: with rings if they are few, or else along the top."""
    if len(xy) <= MAX_UNCROWDED_POINTS:
        axes.plot(*xy[order].T, color=grey(), linewidth=0.6, zorder=0.5)
    scene.colouring.draw(axes, xy, shrink=0.6 if len(xy) < 300 else 0.3)
    if is_over.sum() <= MAX_RINGS:
        axes.scatter(
            xy[is_over, 0], xy[is_over, 1], s=60, facecolors="none", edgecolors=VERMILION, linewidths=0.8, gid="alarm"
        )
    else:
        along_the_top = axes.get_xaxis_transform()
        axes.vlines(xy[is_over, 0], 0.975, 1, transform=along_the_top, color=VERMILION, linewidth=0.8, gid="alarm")
