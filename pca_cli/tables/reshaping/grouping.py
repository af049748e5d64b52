"""Combine rows into groups for --by, by aggregating their columns or by pivoting them from long form."""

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
from pca_cli.tables.cells.cells import MAX_EXACT_INTEGER, Cells
from pca_cli.tables.formats.csv.records import MAX_COLUMNS
from pca_cli.values import Value
from pca_cli.wording import column_name, option, quoted

# These are the estimates of peak memory that are passed to `require_memory`.
BYTES_PER_MEDIAN_INPUT = 24
BYTES_PER_RESULT_CELL = 32

Key = tuple[str, ...]  # a group's level in each of the grouping columns


class Grouping(Value):
    """The columns that define the groups, and how the rows of a group are combined."""

    by: Sequence[str]
    other_columns: Sequence[str]  # each is kept only if it is constant within every group
    aggregate: Aggregate | None
    pivot: str | None  # the column whose levels become columns
    gaps: Mapping[str, Collection[str]]  # the levels that mark a missing value, in `by` and `pivot`
    from_format_3: bool = False  # whether levels are spelled as in a model file of format 3; see `spelling`


class GroupedBlock(Value):
    """One block, with its groups and pivot levels numbered in order of first appearance."""

    block: Block
    keys: list[Key]
    groups: Indices  # the index in `keys` of each row
    levels: list[Key]  # the levels of the pivot column
    level_numbers: Indices  # the index in `levels` of each row
    labels: dict[str, Cells]  # each group's value in the `by` columns, and in other columns constant within groups
    sums_and_counts: tuple[Matrix, Matrix] | None  # for each group and column; None if there is a pivot

    @classmethod
    def of(cls, grouping: Grouping, block: Block) -> "GroupedBlock":
        groups, first_rows, keys = _number_groups(block, grouping, grouping.by, "by")
        level_numbers, _, levels = _number_groups(block, grouping, [grouping.pivot] if grouping.pivot else [], "pivot")
        constant = [name for name in grouping.other_columns if _is_constant(block.cells[name], first_rows[groups])]
        labels = {name: block.cells[name].take(first_rows) for name in (*grouping.by, *constant)}
        sums_and_counts = None if grouping.pivot else _sums_and_counts(block, groups)
        return cls(block, keys, groups, levels, level_numbers, labels, sums_and_counts)


class GroupOrigin(Origin):
    """The origin of a grouped table. Messages name a row by its group, since it has no line number."""

    by: Sequence[str]
    keys: Sequence[Key]

    def line_name(self, line: int) -> str:
        return "the group " + ", ".join(
            f"{column_name(name)} {quoted(cell)}" for name, cell in zip(self.by, self.keys[line - 1], strict=True)
        )


