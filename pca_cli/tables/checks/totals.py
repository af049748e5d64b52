"""Compare suspect rows with each file's column sums. Only this module decides whether a row is a total."""

import glob
import shlex
from collections.abc import Hashable, Iterator, Sequence
from operator import attrgetter
from typing import Self

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Vector
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.checks.second_table import SecondTable
from pca_cli.tables.checks.summary_rows import LABELLED_AS_SUMMARY, MAX_SQUARABLE, SummaryRow, rows_agree
from pca_cli.values import Sum, Value, replace
from pca_cli.wording import listed, option, quoted

MAX_SUSPECTS = 50  # the number of suspect rows that are kept for each file
# In a smaller table, a row could equal the sum of the others by chance.
MIN_ROWS = 4
MIN_ROWS_WITH_SUBTOTALS = 6
MIN_COLUMNS = 2
MIN_CELLS = 12

_SQUARED_NORM = attrgetter("squared_norm")


class FileTotals(Value):
    """The row count and column sums of one file, and the rows that may be summaries."""

    count: int
    sums: Vector
    suspects: tuple[SummaryRow, ...]
    # If any row is the sum of the others, it is almost certainly the largest row or the last row.
    largest: SummaryRow | None
    last: SummaryRow | None
    second_table: SecondTable | None

    @classmethod
    def of(cls, block: Block, labels: Cells, suspects: Sequence[SummaryRow], second_table: SecondTable | None) -> Self:
        values = block.values
        if block.has_gaps or not block.is_in_range:
            values = np.where(np.abs(values) < MAX_SQUARABLE, values, 0)
        largest = last = None
        if len(block):
            i = int(np.einsum("ij,ij->i", values, values).argmax())
            largest = SummaryRow.at(block, i, labels.text_at(i))
            last = SummaryRow.at(block, -1, labels.text_at(len(block) - 1))
        return cls(len(block), values.sum(axis=0), _limit_suspects(suspects), largest, last, second_table)

    def __add__(self, later: "FileTotals") -> "FileTotals":
        return FileTotals(
            count=self.count + later.count,
            sums=self.sums + later.sums,
            suspects=_limit_suspects(self.suspects + later.suspects),
            largest=max(filter(None, (self.largest, later.largest)), key=_SQUARED_NORM, default=None),
            last=later.last or self.last,
            second_table=self.second_table or later.second_table,
        )

    def is_total(self, row: SummaryRow, is_in_sums: bool = False) -> bool:
        """Return whether a row is labelled as a total and equals the sum of the other rows.

        `is_in_sums` says whether `sums` and `count` include the row itself.
        """
        others = self.sums - np.nan_to_num(row.values) if is_in_sums else self.sums
        return row.is_named_total and self.count > 2 * is_in_sums and bool(rows_agree(row.values, others))

    def find_sum_row(self) -> SummaryRow | None:
        """Return a row that equals the sum of the other rows, whatever its label is, or None.

        Such a row is half of the column sums, or a third of them if the other rows include subtotals.
        """
        nonzero_columns = np.count_nonzero(self.sums)
        if self.count < MIN_ROWS or nonzero_columns < MIN_COLUMNS or self.count * nonzero_columns < MIN_CELLS:
            return None
        multiples = (2, 3) if self.count >= MIN_ROWS_WITH_SUBTOTALS else (2,)
        largest_column = np.abs(self.sums).argmax()
        for row in filter(None, (self.largest, self.last)):
            # Testing one cell first rules out most rows, which saves time when there are thousands of files.
            if abs(row.values[largest_column]) < abs(self.sums[largest_column]) / 4:
                continue
            is_sum = any(rows_agree(multiple * row.values, self.sums) for multiple in multiples)
            if is_sum and np.isfinite(row.values).mean() > 0.5:
                return replace(row, fault="is the sum of the others")
        return None


class Totals(Sum):
    """A note that holds the `FileTotals` of each file."""

    files: dict[int, FileTotals]  # keyed by file number

    def true_totals(self) -> frozenset[Hashable]:
        """Return the keys of the suspect rows that are real totals. The sums must include the suspect rows."""
        files = self.files.values()
        return frozenset(row.key for file in files for row in file.suspects if file.is_total(row, is_in_sums=True))

    def log_left_out(self) -> None:
        """Log one warning for all the rows that were left out as totals."""
        rows = [row for file in self.files.values() for row in file.suspects if file.is_total(row)]
        if not rows:
            return
        first, *others = rows
        message = f"{first.place}: the row {quoted(first.label)} is the total of the others, and is left out."
        if others:
            message += f" The same holds for {_list_rows(others)}."
        log.warning(message)

    def failed_checks(self) -> Iterator[FailedCheck]:
        """Yield a failed check for each kind of suspect row that is not a true total, and for each second table."""
        files = self.files.values()
        rows = [row for file in files for row in file.suspects if not file.is_total(row)]
        rows += filter(None, (file.find_sum_row() for file in files))
        for fault in dict.fromkeys(row.fault for row in rows):
            yield _failed_check_for([row for row in rows if row.fault == fault])
        yield from (file.second_table.failed_check(file.count) for file in files if file.second_table)


def _failed_check_for(rows: Sequence[SummaryRow]) -> FailedCheck:
    """Return one failed check for rows that all have the same fault."""
    first, *others = rows
    problem = f"{first.place}: the row {quoted(first.label)} {first.fault}"
    if first.is_named_total and first.fault == LABELLED_AS_SUMMARY:
        problem += ", but is not the total of all the others"
    if others:
        problem += f". The same holds for {_list_rows(others)}"
    labels = ",".join(dict.fromkeys(_drop_rows_item(row.label) for row in rows if row.label))
    drop_rows = option("drop_rows", labels, quote=repr if labels.isalnum() else shlex.quote)
    return FailedCheck("rows", problem, f"Leave it out with {drop_rows}" if labels else "Remove it, or label it Total")


def _list_rows(rows: Sequence[SummaryRow]) -> str:
    return listed((f"{quoted(row.label)} ({row.place})" for row in rows), 3, whole=True)


def _drop_rows_item(label: str) -> str:
    """Return a label as an item of --drop-rows. A comma would split the item, so it becomes the wildcard `?`."""
    return glob.escape(label).replace(",", "?") if "," in label else label


def _limit_suspects(rows: Sequence[SummaryRow]) -> tuple[SummaryRow, ...]:
    """Keep at most `MAX_SUSPECTS` rows: the first ones, and the largest of the rest, since it may be the total."""
    if len(rows) <= MAX_SUSPECTS:
        return tuple(rows)
    return (*rows[: MAX_SUSPECTS - 1], max(rows[MAX_SUSPECTS - 1 :], key=_SQUARED_NORM))
