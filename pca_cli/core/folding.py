"""The one place where tall and wide data differ: rows are held until they outnumber the columns."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain
from operator import add

import numpy as np

from pca_cli.core.arrays import Mapper, Matrix
from pca_cli.core.covariance import Covariance, DenseCovariance, FactoredCovariance
from pca_cli.core.missing import observed_mean
from pca_cli.core.moments import GappyMoments, Moments

SMALL_TABLE = 2**18  # cells; so few are held whatever their shape, since Xᵀ(Xw) rounds less than C·w
LARGEST_BATCH = 2048  # rows

Folded = Moments | GappyMoments


def rows_to_hold(columns: int) -> int:
    return max(2 * columns, SMALL_TABLE // max(columns, 1))


def hold_or_fold(blocks: Iterable[Matrix], fill_gaps: bool, mapper: Mapper) -> list[Matrix] | Folded:
    """The blocks themselves if the input ends early, and otherwise their moments."""
    blocks, count = filter(np.size, blocks), 0
    held: deque[Matrix] = deque()
    for block in blocks:
        held.append(block)
        count += len(block)
        if count > rows_to_hold(block.shape[1]):
            released = (held.popleft() for _ in range(len(held)))
            return fold(chain(released, blocks), fill_gaps, mapper) or []
    return list(held)


def fold(blocks: Iterable[Matrix], fill_gaps: bool, mapper: Mapper = map) -> Folded | None:
    """The moments of all the blocks, merged in order. None if there are no rows."""

    def moments(batch: list[Matrix]) -> Folded:
        rows = batch[0] if len(batch) == 1 else np.vstack(batch)
        batch.clear()  # or the rows are held twice
        return GappyMoments.of(rows) if fill_gaps else Moments.of(rows)

    parts = mapper(moments, _batches(filter(np.size, blocks)))
    first = next(parts, None)
    return None if first is None else reduce(add, parts, first)


def covariance_of(summary: list[Matrix] | Folded, fill_gaps: bool, mapper: Mapper = map) -> Covariance:
    """Held blocks are used up: they are filled and demeaned in place."""
    if not isinstance(summary, list):
        return DenseCovariance.of(summary if isinstance(summary, Moments) else summary.filled())
    if fill_gaps:
        mean = observed_mean(np.vstack(summary))
        for block in summary:
            np.copyto(block, mean, where=np.isnan(block))
    return FactoredCovariance.demeaning(summary, mapper)


def _batches(blocks: Iterable[Matrix]) -> Iterator[list[Matrix]]:
    """Enough rows at a time that the d × d merge costs little beside their products."""
    batch: list[Matrix] = []
    for block in blocks:
        batch.append(block)
        if sum(map(len, batch)) >= min(2 * block.shape[1], LARGEST_BATCH):
            yield batch
            batch = []
    if batch:
        yield batch
