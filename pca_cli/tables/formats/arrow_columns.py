"""The columns of a Parquet file: their Arrow types, and what pandas or Dask has declared about them."""

from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.streams.writers.parquet import arrow
from pca_cli.tables.cells.text import column_as_text, has_times
from pca_cli.tables.roles.role import Role
from pca_cli.values import Value, cached

_UNNAMED_INDEX = ("__index_level_0__", "__null_dask_index__")


class ArrowColumn(Value):
    stored_name: str
    repeat: int  # how many earlier columns have the same name
    type: Any
    role: Role | None = None
    period: str = ""  # pandas' name for its type, if it holds periods, which are stored as plain integers
    shows_times: bool = False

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
        return bool(arrow().types.is_float32(self.type))

    @property
    def is_text(self) -> bool:
        types = arrow().types
        stored = self.type.value_type if types.is_dictionary(self.type) else self.type
        return bool(types.is_string(stored) or types.is_large_string(stored))

    def array_in(self, batch: Any) -> Any:
        return batch.column(batch.schema.get_all_field_indices(self.stored_name)[self.repeat])

    def as_numbers(self, array: Any) -> Vector:
        pa = arrow()
        if pa.types.is_decimal(self.type):
            array = array.cast(pa.float64())
        # to_numpy loads pandas, which takes an eighth of the time of a million rows.
        is_plain = len(array) and not array.null_count
        return np.asarray(np.from_dlpack(array) if is_plain else array.to_numpy(zero_copy_only=False))

    def as_text(self, array: Any) -> list[str]:
        if self.period:
            return _periods(array, self.period)
        if self.is_number or self.is_text:
            return _cast_to_text(array)
        values = _python_values(array)
        return _cast_to_text(_without_zone(array)) if values is None else column_as_text(values, self.shows_times)


def columns_of(schema: Any, head: Any) -> list[ArrowColumn]:
    types = arrow().types
    about = schema.pandas_metadata or {}
    by_pandas = {column.get("field_name"): column for column in about.get("columns", ())}
    seen: Counter[str] = Counter()
    columns = []
    for j, field in enumerate(schema):
        pandas_type = by_pandas.get(field.name, {}).get("pandas_type")
        numpy_type = str(by_pandas.get(field.name, {}).get("numpy_type"))
        period = numpy_type if numpy_type.startswith("period[") else ""
        role = None
        if field.name in about.get("index_columns", ()) or field.name in _UNNAMED_INDEX:
            role = Role.ROW_NAMES
        elif period:
            role = Role.ID
        elif pandas_type == "categorical" or types.is_dictionary(field.type):
            role = Role.CLASS
        shows_times = types.is_timestamp(field.type) and has_times(_python_values(head.column(j)) or ())
        columns.append(ArrowColumn(field.name, seen[field.name], field.type, role, period, shows_times))
        seen[field.name] += 1
    return columns


def _python_values(array: Any) -> list[Any] | None:
    """None for dates that Python has no value for: past the year 9999, or in a zone that it does not know."""
    with suppress(OverflowError, ValueError, KeyError):
        return list(array.to_pylist())
    return None


def _without_zone(array: Any) -> Any:
    pa = arrow()
    return array.cast(pa.timestamp(array.type.unit)) if pa.types.is_timestamp(array.type) else array


def _cast_to_text(array: Any) -> list[str]:
    cells = array.cast(arrow().large_string())
    return list((cells.fill_null("") if cells.null_count else cells).to_pylist())


def _periods(array: Any, period_type: str) -> list[str]:
    import pandas as pd

    frequency = period_type.removeprefix("period[").removesuffix("]")
    ordinals = array.cast(arrow().int64()).to_pylist()
    return ["" if ordinal is None else str(pd.Period(ordinal=ordinal, freq=frequency)) for ordinal in ordinals]
