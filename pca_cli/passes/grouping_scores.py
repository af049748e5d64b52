"""--clusters and --quantiles, in flat memory. A table that is no larger than the sample takes one pass."""

import warnings
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices, Matrix, Vector, generator
from pca_cli.core.groups import ScoreGroups
from pca_cli.core.model import Model
from pca_cli.core.projection import Projected
from pca_cli.errors import PcaError
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.intake import Intake, fitted_rows, read_rows
from pca_cli.running.machine import require_room_for_scipy
from pca_cli.settings.fitting import Fitting
from pca_cli.tables.blocks import Block
from pca_cli.tables.scan import add_up
from pca_cli.values import Sum, Value, replace
from pca_cli.wording import listed

SAMPLE = 20_000  # rows, for k-means
STARTS = 10
BINS = 2**14  # of the first scores, which show between which of them each cut falls
GRAIN = 1e-9  # of the first scores' deviation: closer ones are tied

Measure = Callable[[Matrix, Vector], Any]  # of some rows' scores and weights


class _Sample(Value):
    """Each row draws a lot, and the lowest lots stay."""

    lots: Vector
    scores: Matrix
    weights: Vector

    def __add__(self, later: "_Sample") -> "_Sample":
        lots = np.append(self.lots, later.lots)
        kept = np.argsort(lots, kind="stable")[:SAMPLE]
        return _Sample(
            lots[kept], np.vstack([self.scores, later.scores])[kept], np.append(self.weights, later.weights)[kept]
        )


class _Survey(Sum):
    rows: int
    sample: _Sample
    histogram: Vector  # of the weights


class _Closer(Sum):
    near_cuts: dict[int, float]  # the weight at each first score in the bins that hold a cut, in grains
    cluster_sizes: Vector


def with_score_groups(model: Model, dataset: Dataset, fitting: Fitting) -> Model:
    seed = model.provenance.solver.seed
    deviation = float(model.view.score_deviations[0])
    intake = Intake(model.preparation).for_projecting

    def over_the_table(measure: Measure) -> Any:
        return read_rows(dataset, intake, partial(_measure_block, model, measure), add_up, keep=True).total

    survey: _Survey = over_the_table(partial(_survey, deviation, seed))
    centres = _centres(survey.sample, fitting.clusters, seed) if fitting.clusters else None
    targets = survey.histogram.sum() * np.arange(1, fitting.quantiles or 0) / (fitting.quantiles or 1)
    bins = _bins_around(survey.histogram, targets)
    look_closer = partial(_look_closer, deviation, bins, ScoreGroups(centres))
    is_whole = survey.rows == len(survey.sample.lots)
    closer: _Closer = (
        look_closer(survey.sample.scores, survey.sample.weights) if is_whole else over_the_table(look_closer)
    )
    unit = "weights" if model.preparation.row_weights else "sizes"
    if fitting.clusters:
        basis = "" if is_whole else f" of a sample of {SAMPLE:,} rows"
        log.info(
            f"Found {fitting.clusters} clusters by k-means on the scores{basis}, "
            f"with {unit} {_shown(closer.cluster_sizes)}."
        )
    cuts = None
    if fitting.quantiles:
        cuts, sizes = _cuts(survey.histogram, bins, closer.near_cuts, targets)
        cuts *= GRAIN * deviation
        log.info(f"Cut {model.view.names[0]} into {fitting.quantiles} quantiles, with {unit} {_shown(sizes)}.")
        if not sizes.all():
            log.warning("Rows with the same score stay together, so some quantiles are empty. Ask for fewer.")
    return replace(model, groups=ScoreGroups(centres, cuts))


def _measure_block(model: Model, measure: Measure, block: Block) -> Any:
    block = fitted_rows(model.preparation.missing, block)
    scores = Projected(model.decomposition, block.rows, model.preparation.missing).scores
    return measure(scores, np.ones(len(block)) if block.row_weights is None else block.row_weights)


