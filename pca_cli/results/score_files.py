"""Writing the scores as one file, or as a folder of parts that a cluster's workers write."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pca_cli.core.projection import Projected
from pca_cli.errors import PcaError
from pca_cli.passes.alarm_counts import AlarmCounts
from pca_cli.passes.preprocessing import PassCounts
from pca_cli.results.analysis import Analysis
from pca_cli.results.scores import Projector
from pca_cli.settings.checks import require
from pca_cli.streams.output import Write, open_output, open_parts_folder
from pca_cli.streams.writers.columns import Writer
from pca_cli.streams.writers.delimited import Lines, warn_of_escaped_formulas
from pca_cli.tables.blocks import Block
from pca_cli.values import Sum

Encoded = tuple[Any, AlarmCounts]  # the rows of one block as encoded by the writer, and their alarm counts


class _WriteTotals(Sum):
    counts: AlarmCounts = AlarmCounts()
    marked: int = 0  # the text cells that were escaped so that a spreadsheet does not run them as formulas


def write_rows(
    analysis: Analysis, projector: Projector, writer: Writer, write: Write
) -> tuple[PassCounts, AlarmCounts]:
    """Project every row and write the output as one file. Return the counts of the input and of the alarms."""
    with writer.open(write, projector.header()) as put:
        outcome = analysis.scan(projector.needed, partial(_encode, projector, writer), partial(_put_all, put))
    return PassCounts(outcome.notes), outcome.total.counts


@contextmanager
def writing_rows_as_parts(
    analysis: Analysis, projector: Projector, writer: Writer, folder: str, form: str
) -> Iterator[tuple[PassCounts, AlarmCounts]]:
    """Have a cluster's workers write the rows, a part for each range of the input.

    The parts replace any old ones when the `with` block ends without an error.
    """
    inputs = [Path(member.label).resolve() for member in analysis.data.files.members]
    holds_input = any(path.is_relative_to(Path(folder).resolve()) for path in inputs)
    require(not holds_input, f"{folder} is both an input and the output. Write the parts to another folder.")
    with open_parts_folder(folder) as draft:
        write_part = partial(_write_part, draft, form, writer, projector.header())
        outcome = analysis.scan(projector.needed, partial(_encode, projector, writer), write_part)
        warn_of_escaped_formulas(outcome.total.marked)
        yield PassCounts(outcome.notes), outcome.total.counts


def _encode(projector: Projector, writer: Writer, block: Block, rows: Projected) -> Encoded:
    scored = projector(block, rows)
    return writer.encode(scored.columns), scored.counts


def _put_all(put: Any, pieces: Iterator[Encoded], part_number: int) -> _WriteTotals:
    """Write the encoded blocks in order with `put`, and add up their counts."""
    totals = _WriteTotals()
    for encoded, counts in pieces:
        put(encoded)
        totals += _WriteTotals(counts, encoded.marked if isinstance(encoded, Lines) else 0)
    return totals


def _write_part(
    folder: Path, form: str, writer: Writer, header: list[str], pieces: Iterator[Encoded], part_number: int
) -> _WriteTotals:
    """Write part number `part_number`. The file appears atomically, so a task that runs twice cannot truncate it."""
    if not folder.is_dir():
        raise PcaError(f"A worker cannot write in {folder.parent}. It must be shared storage.")
    with open_output(f"{folder}/part-{part_number:05}.{form}") as write, writer.open(write, header) as put:
        return _put_all(put, pieces, part_number)
