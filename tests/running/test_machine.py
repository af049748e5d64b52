"""The cores and the memory that the process may use, under cgroups and ulimit."""

import os
import resource
from contextlib import nullcontext
from pathlib import Path

import pytest

from pca_cli.errors import PcaError
from pca_cli.running import machine
from tests.helpers import WINE, bash, write

VERSION_2 = {"job/memory.max": "700000000", "job/step/memory.max": "max", "job/step/cpu.max": "250000 100000"}
VERSION_1 = {
    "memory/memory.limit_in_bytes": "9223372036854771712",
    "memory/job/step/memory.limit_in_bytes": "700000000",
    "cpu/cpu.cfs_quota_us": "-1",
    "cpu/cpu.cfs_period_us": "100000",
    "cpu/job/cpu.cfs_quota_us": "250000",
    "cpu/job/cpu.cfs_period_us": "100000",
}


@pytest.mark.parametrize(
    ("own", "files"), [("0::/job/step\n", VERSION_2), ("5:memory:/job/step\n3:cpu,cpuacct:/job/step\n", VERSION_1)]
)
def test_limits_are_those_of_our_own_cgroup_and_its_parents(own, files, monkeypatch):
    for name, content in {**files, "own": own, "other/memory.max": "1000"}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    monkeypatch.setattr(machine, "CGROUPS", Path())
    monkeypatch.setattr(machine, "OWN_CGROUPS", Path("own"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "cpu_quotas", machine.cpu_quotas.__wrapped__)
    assert (machine.memory_limit.__wrapped__(), machine.core_count()) == (700_000_000, 3)


@pytest.mark.skipif(resource.getrlimit(resource.RLIMIT_AS)[1] > 0, reason="the limit cannot be raised")
@pytest.mark.parametrize("kilobytes", [350_000, 400_000, 500_000, 2_000_000])
def test_little_address_space_gives_an_answer_or_a_message(kilobytes):
    done = bash(f"ulimit -v {kilobytes}; timeout -s KILL 60 pca project {WINE} --scale -k 2 --diagnostics -q")
    assert "Traceback" not in done.stderr
    assert (done.returncode, len(done.stdout.splitlines())) in [(0, 179), (1, 0)][: 1 + (kilobytes < 1e6)]
    assert done.stderr.startswith("error:") == bool(done.returncode)


@pytest.mark.parametrize(("limit", "is_refused"), [(10**8, True), (-1, False), (2**63 - 1, False)])
def test_scipy_is_refused_only_under_a_low_address_limit(limit, is_refused, monkeypatch):
    monkeypatch.setattr(machine.resource, "getrlimit", lambda _: (limit, limit))
    monkeypatch.setattr(machine, "SCIPY_WITH_BLAS", ("not_yet_imported",))
    guard = machine.ScipyImportGuard()
    assert guard.find_spec("json") is None
    with pytest.raises(PcaError, match="ulimit -v") if is_refused else nullcontext():
        guard.find_spec("not_yet_imported")


def test_scipy_needs_room_beyond_what_is_in_use_unless_its_blas_is_loaded_already(monkeypatch):
    pages = 100_000
    needed = pages * os.sysconf("SC_PAGE_SIZE") + machine.SCIPY_SPACE
    monkeypatch.setattr(machine, "Path", lambda _: Path(write(f"{pages} 7 7", "statm")))
    monkeypatch.setattr(machine, "SCIPY_WITH_BLAS", ("not_yet_imported",))
    guard = machine.ScipyImportGuard()
    monkeypatch.setattr(machine.resource, "getrlimit", lambda _: (needed, needed))
    guard.find_spec("not_yet_imported")
    monkeypatch.setattr(machine.resource, "getrlimit", lambda _: (needed - 1, needed))
    with pytest.raises(PcaError, match="ulimit -v"):
        guard.find_spec("not_yet_imported")
    monkeypatch.setattr(machine, "SCIPY_WITH_BLAS", ("not_yet_imported", "os"))
    guard.find_spec("not_yet_imported")


def test_the_cores_are_those_that_we_may_use_or_else_all_or_else_one(monkeypatch):
    monkeypatch.setattr(machine, "cpu_quotas", tuple)
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 5}, raising=False)
    assert machine.core_count() == 2
    monkeypatch.delattr(os, "sched_getaffinity")  # as on macOS
    assert machine.core_count() == 8
    monkeypatch.setattr(os, "cpu_count", lambda: None)
    assert machine.core_count() == 1


def test_without_other_limits_the_memory_is_the_physical_memory(monkeypatch):
    monkeypatch.setattr(machine, "OWN_CGROUPS", Path("absent"))
    monkeypatch.setattr(machine.resource, "getrlimit", lambda _: (-1, -1))
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 1000, "SC_PAGE_SIZE": 4096}.get)
    assert machine.memory_limit.__wrapped__() == 4_096_000
