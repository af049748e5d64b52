"""The summary of the rows from which a fit is computed. It holds wide data whole, and reduces tall data to moments."""

from collections.abc import Iterable, Iterator

import numpy as np

from pca_cli.core.arrays import TINY, Indices, Mapper, Mask, Matrix, Vector, in_pieces
from pca_cli.core.gaps.filling import observed_mean
from pca_cli.core.summary.dense import HeldRows, ScatterRoot
from pca_cli.core.summary.indicators import IndicatorScatter
from pca_cli.core.summary.moments import Moments
from pca_cli.values import Value, replace

CELLS_PER_THREAD = 2**19  # a folded scatter is split into blocks of this size, which threads multiply separately
SMALL_TABLE_CELLS = 2**16  # a table with at most this many cells is held whole, whatever its shape
ROWS_HELD_PER_COLUMN = 3


def rows_to_hold(columns: int) -> int:
    """Return how many rows to hold before folding, so that the d × d work of a fold is small beside their products."""
    return max(ROWS_HELD_PER_COLUMN * columns, SMALL_TABLE_CELLS // max(columns, 1))


class Summary(Value):
    """The moments of a table's rows, in parts that can be computed separately and then added.

    Blocks of centred rows are held until they far outnumber the columns. They are then folded, which means that they
    are merged into one part with at most d × d values.

    A missing value is to be filled with its column's mean, which is known only at the end. Each part therefore has a
    provisional filling, and describes rows of the form [values | flags]. An observed cell has the value x − filling
    and the flag 1, and a missing cell has 0 for both. When the filling changes, the values change by a multiple of
    the flags. That is a linear map, so the rows need not be read again.
    """

    parts: tuple[Moments, ...] = ()
    fillings: tuple[Vector, ...] = ()  # for each part, the values (d) that fill its missing cells for now
    is_held: bool = True  # False once any rows have been folded

    @classmethod
    def of(
        cls,
        rows: Matrix,
        row_weights: Vector | None = None,
        fill_missing: bool = False,
        categories: tuple[range, ...] = (),
    ) -> "Summary":
        """Summarise `rows` (n × d), with optional `row_weights` (n).

        `categories` gives the indicator columns of each category.
        """
        if not rows.size:
            return cls()
        fillings: tuple[Vector, ...] = ()
        if fill_missing:
            is_observed = ~np.isnan(rows)
            filling = observed_mean(rows, row_weights)
            flagged = _has_own_flag(len(filling), categories)
            rows = np.hstack([np.where(is_observed, rows - filling, 0.0), is_observed[:, flagged]])
            fillings = (filling,)
        moments = Moments.of(rows, row_weights)
        if categories:
            moments = replace(moments, scatter=IndicatorScatter(moments.scatter.held, categories=categories))
        return cls((moments,), fillings)._fold_if_tall()

    @classmethod
    def of_pieces(cls, pieces: Iterable[Matrix], mapper: Mapper) -> "Summary":
        """Summarise complete, unweighted rows that are given in pieces."""
        return cls.total(mapper(cls.of, pieces), mapper)

    @classmethod
    def total(cls, summaries: Iterable["Summary"], mapper: Mapper) -> "Summary":
        """Add up the `summaries` in order, with the folding spread over threads."""

        def batches() -> Iterator[Summary]:
            batch = cls()
            for summary in summaries:
                batch = batch._concatenate(summary)
                if batch._is_tall:
                    yield batch
                    batch = cls()
            yield batch

        total = cls()
        for batch in mapper(cls._fold_if_tall, batches()):
            total += batch
            # Scatter matrices are cheap to add, so they are folded at once.
            if len(total.parts) > 1 and all(part.scatter.is_matrix for part in total.parts):
                total = total.folded()
        return total

    def __len__(self) -> int:
        return sum(part.count for part in self.parts)

    def __add__(self, later: "Summary") -> "Summary":
        return self._concatenate(later)._fold_if_tall()

    def folded(self) -> "Summary":
        """Return the summary with all its parts merged into one."""
        aligned = self._with_common_filling()
        return Summary((Moments.merged(aligned.parts),), aligned.fillings[:1], is_held=False)

    def covariance(self, mapper: Mapper = map) -> ScatterRoot:
        """Return the covariance of the rows. If they have `fillings`, missing values count as their column's mean."""
        summary = self._with_common_filling() if self.is_held else self.folded()
        between = Moments.between(summary.parts)
        mean = between.mean
        if self.is_held:
            blocks = [part.scatter.rows for part in (*summary.parts, between)]
        else:
            (merged_part,) = summary.parts
            blocks = in_pieces(merged_part.scatter.rows, CELLS_PER_THREAD)
        if summary.fillings:
            d = len(summary.fillings[0])
            mean = summary.fillings[0] + mean[:d]  # the second term only corrects rounding error
            blocks = [block[:, :d].copy() for block in blocks]
        count = between.weight**2 / between.squared_weight  # Kish's effective sample size
        divisor = between.weight - between.squared_weight / between.weight
        is_unweighted = between.weight == between.squared_weight == between.count
        covariance_class = HeldRows if self.is_held and is_unweighted else ScatterRoot
        return covariance_class(between.count, count, divisor, mean, blocks, mapper)

    @property
    def _is_tall(self) -> bool:
        """True if so many rows are held that they should be folded."""
        held = sum(len(part.scatter.held) for part in self.parts)
        return held > 0 and held > rows_to_hold(len(self.parts[0].origin))

    def _concatenate(self, later: "Summary") -> "Summary":
        return Summary(self.parts + later.parts, self.fillings + later.fillings, self.is_held and later.is_held)

    def _fold_if_tall(self) -> "Summary":
        return self.folded() if self._is_tall else self

    def _with_common_filling(self) -> "Summary":
        """Return the summary with every part's filling changed to the overall mean of the observed values."""
        if len(self.fillings) < 2:
            return self
        fillings = np.array(self.fillings)
        d = len(self.fillings[0])
        scatter = self.parts[0].scatter
        flags = _flag_positions(d, scatter.categories if isinstance(scatter, IndicatorScatter) else ())
        observed_weights = np.array([part.weight * part.mean[flags] for part in self.parts])
        origin = fillings[observed_weights.argmax(axis=0), np.arange(d)]
        total_weights = np.maximum(observed_weights.sum(axis=0), TINY)
        mean = origin + (observed_weights * (fillings - origin)).sum(axis=0) / total_weights
        parts = tuple(
            _shift_observed(part, shift, flags) for part, shift in zip(self.parts, fillings - mean, strict=True)
        )
        return replace(self, parts=parts, fillings=(mean,) * len(parts))


def _flag_positions(d: int, categories: tuple[range, ...]) -> Indices:
    """Return the position in [values | flags] of the flag of each of the d columns."""
    return np.asarray(d - 1 + np.cumsum(_has_own_flag(d, categories)))


def _has_own_flag(d: int, categories: tuple[range, ...]) -> Mask:
    """Return a mask (d) of the columns that have a flag of their own.

    A category's indicators are missing in the same rows, so they share one flag. Copies of that flag would make the
    scatter matrix singular.
    """
    has_own_flag = np.ones(d, dtype=bool)
    for columns in categories:
        has_own_flag[columns[1:]] = False
    return has_own_flag


def _shift_observed(part: Moments, shift: Vector, flags: Indices) -> Moments:
    """Return the moments of `part` after `shift` (d) has been added to its observed values."""

    def apply_shift(joint: Matrix) -> Matrix:
        moved = joint.copy()
        moved[..., : len(shift)] += shift * joint[..., flags]
        return moved

    scatter = replace(part.scatter, held=apply_shift(part.scatter.rows), is_matrix=False)
    return replace(part, origin=apply_shift(part.origin), offset=apply_shift(part.offset), scatter=scatter)
