"""A table whose numbers are a sparse matrix. Its rows are handed on as they are, or made dense a block at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from pca_cli.core.arrays import Indices
from pca_cli.core.summary.sparse import with_entries
from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.settings.reading import Reading
from pca_cli.tables.blocks import Block, Origin, Part, Request
from pca_cli.tables.cells.numbers import NumberFormat, holds_numbers
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.formats.csv.records import MOST_COLUMNS
from pca_cli.tables.formats.memory import HEAD_ROWS, RowOrigin
from pca_cli.tables.names import Names, distinct
from pca_cli.tables.roles.role import Role
from pca_cli.tables.schema import Declared, Schema
from pca_cli.tables.table import FileTable, Outline, Pass
from pca_cli.values import Value, cached

BLOCK_ENTRIES = 2**20
BLOCK_CELLS = 2**21  # that are made dense
MOST_BLOCK_ROWS = 2**16

Annotations = Mapping[str, list[str]]  # columns of text about the rows or the variables, led by their ids


class SparseRows(Value):
    shape: tuple[int, int]
    entries: int
    read: Callable[[int, int], Any]  # some rows, as a csr_array
    is_in_a_file: bool = False  # then a cluster's workers can read them

    @classmethod
    def held(cls, matrix: Any, file: str) -> "SparseRows":
        require_room(matrix.shape, matrix.nnz, file)
        rows = checked(matrix, file)
        return cls(rows.shape, rows.nnz, lambda start, stop: rows[start:stop])

    def transposed(self, file: str) -> "SparseRows":
        require_room(self.shape, self.entries, file)
        return SparseRows.held(self.read(0, self.shape[0]).T, file)


def require_room(shape: Sequence[int], entries: int, file: str) -> None:
    if len(shape) != 2 or not min(shape):
        raise PcaError(f"{file} has shape {tuple(shape)}. PCA needs rows and columns of numbers.")
    size = f"{shape[0]:,} × {shape[1]:,} with {entries:,} entries"
    require_memory(
        24 * entries + 16 * sum(shape), f"{file}, of {size},", "Save it as an .h5ad by rows, which is streamed."
    )


def checked(matrix: Any, file: str) -> Any:
    """SciPy's routines trust the indices, so those of a file are checked first. The caller's matrix is not changed."""
    if matrix.dtype.kind not in "biuf":
        raise PcaError(f"{file} holds values of type {matrix.dtype}. PCA needs real numbers.")
    try:
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    except ValueError as error:
        raise PcaError(f"{file} is damaged: {error}. Write it again.") from None
    rows = sparse.csr_array(matrix)
    if not rows.has_canonical_format:
        rows = rows.astype(np.float64)
        rows.sum_duplicates()
    return rows


class SparseTable(FileTable):
    may_be_normalised = False  # as an .h5ad often is

    def __init__(
        self,
        rows: SparseRows,
        origin: Origin,
        reading: Reading,
        description: str,
        of_rows: Annotations | None = None,
        of_columns: Annotations | None = None,
    ) -> None:
        if reading.transpose:
            rows = rows.transposed(origin.name)
            of_rows, of_columns = of_columns, of_rows
        n, d = rows.shape
        if d > MOST_COLUMNS:
            raise PcaError(f"{origin.name} has {d:,} columns, and the limit is {MOST_COLUMNS:,}. Cut the table down.")
        for annotations, count, kind in ((of_rows, n, "rows"), (of_columns, d, "columns")):
            if any(len(cells) != count for cells in (annotations or {}).values()):
                raise PcaError(
                    f"{origin.name} is damaged: its names do not match its {count:,} {kind}. Write it again."
                )
        variables = distinct(next(iter(of_columns.values())) if of_columns else [f"x{j + 1}" for j in range(d)])
        self._text = dict(zip(distinct(list(of_rows or {}), taken=variables), (of_rows or {}).values(), strict=True))
        self._rows = rows
        self.origin = RowOrigin(origin.name, origin.number)
        numbers = NumberFormat(".", reading.na)
        self.outline = Outline(origin.name, description, numbers, n, is_all_in_head=n <= HEAD_ROWS)
        declared = {name: Declared(Role.ANNOTATION if j else Role.ROW_NAMES) for j, name in enumerate(self._text)}
        if of_columns and reading.names and not reading.annotations:
            labels = of_columns[Names(list(of_columns)).select_one(reading.names, "--names")]
            declared |= {name: Declared(label=label) for name, label in zip(variables, labels, strict=True)}
        is_text = np.arange(len(self._text) + d) < len(self._text)
        numeric = ~is_text
        numeric[is_text] = [holds_numbers(numbers.read(cells[:HEAD_ROWS])) for cells in self._text.values()]
        names = (*self._text, *variables)
        self.schema = Schema(
            names, numeric, is_text, declared, bool(of_columns), is_all_measurements=True, is_sparse=True
        )

    @cached
    def _first_rows(self) -> Any:
        return self._rows.read(0, min(HEAD_ROWS, self._rows.shape[0]))

    def sign_of_normalising(self) -> float | None:
        if not self.may_be_normalised:
            return None
        entries = self._first_rows.data
        fractions = entries[entries % 1 > 0]
        return float(fractions[0]) if len(fractions) else None

    def head(self, field: int) -> list[str]:
        if field < len(self._text):
            return self._text[self.names[field]][:HEAD_ROWS]
        return _as_cells(self._first_rows, field - len(self._text))

    def parts(self, request: Request, run: Pass) -> Iterator[Part]:
        if not self._rows.is_in_a_file:
            self.refuse_cluster(run)
        n = self._rows.shape[0]
        columns = _Columns(request, *map(self._positions, (request.numeric, request.text, request.sparse)))
        annotations = list(self._text.values())
        wanted = {int(j) for j in (*columns.numeric[columns.numeric < 0], *columns.text) if j < 0}
        step = self._block_rows(dense_width=len(request.numeric) + request.dense_width)
        for start in range(0, n, step):
            stop = min(start + step, n)
            text = {j: annotations[j][start:stop] for j in wanted}
            yield partial(_blocks, self._rows.read, start, stop, columns, text, self.origin, self.outline.numbers)

    def _positions(self, names: Sequence[str]) -> Indices:
        return np.array(self.locate(names), np.intp) - len(self._text)

    def _block_rows(self, dense_width: int) -> int:
        by_cells = BLOCK_CELLS // max(dense_width, 1)
        by_entries = BLOCK_ENTRIES * self._rows.shape[0] // max(self._rows.entries, 1)
        return max(min(by_cells, by_entries, MOST_BLOCK_ROWS), 16)


class _Columns(Value):
    """A request's positions in the matrix. Those of the annotations are below 0."""

    request: Request
    numeric: Indices
    text: Indices
    sparse: Indices


