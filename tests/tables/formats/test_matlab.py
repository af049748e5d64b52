"""Finding the tables among the variables of a .mat file, and the damage that SciPy would not survive."""

import struct
import zlib

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat
from scipy.io.matlab import MatlabObject

from pca_cli.tables.formats import limits
from tests.helpers import assert_close, write
from tests.tables.formats.reading import opened, refusal, sheets_in, spare_memory, values_of
from tests.tables.formats.test_binary_formats import cell

MATRIX = np.array([[1.0, 2], [3, 5], [8, 13]])
VECTOR = np.array([1.0, 2, 4])
# Codes from MathWorks' "MAT-File Format", for the types of elements and for the classes of arrays.
INT8, INT32, UINT32, DOUBLE, ARRAY, COMPRESSED = 1, 5, 6, 9, 14, 15
CELL_CLASS, DOUBLE_CLASS, FUNCTION_CLASS, OPAQUE_CLASS = 1, 6, 16, 17


def saved(**variables):
    savemat("d.mat", variables)
    return "d.mat"


def structs(*elements, fields="ab"):
    return np.array(list(elements), dtype=[(field, object) for field in fields])


def element(element_type, content, order="<"):
    return struct.pack(f"{order}II", element_type, len(content)) + content + bytes(-len(content) % 8)


def array(array_class, shape, *contents, name=b"x", order="<"):
    flags = element(UINT32, struct.pack(f"{order}II", array_class, 0), order)
    sizes = element(INT32, struct.pack(f"{order}{len(shape)}i", *shape), order)
    return element(ARRAY, flags + sizes + element(INT8, name, order) + b"".join(contents), order)


def doubles(matrix, name=b"x", order="<"):
    values = element(DOUBLE, matrix.astype(f"{order}f8").tobytes("F"), order)
    return array(DOUBLE_CLASS, matrix.shape, values, name=name, order=order)


def opaque(class_name):
    names = b"".join(element(INT8, name) for name in (b"x", b"MCOS", class_name))
    return element(ARRAY, element(UINT32, struct.pack("<II", OPAQUE_CLASS, 0)) + names)


def file_of(*variables, order="<"):
    header = b"MATLAB 5.0 MAT-file".ljust(124) + struct.pack(f"{order}HH", 0x0100, 0x4D49)
    return write(header + b"".join(variables), "d.mat")


@pytest.mark.parametrize(
    ("value", "names"),
    [
        pytest.param(np.ones((2, 2)), ["x"], id="the smallest matrix"),
        pytest.param(np.ones((2, 2, 0)), [], id="empty"),
        pytest.param(VECTOR, [], id="one vector"),
        pytest.param({"a": VECTOR, "b": VECTOR[:, None]}, ["x"], id="a row and a column"),
        pytest.param({"a": VECTOR, "b": VECTOR * 1j}, [], id="a complex vector"),
        pytest.param({"a": "abc", "b": "def"}, [], id="two strings"),
        pytest.param({"a": MATRIX, "b": MATRIX}, ["x.a", "x.b"], id="two matrices"),
        pytest.param(MatlabObject(structs((MATRIX, 1)), "fit"), ["x.a"], id="an object"),
        pytest.param(cell(VECTOR, MATRIX, VECTOR), ["x{2}", "x"], id="cells of vectors and a matrix"),
        pytest.param(cell(*range(6)), [], id="cells in one row"),
        pytest.param(structs((1, 2), (3, 4), (5, 6)), ["x"], id="three records"),
        pytest.param(structs((1, 2), (3, 4), (5, "six")), [], id="too few numbers"),
        pytest.param(structs((1, 2), (3, 4), (5, [])), [], id="an empty field"),
        pytest.param(structs((1, 2, 3), (4, 5, 6), fields="abc"), [], id="two records"),
        pytest.param(structs((1, 2), (3, 4), (5, MATRIX)), ["x(3).b"], id="records with a matrix"),
    ],
)
def test_what_could_be_the_data_is_listed_under_its_matlab_name(value, names):
    assert sheets_in(saved(x=value)).listed == names


def test_labels_functions_and_matlabs_own_variable_are_not_the_data():
    function = array(FUNCTION_CLASS, (1, 1), doubles(MATRIX))
    assert sheets_in(file_of(opaque(b"datetime"), function, doubles(MATRIX, name=b""))).listed == []


def test_empty_arrays_may_leave_out_their_contents():
    cells = array(CELL_CLASS, (1, 3), element(ARRAY, b""), array(CELL_CLASS, (0, 0)), doubles(MATRIX, name=b""))
    assert sheets_in(file_of(cells)).listed == ["x{3}"]


@pytest.mark.parametrize("order", "<>")
def test_both_byte_orders_are_read(order):
    assert_close(values_of(opened(file_of(doubles(MATRIX, order=order), order=order))), MATRIX)


def test_the_description_says_where_the_vectors_are():
    vectors = {"a": VECTOR, "b": VECTOR}
    assert opened(saved(**vectors)).outline.description.endswith("a, b in a MATLAB workspace")
    assert opened(saved(s=vectors)).outline.description.endswith("a, b in MATLAB's variable s")


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        (structs((1, 2), (3, 4), (5, 6)), "struct2table(x)"),
        (cell(VECTOR, VECTOR, VECTOR[:2]), "writecell(x"),
        (np.array([[1, 2, "u"]] * 3, dtype=object), "writecell(x"),
        (sparse.csc_array(MATRIX * 1j), "real(x)"),
    ],
    ids=["structs", "vectors of two lengths", "numbers and letters", "complex"],
)
def test_data_that_is_not_read_comes_with_a_way_to_convert_it(value, advice):
    assert advice in refusal(saved(x=value))


def test_the_limit_on_columns_applies_after_transposing(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    opened(saved(x=MATRIX))
    assert "3 columns" in refusal(saved(x=MATRIX), transpose=True)


def test_both_the_stored_variables_and_the_table_as_floats_must_fit_in_memory():
    with spare_memory(8000):
        assert "Save it as CSV" in refusal(saved(x=np.ones((1000, 2), np.int8)))
        assert "Save the table alone" in refusal(saved(x=MATRIX, other=np.ones(1000)))


def test_a_compressed_variable_is_unpacked_whole():
    packed = zlib.compress(doubles(MATRIX))
    assert_close(values_of(opened(file_of(struct.pack("<II", COMPRESSED, len(packed)) + packed))), MATRIX)


TWO_VALUES = element(DOUBLE, bytes(16))


@pytest.mark.parametrize(
    ("variable", "complaint"),
    [
        (doubles(MATRIX)[:-1], "middle of a variable"),
        (TWO_VALUES, "not where it should be"),
        (array(DOUBLE_CLASS, (1, 2), TWO_VALUES[:-8]), "shorter than it declares"),
        (array(DOUBLE_CLASS, (1, 2)), "no contents"),
        (element(ARRAY, element(UINT32, bytes(8)) + element(INT32, bytes(8))), "no contents"),
        (array(DOUBLE_CLASS, (2,), TWO_VALUES), "the shape (2,)"),
        (array(DOUBLE_CLASS, (-1, -2), TWO_VALUES), "the shape (-1, -2)"),
        (array(DOUBLE_CLASS, (1, 2), element(99, bytes(16))), "not of a known type"),
        (array(DOUBLE_CLASS, (1, 2), TWO_VALUES, TWO_VALUES), "not of a known type"),
        (array(DOUBLE_CLASS, (3, 2), TWO_VALUES), "declares 6 values, and holds 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(variable, complaint):
    assert complaint in refusal(file_of(variable))
