"""Tables whose numbers are a sparse matrix, and the checks on the arrays that store one."""

import zipfile

import numpy as np
import pytest
from scipy import sparse

from pca_cli.errors import PcaError, UsageError
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Origin, Request
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats import npz
from pca_cli.tables.formats import sparse as sparse_tables
from pca_cli.tables.formats.memory import HEAD_ROWS
from pca_cli.tables.formats.sparse import Annotation, SparseRows, SparseTable, require_sparse_fits, validated_csr
from pca_cli.tables.formats.sparse_parts import read_csr_rows, require_matching_parts
from pca_cli.values import replace
from tests.helpers import assert_close
from tests.tables.formats.reading import blocks_of, opened, refusal, spare_memory, texts_of, values_of

COUNTS = np.array([[1.0, 0, 2], [0, 3, 4]])
PARTS = {"data": [1.0, 2, 3, 4], "indices": [0, 2, 1, 2], "indptr": [0, 2, 4]}
CELLS = {"barcode": ["u", "v"], "depth": ["10", "20"]}
GENES = {"id": ["g1", "g2", "g3"], "symbol": ["A", "B", "C"]}


def rows_of(matrix):
    return SparseRows.from_matrix(sparse.csr_array(matrix), "d")


def table_of(rows=None, cells=CELLS, genes=GENES, **options):
    annotations = ({name: Annotation.of_texts(texts) for name, texts in axis.items()} for axis in (cells, genes))
    return SparseTable(rows or rows_of(COUNTS), Origin("d", 0), ReadSettings(**options), "sparse", *annotations)


def test_the_annotations_of_the_rows_come_before_the_matrix():
    table = table_of()
    assert table.names == ("barcode", "depth", "g1", "g2", "g3")
    assert [table.schema[name].role for name in CELLS] == [Role.ROW_NAMES, Role.ANNOTATION]
    assert table.schema.stored_as_text.tolist() == [True, True, False, False, False]
    assert [table.head(field).texts[1] for field in range(5)] == ["v", "20", "0", "3", "4"]


def test_annotations_and_counts_can_each_be_read_as_numbers_or_as_text():
    table = table_of()
    assert_close(values_of(table, "g3", "depth", "g1"), [[2, 10, 1], [4, 20, 0]])
    assert texts_of(table, "g1") == ["1", "0"]
    assert texts_of(table, "barcode") == ["u", "v"]


@pytest.mark.parametrize("columns", [[0, 1, 2], [2, 0]])
def test_columns_can_be_read_without_being_made_dense(columns):
    (block,) = blocks_of(table_of(), Request([], sparse=[GENES["id"][j] for j in columns]))
    assert_close(block.sparse.toarray(), COUNTS[:, columns])
    assert block.lines.tolist() == [1, 2]


def test_reading_only_annotations_leaves_the_matrix_unread():
    unreadable = replace(rows_of(COUNTS), read=lambda start, stop: pytest.fail("The matrix was read."))
    assert texts_of(table_of(unreadable), "depth") == ["10", "20"]


@pytest.mark.parametrize(("dtype", "single"), [(np.float32, {"g1"}), (np.float64, set())])
def test_only_the_matrix_can_be_in_single_precision(dtype, single):
    (block,) = blocks_of(table_of(rows_of(COUNTS.astype(dtype))), Request(["depth", "g1"]))
    assert block.single == single


@pytest.mark.parametrize(
    ("options", "label"), [({}, ""), ({"names": "symbol"}, "B"), ({"names": "symbol", "annotations": "a.csv"}, "")]
)
def test_names_come_from_the_matrixs_own_annotations_unless_a_file_is_given(options, label):
    assert table_of(**options).schema["g2"].label == label


def test_names_must_be_as_many_as_the_rows_and_the_columns():
    with pytest.raises(PcaError, match="its 2 rows"):
        table_of(cells={"barcode": ["u"]})
    with pytest.raises(PcaError, match="its 3 columns"):
        table_of(genes={"id": ["g1"]})


def test_only_true_or_false_annotations_mark_columns():
    genes = GENES | {"kept": ["TRUE", "", "1"], "blank": [""] * 3, "rank": ["0", "1", "2"]}
    assert table_of(genes=genes).marked_columns() == {"kept": {"g1", "g3"}}


