"""A bounded sample of the fitted rows, which shows what a covariance cannot: their order and their tails."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.values import Value

RUN = 3  # consecutive rows
MOST_RUNS = 4000
SAMPLE_CELLS = 2**18  # in the first rows of the runs
BLOCK_CELLS = 2**15  # the same, of what one block gives
_GOLDEN = 0.6180339887498949  # its multiples spread evenly, and follow no period of the data

Runs = NDArray[np.float64]  # RUN × count × d


class RowSample(Value):
    """Each run has drawn a lot, and the lowest lots stay. So samples merge, whatever the number of threads."""

    pieces: tuple[tuple[Vector, Runs], ...] = ()
    count: int = 0  # of the runs in them

    @classmethod
    def of(cls, rows: Matrix) -> "RowSample":
        """Of one block."""
        if len(rows) < RUN or not rows.size:
            return cls()
        lots = _lots(len(rows))
        starts = _lowest(lots, max(2, BLOCK_CELLS // rows.shape[1]))
        if len(starts) == len(lots):  # then the runs can overlap in one copy of the rows
            runs = sliding_window_view(rows.copy(), RUN, axis=0).transpose(2, 0, 1)
        else:
            runs = rows[starts + np.arange(RUN)[:, None]]
        return cls(((lots[starts], runs),), len(starts))

    @classmethod
    def of_runs(cls, runs: Runs) -> "RowSample":
        """Those at the `positions` of a whole table."""
        count = runs.shape[1]
        return cls(((np.zeros(count), runs),), count)

    @staticmethod
    def positions(n: int, d: int) -> Indices:
        """Of the rows in a sample from a whole table, as RUN × count."""
        return _lowest(_lots(n), _most_runs(d)) + np.arange(RUN)[:, None]

    def __add__(self, later: "RowSample") -> "RowSample":
        both = RowSample(self.pieces + later.pieces, self.count + later.count)
        return both._thinned() if both.count and both.count > 3 * both._room else both

    def of_columns(self, columns: Indices) -> "RowSample":
        return RowSample(tuple((lots, runs[:, :, columns]) for lots, runs in self.pieces), self.count)

    @property
    def has_gaps(self) -> bool:
        return any(np.isnan(runs).any() for _, runs in self.pieces)

    @property
    def runs(self) -> Runs:
        return self._thinned().pieces[0][1] if self.pieces else np.empty((RUN, 0, 0))

    @property
    def _room(self) -> int:
        _, runs = self.pieces[0]
        return _most_runs(runs.shape[2])

    def _thinned(self) -> "RowSample":
        lots = np.concatenate([lots for lots, _ in self.pieces])
        is_chosen = np.zeros(len(lots), bool)
        is_chosen[_lowest(lots, self._room)] = True
        borders = np.cumsum([len(lots) for lots, _ in self.pieces[:-1]], dtype=np.intp)
        choices = zip(self.pieces, np.split(is_chosen, borders), strict=True)
        runs = np.concatenate([runs.compress(choice, axis=1) for (_, runs), choice in choices], axis=1)
        return RowSample(((lots[is_chosen], runs),), runs.shape[1])


def _lots(rows: int) -> Vector:
    """For each run that so many rows have."""
    multiples = np.arange(rows, 2 * rows - RUN + 1) * _GOLDEN
    return np.asarray(multiples - np.floor(multiples))


def _most_runs(d: int) -> int:
    return min(max(SAMPLE_CELLS // d, 60), MOST_RUNS)


def _lowest(lots: Vector, count: int) -> Indices:
    return np.arange(len(lots)) if len(lots) <= count else np.sort(np.argpartition(lots, count)[:count])
