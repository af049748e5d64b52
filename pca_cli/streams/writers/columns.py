"""The kinds of column that can be written, and the interface of an output format."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from pca_cli.core.arrays import Matrix
from pca_cli.streams.output import Write
from pca_cli.values import Value


class Texts(Value):
    """A column of text."""

    cells: Sequence[str]


class TypedValues(Value):
    """A column that keeps its original type, for the formats that have types. The CSV writer never receives one."""

    array: Any  # a pandas array, or an Arrow array that came from Parquet

    def as_series(self) -> Any:
        import pandas as pd

        return self.array.to_pandas() if hasattr(self.array, "to_pandas") else pd.Series(self.array, copy=False)


# A matrix is several columns, with NaN for an empty cell.
OutputColumn = Texts | TypedValues | Matrix | list[bool | None] | list[int]


class Writer(Protocol):
    """An output format. A table is written in pieces, each of which is a block of rows."""

    def encode(self, columns: Sequence[OutputColumn]) -> Any:
        """Convert one piece of the table into the form that `open` takes. Any thread may call this."""

    def open(self, write: Write, names: Sequence[str]) -> AbstractContextManager[Callable[[Any], None]]:
        """Start a table with these column names, and yield a function that takes the encoded pieces in order."""
