"""Taking out of each block the rows that were not asked for, and those that are no data."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Mask
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.numbers import TEXT
from pca_cli.tables.doubts.summary_rows import labelled_rows, second_table, summary_rows
from pca_cli.tables.doubts.totals import FileTotals, Totals
from pca_cli.tables.roles import words
from pca_cli.tables.selection import Labels
from pca_cli.tables.table import Table
from pca_cli.values import Sum, Value
from pca_cli.wording import counted, listed

MOST_LABEL_COLUMNS = 3


class Screened(Sum):
    """What a screen has seen."""

    totals: Totals
    chosen: Counter[str]  # rows, by the item of --rows that matched them
    dropped: Counter[str]
    unwanted: int
    read_counters: tuple[str, ...]


class Screen(Value):
    columns: Sequence[str]  # that may name a row. The first is its label
    rows: Labels = Labels("--rows", (), ())
    drop_rows: Labels = Labels("--drop-rows", (), ())
    only_totals: bool = False

    @classmethod
    def of(cls, table: Table, carried: Sequence[str]) -> "Screen":
        carried = sorted(carried, key=bool)
        reading = table.reading  # a frame's index has no name, and comes last
        texts = (name for name in carried[1:50] if not table.first.numeric[table.names.index(name)])
        labels = table.head(carried[0]) if carried else ()
        rows = Labels.of("--rows", reading.rows, labels)
        drop_rows = Labels.of("--drop-rows", reading.drop_rows, labels)
        return cls([*carried[:1], *texts][:MOST_LABEL_COLUMNS], rows, drop_rows, "rows" in reading.accept)

    def __call__(self, block: Block) -> tuple[Block, Screened]:
        wanted, chosen, dropped = self._wanted(block)
        block = block.take(wanted)
        label_columns = self._label_columns(block)
        labels = label_columns[0] if label_columns else []
        other_table = second_table(block, labels)
        set_aside = summary_rows(block, label_columns, self.only_totals)
        counters = _read_counters(labels)
        if set_aside or counters:
            block = block.take(~np.isin(np.arange(len(block)), [*set_aside, *counters]))
            labels = (self._label_columns(block) or [[]])[0]
        totals = Totals({block.origin.number: FileTotals.of(block, labels, list(set_aside.values()), other_table)})
        return block, Screened(totals, chosen, dropped, int((~wanted).sum()), tuple(counters.values()))

    def tell(self, seen: Screened) -> None:
        self.rows.require_matches(seen.chosen)
        self.drop_rows.require_matches(seen.dropped)
        if seen.unwanted:
            log.info(f"Left out {counted(seen.unwanted, 'row')} by label.")
        if seen.read_counters:
            counters = listed(dict.fromkeys(seen.read_counters))
            log.warning(f"These rows count reads that belong to no gene, and are left out: {counters}.")
        seen.totals.tell_left_out()

    def _label_columns(self, block: Block) -> list[Sequence[str]]:
        """A label may also stand in the first column of numbers."""
        columns: list[Sequence[str]] = [block.text[name] for name in self.columns]
        if block.typed is not None and block.values.size and (is_text := block.values[:, 0] == TEXT).any():
            columns.append(np.where(is_text, block.typed[:, 0], "").tolist())
        return columns

    def _wanted(self, block: Block) -> tuple[Mask, Counter[str], Counter[str]]:
        wanted = np.ones(len(block), dtype=bool)
        chosen = Counter[str]()
        dropped = Counter[str]()
        for number, labels in enumerate(self._label_columns(block) or [[""] * len(block)]):
            if self.rows.items and number == 0:
                wanted, chosen = self.rows.match(labels)
            if self.drop_rows.items:
                # A summary's label need not be in the first column, and the doubt names it where it is.
                if number:
                    named = labelled_rows(labels)
                    labels = [named.get(i, "") for i in range(len(labels))]
                unwanted, more = self.drop_rows.match(labels)
                wanted = wanted & ~unwanted
                dropped = dropped + more
        return wanted, chosen, dropped


def _read_counters(labels: Sequence[str]) -> dict[int, str]:
    """HTSeq puts them last, and STAR first."""
    ends = {*range(len(labels))[:6], *range(len(labels))[-6:]}
    return {i: labels[i] for i in sorted(ends) if labels[i].strip().lower() in words.READ_COUNTERS}
