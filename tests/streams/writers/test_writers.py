"""What each writer writes, as another program reads it back."""

import csv
import errno
import io
from datetime import datetime
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from pca_cli.errors import PcaError, UsageError
from pca_cli.streams.writers import parquet, workbook
from pca_cli.streams.writers.columns import Texts, TypedValues
from pca_cli.streams.writers.registry import writer_for

NAMES = ["label", "x", "y", "flag", "count"]
COLUMNS = [Texts(["ash", ""]), np.array([[0.1, np.nan], [-2.5, 3.0]]), [True, None], [7, 8]]


def written(form, names, *pieces, verbatim=False):
    writer = writer_for(form, verbatim)
    output = io.BytesIO()
    with writer.open(output.write, names) as put:
        for piece in pieces:
            put(writer.encode(piece))
    return output.getvalue()


def sheet_of(names, *pieces):
    return openpyxl.load_workbook(io.BytesIO(written("xlsx", names, *pieces))).active


def parquet_of(names, *pieces):
    return pq.ParquetFile(io.BytesIO(written("parquet", names, *pieces)))


@pytest.mark.parametrize(("form", "delimiter"), [(None, ","), ("csv", ","), ("tsv", "\t")])
def test_delimited_text_has_a_header_and_leaves_missing_values_empty(form, delimiter):
    expected = "label,x,y,flag,count\n" + "ash,0.1,,true,7\n,-2.5,3.0,,8\n" * 3
    assert written(form, NAMES, *[COLUMNS] * 3).decode() == expected.replace(",", delimiter)


@pytest.mark.parametrize(
    ("names", "column", "expected"),
    [
        ("x", np.array([[np.nan], [1.0]]), 'x\n""\n1.0\n'),
        ("xy", np.array([[np.nan, 1.0]]), "x,y\n,1.0\n"),
        ("xy", np.empty((0, 2)), "x,y\n"),
        ("x", Texts(["ash"]), "x\nash\n"),
    ],
)
def test_a_missing_value_is_quoted_only_if_it_would_leave_a_blank_line(names, column, expected):
    assert written("csv", names, [column]).decode() == expected


def test_numbers_are_read_back_to_the_last_bit():
    numbers = np.random.default_rng(0).normal(size=(3, 4)) * [1e-200, 1, 1e3, 1e200]
    text = written("tsv", "abcd", [numbers])
    np.testing.assert_array_equal(np.loadtxt(io.BytesIO(text), delimiter="\t", skiprows=1), numbers)


def test_awkward_text_is_read_back_as_it_was():
    cells = ["plain", "a,b", 'a "b"', "a\nb", "a\rb"]
    text = written("csv", ["x"], [Texts(cells)]).decode()
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["x"], *([cell] for cell in cells)]
    assert "\nplain\n" in text


def test_formulas_are_escaped_and_counted_unless_the_text_is_to_be_verbatim(caplog):
    piece = [Texts(["=A1", "-5", "-", "+3%"])]
    assert written("csv", ["@x"], piece, verbatim=True) == b"@x\n=A1\n-5\n-\n+3%\n"
    assert caplog.text == ""
    assert written("csv", ["@x"], piece, piece) == b"'@x\n" + b"'=A1\n-5\n-\n+3%\n" * 2
    assert "3 text cells" in caplog.text


def test_text_is_written_one_piece_behind_so_that_a_small_table_fails_without_output():
    writer, output = writer_for("csv"), io.BytesIO()
    with writer.open(output.write, ["x"]) as put:
        put(writer.encode([[1]]))
        assert output.getvalue() == b""
        put(writer.encode([[2]]))
        assert output.getvalue() == b"x\n1\n"


@pytest.mark.parametrize("form", ["xlsx", "parquet"])
def test_verbatim_is_refused_for_a_format_with_types(form):
    with pytest.raises(UsageError, match="--verbatim"):
        writer_for(form, verbatim=True)


