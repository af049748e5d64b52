"""A direct eigendecomposition of the scatter matrix, which replaces the ascent when very many components are wanted."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from pca_cli.core.arrays import EPSILON, Matrix, Vector, column_dots, orthonormalise_by_cholesky
from pca_cli.core.summary.dense import ScatterRoot
from pca_cli.running.machine import require_memory
from pca_cli.wording import option

# An eigendecomposition is quicker than the ascent for more than 48 components, if they are also at least d / 24.
MANY_COMPONENTS = 48
_MAX_COLUMNS_PER_COMPONENT = 24
_MATRICES_HELD = 7  # the memory that is needed, in d × d matrices
_WORK_SPACE_PER_COLUMN = 128  # floats of scratch space for LAPACK
_MAX_NEWTON_STEPS = 4
_MAX_CORRECTION = 0.01  # Newton's method is valid only for short steps
# LAPACK's codes for multiplying by Qᵀ and by Q.
_TO_TRIDIAGONAL = "T"
_FROM_TRIDIAGONAL = "N"


def suits_eigendecomposition(components: int, covariance: ScatterRoot) -> bool:
    """Return True if so many components are wanted that an eigendecomposition is quicker than the ascent."""
    is_many = components > MANY_COMPONENTS and _MAX_COLUMNS_PER_COMPONENT * components >= covariance.n_columns
    return is_many and not covariance.is_wide


class Eigendecomposition:
    """The eigenvalues and eigenvectors of XᵀX, by LAPACK's three stages for a symmetric matrix.

    Householder reflections Q make the matrix tridiagonal, the tridiagonal problem is solved, and its eigenvectors are
    transformed back by Q. Here only the eigenvectors that are asked for are transformed back. `eigh` would transform
    all of them, on one thread, which takes a third of its time.
    """

    def __init__(self, covariance: ScatterRoot) -> None:
        d = covariance.n_columns
        require_memory(
            8 * _MATRICES_HELD * d**2,
            f"Finding so many components of {d:,} columns",
            f"Lower {option('k')} or {option('variance')}.",
        )
        from scipy.linalg import eigh_tridiagonal, get_lapack_funcs

        scatter = covariance.cross_products.T  # the matrix is symmetric, so this only gives it Fortran order
        tridiagonalise, self._ormqr = get_lapack_funcs(("sytrd", "ormqr"), [scatter])
        self._work_space = _WORK_SPACE_PER_COLUMN * d
        self._covariance = covariance
        with threadpool_limits(1):  # SciPy has a BLAS of its own
            reflections, diagonal, off_diagonal, self._factors, _ = tridiagonalise(
                scatter, lower=True, lwork=self._work_space
            )
            squares, directions = eigh_tridiagonal(diagonal, off_diagonal, lapack_driver="stevd")
        # Q leaves the first coordinate unchanged. SciPy copies this slice for each call, so threads do not share
        # the memory that LAPACK writes to.
        self._reflections = reflections[1:, :-1]
        self._tridiagonal_vectors = np.asfortranarray(directions[:, ::-1])
        # The eigenvalues, largest first. Each is the sum of the squared scores along its direction.
        self.squares: Vector = squares[::-1]

    def directions(self, start: int, stop: int) -> Matrix:
        """Return the eigenvectors from `start` up to `stop`, as columns (d × m)."""
        return self._transform_back(self._tridiagonal_vectors[:, start:stop])

    def refined_directions(self, start: int, stop: int) -> Matrix:
        """Return the eigenvectors from `start` up to `stop` (d × m), refined by Newton's method.

        The rounding error of the decomposition is proportional to the largest variance, which is too much for a small
        component. Products with X itself are far more accurate, so they show what remains to be corrected.
        """
        directions = self.directions(start, stop)
        for _ in range(_MAX_NEWTON_STEPS):
            step = self._newton_step(directions, self.squares[start:stop])
            directions = orthonormalise_by_cholesky(directions + self._transform_back(self._tridiagonal_vectors @ step))
            if np.square(step).max() < 100 * EPSILON:  # the error that is left is about the square of the step
                break
        return directions

    def _newton_step(self, directions: Matrix, eigenvalues: Vector) -> Matrix:
        """Return how far to move each of m directions along each of the d eigenvectors (d × m)."""
        products = self._covariance.times(directions) * self._covariance.divisor
        residuals = products - directions * column_dots(directions, products)
        residual_scores = self.scores(residuals.T).T
        separations = eigenvalues - self.squares[:, None]
        # Steps between tied components are skipped: they would be long, and any mixture of the two is as good.
        is_separated = np.abs(residual_scores) < _MAX_CORRECTION * np.abs(separations)
        return np.asarray(
            np.divide(residual_scores, separations, out=np.zeros_like(residual_scores), where=is_separated)
        )

    def scores(self, rows: Matrix) -> Matrix:
        """Return the scores (n × d) of `rows` (n × d) on all the eigenvectors.

        The rows are transformed instead of the eigenvectors, which is quicker when there are few rows.
        """
        with threadpool_limits(1):
            return np.asarray(self._apply_reflections(_TO_TRIDIAGONAL, rows.T).T @ self._tridiagonal_vectors)

    def _transform_back(self, vectors: Matrix) -> Matrix:
        """Multiply `vectors` (d × m) by Q, in two halves that can run on separate threads."""
        halves = np.array_split(vectors, 2, axis=1)
        with threadpool_limits(1):
            return np.hstack(list(self._covariance.mapper(partial(self._apply_reflections, _FROM_TRIDIAGONAL), halves)))

    def _apply_reflections(self, transpose: str, vectors: Matrix) -> Matrix:
        """Multiply `vectors` (d × m) by Q or by Qᵀ, according to LAPACK's code `transpose`."""
        result = np.array(vectors, order="F")
        if result.size:
            result[1:] = self._ormqr("L", transpose, self._reflections, self._factors, vectors[1:], self._work_space)[0]
        return result
