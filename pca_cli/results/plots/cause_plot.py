"""The columns behind T² and Q of one row, or of a range of rows."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.alarm_plots import alarms_to_draw
from pca_cli.results.plots.canvas import VERMILION, Canvas, as_drawn
from pca_cli.results.plots.chosen_rows import chosen_rows
from pca_cli.results.plots.column_plots import draw_bars
from pca_cli.results.plots.style import ink
from pca_cli.wording import counted, option, quoted

CAUSES = 12


def causes(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    model = analysis.model
    alarms = alarms_to_draw(analysis, canvas)
    chosen = chosen_rows(analysis, canvas.plot_settings, alarms)
    if not chosen.checked:
        raise PcaError(
            f"The row {quoted(chosen.name)} has missing cells, so it has no score. Give {option('missing', 'mean')}."
        )
    titles = ["T²", "Q"] if chosen.distances[1] else ["T²"]
    count = min(canvas.plot_settings.n or CAUSES, len(model.columns))
    figure = canvas.figure(1 + 3.4 * len(titles), 1.7 + 0.24 * max(count, 5))
    panels = figure.subplots(1, len(titles), squeeze=False)[0]
    for measure, (axes, title) in enumerate(zip(panels, titles, strict=True)):
        squares = chosen.squares[measure]
        columns = np.argsort(-squares, kind="stable")[:count]
        shares = np.copysign(squares / (squares.sum() or 1), chosen.parts[measure])
        draw_bars(axes, shares[columns], canvas.column_names(columns), to_one_side=True)
        value = chosen.distances[measure] / chosen.checked
        limit = chosen.limits[measure] / chosen.checked
        side = "over" if value > limit else "within"
        verdict = f"{side} its limit of {limit:.3g}" if np.isfinite(limit) else "with no limit"
        mean = "Mean " if chosen.checked > 1 else ""
        colour = VERMILION if value > limit else ink(1)
        axes.set_title(f"{mean}{title} = {value:.3g}, {verdict}", color=colour)
        axes.set_xlabel(f"Share of {title}")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if not canvas.plot_settings.title:
        size = f" ({counted(chosen.checked, 'row')})" if chosen.found > 1 else ""
        figure.suptitle(as_drawn(chosen.name, 60) + size)
    canvas.finish(figure, f"k = {model.k}, α = {alarms.alpha:g}. Purple: higher than the model expects; green: lower.")
    return figure
