"""Pipes, signals, terminals and limits."""

import json
import os
import pty
import re
import resource
import signal
import stat
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pca_cli import __version__
from tests.helpers import ENV, IRIS, PCA, assert_close, bash, correlated, pca, save, svd, write


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    """Several blocks long."""
    return save(correlated(120_000, 6), tmp_path_factory.mktemp("big") / "big.csv", tag=["a", "b", "c"] * 40_000)


def limited(kind, amount):
    return lambda: resource.setrlimit(kind, (amount, amount))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def on_a_terminal(script, **variables):
    ours, theirs = pty.openpty()
    environment = ENV | {"TERM": "xterm", "COLUMNS": "100"} | variables
    with subprocess.Popen(["bash", "-c", script], stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while piece := os.read(ours, 65536):
                shown += piece
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize("command", ["fit", "project"])
def test_the_bytes_depend_on_neither_the_source_nor_the_threads(big, command):
    ways = [f"{big} --jobs 1", f"{big} --jobs 5", f"- < {big}", f"<(gzip -1 < {big})", f"fifo & cat {big} > fifo; wait"]
    done = bash("set -e; mkfifo fifo\n" + "".join(f"(pca {command} -q {way}) | cksum\n" for way in ways))
    sums = done.stdout.splitlines()
    assert (len(sums), len(set(sums)), done.stderr) == (5, 1, "")
    assert int(sums[0].split()[1]) > 1000


def test_head_ends_it_quietly(big):
    done = bash(f"pca project {big} -q -k 1 | head -n 1")
    assert (done.stdout, done.stderr) == ("tag,PC1\n", "")


def test_a_full_disk_keeps_the_old_file(big):
    done = pca(
        "project", big, "-o", write("old", "out.csv"), status=1, preexec_fn=limited(resource.RLIMIT_FSIZE, 10**6)
    )
    assert "Cannot write out.csv" in done.stderr
    assert (os.listdir(), Path("out.csv").read_text()) == (["out.csv"], "old")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_old_file_and_is_passed_on(ending):
    pca("fit", IRIS, "-o", "m.json")
    arguments = [PCA, "project", "-", "-m", "m.json", "-q", "-o", write("old", "out.csv")]
    with subprocess.Popen(
        arguments,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as process:
        process.stdin.write(IRIS.read_bytes() + b"5,3,1,0.2,x\n" * 200_000)
        process.stdin.flush()
        wait_until(lambda: len(os.listdir()) == 3)
        process.send_signal(ending)
        assert (process.wait(60), process.stderr.read()) == (-ending, b"")  # only such a death stops a shell loop
    assert (sorted(os.listdir()), Path("out.csv").read_text()) == (["m.json", "out.csv"], "old")


def test_output_goes_through_a_link_and_keeps_the_mode():
    os.chmod(write("old", "real.json"), 0o640)
    os.symlink("real.json", "link.json")
    pca("fit", IRIS, "-o", "link.json")
    assert Path("link.json").is_symlink()
    assert (Path("real.json").read_text()[0], stat.S_IMODE(os.stat("real.json").st_mode)) == ("{", 0o640)


@pytest.mark.parametrize(
    "command", ["d.csv -o link.csv", "d.csv >> d.csv", "- -o d.csv < d.csv", f"{IRIS} -m d.csv -o d.csv"]
)
def test_an_output_that_is_an_input_is_refused(command):
    os.link(write(IRIS.read_bytes(), "d.csv"), "link.csv")
    assert bash(f"pca project {command}").returncode == 2
    assert Path("d.csv").read_bytes() == IRIS.read_bytes()


def test_a_path_is_never_a_url():
    assert pca("fit", write(IRIS.read_bytes(), "http:iris.csv")).stdout == pca("fit", IRIS).stdout


def test_a_terminal_gets_hints_in_place_of_a_hang_or_json():
    assert "Pipe the data in" in on_a_terminal("pca fit -")
    shown = on_a_terminal(f"pca fit {IRIS}")
    assert "-o model.json" in shown
    assert "{" not in shown


def test_colour_is_for_terminals_that_want_it():
    assert "\x1b[36m" in on_a_terminal(f"pca components {IRIS} --scale")
    assert "\x1b" not in on_a_terminal(f"pca components {IRIS} --scale", NO_COLOR="1")


def test_escape_codes_in_labels_never_reach_a_terminal():
    shown = on_a_terminal(f"pca project {save(correlated(9, 2), **{chr(27) + '[2J': [chr(27) + '[5mx'] * 9})}")
    assert "\\x1b[5mx" in shown
    assert "\x1b[5m" not in shown
    assert "\x1b[2J" not in shown


def test_progress_shows_only_on_a_terminal(big):
    slow = f"(head -c 7000000 {big}; sleep 4; tail -c +7000001 {big}) | pca fit - -o m.json"
    assert "B/s" in on_a_terminal(slow)
    assert "B/s" not in bash(slow).stderr


def test_a_fit_too_big_for_memory_is_refused_with_the_figure():
    row = ",".join(map(str, np.random.default_rng(0).integers(0, 9, 20_000))) + "\n"
    with open(write(",".join(f"g{j}" for j in range(20_000)) + "\n" + row * 100), "ab") as file:
        file.truncate(800 * 10**6)  # sparse: it is the size that must settle it, before the rest is read
    done = pca("fit", "data.csv", status=1, preexec_fn=limited(resource.RLIMIT_AS, 2 * 10**9))
    needed = float(re.search(r"needs about (.*) GB of memory, and the limit here is 2.0 GB", done.stderr)[1])
    cells = 800e6 / 2  # a digit and a comma each
    assert 16 * cells < 1e9 * needed < 18 * cells  # the documented 16 bytes a cell, and the program itself


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy"}),
        (["fit", str(IRIS), "-k", "auto"], {"matplotlib", "scipy", "sklearn", "distributed"}),
    ],
)
def test_heavy_libraries_load_only_where_needed(arguments, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pca_cli", *arguments], capture_output=True, text=True
    )
    loaded = {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in loaded
    assert not loaded & unwanted


def test_version_help_and_completion():
    assert pca("--version", env=ENV).stdout.decode() == f"pca {__version__}\n"
    assert b"Example: pca fit" in pca("fit", "-h", env=ENV).stdout
    asking = {"_PCA_COMPLETE": "complete_bash", "COMP_WORDS": "pca plot --kind bi", "COMP_CWORD": "3"}
    assert pca(env=ENV | asking).stdout == b"biplot\n"


def test_help_shows_no_python_types_and_survives_a_plain_locale():
    shown = pca("plot", "--help", env=ENV | {"PYTHONIOENCODING": "ascii"}).stdout.decode("ascii")
    assert "--ellipse" in shown
    assert not re.search("<(bool|list)", shown)


def test_a_dumb_terminal_gets_whole_numbers():
    shown = on_a_terminal(f"pca components {save(correlated(30, 12))} --show weights", TERM="dumb")
    assert (len(re.findall(r"\d\.\d{4}\b", shown.split("PC10")[1])), "…" in shown.split("PC10")[1]) == (120, False)


def test_a_read_only_output_is_refused(monkeypatch):
    os.chmod(write("mine", "m.json"), 0o444)
    if os.geteuid() == 0:  # to whom all is writable, in the shell too
        monkeypatch.setattr(os, "access", lambda path, _: os.stat(path).st_mode & 0o200)
    assert "read-only" in pca("fit", IRIS, "-o", "m.json", status=1).stderr
    assert Path("m.json").read_text() == "mine"


def test_an_output_is_whole_on_disk_before_it_takes_its_name(monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_size, os.path.exists("m.json"))))
    pca("fit", IRIS, "-o", "m.json")
    assert synced == [(os.path.getsize("m.json"), False)]


def test_parquet_is_read_after_a_csv_file_has_loaded_pandas():
    rows = correlated(3000, 3)
    pd.DataFrame(rows[2000:], columns=["v0", "v1", "v2"]).astype("Float64").shift().to_parquet("b.parquet")
    done = pca("fit", save(rows[:2000]), "b.parquet", "--missing", "drop", "--jobs", "1", env=ENV)
    assert_close(json.loads(done.stdout)["explained_variance"], svd(rows[:-1])[0])
