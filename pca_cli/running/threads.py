"""A parallel `map` on a pool of threads, and temporary changes to process-wide settings such as BLAS's threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from importlib import import_module
from itertools import chain, islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from pca_cli.running.machine import core_count
from pca_cli.values import Value
from pca_cli.wording import with_current_interface

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 16  # each holds up to 70 MB while it parses, so this bounds memory on any machine


class Threads(Value):
    """A `map` on several threads. Results come in input order, so no answer depends on the number of threads."""

    count: int
    queued: int = 2  # how many items wait in line so that no thread is idle; each of them takes up memory

    @classmethod
    def for_jobs(cls, jobs: int | None) -> "Threads":
        return cls(min(jobs or core_count(), MAX_THREADS))

    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
        if self.count == 1:
            return map(work, items)
        items = iter(items)
        first = list(islice(items, 2))
        if len(first) < 2:  # for a small table, using a thread would take longer than the work itself
            return map(work, first)
        later = (self._submit(work, item) for item in chain(iter(first), items))
        return _in_order(deque(islice(later, self.count + self.queued - 1)), later)

    def _submit(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        try:
            return _pool(self.count, os.getpid()).submit(with_current_interface(work), item)
        except RuntimeError as error:  # no room for another thread's stack
            raise MemoryError(error) from None


def _in_order(running: deque[Future[Result]], later: Iterator[Future[Result]]) -> Iterator[Result]:
    """Yield the results in order, submitting one more item for each. Cancel the rest if the caller stops early."""
    try:
        while running:
            running.extend(islice(later, 1))
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """Return the pool that all stages share, since each thread holds on to memory of its own.

    `process` is only part of the cache key, so that a forked process gets a new pool.
    """
    return ThreadPoolExecutor(count)


class TemporarySetting:
    """A context manager that changes a process-wide setting, and may be entered by several threads at once.

    The first to enter makes the change, and the last to leave undoes it.
    """

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change = change
        self._undo = ExitStack()
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(self._change())
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


@cache
def _thread_controller() -> ThreadpoolController:
    """Return a controller for the libraries loaded so far, including NumPy's BLAS. Finding them takes 4 ms."""
    import_module("numpy")
    return ThreadpoolController()


# BLAS's own threads would compete with ours for the cores, and make rounding depend on the machine.
one_blas_thread = TemporarySetting(lambda: _thread_controller().limit(limits=1, user_api="blas"))
