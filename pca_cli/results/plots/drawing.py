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
from pca_cli.settings.picture import Picture, Style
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


def rendered(analysis: Analysis, picture: Picture, form: str) -> bytes:
    with house_style(picture.style):
        return saved(draw(analysis, picture), form)


def figure_for_python(analysis: Analysis, picture: Picture, ax: Axes | None = None) -> Figure:
    """Draw with the caller's rcParams, into a new figure or into `ax`. The figure is returned in both cases."""
    if ax is not None:
        return _draw_into(ax, analysis, picture)
    callers = current_settings()
    with house_style(picture.style, keeps_rc=True):
        if picture.dpi is not None:
            mpl.rcParams["savefig.dpi"] = "figure"
        figure = cast(PcaFigure, draw(analysis, picture))
        figure.changes = changes_since(callers)
        figure.set_layout_engine("constrained")  # which makes room for whatever the caller adds
    return figure


def draw(analysis: Analysis, picture: Picture, is_for_a_page: bool = False) -> Figure:
    """Call it within `house_style`."""
    pcs = shown_components(analysis.model, picture)
    return KINDS[picture.kind](analysis, Canvas.of(analysis, picture, is_for_a_page), pcs)


def check_looks(palette: Sequence[str], styles: Sequence[Style] = ()) -> None:
    """Refuse a bad colour or style before the time for a fit is spent."""
    Palette.parse(palette)
    for style in styles:
        read_style(style)


def _draw_into(ax: Axes, analysis: Analysis, picture: Picture) -> Figure:
    pcs = shown_components(analysis.model, picture)
    _check_axes(ax, picture, len(pcs))
    earlier_texts = texts_of(cast(Figure, ax.get_figure(root=True)))
    with house_style(keeps_rc=True, has_own_figure=False):
        canvas = replace(Canvas.of(analysis, picture), ax=ax, earlier_texts=earlier_texts)
        return KINDS[picture.kind](analysis, canvas, pcs)


def _check_axes(ax: object, picture: Picture, components: int) -> None:
    if not isinstance(ax, Axes):
        raise UsageError(f"{option('ax')} takes one matplotlib Axes, not {type(ax).__name__}.")
    kind = option("kind", picture.kind)
    several = f"{option('ax')} takes a plot with one panel, and {kind} has several"
    require(picture.kind not in ("scree", "convergence", "control", "causes"), f"{several}. Leave out {option('ax')}.")
    if picture.kind in ("scores", "weights"):
        fitting = (1, 2) if picture.kind == "scores" and picture.x is None else (1,)
        remedy = f"Give {option('pcs', list(fitting))}, or leave out {option('ax')}."
        require(components <= len(fitting), f"{several} for {components} components. {remedy}")
    projection = "3d" if picture.kind == "3d" else "rectilinear"
    require(ax.name == projection, f"{kind} needs axes from figure.add_subplot(projection={projection!r}).")
    for name in ("size", "dpi", "style"):
        require(
            not getattr(picture, name),
            f"{option(name)} applies to a new figure, so it does not go with {option('ax')}. "
            "Set it when you make your own figure.",
        )


def shown_components(model: Model, picture: Picture) -> list[int]:
    """Counting from 0."""
    fewest, usual, _ = picture.component_count
    if picture.kind == "weights" and model.k <= MOST_WEIGHTS_UNASKED:
        usual = model.k
    pcs = picture.pcs or range(1, max(fewest, min(model.k, usual)) + 1)
    last = max(pcs, default=0)
    if last > model.k:
        has = counted(model.k, "component")
        other = option("pcs" if picture.pcs and model.k >= fewest else "kind")
        refit = f"Fit the model with {option('k', last)}, or change {other}."
        remedy = refit if model.decomposition.residual_variance else f"The data has no more, so change {other}."
        raise PcaError(f"This plot needs PC{last}, but the model has {has}. {remedy}")
    return [pc - 1 for pc in pcs]
