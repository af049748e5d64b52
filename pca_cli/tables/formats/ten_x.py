"""Finding the barcodes and the features that go with a Matrix Market file, under the names that archives give them."""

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
_WORDS_BY_KIND = {
    "barcodes": ("barcode", "cell"),
    "features": ("feature", "gene", "peak"),
}  # the usual word comes first
_GENERIC_WORD = re.compile(r"matrix|counts?|names?|ids?")  # words in a file name that do not identify a sample
# The first cell of a header line. pandas leaves it empty, and R's write.csv calls a vector x.
_HEADER = re.compile(r"|x|(cell|gene|feature|barcode)s?([._ ]?(id|name|barcode|symbol)s?)?", re.IGNORECASE)


class NameList(NamedTuple):
    """A file with a line for each cell, or for each feature."""

    path: Path
    records: list[list[str]]


class TenX(NamedTuple):
    barcodes: NameList
    features: NameList
    has_genes_in_rows: bool


def matrix_in(folder: Path) -> Path | None:
    """Return the matrix of a 10x folder, or None if the folder is of another kind."""
    files = _files(folder)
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


def names_beside(matrix: Path, shape: tuple[int, int]) -> TenX | None:
    """Return the names of the cells and the features, or None if this is a plain matrix."""
    files = _files(matrix.parent)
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
        for found in (barcodes, features):
            if _sample(found.path) != _sample(matrix):
                log.warning(f"{matrix} takes names from {found.path.name}, which is not named after it but fits it.")
        return TenX(barcodes, features, has_genes_in_rows=shape == sizes)
    if only := barcodes or features:
        lack = f"{matrix} has {only.path.name} beside it, but no {'features' if barcodes else 'barcodes'}.tsv that fits"
        if "matrix" in matrix.name and _sample(only.path) == _sample(matrix):
            raise PcaError(f"{lack} its {shape[0]:,} × {shape[1]:,} values. Put that file there.")
        log.warning(f"{lack}, so it is read as a plain matrix. If its rows are genes, it needs {option('transpose')}.")
    return None


def _find_list(kind: str, matrix: Path, shape: tuple[int, int], files: list[Path]) -> NameList | None:
    """Find the barcodes or the features. A list not named after the matrix must be as long as one of its sides."""
    lists = [path for word in _WORDS_BY_KIND[kind] for path in files if _kind_word(path) == word]
    own = [path for path in lists if _sample(path) == _sample(matrix)]
    for group in (own, *_other_candidates(kind, matrix, lists, files)):
        read = [NameList(path, _records(path)) for path in group]
        fitting = [one for one in read if len(one.records) in shape]
        if group is own and read:
            return (fitting or read)[0]
        if len({tuple(record[0] for record in one.records) for one in fitting}) > 1:
            raise PcaError(
                f"The {kind} of {matrix} could be any of {listed(one.path.name for one in fitting)}. "
                "Put the matrix in a folder with only its own barcodes and features."
            )
        if fitting:
            return fitting[0]
    return None


def _other_candidates(kind: str, matrix: Path, lists: list[Path], files: list[Path]) -> Iterator[list[Path]]:
    """Yield groups of lists, the likeliest first. Samples may share their features, but not their barcodes."""
    sample = _sample(matrix)
    for shared_words in reversed(range(len(sample))):
        yield [path for path in lists if _sample(path) < sample and len(_sample(path)) == shared_words]
    samples = {_sample(path) for path in files if _MATRIX.fullmatch(path.name)}
    yield [path for path in lists if _sample(path) not in samples]
    if kind == "features" and any(_kind_word(path) == "barcode" and _sample(path) == sample for path in files):
        yield lists


def _files(folder: Path) -> list[Path]:
    with reading_errors(str(folder)):
        return sorted(path for path in folder.iterdir() if not path.name.startswith(".") and path.is_file())


def _match_list_name(path: Path) -> re.Match[str] | None:
    """Split the name of a list into a prefix, the word for what it lists, and a suffix."""
    return next(filter(None, (pattern.fullmatch(path.name) for pattern in _LIST_FILE_NAMES)), None)


def _kind_word(path: Path) -> str | None:
    """Return the word in a list's name that says what it lists."""
    match = _match_list_name(path)
    return match[2].lower() if match else None


def _sample(path: Path) -> frozenset[str]:
    """Return the words of a file's name that identify its sample: gsm1 and a, for GSM1_barcodes_a.tsv.gz."""
    match = _match_list_name(path)
    stem = f"{match[1]} {match[3]}" if match else _MATRIX.sub(r"\1", path.name)
    words = re.findall(r"[^\W_]+", stem.lower().replace("matrix", " "))
    return frozenset(word for word in words if not _GENERIC_WORD.fullmatch(word))


def _records(path: Path) -> list[list[str]]:
    text = b"".join(Source(str(path), "utf-8").pieces()).decode(errors="replace")
    delimiter = "," if ".csv" in path.suffixes else "\t"
    with reading_errors(str(path)):
        records = list(filter(None, csv.reader(text.splitlines(), delimiter=delimiter)))
    return records[1:] if records and _HEADER.fullmatch(records[0][0]) else records
