"""The plots of the columns: the correlation circle and the weights."""

import re
from collections.abc import Sequence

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
MOST_BARS = 20
FEWEST_ON_AN_AXIS = 6
_ON_AN_AXIS = re.compile(r"(X|Y|YR|wl|nm)?[_ ]?(\d+(?:[.,]\d+)?) ?(nm|[uµ]m|cm-1|Hz|ppm)?", re.IGNORECASE)


def variables(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    correlations = model.correlations[:, pcs]
    columns = strongest(correlations, CIRCLE_ARROWS, degrees_apart=20)
    figure = canvas.figure(7.2, 5.8)
    axes = figure.add_subplot(xlabel=canvas.axis_name(pcs[0]), ylabel=canvas.axis_name(pcs[1]))
    plane(axes)
    axes.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linewidth=0.8))
    axes.update_datalim([(-1.08, -1.08), (1.08, 1.08)])
    others = np.delete(correlations, columns, axis=0)
    axes.scatter(
        others[:, 0],
        others[:, 1],
        s=8 if len(others) < 500 else 2,
        color=GREY,
        alpha=0.5,
        linewidths=0,
        rasterized=len(others) > 2000,
    )
    labels = draw_arrows(axes, correlations[columns], [model.columns[j] for j in columns], BLUE)
    rest = f" Arrows: {len(columns)} of the strongest; dots: the others." if len(others) else ""
    canvas.finish(figure, f"Correlations of the variables with the components.{rest}")
    place_labels(axes, labels, correlations[columns], correlations[columns])
    return figure


def weights(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    chosen = model.weights[:, pcs]
    if axis := _axis(model.columns):
        return _weight_lines(canvas, pcs, chosen, *axis)
    # Each component in turn names its next heaviest column.
    by_rank = np.argsort(-np.abs(chosen), axis=0, kind="stable")[:MOST_BARS].ravel()
    columns = sorted(list(dict.fromkeys(by_rank.tolist()))[:MOST_BARS])
    figure = canvas.figure(2.4 + 1.7 * max(len(pcs), 2), 1.5 + 0.22 * max(len(columns), 5))
    panels = figure.subplots(1, len(pcs), sharex=True, sharey=True, squeeze=False)[0]
    for axes, pc, values in zip(panels, pcs, chosen[columns].T, strict=True):
        axes.barh(range(len(columns)), values, height=0.7, color=np.where(values > 0, BLUE, ORANGE).tolist())
        axes.axvline(0, color=INK, linewidth=0.7)
        axes.set_title(canvas.axis_name(pc), size=10)
        axes.set(xlabel="Weight", axisbelow=True)
        axes.grid(axis="y", color="#EEEEEE", linewidth=0.6)
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
    panels[0].set_yticks(range(len(columns)), [as_drawn(model.columns[j]) for j in columns])
    panels[0].set_ylim(len(columns) - 0.4, -0.6)
    canvas.finish(figure, f"The {len(columns)} heaviest are shown." * (len(columns) < len(chosen)))
    return figure


def strongest(vectors: Matrix, about: int, degrees_apart: float) -> Indices:
    """The longest rows, and all of them if they are only a few more than `about`.

    Neighbouring wavelengths would give one bundle of arrows, so among many rows a new direction goes first.
    """
    lengths = np.linalg.norm(vectors, axis=1)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    if len(order) <= about + 4:
        return order
    if len(order) <= 5 * about:
        return order[:about]
    sectors = np.round(np.arctan2(vectors[order, 1], vectors[order, 0]) / np.radians(degrees_apart))
    leaders: Indices = order[np.sort(np.unique(sectors, return_index=True)[1])]
    return leaders[: min(about, np.count_nonzero(lengths[leaders] >= lengths.max() / 4))]


def draw_arrows(axes: Axes, tips: Matrix, names: Sequence[str], colour: str, weight: str = "normal") -> list[Label]:
    """Arrows from the origin, and the labels that they need."""
    for x, y in tips:
        axes.add_patch(
            FancyArrowPatch(
                (0, 0),
                (x, y),
                arrowstyle="-|>",
                mutation_scale=8,
                shrinkA=0,
                shrinkB=0,
                color=colour,
                linewidth=0.9,
                zorder=2,
                gid="arrow",
            )
        )
    # Room for each name beyond its tip: about this share of the data's width for each character.
    widths = np.array([min(cell_len(name), 15) for name in names]) * 0.075 / (axes.figure.bbox.width / axes.figure.dpi)
    axes.update_datalim(1.1 * tips)
    room = np.copysign(widths * axes.dataLim.width, tips[:, 0])
    axes.update_datalim(np.column_stack([tips[:, 0] + room, tips[:, 1]]))
    axes.autoscale_view()
    return [Label(x, y, name, colour, weight) for (x, y), name in zip(tips, names, strict=True)]


def _axis(names: Sequence[str]) -> tuple[Vector, str] | None:
    """The numbers that the names stand for, and what to call them, if they are years, wavelengths or the like."""
    matches = [match for name in names if (match := _ON_AN_AXIS.fullmatch(name)) and match[1] != "x"]
    if len(matches) < max(len(names), FEWEST_ON_AN_AXIS):
        return None
    positions = np.array([float(match[2].replace(",", ".")) for match in matches])
    if not ((np.diff(positions) > 0).all() or (np.diff(positions) < 0).all()):
        return None
    if unit := matches[0][3]:
        return (
            positions,
            f"{'Wavelength' if unit.lower().endswith('m') and unit.lower() != 'ppm' else 'Variable'} ({unit})",
        )
    are_years = ((positions >= 1850) & (positions <= 2100)).all() and (np.abs(np.diff(positions)) == 1).mean() > 0.5
    return positions, "Year" if are_years else "Variable"


def _weight_lines(canvas: Canvas, pcs: Sequence[int], chosen: Matrix, positions: Vector, axis_name: str) -> Figure:
    figure = canvas.figure(7, max(3.2, 1 + 1.35 * len(pcs)))
    panels = figure.subplots(len(pcs), sharex=True, squeeze=False)[:, 0]
    for axes, pc, values, colour in zip(panels, pcs, chosen.T, PALETTE, strict=False):
        axes.axhline(0, color=FAINT, linewidth=0.7)
        axes.plot(positions, values, color=colour, linewidth=1.1, gid="weights")
        axes.set(ylabel=f"Weight on\n{canvas.axis_name(pc)}", xlim=(positions[0], positions[-1]))
        open_frame(axes)
    panels[-1].set_xlabel(axis_name)
    figure.align_ylabels()
    canvas.finish(figure)
    return figure
