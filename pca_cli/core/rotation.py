"""Varimax, promax and oblimin, which rotate the components so that each column loads on few of them.

The minimiser measures each move by its effect on the loadings. If moves were measured by their angles, weak
components next to strong ones would hardly ever converge.
"""

import numpy as np

from pca_cli.core.arrays import EPSILON, Matrix, Vector, column_dots, column_norms, unit_columns
from pca_cli.core.descent import GRADIENT_TOLERANCE, Preconditioner, minimise
from pca_cli.settings.fitting import RotationName
from pca_cli.values import Value

ANGLE_TOLERANCE = 1e-12  # radians; varimax has converged when no pair in a sweep is rotated by as much
MIN_SWEEPS = 4
MAX_SWEEPS = 100
SWEEP_BUDGET = 2e7  # limits the work of all the sweeps, counted as pairs of components times rows of loadings
ROUGH_TOLERANCE = 1e-3  # the gradient tolerance for a varimax solution that only serves as oblimin's start
# The preconditioner divides by the Lagrange multipliers, which are 0 for a perfectly simple structure.
MIN_MULTIPLIER = 1e-10
MIN_ROW_NORM = 1e-12  # rows of loadings below this share of the largest loading are too short to normalise
SWEEP_ROUNDING = 1e-15  # the rounding error that each row of loadings adds to the sums of a sweep
PROMAX_POWER = 4  # promax's target is the varimax loadings raised to this power, with their signs kept


class Rotation(Value):
    """A rotation of k components. The rotated loadings are the principal loadings times `matrix` (k × k)."""

    name: RotationName
    matrix: Matrix

    @classmethod
    def of(cls, name: RotationName, loadings: Matrix) -> "Rotation":
        """Find the named rotation of `loadings` (d × k).

        The rotated components are sorted by decreasing variance, and the largest loading of each is positive.
        """
        loadings = loadings / np.abs(loadings).max()  # so that their powers cannot overflow
        nonzero_rows = loadings[column_norms(loadings.T) > MIN_ROW_NORM]
        normalised = unit_columns(nonzero_rows.T).T  # Kaiser's normalisation gives each row length 1
        matrix = _quartimin(normalised) if name == "oblimin" else _varimax(normalised)
        if name == "promax":
            matrix = matrix @ _promax(loadings @ matrix)
        variances = cls(name, matrix).variances(loadings)
        matrix = matrix[:, np.argsort(-variances, kind="stable")]
        rotated = loadings @ matrix
        largest_loadings = rotated[np.abs(rotated).argmax(axis=0), np.arange(len(matrix))]
        return cls(name, matrix * np.sign(largest_loadings))

    @property
    def is_oblique(self) -> bool:
        return self.name != "varimax"

    @property
    def scoring(self) -> Matrix:
        """The matrix (k × k) that turns standardised principal scores into rotated scores."""
        return np.asarray(np.linalg.inv(self.matrix).T)

    @property
    def correlations(self) -> Matrix:
        """The correlation matrix Φ (k × k) of the rotated scores."""
        return self.scoring.T @ self.scoring if self.is_oblique else np.eye(len(self.matrix))

    def variances(self, loadings: Matrix) -> Vector:
        """Return the variance that each rotated component explains (k), given the principal `loadings` (d × k)."""
        rotated = loadings @ self.matrix
        return np.asarray(np.diag(self.correlations @ rotated.T @ rotated))


def _varimax(rows: Matrix, tolerance: float = GRADIENT_TOLERANCE) -> Matrix:
    """Return the orthogonal matrix (k × k) that maximises Kaiser's varimax criterion for the loadings `rows` (d × k).

    Kaiser's pairwise rotations come first, since they cannot stop at a saddle point. They converge slowly near the
    end, so L-BFGS finishes the work.
    """
    d, k = rows.shape
    # Each row holds a component's d loadings, followed by its column of the rotation matrix so far.
    components = np.hstack([rows.T, np.eye(k)])
    work_per_sweep = d * k * k / 2
    n_sweeps = int(np.clip(SWEEP_BUDGET / work_per_sweep, MIN_SWEEPS, MAX_SWEEPS))
    for _ in range(n_sweeps):
        if _sweep(components, d) < ANGLE_TOLERANCE:
            return components[:, d:].T

    mean_squares = np.square(rows).mean(axis=0)
    # How far the loadings move when each pair of components is rotated by a unit angle.
    sensitivity = np.sqrt(mean_squares + mean_squares[:, None])

    def criterion(rotation: Matrix) -> tuple[float, Matrix]:
        loadings = rows @ rotation
        centred_squares = loadings * loadings
        centred_squares -= centred_squares.mean(axis=0)
        products = rows.T @ (loadings * centred_squares) @ rotation.T / d
        value = -float(np.vdot(centred_squares, centred_squares)) / (4 * d)
        gradient = (products.T - products) / (2 * sensitivity)
        return value, gradient

    def apply_move(rotation: Matrix, move: Matrix) -> Matrix:
        """Apply the Cayley transform of `move`, which keeps the matrix orthogonal."""
        half = move / (2 * sensitivity)
        return np.asarray(np.linalg.solve(np.eye(k) - half, rotation + half @ rotation))

    return minimise(criterion, components[:, d:].T, apply_move, tolerance=tolerance)


