"""The reader for R's .rds and .RData files, which uses rdata's parser.

A table is a data frame, a matrix or a set of vectors of the same length.
"""

import warnings
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pca_cli.errors import PcaError
from pca_cli.running.libraries import optional_library
from pca_cli.running.machine import require_memory
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.frames import frame_table, mask_missing_labels
from pca_cli.tables.formats.limits import require_allowed_width, require_plausible_count
from pca_cli.tables.formats.r.candidates import Candidate, Vectors, find_candidates, is_package_matrix
from pca_cli.tables.formats.r.columns import dimension_names, expand_columns, matrix_values, row_names
from pca_cli.tables.formats.r.values import RValue, UnknownVectorError
from pca_cli.tables.formats.workspace import matrix_table, unsupported_object_error
from pca_cli.tables.names import Sheets, distinct
from pca_cli.tables.table import FileTable
from pca_cli.wording import listed

_MEMORY_PER_FILE_BYTE = 6  # bytes of memory needed to parse each byte of the file
_MEMORY_PER_VALUE = 16  # bytes, which is room for two float64 copies
_MEMORY_REMEDY = "Save it as CSV or Parquet."


def sheet_names(source: Source) -> Sheets:
    return Sheets(list(_read_candidates(source)))


def open_table(opening: Opening) -> FileTable:
    tables = _read_candidates(opening.source)
    name = opening.choose_table(list(tables))
    with reading_errors(opening.source.name):
        try:
            return _candidate_table(tables[name], name, opening)
        except UnknownVectorError as error:
            kind = f"a table with a vector of the class {error}"
            raise unsupported_object_error(
                opening.source.name, name, kind, "In R, save it again with version = 2"
            ) from None


def _candidate_table(candidate: Candidate, name: str, opening: Opening) -> FileTable:
    """Convert a candidate to a table. Raise if it is a kind of object that pca cannot read."""
    file = opening.source.name
    if isinstance(candidate, Vectors):
        container = f"R's object {candidate.container}" if candidate.container else "an R file"
        names = [key for key, _ in candidate.members]
        vectors = f"the vectors {listed(names)}" if all(names) else f"{len(names)} vectors"
        return _columns_table(candidate.members, None, opening, f"{vectors} in {container}")
    description = f"R's object {name}" if name else "an R object"
    if is_package_matrix(candidate):
        return _package_matrix_table(candidate, name, opening, description)
    if candidate.type == "VEC":
        return _columns_table(candidate.members, candidate, opening, description)
    if len(candidate.shape) > 2:
        kind = f"an array of {len(candidate.shape)} dimensions"
        raise unsupported_object_error(file, name, kind, "In R, save one slice, or reshape it with matrix(x, nrow(x))")
    if candidate.type in ("CPLX", "RAW"):
        kind = "a complex matrix" if candidate.type == "CPLX" else "a matrix of raw bytes"
        raise unsupported_object_error(file, name, kind, "In R, save it as a matrix of real numbers")
    _require_size_fits(candidate.shape[0], candidate.shape[1], opening)
    return _dense_table(matrix_values(candidate), dimension_names(candidate), opening, description)


def _read_candidates(source: Source) -> dict[str, Candidate]:
    """Parse the file, and return every object that could be the data, by its R name."""
    optional_library("rdata", "Reading R's files", "stats")
    from pca_cli.tables.formats.r.parsing import parse

    with source.seekable() as stream, reading_errors(source.name), warnings.catch_warnings(action="ignore"):
        require_memory(_MEMORY_PER_FILE_BYTE * stream.seek(0, 2), f"Reading {source.name}", _MEMORY_REMEDY)
        stream.seek(0)
        try:
            parsed = parse(stream.read())
            declared_encoding = parsed.extra.encoding if source.is_utf8 else None
            return find_candidates(RValue(parsed.object, declared_encoding or source.encoding))
        except RecursionError:
            raise PcaError(
                f"{source.name} has objects nested too deeply to read. In R, save the table alone with saveRDS."
            ) from None


def _require_size_fits(rows: int, columns: int, opening: Opening) -> None:
    source = opening.source
    require_allowed_width(rows if opening.reading.transpose else columns, source.name)
    require_plausible_count(rows * columns, "values", source)
    require_memory(_MEMORY_PER_VALUE * rows * columns, f"Reading {source.name}", _MEMORY_REMEDY)


def _declared_shape(members: Sequence[tuple[str, RValue]]) -> tuple[int, int]:
    """Return the numbers of rows and columns that a data frame's members would fill, without expanding them."""
    shapes = [
        _declared_shape(member.members) if "data.frame" in member.classes else (member.shape[0], prod(member.shape[1:]))
        for _, member in members
    ]
    return max((rows for rows, _ in shapes), default=0), sum(columns for _, columns in shapes)


def _columns_table(
    members: Sequence[tuple[str, RValue]], data_frame: RValue | None, opening: Opening, description: str
) -> FileTable:
    """Build a table from named columns. `data_frame`, if there is one, supplies the row names."""
    if not members:
        raise PcaError(f"{opening.source.name} has no columns.")
    _require_size_fits(*_declared_shape(members), opening)
    columns = list(expand_columns(members))
    names = distinct([column.name.strip() for column in columns])
    frame = pd.DataFrame({name: column.values for name, column in zip(names, columns, strict=True)})
    index = row_names(data_frame) if data_frame else None
    if index is not None:
        frame.index = pd.Index(index)
    declared = {name: column.declared for name, column in zip(names, columns, strict=True)}
    for name, declaration in declared.items():
        if declaration.value_labels:
            frame[name] = mask_missing_labels(frame[name], declaration.value_labels, opening.reading.na)
    return frame_table(frame, opening.origin, opening.reading, description, declared)


def _dense_table(values: Any, names: Sequence[list[str]], opening: Opening, description: str) -> FileTable:
    """Build a table from a dense matrix. `names` holds its row names and its column names."""
    row_labels, column_labels = names
    if not row_labels and not column_labels and values.dtype != object:
        return matrix_table(values, opening, description)
    column_labels = column_labels or [f"x{j + 1}" for j in range(values.shape[1])]
    frame = pd.DataFrame(values, index=row_labels or None, columns=column_labels)
    return frame_table(frame, opening.origin, opening.reading, description)


def _package_matrix_table(table: RValue, name: str, opening: Opening, description: str) -> FileTable:
    """Build a table from a matrix of R's Matrix package, which may be sparse or dense."""
    from pca_cli.tables.formats.r import sparse_matrices
    from pca_cli.tables.formats.sparse import Annotation, SparseRows, SparseTable

    file = opening.source.name
    if not sparse_matrices.is_supported(table):
        raise unsupported_object_error(
            file, name, f"a {table.classes[0]}", "In R, convert it with as.matrix, and save that"
        )
    rows, columns = map(int, table.attributes["Dim"].numbers)
    require_plausible_count(max(rows, columns), "rows" if rows > columns else "columns", opening.source)
    matrix = sparse_matrices.as_scipy(table, (rows, columns), file)
    names = dimension_names(table)
    if isinstance(matrix, np.ndarray):
        return _dense_table(matrix, names, opening, description)
    row_annotations, column_annotations = ({"": Annotation.of_texts(texts)} if texts else None for texts in names)
    sparse_rows = SparseRows.from_matrix(matrix, file)
    return SparseTable(
        sparse_rows,
        opening.origin,
        opening.reading,
        f"{description}, a sparse matrix",
        row_annotations,
        column_annotations,
    )
