"""Finding the barcodes and features files that go with a Matrix Market file.

Public archives rename these files in many ways, so they are matched by the words in their names and by their lengths. A
"list" here is either of the two files.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.wording import listed, option

_COMPRESSED = r"(?:\.(?:gz|bz2|xz|zst))?"
_MATRIX = re.compile(rf"(.*)\.mtx{_COMPRESSED}", re.IGNORECASE)
# The names of files that list cells or features. The first match wins, since a sample's name may contain one of the
# later words, as in features_Tcells.tsv.
_LIST_FILE_NAMES = [
    re.compile(rf"(.*)({word})s?(.*)\.(?:tsv|txt|csv){_COMPRESSED}", re.IGNORECASE)
    for word in ("barcode", "feature", "gene", "peak", "cell")
]
# The words that identify each kind of list. The usual word comes first.
_WORDS_BY_KIND = {
    "barcodes": ("barcode", "cell"),
    "features": ("feature", "gene", "peak"),
}
_GENERIC_WORD = re.compile(r"matrix|counts?|names?|ids?")  # words in a file name that do not identify a sample
# The first cell of a header line. pandas leaves it empty, and R's write.csv calls a vector x.
_HEADER = re.compile(r"|x|(cell|gene|feature|barcode)s?([._ ]?(id|name|barcode|symbol)s?)?", re.IGNORECASE)


class NameList(NamedTuple):
    """A file with a line for each cell, or for each feature."""

    path: Path
    records: list[list[str]]


class TenX(NamedTuple):
    """The names that go with a matrix, and the orientation that their lengths imply."""

    barcodes: NameList
    features: NameList
    has_genes_in_rows: bool


def find_ten_x_matrix(folder: Path) -> Path | None:
    """Return the matrix of a 10x folder, or None if the folder is of another kind."""
    files = _list_files(folder)
    matrices = [path for path in files if _MATRIX.fullmatch(path.name)]
    if not matrices or not any(map(_match_list_name, files)):
        return None
    usual = [path for path in matrices if path.name.startswith("matrix.mtx")]
    if not usual and len(matrices) > 1:
        raise PcaError(
            f"{folder} has several matrices: {listed(path.name for path in matrices)}. "
            f"Name one or more of them, as in {matrices[0]}."
        )
    return (usual or matrices)[0]


def matrices_with_names(files: Iterable[str]) -> list[str]:
    """Return the matrices among an archive's files that have a list of cells or features in their folder."""
    paths = list(map(Path, files))
    folders = {path.parent for path in paths if _match_list_name(path)}
    return [str(path) for path in paths if _MATRIX.fullmatch(path.name) and path.parent in folders]


def find_names(matrix: Path, shape: tuple[int, int]) -> TenX | None:
    """Return the names of the cells and the features, or None if this is a plain matrix."""
    files = _list_files(matrix.parent)
    barcodes = _find_list("barcodes", matrix, shape, files)
    features = _find_list("features", matrix, shape, files)
    if barcodes and features:
        sizes = (len(features.records), len(barcodes.records))
        if shape not in (sizes, sizes[::-1]):
            raise PcaError(
                f"{matrix} is {shape[0]:,} × {shape[1]:,}, but {features.path.name} lists {sizes[0]:,} features and "
                f"{barcodes.path.name} lists {sizes[1]:,} barcodes. One of them is damaged or from another sample. "
                "Put the matrix's own files beside it."
            )
        _warn_of_other_names(matrix, [barcodes.path, features.path])
        return TenX(barcodes, features, has_genes_in_rows=shape == sizes)
    if lone_list := barcodes or features:
        absent_kind = "features" if barcodes else "barcodes"
        problem = f"{matrix} has {lone_list.path.name} beside it, but no {absent_kind}.tsv that fits"
        if "matrix" in matrix.name and _sample_words(lone_list.path) == _sample_words(matrix):
            raise PcaError(f"{problem} its {shape[0]:,} × {shape[1]:,} values. Put that file in the same folder.")
        log.warning(
            f"{problem}, so it is read as a plain matrix. If its rows are genes, it needs {option('transpose')}."
        )
    return None


