"""The plots that show the rows as points on a plane: the score plot, the biplot and the axes plot."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_cli.core.arrays import TINY, Indices, Matrix
from pca_cli.core.model import Model
from pca_cli.core.monitoring.limits import t2_radius
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.along_plots import along_figure
from pca_cli.results.plots.arrows import Arrows, draw_arrows, draw_levels, strongest_vectors
from pca_cli.results.plots.canvas import VERMILION, Canvas, draw_ellipse
from pca_cli.results.plots.labels import Label, place_labels
from pca_cli.results.plots.points import gather
from pca_cli.results.plots.scene import Scene, scores_scene
from pca_cli.results.plots.style import ink, legible
from pca_cli.settings.projection import DEFAULT_ALPHA

DEFAULT_ARROWS = 10
DEFAULT_LEVELS = 24
MIN_ARROW_LENGTH = 0.04  # as a fraction of the longest arrow
SUPPLEMENTARY_COLOUR = "#5E3C99"  # a violet that none of the small palettes uses
ARROW_REACH_QUANTILE = 0.98  # the arrows are scaled to this quantile of the rows' distances from the origin
MAX_LABELLED_IN_GRID = 20  # small panels have room for few labels, so more rows are labelled only on request
_DASHES = ("-", "--", ":", "-.", (0, (6, 2, 1, 2, 1, 2)), (0, (1, 4)))


def scores(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot the scores of the rows."""
    arrows = Arrows(analysis, canvas.plot_settings.arrows)
    return scores_figure(scores_scene(analysis, canvas, pcs, arrows), pcs, arrows)


def scores_figure(scene: Scene, pcs: Sequence[int], arrows: Arrows | None = None) -> Figure:
    """Draw the score plot: along an axis, on a plane, or as a grid of pairs of components.

    The scene's coordinates must be the scores on `pcs`.
    """
    if len(pcs) == 1 or scene.canvas.plot_settings.x is not None:
        return along_figure(scene, pcs)
    if len(pcs) > 2:
        return _pairs_figure(scene, pcs)
    xy = scene.points.rows.xy
    figure = scene.figure(6.5 * scene.label_room, 5.2 * scene.label_room)
    axes = scene.canvas.axes(figure)
    note = _draw_scores(scene, axes, (0, 1), pcs)
    tips, labels, arrows_note = _draw_supplementary(scene, axes, arrows)
    scene.finish(figure, note, arrows_note)
    place_labels(axes, [*labels, *scene.labels(xy)], xy, tips)
    return figure


