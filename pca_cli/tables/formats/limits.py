"""Checks on the sizes that a file declares. They run before any memory is allocated for its contents."""

from collections.abc import Sequence

from pca_cli.errors import PcaError
from pca_cli.streams.sources import Source
from pca_cli.tables.formats.csv.records import MAX_COLUMNS
from pca_cli.wording import in_bytes

MAX_COUNT_IN_ANY_FILE = 20_000_000  # rows or values that a file of any size may declare
MAX_VALUES_PER_BYTE = 100  # rows or values, above that count; only constants and simple sequences compress further
MAX_CELLS_PER_BYTE = 2000  # more than the compression of SPSS, Stata or SAS can reach
MAX_COMPRESSION_RATIO = 10_000  # an array's size divided by its file's size; gzip reaches about 1,000
# The next two limit the rows or columns of a sparse matrix that has fewer entries than rows or columns.
MAX_SPARSE_LENGTH = 20_000_000  # 10x's raw matrices have 7 to 12 million barcodes, most of them empty
MAX_LENGTH_PER_ENTRY = 1000  # with this ratio, 7 million barcodes need only 7,000 counts


def require_plausible_count(count: int, noun: str, source: Source) -> None:
    """Refuse a file that declares far more rows or values than it could fill with measurements."""
    if count <= MAX_COUNT_IN_ANY_FILE:
        return
    with source.seekable() as stream:
        size = stream.seek(0, 2)
    limit = max(MAX_COUNT_IN_ANY_FILE, MAX_VALUES_PER_BYTE * size)
    if count > limit:
        raise PcaError(
            f"{source.name} declares {count:,} {noun} in {size:,} bytes, and the limit for a file of that size is "
            f"{limit:,}. Check the file, or save only the part that holds data."
        )


def require_plausible_cells(cells: int, file_bytes: int, file: str) -> None:
    """Refuse an SPSS, Stata or SAS file that is too small for the cells that it declares."""
    if cells > MAX_CELLS_PER_BYTE * file_bytes:
        raise PcaError(
            f"Cannot read {file}: it is damaged, since {file_bytes:,} bytes cannot hold its {cells:,} cells."
        )


def require_plausible_size(array_bytes: int, file_bytes: int, file: str) -> None:
    """Refuse an array of an HDF5 or .npz file that is larger than compression can explain."""
    if array_bytes > MAX_COMPRESSION_RATIO * file_bytes:
        raise PcaError(
            f"{file} has {file_bytes:,} bytes, but declares an array of {in_bytes(array_bytes)}. The limit is "
            f"{MAX_COMPRESSION_RATIO:,} times the size of the file. Write it again, with all its values."
        )


def require_plausible_shape(shape: Sequence[int], entries: int, file: str) -> None:
    """Refuse a sparse matrix that is almost all empty rows or columns, since each of them takes time."""
    limit = max(entries, min(MAX_LENGTH_PER_ENTRY * max(entries, 1), MAX_SPARSE_LENGTH))
    if max(shape) > limit:
        raise PcaError(
            f"{file} declares {shape[0]:,} × {shape[1]:,} with {entries:,} entries, and the limit for so few entries "
            f"is {limit:,} rows or columns. Save it without its empty rows and columns."
        )


def require_allowed_width(columns: int, file: str) -> None:
    if columns > MAX_COLUMNS:
        raise PcaError(f"{file} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Save it with fewer columns.")
