import os
import resource
from contextlib import nullcontext
from pathlib import Path

import pytest

from pca_cli.errors import PcaError
from pca_cli.running import machine
from tests.helpers import WINE, bash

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
