"""Detection of a file's format from its first bytes.

Each format is a module with `open_table`, and with `sheet_names` if a file can hold several tables. A module is
imported only when it is needed, since most runs are short and imports would slow them.
"""

import re
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from pca_cli.streams.sources import Source
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.unsupported import refuse_unsupported_format
from pca_cli.tables.names import choose_sheets
from pca_cli.tables.table import FileTable

# Each module's name, and a pattern for the first bytes of its files. Any other file is read as delimited text.
FORMATS = {
    "parquet": rb"PAR1[\x00-\x08\x0b\x0c\x0e-\x1f]",  # a CSV file may well start with a column called PAR1
    "npy": rb"\x93NUMPY",
    "archive": rb"PK\x03\x04|PK\x05\x06",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "spss_stata_sas": (
        rb"\$FL[23]@|<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00|\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB"
    ),
    "r_data": rb"RD[XA][23]\n|X\n\x00\x00\x00[\x02\x03]|A\n[23]\n\d{6}\n\d{6}\n",
    "sparse_files": rb"%%MatrixMarket",
    "hdf5": rb"\x89HDF\r\n",
    "matlab": rb"MATLAB 5\.0 MAT-file",
}


def open_file(opening: Opening) -> FileTable:
    """Open a file with the reader for its format."""
    table: FileTable = detect_format(opening.source).open_table(opening)
    return table


def sheets_for(source: Source, wanted: Sequence[str]) -> list[str]:
    """Return the tables that --sheet selects in a file, or an empty list if its format holds only one table."""
    module = detect_format(source)
    return choose_sheets(wanted, module.sheet_names(source), source.name) if hasattr(module, "sheet_names") else []


def detect_format(source: Source) -> ModuleType:
    """Return the module that reads this file. Raise if the format is recognised but not supported."""
    start = source.start
    for module, signature in FORMATS.items():
        if re.match(signature, start):
            return import_module(f"{__package__}.{module}")
    refuse_unsupported_format(start, source.name)
    return import_module(f"{__package__}.csv.file")
