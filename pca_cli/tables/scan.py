"""Running a pass over a table, on threads or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from itertools import chain
from operator import add
from typing import Any, Generic, TypeVar

from pca_cli.running import progress
from pca_cli.running.threads import Threads
from pca_cli.tables.blocks import Block, Part, Request
from pca_cli.tables.footnotes import SkippedFootnotes
from pca_cli.tables.notes import Notes
from pca_cli.tables.table import Pass, Table
from pca_cli.values import Sum, replace

Result = TypeVar("Result")
Total = TypeVar("Total")

# Combines the results of one part of the table into a total. Its second argument is the number of that part.
Gather = Callable[[Iterator[Result], int], Total]


class Outcome(Sum, Generic[Total]):
    """The total that a pass computed, and the notes that were attached to its blocks."""

    notes: Notes
    total: Total


def add_up(results: Iterator[Any], part_number: int) -> Any:
    return reduce(add, results)


def as_list(results: Iterator[Result], part_number: int) -> list[Result]:
    return list(results)


def scan(
    table: Table, request: Request, work: Callable[[Block], Result], gather: Gather[Result, Total], run: Pass
) -> Outcome[Total]:
    """Apply `work` to each block, and pass the results in row order to `gather`, which makes their total.

    On threads `gather` gets the whole table, as part 0. On a cluster it runs on each part, and the totals are added.
    """
    outcome = _scan(table, request, work, gather, run)
    skipped = outcome.notes.get(SkippedFootnotes)
    if skipped:
        skipped.warn()
    return outcome


def _scan(
    table: Table, request: Request, work: Callable[[Block], Result], gather: Gather[Result, Total], run: Pass
) -> Outcome[Total]:
    noted_work = partial(_with_notes, work)
    if not run.scheduler:
        with progress.task("Reading", table.outline.size, "bytes") as advance:
            parts = table.parts(request, replace(run, advance=advance))
            return _gather_with_notes(gather, work_on(parts, noted_work, run.threads), 0)
    from pca_cli.running.cluster import add_up_on_cluster

    parts = table.parts(request, run)
    tasks = [partial(_read_part, part, part_number, noted_work, gather) for part_number, part in enumerate(parts)]
    return add_up_on_cluster(tasks, run.scheduler)


def work_on(parts: Iterable[Part], work: Callable[[Block], Result], threads: Threads) -> Iterator[Result]:
    """Read the parts on threads, and yield the result of `work` for each block, in row order."""
    return chain.from_iterable(threads(lambda part: list(map(work, part())), parts))


def _with_notes(work: Callable[[Block], Result], block: Block) -> tuple[Notes, Result]:
    return block.notes, work(block)


def _gather_with_notes(
    gather: Gather[Result, Total], noted_results: Iterator[tuple[Notes, Result]], part_number: int
) -> Outcome[Total]:
    """Pass the results to `gather`, and meanwhile add up the notes that come with them."""
    all_notes = Notes()

    def results() -> Iterator[Result]:
        nonlocal all_notes
        for notes, result in noted_results:
            all_notes += notes
            yield result

    total = gather(results(), part_number)
    return Outcome(all_notes, total)


def _read_part(
    part: Part, part_number: int, work: Callable[[Block], tuple[Notes, Result]], gather: Gather[Result, Total]
) -> Outcome[Total]:
    return _gather_with_notes(gather, map(work, part()), part_number)
