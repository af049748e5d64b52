"""The plots with a point for each row: scores, biplot, axes and outliers."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.limits import Limits
from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import BLACK, INK, VERMILION, Canvas, as_drawn, logarithmic, open_frame, plane
from pca_cli.results.plots.colouring import Colouring
from pca_cli.results.plots.column_plots import draw_arrows, strongest
from pca_cli.results.plots.labels import Label, place_labels
from pca_cli.results.plots.points import Points, gather
from pca_cli.settings import DEFAULT_ALPHA, require
from pca_cli.tables.names import tidy

LABELLED_BY_DEFAULT = 60
MOST_LABELS = 120
WORST_LABELLED = 10
BIPLOT_ARROWS = 10


def scores(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    scene = _scores_scene(analysis, canvas, pcs)
    xy = scene.points.rows.xy
    if len(pcs) > 2:
        return _grid(scene, pcs)
    figure = scene.figure()
    axes = figure.add_subplot()
    if len(pcs) == 2:
        scene.draw_plane(axes, (0, 1))
        axes.set(xlabel=canvas.axis_name(pcs[0]), ylabel=canvas.axis_name(pcs[1]))
    else:
        xy = np.column_stack([scene.points.rows.numbers, xy])
        scene.colouring.draw(axes, xy)
        axes.axhline(0, color=INK, linewidth=0.4, zorder=0)
        axes.set(xlabel="Row", ylabel=canvas.axis_name(pcs[0]))
    scene.finish(figure)
    place_labels(axes, scene.labels(xy), xy)
    return figure


def biplot(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    scene, model = _scores_scene(analysis, canvas, pcs), analysis.model
    xy, loadings = scene.points.rows.xy, model.loadings[:, pcs]
    columns = strongest(loadings, BIPLOT_ARROWS, degrees_apart=8)
    # The longest arrow reaches about as far as the rows do, by a factor that is easy to quote.
    reach = np.quantile(np.linalg.norm(xy, axis=1), 0.98) or np.sqrt(model.explained_variance[pcs[0]])
    factor = float(f"{0.9 * reach / np.linalg.norm(loadings, axis=1).max():.2g}")
    tips = factor * loadings[columns]
    figure = scene.figure(7.6, 6.2)
    axes = figure.add_subplot(xlabel=canvas.axis_name(pcs[0]), ylabel=canvas.axis_name(pcs[1]))
    scene.draw_plane(axes, (0, 1))
    colour = VERMILION if scene.points.colour_name is None else BLACK
    names = draw_arrows(
        axes,
        tips,
        [model.columns[j] for j in columns],
        colour,
        "bold" if scene.has_labels and colour == BLACK else "normal",
    )
    which = f", for {len(columns)} of the strongest variables" if len(columns) < len(loadings) else ""
    scene.finish(figure, f"Arrows: loadings × {factor:,g}{which}.")
    place_labels(axes, [*names, *scene.labels(xy)], xy, tips)
    return figure


def column_axes(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    first = int(np.abs(model.components[pcs[0]]).argmax())
    second = next(int(j) for j in np.argsort(-np.abs(model.components[pcs[:2][-1]]), kind="stable") if j != first)
    pair = [first, second] if len(model.columns) > 2 else [0, 1]
    spread = np.sqrt(model.column_variance[pair])
    scene = _Scene(
        canvas, gather(analysis, canvas.picture, lambda rows: rows.centred[:, pair], np.where(spread > 0, spread, 1))
    )
    figure = scene.figure()
    units = "".join(f"{step.name}, " for step in model.preparation.steps) + (
        "demeaned" if model.scale is None else "standardised"
    )
    x_name, y_name = (f"{as_drawn(model.columns[j], 40)} ({units})" for j in pair)
    axes = figure.add_subplot(xlabel=x_name, ylabel=y_name)
    scene.draw_plane(axes, (0, 1))
    for pc, dashes in zip(pcs, ("-", "--", ":", "-.", (0, (6, 2, 1, 2, 1, 2)), (0, (1, 4))), strict=False):
        x, y = model.components[pc, pair]
        if np.hypot(x, y) > 1e-12:  # or the component is at right angles to this plane
            colour = VERMILION if scene.points.colour_name is None else INK
            axes.axline(
                (0, 0),
                slope=y / x if x else np.inf,
                color=colour,
                linestyle=dashes,
                linewidth=1.3,
                label=canvas.axis_name(pc),
            )
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.2)
    shadows = "Lines: the components, projected onto their two heaviest columns." * (len(model.columns) > 2)
    scene.finish(figure, shadows)
    place_labels(axes, scene.labels(scene.points.rows.xy), scene.points.rows.xy)
    return figure


def outliers(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model, alpha = analysis.model, canvas.picture.alpha or DEFAULT_ALPHA
    limits = Limits.for_new_rows(model, alpha)
    if np.isinf(limits.q):
        raise PcaError(f"These {model.k} components leave no residual, so there is no Q to draw. Lower -k.")
    bounds = np.array([limits.t2, limits.q])
    points = gather(analysis, canvas.picture, lambda rows: np.column_stack([rows.t2, rows.q]), bounds)
    scene, xy = _Scene(canvas, points), points.rows.xy
    figure = scene.figure()
    axes = figure.add_subplot(xlabel="Hotelling's T²", ylabel="Squared residual Q")
    scene.colouring.draw(axes, xy)
    axes.axvline(limits.t2, color=VERMILION, linestyle="--", linewidth=0.9, gid="limit")
    axes.axhline(limits.q, color=VERMILION, linestyle="--", linewidth=0.9, gid="limit")
    open_frame(axes)
    for which, values, limit in zip("xy", xy.T, bounds, strict=True):
        top = max(values.max(), limit)
        if top > 30 * limit and values.min() > 0:  # or one wild row would press the rest into the corner
            logarithmic(axes, which)
        else:
            axes.set(**{f"{which}lim": (-0.02 * top, 1.1 * top)})
    excess = (xy / bounds).max(axis=1)
    worst = [i for i in np.argsort(-excess)[:WORST_LABELLED] if excess[i] > 1 and canvas.picture.label != "none"]
    note = f"Dashed: the limits for k = {model.k} at α = {alpha:g} (T² {limits.t2:.3g}, Q {limits.q:.3g})."
    scene.finish(figure, note, labels_all=False)
    named = points.label_name is not None
    labels = [
        Label(xy[i, 0], xy[i, 1], tidy(points.rows.labels[i]) if named else f"row {points.rows.numbers[i]}")
        for i in worst
    ]
    place_labels(axes, labels, xy)
    return figure


class _Scene:
    """What the plots of rows have in common."""

    def __init__(self, canvas: Canvas, points: Points) -> None:
        self.canvas, self.points, self.colouring = canvas, points, Colouring(points)
        require(
            not canvas.picture.ellipse or self.colouring.values is None,
            f"--ellipse needs groups, but --color {points.colour_name} is a quantity. Colour by a category.",
        )
        chosen = canvas.picture.label is not None or points.count <= LABELLED_BY_DEFAULT
        self.has_labels = chosen and points.label_name is not None

    def figure(self, width: float = 6.5, height: float = 5.2) -> Figure:
        return self.canvas.figure(width + self.colouring.legend_width, height)

    def draw_plane(self, axes: Axes, pair: Sequence[int], shrink: float = 1) -> None:
        plane(axes)
        self.colouring.draw(axes, self.points.rows.xy[:, pair], shrink)
        self.colouring.draw_ellipses(axes, pair)

    def labels(self, xy: Matrix) -> list[Label]:
        """The outermost rows if there are too many, those in the thick of it first: they have least choice."""
        if not self.has_labels:
            return []
        distance: Vector = np.linalg.norm((xy - xy.mean(axis=0)) / (np.ptp(xy, axis=0) + 1e-300), axis=1)
        chosen = np.argsort(distance, kind="stable")[-(len(xy) if len(xy) <= MOST_LABELS else LABELLED_BY_DEFAULT) :]
        return [Label(xy[i, 0], xy[i, 1], tidy(self.points.rows.labels[i])) for i in chosen]

    def finish(self, figure: Figure, note: str = "", labels_all: bool = True) -> None:
        self.colouring.explain(figure)
        too_many = labels_all and self.has_labels and self.points.count > MOST_LABELS
        self.canvas.finish(
            figure,
            self.points.sampling_note,
            note,
            "Ellipses: 95% data ellipses (normal theory)." * self.canvas.picture.ellipse,
            f"The {LABELLED_BY_DEFAULT} outermost rows are labelled." * too_many,
            self.colouring.note,
            rows=self.points.count,
        )


def _scores_scene(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> _Scene:
    model = analysis.model
    spread = np.sqrt(model.explained_variance[list(pcs)])
    return _Scene(canvas, gather(analysis, canvas.picture, lambda rows: rows.scores[:, pcs], spread))


def _grid(scene: _Scene, pcs: Sequence[int]) -> Figure:
    """Each pair once, in a triangle."""
    side = len(pcs) - 1
    scene.colouring.use_empty_corner()
    figure = scene.figure(max(6.8, 2.3 * side), max(6.6, 2.25 * side))
    cells, panels = figure.add_gridspec(side, side), []
    for pair in combinations(range(len(pcs)), 2):
        x_name, y_name = (scene.canvas.axis_name(pcs[i]) for i in pair)
        axes = figure.add_subplot(cells[pair[1] - 1, pair[0]], xlabel=x_name, ylabel=y_name)
        scene.draw_plane(axes, pair, shrink=0.5)
        panels.append((axes, scene.points.rows.xy[:, pair]))
    # Small panels have room for few names, unless the user insists.
    scene.has_labels &= scene.canvas.picture.label is not None or scene.points.count <= 20
    scene.finish(figure)
    for axes, xy in panels:
        place_labels(axes, scene.labels(xy), xy)
    return figure
