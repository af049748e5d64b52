"""A bounded sample of the fitted rows, which shows what a covariance cannot: their order and their tails."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.values import Value, replace

RUN = 3  # consecutive rows
MOST_RUNS = 4000
SAMPLE_CELLS = 2**18  # in the first rows of the runs
BLOCK_CELLS = 2**15  # the same, of what one block gives
_GOLDEN = 0.6180339887498949  # its multiples spread evenly, and follow no period of the data

Runs = NDArray[np.float64]  # RUN × count × d


class _Piece(Value):
    keys: Vector  # count
    starts: Indices  # count; the position of each run's first row among the fitted rows
    runs: Runs


class RowSample(Value):
    """Reservoir sampling: each run of rows gets a key, and the runs with the smallest keys are kept, in their order.

    The samples of consecutive blocks can be added, and the sum does not depend on the number of threads.
    """

    pieces: tuple[_Piece, ...] = ()
    count: int = 0  # of the runs in the pieces
    rows: int = 0  # that the runs were drawn from

    @classmethod
    def of(cls, rows: Matrix) -> "RowSample":
        """Sample one block of rows (n × d)."""
        if len(rows) < RUN or not rows.size:
            return cls(rows=len(rows))
        keys = _keys(len(rows))
        starts = _lowest(keys, max(2, BLOCK_CELLS // rows.shape[1]))
        if len(starts) == len(keys):  # then the runs can overlap in one copy of the rows
            runs = sliding_window_view(rows.copy(), RUN, axis=0).transpose(2, 0, 1)
        else:
            runs = rows[starts + np.arange(RUN)[:, None]]
        return cls((_Piece(keys[starts], starts, runs),), len(starts), len(rows))

    @classmethod
    def of_runs(cls, runs: Runs, n: int) -> "RowSample":
        """Wrap the runs that were taken at the `positions` of a whole table of n rows."""
        _, count, d = runs.shape
        return cls((_Piece(np.zeros(count), cls.positions(n, d)[0], runs),), count, n)

    @staticmethod
    def positions(n: int, d: int) -> Indices:
        """Return the positions (RUN × count) of the rows to sample from a whole n × d table."""
        return _lowest(_keys(n), _most_runs(d)) + np.arange(RUN)[:, None]

    def __add__(self, later: "RowSample") -> "RowSample":
        shifted = tuple(replace(piece, starts=piece.starts + self.rows) for piece in later.pieces)
        both = RowSample(self.pieces + shifted, self.count + later.count, self.rows + later.rows)
        return both.thinned() if both.count and both.count > 3 * both._capacity else both

    def of_columns(self, columns: Indices) -> "RowSample":
        return replace(self, pieces=tuple(replace(piece, runs=piece.runs[:, :, columns]) for piece in self.pieces))

    @property
    def has_gaps(self) -> bool:
        return any(np.isnan(piece.runs).any() for piece in self.pieces)

    @property
    def _capacity(self) -> int:
        return _most_runs(self.pieces[0].runs.shape[2])

    def thinned(self) -> "RowSample":
        """Merge the pieces into one, which holds no more runs than the capacity."""
        keys = np.concatenate([piece.keys for piece in self.pieces])
        starts = np.concatenate([piece.starts for piece in self.pieces])
        is_chosen = np.zeros(len(keys), bool)
        is_chosen[_lowest(keys, self._capacity)] = True
        borders = np.cumsum([len(piece.keys) for piece in self.pieces[:-1]], dtype=np.intp)
        choices = zip(self.pieces, np.split(is_chosen, borders), strict=True)
        runs = np.concatenate([piece.runs.compress(choice, axis=1) for piece, choice in choices], axis=1)
        return RowSample((_Piece(keys[is_chosen], starts[is_chosen], runs),), runs.shape[1], self.rows)


def _keys(rows: int) -> Vector:
    """Return a quasi-random key between 0 and 1 for each run in a block of so many rows."""
    multiples = np.arange(rows, 2 * rows - RUN + 1) * _GOLDEN
    return np.asarray(multiples - np.floor(multiples))


def _most_runs(d: int) -> int:
    return min(max(SAMPLE_CELLS // d, 60), MOST_RUNS)


def _lowest(keys: Vector, count: int) -> Indices:
    return np.arange(len(keys)) if len(keys) <= count else np.sort(np.argpartition(keys, count)[:count])
