"""A table whose numbers are a sparse matrix. Its rows are passed on sparse, or made dense one block at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from pca_cli.core.arrays import Indices
from pca_cli.core.summary.sparse import with_entries
from pca_cli.errors import PcaError
from pca_cli.running.machine import require_memory
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Block, Origin, Part, Request
from pca_cli.tables.cells.cells import Cells, FloatCells, TextCells
from pca_cli.tables.cells.numbers import PLAIN, NumberFormat, holds_numbers
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats.limits import require_allowed_width, require_plausible_shape
from pca_cli.tables.formats.memory import HEAD_ROWS, MIN_BLOCK_ROWS, RowOrigin
from pca_cli.tables.names import Names, distinct
from pca_cli.tables.schema import NOTHING_DECLARED, Declared, Schema
from pca_cli.tables.table import FileTable, Outline, Pass
from pca_cli.values import Value, cached, replace
from pca_cli.wording import option

BLOCK_ENTRIES = 2**20  # the stored entries in an average block
BLOCK_CELLS = 2**21  # the cells of a block that are made dense
MAX_BLOCK_ROWS = 2**16
ENTRY_BYTES = 24  # the memory that an entry takes while a whole matrix is converted
INDEX_BYTES = 16  # the memory that is allowed for each row and each column
_TRUE = frozenset({"true", "1", "1.0"})
_FALSE = frozenset({"false", "0", "0.0", ""})


class Annotation(Value):
    """Values that describe the rows or the columns of a matrix, such as barcodes or gene symbols."""

    cells: Cells
    declared: Declared = NOTHING_DECLARED

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Annotation":
        return cls(TextCells(list(texts), PLAIN))


Annotations = Mapping[str, Annotation]  # keyed by name; the first annotation holds the ids


class SparseRows(Value):
    """A sparse matrix, in memory or in a file, that can be read a range of rows at a time."""

    shape: tuple[int, int]
    entries: int
    read: Callable[[int, int], Any]  # read(start, stop) returns those rows as a csr_array
    is_in_a_file: bool = False  # whether a cluster's workers can read the rows for themselves

    @classmethod
    def from_matrix(cls, matrix: Any, file: str) -> "SparseRows":
        """Validate a SciPy sparse matrix, and hold it in memory in CSR form."""
        require_sparse_fits(matrix.shape, matrix.nnz, file)
        rows = validated_csr(matrix, file)
        return cls(rows.shape, rows.nnz, lambda start, stop: rows[start:stop])

    def transposed(self, file: str) -> "SparseRows":
        """Load the whole matrix, and return its transpose."""
        remedy = f"Save its transpose as an .h5ad by rows (CSR), and leave out {option('transpose')}."
        require_memory(ENTRY_BYTES * self.entries, f"Transposing {file}", remedy)
        return SparseRows.from_matrix(self.read(0, self.shape[0]).T, file)


def require_sparse_fits(shape: Sequence[int], entries: int, file: str, is_streamed: bool = False) -> None:
    """Raise if a sparse matrix has an unusable or implausible shape, or would not fit in memory."""
    if len(shape) != 2 or min(shape) < 1:
        raise PcaError(f"{file} has shape {tuple(shape)}. PCA needs rows and columns of numbers.")
    require_plausible_shape(shape, entries, file)
    size = f"{shape[0]:,} × {shape[1]:,} with {entries:,} entries"
    needed = INDEX_BYTES * sum(shape) + (0 if is_streamed else ENTRY_BYTES * entries)
    require_memory(needed, f"{file}, of {size},", "Save it as an .h5ad by rows (CSR), which is streamed.")


def validated_csr(matrix: Any, file: str) -> Any:
    """Validate a sparse matrix, and return it as a csr_array without duplicate entries.

    SciPy's routines trust the indices, so a file's indices must be checked first. The caller's matrix is not changed.
    """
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
    """A table whose columns are the row annotations, followed by the columns of a sparse matrix."""

    def __init__(
        self,
        rows: SparseRows,
        origin: Origin,
        reading: ReadSettings,
        description: str,
        row_annotations: Annotations | None = None,
        column_annotations: Annotations | None = None,
    ) -> None:
        if reading.transpose:
            rows = rows.transposed(origin.name)
            row_annotations, column_annotations = column_annotations, row_annotations
        n, d = rows.shape
        require_allowed_width(d, origin.name)
        for annotations, count, kind in ((row_annotations, n, "rows"), (column_annotations, d, "columns")):
            if any(len(annotation.cells) != count for annotation in (annotations or {}).values()):
                raise PcaError(
                    f"{origin.name} is damaged: its names do not match its {count:,} {kind}. Write it again."
                )
        if column_annotations:
            ids = next(iter(column_annotations.values())).cells.texts
        else:
            ids = [f"x{j + 1}" for j in range(d)]
        variables = distinct(ids)
        row_annotations = row_annotations or {}
        annotation_names = distinct(list(row_annotations), taken=variables)
        row_annotations = dict(zip(annotation_names, row_annotations.values(), strict=True))

        self._rows = rows
        self._variables = variables
        self._column_annotations = column_annotations or {}
        self.origin = RowOrigin(origin.name, origin.number)
        numbers = NumberFormat(".", reading.na)
        self.outline = Outline(origin.name, description, numbers, n, is_all_in_head=n <= HEAD_ROWS)
        self._annotations = {
            name: replace(annotation.cells, format=numbers) for name, annotation in row_annotations.items()
        }
        declared = {
            name: replace(annotation.declared, role=Role.ANNOTATION if j else Role.ROW_NAMES)
            for j, (name, annotation) in enumerate(row_annotations.items())
        }
        if column_annotations and reading.names and not reading.annotations:
            label_column = Names(list(column_annotations)).select_one(reading.names, option("names"))
            labels = column_annotations[label_column].cells.texts
            declared |= {name: Declared(label=label) for name, label in zip(variables, labels, strict=True)}
        heads = [cells.take(slice(HEAD_ROWS)) for cells in self._annotations.values()]
        is_text = np.append([head.storage == "text" for head in heads], np.zeros(d)).astype(bool)
        numeric = np.append([holds_numbers(head.numbers) for head in heads], np.ones(d)).astype(bool)
        names = (*self._annotations, *variables)
        self.schema = Schema(
            names, numeric, is_text, declared, bool(column_annotations), is_all_measurements=True, is_sparse=True
        )

    @cached
    def _first_rows(self) -> Any:
        return self._rows.read(0, min(HEAD_ROWS, self._rows.shape[0]))

    def non_count_value(self) -> float | None:
        if self.layer is None:  # only an AnnData is likely to be normalised already
            return None
        entries = self._first_rows.data
        fractions = entries[entries % 1 > 0]
        return float(fractions[0]) if len(fractions) else None

    def marked_columns(self) -> dict[str, frozenset[str]]:
        marks = {}
        for name, annotation in self._column_annotations.items():
            words = [text.casefold() for text in annotation.cells.texts]
            if any(words) and _TRUE.union(_FALSE).issuperset(words):
                marks[name] = frozenset(compress(self._variables, map(_TRUE.__contains__, words)))
        return marks

    def head(self, field: int) -> Cells:
        if field < len(self._annotations):
            return self._annotations[self.names[field]].take(slice(HEAD_ROWS))
        return _column_cells(self._first_rows, field - len(self._annotations), self.outline.numbers)

    def parts(self, request: Request, run: Pass) -> Iterator[Part]:
        if not self._rows.is_in_a_file:
            self.refuse_cluster(run)
        n = self._rows.shape[0]
        columns = _ColumnPositions(request, *map(self._positions, (request.numeric, request.others, request.sparse)))
        annotations = list(self._annotations.values())
        wanted_annotations = {int(j) for j in (*columns.numeric[columns.numeric < 0], *columns.others) if j < 0}
        block_rows = self._block_rows(dense_width=len(request.numeric) + request.dense_width)
        for start in range(0, n, block_rows):
            rows = slice(start, min(start + block_rows, n))
            cells = {j: annotations[j].take(rows) for j in wanted_annotations}
            yield partial(_read_blocks, self._rows.read, rows, columns, cells, self.origin, self.outline.numbers)

    def _positions(self, names: Sequence[str]) -> Indices:
        """Return the columns' positions in the matrix. Annotations precede the matrix, so theirs are negative."""
        return np.array(self.locate(names), np.intp) - len(self._annotations)

    def _block_rows(self, dense_width: int) -> int:
        by_cells = BLOCK_CELLS // max(dense_width, 1)
        by_entries = BLOCK_ENTRIES * self._rows.shape[0] // max(self._rows.entries, 1)
        return max(min(by_cells, by_entries, MAX_BLOCK_ROWS), MIN_BLOCK_ROWS)


