"""A bounded sample of the fitted rows, which shows what a covariance cannot: their order and their tails."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.values import Value, replace

WINDOW_LENGTH = 3  # the sample consists of windows of this many consecutive rows

# A sample has as many windows as fit into SAMPLE_CELLS, within these bounds. Only a window's first row is counted.
SAMPLE_CELLS = 2**18
MIN_CAPACITY = 60
MAX_CAPACITY = 4000

BLOCK_CELLS = 2**15  # the cells that one block contributes, counted in the same way
MAX_OVERFILL = 3  # a sample is thinned once it holds more than this multiple of its capacity

# The multiples of the golden ratio spread evenly modulo 1, and do not line up with any period in the data.
_GOLDEN_FRACTION = 0.6180339887498949

Windows = NDArray[np.float64]  # WINDOW_LENGTH × count × d


class _Piece(Value):
    """The windows that were sampled from one block, or from several blocks after thinning."""

    keys: Vector  # count
    starts: Indices  # count; the position of each window's first row among the fitted rows
    windows: Windows


class RowSample(Value):
    """Reservoir sampling: each window of rows gets a key, and those with the smallest keys are kept, in their order.

    The samples of consecutive blocks can be added, and the sum does not depend on the number of threads.
    """

    pieces: tuple[_Piece, ...] = ()
    count: int = 0  # the number of windows in all the pieces
    rows: int = 0  # the number of rows that the windows were drawn from

    @classmethod
    def of(cls, rows: Matrix, may_have_gaps: bool = False) -> "RowSample":
        """Sample one block of rows (n × d).

        A complete wide table stays in memory and can be sampled again, so a few windows are enough. Missing values
        are filled in there, so a table with gaps needs a sample of full size now.
        """
        if len(rows) < WINDOW_LENGTH or not rows.size:
            return cls(rows=len(rows))
        keys = _keys(len(rows))
        min_windows = MIN_CAPACITY if may_have_gaps else 2
        starts = _lowest_positions(keys, max(min_windows, BLOCK_CELLS // rows.shape[1]))
        if len(starts) == len(keys):  # every window is kept, so the windows can be views of one copy of the rows
            windows = sliding_window_view(rows.copy(), WINDOW_LENGTH, axis=0).transpose(2, 0, 1)
        else:
            windows = rows[starts + np.arange(WINDOW_LENGTH)[:, None]]
        return cls((_Piece(keys[starts], starts, windows),), len(starts), len(rows))

    @classmethod
    def of_windows(cls, windows: Windows, n: int) -> "RowSample":
        """Make a sample from the windows that were taken at the `positions` of a whole table of n rows."""
        _, count, d = windows.shape
        return cls((_Piece(np.zeros(count), cls.positions(n, d)[0], windows),), count, n)

    @staticmethod
    def positions(n: int, d: int) -> Indices:
        """Return the positions (WINDOW_LENGTH × count) of the rows to sample from a whole n × d table."""
        return _lowest_positions(_keys(n), _capacity_for_width(d)) + np.arange(WINDOW_LENGTH)[:, None]

    def __add__(self, later: "RowSample") -> "RowSample":
        shifted = tuple(replace(piece, starts=piece.starts + self.rows) for piece in later.pieces)
        combined = RowSample(self.pieces + shifted, self.count + later.count, self.rows + later.rows)
        return combined.thinned() if combined.count and combined.count > MAX_OVERFILL * combined._capacity else combined

    def of_columns(self, columns: Indices) -> "RowSample":
        return replace(
            self, pieces=tuple(replace(piece, windows=piece.windows[:, :, columns]) for piece in self.pieces)
        )

    @property
    def has_gaps(self) -> bool:
        return any(np.isnan(piece.windows).any() for piece in self.pieces)

    @property
    def _capacity(self) -> int:
        return _capacity_for_width(self.pieces[0].windows.shape[2])

    def thinned(self) -> "RowSample":
        """Merge the pieces into one, which holds no more windows than the capacity."""
        keys = np.concatenate([piece.keys for piece in self.pieces])
        starts = np.concatenate([piece.starts for piece in self.pieces])
        is_chosen = np.zeros(len(keys), bool)
        is_chosen[_lowest_positions(keys, self._capacity)] = True
        borders = np.cumsum([len(piece.keys) for piece in self.pieces[:-1]], dtype=np.intp)
        choices = zip(self.pieces, np.split(is_chosen, borders), strict=True)
        windows = np.concatenate([piece.windows.compress(choice, axis=1) for piece, choice in choices], axis=1)
        return RowSample((_Piece(keys[is_chosen], starts[is_chosen], windows),), windows.shape[1], self.rows)


def _keys(n: int) -> Vector:
    """Return a quasi-random key between 0 and 1 for each window in a block of n rows."""
    multiples = np.arange(n, 2 * n - WINDOW_LENGTH + 1) * _GOLDEN_FRACTION
    return np.asarray(multiples - np.floor(multiples))


def _capacity_for_width(d: int) -> int:
    return min(max(SAMPLE_CELLS // d, MIN_CAPACITY), MAX_CAPACITY)


def _lowest_positions(keys: Vector, count: int) -> Indices:
    """Return the positions of the `count` lowest keys, in ascending order."""
    return np.arange(len(keys)) if len(keys) <= count else np.sort(np.argpartition(keys, count)[:count])
