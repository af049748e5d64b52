"""Seeded benchmark files: a decaying spectrum plus noise, written with five decimals."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

SIGNALS = 30
CELLS_AT_A_TIME = 5_000_000


def table(folder: Path, rows: int, columns: int, style: str = "plain") -> Path:
    """`style` is plain, labelled (a quoted id and a label on each row) or european (semicolons, decimal commas)."""
    path = folder / f"{rows}x{columns}-{style}.csv"
    if path.exists():
        return path
    random = np.random.default_rng(0)
    mixing = random.standard_normal((SIGNALS, columns)) * 10 * 0.8 ** np.arange(SIGNALS)[:, None]
    batch, draft = CELLS_AT_A_TIME // columns, path.with_suffix(".tmp")
    with draft.open("wb") as file:
        for start in range(0, rows, batch):
            count = min(batch, rows - start)
            values = random.standard_normal((count, SIGNALS)) @ mixing + random.standard_normal((count, columns)) + 20
            frame = pl.DataFrame(values, schema=[f"v{j}" for j in range(columns)], orient="row")
            if style == "labelled":
                numbers = pl.int_range(start, start + count)
                frame = frame.select(
                    pl.format('"row-{}"', numbers).alias("id"), pl.all(), pl.format("kind{}", numbers % 7).alias("kind")
                )
            european = style == "european"
            frame.write_csv(
                file,
                include_header=start == 0,
                float_precision=5,
                quote_style="never",
                separator=";" if european else ",",
                decimal_comma=european,
            )
    return draft.replace(path)


if __name__ == "__main__":
    print(table(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]))
