"""Code shared by the readers for R and MATLAB, whose files hold several objects, any of which may be the data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from pca_cli.errors import PcaError
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.memory import MemoryTable, array_table
from pca_cli.values import replace

MIN_ROWS = 3  # shorter vectors are usually settings, such as a range


def shared_lengths(lengths: Iterable[int]) -> list[int]:
    """Return each length of at least MIN_ROWS that two or more vectors share."""
    counts = Counter(length for length in lengths if length >= MIN_ROWS)
    return [length for length, count in counts.items() if count > 1]


def vector_table_names(container: str, lengths: Iterable[int]) -> dict[int, str]:
    """Return a table name for each length that several vectors share.

    Tables are named after `container`. At the top level of a file, which has no name, they are called "vectors".
    """
    name = container or "vectors"
    shared = shared_lengths(lengths)
    return {length: name if len(shared) == 1 else f"{name}_{length}" for length in shared}


def matrix_table(matrix: Any, opening: Opening, description: str, names: Sequence[str] = ()) -> MemoryTable:
    """Return a matrix as a table, with a description that names the object."""
    table = array_table(matrix, opening.origin, opening.reading, names)
    table.outline = replace(table.outline, description=description)
    return table


def unsupported_object_error(file: str, name: str, kind: str, remedy: str) -> PcaError:
    """Return the error for an object that pca cannot read."""
    subject = f"{file}: {name} is" if name else f"{file} holds"
    return PcaError(f"{subject} {kind}, which pca does not read. {remedy}.")
