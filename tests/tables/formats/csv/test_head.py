"""What the first rows of a file show about its layout."""

from unittest import mock

import pytest

from pca_cli.errors import PcaError
from pca_cli.settings.reading import Conventions
from pca_cli.tables.formats.csv import head as csv_head
from pca_cli.tables.formats.csv import preambles
from pca_cli.tables.formats.format import Expected
from tests.helpers import small_blocks
from tests.tables.formats.csv.texts import head_of

ROWS = "5.5,12,0.25\n3.25,18,0.5\n7.5,15,1.75\n"
ARFF = "% soil\n@attribute p real\n@attribute 'q 1' real\n@attribute \"r\" {0,1}\n@data\n"
GEO = '!Series_title,"two\nlines"\n!series_matrix_table_begin\n'
TEXT_ONLY = Expected(text_only=True)
AFTER_DECIMAL_COMMAS = Expected(conventions=Conventions(decimal_comma=True))


@pytest.mark.parametrize(
    ("top", "data", "options", "place"),
    [
        ("", ROWS, {}, "no header"),
        ("p,q,r\n", ROWS, {}, "header on line 1"),
        ("p,q,r\n\n", ROWS, {}, "header on line 1"),
        ("p,q,r\n", "\n,,\n" + ROWS, {}, "header on line 1"),
        ("p,q,r\n\n", "", {}, "header on line 1"),
        ('"p\n1",q,r\n', ",,\n" + ROWS, {}, "header on line 1"),
        (",,\n", ROWS, {}, "no header, 1 line above skipped"),
        ("Survey\n\n", ROWS, {}, "no header, 2 lines above skipped"),
        ("Survey\n\np,q,r\nkg,g,m\n", ",,\n" + ROWS, {}, "header on line 3, 2 lines above skipped"),
        ('"\n1\n\np,q,r\n', ",,\n" + ROWS, {"skip_rows": 2}, "header on line 4, 3 lines above skipped"),
        ("sep=,\np,q,r\n", ROWS, {}, "header on line 2, 1 line above skipped"),
        (ARFF, ROWS, {}, "names declared above, 5 lines above skipped"),
        ("Survey\n" + ARFF, ROWS, {"skip_rows": 1}, "names declared above, 6 lines above skipped"),
        (GEO + "7,3,5\n", ROWS, {}, "header on line 4, 3 lines above skipped"),
    ],
)
def test_the_line_and_the_byte_at_which_the_data_starts(top, data, options, place):
    top = top if data else top.removesuffix("\n")
    head = head_of(top + data, **options)
    assert head.offset == len(top)
    assert head.layout.first_line == top.count("\n") + 1
    assert head.header_place("line") == place


@pytest.mark.parametrize(("number", "mark"), [("1.5", "point"), ("1,5", "comma"), ("1", "point")])
def test_the_description_names_the_decimal_mark(number, mark):
    assert f"decimal {mark}" in head_of(f"p;q\n{number};2\n").description


def test_a_file_of_titles_alone_has_no_rows_and_no_warnings():
    head = head_of("Survey,,\nSpring,,\n")
    assert (head.rows, head.start.warnings) == ([], [])


def test_a_line_of_blanks_below_aligned_names_is_not_an_empty_row():
    assert head_of("p  q\n   \n1  2\n3  4\n").layout.first_line == 3


def test_titles_and_header_are_kept_apart_for_comparison_with_later_files():
    head = head_of("skipped\nskipped\nSurvey\n\np,q,r\nkg,g,m\n" + ROWS, skip_rows=2)
    assert head.titles == [b"Survey\n", b"\n"]
    assert head.header == [b"p,q,r\n", b"kg,g,m\n"]


def test_the_first_rows_leave_out_rows_of_the_wrong_length_and_the_footer():
    head = head_of("p,q,r\n" + ROWS + "1,2\n1,2,3,4\n1,2,3,\n\nSource,a,survey\n")
    assert [row.line for row in head.rows] == [2, 3, 4, 7]


@pytest.mark.parametrize(
    ("header", "names"),
    [(",q,r\n", ("", "q", "r")), ("p,,r\n", ("p", "x2", "r")), ("p,q,p\n", ("p", "q", "p_2"))],
)
def test_every_column_gets_its_own_name_and_only_a_repeat_gets_a_warning(header, names):
    head = head_of(header + ROWS)
    assert head.layout.names == names
    assert [warning.split()[-1] for warning in head.start.warnings] == (["p_2."] if "p_2" in names else [])


