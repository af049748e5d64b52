"""How far from the components a new row lies, measured on rows that a refit has not seen."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np

from pca_cli.core.arrays import TINY, Matrix, Vector, dot_each, generator, length, wishart_root
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.adjustments import independence
from pca_cli.core.monitoring.stretches import is_gross, is_within
from pca_cli.core.solver.components import find_components
from pca_cli.core.solver.eigendecomposition import Eigendecomposition, suits_eigendecomposition
from pca_cli.core.summary.covariance import CLEAR_SHARE, Covariance, most_components
from pca_cli.core.summary.dense import HeldRows, ScatterRoot
from pca_cli.settings.fitting import Solver
from pca_cli.values import Value, replace

FEWEST_ROWS = 6
FOLDS = 10
ENOUGH_ROWS = 50  # independent ones, to leave out of a large table
SIMULATED_ROWS = 300  # to leave out of a table whose rows are no longer held
SMALL_TABLE = 4e6  # n·d·min(n, d), up to which a refit is one SVD, and every row has its turn
LARGE_TABLE = 2**20  # cells, from which a refit is split between threads
FORGOTTEN = 0.2  # the correlation at which a row no longer gives another away
# A rough climb will do: its polish cleans the strong components, and any direction in the noise is as good as another.
_ROUGH = Solver(tol=0.05)


class Calibration(Value):
    """The mean and the standard deviation of Q with 1, 2, … k components, measured on so many `rows`."""

    rows: int
    mean: Vector
    deviation: Vector

    @classmethod
    def of(cls, q: Matrix) -> "Calibration":
        """Summarise Q (m × k) without its gross errors."""
        q = q[~is_gross(q[:, -1])]
        mean = q.mean(axis=0)
        return cls(len(q), mean, length(q - mean) / np.sqrt(len(q) - 1))

    def times(self, factor: float) -> "Calibration":
        return replace(self, mean=self.mean * factor, deviation=self.deviation * factor)

    def first(self, k: int) -> "Calibration":
        return replace(self, mean=self.mean[:k], deviation=self.deviation[:k])


def held_out(
    fit: Decomposition, covariance: Covariance, correlation: float, stretches: Sequence[range], seed: int
) -> Calibration | None:
    """Estimate the Q of new rows by cross-validation. `correlation` is the residuals' autocorrelation at lag 1.

    Return None if the rows are sparse, too few, or so many that a new row is like a fitted one.
    """
    random = generator(seed, 1)
    if covariance.held_rows is not None:
        if fit.n_samples < FEWEST_ROWS:
            return None
        return Calibration.of(_from_rows(fit, covariance.held_rows, correlation, stretches, random))
    if covariance.root is None:
        return None
    n = round(covariance.count * independence(correlation))
    if n < FEWEST_ROWS or _overfit(n, len(fit.mean), fit.k) < 0.1:
        return None
    return Calibration.of(_from_simulated_rows(fit, covariance.root, n, random))


def _from_rows(
    fit: Decomposition, held: HeldRows, correlation: float, stretches: Sequence[range], random: np.random.Generator
) -> Matrix:
    """Return the Q of held-out rows (m × k), with 1, 2, … k components.

    Autocorrelated rows are held out in consecutive runs, and their neighbours stay out of the refit too.
    The rows of `stretches` are never held out. They stay in every refit, because they have shaped the model itself.
    """
    order = np.arange(held.n_samples) if correlation else np.argsort(random.permutation(held.n_samples))
    is_in_stretch = is_within(stretches, order)
    n = int(np.count_nonzero(~is_in_stretch))
    deviations = None if fit.scale is None else np.sqrt(held.variances)
    # Compacting rounds by a share of the whole variance, which a faint residual would not survive.
    if held.is_wide and fit.scale is None and fit.residual_variance > CLEAR_SHARE * fit.total_variance:
        held = held.compact()
    rows = held.take(np.append(order[~is_in_stretch], order[is_in_stretch]))
    margin = min(math.ceil(math.log(FORGOTTEN) / math.log(correlation)), n // 6) if correlation else 0
    size = math.ceil(n / FOLDS)
    starts = list(range(0, n, size))
    if rows.size * min(rows.shape) > SMALL_TABLE:
        starts = starts[: math.ceil(ENOUGH_ROWS / independence(correlation) / size)]
    folds = []
    for start in starts:
        stop = min(start + size, n)
        kept = [rows[: max(start - margin, 0)], rows[min(stop + margin, n) :]]
        count = sum(map(len, kept))
        rows -= sum(part.sum(axis=0) for part in kept) / count
        folds.append(_unseen_q(rows, slice(start, stop), kept, count, fit.k, deviations, held))
    return np.vstack(folds)


def _from_simulated_rows(fit: Decomposition, covariance: ScatterRoot, n: int, random: np.random.Generator) -> Matrix:
    deviations = None if fit.scale is None else np.sqrt(covariance.variances)
    left_out = min(n - 1, SIMULATED_ROWS)
    rows = _simulated_rows(covariance, n, left_out, random)
    size = math.ceil(n / FOLDS)
    folds = []
    for start in range(0, left_out, size):
        end = min(start + size, left_out)
        count = n - (end - start)
        q = _unseen_q(rows, slice(start, end), [rows[:start], rows[end:]], count, fit.k, deviations, covariance)
        folds.append(q * (count + 1) / count)  # a real row would also be off by the error of the mean
    return np.vstack(folds)


def _overfit(n: int, d: int, k: int) -> float:
    """Return by how many standard deviations Q can be larger in new rows. The worst case is pure noise."""
    ks = np.arange(1, min(k, d - 1) + 1)
    return float(np.max(np.sqrt(2 * d / n) * np.minimum(ks, d - ks) / np.sqrt(d - ks)))


def _unseen_q(
    rows: Matrix, left_out: slice, kept: list[Matrix], n: int, k: int, deviations: Vector | None, whole: ScatterRoot
) -> Matrix:
    """Refit on `kept`, which stands for n rows, and return the Q of the rows `left_out` with 1, 2, … k components.

    `kept` holds views of `rows`. If `deviations` is given, the scale is refitted too, and `rows` is rescaled in place.
    """
    pieces = [
        piece for part in kept for piece in np.array_split(part, 4 if part.size > LARGE_TABLE else 1) if len(piece)
    ]
    if deviations is not None:
        own = np.sqrt(sum(dot_each(piece, piece) for piece in pieces) / (n - 1))
        rows *= np.where(own > 1e-5 * deviations, deviations / np.maximum(own, TINY), 1)
    refit = ScatterRoot(n, n, n - 1, np.zeros(rows.shape[1]), pieces, whole.mapper)
    scores, q = _scores_and_q(refit, rows[left_out], min(k, most_components(refit)))
    return q_for_each_k(np.pad(scores, ((0, 0), (0, k - scores.shape[1]))), q)


def q_for_each_k(scores: Matrix, q: Vector) -> Matrix:
    """Return Q with 1, 2, … k components (m × k). Dropping a component adds the square of its score."""
    squares = np.column_stack([scores[:, 1:] ** 2, q])
    return np.cumsum(squares[:, ::-1], axis=1)[:, ::-1]


def _scores_and_q(refit: ScatterRoot, rows: Matrix, k: int) -> tuple[Matrix, Vector]:
    n = refit.height
    d = len(refit.mean)
    if n * d * min(n, d) <= SMALL_TABLE:
        components = np.linalg.svd(np.vstack(refit.blocks), full_matrices=False)[2][:k]
    elif suits_eigendecomposition(k, refit):  # a refit can do without the gradient test
        scores = Eigendecomposition(refit).scores(rows)
        return scores[:, :k], np.square(scores[:, k:]).sum(axis=1)
    else:
        found = islice(find_components(refit, _ROUGH, k), k)
        components = np.reshape([component.weights for component in found], (-1, d))
    scores = rows @ components.T
    residuals = scores @ components
    residuals -= rows
    return scores, dot_each(residuals.T, residuals.T)


def _simulated_rows(covariance: ScatterRoot, n: int, count: int, random: np.random.Generator) -> Matrix:
    """Simulate `count` rows of a normal sample of size n whose sample covariance equals `covariance`.

    Below them come rows that hold the scatter of the rest of the sample.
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
