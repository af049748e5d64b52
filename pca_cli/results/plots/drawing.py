"""From an analysis and the user's choices to a picture."""

from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_cli.core.model import Model
from pca_cli.errors import PcaError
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
from pca_cli.results.plots.canvas import Canvas, house_style, saved
from pca_cli.settings.picture import Picture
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
    with house_style():
        return saved(draw(analysis, picture), form)


def draw(analysis: Analysis, picture: Picture, is_for_a_page: bool = False) -> Figure:
    """Call it within `house_style`."""
    canvas = Canvas.of(analysis, picture, is_for_a_page)
    return KINDS[picture.kind](analysis, canvas, shown_components(analysis.model, picture))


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


def figure_for_python(analysis: Analysis, picture: Picture, ax: Axes | None = None) -> Figure:
    with house_style():
        return draw(analysis, picture)
