"""From an analysis and the user's choices to a picture."""

from collections.abc import Callable, Sequence
from functools import partial

from matplotlib.figure import Figure

from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots import column_plots, fit_plots, row_plots
from pca_cli.results.plots.canvas import Canvas, house_style, saved
from pca_cli.settings import Picture
from pca_cli.wording import counted

Plot = Callable[[Analysis, Canvas, Sequence[int]], Figure]


def rendered(analysis: Analysis, picture: Picture, form: str, by_chance: bool = False) -> bytes:
    with house_style():
        return saved(draw(analysis, picture, by_chance), form)


def draw(analysis: Analysis, picture: Picture, by_chance: bool = False) -> Figure:
    """Call it within `house_style`. Set `by_chance` if parallel analysis chose k."""
    k = analysis.model.k
    # Each kind, and how many components it shows unless told.
    kinds: dict[str, tuple[Plot, int]] = {
        "scores": (row_plots.scores, min(k, 2)),
        "biplot": (row_plots.biplot, 2),
        "scree": (partial(fit_plots.scree, by_chance=by_chance), 0),
        "variables": (column_plots.variables, 2),
        "weights": (column_plots.weights, min(k, 3)),
        "axes": (row_plots.column_axes, min(k, 2)),
        "convergence": (fit_plots.convergence, 1),
        "outliers": (row_plots.outliers, 0),
    }
    plot, shown = kinds[picture.kind]
    pcs = picture.pcs or range(1, shown + 1)
    if (last := max(pcs, default=0)) > k:
        raise PcaError(
            f"This plot needs PC{last}, but the model has {counted(k, 'component')}. Raise -k, or change --pcs."
        )
    return plot(analysis, Canvas(analysis.model, picture), [pc - 1 for pc in pcs])
