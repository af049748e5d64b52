"""The plots of the variables: the correlation circle, and the weights as bars or lines."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.arrows import Arrows, draw_arrows, draw_levels, strongest_vectors
from pca_cli.results.plots.canvas import (
    BLUE,
    GREEN,
    Canvas,
    drawn_names,
    hide_top_and_right,
    set_log_scale,
    set_up_plane,
)
from pca_cli.results.plots.labels import place_labels
from pca_cli.results.plots.palette import main_colour
from pca_cli.results.plots.scene import mark_scale
from pca_cli.results.plots.style import faint, grey, ink, legible
from pca_cli.results.plots.variable_axis import VariableAxis, variable_axis

# ColorBrewer's purple and green differ in lightness, and cannot be mistaken for the colours of groups.
POSITIVE = "#762A83"
NEGATIVE = "#7FBF7B"

# By default every variable is drawn if there are few, and otherwise only the strongest are.
MAX_VARIABLES_FOR_ALL_ARROWS = 30
DEFAULT_ARROWS = 16
MAX_VARIABLES_FOR_ALL_BARS = 40
DEFAULT_BARS = 20


def variables(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot the correlation circle: each variable's correlations with two components."""
    model = analysis.model
    correlations = model.view.correlations[:, pcs]
    has_few_variables = len(correlations) <= MAX_VARIABLES_FOR_ALL_ARROWS
    count = canvas.plot_settings.n or (len(correlations) if has_few_variables else None)
    columns = strongest_vectors(correlations, count, DEFAULT_ARROWS, degrees_apart=20)
    is_level = columns >= len(correlations) - model.preparation.indicator_count
    figure = canvas.figure(7.2, 5.8)
    axes = canvas.axes(figure, xlabel=canvas.axis_name(pcs[0]), ylabel=canvas.axis_name(pcs[1]))
    scale = mark_scale(canvas, figure)
    set_up_plane(axes)
    axes.add_patch(Circle((0, 0), 1, fill=False, color=grey(), linewidth=0.8))
    axes.update_datalim([(-1.08, -1.08), (1.08, 1.08)])
    unnamed = np.delete(correlations, columns, axis=0)
    axes.scatter(
        unnamed[:, 0],
        unnamed[:, 1],
        s=8 if len(unnamed) < 500 else 2,
        c=grey(),
        alpha=0.5,
        lw=0,
        rasterized=len(unnamed) > 2000,
    )
    tips = correlations[columns[~is_level]]
    # A style's colour cycle may start with green, which is reserved for the supplementary arrows.
    colour = BLUE if canvas.plot_settings.arrows else main_colour(BLUE)
    labels = draw_arrows(axes, tips, canvas.column_names(columns[~is_level]), colour, scale)
    labels += draw_levels(axes, correlations[columns[is_level]], canvas.column_names(columns[is_level]), ink(), scale)
    notes = [
        "Correlations of the variables with the components.",
        f"{len(columns)} of the strongest are named; dots: the others." if len(unnamed) else "",
        "Diamonds: the levels of categories." if is_level.any() else "",
    ]
    if canvas.plot_settings.arrows:
        arrows = Arrows(analysis, canvas.plot_settings.arrows)
        analysis.visit(arrows.names, arrows.add, lambda block, rows: (block, rows.scores[:, pcs]))
        labels = draw_arrows(axes, arrows.tips(), arrows.shown_names, GREEN, scale, "bold") + labels
        tips = np.vstack([tips, arrows.tips()])
        notes.append("Green: supplementary variables.")
    canvas.finish(figure, *notes)
    place_labels(axes, labels, correlations[columns], tips)
    return figure


