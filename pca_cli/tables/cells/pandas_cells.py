"""Cells that have a pandas dtype: those of a DataFrame, an .h5ad, or a file from R, SPSS, Stata or SAS."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from pca_cli.core.arrays import Indices, Vector
from pca_cli.settings.reading import DateOrder
from pca_cli.tables.cells.cells import Cells, Storage, widen_for_display
from pca_cli.tables.cells.dates import DATE_ORDERS, as_microseconds
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.cells.text import column_as_text
from pca_cli.values import cached, replace

# Up to this many cells, converting each is faster than finding the distinct ones.
_MAX_CELLS_WITHOUT_FACTORIZING = 2500

_STORAGE_BY_KIND: dict[str, Storage] = {"i": "numbers", "u": "numbers", "f": "numbers", "M": "times", "b": "truths"}
_OBJECTS_AS_DTYPES = {"boolean": "boolean", "date": "datetime64[us]"}


class PandasCells(Cells):
    """Cells whose `data` is a pandas extension array."""

    value_labels: Mapping[str, str] = {}  # labels by numeric code, which `texts` shows instead of the codes
    shows_times: bool = False  # whether midnight is written out, since other rows have a time of day

    @classmethod
    def of(cls, array: Any, format: NumberFormat, value_labels: Mapping[str, str] | None = None) -> "PandasCells":
        """Wrap a whole column. A column of Python booleans or dates is first converted to the matching dtype."""
        if pd.api.types.is_object_dtype(array.dtype):
            dtype = _OBJECTS_AS_DTYPES.get(pd.api.types.infer_dtype(np.asarray(array)))
            array = pd.Series(array).astype(pd.api.types.pandas_dtype(dtype)).array if dtype else array
        return cls(array, format, value_labels or {}, array.dtype.kind == "M" and _has_times_of_day(array))

    def with_missing_at_end(self) -> Cells:
        may_not_allow_missing = self.data.dtype.kind in "iub" and not self._has_missing
        nullable = pd.array(np.asarray(self.data)) if may_not_allow_missing else self.data
        return replace(self, data=nullable.take(np.append(np.arange(len(self)), -1), allow_fill=True))

    def _concatenated(self, pieces: Sequence[Cells]) -> Cells:
        return replace(self, data=pd.concat([pd.Series(piece.data, copy=False) for piece in pieces]).array)

    @property
    def storage(self) -> Storage:
        return "times" if self._holds_periods else _STORAGE_BY_KIND.get(self.data.dtype.kind, "text")

    @property
    def stored_type(self) -> object:
        return self.data.dtype

    @property
    def is_single(self) -> bool:
        return bool(self.data.dtype.kind == "f" and self.data.dtype.itemsize == 4)

    @cached
    def arrow_strings(self) -> Any:
        if not isinstance(self.data, pd.arrays.ArrowStringArray) or self.value_labels:
            return None
        import pyarrow as pa

        strings = pa.array(self.data)
        return strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings

    @cached
    def texts(self) -> list[str]:
        if self.arrow_strings is not None and len(self) <= _MAX_CELLS_WITHOUT_FACTORIZING:
            return [cell or "" for cell in self.arrow_strings.to_pylist()]
        return list(np.array(self.distinct, dtype=object)[self.codes].tolist())

    @cached
    def distinct(self) -> list[str]:
        values = self._factorized[1]
        texts = np.array(self._as_text(values), dtype=object)
        texts[np.asarray(values.isna())] = ""
        if not self.value_labels:
            return list(texts.tolist())
        return [self.value_labels.get(text, text) for text in texts.tolist()]

    @cached
    def codes(self) -> Indices:
        return self._factorized[0]

    @cached
    def numbers(self) -> Vector:
        if self.storage != "numbers":
            return self.format.read(self.distinct)[self.codes]
        return self.format.without_markers(self.data.to_numpy(np.float64, na_value=np.nan), np.array(self.is_single))

    @cached
    def times(self) -> dict[DateOrder, Vector]:
        if self.storage != "times":
            return super().times
        times = pd.DatetimeIndex(self.data.to_timestamp() if self._holds_periods else self.data)
        in_utc = times.tz_convert(None) if times.tz else times
        return dict.fromkeys(DATE_ORDERS, as_microseconds(in_utc.to_numpy()))

    @cached
    def utc_offsets(self) -> Vector | None:
        if self.storage != "times":
            return super().utc_offsets
        if self._holds_periods or not pd.DatetimeIndex(self.data).tz:
            return None
        local = as_microseconds(pd.DatetimeIndex(self.data).tz_localize(None).to_numpy())
        return np.nan_to_num(local - self.times["day first"])

    @property
    def _holds_periods(self) -> bool:
        return isinstance(self.data.dtype, pd.PeriodDtype)

    @property
    def _has_missing(self) -> bool:
        return bool(self.data.isna().any())

    @cached
    def _factorized(self) -> tuple[Indices, Any]:
        array = self.data
        if pd.api.types.is_object_dtype(array.dtype):  # use text, since lists are unhashable and True equals 1
            objects = np.where(array.isna(), np.array(None), np.asarray(array))
            array = pd.array(column_as_text(objects.tolist()), dtype=object)
        return array.factorize(use_na_sentinel=False)  # type: ignore[no-any-return]

    def _as_text(self, values: Any) -> list[str]:
        if isinstance(values.dtype, pd.StringDtype):
            return list(values.to_numpy(object).tolist())
        if self.is_single:
            return column_as_text(widen_for_display(values.to_numpy(np.float32, na_value=np.nan)).tolist())
        if pd.api.types.is_datetime64_dtype(values.dtype) and (values.isna() | (values == values.floor("s"))).all():
            unit: Literal["s", "D"] = "s" if self.shows_times else "D"
            return [moment.replace("T", " ") for moment in np.datetime_as_string(values.to_numpy(), unit).tolist()]
        objects = np.where(values.isna(), np.array(None), np.asarray(values.astype(object)))
        return column_as_text(objects.tolist(), self.shows_times)


def _has_times_of_day(times: Any) -> bool:
    """Return True if any time is not midnight."""
    samples = (times[:100], times)  # the first rows usually decide, which saves a scan of the whole column
    return any(not pd.DatetimeIndex(sample).dropna().tz_localize(None).is_normalized for sample in samples)
