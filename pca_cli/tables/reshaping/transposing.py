"""Transpose a file that has its variables in rows into an ordinary table in memory, for --transpose."""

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
from pca_cli.tables.blocks import Block, Origin, Part, Request, joined_cells, map_blocks, storage_order
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.flags import may_have_unit
from pca_cli.tables.cells.numbers import UNIT, holds_numbers
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.checks.totals import Totals
from pca_cli.tables.columns import words
from pca_cli.tables.columns.clues import first_filled_field
from pca_cli.tables.columns.column import Role
from pca_cli.tables.columns.naming import is_id_name
from pca_cli.tables.footnotes import SkippedFootnotes
from pca_cli.tables.formats.csv.records import MAX_COLUMNS
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.formats.memory import NO_VALUES, Fields, MemoryTable
from pca_cli.tables.names import distinct, in_words, selection_option
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.samples import check_sample_scales, is_maxquant, sample_columns
from pca_cli.tables.reshaping.screening import Screen
from pca_cli.tables.reshaping.selection import RowSelector
from pca_cli.tables.scan import scan
from pca_cli.tables.schema import Declared
from pca_cli.tables.table import FileTable, Pass
from pca_cli.values import replace
from pca_cli.wording import counted, listed, option, quoted

SAMPLE_COLUMN = "sample"
BYTES_PER_CELL = 16  # a float64 in its block, and its copy in the stacked matrix
_SUFFIXES = re.compile(r"(\.[^.]+)?(\.(gz|xz|bz2|zst))?$")

WrittenRows = dict[int, list[str]]  # the original cells of the rows that contain text, keyed by line number


class TransposedOrigin(Origin):
    """The origin of a transposed table. Messages give the line and the column of the original file."""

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
    """A transposed table in memory, with the checks that failed while it was built."""

    failed_variable_checks: dict[str, FailedCheck]  # each applies only if its variable is analysed
    failed_sample_checks: list[FailedCheck]
    skipped_notes: SkippedFootnotes | None = None  # the notes below the file's data, which --drop-rows may have named

    def parts(self, request: Request, run: Pass) -> Iterator[Part]:
        parts = super().parts(request, run)
        if self.skipped_notes is None:
            return iter(parts)
        already_reported = replace(self.skipped_notes, starts=())
        return map_blocks(parts, lambda block: block.with_notes(already_reported))

    def failed_checks(self, notes: Notes, analysed: Sequence[str]) -> Iterator[FailedCheck]:
        yield from (failed_check for name, failed_check in self.failed_variable_checks.items() if name in analysed)
        yield from self.failed_sample_checks


def read_transposed(file: FileTable, reading: ReadSettings, expected: Expected) -> Transposed:
    """Read a whole file, and return a table in which each of its sample columns is a row."""
    key = _column_of_variable_names(file)
    alias_column = None
    if reading.names and not reading.annotations:
        alias_column = file.schema.finder.select_one(reading.names, option("names"))
    labels = [name for name in dict.fromkeys([key, alias_column]) if name is not None]
    candidates = [name for name in file.names[first_filled_field(file) :] if name not in labels]
    samples = sample_columns(file, candidates, reading.rows, expected.exclude)
    decoy_columns = [name for name in candidates if in_words(name) in words.DECOY_COLUMNS] if is_maxquant(file) else []
    all_rows, written = _read_whole(
        file, Request(samples, [*labels, *decoy_columns], expects_missing=True), reading.jobs
    )
    if key is not None and is_maxquant(file):
        all_rows = _without_decoys(all_rows, key, decoy_columns, expected.names)
    all_rows = _without_totals(all_rows, key, expected.names)
    if not 0 < len(all_rows) <= MAX_COLUMNS:
        raise PcaError(f"{file.name} has {len(all_rows):,} rows; {option('transpose')} takes 1 to {MAX_COLUMNS:,}.")
    if key is not None and not file.schema.has_header and len(samples) == 1:
        samples = [_SUFFIXES.sub("", PurePath(file.name).name, count=1)]
    variables = _variable_names([""] * len(all_rows) if key is None else all_rows.cells[key].texts, file.name)
    table = _build_transposed(file, all_rows, written, samples, variables, reading)
    table.skipped_notes = all_rows.notes.get(SkippedFootnotes)
    if alias_column is not None:
        aliases = zip(variables, all_rows.cells[alias_column].texts, strict=True)
        declared = {name: Declared(label=label) for name, label in aliases}
        table.schema = replace(table.schema, declared={**table.schema.declared, **declared})
    return table


