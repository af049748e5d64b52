"""Finding the rows that belong together, after Hubert, Rousseeuw and Vanden Branden's ROBPCA."""

from collections.abc import Callable

import numpy as np

from pca_cli.core.arrays import TINY, Indices, Mask, Matrix, Vector, direction, generator
from pca_cli.core.limits import Limits
from pca_cli.core.model import Model
from pca_cli.core.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.running import progress

FEWEST_ROWS = 12
CORE_SHARE = 0.6  # of the rows to start from: well short of three quarters, so the ranking need not be perfect
ALPHA = 0.001  # so low that sound data loses few rows, and its limits stay true
MOST_ROUNDS = 12
PAIRS, AXES = 200, 30
SAMPLE = 4000  # rows, for the medians


def rows_that_belong(rows: Matrix, is_scaled: bool, seed: int, fit: Callable[[Summary], Model]) -> Mask:
    """Start from the least outlying rows, and take in all that their model finds ordinary, until that settles."""
    n = len(rows)
    if n < FEWEST_ROWS:
        raise PcaError(f"--robust needs {FEWEST_ROWS} rows to tell which belong, and there are {n}. Leave it out.")
    random = generator(seed, 2)
    sample = random.permutation(n)[:SAMPLE]
    rows = rows - np.median(rows[sample], axis=0)
    if is_scaled:
        rows /= _spread(rows[sample])
    if rows.shape[1] > n:
        rows = Summary.of(rows).covariance().compact_rows(np.arange(n))
    core = np.zeros(n, dtype=bool)
    core[np.argsort(_outlyingness(rows, sample, random), kind="stable")[: int(np.ceil(CORE_SHARE * n))]] = True
    belong, tried = core, set[bytes]()
    with progress.task("Finding the rows that belong") as advance:
        while belong.tobytes() not in tried and len(tried) < MOST_ROUNDS:
            tried.add(belong.tobytes())
            excess = _excess(fit(Summary.of(rows[belong])), rows, belong)
            belong = excess <= max(1.0, float(np.sort(excess)[core.sum() - 1]))
            advance(1)
    return belong


def _excess(model: Model, rows: Matrix, is_fitted: Mask) -> Vector:
    """The larger of T² and Q, each as a share of its limit."""
    projected = model.project(rows)
    fitted, new = Limits.for_fitted_rows(model, ALPHA), Limits.for_new_rows(model, ALPHA)
    limits = np.where(is_fitted[:, None], [fitted.t2, fitted.q], [new.t2, new.q])
    return np.asarray((np.column_stack([projected.t2, projected.q]) / limits).max(axis=1))


def _outlyingness(rows: Matrix, sample: Indices, random: np.random.Generator) -> Vector:
    """Stahel and Donoho's: the most that a row stands out along any of many directions.

    Those run through pairs of rows, and along the plain principal axes, where a cluster of bad rows shows.
    """
    some = rows[sample]
    pairs = some[random.integers(len(some), size=PAIRS)] - some[random.integers(len(some), size=PAIRS)]
    axes = np.linalg.svd(some - some.mean(axis=0), full_matrices=False)[2][:AXES]
    directions = direction(np.vstack([pairs, axes]).T)
    centre = np.median(some @ directions, axis=0)
    spread = _spread(some @ directions - centre)
    pieces = np.array_split(rows, len(rows) // SAMPLE + 1)
    return np.concatenate([np.abs((piece @ directions - centre) / spread).max(axis=1) for piece in pieces])


def _spread(centred: Matrix) -> Vector:
    """The median distance from the centre; the mean one, where over half of the rows sit on it."""
    distances = np.abs(centred)
    median, mean = np.median(distances, axis=0), distances.mean(axis=0)
    return np.asarray(np.where(median > 1e-12 * mean, median, np.where(mean > TINY, mean, 1)))
