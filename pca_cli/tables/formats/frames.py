"""Conversion of a pandas DataFrame to a table. Its dtypes and index determine the columns' types and roles."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pca_cli.errors import PcaError
from pca_cli.settings.likert import normalise_answer
from pca_cli.settings.reading import ColumnType, ReadSettings
from pca_cli.tables.blocks import Origin
from pca_cli.tables.cells.cells import Storage
from pca_cli.tables.cells.decimal_marks import decimal_mark_of
from pca_cli.tables.cells.numbers import PLAIN, NumberFormat
from pca_cli.tables.cells.pandas_cells import PandasCells
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats.memory import HEAD_ROWS, NO_VALUES, Fields, MemoryTable, RowOrigin
from pca_cli.tables.schema import NOTHING_DECLARED, Declared
from pca_cli.values import replace


def frame_table(
    frame: pd.DataFrame,
    origin: Origin,
    reading: ReadSettings,
    description: str,
    declared: Mapping[str, Declared] | None = None,
    expects_comma: bool = False,
) -> MemoryTable:
    """Return a DataFrame as a table, without modifying the frame.

    The levels of the index become the last columns, so that the other columns keep their positions. `declared` holds
    what the file states about its columns, such as value labels.
    """
    dtypes = frame.dtypes.tolist()
    if not dtypes:
        raise PcaError(f"{origin.name} has no columns.")
    kinds = np.array([dtype.kind for dtype in dtypes])
    is_number = np.isin(kinds, list("iuf"))
    levels = [] if _is_row_counter(frame.index) else list(range(frame.index.nlevels))
    index_fields = range(len(dtypes), len(dtypes) + len(levels))

    names = [*map(_label_text, frame.columns.tolist()), *(_label_text(frame.index.names[level]) for level in levels)]
    arrays = {j: frame.iloc[:, j].array for j in np.flatnonzero(kinds != "f").tolist()}
    arrays |= {j: frame.index.get_level_values(level).array for j, level in zip(index_fields, levels, strict=True)}
    text_fields = np.flatnonzero(kinds == "O").tolist()
    head_texts = {names[j]: PandasCells.of(arrays[j][:HEAD_ROWS], NumberFormat()).texts for j in text_fields}
    decimal_mark = reading.decimal or decimal_mark_of(head_texts, origin.name, expects_comma)
    numbers = NumberFormat.of(decimal_mark, reading)

    declared = dict(declared or {})
    value_labels = {j: declared[name].value_labels for j, name in enumerate(names) if name in declared}
    arrays |= {j: frame.iloc[:, j].array for j, labels in value_labels.items() if labels}
    cells = {j: PandasCells.of(array, numbers, value_labels.get(j)) for j, array in arrays.items()}

    column_positions = np.where(is_number, np.cumsum(is_number) - 1, NO_VALUES)
    positions = np.append(column_positions, [NO_VALUES] * len(levels))
    numeric_frame = frame if is_number.all() else frame.iloc[:, is_number]
    values = numeric_frame.to_numpy(np.float64, na_value=np.nan)
    is_single = (kinds == "f") & np.array([getattr(dtype, "itemsize", 0) == 4 for dtype in dtypes])
    fields = Fields(values, positions.astype(np.intp), cells, is_single[is_number])
    table = MemoryTable(fields, names, RowOrigin(origin.name, origin.number), numbers, description)

    for field, column in cells.items():
        name = table.names[field]
        declared[name] = declared_by_dtype(column, declared.get(name, NOTHING_DECLARED))
        if field in index_fields:
            declared[name] = replace(declared[name], role=Role.ROW_NAMES)
    table.schema = replace(table.schema, declared=declared)
    return table


def mask_missing_labels(column: "pd.Series[Any]", labels: Mapping[str, str], na: Sequence[str]) -> "pd.Series[Any]":
    """Return the column with a missing value for each code whose value label is listed in --na."""
    # A marker that is a number names a code, even if another code has that number as its label.
    missing_labels = {normalise_answer(marker) for marker in na if not np.isfinite(PLAIN.read([marker])[0])}
    codes = PLAIN.read([code for code, label in labels.items() if normalise_answer(label) in missing_labels])
    return column.mask(column.isin(codes)) if len(codes) else column


def _is_row_counter(index: "pd.Index[Any]") -> bool:
    """Return True if the index merely numbers the rows, from 0 or from 1."""
    return isinstance(index, pd.RangeIndex) and index.name is None and index.step == 1 and index.start in (0, 1)


def _label_text(label: object) -> str:
    """Return a column label as text. The levels of a MultiIndex label are joined by spaces."""
    if isinstance(label, tuple):
        return " ".join(map(_label_text, label)).strip()
    return "" if label is None else str(label).strip()


def declared_by_dtype(cells: PandasCells, declared: Declared = NOTHING_DECLARED) -> Declared:
    """Return `declared` with the column type that the cells' dtype implies.

    A string dtype implies no type, since numbers and dates often arrive as strings.
    """
    dtype = cells.data.dtype
    types: dict[Storage, ColumnType] = {"times": "time", "truths": "true/false"}
    column_type = "group" if isinstance(dtype, pd.CategoricalDtype) else types.get(cells.storage)
    is_written_as_stored = not cells.value_labels and not pd.api.types.is_object_dtype(dtype)
    return replace(declared, type=column_type or declared.type, stored_type=dtype if is_written_as_stored else None)
