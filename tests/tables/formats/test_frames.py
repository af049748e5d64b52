"""DataFrames and arrays as tables in memory."""

import numpy as np
import pandas as pd
import pytest

from pca_cli.errors import PcaError
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Origin, Request
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats import memory
from pca_cli.tables.formats.frames import frame_table, mask_missing_labels
from pca_cli.tables.formats.memory import array_table
from pca_cli.tables.schema import Declared
from tests.helpers import assert_close
from tests.tables.formats.reading import blocks_of, texts_of, values_of

ORIGIN = Origin("the data", 0)


def table_of(columns, index=None, declared=None, **options):
    return frame_table(pd.DataFrame(columns, index), ORIGIN, ReadSettings(**options), "in memory", declared)


@pytest.mark.parametrize(
    ("index", "is_kept"),
    [
        (pd.RangeIndex(0, 2), False),
        (pd.RangeIndex(1, 3), False),
        (pd.RangeIndex(2000, 2002), True),
        (pd.RangeIndex(0, 20, 10), True),
        (pd.RangeIndex(0, 2, name="run"), True),
        (pd.Index(["u", "v"]), True),
    ],
)
def test_an_index_names_the_rows_unless_it_only_counts_them(index, is_kept):
    table = table_of({"a": [1.5, 2.5]}, index)
    assert table.schema.having(Role.ROW_NAMES) == ([index.name or ""] if is_kept else [])


def test_the_levels_of_column_labels_are_joined():
    assert table_of({("mass", " dry"): [1.0], ("depth", ""): [2.0]}).names == ("mass dry", "depth")


def test_dtypes_declare_the_types_and_are_remembered():
    columns = {"day": pd.to_datetime(["2024-01-01"]), "ok": [True], "dose": pd.Categorical([5]), "n": np.int8([1])}
    schema = table_of(columns).schema
    assert [schema[name].type for name in columns] == ["time", "true/false", "group", None]
    assert str(schema["n"].stored_type) == "int8"


def test_labelled_codes_and_mixed_objects_have_no_type_to_be_written_in():
    table = table_of({"sex": [1, 2], "mixed": [1, "x"]}, declared={"sex": Declared(value_labels={"1": "male"})})
    assert texts_of(table, "sex") == ["male", "2"]
    assert table.schema["sex"].stored_type is None
    assert table.schema["mixed"].stored_type is None


def test_a_column_is_numeric_if_it_holds_numbers_however_they_are_stored():
    columns = {"words": ["u", "v"], "digits": ["1", "2"], "empty": np.nan, "ok": [True, False], "x": [1.5, np.nan]}
    schema = table_of(columns, pd.Index([7, 9], name="id")).schema
    assert [name for name in schema.names if schema.is_numeric(name)] == ["digits", "x", "id"]
    assert schema.stored_as_text.tolist() == [True, True, False, False, False, False]


def test_a_frame_of_text_alone_gives_numbers():
    assert_close(values_of(table_of({"a": ["1,5", "2"], "b": ["3", "4"]})), [[1.5, 3], [2, 4]])


def test_the_given_decimal_mark_settles_an_ambiguous_cell():
    assert values_of(table_of({"a": ["1,234"]}, decimal=",")).item() == 1.234
    assert values_of(table_of({"a": ["1,234"]}, decimal=".")).item() == 1234


def test_only_float32_columns_count_as_single_precision():
    table = table_of({"text": ["1"], "whole": np.int32([2**24 + 1]), "double": [1 / 3], "single": np.float32([0.1])})
    (block,) = blocks_of(table, Request(table.names))
    assert block.single == {"single"}
    assert texts_of(table, "single") == ["0.1"]
    assert float(*texts_of(table, "double")) == 1 / 3


def test_a_marker_that_is_a_number_names_a_code_and_not_a_label():
    labels = {"1": "9", "2": "Refused"}
    assert_close(mask_missing_labels(pd.Series([1.0, 2.0]), labels, ["9", "refused"]), [1, np.nan])


@pytest.mark.parametrize("array", [np.ones(3), np.ones((3, 0)), np.ones((3, 2), complex), np.full((3, 2), "x")])
def test_an_array_needs_rows_and_columns_of_numbers(array):
    with pytest.raises(PcaError, match="rows and columns of numbers"):
        array_table(array, ORIGIN, ReadSettings())


def test_an_array_is_served_in_blocks_of_numbered_rows(monkeypatch):
    monkeypatch.setattr(memory, "BLOCK_CELLS", 40)
    array = np.arange(100.0).reshape(50, 2)
    table = array_table(array, ORIGIN, ReadSettings())
    blocks = blocks_of(table, Request(["x2", "x1"]))
    assert np.concatenate([block.lines for block in blocks]).tolist() == list(range(1, 51))
    assert_close(np.vstack([block.values for block in blocks]), array[:, ::-1])


@pytest.mark.parametrize(("rows", "is_all_in_head"), [(memory.HEAD_ROWS, True), (memory.HEAD_ROWS + 1, False)])
def test_a_table_knows_whether_its_first_rows_are_all_its_rows(rows, is_all_in_head):
    assert array_table(np.ones((rows, 1)), ORIGIN, ReadSettings()).outline.is_all_in_head == is_all_in_head


@pytest.mark.parametrize(("dtype", "marker", "decimal"), [(np.float32, "-999.9", None), (np.float64, "-999,9", ",")])
def test_a_marker_is_found_in_an_array_of_either_precision(dtype, marker, decimal):
    table = array_table(np.array([[-999.9, 1]], dtype), ORIGIN, ReadSettings(na=marker, decimal=decimal))
    assert_close(values_of(table), [[np.nan, 1]])
    assert table.head(0).is_single == (dtype is np.float32)