def test_parquet_keeps_each_type_and_has_nulls_for_missing_values():
    table = parquet_of(NAMES, COLUMNS).read()
    assert table.schema.types == [pa.string(), pa.float64(), pa.float64(), pa.bool_(), pa.int64()]
    assert [list(row.values()) for row in table.to_pylist()] == [["ash", 0.1, None, True, 7], ["", -2.5, 3, None, 8]]


def test_parquet_keeps_the_types_of_columns_from_arrow_and_from_pandas():
    columns = [TypedValues(pa.array([1, None], pa.int8())), TypedValues(pd.array([1, None], "Int16"))]
    assert parquet_of("ab", columns).read().schema.types == [pa.int8(), pa.int16()]


def test_parquet_collects_pieces_into_row_groups(monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 100)
    file = parquet_of("x", *[[np.full((10, 1), float(i))] for i in range(5)])  # 80 bytes each
    assert [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)] == [20, 20, 10]
    assert file.read()["x"].to_pylist() == np.repeat(range(5), 10).tolist()


def test_parquet_has_dictionaries_for_labels_but_not_for_floats_which_seldom_repeat():
    group = parquet_of(NAMES, COLUMNS).metadata.row_group(0)
    assert [group.column(j).has_dictionary_page for j in range(2)] == [True, False]


def test_a_workbook_keeps_each_type_and_leaves_missing_values_empty():
    rows = [("ash", 0.1, None, True, 7), (None, -2.5, 3, None, 8)]
    assert list(sheet_of(NAMES, COLUMNS, COLUMNS).values) == [tuple(NAMES), *rows, *rows]


def test_a_workbook_shows_dates_and_times_and_has_text_for_those_before_1900():
    times = [datetime(2024, 3, 1), datetime(2024, 3, 1, 9, 30), None, datetime(1850, 1, 2), datetime(1850, 1, 2, 9, 30)]
    sheet = sheet_of("tn", [TypedValues(pa.array(times)), TypedValues(pd.array([1, None, 3, 4, 5], "Int64"))])
    assert [cell.value for cell in sheet["A"]] == ["t", *times[:3], "1850-01-02", "1850-01-02 09:30:00"]
    assert [cell.value for cell in sheet["B"]] == ["n", 1, None, 3, 4, 5]
    assert ["hh" in sheet[cell].number_format for cell in ("A2", "A3")] == [False, True]


def test_a_column_of_times_is_wide_enough_to_show_them():
    sheet = sheet_of("t", [TypedValues(pa.array([datetime(2024, 3, 1, 9, 30)]))])
    assert sheet.column_dimensions["A"].width >= len("2024-03-01 09:30:00")


def test_a_table_must_fit_on_a_sheet_with_its_header(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_SHEET_ROWS", 4)
    monkeypatch.setattr(workbook, "MAX_SHEET_COLUMNS", 2)
    assert sheet_of("xy", [np.ones((3, 2))]).dimensions == "A1:B4"
    with pytest.raises(PcaError, match="holds 3 rows of 2 columns, and this result has at least 4 rows"):
        written("xlsx", "x", [Texts("ab")], [Texts("cd")])
    with pytest.raises(PcaError, match="at least 3 columns"):
        written("xlsx", "xyz")


def test_text_too_long_for_a_cell_is_refused_with_its_row():
    with pytest.raises(PcaError, match="row 3 has a longer"):
        written("xlsx", "x", [Texts(["a", "a" * 32_768])])


FULL_DISK = OSError(errno.ENOSPC, "No space")


@pytest.mark.parametrize("error", [FULL_DISK, xlsxwriter.exceptions.FileCreateError(FULL_DISK)])
def test_a_workbook_that_finds_no_room_says_where_to_make_some(error, monkeypatch):
    monkeypatch.setattr(xlsxwriter.Workbook, "add_worksheet", mock.Mock(side_effect=error))
    with pytest.raises(PcaError, match=r"No space.*TMPDIR"):
        written("xlsx", "x")
