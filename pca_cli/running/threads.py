"""Our own threads, and settings of the whole process that we borrow."""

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

MOST_THREADS = 16  # each holds up to 70 MB while it parses, so this bounds memory on any machine


class Threads(Value):
    """A `map` on several threads. Results come in input order, so no answer depends on the count."""

    count: int
    queued: int = 2  # items that wait for a thread, so that none is idle. Each takes up memory

    @classmethod
    def for_jobs(cls, jobs: int | None) -> "Threads":
        return cls(min(jobs or core_count(), MOST_THREADS))

    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
        if self.count == 1:
            return map(work, items)
        items = iter(items)
        first = list(islice(items, 2))
        if len(first) < 2:  # handing it over would take longer than a small table's work
            return map(work, first)
        later = (self._started(work, item) for item in chain(iter(first), items))
        return _in_order(deque(islice(later, self.count + self.queued - 1)), later)

    def _started(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        try:
            return _pool(self.count, os.getpid()).submit(with_current_interface(work), item)
        except RuntimeError as error:  # no room for another thread's stack
            raise MemoryError(error) from None


def _in_order(running: deque[Future[Result]], later: Iterator[Future[Result]]) -> Iterator[Result]:
    try:
        while running:
            running.extend(islice(later, 1))
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """One pool for all stages, since each thread keeps memory of its own. A forked process needs a new one."""
    return ThreadPoolExecutor(count)


class TemporarySetting:
    """A setting of the whole process. The first user changes it and the last puts it back, in any overlap."""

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
def _libraries() -> ThreadpoolController:
    """Those loaded so far, which take 4 ms to find. NumPy's is the one that counts."""
    import_module("numpy")
    return ThreadpoolController()


# BLAS's own threads would fight ours for the cores, and make rounding depend on the machine.
one_blas_thread = TemporarySetting(lambda: _libraries().limit(limits=1, user_api="blas"))
