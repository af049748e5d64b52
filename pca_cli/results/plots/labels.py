"""Placing labels so that none overlaps another or leaves the frame."""

import io
import threading
from collections.abc import Sequence
from contextlib import redirect_stdout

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

tqdm.set_lock(threading.RLock())  # or textalloc's would be a semaphore, which Python 3.14 reports as leaked

# Type size, and whether leader lines must keep clear of other labels: from the best look to the last resort.
ATTEMPTS = ((7.5, True), (6.5, True), (6.5, False), (5.5, False))
MOST_OBSTACLES = 1500


class Label(Value):
    x: float
    y: float
    text: str
    colour: str | None = None  # None stands for the style's ink
    weight: str = "normal"
    is_ringed: bool = False  # to show which point it names, among points without labels


def place_labels(axes: Axes, labels: Sequence[Label], points: Matrix, arrows: Matrix | None = None) -> None:
    """Earlier labels get the better places. `arrows` are the tips of lines from the origin.

    The layout must be fixed by now. A label that finds no room, even in smaller type, is left out.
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
    points = np.vstack([[(label.x, label.y) for label in labels], points[:: len(points) // MOST_OBSTACLES + 1]])
    for attempt, (size, tidy_leaders) in enumerate(ATTEMPTS, 1):
        is_last = attempt == len(ATTEMPTS)
        with redirect_stdout(io.StringIO()):  # textalloc prints when nothing fits
            _, _, texts, leaders = textalloc.allocate(
                axes,
                [label.x for label in labels],
                [label.y for label in labels],
                drawn_names(label.text for label in labels),
                x_scatter=points[:, 0],
                y_scatter=points[:, 1],
                scatter_sizes=np.full(len(points), 1.2 * axes.figure.dpi / 72),
                x_lines=[[0, x] for x, _ in tips] or None,
                y_lines=[[0, y] for _, y in tips] or None,
                textsize=font_size(size),
                textcolor=[label.colour or ink() for label in labels],
                linecolor=[label.colour or ink() for label in labels],
                fontweight=[label.weight for label in labels],
                avoid_label_lines_overlap=tidy_leaders,
                avoid_crossing_label_lines=tidy_leaders,
                plot_kwargs={"alpha": 0.55},
                bbox={"facecolor": (background(), 0.75), "linewidth": 0, "pad": 0},
                linewidth=0.4,
                margin=0.004,
                min_distance=0.009,
                max_distance=0.5 if is_last else 0.2,
                nbr_candidates=600,
                draw_all=False,
                va="bottom",
                gid="label",
            )
        if None not in texts or is_last:
            break
        for artist in filter(None, [*texts, *leaders]):
            artist.remove()
    unplaced = texts.count(None)
    if unplaced:
        log.warning(f"There is no room for {counted(unplaced, 'label')}. Give a larger {option('size')}.")
