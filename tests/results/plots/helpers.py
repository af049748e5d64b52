"""Small tables to plot, figures that are quick to make, and ways to read what a figure holds."""

from contextlib import contextmanager
from unittest import mock

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from pca_cli.results.plots import canvas
from pca_cli.results.plots.drawing import draw, figure_for_python
from pca_cli.results.plots.points import gather
from pca_cli.results.plots.scene import Scene
from pca_cli.settings.plots import PlotSettings
from pca_cli.settings.reading import ReadSettings
from tests.helpers import analyse, correlated, save, tagged


def table(matrix=None, fit=None, **other_columns):
    """An analysis of `matrix`, or of three made-up variables, with the options in `fit`."""
    if matrix is None:
        matrix = correlated(len(next(iter(other_columns.values()))), 3)
    variables = [f"v{j}" for j in range(matrix.shape[1])]
    return analyse(save(matrix, **other_columns), columns=variables, **(fit or {}))


def on_new_rows(analysis, *paths):
    return analysis.on_new_rows(paths, ReadSettings())


def numbered(prefix, count):
    return [f"{prefix}{i}" for i in range(count)]


def scores_of(analysis, matrix):
    return (matrix - matrix.mean(axis=0)) @ analysis.model.view.weights


def points_of(analysis, kind="scores", **options):
    return gather(analysis, PlotSettings(kind, **options), lambda rows: rows.scores[:, :2], np.ones(2))


def scene_of(analysis, is_for_report=False, **options):
    return Scene(canvas.Canvas.of(analysis, PlotSettings(**options), is_for_report), points_of(analysis, **options))


def blank_axes(width=6, height=5, **options):
    figure = Figure((width, height), dpi=50)
    FigureCanvasAgg(figure)
    return figure.add_subplot(**options)


@contextmanager
def without_layout():
    """Skip the layout, which is most of the time that a figure takes. Each label is written right on its point."""

    def write_labels(axes, xs, ys, names, textcolor, fontweight, **_):
        labels = zip(xs, ys, names, textcolor, fontweight, strict=True)
        texts = [axes.text(x, y, name, color=ink, weight=weight, gid="label") for x, y, name, ink, weight in labels]
        return None, None, texts, []

    with (
        mock.patch.object(Figure, "draw_without_rendering"),
        mock.patch.object(canvas, "texts_of", return_value={}),
        mock.patch("textalloc.allocate", write_labels),
    ):
        yield


def sketch(analysis, kind="scores", ax=None, is_for_report=False, **options):
    """The figure with all its parts, but not laid out."""
    with without_layout():
        if ax:
            return figure_for_python(analysis, PlotSettings(kind, **options), ax)
        settings = PlotSettings(kind, dpi=50, **options)
        with canvas.house_style(settings.style):
            return draw(analysis, settings, is_for_report)


def caption(figure):
    return " ".join(figure.get_supxlabel().split())


def texts(artists):
    return [artist.get_text() for artist in artists]


def labels(axes):
    return texts(tagged(axes, "label"))


def label_positions(axes):
    return {label.get_text(): label.get_position() for label in tagged(axes, "label")}


def drawn_points(axes):
    return np.vstack([layer.get_offsets().data for layer in tagged(axes, "rows")])


def marker_area(axes):
    return tagged(axes, "rows")[0].get_sizes()[0]


def arrow_tips(axes):
    return np.array([arrow._posA_posB[1] for arrow in tagged(axes, "arrow")])


def arrow_colours(axes):
    return [to_hex(arrow.get_edgecolor()) for arrow in tagged(axes, "arrow")]
