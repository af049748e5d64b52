"""MATLAB's .mat files up to version 7, through SciPy. A table is a matrix of numbers, at any depth."""

import io
import warnings
from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy.io import loadmat

from pca_cli.running.machine import require_memory
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.limits import require_allowed_width, require_plausible_count
from pca_cli.tables.formats.matlab_contents import HEADER_SIZE, Array, variables
from pca_cli.tables.formats.memory import array_table
from pca_cli.tables.formats.sparse import SparseRows, SparseTable
from pca_cli.tables.formats.workspace import FEWEST_ROWS, matrix_table, shared_length, unread_object
from pca_cli.tables.names import Sheets
from pca_cli.tables.table import FileTable
from pca_cli.values import replace

_LABEL_CLASSES = ("string", "categorical", "datetime", "duration", "calendarDuration")


class _Candidate(NamedTuple):
    """An array that could be the data."""

    array: Array
    stored: range  # the byte range of the top-level variable that contains it
    path: tuple[int, ...] = ()  # the member to take at each level, from that variable down to the array


def sheet_names(source: Source) -> Sheets:
    return Sheets(list(_candidates(source)))


def open_table(opening: Opening) -> FileTable:
    source = opening.source
    candidates = _candidates(source)
    name = opening.only_table(list(candidates))
    array = candidates[name].array
    description = f"MATLAB's variable {name}"
    _refuse_unread(array, name, source.name)
    if array.kind == "sparse":
        require_plausible_count(array.shape[0], "rows", source)
        with reading_errors(source.name):
            rows = SparseRows.held(_load(candidates[name], source), source.name)
        return SparseTable(rows, opening.origin, opening.reading, f"{description}, a sparse matrix")
    require_memory(16 * prod(array.shape), f"Reading {source.name}", "Save it as CSV, which is streamed.")
    values = _load(candidates[name], source)
    if array.kind == "numbers":
        require_allowed_width(array.shape[0 if opening.reading.transpose else 1], source.name)
        return matrix_table(values, opening, description)
    fields = _column_fields(array)
    matrix = np.column_stack([values.item()[field].ravel() for field in fields])
    table = array_table(matrix, opening.origin, opening.reading, [array.fields[field] for field in fields])
    table.outline = replace(table.outline, description=f"the numeric vectors in {description}")
    return table


def _candidates(source: Source) -> dict[str, _Candidate]:
    with source.seekable() as stream, reading_errors(source.name):
        # MATLAB keeps the contents of its objects in a variable that has no name.
        named = [_Candidate(array, stored) for array, stored in variables(stream, source.name) if array.name]
    return dict(found for variable in named for found in _search(variable, variable.array.name))


def _search(candidate: _Candidate, name: str) -> Iterator[tuple[str, _Candidate]]:
    """Yield the candidates by their MATLAB names. A container counts if no member does, or for its vectors."""
    array = candidate.array
    if array.kind == "function":
        return
    inside = [
        found
        for position, member in enumerate(array.members)
        for found in _search(
            _Candidate(member, candidate.stored, (*candidate.path, position)), name + _subscript(array, position)
        )
    ]
    yield from inside
    if (not inside and _could_be_data(array)) or (inside and _has_vector_columns(array)):
        yield name, candidate


def _subscript(array: Array, position: int) -> str:
    """Return MATLAB's way to reach a member: {2}, .x or (2).x."""
    if array.kind == "cell":
        return f"{{{position + 1}}}"
    element, field = divmod(position, len(array.fields))
    index = f"({element + 1})" if prod(array.shape) > 1 else ""
    return f"{index}.{array.fields[field]}"


def _could_be_data(array: Array) -> bool:
    """Also true of data that pca cannot read, so that it is refused by name instead of being passed over."""
    if array.kind == "opaque":
        return array.class_name not in _LABEL_CLASSES
    if array.kind in ("numbers", "sparse"):
        return min(array.shape) > 0 and sum(length > 1 for length in array.shape) > 1
    # A cell or struct array holds records if it has enough numbers for the smallest table, of two columns.
    numbers = sum(member.kind == "numbers" and prod(member.shape) > 0 for member in array.members)
    is_wide = len(array.fields) > 1 or min(array.shape) > 1
    holds_records = is_wide and prod(array.shape) >= FEWEST_ROWS and numbers >= 2 * FEWEST_ROWS
    return holds_records or bool(_column_fields(array))


def _has_vector_columns(array: Array) -> bool:
    return array.kind == "struct" and prod(array.shape) == 1 and bool(_column_fields(array))


def _column_fields(array: Array) -> list[int]:
    """Return the positions of the members that could be the columns of a table."""
    lengths = {
        position: prod(member.shape)
        for position, member in enumerate(array.members)
        if member.kind == "numbers" and not member.is_complex and max(member.shape) == prod(member.shape)
    }
    shared = shared_length(lengths.values())
    return [position for position, length in lengths.items() if length == shared]


def _refuse_unread(array: Array, name: str, file: str) -> None:
    if array.kind == "opaque":
        remedy = "In MATLAB, save its numbers as a plain matrix"
        if array.class_name in ("table", "timetable"):
            remedy = f"In MATLAB, run write{array.class_name}({name}, 'table.csv')"
        raise unread_object(file, name, f"an object of the class {array.class_name}", remedy)
    if array.kind == "cell":
        raise unread_object(file, name, "a cell array", "In MATLAB, join its numbers with cell2mat, and save that")
    if array.fields and prod(array.shape) > 1:
        remedy = f"In MATLAB, run writetable(struct2table({name}), 'table.csv')"
        raise unread_object(file, name, "an array of structs", remedy)
    if array.is_complex:
        raise unread_object(file, name, "a complex matrix", f"In MATLAB, save real({name}) or abs({name})")
    if len(array.shape) > 2:
        remedy = f"In MATLAB, save one slice, or reshape({name}, {array.shape[0]}, [])"
        raise unread_object(file, name, f"an array of {len(array.shape)} dimensions", remedy)


def _load(candidate: _Candidate, source: Source) -> Any:
    """Load the array. SciPy is given only its variable, so that an unreadable one elsewhere does no harm."""
    with source.seekable() as stream, reading_errors(source.name), warnings.catch_warnings(action="ignore"):
        header = stream.read(HEADER_SIZE)
        stream.seek(candidate.stored.start)
        loaded = loadmat(io.BytesIO(header + stream.read(len(candidate.stored))), spmatrix=False)
        value = next(value for name, value in loaded.items() if not name.startswith("__"))
        for position in candidate.path:
            elements = np.asarray(value).ravel(order="F")
            if elements.dtype.names:
                element, field = divmod(position, len(elements.dtype.names))
                value = elements[element][field]
            else:
                value = elements[position]
        return value
