"""A real cluster of two worker processes on 127.0.0.1."""

import gzip
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

from pca_cli.errors import PcaError, UsageError
from pca_cli.running import cluster as pca_cluster
from pca_cli.tables.formats import parquet
from pca_cli.tables.formats.csv import ranges
from tests.helpers import (
    ENV,
    IRIS,
    ROOT,
    analyse,
    assert_close,
    correlated,
    fitted,
    numbers,
    pca,
    records,
    save,
    small_blocks,
    svd,
    write,
)
from tests.passes.test_sparse import h5ad

MATRIX = correlated(3000, 4) + 1e6


@contextmanager
def started(workers=2):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **local) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def address():
    with started() as cluster:
        yield cluster.scheduler_address


@pytest.fixture(autouse=True)
def small_ranges(monkeypatch):
    monkeypatch.setattr(ranges, "MIN_RANGE_BYTES", 20_000)


@pytest.mark.parametrize("missing", ["drop", "mean"])
def test_the_model_is_the_local_one(address, missing):
    gappy = np.where(np.random.default_rng(0).random(MATRIX.shape) < 0.02, np.nan, MATRIX)
    plain = write(b"\xef\xbb\xbf" + Path(save(gappy[:2000], note=['a\n"b",\n'] * 2000)).read_bytes(), "a.csv")
    packed = write(gzip.compress(Path(save(gappy[2000:], note=["c"] * 1000)).read_bytes()), "b.csv.gz")
    local, remote = (fitted(plain, packed, missing=missing, scheduler=where) for where in (None, address))
    assert remote.n_samples == local.n_samples
    assert_close(remote.explained_variance, local.explained_variance)
    assert_close(remote.components, local.components, atol=1e-8)


def test_workers_name_options_as_the_caller_does(address):
    lines = Path(save(MATRIX)).read_text().splitlines()
    lines[2500] = "1,2,a --scale,4"
    path = write("\n".join(lines))
    with pytest.raises(PcaError, match=r"'a --scale' is not a number.* with na=\."):
        fitted(path, scheduler=address)
    assert "with --na." in pca("fit", path, "--scheduler", address, status=1).stderr


def test_files_whose_titles_differ_in_length_are_cut_at_their_own_rows(address):
    texts = [f"Run {10 ** (3 * i)}\n" + Path(save(part)).read_text() for i, part in enumerate(np.split(MATRIX, 3))]
    paths = [write(text, f"{i}.csv") for i, text in enumerate(texts)]
    assert_close(fitted(*paths, scheduler=address).explained_variance, svd(MATRIX)[0])


def test_a_total_is_judged_on_the_whole_file(address):
    rows = np.vstack([MATRIX, MATRIX.sum(axis=0)])
    assert fitted(save(rows, site=["x"] * 3000 + ["Total"]), scheduler=address).n_samples == 3000


@pytest.mark.parametrize(
    "options", [{"transform": "snv,savgol:3:1:0,pareto", "exclude": "w"}, {"row_weights": "w", "categorical": "c"}]
)
def test_steps_weights_and_categories_run_on_workers(address, options):
    path = save(MATRIX, w=np.arange(3000) % 7 / 2, c=["a", "b", "b"] * 1000)
    local, remote = (fitted(path, k=2, scheduler=where, **options) for where in (None, address))
    assert_close(remote.explained_variance, local.explained_variance)


def test_shaping_and_groups_run_on_workers(address):
    path = save(MATRIX, batch=["a", "b", "b"] * 1000)
    options = {"set": "r=v0*v1", "where": "v2 > v3", "remove": "batch", "k": 2, "quantiles": 4}
    local, remote = (fitted(path, scheduler=where, **options) for where in (None, address))
    assert_close(remote.explained_variance, local.explained_variance)
    assert_close(remote.analysis.model.groups.cuts, local.analysis.model.groups.cuts, 1e-6)


