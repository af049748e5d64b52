"""The reader for MATLAB's .mat files up to version 7, which uses SciPy.

A table is a matrix or a set of vectors of the same length. It may be nested at any depth in structs and cell arrays.
"""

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
from pca_cli.tables.formats.matlab_contents import HEADER_SIZE, Array, list_variables
from pca_cli.tables.formats.sparse import SparseRows, SparseTable
from pca_cli.tables.formats.workspace import (
    MIN_ROWS,
    matrix_table,
    shared_lengths,
    unsupported_object_error,
    vector_table_names,
)
from pca_cli.tables.names import Sheets, distinct
from pca_cli.tables.table import FileTable
from pca_cli.wording import listed

_MEMORY_PER_VALUE = 16  # bytes, which is room for two float64 copies
# Objects of these classes hold labels or times, so they are never the data.
_LABEL_CLASSES = ("string", "categorical", "datetime", "duration", "calendarDuration")


class _Candidate(NamedTuple):
    """An array that could be the data."""

    array: Array
    byte_range: range  # the position in the file of the top-level variable that contains the array
    path: tuple[int, ...] = ()  # the member to take at each level, from that variable down to the array


class _Vectors(NamedTuple):
    """Vectors of the same length in a struct or in the workspace, which could be the columns of a table."""

    container: str
    members: dict[str, _Candidate]


def sheet_names(source: Source) -> Sheets:
    return Sheets(list(_find_candidates(source)))


def open_table(opening: Opening) -> FileTable:
    source = opening.source
    candidates = _find_candidates(source)
    name = opening.choose_table(list(candidates))
    candidate = candidates[name]
    if isinstance(candidate, _Vectors):
        return _vectors_table(candidate, opening)
    array = candidate.array
    description = f"MATLAB's variable {name}"
    _refuse_unsupported(array, name, source.name)
    if array.kind == "sparse":
        require_plausible_count(array.shape[0], "rows", source)
        with reading_errors(source.name):
            rows = SparseRows.from_matrix(_load([candidate], source)[0], source.name)
        return SparseTable(rows, opening.origin, opening.reading, f"{description}, a sparse matrix")
    _require_size_fits(array.shape, opening)
    return matrix_table(_load([candidate], source)[0], opening, description)


def _vectors_table(vectors: _Vectors, opening: Opening) -> FileTable:
    names = list(vectors.members)
    members = list(vectors.members.values())
    _require_size_fits((prod(members[0].array.shape), len(members)), opening)
    matrix = np.column_stack([values.ravel() for values in _load(members, opening.source)])
    container = f"MATLAB's variable {vectors.container}" if vectors.container else "a MATLAB workspace"
    return matrix_table(matrix, opening, f"the vectors {listed(names)} in {container}", names)


def _require_size_fits(shape: tuple[int, ...], opening: Opening) -> None:
    file = opening.source.name
    require_allowed_width(shape[0 if opening.reading.transpose else 1], file)
    require_memory(_MEMORY_PER_VALUE * prod(shape), f"Reading {file}", "Save it as CSV, which is streamed.")


def _find_candidates(source: Source) -> dict[str, _Candidate | _Vectors]:
    """Return every array or set of vectors that could be the data, by its MATLAB name."""
    with source.seekable() as stream, reading_errors(source.name):
        # MATLAB keeps the contents of its objects in a variable that has no name.
        named = {
            array.name: _Candidate(array, byte_range)
            for array, byte_range in list_variables(stream, source.name)
            if array.name
        }
    found = [pair for name, variable in named.items() for pair in _search(variable, name)]
    found += _vector_tables(named, "")
    return dict(zip(distinct([name for name, _ in found]), (candidate for _, candidate in found), strict=True))


def _search(candidate: _Candidate, name: str) -> list[tuple[str, _Candidate | _Vectors]]:
    """Return the candidates in an array, at any depth, with their MATLAB names.

    A cell array or an array of structs is itself a candidate if it holds vectors of the same length, or if it could be
    the data and none of its members could.
    """
    array = candidate.array
    if array.kind == "function":
        return []
    members = [_Candidate(member, candidate.byte_range, (*candidate.path, i)) for i, member in enumerate(array.members)]
    found = [pair for i, member in enumerate(members) for pair in _search(member, name + _subscript(array, i))]
    if array.fields and prod(array.shape) == 1:
        return found + _vector_tables(dict(zip(array.fields, members, strict=True)), name)
    has_vectors = bool(shared_lengths(_vector_length(member) for member in array.members))
    if has_vectors or (not found and _could_be_data(array)):
        found.append((name, candidate))
    return found


