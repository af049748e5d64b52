"""The plots of where the rows lie: scores, biplot and axes."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_cli.core.arrays import Matrix
from pca_cli.core.monitoring.limits import t2_radius
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import BLACK, INK, VERMILION, Canvas, as_drawn, draw_ellipse, open_frame
from pca_cli.results.plots.column_plots import draw_arrows, strongest
from pca_cli.results.plots.labels import place_labels
from pca_cli.results.plots.points import gather
from pca_cli.results.plots.scene import Scene
from pca_cli.settings.projection import DEFAULT_ALPHA

BIPLOT_ARROWS = 10
_DASHES = ("-", "--", ":", "-.", (0, (6, 2, 1, 2, 1, 2)), (0, (1, 4)))


def scores(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    return scores_figure(_scores_scene(analysis, canvas, pcs), pcs)


def scores_figure(scene: Scene, pcs: Sequence[int]) -> Figure:
    """The scene's points are on these components."""
    canvas = scene.canvas
    xy = scene.points.rows.xy
    note = ""
    if len(pcs) > 2:
        return _grid(scene, pcs)
    figure = scene.figure()
    axes = figure.add_subplot()
    if len(pcs) == 2:
        note = _draw_scores(scene, axes, (0, 1), pcs)
    else:
        xy = np.column_stack([scene.along(axes), xy])
        scene.colouring.draw(axes, xy)
        axes.axhline(0, color=INK, linewidth=0.4, zorder=0)
        axes.set(ylabel=canvas.axis_name(pcs[0]))
        open_frame(axes)
    scene.finish(figure, note)
    place_labels(axes, scene.labels(xy), xy)
    return figure


def biplot(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    scene = _scores_scene(analysis, canvas, pcs)
    model = analysis.model
    xy = scene.points.rows.xy
    loadings = model.view.loadings[:, pcs]
    columns = strongest(loadings, canvas.picture.n, BIPLOT_ARROWS, degrees_apart=8)
    # The longest arrow reaches about as far as the rows do, by a factor that is easy to quote.
    reach = np.quantile(np.linalg.norm(xy, axis=1), 0.98) or model.view.score_deviations[pcs[0]]
    factor = float(f"{0.9 * reach / np.linalg.norm(loadings, axis=1).max():.2g}")
    tips = factor * loadings[columns]
    figure = scene.figure(7.6, 6.2)
    axes = figure.add_subplot()
    note = _draw_scores(scene, axes, (0, 1), pcs)
    colour = VERMILION if scene.points.picture.color is None else BLACK
    weight = "bold" if scene.has_labels and colour == BLACK else "normal"
    names = draw_arrows(axes, tips, [model.columns[j] for j in columns], colour, weight)
    which = f", for {len(columns)} of the strongest variables" if len(columns) < len(loadings) else ""
    scene.finish(figure, note, f"Arrows: loadings × {factor:,g}{which}.")
    place_labels(axes, [*names, *scene.labels(xy)], xy, tips)
    return figure


def column_axes(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    directions = analysis.model.view.pattern.T
    first = int(np.abs(directions[pcs[0]]).argmax())
    second = next(int(j) for j in np.argsort(-np.abs(directions[pcs[:2][-1]]), kind="stable") if j != first)
    pair = [first, second] if len(model.columns) > 2 else [0, 1]
    spread = np.sqrt(np.where(model.decomposition.column_variance > 0, model.decomposition.column_variance, 1)[pair])
    scene = Scene(canvas, gather(analysis, canvas.picture, lambda rows: rows.centred[:, pair], spread))
    figure = scene.figure()
    units = [
        *(step.name for step in model.preparation.steps),
        "demeaned" if model.decomposition.scale is None else "standardised",
    ]
    x_name, y_name = (f"{as_drawn(model.columns[j], 40)} ({', '.join(units)})" for j in pair)
    axes = figure.add_subplot(xlabel=x_name, ylabel=y_name)
    scene.draw_plane(axes, (0, 1))
    for pc, dashes in zip(pcs, _DASHES, strict=False):
        x, y = directions[pc, pair] / np.linalg.norm(directions[pc])
        if np.hypot(x, y) > 1e-12:  # or the component is at right angles to this plane
            colour = VERMILION if scene.points.picture.color is None else INK
            slope = y / x if x else np.inf
            axes.axline((0, 0), slope=slope, color=colour, linestyle=dashes, linewidth=1.3, label=canvas.axis_name(pc))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.2)
    note = "Lines: the components, projected onto their two heaviest columns."
    scene.finish(figure, note if len(model.columns) > 2 else "")
    place_labels(axes, scene.labels(scene.points.rows.xy), scene.points.rows.xy)
    return figure


def _scores_scene(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Scene:
    spread = analysis.model.view.score_deviations[list(pcs)]
    return Scene(canvas, gather(analysis, canvas.picture, lambda rows: rows.scores[:, pcs], spread))


def _draw_scores(scene: Scene, axes: Axes, pair: Sequence[int], pcs: Sequence[int], shrink: float = 1) -> str:
    """New rows are drawn with the region where the model expects them, and the note on that is returned."""
    canvas = scene.canvas
    shown = [pcs[i] for i in pair]
    axes.set(xlabel=canvas.axis_name(shown[0]), ylabel=canvas.axis_name(shown[1]))
    scene.draw_plane(axes, pair, shrink)
    shape = limit_ellipse(canvas, shown)
    if shape is None:
        return ""
    draw_ellipse(axes, np.zeros(2), shape, edgecolor="#777777", fill=False, linestyle="--", gid="limit")
    return f"Dashed: the model's T² limit on two components, at α = {canvas.picture.alpha or DEFAULT_ALPHA:g}."


def limit_ellipse(canvas: Canvas, pcs: Sequence[int]) -> Matrix | None:
    """Its shape on any two of these components, if the rows are new."""
    if canvas.new_rows is None:
        return None
    radius = t2_radius(canvas.model.decomposition, canvas.new_rows, canvas.picture.alpha or DEFAULT_ALPHA)
    if not np.isfinite(radius):
        return None
    reach = radius * canvas.model.view.score_deviations[list(pcs)]
    return np.asarray(canvas.model.view.phi[np.ix_(pcs, pcs)] * np.outer(reach, reach))


def _grid(scene: Scene, pcs: Sequence[int]) -> Figure:
    """Each pair once, in a triangle."""
    side = len(pcs) - 1
    scene.colouring.use_empty_corner()
    figure = scene.figure(max(6.8, 2.3 * side), max(6.6, 2.25 * side))
    cells = figure.add_gridspec(side, side)
    panels = []
    note = ""
    for pair in combinations(range(len(pcs)), 2):
        axes = figure.add_subplot(cells[pair[1] - 1, pair[0]])
        note = _draw_scores(scene, axes, pair, pcs, shrink=0.5)
        panels.append((axes, scene.points.rows.xy[:, pair]))
    # Small panels have room for few names, unless the user insists.
    scene.has_labels &= scene.canvas.picture.label is not None or scene.points.count <= 20
    scene.finish(figure, note)
    for axes, xy in panels:
        place_labels(axes, scene.labels(xy), xy)
    return figure
