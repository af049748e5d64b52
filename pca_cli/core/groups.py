"""The groups that --clusters and --quantiles make from the scores, in the form that a model stores."""

import numpy as np

from pca_cli.core.arrays import PIECE_CELLS, Indices, Matrix, Vector
from pca_cli.values import Value

GROUP_NAMES = ("cluster", "quantile")
NO_GROUP = 0  # the group number of a row that has no scores


class ScoreGroups(Value):
    """What is needed to assign any row to a group. Groups are numbered from 1 along the first component."""

    centres: Matrix | None = None  # a row of k scores for each cluster
    cuts: Vector | None = None  # the boundaries between the quantile groups, on the first component

    @property
    def names(self) -> list[str]:
        """The names of the groupings that are defined."""
        groupings = zip(GROUP_NAMES, (self.centres, self.cuts), strict=True)
        return [name for name, definition in groupings if definition is not None]

    def numbers(self, scores: Matrix) -> list[Indices]:
        """Return the group numbers (n) of the rows with these `scores` (n × k), in one array for each of `names`."""
        groupings = []
        if self.centres is not None:
            groupings.append(_nearest_centres(self.centres, scores))
        if self.cuts is not None:
            groupings.append(np.searchsorted(self.cuts, scores[:, 0]))
        return [np.where(np.isnan(scores[:, 0]), NO_GROUP, positions + 1) for positions in groupings]


def _nearest_centres(centres: Matrix, scores: Matrix) -> Indices:
    """Return the index of each row's nearest centre. Distances are computed in pieces, to bound the memory."""
    squared_norms = np.square(centres).sum(axis=1)
    pieces = np.array_split(scores, len(scores) * len(centres) // PIECE_CELLS + 1)
    # ‖x − c‖² = ‖x‖² + ‖c‖² − 2x·c, and the first term is the same for every centre c.
    return np.concatenate([(squared_norms - 2 * piece @ centres.T).argmin(axis=1) for piece in pieces])
