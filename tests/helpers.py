"""Made-up data, answers from an SVD, and the command as a shell runs it."""

import csv
import io
import logging
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from unittest import mock

import numpy as np

from pca_cli import fit
from pca_cli.__main__ import run
from pca_cli.files.model_json import json_pieces
from pca_cli.results.analysis import Analysis
from pca_cli.running.threads import Threads
from pca_cli.settings.options import FitPlan
from pca_cli.settings.reading import ReadSettings
from pca_cli.streams import sources
from pca_cli.tables.blocks import Request
from pca_cli.tables.cells.checks import CellRules
from pca_cli.tables.formats.csv import chunks
from pca_cli.tables.formats.csv import head as csv_head
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.opening import open_table
from pca_cli.tables.reshaping.checking import Checked
from pca_cli.tables.scan import as_list, scan
from pca_cli.tables.table import Pass
from pca_cli.wording import COMMAND, using_interface

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
IRIS, WINE = SAMPLES / "iris.csv", SAMPLES / "wine.csv"
PCA = str(Path(sys.executable).with_name("pca"))
# Unbuffered output would hide the trouble that a closed pipe causes. Without bytecode, each process starts slowly.
UNSET = ("PYTHONUNBUFFERED", "NO_COLOR", "PYTHONDONTWRITEBYTECODE")
ENV = {name: value for name, value in os.environ.items() if name not in UNSET}
ENV["PATH"] = f"{Path(PCA).parent}{os.pathsep}{ENV['PATH']}"


def correlated(rows, columns, seed=0, rank=None):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, rank or columns)) @ random.normal(size=(rank or columns, columns)) + 10


def svd(matrix):
    """Variances, and directions a row each."""
    shifted = matrix - matrix[0]
    _, singular, directions = np.linalg.svd(shifted - shifted.mean(axis=0), full_matrices=False)
    return singular**2 / (len(matrix) - 1), directions


def standardised(matrix):
    return (matrix - matrix.mean(axis=0)) / matrix.std(axis=0, ddof=1)


def assert_close(actual, expected, rtol=1e-9, atol=0.0):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)


def assert_same_directions(actual, expected, atol=1e-6):
    """Rows match, each up to its sign."""
    signs = np.sign((np.asarray(actual) * expected).sum(axis=1, keepdims=True))
    assert_close(actual * signs, expected, rtol=0, atol=atol)


def write(content, name="data.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def save(matrix, path="data.csv", names=None, **text_columns):
    names = [f"v{j}" for j in range(matrix.shape[1])] if names is None else names
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*text_columns, *names])
        writer.writerows(
            [*(cells[i] for cells in text_columns.values()), *row] for i, row in enumerate(matrix.tolist())
        )
    return path


@using_interface(COMMAND)
def analyse(*paths, **options):
    """Fit in this process, with the command's messages."""
    return Analysis.fitted(list(map(str, paths)), FitPlan.from_options(options), will_reread=True)


def fitted(*paths, **options):
    """The model as a Python caller has it."""
    return fit(*map(str, paths), **options)


def read_blocks(paths, numeric, text=()):
    """Of the files as they are, with their cells checked."""
    table = Checked(open_table(paths, ReadSettings(), Expected()), CellRules(allows_missing=True, boolean_columns=()))
    return scan(table, Request(numeric, text), lambda block: block, as_list, Pass(Threads(2))).total


@contextmanager
def small_blocks(size, head=200):
    """Make a small file behave as a big one: a short head, and many chunks."""
    with (
        mock.patch.object(sources, "PIECE_SIZE", size),
        mock.patch.object(chunks, "CHUNK_SIZE", size),
        mock.patch.object(csv_head, "HEAD_SIZE", head),
    ):
        yield


def pca(*arguments, stdin=b"", status=0, **options):
    """The command, in a process of its own only if it is given one's input or options."""
    arguments = list(map(str, arguments))
    if stdin or options:
        done = subprocess.run(
            [PCA, *arguments], input=stdin, capture_output=True, timeout=120, **{"env": ENV} | options
        )
        done.stderr = done.stderr.decode()
    else:
        done = _in_this_process(arguments)
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done


def _in_this_process(arguments):
    log, stdout = logging.getLogger("pca_cli"), os.dup(1)
    with (
        tempfile.TemporaryFile() as output,
        redirect_stderr(io.StringIO()) as errors,
        mock.patch.multiple(log, handlers=[], propagate=True, level=log.level),
    ):
        os.dup2(output.fileno(), 1)
        try:
            status = run(arguments)
        finally:
            os.dup2(stdout, 1)
            os.close(stdout)
        output.seek(0)
        done = subprocess.CompletedProcess(arguments, status, output.read(), errors.getvalue())
    log.setLevel(log.level)  # which clears what it has cached
    return done


def bash(script):
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=ENV, timeout=300)


def records(output):
    return list(csv.DictReader(io.StringIO(output.decode(), newline="")))


def numbers(table, *names):
    return np.array([[float(row[name] or "nan") for name in names] for row in table])


def factors(rows, columns, seed=0):
    """Three strong factors in noise of deviation 0.3."""
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, 3)) @ random.normal(size=(3, columns)) + random.normal(0, 0.3, (rows, columns))


def to_json(model):
    return b"".join(json_pieces(model.analysis.calibrated_model()))


def tagged(axes, gid):
    return [artist for artist in axes.get_children() if artist.get_gid() == gid]


def warnings_in(caplog, about=""):
    return [record.message for record in caplog.records if record.levelname == "WARNING" and about in record.message]
