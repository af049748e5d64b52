"""How far from the components a new row lies, measured on rows that a refit has not seen."""

from itertools import islice, pairwise

import numpy as np

from pca_cli.core.arrays import TINY, Matrix, Vector, dot_each, generator, length, wishart_root
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.solver.components import find_components
from pca_cli.core.solver.shortcuts import best_in_whole_space, suits_one_step
from pca_cli.core.summary.covariance import CLEAR_SHARE, Covariance, most_components
from pca_cli.core.summary.dense import HeldRows, ScatterRoot
from pca_cli.settings.fitting import Solver
from pca_cli.values import Value, replace

FEWEST_ROWS = 6
FOLDS = 10
ENOUGH_ROWS = 50
STAND_INS = 300  # to leave out of a large table, and of one whose rows are gone
SMALL = 4e6  # n·d·min(n, d), up to which a refit is one SVD, and every row has its turn
# A rough climb will do: its polish cleans the strong components, and any direction in the noise is as good as another.
_ROUGH = Solver(tol=0.05)


class Calibration(Value):
    """The mean and the deviation of a new row's Q with 1, 2, … k components, from so many rows."""

    rows: int
    mean: Vector
    deviation: Vector

    def first(self, k: int) -> "Calibration":
        return replace(self, mean=self.mean[:k], deviation=self.deviation[:k])


class Monitoring(Value):
    """What the limits for Q rest on."""

    calibration: Calibration | None
    residual_norm: float | None  # Frobenius's, of the residual covariance; None if the calibration makes it needless

    def first(self, k: int, variances: Vector) -> "Monitoring":
        norm = None if self.residual_norm is None else float(length(np.append(variances[k:], self.residual_norm)))
        return Monitoring(self.calibration and self.calibration.first(k), norm)


def calibrate(fit: Decomposition, covariance: Covariance, seed: int) -> Monitoring:
    assert isinstance(covariance, ScatterRoot)
    calibration = _calibrated(
        covariance, fit.k, fit.scale is not None, fit.residual_variance / fit.total_variance, seed
    )
    needs_norm = calibration is None or covariance.has_quick_norm or not fit.residual_variance
    return Monitoring(calibration, residual_norm(fit, covariance) if needs_norm else None)


def residual_norm(fit: Decomposition, covariance: Covariance) -> float:
    """On a large table it costs more than the fit."""
    if not fit.residual_variance:
        return 0.0
    return covariance.residual_norm(fit.weights, fit.explained_variance, fit.residual_variance)


