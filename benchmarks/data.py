"""Seeded benchmark files: a decaying spectrum plus noise. Usage: data.py FOLDER ROWS COLUMNS STYLE"""

import gzip
import sys
from pathlib import Path

import numpy as np
import polars as pl
import scipy.io
import scipy.sparse
from counts import counts, write_h5ad

SIGNALS = 30
CELLS_AT_A_TIME = 5_000_000
FILES = 2000  # of the style "many"
LEVELS = {"levels": 300, "more-levels": 1000, "levels-and-gaps": 1000}
PACKAGES = {"spss": ".sav", "stata": ".dta", "r": ".rds", "matlab": ".mat"}
SUFFIXES = {"many": "", "parquet": ".parquet", "workbook": ".xlsx", "gzip": ".csv.gz"}
SUFFIXES |= {"cells": ".h5ad", "market": ".mtx", "npz": ".npz", **PACKAGES}


def table(folder: Path, rows: int, columns: int, style: str) -> Path:
    """A file, or a folder of them. Numbers have five decimals, unless the style says otherwise."""
    path = folder / f"{rows}x{columns}-{style}{SUFFIXES.get(style, '.csv')}"
    if path.exists():
        return path
    draft = path.with_suffix(".tmp")
    if style == "parquet":
        pl.read_csv(table(folder, rows, columns, "plain")).write_parquet(draft, compression="snappy")
    elif style == "workbook":
        pl.read_csv(table(folder, rows, columns, "plain")).write_excel(draft)
    elif style == "cells":
        write_h5ad(draft, counts(rows, columns))
    elif style == "market":
        with draft.open("wb") as file:
            scipy.io.mmwrite(file, counts(rows, columns).astype(int))
    elif style == "npz":
        with draft.open("wb") as file:
            scipy.sparse.save_npz(file, counts(rows, columns))
    elif style in PACKAGES:
        write_for_package(draft, pl.read_csv(table(folder, rows, columns, "plain")).to_pandas(), style)
    elif style == "gzip":
        draft.write_bytes(gzip.compress(table(folder, rows, columns, "study").read_bytes(), compresslevel=1))
    elif style == "many":
        draft.mkdir(exist_ok=True)
        for number, part in enumerate(pl.concat(pieces(rows, columns, style)).iter_slices(rows // FILES)):
            part.write_csv(draft / f"{number:04}.csv", float_precision=5)
    else:
        options = {
            "european": {"separator": ";", "decimal_comma": True},
            "spaced": {"line_terminator": "\r\r\n"},
            "thousands": {"quote_style": "necessary"},
            "accounts": {"quote_style": "necessary"},
            "notes": {"quote_style": "necessary"},
        }.get(style, {})
        with draft.open("wb") as file:
            for number, frame in enumerate(pieces(rows, columns, style)):
                frame.write_csv(
                    file, include_header=not number, float_precision=5, **{"quote_style": "never"} | options
                )
    return draft.replace(path)


def write_for_package(path: Path, frame, style: str) -> None:
    import pyreadstat
    import rdata

    if style == "spss":
        pyreadstat.write_sav(frame, path)
    elif style == "stata":
        frame.to_stata(path, write_index=False)
    elif style == "r":
        rdata.write_rds(path, frame.set_axis(frame.columns.astype(object), axis=1))
    else:
        scipy.io.savemat(path, {"X": frame.to_numpy()}, appendmat=False)


def pieces(rows: int, columns: int, style: str):
    random = np.random.default_rng(0)
    decay = 1 if style == "factors" else 0.8
    mixing = random.standard_normal((SIGNALS, columns)) * 10 * decay ** np.arange(SIGNALS)[:, None]
    for start in range(0, rows, batch := CELLS_AT_A_TIME // columns):
        count = min(batch, rows - start)
        values = random.standard_normal((count, SIGNALS)) @ mixing + random.standard_normal((count, columns)) + 20
        if style in ("counts", "genes"):
            values = random.poisson(np.exp(values / 40 + 2.5))
        elif style in ("gaps", "levels-and-gaps"):
            values[random.random(values.shape) < 0.05] = np.nan
        frame = pl.DataFrame(values, schema=[f"v{j}" for j in range(columns)], orient="row", nan_to_null=True)
        yield decorated(frame, style, pl.int_range(start, start + count))


def decorated(frame: pl.DataFrame, style: str, numbers: pl.Expr) -> pl.DataFrame:
    if style == "labelled":
        return frame.select(
            pl.format('"row-{}"', numbers).alias("id"), pl.all(), pl.format("kind{}", numbers % 7).alias("kind")
        )
    if style == "study":
        site, weight = pl.format("site{}", numbers % 7), 1 + numbers % 5 / 4
        return frame.select(pl.format("s{}", numbers).alias("id"), site.alias("site"), weight.alias("w"), pl.all())
    if style == "timed":
        time = (pl.datetime(2020, 1, 1) + pl.duration(minutes=numbers)).dt.strftime("%Y-%m-%d %H:%M:%S")
        return frame.select(time.alias("time"), pl.format("site{}", numbers % 50).alias("site"), pl.all())
    if style == "long":
        return frame.with_columns(sample=pl.format("s{}", numbers)).unpivot(index="sample").sort("sample")
    if style == "samples":  # to join to a study
        return frame.select(pl.format("s{}", numbers).alias("id"), pl.format("arm{}", numbers % 3).alias("arm"))
    if style in LEVELS:
        return frame.with_columns(level=pl.format("level{}", numbers.hash() % LEVELS[style]))
    if style == "genes":
        return frame.select(pl.format("g{}", numbers).alias("gene"), pl.all())
    if style == "notes":  # one in twenty spans two lines
        return frame.with_columns(note=pl.when(numbers % 20 == 0).then(pl.lit("see\nabove")).otherwise(pl.lit("fine")))
    if style == "dollars":
        return frame.with_columns(pl.format("${}", pl.col("v0").abs().round(2)).alias("v0"))
    if style in ("thousands", "accounts"):
        written = "{:,.2f}".format if style == "thousands" else in_accounts
        return pl.DataFrame({name: [written(100 * value) for value in frame[name]] for name in frame.columns})
    return frame


def in_accounts(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0 else f"$({-amount:,.2f})"


if __name__ == "__main__":
    print(table(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]))
