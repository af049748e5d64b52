"""The cores and the memory that this process may use."""

import math
import os
import resource
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from pca_cli.errors import PcaError
from pca_cli.wording import in_bytes

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
SCIPY_SPACE = 200e6  # bytes of address space that SciPy and its own BLAS take up
SCIPY_WITH_BLAS = ("scipy.linalg", "scipy.spatial", "scipy.special")  # the first of these to be imported loads it


def core_count() -> int:
    """The least of the cores that we may run on, and of any CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *cpu_quotas()])


@cache
def cpu_quotas() -> tuple[int, ...]:
    """Return the CPU quota, in cores, of each of our cgroups that has one."""
    counts = []
    for folder in _cgroup_folders("cpu"):
        old_style = _numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")
        quota = _numbers(folder / "cpu.max") or old_style
        if len(quota) == 2 and min(quota) > 0:
            counts.append(math.ceil(quota[0] / quota[1]))
    return tuple(counts)


def _cgroup_folders(controller: str) -> list[Path]:
    """Our own cgroup and all above it, of either version: Slurm and systemd set their limits far below the root."""
    folders = []
    with suppress(OSError):
        for _, controllers, path in (line.split(":", 2) for line in OWN_CGROUPS.read_text().splitlines()):
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                folders += [CGROUPS / (controller if controllers else "") / level for level in (own, *own.parents)]
    return folders


def _numbers(path: Path) -> list[int]:
    """Return the integers in a file, or an empty list if it is missing or says "max"."""
    try:
        return list(map(int, path.read_text().split()))
    except (OSError, ValueError):
        return []


@cache
def memory_limit() -> int:
    """Bytes: the least of the machine's memory, our cgroups' limits and `ulimit`."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for folder in _cgroup_folders("memory"):
        limits += _numbers(folder / "memory.max") + _numbers(folder / "memory.limit_in_bytes")
    return min(limit for limit in limits if limit > 0)


def require_memory(needed: float, task: str, remedy: str) -> None:
    needed += 300e6  # Python, its libraries and the blocks being parsed
    limit = memory_limit()
    if needed > limit:
        shortage = f"about {in_bytes(needed)} of memory, and the limit here is {in_bytes(limit)}"
        raise PcaError(f"{task} needs {shortage}. {remedy}")


class ScipyImportGuard:
    """An import hook for `sys.meta_path` that refuses to load SciPy's BLAS if `ulimit -v` leaves too little room.

    A BLAS that cannot map its buffers tries again for ever, and ignores signals. The check is made at the import,
    because the room that is left depends on how much data has been read by then.
    """

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Raise an error, or return None so that Python's own finders import the module."""
        if name not in SCIPY_WITH_BLAS or not sys.modules.keys().isdisjoint(SCIPY_WITH_BLAS):
            return
        limit = resource.getrlimit(resource.RLIMIT_AS)[0]  # "unlimited" is -1 on Linux, and 2^63 - 1 on macOS
        pages_used = sum(_numbers(Path("/proc/self/statm"))[:1])
        needed = pages_used * os.sysconf("SC_PAGE_SIZE") + SCIPY_SPACE
        if 0 < limit < needed:
            raise PcaError(f"Loading SciPy needs about {in_bytes(needed)} of addresses, past `ulimit -v`. Raise that.")
