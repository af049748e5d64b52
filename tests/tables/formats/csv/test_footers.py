"""Telling the notes below a table from its last rows."""

import pytest

from pca_cli.tables.formats.csv.footers import FooterSearch
from pca_cli.tables.formats.format import Expected
from pca_cli.wording import COMMAND, using_interface
from tests.tables.formats.csv.texts import ORIGIN, head_of

TREES = "tree,p,q,r\nash,1.5,2,3\nelm,4,5,6\n"
PAIRS = "tree,p\nash,1.5\nelm,4\n"
IDS = "id,p,q\n1,1.5,2\n2,4,5\n"
SURVEY = "name,age,ok,hue,town,pet\nann,31,yes,red,Ely,cat\nbob,45,no,blue,Rye,dog\n"
WORDS = "name,ok,hue\nann,yes,red\nbob,no,blue\n"
WIDE = "tree,p,q,r,s,t\nash,1.5,2,3,4,5\n"


def is_data(table, line, analysed=(), **options):
    layout = head_of(table, **options).layout
    return FooterSearch(layout, analysed).is_data(layout.dialect.records([line])[0])


def footer_of(table, below):
    layout = head_of(table).layout
    return FooterSearch(layout).footer(layout.dialect.records((table + below).splitlines(True))[1:], 2)


def lines_of(footer):
    return [record.line for record in footer.adjoining], [record.line for record in footer.separate]


@pytest.mark.parametrize(
    ("table", "line"),
    [
        (TREES, "oak,,7,"),
        (TREES, "Note: short,7"),
        (TREES, "oak,NA,NA,NA"),
        (TREES, "oak,5 kg,>100,3 m"),
        (TREES, "oak;7;8;9"),
        (TREES, "oak,2020,,"),
        (TREES, "oak,2020,lost,lost"),
        (TREES, "Source: a bank,2020,7,"),
        (PAIRS, "Source: a bank,2020"),
        (IDS, ",7,"),
        ("age,ok,hue\n31,yes,red\n", "45,maybe,green"),
        (SURVEY, "cy,,yes,red,Diss,eel"),
        (SURVEY, "cy,2020,maybe,green,Diss,eel"),
        (WORDS, "cy,maybe,green"),
        (WORDS, "Note: late,yes,"),
        ("name\nann\nbob\n", "Source: a bank"),
    ],
)
def test_a_line_with_values_or_familiar_answers_is_data(table, line):
    assert is_data(table, line)


@pytest.mark.parametrize(
    ("table", "line"),
    [
        (TREES, "oak,,,"),
        (TREES, "oak,NA,NA"),
        (TREES, "oak,NA,lost,NA"),
        (TREES, "oak,5 kg,lost,3 m"),
        (TREES, "Survey,2020"),
        (TREES, "Source: a bank,2020,,"),
        (PAIRS, "oak,5 kg"),
        (IDS, "1,estimated,"),
        ("age,ok,hue\n31,yes,red\n", "Source: a bank,,"),
        (WIDE, "oak,base year,2020,annual,index,bank"),
        (SURVEY, "cy,,yes,green,Diss,eel"),
        (WORDS, "Thank you,,"),
        (WORDS, "cy,maybe,"),
        (WORDS, "cy,maybe,green,late"),
        (WORDS, "Source: a bank,maybe,green"),
    ],
)
def test_any_other_line_may_be_a_note(table, line):
    assert not is_data(table, line)


def test_a_number_in_the_first_column_makes_a_row_if_that_column_is_analysed():
    assert is_data(IDS, "1,estimated,", analysed=[0, 1, 2])


def test_in_a_file_that_is_read_as_text_only_a_lone_cell_is_a_note():
    as_text = Expected(text_only=True)
    assert is_data(TREES, "Source: a bank,lost,,", expected=as_text)
    assert is_data(TREES, "7,,,", expected=as_text)
    assert not is_data(TREES, "Thank you,,,", expected=as_text)


@pytest.mark.parametrize(
    ("line", "is_note"),
    [
        ("Source: a bank,,,", True),
        ("Figures for the last year are provisional,,,", True),
        ("Thank you", True),
        ("Source: a bank,see,its,report", True),
        ("Source: a bank,NA", True),
        ("Compiled,by hand", True),
        ("p,provisional,,", True),
        ("oak,,,", False),
        ("oak by the gate,,,", False),
        ("Great Oak Of The Old North Wood,,,", False),
        ("oak,NA", False),
        ("NA", False),
        ("oak,lost,,", False),
        ("p,lost,lost,", False),
        ("p,NA,,", False),
        ("Note: late,NA,,", False),
    ],
)
def test_a_line_directly_below_the_data_is_a_note_only_if_it_reads_like_one(line, is_note):
    assert lines_of(footer_of(TREES, line)) == ([4] if is_note else [], [])


@pytest.mark.parametrize(
    ("table", "below", "expected"),
    [
        (TREES, "", ([], [])),
        (TREES, "\noak,,,\nfir,,,\n", ([], [5, 6])),
        (TREES, "oak,,,\nNote: late\nfir,,,\n\nThanks\n", ([5, 6], [8])),
        (TREES, "\nNote: late\noak,7,8,9\n", ([], [])),
        # Where a blank line follows every row, it sets nothing apart.
        ("a,p,q\nx,1,2\n\ny,3,4\n\nz,5,6\n", "\noak,,\n\nNote: late\n", ([], [10])),
        ("a,p,q\nx,1,2\n\ny,3,4\n\nz,5,6\n", "\n\noak,,\n", ([], [9])),
        ("a,p,q\nx,1,2\n\ny,3,4\n", "\noak,,\n", ([], [6])),
    ],
)
def test_a_blank_line_divides_the_adjoining_notes_from_the_separate_ones(table, below, expected):
    assert lines_of(footer_of(table, below)) == expected


def test_the_known_words_come_from_above_any_blank_line_and_not_from_the_first_column():
    assert head_of("name,age,hue\nann,31,red\nbob,45, blue\ncy,28,\n\ndi,52,green\n").layout.words == {"red", "blue"}


@using_interface(COMMAND)
def test_adjoining_notes_are_an_error_until_drop_rows_names_them_all():
    footer = footer_of(TREES, "Source: us\nThanks\n\nSee also\n")
    assert "line 5: 'Thanks'" in str(footer.error(ORIGIN, ["Source*"]))
    assert footer.error(ORIGIN, ["Source*,Thanks"]) is None
    skipped = footer.skipped(ORIGIN, ["Source*"])
    assert [(place.line, text) for place, text in skipped.starts] == [(7, "See also")]
    assert skipped.dropped == {"Source*": 1}
