"""Turning a file with its variables in rows into an ordinary table, in memory."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import PurePath

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices, Matrix
from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.running.threads import Threads
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Block, Origin, Part, Request, changing_each_block, joined_cells, storage_order
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.numbers import UNIT, holds_numbers
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.checks.totals import Totals
from pca_cli.tables.columns import words
from pca_cli.tables.columns.clues import first_filled_field
from pca_cli.tables.columns.column import Role
from pca_cli.tables.columns.naming import is_id_name
from pca_cli.tables.formats.csv.records import MOST_COLUMNS
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.formats.memory import NO_VALUES, Fields, MemoryTable
from pca_cli.tables.names import distinct, in_words, selection_option
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.samples import check_sample_scales, is_maxquant, sample_columns
from pca_cli.tables.reshaping.screening import Screen
from pca_cli.tables.reshaping.selection import Labels
from pca_cli.tables.scan import scan
from pca_cli.tables.schema import Declared
from pca_cli.tables.skipped_notes import SkippedNotes
from pca_cli.tables.table import FileTable, Pass
from pca_cli.values import replace
from pca_cli.wording import counted, listed, option, quoted

SAMPLE_COLUMN = "sample"
_SUFFIXES = re.compile(r"(\.[^.]+)?(\.(gz|xz|bz2|zst))?$")

WrittenRows = dict[int, list[str]]  # by line, the cells of the rows that are more than their values


class TransposedOrigin(Origin):
    """Gives places as they are in the file, and not in its transpose."""

    file: Origin
    samples: Sequence[str]
    variables: Sequence[str]
    lines: Indices

    def place(self, line: int, column: str | None = None) -> str:
        sample = self.samples[line - 1]
        if column not in self.variables:
            return f"{self.name}, column {quoted(sample)}"
        return self.file.place(self.lines[self.variables.index(column)], sample)

    def line_name(self, line: int) -> str:
        return f"column {quoted(self.samples[line - 1])}"


class Transposed(MemoryTable):
    variable_doubts: dict[str, FailedCheck]  # each holds only if its variable is analysed
    sample_doubts: list[FailedCheck]
    skipped_notes: SkippedNotes | None = None  # of the file, which --drop-rows may have named

    def parts(self, request: Request, run: Pass) -> Iterator[Part]:
        parts = super().parts(request, run)
        if self.skipped_notes is None:
            return iter(parts)
        already_reported = replace(self.skipped_notes, starts=())
        return changing_each_block(parts, lambda block: block.noting(already_reported))

    def failed_checks(self, notes: Notes, analysed: Sequence[str]) -> Iterator[FailedCheck]:
        yield from (failed_check for name, failed_check in self.variable_doubts.items() if name in analysed)
        yield from self.sample_doubts


def transposed(file: FileTable, reading: ReadSettings, expected: Expected) -> Transposed:
    """The file's columns of numbers become rows."""
    key = _column_of_variable_names(file)
    alias = (
        file.schema.finder.select_one(reading.names, option("names"))
        if reading.names and not reading.annotations
        else None
    )
    labels = [name for name in dict.fromkeys([key, alias]) if name is not None]
    candidates = [name for name in file.names[first_filled_field(file) :] if name not in labels]
    samples = sample_columns(file, candidates, reading.rows, expected.exclude)
    decoy_columns = [name for name in candidates if in_words(name) in words.DECOY_COLUMNS] if is_maxquant(file) else []
    whole, written = _read_whole(file, Request(samples, [*labels, *decoy_columns], expects_gaps=True), reading.jobs)
    if key is not None and is_maxquant(file):
        whole = _without_decoys(whole, key, decoy_columns, expected.names)
    whole = _without_totals(whole, key, expected.names)
    if not 0 < len(whole) <= MOST_COLUMNS:
        raise PcaError(f"{file.name} has {len(whole):,} rows; {option('transpose')} takes 1 to {MOST_COLUMNS:,}.")
    if key is not None and not file.schema.has_header and len(samples) == 1:
        samples = [_SUFFIXES.sub("", PurePath(file.name).name, count=1)]
    variables = _variable_names([""] * len(whole) if key is None else whole.cells[key].texts, file.name)
    table = _turned(file, whole, written, samples, variables, reading)
    table.skipped_notes = whole.notes.get(SkippedNotes)
    if alias is not None:
        aliases = zip(variables, whole.cells[alias].texts, strict=True)
        declared = {name: Declared(label=label) for name, label in aliases}
        table.schema = replace(table.schema, declared={**table.schema.declared, **declared})
    return table


