"""Conversion of R's data frames, matrices and vectors to pandas and NumPy objects."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pca_cli.tables.cells.text import as_text
from pca_cli.tables.formats.r.values import NUMBER_TYPES, RValue
from pca_cli.tables.schema import NOTHING_DECLARED, Declared

SECONDS_IN_A_DAY = 86_400
MAX_SECONDS = 9e12  # the furthest from 1970 that fits a 64-bit count of microseconds


class Column(NamedTuple):
    name: str
    values: Any
    declared: Declared = NOTHING_DECLARED


def expand_columns(members: Sequence[tuple[str, RValue]]) -> Iterator[Column]:
    """Yield the columns of a data frame's members.

    A member that is itself a matrix or a data frame, as spectra often are, is expanded into several columns.
    """
    for position, (stored_name, member) in enumerate(members, 1):
        name = stored_name or f"x{position}"
        if "data.frame" in member.classes:
            yield from (inner._replace(name=f"{name}.{inner.name}") for inner in expand_columns(member.members))
        elif len(member.shape) > 1 and member.type != "VEC":
            matrix = matrix_values(member).reshape(member.shape[0], -1, order="F")
            labels = dimension_names(member)[1] if len(member.shape) == 2 else []
            for label, values in zip(labels or range(1, matrix.shape[1] + 1), matrix.T, strict=True):
                yield Column(f"{name}.{label}", values)
        elif "haven_labelled" in member.classes:
            yield _convert_labelled(name, member)
        else:
            yield Column(name, _convert_vector(member))


def row_names(frame: RValue) -> Any:
    """Return the row names, or None if they are just 1 to n, which R usually stores as the pair NA, n."""
    stored = frame.attributes.get("row.names")
    if stored is None or stored.type == "STR":
        return stored and stored.texts
    numbers = stored.numbers
    is_count = np.isnan(numbers).any() or np.array_equal(numbers, np.arange(1, len(numbers) + 1))
    return None if is_count else numbers


def matrix_values(matrix: RValue) -> Any:
    """Return an R matrix as a NumPy array. A logical matrix becomes 0 and 1, as it does in prcomp."""
    if "integer64" in matrix.classes:
        values = _convert_integer64(matrix).to_numpy(np.float64, na_value=np.nan)
    elif matrix.type in NUMBER_TYPES:
        values = matrix.numbers.astype(np.int32) if matrix.numbers.dtype == bool else matrix.numbers
    else:
        values = np.array(matrix.texts, dtype=object)
    return values.reshape(matrix.shape, order="F")


def dimension_names(matrix: RValue) -> list[list[str]]:
    """Return the row names and the column names, either of which may be empty."""
    names = matrix.attributes.get("dimnames") or matrix.attributes.get("Dimnames")
    if names is None:
        return [[], []]
    return [["NA" if text is None else text for text in axis.texts] for _, axis in names.members]


def _convert_vector(vector: RValue) -> Any:
    """Convert an R vector to a pandas or NumPy array, according to its class."""
    classes = vector.classes
    if "factor" in classes:
        return _convert_factor(vector)
    if "integer64" in classes:
        return _convert_integer64(vector)
    if "POSIXlt" in classes:
        return _convert_posixlt(vector)
    if "POSIXct" in classes:
        return _convert_posixct(vector)
    if "Date" in classes:
        return _dates_from_seconds(vector.numbers * float(SECONDS_IN_A_DAY)).array
    if "yearmon" in classes or "yearqtr" in classes:
        return pd.array(_dates_from_months(np.round((vector.numbers - 1970) * 12)))
    if vector.type == "LGL":
        return pd.array(vector.numbers, dtype="boolean")
    if vector.type in NUMBER_TYPES:
        return vector.numbers
    if vector.type == "VEC":
        return pd.array([", ".join(filter(None, element.texts)) for _, element in vector.members], dtype="str")
    return pd.array(vector.texts, dtype="str")


def _convert_factor(factor: RValue) -> Any:
    """Convert a factor to a Categorical, dropping NA levels and merging repeated levels.

    R's addNA makes NA a level, and old files can repeat a level, but pandas allows neither.
    """
    codes_of_levels, levels = pd.factorize(pd.Index(factor.texts_of("levels"), dtype="str"))
    codes = np.append(-1, codes_of_levels)[np.nan_to_num(factor.numbers).astype(np.intp)]
    return pd.Categorical.from_codes(codes, levels, ordered="ordered" in factor.classes)


def _convert_integer64(vector: RValue) -> Any:
    """Read an integer64 vector. The bit64 package stores it in the bits of doubles, with the lowest value for NA."""
    integers = vector.node.value.view(np.int64)
    return pd.arrays.IntegerArray(integers, mask=integers == np.iinfo(np.int64).min)


def _dates_from_seconds(seconds: Any) -> pd.DatetimeIndex:
    """Convert seconds since 1970 to timestamps. Infinite dates, which R allows, become missing."""
    microseconds = np.where(np.abs(seconds) < MAX_SECONDS, np.round(seconds * 1e6), np.nan)
    return pd.DatetimeIndex(microseconds.astype("datetime64[us]"))


def _dates_from_months(months: Any) -> Any:
    """Convert months since January 1970 to timestamps."""
    return months.astype("datetime64[M]").astype("datetime64[us]")


def _time_zone(times: RValue) -> str | None:
    """Return the time zone, or None if it is unknown on this system or the file uses its writer's local zone."""
    for zone in filter(None, times.texts_of("tzone")[:1]):
        with suppress(KeyError, ValueError, OSError):
            pd.Timestamp(0, tz=zone)
            return str(zone)
    return None


def _convert_posixct(times: RValue) -> Any:
    in_utc = _dates_from_seconds(times.numbers)
    zone = _time_zone(times)
    return (in_utc if zone in (None, "UTC", "GMT") else in_utc.tz_localize("UTC").tz_convert(zone)).array


def _convert_posixlt(times: RValue) -> Any:
    """Read a POSIXlt, a list of calendar and clock fields. Its years count from 1900, and its months from 0."""
    fields = [field.numbers.astype(np.float64) for _, field in times.members[:9]]
    second, minute, hour, day, month, year, _, _, is_dst = np.broadcast_arrays(*fields)
    within_month = _dates_from_seconds(
        (day - 1) * SECONDS_IN_A_DAY + hour * 3600 + minute * 60 + second
    ) - pd.Timestamp(0)
    local_times = pd.DatetimeIndex(_dates_from_months((year - 70) * 12 + month)) + within_month.as_unit("us")
    zone = _time_zone(times)
    if zone in (None, "UTC", "GMT"):
        return local_times.array
    return local_times.tz_localize(zone, ambiguous=is_dst > 0, nonexistent="shift_forward").array


def _convert_labelled(name: str, vector: RValue) -> Column:
    """Convert a column that haven has read from SPSS or Stata, with its labels and its codes for missing values."""
    attributes = vector.attributes
    values = pd.Series(_convert_vector(vector))
    if "na_values" in attributes:
        values = values.mask(values.isin(_convert_vector(attributes["na_values"])))
    if "na_range" in attributes:
        values = values.mask(values.between(*attributes["na_range"].numbers))
    labels = {}
    if "labels" in attributes:
        codes = attributes["labels"]
        labels = dict(zip(map(as_text, _convert_vector(codes).tolist()), codes.texts_of("names"), strict=False))
    label = "".join(filter(None, vector.texts_of("label")))
    return Column(name, values.array, Declared(label=label, value_labels=labels))
