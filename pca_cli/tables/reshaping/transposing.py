"""Turning a file with its variables in rows into an ordinary table, in memory."""

from collections.abc import Sequence
from itertools import chain, compress

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices, Matrix
from pca_cli.errors import PcaError
from pca_cli.running import progress
from pca_cli.running.machine import require_memory
from pca_cli.running.threads import Threads
from pca_cli.settings import Reading
from pca_cli.tables.blocks import Block, Origin, Request
from pca_cli.tables.cells.numbers import UNIT, holds_numbers
from pca_cli.tables.doubts.doubt import Doubt
from pca_cli.tables.formats.csv.records import MOST_COLUMNS
from pca_cli.tables.formats.memory import Columns, MemoryFile
from pca_cli.tables.names import Names, distinct, in_words
from pca_cli.tables.reshaping.samples import sample_columns
from pca_cli.tables.roles import words
from pca_cli.tables.roles.kinds import is_id_name
from pca_cli.tables.scan import work_on
from pca_cli.tables.screening import Screen
from pca_cli.tables.table import TableFile
from pca_cli.values import replace
from pca_cli.wording import listed, quoted

SAMPLE_COLUMN = "sample"


class TransposedOrigin(Origin):
    """Gives places as they are in the file, and not in its transpose."""

    file: Origin
    samples: Sequence[str]
    variables: Sequence[str]
    lines: Indices

    def place(self, line: int, column: str | None = None) -> str:
        if column not in self.variables:
            return f"{self.name}, column {quoted(self.samples[line - 1])}"
        return self.file.place(self.lines[self.variables.index(column)], self.samples[line - 1])


def transposed(file: TableFile, reading: Reading, exclude: Sequence[str], known: Sequence[str]) -> MemoryFile:
    """The file's columns of numbers become rows, less those in `exclude`. Variables that are `known` all stay."""
    has_names = _first_column_names_rows(file)
    aliases = [Names(file.names).select_one(reading.names, "--names")] if reading.names else []
    samples = sample_columns(file, has_names, reading.rows, [*exclude, *aliases])
    labels = list(dict.fromkeys([*file.names[:has_names], *aliases]))
    whole, typed = _read(file, Request(samples, labels, expects_gaps=True), reading)
    screen = Screen(file.names[:has_names], only_totals=True)
    screened, seen = screen(whole)
    taken_out = np.flatnonzero(~np.isin(whole.lines, screened.lines))
    if not any(whole.text[file.names[0]][i].strip() in known for i in taken_out):
        whole = screened
        screen.tell(seen)
    if not 0 < len(whole) <= MOST_COLUMNS:
        raise PcaError(f"{file.origin.name} has {len(whole):,} rows; --transpose takes 1 to {MOST_COLUMNS:,}.")
    variables = _variables(whole.text[file.names[0]] if has_names else [""] * len(whole), file.origin)

    values = whole.values.T
    kept = holds_numbers(whole.values)
    left_out = list(compress(samples, ~kept))
    if left_out:
        log.info(f"Not taken as samples, being text or empty: {listed(left_out)}.")
    samples = list(compress(samples, kept))
    field_of = {line: i + 1 for i, line in enumerate(whole.lines.tolist())}
    text = {field_of[line]: list(compress(cells, kept)) for line, cells in typed.items() if line in field_of}
    turned = MemoryFile(
        Columns(values if kept.all() else values[kept], np.arange(-1, len(variables)), {0: samples, **text}),
        [*distinct([SAMPLE_COLUMN], taken=variables), *variables],
        TransposedOrigin(file.origin.name, file.origin.number, file.origin, samples, variables, whole.lines),
        file.numbers,
        f"{file.description}, transposed",
    )
    turned.is_transposed = True
    turned.annotations = file.names
    turned.has_sheets = file.has_sheets
    turned.aliases = dict(zip(variables, whole.text[aliases[0]], strict=True)) if aliases else {}
    row = seen.totals.files[file.origin.number].sum_of_the_others()
    if row:
        name = variables[field_of[row.place.line] - 1]
        fault = f"{row.place}: the row {quoted(name)} {row.fault}"
        turned.doubts = {name: Doubt("rows", fault, f"Leave it out with --exclude {name!r}")}
    return turned


def _variables(labels: Sequence[str], origin: Origin) -> list[str]:
    given = [label.strip() or f"x{i + 1}" for i, label in enumerate(labels)]
    variables = distinct(given)
    repeats = [new for old, new in zip(given, variables, strict=True) if old != new]
    if repeats:
        log.warning(f"{origin.name} repeats some variable names. The repeats are: {listed(repeats)}.")
    return variables


def _read(file: TableFile, request: Request, reading: Reading) -> tuple[Block, dict[int, list[str]]]:
    """All rows as one block; and by line, the cells of those that are more than their values."""
    blocks = list[Block]()
    typed = dict[int, list[str]]()
    with progress.task("Reading", None, "bytes") as advance:
        for block in work_on(file.parts(request, False, advance), lambda block: block, Threads.for_jobs(reading.jobs)):
            typed.update(_rows_with_text(block))
            blocks.append(replace(block, typed=None))
            cells = max(file.likely_rows, sum(map(len, blocks))) * len(request.numeric)
            require_memory(16 * cells, "--transpose", "Cut the table down, or use a larger machine.")
    text = {name: list(chain.from_iterable(block.text[name] for block in blocks)) for name in request.text}
    lines = np.concatenate([block.lines for block in blocks])
    return Block(request.numeric, _stacked(blocks), text, file.origin, lines, file.numbers), typed


def _stacked(blocks: list[Block]) -> Matrix:
    """Each block is let go once it is copied."""
    end = sum(len(block.lines) for block in blocks)
    values = np.empty((end, len(blocks[0].columns)), order="F" if blocks[0].values.flags.f_contiguous else "C")
    while blocks:
        rows = blocks.pop().values
        values[end - len(rows) : end] = rows
        end = end - len(rows)
    return values


def _rows_with_text(block: Block) -> list[tuple[int, list[str]]]:
    """By line, the rows that are more than their values: groups, faults and amounts with units."""
    odd = np.isinf(block.values).any(axis=1)
    if block.typed is not None:
        odd |= np.array([bool(UNIT.search("".join(filter(None, cells)))) for cells in block.typed], dtype=bool)
    columns = range(len(block.columns))
    return [(block.lines[i], [block.as_typed(int(i), j) for j in columns]) for i in np.flatnonzero(odd)]


def _first_column_names_rows(file: TableFile) -> bool:
    """Names are text, ids or an axis such as wavelengths. Anything else is the first sample."""
    name = file.names[0]
    values = file.numbers.read(file.head(0))
    if is_id_name(name) or in_words(name) in words.VARIABLES_IN_ROWS or np.isfinite(values).sum() <= len(values) / 2:
        return True
    numbers = values[np.isfinite(values)]
    steps = np.diff(numbers)
    like_ids = not (numbers % 1).any() and len(set(numbers)) == len(numbers)
    named = bool((steps > 0).all() or (steps < 0).all() or (like_ids and file.has_header))
    if named:
        taken = "the variables' names. If it is a sample, add a column of names before it"
    else:
        taken = "a sample. If it holds the variables' names, call it id"
    log.warning(f"{file.origin.name}: the first column, {quoted(name)}, holds numbers, and is taken for {taken}.")
    return named
