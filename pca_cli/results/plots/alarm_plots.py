"""The plot of T² against Q, and the limits that the control chart also draws."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.errors import PcaError
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import VERMILION, Canvas, logarithmic, open_frame
from pca_cli.results.plots.labels import Label, place_labels
from pca_cli.results.plots.points import gather
from pca_cli.results.plots.scene import Scene
from pca_cli.wording import counted, option

WORST_LABELLED = 10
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
    axes = scene.canvas.axes(figure, xlabel=MEASURES[0], ylabel=MEASURES[1])
    scene.colouring.draw(axes, rows.xy)
    is_logarithmic = needs_logarithms(rows.xy, alarms)
    for measure, which in enumerate("xy"):
        draw_limit(axes, which, rows.xy[:, measure], limits_of(alarms, measure), is_logarithmic)
    scene.finish(figure, limits_note(scene, alarms), labels_all=False)
    worst = np.argsort(-rows.excess)[: min(WORST_LABELLED, np.count_nonzero(rows.excess > 1))]
    place_labels(axes, _labels(scene, rows.xy, worst), rows.xy)
    return figure


def alarms_to_draw(analysis: Analysis, canvas: Canvas) -> Alarms:
    alarms = Alarms.of(analysis, canvas.plot_settings.alpha)
    if not alarms.can_judge:
        raise PcaError(f"There are no limits to draw. Lower {option('k')}, or fit more rows.")
    return alarms


def _scene(analysis: Analysis, canvas: Canvas, alarms: Alarms) -> Scene:
    spread = np.nan_to_num(alarms.usual, posinf=1e300)
    return Scene(canvas, gather(analysis, canvas.plot_settings, lambda rows: rows.distances.both, spread, alarms))


def limits_of(alarms: Alarms, measure: int) -> list[float]:
    return [
        both[measure] for both in (alarms.usual, alarms.for_excluded_outliers) if both and np.isfinite(both[measure])
    ]


def needs_logarithms(distances: Matrix, alarms: Alarms) -> bool:
    return bool((distances > WILD * np.array(alarms.usual)).any())


def draw_limit(axes: Axes, which: str, values: Vector, limits: Sequence[float], is_logarithmic: bool) -> None:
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


def limits_note(scene: Scene, alarms: Alarms) -> str:
    named = {"T²": alarms.usual.t2, "Q": alarms.usual.q}
    limits = ", ".join(f"{name} {limit:.3g}" for name, limit in named.items() if np.isfinite(limit))
    outside = " Dotted: for rows outside the fit." if alarms.for_excluded_outliers else ""
    return f"Dashed: the limits for k = {scene.canvas.model.k} at α = {alarms.alpha:g} ({limits}).{outside}"


def _labels(scene: Scene, xy: Matrix, rows: Indices) -> list[Label]:
    if scene.canvas.plot_settings.label == "none":
        return []
    names = scene.points.row_names()
    return [Label(xy[i, 0], xy[i, 1], names[i]) for i in rows]
