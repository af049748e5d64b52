"""The outlier plot (T² against Q), and the drawing of limits, which the control chart shares."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.errors import PcaError
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import VERMILION, Canvas, hide_top_and_right, set_log_scale
from pca_cli.results.plots.labels import Label, place_labels
from pca_cli.results.plots.points import gather
from pca_cli.results.plots.scene import Scene
from pca_cli.wording import counted, option

MAX_LABELLED = 10  # how many of the worst outliers get a label
# A distance over this multiple of its limit would press the other points against a linear axis.
LOG_AXIS_RATIO = 30
MEASURES = ("Hotelling's T²", "Squared residual Q")  # a `measure` is an index into this: 0 for T², 1 for Q


def outliers(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot each row's Q against its T², with their limits."""
    alarms = alarms_to_draw(analysis, canvas)
    if np.isinf(alarms.usual_limits.q):
        has_residual = analysis.model.decomposition.residual_variance
        reason = "too few rows are left to set a limit" if has_residual else "the fitted rows leave no residual"
        components = counted(analysis.model.k, "component")
        raise PcaError(f"With {components}, {reason}, so there is no Q to draw. Lower {option('k')}.")
    return outliers_figure(_distance_scene(analysis, canvas, alarms), alarms)


def outliers_figure(scene: Scene, alarms: Alarms) -> Figure:
    """Draw the outlier plot from a scene whose coordinates are T² and Q."""
    figure = scene.figure()
    rows = scene.points.rows
    axes = scene.canvas.axes(figure, xlabel=MEASURES[0], ylabel=MEASURES[1])
    scene.colouring.draw(axes, rows.xy)
    is_logarithmic = needs_log_scale(rows.xy, alarms)
    for measure, axis_name in enumerate("xy"):
        draw_limits(axes, axis_name, rows.xy[:, measure], limits_of(alarms, measure), is_logarithmic)
    scene.finish(figure, limits_note(scene, alarms), uses_scene_labels=False)
    alarm_count = np.count_nonzero(rows.excess > 1)
    worst = np.argsort(-rows.excess)[: min(MAX_LABELLED, alarm_count)]
    place_labels(axes, _labels(scene, rows.xy, worst), rows.xy)
    return figure


def alarms_to_draw(analysis: Analysis, canvas: Canvas) -> Alarms:
    """Return the limits for the plot's significance level, or raise PcaError if the model has none."""
    alarms = Alarms.of(analysis, canvas.plot_settings.alpha)
    if not alarms.can_judge:
        raise PcaError(f"There are no limits to draw. Lower {option('k')}, or fit more rows.")
    return alarms


def _distance_scene(analysis: Analysis, canvas: Canvas, alarms: Alarms) -> Scene:
    """Read the rows into a scene whose coordinates are T² and Q."""
    spread = limit_spread(alarms)
    points = gather(analysis, canvas.plot_settings, lambda rows: rows.distances.t2_and_q, spread, alarms)
    return Scene(canvas, points)


def limit_spread(alarms: Alarms) -> Vector:
    """Return the limits of T² and Q as units for sampling the rows. An infinite limit becomes a huge number."""
    return np.nan_to_num(alarms.usual_limits, posinf=1e300)


def limits_of(alarms: Alarms, measure: int) -> list[float]:
    """Return the finite limits of one measure: the usual limit, then any for rows that a robust fit excluded."""
    pairs = (alarms.usual_limits, alarms.outside_limits)
    return [pair[measure] for pair in pairs if pair and np.isfinite(pair[measure])]


def needs_log_scale(distances: Matrix, alarms: Alarms) -> bool:
    """Return True if some row is so far over a limit that the axes must be logarithmic."""
    return bool((distances > LOG_AXIS_RATIO * np.array(alarms.usual_limits)).any())


def draw_limits(axes: Axes, axis_name: str, values: Vector, limits: Sequence[float], is_logarithmic: bool) -> None:
    """Draw the limits as lines, and set the scale and range of the axis to show both them and the values.

    `axis_name` is "x" or "y". The first limit is dashed and the second is dotted.
    """
    draw_line = axes.axvline if axis_name == "x" else axes.axhline
    for limit, dashes in zip(limits, ("--", ":"), strict=False):
        draw_line(limit, color=VERMILION, linestyle=dashes, linewidth=0.9, gid="limit")
    hide_top_and_right(axes)
    top = max(values.max(), *limits, 1e-300)
    if is_logarithmic:
        set_log_scale(axes, axis_name)
        bottom = max(values.min(), min(limits, default=top) / 1e4)
        axes.set(**{f"{axis_name}lim": (min(bottom, *limits, top) / 1.5, top * (top / bottom) ** 0.08)})
    else:
        axes.set(**{f"{axis_name}lim": (-0.02 * top, 1.12 * top)})


def limits_note(scene: Scene, alarms: Alarms) -> str:
    """Return the part of the caption that explains the limit lines."""
    by_measure = {"T²": alarms.usual_limits.t2, "Q": alarms.usual_limits.q}
    limits = ", ".join(f"{name} {limit:.3g}" for name, limit in by_measure.items() if np.isfinite(limit))
    dotted_note = " Dotted: for rows outside the fit." if alarms.outside_limits else ""
    return f"Dashed: the limits for k = {scene.canvas.model.k} at α = {alarms.alpha:g} ({limits}).{dotted_note}"


def _labels(scene: Scene, xy: Matrix, rows: Indices) -> list[Label]:
    if scene.canvas.plot_settings.label == "none":
        return []
    names = scene.points.row_names()
    return [Label(xy[i, 0], xy[i, 1], names[i]) for i in rows]
