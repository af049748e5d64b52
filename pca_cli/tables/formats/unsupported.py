"""Formats that pca recognises but does not read. Each is refused by name, with advice on converting it."""

import re

from pca_cli.errors import PcaError
from pca_cli.wording import is_command

_MODEL = rb'\s*\{\s*"format"\s*:\s*"pca-cli/model"'
_AS_CSV = "Save its table as CSV"
# MATLAB 4 has no signature. A variable starts with five integers, in either byte order, and then its name.
# The integers give its type, its rows, its columns, whether it is complex, and the length of the name.
_MATLAB_4 = (
    rb"(?s)([\x00-\x34]\x00{3}.{8}[\x00\x01]\x00{3}[\x02-\x40]\x00{3}"
    rb"|\x00\x00[\x03\x04].{9}\x00{3}[\x00\x01]\x00{3}[\x02-\x40])[A-Za-z]"
)
# Each entry gives a pattern for a file's first bytes, the name of the format, and the remedy.
_UNSUPPORTED_FORMATS = (
    (
        rb'(\xef\xbb\xbf)?\s*(\{\s*"[^"]*"\s*:|\[\s*\{\s*"|\[\s*\[\s*[-\d"])',
        "JSON",
        "Convert it, for example with: mlr --ijson --ocsv cat FILE",
    ),
    (rb"(?s).{257}ustar(\x0000|  \x00)", "a tar archive", "Unpack it with tar -xf, and name the table"),
    (rb"CDF[\x01\x02\x05]", "NetCDF", "Convert it, for example with xarray's to_dataframe().to_csv()"),
    (rb"MATLAB 7\.3", "a MATLAB 7.3 file", "In MATLAB, save it again with the option -v7"),
    (_MATLAB_4, "a MATLAB 4 file", "In MATLAB, save it again with the option -v7"),
    (rb"# Created by Octave ", "in Octave's text format", "In Octave, save it again with the option -v7"),
    (rb"##fileformat=VCF|BCF\x02", "VCF", "Convert it with plink2 --vcf FILE --export A, or use PLINK's own --pca"),
    (rb"\x6c\x1b\x01", "a PLINK .bed file", "Convert it with plink2 --export A, or use PLINK's own --pca"),
    (rb"ARROW1\x00|FEA1", "Arrow or Feather", "Save it as Parquet"),
    (rb"SQLite format 3\x00", "an SQLite database", "Export a table with: sqlite3 -csv -header FILE 'select …'"),
    (rb"\x80[\x02-\x05]", "a Python pickle", "Load it in Python, and pass the table to pca_cli.fit"),
    (rb"(?s).{40}ASCII SPSS PORT FILE", "an SPSS portable file", "Save it as .sav"),
    (rb"\x00{12}\xc2\xea\x81\x63", "a SAS catalog of formats", "Name the .sas7bdat file that goes with it"),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive", "Unpack it, and name the table"),
    (rb"%PDF-|\x89PNG\r\n|\xff\xd8\xff", "a PDF file or a picture", "Give the table that it was made from"),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|\?xml)", "HTML or XML", f"{_AS_CSV}, or check the download"),
    (rb"version https://git-lfs", "a Git LFS pointer", "Get the real file with git lfs pull"),
)


def refuse_unsupported_format(start: bytes, name: str) -> None:
    """Raise if the first bytes of a file, `start`, show that it is in one of these formats."""
    if re.match(_MODEL, start):
        remedy = "Give it with -m" if is_command() else "Open it with pca_cli.load"
        raise PcaError(f"{name} is a saved model, and not a table. {remedy}.")
    for signature, kind, remedy in _UNSUPPORTED_FORMATS:
        if re.match(signature, start):
            raise PcaError(f"{name} is {kind}, which pca does not read. {remedy}.")
