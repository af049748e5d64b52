"""The scatter Σ xxᵀ of some rows, in little memory and with all the digits that an SVD of them would give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector

# The least variance of any unit mixture of standardised columns. Above it, a scatter matrix keeps ten digits.
WELL_CONDITIONED = 2e-5


@dataclass(frozen=True)
class Scatter:
    """Either rows R with RᵀR as the scatter, or that matrix itself where its rounding is harmless."""

    held: Matrix
    is_matrix: bool = False

    @classmethod
    def folded(cls, parts: Sequence["Scatter"]) -> "Scatter":
        """The sum, in no more rows than it has columns. Only nearly collinear columns pay for a QR."""
        loose, matrices = ([part for part in parts if part.is_matrix == wanted] for wanted in (False, True))
        if matrices or sum(len(part.held) for part in loose) > parts[0].held.shape[1]:
            short = np.vstack([part.held[: 0 if _is_tall(part) else None] for part in loose])  # quicker as one product
            total = short.T @ short
            for part in (*filter(_is_tall, loose), *matrices):
                total += part.matrix
            if _is_well_conditioned(total):
                return cls(total, is_matrix=True)
        triangle = np.asarray(np.linalg.qr(np.vstack([part.rows for part in (*matrices, *loose)]), mode="r"))
        return cls(triangle * np.where(triangle.diagonal() < 0, -1, 1)[:, None])  # as Cholesky's would be

    @property
    def matrix(self) -> Matrix:
        return self.held if self.is_matrix else self.held.T @ self.held

    @property
    def rows(self) -> Matrix:
        if not self.is_matrix:
            return self.held
        correlations, varying, spread = _standardised(self.held)
        rows = np.zeros((len(varying), len(self.held)))
        rows[:, varying] = np.linalg.cholesky(correlations, upper=True) * spread
        return rows


def _is_tall(part: Scatter) -> bool:
    return bool(len(part.held) >= 2 * part.held.shape[1])


def _is_well_conditioned(matrix: Matrix) -> bool:
    correlations = _standardised(matrix)[0]
    np.fill_diagonal(correlations, 1 - WELL_CONDITIONED)
    try:
        np.linalg.cholesky(correlations)  # it exists if, and only if, every eigenvalue is still positive
    except np.linalg.LinAlgError:
        return False
    return True


def _standardised(matrix: Matrix) -> tuple[Matrix, Indices, Vector]:
    """The correlations of the columns that vary, which those are, and their spreads."""
    varying = np.flatnonzero(matrix.diagonal())
    spread = np.sqrt(matrix.diagonal()[varying])
    correlations = (matrix if len(varying) == len(matrix) else matrix[np.ix_(varying, varying)]) / spread
    correlations /= spread[:, None]
    return correlations, varying, spread