def _blocks(
    read: Callable[[int, int], Any],
    start: int,
    stop: int,
    columns: _Columns,
    text: Mapping[int, list[str]],
    origin: Origin,
    numbers: NumberFormat,
) -> list[Block]:
    request = columns.request
    rows = read(start, stop)
    rows = with_entries(rows, rows.data.astype(np.float64, copy=False))
    values = rows[:, columns.numeric.clip(0)].toarray() if len(columns.numeric) else np.empty((stop - start, 0))
    cells = {
        name: text[j] if j < 0 else _as_cells(rows, j)
        for name, j in zip(request.text, columns.text.tolist(), strict=True)
    }
    chosen = None
    if request.sparse:
        rows.data = numbers.without_markers(rows.data)
        chosen = rows if np.array_equal(columns.sparse, np.arange(rows.shape[1])) else rows[:, columns.sparse]
    block = Block(
        request.numeric,
        numbers.without_markers(values),
        cells,
        origin,
        np.arange(start, stop) + 1,
        numbers,
        sparse=chosen,
    )
    from_annotations = {place: text[j] for place, j in enumerate(columns.numeric.tolist()) if j < 0}
    return [block.with_cells(from_annotations)]


def _as_cells(rows: Any, column: int) -> list[str]:
    return list(map(as_text, rows[:, [column]].toarray().ravel().astype(np.float64).tolist()))
