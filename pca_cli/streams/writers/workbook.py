"""Writing xlsx workbooks, in which numbers, dates and text keep their types."""

import datetime
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.streams.output import Write, scratch_folder
from pca_cli.streams.writers.columns import OutputColumn, Texts, TypedValues

# Excel's limits on the size of a sheet and on the characters in a cell.
MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
FIRST_DATE = datetime.datetime(1900, 3, 1)  # spreadsheets disagree about earlier dates, or cannot hold them
TIME_WIDTH = 19  # the width of a column of dates and times, in characters

Piece = Sequence[OutputColumn]


class Workbook:
    """The writer for xlsx."""

    def encode(self, columns: Piece) -> Piece:
        return [_as_objects(column) if isinstance(column, TypedValues) else column for column in columns]

    @contextmanager
    def open(self, write: Write, names: Sequence[str]) -> Iterator[Callable[[Piece], None]]:
        """Yield a function that collects the pieces, and write the workbook at the end.

        Holding the pieces lets a table with too many rows be refused before the slow work of writing begins.
        """
        pieces: list[Piece] = []

        def put(columns: Piece) -> None:
            pieces.append(columns)
            _require_room(sum(len(_cells(piece[0])) for piece in pieces), len(names))

        _require_room(0, len(names))
        yield put
        with new_sheet(write) as (book, sheet):
            _fill(book, sheet, [[Texts([name]) for name in names], *pieces])


@contextmanager
def new_sheet(write: Write) -> Iterator[tuple[Any, Any]]:
    """Yield a new workbook and its only sheet, and write the workbook once the caller has filled the sheet."""
    import xlsxwriter

    packed = io.BytesIO()
    with scratch_folder() as folder:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": str(folder), "use_zip64": True})
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # so that every run writes the same bytes
        try:
            yield book, book.add_worksheet("pca")
            book.close()
        except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
            cause = error if isinstance(error, OSError) else error.args[0]
            remedy = "Point TMPDIR at a folder with more room, or write .csv."
            raise PcaError(f"Cannot put the workbook together in {folder.parent}: {cause.strerror}. {remedy}") from None
    write(packed.getvalue())


def _require_room(rows: int, columns: int) -> None:
    """Raise an error if a table of this size, with its header, does not fit on a sheet."""
    if rows >= MAX_SHEET_ROWS or columns > MAX_SHEET_COLUMNS:
        size = f"{rows:,} rows" if rows >= MAX_SHEET_ROWS else f"{columns:,} columns"
        raise PcaError(
            f"A sheet holds {MAX_SHEET_ROWS - 1:,} rows of {MAX_SHEET_COLUMNS:,} columns, "
            f"and this result has at least {size}. Write it as .csv or .parquet."
        )


def _as_objects(column: TypedValues) -> Any:
    """Convert a typed column to a list of Python objects, with None for a missing value."""
    series = column.as_series()
    values = series.dt.to_pydatetime() if series.dtype.kind == "M" else series.astype(object)
    return values.where(series.notna(), None).tolist()


def _cells(column: OutputColumn) -> Any:
    return column.cells if isinstance(column, Texts) else column


def _rows(pieces: Sequence[Piece]) -> Iterator[tuple[Any, ...]]:
    for piece in pieces:
        columns: list[Any] = []
        for column in piece:
            columns += column.T.tolist() if isinstance(column, np.ndarray) else [_cells(column)]
        yield from zip(*columns, strict=True)


def _fill(book: Any, sheet: Any, pieces: Sequence[Piece]) -> None:
    """Write every cell with the method for its type. Missing values are left empty."""
    sheet.freeze_panes(1, 0)
    date_format = book.add_format({"num_format": "yyyy-mm-dd"})
    time_format = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write_time(row: int, column: int, time: datetime.datetime) -> Any:
        is_date = time.time() == datetime.time()
        if time < FIRST_DATE:
            return sheet.write_string(row, column, time.date().isoformat() if is_date else time.isoformat(" "))
        if row == 1:
            sheet.set_column(column, column, TIME_WIDTH)  # a narrower column would show only ###
        return sheet.write_datetime(row, column, time, date_format if is_date else time_format)

    writers = {str: sheet.write_string, bool: sheet.write_boolean, int: sheet.write_number, float: sheet.write_number}
    writers[datetime.datetime] = write_time
    for i, row in enumerate(_rows(pieces)):
        for j, cell in enumerate(row):
            is_empty = cell is None or cell != cell or cell == ""
            if is_empty:
                continue
            was_truncated = writers[type(cell)](i, j, cell)
            if was_truncated:
                raise PcaError(
                    f"A cell of a sheet holds at most {MAX_CELL_LENGTH:,} characters, and row {i + 1} has a longer "
                    "one. Write the result as .csv."
                )
