"""The scripts that pca replaces. Usage: peers.py NAME FILE [SCORES]. Each prints ten variances as JSON."""

import json
import sys

K = 10


def pandas_and_sklearn(path: str, scores: str | None = None) -> list[float]:
    import pandas as pd
    from sklearn.decomposition import PCA

    model, frame = PCA(K), pd.read_csv(path)
    if scores:
        pd.DataFrame(model.fit_transform(frame)).to_csv(scores, index=False)
    else:
        model.fit(frame)
    return model.explained_variance_.tolist()


def polars_and_numpy(path: str) -> list[float]:
    import numpy as np
    import polars as pl

    rows = pl.read_csv(path).to_numpy()
    rows = rows - rows.mean(axis=0)
    gram = rows.T @ rows if len(rows) > rows.shape[1] else rows @ rows.T
    return (np.linalg.eigh(gram)[0][::-1][:K] / (len(rows) - 1)).tolist()


if __name__ == "__main__":
    peer = {"A": pandas_and_sklearn, "B": polars_and_numpy}[sys.argv[1]]
    print(json.dumps({"explained_variance": peer(*sys.argv[2:])}))
