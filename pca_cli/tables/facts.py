"""What the pass finds out about a table, beside the result that it was run for."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Indices
from pca_cli.tables.cells.units import Units
from pca_cli.tables.doubts.nines import Extremes
from pca_cli.tables.reshaping.joining import Matches
from pca_cli.tables.roles.kinds import Profile
from pca_cli.tables.screening import Screened
from pca_cli.values import Sum
from pca_cli.wording import listed


class Facts(Sum):
    """Of one block at first."""

    rows: int
    dropped: int
    gaps: Indices  # in each column that is read
    unseen: Counter[str]  # some levels of categories that a model does not know
    profiles: dict[str, Profile]
    fractions: int  # among the first cells of each block
    screened: Screened
    extremes: Extremes
    units: Units
    matches: Matches

    def gappiest(self, columns: Sequence[str]) -> str:
        worst = np.argsort(-self.gaps, kind="stable")[: np.count_nonzero(self.gaps)]
        return listed((f"{columns[j]} ({self.gaps[j]:,})" for j in worst), most=5)
