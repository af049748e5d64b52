"""Splitting lines into records of cells, and the rules for a row's length."""

import csv

import pytest

from pca_cli.errors import PcaError
from pca_cli.tables.formats.csv.records import Dialect, text_lines
from tests.tables.formats.csv.texts import ORIGIN, extraction_of, head_of

BLANKS = Dialect(" ", merged=True)


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [
        (Dialect(","), "a,,b \n", [["a", "", "b "]]),
        (Dialect(","), "a, b\n , \n", [["a", " b"]]),
        (Dialect(",", padded=True), 'a, "b,c"\n', [["a", "b,c"]]),
        (Dialect(",", comment="%"), "a,%\n % b,c\n", [["a", "%"]]),
        (Dialect(",", min_cells=3), "a\nb,c\n", [["a", "", ""], ["b", "c", ""]]),
        (Dialect(" "), "a  b\n", [["a", "", "b"]]),
        (Dialect("\t", merged=True), "a\t\tb c\t\n", [["a", "b c"]]),
        (BLANKS, " a \t b \nc d\n", [["a", "b"], ["c", "d"]]),
        (BLANKS, '"a\tb" "" c\n', [["a\tb", "", "c"]]),
    ],
)
def test_each_dialect_splits_cells_in_its_own_way(dialect, text, expected):
    assert [record.cells for record in dialect.records(text.splitlines(True), first_line=5)] == expected


def test_a_record_knows_its_first_and_last_line():
    records = Dialect(",").records(["a\n", "\n", '"b\n', 'c"\n', "d\n"], first_line=5)
    assert [(record.line, record.last_line) for record in records] == [(5, 5), (7, 8), (9, 9)]


def test_a_cell_may_exceed_the_csv_modules_limit_and_that_limit_is_restored():
    limit = csv.field_size_limit()
    cell = "x" * (limit + 1)
    assert Dialect(",").records([cell])[0].cells == [cell]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("dialect", "name", "separators"),
    [
        (Dialect(";"), "semicolons", ";"),
        (Dialect(" "), "spaces", " "),
        (Dialect("\t", merged=True), "runs of tabs", "\t"),
        (BLANKS, "runs of blanks", " \t"),
    ],
)
def test_a_dialect_tells_what_separates_its_cells(dialect, name, separators):
    assert str(dialect) == name
    assert set(dialect.separators.decode()) == {*separators, "\r", "\n"}


def test_bytes_that_are_not_utf_8_are_reported_with_their_line():
    with pytest.raises(PcaError, match="line 7: this is not UTF-8"):
        text_lines(b"a\rb\r\n\xff\n", ORIGIN, first_line=5)


@pytest.mark.parametrize(
    ("first_rows", "row", "fits"),
    [
        ("a,b\n1,2\n", "3,", True),
        ("a,b\n1,2\n", "3,4,", True),
        ("a,b\n1,2\n", "3", False),
        ("a,b\n1,2\n", "3,,", False),
        ("a,b\n1,2\n", "3,4,5", False),
        ("a,b\n1,2\n1,\n", "3,4,", False),
        ("a,b\n1,2,\n", "3,4", True),
        ("a,b\n1,2,\n", "3,4,5", False),
    ],
)
def test_a_trailing_delimiter_may_come_or_go_only_where_it_hides_no_shifted_cell(first_rows, row, fits):
    assert head_of(first_rows).layout.fits(row.split(",")) == fits


def test_single_quotes_are_removed_only_from_the_labels_of_an_arff_file():
    labels = [" 'a b' ", r"'it\'s'", "'", "'tis", "noon"]
    arff = head_of("@attribute a real\n@attribute b real\n@data\n1,2\n")
    assert arff.layout.cells(labels).texts == ["a b", "it's", "'", "'tis", "noon"]
    assert head_of("a,b\n1,2\n").layout.cells(labels).texts == labels


@pytest.mark.parametrize(
    ("numeric", "text", "expected"),
    [("ab", "", range(3, 6)), ("ab", "e", range(2)), ("c", "", range(6)), ("ab", "ae", range(1, 2))],
)
def test_the_longest_run_of_numbers_stops_at_columns_of_text(numeric, text, expected):
    assert extraction_of("a,b,c,d,e,f\n1,2,x,4,5,6\n", numeric, text).run_of_numbers == expected
