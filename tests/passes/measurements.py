"""Small tables for the tests of the passes and their results."""

import os
from contextlib import contextmanager

import pandas as pd

from tests.helpers import correlated


def measurements(rows=24, seed=0, **other_columns):
    """A frame with the measurements a, b, c and d, after any other columns. Short columns are repeated to fill it."""
    filled = {name: [cells[i % len(cells)] for i in range(rows)] for name, cells in other_columns.items()}
    return pd.DataFrame(filled | dict(zip("abcd", correlated(rows, 4, seed).round(2).T + 10, strict=True)))


def as_file(frame, path="data.csv", **layout):
    frame.to_csv(path, index=False, **layout)
    return path


@contextmanager
def as_pipe(frame):
    """The path of a pipe that holds the table, as a shell's <(…) gives it."""
    reading_end, writing_end = os.pipe()
    with open(writing_end, "w") as pipe:
        frame.to_csv(pipe, index=False)
    try:
        yield f"/dev/fd/{reading_end}"
    finally:
        os.close(reading_end)
