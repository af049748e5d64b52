"""The three-dimensional score plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d import art3d, proj3d

from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import Canvas
from pca_cli.results.plots.labels import place_labels
from pca_cli.results.plots.scene import scores_scene
from pca_cli.results.plots.style import ink

MAX_POINTS_WITH_STEMS = 400  # a stem is a line from a point to the floor, which shows its depth
MIN_SIDE = 0.35  # as a fraction of the box's longest side; a flatter box would be unreadable


def scores_3d(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot the scores on three components, in perspective."""
    scene = scores_scene(analysis, canvas, pcs)
    xyz = scene.points.rows.xy
    figure = scene.figure(6.5, 5.8)
    axes: Any = canvas.ax or figure.add_subplot(projection="3d")
    axes.computed_zorder = False
    axes.view_init(elev=22, azim=-58)
    spans = np.maximum(np.ptp(xyz, axis=0), 0.1 * analysis.model.view.score_deviations[list(pcs)])
    lows = xyz.min(axis=0) - 0.06 * spans
    sides = np.maximum(spans / spans.max(), MIN_SIDE)
    axes.set_box_aspect(tuple(sides), zoom=0.9)  # it would rescale an array in place
    has_stems = len(xyz) <= MAX_POINTS_WITH_STEMS
    if has_stems:
        feet = np.column_stack([xyz[:, :2], np.full(len(xyz), lows[2])])
        colours = scene.colouring.colours * [1, 1, 1, 0.5 if len(xyz) < 50 else 0.16]
        axes.add_collection3d(
            art3d.Line3DCollection(np.stack([feet, xyz], axis=1), colors=colours, linewidths=0.6, zorder=0.9)
        )
    scene.colouring.draw(axes, xyz, shrink=0.8)
    for layer in axes.collections[has_stems:]:
        layer.set_depthshade(False)
    for name, pc, low, span, side in zip("xyz", pcs, lows, spans, sides, strict=True):
        axes.set(**{f"{name}label": canvas.axis_name(pc), f"{name}lim": (low, low + 1.12 * span)})
        axis = getattr(axes, f"{name}axis")
        axis.set_pane_color(ink(0.025))
        axis.set_major_locator(MaxNLocator(round(2 + 4 * side)))
    scene.finish(
        figure,
        "Lines drop to the floor, to show depth." if has_stems else "",
        "The shorter axes are stretched." if (sides > spans / spans.max()).any() else "",
    )
    if scene.has_labels or scene.points.named:  # labels go on transparent 2D axes over the plot
        on_screen = axes.transData.transform(np.column_stack(proj3d.proj_transform(*xyz.T, axes.get_proj())[:2]))
        left, bottom, right, top = axes.bbox.extents
        overlay = axes.figure.add_axes(axes.get_position().bounds, xlim=(left, right), ylim=(bottom, top))
        overlay.set_axis_off()
        overlay.set(axes_locator=lambda *_: axes.get_position(), in_layout=False)  # the layout may change later
        place_labels(overlay, scene.labels(on_screen), on_screen)
    return figure
