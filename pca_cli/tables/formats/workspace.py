"""What the workspaces of R and MATLAB share: several objects, of which any may be the data."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pca_cli.errors import PcaError
from pca_cli.tables.formats.format import Opening
from pca_cli.tables.formats.memory import MemoryTable, array_table
from pca_cli.values import replace

FEWEST_ROWS = 3  # shorter vectors are usually settings, such as a range


def shared_length(lengths: Iterable[int]) -> int | None:
    """Return the commonest length of at least FEWEST_ROWS, or None if no two vectors share such a length."""
    counts = Counter(length for length in lengths if length >= FEWEST_ROWS)
    return next((length for length, count in counts.most_common(1) if count > 1), None)


def matrix_table(matrix: Any, opening: Opening, description: str) -> MemoryTable:
    """Return a matrix without column names as a table, with a description that names the object."""
    table = array_table(matrix, opening.origin, opening.reading)
    table.outline = replace(table.outline, description=description)
    return table


def unread_object(file: str, name: str, kind: str, remedy: str) -> PcaError:
    subject = f"{file}: {name} is" if name else f"{file} holds"
    return PcaError(f"{subject} {kind}, which pca does not read. {remedy}.")
