"""Turning the components within their span, so that each column loads on few of them.

A descent measures each move by what it does to the loadings. Measured by its angles, weak components
beside strong ones would hardly ever settle.
"""

import numpy as np

from pca_cli.core.arrays import EPSILON, Matrix, Vector, direction, dot_each, length
from pca_cli.core.descent import FLAT, Preconditioner, least
from pca_cli.settings.fitting import RotationName
from pca_cli.values import Value

STILL = 1e-12  # radians
MOST_SWEEPS = 100
SWEEP_BUDGET = 2e7  # pairs times rows, over all the sweeps
ROUGHLY_FLAT = 1e-3  # the gradient at which varimax is near enough to be oblimin's start
LEAST_MULTIPLIER = 1e-10  # with a perfectly simple structure they are 0, and the preconditioner divides by them


class Rotation(Value):
    """The rotated loadings are the principal ones times `matrix`."""

    name: RotationName
    matrix: Matrix

    @classmethod
    def of(cls, name: RotationName, loadings: Matrix) -> "Rotation":
        """Largest variance first, and each with its largest loading positive."""
        loadings = loadings / np.abs(loadings).max()  # its powers must not overflow
        normalised = direction(loadings[length(loadings.T) > 1e-12].T).T  # Kaiser's: each row of length 1
        matrix = _quartimin(normalised) if name == "oblimin" else _varimax(normalised)
        if name == "promax":
            matrix = matrix @ _promax(loadings @ matrix)
        matrix = matrix[:, np.argsort(-cls(name, matrix).variances(loadings), kind="stable")]
        rotated = loadings @ matrix
        return cls(name, matrix * np.sign(rotated[np.abs(rotated).argmax(axis=0), np.arange(len(matrix))]))

    @property
    def is_oblique(self) -> bool:
        return self.name != "varimax"

    @property
    def scoring(self) -> Matrix:
        """Principal scores of variance 1, times this, are the rotated scores."""
        return np.asarray(np.linalg.inv(self.matrix).T)

    @property
    def correlations(self) -> Matrix:
        """Φ, of the rotated scores."""
        return self.scoring.T @ self.scoring if self.is_oblique else np.eye(len(self.matrix))

    def variances(self, loadings: Matrix) -> Vector:
        rotated = loadings @ self.matrix
        return np.asarray(np.diag(self.correlations @ rotated.T @ rotated))


def _varimax(rows: Matrix, flat: float = FLAT) -> Matrix:
    """Kaiser's turns of pairs cannot rest on a saddle, but they end slowly. So a descent takes over."""
    d, k = rows.shape
    columns = np.hstack([rows.T, np.eye(k)])  # one in each row here, with the turns so far beside it
    for _ in range(int(np.clip(SWEEP_BUDGET / (d * k * k / 2), 4, MOST_SWEEPS))):
        if _sweep(columns, d) < STILL:
            return columns[:, d:].T

    strengths = np.square(rows).mean(axis=0)
    leverage = np.sqrt(strengths + strengths[:, None])  # of a turn in the plane of two components

    def criterion(turn: Matrix) -> tuple[float, Matrix]:
        loadings = rows @ turn
        spread = loadings * loadings
        spread -= spread.mean(axis=0)
        pull = rows.T @ (loadings * spread) @ turn.T / d
        return -float(np.vdot(spread, spread)) / (4 * d), (pull.T - pull) / (2 * leverage)

    def moved(turn: Matrix, move: Matrix) -> Matrix:
        half = move / (2 * leverage)
        return np.asarray(np.linalg.solve(np.eye(k) - half, turn + half @ turn))  # Cayley's, which is a rotation

    return least(criterion, columns[:, d:].T, moved, flat=flat)


def _sweep(columns: Matrix, d: int) -> float:
    """Turn each pair by its best angle, and give the largest. Pairs with one sum of positions share no column."""
    k = len(columns)
    largest = 0.0
    for total in range(1, 2 * k - 2):
        first = np.arange(max(0, total - k + 1), (total + 1) // 2)
        pairs = columns[first] + 1j * columns[total - first]
        squares = pairs[:, :d] ** 2
        pull = np.einsum("ij,ij->i", squares, squares) - squares.sum(axis=1) ** 2 / d
        is_felt = (np.abs(pull.imag) > 1e-15 * d) | (pull.real < -1e-15 * d)
        angles = np.where(is_felt, np.angle(pull) / 4, 0)
        pairs *= np.exp(-1j * angles)[:, None]
        columns[first] = pairs.real
        columns[total - first] = pairs.imag
        largest = max(largest, float(np.abs(angles).max()))
    return largest


def _promax(varimax: Matrix) -> Matrix:
    """Hendrickson and White's: the regression of a sharpened copy on the varimax loadings."""
    mixing = direction(np.asarray(np.linalg.lstsq(varimax, direction(varimax * np.abs(varimax) ** 3))[0]))
    return mixing * length(np.asarray(np.linalg.inv(mixing).T))


def _quartimin(rows: Matrix) -> Matrix:
    """Direct oblimin with δ = 0. The loadings are the rows times a matrix whose inverse has rows of length 1.

    A move E takes the loadings Λ to Λ(I + E), and then the columns are rescaled to keep that constraint.
    """
    d = len(rows)

    def parts(matrix: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        """The loadings Λ, the sum of the other squares in the row of each, and the correlations Φ."""
        loadings = rows @ matrix
        squares = loadings * loadings
        inverse = np.linalg.inv(matrix)
        return loadings, squares.sum(axis=1, keepdims=True) - squares, inverse @ inverse.T

    def criterion(matrix: Matrix) -> tuple[float, Matrix]:
        loadings, others, correlations = parts(matrix)
        gradient = loadings.T @ (loadings * others) / d
        multipliers = gradient.diagonal()  # Lagrange's, for the constraint. They add up to 4 times the criterion
        return float(multipliers.sum()) / 4, gradient - multipliers[:, None] * correlations

    def moved(matrix: Matrix, move: Matrix) -> Matrix:
        matrix = matrix + matrix @ move
        return matrix * length(np.asarray(np.linalg.inv(matrix).T))

    def preconditioner_at(matrix: Matrix) -> Preconditioner:
        """The Hessian takes E roughly to AE + diag(μ)EΦ, for weighted products A of Λ and the multipliers μ."""
        loadings, others, correlations = parts(matrix)
        products = (loadings.T * others.mean(axis=1)) @ loadings / d
        multipliers = dot_each(loadings, loadings * others) / d  # the gradient's diagonal, as above
        return _sylvester_solver(products, np.maximum(multipliers, LEAST_MULTIPLIER), correlations)

    return least(criterion, _varimax(rows, ROUGHLY_FLAT), moved, preconditioner_at)


def _sylvester_solver(left: Matrix, weights: Vector, right: Matrix) -> Preconditioner:
    """The function from G to the E with left·E + diag(weights)·E·right = G. Both matrices are positive semidefinite."""
    roots = np.sqrt(weights)[:, None]
    left_values, left_vectors = np.linalg.eigh(left / roots / roots.T)
    right_values, right_vectors = np.linalg.eigh(right)
    left_vectors /= roots
    sums = np.maximum(left_values, EPSILON)[:, None] + np.maximum(right_values, EPSILON)
    return lambda gradient: left_vectors @ (left_vectors.T @ gradient @ right_vectors / sums) @ right_vectors.T
