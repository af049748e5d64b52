"""The scripts that pca replaces. Usage: peers.py A|B PATH [--OPTION…]. Each prints its variances as JSON."""

import argparse
import json
from pathlib import Path


def pandas_and_sklearn(options: argparse.Namespace) -> list[float]:
    import pandas as pd
    from sklearn.decomposition import PCA

    path = options.path
    if path.is_dir():
        frame = pd.concat(map(pd.read_csv, sorted(path.iterdir())))
    elif path.suffix == ".parquet":
        frame = pd.read_parquet(path)
    elif options.transpose:
        frame = pd.read_csv(path, index_col=0).T
    else:
        frame = pd.read_csv(path, thousands="," if "thousands" in path.name else None)
    if "dollars" in path.name:
        frame["v0"] = frame["v0"].str.removeprefix("$").astype(float)
    if options.scale:
        frame = (frame - frame.mean()) / frame.std()
    model = PCA(options.variance or options.k, svd_solver=options.solver)
    if options.o:
        pd.DataFrame(model.fit_transform(frame)).to_csv(options.o, index=False)
    else:
        model.fit(frame)
    return model.explained_variance_.tolist()


def polars_and_numpy(options: argparse.Namespace) -> list[float]:
    import numpy as np
    import polars as pl

    rows = pl.read_csv(options.path).to_numpy()
    rows = rows - rows.mean(axis=0)
    variances, directions = np.linalg.eigh(rows.T @ rows if len(rows) > rows.shape[1] else rows @ rows.T)
    if options.o:
        pl.DataFrame(rows @ directions[:, ::-1][:, : options.k]).write_csv(options.o)
    return (variances[::-1][: options.k] / (len(rows) - 1)).tolist()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("peer", choices="AB")
    parser.add_argument("path", type=Path)
    parser.add_argument("-k", type=int, default=10)
    parser.add_argument("-o")
    parser.add_argument("--variance", type=float)
    parser.add_argument("--solver", default="auto")
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--transpose", action="store_true")
    arguments = parser.parse_args()
    peer = pandas_and_sklearn if arguments.peer == "A" else polars_and_numpy
    print(json.dumps({"explained_variance": peer(arguments)}))
