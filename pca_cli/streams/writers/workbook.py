"""Writing xlsx, whose cells have types."""

import datetime
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.streams.output import Write, scratch_folder
from pca_cli.streams.writers.columns import Column, TextCells

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_LENGTH = 32_767

Piece = Sequence[Column]


class Workbook:
    def encode(self, columns: Piece) -> Piece:
        return columns

    @contextmanager
    def open(self, write: Write, names: Sequence[str]) -> Iterator[Callable[[Piece], None]]:
        """The pieces are held, so that too many rows are refused before the slow work of writing any."""
        pieces: list[Piece] = []

        def put(columns: Piece) -> None:
            pieces.append(columns)
            _require_room(sum(len(_cells(piece[0])) for piece in pieces), len(names))

        _require_room(0, len(names))
        yield put
        with new_sheet(write) as (_, sheet):
            _fill(sheet, [[TextCells([name]) for name in names], *pieces])


@contextmanager
def new_sheet(write: Write) -> Iterator[tuple[Any, Any]]:
    """A workbook and its one sheet, which are written once the sheet is filled."""
    import xlsxwriter

    packed = io.BytesIO()
    with scratch_folder() as folder:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": str(folder), "use_zip64": True})
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # for the same bytes each run
        try:
            yield book, book.add_worksheet("pca")
            book.close()
        except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
            cause = error if isinstance(error, OSError) else error.args[0]
            remedy = "Point TMPDIR at a folder with more room, or write .csv."
            raise PcaError(f"Cannot put the workbook together in {folder.parent}: {cause.strerror}. {remedy}") from None
    write(packed.getvalue())


def _require_room(rows: int, columns: int) -> None:
    if rows >= SHEET_ROWS or columns > SHEET_COLUMNS:
        size = f"{rows:,} rows" if rows >= SHEET_ROWS else f"{columns:,} columns"
        raise PcaError(
            f"A sheet holds {SHEET_ROWS - 1:,} rows of {SHEET_COLUMNS:,} columns, and this result has at least {size}. "
            "Write it as .csv or .parquet."
        )


def _cells(column: Column) -> Any:
    return column.cells if isinstance(column, TextCells) else column


def _rows(pieces: Sequence[Piece]) -> Iterator[tuple[Any, ...]]:
    for piece in pieces:
        columns: list[Any] = []
        for column in piece:
            columns += column.T.tolist() if isinstance(column, np.ndarray) else [_cells(column)]
        yield from zip(*columns, strict=True)


def _fill(sheet: Any, pieces: Sequence[Piece]) -> None:
    sheet.freeze_panes(1, 0)
    writers = {str: sheet.write_string, bool: sheet.write_boolean, int: sheet.write_number, float: sheet.write_number}
    for i, row in enumerate(_rows(pieces)):
        for j, cell in enumerate(row):
            is_empty = cell is None or cell != cell or cell == ""
            if is_empty:
                continue
            was_cut = writers[type(cell)](i, j, cell)
            if was_cut:
                raise PcaError(
                    f"A sheet's cell holds {CELL_LENGTH:,} characters, and row {i + 1} has more. Write .csv."
                )
