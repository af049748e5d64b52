"""Arrows: which variables get one, and the supplementary ones of --arrows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from rich.cells import cell_len

from pca_cli import log
from pca_cli.core.arrays import Indices, Matrix
from pca_cli.core.statistics.association import Correlation
from pca_cli.errors import PcaError
from pca_cli.passes.preprocessing import fitted_rows
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.labels import Label
from pca_cli.results.plots.style import background
from pca_cli.settings.checks import require
from pca_cli.settings.plots import MOST_DRAWN
from pca_cli.tables.blocks import Block
from pca_cli.values import replace
from pca_cli.wording import option, quoted

AT_EACH_END = 2  # of an axis
_STYLE: dict[str, Any] = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "zorder": 2, "gid": "arrow"}


class Arrows:
    """Gathers the correlations of some columns with the two components that are drawn."""

    def __init__(self, analysis: Analysis, chosen: Sequence[str]) -> None:
        self.names = analysis.table.schema.finder.select(chosen, option("arrows"))
        require(
            len(self.names) <= MOST_DRAWN,
            f"{option('arrows')} takes up to {MOST_DRAWN} columns, not {len(self.names):,}.",
        )
        self.shown_names = list(map(analysis.model.renames.column, self.names))
        self._columns = analysis.columns(self.names)
        for name, column in self._columns.items():
            if column.is_ambiguous or (
                column.is_categorical and column.basis in ("given", "source") and column.is_coded
            ):
                raise PcaError(
                    f"{option('arrows')} needs numbers, and {quoted(name)} holds {column.description}. "
                    f"Use {option('color')}."
                )
        self._correlations = [Correlation() for _ in self.names]
        self._rows = 0

    def add(self, block: Block, scores: Matrix) -> None:
        block = fitted_rows("drop", replace(block, values=scores))
        weights = np.ones(len(block)) if block.row_weights is None else block.row_weights
        self._rows += len(block)
        for name, correlation in zip(self.names, self._correlations, strict=True):
            values = self._columns[name].amounts(block.cells[name])
            if np.isinf(values).any():
                row = int(np.isinf(values).argmax())
                cell = quoted(block.cells[name].text_at(row))
                raise PcaError(
                    f"{block.place(row, name)}: {cell} is not a number, and {option('arrows')} needs "
                    f"numbers. Mark it as missing with {option('na')}; or for groups, use {option('color')}."
                )
            there = ~np.isnan(values)
            correlation.add(values[there], block.values[there], weights[there])

    def tips(self) -> Matrix:
        tips = []
        for name, correlation in zip(self.names, self._correlations, strict=True):
            tip = correlation.result()
            if tip is None or correlation.moments is None:
                raise PcaError(
                    f"Column {quoted(name)} does not vary, so it has no arrow. Leave it out of {option('arrows')}."
                )
            if correlation.moments.count < self._rows:
                log.info(f"The arrow of {quoted(name)} rests on the {correlation.moments.count:,} rows that have it.")
            tips.append(tip)
        return np.array(tips).reshape(-1, 2)


def strongest(vectors: Matrix, count: int | None, about: int, degrees_apart: float) -> Indices:
    """The `count` longest rows; or else about `about`, and all if they are only a few more.

    Then both ends of each axis get some, or it would seem that no variable goes that way. And neighbouring wavelengths
    would give one bundle of arrows, so among many rows a new direction goes first.
    """
    lengths = np.linalg.norm(vectors, axis=1)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    if count or len(order) <= about + 4:
        return order[:count]
    is_crowd = len(order) > 5 * about
    sectors = np.round(np.arctan2(vectors[order, 1], vectors[order, 0]) / np.radians(degrees_apart))
    leaders = order[np.sort(np.unique(sectors, return_index=True)[1])] if is_crowd else order
    chosen = []
    for reach in np.hstack([vectors, -vectors]).T:
        furthest = leaders[np.argsort(-reach[leaders], kind="stable")][: AT_EACH_END if is_crowd else 1]
        chosen += furthest[reach[furthest] > lengths.max() / 10].tolist()
    chosen += leaders[lengths[leaders] >= lengths.max() / 4].tolist()
    return order[np.isin(order, list(dict.fromkeys(chosen))[:about])]


def draw_arrows(
    axes: Axes, tips: Matrix, names: Sequence[str], colour: str, scale: float, weight: str = "normal"
) -> list[Label]:
    """Arrows from the origin, and the labels that they need. `scale` is below 1 in a small figure."""
    if not len(tips):
        return []
    for x, y in tips:
        axes.add_patch(
            FancyArrowPatch((0, 0), (x, y), color=colour, mutation_scale=8 * scale, linewidth=0.9 * scale, **_STYLE)
        )
    # Room for each name beyond its tip: about this share of the data's width for each character.
    inches = axes.figure.bbox.width / axes.figure.dpi
    widths = np.array([min(cell_len(name), 15) for name in names]) * 0.075 * scale / inches
    axes.update_datalim(1.1 * tips)
    room = np.copysign(widths * axes.dataLim.width, tips[:, 0])
    axes.update_datalim(np.column_stack([tips[:, 0] + room, tips[:, 1]]))
    axes.autoscale_view()
    return [Label(x, y, name, colour, weight) for (x, y), name in zip(tips, names, strict=True)]


def draw_levels(axes: Axes, places: Matrix, names: Sequence[str], colour: str, scale: float) -> list[Label]:
    """A level of a category has a place, and no direction."""
    if len(places):
        axes.scatter(
            places[:, 0],
            places[:, 1],
            s=42 * scale**2,
            marker="D",
            c=colour,
            edgecolors=background(),
            linewidths=0.6,
            zorder=3,
            gid="levels",
        )
    return [Label(x, y, name, colour, "bold") for (x, y), name in zip(places, names, strict=True)]
