"""Running the block function on a Dask cluster. Workers read the files; only summaries come back."""

import importlib.util
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pca_cli import __version__, progress
from pca_cli.core.arrays import Matrix
from pca_cli.core.folding import Folded, fold
from pca_cli.errors import PcaError, UsageError
from pca_cli.files.blocks import Block, Extraction, Request
from pca_cli.files.census import Census, prepare
from pca_cli.files.output import writing_parts
from pca_cli.files.ranges import Range, ranges_of
from pca_cli.files.reading import Ledger
from pca_cli.files.table import Table
from pca_cli.machine import hold_blas_to_one_thread
from pca_cli.settings import Fitting, require
from pca_cli.wording import counted

if TYPE_CHECKING:
    from distributed import Client, Future

log = logging.getLogger(__name__)

CONNECT_SECONDS = 5
WORKER_SECONDS = 60
WIDEST_WITH_FEW_ROWS = 2048

Counts = TypeVar("Counts")


@dataclass(frozen=True)
class Summary:
    census: Census
    moments: Folded | None

    def __add__(self, later: "Summary") -> "Summary":
        moments = [part for part in (self.moments, later.moments) if part]
        return Summary(self.census + later.census, reduce(add, moments) if moments else None)


def survey_on_cluster(table: Table, request: Request, fitting: Fitting) -> tuple[Census, list[Matrix] | Folded]:
    ranges, d = _ranges(table, request), len(request.numeric)
    if d > max(WIDEST_WITH_FEW_ROWS, table.likely_rows) and all(part.span for part in ranges):
        raise UsageError("A table with more columns than rows needs all rows in one place. Run it without --scheduler.")
    with _connected(table) as client:
        read = client.map(_summarise, ranges, fitting=fitting, pure=False)
        ledgers, parts = client.map(itemgetter(0), read), client.map(itemgetter(1), read)
        while len(parts) > 1:  # a fixed tree, so that the sums round alike whichever worker is first
            pairs = len(parts) // 2 * 2
            parts = client.map(add, parts[0:pairs:2], parts[1:pairs:2]) + parts[pairs:]
        del read  # or the workers would hold every range's moments to the end
        held_back = [block for _, block in _held_back(ranges, ledgers)]
        summary: Summary = parts[0].result()
    for block in held_back:
        census, rows = prepare(block, fitting)
        summary += Summary(census, fold([rows], fitting.missing == "mean"))
    return summary.census, summary.moments or []


@contextmanager
def project_on_cluster(
    table: Table, request: Request, work: Callable[[Block], tuple[bytes, Counts]], header: bytes, folder: str
) -> Iterator[list[Counts]]:
    """Write a part for each range, each with the header. The folder appears when the context is left."""
    ranges = _ranges(table, request)
    inside = [part.name for part in ranges if Path(part.path).resolve().is_relative_to(Path(folder).resolve())]
    require(not inside, f"{folder} is both an input and the output. Write the parts to another folder.")
    with writing_parts(folder) as draft:
        digits = max(5, len(str(len(ranges))))
        paths = [draft / f"part-{number:0{digits}}.csv" for number in range(len(ranges))]
        with _connected(table) as client:
            written = client.map(partial(_write_part, work=work, header=header), ranges, paths, pure=False)
            held_back = list(_held_back(ranges, client.map(itemgetter(0), written)))
            counts = [one for _, some in client.gather(written) for one in some]
        for number, block in held_back:
            lines, more = work(block)
            counts.append(more)
            with paths[number].open("ab") as part:
                part.write(lines)
        yield counts


def _summarise(part: Range, fitting: Fitting) -> tuple[Ledger, Summary]:
    hold_blas_to_one_thread()
    ledger, census = Ledger(), Census()

    def prepared() -> Iterator[Matrix]:
        nonlocal ledger, census
        for worked in part.map(partial(prepare, fitting=fitting)):
            ledger, census = ledger + worked.ledger, census + worked.result[0]
            yield worked.result[1]

    moments = fold(prepared(), fitting.missing == "mean")
    return ledger, Summary(census, moments)


def _write_part(
    part: Range, path: Path, work: Callable[[Block], tuple[bytes, Counts]], header: bytes
) -> tuple[Ledger, list[Counts]]:
    hold_blas_to_one_thread()
    ledger, counts = Ledger(), []
    try:
        with path.open("wb") as file:
            file.write(header)
            for worked in part.map(work):
                file.write(worked.result[0])
                ledger += worked.ledger
                counts.append(worked.result[1])
    except OSError as error:
        raise PcaError(
            f"A worker cannot write in {path.parent.parent}: {error.strerror}. It must be shared storage."
        ) from None
    return ledger, counts


def _held_back(ranges: Sequence[Range], ledgers: Sequence["Future"]) -> Iterator[tuple[int, Block]]:
    """Wait for the ranges in file order, so that the first fault is the one reported."""
    total = Ledger()
    with progress.task("Reading", len(ranges)) as advance:
        for number, (part, ledger) in enumerate(zip(ranges, ledgers, strict=True)):
            total += ledger.result()
            advance(1)
            if part.ends_file:
                if block := total.rows_held_back(part.extraction):
                    yield number, block
                total = Ledger()


def _ranges(table: Table, request: Request) -> list[Range]:
    for source in table.sources:
        require(
            source.size is not None,
            f"Workers cannot read {source.name}, which is a pipe. With --scheduler, name files.",
        )
    sheets = zip(table.sources, table.sheets(), strict=True)
    return [
        part
        for source, sheet in sheets
        for part in ranges_of(source, Extraction.of(request, sheet.layout, sheet.origin))
    ]


@contextmanager
def _connected(table: Table) -> Iterator["Client"]:
    try:
        import distributed
    except ImportError:
        raise PcaError("--scheduler needs the extra pca-cli[dask]. In a clone, run: pip install '.[dask]'") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs, with tracebacks, what it also raises
    address = table.reading.scheduler
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise PcaError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Start one with `dask scheduler`."
        ) from None
    with client:
        try:
            _check_workers(client, address)
            yield client
        except (PcaError, MemoryError):
            raise
        except Exception as error:  # lost connections and dead workers come as many classes
            raise PcaError(
                f"The cluster at {address} failed ({type(error).__name__}: {error}). See its logs."
            ) from None


def _check_workers(client: "Client", address: str | None) -> None:
    def installed_version() -> str | None:  # a local function travels whole, so it runs without the package
        return importlib.import_module("pca_cli").__version__ if importlib.util.find_spec("pca_cli") else None

    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise PcaError(f"The scheduler at {address} has no workers. Start some with `dask worker {address}`.") from None
    versions = client.run(installed_version) | {"the scheduler": client.run_on_scheduler(installed_version)}
    for node, version in versions.items():
        if version != __version__:
            raise PcaError(
                f"{node} has {f'pca-cli {version}' if version else 'no pca-cli'}. "
                f"Install pca-cli {__version__} on the scheduler and on every worker."
            )
    log.info(f"Running on {counted(len(versions) - 1, 'worker')} at {address}.")
