"""Turning the components within their span, so that each column loads on few of them."""

from itertools import combinations

import numpy as np

from pca_cli.core.arrays import Matrix, Vector, direction, length
from pca_cli.errors import NotConvergedError
from pca_cli.settings.fitting import RotationName
from pca_cli.values import Value

STILL = 1e-12  # radians
MOST_SWEEPS = 10_000


class Rotation(Value):
    """The rotated loadings are the principal ones times `matrix`."""

    name: RotationName
    matrix: Matrix

    @classmethod
    def of(cls, name: RotationName, loadings: Matrix) -> "Rotation":
        """Largest variance first, and each with its largest loading positive."""
        loadings = loadings / np.abs(loadings).max()  # its powers must not overflow
        matrix = _varimax(loadings)
        if name == "promax":
            matrix = matrix @ _promax(loadings @ matrix)
        matrix = matrix[:, np.argsort(-cls(name, matrix).variances(loadings), kind="stable")]
        rotated = loadings @ matrix
        return cls(name, matrix * np.sign(rotated[np.abs(rotated).argmax(axis=0), np.arange(len(matrix))]))

    @property
    def scoring(self) -> Matrix:
        """Principal scores of variance 1, times this, are the rotated scores."""
        return np.asarray(np.linalg.inv(self.matrix).T)

    @property
    def correlations(self) -> Matrix:
        """Φ, of the rotated scores."""
        return self.scoring.T @ self.scoring if self.name == "promax" else np.eye(len(self.matrix))

    def variances(self, loadings: Matrix) -> Vector:
        rotated = loadings @ self.matrix
        return np.asarray(np.diag(self.correlations @ rotated.T @ rotated))


def _varimax(loadings: Matrix) -> Matrix:
    """Kaiser's turns of one pair at a time, on rows of length 1, until they stand still."""
    rows = loadings[length(loadings.T) > 1e-12]
    d, k = rows.shape
    columns = np.hstack([direction(rows.T), np.eye(k)])  # one in each row here, with the turns so far beside it
    for _ in range(MOST_SWEEPS):
        largest = 0.0
        for i, j in combinations(range(k), 2):
            squares = (columns[i, :d] + 1j * columns[j, :d]) ** 2
            pull = squares @ squares - squares.sum() ** 2 / d
            if abs(pull.imag) > 1e-15 * d or pull.real < -1e-15 * d:
                angle = float(np.angle(pull)) / 4
                turned = (columns[i] + 1j * columns[j]) * np.exp(-1j * angle)
                columns[i] = turned.real
                columns[j] = turned.imag
                largest = max(largest, abs(angle))
        if largest < STILL:
            return columns[:, d:].T
    raise NotConvergedError(f"The rotation was still turning after {MOST_SWEEPS:,} sweeps. Lower -k.")


def _promax(varimax: Matrix) -> Matrix:
    """Hendrickson and White's: the regression of a sharpened copy on the varimax loadings."""
    mixing = direction(np.asarray(np.linalg.lstsq(varimax, direction(varimax * np.abs(varimax) ** 3))[0]))
    return mixing * length(np.asarray(np.linalg.inv(mixing).T))