def biplot(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot the scores on two components, with arrows for the loadings and diamonds for the levels of categories."""
    arrows = Arrows(analysis, canvas.plot_settings.arrows)
    scene = scores_scene(analysis, canvas, pcs, arrows)
    model = analysis.model
    xy = scene.points.rows.xy
    figure = scene.figure(7.6 * scene.label_room, 6.2 * scene.label_room)
    axes = scene.canvas.axes(figure)
    notes = [_draw_scores(scene, axes, (0, 1), pcs)]
    colour = VERMILION if scene.points.plot_settings.color is None else ink(1)

    n_numeric = len(model.columns) - model.preparation.indicator_count
    loadings = model.view.loadings[:n_numeric, pcs]
    columns = strongest_vectors(loadings, canvas.plot_settings.n, DEFAULT_ARROWS, degrees_apart=8)
    factor = _arrow_factor(xy, loadings, scene.is_stretched)
    if canvas.plot_settings.n is None:  # the names of arrows that are too short to see would crowd the origin
        sizes = np.ptp(xy, axis=0) if scene.is_stretched else np.ptp(xy, axis=0).max()
        lengths = np.linalg.norm(loadings[columns] / (sizes + TINY), axis=1)
        columns = columns[lengths >= MIN_ARROW_LENGTH * lengths.max(initial=0)]
    tips = factor * loadings[columns]
    weight = "bold" if scene.has_labels and colour == ink(1) else "normal"
    labels = draw_arrows(axes, tips, canvas.column_names(columns), colour, scene.mark_scale, weight)
    selection_note = f", for {len(columns)} of the strongest variables" if len(columns) < len(loadings) else ""
    notes.append(f"Arrows: loadings × {factor:,g}{selection_note}." if len(columns) else "")
    if model.preparation.categories:
        levels, centroids = _level_centroids(model, pcs, canvas.plot_settings.n or DEFAULT_LEVELS)
        labels += draw_levels(axes, centroids, canvas.column_names(levels), colour, scene.mark_scale)
        how_many = f"{len(levels)} of the" if len(levels) < model.preparation.indicator_count else "the"
        notes.append(f"Diamonds: the centroids of {how_many} levels.")
    supplementary_tips, supplementary_labels, note = _draw_supplementary(scene, axes, arrows)
    scene.finish(figure, *notes, note)
    labels = [*supplementary_labels, *labels, *scene.labels(xy)]
    place_labels(axes, labels, xy, np.vstack([tips, supplementary_tips]), is_small_biplot=scene.mark_scale < 1)
    return figure


def column_axes(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot the rows on two centred columns, with each component as a line through the origin.

    Of more than two columns, those with the largest absolute weights on the first two of `pcs` are used.
    """
    model = analysis.model
    directions = model.view.coefficients.T
    first = int(np.abs(directions[pcs[0]]).argmax())
    by_second_weight = np.argsort(-np.abs(directions[pcs[:2][-1]]), kind="stable")
    second = next(int(j) for j in by_second_weight if j != first)
    pair = [first, second] if len(model.columns) > 2 else [0, 1]
    spread = model.view.column_deviations[pair]
    scene = Scene(canvas, gather(analysis, canvas.plot_settings, lambda rows: rows.centred[:, pair], spread))
    figure = scene.figure()
    units = [step.caption for step in model.shown_preparation.steps]
    units.append("centred" if model.decomposition.scale is None else "standardised")
    x_name, y_name = (f"{name} ({', '.join(units)})" for name in canvas.column_names(pair, 40))
    axes = canvas.axes(figure, xlabel=x_name, ylabel=y_name)
    scene.draw_plane(axes, (0, 1))
    colour = VERMILION if scene.points.plot_settings.color is None else ink()
    for pc, dashes in zip(pcs, _DASHES, strict=False):
        x, y = directions[pc, pair] / np.linalg.norm(directions[pc])
        if np.hypot(x, y) > 1e-12:  # otherwise the component is at right angles to this plane
            slope = y / x if x else np.inf
            axes.axline((0, 0), slope=slope, color=colour, linestyle=dashes, linewidth=1.3, label=canvas.axis_name(pc))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.2)
    note = "Lines: the components, projected onto their two heaviest columns."
    scene.finish(figure, note if len(model.columns) > 2 else "")
    place_labels(axes, scene.labels(scene.points.rows.xy), scene.points.rows.xy)
    return figure


def limit_ellipse(canvas: Canvas, pcs: Sequence[int]) -> Matrix | None:
    """Return the shape matrix of the T² limit on these components, or None unless the rows are new and have a limit.

    The 2 × 2 submatrix for any two of the components gives the ellipse in their plane.
    """
    if canvas.new_rows is None:
        return None
    radius = t2_radius(canvas.model.decomposition, canvas.new_rows, canvas.plot_settings.alpha or DEFAULT_ALPHA)
    if not np.isfinite(radius):
        return None
    half_widths = radius * canvas.model.view.score_deviations[list(pcs)]
    return np.asarray(canvas.model.view.phi[np.ix_(pcs, pcs)] * np.outer(half_widths, half_widths))


def _arrow_factor(xy: Matrix, vectors: Matrix, is_stretched: bool = False) -> float:
    """Return the factor that makes the longest arrow reach about as far as the rows do.

    It is rounded to two significant digits, so that the caption can quote it.
    """
    if is_stretched and vectors.any():  # the arrows must fit along each axis, or they would flatten the points again
        return min(_arrow_factor(xy[:, [axis]], vectors[:, [axis]]) for axis in (0, 1) if vectors[:, axis].any())
    reach = np.quantile(np.linalg.norm(xy, axis=1), ARROW_REACH_QUANTILE) or 1
    longest = np.linalg.norm(vectors, axis=1).max(initial=0) or 1
    return float(f"{0.9 * reach / longest:.2g}")


