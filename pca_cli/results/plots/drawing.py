"""The entry points for plotting, which turn an analysis and the plot settings into a figure or an image file."""

from collections.abc import Callable, Sequence
from typing import cast

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_cli.core.model import Model
from pca_cli.errors import PcaError, UsageError
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots import (
    alarm_plots,
    cause_plot,
    column_plots,
    control_chart,
    convergence_plot,
    heat_map,
    row_plots,
    scree_plot,
    space_plot,
)
from pca_cli.results.plots.canvas import Canvas, PcaFigure, changes_since, current_settings, house_style, texts_of
from pca_cli.results.plots.palette import Palette
from pca_cli.results.plots.saving import image_bytes
from pca_cli.results.plots.style import read_style
from pca_cli.settings.checks import require
from pca_cli.settings.plots import PlotSettings, Style
from pca_cli.values import replace
from pca_cli.wording import counted, option

MAX_DEFAULT_WEIGHT_PANELS = 6  # with no more components than this, the weights plot shows them all by default

Plot = Callable[[Analysis, Canvas, Sequence[int]], Figure]  # the last argument is the components, counting from 0

KINDS: dict[str, Plot] = {
    "scores": row_plots.scores,
    "biplot": row_plots.biplot,
    "3d": space_plot.scores_3d,
    "axes": row_plots.column_axes,
    "variables": column_plots.variables,
    "weights": column_plots.weights,
    "matrix": heat_map.matrix,
    "scree": scree_plot.scree,
    "convergence": convergence_plot.convergence,
    "outliers": alarm_plots.outliers,
    "control": control_chart.control,
    "causes": cause_plot.causes,
}


def render_image(analysis: Analysis, plot_settings: PlotSettings, image_format: str) -> bytes:
    """Draw the plot, and return it as the bytes of an image file."""
    with house_style(plot_settings.style):
        return image_bytes(draw(analysis, plot_settings), image_format)


def figure_for_python(analysis: Analysis, plot_settings: PlotSettings, ax: Axes | None = None) -> Figure:
    """Draw with the caller's rcParams, into a new figure or into `ax`. The figure is returned in both cases."""
    if ax is not None:
        return _draw_into(ax, analysis, plot_settings)
    original_settings = current_settings()
    with house_style(plot_settings.style, keeps_rc=True):
        if plot_settings.dpi is not None:
            mpl.rcParams["savefig.dpi"] = "figure"
        figure = cast(PcaFigure, draw(analysis, plot_settings))
        figure.changes = changes_since(original_settings)
        figure.set_layout_engine("constrained")  # this makes room for whatever the caller adds
    return figure


def draw(analysis: Analysis, plot_settings: PlotSettings, is_for_report: bool = False) -> Figure:
    """Draw the plot of the kind that the settings ask for. Call this within `house_style`."""
    pcs = shown_components(analysis.model, plot_settings)
    return KINDS[plot_settings.kind](analysis, Canvas.of(analysis, plot_settings, is_for_report), pcs)


def check_palette_and_style(palette: Sequence[str], styles: Sequence[Style] = ()) -> None:
    """Raise UsageError for a bad palette or style, so that the user need not wait for the fit to find out."""
    Palette.parse(palette)
    for style in styles:
        read_style(style)


def _draw_into(ax: Axes, analysis: Analysis, plot_settings: PlotSettings) -> Figure:
    """Draw the plot into the caller's axes, and return the figure that holds them."""
    pcs = shown_components(analysis.model, plot_settings)
    _check_axes(ax, plot_settings, len(pcs))
    earlier_texts = texts_of(cast(Figure, ax.get_figure(root=True)))
    with house_style(keeps_rc=True, has_own_figure=False):
        canvas = replace(Canvas.of(analysis, plot_settings), ax=ax, earlier_texts=earlier_texts)
        return KINDS[plot_settings.kind](analysis, canvas, pcs)


def _check_axes(ax: object, plot_settings: PlotSettings, components: int) -> None:
    """Raise UsageError if this plot cannot be drawn into `ax`."""
    if not isinstance(ax, Axes):
        raise UsageError(f"{option('ax')} takes one matplotlib Axes, not {type(ax).__name__}.")
    kind = option("kind", plot_settings.kind)
    problem = f"{option('ax')} takes a plot with one panel, and {kind} has several"
    require(
        plot_settings.kind not in ("scree", "convergence", "control", "causes"), f"{problem}. Leave out {option('ax')}."
    )
    if plot_settings.kind in ("scores", "weights"):
        single_panel_pcs = (1, 2) if plot_settings.kind == "scores" and plot_settings.x is None else (1,)
        remedy = f"Give {option('pcs', list(single_panel_pcs))}, or leave out {option('ax')}."
        require(components <= len(single_panel_pcs), f"{problem} for {components} components. {remedy}")
    projection = "3d" if plot_settings.kind == "3d" else "rectilinear"
    require(ax.name == projection, f"{kind} needs axes from figure.add_subplot(projection={projection!r}).")
    for name in ("size", "dpi", "style"):
        require(
            not getattr(plot_settings, name),
            f"{option(name)} applies to a new figure, so it does not go with {option('ax')}. "
            "Set it when you make your own figure.",
        )


def shown_components(model: Model, plot_settings: PlotSettings) -> list[int]:
    """Return the components to draw, counting from 0. Raise PcaError if the model lacks one of them."""
    min_count, default_count, _ = plot_settings.component_count
    if plot_settings.kind == "weights" and model.k <= MAX_DEFAULT_WEIGHT_PANELS:
        default_count = model.k
    pcs = plot_settings.pcs or range(1, max(min_count, min(model.k, default_count)) + 1)
    last = max(pcs, default=0)
    if last > model.k:
        available = counted(model.k, "component")
        option_to_change = option("pcs" if plot_settings.pcs and model.k >= min_count else "kind")
        refit = f"Fit the model with {option('k', last)}, or change {option_to_change}."
        remedy = (
            refit
            if model.decomposition.residual_variance
            else f"The data has no more components, so change {option_to_change}."
        )
        raise PcaError(f"This plot needs PC{last}, but the model has {available}. {remedy}")
    return [pc - 1 for pc in pcs]
