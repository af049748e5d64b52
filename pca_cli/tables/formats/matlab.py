"""MATLAB's .mat files up to version 7, through SciPy. A table is a matrix or a set of vectors, at any depth."""

import io
import warnings
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy.io import loadmat

from pca_cli.running.machine import require_memory
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.limits import require_allowed_width, require_plausible_count
from pca_cli.tables.formats.matlab_contents import HEADER_SIZE, Array, variables
from pca_cli.tables.formats.sparse import SparseRows, SparseTable
from pca_cli.tables.formats.workspace import (
    FEWEST_ROWS,
    matrix_table,
    shared_lengths,
    unread_object,
    vector_table_names,
)
from pca_cli.tables.names import Sheets, distinct
from pca_cli.tables.table import FileTable
from pca_cli.wording import listed

_LABEL_CLASSES = ("string", "categorical", "datetime", "duration", "calendarDuration")


class _Candidate(NamedTuple):
    """An array that could be the data."""

    array: Array
    stored: range  # the byte range of the top-level variable that contains it
    path: tuple[int, ...] = ()  # the member to take at each level, from that variable down to the array


class _Vectors(NamedTuple):
    """Vectors of one length in a struct or in the workspace, which could be the columns of a table."""

    container: str
    members: dict[str, _Candidate]


def sheet_names(source: Source) -> Sheets:
    return Sheets(list(_candidates(source)))


def open_table(opening: Opening) -> FileTable:
    source = opening.source
    candidates = _candidates(source)
    name = opening.only_table(list(candidates))
    candidate = candidates[name]
    if isinstance(candidate, _Vectors):
        return _vectors_table(candidate, opening)
    array = candidate.array
    description = f"MATLAB's variable {name}"
    _refuse_unread(array, name, source.name)
    if array.kind == "sparse":
        require_plausible_count(array.shape[0], "rows", source)
        with reading_errors(source.name):
            rows = SparseRows.held(_load([candidate], source)[0], source.name)
        return SparseTable(rows, opening.origin, opening.reading, f"{description}, a sparse matrix")
    _require_room(array.shape, opening)
    return matrix_table(_load([candidate], source)[0], opening, description)


def _vectors_table(vectors: _Vectors, opening: Opening) -> FileTable:
    names = list(vectors.members)
    members = list(vectors.members.values())
    _require_room((prod(members[0].array.shape), len(members)), opening)
    matrix = np.column_stack([values.ravel() for values in _load(members, opening.source)])
    place = f"MATLAB's variable {vectors.container}" if vectors.container else "a MATLAB workspace"
    return matrix_table(matrix, opening, f"the vectors {listed(names)} in {place}", names)


def _require_room(shape: tuple[int, ...], opening: Opening) -> None:
    file = opening.source.name
    require_allowed_width(shape[0 if opening.reading.transpose else 1], file)
    require_memory(16 * prod(shape), f"Reading {file}", "Save it as CSV, which is streamed.")


def _candidates(source: Source) -> dict[str, _Candidate | _Vectors]:
    with source.seekable() as stream, reading_errors(source.name):
        # MATLAB keeps the contents of its objects in a variable that has no name.
        named = {
            array.name: _Candidate(array, stored) for array, stored in variables(stream, source.name) if array.name
        }
    found = [one for name, variable in named.items() for one in _search(variable, name)]
    found += _vector_tables(named, "")
    return dict(zip(distinct([name for name, _ in found]), (candidate for _, candidate in found), strict=True))


def _search(candidate: _Candidate, name: str) -> list[tuple[str, _Candidate | _Vectors]]:
    """Return the candidates by their MATLAB names. A container counts if no member does, or for its vectors."""
    array = candidate.array
    if array.kind == "function":
        return []
    members = [_Candidate(one, candidate.stored, (*candidate.path, i)) for i, one in enumerate(array.members)]
    found = [one for i, member in enumerate(members) for one in _search(member, name + _subscript(array, i))]
    if array.fields and prod(array.shape) == 1:
        return found + _vector_tables(dict(zip(array.fields, members, strict=True)), name)
    has_vectors = bool(shared_lengths(_vector_length(member) for member in array.members))
    if has_vectors or (not found and _could_be_data(array)):
        found.append((name, candidate))
    return found


def _vector_tables(members: dict[str, _Candidate], container: str) -> list[tuple[str, _Candidate | _Vectors]]:
    lengths = {key: _vector_length(member.array) for key, member in members.items()}
    return [
        (name, _Vectors(container, {key: members[key] for key in members if lengths[key] == length}))
        for length, name in vector_table_names(container, lengths.values()).items()
    ]


def _vector_length(array: Array) -> int:
    """Return the length of a row or a column of real numbers, and 0 for any other array."""
    is_vector = array.kind == "numbers" and not array.is_complex and max(array.shape) == prod(array.shape)
    return prod(array.shape) if is_vector else 0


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
    return is_wide and prod(array.shape) >= FEWEST_ROWS and numbers >= 2 * FEWEST_ROWS


def _refuse_unread(array: Array, name: str, file: str) -> None:
    if array.kind == "opaque":
        remedy = "In MATLAB, save its numbers as a plain matrix"
        if array.class_name in ("table", "timetable"):
            remedy = f"In MATLAB, run write{array.class_name}({name}, 'table.csv')"
        raise unread_object(file, name, f"an object of the class {array.class_name}", remedy)
    if array.kind == "cell":
        raise unread_object(file, name, "a cell array", _cell_remedy(array, name))
    if array.fields and prod(array.shape) > 1:
        remedy = f"In MATLAB, run writetable(struct2table({name}), 'table.csv')"
        raise unread_object(file, name, "an array of structs", remedy)
    if array.is_complex:
        raise unread_object(file, name, "a complex matrix", f"In MATLAB, save real({name}) or abs({name})")
    if len(array.shape) > 2:
        remedy = f"In MATLAB, save one slice, or reshape({name}, {array.shape[0]}, [])"
        raise unread_object(file, name, f"an array of {len(array.shape)} dimensions", remedy)


def _cell_remedy(array: Array, name: str) -> str:
    if all(member.kind == "numbers" and prod(member.shape) == 1 for member in array.members):
        return f"In MATLAB, save cell2mat({name})"
    lengths = set(map(_vector_length, array.members))
    if len(lengths) == 1 and 0 not in lengths:  # cell2mat alone would join row vectors end to end
        columns = f"cell2mat(cellfun(@(v) double(v(:)), reshape({name}, 1, []), 'UniformOutput', false))"
        return f"In MATLAB, save {columns}, which has a column for each cell"
    return f"In MATLAB, run writecell({name}, 'table.csv')"


def _load(candidates: list[_Candidate], source: Source) -> list[Any]:
    """Load the arrays. SciPy is given only their variables, so that an unreadable one elsewhere does no harm."""
    loaded = {}
    with source.seekable() as stream, reading_errors(source.name), warnings.catch_warnings(action="ignore"):
        header = stream.read(HEADER_SIZE)
        for stored in {candidate.stored for candidate in candidates}:
            stream.seek(stored.start)
            contents = loadmat(io.BytesIO(header + stream.read(len(stored))), spmatrix=False)
            loaded[stored] = next(value for name, value in contents.items() if not name.startswith("__"))
        return [_member_at(candidate.path, loaded[candidate.stored]) for candidate in candidates]


def _member_at(path: tuple[int, ...], value: Any) -> Any:
    for position in path:
        elements = np.asarray(value).ravel(order="F")
        if elements.dtype.names:
            element, field = divmod(position, len(elements.dtype.names))
            value = elements[element][field]
        else:
            value = elements[position]
    return value
