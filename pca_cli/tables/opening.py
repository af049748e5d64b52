"""From what the user named to a table: the one place that tells the formats apart, which it does by content.

The less usual kinds of table are imported where they are needed, since most runs are short.
"""

import os
import re
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.settings import Conventions, Reading, require
from pca_cli.streams.sources import STANDARD_STREAM, Source, reading_errors
from pca_cli.tables.blocks import Origin
from pca_cli.tables.formats.csv.file import CsvFile
from pca_cli.tables.formats.csv.layout import read_head
from pca_cli.tables.formats.memory import in_memory
from pca_cli.tables.names import Names, choose
from pca_cli.tables.table import Table, TableFile
from pca_cli.values import Value, replace
from pca_cli.wording import listed

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_NPY = b"\x93NUMPY"
_PARQUET = re.compile(rb"PAR1[\x00-\x08\x0b\x0c\x0e-\x1f]")  # a CSV file may well start with a column called PAR1
_NO_TABLE = re.compile(
    r"(.*/)?(__MACOSX/.*|\..*|index|(readme|licen[cs]e|citation).*|.*\.(md|pdf|names|html?|docx?|png|jpe?g|json|xml|r|py))|.*/",
    re.IGNORECASE,
)


class Expected(Value):
    """What is known of a file before it is opened, from a model or from the first file."""

    names: Sequence[str] = ()
    conventions: Conventions = Conventions()
    exclude: Sequence[str] = ()  # columns of the file that are not to become rows when it is transposed
    allows_others: bool = False  # whether the files may differ in the columns that are not analysed


def open_table(data: Sequence[Any], reading: Reading, expected: Expected) -> Table:
    """`data` is paths, or one DataFrame or array."""
    require(len(data), "Name a data file, or give - to read standard input.")
    paths = [os.fspath(one) for one in data if isinstance(one, str | os.PathLike)]
    require(len(paths) == len(data) or len(data) == 1, "Give paths, or one DataFrame or array.")
    require(paths.count(STANDARD_STREAM) <= 1, "Standard input can be read only once. Give - once.")
    sources = [Source(path, reading.encoding) for path in paths]

    def opened(number: int, expected: Expected, reading: Reading = reading) -> TableFile:
        file = open_file(sources[number], number, reading, expected) if paths else in_memory(data[0], reading)
        if reading.transpose:
            from pca_cli.tables.reshaping.transposing import transposed

            return transposed(file, reading, expected.exclude, expected.names)
        could_turn = expected.conventions.transpose and not reading.scheduler
        if could_turn and None in Names(file.names).find_all(expected.names):
            return opened(number, expected, replace(reading, transpose=True))
        _require_same_width(file, expected.conventions.nameless_width)
        return file

    first = opened(0, expected)
    if reading.sheet and len(paths) <= 1:
        require(first.has_sheets, f"--sheet is for workbooks and zip files, and {first.origin.name} is neither.")
    if reading.names:
        require(first.is_transposed, "--names takes the variables' names from a column, so it needs --transpose.")
    later = replace(expected, names=expected.names or first.names)

    def opened_later(number: int) -> TableFile:
        return first.twin(sources[number], number) or opened(number, later)

    return Table(first, reading, sources, opened_later, expected.allows_others)


def open_file(source: Source, number: int, reading: Reading, expected: Expected, text_only: bool = False) -> TableFile:
    """With `text_only`, the file need hold no numbers."""
    origin = Origin(source.name, number)
    known = () if reading.transpose else expected.names
    start = source.start
    file: TableFile
    if _PARQUET.match(start):
        from pca_cli.tables.formats.parquet import ParquetFile

        return ParquetFile(source, origin, reading)
    if start.startswith(_NPY):
        return in_memory(_array(source), reading, origin)
    if not start.startswith((*_ZIP, _OLD_WORKBOOK)):
        head = read_head(source, origin, reading, known, expected.conventions.decimal_comma, text_only)
        return CsvFile(source, origin, head)
    if start.startswith(_ZIP) and (member := _table_in_zip(source, reading.sheet)):
        inner, has_chosen = member
        file = open_file(inner, number, replace(reading, sheet=None) if has_chosen else reading, expected, text_only)
    else:
        from pca_cli.tables.formats.workbook import open_sheet

        file = open_sheet(source, origin, reading, known, text_only)
    file.has_sheets = True
    return file


def _array(source: Source) -> Any:
    """Never unpickled: an array of objects is refused."""
    with source.seekable() as stream, reading_errors(source.name):
        array = np.load(source.path, mmap_mode="r") if source.is_plain_file else np.load(stream)
    if array.dtype.names and array.ndim == 1:
        import pandas as pd

        return pd.DataFrame(array)
    return array


def _table_in_zip(source: Source, wanted: str | None) -> tuple[Source, bool] | None:
    """The member, and whether `wanted` chose it. None if the archive is a workbook."""
    with source.seekable() as stream, reading_errors(source.name):
        sizes = {one.filename: one.file_size for one in zipfile.ZipFile(stream).infolist()}
    if not sizes.keys().isdisjoint(["xl/workbook.xml", "xl/workbook.bin", "content.xml"]):
        return None
    tables = [name for name in sizes if not _NO_TABLE.fullmatch(name)]
    if not tables or (len(tables) > 1 and wanted is None):
        raise PcaError(
            f"{source.name} holds {'several tables' if tables else 'no table'}: {listed(tables or sizes, 20)}. "
            + ("Choose one with --sheet." if tables else "Give a CSV file, a workbook, Parquet or npy.")
        )
    name = choose(wanted, tables, source.name, "file") if wanted and len(tables) > 1 else tables[0]
    require_memory(sizes[name], f"Unpacking {source.name}", "Stream it instead: unzip -p FILE | pca fit -")
    return source.member(name, sizes[name]), len(tables) > 1


def _require_same_width(file: TableFile, width: int | None) -> None:
    if not file.has_header and width not in (None, len(file.names)):
        raise PcaError(
            f"{file.origin.name} has {len(file.names):,} columns and no header, where the model's table had {width:,}. "
            "Only their places tell such columns apart, so give the same ones."
        )
