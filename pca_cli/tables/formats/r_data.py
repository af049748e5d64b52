"""R's .rds and .RData files, through rdata's parser. A table is a data frame, a matrix or a set of vectors."""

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
from pca_cli.tables.formats.frames import frame_table, without_marked_labels
from pca_cli.tables.formats.limits import require_allowed_width, require_plausible_count
from pca_cli.tables.formats.r.candidates import Candidate, Vectors, candidates, is_package_matrix
from pca_cli.tables.formats.r.columns import columns_of, dimension_names, matrix_values, row_names
from pca_cli.tables.formats.r.values import RValue, UnknownVectorError
from pca_cli.tables.formats.workspace import matrix_table, unread_object
from pca_cli.tables.names import Sheets, distinct
from pca_cli.tables.table import FileTable
from pca_cli.wording import listed

GROWTH = 6  # bytes of memory needed to parse each byte of the file
_AS_CSV = "Save it as CSV or Parquet."


def sheet_names(source: Source) -> Sheets:
    return Sheets(list(_candidates(source)))


def open_table(opening: Opening) -> FileTable:
    tables = _candidates(opening.source)
    name = opening.only_table(list(tables))
    with reading_errors(opening.source.name):
        try:
            return _table(tables[name], name, opening)
        except UnknownVectorError as error:
            kind = f"a table with a vector of the class {error}"
            raise unread_object(opening.source.name, name, kind, "In R, save it again with version = 2") from None


def _table(table: Candidate, name: str, opening: Opening) -> FileTable:
    file = opening.source.name
    if isinstance(table, Vectors):
        place = f"R's object {table.container}" if table.container else "an R file"
        names = [key for key, _ in table.members]
        vectors = f"the vectors {listed(names)}" if all(names) else f"{len(names)} vectors"
        return _columns_table(table.members, None, opening, f"{vectors} in {place}")
    description = f"R's object {name}" if name else "an R object"
    if is_package_matrix(table):
        return _package_matrix_table(table, name, opening, description)
    if table.type == "VEC":
        return _columns_table(table.members, table, opening, description)
    if len(table.shape) > 2:
        kind = f"an array of {len(table.shape)} dimensions"
        raise unread_object(file, name, kind, "In R, save one slice, or reshape it with matrix(x, nrow(x))")
    if table.type in ("CPLX", "RAW"):
        kind = "a complex matrix" if table.type == "CPLX" else "a matrix of raw bytes"
        raise unread_object(file, name, kind, "In R, save it as a matrix of real numbers")
    _require_room(table.shape[0], table.shape[1], opening)
    return _dense_table(matrix_values(table), dimension_names(table), opening, description)


def _candidates(source: Source) -> dict[str, Candidate]:
    optional_library("rdata", "Reading R's files", "stats")
    from pca_cli.tables.formats.r.parsing import parse

    with source.seekable() as stream, reading_errors(source.name), warnings.catch_warnings(action="ignore"):
        require_memory(GROWTH * stream.seek(0, 2), f"Reading {source.name}", _AS_CSV)
        stream.seek(0)
        try:
            parsed = parse(stream.read())
            declared = parsed.extra.encoding if source.is_utf8 else None
            return candidates(RValue(parsed.object, declared or source.encoding))
        except RecursionError:
            raise PcaError(
                f"{source.name} has objects nested too deeply to read. In R, save the table alone with saveRDS."
            ) from None


def _require_room(rows: int, columns: int, opening: Opening) -> None:
    source = opening.source
    require_allowed_width(rows if opening.reading.transpose else columns, source.name)
    require_plausible_count(rows * columns, "values", source)
    require_memory(16 * rows * columns, f"Reading {source.name}", _AS_CSV)


def _declared_shape(members: Sequence[tuple[str, RValue]]) -> tuple[int, int]:
    """Return the rows and columns that the members of a data frame would fill, without expanding them."""
    shapes = [
        _declared_shape(member.members) if "data.frame" in member.classes else (member.shape[0], prod(member.shape[1:]))
        for _, member in members
    ]
    return max((rows for rows, _ in shapes), default=0), sum(columns for _, columns in shapes)


def _columns_table(
    members: Sequence[tuple[str, RValue]], data_frame: RValue | None, opening: Opening, description: str
) -> FileTable:
    if not members:
        raise PcaError(f"{opening.source.name} has no columns.")
    _require_room(*_declared_shape(members), opening)
    columns = list(columns_of(members))
    names = distinct([column.name.strip() for column in columns])
    frame = pd.DataFrame({name: column.values for name, column in zip(names, columns, strict=True)})
    index = row_names(data_frame) if data_frame else None
    if index is not None:
        frame.index = pd.Index(index)
    declared = {name: column.declared for name, column in zip(names, columns, strict=True)}
    for name, one in declared.items():
        if one.value_labels:
            frame[name] = without_marked_labels(frame[name], one.value_labels, opening.reading.na)
    return frame_table(frame, opening.origin, opening.reading, description, declared)


def _dense_table(values: Any, names: Sequence[list[str]], opening: Opening, description: str) -> FileTable:
    rows, columns = names
    if not rows and not columns and values.dtype != object:
        return matrix_table(values, opening, description)
    columns = columns or [f"x{j + 1}" for j in range(values.shape[1])]
    frame = pd.DataFrame(values, index=rows or None, columns=columns)
    return frame_table(frame, opening.origin, opening.reading, description)


def _package_matrix_table(table: RValue, name: str, opening: Opening, description: str) -> FileTable:
    from pca_cli.tables.formats.r import sparse_matrices
    from pca_cli.tables.formats.sparse import Annotation, SparseRows, SparseTable

    file = opening.source.name
    if not sparse_matrices.is_read(table):
        raise unread_object(file, name, f"a {table.classes[0]}", "In R, convert it with as.matrix, and save that")
    rows, columns = map(int, table.attributes["Dim"].numbers)
    require_plausible_count(max(rows, columns), "rows" if rows > columns else "columns", opening.source)
    matrix = sparse_matrices.as_scipy(table, (rows, columns), file)
    names = dimension_names(table)
    if isinstance(matrix, np.ndarray):
        return _dense_table(matrix, names, opening, description)
    of_rows, of_columns = ({"": Annotation.of_texts(texts)} if texts else None for texts in names)
    held = SparseRows.held(matrix, file)
    return SparseTable(held, opening.origin, opening.reading, f"{description}, a sparse matrix", of_rows, of_columns)
