"""Time whole processes turn by turn, check that their answers agree, and print Markdown tables."""

import argparse
import compileall
import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
PYTHON = shlex.quote(sys.executable)
PCA = shlex.quote(str(Path(sys.executable).with_name("pca")))
PEER = f"{PYTHON} {shlex.quote(str(HERE / 'peers.py'))}"
TALL = (1_000_000, 50)
SHAPES = [(150, 12), TALL, (50_000, 784), (500, 20_000), (6_000, 5_000)]

Table = Callable[..., str]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: bytes

    @property
    def variances(self) -> list[float]:
        return json.loads(self.output)["explained_variance"]


def run(command: str) -> Run:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE, env=environment) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - started, peak / 1e6, output)


def race(commands: list[str], rounds: int) -> list[list[Run]]:
    """Each command's runs. They take turns, so that a busy moment falls on all; the first round only warms up."""
    return list(map(list, zip(*[[run(command) for command in commands] for _ in range(rounds + 1)][1:], strict=True)))


def cost(runs: list[Run]) -> str:
    return f"{statistics.median(one.seconds for one in runs):.2f} s, {max(one.megabytes for one in runs):,.0f} MB"


def ratio(ours: list[Run], theirs: list[Run]) -> str:
    return f"{statistics.median(a.seconds / b.seconds for a, b in zip(ours, theirs, strict=True)):.2f}"


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def against_peers(table: Table, folder: Path, rounds: int) -> None:
    row("`fit -k 10`", "pca", "A", "B", "pca ÷ A", "pca ÷ B")
    row(*["---"] * 6)
    for shape in SHAPES:
        path = table(*shape)
        ours, a, b = race([f"{PCA} fit {path} -k 10 -q", f"{PEER} A {path}", f"{PEER} B {path}"], rounds)
        np.testing.assert_allclose(ours[0].variances, b[0].variances, rtol=1e-9)
        np.testing.assert_allclose(ours[0].variances, a[0].variances, rtol=1e-3)  # A may be a randomised SVD
        row(f"{shape[0]:,} × {shape[1]:,}", cost(ours), cost(a), cost(b), ratio(ours, a), ratio(ours, b))
    path, outputs = table(*TALL), [folder / "ours.csv", folder / "theirs.csv"]
    mine, theirs = (shlex.quote(str(output)) for output in outputs)
    ours, a = race([f"{PCA} project {path} -k 10 -q -o {mine}", f"{PEER} A {path} {theirs}"], rounds)
    sizes = [np.abs(np.loadtxt(output, delimiter=",", skiprows=1, max_rows=10_000)) for output in outputs]
    np.testing.assert_allclose(*sizes, atol=1e-6)
    row("`project`, tall", cost(ours), cost(a), "", ratio(ours, a), "")


def against_itself(table: Table, folder: Path, rounds: int) -> None:
    tall, picture = table(*TALL), shlex.quote(str(folder / "plot.png"))
    fit, project = f"{PCA} fit -k 10 -q", f"{PCA} project -k 10 -q {tall} -o {shlex.quote(str(folder / 'ours.csv'))}"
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
        ("`plot`, tall", f"{PCA} plot -q {tall} -o {picture}", "`project`", project),
        ("`--help`", f"{PCA} --help", "importing A", f"{PYTHON} -c 'import pandas, sklearn.decomposition'"),
    ]
    row("Case", "pca", "Against", "Which takes", "Time ratio")
    row(*["---"] * 5)
    for name, command, base_name, base_command in cases:
        ours, base = race([command, base_command], rounds)
        if "european" in command or "labelled" in command:
            np.testing.assert_allclose(ours[0].variances, base[0].variances, rtol=1e-9)
        row(name, cost(ours), base_name, cost(base), ratio(ours, base))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for the files, some 7 GB")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(HERE.parent / "pca_cli", quiet=1)

    def table(rows: int, columns: int, style: str = "plain") -> str:
        # Made in another process: a child's peak memory counts what its parent held when it was started.
        maker = [sys.executable, HERE / "data.py", options.folder, str(rows), str(columns), style]
        return shlex.quote(subprocess.run(maker, check=True, stdout=subprocess.PIPE, text=True).stdout.strip())

    against_peers(table, options.folder, options.rounds)
    print()
    against_itself(table, options.folder, options.rounds)


if __name__ == "__main__":
    main()
