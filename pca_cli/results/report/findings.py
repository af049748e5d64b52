"""Everything that the report needs to know about the rows, gathered in one pass."""

from itertools import islice

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.decomposition import with_standard_sign
from pca_cli.core.projection import Projected
from pca_cli.core.solver.components import find_components
from pca_cli.core.statistics.association import p_value
from pca_cli.passes.preprocessing import PassCounts
from pca_cli.passes.verdicts import Row
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.points import Gatherer, PointRows, Points
from pca_cli.results.report.chance import DominantRow, count_above_chance, independent_rows
from pca_cli.results.report.file_names import source_shortener
from pca_cli.results.report.flagged import FlaggedRows
from pca_cli.results.supplementary import AssociationTest, RelationAccumulator, association_tests
from pca_cli.settings.fitting import Solver
from pca_cli.settings.plots import PlotSettings
from pca_cli.tables.blocks import Block
from pca_cli.values import Value, replace

MAX_AXES = 50  # components in the menus of the score plot
N_EXTRA_AXES = 2  # components that the menus offer beyond the kept ones
EXTRA_AXIS_TOLERANCE = 1e-7  # of the solver; those extra components are only drawn
MAX_SPREAD_AXES = 6  # components whose standard deviations guide the thinning of the points
MAX_SEARCHABLE_ROWS = 150_000  # with more rows than this, a search covers only the drawn rows
MAX_OTHER_COLUMNS = 30  # other columns that are read as candidates for colouring the scores
SIGNIFICANCE_LEVEL = 0.05  # an adjusted p value below this makes a link
STRONG_EVIDENCE_P = 0.001  # an adjusted p value below this is strong evidence
MIN_LEADING_SHARE = 0.1  # a link in the opening must account for this share of its component's variance
MIN_LEADING_TREND_SHARE = 0.5  # a trend needs more, since it is not tested and drifting noise often reaches less
MAX_LEADING_LINKS = 3


class Axis(Value):
    """A component that the score plot can show, with its share of the variance and its standard deviation."""

    name: str
    share: float
    deviation: float
    is_kept: bool = True


