"""--clusters and --quantiles: groups of rows that are found from their scores.

Clusters are fitted to a bounded sample of the rows. Quantiles hold the first score and the weight of every row.
"""

import warnings
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix, Vector, seeded_generator
from pca_cli.core.groups import ScoreGroups
from pca_cli.core.model import Model
from pca_cli.core.projection import Projected
from pca_cli.errors import PcaError
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.preprocessing import Preprocessing, fitted_rows
from pca_cli.passes.reshapes import read_rows
from pca_cli.settings.fitting import FitSettings
from pca_cli.tables.blocks import Block
from pca_cli.tables.scan import add_up
from pca_cli.values import Sum, Value, replace
from pca_cli.wording import listed, option

MAX_SAMPLE_ROWS = 20_000  # the largest number of rows that k-means is fitted to
KMEANS_STARTS = 10  # k-means keeps the best of this many random starts
MAX_SIZES_LISTED = 20
TIE_TOLERANCE = 1e-9  # in standard deviations; scores are rounded to this, so that rounding error splits no tie

Measure = Callable[[Matrix, Vector], Any]  # takes a block's scores and weights, and returns something that adds with +


class _Sample(Value):
    """Reservoir sampling: each row gets a random key, and the rows with the smallest keys are kept."""

    keys: Vector
    scores: Matrix
    weights: Vector

    def __add__(self, later: "_Sample") -> "_Sample":
        keys = np.append(self.keys, later.keys)
        scores = np.vstack([self.scores, later.scores])
        weights = np.append(self.weights, later.weights)
        kept = np.argsort(keys, kind="stable")[:MAX_SAMPLE_ROWS]
        return _Sample(keys[kept], scores[kept], weights[kept])


class _CollectedScores(Sum):
    """What the first pass collects. The lists have an array for each block, and are empty without --quantiles."""

    rows: int
    sample: _Sample
    first_scores: list[Vector]
    weights: list[Vector]


def with_score_groups(model: Model, dataset: Dataset, fitting: FitSettings) -> Model:
    """Return the model with the cluster centres and quantile cuts that `fitting` asks for."""
    seed = model.provenance.solver.seed
    preprocessing = Preprocessing(model.preparation).for_projecting
    unit = "weights" if model.preparation.row_weights else "sizes"

    def measure_all_rows(measure: Measure) -> Any:
        return read_rows(
            dataset, preprocessing, partial(_measure_block, model, measure), add_up, will_reread=True
        ).total

    collected: _CollectedScores = measure_all_rows(partial(_collect_scores, seed, bool(fitting.quantiles)))

    centres = None
    if fitting.clusters:
        centres = _fit_centres(collected.sample, fitting.clusters, seed)
        if collected.rows <= MAX_SAMPLE_ROWS:
            sizes = _cluster_sizes(centres, collected.sample.scores, collected.sample.weights)
            basis = "the scores"
        else:
            sizes = measure_all_rows(partial(_cluster_sizes, centres))
            basis = f"the scores of a sample of {MAX_SAMPLE_ROWS:,} rows"
        log.info(f"Found {fitting.clusters} clusters by k-means on {basis}, with {unit} {_format_sizes(sizes)}.")

    cuts = None
    if fitting.quantiles:
        resolution = TIE_TOLERANCE * model.view.score_deviations[0]
        scores = np.round(np.concatenate(collected.first_scores) / resolution) * resolution
        cuts, sizes = _quantile_cuts(scores, np.concatenate(collected.weights), fitting.quantiles)
        log.info(f"Cut {model.view.names[0]} into {fitting.quantiles} quantiles, with {unit} {_format_sizes(sizes)}.")
        if not sizes.all():
            log.warning("Rows with the same score stay together, so some quantiles are empty. Ask for fewer.")

    return replace(model, groups=ScoreGroups(centres, cuts))


def _measure_block(model: Model, measure: Measure, block: Block) -> Any:
    block = fitted_rows(model.preparation.missing, block)
    scores = Projected(model.decomposition, block.rows, model.preparation.missing).scores
    return measure(scores, np.ones(len(block)) if block.row_weights is None else block.row_weights)


def _collect_scores(seed: int, for_quantiles: bool, scores: Matrix, weights: Vector) -> _CollectedScores:
    # Each block is seeded by its first row, so the sample does not depend on which worker reads the block.
    block_seed = zlib.crc32(scores[:1].astype(np.float32).tobytes())
    keys = seeded_generator(seed, block_seed).random(len(scores))
    kept = np.argsort(keys, kind="stable")[:MAX_SAMPLE_ROWS]
    sample = _Sample(keys[kept], scores[kept], weights[kept])
    if not for_quantiles:
        return _CollectedScores(len(scores), sample, [], [])
    first_scores = scores[:, 0].copy()  # a view would keep the other components in memory
    return _CollectedScores(len(scores), sample, [first_scores], [weights])


def _quantile_cuts(scores: Vector, weights: Vector, count: int) -> tuple[Vector, Vector]:
    """Return the cuts between `count` groups of nearly equal weight, and the weight of each group.

    A cut lies halfway between two different scores, where the cumulative weight is nearest to its target.
    """
    values = np.unique(scores)
    cumulative = np.bincount(np.searchsorted(values, scores), weights).cumsum()
    total = cumulative[-1]
    targets = total * np.arange(1, count) / count

    below = np.searchsorted(cumulative, targets)  # for each cut, the position of the last value below it
    is_previous_nearer = (below > 0) & (targets - cumulative[below - 1] < cumulative[below] - targets)
    below -= is_previous_nearer
    below = np.minimum(below, max(len(values) - 2, 0))  # the largest value stays above the last cut
    above = np.minimum(below + 1, len(values) - 1)

    cuts = (values[below] + values[above]) / 2
    return cuts, np.diff(cumulative[below], prepend=0, append=total)


def _cluster_sizes(centres: Matrix, scores: Matrix, weights: Vector) -> Vector:
    """Return the total weight of the rows in each cluster."""
    (clusters,) = ScoreGroups(centres).numbers(scores)
    return np.asarray(np.bincount(clusters - 1, weights, len(centres)), dtype=np.float64)


def _fit_centres(sample: _Sample, count: int, seed: int) -> Matrix:
    """Return the k-means centres of the sample, sorted by their first score."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    distinct_rows = len(np.unique(sample.scores, axis=0))
    if distinct_rows < count:
        raise PcaError(
            f"{option('clusters', count)} needs as many different rows, and there are {distinct_rows}. "
            "Ask for fewer clusters."
        )
    order = np.lexsort(sample.scores.T[::-1])  # so that the order of the rows does not matter
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # several threads would sum in any order
        kmeans = KMeans(count, n_init=KMEANS_STARTS, random_state=seed % 2**32)
        centres = kmeans.fit(sample.scores[order], sample_weight=sample.weights[order]).cluster_centers_
    return np.asarray(centres[np.argsort(centres[:, 0], kind="stable")])


def _format_sizes(sizes: Vector) -> str:
    return listed(
        (f"{size:,.0f}" if size.is_integer() else f"{size:,.4g}" for size in sizes.tolist()), MAX_SIZES_LISTED
    )
