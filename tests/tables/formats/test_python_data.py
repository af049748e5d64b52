"""The Python objects that can be given as data."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from pca_cli.errors import PcaError
from pca_cli.settings.reading import Conventions, ReadSettings
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.formats.python_data import as_frame, is_one_row, python_table, snapshot
from tests.helpers import assert_close
from tests.tables.formats.reading import texts_of, values_of

COLUMNS = {"a": [1.0, 3.0], "b": [2.0, 4.0]}
ROWS = np.array([[1.0, 2.0], [3.0, 4.0]])


def table_of(data, model_columns=(), reading=None, **conventions):
    expected = Expected(model_columns, Conventions(**conventions))
    return python_table(snapshot(data, model_columns, ()), reading or ReadSettings(), expected)


@pytest.mark.parametrize(
    "data",
    [
        COLUMNS,
        {"a": pd.Series([1, 3]), "b": {0: 2, 1: 4}},
        pa.table(COLUMNS),
        pl.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).to_records(index=False),
    ],
    ids=["lists", "Series and dict", "Arrow", "polars", "records"],
)
def test_named_columns_keep_their_names(data):
    table = table_of(data)
    assert table.names == ("a", "b")
    assert_close(values_of(table), ROWS)


@pytest.mark.parametrize("data", [pa.array([1.0]), pl.Series([1.0]), ROWS, pd.Series([1.0, 2.0])], ids=type)
def test_data_without_column_names_is_no_frame(data):
    assert as_frame(data) is None


def test_a_series_is_a_named_row_if_its_labels_are_words_or_the_models_columns():
    assert as_frame(pd.Series({"a": 1.0, "b": 2.0})).shape == (1, 2)
    numbered = pd.Series({400: 1.0, 410: 2.0})
    assert as_frame(numbered, ["410", "400"]).columns.tolist() == [400, 410]
    assert as_frame(numbered, ["a", "b"]) is None


def test_polars_columns_keep_their_types():
    noon = pd.Timestamp("2024-07-01 12:00", tz="Europe/Paris")
    columns = {"id": [2**60 + 1, None], "n": [1, 2], "x": [0.5, None], "when": [noon.to_pydatetime()] * 2}
    frame = as_frame(pl.DataFrame(columns).with_columns(dose=pl.Series(["5", "9"], dtype=pl.Categorical)))
    assert frame["id"].tolist() == [2**60 + 1, pd.NA]
    assert frame.dtypes[["n", "x", "dose"]].tolist() == ["int64", "float64", "category"]
    assert str(frame["when"][0]) == str(noon)


def test_masked_values_and_none_are_missing():
    for data in np.ma.masked_equal([[1, 2], [3, 9]], 9), [[1, 2], [3, None]]:
        assert_close(values_of(table_of(data)), [[1, 2], [3, np.nan]])


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ([[1, 2], [3]], "rows and columns of numbers"),
        ([1, 2], "rows and columns of numbers"),
        (np.array({}), "rows and columns of numbers"),
        ([[1, None], [3, "x"]], "numbers only"),
        ([[np.float64(1), {2}]], "type set"),
        (pa.array([1.0]), "type DoubleArray"),
    ],
)
def test_data_that_is_no_table_is_refused(data, complaint):
    with pytest.raises(PcaError, match=complaint):
        table_of(data)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_an_array_takes_the_names_of_the_models_columns(layout):
    assert texts_of(table_of(layout(ROWS), ["p", "q"]), "q") == ["2", "4"]
    assert table_of(layout(ROWS)).names == ("x1", "x2")


def test_a_flat_list_is_one_new_row():
    assert_close(values_of(table_of([1, 2], ["p", "q"])), [[1, 2]])
    assert [is_one_row(data) for data in ([1, 2], ROWS[0], ROWS, [[1, 2]], "a.csv")] == [True] * 2 + [False] * 3


def test_an_array_of_another_width_than_the_model_is_refused():
    with pytest.raises(PcaError, match="2 columns, where the model reads 3"):
        table_of(ROWS, ["p", "q", "r"])


@pytest.mark.parametrize(
    ("model_columns", "how"),
    [
        (["x2", "x1"], {"nameless_width": 2}),
        (["p", "q"], {"reading": ReadSettings(transpose=True)}),
        (["p", "q", "r"], {"transpose": True}),
        (["x1", "x2", "x3"], {"nameless_width": 3}),
    ],
)
def test_an_array_stays_nameless_if_it_is_transposed_or_the_fitted_table_was_nameless(model_columns, how):
    assert table_of(ROWS, model_columns, **how).names == ("x1", "x2")


def test_a_frame_is_protected_from_later_changes_and_an_array_is_not_copied():
    frame = pd.DataFrame(COLUMNS)
    kept = snapshot(frame, (), ())
    frame.loc[0, "a"] = 99
    assert kept.loc[0, "a"] == 1
    assert snapshot(ROWS, (), ()) is ROWS
