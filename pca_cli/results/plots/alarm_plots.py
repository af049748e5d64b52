"""The plots of T² and Q: against each other, and along the process."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.errors import PcaError
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import GREY, VERMILION, Canvas, logarithmic, open_frame
from pca_cli.results.plots.colouring import CROWD
from pca_cli.results.plots.labels import Label, place_labels
from pca_cli.results.plots.points import gather
from pca_cli.results.plots.scene import Scene
from pca_cli.wording import counted, option

WORST_LABELLED = 10
RUNS_LABELLED = 5  # in each panel
MOST_RINGS = 40
RUN_GAP = 0.02  # of the rows: so short a quiet spell does not end a run of alarms
WILD = 30  # times its limit: a row beyond that would press the rest against the axis
MEASURES = ("Hotelling's T²", "Squared residual Q")


def outliers(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    alarms = alarms_to_draw(analysis, canvas)
    if np.isinf(alarms.usual.q):
        has_residual = analysis.model.decomposition.residual_variance
        reason = "too few rows are left to set a limit" if has_residual else "they leave no residual"
        components = counted(analysis.model.k, "component")
        raise PcaError(f"With {components}, {reason}, so there is no Q to draw. Lower {option('k')}.")
    return outliers_figure(_scene(analysis, canvas, alarms), alarms)


def outliers_figure(scene: Scene, alarms: Alarms) -> Figure:
    figure = scene.figure()
    rows = scene.points.rows
    axes = figure.add_subplot(xlabel=MEASURES[0], ylabel=MEASURES[1])
    scene.colouring.draw(axes, rows.xy)
    is_logarithmic = _needs_logarithms(rows.xy, alarms)
    for measure, which in enumerate("xy"):
        _draw_limit(axes, which, rows.xy[:, measure], _limits(alarms, measure), is_logarithmic)
    scene.finish(figure, _note(scene, alarms), labels_all=False)
    worst = np.argsort(-rows.excess)[: min(WORST_LABELLED, np.count_nonzero(rows.excess > 1))]
    place_labels(axes, _labels(scene, rows.xy, worst), rows.xy)
    return figure


def control(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    alarms = alarms_to_draw(analysis, canvas)
    return control_figure(_scene(analysis, canvas, alarms), alarms)


def control_figure(scene: Scene, alarms: Alarms) -> Figure:
    rows = scene.points.rows
    measures = np.flatnonzero(np.isfinite(alarms.usual)).tolist()
    figure = scene.figure(7.5, 1.2 + 2 * len(measures))
    panels = figure.subplots(len(measures), sharex=True, squeeze=False)[:, 0]
    x = scene.along(panels[-1])
    order = np.argsort(x, kind="stable")
    is_logarithmic = _needs_logarithms(rows.xy, alarms)
    labelled = []
    for axes, measure in zip(panels, measures, strict=True):
        xy = np.column_stack([x, rows.xy[:, measure]])
        is_over = _is_over(rows.xy, rows.excess, alarms, measure)
        _draw_trace(scene, axes, xy, order, is_over)
        axes.set_ylabel(MEASURES[measure])
        _draw_limit(axes, "y", xy[:, 1], _limits(alarms, measure), is_logarithmic)
        starts = order[run_starts(is_over[order], xy[order, 1])]
        labelled.append((axes, _labels(scene, xy, starts), xy))
    figure.align_ylabels()
    has_labels = any(labels for _, labels, _ in labelled)
    starts_note = "Labels: where the main runs of alarms start." if has_labels else ""
    scene.finish(figure, _note(scene, alarms), starts_note, labels_all=False)
    for axes, labels, xy in labelled:
        place_labels(axes, labels, xy)
    return figure


def run_starts(is_over: Mask, values: Vector) -> Indices:
    """Where the weightiest runs of alarms start. Stray alarms just before a run are not its start."""
    over = np.flatnonzero(is_over)
    if not len(over):
        return over
    gap = max(1.0, RUN_GAP * len(values))
    runs = np.split(over, np.flatnonzero(np.diff(over) > gap) + 1)
    runs.sort(key=lambda run: -values[run].sum())
    weightiest = [run for run in runs[:RUNS_LABELLED] if 50 * len(run) >= len(runs[0]) or _is_peak(run, values)]
    return np.array([run[np.argmax(np.diff(run) <= 3)] if len(run) > 3 else run[0] for run in weightiest])


def alarms_to_draw(analysis: Analysis, canvas: Canvas) -> Alarms:
    alarms = Alarms.of(analysis, canvas.picture.alpha)
    if not alarms.can_judge:
        raise PcaError(f"There are no limits to draw. Lower {option('k')}, or fit more rows.")
    return alarms


def _is_peak(run: Indices, values: Vector) -> bool:
    return bool(values[run].max() == values.max())


def _scene(analysis: Analysis, canvas: Canvas, alarms: Alarms) -> Scene:
    spread = np.nan_to_num(alarms.usual, posinf=1e300)
    return Scene(canvas, gather(analysis, canvas.picture, lambda rows: rows.distances.both, spread, alarms))


def _is_over(distances: Matrix, excess: Vector, alarms: Alarms, measure: int) -> Mask:
    """A row outside a robust fit has limits of its own, and a constant that has moved counts under Q."""
    is_over = distances > alarms.usual
    is_over[:, 1] |= ~is_over[:, 0]
    return is_over[:, measure] & (excess > 1)


def _draw_trace(scene: Scene, axes: Axes, xy: Matrix, order: Indices, is_over: Mask) -> None:
    """A few alarms get rings. Many would hide the trace, so they are marked along the top."""
    if len(xy) <= CROWD:
        axes.plot(*xy[order].T, color=GREY, linewidth=0.6, zorder=0.5)
    scene.colouring.draw(axes, xy, shrink=0.6 if len(xy) < 300 else 0.3)
    if is_over.sum() <= MOST_RINGS:
        axes.scatter(
            xy[is_over, 0], xy[is_over, 1], s=60, facecolors="none", edgecolors=VERMILION, linewidths=0.8, gid="alarm"
        )
    else:
        along_the_top = axes.get_xaxis_transform()
        axes.vlines(xy[is_over, 0], 0.975, 1, transform=along_the_top, color=VERMILION, linewidth=0.8, gid="alarm")


def _limits(alarms: Alarms, measure: int) -> list[float]:
    return [both[measure] for both in (alarms.usual, alarms.for_outsiders) if both and np.isfinite(both[measure])]


def _needs_logarithms(distances: Matrix, alarms: Alarms) -> bool:
    return bool((distances > WILD * np.array(alarms.usual)).any())


def _draw_limit(axes: Axes, which: str, values: Vector, limits: Sequence[float], is_logarithmic: bool) -> None:
    line = axes.axvline if which == "x" else axes.axhline
    for limit, dashes in zip(limits, ("--", ":"), strict=False):
        line(limit, color=VERMILION, linestyle=dashes, linewidth=0.9, gid="limit")
    open_frame(axes)
    top = max(values.max(), *limits, 1e-300)
    if is_logarithmic:
        logarithmic(axes, which)
        bottom = max(values.min(), min(limits, default=top) / 1e4)
        axes.set(**{f"{which}lim": (min(bottom, *limits, top) / 1.5, top * (top / bottom) ** 0.08)})
    else:
        axes.set(**{f"{which}lim": (-0.02 * top, 1.12 * top)})


def _note(scene: Scene, alarms: Alarms) -> str:
    named = {"T²": alarms.usual.t2, "Q": alarms.usual.q}
    limits = ", ".join(f"{name} {limit:.3g}" for name, limit in named.items() if np.isfinite(limit))
    outside = " Dotted: for rows outside the fit." if alarms.for_outsiders else ""
    return f"Dashed: the limits for k = {scene.canvas.model.k} at α = {alarms.alpha:g} ({limits}).{outside}"


def _labels(scene: Scene, xy: Matrix, rows: Indices) -> list[Label]:
    if scene.canvas.picture.label == "none":
        return []
    names = scene.points.row_names()
    return [Label(xy[i, 0], xy[i, 1], names[i]) for i in rows]