def _turned(
    file: FileTable, whole: Block, written: WrittenRows, samples: list[str], variables: list[str], reading: ReadSettings
) -> Transposed:
    is_sample = holds_numbers(whole.values)
    if not is_sample.all():
        log.info(f"Not taken as samples, being text or empty: {listed(compress(samples, ~is_sample))}.")
    samples = list(compress(samples, is_sample))
    values = whole.values.T if is_sample.all() else whole.values.T[is_sample]
    field_of = {line: field for field, line in enumerate(whole.lines.tolist(), 1)}
    text = {field_of[line]: list(compress(cells, is_sample)) for line, cells in written.items() if line in field_of}
    text[0] = samples
    positions = np.arange(-1, len(variables))
    positions[list(text)] = NO_VALUES
    table = Transposed(
        Fields(values, positions, {field: TextCells(cells, file.outline.numbers) for field, cells in text.items()}),
        [*distinct([SAMPLE_COLUMN], taken=variables), *variables],
        TransposedOrigin(file.name, file.origin.number, file.origin, samples, variables, whole.lines),
        file.outline.numbers,
        f"{file.outline.description}, transposed",
    )
    table.schema = replace(
        table.schema.with_role(table.names[0], Role.ROW_NAMES),
        transposed_from=file.names,
        is_all_measurements=file.schema.is_all_measurements,
    )

    table_samples = TextCells(samples, file.outline.numbers)
    is_dropped, _ = Labels.of("drop_rows", reading.drop_rows, samples).match(table_samples)
    kept = values[~is_dropped] if is_dropped.any() else values
    table.sample_doubts = (
        [] if reading.rows else list(check_sample_scales(kept, list(compress(samples, ~is_dropped)), file.name))
    )
    table.variable_doubts = {}
    row = whole.notes[Totals].files[file.origin.number].sum_of_the_others()
    if row:
        name = variables[field_of[row.place.line] - 1]
        seen = f"{row.place}: the row {quoted(name)} {row.fault}"
        table.variable_doubts[name] = FailedCheck(
            "rows", seen, f"Leave it out with {selection_option('exclude', [name], [name])}"
        )
    return table


def _column_of_variable_names(file: FileTable) -> str | None:
    """Names are row names, text, ids or an axis such as wavelengths. Anything else is the first sample."""
    schema = file.schema
    if schema.is_all_measurements:
        return None
    first = first_filled_field(file)
    name = file.names[first]
    values = file.head(first).numbers
    numbers = values[np.isfinite(values)]
    is_text = len(numbers) <= len(values) / 2
    for index in schema.having(Role.ROW_NAMES)[:1]:
        are_bare_numbers = not index and schema.is_numeric(index)
        if not (are_bare_numbers and is_text):
            return index
    if is_text and not is_id_name(name) and in_words(name) not in words.VARIABLES_IN_ROWS:
        return _telling_labels(file, first)
    if is_id_name(name) or in_words(name) in words.VARIABLES_IN_ROWS:
        return name
    steps = np.diff(numbers)
    is_axis = bool((steps > 0).all() or (steps < 0).all())
    are_ids = schema.has_header and not (numbers % 1).any() and len(set(numbers)) == len(numbers)
    if is_axis and words.SPECTRAL_AXIS.fullmatch(in_words(name)):
        return name
    if is_axis or are_ids:
        taken_for = "the variables' names. If it is a sample, add a column of names before it"
    else:
        taken_for = "a sample. If it holds the variables' names, call it id"
    log.warning(f"{file.name}: the first column, {quoted(name)}, holds numbers, and is taken for {taken_for}.")
    return name if is_axis or are_ids else None


