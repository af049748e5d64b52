"""Taking out of a table the rows that were not asked for, and those that are no data."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Mask
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Block, Part, Request, changing_each_block
from pca_cli.tables.cells.cells import Cells, TextCells
from pca_cli.tables.cells.numbers import TEXT
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.checks.second_table import SecondTable, second_table
from pca_cli.tables.checks.summary_rows import SummaryRow, labelled_rows, rows_named_total, suspect_rows
from pca_cli.tables.checks.totals import FileTotals, Totals
from pca_cli.tables.columns import words
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.selection import Labels
from pca_cli.tables.scan import add_up, scan
from pca_cli.tables.skipped_notes import SkippedNotes
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Sum, Value, replace
from pca_cli.wording import counted, listed

MOST_LABEL_COLUMNS = 3


class LeftOut(Sum):
    chosen: Counter[str]  # rows, by the item of --rows that matched them
    dropped: Counter[str]  # and of --drop-rows
    unwanted: int
    read_counters: tuple[str, ...]


class Screen(Value):
    """What is done to each block."""

    columns: Sequence[str]  # that may name a row. The first is its label
    rows: Labels = Labels("rows")
    drop_rows: Labels = Labels("drop_rows")
    totals: frozenset[Hashable] | None = None  # the rows that are known to be totals; then all others are data

    def __call__(self, block: Block) -> Block:
        block = self._wanted_rows(block)
        labels = self._labels(block)
        other_table = second_table(block, labels)
        if self.totals is None:
            set_aside = suspect_rows(block, self._label_columns(block))
        else:
            named = rows_named_total(block, self._label_columns(block))
            set_aside = {i: row for i, row in named.items() if row.key in self.totals}
        if set_aside:
            block = block.take(~np.isin(np.arange(len(block)), list(set_aside)))
            labels = self._labels(block)
        return block.noting(_totals(block, labels, set_aside.values(), other_table))

    def total_candidates(self, block: Block) -> Totals:
        """The sums of all the rows, beside those of them that are labelled as a total."""
        block = self._wanted_rows(block)
        return _totals(block, self._labels(block), rows_named_total(block, self._label_columns(block)).values())

    def log_summary(self, notes: Notes) -> None:
        left_out = notes[LeftOut]
        self.rows.require_matches(left_out.chosen)
        footers = notes.get(SkippedNotes)
        self.drop_rows.require_matches(left_out.dropped + footers.dropped if footers else left_out.dropped)
        if left_out.unwanted:
            log.info(f"Left out {counted(left_out.unwanted, 'row')} by label.")
        if left_out.read_counters:
            counters = listed(dict.fromkeys(left_out.read_counters))
            log.warning(f"These rows count reads that belong to no gene, and are left out: {counters}.")
        notes[Totals].log_left_out()

    def _wanted_rows(self, block: Block) -> Block:
        wanted = np.ones(len(block), dtype=bool)
        chosen: Counter[str] = Counter()
        dropped: Counter[str] = Counter()
        if self.rows.items:
            wanted, chosen = self.rows.match(self._labels(block))
        if self.drop_rows.items:
            is_dropped, dropped = self._dropped_rows(block)
            wanted &= ~is_dropped
        block = block.keeping(wanted)
        label_columns = self._label_columns(block)
        counters = _read_counters(label_columns[0]) if label_columns else {}
        if counters:
            block = block.take(~np.isin(np.arange(len(block)), list(counters)))
        return block.noting(LeftOut(chosen, dropped, int((~wanted).sum()), tuple(counters.values())))

    def _dropped_rows(self, block: Block) -> tuple[Mask, Counter[str]]:
        first, *others = self._label_columns(block) or [TextCells.blank(len(block))]
        is_dropped, counts = self.drop_rows.match(first)
        has_no_number = ~np.isfinite(block.values).any(axis=1) if block.columns and others else np.zeros(0, bool)
        notes = [i for i in np.flatnonzero(has_no_number).tolist() if not first.text_at(i)]
        for labels in others:
            # The label of a summary or a note need not be in the first column, and messages name it where it is.
            summaries = labelled_rows(labels) | {i: labels.text_at(i) for i in notes}
            matches, more = self.drop_rows.match(
                TextCells([summaries.get(i, "") for i in range(len(labels))], block.numbers)
            )
            is_dropped |= matches
            counts += more
        return is_dropped, counts

    def _labels(self, block: Block) -> Cells:
        columns = self._label_columns(block)
        return columns[0] if columns else TextCells.blank(len(block))

    def _label_columns(self, block: Block) -> list[Cells]:
        """A label may also stand in the first column of numbers."""
        columns = [block.cells[name] for name in self.columns]
        if block.written is not None and block.values.size and block.highest[0] == TEXT:
            labels = np.where(block.values[:, 0] == TEXT, block.written[:, 0], "")
            columns.append(TextCells(labels.tolist(), block.numbers))
        return columns


class Screened(Reshape):
    def __init__(self, source: Table, other_columns: Sequence[str], reading: ReadSettings) -> None:
        """`carried` has the column that labels the rows first."""
        super().__init__(source)
        self._seeks_totals = "rows" in reading.accept
        schema = source.schema
        texts = [name for name in other_columns[:50] if schema.stored_as_text[schema.field(name)]]
        first = (
            other_columns[:1]
            if reading.rows or reading.drop_rows
            else [name for name in other_columns[:1] if name in texts]
        )
        others = [name for name in texts if name not in first and not schema.is_numeric(name)]
        known = source.head_of(first[0]).texts if first and (reading.rows or reading.drop_rows) else ()
        self._screen = Screen(
            columns=[*first, *others][:MOST_LABEL_COLUMNS],
            rows=Labels.of("rows", reading.rows, known),
            drop_rows=Labels.of("drop_rows", reading.drop_rows, known),
        )

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        request = request.with_others(self._screen.columns)
        if self._seeks_totals and self._screen.totals is None:
            # No doubt will stop the run, so the whole table must decide first which rows are totals.
            survey = scan(self.source, request, self._screen.total_candidates, add_up, replace(run, keep=True))
            self._screen = replace(self._screen, totals=survey.total.true_totals())
        return changing_each_block(self.source.parts(request, run), self._screen)

    def log_summary(self, notes: Notes) -> None:
        super().log_summary(notes)
        self._screen.log_summary(notes)

    def failed_checks(self, notes: Notes, analysed: Sequence[str]) -> Iterator[FailedCheck]:
        yield from notes[Totals].failed_checks()
        yield from super().failed_checks(notes, analysed)


def _totals(block: Block, labels: Cells, rows: Iterable[SummaryRow], other_table: SecondTable | None = None) -> Totals:
    return Totals({block.origin.number: FileTotals.of(block, labels, list(rows), other_table)})


def _read_counters(labels: Cells) -> dict[int, str]:
    """HTSeq puts them last, and STAR first."""
    rows = range(len(labels))
    ends = (slice(6), slice(max(len(rows) - 6, 0), None))
    pairs = (pair for end in ends for pair in zip(rows[end], labels.take(end).texts, strict=True))
    return {row: label for row, label in pairs if label.strip().lower() in words.READ_COUNTERS}
