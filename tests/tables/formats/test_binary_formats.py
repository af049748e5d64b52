"""R, MATLAB, Parquet and .npy files: odd but valid contents, damage, and huge declared shapes."""

import io
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from scipy.io import savemat

from pca_cli.tables.formats import limits
from tests import r_files as r
from tests.helpers import assert_close, correlated, fitted, pca, records, svd, write

MATRIX = correlated(12, 3).round(3)
FRAME = pd.DataFrame(MATRIX, columns=list("abc"))
COLUMNS = [r.reals(column) for column in MATRIX.T]
LABELS = np.eye(3)[np.arange(12) % 3]


def is_pca_of(matrix, path, **options):
    assert_close(fitted(path, **options).explained_variance, svd(matrix)[0])


def refusal(*arguments):
    return " ".join(pca("fit", *arguments, status=1).stderr.split())


def other_columns(path, name):
    return [row[name] for row in records(pca("project", path, "-k", 1).stdout)]


def with_column(column):
    return r.save_rds(r.frame([*"abc", "extra"], [*COLUMNS, column], 12))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("row", [0, 5, 11])
def test_r_missing_numbers(row):
    matrix = MATRIX.copy()
    matrix[row, 1] = r.NA_REAL
    for value in r.reals(matrix), r.frame("abc", [r.reals(column) for column in matrix.T], 12):
        is_pca_of(np.delete(MATRIX, row, axis=0), r.save_rds(value), missing="drop")


def test_r_repeated_names_keep_their_columns():
    is_pca_of(MATRIX, r.save_rds(r.frame("aba", COLUMNS, 12)))


def test_r_logical_matrix():
    truths = np.random.default_rng(0).random((12, 3)) < 0.5
    is_pca_of(truths * 1.0, r.save_rds(r.logicals(truths, dimnames=r.listed(r.NULL, r.strings(*"abc")))))


def test_r_named_dimensions_with_a_null():
    dimnames = r.listed(r.NULL, r.strings(*"abc"), names=r.strings("case", "measure"))
    is_pca_of(MATRIX, r.save_rds(r.reals(MATRIX, dimnames=dimnames, class_=r.strings("table"))))


NEW_YORK = r.strings("America/New_York")
CLOCK_FIELDS = [r.integers([field] * 12) for field in (0, 30, 23, 1, 6, 124, 1, 182, 1)]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (r.strings(*[b"caf\xe9"] * 12), ["café", "café"]),
        (r.integers([1, 2] * 6, levels=r.strings("u", None), class_=r.strings("factor")), ["u", ""]),
        (r.reals([1719891000] * 12, class_=r.strings("POSIXct"), tzone=NEW_YORK), ["2024-07-01 23:30:00-04:00"] * 2),
        (r.listed(*CLOCK_FIELDS, class_=r.strings("POSIXlt"), tzone=NEW_YORK), ["2024-07-01 23:30:00-04:00"] * 2),
        (r.reals([2024, 2024.25] * 6, class_=r.strings("yearqtr")), ["2024-01-01", "2024-04-01"]),
    ],
    ids=["latin-1", "addNA", "POSIXct", "POSIXlt", "yearqtr"],
)
def test_r_columns_that_are_not_numbers(column, expected):
    assert other_columns(with_column(column), "extra")[:2] == expected


def test_r_descending_sequence():
    path = r.save_rds(r.frame("abc", [*COLUMNS[:2], r.sequence(12, 12, -1)], 12))
    is_pca_of(np.column_stack([MATRIX[:, :2], np.arange(12, 0, -1)]), path, columns=["a", "b", "c"])


def test_r_workspace_with_objects_that_are_not_data():
    many = {f"v{i}": r.reals([i]) for i in range(1100)}
    raw = r.item(24, r.ints(2) + b"ab")
    path = r.save_workspace(f=r.function(), raw=raw, long=r.sequence(2e9, 1, 1), m=r.reals(MATRIX), **many)
    is_pca_of(MATRIX, path)
    assert "R's object m" in pca("fit", path).stderr


def r_sparse(matrix):
    stored = sparse.csc_array(matrix)
    slots = {"i": r.integers(stored.indices), "p": r.integers(stored.indptr), "x": r.reals(stored.data)}
    return r.item(25, b"", **slots, Dim=r.integers(matrix.shape), class_=r.strings("dgCMatrix"))


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (r_sparse(MATRIX), "data"),
        (r.item(25, b"", x=r.reals(MATRIX), class_=r.strings("Assay")), "data@x"),
        (r.item(4, r.ints(0) + r.GLOBAL_ENVIRONMENT + r.pairs(x=r.reals(MATRIX)) + r.NULL + r.NULL), "data$x"),
        (r.listed(*COLUMNS, names=r.strings(*"abc")), "data"),
    ],
    ids=["sparse", "S4", "environment", "list of columns"],
)
def test_r_data_is_not_passed_over_for_its_labels(data, name):
    path = r.save_workspace(data=data, labels=r.reals(LABELS))
    assert f"{name}, labels" in refusal(path)
    is_pca_of(MATRIX, path, sheet=name)


def test_r_array_is_refused_by_name():
    path = r.save_workspace(cube=r.reals(np.ones((2, 2, 2))))
    assert "cube is an array of 3 dimensions" in refusal(path)


