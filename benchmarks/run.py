"""Time whole processes turn by turn, check that their answers agree, and print Markdown tables."""

import argparse
import compileall
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cases import AGAINST_PEERS, CELLS, EIGH, IN_MEMORY, OPTIONS, PYTHON_JOBS, SINGLE_CELL, TALL, USUAL_SHAPES

HERE = Path(__file__).resolve().parent
PYTHON = shlex.quote(sys.executable)
PCA = shlex.quote(str(Path(sys.executable).with_name("pca")))
PEER = f"{PYTHON} {shlex.quote(str(HERE / 'peers.py'))}"
SCANPY_PYTHON = shlex.quote(os.environ.get("SCANPY_PYTHON", str(HERE.parent / "build/scanpy/bin/python")))
QUICK_SHARE, FEWEST_ROWS = 10, 2500  # the quick mode has a tenth of the rows of the longer tables


Table = Callable[..., str]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    variances: list[float] | None


def run(command: str) -> Run:
    """The output is never held here, since a child's peak memory counts that of its parent."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.NamedTemporaryFile() as output:
        started = time.perf_counter()
        with subprocess.Popen(command, shell=True, stdout=output, env=environment) as process:
            _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - started
        found = subprocess.run(["grep", "-o", '"explained_variance": [^]]*]', output.name], capture_output=True).stdout
    if status:
        sys.exit(f"Failed: {command}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(elapsed, peak / 1e6, json.loads(found.partition(b":")[2] or "null"))


def race(commands: list[str], rounds: int) -> list[list[Run]]:
    """Each command's runs. They take turns, so that a busy moment falls on all; the first round only warms up."""
    return list(map(list, zip(*[[run(command) for command in commands] for _ in range(rounds + 1)][1:], strict=True)))


def seconds(runs: list[Run]) -> float:
    return round(statistics.median(one.seconds for one in runs), 2)


def cost(runs: list[Run]) -> str:
    return f"{seconds(runs):.2f} s, {max(one.megabytes for one in runs):,.0f} MB"


def ratio(ours: list[Run], theirs: list[Run]) -> str:
    """Of the very times that are printed."""
    return f"{seconds(ours) / seconds(theirs):.2f}"


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def against_peers(table: Table, rounds: int, only: str) -> None:
    row("Case", "pca", "A", "B", "pca ÷ A", "pca ÷ B")
    row(*["---"] * 6)
    for case in (case for case in AGAINST_PEERS if only in case.name):
        path, outputs = table(*case.data), [f"{who}{case.output}" for who in ("ours", "a", "b")]
        to = [f"-o {output}" if case.output else "" for output in outputs]
        commands = [
            f"{PCA} {case.command} {path}{'/*' if case.data[2] == 'many' else ''} {case.options} -q {to[0]}",
            f"{PEER} A {path} {case.a_options or case.options} {to[1]}",
            f"{PEER} B {path} {to[2]}",
        ]
        ours, a, *b = race(commands[: 2 + case.has_b], rounds)
        # Only variances and plain tables of scores are compared. Other outputs are laid out differently.
        if case.output == ".csv" and case.has_b:
            sizes = [np.abs(np.loadtxt(output, delimiter=",", skiprows=1, max_rows=10_000)) for output in outputs]
            np.testing.assert_allclose([sizes[0]] * 2, sizes[1:], atol=1e-6)
        elif case.command == "fit" and "--categorical" not in case.options:  # the script scales levels otherwise
            np.testing.assert_allclose(ours[0].variances[:5], a[0].variances[:5], rtol=1e-3)  # A may be randomised
            for runs in [*b, *([a] if EIGH in commands[1] else [])]:
                np.testing.assert_allclose(ours[0].variances, runs[0].variances, rtol=1e-9)
        row(case.name, cost(ours), cost(a), cost(*b) if b else "", ratio(ours, a), ratio(ours, *b) if b else "")


def against_single_cell_scripts(table: Table, rounds: int, only: str) -> None:
    row("Case", "pca", "The script", "Time ratio")
    row(*["---"] * 4)
    for name, (style, options, peer) in SINGLE_CELL.items():
        if only in name:
            path = table(*CELLS, style)
            python = PYTHON if peer == "sklearn" else SCANPY_PYTHON  # which needs an older pandas
            script = f"{python} -W ignore {shlex.quote(str(HERE / 'single_cell.py'))} {peer} {path}"
            ours, theirs = race([f"{PCA} fit {path} {options} -q", script], rounds)
            if peer == "sklearn":  # scanpy chooses other genes
                np.testing.assert_allclose(ours[0].variances, theirs[0].variances, rtol=1e-4)
            row(name, cost(ours), cost(theirs), ratio(ours, theirs))