def _warn_of_other_names(matrix: Path, lists: list[Path]) -> None:
    """Warn if any list was chosen for its length, although its name does not match the matrix's."""
    names = [path.name for path in lists if _sample_words(path) != _sample_words(matrix)]
    if names:
        log.warning(
            f"{matrix} takes names from {' and '.join(names)}. "
            "The file names do not match, but the number of lines fits the matrix."
        )


def _find_list(kind: str, matrix: Path, shape: tuple[int, int], files: list[Path]) -> NameList | None:
    """Find the barcodes or the features of a matrix.

    A list that is not named after the matrix must have as many lines as the matrix has rows or columns.
    """
    lists = [path for word in _WORDS_BY_KIND[kind] for path in files if _kind_word(path) == word]
    same_sample = [path for path in lists if _sample_words(path) == _sample_words(matrix)]
    for group in (same_sample, *_other_candidates(kind, matrix, lists, files)):
        candidates = [NameList(path, _read_records(path)) for path in group]
        fitting = [candidate for candidate in candidates if len(candidate.records) in shape]
        if group is same_sample and candidates:
            return (fitting or candidates)[0]
        if len({tuple(record[0] for record in candidate.records) for candidate in fitting}) > 1:
            raise PcaError(
                f"The {kind} of {matrix} could be any of {listed(candidate.path.name for candidate in fitting)}. "
                "Put the matrix in a folder with only its own barcodes and features."
            )
        if fitting:
            return fitting[0]
    return None


def _other_candidates(kind: str, matrix: Path, lists: list[Path], files: list[Path]) -> Iterator[list[Path]]:
    """Yield groups of lists that are not named after the matrix, the likeliest group first.

    Samples may share their features, but not their barcodes.
    """
    sample = _sample_words(matrix)
    for shared_words in reversed(range(len(sample))):
        yield [path for path in lists if _sample_words(path) < sample and len(_sample_words(path)) == shared_words]
    samples = {_sample_words(path) for path in files if _MATRIX.fullmatch(path.name)}
    yield [path for path in lists if _sample_words(path) not in samples]
    if kind == "features" and any(_kind_word(path) == "barcode" and _sample_words(path) == sample for path in files):
        yield lists


def _list_files(folder: Path) -> list[Path]:
    with reading_errors(str(folder)):
        return sorted(path for path in folder.iterdir() if not path.name.startswith(".") and path.is_file())


def _match_list_name(path: Path) -> re.Match[str] | None:
    """Split the name of a list into a prefix, the word for what it lists, and a suffix."""
    return next(filter(None, (pattern.fullmatch(path.name) for pattern in _LIST_FILE_NAMES)), None)


def _kind_word(path: Path) -> str | None:
    """Return the word in a list's name that says what it lists."""
    match = _match_list_name(path)
    return match[2].lower() if match else None


def _sample_words(path: Path) -> frozenset[str]:
    """Return the words of a file's name that identify its sample: gsm1 and a, for GSM1_barcodes_a.tsv.gz."""
    match = _match_list_name(path)
    stem = f"{match[1]} {match[3]}" if match else _MATRIX.sub(r"\1", path.name)
    words = re.findall(r"[^\W_]+", stem.lower().replace("matrix", " "))
    return frozenset(word for word in words if not _GENERIC_WORD.fullmatch(word))


def _read_records(path: Path) -> list[list[str]]:
    """Return the fields of each line of a list, without its header line."""
    text = b"".join(Source(str(path), "utf-8").pieces()).decode(errors="replace")
    delimiter = "," if ".csv" in path.suffixes else "\t"
    with reading_errors(str(path)):
        records = list(filter(None, csv.reader(text.splitlines(), delimiter=delimiter)))
    return records[1:] if records and _HEADER.fullmatch(records[0][0]) else records
