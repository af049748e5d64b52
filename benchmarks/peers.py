"""The scripts that pca replaces. Usage: peers.py A|B PATH [--OPTION…]. Each prints its variances as JSON."""

import argparse
import json
from importlib import import_module
from pathlib import Path


def pandas_and_sklearn(options: argparse.Namespace) -> list[float]:
    import pandas as pd
    from sklearn.decomposition import PCA

    frame = shaped(read(options.path, options.transpose), options)
    if options.missing:
        frame = frame.fillna(frame.mean()) if options.missing == "mean" else refilled(frame, options.k)
    if options.scale or options.categorical:
        frame = (frame - frame.mean()) / frame.std()
    model = PCA(options.variance or options.k, svd_solver=options.solver)
    if not options.o:
        model.fit(frame)
    elif options.o.suffix == ".png":
        import matplotlib.pyplot as plt

        plt.scatter(*model.fit_transform(frame)[:, :2].T, s=4)
        plt.savefig(options.o, dpi=300)
    else:
        scores = pd.DataFrame(model.fit_transform(frame))
        if options.clusters:
            from sklearn.cluster import KMeans

            scores["cluster"] = KMeans(options.clusters, n_init=10).fit_predict(scores)
        if options.append:
            scores = frame.join(scores)
        (scores.to_excel if options.o.suffix == ".xlsx" else scores.to_csv)(options.o, index=False)
    return model.explained_variance_.tolist()


def read(path: Path, transpose: bool):
    import pandas as pd

    if path.is_dir():
        return pd.concat(map(pd.read_csv, sorted(path.iterdir())))
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    if path.suffix == ".xlsx":
        return pd.read_excel(path, engine="calamine")
    if path.suffix == ".sav":
        return pd.read_spss(path)
    if path.suffix == ".dta":
        return pd.read_stata(path)
    if path.suffix == ".rds":
        return import_module("rdata").read_rds(path).to_numpy()
    if path.suffix == ".mat":
        return import_module("scipy.io").loadmat(path)["X"]
    if path.suffix == ".mtx":
        return import_module("scipy.io").mmread(path).tocsr().astype(float)
    if transpose:
        return pd.read_csv(path, index_col=0).T
    frame = pd.read_csv(path, thousands="," if "thousands" in path.name else None)
    if "notes" in path.name:
        del frame["note"]
    if "dollars" in path.name:
        frame["v0"] = frame["v0"].str.removeprefix("$").astype(float)
    if "accounts" in path.name:
        frame = frame.apply(lambda cells: cells.str.replace("[$,)]", "", regex=True).str.replace("(", "-")).astype(
            float
        )
    return frame


def shaped(frame, options: argparse.Namespace):
    import numpy as np
    import pandas as pd

    if options.set:
        frame = frame.eval(options.set)
    if options.where:
        frame = frame.query(options.where)
    if options.pivot:
        key, value = options.pivot.split("=")
        frame = frame.pivot(index=options.by, columns=key, values=value)
    elif options.by:
        frame = frame.groupby(options.by, sort=False).agg(options.aggregate, numeric_only=True)
    if options.categorical:
        frame = pd.get_dummies(frame, columns=[options.categorical], dtype=float)
    if options.diff:
        times = pd.to_datetime(frame.pop(options.diff))
        frame = frame.select_dtypes("number").set_index(times).sort_index().diff().iloc[1:]
    if options.remove and options.group_means:
        levels = frame.pop(options.remove)
        frame = frame - frame.groupby(levels).transform("mean")
    elif options.remove:
        design = pd.get_dummies(frame.pop(options.remove)).to_numpy(float)
        frame = frame.select_dtypes("number")
        frame = frame - design @ np.linalg.lstsq(design, frame)[0]
    return frame.select_dtypes("number") if "timed" in options.path.name else frame


def refilled(frame, k: int):
    """Regularised iterative PCA, until no cell moves by 1e-7 of its column's deviation."""
    import numpy as np
    from sklearn.decomposition import PCA

    gaps, rows, still = frame.isna().to_numpy(), frame.fillna(frame.mean()).to_numpy(), 1e-7 * frame.std().to_numpy()
    while True:
        model = PCA(k).fit(rows)
        shrunken = model.transform(rows) * (1 - model.noise_variance_ / model.explained_variance_)
        before, rows = rows, np.where(gaps, model.inverse_transform(shrunken), rows)
        if (np.abs(rows - before) <= still).all():
            return rows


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
    parser.add_argument("-o", type=Path)
    for option in ("--missing", "--set", "--where", "--by", "--aggregate", "--pivot", "--diff", "--remove"):
        parser.add_argument(option)
    parser.add_argument("--categorical")
    parser.add_argument("--clusters", type=int)
    parser.add_argument("--variance", type=float)
    parser.add_argument("--solver", default="auto")
    parser.add_argument("--append", action="store_true")
    parser.add_argument("--group-means", action="store_true", help="for --remove, in place of least squares")
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--transpose", action="store_true")
    arguments = parser.parse_args()
    peer = pandas_and_sklearn if arguments.peer == "A" else polars_and_numpy
    print(json.dumps({"explained_variance": peer(arguments)}))
