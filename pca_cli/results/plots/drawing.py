"""From an analysis and the user's choices to a picture."""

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
from pca_cli.results.plots.saving import saved
from pca_cli.results.plots.style import read_style
from pca_cli.settings.checks import require
from pca_cli.settings.plots import PlotSettings, Style
from pca_cli.values import replace
from pca_cli.wording import counted, option

MOST_WEIGHTS_UNASKED = 6  # components

Plot = Callable[[Analysis, Canvas, Sequence[int]], Figure]

KINDS: dict[str, Plot] = {
    "scores": row_plots.scores,
    "biplot": row_plots.biplot,
    "3d": space_plot.scores_in_space,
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


def rendered(analysis: Analysis, plot_settings: PlotSettings, form: str) -> bytes:
    with house_style(plot_settings.style):
        return saved(draw(analysis, plot_settings), form)


def figure_for_python(analysis: Analysis, plot_settings: PlotSettings, ax: Axes | None = None) -> Figure:
    """Draw with the caller's rcParams, into a new figure or into `ax`. The figure is returned in both cases."""
    if ax is not None:
        return _draw_into(ax, analysis, plot_settings)
    callers = current_settings()
    with house_style(plot_settings.style, keeps_rc=True):
        if plot_settings.dpi is not None:
            mpl.rcParams["savefig.dpi"] = "figure"
        figure = cast(PcaFigure, draw(analysis, plot_settings))
        figure.changes = changes_since(callers)
        figure.set_layout_engine("constrained")  # which makes room for whatever the caller adds
    return figure


def draw(analysis: Analysis, plot_settings: PlotSettings, is_for_a_page: bool = False) -> Figure:
    """Call it within `house_style`."""
    pcs = shown_components(analysis.model, plot_settings)
    return KINDS[plot_settings.kind](analysis, Canvas.of(analysis, plot_settings, is_for_a_page), pcs)


def check_looks(palette: Sequence[str], styles: Sequence[Style] = ()) -> None:
    """Refuse a bad colour or style before the time for a fit is spent."""
    Palette.parse(palette)
    for style in styles:
        read_style(style)


def _draw_into(ax: Axes, analysis: Analysis, plot_settings: PlotSettings) -> Figure:
    pcs = shown_components(analysis.model, plot_settings)
    _check_axes(ax, plot_settings, len(pcs))
    earlier_texts = texts_of(cast(Figure, ax.get_figure(root=True)))
    with house_style(keeps_rc=True, has_own_figure=False):
        canvas = replace(Canvas.of(analysis, plot_settings), ax=ax, earlier_texts=earlier_texts)
        return KINDS[plot_settings.kind](analysis, canvas, pcs)


def _check_axes(ax: object, plot_settings: PlotSettings, components: int) -> None:
    if not isinstance(ax, Axes):
        raise UsageError(f"{option('ax')} takes one matplotlib Axes, not {type(ax).__name__}.")
    kind = option("kind", plot_settings.kind)
    several = f"{option('ax')} takes a plot with one panel, and {kind} has several"
    require(
        plot_settings.kind not in ("scree", "convergence", "control", "causes"), f"{several}. Leave out {option('ax')}."
    )
    if plot_settings.kind in ("scores", "weights"):
        fitting = (1, 2) if plot_settings.kind == "scores" and plot_settings.x is None else (1,)
        remedy = f"Give {option('pcs', list(fitting))}, or leave out {option('ax')}."
        require(components <= len(fitting), f"{several} for {components} components. {remedy}")
    projection = "3d" if plot_settings.kind == "3d" else "rectilinear"
    require(ax.name == projection, f"{kind} needs axes from figure.add_subplot(projection={projection!r}).")
    for name in ("size", "dpi", "style"):
        require(
            not getattr(plot_settings, name),
            f"{option(name)} applies to a new figure, so it does not go with {option('ax')}. "
            "Set it when you make your own figure.",
        )


def shown_components(model: Model, plot_settings: PlotSettings) -> list[int]:
    """Counting from 0."""
    fewest, usual, _ = plot_settings.component_count
    if plot_settings.kind == "weights" and model.k <= MOST_WEIGHTS_UNASKED:
        usual = model.k
    pcs = plot_settings.pcs or range(1, max(fewest, min(model.k, usual)) + 1)
    last = max(pcs, default=0)
    if last > model.k:
        has = counted(model.k, "component")
        other = option("pcs" if plot_settings.pcs and model.k >= fewest else "kind")
        refit = f"Fit the model with {option('k', last)}, or change {other}."
        remedy = refit if model.decomposition.residual_variance else f"The data has no more, so change {other}."
        raise PcaError(f"This plot needs PC{last}, but the model has {has}. {remedy}")
    return [pc - 1 for pc in pcs]
