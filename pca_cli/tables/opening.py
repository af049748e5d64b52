"""Opening the files that the user named, or data in memory, as one table."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pca_cli.errors import PcaError
from pca_cli.settings.checks import require
from pca_cli.settings.reading import ReadSettings
from pca_cli.streams.sources import STANDARD_STREAM, Source
from pca_cli.tables.blocks import Origin
from pca_cli.tables.formats.folders import parquet_parts
from pca_cli.tables.formats.format import Expected, Opening
from pca_cli.tables.formats.registry import open_file, sheets_for
from pca_cli.tables.formats.ten_x import find_ten_x_matrix
from pca_cli.tables.stack import FileWarnings, Member, Stack
from pca_cli.tables.table import FileTable
from pca_cli.values import replace
from pca_cli.wording import option


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def open_table(data: Sequence[Any], reading: ReadSettings, expected: Expected) -> Stack:
    """Open `data` as one table. `data` holds either paths or a single table in memory."""
    require(len(data), "Name a data file, or give - to read standard input.")
    if len(data) == 1 and isinstance(data[0], list | tuple) and len(data[0]) and all(map(is_path, data[0])):
        data = data[0]
    paths = [os.fspath(item) for item in data if is_path(item)]
    require(len(paths) == len(data) or len(data) == 1, "Give paths, or one DataFrame, array or AnnData.")
    require(paths.count(STANDARD_STREAM) <= 1, "Standard input can be read only once. Give - once.")
    if not paths:
        from pca_cli.tables.formats.python_data import snapshot

        data = [snapshot(data[0], expected.names, reading.sheet)]
    members = [member for path in paths for member in _list_members(path, reading)] or [Member(None)]
    has_sheets = any(member.sheet is not None for member in members)
    require(
        has_sheets or not reading.sheet or not paths,
        f"{option('sheet')} chooses among tables, and {members[0].label} holds only one.",
    )

    def open_member(number: int, expected: Expected, reading: ReadSettings) -> FileTable:
        source = members[number].source
        file: FileTable
        if source is None:
            from pca_cli.tables.formats.python_data import python_table

            file = python_table(data[0], reading, expected)
        else:
            file = open_file(Opening(source, Origin(source.name, number), reading, expected, members[number].sheet))
        if reading.transpose and not file.schema.is_sparse:  # a sparse file's reader does its own transposing
            from pca_cli.tables.reshaping.transposing import read_transposed

            return read_transposed(file, reading, expected)
        may_need_transposing = expected.conventions.transpose and not reading.scheduler and not reading.transpose
        if may_need_transposing and None in file.schema.finder.find_all(expected.names):
            return open_member(number, expected, replace(reading, transpose=True))
        _require_same_width(file, expected.conventions.nameless_width)
        return file

    warnings = FileWarnings()
    with warnings.watch(members[0]):
        first = open_member(0, expected, reading)
    has_commas = expected.conventions.decimal_comma or first.outline.numbers.decimal == ","
    conventions = replace(expected.conventions, decimal_comma=has_commas)
    expected_later = replace(expected, names=expected.names or first.names, conventions=conventions)

    def open_later(number: int) -> FileTable:
        source = members[number].source
        same_layout_table = (
            source and members[number].sheet is None and first.same_layout_table(source, Origin(source.name, number))
        )
        return same_layout_table or open_member(number, expected_later, reading)

    return Stack(data, first, members, open_later, expected.allows_others, warnings)


def _list_members(path: str, reading: ReadSettings) -> Iterator[Member]:
    """Yield the files or sheets that one path stands for. A folder holds a 10x matrix or Parquet files."""
    if os.path.isdir(path):
        path = str(find_ten_x_matrix(Path(path)) or path)
    if os.path.isdir(path):
        for part, partition in parquet_parts(path):
            yield Member(Source(part, reading.encoding), partition=partition)
        return
    source = Source(path, reading.encoding)
    sheets = sheets_for(source, reading.sheet) if reading.sheet else []
    yield from [Member(source, sheet) for sheet in sheets] or [Member(source)]


def _require_same_width(file: FileTable, width: int | None) -> None:
    """Raise an error if a file without a header has a different number of columns from the model's table."""
    if not file.schema.has_header and width not in (None, len(file.names)):
        raise PcaError(
            f"{file.name} has {len(file.names):,} columns and no header, where the model's table had {width:,}. "
            "Columns without names are matched by position, so give the same columns in the same order."
        )