def _sweep(components: Matrix, d: int) -> float:
    """Rotate each pair of components in place by its best angle, and return the largest of the angles."""
    k = len(components)
    rounding = SWEEP_ROUNDING * d
    largest_angle = 0.0
    # Pairs whose indices have the same sum share no component, so they can be rotated at the same time.
    for index_sum in range(1, 2 * k - 2):
        first = np.arange(max(0, index_sum - k + 1), (index_sum + 1) // 2)
        # With a pair held as complex numbers, a rotation is a multiplication.
        pairs = components[first] + 1j * components[index_sum - first]
        squares = pairs[:, :d] ** 2
        fourth_moment = np.einsum("ij,ij->i", squares, squares) - squares.sum(axis=1) ** 2 / d
        exceeds_rounding = (np.abs(fourth_moment.imag) > rounding) | (fourth_moment.real < -rounding)
        angles = np.where(exceeds_rounding, np.angle(fourth_moment) / 4, 0)
        pairs *= np.exp(-1j * angles)[:, None]
        components[first] = pairs.real
        components[index_sum - first] = pairs.imag
        largest_angle = max(largest_angle, float(np.abs(angles).max()))
    return largest_angle


def _promax(varimax: Matrix) -> Matrix:
    """Return the matrix (k × k) that turns `varimax` loadings (d × k) into Hendrickson and White's promax loadings.

    It comes from the regression of a sharpened copy of the loadings on the loadings themselves.
    """
    target = unit_columns(varimax * np.abs(varimax) ** (PROMAX_POWER - 1))
    coefficients = unit_columns(np.asarray(np.linalg.lstsq(varimax, target)[0]))
    return coefficients * column_norms(np.asarray(np.linalg.inv(coefficients).T))


def _quartimin(rows: Matrix) -> Matrix:
    """Return the matrix (k × k) of the direct oblimin rotation, with δ = 0, of the loadings `rows` (d × k).

    The rotated loadings Λ are `rows` times this matrix, and the rows of its inverse must have length 1. A move E
    takes Λ to Λ(I + E), and the columns are then rescaled to meet that constraint again.
    """
    d = len(rows)

    def criterion_terms(matrix: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        """Return the loadings Λ, the sum of the other squared loadings in the row of each, and the correlations Φ."""
        loadings = rows @ matrix
        squares = loadings * loadings
        inverse = np.linalg.inv(matrix)
        return loadings, squares.sum(axis=1, keepdims=True) - squares, inverse @ inverse.T

    def criterion(matrix: Matrix) -> tuple[float, Matrix]:
        loadings, other_squares, correlations = criterion_terms(matrix)
        gradient = loadings.T @ (loadings * other_squares) / d
        # These are the Lagrange multipliers of the constraint. They add up to 4 times the criterion.
        multipliers = gradient.diagonal()
        return float(multipliers.sum()) / 4, gradient - multipliers[:, None] * correlations

    def apply_move(matrix: Matrix, move: Matrix) -> Matrix:
        matrix = matrix + matrix @ move
        return matrix * column_norms(np.asarray(np.linalg.inv(matrix).T))

    def preconditioner_at(matrix: Matrix) -> Preconditioner:
        """Invert an approximate Hessian, which takes a move E to AE + diag(μ)EΦ.

        A holds weighted cross-products of the loadings, and μ holds the Lagrange multipliers.
        """
        loadings, other_squares, correlations = criterion_terms(matrix)
        products = (loadings.T * other_squares.mean(axis=1)) @ loadings / d
        multipliers = column_dots(loadings, loadings * other_squares) / d  # the gradient's diagonal, as above
        return _sylvester_solver(products, np.maximum(multipliers, MIN_MULTIPLIER), correlations)

    return minimise(criterion, _varimax(rows, ROUGH_TOLERANCE), apply_move, preconditioner_at)


def _sylvester_solver(left: Matrix, weights: Vector, right: Matrix) -> Preconditioner:
    """Return a function that solves the Sylvester equation left·E + diag(weights)·E·right = G for E, given G.

    Both `left` and `right` must be positive semidefinite.
    """
    roots = np.sqrt(weights)[:, None]
    left_values, left_vectors = np.linalg.eigh(left / roots / roots.T)
    right_values, right_vectors = np.linalg.eigh(right)
    left_vectors /= roots
    sums = np.maximum(left_values, EPSILON)[:, None] + np.maximum(right_values, EPSILON)
    return lambda gradient: left_vectors @ (left_vectors.T @ gradient @ right_vectors / sums) @ right_vectors.T
