"""Parsing a chunk: what pandas is trusted with, and what the careful parser reports."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

from pca_cli.errors import PcaError
from pca_cli.settings.reading import Conventions
from pca_cli.tables.formats.csv import fast_parsing, parsing
from pca_cli.tables.formats.csv.careful_parsing import parse_carefully, swallows_rows
from pca_cli.tables.formats.csv.fast_parsing import parse_fast
from pca_cli.tables.formats.csv.long_cells import parse_long_cells
from pca_cli.tables.formats.csv.parsing import Batch, batched
from pca_cli.tables.formats.format import Expected
from tests.tables.formats.csv.texts import chunk_of, extraction_of

NAN = np.nan
PLAIN = "a,b\n1.5,2\n"
NOTED = "a,b,note\n1.5,2,x\n"
ARFF = "@attribute a real\n@attribute b real\n@data\n1.5,2\n"
YEARS = "2019,2020,2021\n5.5,12,0.25\n3.25,18,0.5\n"
TEN_NAMES = list("abcdefghij")
TEN = "1.5,2,3,4,5,6,7,8,9,10"
TEN_VALUES = [1.5, *range(2, 11)]
WIDE = f"{','.join(TEN_NAMES)}\n{TEN}\n"

# The first rows of a file, what is asked of it, a later chunk from line 11 on, and the values in that chunk.
REGULAR = {
    "CRLF": (PLAIN, {}, "1,2\r\n3,4\r\n", [[1, 2], [3, 4]]),
    "CR": (PLAIN, {}, "1,2\r3,4\r", [[1, 2], [3, 4]]),
    "another order": (PLAIN, {"numeric": "ba"}, "1,2\n", [[2, 1]]),
    "blanks": ("a  b\n1.5  2\n", {}, " 1  2\n3\t4\n", [[1, 2], [3, 4]]),
    "decimal commas": ("a;b\n1,5;2\n", {}, "2,5;3\n", [[2.5, 3]]),
    "thousands": ("a;b\n1,000.5;2\n", {}, "2,500;3\n", [[2500, 3]]),
    "German thousands": ("a;b\n1.000,5;2\n", {}, "2.500,5;3\n", [[2500.5, 3]]),
    "ARFF": (ARFF, {}, "1,2\n", [[1, 2]]),
    "a gap": (PLAIN, {}, "1,\n3,4\n", [[1, NAN], [3, 4]]),
    "expected gaps": (PLAIN, {"expects_missing": True, "na": ["-9", "lost"]}, "lost,2\n3,-9.0\n", [[NAN, 2], [3, NAN]]),
    "a trailing delimiter": ("a,b\n1.5,2,\n", {}, "1,2,\n", [[1, 2]]),
    "a quoted delimiter beside a gap": (NOTED, {}, '1,2,"x,y"\n3,4,\n', [[1, 2], [3, 4]]),
    "numbers also wanted as text": (PLAIN, {"text": ["a"]}, "007,2\n", [[7, 2]]),
    "ten columns": (WIDE, {}, f"{TEN}\n{TEN}", [TEN_VALUES] * 2),
    "some of ten columns": (WIDE, {"numeric": "jb"}, f"{TEN}\n", [[10, 2]]),
    "ten columns between labels": (
        f"id,{','.join(TEN_NAMES)},note,k\nx,{TEN},y,11\n",
        {"numeric": ["k", *TEN_NAMES], "text": ["note"]},
        f"x,{TEN},y,11\n",
        [[11, *TEN_VALUES]],
    ),
}


@pytest.mark.parametrize("kind", REGULAR)
def test_pandas_reads_a_regular_chunk_as_plain_numbers(kind):
    first_rows, request, text, expected = REGULAR[kind]
    block = parse_fast(chunk_of(text), extraction_of(first_rows, **request))
    np.testing.assert_array_equal(block.values, expected)
    assert block.lines.tolist() == list(range(11, 11 + len(expected)))
    assert (block.written is not None) == (kind == "a gap")


@pytest.mark.parametrize(
    ("first_rows", "text"),
    [
        (PLAIN, ""),
        (PLAIN, "1,2\0\n"),
        (PLAIN, "1,2\n3\n"),
        (PLAIN, "1,2,3\n"),
        (NOTED, "1,2,x\n3,4\n"),
        (NOTED, '1,2,"x,y"\n3,4\n'),
        ("a,b\n1.5,2,\n", "1,2,3\n"),
        ("a  b\n1.5  2\n", "1  2\n3\n"),
        ("a\tb\n1\t\t2\n3\t4\n5\t\t\t6\n", "1\t2\n"),
        (ARFF, "1,2\n%3,4\n"),
        (WIDE, f"{TEN},11\n{TEN[4:]}\n"),
        (WIDE, f"{TEN},inf\n{TEN[4:]}\n"),
    ],
)
def test_pandas_is_not_trusted_with_an_irregular_chunk(first_rows, text):
    assert parse_fast(chunk_of(text), extraction_of(first_rows)) is None


def test_two_blanks_are_not_a_missing_value_that_fills_up_a_short_row():
    extraction = extraction_of(WIDE.replace(",", " "), expects_missing=True)
    assert parse_fast(chunk_of("1  3 4 5 6 7 8 9 10\n"), extraction) is None


def widths_parsed(chunk, extraction):
    """The number of columns in the result of each call of pandas."""
    read_csv, widths = pd.read_csv, []

    def noting_the_width(*arguments, **options):
        widths.append("failed")
        frame = read_csv(*arguments, **options)
        widths[-1] = frame.shape[1]
        return frame

    with mock.patch.object(pd, "read_csv", noting_the_width):
        parse_fast(chunk, extraction)
    return widths


@pytest.mark.parametrize(
    ("first_rows", "text"),
    [
        (PLAIN, "1,2\r\n"),
        (PLAIN, "1,2\r3,4\r"),
        (PLAIN, "1,2\n3\n"),
        (PLAIN + "\n3,4\n", "1,2\n\n3,4\n"),
        (WIDE, f"{TEN}\n,,,,,,,,,\n{TEN}\n"),
        (WIDE, f"NA{TEN[3:]}\n"),
    ],
)
def test_pandas_is_called_only_once_if_the_trouble_can_be_foreseen(first_rows, text):
    assert len(widths_parsed(chunk_of(text), extraction_of(first_rows, expects_missing=True))) == 1


@pytest.mark.parametrize(
    ("row", "widths"),
    [
        (TEN, [1]),
        (f'"x",{TEN}', [1, 2]),  # the run, and then the label beside a stand-in for the run
        (f"{TEN},x", [1, 2]),
        (f"x,y,z,{TEN}", [1, 4]),
        (f"1,000.5;{TEN.replace(',', ';')}", [1]),
        (f'"1,000.5",{TEN}', [11]),  # joining would take the comma in the quotes for a delimiter
        (TEN.replace(",", "\x1e"), [1]),
    ],
)
def test_a_run_of_numbers_in_a_short_chunk_goes_to_pandas_as_one_column(row, widths):
    text = f"{row}\n" * 3
    delimiter = next(mark for mark in ";\x1e," if mark in row)
    assert widths_parsed(chunk_of(text), extraction_of(text, delimiter=delimiter)) == widths


def test_a_long_chunk_of_few_columns_goes_to_pandas_column_by_column(monkeypatch):
    monkeypatch.setattr(fast_parsing, "SHORT_CHUNK_LINES", 2)
    assert widths_parsed(chunk_of(f"{TEN}\n" * 3), extraction_of(WIDE)) == [10]


@pytest.mark.parametrize("parse", [parse_fast, parse_carefully])
def test_blank_lines_are_noted_and_those_with_delimiters_are_empty_rows(parse):
    block = parse(chunk_of("\n1,2\n , \n3,4\n \n"), extraction_of(PLAIN + "\n3,4\n"))
    assert block.lines.tolist() == [12, 14]
    assert block.blank_lines == [11, 13, 15]
    assert block.empty_rows == [13]


@pytest.mark.parametrize("parse", [parse_fast, parse_carefully])
def test_a_line_of_blanks_is_no_empty_row_among_aligned_columns(parse):
    assert parse(chunk_of("1  2\n   \n3  4\n"), extraction_of("a  b\n1.5  2\n")).empty_rows == []


@pytest.mark.parametrize(("is_last", "expected"), [(False, [12, 14]), (True, [12])])
def test_an_empty_row_counts_at_the_end_of_a_chunk_but_not_at_the_end_of_the_file(is_last, expected):
    chunk = chunk_of("1,2\n,\n3,4\n,\n", is_last=is_last)
    extraction = extraction_of(PLAIN + "\n3,4\n")
    (block,) = Batch([chunk], extraction)()
    assert block.empty_rows == parse_carefully(chunk, extraction).empty_rows == expected


@pytest.mark.parametrize(
    ("first_rows", "text", "complaint"),
    [
        (PLAIN, "1,2\n3\n", "line 12 has 1 field, where the table has 2.*'3'"),
        ("a,b\n1.5,2,\n", "1,2,\n3,4,5\n", "line 12 has a value beyond.*'3,4,5'"),
        (NOTED, '1,2,x\n3,4,"y\n5,6,z"\n7,8,w\n', "line 12: a quote"),
        (NOTED, "1,2,x\n3,4,y\n\nPart two,,\n5,6,z\n", "line 14 holds only 'Part two'"),
        (YEARS, "1,2,3\n2019,2020,2021\n", "line 12 repeats the header"),
        ("a;b\n750;2\n", "1.250;2\n", "line 11, column 'a'"),
        ("a;b\n7;2\n", "-750;2\n1.250;2\n", "line 12, column 'a'"),
    ],
)
def test_a_fault_is_reported_with_its_line(first_rows, text, complaint):
    with pytest.raises(PcaError, match=complaint):
        list(Batch([chunk_of(text)], extraction_of(first_rows))())


@pytest.mark.parametrize(
    ("first_rows", "request_", "text"),
    [
        (YEARS, {"numeric": ["2019", "2020"]}, "2019,2020,2021\n"),
        (YEARS.replace("2021", "change"), {}, "2019,2020,lost\n"),
        ("0,1,2\n5.5,12,0.25\n", {}, "0,1,2\n"),
        (NOTED, {}, "1,2,x\n\nlost,,\n\n5,6,z\n"),
        (NOTED, {}, "1,2,x\n3,4,y\nlost,,\n5,6,z\n"),
        (PLAIN, {}, "1,2\n3,4\n\nlost,\n5,6\n"),
        ("a;b\n1.5;750\n", {}, "2;1.250\n2;750\n"),
    ],
)
def test_a_row_that_only_resembles_a_header_or_a_title_is_kept(first_rows, request_, text):
    block = parse_carefully(chunk_of(text), extraction_of(first_rows, **request_))
    assert len(block) == len(text.split())


@pytest.mark.parametrize(
    ("first_rows", "text", "is_reread"),
    [
        (PLAIN, "1,2\n", False),
        (PLAIN, "1,\n", False),
        (PLAIN, "1,$2\n\n3,4\n", False),
        (PLAIN, "1,x\n", False),
        (PLAIN, "1,x\n,2\n", True),
        (PLAIN, "1e200,x\n", True),
        (PLAIN, "-1e200,x\n", True),
        (PLAIN, "1,inf\n", True),
        (PLAIN, "1,2\nNA,NA\n", True),
        (NOTED, '1,2,"x\ny"\n', False),
        (NOTED, ",,x\n1,2,y\n", False),
        (NOTED, ",,x\n\n1,2,y\n", True),
        ("a;b\n1.5;2\n", "750;2\n1.25;2\n", False),
        ("a,b\n7,2\n", "750,2\n1.25,2\n", False),
        ("a;b\n7;2\n", "750;2\n1.25;2\n", True),
        ("a;b\n7;2\n", "750;2\n8;1.25\n", False),
        ("a;b\n7;2\n", "75;2\n1000;2\n1.25;2\n", False),
        ("a;b\n7;2\n", "750.5;2\n1.25;2\n", False),
        ("a;b\n7;2\n", "750;0.5\n1.25;2\n", False),
        ("a;b\n7;2\n", "750;0\n1.25;2\n", True),
    ],
)
def test_the_slow_parser_rereads_only_what_pandas_may_have_misread(first_rows, text, is_reread):
    extraction = extraction_of(first_rows, text=["note"] if first_rows == NOTED else [])
    with mock.patch.object(parsing, "parse_carefully", wraps=parse_carefully) as careful:
        list(Batch([chunk_of(text)], extraction)())
    assert careful.called == is_reread


def test_after_decimal_commas_a_point_is_ambiguous_even_in_a_comma_separated_file():
    extraction = extraction_of("a,b\n7,2\n", expected=Expected(conventions=Conventions(decimal_comma=True)))
    with pytest.raises(PcaError, match=r"line 11, column 'a': '1.250'"):
        list(Batch([chunk_of("1.250,2\n")], extraction)())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('1,"x\ny",2\n', False),
        ('1,"x,y\nz,w",2\n', False),
        ('1,"x,2\n3,y",4\n', True),
        ('1,"x,2\n\n3,y",4\n', True),
        ('1,"x\n"y,2\n', True),
    ],
)
def test_stray_quotes_are_suspected_if_they_are_malformed_or_one_row_would_lose_numbers(text, expected):
    assert swallows_rows(text.splitlines(True), extraction_of("a,note,b\n1.5,x,2\n").layout) == expected


def test_lines_are_counted_through_a_cell_that_spans_lines():
    chunk = chunk_of('1,2,"x\r\ny"\n\n,,\n3,4,z\n')
    block = parse_long_cells(chunk, extraction_of(NOTED + "\n3,4,y\n", text=["note"]), parse_fast)
    assert block.cells["note"].texts == ["x\r\ny", "z"]
    assert block.lines.tolist() == [11, 15]
    assert (block.blank_lines, block.empty_rows) == ([13, 14], [14])


@pytest.mark.parametrize(
    "text", ['1,2,"x"\n', '1,2,"x\ny\x01"\n', '1,2,5"\n3,4,6"\n', '1,2,"x\ny"\n3,4,5"\n', '1,"2\n",x\n']
)
def test_the_fast_path_for_long_cells_declines_what_it_could_misread(text):
    assert parse_long_cells(chunk_of(text), extraction_of(NOTED), parse_fast) is None


def test_each_file_of_a_batch_keeps_its_own_lines():
    files = [chunk_of(text, first_line=2, is_last=True) for text in ("1,2\n,\n3,4", "", "\n5,6\n,\n7,8\n,\n")]
    first, empty, last = Batch(files, extraction_of(PLAIN + "\n3,4\n"))()
    assert (first.lines.tolist(), first.blank_lines, first.empty_rows) == ([2, 4], [3], [3])
    assert len(empty) == 0
    assert (last.lines.tolist(), last.blank_lines[:2], last.empty_rows) == ([3, 5], [2, 4], [4])


def test_a_batch_is_parsed_in_one_go_even_if_a_file_lacks_its_last_line_end():
    files = [chunk_of(text, is_last=True) for text in ("1,2", "3,4\n", "5,6")]
    with (
        mock.patch.object(pd, "read_csv", wraps=pd.read_csv) as read_csv,
        mock.patch.object(parsing, "parse_carefully", side_effect=AssertionError),
    ):
        blocks = list(Batch(files, extraction_of(PLAIN))())
    assert [block.values.tolist() for block in blocks] == [[[1, 2]], [[3, 4]], [[5, 6]]]
    assert read_csv.call_count == 1


def test_only_whole_small_files_with_one_layout_are_batched(monkeypatch):
    monkeypatch.setattr(parsing, "BATCH_SIZE", 10)
    one, other = extraction_of(PLAIN), extraction_of(NOTED)
    small_file = Batch([chunk_of("1,2\n", is_last=True)], one)
    start_of_a_file = Batch([chunk_of("1,2\n")], one)

    def sizes(*parts):
        return [len(part.chunks) if isinstance(part, Batch) else part for part in batched(parts)]

    assert sizes(*[small_file] * 4) == [3, 1]
    assert sizes(start_of_a_file, small_file) == [1, 1]
    assert sizes(small_file, Batch(small_file.chunks, other)) == [1, 1]
    assert sizes(small_file, "another format", small_file) == [1, "another format", 1]