def _build_transposed(
    file: FileTable,
    all_rows: Block,
    written: WrittenRows,
    samples: list[str],
    variables: list[str],
    reading: ReadSettings,
) -> Transposed:
    """Build the transposed table, and check it for a sample on another scale and for a row of totals."""
    is_sample = holds_numbers(all_rows.values)
    if not is_sample.all():
        left_out = listed(compress(samples, ~is_sample))
        log.info(f"Not taken as samples (text or empty): {left_out}.")
    samples = list(compress(samples, is_sample))
    values = all_rows.values.T if is_sample.all() else all_rows.values.T[is_sample]
    field_of = {line: field for field, line in enumerate(all_rows.lines.tolist(), 1)}
    text = {field_of[line]: list(compress(cells, is_sample)) for line, cells in written.items() if line in field_of}
    text[0] = samples
    positions = np.arange(-1, len(variables))
    positions[list(text)] = NO_VALUES
    table = Transposed(
        Fields(values, positions, {field: TextCells(cells, file.outline.numbers) for field, cells in text.items()}),
        [*distinct([SAMPLE_COLUMN], taken=variables), *variables],
        TransposedOrigin(file.name, file.origin.number, file.origin, samples, variables, all_rows.lines),
        file.outline.numbers,
        f"{file.outline.description}, transposed",
    )
    table.schema = replace(
        table.schema.with_role(table.names[0], Role.ROW_NAMES),
        transposed_from=file.names,
        is_all_measurements=file.schema.is_all_measurements,
    )

    table_samples = TextCells(samples, file.outline.numbers)
    is_dropped, _ = RowSelector.of("drop_rows", reading.drop_rows, samples).match(table_samples)
    kept = values[~is_dropped] if is_dropped.any() else values
    table.failed_sample_checks = (
        [] if reading.rows else list(check_sample_scales(kept, list(compress(samples, ~is_dropped)), file.name))
    )
    table.failed_variable_checks = {}
    row = all_rows.notes[Totals].files[file.origin.number].find_sum_row()
    if row:
        name = variables[field_of[row.place.line] - 1]
        problem = f"{row.place}: the row {quoted(name)} {row.fault}"
        remedy = f"Leave it out with {selection_option('exclude', [name], [name])}"
        table.failed_variable_checks[name] = FailedCheck("rows", problem, remedy)
    return table


def _column_of_variable_names(file: FileTable) -> str | None:
    """Return the column that names the variables, or None if the first column is a sample.

    The names may be the file's row names, text, ids, or an axis such as wavelengths.
    """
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
        return _first_varying_label_column(file, first)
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


def _first_varying_label_column(file: FileTable, first: int) -> str:
    """Return the name of the column `first`, unless it has the same label in every row.

    In that case, prefer a later text column whose labels are all different. For example, a column with the name of one
    country may come before the names of its series.
    """
    if file.head_length > 1 and len(file.head(first).distinct) == 1:
        for field in range(first + 1, len(file.names)):
            if file.schema.numeric[field]:
                break
            labels = file.head(field)
            if len(labels.distinct) == len(labels) and not np.isfinite(labels.numbers).any():
                return file.names[field]
    return file.names[first]


def _variable_names(labels: Sequence[str], file: str) -> list[str]:
    """Return a unique name for each label. Blank labels become x1, x2 and so on, by position."""
    names = [label.strip() or f"x{i + 1}" for i, label in enumerate(labels)]
    variables = distinct(names)
    repeats = [new for old, new in zip(names, variables, strict=True) if old != new]
    if repeats:
        log.warning(f"{file} repeats some variable names. The repeats were renamed to: {listed(repeats)}.")
    return variables


