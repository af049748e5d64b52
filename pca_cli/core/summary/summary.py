"""All that a fit needs of its rows. It is the one place where tall and wide data differ."""

from collections.abc import Iterable, Iterator

import numpy as np

from pca_cli.core.arrays import TINY, Indices, Mapper, Mask, Matrix, Vector, in_pieces
from pca_cli.core.gaps.filling import observed_mean
from pca_cli.core.summary.dense import HeldRows, ScatterRoot
from pca_cli.core.summary.indicators import IndicatorScatter
from pca_cli.core.summary.moments import Moments
from pca_cli.values import Value, replace

SHARED_CELLS = 2**19  # of a folded scatter, that one thread multiplies by at a time
SMALL_TABLE = 2**16  # cells; so few are held whatever their shape


def rows_to_hold(columns: int) -> int:
    """Enough that the d × d work of a fold costs little beside the rows' products."""
    return max(3 * columns, SMALL_TABLE // max(columns, 1))


class Summary(Value):
    """Blocks of demeaned rows are held until they far outnumber the columns, and then folded into one.

    Gaps are to hold their column's mean, which is known only at the end. So with `fillings`, each part describes
    [value − filling, or 0 in a gap | 1, or 0 in a gap]. When the filling moves, the values change by
    a multiple of the flags: a linear map, which needs no second look at the rows.
    """

    parts: tuple[Moments, ...] = ()
    fillings: tuple[Vector, ...] = ()
    is_held: bool = True

    @classmethod
    def of(
        cls,
        rows: Matrix,
        row_weights: Vector | None = None,
        fill_gaps: bool = False,
        categories: tuple[range, ...] = (),
    ) -> "Summary":
        """`categories` has the columns of each one's indicators."""
        if not rows.size:
            return cls()
        fillings: tuple[Vector, ...] = ()
        if fill_gaps:
            seen = ~np.isnan(rows)
            filling = observed_mean(rows, row_weights)
            flagged = _has_own_flag(len(filling), categories)
            rows = np.hstack([np.where(seen, rows - filling, 0.0), seen[:, flagged]])
            fillings = (filling,)
        moments = Moments.of(rows, row_weights)
        if categories:
            moments = replace(moments, scatter=IndicatorScatter(moments.scatter.held, categories=categories))
        return cls((moments,), fillings)._bounded()

    @classmethod
    def of_pieces(cls, pieces: Iterable[Matrix], mapper: Mapper) -> "Summary":
        return cls.total(mapper(cls.of, pieces), mapper)

    @classmethod
    def total(cls, summaries: Iterable["Summary"], mapper: Mapper) -> "Summary":
        """Their sum, with the folding spread over threads."""

        def batches() -> Iterator[Summary]:
            batch = cls()
            for summary in summaries:
                batch = batch._followed_by(summary)
                if batch._is_tall:
                    yield batch
                    batch = cls()
            yield batch

        total = cls()
        for batch in mapper(cls._bounded, batches()):
            total += batch
            if len(total.parts) > 1 and all(part.scatter.is_matrix for part in total.parts):  # these are cheap to add
                total = total.folded()
        return total

    def __len__(self) -> int:
        return sum(part.count for part in self.parts)

    def __add__(self, later: "Summary") -> "Summary":
        return self._followed_by(later)._bounded()

    def folded(self) -> "Summary":
        alike = self._with_one_filling()
        return Summary((Moments.merged(alike.parts),), alike.fillings[:1], is_held=False)

    def covariance(self, mapper: Mapper = map) -> ScatterRoot:
        whole = self._with_one_filling() if self.is_held else self.folded()
        between = Moments.between(whole.parts)
        mean = between.mean
        if self.is_held:
            blocks = [part.scatter.rows for part in (*whole.parts, between)]
        else:
            (only,) = whole.parts
            blocks = in_pieces(only.scatter.rows, SHARED_CELLS)
        if whole.fillings:
            d = len(whole.fillings[0])
            mean = whole.fillings[0] + mean[:d]
            blocks = [block[:, :d].copy() for block in blocks]
        count = between.weight**2 / between.squared_weight
        divisor = between.weight - between.squared_weight / between.weight
        is_unweighted = between.weight == between.squared_weight == between.count
        kind = HeldRows if self.is_held and is_unweighted else ScatterRoot
        return kind(between.count, count, divisor, mean, blocks, mapper)

    @property
    def _is_tall(self) -> bool:
        held = sum(len(part.scatter.held) for part in self.parts)
        return held > 0 and held > rows_to_hold(len(self.parts[0].origin))

    def _followed_by(self, later: "Summary") -> "Summary":
        return Summary(self.parts + later.parts, self.fillings + later.fillings, self.is_held and later.is_held)

    def _bounded(self) -> "Summary":
        return self.folded() if self._is_tall else self

    def _with_one_filling(self) -> "Summary":
        if len(self.fillings) < 2:
            return self
        fillings = np.array(self.fillings)
        d = len(self.fillings[0])
        scatter = self.parts[0].scatter
        flags = _flag_positions(d, scatter.categories if isinstance(scatter, IndicatorScatter) else ())
        seen = np.array([part.weight * part.mean[flags] for part in self.parts])
        origin = fillings[seen.argmax(axis=0), np.arange(d)]
        mean = origin + (seen * (fillings - origin)).sum(axis=0) / np.maximum(seen.sum(axis=0), TINY)
        parts = tuple(_shifted(part, shift, flags) for part, shift in zip(self.parts, fillings - mean, strict=True))
        return replace(self, parts=parts, fillings=(mean,) * len(parts))


def _flag_positions(d: int, categories: tuple[range, ...]) -> Indices:
    """For each of the d columns, the position of its flag in [values | flags]."""
    return np.asarray(d - 1 + np.cumsum(_has_own_flag(d, categories)))


def _has_own_flag(d: int, categories: tuple[range, ...]) -> Mask:
    """A category's indicators have the same gaps, and share one flag. Copies of it would make the scatter singular."""
    has_own_flag = np.ones(d, dtype=bool)
    for columns in categories:
        has_own_flag[columns[1:]] = False
    return has_own_flag


def _shifted(part: Moments, shift: Vector, flags: Indices) -> Moments:
    def mapped(joint: Matrix) -> Matrix:
        moved = joint.copy()
        moved[..., : len(shift)] += shift * joint[..., flags]
        return moved

    scatter = replace(part.scatter, held=mapped(part.scatter.rows), is_matrix=False)
    return replace(part, origin=mapped(part.origin), offset=mapped(part.offset), scatter=scatter)
