"""The contribution plot, which shows how much each column adds to the T² and Q of a row or a range of rows."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.alarm_plots import alarms_to_draw
from pca_cli.results.plots.canvas import VERMILION, Canvas, drawn_name
from pca_cli.results.plots.column_plots import draw_bars
from pca_cli.results.plots.contribution_sums import sum_contributions
from pca_cli.results.plots.style import ink
from pca_cli.wording import counted, option, quoted

DEFAULT_BARS = 12


def causes(analysis: Analysis, canvas: Canvas, pcs: Sequence[int]) -> Figure:
    """Plot the columns with the largest shares of T² and of Q, for the rows that --row names."""
    model = analysis.model
    alarms = alarms_to_draw(analysis, canvas)
    sums = sum_contributions(analysis, canvas.plot_settings, alarms)
    if not sums.scored:
        raise PcaError(
            f"The row {quoted(sums.name)} has missing values, so it has no score. "
            f"To impute them, give {option('missing', 'mean')}."
        )
    titles = ["T²", "Q"] if sums.distances[1] else ["T²"]
    count = min(canvas.plot_settings.n or DEFAULT_BARS, len(model.columns))
    figure = canvas.figure(1 + 3.4 * len(titles), 1.7 + 0.24 * max(count, 5))
    panels = figure.subplots(1, len(titles), squeeze=False)[0]
    for measure, (axes, title) in enumerate(zip(panels, titles, strict=True)):
        squares = sums.squares[measure]
        columns = np.argsort(-squares, kind="stable")[:count]
        shares = np.copysign(squares / (squares.sum() or 1), sums.parts[measure])
        draw_bars(axes, shares[columns], canvas.column_names(columns), as_magnitudes=True)
        value = sums.distances[measure] / sums.scored
        limit = sums.limits[measure] / sums.scored
        side = "over" if value > limit else "within"
        verdict = f"{side} its limit of {limit:.3g}" if np.isfinite(limit) else "with no limit"
        mean = "Mean " if sums.scored > 1 else ""
        colour = VERMILION if value > limit else ink(1)
        axes.set_title(f"{mean}{title} = {value:.3g}, {verdict}", color=colour)
        axes.set_xlabel(f"Share of {title}")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if not canvas.plot_settings.title:
        size = f" ({counted(sums.scored, 'row')})" if sums.found > 1 else ""
        figure.suptitle(drawn_name(sums.name, 60) + size)
    note = f"k = {model.k}, α = {alarms.alpha:g}. Purple: higher than the model expects; green: lower."
    canvas.finish(figure, note, rows=sums.scored)
    return figure
