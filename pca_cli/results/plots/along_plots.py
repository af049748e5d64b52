"""The scores plotted along one column or the row order, with a panel for each component.

If the column holds groups, each group gets a box plot.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_cli.core.arrays import Mask, Vector
from pca_cli.core.statistics.thinning import MAX_DRAWN_POINTS, MIN_POINTS_PER_GROUP
from pca_cli.results.plots.canvas import drawn_name, drawn_names, hide_top_and_right
from pca_cli.results.plots.colouring import MAX_UNCROWDED_POINTS
from pca_cli.results.plots.labels import place_labels
from pca_cli.results.plots.scene import Scene
from pca_cli.results.plots.series import MAX_LEGEND_GROUPS, quantity, sort_levels
from pca_cli.results.plots.style import faint, ink

MIN_ROWS_IN_BOX = 5  # a smaller group gets only a line at its median
JITTER_WIDTH = 0.44  # the width over which a group's points are spread; the groups are 1 apart
GOLDEN_FRACTION = 0.6180339887  # 1 / the golden ratio, whose multiples modulo 1 are evenly spread
MAX_GROUPS_PER_ROW = 0.75  # a column with more distinct values per row holds names and not groups
MAX_HORIZONTAL_LETTERS = 45  # the number of groups times the longest name; beyond this, names are slanted


def along_figure(scene: Scene, pcs: Sequence[int]) -> Figure:
    """Draw the scores along --x, or along the row order. The scene's coordinates must be the scores on `pcs`."""
    canvas = scene.canvas
    groups = _groups_on_x(scene)
    width = float(np.clip(2.6 + 0.75 * len(groups), 4.6, 11)) if groups else 7
    figure = scene.figure(width, max(4.4, 1.2 + 1.6 * len(pcs)))
    panels = canvas.panels(figure, len(pcs), sharex=True)
    x = _set_up_group_axis(scene, panels[-1], groups) if groups else scene.set_up_x_axis(panels[-1])
    order = np.argsort(x, kind="stable")
    x_column = scene.points.plot_settings.x
    is_along_column = x_column is not None and not groups
    is_series = is_along_column and len(x) <= MAX_UNCROWDED_POINTS and len(set(x.tolist())) == len(x)
    scores = scene.points.rows.xy.T
    for axes, pc, y in zip(panels, pcs, scores, strict=True):
        axes.axhline(0, color=faint(), linewidth=0.7, zorder=0)
        if is_series:
            axes.plot(x[order], y[order], color=faint(), linewidth=0.7, zorder=0.5)
        scene.colouring.draw(axes, np.column_stack([x, y]), shrink=0.5 if len(pcs) > 1 or is_series else 0.8)
        _draw_boxes(scene, axes, y, list(groups.values()))
        axes.set_ylabel(canvas.axis_name(pc))
        hide_top_and_right(axes)
    figure.align_ylabels(panels)
    if groups or scene.points.plot_settings.label == x_column or len(pcs) > 1:
        scene.has_labels &= canvas.plot_settings.label is not None
    has_boxes = any(members.sum() >= MIN_ROWS_IN_BOX for members in groups.values())
    has_small_groups = any(members.sum() < MIN_ROWS_IN_BOX for members in groups.values())
    scene.finish(
        figure,
        "Boxes: the median and quartiles, with whiskers to 1.5 times their range." if has_boxes else "",
        "Short lines: the medians of small groups." if has_small_groups else "",
    )
    for axes, y in zip(panels, scores, strict=True):
        xy = np.column_stack([x, y])
        place_labels(axes, scene.labels(xy), xy)
    return figure


def _groups_on_x(scene: Scene) -> dict[str, Mask]:
    """Return a mask of each group's rows, by its name. The result is empty unless --x holds groups."""
    points = scene.points
    name = points.plot_settings.x
    if name is None or points.columns[name].type == "time":
        return {}
    cells = np.array([level or "(missing)" for level in points.levels(name)], dtype=object)
    levels = set(cells.tolist())
    if len(levels) > min(MAX_LEGEND_GROUPS, MAX_GROUPS_PER_ROW * len(cells)) or quantity(points, name):
        return {}
    sorted_levels = sort_levels(levels, points.plot_settings.order)
    return {points.renames.level(name, level): cells == level for level in sorted_levels}


def _set_up_group_axis(scene: Scene, axes: Axes, groups: dict[str, Mask]) -> Vector:
    """Put the names of the groups on the x axis, and return each row's jittered x coordinate."""
    x = JITTER_WIDTH * (scene.points.rows.numbers * GOLDEN_FRACTION % 1 - 0.5)
    for position, members in enumerate(groups.values()):
        x[members] += position
    names = drawn_names(groups, 24)
    is_tight = len(names) * max(map(len, names)) > MAX_HORIZONTAL_LETTERS
    axes.set_xticks(range(len(names)), names, rotation=40 * is_tight, ha="right" if is_tight else "center")
    axes.set(xlabel=drawn_name(scene.points.title(scene.points.plot_settings.x or "")), xlim=(-0.6, len(names) - 0.4))
    return np.asarray(x)


def _draw_boxes(scene: Scene, axes: Axes, y: Vector, groups: Sequence[Mask]) -> None:
    """Draw a box plot for each group, or only the median for a small group.

    The sample of a large table also keeps the extreme rows, which would bias the boxes. So a box uses only the rows
    that were sampled for their small random keys.
    """
    keys = scene.points.rows.random_keys
    line_style = {"color": ink(), "linewidth": 0.9}
    for position, members in enumerate(groups):
        overall_cutoff = np.sort(keys)[:MAX_DRAWN_POINTS][-1]
        group_cutoff = np.sort(keys[members])[:MIN_POINTS_PER_GROUP][-1]
        key_cutoff = max(overall_cutoff, group_cutoff)
        values = y[members & (keys <= key_cutoff)]
        if len(values) < MIN_ROWS_IN_BOX:
            axes.hlines(np.median(values), position - 0.3, position + 0.3, color=ink(), linewidth=1.4, gid="median")
            continue
        style: dict[str, Any] = {
            "boxprops": line_style,
            "whiskerprops": line_style,
            "medianprops": {**line_style, "linewidth": 1.6, "gid": "median"},
        }
        axes.boxplot(
            values, positions=[position], widths=0.6, showfliers=False, showcaps=False, manage_ticks=False, **style
        )
