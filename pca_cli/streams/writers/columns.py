"""Columns on their way out, and what each format of output must provide."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from pca_cli.core.arrays import Matrix
from pca_cli.streams.output import Write
from pca_cli.values import Value


class Texts(Value):
    cells: Sequence[str]


class TypedValues(Value):
    """For the formats that have types. It is never given to CSV."""

    array: Any  # a pandas array, or an Arrow array that came from Parquet

    def as_series(self) -> Any:
        import pandas as pd

        return self.array.to_pandas() if hasattr(self.array, "to_pandas") else pd.Series(self.array, copy=False)


# A matrix is several columns, with NaN for an empty cell.
OutputColumn = Texts | TypedValues | Matrix | list[bool | None] | list[int]


class Writer(Protocol):
    def encode(self, columns: Sequence[OutputColumn]) -> Any:
        """The part of the work on a piece of the table that any thread can do."""

    def open(self, write: Write, names: Sequence[str]) -> AbstractContextManager[Callable[[Any], None]]:
        """A function that takes the encoded pieces in order."""
