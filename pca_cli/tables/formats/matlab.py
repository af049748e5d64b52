"""MATLAB's .mat files up to version 7, through SciPy. A table is a matrix of numbers."""

from math import prod

from scipy.io import loadmat, whosmat

from pca_cli.running.machine import require_memory
from pca_cli.streams.sources import Source, reading_errors
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.memory import array_table
from pca_cli.tables.names import Sheets
from pca_cli.tables.table import FileTable

_NUMBER_CLASSES = ("double", "single", "int", "uint", "logical")


def sheet_names(source: Source) -> Sheets:
    return Sheets(list(_matrices(source)))


def open_table(opening: Opening) -> FileTable:
    source = opening.source
    shapes = _matrices(source)
    name = opening.only_table(list(shapes), "matrices")
    require_memory(16 * prod(shapes[name]), f"Reading {source.name}", "Save it as CSV, which is streamed.")
    with source.seekable() as stream, reading_errors(source.name):
        matrix = loadmat(stream, variable_names=[name])[name]
    return array_table(matrix, opening.origin, opening.reading)


def _matrices(source: Source) -> dict[str, tuple[int, ...]]:
    """Their shapes by name. A vector is no table."""
    with source.seekable() as stream, reading_errors(source.name):
        variables = whosmat(stream)
    numbers = {name: shape for name, shape, kind in variables if kind.startswith(_NUMBER_CLASSES)}
    return {name: shape for name, shape in numbers.items() if len(shape) == 2 and min(shape) > 1}