def _without_totals(all_rows: Block, key: str | None, expected_names: Sequence[str]) -> Block:
    """Remove the rows of totals and of read counters.

    No row is removed if any of them is in `expected_names`, the variables of a model or of an earlier file.
    """
    screen = Screen([] if key is None else [key])
    screen = replace(screen, totals=screen.total_candidates(all_rows).true_totals())
    screened = screen(all_rows)
    removed = np.flatnonzero(~np.isin(all_rows.lines, screened.lines)).tolist()
    if key is not None and any(all_rows.cells[key].text_at(i) in expected_names for i in removed):
        return replace(all_rows, notes=screened.notes)
    screen.log_summary(screened.notes)
    return screened


def _without_decoys(all_rows: Block, key: str, columns: Sequence[str], expected_names: Sequence[str]) -> Block:
    """Remove the rows that MaxQuant marks as reversed sequences or contaminants, unless they are expected.

    These rows are not proteins of the samples.
    """
    labels = [label.strip() for label in all_rows.cells[key].texts]
    is_decoy = np.array([label.startswith(words.DECOY_PREFIXES) for label in labels], dtype=bool)
    for name in columns:
        is_decoy |= np.array([cell.strip() == "+" for cell in all_rows.cells[name].texts], dtype=bool)
    is_decoy &= ~np.isin(labels, expected_names)
    if is_decoy.any():
        log.warning(f"Left out {counted(int(is_decoy.sum()), 'row')} that MaxQuant marks as reverse or contaminant.")
    return all_rows.take(~is_decoy)


def _read_whole(file: FileTable, request: Request, jobs: int | None) -> tuple[Block, WrittenRows]:
    """Read all the rows into one block. Also return the original cells of the rows that contain text."""
    blocks: list[Block] = []
    written: WrittenRows = {}

    def collect(results: Iterator[Block], part_number: int) -> None:
        for block in results:
            written.update(_rows_with_text(block))
            blocks.append(replace(block, written=None))
            cells = max(file.outline.likely_rows, sum(map(len, blocks))) * len(request.numeric)
            require_memory(BYTES_PER_CELL * cells, option("transpose"), "Cut the table down, or use a larger machine.")

    notes = scan(file, request, lambda block: block, collect, Pass(Threads.for_jobs(jobs))).notes
    cells = joined_cells(blocks)
    lines = np.concatenate([block.lines for block in blocks])
    all_rows = Block(
        request.numeric, _stack_values(blocks), cells, file.origin, lines, file.outline.numbers, notes=notes
    )
    return all_rows, written


def _stack_values(blocks: list[Block]) -> Matrix:
    """Stack the blocks' values into one matrix. The list is emptied, so that each block is freed once it is copied."""
    end = sum(map(len, blocks))
    width = len(blocks[0].columns)
    values = np.empty((end, width), order=storage_order(width))
    while blocks:
        rows = blocks.pop().values
        values[end - len(rows) : end] = rows
        end -= len(rows)
    return values


def _rows_with_text(block: Block) -> WrittenRows:
    """Return the original cells of the rows that contain text, such as group labels, invalid cells or units."""
    has_text = np.zeros(len(block), dtype=bool) if block.is_in_range else np.isinf(block.values).any(axis=1)
    if block.written is not None:
        has_text |= np.array([_may_have_units(cells) for cells in block.written], dtype=bool)
    columns = range(len(block.columns))
    return {block.lines[i]: [block.as_written(i, j) for j in columns] for i in np.flatnonzero(has_text).tolist()}


def _may_have_units(row: Sequence[str | None]) -> bool:
    """Return True if a cell has a unit, or if the row starts with a cell such as "5 d", which may be a label."""
    cells = list(filter(None, row))
    return bool(cells) and (bool(UNIT.search("".join(cells))) or may_have_unit(cells[0].strip()))
