"""Arrows for variables: choosing which to show, drawing them, and computing the supplementary ones of --arrows."""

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
from pca_cli.settings.plots import MAX_DRAWN_COLUMNS
from pca_cli.tables.blocks import Block
from pca_cli.values import replace
from pca_cli.wording import option, quoted

ARROWS_PER_AXIS_END = 2  # among many variables, how many are chosen for each end of each axis
MAX_EXTRA_ARROWS = 4  # all variables are shown if that exceeds the target by no more than this
CHARACTER_WIDTH = 0.075  # the approximate width of a character in a label, in inches
_ARROW_STYLE: dict[str, Any] = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "zorder": 2, "gid": "arrow"}


class Arrows:
    """The supplementary variables of --arrows. Their correlations with the two drawn components are accumulated."""

    def __init__(self, analysis: Analysis, selection: Sequence[str]) -> None:
        self.names = analysis.table.schema.finder.select(selection, option("arrows"))
        require(
            len(self.names) <= MAX_DRAWN_COLUMNS,
            f"{option('arrows')} takes up to {MAX_DRAWN_COLUMNS} columns, not {len(self.names):,}.",
        )
        self.shown_names = list(map(analysis.model.renames.column, self.names))
        self._columns = analysis.columns(self.names)
        for name, column in self._columns.items():
            has_group_codes = column.is_categorical and column.basis in ("given", "source") and column.is_coded
            if column.is_ambiguous or has_group_codes:
                raise PcaError(
                    f"{option('arrows')} needs numbers, and {quoted(name)} holds {column.description}. "
                    f"Use {option('color')}."
                )
        self._correlations = [Correlation() for _ in self.names]
        self._row_count = 0

    def add(self, block: Block, scores: Matrix) -> None:
        """Add a block of rows, with their scores on the two components. Rows without scores are skipped."""
        block = fitted_rows("drop", replace(block, values=scores))
        weights = np.ones(len(block)) if block.row_weights is None else block.row_weights
        self._row_count += len(block)
        for name, correlation in zip(self.names, self._correlations, strict=True):
            values = self._columns[name].amounts(block.cells[name])
            if np.isinf(values).any():
                row = int(np.isinf(values).argmax())
                cell = quoted(block.cells[name].text_at(row))
                raise PcaError(
                    f"{block.place(row, name)}: {cell} is not a number, and {option('arrows')} needs "
                    f"numbers. Mark it as missing with {option('na')}; or for groups, use {option('color')}."
                )
            is_present = ~np.isnan(values)
            correlation.add(values[is_present], block.values[is_present], weights[is_present])

    def tips(self) -> Matrix:
        """Return the tips of the arrows: a row for each variable, with its correlations with the two components."""
        tips = []
        for name, correlation in zip(self.names, self._correlations, strict=True):
            tip = correlation.result()
            if tip is None or correlation.moments is None:
                raise PcaError(
                    f"Column {quoted(name)} does not vary, so it has no arrow. Leave it out of {option('arrows')}."
                )
            if correlation.moments.count < self._row_count:
                count = correlation.moments.count
                log.info(f"The arrow of {quoted(name)} is computed from the {count:,} rows that have it.")
            tips.append(tip)
        return np.array(tips).reshape(-1, 2)


def strongest_vectors(vectors: Matrix, count: int | None, target: int, degrees_apart: float) -> Indices:
    """Return the indices of the two-dimensional `vectors` to draw, longest first. Zero vectors are left out.

    If `count` is given, the `count` longest are chosen. Otherwise up to `target` are chosen, or all if there are only a
    few more. That choice includes both ends of each axis, or it would seem that no variable points that way. Among many
    vectors it takes only the longest in each sector of `degrees_apart` degrees, because neighbouring wavelengths would
    otherwise give a single bundle of arrows.
    """
    lengths = np.linalg.norm(vectors, axis=1)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    if count or len(order) <= target + MAX_EXTRA_ARROWS:
        return order[:count]
    has_many = len(order) > 5 * target
    sectors = np.round(np.arctan2(vectors[order, 1], vectors[order, 0]) / np.radians(degrees_apart))
    candidates = order[np.sort(np.unique(sectors, return_index=True)[1])] if has_many else order
    chosen = []
    for extents in np.hstack([vectors, -vectors]).T:
        by_extent = candidates[np.argsort(-extents[candidates], kind="stable")]
        furthest = by_extent[: ARROWS_PER_AXIS_END if has_many else 1]
        chosen += furthest[extents[furthest] > lengths.max() / 10].tolist()
    chosen += candidates[lengths[candidates] >= lengths.max() / 4].tolist()
    return order[np.isin(order, list(dict.fromkeys(chosen))[:target])]


def draw_arrows(
    axes: Axes, tips: Matrix, names: Sequence[str], colour: str, scale: float, weight: str = "normal"
) -> list[Label]:
    """Draw arrows from the origin, and return their labels for later placing. `scale` is below 1 in a small figure."""
    if not len(tips):
        return []
    for x, y in tips:
        axes.add_patch(
            FancyArrowPatch(
                (0, 0), (x, y), color=colour, mutation_scale=8 * scale, linewidth=0.9 * scale, **_ARROW_STYLE
            )
        )
    # Widen the axes to leave room for each name beyond its tip. The widths are fractions of the figure's width.
    inches = axes.figure.bbox.width / axes.figure.dpi
    widths = np.array([min(cell_len(name), 15) for name in names]) * CHARACTER_WIDTH * scale / inches
    axes.update_datalim(1.1 * tips)
    room = np.copysign(widths * axes.dataLim.width, tips[:, 0])
    axes.update_datalim(np.column_stack([tips[:, 0] + room, tips[:, 1]]))
    axes.autoscale_view()
    return [Label(x, y, name, colour, weight) for (x, y), name in zip(tips, names, strict=True)]


def draw_levels(axes: Axes, positions: Matrix, names: Sequence[str], colour: str, scale: float) -> list[Label]:
    """Draw levels of categories as diamonds, since they have a position but no direction. Return their labels."""
    if len(positions):
        axes.scatter(
            positions[:, 0],
            positions[:, 1],
            s=42 * scale**2,
            marker="D",
            c=colour,
            edgecolors=background(),
            linewidths=0.6,
            zorder=3,
            gid="levels",
        )
    return [Label(x, y, name, colour, "bold") for (x, y), name in zip(positions, names, strict=True)]