def _survey(deviation: float, seed: int, scores: Matrix, weights: Vector) -> _Survey:
    lots = generator(seed, zlib.crc32(scores[:1].astype(np.float32).tobytes())).random(len(scores))
    histogram = np.bincount(_bin_of(_grains(scores, deviation)), weights, BINS)
    sample = _Sample(lots[:0], scores[:0], weights[:0]) + _Sample(lots, scores, weights)
    return _Survey(len(scores), sample, np.asarray(histogram, dtype=np.float64))


def _look_closer(deviation: float, bins: Indices, clusters: ScoreGroups, scores: Matrix, weights: Vector) -> _Closer:
    grains = _grains(scores, deviation)
    is_near = np.isin(_bin_of(grains), bins)
    values, codes = np.unique(grains[is_near], return_inverse=True)
    near_cuts = dict(zip(values.tolist(), np.bincount(codes, weights[is_near]).tolist(), strict=True))
    if clusters.centres is None:
        return _Closer(near_cuts, np.zeros(0))
    sizes = np.bincount(clusters.numbers(scores)[0] - 1, weights, len(clusters.centres))
    return _Closer(near_cuts, np.asarray(sizes, dtype=np.float64))


def _grains(scores: Matrix, deviation: float) -> Indices:
    return np.asarray(np.round(scores[:, 0] / (GRAIN * deviation)).clip(-9e18, 9e18), dtype=np.int64)


def _bin_of(grains: Indices) -> Indices:
    """The bins are narrowest at the centre, where most rows are."""
    places = np.arcsinh(grains * GRAIN * 100) / 20 + 0.5
    return np.asarray((BINS * places).clip(0, BINS - 1), dtype=np.intp)


def _bins_around(histogram: Vector, targets: Vector) -> Indices:
    """The bin in which the weight so far reaches each target, and the nearest filled one on each side."""
    filled = np.flatnonzero(histogram)
    places = np.searchsorted(histogram[filled].cumsum(), targets)
    return np.unique(filled[(places[:, None] + [-1, 0, 1]).clip(0, len(filled) - 1)])


def _cuts(histogram: Vector, bins: Indices, near_cuts: dict[int, float], targets: Vector) -> tuple[Vector, Vector]:
    """In grains, each halfway between two rows, where the weight below comes nearest its target; and the weights."""
    values = np.array(sorted(near_cuts))
    others = histogram.copy()
    others[bins] = 0
    below = np.cumsum([near_cuts[value] for value in values.tolist()]) + others.cumsum()[_bin_of(values)]
    last = np.minimum(np.searchsorted(below, targets), len(values) - 1)
    is_earlier_nearer = (last > 0) & (targets - below[last - 1] < below[last] - targets)
    last = np.minimum(last - is_earlier_nearer, max(len(values) - 2, 0))
    cuts = values[last] / 2 + values[np.minimum(last + 1, len(values) - 1)] / 2
    return cuts, np.diff(below[last], prepend=0, append=histogram.sum())


def _centres(sample: _Sample, count: int, seed: int) -> Matrix:
    require_room_for_scipy()
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    different = len(np.unique(sample.scores, axis=0))
    if different < count:
        raise PcaError(f"--clusters {count} needs as many different rows, and there are {different}. Ask for fewer.")
    order = np.lexsort(sample.scores.T[::-1])  # so that the order of the rows does not matter
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # its threads would add up in any order
        means = KMeans(count, n_init=STARTS, random_state=seed % 2**32)
        centres = means.fit(sample.scores[order], sample_weight=sample.weights[order]).cluster_centers_
    return np.asarray(centres[np.argsort(centres[:, 0], kind="stable")])


def _shown(sizes: Vector) -> str:
    return listed((f"{size:,.0f}" if size.is_integer() else f"{size:,.4g}" for size in sizes.tolist()), 20)