def _vector_tables(members: dict[str, _Candidate], container: str) -> list[tuple[str, _Candidate | _Vectors]]:
    """Group the vectors among `members` by length, and return each group with its name."""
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
    """Return the MATLAB subscript that selects a member, such as {2}, .x or (2).x."""
    if array.kind == "cell":
        return f"{{{position + 1}}}"
    element, field = divmod(position, len(array.fields))
    index = f"({element + 1})" if prod(array.shape) > 1 else ""
    return f"{index}.{array.fields[field]}"


def _could_be_data(array: Array) -> bool:
    """Return True if the array could be the data.

    This includes data that pca cannot read, so that such data is refused by name instead of being skipped silently.
    """
    if array.kind == "opaque":
        return array.class_name not in _LABEL_CLASSES
    if array.kind in ("numbers", "sparse"):
        return min(array.shape) > 0 and sum(length > 1 for length in array.shape) > 1
    # A cell or struct array holds records if it has enough numbers for the smallest table, of two columns.
    n_numeric = sum(member.kind == "numbers" and prod(member.shape) > 0 for member in array.members)
    is_wide = len(array.fields) > 1 or min(array.shape) > 1
    return is_wide and prod(array.shape) >= MIN_ROWS and n_numeric >= 2 * MIN_ROWS


def _refuse_unsupported(array: Array, name: str, file: str) -> None:
    """Raise if pca cannot read this kind of array, and say how to convert it in MATLAB."""
    if array.kind == "opaque":
        remedy = "In MATLAB, save its numbers as a plain matrix"
        if array.class_name in ("table", "timetable"):
            remedy = f"In MATLAB, run write{array.class_name}({name}, 'table.csv')"
        raise unsupported_object_error(file, name, f"an object of the class {array.class_name}", remedy)
    if array.kind == "cell":
        raise unsupported_object_error(file, name, "a cell array", _cell_remedy(array, name))
    if array.fields:  # a single struct is never a candidate; only its members are
        remedy = f"In MATLAB, run writetable(struct2table({name}), 'table.csv')"
        raise unsupported_object_error(file, name, "an array of structs", remedy)
    if array.is_complex:
        raise unsupported_object_error(file, name, "a complex matrix", f"In MATLAB, save real({name}) or abs({name})")
    if len(array.shape) > 2:
        remedy = f"In MATLAB, save one slice, or reshape({name}, {array.shape[0]}, [])"
        raise unsupported_object_error(file, name, f"an array of {len(array.shape)} dimensions", remedy)


def _cell_remedy(array: Array, name: str) -> str:
    """Return advice on converting a cell array in MATLAB, to suit what its cells hold."""
    if all(member.kind == "numbers" and prod(member.shape) == 1 for member in array.members):
        return f"In MATLAB, save cell2mat({name})"
    lengths = set(map(_vector_length, array.members))
    if len(lengths) == 1 and 0 not in lengths:  # cell2mat alone would join row vectors end to end
        columns = f"cell2mat(cellfun(@(v) double(v(:)), reshape({name}, 1, []), 'UniformOutput', false))"
        return f"In MATLAB, save {columns}, which has a column for each cell"
    return f"In MATLAB, run writecell({name}, 'table.csv')"


def _load(candidates: list[_Candidate], source: Source) -> list[Any]:
    """Load the candidates' arrays. SciPy sees only the variables that hold them, since it may fail on another."""
    loaded = {}
    with source.seekable() as stream, reading_errors(source.name), warnings.catch_warnings(action="ignore"):
        header = stream.read(HEADER_SIZE)
        for byte_range in {candidate.byte_range for candidate in candidates}:
            stream.seek(byte_range.start)
            contents = loadmat(io.BytesIO(header + stream.read(len(byte_range))), spmatrix=False)
            loaded[byte_range] = next(value for name, value in contents.items() if not name.startswith("__"))
        return [_member_at(candidate.path, loaded[candidate.byte_range]) for candidate in candidates]


def _member_at(path: tuple[int, ...], value: Any) -> Any:
    """Follow a candidate's `path` down from a variable that SciPy has loaded."""
    for position in path:
        elements = np.asarray(value).ravel(order="F")
        if elements.dtype.names:
            element, field = divmod(position, len(elements.dtype.names))
            value = elements[element][field]
        else:
            value = elements[position]
    return value