def test_a_fraction_shows_that_the_matrix_of_an_anndata_is_not_counts():
    for matrix, fraction in (COUNTS, None), (COUNTS * [1, 1.5, 1], 4.5):
        table = table_of(rows_of(matrix))
        table.layer = "X"
        assert table.non_count_value() == fraction


def test_workers_can_read_only_a_matrix_that_is_in_a_file():
    request = Request(["g1"])
    assert blocks_of(table_of(replace(rows_of(COUNTS), is_in_a_file=True)), request, scheduler="unused")
    with pytest.raises(UsageError, match="cannot be read by a cluster"):
        blocks_of(table_of(), request, scheduler="unused")


def test_a_long_matrix_is_not_all_in_its_first_rows():
    assert table_of().outline.is_all_in_head
    assert not table_of(rows_of(np.ones((HEAD_ROWS + 1, 3))), cells={}).outline.is_all_in_head


def test_columns_that_will_be_made_dense_count_towards_the_size_of_a_block(monkeypatch):
    monkeypatch.setattr(sparse_tables, "BLOCK_CELLS", 60)
    table = table_of(rows_of(np.ones((50, 3))), cells={})
    blocks = blocks_of(table, Request(["g1"], sparse=["g2", "g3"], dense_width=2))
    assert list(map(len, blocks)) == [20, 20, 10]


def test_the_entries_must_fit_in_memory_unless_they_are_streamed():
    with spare_memory(80_000):  # the values alone, as float64
        require_sparse_fits((100, 100), 10_000, "d", is_streamed=True)
        with pytest.raises(PcaError, match="of memory"):
            require_sparse_fits((100, 100), 10_000, "d")
        with pytest.raises(PcaError, match="of memory"):
            require_sparse_fits((100_000, 100), 10_000, "d", is_streamed=True)
        with pytest.raises(PcaError, match="Transposing"):
            replace(rows_of(COUNTS), entries=10_000).transposed("d")


@pytest.mark.parametrize("shape", [(3,), (3, 0), (2, 2, 2)])
def test_a_matrix_needs_rows_and_columns(shape):
    with pytest.raises(PcaError, match="rows and columns of numbers"):
        require_sparse_fits(shape, 1, "d")


def test_repeated_entries_are_added_without_overflow():
    matrix = sparse.csr_array((np.int8([100, 100]), [0, 0], [0, 2]), shape=(1, 1))
    assert validated_csr(matrix, "d").data.tolist() == [200]


def stored(**changes):
    return {name: np.array(values) for name, values in (PARTS | changes).items()}


def test_a_range_of_rows_is_read_from_the_stored_arrays():
    assert_close(read_csr_rows(stored(), 3, "d", 1, 2).toarray(), COUNTS[1:])
    assert read_csr_rows(stored(indptr=[0, 0, 4]), 3, "d", 0, 1).nnz == 0


@pytest.mark.parametrize("indptr", [[-1, 2, 4], [0, 2, 5], [0, 3, 2]])
def test_offsets_must_be_in_order_and_within_the_entries(indptr):
    with pytest.raises(PcaError, match="out of order"):
        read_csr_rows(stored(indptr=indptr), 3, "d", 0, 2)


@pytest.mark.parametrize(
    "damage",
    [
        {"indptr": [0, 4]},
        {"indptr": [1, 2, 4]},
        {"indptr": [0, 2, 3]},
        {"indices": [0, 2, 1]},
        {"indices": [0, 2, 1.5, 2]},
    ],
    ids=str,
)
def test_the_stored_arrays_must_agree(damage):
    with pytest.raises(PcaError, match="damaged"):
        require_matching_parts(stored(**damage), 2, "d")


def test_indices_may_be_stored_as_floats():
    require_matching_parts(stored(indices=[0.0, 2.0, 1.0, 2.0]), 2, "d")


def test_an_npz_by_rows_is_streamed_in_pieces(monkeypatch):
    monkeypatch.setattr(npz, "PIECE_SIZE", 24)
    matrix = np.arange(1.0, 101).reshape(10, 10)
    sparse.save_npz("d.npz", sparse.csr_array(matrix))
    with spare_memory(matrix.nbytes):
        assert_close(values_of(opened("d.npz")), matrix)


def test_an_npz_whose_values_are_cut_short_is_refused():
    sparse.save_npz("whole.npz", sparse.csr_array(COUNTS))
    with zipfile.ZipFile("whole.npz") as whole, zipfile.ZipFile("d.npz", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name)[: -1 if name == "data.npy" else None])
    assert "cut short" in refusal("d.npz")
