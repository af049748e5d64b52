"""--by: a row for each group of rows, with its columns aggregated, or pivoted from long form."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.core.steps.levels import spelling
from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.settings.shaping import Aggregate
from pca_cli.tables.blocks import Block, Origin
from pca_cli.tables.formats.csv.records import MOST_COLUMNS
from pca_cli.values import Value
from pca_cli.wording import quoted

Key = tuple[str, ...]
Labels = NDArray[np.object_]


class Grouping(Value):
    by: Sequence[str]
    carried: Sequence[str]  # the other columns, which stay if each group has one value in them
    aggregate: Aggregate | None
    pivot: str | None  # the column whose levels become columns


class Piece(Value):
    """One block, with its groups and levels numbered in the order in which it has them."""

    block: Block
    keys: list[Key]
    groups: Indices  # of each row
    levels: list[Key]  # of the pivot
    level_numbers: Indices
    labels: dict[str, Labels]  # each group's value, in the carried columns that have only one

    @classmethod
    def of(cls, grouping: Grouping, block: Block) -> "Piece":
        groups, first_rows, keys = _numbered(block, grouping.by, "--by")
        level_numbers, _, levels = _numbered(block, [grouping.pivot] if grouping.pivot else [], "--pivot")
        labels = {}
        for name in grouping.carried:
            cells = np.array(block.text[name], dtype=object)
            if (cells[first_rows][groups] == cells).all():
                labels[name] = cells[first_rows]
        return cls(block, keys, groups, levels, level_numbers, labels)


class GroupOrigin(Origin):
    by: Sequence[str]
    keys: Sequence[Key]

    def line_name(self, line: int) -> str:
        return "the group " + ", ".join(
            f"{name} {quoted(cell)}" for name, cell in zip(self.by, self.keys[line - 1], strict=True)
        )


class Groups:
    """Sums and counts need room only for the result. A median needs the values themselves."""

    def __init__(self, grouping: Grouping) -> None:
        self._grouping = grouping
        self.keys: dict[Key, int] = {}
        self.levels: dict[Key, int] = {}
        self.labels: dict[str, list[str]] = {name: [] for name in grouping.carried}
        self._sums: Matrix = np.zeros((0, 0))
        self._counts: Matrix = np.zeros((0, 0))  # of the cells with a value
        self._is_present = np.zeros((0, 0), dtype=bool)
        self._held: list[tuple[Indices, Indices, Matrix]] = []
        self._width = 0

    @classmethod
    def gathered(cls, grouping: Grouping, pieces: Iterator[Piece], share: int) -> "Groups":
        groups = cls(grouping)
        for piece in pieces:
            groups.add(piece)
        return groups

    def add(self, piece: Piece) -> None:
        positions = _positions(piece.keys, self.keys)
        self._keep_labels(piece.labels, positions)
        groups = positions[piece.groups]
        values = piece.block.values
        columns = _positions(piece.levels, self.levels)[piece.level_numbers]
        self._make_room(len(self.levels) if self._grouping.pivot else values.shape[1])
        if self._grouping.pivot:
            self._add_pairs(piece, groups, columns)
        else:
            by_group = pd.DataFrame(values, copy=False).groupby(piece.groups)
            self._sums[positions] += by_group.sum().to_numpy()
            self._counts[positions] += by_group.count().to_numpy()
            self._is_present[positions] = True
        if self._grouping.aggregate == "median":
            self._held.append((groups, columns, values))
            cells = sum(held.size + 2 * len(held) for _, _, held in self._held)
            require_memory(24 * cells, "--aggregate median", "Use mean, which holds no rows.")

    def values(self) -> Matrix:
        """NaN where a group has no value. But under sum, a pair that is absent is 0."""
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
            "Add to --by the column that tells them apart, or combine them with --aggregate mean, sum or median."
        )

    def _keep_labels(self, labels: Mapping[str, Labels], positions: Indices) -> None:
        for name, known in list(self.labels.items()):
            if name not in labels:
                del self.labels[name]
                continue
            known.extend(labels[name][positions >= len(known)].tolist())
            if list(map(known.__getitem__, positions.tolist())) != labels[name].tolist():
                del self.labels[name]

    def _make_room(self, width: int) -> None:
        """The arrays grow by half again, so that they are seldom copied."""
        if width > MOST_COLUMNS:
            raise PcaError(f"--pivot gives over {MOST_COLUMNS:,} columns. Check that it is given as KEY=VALUE.")
        self._width = width
        sizes = zip((len(self.keys), width), self._sums.shape, strict=True)
        more = [0 if needed <= room else max(needed - room, room // 2) for needed, room in sizes]
        if not any(more):
            return
        shape = f"A table of {len(self.keys):,} groups by {width:,} columns"
        require_memory(32 * len(self.keys) * width, shape, "Check --by and --pivot, or leave rows out with --where.")
        padding: Any = [(0, extra) for extra in more]
        self._sums = np.pad(self._sums, padding)
        self._counts = np.pad(self._counts, padding)
        self._is_present = np.pad(self._is_present, padding)


def _numbered(block: Block, names: Sequence[str], option: str) -> tuple[Indices, Indices, list[Key]]:
    """A number for each row, by its values in these columns; then the first row and the values of each number."""
    numbers = np.zeros(len(block), np.intp)
    spelled = []
    for name in names:
        codes, cells = pd.factorize(np.array(block.text[name], dtype=object))
        merged, levels = pd.factorize(np.array(list(map(spelling, cells.tolist())), dtype=object))
        codes = merged[codes]
        for blank in compress(range(len(levels)), levels == ""):
            raise PcaError(
                f"{block.place(int(np.argmax(codes == blank)), name)}: the cell is blank, so {option} cannot place the "
                f'row. Fill it in, or leave such rows out with --where "not missing(`{name}`)".'
            )
        numbers, _ = pd.factorize(numbers * len(levels) + codes)
        spelled.append((levels, codes))
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
    keys = list(zip(*(levels[codes[first_rows]].tolist() for levels, codes in spelled), strict=True))
    return numbers, first_rows, keys if names else [()]


def _positions(keys: Sequence[Key], known: dict[Key, int]) -> Indices:
    return np.array([known.setdefault(key, len(known)) for key in keys], np.intp)
