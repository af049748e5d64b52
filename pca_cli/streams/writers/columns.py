"""Columns on their way out, and what each format of output must provide."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from pca_cli.core.arrays import Matrix
from pca_cli.streams.output import Write
from pca_cli.values import Value


class TextCells(Value):
    cells: Sequence[str]
    native: Any = None  # the same as an Arrow array, if they came from Parquet


Column = TextCells | Matrix | list[bool | None] | list[int]  # a matrix is several columns, with NaN for an empty cell


class Writer(Protocol):
    def encode(self, columns: Sequence[Column]) -> Any:
        """The part of the work on a piece of the table that any thread can do."""

    def open(self, write: Write, names: Sequence[str]) -> AbstractContextManager[Callable[[Any], None]]:
        """A function that takes the encoded pieces in order."""
