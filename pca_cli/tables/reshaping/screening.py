"""Remove the rows that --rows and --drop-rows leave out, and rows that are not data, such as totals."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Mask
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Block, Part, Request, map_blocks
from pca_cli.tables.cells.cells import Cells, TextCells
from pca_cli.tables.cells.numbers import TEXT
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.checks.second_table import SecondTable, find_second_table
from pca_cli.tables.checks.summary_rows import SummaryRow, find_summary_labels, rows_named_total, suspect_rows
from pca_cli.tables.checks.totals import FileTotals, Totals
from pca_cli.tables.columns import words
from pca_cli.tables.footnotes import SkippedFootnotes
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.selection import RowSelector
from pca_cli.tables.scan import add_up, scan
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Sum, Value, replace
from pca_cli.wording import counted, listed

MAX_LABEL_COLUMNS = 3  # the number of columns that are searched for labels such as Total
MAX_CANDIDATE_COLUMNS = 50  # the label columns are chosen from this many of the columns that are not analysed
READ_COUNTER_ROWS = 6  # read counters are sought in this many rows at each end of a block


class LeftOut(Sum):
    """A note of the rows that were selected or removed by their labels."""

    chosen: Counter[str]  # the number of rows that each item of --rows matched
    dropped: Counter[str]  # the number of rows that each item of --drop-rows matched
    unwanted: int  # the number of rows that the two options removed
    read_counters: tuple[str, ...]  # the labels of the rows that count unassigned sequencing reads


class Screen(Value):
    """A function that removes the unwanted rows and the summary rows from a block, and notes what it removed."""

    columns: Sequence[str]  # the columns that may name a row; the first holds the row labels
    rows: RowSelector = RowSelector("rows")
    drop_rows: RowSelector = RowSelector("drop_rows")
    # The keys of the rows that are known to be totals. If this is set, all other rows are taken as data.
    totals: frozenset[Hashable] | None = None

    def __call__(self, block: Block) -> Block:
        block = self._wanted_rows(block)
        labels = self._labels(block)
        second_table = find_second_table(block, labels)
        if self.totals is None:
            set_aside = suspect_rows(block, self._label_columns(block))
        else:
            named = rows_named_total(block, self._label_columns(block))
            set_aside = {i: row for i, row in named.items() if row.key in self.totals}
        if set_aside:
            block = block.take(~np.isin(np.arange(len(block)), list(set_aside)))
            labels = self._labels(block)
        return block.with_notes(_totals_note(block, labels, set_aside.values(), second_table))

    def total_candidates(self, block: Block) -> Totals:
        """Return the sums of all the wanted rows, together with the rows that are labelled as totals."""
        block = self._wanted_rows(block)
        return _totals_note(block, self._labels(block), rows_named_total(block, self._label_columns(block)).values())

    def log_summary(self, notes: Notes) -> None:
        """Log the rows that were left out. Raise `PcaError` if an item of --rows or --drop-rows matched no row."""
        left_out = notes[LeftOut]
        self.rows.require_matches(left_out.chosen)
        footers = notes.get(SkippedFootnotes)
        self.drop_rows.require_matches(left_out.dropped + footers.dropped if footers else left_out.dropped)
        if left_out.unwanted:
            log.info(f"Left out {counted(left_out.unwanted, 'row')} by label.")
        if left_out.read_counters:
            counters = listed(dict.fromkeys(left_out.read_counters))
            log.warning(f"These rows count reads that belong to no gene, and are left out: {counters}.")
        notes[Totals].log_left_out()

    def _wanted_rows(self, block: Block) -> Block:
        """Apply --rows and --drop-rows, and remove the rows that count unassigned sequencing reads."""
        wanted = np.ones(len(block), dtype=bool)
        chosen: Counter[str] = Counter()
        dropped: Counter[str] = Counter()
        if self.rows.items:
            wanted, chosen = self.rows.match(self._labels(block))
        if self.drop_rows.items:
            is_dropped, dropped = self._dropped_rows(block)
            wanted &= ~is_dropped
        block = block.filtered(wanted)
        label_columns = self._label_columns(block)
        counters = _find_read_counters(label_columns[0]) if label_columns else {}
        if counters:
            block = block.take(~np.isin(np.arange(len(block)), list(counters)))
        return block.with_notes(LeftOut(chosen, dropped, int((~wanted).sum()), tuple(counters.values())))

    def _dropped_rows(self, block: Block) -> tuple[Mask, Counter[str]]:
        """Return a mask of the rows that --drop-rows matches, and the number of matches for each item."""
        first, *others = self._label_columns(block) or [TextCells.blank(len(block))]
        is_dropped, counts = self.drop_rows.match(first)
        has_no_number = ~np.isfinite(block.values).any(axis=1) if block.columns and others else np.zeros(0, bool)
        note_rows = [i for i in np.flatnonzero(has_no_number).tolist() if not first.text_at(i)]
        for labels in others:
            # A summary or a note may have its label in a later column, and messages suggest that label for --drop-rows.
            summaries = find_summary_labels(labels) | {i: labels.text_at(i) for i in note_rows}
            matches, more_counts = self.drop_rows.match(
                TextCells([summaries.get(i, "") for i in range(len(labels))], block.numbers)
            )
            is_dropped |= matches
            counts += more_counts
        return is_dropped, counts

    def _labels(self, block: Block) -> Cells:
        columns = self._label_columns(block)
        return columns[0] if columns else TextCells.blank(len(block))

    def _label_columns(self, block: Block) -> list[Cells]:
        """Return the columns that may hold row labels, including the first numeric column if it contains text."""
        columns = [block.cells[name] for name in self.columns]
        if block.written is not None and block.values.size and block.highest[0] == TEXT:
            labels = np.where(block.values[:, 0] == TEXT, block.written[:, 0], "")
            columns.append(TextCells(labels.tolist(), block.numbers))
        return columns


class Screened(Reshape):
    """A table with a `Screen` applied to each block."""

    def __init__(self, source: Table, other_columns: Sequence[str], reading: ReadSettings) -> None:
        """`other_columns` names the columns that are not analysed, starting with the column of row labels."""
        super().__init__(source)
        self._seeks_totals = "rows" in reading.accept
        schema = source.schema
        text_columns = [
            name for name in other_columns[:MAX_CANDIDATE_COLUMNS] if schema.stored_as_text[schema.field(name)]
        ]
        selects_rows = bool(reading.rows or reading.drop_rows)
        first = [name for name in other_columns[:1] if selects_rows or name in text_columns]
        others = [name for name in text_columns if name not in first and not schema.is_numeric(name)]
        first_labels = source.head_of(first[0]).texts if first and selects_rows else ()
        self._screen = Screen(
            columns=[*first, *others][:MAX_LABEL_COLUMNS],
            rows=RowSelector.of("rows", reading.rows, first_labels),
            drop_rows=RowSelector.of("drop_rows", reading.drop_rows, first_labels),
        )

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        request = request.with_others(self._screen.columns)
        if self._seeks_totals and self._screen.totals is None:
            # With --accept rows, a suspect row will not stop the run, so an extra pass finds the true totals first.
            first_pass = scan(
                self.source, request, self._screen.total_candidates, add_up, replace(run, will_reread=True)
            )
            self._screen = replace(self._screen, totals=first_pass.total.true_totals())
        return map_blocks(self.source.parts(request, run), self._screen)

    def log_summary(self, notes: Notes) -> None:
        super().log_summary(notes)
        self._screen.log_summary(notes)

    def failed_checks(self, notes: Notes, analysed: Sequence[str]) -> Iterator[FailedCheck]:
        yield from notes[Totals].failed_checks()
        yield from super().failed_checks(notes, analysed)


def _totals_note(
    block: Block, labels: Cells, rows: Iterable[SummaryRow], second_table: SecondTable | None = None
) -> Totals:
    return Totals({block.origin.number: FileTotals.of(block, labels, list(rows), second_table)})


def _find_read_counters(labels: Cells) -> dict[int, str]:
    """Return the labels of the rows that count unassigned reads, keyed by row position.

    HTSeq puts these rows last, and STAR puts them first.
    """
    rows = range(len(labels))
    ends = (slice(READ_COUNTER_ROWS), slice(max(len(rows) - READ_COUNTER_ROWS, 0), None))
    pairs = (pair for end in ends for pair in zip(rows[end], labels.take(end).texts, strict=True))
    return {row: label for row, label in pairs if label.strip().lower() in words.READ_COUNTERS}
