"""The sums behind the contribution plot, over the rows that --row names."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.projection import Projected
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.points import with_exact_names
from pca_cli.results.plots.row_search import RowSearch
from pca_cli.settings.plots import PlotSettings
from pca_cli.tables.blocks import Block


class ChosenRows:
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


def chosen_rows(analysis: Analysis, plot_settings: PlotSettings, alarms: Alarms) -> ChosenRows:
    model = analysis.model
    label = with_exact_names(analysis, plot_settings).label
    search = RowSearch(analysis, label, plot_settings.row or "")
    readings = [ChosenRows(model.renames.level(label, name), len(model.columns)) for name in search.names]

    def add(block: Block, rows: Projected) -> None:
        limits = alarms.limits(block)
        for chosen, matches in zip(readings, search.among(block, search.labels_of_rows(block)), strict=True):
            chosen.add(rows, limits, matches)

    analysis.visit(search.columns, add)
    return readings[search.reading()]
