"""The heat map of the correlation matrix, ordered so that blocks of correlated variables stand out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from pca_cli import log
from pca_cli.core.statistics.correlations import block_order, correlation_matrix
from pca_cli.core.summary.covariance import most_variable
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import Canvas
from pca_cli.results.plots.palette import Palette
from pca_cli.results.plots.style import faint, font_size, is_dark
from pca_cli.results.plots.variable_axis import variable_axis
from pca_cli.settings.checks import require
from pca_cli.wording import option

DEFAULT_MAX_COLUMNS = 500
MAX_NAMED_COLUMNS = 60
SPARSE_TICKS = 12  # how many of a larger number of columns are named, if they keep their natural order
MAX_COLUMNS_WITH_NUMBERS = 16
MIN_FONT_SIZE = 5  # points
NAME_ANGLE = 55  # degrees


class _CellNumber(Text):
    """A number that shrinks to fit its cell, and is hidden if it would be illegible.

    The size is chosen when the number is drawn, since a Python caller may change the layout before then.
    """

    def __init__(self, x: int, y: int, text: str, colour: str, size: float) -> None:
        super().__init__(x, y, text, ha="center", va="center", color=colour, size=size, gid="number", in_layout=False)
        self._full_size = size

    def draw(self, renderer: RendererBase) -> None:
        assert isinstance(self.axes, Axes)
        self.set_fontsize(self._full_size)
        widest, _, _ = text_to_path.get_text_width_height_descent("−0.00", self.get_fontproperties(), ismath=False)
        size = self._full_size * min(1, 0.92 * _cell_size(self.axes) / widest)
        self.set_fontsize(size)
        self.set_visible(size >= min(MIN_FONT_SIZE, self._full_size))
        super().draw(renderer)


def matrix(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot the correlation matrix. Of too many variables, those with the largest communalities are shown."""
    model = analysis.model
    columns = most_variable(model.decomposition.communalities, canvas.plot_settings.n or DEFAULT_MAX_COLUMNS)
    correlations = correlation_matrix(analysis.covariance_of_rows().of_columns(columns))
    count = len(columns)
    keeps_order = count < 3 or variable_axis(model) is not None
    order = np.arange(count) if keeps_order else block_order(correlations)
    correlations = correlations[np.ix_(order, order)]
    names = canvas.column_names(columns[order], 28)
    if count <= MAX_NAMED_COLUMNS:
        ticks = np.arange(count)
    else:
        ticks = np.linspace(0, count - 1, SPARSE_TICKS if keeps_order else 0).astype(int)

    side = float(np.clip(0.4 * count, 3.2, 5.6 if count <= 30 else 7.5))
    margin = 0.07 * max((len(names[j]) for j in ticks), default=0)
    figure = canvas.figure(side + margin + 1.2, side + 0.75 * margin + 0.6)
    axes = canvas.axes(figure)
    palette = Palette.parse(canvas.plot_settings.palette)
    require(palette.suits_a_colour_bar, f"For a heat map, {option('palette')} needs a colormap or two or more colours.")
    colours = palette.gradient("RdBu_r").with_extremes(bad=faint())
    image = axes.imshow(correlations, cmap=colours, vmin=-1, vmax=1, interpolation="none", gid="matrix")
    size = font_size(9 if len(ticks) <= 30 else 7)
    axes.set_xticks(
        ticks, [names[j] for j in ticks], rotation=NAME_ANGLE, ha="right", rotation_mode="anchor", size=size
    )
    axes.set_yticks(ticks, [names[j] for j in ticks], size=size)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if count <= MAX_COLUMNS_WITH_NUMBERS:
        for i, j in np.argwhere(np.isfinite(correlations)).tolist():
            colour = "white" if is_dark(colours((correlations[i, j] + 1) / 2)) else "#222222"
            text = f"{correlations[i, j]:z.2f}".replace("-", "−")
            axes.add_artist(_CellNumber(j, i, text, colour, font_size(8 if count <= 10 else 6.5)))
    bar_placement: dict[str, Any] = (
        {"ax": axes, "shrink": 0.7} if canvas.ax else {"cax": axes.inset_axes((1.03, 0.15, 0.035, 0.7))}
    )
    bar = figure.colorbar(image, label="Pearson's r", ticks=[-1, -0.5, 0, 0.5, 1], **bar_placement)
    bar.outline.set_linewidth(0.5)
    canvas.finish(
        figure,
        "" if keeps_order else "Ordered by average linkage on 1 − |r|.",
        f"The {count:,} variables that the components explain best are shown." if count < len(model.columns) else "",
        "Grey: a constant variable." if np.isnan(correlations).any() else "",
    )
    if len(ticks) > 1:
        _fit_names(canvas, figure, axes, size)
    return figure


def _cell_size(axes: Axes) -> float:
    """Return the side of a cell, in points."""
    return float(72 * axes.bbox.width / axes.figure.dpi / np.ptp(axes.get_xlim()))


def _fit_names(canvas: Canvas, figure: Figure, axes: Axes, size: float) -> None:
    """Shrink the names until they no longer overlap, and warn if they still do at the smallest size.

    Smaller names leave more room for the cells, so the layout is computed again after each step.
    """

    def spacing() -> float:
        return float(np.diff(axes.get_xticks()).min() * _cell_size(axes) * np.sin(np.radians(NAME_ANGLE)))

    while size > max(spacing(), MIN_FONT_SIZE):
        size = max(size - 1, spacing(), MIN_FONT_SIZE)
        axes.tick_params(labelsize=size)
        if canvas.ax is None:
            figure.set_layout_engine("constrained")
            figure.draw_without_rendering()
            figure.set_layout_engine("none")
    if spacing() < 0.8 * size:  # most letters are less tall than the font size
        remedy = "Use larger axes" if canvas.ax else f"Give a larger {option('size')}"
        log.warning(f"The names of the variables overlap. {remedy}, or draw fewer variables with {option('n')}.")