def _level_centroids(model: Model, pcs: Sequence[int], count: int) -> tuple[Indices, Matrix]:
    """Return the column indices of up to `count` of the strongest levels, and the mean scores of their rows.

    The means follow from the covariances of the levels' indicator columns with the scores, so no pass is needed.
    """
    fit = model.decomposition
    view = fit.view
    levels = np.arange(len(model.columns))[-model.preparation.indicator_count :]
    levels = levels[fit.mean[levels] > 0]
    levels = levels[strongest_vectors(view.correlations[np.ix_(levels, np.array(pcs))], count, count, degrees_apart=0)]
    covariances = view.structure[levels] * view.score_deviations * fit.divisors[levels, None]
    centroids = covariances * (1 - 1 / fit.effective_rows) / fit.mean[levels, None]
    return levels, centroids[:, pcs]


def _draw_supplementary(scene: Scene, axes: Axes, arrows: Arrows | None) -> tuple[Matrix, list[Label], str]:
    """Draw the arrows of --arrows. Return their tips, their labels and a note for the caption."""
    if arrows is None or not arrows.names:
        return np.empty((0, 2)), [], ""
    # The factors are chosen for a correlation of 1, so that a weak correlation has a short arrow.
    xy = scene.points.rows.xy
    across, up = (_arrow_factor(xy[:, [axis]] if scene.is_stretched else xy, np.eye(1)) for axis in (0, 1))
    tips = arrows.tips() * [across, up]
    factors = f"{across:,g}" if across == up else f"{across:,g} across and × {up:,g} up"
    note = f"Violet arrows: correlations of supplementary variables × {factors}."
    return (
        tips,
        draw_arrows(axes, tips, arrows.shown_names, legible(SUPPLEMENTARY_COLOUR), scene.mark_scale, "bold"),
        note,
    )


def _draw_scores(scene: Scene, axes: Axes, pair: Sequence[int], pcs: Sequence[int], shrink: float = 1) -> str:
    """Draw one panel of scores, and return a note for the caption. `pair` holds two positions in `pcs`.

    Flagged rows get rings. New rows are drawn with the T² ellipse in which the model expects them.
    """
    canvas = scene.canvas
    rows = scene.points.rows
    shown = [pcs[i] for i in pair]
    axes.set(xlabel=canvas.axis_name(shown[0]), ylabel=canvas.axis_name(shown[1]))
    shape = limit_ellipse(canvas, shown)
    scene.draw_plane(axes, pair, shrink, shape)
    notes = []
    flagged = rows.xy[rows.excess > 1][:, pair]
    if len(flagged):
        size = 2.6 * scene.colouring.size + 6
        is_crowd = scene.colouring.is_crowded
        axes.scatter(
            flagged[:, 0],
            flagged[:, 1],
            s=size,
            facecolors="none",
            edgecolors=VERMILION,
            lw=0.4 if is_crowd else 0.9,
            rasterized=is_crowd,
            gid="alarm",
        )
        notes.append("Rings: flagged rows.")
    if shape is not None:
        draw_ellipse(axes, np.zeros(2), shape, edgecolor=ink(8 / 15), fill=False, linestyle="--", gid="limit")
        notes.append(
            f"Dashed: the model's T² limit on two components, at α = {canvas.plot_settings.alpha or DEFAULT_ALPHA:g}."
        )
    return " ".join(notes)


def _pairs_figure(scene: Scene, pcs: Sequence[int]) -> Figure:
    """Draw a triangle of panels, with one panel for each pair of components."""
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
    scene.has_labels &= scene.canvas.plot_settings.label is not None or scene.points.count <= MAX_LABELLED_IN_GRID
    scene.finish(figure, note)
    for axes, xy in panels:
        place_labels(axes, scene.labels(xy), xy)
    return figure
