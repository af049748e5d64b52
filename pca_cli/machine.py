"""The cores and the memory that this process may use."""

import os
import resource
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from pca_cli.errors import PcaError
from pca_cli.wording import in_bytes

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 16  # each holds some 50 MB while it parses, so this bounds memory on any machine
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Threads:
    """A lazy `map` on several threads. Results come in input order, so no answer depends on the count."""

    count: int
    most_ahead: int = MOST_THREADS + 2  # items in hand at one time

    @classmethod
    def for_jobs(cls, jobs: int | None) -> "Threads":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return cls(min(jobs or cores or 1, MOST_THREADS))

    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
        if self.count == 1:
            yield from map(work, items)
            return
        running: deque[Future[Result]] = deque()
        try:
            for item in items:
                try:
                    running.append(_pool(self.count, os.getpid()).submit(work, item))
                except RuntimeError as error:  # no room for another thread's stack
                    raise MemoryError(error) from None
                if len(running) >= min(self.count + 2, self.most_ahead):
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """One pool for all stages, since each thread keeps memory of its own. A forked process needs a new one."""
    return ThreadPoolExecutor(count)


def hold_blas_to_one_thread() -> threadpool_limits:
    """BLAS's own threads would fight ours for the cores, and make rounding depend on the machine."""
    return threadpool_limits(1, user_api="blas")


@cache
def memory_limit() -> int:
    """Bytes: the least of the machine's memory, a container's limit and `ulimit`."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            limits.append(int(Path(path).read_text()))
    return min(limit for limit in limits if limit > 0)


def require_memory(needed: float, task: str, remedy: str) -> None:
    needed += 300e6  # Python, its libraries and the blocks being parsed
    if needed > (limit := memory_limit()):
        raise PcaError(
            f"{task} needs about {in_bytes(needed)} of memory, and the limit here is {in_bytes(limit)}. {remedy}"
        )


def reuse_freed_memory() -> None:
    """Keep glibc from handing each parsed block's memory back to the system, only to fault it in again.

    Freeing one large allocation raises its threshold for that (see mallopt(3)). Elsewhere it is harmless.
    """
    bytes(31 * 2**20)
