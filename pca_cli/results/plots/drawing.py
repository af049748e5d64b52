"""From an analysis and the user's choices to a picture."""

from collections.abc import Callable, Sequence

from matplotlib.figure import Figure

from pca_cli.core.model import Model
from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots import alarm_plots, column_plots, fit_plots, row_plots
from pca_cli.results.plots.canvas import Canvas, house_style, saved
from pca_cli.settings import Picture
from pca_cli.wording import counted

Plot = Callable[[Analysis, Canvas, Sequence[int]], Figure]

# Each kind, and the fewest and the most components that it shows unless told.
KINDS: dict[str, tuple[Plot, int, int]] = {
    "scores": (row_plots.scores, 1, 2),
    "biplot": (row_plots.biplot, 2, 2),
    "axes": (row_plots.column_axes, 1, 2),
    "variables": (column_plots.variables, 2, 2),
    "weights": (column_plots.weights, 1, 3),
    "scree": (fit_plots.scree, 0, 0),
    "convergence": (fit_plots.convergence, 1, 1),
    "outliers": (alarm_plots.outliers, 0, 0),
    "control": (alarm_plots.control, 0, 0),
    "causes": (alarm_plots.causes, 0, 0),
}


def rendered(analysis: Analysis, picture: Picture, form: str) -> bytes:
    with house_style():
        return saved(draw(analysis, picture), form)


def draw(analysis: Analysis, picture: Picture) -> Figure:
    """Call it within `house_style`."""
    canvas = Canvas(analysis.model, picture, analysis.is_saved_model)
    return KINDS[picture.kind][0](analysis, canvas, shown_components(analysis.model, picture))


def shown_components(model: Model, picture: Picture) -> list[int]:
    """Counting from 0."""
    _, fewest, most = KINDS[picture.kind]
    pcs = picture.pcs or range(1, max(fewest, min(model.k, most)) + 1)
    if (last := max(pcs, default=0)) > model.k:
        raise PcaError(
            f"This plot needs PC{last}, but the model has {counted(model.k, 'component')}. Raise -k, or change --pcs."
        )
    return [pc - 1 for pc in pcs]
