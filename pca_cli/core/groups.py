"""--clusters and --quantiles, as a model remembers them."""

import numpy as np

from pca_cli.core.arrays import PIECE_CELLS, Indices, Matrix, Vector
from pca_cli.values import Value

GROUP_NAMES = ("cluster", "quantile")
NO_GROUP = 0  # of a row with no scores


class ScoreGroups(Value):
    """The groups are numbered from 1 along the first component."""

    centres: Matrix | None = None  # of the clusters, in the scores
    cuts: Vector | None = None  # between the quantiles, on the first component

    @property
    def names(self) -> list[str]:
        return [name for name, known in zip(GROUP_NAMES, (self.centres, self.cuts), strict=True) if known is not None]

    def numbers(self, scores: Matrix) -> list[Indices]:
        """For each of the `names`, each row's group."""
        found = []
        if self.centres is not None:
            found.append(_nearest(self.centres, scores))
        if self.cuts is not None:
            found.append(np.searchsorted(self.cuts, scores[:, 0]))
        return [np.where(np.isnan(scores[:, 0]), NO_GROUP, positions + 1) for positions in found]


def _nearest(centres: Matrix, scores: Matrix) -> Indices:
    """The position of each row's nearest centre. The distances are taken a few rows at a time, to bound the memory."""
    squares = np.square(centres).sum(axis=1)
    pieces = np.array_split(scores, len(scores) * len(centres) // PIECE_CELLS + 1)
    return np.concatenate([(squares - 2 * piece @ centres.T).argmin(axis=1) for piece in pieces])
