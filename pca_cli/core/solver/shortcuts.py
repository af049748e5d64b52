"""Quicker ways to the top for wide data and for many components. What they find must still pass the gradient test."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from pca_cli.core.arrays import EPSILON, Matrix, Vector, direction, generator, project_off
from pca_cli.core.summary.covariance import Covariance
from pca_cli.running.machine import require_memory

MANY = 48  # components, which is more than one block of the ascent holds
SKETCH = 24
PROBES = 4  # random directions
Climb = Iterator[tuple[Vector, int]]  # directions, each with the steps that it took


def are_many(components: int, covariance: Covariance) -> bool:
    """So that one step in the whole space is quicker than a climb."""
    return components > MANY and 24 * components >= len(covariance.mean) and not covariance.is_wide


def best_in_whole_space(covariance: Covariance) -> tuple[Vector, Matrix]:
    """The step problem, where the span is all of the space: sums of squares and directions, the best first."""
    d = len(covariance.mean)
    # Five matrices, and as many for the refit that runs beside it.
    require_memory(8 * 10 * d**2, f"Finding so many components of {d:,} columns", "Lower -k or --variance.")
    squares, directions = np.linalg.eigh(-covariance.cross_products)  # so that they need no reversing
    return -squares, directions


def fewest_for(share: float, covariance: Covariance, seed: int) -> int:
    """About the least number of components that could reach this share; 0 where it matters little.

    A sketch takes in the strong ones. Of the rest, m can hold no more than √m times its Frobenius norm.
    """
    d = len(covariance.mean)
    if d <= 4 * MANY or covariance.is_wide:
        return 0
    trace = covariance.variances.sum()
    noise = generator(seed, 3).standard_normal((d, SKETCH + PROBES))
    strong = np.asarray(np.linalg.qr(covariance.times(noise[:, :SKETCH]) / trace)[0])
    products = covariance.times(np.hstack([strong, project_off(noise[:, SKETCH:], strong)])) / trace
    missing = max(share - np.vdot(strong, products[:, :SKETCH]), 0)
    squared_norm = np.square(project_off(products[:, SKETCH:], strong)).sum() / PROBES
    return int(min(missing**2 / (squared_norm + EPSILON), d))


class Shortcuts:
    def __init__(self, covariance: Covariance, climb: Callable[[Covariance], Climb]) -> None:
        self._covariance = covariance
        # For wide X, the components of Xᵀ are those of a small matrix, and Xᵀ turns them into ours.
        self._in_rows = climb(covariance.transposed) if covariance.is_wide else None
        self._climbed: list[tuple[Vector, int]] = []
        self._best: Matrix | None = None

    def candidates(self, found: Matrix, needed: int, share: float | None) -> tuple[Matrix, int] | None:
        """Directions for the components after those `found`, and the steps that they took.

        The gradient is flat at every component, so the test cannot tell that one was passed over. One that
        failed it must come again here, or never be followed.
        """
        covariance = self._covariance
        done = found.shape[1]
        if self._in_rows is not None:
            self._climbed += islice(self._in_rows, max(done + needed - len(self._climbed), 0))
            climbed = self._climbed[done : done + needed]
            if not climbed:
                return None
            directions, steps = zip(*climbed, strict=True)
            return direction(project_off(covariance.rows_times(np.transpose(directions)), found)), max(steps)
        if self._best is None and not are_many(needed, covariance):
            return None
        if self._best is None:  # the span of so many directions and their gradients is all of the space
            variances, self._best = best_in_whole_space(covariance)
            if share is not None:
                needed = int(np.searchsorted(variances.cumsum(), share * variances.sum())) + 1 - done
        return np.asfortranarray(self._best[:, done : done + max(needed, 1)]), 1