def cell(*members):
    cells = np.empty(len(members), dtype=object)
    cells[:] = members
    return cells


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (sparse.csc_array(MATRIX), "data"),
        ({"note": "text", "inner": {"X": MATRIX}}, "data.inner.X"),
        (cell("text", MATRIX), "data{2}"),
        (np.array([(1, 2), (3, MATRIX)], dtype=[("n", object), ("X", object)]), "data(2).X"),
        (dict(zip("abc", MATRIX.T, strict=True)), "data"),
    ],
    ids=["sparse", "struct", "cell", "array of structs", "struct of columns"],
)
def test_matlab_data_is_not_passed_over_for_its_labels(data, name):
    savemat("d.mat", {"data": data, "labels": LABELS}, do_compression=True)
    assert f"{name}, labels" in refusal("d.mat")
    is_pca_of(MATRIX, "d.mat", sheet=name)
    assert f"MATLAB's variable {name}" in pca("fit", "d.mat", "--sheet", name).stderr


@pytest.mark.parametrize(
    ("data", "kind"),
    [(np.ones((3, 3, 3)), "an array of 3"), (MATRIX * 1j, "a complex matrix"), (MATRIX.astype(object), "a cell array")],
)
def test_matlab_data_that_is_not_read_is_refused_by_name(data, kind):
    savemat("d.mat", {"data": data, "labels": LABELS})
    assert f"data is {kind}" in refusal("d.mat", "--sheet", "data")


def test_matlab_table_is_refused_by_name():
    def element(type, content):
        return struct.pack("<II", type, len(content)) + content + bytes(-len(content) % 8)

    savemat("d.mat", {"labels": LABELS})
    names = b"".join(element(1, name) for name in (b"results", b"MCOS", b"table"))
    table = element(14, element(6, struct.pack("<II", 17, 0)) + names + element(14, b""))
    write(Path("d.mat").read_bytes() + table, "d.mat")
    assert "labels, results" in refusal("d.mat")
    assert "writetable(results" in refusal("d.mat", "--sheet", "results")


def save_matlab(matrix):
    savemat("d.mat", {"x": matrix})
    return "d.mat"


@pytest.mark.parametrize("named", ["lake", "lake/sales", "lake/sales/year=2024"])
@pytest.mark.parametrize(
    ("log", "kind"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/a", "Hudi")]
)
def test_versioned_tables_are_refused(named, log, kind):
    Path("lake/sales", log).parent.mkdir(parents=True)
    Path("lake/sales", log).touch()
    Path("lake/sales/year=2024").mkdir()
    FRAME.to_parquet("lake/sales/year=2024/part.parquet")
    assert kind in refusal(named)


def test_a_named_range_index_is_carried():
    FRAME.set_axis(pd.RangeIndex(2000, 2024, 2, name="year")).to_parquet("d.parquet", row_group_size=5)
    is_pca_of(MATRIX, "d.parquet")
    assert other_columns("d.parquet", "year") == [str(year) for year in range(2000, 2024, 2)]


def test_hives_null_partition_is_missing():
    pq.write_to_dataset(pa.Table.from_pandas(FRAME.assign(site=["a", None] * 6)), "parts", ["site"])
    assert sorted(other_columns("parts", "site")) == [""] * 6 + ["a"] * 6


def save_npy(matrix):
    np.save("d.npy", matrix)
    return "d.npy"


def save_parquet(matrix):
    pd.DataFrame(matrix, columns=list("abc")).to_parquet("d.parquet")
    return "d.parquet"


@pytest.mark.parametrize("save", [lambda matrix: r.save_rds(r.reals(matrix)), save_matlab, save_npy, save_parquet])
def test_a_file_that_is_cut_short_is_named(save):
    path = save(MATRIX)
    content = Path(path).read_bytes()
    for length in 20, len(content) // 2, len(content) - 3:
        message = refusal(write(content[:length], path))
        assert path in message
        assert "damaged" in message


def test_an_npy_of_objects_is_not_called_damaged():
    assert "holds Python objects" in refusal(save_npy(MATRIX.astype(object)))


@pytest.mark.parametrize("shape", [(10**10, 1000), (0, 10**10), (10**10, 0)])
def test_huge_npy(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    assert f"shape {shape}" in refusal(write(header.getvalue() + bytes(64), "d.npy"))


def test_huge_r_frame():
    path = r.save_rds(r.frame("ab", [r.sequence(2e9, 1, 1)] * 2, 2 * 10**9))
    assert "limit for a file of that size is 20,000,000" in refusal(path)


def test_huge_matlab_matrices():
    assert "limit for a file" in refusal(save_matlab(sparse.csc_array(([1.0], ([0], [0])), shape=(10**9, 2))))
    for value in MATRIX, MATRIX.astype(object):
        content = Path(save_matlab(value)).read_bytes()
        write(content.replace(struct.pack("<ii", 12, 3), struct.pack("<ii", 10**9, 3)), "d.mat")
        assert "declares 3,000,000,000" in refusal("d.mat")


def test_huge_parquet(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COUNT_IN_ANY_FILE", 1000)
    pq.write_table(pa.table({"a": np.zeros(10**6)}), "d.parquet", store_schema=False, write_statistics=False)
    assert "declares 1,000,000 rows" in refusal("d.parquet")
