"""Estimates the Q of new rows by cross-validation: the model is refitted without some rows, and those are measured."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np

from pca_cli.core.arrays import TINY, Matrix, Vector, column_dots, column_norms, seeded_generator, wishart_root
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.monitoring.adjustments import effective_row_share
from pca_cli.core.monitoring.segments import is_gross, is_within
from pca_cli.core.solver.components import find_components
from pca_cli.core.solver.eigendecomposition import Eigendecomposition, suits_eigendecomposition
from pca_cli.core.summary.covariance import MIN_REMAINDER_SHARE, Covariance, max_components
from pca_cli.core.summary.dense import HeldRows, ScatterRoot
from pca_cli.settings.fitting import Solver
from pca_cli.values import Value, replace

MIN_ROWS = 6  # a smaller table is not cross-validated
FOLDS = 10
ENOUGH_HELD_OUT_ROWS = 50  # in a large table, the folds stop once this effective number of rows has been held out
MAX_SIMULATED_ROWS = 300  # the rows to simulate and hold out if the real rows are no longer in memory
MAX_SVD_COST = 4e6  # up to this n·d·min(n, d), a refit is one SVD, and every row is held out once
MAX_UNSPLIT_CELLS = 2**20  # a larger block of rows is split into PIECES, which threads can share
PIECES = 4
NEGLIGIBLE_CORRELATION = 0.2  # a refit omits the neighbours that correlate with a held-out row by more than this
MIN_ROWS_PER_MARGIN_ROW = 6  # the omitted neighbours on each side are at most a sixth of the rows
MIN_OVERFIT = 0.1  # in standard deviations of Q; with less overfitting, new rows are like fitted rows
MIN_DEVIATION_RATIO = 1e-5  # a column whose standard deviation falls to this share in a refit is constant there

# A loose tolerance is enough for a refit. The solver's final refinement makes the strong components accurate,
# and among the noise components one direction is as good as another.
_ROUGH_SOLVER = Solver(tol=0.05)


class Calibration(Value):
    """The mean and the standard deviation of Q with 1, 2, … k components."""

    rows: int  # the number of rows that Q was measured on
    mean: Vector  # k
    deviation: Vector  # k

    @classmethod
    def of(cls, q: Matrix) -> "Calibration":
        """Summarise the Q of m rows with 1, 2, … k components (m × k), leaving out the rows with gross errors."""
        q = q[~is_gross(q[:, -1])]
        mean = q.mean(axis=0)
        return cls(len(q), mean, column_norms(q - mean) / np.sqrt(len(q) - 1))

    def times(self, factor: float) -> "Calibration":
        """Return the calibration of Q multiplied by `factor`."""
        return replace(self, mean=self.mean * factor, deviation=self.deviation * factor)

    def first(self, k: int) -> "Calibration":
        """Return the calibration for the first k components."""
        return replace(self, mean=self.mean[:k], deviation=self.deviation[:k])


def cross_validate_q(
    fit: Decomposition, covariance: Covariance, correlation: float, segments: Sequence[range], seed: int
) -> Calibration | None:
    """Estimate the Q of new rows by cross-validation, on simulated rows if the real ones are not in memory.

    `correlation` is the residuals' lag-1 autocorrelation, and `segments` are the ranges of unusual rows.
    Return None if the rows are sparse, too few, or so many that a new row is like a fitted row.
    """
    random = seeded_generator(seed, 1)
    if covariance.held_rows is not None:
        if fit.n_samples < MIN_ROWS:
            return None
        return Calibration.of(_q_of_real_rows(fit, covariance.held_rows, correlation, segments, random))
    if covariance.root is None:
        return None
    n = round(covariance.count * effective_row_share(correlation))
    if n < MIN_ROWS or _overfit_bound(n, fit.n_columns, fit.k) < MIN_OVERFIT:
        return None
    return Calibration.of(_q_of_simulated_rows(fit, covariance.root, n, random))


def _q_of_real_rows(
    fit: Decomposition, held: HeldRows, correlation: float, segments: Sequence[range], random: np.random.Generator
) -> Matrix:
    """Return the Q of held-out rows (m × k), with 1, 2, … k components.

    Autocorrelated rows are held out in consecutive runs, and their neighbours stay out of the refit too.
    The rows of `segments` are never held out. They stay in every refit, because the model itself was fitted to them.
    """
    order = np.arange(held.n_samples) if correlation else np.argsort(random.permutation(held.n_samples))
    is_in_segment = is_within(segments, order)
    n = int(np.count_nonzero(~is_in_segment))
    deviations = None if fit.scale is None else np.sqrt(held.variances)
    # Compacting causes rounding errors in proportion to the total variance, which would swamp a tiny residual.
    if held.is_wide and fit.scale is None and fit.residual_variance > MIN_REMAINDER_SHARE * fit.total_variance:
        held = held.compact()
    rows = held.take(np.append(order[~is_in_segment], order[is_in_segment]))
    correlated_lags = math.ceil(math.log(NEGLIGIBLE_CORRELATION) / math.log(correlation)) if correlation else 0
    margin = min(correlated_lags, n // MIN_ROWS_PER_MARGIN_ROW)
    fold_size = math.ceil(n / FOLDS)
    starts = list(range(0, n, fold_size))
    if rows.size * min(rows.shape) > MAX_SVD_COST:
        starts = starts[: math.ceil(ENOUGH_HELD_OUT_ROWS / effective_row_share(correlation) / fold_size)]
    folds = []
    for start in starts:
        stop = min(start + fold_size, n)
        kept = [rows[: max(start - margin, 0)], rows[min(stop + margin, n) :]]
        count = sum(map(len, kept))
        rows -= sum(part.sum(axis=0) for part in kept) / count
        folds.append(_q_of_fold(rows, slice(start, stop), kept, count, fit.k, deviations, held))
    return np.vstack(folds)


def _q_of_simulated_rows(fit: Decomposition, covariance: ScatterRoot, n: int, random: np.random.Generator) -> Matrix:
    """Return the Q (m × k) of rows that are held out of a simulated normal sample of size n."""
    deviations = None if fit.scale is None else np.sqrt(covariance.variances)
    left_out = min(n - 1, MAX_SIMULATED_ROWS)
    rows = _simulate_rows(covariance, n, left_out, random)
    fold_size = math.ceil(n / FOLDS)
    folds = []
    for start in range(0, left_out, fold_size):
        end = min(start + fold_size, left_out)
        count = n - (end - start)
        q = _q_of_fold(rows, slice(start, end), [rows[:start], rows[end:]], count, fit.k, deviations, covariance)
        folds.append(q * (count + 1) / count)  # a real row's Q would also include the error of the mean
    return np.vstack(folds)


def _overfit_bound(n: int, d: int, k: int) -> float:
    """Return by how many standard deviations Q can be larger in new rows than in fitted rows.

    The bound is for the worst case, which is pure noise.
    """
    ks = np.arange(1, min(k, d - 1) + 1)
    return float(np.max(np.sqrt(2 * d / n) * np.minimum(ks, d - ks) / np.sqrt(d - ks)))


def _q_of_fold(
    rows: Matrix,
    left_out: slice,
    kept: list[Matrix],
    n: int,
    k: int,
    deviations: Vector | None,
    covariance: ScatterRoot,
) -> Matrix:
    """Refit on `kept`, which represents n rows, and return the Q of `rows[left_out]` with 1, 2, … k components.

    `kept` holds views of `rows`. If the columns' standard `deviations` (d) are given, the scale is refitted too,
    and `rows` is rescaled in place.
    """
    split_parts = (np.array_split(part, PIECES if part.size > MAX_UNSPLIT_CELLS else 1) for part in kept)
    pieces = [piece for part in split_parts for piece in part if len(piece)]
    if deviations is not None:
        kept_deviations = np.sqrt(sum(column_dots(piece, piece) for piece in pieces) / (n - 1))
        varies = kept_deviations > MIN_DEVIATION_RATIO * deviations
        rows *= np.where(varies, deviations / np.maximum(kept_deviations, TINY), 1)
    refit = ScatterRoot(n, n, n - 1, np.zeros(rows.shape[1]), pieces, covariance.mapper)
    scores, q = _scores_and_q(refit, rows[left_out], min(k, max_components(refit)))
    return q_for_each_k(np.pad(scores, ((0, 0), (0, k - scores.shape[1]))), q)


def q_for_each_k(scores: Matrix, q: Vector) -> Matrix:
    """Return Q with 1, 2, … k components (m × k), from the scores (m × k) and Q with all k components (m).

    Dropping a component adds the square of its score to Q.
    """
    squares = np.column_stack([scores[:, 1:] ** 2, q])
    return np.cumsum(squares[:, ::-1], axis=1)[:, ::-1]


def _scores_and_q(refit: ScatterRoot, rows: Matrix, k: int) -> tuple[Matrix, Vector]:
    """Find k components of `refit`, and return the scores (m × k) and Q (m) of `rows` (m × d)."""
    n = refit.height
    d = refit.n_columns
    if n * d * min(n, d) <= MAX_SVD_COST:
        components = np.linalg.svd(np.vstack(refit.blocks), full_matrices=False)[2][:k]
    elif suits_eigendecomposition(k, refit):  # a refit can do without the gradient test
        scores = Eigendecomposition(refit).scores(rows)
        return scores[:, :k], np.square(scores[:, k:]).sum(axis=1)
    else:
        found = islice(find_components(refit, _ROUGH_SOLVER, k), k)
        components = np.reshape([component.weights for component in found], (-1, d))
    scores = rows @ components.T
    residuals = scores @ components
    residuals -= rows
    return scores, column_dots(residuals.T, residuals.T)


def _simulate_rows(covariance: ScatterRoot, n: int, count: int, random: np.random.Generator) -> Matrix:
    """Simulate `count` rows of a normal sample of size n whose sample covariance equals `covariance`.

    These rows come first in the result. The rows below them have the same scatter matrix as the rest of the sample.
    Such a sample is U·R, for any R with the scatter matrix RᵀR and a uniformly random U with orthonormal columns.
    """
    root = np.vstack(covariance.blocks) * np.sqrt((n - 1) / covariance.divisor)
    if len(root) > n - 1:
        _, singular_values, directions = np.linalg.svd(root, full_matrices=False)
        largest_entries = directions[np.arange(len(singular_values)), np.abs(directions).argmax(axis=1)]
        signs = np.sign(largest_entries)  # so that the result does not depend on how the scatter matrix was summed
        root = ((singular_values * signs)[:, None] * directions)[: n - 1]
    normal = np.vstack([random.standard_normal((len(root), count)), wishart_root(random, n - 1 - len(root), count)])
    mixing = np.linalg.qr(normal)[0][: len(root)].T
    rows = mixing @ root
    eigenvalues, eigenvectors = np.linalg.eigh(mixing @ mixing.T)
    # With U for `mixing`, this matrix makes I − Uᵀ·shrink·U the square root of I − UᵀU.
    shrink = (eigenvectors / (1 + np.sqrt(np.clip(1 - eigenvalues, 0, 1)))) @ eigenvectors.T
    return np.vstack([rows, root - mixing.T @ (shrink @ rows)])
