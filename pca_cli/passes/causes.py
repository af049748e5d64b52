"""The contributions of the columns to an alarm."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix
from pca_cli.core.monitoring.distances import watched_constants
from pca_cli.core.projection import Projected
from pca_cli.values import Value, astuple


class Causes(Value):
    """For each flagged row, the columns' contributions to T² or Q, whichever is further over its limit."""

    rows: Indices  # the positions of the flagged rows in their block
    is_t2: Mask  # False where Q is further over its limit
    has_moved: Mask  # True if a column that was constant in the fit has changed; only such columns then contribute
    parts: Matrix  # the signed contributions, positive where the cell is higher than the model expects

    @classmethod
    def of(cls, projected: Projected, excess: Matrix) -> "Causes":
        """Find the causes in a block. `excess` (n × 2) has each row's T² and Q as multiples of their limits."""
        rows = np.flatnonzero(excess.max(axis=1) > 1)
        distances = projected.distances.take(rows)
        is_t2 = excess[rows].argmax(axis=1) == 0
        parts = np.where(is_t2[:, None], distances.t2_contributions(projected.fit), distances.residuals)
        has_moved = distances.moved.any(axis=1)
        if has_moved.any():
            constants = watched_constants(projected.fit)
            moves = np.where(distances.moved, np.sign(projected.centred_unfilled[np.ix_(rows, constants)]), 0)
            parts[has_moved] = 0
            parts[np.ix_(has_moved, constants)] = moves[has_moved]
        return cls(rows, is_t2, np.asarray(has_moved), parts)

    def take(self, chosen: Indices) -> "Causes":
        return Causes(*(part[chosen] for part in astuple(self)))

    @property
    def main_columns(self) -> Indices:
        """The position of the column that contributes most to each flagged row."""
        return np.asarray(np.abs(self.parts).argmax(axis=1))

    @property
    def shares(self) -> Matrix:
        """Each column's share of the sum of a row's squared contributions."""
        return np.asarray(self.parts**2 / np.square(self.parts).sum(axis=1, keepdims=True))

    def texts(self, columns: Sequence[str], count: int) -> list[str]:
        """Return a text for each flagged row that names its `count` largest contributors, with their shares."""
        shares = self.shares
        orders = np.argsort(-shares, kind="stable")[:, :count].tolist()
        texts = []
        for row, order, has_moved in zip(shares, orders, self.has_moved, strict=True):
            if has_moved:
                texts.append("; ".join(f"{columns[j]} (constant in the fit)" for j in order if row[j]))
            else:
                texts.append("; ".join(f"{columns[j]} {row[j]:.0%}" for j in order))
        return texts
