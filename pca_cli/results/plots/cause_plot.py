"""The columns behind T² and Q of one row, or of a range of rows."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.projection import Projected
from pca_cli.errors import PcaError
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.alarm_plots import alarms_to_draw
from pca_cli.results.plots.canvas import VERMILION, Canvas, as_drawn
from pca_cli.results.plots.column_plots import draw_bars
from pca_cli.results.plots.points import with_exact_names
from pca_cli.tables.blocks import Block
from pca_cli.tables.names import tidy
from pca_cli.wording import counted, quoted

CAUSES = 12
_NUMBERS = re.compile(r"((?:row|line)s? *)?(\d{1,15})(?: *(?:\.\.|-) *(?:row|line)? *(\d{1,15}))?")


class _Chosen:
    """Sums over the rows that --row names. The arrays have a row for T², and one for Q."""

    def __init__(self, name: str, d: int) -> None:
        self.name = name
        self.found = 0
        self.checked = 0
        self.distances: Vector = np.zeros(2)
        self.limits: Vector = np.zeros(2)
        self.parts: Matrix = np.zeros((2, d))
        self.squares: Matrix = np.zeros((2, d))

    def add(self, rows: Projected, limits: Matrix, chosen: Sequence[int]) -> None:
        if not chosen:
            return
        checked = np.array(chosen)[~np.isnan(rows.distances.q[chosen])]
        distances = rows.distances.take(checked)
        parts = np.stack([distances.t2_parts(rows.fit), distances.residuals])
        self.found += len(chosen)
        self.checked += len(checked)
        self.distances += distances.both.sum(axis=0)
        self.limits += limits[checked].sum(axis=0)
        self.parts += parts.sum(axis=1)
        self.squares += np.square(parts).sum(axis=1)


def causes(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    alarms = alarms_to_draw(analysis, canvas)
    chosen = _chosen_rows(analysis, canvas, alarms)
    if not chosen.checked:
        raise PcaError(f"The row {quoted(chosen.name)} has missing cells, so it has no score. Give --missing mean.")
    titles = ["T²", "Q"] if chosen.distances[1] else ["T²"]
    count = min(canvas.picture.n or CAUSES, len(model.columns))
    figure = canvas.figure(1 + 3.4 * len(titles), 1.7 + 0.24 * max(count, 5))
    panels = figure.subplots(1, len(titles), squeeze=False)[0]
    for measure, (axes, title) in enumerate(zip(panels, titles, strict=True)):
        squares = chosen.squares[measure]
        columns = np.argsort(-squares, kind="stable")[:count]
        shares = np.copysign(squares / (squares.sum() or 1), chosen.parts[measure])
        draw_bars(axes, shares[columns], [model.columns[j] for j in columns], to_one_side=True)
        value = chosen.distances[measure] / chosen.checked
        limit = chosen.limits[measure] / chosen.checked
        side = "over" if value > limit else "within"
        verdict = f"{side} its limit of {limit:.3g}" if np.isfinite(limit) else "with no limit"
        mean = "Mean " if chosen.checked > 1 else ""
        axes.set_title(
            f"{mean}{title} = {value:.3g}, {verdict}", size=10, color=VERMILION if value > limit else "black"
        )
        axes.set_xlabel(f"Share of {title}")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if not canvas.picture.title:
        size = f" ({counted(chosen.checked, 'row')})" if chosen.found > 1 else ""
        figure.suptitle(as_drawn(chosen.name, 60) + size, size=12)
    canvas.finish(figure, f"k = {model.k}, α = {alarms.alpha:g}. Blue: higher than the model expects; orange: lower.")
    return figure


def _chosen_rows(analysis: Analysis, canvas: Canvas, alarms: Alarms) -> _Chosen:
    """--row is a label, or two with .. between them, or else the numbers of rows."""
    wanted = tidy(canvas.picture.row or "")
    label = with_exact_names(analysis, canvas.picture).label
    columns = list(dict.fromkeys(name for name in (label, *analysis.carried[:1]) if name is not None))
    first, _, last = (part.strip() for part in wanted.partition(".."))
    numbers = _NUMBERS.fullmatch(wanted)
    is_bare_number = bool(numbers and not numbers[1] and not numbers[3])
    low = int(numbers[2]) if numbers else 0
    high = int(numbers[3] or low) if numbers else -1
    d = len(analysis.model.columns)
    by_label = _Chosen(wanted, d)
    by_range = _Chosen(f"{first} to {last}", d)
    unit = "line" if wanted.startswith("line") else "row"
    by_number = _Chosen(f"{unit} {low}" if low == high else f"{unit}s {low} to {high}", d)
    seen = 0
    is_within = False

    def search(block: Block, rows: Projected) -> None:
        nonlocal seen, is_within
        labelled = []
        ranged: list[int] = []
        for i, cells in enumerate(zip(*(block.text[name] for name in columns), strict=True)):
            labels = {*map(tidy, cells), f"{label} {tidy(cells[0])}"}
            if wanted in labels:
                labelled.append(i)
            is_within |= bool(last) and first in labels and not by_range.found and not ranged
            if is_within:
                ranged.append(i)
            is_within &= last not in labels
        limits = alarms.limits(block)
        by_label.add(rows, limits, labelled)
        by_range.add(rows, limits, ranged)
        places = block.lines if unit == "line" else seen + 1 + np.arange(len(block))
        by_number.add(rows, limits, np.flatnonzero((low <= places) & (places <= high)).tolist())
        seen += len(block)

    analysis.visit(columns, search)
    if by_label.found == 1:
        return by_label
    if not by_label.found and by_range.found and not is_within:
        return by_range
    if not by_label.found and by_number.found == high - low + 1 > 0 and not (is_bare_number and label):
        return by_number
    fault = "several rows are" if by_label.found else "no row is"
    raise PcaError(
        f"--row: {fault} labelled {quoted(wanted)}. "
        "Give a label, a number as in 'row 7' or 'line 8', or a range as FIRST..LAST."
    )
