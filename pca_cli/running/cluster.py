"""Running tasks on a Dask cluster. Workers read the files; only their totals come back."""

import importlib.util
import logging
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import add
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from pca_cli import __version__, log
from pca_cli.errors import PcaError
from pca_cli.running import progress
from pca_cli.running.threads import one_blas_thread
from pca_cli.wording import counted, option, with_current_interface

if TYPE_CHECKING:
    from distributed import Client, Future


CONNECT_SECONDS = 5
WORKER_SECONDS = 60

Total = TypeVar("Total")


def add_up_on_cluster(tasks: Sequence[Callable[[], Total]], address: str) -> Total:
    with _connected(address) as client, progress.task("Reading", len(tasks)) as advance:
        totals = client.map(with_current_interface(_run_task), tasks, key="run_task", pure=False)
        receipts = client.map(lambda total: None, totals)
        while len(totals) > 1:  # a fixed tree, so that the sums round alike whichever worker is first
            pairs = len(totals) // 2 * 2
            totals = (
                client.map(with_current_interface(add), totals[0:pairs:2], totals[1:pairs:2], key="add")
                + totals[pairs:]
            )
        for receipt in receipts:  # in file order, so that the first fault is the one reported
            _result(client, receipt, address)
            advance(1)
        total: Total = _result(client, totals[0], address)
    return total


def _result(client: "Client", future: "Future", address: str) -> Any:
    """With no worker left, Dask would wait for ever."""
    alone_since = None
    while True:
        try:
            return future.result(timeout=min(1, WORKER_SECONDS))
        except TimeoutError:
            if future.done():
                return future.result()
        if client.nthreads():
            alone_since = None
        elif alone_since is None:
            alone_since = monotonic()
            log.warning(f"The scheduler at {address} has lost all its workers. Waiting {WORKER_SECONDS} s for another.")
        elif monotonic() - alone_since > WORKER_SECONDS:
            raise PcaError(f"The scheduler at {address} has no workers left. See their logs, and start them again.")


def _run_task(task: Callable[[], Total]) -> Total:
    with one_blas_thread:
        return task()


@contextmanager
def _connected(address: str) -> Iterator["Client"]:
    try:
        import distributed
    except ImportError:
        raise PcaError(
            f"{option('scheduler')} needs the extra pca-cli[dask]. In a clone, run: pip install '.[dask]'"
        ) from None
    for name in ("distributed", "distributed.client", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # they log, with tracebacks, what is also raised
    try:
        with warnings.catch_warnings(action="ignore"):  # of versions that differ; those that matter are checked below
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        remedy = "Start one with `dask scheduler`."
        raise PcaError(f"Cannot reach a Dask scheduler at {address} ({error}). {remedy}") from None
    with client:
        try:
            _check_workers(client, address)
            yield client
        except (PcaError, MemoryError):
            raise
        except Exception as error:  # lost connections and dead workers come as many classes
            cause = f"{type(error).__name__}: {error}"
            raise PcaError(f"The cluster at {address} failed ({cause}). See its logs.") from None


def _check_pythons(client: "Client") -> None:
    reports = client.get_versions(check=False)
    ours = "{}.{}".format(*sys.version_info)
    for node, report in {"The scheduler": reports["scheduler"], **reports["workers"]}.items():
        theirs = ".".join(report["host"]["python"].split(".")[:2])
        if theirs != ours:
            raise PcaError(f"{node} runs Python {theirs}, and this is Python {ours}. Use one version everywhere.")


def _check_workers(client: "Client", address: str) -> None:
    def installed_version() -> str | None:  # a local function travels whole, so it runs without the package
        return importlib.import_module("pca_cli").__version__ if importlib.util.find_spec("pca_cli") else None

    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise PcaError(f"The scheduler at {address} has no workers. Start some with `dask worker {address}`.") from None
    _check_pythons(client)  # first, since a function cannot travel between versions
    versions = client.run(installed_version) | {"the scheduler": client.run_on_scheduler(installed_version)}
    for node, version in versions.items():
        if version != __version__:
            has = f"pca-cli {version}" if version else "no pca-cli"
            raise PcaError(f"{node} has {has}. Install pca-cli {__version__} on the scheduler and on every worker.")
    log.info(f"Running on {counted(len(versions) - 1, 'worker')} at {address}.")
