"""Turning the components within their span, so that each column loads on few of them."""

from collections import deque
from collections.abc import Callable

import numpy as np

from pca_cli.core.arrays import Matrix, Vector, direction, length
from pca_cli.errors import NotConvergedError
from pca_cli.settings.fitting import RotationName
from pca_cli.values import Value

STILL = 1e-12  # radians, or the size of a gradient
MOST_SWEEPS = 100
SWEEP_BUDGET = 2e7  # pairs times rows, over all the sweeps
MOST_STEPS = 100_000

Criterion = Callable[[Matrix], tuple[float, Matrix]]  # its value, and its gradient within the allowed matrices


class Rotation(Value):
    """The rotated loadings are the principal ones times `matrix`."""

    name: RotationName
    matrix: Matrix

    @classmethod
    def of(cls, name: RotationName, loadings: Matrix) -> "Rotation":
        """Largest variance first, and each with its largest loading positive."""
        loadings = loadings / np.abs(loadings).max()  # its powers must not overflow
        normalised = direction(loadings[length(loadings.T) > 1e-12].T).T  # Kaiser's: each row of length 1
        matrix = _varimax(normalised)
        if name == "promax":
            matrix = matrix @ _promax(loadings @ matrix)
        if name == "oblimin":
            matrix = matrix @ _quartimin(normalised @ matrix)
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


def _varimax(rows: Matrix) -> Matrix:
    """Kaiser's turns of pairs cannot rest on a saddle, but they end slowly. So gradient projection takes over."""
    d, k = rows.shape
    columns = np.hstack([rows.T, np.eye(k)])  # one in each row here, with the turns so far beside it
    for _ in range(int(np.clip(SWEEP_BUDGET / (d * k * k / 2), 4, MOST_SWEEPS))):
        if _sweep(columns, d) < STILL:
            return columns[:, d:].T

    def criterion(turn: Matrix) -> tuple[float, Matrix]:
        loadings = rows @ turn
        spread = loadings * loadings
        spread -= spread.mean(axis=0)
        gradient = loadings.T @ (loadings * spread) / d
        return -float(np.vdot(spread, spread)) / (4 * d), turn @ (gradient.T - gradient) / 2

    return _least(criterion, columns[:, d:].T, _orthonormal)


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


def _orthonormal(matrix: Matrix) -> Matrix:
    basis, triangle = np.linalg.qr(matrix)
    return np.asarray(basis * np.sign(triangle.diagonal()))


def _promax(varimax: Matrix) -> Matrix:
    """Hendrickson and White's: the regression of a sharpened copy on the varimax loadings."""
    mixing = direction(np.asarray(np.linalg.lstsq(varimax, direction(varimax * np.abs(varimax) ** 3))[0]))
    return mixing * length(np.asarray(np.linalg.inv(mixing).T))


def _quartimin(rows: Matrix) -> Matrix:
    """Direct oblimin with δ = 0. The axes are unit vectors, and the loadings are the rows times their inverse."""

    def criterion(axes: Matrix) -> tuple[float, Matrix]:
        inverse = np.linalg.inv(axes)
        loadings = rows @ inverse.T
        squares = loadings * loadings
        others = squares.sum(axis=1, keepdims=True) - squares
        gradient = -(loadings.T @ (loadings * others) @ inverse).T / len(rows)
        return float(np.vdot(squares, others)) / (4 * len(rows)), gradient - axes * (axes * gradient).sum(axis=0)

    return np.asarray(np.linalg.inv(_least(criterion, np.eye(rows.shape[1]), direction)).T)


def _least(criterion: Criterion, point: Matrix, allowed: Callable[[Matrix], Matrix]) -> Matrix:
    """Jennrich's gradient projection, with Barzilai and Borwein's steps. `allowed` gives the nearest such matrix."""
    value, gradient = criterion(point)
    recent = deque([value], maxlen=10)
    step = 1.0
    for count in range(MOST_STEPS):
        if np.abs(gradient).max() * len(point) < STILL:
            return point
        later = allowed(point - step * gradient)
        value, later_gradient = criterion(later)
        if not value <= max(recent) + 1e-14:
            step /= 4
            continue
        move = later - point
        change = later_gradient - gradient
        curvature = float(np.vdot(move, change))
        if curvature <= 0:
            step *= 2
        else:
            step = float(np.vdot(move, move)) / curvature if count % 2 else curvature / float(np.vdot(change, change))
        recent.append(value)
        point = later
        gradient = later_gradient
    raise NotConvergedError(f"The rotation was still turning after {MOST_STEPS:,} steps. Lower -k.")