def test_an_h5ad_is_read_by_ranges(address):
    options = {"sheet": "counts", "transform": "total:10000,log1p", "top": 20, "k": 2}
    assert_close(fitted(h5ad(), scheduler=address, **options).shares, fitted("d.h5ad", **options).shares)


def test_a_doubt_keeps_its_line(address):
    rows = MATRIX.copy()
    rows[2500, 1] = -9999
    with pytest.raises(PcaError, match="line 2502, column 'v1': -9999"):
        analyse(save(rows), scheduler=address)


def test_parquet_is_read_and_written_in_parts(address, monkeypatch):
    monkeypatch.setattr(parquet, "RANGE_BYTES", 30_000)
    pd.DataFrame(MATRIX).rename(columns=str).assign(id=range(3000)).to_parquet("d.parquet", row_group_size=500)
    pca("project", "d.parquet", "-k", 2, "--scheduler", address, "-o", "scores.parquet")
    scores = pd.read_parquet("scores.parquet")
    assert (len(os.listdir("scores.parquet")) > 2, scores.id.tolist()) == (True, list(range(3000)))
    assert_close(scores[["PC1", "PC2"]].var(), svd(MATRIX)[0][:2])


def test_collinear_columns_keep_their_digits(address):
    rows = MATRIX[:, :1] * 1e3 + np.random.default_rng(0).normal(size=(3000, 4)) * 1e-3
    assert_close(fitted(save(rows), scheduler=address).explained_variance, svd(rows)[0], rtol=1e-8)


def test_the_first_error_keeps_its_file_and_line(address):
    lines = Path(save(MATRIX)).read_text().splitlines()
    lines[2500] = lines[2900] = "1,2,oops,4"
    with pytest.raises(PcaError, match=r"b\.csv, line 2501, column 'v2': 'oops'"):
        analyse("data.csv", write("\r\n".join(lines), "b.csv"), scheduler=address)


def test_a_cell_too_long_to_see_around_is_refused(address):
    notes = ["x"] * 1000 + ["long\n" * 20_000] + ["x"] * 1999
    with pytest.raises(PcaError, match="line 1002: a quote is still open where the file was split"):
        analyse(save(MATRIX, note=notes), scheduler=address, header=True, skip_rows=0)


def test_project_writes_parts_in_order_and_only_when_whole(address):
    paths = [save(part, f"{i}.csv", n=[f"r{i}"] * 1000) for i, part in enumerate(np.split(MATRIX, 3))]
    pca("fit", *paths, "--scheduler", address, "-o", "m.json")
    assert_close(json.loads(Path("m.json").read_text())["explained_variance"], svd(MATRIX)[0])
    project = ("project", "-m", "m.json", "--scheduler", address, "-o", "scores")
    pca(*project, *paths, paths[0])
    pca(*project, *paths)  # replaces the four earlier parts
    pca(*project, paths[0], write("n,v0,v1,v2,v3\nr,1,2,x,4\n", "bad.csv"), status=1)
    rows = [row for part in sorted(Path("scores").iterdir()) for row in records(part.read_bytes())]
    local = records(pca("project", *paths, "-m", "m.json").stdout)
    assert [row["n"] for row in rows] == [row["n"] for row in local]
    assert_close(numbers(rows, "PC1", "PC4"), numbers(local, "PC1", "PC4"), atol=1e-12)
    assert sorted(os.listdir()) == [*paths, "bad.csv", "m.json", "scores"]


def test_a_folder_of_other_files_is_never_replaced(address):
    os.mkdir("work")
    write("mine", "work/notes.txt")
    pca("project", IRIS, "--scheduler", address, "-o", "work", status=2)
    assert os.listdir("work") == ["notes.txt"]


