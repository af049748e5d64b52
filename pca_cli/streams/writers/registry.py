"""Writing workbooks and Parquet, whose cells have types."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.settings import require
from pca_cli.streams.output import Write, scratch_folder
from pca_cli.streams.writers.columns import Column, Text, Writer
from pca_cli.streams.writers.delimited import Delimited

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_LENGTH = 32_767
GROUP_BYTES = 32 * 2**20  # of a row group


def writer_for(form: str | None, verbatim: bool = False) -> Writer:
    if form not in ("xlsx", "parquet"):
        return Delimited("\t" if form == "tsv" else ",", verbatim)
    require(not verbatim, f"--verbatim is for CSV and TSV. In .{form}, text is always written as it is.")
    return Workbook() if form == "xlsx" else Parquet()


def arrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise PcaError("Parquet needs the extra pca-cli[parquet]. In a clone, run: pip install '.[parquet]'") from None
    return pyarrow


def require_sheet_room(rows: int, columns: int) -> None:
    if rows >= SHEET_ROWS or columns > SHEET_COLUMNS:
        size = f"{rows:,} rows" if rows >= SHEET_ROWS else f"{columns:,} columns"
        raise PcaError(
            f"A sheet holds {SHEET_ROWS - 1:,} rows of {SHEET_COLUMNS:,} columns, and this result has at least {size}. "
            "Write it as .csv or .parquet."
        )


class Workbook:
    def encode(self, columns: Sequence[Column]) -> Sequence[Column]:
        return columns

    @contextmanager
    def open(self, write: Write, names: Sequence[str]) -> Iterator[Callable[[Sequence[Column]], None]]:
        """The pieces are held, so that too many rows are refused before the slow work of writing any."""
        import xlsxwriter

        pieces: list[Sequence[Column]] = [[Text([name]) for name in names]]

        def put(columns: Sequence[Column]) -> None:
            pieces.append(columns)
            require_sheet_room(sum(len(_cells(piece[0])) for piece in pieces[1:]), len(names))

        require_sheet_room(0, len(names))
        yield put
        with scratch_folder() as folder:
            options = {"constant_memory": True, "tmpdir": str(folder), "use_zip64": True}
            with xlsxwriter.Workbook(folder / "book.xlsx", options) as book:
                book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # for the same bytes each run
                _fill(book.add_worksheet("pca"), pieces)
            write((folder / "book.xlsx").read_bytes())


def _cells(column: Column) -> Any:
    return column.cells if isinstance(column, Text) else column


def _fill(sheet: Any, pieces: Sequence[Sequence[Column]]) -> None:
    sheet.freeze_panes(1, 0)
    writers = {str: sheet.write_string, bool: sheet.write_boolean, int: sheet.write_number, float: sheet.write_number}
    by_column = (
        [one for column in piece for one in (column.T.tolist() if isinstance(column, np.ndarray) else [_cells(column)])]
        for piece in pieces
    )
    for i, row in enumerate(row for columns in by_column for row in zip(*columns, strict=True)):
        for j, cell in enumerate(row):
            if cell is not None and cell == cell and cell != "" and writers[type(cell)](i, j, cell):
                limit = f"A sheet's cell holds {CELL_LENGTH:,} characters"
                raise PcaError(f"{limit}, and row {i + 1} has more. Write .csv.")


class Parquet:
    def __init__(self) -> None:
        arrow()  # so that its absence shows before any long work

    def encode(self, columns: Sequence[Column]) -> list[Any]:
        pa = arrow()
        arrays = []
        for column in columns:
            if isinstance(column, np.ndarray):
                arrays += [pa.array(values, mask=np.isnan(values)) for values in np.ascontiguousarray(column.T)]
            elif isinstance(column, Text):
                arrays.append(pa.array(column.cells, pa.string()) if column.native is None else column.native)
            else:
                arrays.append(pa.array(column, pa.int64() if column and type(column[0]) is int else pa.bool_()))
        return arrays

    @contextmanager
    def open(self, write: Write, names: Sequence[str]) -> Iterator[Callable[[list[Any]], None]]:
        pa = arrow()
        waiting = list[Any]()
        files = list[Any]()
        sink = SimpleNamespace(write=write, closed=False)  # as much of a file as Arrow needs

        def flush() -> None:
            table = pa.concat_tables(waiting)
            if not files:
                texts = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
                file = pa.parquet.ParquetWriter(sink, table.schema, use_dictionary=texts)
                files.append(stack.enter_context(file))
            files[0].write_table(table)
            waiting.clear()

        def put(arrays: list[Any]) -> None:
            if sum(table.nbytes for table in waiting) > GROUP_BYTES:
                flush()
            waiting.append(pa.table(arrays, names=list(names)))

        with ExitStack() as stack:
            yield put
            flush()
