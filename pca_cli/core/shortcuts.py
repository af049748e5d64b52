"""Quicker ways to the top for wide data and for many components. What they find must still pass the gradient test."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from pca_cli.core.arrays import Matrix, Vector, direction, project_off
from pca_cli.core.covariance import Covariance

MANY = 48  # components, which is more than one block of the ascent holds
Climb = Iterator[tuple[Vector, int]]  # directions, each with the steps that it took


def are_many(components: int, columns: int) -> bool:
    """So that one step in the whole space is quicker than a climb."""
    return components > MANY and 24 * components >= columns


class Shortcuts:
    def __init__(self, covariance: Covariance, climb: Callable[[Covariance], Climb]) -> None:
        self._covariance = covariance
        # For wide X, the components of Xᵀ are those of a small matrix, and Xᵀ turns them into ours.
        self._in_rows = climb(covariance.transposed) if covariance.is_wide else None
        self._best: Matrix | None = None

    def candidates(self, found: Matrix, needed: int, share: float | None) -> tuple[Matrix, int] | None:
        """Directions for the components after those `found`, and the steps that they took."""
        covariance, done = self._covariance, found.shape[1]
        if self._in_rows is not None:
            if not (climbed := list(islice(self._in_rows, needed))):
                return None
            directions, steps = zip(*climbed, strict=True)
            return direction(project_off(covariance.rows_times(np.transpose(directions)), found)), max(steps)
        if self._best is None and not are_many(needed, len(covariance.mean)):
            return None
        if self._best is None:  # the span of so many directions and their gradients is all of the space
            variances, self._best = (values[..., ::-1] for values in np.linalg.eigh(covariance.cross_products))
            if share is not None:
                needed = int(np.searchsorted(variances.cumsum(), share * variances.sum())) + 1 - done
        return np.ascontiguousarray(self._best[:, done : done + max(needed, 1)]), 1
