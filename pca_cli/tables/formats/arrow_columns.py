"""The columns of a Parquet file: their Arrow types, their cells, and what pandas or Dask has declared about them."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.settings.reading import ColumnType, DateOrder
from pca_cli.streams.writers.parquet import arrow
from pca_cli.tables.cells.cells import Cells, RowChoice, Storage
from pca_cli.tables.cells.dates import DATE_ORDERS, as_microseconds
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.cells.text import column_as_text, has_times
from pca_cli.tables.columns.column import Role
from pca_cli.tables.schema import NOTHING_DECLARED, Declared
from pca_cli.values import Value, cached, replace

# pandas and Dask store an unnamed index under these column names.
_UNNAMED_INDEX = ("__index_level_0__", "__null_dask_index__")


class ArrowColumn(Value):
    """The name and type of one column, and the conversion of its Arrow arrays to numbers or cells."""

    stored_name: str
    occurrence: int  # how many earlier columns have the same name
    type: Any
    declared: Declared = NOTHING_DECLARED
    period: str = ""  # the pandas dtype, such as period[M], if the stored integers stand for periods
    shows_times: bool = False  # whether timestamps are written with their time of day

    @property
    def name(self) -> str:
        return "" if self.stored_name in _UNNAMED_INDEX else self.stored_name.strip()

    @cached
    def is_number(self) -> bool:
        types = arrow().types
        return not self.period and any(
            test(self.type) for test in (types.is_floating, types.is_integer, types.is_decimal)
        )

    @property
    def is_single(self) -> bool:
        """True if the column is stored in single precision."""
        return bool(arrow().types.is_float32(self.type))

    @property
    def is_text(self) -> bool:
        types = arrow().types
        stored = self.type.value_type if types.is_dictionary(self.type) else self.type
        return bool(types.is_string(stored) or types.is_large_string(stored))

    def array_in(self, batch: Any) -> Any:
        """Return this column's array from a record batch."""
        return batch.column(batch.schema.get_all_field_indices(self.stored_name)[self.occurrence])

    def as_numbers(self, array: Any) -> Vector:
        pa = arrow()
        if pa.types.is_decimal(self.type):
            array = array.cast(pa.string()).cast(pa.float64())  # a direct cast can be off in the last digit
        # to_numpy is avoided because it imports pandas, which costs an eighth of a run on a million rows.
        is_complete = len(array) and not array.null_count
        return np.asarray(np.from_dlpack(array) if is_complete else array.to_numpy(zero_copy_only=False))

    def cells(self, array: Any, numbers: NumberFormat) -> Cells:
        if not self.period:
            return ArrowCells(array, numbers, self)
        import pandas as pd

        from pca_cli.tables.cells.pandas_cells import PandasCells

        ordinals = array.cast(arrow().int64()).fill_null(pd.NaT.value).to_numpy()
        frequency = self.period.removeprefix("period[").removesuffix("]")
        return PandasCells(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).array, numbers)


class ArrowCells(Cells):
    """Cells whose `data` is an Arrow array."""

    column: ArrowColumn

    def take(self, rows: RowChoice) -> Self:
        if isinstance(rows, slice):
            return super().take(rows)
        return replace(self, data=self.data.filter(rows) if rows.dtype == bool else self.data.take(rows))

    def with_missing_at_end(self) -> Cells:
        return self._concatenated([self, replace(self, data=arrow().nulls(1, self.data.type))])

    def _concatenated(self, pieces: Sequence[Cells]) -> Cells:
        return replace(self, data=arrow().chunked_array([piece.data for piece in pieces]).combine_chunks())

    @property
    def storage(self) -> Storage:
        types = arrow().types
        if types.is_timestamp(self.data.type) or types.is_date(self.data.type):
            return "times"
        if types.is_boolean(self.data.type):
            return "truths"
        return "numbers" if self.column.is_number else "text"

    @property
    def stored_type(self) -> object:
        return self.data.type

    @property
    def is_single(self) -> bool:
        return self.column.is_single

    @cached
    def arrow_strings(self) -> Any:
        return self.data if self.column.is_text and not arrow().types.is_dictionary(self.data.type) else None

    @cached
    def texts(self) -> list[str]:
        if self.column.is_number or self.column.is_text:
            return _cast_to_text(self.data)
        values = _python_values(self.data)
        if values is None:
            return _cast_to_text(_without_zone(self.data))
        return column_as_text(values, self.column.shows_times)

    @cached
    def numbers(self) -> Vector:
        if not self.column.is_number:
            return super().numbers
        values = self.column.as_numbers(self.data).astype(np.float64)
        return self.format.without_markers(values, np.array(self.is_single))

    @cached
    def times(self) -> dict[DateOrder, Vector]:
        if self.storage != "times":
            return super().times
        return dict.fromkeys(DATE_ORDERS, as_microseconds(_without_zone(self.data).to_numpy(zero_copy_only=False)))

    @cached
    def utc_offsets(self) -> Vector | None:
        if self.storage != "times":
            return super().utc_offsets
        if not getattr(self.data.type, "tz", None):
            return None
        from pca_cli.tables.cells.pandas_cells import PandasCells

        with suppress(ValueError, KeyError):  # times in an unknown zone are shown in UTC
            return PandasCells(self.data.to_pandas().array, self.format).utc_offsets
        return None


def describe_columns(schema: Any, head: Any) -> list[ArrowColumn]:
    """Describe each column of an Arrow schema. `head` is a record batch of the file's first rows."""
    types = arrow().types
    metadata = schema.pandas_metadata or {}
    pandas_columns = {column.get("field_name"): column for column in metadata.get("columns", ())}
    seen: Counter[str] = Counter()
    columns = []
    for j, field in enumerate(schema):
        pandas_type = pandas_columns.get(field.name, {}).get("pandas_type")
        numpy_type = str(pandas_columns.get(field.name, {}).get("numpy_type"))
        period = numpy_type if numpy_type.startswith("period[") else ""
        is_index = field.name in metadata.get("index_columns", ()) or field.name in _UNNAMED_INDEX
        column_type = "group" if pandas_type == "categorical" else _declared_type(field.type)
        declared = Declared(
            type="time" if period else column_type,
            role=Role.ROW_NAMES if is_index else None,
            stored_type=None if period else field.type,
        )
        shows_times = types.is_timestamp(field.type) and has_times(_python_values(head.column(j)) or ())
        columns.append(ArrowColumn(field.name, seen[field.name], field.type, declared, period, shows_times))
        seen[field.name] += 1
    return columns


def _declared_type(arrow_type: Any) -> ColumnType | None:
    types = arrow().types
    if types.is_dictionary(arrow_type):
        return "group"
    if types.is_duration(arrow_type):
        return "text"
    if types.is_boolean(arrow_type):
        return "true/false"
    return "time" if types.is_timestamp(arrow_type) or types.is_date(arrow_type) or types.is_time(arrow_type) else None


def _python_values(array: Any) -> list[Any] | None:
    """Return the values as Python objects, or None if a date is past the year 9999 or in an unknown time zone."""
    with suppress(OverflowError, ValueError, KeyError):
        return list(array.to_pylist())
    return None


def _without_zone(array: Any) -> Any:
    pa = arrow()
    return array.cast(pa.timestamp(array.type.unit)) if pa.types.is_timestamp(array.type) else array


def _cast_to_text(array: Any) -> list[str]:
    cells = array.cast(arrow().large_string())
    return list((cells.fill_null("") if cells.null_count else cells).to_pylist())
