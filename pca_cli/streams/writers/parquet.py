"""Writing Parquet."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np

from pca_cli.running.libraries import optional_library
from pca_cli.streams.output import Write
from pca_cli.streams.writers.columns import OutputColumn, Texts, TypedValues

ROW_GROUP_BYTES = 32 * 2**20  # a row group is written once it exceeds this size


def arrow() -> Any:
    """Import and return pyarrow, with its Parquet module. Raise an error if it is not installed."""
    optional_library("pyarrow.parquet", "Parquet", "parquet")
    return optional_library("pyarrow", "Parquet", "parquet")


class Parquet:
    """The writer for Parquet. It collects pieces until they fill a row group."""

    def __init__(self) -> None:
        arrow()  # fail before any long work if pyarrow is not installed

    def encode(self, columns: Sequence[OutputColumn]) -> list[Any]:
        pa = arrow()
        arrays = []
        for column in columns:
            if isinstance(column, np.ndarray):
                arrays += [pa.array(values, mask=np.isnan(values)) for values in np.ascontiguousarray(column.T)]
            elif isinstance(column, Texts):
                arrays.append(pa.array(column.cells, pa.string()))
            elif isinstance(column, TypedValues):
                arrays.append(column.array if isinstance(column.array, pa.Array) else pa.array(column.as_series()))
            else:
                arrays.append(pa.array(column, pa.int64() if column and type(column[0]) is int else pa.bool_()))
        return arrays

    @contextmanager
    def open(self, write: Write, names: Sequence[str]) -> Iterator[Callable[[list[Any]], None]]:
        pa = arrow()
        sink = SimpleNamespace(write=write, closed=False)  # the only parts of a file object that Arrow needs
        waiting: list[Any] = []
        file = None

        def flush() -> None:
            nonlocal file
            table = pa.concat_tables(waiting)
            if file is None:
                non_floats = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
                file = stack.enter_context(pa.parquet.ParquetWriter(sink, table.schema, use_dictionary=non_floats))
            file.write_table(table)
            waiting.clear()

        def put(arrays: list[Any]) -> None:
            if sum(table.nbytes for table in waiting) > ROW_GROUP_BYTES:
                flush()
            waiting.append(pa.table(arrays, names=list(names)))

        with ExitStack() as stack:
            yield put
            flush()
