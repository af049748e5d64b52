"""Placing text labels so that they neither overlap each other nor leave the frame."""

import io
import threading
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import NamedTuple

import numpy as np
import textalloc
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from tqdm import tqdm

from pca_cli import log
from pca_cli.core.arrays import Matrix
from pca_cli.results.plots.canvas import drawn_names
from pca_cli.results.plots.style import background, font_size, ink
from pca_cli.values import Value
from pca_cli.wording import counted, option

# Textalloc uses tqdm, whose default lock is a semaphore that Python 3.14 reports as leaked.
tqdm.set_lock(threading.RLock())


class _Attempt(NamedTuple):
    """The settings for one attempt to place all the labels."""

    size: float  # of the font, in points
    has_tidy_leaders: bool = True  # leader lines keep clear of other labels
    reach: float = 0.2  # the greatest length of a leader line, as a fraction of the axes
    covers_points: bool = False


# The attempts are made in order, from the best looking to the last resort.
_UNTIDY = (_Attempt(6.5, has_tidy_leaders=False), _Attempt(5.5, has_tidy_leaders=False, reach=0.5))
ATTEMPTS = (_Attempt(7.5), _Attempt(6.5), *_UNTIDY)
# In a small biplot, it is better to cover some points than to draw a leader line through another name.
SMALL_BIPLOT_ATTEMPTS = (
    *ATTEMPTS[:2],
    _Attempt(5.7, covers_points=True),
    _Attempt(5.7, reach=0.4, covers_points=True),
    *_UNTIDY,
)
MAX_OBSTACLES = 1500  # of more points than this, labels avoid only an evenly spaced subset


class Label(Value):
    """A text, and the point in data coordinates that it names."""

    x: float
    y: float
    text: str
    colour: str | None = None  # None means the style's text colour
    weight: str = "normal"
    is_ringed: bool = False  # a ring shows which point is meant, when most points have no label


def place_labels(
    axes: Axes, labels: Sequence[Label], points: Matrix, arrows: Matrix | None = None, is_small_biplot: bool = False
) -> None:
    """Draw the labels near their points, and clear of `points` and `arrows`. Earlier labels get the better positions.

    `arrows` holds the tips of lines from the origin. The layout must already be fixed. A label that finds no room, even
    in a smaller font, is left out with a warning.
    """
    labels = [label for label in labels if label.text.strip()]
    if not labels:
        return
    axes.set_autoscale_on(False)
    if isinstance(axes.figure, SubFigure):  # textalloc calls these methods, which only a whole figure has
        for method in ("draw_without_rendering", "get_size_inches", "_get_renderer"):
            setattr(axes.figure, method, getattr(axes.get_figure(root=True), method))
    for label in labels:
        if label.is_ringed:
            axes.plot(label.x, label.y, "o", markersize=8, mfc="none", mec=label.colour or ink(), mew=0.8, gid="named")
    tips = np.empty((0, 2)) if arrows is None else arrows
    stride = len(points) // MAX_OBSTACLES + 1
    points = np.vstack([[(label.x, label.y) for label in labels], points[::stride]])
    attempts = SMALL_BIPLOT_ATTEMPTS if is_small_biplot else ATTEMPTS
    for attempt in attempts:
        obstacles = points[: len(labels)] if attempt.covers_points else points
        with redirect_stdout(io.StringIO()):  # textalloc prints when nothing fits
            _, _, texts, leaders = textalloc.allocate(
                axes,
                [label.x for label in labels],
                [label.y for label in labels],
                drawn_names(label.text for label in labels),
                x_scatter=obstacles[:, 0],
                y_scatter=obstacles[:, 1],
                scatter_sizes=np.full(len(obstacles), 1.2 * axes.figure.dpi / 72),
                x_lines=[[0, x] for x, _ in tips] or None,
                y_lines=[[0, y] for _, y in tips] or None,
                textsize=font_size(attempt.size),
                textcolor=[label.colour or ink() for label in labels],
                linecolor=[label.colour or ink() for label in labels],
                fontweight=[label.weight for label in labels],
                avoid_label_lines_overlap=attempt.has_tidy_leaders,
                avoid_crossing_label_lines=attempt.has_tidy_leaders,
                plot_kwargs={"alpha": 0.55},
                bbox={"facecolor": (background(), 0.75), "linewidth": 0, "pad": 0},
                linewidth=0.4,
                margin=0.004,
                min_distance=0.009,
                max_distance=attempt.reach,
                nbr_candidates=600,
                draw_all=False,
                va="bottom",
                gid="label",
            )
        if None not in texts or attempt is attempts[-1]:
            break
        for artist in filter(None, [*texts, *leaders]):
            artist.remove()
    unplaced = texts.count(None)
    if unplaced:
        log.warning(f"There is no room for {counted(unplaced, 'label')}. Give a larger {option('size')}.")