class RowGroups:
    """The running aggregates of all the groups.

    A sum or a mean needs memory only for the result. A median needs all the values to be kept.
    """

    def __init__(self, grouping: Grouping) -> None:
        self._grouping = grouping
        self.keys: dict[Key, int] = {}
        self.levels: dict[Key, int] = {}
        self._labels: dict[str, list[Cells]] = {name: [] for name in (*grouping.by, *grouping.other_columns)}
        # For each other column that is still constant within groups, this holds the spelling of each group's label.
        self._spellings: dict[str, list[str]] = {name: [] for name in grouping.other_columns}
        self._sums: Matrix = np.zeros((0, 0))
        self._counts: Matrix = np.zeros((0, 0))  # the number of values that are not missing
        self._is_present = np.zeros((0, 0), dtype=bool)
        self._median_inputs: list[tuple[Indices, Indices, Matrix]] = []
        self._width = 0

    @classmethod
    def from_blocks(cls, grouping: Grouping, blocks: Iterator[GroupedBlock], part_number: int) -> "RowGroups":
        """Accumulate all the blocks. `share` is unused, but `scan` passes it."""
        groups = cls(grouping)
        for grouped in blocks:
            groups.add(grouped)
        return groups

    def add(self, grouped: GroupedBlock) -> None:
        earlier = len(self.keys)
        positions = _assign_positions(grouped.keys, self.keys)
        self._keep_labels(grouped.labels, positions, is_new=positions >= earlier)
        groups = positions[grouped.groups]
        values = grouped.block.values
        columns = _assign_positions(grouped.levels, self.levels)[grouped.level_numbers]
        self._grow(len(self.levels) if self._grouping.pivot else values.shape[1])
        if grouped.sums_and_counts is None:  # a pivot
            self._add_pivoted(grouped, groups, columns)
        else:
            sums, counts = grouped.sums_and_counts
            self._sums[positions] += sums
            self._counts[positions] += counts
            self._is_present[positions] = True
        if self._grouping.aggregate == "median":
            self._median_inputs.append((groups, columns, values))
            cells = sum(held.size + 2 * len(held) for _, _, held in self._median_inputs)
            require_memory(
                BYTES_PER_MEDIAN_INPUT * cells,
                option("aggregate", "median"),
                "Use mean, which does not keep the rows in memory.",
            )

    def labels(self) -> dict[str, Cells]:
        """Return each group's labels: the columns of --by, and the other columns that are constant within groups."""
        return {name: first.followed_by(later) for name, (first, *later) in self._labels.items()}

    def values(self) -> Matrix:
        """Return the aggregated values, with one row for each group and NaN where a group has no value.

        With --aggregate sum, a combination of group and pivot level that never occurs is 0.
        """
        import pandas as pd

        result = np.s_[: len(self.keys), : self._width]
        counts = self._counts[result]
        if self._grouping.aggregate == "sum":
            return np.where(self._is_present[result] & (counts == 0), np.nan, self._sums[result])
        if self._grouping.aggregate != "median":
            return np.asarray(self._sums[result] / np.where(counts > 0, counts, np.nan))
        groups, columns, values = map(np.concatenate, zip(*self._median_inputs, strict=True))
        if self._grouping.pivot:
            return pd.Series(values[:, 0]).groupby([groups, columns]).median().unstack().to_numpy()
        return pd.DataFrame(values, copy=False).groupby(groups).median().to_numpy()

    def _add_pivoted(self, grouped: GroupedBlock, groups: Indices, columns: Indices) -> None:
        """Add each row's value to the cell for its group and its pivot level."""
        import pandas as pd

        cells = groups * self._sums.shape[1] + columns
        if self._grouping.aggregate is None:
            is_repeat = self._is_present[groups, columns] | pd.Index(cells).duplicated()
            if is_repeat.any():
                raise self._repeated_pair_error(grouped, int(is_repeat.argmax()))
        values = grouped.block.values[:, 0]
        has_value = ~np.isnan(values)
        np.add.at(self._sums.reshape(-1), cells[has_value], values[has_value])
        np.add.at(self._counts.reshape(-1), cells[has_value], 1.0)
        self._is_present[groups, columns] = True

    def _repeated_pair_error(self, grouped: GroupedBlock, row: int) -> PcaError:
        key = ", ".join(map(quoted, grouped.keys[grouped.groups[row]]))
        (level,) = grouped.levels[grouped.level_numbers[row]]
        return PcaError(
            f"{grouped.block.place(row)}: {key} has a second value for {quoted(level)}. "
            f"Add to {option('by')} the column that tells them apart, "
            f"or combine them with {option('aggregate', 'mean', 'sum', 'median')}."
        )

    def _keep_labels(self, labels: Mapping[str, Cells], positions: Indices, is_new: Mask) -> None:
        """Store the labels of new groups, and discard any column that turns out to vary within a group."""
        for name, known in list(self._spellings.items()):
            spellings = _spellings(labels[name]) if name in labels else None
            known.extend(compress(spellings or (), is_new.tolist()))
            if spellings is None or list(map(known.__getitem__, positions.tolist())) != spellings:
                del self._spellings[name], self._labels[name]
        for name, label_runs in self._labels.items():
            if is_new.any() or not label_runs:
                label_runs.append(labels[name].take(is_new))

    def _grow(self, width: int) -> None:
        """Enlarge the arrays to hold all the groups and `width` columns.

        An array grows by at least half, so that it is seldom copied.
        """
        if width > MAX_COLUMNS:
            raise PcaError(
                f"{option('pivot')} gives over {MAX_COLUMNS:,} columns. Check that it is given as KEY=VALUE."
            )
        self._width = width
        sizes = zip((len(self.keys), width), self._sums.shape, strict=True)
        growth = [0 if needed <= capacity else max(needed - capacity, capacity // 2) for needed, capacity in sizes]
        if not any(growth):
            return
        shape = f"A table of {len(self.keys):,} groups by {width:,} columns"
        require_memory(
            BYTES_PER_RESULT_CELL * len(self.keys) * width,
            shape,
            f"Check {option('by')} and {option('pivot')}, or leave rows out with {option('where')}.",
        )
        padding: Any = [(0, extra) for extra in growth]
        self._sums = np.pad(self._sums, padding)
        self._counts = np.pad(self._counts, padding)
        self._is_present = np.pad(self._is_present, padding)


def _sums_and_counts(block: Block, groups: Indices) -> tuple[Matrix, Matrix]:
    import pandas as pd

    by_group = pd.DataFrame(block.values, copy=False).groupby(groups)
    # Without missing values, one column of counts serves all the columns.
    counts = by_group.count().to_numpy() if block.has_gaps else np.bincount(groups)[:, None]
    return by_group.sum().to_numpy(), counts.astype(np.float64)


def _is_constant(cells: Cells, first_rows: Indices) -> bool:
    """Return whether each row has the same value as the first row of its group."""
    if cells.storage == "numbers" and not (np.abs(cells.numbers) >= MAX_EXACT_INTEGER).any():
        return np.array_equal(cells.numbers[first_rows], cells.numbers, equal_nan=True)
    if cells.storage == "times":  # different times prove variation, but equal times may be spelled differently
        times = cells.times["day first"]
        if (np.abs(times[first_rows] - times) > 0).any():
            return False

    def match_first_rows(rows: Indices) -> bool:
        return not len(rows) or _spellings(cells.take(rows)) == _spellings(cells.take(first_rows[rows]))

    # Most columns that vary do so in the first comparison, which avoids normalising and comparing all their cells.
    if not match_first_rows(np.flatnonzero(first_rows != np.arange(len(cells)))[:1]):
        return False
    differing = np.flatnonzero(cells.codes[first_rows] != cells.codes)
    return match_first_rows(differing[:1]) and match_first_rows(differing)


def _spellings(cells: Cells) -> list[str]:
    """Return the normalised spelling of each cell, by which labels are compared."""
    return list(np.array(list(map(spelling, cells.distinct)), dtype=object)[cells.codes].tolist())


def _number_groups(
    block: Block, grouping: Grouping, names: Sequence[str], option_name: str
) -> tuple[Indices, Indices, list[Key]]:
    """Number the distinct combinations of levels in the columns `names`, in order of first appearance.

    Return the group number of each row, the first row of each group, and each group's levels.
    """
    import pandas as pd

    numbers = np.zeros(len(block), np.intp)
    levels_and_codes = []
    for name in names:
        codes, levels = factorize(block.cells[name], grouping.gaps[name], grouping.from_format_3)
        if NO_LEVEL in codes:
            raise _missing_key_error(block, int(codes.argmin()), name, option_name)
        numbers, _ = pd.factorize(numbers * len(levels) + codes)
        levels_and_codes.append((np.array(levels, dtype=object), codes))
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
    keys = list(zip(*(levels[codes[first_rows]].tolist() for levels, codes in levels_and_codes), strict=True))
    return numbers, first_rows, keys if names else [()]


def _missing_key_error(block: Block, row: int, name: str, option_name: str) -> PcaError:
    cell = block.cells[name].text_at(row)
    fault = f"{quoted(cell)} marks a missing value" if cell else "the cell is blank"
    condition = f"not missing(`{column_name(name)}`)"
    return PcaError(
        f"{block.place(row, name)}: {fault}, so {option(option_name)} cannot place the row. "
        f"Fill it in, or leave such rows out with {option('where', condition)}."
    )


def _assign_positions(keys: Sequence[Key], known: dict[Key, int]) -> Indices:
    """Return the position of each key in `known`, adding any new keys at the end."""
    return np.array([known.setdefault(key, len(known)) for key in keys], np.intp)