def weights(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot the weights of each component: as lines if the variables lie along an axis, and otherwise as bars."""
    model = analysis.model
    coefficients = model.view.coefficients[:, pcs]
    is_partial = len(pcs) < model.k and not canvas.plot_settings.pcs
    note = f"These are the first {len(pcs)} of {model.k} components." if is_partial else ""
    axis = variable_axis(model) if canvas.plot_settings.n is None else None
    if axis:
        return _weight_lines_figure(canvas, pcs, coefficients, axis, note)
    # The components take turns to add the column with their next largest absolute weight.
    count = canvas.plot_settings.n or (
        len(coefficients) if len(coefficients) <= MAX_VARIABLES_FOR_ALL_BARS else DEFAULT_BARS
    )
    by_rank = np.argsort(-np.abs(coefficients), axis=0, kind="stable")[:count].ravel()
    columns = _sort_by_weight(coefficients, list(dict.fromkeys(by_rank.tolist()))[:count])
    figure = canvas.figure(2.4 + 1.7 * max(len(pcs), 2), 1.5 + 0.2 * max(len(columns), 5))
    panels = canvas.panels(figure, 1, len(pcs), sharex=True, sharey=True)
    for axes, pc, values in zip(panels, pcs, coefficients[columns].T, strict=True):
        draw_bars(axes, values, canvas.column_names(columns))
        axes.set_title(canvas.axis_name(pc))
        axes.set_xlabel(model.view.coefficient_name.capitalize())
    canvas.finish(
        figure, note, f"The {len(columns)} heaviest variables are shown." if len(columns) < len(coefficients) else ""
    )
    return figure


def _sort_by_weight(weights: Matrix, columns: Sequence[int]) -> list[int]:
    """Group the columns by the component on which their absolute weight is largest, with the largest first."""
    sizes = np.abs(weights)
    return sorted(columns, key=lambda j: (sizes[j].argmax(), -sizes[j].max()))


def draw_bars(axes: Axes, values: Vector, names: Sequence[str], as_magnitudes: bool = False) -> None:
    """Draw horizontal bars that are coloured by sign. With `as_magnitudes`, all of them point to the right."""
    lengths = np.abs(values) if as_magnitudes else values
    axes.barh(range(len(values)), lengths, height=0.7, color=np.where(values > 0, legible(POSITIVE), NEGATIVE).tolist())
    axes.axvline(0, color=ink(), linewidth=0.7)
    axes.grid(axis="y", color=ink(1 / 15), linewidth=0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.set_yticks(range(len(values)), drawn_names(names))
    axes.set(ylim=(len(values) - 0.4, -0.6), axisbelow=True)


def _weight_lines_figure(
    canvas: Canvas, pcs: Sequence[int], coefficients: Matrix, axis: VariableAxis, note: str
) -> Figure:
    """Draw each component's weights as a line along `axis`. The line breaks where a band was not measured."""
    figure = canvas.figure(7, max(3.2, 1 + 1.35 * len(pcs)))
    measure = canvas.model.view.coefficient_name.capitalize()
    panels = canvas.panels(figure, len(pcs), sharex=True)
    x = np.insert(axis.positions, list(axis.band_starts), np.nan)
    marker = "o" if len(coefficients) <= MAX_VARIABLES_FOR_ALL_BARS else ""
    colour = main_colour(POSITIVE)
    for axes, pc, values in zip(panels, pcs, coefficients.T, strict=True):
        axes.axhline(0, color=faint(), linewidth=0.7)
        y = np.insert(values, list(axis.band_starts), np.nan)
        axes.plot(x, y, color=colour, linewidth=1.1, marker=marker, markersize=3, clip_on=False, gid="weights")
        axes.set_ylabel(f"{measure} on\n{canvas.axis_name(pc)}")
        hide_top_and_right(axes)
    bottom = panels[-1]
    bottom.set_xlabel(axis.name)
    if axis.ticks:
        set_log_scale(bottom, "x")
        bottom.set_xticks(axis.positions, axis.ticks, rotation=60, ha="right", rotation_mode="anchor")
        bottom.minorticks_off()
    else:
        bottom.set_xlim(axis.positions[0], axis.positions[-1])
        bottom.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    figure.align_ylabels(panels)
    canvas.finish(figure, note)
    return figure
