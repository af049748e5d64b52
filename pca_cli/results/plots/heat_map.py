"""The correlation matrix, in an order in which its blocks show."""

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

MOST_COLUMNS = 500
MOST_NAMED = 60
MOST_WITH_NUMBERS = 16
SMALLEST_TYPE = 5  # points
NAME_ANGLE = 55  # degrees


class _CellNumber(Text):
    """A number that shrinks to fit its cell, and is left out if it would be illegible.

    That is decided when it is drawn, since a Python caller may change the layout first.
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
        self.set_visible(size >= min(SMALLEST_TYPE, self._full_size))
        super().draw(renderer)


def matrix(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    columns = most_variable(model.decomposition.communalities, canvas.plot_settings.n or MOST_COLUMNS)
    values = correlation_matrix(analysis.covariance_of_rows().of_columns(columns))
    count = len(columns)
    has_own_order = count < 3 or variable_axis(model) is not None
    order = np.arange(count) if has_own_order else block_order(values)
    values = values[np.ix_(order, order)]
    names = canvas.column_names(columns[order], 28)
    ticks = np.arange(count) if count <= MOST_NAMED else np.linspace(0, count - 1, 12 * has_own_order).astype(int)

    side = float(np.clip(0.4 * count, 3.2, 5.6 if count <= 30 else 7.5))
    margin = 0.07 * max((len(names[j]) for j in ticks), default=0)
    figure = canvas.figure(side + margin + 1.2, side + 0.75 * margin + 0.6)
    axes = canvas.axes(figure)
    palette = Palette.parse(canvas.plot_settings.palette)
    require(palette.suits_a_colour_bar, f"For a heat map, {option('palette')} needs a colormap or two or more colours.")
    colours = palette.gradient("RdBu_r").with_extremes(bad=faint())
    image = axes.imshow(values, cmap=colours, vmin=-1, vmax=1, interpolation="none", gid="matrix")
    size = font_size(9 if len(ticks) <= 30 else 7)
    axes.set_xticks(
        ticks, [names[j] for j in ticks], rotation=NAME_ANGLE, ha="right", rotation_mode="anchor", size=size
    )
    axes.set_yticks(ticks, [names[j] for j in ticks], size=size)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if count <= MOST_WITH_NUMBERS:
        for i, j in np.argwhere(np.isfinite(values)).tolist():
            colour = "white" if is_dark(colours((values[i, j] + 1) / 2)) else "#222222"
            text = f"{values[i, j]:z.2f}".replace("-", "−")
            axes.add_artist(_CellNumber(j, i, text, colour, font_size(8 if count <= 10 else 6.5)))
    place: dict[str, Any] = (
        {"ax": axes, "shrink": 0.7} if canvas.ax else {"cax": axes.inset_axes((1.03, 0.15, 0.035, 0.7))}
    )
    bar = figure.colorbar(image, label="Pearson's r", ticks=[-1, -0.5, 0, 0.5, 1], **place)
    bar.outline.set_linewidth(0.5)
    canvas.finish(
        figure,
        "" if has_own_order else "Ordered by average linkage on 1 − |r|.",
        f"The {count:,} variables that the components hold most of are shown." if count < len(model.columns) else "",
        "Grey: a constant variable." if np.isnan(values).any() else "",
    )
    if len(ticks) > 1:
        _fit_names(canvas, figure, axes, size)
    return figure


def _cell_size(axes: Axes) -> float:
    """The side of a cell, in points."""
    return float(72 * axes.bbox.width / axes.figure.dpi / np.ptp(axes.get_xlim()))


def _fit_names(canvas: Canvas, figure: Figure, axes: Axes, size: float) -> None:
    """Shrink the names until they are clear of each other. Each step leaves more room for the cells."""

    def spacing() -> float:
        return float(np.diff(axes.get_xticks()).min() * _cell_size(axes) * np.sin(np.radians(NAME_ANGLE)))

    while size > max(spacing(), SMALLEST_TYPE):
        size = max(size - 1, spacing(), SMALLEST_TYPE)
        axes.tick_params(labelsize=size)
        if canvas.ax is None:
            figure.set_layout_engine("constrained")
            figure.draw_without_rendering()
            figure.set_layout_engine("none")
    if spacing() < 0.8 * size:  # most letters are lower than the type size
        remedy = "Use larger axes" if canvas.ax else f"Give a larger {option('size')}"
        log.warning(f"The names of the variables overlap. {remedy}, or draw fewer variables with {option('n')}.")