def _calibrated(
    covariance: ScatterRoot, k: int, is_scaled: bool, residual_share: float, seed: int
) -> Calibration | None:
    """None if the rows are too few, or so many that a new one is like a fitted one."""
    n = round(covariance.count)
    d = len(covariance.mean)
    random = generator(seed, 1)
    if n < FEWEST_ROWS or (not isinstance(covariance, HeldRows) and _overfit(n, d, k) < 0.1):
        return None
    fold = -(-n // FOLDS)
    if isinstance(covariance, HeldRows):
        # Both savings round by a share of the whole variance, which a faint residual would not survive.
        is_clear = residual_share > CLEAR_SHARE and 1e-20 < covariance.variances.max() < 1e20
        if is_clear and covariance.is_wide and not is_scaled:
            covariance = covariance.compact()
        is_large = is_clear and n * len(covariance.mean) > 2**20
        rows = covariance.rows(random.permutation(n), np.float32 if is_large else np.float64)
        left_out = n if rows.size * min(rows.shape) <= SMALL else min(n, fold * -(-ENOUGH_ROWS // fold))
    else:
        left_out = min(n - 1, STAND_INS)
        rows = _stand_ins(covariance, n, left_out, random)
    borders = [*range(0, left_out, fold), left_out]
    spread = np.sqrt(covariance.variances) if is_scaled else None
    q = np.vstack([_unseen_q(rows, slice(*ends), covariance, k, spread) for ends in pairwise(borders)])
    mean = q.mean(axis=0, dtype=np.float64)
    return Calibration(left_out, mean, length(q - mean) / np.sqrt(left_out - 1))


def _overfit(n: int, d: int, k: int) -> float:
    """At worst, by how many of its own deviations Q is larger in new rows. Components of pure noise do most."""
    ks = np.arange(1, min(k, d - 1) + 1)
    return float(np.max(np.sqrt(2 * d / n) * np.minimum(ks, d - ks) / np.sqrt(d - ks)))


def _unseen_q(rows: Matrix, left_out: slice, whole: ScatterRoot, k: int, spread: Vector | None) -> Matrix:
    """Refit the mean, the scale and the directions without some rows. `rows` is moved and scaled in place."""
    others = (rows[: left_out.start], rows[left_out.stop :])
    kept = [piece for part in others for piece in np.array_split(part, 4 if part.size > 2**20 else 1) if len(piece)]
    n = round(whole.count) - len(rows[left_out])
    if isinstance(whole, HeldRows):
        rows -= (np.sum([part.sum(axis=0) for part in kept], axis=0) / n).astype(rows.dtype)
    if spread is not None:
        deviations = np.sqrt(sum(dot_each(part, part) for part in kept) / (n - 1))
        rows *= np.where(deviations > 1e-5 * spread, spread / np.maximum(deviations, TINY), 1).astype(rows.dtype)
    directions = _directions(ScatterRoot(n, n, n - 1, np.zeros(rows.shape[1]), kept, whole.mapper), k)
    q = np.vstack([_q(piece, directions, k) for piece in np.array_split(rows[left_out], len(rows) // 1000 + 1)])
    return np.asarray(q * (1 if isinstance(whole, HeldRows) else (n + 1) / n))


def _q(rows: Matrix, directions: Matrix, k: int) -> Matrix:
    """With 1, 2, … k components."""
    scores = rows @ directions
    residuals = rows - scores @ directions.T
    scores = np.pad(scores, ((0, 0), (0, k - directions.shape[1])))
    squares = np.column_stack([scores[:, 1:] ** 2, (residuals**2).sum(axis=1)])
    return np.cumsum(squares[:, ::-1], axis=1)[:, ::-1]


def _directions(covariance: ScatterRoot, k: int) -> Matrix:
    k = min(k, most_components(covariance))
    n = sum(map(len, covariance.blocks))
    d = len(covariance.mean)
    if n * d * min(n, d) <= SMALL:
        return np.asarray(np.linalg.svd(np.vstack(covariance.blocks), full_matrices=False)[2][:k].T)
    if suits_one_step(k, covariance):  # a refit can do without the gradient test
        return best_in_whole_space(covariance)[1][:, :k]
    return np.reshape([one.weights for one in islice(find_components(covariance, _ROUGH, k), k)], (-1, d)).T


def _stand_ins(covariance: ScatterRoot, n: int, count: int, random: np.random.Generator) -> Matrix:
    """`count` rows as normal data with this very scatter would have, and below them the rest of that scatter.

    Such data is U·R, for any R with the scatter RᵀR and a uniformly random U with orthonormal columns.
    """
    root = np.vstack(covariance.blocks) * np.sqrt((n - 1) / covariance.divisor)
    if len(root) > n - 1:
        _, sizes, directions = np.linalg.svd(root, full_matrices=False)
        heaviest = directions[np.arange(len(sizes)), np.abs(directions).argmax(axis=1)]
        signs = np.sign(heaviest)  # the same for one scatter, however it was summed
        root = ((sizes * signs)[:, None] * directions)[: n - 1]
    normal = np.vstack([random.standard_normal((len(root), count)), wishart_root(random, n - 1 - len(root), count)])
    mixing = np.linalg.qr(normal)[0][: len(root)].T
    rows = mixing @ root
    taken, axes = np.linalg.eigh(mixing @ mixing.T)
    shrink = (axes / (1 + np.sqrt(np.clip(1 - taken, 0, 1)))) @ axes.T  # which makes √(I − UᵀU) of I − Uᵀ·shrink·U
    return np.vstack([rows, root - mixing.T @ (shrink @ rows)])
