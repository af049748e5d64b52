"""All that the page needs of the rows, from one pass."""

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.projection import Projected
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.results.causes import Causes
from pca_cli.results.plots.points import Gatherer, Points
from pca_cli.results.supplementary import Relating, Relation
from pca_cli.settings.picture import Picture
from pca_cli.tables.blocks import Block
from pca_cli.values import Value

MOST_AXES = 6  # components that the scores can be switched to
WORST = 25
MOST_COLUMNS = 30  # beside the analysed ones, that could colour the scores


class Outlier(Value):
    excess: float
    number: int
    t2: float
    q: float
    causes: str


class Findings(Value):
    points: Points  # on the first `axes` components, and then T² and Q
    axes: int
    alarms: Alarms
    flagged: int
    worst: list[Outlier]
    relations: list[Relation]

    @classmethod
    def of(cls, analysis: Analysis, picture: Picture, fewest_axes: int) -> "Findings":
        model = analysis.model
        alarms = Alarms.of(analysis, picture.alpha)
        relating = Relating(analysis)
        axes = min(model.k, max(MOST_AXES, fewest_axes))
        spread = model.view.score_deviations[: min(axes, MOST_AXES)]
        gatherer = Gatherer(analysis, picture, spread, analysis.carried[:MOST_COLUMNS])
        worst = list[Outlier]()
        flagged = 0

        def work(block: Block, rows: Projected) -> tuple[Block, Projected, Matrix, Matrix]:
            return (
                block,
                rows,
                np.column_stack([rows.scores[:, :axes], rows.distances.both]),
                alarms.excess(block, rows),
            )

        def add(block: Block, rows: Projected, xy: Matrix, excess: Matrix) -> None:
            nonlocal flagged, worst
            highest = np.nan_to_num(excess.max(axis=1))
            found = Causes.of(rows, excess)
            over = len(found.rows)
            for i, text in zip(found.rows.tolist(), found.texts(model.columns, 3), strict=True):
                worst.append(Outlier(highest[i], gatherer.seen + i + 1, xy[i, -2], xy[i, -1], text))
            worst = sorted(worst, key=lambda one: -one.excess)[:WORST]
            flagged = flagged + over
            gatherer.add(block, xy, highest)
            relating.add(block, rows.scores)

        analysis.visit([*gatherer.text, *analysis.carried], add, work)
        return cls(gatherer.points(), axes, alarms, flagged, worst, relating.found())

    def strongest_relations(self) -> list[tuple[Relation, int, float]]:
        """Each with the component that it goes with most, and the share of that one's variance, largest first."""
        shares = [(one, one.strengths**2 if one.measure == "r" else one.strengths) for one in self.relations]
        found = [(one, int(share.argmax()), float(share.max())) for one, share in shares]
        return sorted(found, key=lambda one: -one[2])
