"""Fast paths for wide data and for very many components. Their results must still pass the gradient test."""

from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from pca_cli.core.arrays import EPSILON, Matrix, Vector, project_off, seeded_generator, unit_columns
from pca_cli.core.solver.eigendecomposition import MANY_COMPONENTS, Eigendecomposition, suits_eigendecomposition
from pca_cli.core.summary.covariance import Covariance
from pca_cli.core.summary.dense import ScatterRoot

SKETCH_DIRECTIONS = 24  # random directions that capture the strong components
PROBE_DIRECTIONS = 4  # random directions that estimate the Frobenius norm of the remainder
SKETCH_STREAM = 3  # keeps these draws apart from other uses of the seed
MAX_UNSKETCHED_COLUMNS = 4 * MANY_COMPONENTS  # no estimate is made for so few columns

DirectionsWithSteps = Iterator[tuple[Vector, int]]  # each direction with its number of gradient steps


class Candidates(NamedTuple):
    """Directions from a fast path that have not yet passed the gradient test."""

    directions: Matrix  # d × b
    steps: int  # 0 if an eigendecomposition found the directions


def min_components_for_share(share: float, covariance: Covariance, seed: int) -> int:
    """Estimate a lower bound on the number of components that explain this `share` of the variance.

    A random sketch captures the strong components. Any m further components hold at most √m times the Frobenius norm
    of the remainder. The result is 0 for narrow or wide data, where the solver has no use for a bound.
    """
    d = covariance.n_columns
    if d <= MAX_UNSKETCHED_COLUMNS or (covariance.root is not None and covariance.root.is_wide):
        return 0
    trace = covariance.variances.sum()
    noise = seeded_generator(seed, SKETCH_STREAM).standard_normal((d, SKETCH_DIRECTIONS + PROBE_DIRECTIONS))
    sketch, probes = np.hsplit(noise, [SKETCH_DIRECTIONS])
    strong = np.asarray(np.linalg.qr(covariance.times(sketch) / trace)[0])
    products = covariance.times(np.hstack([strong, project_off(probes, strong)])) / trace
    strong_products, probe_products = np.hsplit(products, [SKETCH_DIRECTIONS])
    still_needed = max(share - np.vdot(strong, strong_products), 0)
    squared_norm = np.square(project_off(probe_products, strong)).sum() / PROBE_DIRECTIONS
    return int(min(still_needed**2 / (squared_norm + EPSILON), d))


class FastPaths:
    """A source of candidate components: the transposed problem if the data is wide, or else an eigendecomposition."""

    def __init__(self, covariance: ScatterRoot, solve: Callable[[ScatterRoot], DirectionsWithSteps]) -> None:
        self._covariance = covariance
        # If X is wide, the eigenvectors u of the small matrix XXᵀ are quick to find, and the components are Xᵀu.
        self._transposed_solver = solve(covariance.transposed) if covariance.is_wide else None
        self._transposed_found: list[tuple[Vector, int]] = []
        self._eigendecomposition: Eigendecomposition | None = None
        self._n_offered = 0  # how many of its eigenvectors have been offered as candidates

    @property
    def is_wide(self) -> bool:
        return self._covariance.is_wide

    def candidates(self, found: Matrix, needed: int, share: float | None) -> Candidates | None:
        """Return candidates for the components that follow those already `found` (d × k), or None if there are none.

        The gradient test passes at every component, so it cannot detect that one was skipped. A candidate that failed
        the test is therefore offered again before any later one.
        """
        if self._transposed_solver is not None:
            return self._from_transposed(self._transposed_solver, found, needed)
        return self._from_eigendecomposition(found, needed, share)

    def _from_transposed(self, solutions: DirectionsWithSteps, found: Matrix, needed: int) -> Candidates | None:
        n_found = found.shape[1]
        self._transposed_found += islice(solutions, max(n_found + needed - len(self._transposed_found), 0))
        batch = self._transposed_found[n_found : n_found + needed]
        if not batch:
            return None
        # A batch of candidates has one count of steps, so it must not mix the ascent with the eigendecomposition.
        is_decomposed = batch[0][1] == 0
        batch = list(takewhile(lambda pair: (pair[1] == 0) == is_decomposed, batch))
        directions, steps = zip(*batch, strict=True)
        components = self._covariance.transposed_times(np.transpose(directions))
        return Candidates(unit_columns(project_off(components, found)), max(steps))

    def _from_eigendecomposition(self, found: Matrix, needed: int, share: float | None) -> Candidates | None:
        n_found = found.shape[1]
        if self._eigendecomposition is None:
            if not suits_eigendecomposition(needed, self._covariance):
                return None
            self._eigendecomposition = Eigendecomposition(self._covariance)
            if share is not None:
                squares = self._eigendecomposition.squares
                needed = int(np.searchsorted(squares.cumsum(), share * squares.sum())) + 1 - n_found
        stop = n_found + max(needed, 1)
        has_failed = n_found < self._n_offered  # a candidate is asked for again only if it failed the test
        self._n_offered = stop
        if has_failed:
            refined = self._eigendecomposition.refined_directions(n_found, stop)
            return Candidates(unit_columns(project_off(refined, found)), steps=0)
        return Candidates(self._eigendecomposition.directions(n_found, stop), steps=0)
