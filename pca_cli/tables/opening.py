"""From what the user named to a table: the one place that knows the formats."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pca_cli.errors import PcaError
from pca_cli.files.sources import STANDARD_STREAM, Source
from pca_cli.settings import Conventions, Reading, require
from pca_cli.tables.blocks import Origin
from pca_cli.tables.csv.file import CsvFile
from pca_cli.tables.memory import in_memory
from pca_cli.tables.names import Names
from pca_cli.tables.table import Table, TableFile
from pca_cli.tables.transposing import transposed


@dataclass(frozen=True)
class Expected:
    """What is known of a file before it is opened, from a model or from the first file."""

    names: Sequence[str] = ()
    conventions: Conventions = Conventions()  # noqa: RUF009 (it is frozen)
    exclude: Sequence[str] = ()  # columns of the file that are not to become rows when it is transposed


def open_table(data: Sequence[Any], reading: Reading, expected: Expected) -> Table:
    """`data` is paths, or one DataFrame or array."""
    require(len(data), "Name a data file, or give - to read standard input.")
    paths = [os.fspath(one) for one in data if isinstance(one, str | os.PathLike)]
    require(len(paths) == len(data) or len(data) == 1, "Give paths, or one DataFrame or array.")
    require(paths.count(STANDARD_STREAM) <= 1, "Standard input can be read only once. Give - once.")
    sources = [Source(path, reading.encoding) for path in paths]

    def opened(number: int, expected: Expected, reading: Reading = reading) -> TableFile:
        file = open_file(sources[number], number, reading, expected) if paths else in_memory(data[0], reading)
        if (
            not file.has_header
            and not reading.transpose
            and (width := expected.conventions.nameless_width) not in (None, len(file.names))
        ):
            raise PcaError(
                f"{file.origin.name} has {len(file.names):,} columns and no header, where the model's table "
                f"had {width:,}. Only their places tell such columns apart, so give the same ones."
            )
        if reading.transpose:
            return transposed(file, reading, expected.exclude, expected.names)
        if (
            expected.conventions.transpose
            and not reading.scheduler
            and None in Names(file.names).find_all(expected.names)
        ):
            return opened(number, expected, replace(reading, transpose=True))
        return file

    first = opened(0, expected)
    return Table(first, reading, sources, lambda number: opened(number, replace(expected, names=first.names)))


def open_file(source: Source, number: int, reading: Reading, expected: Expected, text_only: bool = False) -> TableFile:
    """With `text_only`, the file need hold no numbers."""
    known = () if reading.transpose else expected.names
    return CsvFile(source, Origin(source.name, number), reading, known, expected.conventions.decimal_comma, text_only)
