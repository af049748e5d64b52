"""The check on the size that a binary file declares, which is made before any memory is set aside for it."""

from pca_cli.errors import PcaError
from pca_cli.streams.sources import Source
from pca_cli.tables.formats.csv.records import MOST_COLUMNS

MOST_IN_A_SMALL_FILE = 20_000_000  # rows or values that a file of any size may declare
MOST_PER_BYTE = 100  # rows or values per byte, above that. Only constants and plain sequences compress further


def require_plausible_count(count: int, noun: str, source: Source) -> None:
    """Refuse a file that declares far more rows or values than it could fill with measurements."""
    if count <= MOST_IN_A_SMALL_FILE:
        return
    with source.seekable() as stream:
        size = stream.seek(0, 2)
    limit = max(MOST_IN_A_SMALL_FILE, MOST_PER_BYTE * size)
    if count > limit:
        raise PcaError(
            f"{source.name} declares {count:,} {noun} in {size:,} bytes, and the limit for a file of that size is "
            f"{limit:,}. Check the file, or save only the part that holds data."
        )


def require_allowed_width(columns: int, file: str) -> None:
    if columns > MOST_COLUMNS:
        raise PcaError(f"{file} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Cut the table down.")
