"""The plots of the columns: the correlation circle and the weights."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch
from rich.cells import cell_len

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.canvas import BLUE, FAINT, GREY, INK, ORANGE, PALETTE, Canvas, as_drawn, open_frame, plane
from pca_cli.results.plots.labels import Label, place_labels

CIRCLE_ARROWS = 16
ALL_ARROWS = 30
BARS = 20
ALL_BARS = 40  # how many are drawn, unless so few are left over that all can be
SMOOTH = 0.8  # the correlation of neighbouring weights, from which numbered columns are a spectrum
FEWEST_ON_AN_AXIS = 6
_ARROW: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 8, "shrinkA": 0, "shrinkB": 0, "linewidth": 0.9}
_ON_AN_AXIS = re.compile(r"(X|Y|YR|wl|nm)?[_ ]?(\d+(?:[.,]\d+)?) ?(nm|[uµ]m|cm-1|Hz|ppm)?", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*)(\d+(?:[.,]\d+)?)()")


def variables(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    correlations = model.view.correlations[:, pcs]
    count = canvas.picture.n or (ALL_ARROWS if len(correlations) <= ALL_ARROWS else None)
    columns = strongest(correlations, count, CIRCLE_ARROWS, degrees_apart=20)
    figure = canvas.figure(7.2, 5.8)
    axes = figure.add_subplot(xlabel=canvas.axis_name(pcs[0]), ylabel=canvas.axis_name(pcs[1]))
    plane(axes)
    axes.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linewidth=0.8))
    axes.update_datalim([(-1.08, -1.08), (1.08, 1.08)])
    others = np.delete(correlations, columns, axis=0)
    (x, y) = others.T
    size = 8 if len(others) < 500 else 2
    axes.scatter(x, y, s=size, color=GREY, alpha=0.5, linewidths=0, rasterized=len(others) > 2000)
    labels = draw_arrows(axes, correlations[columns], [model.columns[j] for j in columns], BLUE)
    rest = f" Arrows: {len(columns)} of the strongest; dots: the others." if len(others) else ""
    canvas.finish(figure, f"Correlations of the variables with the components.{rest}")
    place_labels(axes, labels, correlations[columns], correlations[columns])
    return figure


def weights(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    chosen = model.view.pattern[:, pcs]
    measure = model.view.pattern_name.capitalize()
    if canvas.picture.n is None and (axis := _axis(model.columns, model.decomposition.components[0])):
        return _weight_lines(canvas, pcs, chosen, *axis)
    # Each component in turn names its next heaviest column.
    count = canvas.picture.n or (len(chosen) if len(chosen) <= ALL_BARS else BARS)
    by_rank = np.argsort(-np.abs(chosen), axis=0, kind="stable")[:count].ravel()
    columns = sorted(list(dict.fromkeys(by_rank.tolist()))[:count])
    figure = canvas.figure(2.4 + 1.7 * max(len(pcs), 2), 1.5 + 0.2 * max(len(columns), 5))
    panels = figure.subplots(1, len(pcs), sharex=True, sharey=True, squeeze=False)[0]
    for axes, pc, values in zip(panels, pcs, chosen[columns].T, strict=True):
        draw_bars(axes, values, [model.columns[j] for j in columns])
        axes.set_title(canvas.axis_name(pc), size=10)
        axes.set_xlabel(measure)
    canvas.finish(figure, f"The {len(columns)} heaviest are shown." if len(columns) < len(chosen) else "")
    return figure


def draw_bars(axes: Axes, values: Vector, names: Sequence[str], to_one_side: bool = False) -> None:
    """The sign shows as the colour."""
    lengths = np.abs(values) if to_one_side else values
    axes.barh(range(len(values)), lengths, height=0.7, color=np.where(values > 0, BLUE, ORANGE).tolist())
    axes.axvline(0, color=INK, linewidth=0.7)
    axes.grid(axis="y", color="#EEEEEE", linewidth=0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.set_yticks(range(len(values)), list(map(as_drawn, names)))
    axes.set(ylim=(len(values) - 0.4, -0.6), axisbelow=True)


def strongest(vectors: Matrix, count: int | None, about: int, degrees_apart: float) -> Indices:
    """The `count` longest rows; or else about `about`, and all if they are only a few more.

    Neighbouring wavelengths would give one bundle of arrows, so among many rows a new direction goes first.
    """
    lengths = np.linalg.norm(vectors, axis=1)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    if count or len(order) <= about + 4:
        return order[:count]
    if len(order) <= 5 * about:
        return order[:about]
    sectors = np.round(np.arctan2(vectors[order, 1], vectors[order, 0]) / np.radians(degrees_apart))
    leaders: Indices = order[np.sort(np.unique(sectors, return_index=True)[1])]
    return leaders[: min(about, np.count_nonzero(lengths[leaders] >= lengths.max() / 4))]


def draw_arrows(axes: Axes, tips: Matrix, names: Sequence[str], colour: str, weight: str = "normal") -> list[Label]:
    """Arrows from the origin, and the labels that they need."""
    for x, y in tips:
        axes.add_patch(FancyArrowPatch((0, 0), (x, y), color=colour, zorder=2, gid="arrow", **_ARROW))
    # Room for each name beyond its tip: about this share of the data's width for each character.
    widths = np.array([min(cell_len(name), 15) for name in names]) * 0.075 / (axes.figure.bbox.width / axes.figure.dpi)
    axes.update_datalim(1.1 * tips)
    room = np.copysign(widths * axes.dataLim.width, tips[:, 0])
    axes.update_datalim(np.column_stack([tips[:, 0] + room, tips[:, 1]]))
    axes.autoscale_view()
    return [Label(x, y, name, colour, weight) for (x, y), name in zip(tips, names, strict=True)]


def _axis(names: Sequence[str], weights: Vector) -> tuple[Vector, str] | None:
    """The numbers that the names stand for, and what to call them, if they are years, wavelengths or the like."""
    matches = [match for name in names if (match := _ON_AN_AXIS.fullmatch(name)) and match[1] != "x"]
    if len(matches) < len(names) and len(names) > BARS and _is_smooth(weights):
        matches = [match for name in names if (match := _NUMBERED.fullmatch(name))]
        matches = matches if len({match[1] for match in matches}) == 1 else []
    if len(matches) < max(len(names), FEWEST_ON_AN_AXIS):
        return None
    positions = np.array([float(match[2].replace(",", ".")) for match in matches])
    if not ((np.diff(positions) > 0).all() or (np.diff(positions) < 0).all()):
        return None
    unit = matches[0][3]
    if unit:
        return positions, f"{'Wavelength' if unit[1:].lower() == 'm' else 'Variable'} ({unit})"
    are_years = ((positions >= 1850) & (positions <= 2100)).all() and (np.abs(np.diff(positions)) == 1).mean() > 0.5
    return positions, "Year" if are_years else "Variable"


def _is_smooth(weights: Vector) -> bool:
    """As a spectrum's are, and those of numbered genes or questions are not."""
    return bool(np.square(np.diff(weights)).mean() < 2 * (1 - SMOOTH) * weights.var())


def _weight_lines(canvas: Canvas, pcs: Sequence[int], chosen: Matrix, positions: Vector, axis_name: str) -> Figure:
    figure = canvas.figure(7, max(3.2, 1 + 1.35 * len(pcs)))
    measure = canvas.model.view.pattern_name.capitalize()
    panels = figure.subplots(len(pcs), sharex=True, squeeze=False)[:, 0]
    for axes, pc, values, colour in zip(panels, pcs, chosen.T, PALETTE, strict=False):
        axes.axhline(0, color=FAINT, linewidth=0.7)
        axes.plot(positions, values, color=colour, linewidth=1.1, gid="weights")
        axes.set(ylabel=f"{measure} on\n{canvas.axis_name(pc)}", xlim=(positions[0], positions[-1]))
        open_frame(axes)
    panels[-1].set_xlabel(axis_name)
    figure.align_ylabels()
    canvas.finish(figure)
    return figure
