"""The plots of T² and Q: against each other, along the process, and by cause."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.projection import Projected
from pca_cli.errors import PcaError
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import FAINT, VERMILION, Canvas, as_drawn, logarithmic, open_frame
from pca_cli.results.plots.colouring import CROWD
from pca_cli.results.plots.column_plots import draw_bars
from pca_cli.results.plots.labels import Label, place_labels
from pca_cli.results.plots.points import gather, with_exact_names
from pca_cli.results.plots.scene import Scene
from pca_cli.tables.blocks import Block
from pca_cli.tables.names import tidy
from pca_cli.wording import counted, quoted

WORST_LABELLED = 10
CAUSES = 12
MEASURES = ("Hotelling's T²", "Squared residual Q")


def outliers(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    alarms = _alarms(analysis, canvas)
    if np.isinf(alarms.usual.q):
        model = analysis.model
        reason = (
            "too few rows are left to set a limit"
            if model.decomposition.residual_variance
            else "they leave no residual"
        )
        raise PcaError(f"With {counted(model.k, 'component')}, {reason}, so there is no Q to draw. Lower -k.")
    return outliers_figure(_scene(analysis, canvas, alarms), alarms)


def outliers_figure(scene: Scene, alarms: Alarms) -> Figure:
    figure = scene.figure()
    xy = scene.points.rows.xy
    axes = figure.add_subplot(xlabel=MEASURES[0], ylabel=MEASURES[1])
    scene.colouring.draw(axes, xy)
    for measure, which in enumerate("xy"):
        _draw_limit(axes, which, xy[:, measure], alarms, measure)
    scene.finish(figure, _note(scene, alarms), labels_all=False)
    place_labels(axes, _worst(scene, xy, scene.points.rows.excess), xy)
    return figure


def control(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    alarms = _alarms(analysis, canvas)
    return control_figure(_scene(analysis, canvas, alarms), alarms)


def control_figure(scene: Scene, alarms: Alarms) -> Figure:
    rows = scene.points.rows
    measures = [j for j, limit in enumerate(alarms.usual) if np.isfinite(limit)]
    figure = scene.figure(7.5, 1.2 + 2 * len(measures))
    panels = figure.subplots(len(measures), sharex=True, squeeze=False)[:, 0]
    x = scene.along(panels[-1])
    labelled = []
    order = np.argsort(x, kind="stable")
    for axes, measure in zip(panels, measures, strict=True):
        xy = np.column_stack([x, rows.xy[:, measure]])
        excess = rows.xy[:, measure] / alarms.usual[measure]
        excess = np.where(rows.excess > 1, excess, 0)  # a row outside a robust fit has limits of its own
        if len(x) <= CROWD:
            axes.plot(*xy[order].T, color=FAINT, linewidth=0.7, zorder=0.5)
        scene.colouring.draw(axes, xy, shrink=0.6)
        if len(x) <= CROWD:
            axes.scatter(*xy[excess > 1].T, s=60, facecolors="none", edgecolors=VERMILION, linewidths=0.8, gid="alarm")
        axes.set_ylabel(MEASURES[measure])
        _draw_limit(axes, "y", xy[:, 1], alarms, measure)
        labelled.append((axes, _worst(scene, xy, excess)[: WORST_LABELLED // 2], xy))
    figure.align_ylabels()
    scene.finish(figure, _note(scene, alarms), labels_all=False)
    for axes, labels, xy in labelled:
        place_labels(axes, labels, xy)
    return figure


def causes(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    alarms = _alarms(analysis, canvas)
    name, row, limits = _the_row(analysis, canvas, alarms)
    measures = [(row.t2[0], row.t2_parts[0], limits[0]), (row.q[0], row.residuals[0], limits[1])][: 1 + bool(row.q[0])]
    count = min(canvas.picture.n or CAUSES, len(model.columns))
    figure = canvas.figure(1 + 3.4 * len(measures), 1.7 + 0.24 * max(count, 5))
    panels = figure.subplots(1, len(measures), squeeze=False)[0]
    for axes, title, (value, parts, limit) in zip(panels, ("T²", "Q"), measures, strict=False):
        columns = np.argsort(-np.abs(parts), kind="stable")[:count]
        shares = np.copysign(parts**2 / (value or 1), parts)
        draw_bars(axes, shares[columns], [model.columns[j] for j in columns], to_one_side=True)
        side = "over" if value > limit else "within"
        verdict = f"{side} its limit of {limit:.3g}" if np.isfinite(limit) else "with no limit"
        axes.set_title(f"{title} = {value:.3g}, {verdict}", size=10, color=VERMILION if value > limit else "black")
        axes.set_xlabel(f"Share of {title}")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if not canvas.picture.title:
        figure.suptitle(as_drawn(name, 60), size=12)
    canvas.finish(figure, f"k = {model.k}, α = {alarms.alpha:g}. Blue: higher than the model expects; orange: lower.")
    return figure


def _the_row(analysis: Analysis, canvas: Canvas, alarms: Alarms) -> tuple[str, Projected, Vector]:
    """By its label; or by its number, in a table that has no labels."""
    wanted = tidy(canvas.picture.row or "")
    column = with_exact_names(analysis, canvas.picture).label
    columns = list(dict.fromkeys(name for name in (column, *analysis.carried[:1]) if name is not None))
    number = wanted.removeprefix("row ").strip()
    by_label = list[Any]()
    by_number = list[Any]()
    seen = 0

    def search(block: Block, rows: Projected) -> None:
        nonlocal seen
        labelled = {i for name in columns for i, cell in enumerate(block.text[name]) if tidy(cell) == wanted}
        by_label.extend((rows.centred[[i]], alarms.limits(block)[i]) for i in sorted(labelled)[:2])
        if number.isdecimal() and 0 <= (i := int(number[:15]) - 1 - seen) < len(block):
            by_number.append((rows.centred[[i]], alarms.limits(block)[i]))
        seen += len(block)

    analysis.visit(columns, search)
    found = by_label or (by_number if column is None or number != wanted else [])
    if len(found) != 1:
        fault = f"{'several rows are' if found else 'no row is'} labelled {quoted(wanted)}"
        raise PcaError(f"--row: {fault}. Give a label, or a number as in 'row 7'.")
    centred, limits = found[0]
    if np.isnan(centred).any():
        raise PcaError(f"The row {quoted(wanted)} has missing cells, so it has no score. Give --missing mean.")
    return (
        wanted if column or number != wanted else f"row {wanted}",
        Projected(analysis.model.decomposition, centred),
        limits,
    )


def _alarms(analysis: Analysis, canvas: Canvas) -> Alarms:
    alarms = Alarms.of(analysis, canvas.picture.alpha)
    if not alarms.can_judge:
        raise PcaError("There are no limits to draw. Lower -k, or fit more rows.")
    return alarms


def _scene(analysis: Analysis, canvas: Canvas, alarms: Alarms) -> Scene:
    spread = np.nan_to_num(alarms.usual, posinf=1e300)
    points = gather(analysis, canvas.picture, lambda rows: np.column_stack([rows.t2, rows.q]), spread, alarms)
    return Scene(canvas, points)


def _draw_limit(axes: Axes, which: str, values: Vector, alarms: Alarms, measure: int) -> None:
    limits = [both[measure] for both in (alarms.usual, alarms.for_outsiders) if both and np.isfinite(both[measure])]
    line = axes.axvline if which == "x" else axes.axhline
    for limit, dashes in zip(limits, ("--", ":"), strict=False):
        line(limit, color=VERMILION, linestyle=dashes, linewidth=0.9, gid="limit")
    open_frame(axes)
    top = max(values.max(), *limits, 1e-300)
    if top > 30 * min(limits, default=top) and values.min() > 0:  # or one wild row would press the rest into the corner
        logarithmic(axes, which)
    else:
        axes.set(**{f"{which}lim": (-0.02 * top, 1.12 * top)})


def _note(scene: Scene, alarms: Alarms) -> str:
    named = {"T²": alarms.usual.t2, "Q": alarms.usual.q}
    limits = ", ".join(f"{name} {limit:.3g}" for name, limit in named.items() if np.isfinite(limit))
    outside = " Dotted: for rows outside the fit." if alarms.for_outsiders else ""
    return f"Dashed: the limits for k = {scene.canvas.model.k} at α = {alarms.alpha:g} ({limits}).{outside}"


def _worst(scene: Scene, xy: Matrix, excess: Vector) -> list[Label]:
    names = scene.points.row_names()
    count = 0 if scene.canvas.picture.label == "none" else WORST_LABELLED
    return [Label(xy[i, 0], xy[i, 1], names[i]) for i in np.argsort(-excess)[:count] if excess[i] > 1]