class _ColumnPositions(Value):
    """The positions of a request's columns in the matrix. The positions of annotations are negative."""

    request: Request
    numeric: Indices
    others: Indices
    sparse: Indices

    @property
    def needs_the_matrix(self) -> bool:
        return bool(len(self.numeric) or len(self.sparse) or (self.others >= 0).any())


def _read_blocks(
    read: Callable[[int, int], Any],
    span: slice,
    columns: _ColumnPositions,
    annotations: Mapping[int, Cells],
    origin: Origin,
    numbers: NumberFormat,
) -> list[Block]:
    """Read the rows in `span`, and return them as one block with the requested columns."""
    request = columns.request
    lines = np.arange(span.start, span.stop) + 1
    rows = read(span.start, span.stop) if columns.needs_the_matrix else sparse.csr_array((len(lines), 1))
    single = frozenset(compress(request.numeric, columns.numeric >= 0) if rows.dtype == np.float32 else ())
    cells = {
        name: annotations[j] if j < 0 else _column_cells(rows, j, numbers)
        for name, j in zip(request.others, columns.others.tolist(), strict=True)
    }
    rows = with_entries(rows, numbers.without_markers(rows.data.astype(np.float64, copy=False)))
    values = rows[:, columns.numeric.clip(0)].toarray() if len(columns.numeric) else np.empty((len(lines), 0))
    block = Block(request.numeric, numbers.without_markers(values), cells, origin, lines, numbers, single=single)
    if request.sparse:
        is_whole = np.array_equal(columns.sparse, np.arange(rows.shape[1]))
        block = replace(block, sparse=rows if is_whole else rows[:, columns.sparse])
    return [block.with_values_from({i: annotations[j] for i, j in enumerate(columns.numeric.tolist()) if j < 0})]


def _column_cells(rows: Any, column: int, numbers: NumberFormat) -> Cells:
    return FloatCells(rows[:, [column]].toarray().ravel(), numbers)