class Findings(Value):
    """The evidence behind the sentences and plots of the report.

    A "link" is an association between a component and a column that was not analysed.
    """

    points: Points  # the drawn rows; their coordinates are the scores on `axes`, followed by T² and Q
    axes: list[Axis]
    all_rows: PointRows | None  # every row in the same form, or None if there are too many to search
    flagged: FlaggedRows
    tests: list[AssociationTest]
    pass_counts: PassCounts
    group_columns: list[str]  # the columns that --clusters and --quantiles add
    skipped: list[str]  # the other columns that are ids or hold one value
    above_chance: int | None  # how many of the kept components parallel analysis supports; None if it cannot tell
    independent_rows: float | None  # the effective number of rows in that test, if the rows are autocorrelated
    dominant_row: tuple[Row, float] | None  # a row with over half of the first component's variance, and its share

    @classmethod
    def of(cls, analysis: Analysis, plot_settings: PlotSettings, min_axes: int) -> "Findings":
        """Read the rows once and gather the findings. The plot gets at least `min_axes` of the model's components."""
        kept = min(analysis.model.k, max(MAX_AXES, min_axes))
        axes, extra_weights = _plot_axes(analysis, kept)
        alarms = Alarms.of(analysis, plot_settings.alpha)
        relating = RelationAccumulator(analysis)
        spread = np.array([axis.deviation for axis in axes[: min(kept, MAX_SPREAD_AXES)]])
        groups = [name for name in analysis.group_columns.values() if name in analysis.other_columns]
        gatherer = Gatherer(analysis, plot_settings, spread, [*groups, *analysis.other_columns[:MAX_OTHER_COLUMNS]])
        flagged = FlaggedRows(analysis, alarms, gatherer.plot_settings)
        dominant = DominantRow(analysis, gatherer.plot_settings)
        label_positions = (
            [] if gatherer.plot_settings.label is None else [gatherer.text.index(gatherer.plot_settings.label)]
        )
        held: list[PointRows] = []
        count = 0
        shorten_sources = source_shortener(analysis)

        def work(block: Block, rows: Projected) -> tuple[Block, Projected, Matrix, Matrix]:
            distances = np.nan_to_num(rows.distances.t2_and_q)  # a row can have scores though it cannot be checked
            xy = np.column_stack([rows.scores[:, :kept], rows.centred @ extra_weights, distances])
            return shorten_sources(block), rows, xy, alarms.excess(block, rows)

        def add(block: Block, rows: Projected, xy: Matrix, excess: Matrix) -> None:
            nonlocal count
            block_points = gatherer.add(block, xy, excess.max(axis=1))
            flagged.add(block, rows, excess)
            relating.add(block, rows.scores)
            if not analysis.has_new_rows:
                dominant.add(block, rows.scores)
            count += len(block_points.xy)
            held.append(block_points)
            if count > MAX_SEARCHABLE_ROWS:
                held.clear()

        pass_counts = analysis.visit([*gatherer.text, *relating.names], add, work)
        points = gatherer.points()
        all_rows = PointRows.joined(held) if held else None
        if all_rows:
            points = replace(points, names=gatherer.names(all_rows.cells[:, label_positions].ravel().tolist()))
        tests = association_tests(analysis.model, relating.found())
        independent = independent_rows(analysis)
        return cls(
            points=points,
            axes=axes,
            all_rows=all_rows,
            flagged=flagged,
            tests=tests,
            pass_counts=pass_counts,
            group_columns=groups,
            skipped=relating.skipped,
            above_chance=count_above_chance(analysis, independent),
            independent_rows=independent,
            dominant_row=dominant.result(),
        )

    @property
    def untested_names(self) -> list[str]:
        """The display names of the skipped columns, except the column that labels the rows."""
        return [self.points.renames.column(name) for name in self.skipped if name != self.points.plot_settings.label]

    @property
    def strongest_tests(self) -> list[AssociationTest]:
        """The most significant test of each column, with ties broken by the share of variance."""
        best: dict[str, AssociationTest] = {}
        for test in sorted(self.tests, key=lambda test: (test.p or 0, -test.share)):
            best.setdefault(test.relation.column, test)
        return list(best.values())

    @property
    def links(self) -> list[AssociationTest]:
        """The associations that are worth stating, ordered by their share of the total variance."""
        protected = [test for test in self.strongest_tests if test.untested == "protected"]
        candidates = [*protected, *filter(_is_significant, self.tests)]
        plottable = [test for test in candidates if test.component < len(self.axes)]
        return sorted(plottable, key=lambda test: -test.share * self.axes[test.component].share)

    @property
    def leading_links(self) -> list[AssociationTest]:
        """The links that open the report, with at most one for each column.

        One test in twenty finds a link by chance. A link therefore needs strong evidence if it follows another link,
        or if its component does not beat chance.
        """
        best: dict[str, AssociationTest] = {}
        for test in self.links:
            may_be_noise = self.above_chance is not None and test.component >= self.above_chance
            is_weak = test.p_holm is not None and test.p_holm >= STRONG_EVIDENCE_P
            min_share = MIN_LEADING_TREND_SHARE if test.untested == "time" else MIN_LEADING_SHARE
            if test.share >= min_share and not (is_weak and (best or may_be_noise)):
                best.setdefault(test.relation.column, test)
        return list(best.values())[:MAX_LEADING_LINKS]


def _is_significant(test: AssociationTest) -> bool:
    """Return True if the association is significant.

    A trend over time has no reported p value. It counts only if rows in a random order would rarely show a trend as
    strong.
    """
    if test.untested == "time":
        relation = test.relation
        return p_value(test.share, 1, relation.effective_rows) * len(relation.strengths) < SIGNIFICANCE_LEVEL
    return test.p_holm is not None and test.p_holm < SIGNIFICANCE_LEVEL


def _plot_axes(analysis: Analysis, kept: int) -> tuple[list[Axis], Matrix]:
    """Return the axes of the score plot, and the (d, extra) weights of those that are not in the model.

    The extra components need the covariance, so only a fresh fit has them.
    """
    model = analysis.model
    fit = model.decomposition
    view = model.view
    axes = list(map(Axis, view.names[:kept], view.shares.tolist(), view.score_deviations.tolist()))
    weights: list[Vector] = []
    if analysis.covariance is not None and fit.residual_variance and kept == fit.k:
        wanted = min(fit.k + N_EXTRA_AXES, fit.max_components)
        found = find_components(
            analysis.covariance, Solver(tol=EXTRA_AXIS_TOLERANCE, seed=model.provenance.solver.seed), wanted
        )
        for number, component in enumerate(islice(found, fit.k, wanted), fit.k + 1):
            share = component.variance / fit.total_variance
            axes.append(Axis(f"PC{number}", share, component.variance**0.5, is_kept=False))
            weights.append(with_standard_sign(component.weights, model.preparation.columns))
    return axes, np.array(weights).reshape(len(weights), len(model.columns)).T