def _telling_labels(file: FileTable, first: int) -> str:
    """One label in every row, such as the country before the names of its series, gives way to labels that differ."""
    if file.head_length > 1 and len(file.head(first).distinct) == 1:
        for field in range(first + 1, len(file.names)):
            if file.schema.numeric[field]:
                break
            labels = file.head(field)
            if len(labels.distinct) == len(labels) and not np.isfinite(labels.numbers).any():
                return file.names[field]
    return file.names[first]


def _variable_names(labels: Sequence[str], file: str) -> list[str]:
    given = [label.strip() or f"x{i + 1}" for i, label in enumerate(labels)]
    variables = distinct(given)
    repeats = [new for old, new in zip(given, variables, strict=True) if old != new]
    if repeats:
        log.warning(f"{file} repeats some variable names. The repeats are: {listed(repeats)}.")
    return variables


def _without_totals(whole: Block, key: str | None, known: Sequence[str]) -> Block:
    """Variables that a model or an earlier file has all stay."""
    screen = Screen([] if key is None else [key])
    screen = replace(screen, totals=screen.total_candidates(whole).true_totals())
    screened = screen(whole)
    taken_out = np.flatnonzero(~np.isin(whole.lines, screened.lines)).tolist()
    if key is not None and any(whole.cells[key].text_at(i) in known for i in taken_out):
        return replace(whole, notes=screened.notes)
    screen.log_summary(screened.notes)
    return screened


def _without_decoys(whole: Block, key: str, columns: Sequence[str], known: Sequence[str]) -> Block:
    """MaxQuant marks its reversed sequences and likely contaminants, which are no proteins of the samples."""
    labels = [label.strip() for label in whole.cells[key].texts]
    is_decoy = np.array([label.startswith(words.DECOY_PREFIXES) for label in labels], dtype=bool)
    for name in columns:
        is_decoy |= np.array([cell.strip() == "+" for cell in whole.cells[name].texts], dtype=bool)
    is_decoy &= ~np.isin(labels, known)
    if is_decoy.any():
        log.warning(f"Left out {counted(int(is_decoy.sum()), 'row')} that MaxQuant marks as reverse or contaminant.")
    return whole.take(~is_decoy)


def _read_whole(file: FileTable, request: Request, jobs: int | None) -> tuple[Block, WrittenRows]:
    """All rows as one block."""
    blocks: list[Block] = []
    written: WrittenRows = {}

    def hold(results: Iterator[Block], share: int) -> None:
        for block in results:
            written.update(_rows_with_text(block))
            blocks.append(replace(block, written=None))
            cells = max(file.outline.likely_rows, sum(map(len, blocks))) * len(request.numeric)
            require_memory(16 * cells, option("transpose"), "Cut the table down, or use a larger machine.")

    notes = scan(file, request, lambda block: block, hold, Pass(Threads.for_jobs(jobs))).notes
    cells = joined_cells(blocks)
    lines = np.concatenate([block.lines for block in blocks])
    whole = Block(request.numeric, _stacked(blocks), cells, file.origin, lines, file.outline.numbers, notes=notes)
    return whole, written


def _stacked(blocks: list[Block]) -> Matrix:
    """Each block is let go once it is copied."""
    end = sum(map(len, blocks))
    width = len(blocks[0].columns)
    values = np.empty((end, width), order=storage_order(width))
    while blocks:
        rows = blocks.pop().values
        values[end - len(rows) : end] = rows
        end -= len(rows)
    return values


def _rows_with_text(block: Block) -> WrittenRows:
    """Such as groups, faults and amounts with units."""
    has_text = np.zeros(len(block), dtype=bool) if block.is_in_range else np.isinf(block.values).any(axis=1)
    if block.written is not None:
        has_text |= np.array([bool(UNIT.search("".join(filter(None, cells)))) for cells in block.written], dtype=bool)
    columns = range(len(block.columns))
    return {block.lines[i]: [block.as_written(i, j) for j in columns] for i in np.flatnonzero(has_text).tolist()}
