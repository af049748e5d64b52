"""Finding the tables among the objects of an R file, and reading its matrices."""

import numpy as np
import pytest
from scipy import sparse

from pca_cli.tables.formats import limits
from tests import r_files as r
from tests.helpers import assert_close, write
from tests.tables.formats.r.test_columns import as_character
from tests.tables.formats.reading import opened, refusal, sheets_in, spare_memory, texts_of, values_of

MATRIX = np.array([[1.0, 0], [2, 3], [0, 4]])
TABLE = r.reals(MATRIX)
VECTOR = r.reals([1, 2, 4])
ROW_NAMES = r.strings(*"uvw")


def named_list(**members):
    return r.listed(*members.values(), names=r.strings(*members))


def text_matrix(*cells):
    return r.item(16, r.ints(len(cells)) + b"".join(map(r.chars, cells)), dim=r.integers([2, len(cells) // 2]))


def environment(frame=r.NULL, hash_table=r.NULL):
    return r.item(4, r.ints(0) + r.GLOBAL_ENVIRONMENT + frame + hash_table + r.NULL)


def reference(number):
    """Refers to the nth symbol or environment of the file."""
    return r.ints(number << 8 | 255)


def tables_in(value):
    return sheets_in(r.save_rds(value)).listed


@pytest.mark.parametrize(
    ("value", "names"),
    [
        pytest.param(named_list(fit=named_list(x=TABLE), y=TABLE), ["fit$x", "y"], id="nested"),
        pytest.param(r.listed(r.NULL, r.listed(TABLE)), ["2$1"], id="unnamed"),
        pytest.param(r.listed(TABLE, names=r.strings(None)), ["1"], id="named NA"),
        pytest.param(r.ints(2) + TABLE + r.NULL, ["1"], id="pairlist"),
        pytest.param(environment(hash_table=r.listed(r.NULL, r.pairs(x=TABLE))), ["x"], id="hashed environment"),
        pytest.param(environment(r.pairs(me=reference(1), x=TABLE)), ["x"], id="environment that holds itself"),
        pytest.param(named_list(e=environment(r.pairs(x=TABLE))), ["e$x"], id="environment in a list"),
        pytest.param(r.item(25, b"", x=TABLE, Dim=r.integers([3, 2])), ["x"], id="S4 without a class"),
        pytest.param(r.listed(TABLE, Dim=r.integers([3, 2]), class_=r.strings("fit")), ["1"], id="list with a Dim"),
        pytest.param(named_list(x=r.reals(np.ones((0, 2)))), [], id="no rows"),
        pytest.param(named_list(x=r.item(25, b"", dim=r.integers([3, 2]))), [], id="no values"),
        pytest.param(named_list(x=text_matrix("u", "v", "1.5", "2")), ["x"], id="numbers as text"),
        pytest.param(named_list(x=text_matrix("u", "v", None, "w")), [], id="words"),
        pytest.param(named_list(x=as_character(TABLE, r.pairs(dim=r.integers([3, 2])))), ["x"], id="as.character"),
        pytest.param(named_list(x=ROW_NAMES, y=ROW_NAMES, z=VECTOR), [], id="one numeric vector"),
        pytest.param(r.listed(VECTOR, VECTOR, class_=r.strings("POSIXlt")), [], id="fields of a time"),
    ],
)
def test_tables_are_found_at_any_depth_under_their_r_names(value, names):
    assert tables_in(value) == names


def test_a_table_of_vectors_takes_every_vector_of_their_length():
    others = {"short": r.reals([1]), "column": r.reals(np.ones((3, 1))), "list": r.listed(*[r.NULL] * 3)}
    path = r.save_workspace(d=named_list(id=ROW_NAMES, a=VECTOR, b=VECTOR, **others))
    table = opened(path, "d")
    assert table.names == ("id", "a", "b")
    assert table.outline.description == "the vectors id, a, b in R's object d"


def test_the_description_does_without_names_that_are_not_there():
    assert opened(r.save_rds(r.listed(VECTOR, VECTOR))).outline.description == "2 vectors in an R file"
    assert opened(r.save_rds(TABLE)).outline.description == "an R object"
    assert opened(r.save_workspace(m=TABLE)).outline.description == "R's object m"


@pytest.mark.parametrize(
    ("row_names", "column_names", "names"),
    [
        (r.NULL, r.NULL, ("x1", "x2")),
        (ROW_NAMES, r.NULL, ("x1", "x2", "")),
        (r.NULL, r.strings("a", "b"), ("a", "b")),
    ],
    ids=["neither", "rows", "columns"],
)
def test_a_matrix_keeps_the_names_that_it_has(row_names, column_names, names):
    table = opened(r.save_rds(r.reals(MATRIX, dimnames=r.listed(row_names, column_names))))
    assert table.names == names
    assert table.schema.has_header == (names != ("x1", "x2"))


def test_a_matrix_of_text_gives_its_numbers():
    assert_close(values_of(opened(r.save_rds(text_matrix("u", "v", "1.5", "2")))), [[1.5], [2]])


def test_a_matrix_of_reals_keeps_its_fractions():
    assert_close(values_of(opened(r.save_rds(r.reals(MATRIX / 4)))), MATRIX / 4)


@pytest.mark.parametrize(
    ("type_code", "values", "kind"), [(15, bytes(64), "a complex matrix"), (24, bytes(4), "a matrix of raw bytes")]
)
def test_complex_and_raw_matrices_are_refused(type_code, values, kind):
    path = r.save_rds(r.item(type_code, r.ints(4) + values, dim=r.integers([2, 2])))
    assert f"d.rds holds {kind}" in refusal(path)


def package_matrix(class_name, matrix, **attributes):
    """A matrix of the Matrix package. The third letter of its class says how it is stored."""
    by_column, by_row, triplets = sparse.csc_array(matrix), sparse.csr_array(matrix), sparse.coo_array(matrix)
    indices, values = {
        "C": ({"i": by_column.indices, "p": by_column.indptr}, by_column.data),
        "R": ({"j": by_row.indices, "p": by_row.indptr}, by_row.data),
        "T": ({"i": triplets.row, "j": triplets.col}, triplets.data),
        "e": ({}, matrix.ravel(order="F")),
    }[class_name[2]]
    slots = {name: r.integers(index) for name, index in indices.items()}
    if not class_name.startswith("n"):
        slots["x"] = r.reals(values)
    return r.save_rds(
        r.item(25, b"", **slots, **attributes, Dim=r.integers(matrix.shape), class_=r.strings(class_name))
    )


@pytest.mark.parametrize("class_name", ["dgCMatrix", "dgRMatrix", "dgTMatrix", "dgeMatrix"])
def test_each_storage_of_the_matrix_package_is_read_with_its_names(class_name):
    table = opened(package_matrix(class_name, MATRIX, Dimnames=r.listed(ROW_NAMES, r.strings("a", "b"))))
    assert_close(values_of(table, "a", "b"), MATRIX)
    assert texts_of(table, "") == list("uvw")


def test_a_pattern_matrix_holds_ones_and_a_symmetric_one_is_mirrored():
    assert_close(values_of(opened(package_matrix("ngCMatrix", MATRIX))), MATRIX.clip(0, 1))
    symmetric = MATRIX.T @ MATRIX
    assert_close(values_of(opened(package_matrix("dsCMatrix", np.triu(symmetric)))), symmetric)


def test_a_triangular_matrix_is_refused_by_its_class():
    assert "a dtCMatrix" in refusal(package_matrix("dtCMatrix", np.eye(2)))


@pytest.mark.parametrize(("shape", "noun"), [((10**9, 2), "rows"), ((2, 10**9), "columns")])
def test_the_implausible_side_of_a_sparse_matrix_is_named(shape, noun):
    path = r.save_rds(r.item(25, b"", Dim=r.integers(shape), class_=r.strings("dgTMatrix")))
    assert f"1,000,000,000 {noun}" in refusal(path)


def test_the_values_of_nested_frames_count_towards_the_limit():
    inner = r.frame("ab", [r.sequence(15e6, 1, 1)] * 2, 15 * 10**6)
    with spare_memory(10**6):
        assert "30,000,000 values" in refusal(r.save_rds(r.frame("x", [inner], 15 * 10**6)))


def test_both_the_file_and_its_expanded_values_must_fit_in_memory():
    with spare_memory(8000):
        assert "of memory" in refusal(r.save_rds(r.frame("ab", [r.sequence(1000, 1, 1)] * 2, 1000)))
        assert "of memory" in refusal(r.save_workspace(x=TABLE, other=r.reals(np.ones(1000))))


def test_the_limit_on_columns_applies_after_transposing(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    opened(r.save_rds(TABLE))
    assert "3 columns" in refusal(r.save_rds(TABLE), transpose=True)


PACKAGE = r.ints(248, 0, 1) + r.chars("package:stats")


@pytest.mark.parametrize(
    ("other", "references"),
    [
        pytest.param(PACKAGE, 1, id="package"),
        pytest.param(r.ints(250), 0, id="base namespace"),
        pytest.param(r.item(23, b""), 1, id="weak reference"),
        pytest.param(r.item(23, b"", note=r.NULL), 2, id="weak reference with an attribute"),
        pytest.param(r.ints(2 | 1 << 9) + r.pairs(note=r.NULL) + VECTOR + r.NULL, 1, id="pairlist with an attribute"),
    ],
)
def test_objects_without_data_are_skipped_and_later_references_still_hold(other, references):
    # R writes each symbol once. The second matrix refers to the symbol `dim` of the first.
    second = r.ints(14 | 1 << 9, 6) + MATRIX.astype(">f8").tobytes("F")
    second += r.ints(2 | 1 << 10) + reference(references + 1) + r.integers([3, 2]) + r.NULL
    assert tables_in(r.listed(other, TABLE, second)) == ["2", "3"]


def test_a_workspace_may_hold_one_environment_under_two_names():
    path = r.save_workspace(first=environment(r.pairs(x=TABLE)), again=reference(2))
    assert sheets_in(path).listed == ["first$x"]


def test_a_workspace_in_ascii_is_read():
    # save(m, ascii = TRUE), for m <- matrix(c(1, 2, 3, 5), 2)
    words = "RDA2 A 2 262144 131840 1026 1 262153 1 m 526 4 1 2 3 5 1026 1 262153 3 dim 13 2 2 2 254 254 "
    assert_close(values_of(opened(write(words.replace(" ", "\n")))), [[1, 3], [2, 5]])


@pytest.mark.parametrize(("option", "text"), [("utf-8", "ж"), ("cp1252", "æ")])
def test_the_encoding_that_a_file_declares_applies_unless_another_is_given(option, text):
    header = b"X\n" + r.ints(3, 0x40000, 0x30500, 6) + b"CP1251"
    path = write(header + r.frame("c", [r.strings(b"\xe6")], 1))
    assert texts_of(opened(path, encoding=option), "c") == [text]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (r.ints(14, 10**9), "declares 1,000,000,000 values"),
        (r.ints(14, 2) + bytes(8), "middle of a vector"),
        (TABLE + r.NULL, "more bytes follow"),
        (r.frame([], [], 0), "no columns"),
    ],
    ids=["too long", "too short", "more bytes", "no columns"],
)
def test_damage_is_named(content, complaint):
    assert complaint in refusal(r.save_rds(content))
