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
BASE_MEMORY = 300e6  # bytes for Python, its libraries and the blocks that are being parsed
SCIPY_SPACE = 200e6  # bytes of address space that SciPy and its own BLAS take up
SCIPY_WITH_BLAS = ("scipy.linalg", "scipy.spatial", "scipy.special")  # importing any of these loads SciPy's BLAS


def core_count() -> int:
    """Return the number of cores that this process may run on, or its CPU quota if that is lower."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *cpu_quotas()])


@cache
def cpu_quotas() -> tuple[int, ...]:
    """Return the CPU quota, in cores, of each of our cgroups that has one."""
    counts = []
    for folder in _cgroup_folders("cpu"):
        version_1_quota = _read_integers(folder / "cpu.cfs_quota_us") + _read_integers(folder / "cpu.cfs_period_us")
        quota = _read_integers(folder / "cpu.max") or version_1_quota
        if len(quota) == 2 and min(quota) > 0:
            counts.append(math.ceil(quota[0] / quota[1]))
    return tuple(counts)


def _cgroup_folders(controller: str) -> list[Path]:
    """Return the folders of this process's cgroup and of all its ancestors, for cgroups version 1 or 2.

    The root alone is not enough, because Slurm and systemd set their limits far below it.
    """
    folders = []
    with suppress(OSError):
        for _, controllers, path in (line.split(":", 2) for line in OWN_CGROUPS.read_text().splitlines()):
            if not controllers or controller in controllers.split(","):
                cgroup = Path(path.lstrip("/"))
                root = CGROUPS / (controller if controllers else "")
                folders += [root / level for level in (cgroup, *cgroup.parents)]
    return folders


def _read_integers(path: Path) -> list[int]:
    """Return the integers in a file, or an empty list if it is missing or says "max"."""
    try:
        return list(map(int, path.read_text().split()))
    except (OSError, ValueError):
        return []


@cache
def memory_limit() -> int:
    """Return the bytes that this process may use: the lowest of physical memory, cgroup limits and `ulimit`."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for folder in _cgroup_folders("memory"):
        limits += _read_integers(folder / "memory.max") + _read_integers(folder / "memory.limit_in_bytes")
    return min(limit for limit in limits if limit > 0)


def require_memory(needed: float, task: str, remedy: str) -> None:
    """Raise an error if `needed` bytes, on top of what every run uses, would exceed the memory limit."""
    needed += BASE_MEMORY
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
        pages_used = sum(_read_integers(Path("/proc/self/statm"))[:1])
        needed = pages_used * os.sysconf("SC_PAGE_SIZE") + SCIPY_SPACE
        if 0 < limit < needed:
            raise PcaError(
                f"Loading SciPy needs about {in_bytes(needed)} of address space, "
                "which is more than `ulimit -v` allows. Raise that limit."
            )
