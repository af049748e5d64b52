"""The control chart: T² and Q along the process, with the files' borders and the starts of faults."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.core.projection import Projected
from pca_cli.passes.causes import Causes
from pca_cli.passes.judging import AlarmCounts
from pca_cli.passes.verdicts import Row, Verdicts
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.alarm_plots import (
    MEASURES,
    alarms_to_draw,
    draw_limit,
    limits_note,
    limits_of,
    needs_logarithms,
)
from pca_cli.results.plots.canvas import VERMILION, Canvas, drawn_names
from pca_cli.results.plots.colouring import CROWD
from pca_cli.results.plots.points import Gatherer
from pca_cli.results.plots.scene import Scene
from pca_cli.results.plots.style import font_size, grey, ink
from pca_cli.results.row_names import judge_for
from pca_cli.tables.blocks import Block

MOST_STARTS = 8
WORST_LABELLED = 3  # where no run is sustained
MOST_FILES = 60  # more borders would hide the trace
MOST_RINGS = 40
LINE_HEIGHT = 12  # points


def control(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    alarms = alarms_to_draw(analysis, canvas)
    gatherer = Gatherer(analysis, canvas.plot_settings, np.nan_to_num(alarms.usual, posinf=1e300))
    judge = judge_for(analysis, gatherer.plot_settings.label, gatherer.plot_settings.x)
    counts = []

    def work(block: Block, rows: Projected) -> tuple[Block, Matrix, Vector, AlarmCounts]:
        excess = alarms.excess(block, rows)
        return block, rows.distances.both, excess.max(axis=1), judge.count(block, excess, Causes.of(rows, excess))

    def add(block: Block, distances: Matrix, excess: Vector, of_block: AlarmCounts) -> None:
        gatherer.add(block, distances, excess)
        counts.append(of_block)

    analysis.visit([*gatherer.text, *judge.needed], add, work)
    verdicts = judge.verdicts(sum(counts, AlarmCounts()), alarms.chance, alarms.row_worth)
    return control_figure(Scene(canvas, gatherer.points()), alarms, verdicts)


def control_figure(scene: Scene, alarms: Alarms, verdicts: Verdicts) -> Figure:
    rows = scene.points.rows
    measures = np.flatnonzero(np.isfinite(alarms.usual)).tolist()
    figure = scene.figure(7.5, 1.2 + 2 * len(measures))
    panels = list(figure.subplots(len(measures), sharex=True, squeeze=False)[:, 0])
    x = scene.along(panels[-1], is_one_process=True)
    order = np.argsort(x, kind="stable")
    is_logarithmic = needs_logarithms(rows.xy, alarms)
    for axes, measure in zip(panels, measures, strict=True):
        xy = np.column_stack([x, rows.xy[:, measure]])
        _draw_trace(scene, axes, xy, order, _is_over(rows.xy, rows.excess, alarms, measure))
        axes.set_ylabel(MEASURES[measure])
        draw_limit(axes, "y", xy[:, 1], limits_of(alarms, measure), is_logarithmic)
    figure.align_ylabels()
    events, events_note = _events(scene, x, verdicts)
    names = drawn_names(name for _, name in events)
    labels = [_mark_event(panels, place, name) for (place, _), name in zip(events, names, strict=True)]
    file_names = _mark_files(scene, panels, x, verdicts, raised=bool(labels))
    files_note = "Solid lines: the borders between files." if file_names else ""
    scene.finish(figure, limits_note(scene, alarms), events_note, files_note, labels_all=False)
    _remove_overlaps(labels)
    _remove_overlaps(file_names)
    return figure


def _events(scene: Scene, x: Vector, verdicts: Verdicts) -> tuple[list[tuple[float, str]], str]:
    """Return the places and names of the rows to label, with the most important first, and a note on them."""
    if scene.canvas.plot_settings.label == "none":
        return [], ""
    points = scene.points
    starts = [row for verdict in verdicts.files for row in verdict.starts[:1]]
    starts += [row for verdict in verdicts.files for row in verdict.starts[1:]]
    if starts:
        events = [(_place(scene, row), points.names.name(row)) for row in starts[:MOST_STARTS]]
        return events, "Labels: where sustained runs of alarms start."
    worst = np.argsort(-points.rows.excess, kind="stable")[: min(WORST_LABELLED, np.sum(points.rows.excess > 1))]
    names = points.row_names()
    return [(x[i], names[i]) for i in worst], "Labels: the worst alarms." if len(worst) else ""


def _place(scene: Scene, row: Row) -> float:
    """A large table is drawn from a sample, which may lack the row, so its place comes from the verdict."""
    if row.x is None:
        return row.number
    nearest = np.abs(scene.points.rows.numbers - row.number).argmin()
    return row.x + float(scene.days_passed()[nearest])


def _mark_event(panels: Sequence[Axes], x: float, name: str) -> Annotation:
    for axes in panels:
        axes.axvline(x, color=ink(), linestyle=":", linewidth=0.8, zorder=0.4, gid="event")
    return _above(panels[0], x, name, 0, ink(), "label")


def _mark_files(scene: Scene, panels: Sequence[Axes], x: Vector, verdicts: Verdicts, raised: bool) -> list[Annotation]:
    """Draw borders and return the names, with those of failing files first. Files that overlap along x get neither."""
    files = scene.points.rows.files
    numbers = np.unique(files).tolist()
    if not 1 < len(numbers) <= MOST_FILES:
        return []
    spans = sorted((x[files == number].min(), x[files == number].max(), number) for number in numbers)
    gaps = [(end, start) for (_, end, _), (start, _, _) in pairwise(spans)]
    if any(end > start for end, start in gaps):
        return []
    for axes in panels:
        for end, start in gaps:
            axes.axvline((end + start) / 2, color=ink(), linewidth=0.6, zorder=0.3, gid="border")
    labels = []
    names = dict(zip(numbers, drawn_names(scene.points.names.files[number] for number in numbers), strict=True))
    for start, end, number in sorted(spans, key=lambda span: not verdicts.files[span[2]].fails):
        colour = VERMILION if verdicts.files[number].fails else ink()
        labels.append(_above(panels[0], (start + end) / 2, names[number], raised, colour, "file"))
    return labels


def _above(axes: Axes, x: float, text: str, line: int, colour: str, gid: str) -> Annotation:
    """Write in the margin above the panel, where no data can be covered."""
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
    """The layout must be fixed by now. Of two labels that overlap, the earlier one stays."""
    boxes: list[Bbox] = []
    for label in labels:
        box = label.get_window_extent().padded(2)
        if box.count_overlaps(boxes):
            label.remove()
        else:
            boxes.append(box)


def _is_over(distances: Matrix, excess: Vector, alarms: Alarms, measure: int) -> Mask:
    """A row outside a robust fit has limits of its own, and a constant that has moved counts under Q."""
    is_over = distances > alarms.usual
    is_over[:, 1] |= ~is_over[:, 0]
    return is_over[:, measure] & (excess > 1)


def _draw_trace(scene: Scene, axes: Axes, xy: Matrix, order: Indices, is_over: Mask) -> None:
    """A few alarms get rings. Many would hide the trace, so they are marked along the top."""
    if len(xy) <= CROWD:
        axes.plot(*xy[order].T, color=grey(), linewidth=0.6, zorder=0.5)
    scene.colouring.draw(axes, xy, shrink=0.6 if len(xy) < 300 else 0.3)
    if is_over.sum() <= MOST_RINGS:
        axes.scatter(
            xy[is_over, 0], xy[is_over, 1], s=60, facecolors="none", edgecolors=VERMILION, linewidths=0.8, gid="alarm"
        )
    else:
        along_the_top = axes.get_xaxis_transform()
        axes.vlines(xy[is_over, 0], 0.975, 1, transform=along_the_top, color=VERMILION, linewidth=0.8, gid="alarm")
