"""A pandas DataFrame as a table. What its index and its types declare is believed."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from pca_cli.errors import PcaError
from pca_cli.settings.reading import Reading
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.marks import decimal_mark_of
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.cells.text import column_as_text
from pca_cli.tables.formats.memory import HEAD_ROWS, NO_VALUES, Cells, MemoryTable, RowOrigin, TextColumn
from pca_cli.tables.roles.role import Role
from pca_cli.tables.schema import NOTHING_DECLARED, Declared
from pca_cli.values import replace


def frame_table(
    frame: pd.DataFrame,
    origin: Origin,
    reading: Reading,
    description: str,
    declared: Mapping[str, Declared] | None = None,
    expects_comma: bool = False,
) -> MemoryTable:
    """The frame is read and never written. Its index comes last, so that the columns keep their positions."""
    frame = frame.copy(deep=False)  # pandas then copies before the caller can change what we hold
    dtypes = frame.dtypes.tolist()
    if not dtypes:
        raise PcaError(f"{origin.name} has no columns.")
    kinds = np.array([dtype.kind for dtype in dtypes])
    is_number = np.isin(kinds, list("iuf"))
    levels = [] if _is_position(frame.index) else list(range(frame.index.nlevels))
    index_fields = range(len(dtypes), len(dtypes) + len(levels))

    text: dict[int, TextColumn] = {j: partial(_column_text, frame, j) for j in np.flatnonzero(kinds != "f").tolist()}
    text |= {field: partial(_index_text, frame.index, level) for field, level in zip(index_fields, levels, strict=True)}
    positions = np.append(np.where(is_number, np.cumsum(is_number) - 1, NO_VALUES), [NO_VALUES] * len(levels))
    numbers = frame if is_number.all() else frame.iloc[:, is_number]
    is_single = (kinds == "f") & np.array([getattr(dtype, "itemsize", 0) == 4 for dtype in dtypes])
    cells = Cells(numbers.to_numpy(np.float64, na_value=np.nan), positions.astype(np.intp), text, is_single[is_number])

    names = [*map(_name, frame.columns.tolist()), *(_name(frame.index.names[level]) for level in levels)]
    origin = RowOrigin(origin.name, origin.number)
    written = {names[j]: text[j](slice(HEAD_ROWS)) for j in np.flatnonzero(kinds == "O").tolist()}
    mark = reading.decimal or decimal_mark_of(written, origin.name, expects_comma)
    table = MemoryTable(cells, names, origin, NumberFormat(mark, reading.na, reading.below_limit), description)

    by_type = {j: _role_by_type(dtypes[j], table.schema.numeric[j]) for j in np.flatnonzero(~is_number).tolist()}
    by_type |= dict.fromkeys(index_fields, Role.ROW_NAMES)
    all_declared = dict(declared or {})
    for field, role in by_type.items():
        name = table.names[field]
        if role:
            all_declared[name] = replace(all_declared.get(name, NOTHING_DECLARED), role=role)
    index_kinds = [frame.index.get_level_values(level).dtype.kind for level in levels]
    stored_as_text = np.append(kinds, index_kinds) == "O"
    table.schema = replace(table.schema, declared=all_declared, stored_as_text=stored_as_text)
    return table


def _is_position(index: "pd.Index[Any]") -> bool:
    """Whether it only counts the rows."""
    return isinstance(index, pd.RangeIndex) and index.name is None and index.step == 1 and index.start in (0, 1)


def _name(label: object) -> str:
    if isinstance(label, tuple):
        return " ".join(map(_name, label)).strip()
    return "" if label is None else str(label).strip()


def _role_by_type(dtype: Any, looks_numeric: bool) -> Role | None:
    if isinstance(dtype, pd.CategoricalDtype):
        return Role.CLASS if looks_numeric else Role.TEXT
    if dtype.kind == "M":
        return Role.TEXT
    return Role.ID if looks_numeric and isinstance(dtype, pd.PeriodDtype) else None


def _column_text(frame: pd.DataFrame, j: int, rows: slice) -> list[str]:
    return _as_text(frame.iloc[:, j].array, rows)


def _index_text(index: "pd.Index[Any]", level: int, rows: slice) -> list[str]:
    return _as_text(index.get_level_values(level).array, rows)


def _as_text(column: Any, rows: slice) -> list[str]:
    some = column[rows]
    shows_times = column.dtype.kind == "M" and _has_times(column[:HEAD_ROWS])
    if pd.api.types.is_object_dtype(column.dtype):
        return column_as_text(np.where(some.isna(), np.array(None), np.asarray(some)).tolist())
    codes, kinds = pd.factorize(some)  # labels repeat, and each is put into words once
    cells = np.array([*_kinds_as_text(kinds, shows_times), ""], dtype=object)  # the code -1 is a gap
    return list(cells[codes].tolist())


def _kinds_as_text(kinds: Any, shows_times: bool) -> list[str]:
    if isinstance(kinds.dtype, pd.StringDtype):
        return list(kinds.to_numpy(object).tolist())
    if pd.api.types.is_datetime64_dtype(kinds.dtype) and (kinds == kinds.floor("s")).all():
        unit: Literal["s", "D"] = "s" if shows_times or _has_times(kinds) else "D"
        return [moment.replace("T", " ") for moment in np.datetime_as_string(kinds.to_numpy(), unit).tolist()]
    return column_as_text(np.asarray(kinds.astype(object)).tolist(), shows_times)


def _has_times(moments: Any) -> bool:
    known = pd.DatetimeIndex(moments).dropna().tz_localize(None)
    return not known.is_normalized
