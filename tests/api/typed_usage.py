"""A user's script, which `make lint` gives to mypy. It is never run.

Each `type: ignore` marks a mistake that mypy must find, since strict mypy reports an ignore that is not needed.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import pca_cli as pca


def correct_calls(frame: pd.DataFrame) -> None:
    model = pca.fit(frame, k="auto", scale=True, exclude=["id", 2], na=-999, type={"a": "group"}, rename={"a": "b"})
    pca.update(pca.fit("a.csv", Path("b.csv"), np.eye(3)), [[1.0, 2.0]], where="a > 1")
    model.plot(kind="biplot", pcs=(1, 3), palette={"a": "red"}, size=(6, 4), meta=Path("m.csv")).savefig("a.png")
    model.table("loadings", sort=True, cut=0.3).to_csv("a.csv")


def mistakes(frame: pd.DataFrame, model: pca.PcaModel) -> None:
    pca.fit(frame, scal=True)  # type: ignore[call-arg]
    pca.fit(frame, k=0.9)  # type: ignore[arg-type]
    pca.fit(frame, missing="median")  # type: ignore[arg-type]
    pca.fit(object())  # type: ignore[arg-type]
    pca.fitt(frame)  # type: ignore[attr-defined]
    pca.update(model, frame, scale=True)  # type: ignore[call-arg]
    model.project(whiten="yes")  # type: ignore[arg-type]
    model.scores(frame, skip_rows="2")  # type: ignore[arg-type]
    model.table("loading")  # type: ignore[arg-type]
    model.plot(colour="a")  # type: ignore[call-arg]
    model.report().savefig("a.png")  # type: ignore[attr-defined]
    model.compare_sklearn(tolerance="small")  # type: ignore[arg-type]
