"""The sums of each file. This is the one place that decides whether a row is a total."""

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
from pca_cli.tables.checks.summary_rows import LABELLED_AS_SUMMARY, SummaryRow, agree
from pca_cli.values import Sum, Value, replace
from pca_cli.wording import listed, option, quoted

MOST_ROWS = 50  # that are remembered of a file
_SIZE = attrgetter("size")


class FileTotals(Value):
    count: int
    sums: Vector
    suspects: tuple[SummaryRow, ...]
    largest: SummaryRow | None  # if any row is the sum of the others, it is all but surely this one
    last: SummaryRow | None  # or this one
    second_table: SecondTable | None

    @classmethod
    def of(cls, block: Block, labels: Cells, suspects: Sequence[SummaryRow], second_table: SecondTable | None) -> Self:
        values = block.values
        if block.has_gaps or not block.is_in_range:
            values = np.where(np.abs(values) < 1e150, values, 0)
        largest = last = None
        if len(block):
            i = int(np.einsum("ij,ij->i", values, values).argmax())
            largest = SummaryRow.at(block, i, labels.text_at(i))
            last = SummaryRow.at(block, -1, labels.text_at(len(block) - 1))
        return cls(len(block), values.sum(axis=0), _some(suspects), largest, last, second_table)

    def __add__(self, later: "FileTotals") -> "FileTotals":
        return FileTotals(
            count=self.count + later.count,
            sums=self.sums + later.sums,
            suspects=_some(self.suspects + later.suspects),
            largest=max(filter(None, (self.largest, later.largest)), key=_SIZE, default=None),
            last=later.last or self.last,
            second_table=self.second_table or later.second_table,
        )

    def is_total(self, row: SummaryRow, is_in_sums: bool = False) -> bool:
        others = self.sums - np.nan_to_num(row.values) if is_in_sums else self.sums
        return row.is_named_total and self.count > 2 * is_in_sums and bool(agree(row.values, others))

    def sum_of_the_others(self) -> SummaryRow | None:
        """Such a row is half of the sum of all; or a third, where the others include subtotals."""
        telling = np.count_nonzero(self.sums)
        if self.count < 4 or telling < 2 or self.count * telling < 12:
            return None
        multiples = (2, 3) if self.count >= 6 else (2,)
        heaviest = np.abs(self.sums).argmax()
        for row in filter(None, (self.largest, self.last)):
            if abs(row.values[heaviest]) < abs(self.sums[heaviest]) / 4:  # one cell tells, for thousands of files
                continue
            is_sum = any(agree(multiple * row.values, self.sums) for multiple in multiples)
            if is_sum and np.isfinite(row.values).mean() > 0.5:
                return replace(row, fault="is the sum of the others")
        return None


class Totals(Sum):
    files: dict[int, FileTotals]  # by their numbers

    def true_totals(self) -> frozenset[Hashable]:
        """For sums that include the suspects."""
        files = self.files.values()
        return frozenset(row.key for file in files for row in file.suspects if file.is_total(row, is_in_sums=True))

    def log_left_out(self) -> None:
        for file in self.files.values():
            for row in filter(file.is_total, file.suspects):
                log.warning(f"{row.place}: the row {quoted(row.label)} is the total of the others, and is left out.")

    def failed_checks(self) -> Iterator[FailedCheck]:
        files = self.files.values()
        rows = [row for file in files for row in file.suspects if not file.is_total(row)]
        rows += filter(None, (file.sum_of_the_others() for file in files))
        for fault in dict.fromkeys(row.fault for row in rows):
            yield _doubt([row for row in rows if row.fault == fault])
        yield from (file.second_table.failed_check(file.count) for file in files if file.second_table)


def _doubt(rows: Sequence[SummaryRow]) -> FailedCheck:
    first, *others = rows
    seen = f"{first.place}: the row {quoted(first.label)} {first.fault}"
    if first.is_named_total and first.fault == LABELLED_AS_SUMMARY:
        seen += ", but is not the total of all the others"
    if others:
        seen += (
            f". The same holds for {listed((f'{quoted(row.label)} ({row.place})' for row in others), 3, whole=True)}"
        )
    labels = ",".join(dict.fromkeys(_as_item(row.label) for row in rows if row.label))
    drop_rows = option("drop_rows", labels, quote=repr if labels.isalnum() else shlex.quote)
    return FailedCheck("rows", seen, f"Leave it out with {drop_rows}" if labels else "Remove it, or label it Total")


def _as_item(label: str) -> str:
    """A comma would split the label into two items of --drop-rows."""
    return glob.escape(label).replace(",", "?") if "," in label else label


def _some(rows: Sequence[SummaryRow]) -> tuple[SummaryRow, ...]:
    """The first, and the largest, which is where a total would be."""
    if len(rows) <= MOST_ROWS:
        return tuple(rows)
    return (*rows[: MOST_ROWS - 1], max(rows[MOST_ROWS - 1 :], key=_SIZE))
