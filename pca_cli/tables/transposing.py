"""Turning a file with its variables in rows into an ordinary table, in memory."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.running.threads import Threads
from pca_cli.settings import Reading
from pca_cli.tables.blocks import Block, Origin, Request
from pca_cli.tables.csv.records import MOST_COLUMNS
from pca_cli.tables.kinds import is_id_name
from pca_cli.tables.memory import Columns, MemoryFile
from pca_cli.tables.names import Names, distinct, loosely
from pca_cli.tables.numbers import TEXT, UNIT, holds_numbers
from pca_cli.tables.scan import read_parts
from pca_cli.tables.summary_rows import Totals, without_summaries
from pca_cli.tables.table import TableFile
from pca_cli.wording import listed, quoted

log = logging.getLogger(__name__)

SAMPLE_COLUMN = "sample"


@dataclass(frozen=True)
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


def transposed(file: TableFile, reading: Reading, exclude: Sequence[str]) -> MemoryFile:
    """The file's columns of numbers become rows, less those named in `exclude`."""
    has_names, excluded = _first_column_names_rows(file), set(map(loosely, Names(file.names).items(exclude)))
    others = list(enumerate(file.names))[has_names:]
    samples = [name for j, name in others if loosely(name) not in excluded and _may_be_a_sample(file, j)]
    blocks = _read(file, Request(samples, file.names[:has_names], expects_gaps=True), reading)
    lines = np.concatenate([block.lines for block in blocks])
    if not 0 < len(lines) <= MOST_COLUMNS:
        raise PcaError(f"{file.origin.name} has {len(lines):,} rows; --transpose takes 1 to {MOST_COLUMNS:,}.")
    labels = chain.from_iterable(block.text[file.names[0]] for block in blocks) if has_names else [""] * len(lines)
    given = [label.strip() or f"x{i + 1}" for i, label in enumerate(labels)]
    variables = distinct(given)
    if repeats := [new for old, new in zip(given, variables, strict=True) if old != new]:
        log.warning(f"{file.origin.name} repeats some variable names. The repeats are: {listed(repeats)}.")

    typed = dict(chain.from_iterable(map(_rows_with_text, blocks)))
    values = _stacked(blocks)
    kept = np.array([holds_numbers(column) for column in values.T], dtype=bool)
    samples = list(compress(samples, kept))
    if left_out := [name for _, name in others if name not in set(samples)]:
        log.info(f"Not taken as samples, being text, empty or excluded: {listed(left_out)}.")
    text: dict[int, Sequence[str]] = {0: samples}
    text |= {int(lines.searchsorted(line)) + 1: list(compress(cells, kept)) for line, cells in typed.items()}
    turned = MemoryFile(
        Columns(values.T if kept.all() else values.T[kept], range(-1, len(variables)), text),
        [*distinct([SAMPLE_COLUMN], taken=variables), *variables],
        TransposedOrigin(file.origin.name, file.origin.number, file.origin, samples, variables, lines),
        file.numbers,
        f"{file.description}, transposed",
    )
    turned.is_transposed, turned.annotations = True, file.names
    return turned


def _read(file: TableFile, request: Request, reading: Reading) -> list[Block]:
    def screened(block: Block) -> tuple[Block, Totals]:
        block, set_aside = without_summaries(block, request.text)
        return block, Totals.of(block, set_aside)

    blocks, totals = [], Totals()
    for block, more in read_parts([file], request, screened, Threads.for_jobs(reading.jobs)):
        blocks.append(block if any(_rows_with_text(block)) else replace(block, typed=None))
        totals += more
        cells = max(file.likely_rows, sum(len(block.lines) for block in blocks)) * len(request.numeric)
        require_memory(16 * cells, "--transpose", "Cut the table down, or use a larger machine.")
    totals.judge()
    return blocks


def _stacked(blocks: list[Block]) -> Matrix:
    """Each block is let go once it is copied."""
    end = sum(len(block.lines) for block in blocks)
    values = np.empty((end, len(blocks[0].columns)))
    while blocks:
        rows = blocks.pop().values
        values[end - len(rows) : end], end = rows, end - len(rows)
    return values


def _rows_with_text(block: Block) -> list[tuple[int, list[str]]]:
    """By line, the rows that are more than their values: groups, faults and amounts with units."""
    odd = np.isinf(block.values).any(axis=1)
    if block.typed is not None:
        odd |= np.array([bool(UNIT.search("".join(filter(None, cells)))) for cells in block.typed], dtype=bool)
    columns = range(len(block.columns))
    return [(block.lines[i], [block.as_typed(int(i), j) for j in columns]) for i in np.flatnonzero(odd)]


def _may_be_a_sample(file: TableFile, field: int) -> bool:
    return bool(file.numeric[field]) or TEXT not in file.numbers.read(file.head(field))


def _first_column_names_rows(file: TableFile) -> bool:
    """Names are text, ids or an axis such as wavelengths. Anything else is the first sample."""
    name, values = file.names[0], file.numbers.read(file.head(0))
    if not name or is_id_name(name) or np.isfinite(values).sum() <= len(values) / 2:
        return True
    numbers = values[np.isfinite(values)]
    steps = np.diff(numbers)
    like_ids = not (numbers % 1).any() and len(set(numbers)) == len(numbers)
    named = bool((steps > 0).all() or (steps < 0).all() or (like_ids and file.has_header))
    log.warning(
        f"{file.origin.name}: the first column, {quoted(name)}, holds numbers, and is taken for "
        + (
            "the variables' names. If it is a sample, add a column of names before it."
            if named
            else "a sample. If it holds the variables' names, call it id."
        )
    )
    return named
