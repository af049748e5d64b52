"""From Python, on a DataFrame that is already loaded. Usage: in_memory.py PATH K|jobs ROUNDS. It prints table cells."""

import logging
import statistics
import sys
import time

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

import pca_cli as pca

ENOUGH_SECONDS = 0.3


def milliseconds(work, rounds: int) -> float:
    """Not turn by turn: after its work a BLAS thread spins for a while, which would slow the other side."""
    work()
    times = []
    while len(times) < rounds or sum(times) < ENOUGH_SECONDS:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def compared(ours, theirs, rounds: int) -> list[str]:
    pairs = [(milliseconds(ours, rounds), milliseconds(theirs, rounds)) for _ in range(3)]
    ours_ms, theirs_ms = np.median(pairs, axis=0)
    return [*(f"{ms:,.{2 if ms < 10 else 0}f} ms" for ms in (ours_ms, theirs_ms)), f"{ours_ms / theirs_ms:.2f}"]


def of_the_estimator(frame: pd.DataFrame, k: int, rounds: int) -> None:
    ours, theirs = pca.PCA(k).fit(frame), PCA(k).fit(frame)
    np.testing.assert_allclose(ours.explained_variance_[:5], theirs.explained_variance_[:5], rtol=1e-3)
    fitting = compared(lambda: pca.PCA(k).fit(frame), lambda: PCA(k).fit(frame), rounds)
    transforming = compared(lambda: ours.transform(frame), lambda: theirs.transform(frame), rounds)
    print(*fitting, *transforming, sep="\t")


def of_jobs(frame: pd.DataFrame, rounds: int) -> None:
    """The frame has a time, a site and measurements."""
    with_text = frame
    frame = frame.assign(time=pd.to_datetime(frame["time"]))
    start = with_text["time"].iloc[len(frame) // 5]
    model, theirs = pca.fit(frame), fitted(frame)
    jobs = {
        "fit(frame)": (lambda: pca.fit(frame), lambda: fitted(frame)),
        "fit(frame, where=…)": (lambda: pca.fit(frame, where="v0 > v1"), lambda: fitted(frame.query("v0 > v1"))),
        "fit(frame, where='time >= …')": (
            lambda: pca.fit(frame, where=f"time >= '{start}'"),
            lambda: fitted(frame[frame["time"] >= start]),
        ),
        "fit(frame_with_text_times, where='time >= …')": (
            lambda: pca.fit(with_text, where=f"time >= '{start}'"),
            lambda: fitted(with_text[with_text["time"] >= start]),
        ),
        "fit(frame, diff=…)": (lambda: pca.fit(frame, diff="time"), lambda: fitted(numbers(frame).diff().iloc[1:])),
        "fit(frame, remove=…)": (
            lambda: pca.fit(frame, remove="site"),
            lambda: fitted(numbers(frame) - numbers(frame).groupby(frame["site"]).transform("mean")),
        ),
        "fit(frame, by=…)": (
            lambda: pca.fit(frame, by="site", aggregate="mean"),
            lambda: fitted(frame.groupby("site").mean()),
        ),
        "fit(frame, clusters=5)": (
            lambda: pca.fit(frame, k=10, clusters=5),
            lambda: KMeans(5, n_init=10).fit(PCA(10).fit_transform(numbers(frame))),
        ),
        "model.project(frame)": (
            lambda: model.project(frame),
            lambda: frame[["time", "site"]].join(pd.DataFrame(theirs.transform(numbers(frame)))),
        ),
    }
    for name, (ours, script) in jobs.items():
        print(f"`{name}`", *compared(ours, script, rounds), sep="\t")


def numbers(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.select_dtypes("number")


def fitted(frame: pd.DataFrame) -> PCA:
    return PCA(10).fit(numbers(frame))


if __name__ == "__main__":
    logging.getLogger("pca_cli").setLevel(logging.ERROR)
    path, what, count = sys.argv[1:]
    if what == "jobs":
        of_jobs(pd.read_csv(path), int(count))
    else:
        of_the_estimator(pd.read_csv(path), int(what), int(count))
