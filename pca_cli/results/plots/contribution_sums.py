"""The sums that the contribution plot shows, taken over the rows that --row names."""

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


class ContributionSums:
    """Sums over the rows that --row names. In each array, index 0 is for T² and index 1 is for Q."""

    def __init__(self, name: str, n_columns: int) -> None:
        self.name = name
        self.found = 0  # the number of rows that match
        self.scored = 0  # the number of those that have scores; the sums are over these
        self.distances: Vector = np.zeros(2)
        self.limits: Vector = np.zeros(2)
        self.parts: Matrix = np.zeros((2, n_columns))  # each column's signed contribution
        self.squares: Matrix = np.zeros((2, n_columns))  # each column's squared contribution

    def add(self, rows: Projected, limits: Matrix, positions: Sequence[int]) -> None:
        """Add the rows of a block that lie at `positions`. `limits` holds the T² and Q limits of each row."""
        if not positions:
            return
        scored = np.array(positions)[~np.isnan(rows.distances.q[positions])]
        distances = rows.distances.take(scored)
        parts = np.stack([distances.t2_contributions(rows.fit), distances.residuals])
        self.found += len(positions)
        self.scored += len(scored)
        self.distances += distances.t2_and_q.sum(axis=0)
        self.limits += limits[scored].sum(axis=0)
        self.parts += parts.sum(axis=1)
        self.squares += np.square(parts).sum(axis=1)


def sum_contributions(analysis: Analysis, plot_settings: PlotSettings, alarms: Alarms) -> ContributionSums:
    """Read the table once, and return the sums over the rows that --row names."""
    model = analysis.model
    label = with_exact_names(analysis, plot_settings).label
    search = RowSearch(analysis, label, plot_settings.row or "")
    # Which interpretation of --row applies is known only after the pass, so sums are kept for each.
    candidates = [ContributionSums(model.renames.level(label, name), len(model.columns)) for name in search.names]

    def add(block: Block, rows: Projected) -> None:
        limits = alarms.limits(block)
        for sums, matches in zip(candidates, search.find_matches(block, search.labels_of_rows(block)), strict=True):
            sums.add(rows, limits, matches)

    analysis.visit(search.columns, add)
    return candidates[search.interpretation()]