class DieOnce(WorkerPlugin):
    """The first worker to start on a range kills itself."""

    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **_):
        if finish == "executing" and "run_task" in str(key):
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_may_die_in_mid_fit(tmp_path):
    with started() as cluster, Client(cluster, set_as_default=False) as client:
        client.register_plugin(DieOnce(tmp_path / "died"))
        model = fitted(save(MATRIX), scheduler=cluster.scheduler_address)
    assert (tmp_path / "died").exists()
    assert_close(model.explained_variance, svd(MATRIX)[0])


class KillAtWork(WorkerPlugin):
    """Kills a process, or the worker itself, when a range is started."""

    def __init__(self, pid=None):
        self.pid = pid

    def transition(self, key, start, finish, **_):
        if finish == "executing" and "run_task" in str(key):
            os.kill(self.pid or os.getpid(), signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def bare_cluster():
    """A scheduler and a worker that nothing restarts. Gives the address and the scheduler's process id."""
    quiet = {"env": ENV | {"PYTHONPATH": str(ROOT)}, "stderr": subprocess.DEVNULL}
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "s.json",
    ]
    scheduler = subprocess.Popen(["dask", "scheduler", "--port", "0", *common], **quiet)
    worker = subprocess.Popen(["dask", "worker", "--no-nanny", "--nthreads", "1", *common], **quiet)
    try:
        with Client(scheduler_file="s.json", set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
            yield client, scheduler.pid
    finally:
        for process in (scheduler, worker):
            process.kill()
            process.wait()


def test_the_death_of_all_workers_ends_the_wait(bare_cluster, monkeypatch):
    client, _ = bare_cluster
    client.register_plugin(KillAtWork())
    monkeypatch.setattr(pca_cluster, "WORKER_SECONDS", 1)
    assert "no workers left" in pca("fit", IRIS, "--scheduler", client.scheduler.address, status=1).stderr


def test_a_dead_scheduler_gets_one_message(bare_cluster):
    client, scheduler = bare_cluster
    address = client.scheduler.address
    client.register_plugin(KillAtWork(scheduler))
    client.close()
    lines = pca("fit", IRIS, "-q", "--scheduler", address, status=1, env=ENV).stderr.splitlines()
    assert [line.partition(" failed")[0] for line in lines] == [f"error: The cluster at {address}"]


def test_another_python_is_named(address, monkeypatch):
    monkeypatch.setattr(pca_cluster, "sys", SimpleNamespace(version_info=(3, 99)))
    with pytest.raises(PcaError, match=r"The scheduler runs Python 3\.\d+, and this is Python 3\.99"):
        analyse(IRIS, scheduler=address)


def test_a_worker_without_the_package_is_named():
    with started(workers=1) as cluster, Client(cluster, set_as_default=False) as client:
        client.run(exec, "import sys; sys.modules['pca_cli'] = None", {})
        assert "has no pca-cli" in pca("fit", IRIS, "--scheduler", cluster.scheduler_address, status=1).stderr


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(pca_cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(PcaError, match="Cannot reach a Dask scheduler"):
            analyse(IRIS, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_the_missing_extra_is_named(address, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PcaError, match=r"pca-cli\[dask\]"):
        analyse(IRIS, scheduler=address)


@pytest.mark.parametrize("options", [{"transpose": True}, {"missing": "iterative", "k": 1}])
def test_work_that_needs_all_rows_in_one_place_is_refused(address, options):
    with pytest.raises(UsageError, match=r"one place|cannot be read by a cluster"):
        analyse(IRIS, scheduler=address, **options)


def test_workers_read_again_if_the_head_misleads_about_a_type(address):
    lots = [str(i % 40) if i < 1200 else f"L{i % 7}" for i in range(len(MATRIX))]
    with small_blocks(20_000, head=2000):
        model = fitted(save(MATRIX, lot=lots), remove="lot", where="lot != 'L3'", scheduler=address)
    kept = pd.DataFrame(MATRIX, index=lots).drop("L3")
    assert_close(model.explained_variance, svd((kept - kept.groupby(level=0).transform("mean")).to_numpy())[0])
