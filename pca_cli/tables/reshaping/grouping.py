"""--by: a row for each group of rows, with its columns aggregated, or pivoted from long form."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix
from pca_cli.core.steps.levels import NO_LEVEL, factorize, spelling
from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.settings.shaping import Aggregate
from pca_cli.tables.blocks import Block, Origin
from pca_cli.tables.cells.cells import LARGEST_EXACT_INTEGER, Cells
from pca_cli.tables.formats.csv.records import MOST_COLUMNS
from pca_cli.values import Value
from pca_cli.wording import column_name, option, quoted

Key = tuple[str, ...]


class Grouping(Value):
    by: Sequence[str]
    other_columns: Sequence[str]  # the other columns, which stay if each group has one value in them
    aggregate: Aggregate | None
    pivot: str | None  # the column whose levels become columns
    gaps: Mapping[str, Collection[str]]  # the levels that mark a missing value, in `by` and `pivot`
    from_format_3: bool = False  # see `spelling`


class Piece(Value):
    """One block, with its groups and levels numbered in the order in which it has them."""

    block: Block
    keys: list[Key]
    groups: Indices  # of each row
    levels: list[Key]  # of the pivot
    level_numbers: Indices
    labels: dict[str, Cells]  # each group's cell, in the columns of `by` and in the carried ones that have only one
    sums_and_counts: tuple[Matrix, Matrix] | None  # of each group's cells; None if there is a pivot

    @classmethod
    def of(cls, grouping: Grouping, block: Block) -> "Piece":
        groups, first_rows, keys = _numbered(block, grouping, grouping.by, "by")
        level_numbers, _, levels = _numbered(block, grouping, [grouping.pivot] if grouping.pivot else [], "pivot")
        constant = [name for name in grouping.other_columns if _is_constant(block.cells[name], first_rows[groups])]
        labels = {name: block.cells[name].take(first_rows) for name in (*grouping.by, *constant)}
        sums_and_counts = None if grouping.pivot else _sums_and_counts(block, groups)
        return cls(block, keys, groups, levels, level_numbers, labels, sums_and_counts)


class GroupOrigin(Origin):
    by: Sequence[str]
    keys: Sequence[Key]

    def line_name(self, line: int) -> str:
        return "the group " + ", ".join(
            f"{column_name(name)} {quoted(cell)}" for name, cell in zip(self.by, self.keys[line - 1], strict=True)
        )


class RowGroups:
    """Sums and counts need room only for the result. A median needs the values themselves."""

    def __init__(self, grouping: Grouping) -> None:
        self._grouping = grouping
        self.keys: dict[Key, int] = {}
        self.levels: dict[Key, int] = {}
        self._labels: dict[str, list[Cells]] = {name: [] for name in (*grouping.by, *grouping.other_columns)}
        self._spellings: dict[str, list[str]] = {name: [] for name in grouping.other_columns}  # of each group's label
        self._sums: Matrix = np.zeros((0, 0))
        self._counts: Matrix = np.zeros((0, 0))  # of the cells with a value
        self._is_present = np.zeros((0, 0), dtype=bool)
        self._held: list[tuple[Indices, Indices, Matrix]] = []
        self._width = 0

    @classmethod
    def gathered(cls, grouping: Grouping, pieces: Iterator[Piece], share: int) -> "RowGroups":
        groups = cls(grouping)
        for piece in pieces:
            groups.add(piece)
        return groups

    def add(self, piece: Piece) -> None:
        earlier = len(self.keys)
        positions = _positions(piece.keys, self.keys)
        self._keep_labels(piece.labels, positions, is_new=positions >= earlier)
        groups = positions[piece.groups]
        values = piece.block.values
        columns = _positions(piece.levels, self.levels)[piece.level_numbers]
        self._make_room(len(self.levels) if self._grouping.pivot else values.shape[1])
        if piece.sums_and_counts is None:  # a pivot
            self._add_pairs(piece, groups, columns)
        else:
            sums, counts = piece.sums_and_counts
            self._sums[positions] += sums
            self._counts[positions] += counts
            self._is_present[positions] = True
        if self._grouping.aggregate == "median":
            self._held.append((groups, columns, values))
            cells = sum(held.size + 2 * len(held) for _, _, held in self._held)
            require_memory(24 * cells, option("aggregate", "median"), "Use mean, which holds no rows.")

    def labels(self) -> dict[str, Cells]:
        """The columns of --by, and the others that have one value in each group."""
        return {name: first.followed_by(later) for name, (first, *later) in self._labels.items()}

    def values(self) -> Matrix:
        """NaN where a group has no value. But under sum, a pair that is absent is 0."""
        import pandas as pd

        result = np.s_[: len(self.keys), : self._width]
        counts = self._counts[result]
        if self._grouping.aggregate == "sum":
            return np.where(self._is_present[result] & (counts == 0), np.nan, self._sums[result])
        if self._grouping.aggregate != "median":
            return np.asarray(self._sums[result] / np.where(counts > 0, counts, np.nan))
        groups, columns, values = map(np.concatenate, zip(*self._held, strict=True))
        if self._grouping.pivot:
            return pd.Series(values[:, 0]).groupby([groups, columns]).median().unstack().to_numpy()
        return pd.DataFrame(values, copy=False).groupby(groups).median().to_numpy()

    def _add_pairs(self, piece: Piece, groups: Indices, columns: Indices) -> None:
        import pandas as pd

        cells = groups * self._sums.shape[1] + columns
        if self._grouping.aggregate is None:
            is_repeat = self._is_present[groups, columns] | pd.Index(cells).duplicated()
            if is_repeat.any():
                raise self._repeated_pair(piece, int(is_repeat.argmax()))
        values = piece.block.values[:, 0]
        is_there = ~np.isnan(values)
        np.add.at(self._sums.reshape(-1), cells[is_there], values[is_there])
        np.add.at(self._counts.reshape(-1), cells[is_there], 1.0)
        self._is_present[groups, columns] = True

    def _repeated_pair(self, piece: Piece, row: int) -> PcaError:
        key = ", ".join(map(quoted, piece.keys[piece.groups[row]]))
        (level,) = piece.levels[piece.level_numbers[row]]
        return PcaError(
            f"{piece.block.place(row)}: {key} has a second value for {quoted(level)}. "
            f"Add to {option('by')} the column that tells them apart, "
            f"or combine them with {option('aggregate', 'mean', 'sum', 'median')}."
        )

    def _keep_labels(self, labels: Mapping[str, Cells], positions: Indices, is_new: Mask) -> None:
        for name, known in list(self._spellings.items()):
            spellings = _spellings(labels[name]) if name in labels else None
            known.extend(compress(spellings or (), is_new.tolist()))
            if spellings is None or list(map(known.__getitem__, positions.tolist())) != spellings:
                del self._spellings[name], self._labels[name]
        for name, pieces in self._labels.items():
            if is_new.any() or not pieces:
                pieces.append(labels[name].take(is_new))

    def _make_room(self, width: int) -> None:
        """The arrays grow by half again, so that they are seldom copied."""
        if width > MOST_COLUMNS:
            raise PcaError(
                f"{option('pivot')} gives over {MOST_COLUMNS:,} columns. Check that it is given as KEY=VALUE."
            )
        self._width = width
        sizes = zip((len(self.keys), width), self._sums.shape, strict=True)
        more = [0 if needed <= room else max(needed - room, room // 2) for needed, room in sizes]
        if not any(more):
            return
        shape = f"A table of {len(self.keys):,} groups by {width:,} columns"
        require_memory(
            32 * len(self.keys) * width,
            shape,
            f"Check {option('by')} and {option('pivot')}, or leave rows out with {option('where')}.",
        )
        padding: Any = [(0, extra) for extra in more]
        self._sums = np.pad(self._sums, padding)
        self._counts = np.pad(self._counts, padding)
        self._is_present = np.pad(self._is_present, padding)


def _sums_and_counts(block: Block, groups: Indices) -> tuple[Matrix, Matrix]:
    import pandas as pd

    by_group = pd.DataFrame(block.values, copy=False).groupby(groups)
    # Without gaps, one column of counts serves all the columns.
    counts = by_group.count().to_numpy() if block.has_gaps else np.bincount(groups)[:, None]
    return by_group.sum().to_numpy(), counts.astype(np.float64)


def _is_constant(cells: Cells, first_rows: Indices) -> bool:
    """Whether each row has the same value as the first row of its group."""
    if cells.storage == "numbers" and not (np.abs(cells.numbers) >= LARGEST_EXACT_INTEGER).any():
        return np.array_equal(cells.numbers[first_rows], cells.numbers, equal_nan=True)
    if cells.storage == "times":  # different instants prove that it varies; equal ones may be spelled differently
        times = cells.times["day first"]
        if (np.abs(times[first_rows] - times) > 0).any():
            return False

    def match_first_rows(rows: Indices) -> bool:
        return not len(rows) or _spellings(cells.take(rows)) == _spellings(cells.take(first_rows[rows]))

    # Most columns that vary show it at once, which spares comparing and spelling all their cells.
    if not match_first_rows(np.flatnonzero(first_rows != np.arange(len(cells)))[:1]):
        return False
    differing = np.flatnonzero(cells.codes[first_rows] != cells.codes)
    return match_first_rows(differing[:1]) and match_first_rows(differing)


def _spellings(cells: Cells) -> list[str]:
    return list(np.array(list(map(spelling, cells.distinct)), dtype=object)[cells.codes].tolist())


def _numbered(block: Block, grouping: Grouping, names: Sequence[str], field: str) -> tuple[Indices, Indices, list[Key]]:
    """A number for each row, by its levels in these columns; then the first row and the levels of each number."""
    import pandas as pd

    numbers = np.zeros(len(block), np.intp)
    spelled = []
    for name in names:
        codes, levels = factorize(block.cells[name], grouping.gaps[name], grouping.from_format_3)
        if NO_LEVEL in codes:
            raise _missing_key(block, int(codes.argmin()), name, field)
        numbers, _ = pd.factorize(numbers * len(levels) + codes)
        spelled.append((np.array(levels, dtype=object), codes))
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
    keys = list(zip(*(levels[codes[first_rows]].tolist() for levels, codes in spelled), strict=True))
    return numbers, first_rows, keys if names else [()]


def _missing_key(block: Block, row: int, name: str, field: str) -> PcaError:
    cell = block.cells[name].text_at(row)
    fault = f"{quoted(cell)} marks a missing value" if cell else "the cell is blank"
    condition = f"not missing(`{column_name(name)}`)"
    return PcaError(
        f"{block.place(row, name)}: {fault}, so {option(field)} cannot place the row. "
        f"Fill it in, or leave such rows out with {option('where', condition)}."
    )


def _positions(keys: Sequence[Key], known: dict[Key, int]) -> Indices:
    return np.array([known.setdefault(key, len(known)) for key in keys], np.intp)