def test_arff_declares_the_names_and_the_classes():
    head = head_of(ARFF + ROWS)
    assert head.layout.names == ("p", "q 1", "r")
    assert head.classes == ("r",)


def test_arff_rows_must_have_a_field_for_each_attribute():
    with pytest.raises(PcaError, match=r"3 attributes.*2 fields"):
        head_of(ARFF + "1,2\n4,3\n")


@pytest.mark.parametrize(("top", "limit"), [(b"p,q\n", 9), (b"%\n%\n%\n", 2)])
def test_the_search_for_a_preamble_stops_at_an_ordinary_line_or_at_its_limit(top, limit):
    lines = (top + b"@data\n").splitlines(True)
    with mock.patch.object(preambles, "MAX_PREAMBLE_LINES", limit):
        preamble, rest = preambles.read_preamble(iter(lines))
    assert preamble.lines == 0
    assert list(rest) == lines


@pytest.mark.parametrize(
    ("text", "options", "delimiter"),
    [("sep=!\np!q\n1!2\n", {}, "!"), ("sep=!\np;q\n1;2\n", {"delimiter": ";"}, ";"), ("sep=§\np;q\n1;2\n", {}, ";")],
)
def test_a_sep_line_names_an_ascii_delimiter_unless_the_user_does(text, options, delimiter):
    assert head_of(text, **options).layout.dialect.delimiter == delimiter


@pytest.mark.parametrize(
    ("text", "options", "mark", "ambiguous"),
    [
        ("p;q\n1,5;750\n", {}, ",", ()),
        ("p;q\n1;750\n", {}, None, (1,)),
        ("p,q\n1,750\n", {}, None, ()),
        ("p;q\n1.250;750\n", {}, None, (1,)),
        ("p,q\n1,2\n", {"expected": AFTER_DECIMAL_COMMAS}, None, (0, 1)),
        ("p;q\n1,250;750\n", {"decimal": "."}, ".", ()),
        ("p;q\nx;1,5\n", {"expected": TEXT_ONLY}, ",", ()),
        ("p;q\nx;1.5\n", {"expected": TEXT_ONLY}, ".", ()),
        ("p;q\nx;1,250\n", {"expected": TEXT_ONLY}, None, ()),
    ],
)
def test_without_a_decimal_mark_the_columns_that_may_hold_thousands_are_noted(text, options, mark, ambiguous):
    layout = head_of(text, **options).layout
    assert layout.numbers.decimal == mark
    assert layout.ambiguous_fields == ambiguous


def test_a_point_before_three_digits_is_refused_if_the_model_had_decimal_commas():
    with pytest.raises(PcaError, match=r"line 3, column 'q': '1.250'"):
        head_of("p,q\n1,2\n3,1.250\n", AFTER_DECIMAL_COMMAS)


@pytest.mark.parametrize(
    ("rows", "features"),
    [
        ("1.5;2;x\n3;4;y\n", set()),
        ("1.5;2,000;x\n3;4;y\n", {"has_thousands"}),
        ("1.5;2;x\n\n3;4;y\n", {"has_blank_lines"}),
        ('1.5;2;"x\nz"\n3;4;y\n', {"has_long_cells"}),
    ],
)
def test_the_layout_notes_what_the_fast_parser_must_allow_for(rows, features):
    layout = head_of("p;q;note\n" + rows).layout
    assert {
        name for name in ("has_thousands", "has_blank_lines", "has_long_cells") if getattr(layout, name)
    } == features


def test_the_size_of_a_cell_includes_its_delimiter():
    assert head_of("aaa,bbb\n111,222\n").layout.cell_size == 4


def test_only_a_header_that_is_mostly_numbers_is_kept_as_numbers():
    assert head_of("2019,2020,2021\n" + ROWS).layout.header_numbers.tolist() == [2019, 2020, 2021]
    assert head_of("p,q,2021\n" + ROWS).layout.header_numbers is None


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("a,b,c", ("", "a", "b", "c")),
        (",a,b,c", ("", "a", "b", "c")),
        ("item,a,b,c", ("item", "a", "b", "c")),
        ("1,2,3", ("", "1", "2", "3")),
        ("item,1,2,3", ("item", "1", "2", "3")),
        (",7,3,5", ("", "7", "3", "5")),
        ("Table 1\n,7,3,5", ("", "7", "3", "5")),
        ("Table 1,,all,\n,a,b,c", ("", "a", "b", "c")),
    ],
)
def test_the_header_of_a_triangle_is_its_first_full_line(top, names):
    head = head_of(f"{top}\na,1\nb,.5,1\nc,.2,.3,1\n", Expected(is_triangle=True))
    assert head.layout.names == names
    assert [row.cells[0] for row in head.rows] == ["a", "b", "c"]


