"""A direct eigendecomposition of the scatter matrix, which replaces the ascent when very many components are wanted."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from pca_cli.core.arrays import EPSILON, Matrix, Vector, at_right_angles, dot_each
from pca_cli.core.summary.dense import ScatterRoot
from pca_cli.running.machine import require_memory
from pca_cli.wording import option

MANY_COMPONENTS = 48
_MOST_NEWTON_STEPS = 4
_LONGEST_CORRECTION = 0.01  # Newton's method holds only for short steps
_FORTH = "T"  # into the new axes, as LAPACK names it
_BACK = "N"


def suits_eigendecomposition(components: int, covariance: ScatterRoot) -> bool:
    """Whether so many are wanted that an eigendecomposition is quicker than the ascent."""
    return components > MANY_COMPONENTS and 24 * components >= len(covariance.mean) and not covariance.is_wide


class Eigendecomposition:
    """LAPACK's three stages for a symmetric eigenproblem.

    Axes are found in which XᵀX is tridiagonal, the problem is solved there, and its directions are turned back.
    `eigh` would turn all of them back, on one thread, which is a third of its time.
    """

    def __init__(self, covariance: ScatterRoot) -> None:
        d = len(covariance.mean)
        require_memory(
            8 * 7 * d**2,
            f"Finding so many components of {d:,} columns",
            f"Lower {option('k')} or {option('variance')}.",
        )
        from scipy.linalg import eigh_tridiagonal, get_lapack_funcs

        scatter = covariance.cross_products.T  # the same matrix, in LAPACK's order
        tridiagonalise, self._turn = get_lapack_funcs(("sytrd", "ormqr"), [scatter])
        self._work_space = 128 * d
        self._covariance = covariance
        with threadpool_limits(1):  # SciPy has a BLAS of its own
            axes, diagonal, beside, self._factors, _ = tridiagonalise(scatter, lower=True, lwork=self._work_space)
            squares, directions = eigh_tridiagonal(diagonal, beside, lapack_driver="stevd")
        # The first axis stays as it is. SciPy copies a slice for each call, so threads do not share LAPACK's scratch.
        self._reflections = axes[1:, :-1]
        self._in_new_axes = np.asfortranarray(directions[:, ::-1])
        self.squares: Vector = squares[::-1]  # of the scores along each direction, the largest first

    def directions(self, start: int, stop: int) -> Matrix:
        return self._turned_back(self._in_new_axes[:, start:stop])

    def refined_directions(self, start: int, stop: int) -> Matrix:
        """Return the same directions after Newton's method has refined them.

        The decomposition rounds by a share of the largest variance, which is too much for a small one.
        Products with X itself round far less, so they show what is left to correct.
        """
        directions = self.directions(start, stop)
        for _ in range(_MOST_NEWTON_STEPS):
            step = self._newton_step(directions, self.squares[start:stop])
            directions = at_right_angles(directions + self._turned_back(self._in_new_axes @ step))
            if np.square(step).max() < 100 * EPSILON:  # the error that is left is about the square of the step
                break
        return directions

    def _newton_step(self, directions: Matrix, eigenvalues: Vector) -> Matrix:
        """Return how far to move each of m directions along each of the d eigenvectors (d × m)."""
        products = self._covariance.times(directions) * self._covariance.divisor
        residuals = products - directions * dot_each(directions, products)
        along = self.scores(residuals.T).T
        separations = eigenvalues - self.squares[:, None]
        # Between tied components the step would be long, and a mixture of them is as good as either.
        is_apart = np.abs(along) < _LONGEST_CORRECTION * np.abs(separations)
        return np.asarray(np.divide(along, separations, out=np.zeros_like(along), where=is_apart))

    def scores(self, rows: Matrix) -> Matrix:
        """Along every direction. A few rows are turned more quickly than all the directions."""
        with threadpool_limits(1):
            return np.asarray(self._turned(_FORTH, rows.T).T @ self._in_new_axes)

    def _turned_back(self, vectors: Matrix) -> Matrix:
        halves = np.array_split(vectors, 2, axis=1)
        with threadpool_limits(1):
            return np.hstack(list(self._covariance.mapper(partial(self._turned, _BACK), halves)))

    def _turned(self, way: str, vectors: Matrix) -> Matrix:
        turned = np.array(vectors, order="F")
        if turned.size:
            turned[1:] = self._turn("L", way, self._reflections, self._factors, vectors[1:], self._work_space)[0]
        return turned
