"""A CSV file as a table, and how a later file borrows from the first."""

import pytest

from pca_cli.errors import PcaError, UsageError
from pca_cli.running.threads import Threads
from pca_cli.tables.blocks import Request
from pca_cli.tables.formats.csv import same_layout
from pca_cli.tables.formats.csv.file import open_table
from pca_cli.tables.formats.csv.same_layout import offset_if_same_layout
from pca_cli.tables.table import Pass
from tests.tables.formats.csv.texts import head_of, opening_of

POINTS = "a;b\n1.5;2\n"
COMMAS = "a;b\n1,5;2\n"
WHOLE = "a;b\n1;2\n"


def table_of(text, **options):
    return open_table(opening_of(text, **options))


def test_the_number_of_rows_is_estimated_from_the_size_of_the_file():
    assert table_of("12,34\n" * 50).outline.likely_rows == 50


def test_workers_cannot_be_given_a_source_that_is_not_a_file():
    with pytest.raises(UsageError, match=r"Workers cannot read data.csv"):
        list(table_of(POINTS).parts(Request(["a"]), Pass(Threads(1), scheduler="a cluster")))


def test_only_a_column_without_a_name_is_declared_nameless():
    schema = table_of("p,,r\n1,2,3\n").schema
    assert [schema[name].is_nameless for name in schema.names] == [False, True, False]


@pytest.mark.parametrize(
    ("text", "transpose", "is_warned"),
    [("g1,5\ng2,3\n", True, False), ("g1,5\ng2,3\n", False, True), ("g1,5,2\ng2,3,4\n", True, True)],
)
def test_the_file_of_one_sample_gets_no_warning_about_its_lack_of_a_header(text, transpose, is_warned, caplog):
    table_of(text, transpose=transpose)
    assert ("taken for data" in caplog.text) == is_warned


@pytest.mark.parametrize(
    ("first", "later", "mark"),
    [(POINTS, WHOLE, "."), (POINTS, COMMAS, ","), (POINTS, "a,b\n1,2\n", None), (COMMAS, WHOLE, None)],
)
def test_a_later_file_that_shows_no_decimal_mark_borrows_only_a_point(first, later, mark):
    table = table_of(later)
    table.follow(table_of(first))
    (part,) = table.parts(Request(["a"]), Pass(Threads(1)))
    assert [block.numbers.decimal for block in part()] == [mark]


def test_decimal_commas_in_a_later_file_make_the_first_files_points_ambiguous():
    first = table_of("a;b\n1.250;2\n")
    table_of(POINTS).follow(first)
    with pytest.raises(PcaError, match=r"line 2, column 'a': '1.250'"):
        table_of(COMMAS).follow(first)


@pytest.mark.parametrize(
    ("first", "top", "rows"),
    [
        (POINTS, "a;b\n", "3.25;4\n"),
        (POINTS, "a;b\n", "3;4\n1.250;4\n"),
        (POINTS, "a;b\n", "3;750\n"),
        (COMMAS, "a;b\n", "3,25;4\n"),
        (COMMAS, "a;b\n", "3;4\n"),
        ("a,b\n1,2\n", "a,b\n", "750,1.250\n"),
        ("Run 1\n" + POINTS, "Run 234\na;b\n", "3;4\n"),
        ("3;1;2\n4;6;5\n", "", "7;9;8\n"),
    ],
)
def test_a_file_with_the_same_top_and_a_row_of_numbers_shares_the_layout(first, top, rows):
    assert offset_if_same_layout(head_of(first), (top + rows).encode()) == len(top)


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (POINTS, "a;b\n"),
        (POINTS, "b;a\n3;4\n"),
        (POINTS, "a;b\n\n3;4\n"),
        (POINTS, "a;b\n3;4;5\n"),
        (POINTS, "a;b\n3;\n"),
        (POINTS, "a;b\n3;4\n5,5;6\n"),
        (POINTS, "a;b\n750;4\n1.250;6\n"),
        (COMMAS, "a;b\n3;4\n1.250;6\n"),
        ("a,b\n1,2\n", 'a,b\n3,4\n"5,5",6\n'),
        ("a;b;c\n1;2;3\n", "a;b;c\n1;2;kg\n"),
        ("Run 1\n" + POINTS, "x;y\na;b\n3;4\n"),
        ("3;1;2\n4;6;5\n", "2019;2020;2021\n"),
        ("3;1;2\n4;6;5\n", "900;800;700\n"),
        ("@attribute a real\n@data\n1\n", "@attribute a real\n@data\n1\n"),
    ],
)
def test_a_file_that_may_differ_does_not_share_the_layout(first, later):
    assert offset_if_same_layout(head_of(first), later.encode()) is None


def test_decimal_commas_are_not_assumed_for_a_file_too_long_to_search_for_points(monkeypatch):
    monkeypatch.setattr(same_layout, "HEAD_SIZE", 10)
    assert offset_if_same_layout(head_of(COMMAS), b"a;b\n" + b"3;4\n" * 4) == 4
    assert offset_if_same_layout(head_of(COMMAS), b"a;b\n" + b"3;4\n" * 6) is None
