"""Running tasks on a Dask cluster. The workers read the files, and send back only their totals."""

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


CONNECT_SECONDS = 5  # how long to wait for the scheduler to answer
WORKER_SECONDS = 60  # how long to wait when the scheduler has no workers

Total = TypeVar("Total")


def add_up_on_cluster(tasks: Sequence[Callable[[], Total]], address: str) -> Total:
    """Run the tasks on the cluster whose scheduler is at `address`, and return the sum of their results."""
    with _connected(address) as client, progress.task("Reading", len(tasks)) as advance:
        totals = client.map(with_current_interface(_run_task), tasks, key="run_task", pure=False)
        completions = client.map(lambda total: None, totals)  # to await each task without fetching its total
        while len(totals) > 1:  # add in a fixed tree, so that rounding does not depend on which worker is first
            pairs = len(totals) // 2 * 2
            totals = (
                client.map(with_current_interface(add), totals[0:pairs:2], totals[1:pairs:2], key="add")
                + totals[pairs:]
            )
        for completion in completions:  # in file order, so that the earliest error is the one reported
            _wait_for_result(client, completion, address)
            advance(1)
        total: Total = _wait_for_result(client, totals[0], address)
    return total


def _wait_for_result(client: "Client", future: "Future", address: str) -> Any:
    """Wait for a future's result. Raise an error if the workers are gone, since Dask would wait for ever."""
    no_workers_since = None
    while True:
        try:
            return future.result(timeout=min(1, WORKER_SECONDS))
        except TimeoutError:
            if future.done():
                return future.result()
        if client.nthreads():
            no_workers_since = None
        elif no_workers_since is None:
            no_workers_since = monotonic()
            log.warning(f"The scheduler at {address} has lost all its workers. Waiting {WORKER_SECONDS} s for another.")
        elif monotonic() - no_workers_since > WORKER_SECONDS:
            raise PcaError(f"The scheduler at {address} has no workers left. See their logs, and start them again.")


def _run_task(task: Callable[[], Total]) -> Total:
    with one_blas_thread:
        return task()


@contextmanager
def _connected(address: str) -> Iterator["Client"]:
    """Connect to the scheduler and check its workers. Any failure of the cluster is raised as a PcaError."""
    try:
        import distributed
    except ImportError:
        raise PcaError(
            f"{option('scheduler')} needs the extra pca-cli[dask]. In a clone, run: pip install '.[dask]'"
        ) from None
    for name in ("distributed", "distributed.client", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # they log tracebacks of errors that are also raised
    try:
        with warnings.catch_warnings(action="ignore"):  # Dask warns of any version mismatch; we check those that matter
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
        except Exception as error:  # lost connections and dead workers raise many kinds of exception
            cause = f"{type(error).__name__}: {error}"
            raise PcaError(f"The cluster at {address} failed ({cause}). See its logs.") from None


def _check_python_versions(client: "Client") -> None:
    reports = client.get_versions(check=False)
    local_version = "{}.{}".format(*sys.version_info)
    for node, report in {"The scheduler": reports["scheduler"], **reports["workers"]}.items():
        node_version = ".".join(report["host"]["python"].split(".")[:2])
        if node_version != local_version:
            raise PcaError(
                f"{node} runs Python {node_version}, and this is Python {local_version}. Use one version everywhere."
            )


def _check_workers(client: "Client", address: str) -> None:
    """Raise an error unless there is a worker, and every node has our versions of Python and pca-cli."""

    # A local function is pickled by value, so it also runs on a node that lacks the package.
    def installed_version() -> str | None:
        return importlib.import_module("pca_cli").__version__ if importlib.util.find_spec("pca_cli") else None

    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise PcaError(f"The scheduler at {address} has no workers. Start some with `dask worker {address}`.") from None
    _check_python_versions(client)  # first, since a pickled function needs the same Python
    versions = client.run(installed_version) | {"the scheduler": client.run_on_scheduler(installed_version)}
    for node, version in versions.items():
        if version != __version__:
            has = f"pca-cli {version}" if version else "no pca-cli"
            raise PcaError(f"{node} has {has}. Install pca-cli {__version__} on the scheduler and on every worker.")
    log.info(f"Running on {counted(len(versions) - 1, 'worker')} at {address}.")