def against_itself(table: Table, rounds: int, only: str) -> None:
    if only and only not in "other cases":  # they are timed together, since their files take 6 GB
        return
    tall = table(*TALL)
    fit, project = f"{PCA} fit -k 10 -q", f"{PCA} project -k 10 -q {tall} -o ours.csv"
    cases = [
        ("Ten times the rows", f"{fit} {table(10 * TALL[0], TALL[1])}", "tall", f"{fit} {tall}"),
        (
            "The same from a pipe",
            f"cat {table(10 * TALL[0], TALL[1])} | {fit} -",
            "tall, piped",
            f"cat {tall} | {fit} -",
        ),
        ("A quoted id and a label", f"{fit} {table(*TALL, 'labelled')}", "tall", f"{fit} {tall}"),
        ("Semicolons, decimal commas", f"{fit} {table(*TALL, 'european')}", "tall", f"{fit} {tall}"),
        ("`plot`, tall", f"{PCA} plot -q {tall} -o plot.png", "`project`", project),
        (
            "`report`, tall",
            f"{PCA} report -q {tall} -o report.html",
            "`project`",
            project,
        ),
        ("`--help`", f"{PCA} --help", "importing A", f"{PYTHON} -c 'import pandas, sklearn.decomposition'"),
    ]
    row("Case", "pca", "Against", "Which takes", "Time ratio")
    row(*["---"] * 5)
    for name, command, base_name, base_command in cases:
        ours, base = race([command, base_command], rounds)
        if "european" in command or "labelled" in command:
            np.testing.assert_allclose(ours[0].variances, base[0].variances, rtol=1e-9)
        row(name, cost(ours), base_name, cost(base), ratio(ours, base))


def options_at_two_sizes(table: Table, rounds: int, only: str) -> None:
    def command(option: str, times: int) -> str:
        files = {
            style.upper(): table(times * rows, columns, style)
            for style, (rows, columns) in USUAL_SHAPES.items()
            if style.upper() in option
        }
        return " ".join([PCA, *(files.get(word, word) for word in option.split()), "-q"])

    row("Command", "Usual size", "Ten times it")
    row(*["---"] * 3)
    chosen = [option for option in OPTIONS if only in option]
    for option in (option for option in OPTIONS if chosen and option.startswith("fit") and " -o " in option):
        run(command(option, 1))  # for the models that others use
    for option in chosen:
        row(f"`{option}`", *map(cost, race([command(option, 1), command(option, 10)], rounds)))


def from_python(table: Table, rounds: int, only: str) -> None:
    def timed(path: str, what: object) -> list[list[str]]:
        command = f"{PYTHON} {shlex.quote(str(HERE / 'in_memory.py'))} {path} {what} {rounds}"
        return [line.split("\t") for line in subprocess.check_output(command, shell=True, text=True).splitlines()]

    row("DataFrame", "`PCA.fit`", "scikit-learn's", "Ratio", "`transform`", "scikit-learn's", "Ratio")
    row(*["---"] * 7)
    for rows, columns, k in IN_MEMORY:
        name = f"{rows:,} × {columns:,}, k = {k}"
        if only in name:
            row(name, *timed(table(rows, columns), k)[0])
    print()
    row("Call", "Usual size", "The script", "Ratio", "Ten times it", "The script", "Ratio")
    row(*["---"] * 7)
    if only in "calls from Python":
        for usual, larger in zip(*(timed(table(*shape), "jobs") for shape in PYTHON_JOBS), strict=True):
            row(*usual, *larger[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for the files, about 10 GB")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="the cases with this in their names")
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows, and one round")
    options = parser.parse_args()
    rounds, share = (1, QUICK_SHARE) if options.quick else (options.rounds, 1)
    options.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder)
    compileall.compile_dir(HERE.parent / "pca_cli", quiet=1)

    def table(rows: int, columns: int, style: str = "plain") -> str:
        # Made in another process: a child's peak memory counts what its parent held when it was started.
        maker = [
            sys.executable,
            HERE / "data.py",
            ".",
            str(max(rows // share, min(rows, FEWEST_ROWS))),
            str(columns),
            style,
        ]
        return shlex.quote(subprocess.run(maker, check=True, stdout=subprocess.PIPE, text=True).stdout.strip())

    for section in (against_peers, against_single_cell_scripts, against_itself, options_at_two_sizes, from_python):
        section(table, rounds, options.only)
        print()


if __name__ == "__main__":
    main()
