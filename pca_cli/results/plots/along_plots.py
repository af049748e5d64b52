"""The scores along one column: a panel for each component, with a box for each group if the column has groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_cli.core.arrays import Mask, Vector
from pca_cli.core.statistics.thinning import FEWEST_IN_A_GROUP, MOST_POINTS
from pca_cli.results.plots.canvas import as_drawn, drawn_names, open_frame
from pca_cli.results.plots.colouring import CROWD
from pca_cli.results.plots.labels import place_labels
from pca_cli.results.plots.scene import Scene
from pca_cli.results.plots.series import MOST_IN_LEGEND, in_order, quantity
from pca_cli.results.plots.style import faint, ink

FEWEST_IN_A_BOX = 5
SCATTER = 0.44  # of the room for a group, over which its points are spread


def along_figure(scene: Scene, pcs: Sequence[int]) -> Figure:
    """The scene's points are on these components."""
    canvas = scene.canvas
    groups = _groups(scene)
    width = float(np.clip(2.6 + 0.75 * len(groups), 4.6, 11)) if groups else 7
    figure = scene.figure(width, max(4.4, 1.2 + 1.6 * len(pcs)))
    panels = canvas.panels(figure, len(pcs), sharex=True)
    x = _among_groups(scene, panels[-1], groups) if groups else scene.along(panels[-1])
    order = np.argsort(x, kind="stable")
    is_series = (
        scene.points.plot_settings.x is not None and len(x) <= CROWD and len(set(x.tolist())) == len(x) and not groups
    )
    scores = scene.points.rows.xy.T
    for axes, pc, y in zip(panels, pcs, scores, strict=True):
        axes.axhline(0, color=faint(), linewidth=0.7, zorder=0)
        if is_series:
            axes.plot(x[order], y[order], color=faint(), linewidth=0.7, zorder=0.5)
        scene.colouring.draw(axes, np.column_stack([x, y]), shrink=0.5 if len(pcs) > 1 or is_series else 0.8)
        _draw_boxes(scene, axes, y, list(groups.values()))
        axes.set_ylabel(canvas.axis_name(pc))
        open_frame(axes)
    figure.align_ylabels(panels)
    if groups or scene.points.plot_settings.label == scene.points.plot_settings.x or len(pcs) > 1:
        scene.has_labels &= canvas.plot_settings.label is not None
    has_boxes = any(members.sum() >= FEWEST_IN_A_BOX for members in groups.values())
    scene.finish(
        figure,
        "Boxes: the median and quartiles, with whiskers to 1.5 times their range." if has_boxes else "",
        "Short lines: the medians of small groups."
        if any(one.sum() < FEWEST_IN_A_BOX for one in groups.values())
        else "",
    )
    for axes, y in zip(panels, scores, strict=True):
        xy = np.column_stack([x, y])
        place_labels(axes, scene.labels(xy), xy)
    return figure


def _groups(scene: Scene) -> dict[str, Mask]:
    """The members of each, if --x holds groups and not times, amounts or names."""
    points = scene.points
    name = points.plot_settings.x
    if name is None or points.columns[name].type == "time":
        return {}
    cells = np.array([level or "(missing)" for level in points.levels(name)], dtype=object)
    levels = set(cells.tolist())
    if len(levels) > min(MOST_IN_LEGEND, 0.75 * len(cells)) or quantity(points, name):
        return {}
    return {points.renames.level(name, level): cells == level for level in in_order(levels, points.plot_settings.order)}


def _among_groups(scene: Scene, axes: Axes, groups: dict[str, Mask]) -> Vector:
    x = SCATTER * (scene.points.rows.numbers * 0.6180339887 % 1 - 0.5)
    for position, members in enumerate(groups.values()):
        x[members] += position
    names = drawn_names(groups, 24)
    is_tight = len(names) * max(map(len, names)) > 45
    axes.set_xticks(range(len(names)), names, rotation=40 * is_tight, ha="right" if is_tight else "center")
    axes.set(xlabel=as_drawn(scene.points.title(scene.points.plot_settings.x or "")), xlim=(-0.6, len(names) - 0.4))
    return np.asarray(x)


def _draw_boxes(scene: Scene, axes: Axes, y: Vector, groups: Sequence[Mask]) -> None:
    """A sample also keeps the extremes, which must not count twice. So a box rests on the rows that won by lot."""
    lots = scene.points.rows.lots
    line = {"color": ink(), "linewidth": 0.9}
    for position, members in enumerate(groups):
        won = max(np.sort(lots)[:MOST_POINTS][-1], np.sort(lots[members])[:FEWEST_IN_A_GROUP][-1])
        values = y[members & (lots <= won)]
        if len(values) < FEWEST_IN_A_BOX:
            axes.hlines(np.median(values), position - 0.3, position + 0.3, color=ink(), linewidth=1.4, gid="median")
            continue
        style: dict[str, Any] = {
            "boxprops": line,
            "whiskerprops": line,
            "medianprops": {**line, "linewidth": 1.6, "gid": "median"},
        }
        axes.boxplot(
            values, positions=[position], widths=0.6, showfliers=False, showcaps=False, manage_ticks=False, **style
        )
