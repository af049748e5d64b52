"""The sums of each file, against which its summary rows are judged."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Vector
from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.cells.checks import is_in_range
from pca_cli.tables.doubts.doubt import Doubt
from pca_cli.tables.doubts.summary_rows import Row, agree
from pca_cli.values import Value, added, replace
from pca_cli.wording import listed, quoted

MOST_ROWS = 50  # that are remembered of a file


class FileTotals(Value):
    count: int
    sums: Vector
    set_aside: tuple[Row, ...]
    largest: Row | None  # if any row is the sum of the others, it is all but surely this one
    last: Row | None  # or this one
    second_table: Place | None

    @classmethod
    def of(cls, block: Block, labels: Sequence[str], set_aside: Sequence[Row], second_table: Place | None) -> Self:
        values = block.values
        if block.has_gaps or not is_in_range(block):
            values = np.where(np.abs(values) < 1e150, values, 0)

        def row(i: int) -> Row | None:
            return (
                Row(block.place(i), labels[i].strip() if labels else "", block.values[i].copy()) if len(block) else None
            )

        largest = row(int(np.einsum("ij,ij->i", values, values).argmax()) if len(block) else 0)
        return cls(len(block), values.sum(axis=0), tuple(set_aside[:MOST_ROWS]), largest, row(-1), second_table)

    def __add__(self, later: "FileTotals") -> "FileTotals":
        return FileTotals(
            count=self.count + later.count,
            sums=self.sums + later.sums,
            set_aside=(self.set_aside + later.set_aside)[:MOST_ROWS],
            largest=max(filter(None, (self.largest, later.largest)), key=_size, default=None),
            last=later.last or self.last,
            second_table=self.second_table or later.second_table,
        )

    def is_total(self, row: Row) -> bool:
        return row.is_named_total and bool(agree(row.values, self.sums))

    def sum_of_the_others(self) -> Row | None:
        """Where the others include subtotals, it is half of their sum."""
        telling = np.count_nonzero(self.sums)
        if self.count >= 4 and telling >= 2 and self.count * telling >= 12:
            for row in filter(None, (self.largest, self.last)):
                is_sum = any(agree(times * row.values, self.sums) for times in (2, 3)[: self.count // 3])
                if is_sum and np.isfinite(row.values).mean() > 0.5:
                    return replace(row, fault="is the sum of the others")
        return None


class Totals(Value):
    files: dict[int, FileTotals]  # by their numbers

    def __add__(self, later: "Totals") -> "Totals":
        return Totals(added(self.files, later.files))

    def tell_left_out(self) -> None:
        for file in self.files.values():
            for row in filter(file.is_total, file.set_aside):
                log.warning(f"{row.place}: the row {quoted(row.label)} is the total of the others, and is left out.")

    def doubts(self) -> Iterator[Doubt]:
        rows = [row for file in self.files.values() for row in file.set_aside if not file.is_total(row)]
        rows += filter(None, (file.sum_of_the_others() for file in self.files.values()))
        for fault in dict.fromkeys(row.fault for row in rows):
            first, *others = (row for row in rows if row.fault == fault)
            seen = f"{first.place}: the row {quoted(first.label)} {fault}"
            if first.is_named_total and "summary" in fault:
                seen += ", but is not the total of all the others"
            if others:
                seen += f". So it is with {listed((f'{quoted(row.label)} ({row.place})' for row in others), 3)}"
            labels = ",".join(list(dict.fromkeys(row.label for row in (first, *others) if row.label))[:8])
            remedy = f"Leave it out with --drop-rows {labels!r}" if labels else "Remove it, or label it Total"
            yield Doubt("rows", seen, remedy)
        for place in filter(None, (file.second_table for file in self.files.values())):
            seen = f"{place}: the rows below the blank line look like a second table"
            yield Doubt("rows", seen, "Remove them, or name them in --drop-rows")


def _size(row: Row) -> float:
    return float(np.nansum(np.square(np.clip(row.values, -1e150, 1e150))))
