"""The one pass over a table, on threads or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from itertools import chain
from operator import add
from typing import Any, TypeVar

from pca_cli.running import progress
from pca_cli.running.threads import Threads
from pca_cli.tables.blocks import Block, Part, Request
from pca_cli.tables.cache import MOST_BYTES, BlockCache
from pca_cli.tables.names import Names
from pca_cli.tables.table import Table, TableFile
from pca_cli.values import replace

Result = TypeVar("Result")
Total = TypeVar("Total")

Gather = Callable[[Iterator[Result], int], Total]


def add_up(results: Iterator[Any], share: int) -> Any:
    return reduce(add, results)


def scan(
    table: Table, request: Request, work: Callable[[Block], Result], gather: Gather[Result, Total], keep: bool = False
) -> Total:
    """Do `work` on each block, and have `gather` make a total of the results, which it gets in order.

    On threads the whole table is share 0. On a cluster each part is a share, and their totals are added with +.
    Set `keep` if the table is to be read again: a pipe is then copied to a temporary file.
    """
    if not table.reading.scheduler:
        with progress.task("Reading", table.size, "bytes") as advance:
            return gather(work_on(_parts(table, request, keep, advance), work, table.threads), 0)
    from pca_cli.running.cluster import add_up_on_cluster

    parts = [part for file in table.files() for part in _asking(file, request, file.remote_parts)]
    tasks = [partial(_read_share, part, share, work, gather) for share, part in enumerate(parts)]
    total = add_up_on_cluster(tasks, table.reading.scheduler)
    table.require_unchanged()
    return total


def work_on(parts: Iterable[Part], work: Callable[[Block], Result], threads: Threads) -> Iterator[Result]:
    return chain.from_iterable(threads(lambda part: list(map(work, part())), parts))


def _parts(table: Table, request: Request, keep: bool, advance: progress.Advance) -> Iterable[Part]:
    if table.cache and table.cache.serves(request):
        table.require_unchanged()
        return table.cache.parts()
    of_files = (_asking(file, request, partial(file.parts, keep=keep, advance=advance)) for file in table.files())
    parts = table.first.grouped(chain.from_iterable(of_files))
    is_worth_keeping = table.first.is_slow_to_read and not table.is_all_in_head and (table.size or 0) < MOST_BYTES
    table.cache = BlockCache(request) if keep and is_worth_keeping else None
    return table.cache.filled_from(parts) if table.cache else parts


def _asking(file: TableFile, request: Request, parts: Callable[[Request], Iterable[Part]]) -> Iterable[Part]:
    """A text column that a later file lacks is blank in its rows."""
    fields = Names(file.names).find_all(request.text) if request.text else []
    absent = [name for name, field in zip(request.text, fields, strict=True) if field is None]
    if not absent:
        return parts(request)
    present = replace(request, text=[name for name in request.text if name not in absent])
    return (partial(_with_blanks, part, absent) for part in parts(present))


def _with_blanks(part: Part, names: list[str]) -> Iterator[Block]:
    return (replace(block, text=block.text | {name: [""] * len(block) for name in names}) for block in part())


def _read_share(part: Part, share: int, work: Callable[[Block], Result], gather: Gather[Result, Total]) -> Total:
    return gather(map(work, part()), share)
