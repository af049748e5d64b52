"""Quicker ways to the top for wide data and for many components. What they find must still pass the gradient test."""

from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from pca_cli.core.arrays import EPSILON, Matrix, Vector, direction, generator, project_off
from pca_cli.core.solver.eigendecomposition import MANY_COMPONENTS, Eigendecomposition, suits_eigendecomposition
from pca_cli.core.summary.covariance import Covariance
from pca_cli.core.summary.dense import ScatterRoot

SKETCH_DIRECTIONS = 24
PROBE_DIRECTIONS = 4

Climb = Iterator[tuple[Vector, int]]  # directions, each with the steps that it took


class Candidates(NamedTuple):
    directions: Matrix
    steps: int


def fewest_for(share: float, covariance: Covariance, seed: int) -> int:
    """Estimate a lower bound on the number of components that reach this share, or return 0 if none is needed.

    A random sketch captures the strong components. Any m others hold at most √m times the remainder's Frobenius norm.
    """
    d = len(covariance.mean)
    if d <= 4 * MANY_COMPONENTS or (covariance.root is not None and covariance.root.is_wide):
        return 0
    trace = covariance.variances.sum()
    noise = generator(seed, 3).standard_normal((d, SKETCH_DIRECTIONS + PROBE_DIRECTIONS))
    sketch, probes = np.hsplit(noise, [SKETCH_DIRECTIONS])
    strong = np.asarray(np.linalg.qr(covariance.times(sketch) / trace)[0])
    products = covariance.times(np.hstack([strong, project_off(probes, strong)])) / trace
    of_strong, of_probes = np.hsplit(products, [SKETCH_DIRECTIONS])
    still_needed = max(share - np.vdot(strong, of_strong), 0)
    squared_norm = np.square(project_off(of_probes, strong)).sum() / PROBE_DIRECTIONS
    return int(min(still_needed**2 / (squared_norm + EPSILON), d))


class Shortcuts:
    def __init__(self, covariance: ScatterRoot, climb: Callable[[ScatterRoot], Climb]) -> None:
        self._covariance = covariance
        # For wide X, the components of Xᵀ are those of a small matrix, and Xᵀ turns them into ours.
        self._transposed_climb = climb(covariance.transposed) if covariance.is_wide else None
        self._climbed: list[tuple[Vector, int]] = []
        self._eigendecomposition: Eigendecomposition | None = None
        self._offered = 0  # how many of its directions have been candidates

    @property
    def is_wide(self) -> bool:
        return self._covariance.is_wide

    def candidates(self, found: Matrix, needed: int, share: float | None) -> Candidates | None:
        """Directions for the components after those `found`.

        The gradient is flat at every component, so the gradient test cannot tell that one was skipped. A candidate
        that failed the test is therefore offered again before any later one.
        """
        if self._transposed_climb is not None:
            return self._from_transposed(self._transposed_climb, found, needed)
        return self._from_eigendecomposition(found, needed, share)

    def _from_transposed(self, climb: Climb, found: Matrix, needed: int) -> Candidates | None:
        done = found.shape[1]
        self._climbed += islice(climb, max(done + needed - len(self._climbed), 0))
        climbed = self._climbed[done : done + needed]
        if not climbed:
            return None
        # The candidates share one count of steps, so they end where the method changes.
        is_decomposed = climbed[0][1] == 0
        climbed = list(takewhile(lambda one: (one[1] == 0) == is_decomposed, climbed))
        directions, steps = zip(*climbed, strict=True)
        ours = self._covariance.transposed_times(np.transpose(directions))
        return Candidates(direction(project_off(ours, found)), max(steps))

    def _from_eigendecomposition(self, found: Matrix, needed: int, share: float | None) -> Candidates | None:
        done = found.shape[1]
        if self._eigendecomposition is None:
            if not suits_eigendecomposition(needed, self._covariance):
                return None
            self._eigendecomposition = Eigendecomposition(self._covariance)
            if share is not None:
                squares = self._eigendecomposition.squares
                needed = int(np.searchsorted(squares.cumsum(), share * squares.sum())) + 1 - done
        stop = done + max(needed, 1)
        has_failed = done < self._offered  # a candidate is asked for again only if it failed the test
        self._offered = stop
        if has_failed:
            refined = self._eigendecomposition.refined_directions(done, stop)
            return Candidates(direction(project_off(refined, found)), steps=0)
        return Candidates(self._eigendecomposition.directions(done, stop), steps=0)