@pytest.mark.parametrize(
    "text",
    ["a,1\nb,.5,1\nc,.2,.3,1\n", "a,1,.5,.2\nb,,1,.3\nc,,,1\n", "1,2,3\n,4,5\n,,6\n", "a,4,1,2\nb,1,5,3\nc,2,3,6\n"],
)
def test_a_row_of_a_triangle_is_not_taken_for_its_header(text):
    assert not head_of(text, Expected(is_triangle=True)).has_names


def test_no_header_applies_to_a_triangle_too():
    assert not head_of("a,1,2\nb,2,5\n", Expected(is_triangle=True), header=False).has_names


def test_the_head_takes_a_few_lines_beyond_its_size_and_comments_do_not_count():
    text = "# a comment\n" * 30 + "p,q\n" + "1,2\n" * 100
    with small_blocks(64, head=20):
        head = head_of(text)
        assert len(head.rows) == csv_head.HEAD_LINES - 1
        assert not head.is_whole_file
        with mock.patch.object(csv_head, "LARGE_HEAD", 40):
            assert len(head_of(text).rows) == csv_head.MIN_HEAD_LINES - 1


def test_a_file_within_the_size_of_the_head_is_read_whole():
    head = head_of("p,q\n" + "1,2\n" * 50)
    assert len(head.rows) == 50
    assert head.is_whole_file


LONG_ROW = '3,4,"' + "line\n" * 40 + '"\n'


def test_the_head_grows_to_finish_a_long_cell_if_it_has_few_rows():
    with small_blocks(64, head=20):
        head = head_of("p,q,note\n1,2,x\n" + LONG_ROW * 9)
    assert [(row.line, row.last_line) for row in head.rows] == [(2, 2), (3, 43)]


def test_a_long_cell_that_ends_the_file_is_part_of_the_head():
    with small_blocks(64, head=20):
        assert len(head_of("p,q,note\n1,2,x\n" + LONG_ROW).rows) == 2


def test_the_head_leaves_out_an_unfinished_row_if_it_has_enough_others():
    with small_blocks(64, head=130):
        head = head_of("p,q,note\n" + "1,2,x\n" * 20 + LONG_ROW)
    assert len(head.rows) == 20
    assert not head.is_whole_file


@pytest.mark.parametrize(
    ("text", "options", "complaint"),
    [
        ("", {}, r"data.csv is empty\.$"),
        ("p,q\n1,2\n", {"skip_rows": 2}, "empty after --skip-rows 2"),
        ('x\nx\np,q\n1,2\n"3,4\n', {"skip_rows": 2}, "line 5: a quote"),
        ("p,q\n" + "1,2\n" * 20 + '"3,4\n', {}, "line 22: a quote"),
        ("p,q\n1,2\n".encode("utf-16-le"), {}, "is not utf-8 text"),
        (b"x\nx\np,q\n\xff,2\n", {"skip_rows": 2}, "line 4: this is not UTF-8"),
    ],
)
def test_a_head_that_cannot_be_read_is_refused(text, options, complaint):
    with pytest.raises(PcaError, match=complaint):
        head_of(text, **options)


@pytest.mark.parametrize("record", ["9" * 900, '"' + "9\n" * 900], ids=["one line", "quoted lines"])
def test_a_record_beyond_the_limit_is_refused_with_its_line(record, monkeypatch):
    monkeypatch.setattr(csv_head, "MAX_RECORD_BYTES", 300)
    with small_blocks(64, head=20), pytest.raises(PcaError, match=r"line 3: this record is longer"):
        head_of("p,q\n1,2\n" + record)


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_the_limit_on_a_record_does_not_apply_to_many_short_lines(end):
    with small_blocks(16, head=1000), mock.patch.object(csv_head, "MAX_RECORD_BYTES", 40):
        assert len(head_of(f"p,q{end}" + f"1,2{end}" * 30).rows) == 30


def test_the_limit_on_columns_counts_only_delimiters_outside_quotes(monkeypatch):
    monkeypatch.setattr(csv_head, "MAX_COLUMNS", 3)
    assert head_of('p,q,"r,s,t"\n' + ROWS).layout.fields == 3
    assert head_of("p;q,r,s,t\n1;2\n", delimiter=";").layout.fields == 2
    assert head_of("p,the mass in air\n1,2\n").layout.fields == 2
    with pytest.raises(PcaError, match="line 2 has 4 columns, and the limit is 3"):
        head_of("Survey\np;q;r;s\n")
