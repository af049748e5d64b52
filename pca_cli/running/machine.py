"""The cores and the memory that this process may use."""

import os
import resource
from contextlib import suppress
from functools import cache
from pathlib import Path

from pca_cli.errors import PcaError
from pca_cli.wording import in_bytes

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def core_count() -> int:
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1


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
