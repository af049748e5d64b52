"""The data files of SPSS, Stata and SAS, through pyreadstat. Values that they declare missing are missing."""

import warnings
from collections.abc import Callable
from typing import Any

from pca_cli.running.libraries import optional_library
from pca_cli.running.machine import require_memory
from pca_cli.streams.sources import reading_errors
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.frames import frame_table
from pca_cli.tables.schema import Declared
from pca_cli.tables.table import FileTable

CELL_BYTES = 40  # the memory that a cell takes on its way in


def open_table(opening: Opening) -> FileTable:
    source = opening.source
    package, read = _reader(source.start)
    encoding = {} if source.is_utf8 else {"encoding": opening.reading.encoding}
    with source.seekable() as stream, reading_errors(source.name), warnings.catch_warnings(action="ignore"):
        _, about = read(stream, metadataonly=True, **encoding)
        cells = (about.number_rows or 0) * about.number_columns or stream.seek(0, 2) // 8
        require_memory(CELL_BYTES * cells, f"Reading {source.name}", "Save it as CSV or Parquet, which are streamed.")
        stream.seek(0)
        frame, about = read(stream, **encoding)
    declared = {name: _declared(name, about) for name in frame.columns}
    return frame_table(frame, opening.origin, opening.reading, package, declared)


def _reader(start: bytes) -> tuple[str, Callable[..., Any]]:
    pyreadstat = optional_library("pyreadstat", "Reading SPSS, Stata and SAS files", "stats")
    if start.startswith(b"$FL"):
        return "SPSS", pyreadstat.read_sav
    if start.startswith(b"HEADER"):
        return "SAS transport", pyreadstat.read_xport
    if start.startswith(b"\0"):
        return "SAS", pyreadstat.read_sas7bdat
    return "Stata", pyreadstat.read_dta


def _declared(name: str, about: Any) -> Declared:
    labels = about.variable_value_labels.get(name, {})
    return Declared(
        type="text" if about.readstat_variable_types[name] == "string" else None,
        label=about.column_names_to_labels.get(name) or "",
        value_labels={as_text(value): str(label) for value, label in labels.items()},
    )
