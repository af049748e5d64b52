"""Rows that sum up the others. Only the sums of a whole file can tell whether one does."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.errors import PcaError
from pca_cli.tables import words
from pca_cli.tables.blocks import Block, Place
from pca_cli.wording import quoted

log = logging.getLogger(__name__)

_LABELS = {f"{before}{word}" for word in (*words.TOTALS, "mean", "average") for before in ("", "grand ", "overall ")}


@dataclass(frozen=True)
class Row:
    place: Place
    label: str
    values: Vector


def is_summary(label: str) -> bool:
    return label.strip(" :*").lower() in _LABELS


def without_summaries(block: Block, label_columns: Sequence[str]) -> tuple[Block, tuple[Row, ...]]:
    labels = [block.text[name] for name in label_columns[:1]]
    if block.typed is not None and block.typed.size:
        labels.append([cell or "" for cell in block.typed[:, 0]])
    found = {i: cells[i] for cells in labels for i in range(len(cells))[-30:] if is_summary(cells[i])}
    rows = tuple(Row(block.place(i), label.strip(), block.values[i]) for i, label in found.items())
    return block.take(~np.isin(np.arange(len(block.lines)), list(found))), rows


@dataclass(frozen=True)
class _File:
    number: int
    count: int
    sums: Vector
    set_aside: tuple[Row, ...]
    last: Row | None


@dataclass(frozen=True)
class Totals:
    files: tuple[_File, ...] = ()

    @classmethod
    def of(cls, block: Block, set_aside: tuple[Row, ...]) -> "Totals":
        values = block.values if block.typed is None else np.where(np.isinf(block.values), np.nan, block.values)
        last = Row(block.place(-1), "", values[-1].copy()) if len(values) else None
        sums = (np.nansum if block.has_gaps or block.typed is not None else np.sum)(values, axis=0)
        return cls((_File(block.origin.number, len(values), sums, set_aside, last),))

    def __add__(self, later: "Totals") -> "Totals":
        if not self.files or (a := self.files[-1]).number != (b := later.files[0]).number:
            return Totals(self.files + later.files)
        joined = _File(a.number, a.count + b.count, a.sums + b.sums, a.set_aside + b.set_aside, b.last or a.last)
        return Totals((*self.files[:-1], joined, *later.files[1:]))

    def judge(self) -> None:
        for file in self.files:
            for row in file.set_aside:
                subject = f"{row.place}: the row {quoted(row.label)}"
                if not _agree(row.values, file.sums):
                    raise PcaError(f"{subject} is a summary, but not the total of the others. Remove this footer.")
                log.warning(f"{subject} is the total of the others, and is left out.")
            if file.last and file.count > 5 and _agree(2 * file.last.values, file.sums):
                log.warning(
                    f"{file.last.place}: the last row is the sum of the others. If it is not data, label it Total."
                )


def _agree(values: Vector, expected: Vector) -> bool:
    telling = np.isfinite(values) & ((values != 0) | (expected != 0))
    return bool(telling.any() and np.allclose(values[telling], expected[telling], rtol=1e-3, atol=0))  # as printed
