"""All that the page needs of the rows, from one pass."""

from itertools import islice

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.decomposition import signed
from pca_cli.core.projection import Projected
from pca_cli.core.solver.components import find_components
from pca_cli.core.statistics.association import p_value
from pca_cli.passes.preprocessing import Facts
from pca_cli.passes.verdicts import Row
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.points import Gatherer, PointRows, Points
from pca_cli.results.report.chance import DominantRow, above_chance, independent_rows
from pca_cli.results.report.file_names import with_short_sources
from pca_cli.results.report.flagged import Flagged
from pca_cli.results.supplementary import Relating, Test, tests_of
from pca_cli.settings.fitting import Solver
from pca_cli.settings.plots import PlotSettings
from pca_cli.tables.blocks import Block
from pca_cli.values import Value, replace

MOST_AXES = 50  # components that the scores can be switched to
SPARE_AXES = 2  # beyond the kept ones
MOST_FINDABLE = 150_000  # rows
MOST_COLUMNS = 30  # beside the analysed ones, that could colour the scores
SIGNIFICANT = 0.05
BEYOND_DOUBT = 0.001  # an adjusted p
LEADING_SHARE = 0.1  # of a component's variance, for a link to be in the opening
LEADING_TREND = 0.5  # the same for a trend, which has no test; drifting noise often reaches a smaller share
MOST_LEADING_LINKS = 3


class Axis(Value):
    name: str
    share: float
    deviation: float
    is_kept: bool = True


class Findings(Value):
    points: Points  # on the axes, and then T² and Q
    axes: list[Axis]
    all_rows: PointRows | None  # as in `points`, but not thinned; None if they are too many to find
    flagged: Flagged
    tests: list[Test]
    facts: Facts
    group_columns: list[str]  # of --clusters and --quantiles
    skipped: list[str]  # the other columns that are ids or hold one value
    above_chance: int | None  # how many of the kept components parallel analysis supports; None if it cannot tell
    independent_rows: float | None  # what that test took the rows to amount to, if they are autocorrelated
    dominant_row: tuple[Row, float] | None  # that makes most of the first component, with its share

    @classmethod
    def of(cls, analysis: Analysis, plot_settings: PlotSettings, fewest_axes: int) -> "Findings":
        kept = min(analysis.model.k, max(MOST_AXES, fewest_axes))
        axes, spare_weights = _axes(analysis, kept)
        alarms = Alarms.of(analysis, plot_settings.alpha)
        relating = Relating(analysis)
        spread = np.array([axis.deviation for axis in axes[: min(kept, 6)]])
        groups = [name for name in analysis.group_columns.values() if name in analysis.other_columns]
        gatherer = Gatherer(analysis, plot_settings, spread, [*groups, *analysis.other_columns[:MOST_COLUMNS]])
        flagged = Flagged(analysis, alarms, gatherer.plot_settings)
        dominant = DominantRow(analysis, gatherer.plot_settings)
        label = [] if gatherer.plot_settings.label is None else [gatherer.text.index(gatherer.plot_settings.label)]
        held: list[PointRows] = []
        count = 0
        shorten_sources = with_short_sources(analysis)

        def work(block: Block, rows: Projected) -> tuple[Block, Projected, Matrix, Matrix]:
            distances = np.nan_to_num(rows.distances.both)  # a row can have scores though it cannot be checked
            xy = np.column_stack([rows.scores[:, :kept], rows.centred @ spare_weights, distances])
            return shorten_sources(block), rows, xy, alarms.excess(block, rows)

        def add(block: Block, rows: Projected, xy: Matrix, excess: Matrix) -> None:
            nonlocal count
            placed = gatherer.add(block, xy, excess.max(axis=1))
            flagged.add(block, rows, excess)
            relating.add(block, rows.scores)
            if not analysis.has_new_rows:
                dominant.add(block, rows.scores)
            count += len(placed.xy)
            held.append(placed)
            if count > MOST_FINDABLE:
                held.clear()

        facts = analysis.visit([*gatherer.text, *relating.names], add, work)
        points = gatherer.points()
        all_rows = PointRows.joined(held) if held else None
        if all_rows:
            points = replace(points, names=gatherer.names(all_rows.cells[:, label].ravel().tolist()))
        tests = tests_of(analysis.model, relating.found())
        independent = independent_rows(analysis)
        evidence = (above_chance(analysis, independent), independent, dominant.found())
        return cls(points, axes, all_rows, flagged, tests, facts, groups, relating.skipped, *evidence)

    @property
    def untested_names(self) -> list[str]:
        """The skipped columns as the page names them, without the one that labels the rows."""
        return [self.points.renames.column(name) for name in self.skipped if name != self.points.plot_settings.label]

    @property
    def strongest_tests(self) -> list[Test]:
        """For each column, its pairing with the component that it goes with most surely."""
        best: dict[str, Test] = {}
        for test in sorted(self.tests, key=lambda test: (test.p or 0, -test.share)):
            best.setdefault(test.relation.column, test)
        return list(best.values())

    @property
    def links(self) -> list[Test]:
        """The pairings that are worth stating, by how much of the whole variance they account for."""
        protected = [test for test in self.strongest_tests if test.untested == "protected"]
        found = [*protected, *filter(_is_clear, self.tests)]
        on_the_axes = [test for test in found if test.component < len(self.axes)]
        return sorted(on_the_axes, key=lambda test: -test.share * self.axes[test.component].share)

    @property
    def leading_links(self) -> list[Test]:
        """The links for the opening, with one at most for each column.

        One test in twenty finds a link by chance. So a link must be beyond doubt if it follows another, or if its
        component does not beat chance.
        """
        best: dict[str, Test] = {}
        for test in self.links:
            may_be_noise = self.above_chance is not None and test.component >= self.above_chance
            is_doubtful = test.p_holm is not None and test.p_holm >= BEYOND_DOUBT
            least_share = LEADING_TREND if test.untested == "time" else LEADING_SHARE
            if test.share >= least_share and not (is_doubtful and (best or may_be_noise)):
                best.setdefault(test.relation.column, test)
        return list(best.values())[:MOST_LEADING_LINKS]


def _is_clear(test: Test) -> bool:
    """A trend gets no p value. It is stated only if rows in a random order would rarely show one as strong."""
    if test.untested == "time":
        relation = test.relation
        return p_value(test.share, 1, relation.effective_rows) * len(relation.strengths) < SIGNIFICANT
    return test.p_holm is not None and test.p_holm < SIGNIFICANT


def _axes(analysis: Analysis, kept: int) -> tuple[list[Axis], Matrix]:
    """The kept components, and the next ones if a fresh fit can go on to find them, with the weights of those."""
    model = analysis.model
    fit = model.decomposition
    view = model.view
    axes = list(map(Axis, view.names[:kept], view.shares.tolist(), view.score_deviations.tolist()))
    weights: list[Vector] = []
    if analysis.covariance is not None and fit.residual_variance and kept == fit.k:
        wanted = min(fit.k + SPARE_AXES, fit.most_components)
        found = find_components(analysis.covariance, Solver(tol=1e-7, seed=model.provenance.solver.seed), wanted)
        for number, component in enumerate(islice(found, fit.k, wanted), fit.k + 1):
            share = component.variance / fit.total_variance
            axes.append(Axis(f"PC{number}", share, component.variance**0.5, is_kept=False))
            weights.append(signed(component.weights, model.preparation.columns))
    return axes, np.array(weights).reshape(len(weights), len(fit.mean)).T
