"""Which of a file's first lines is the header, and where the data starts."""

import re

import pytest

from pca_cli.errors import PcaError
from pca_cli.tables.formats.format import Expected
from tests.tables.formats.csv.texts import head_of

ROWS = "5.5,12,0.25\n3.25,18,0.5\n7.5,15,1.75\n"
LABELLED_ROWS = "ash,5.5,12,0.25\nelm,3.25,18,0.5\noak,7.5,15,1.75\n"
ANSWERS = "yes,red\nno,blue\nyes,blue\nno,red\n"
ROWS_WITH_ANSWERS = "5.5,12,yes,red\n3.25,18,no,blue\n7.5,15,yes,blue\n"


def start_of(text, **options):
    """The names as a line of CSV, and the line on which the data starts."""
    head = head_of(text, **options)
    return ",".join(head.layout.names), head.layout.first_line


def warnings_about(text, **options):
    return " ".join(head_of(text, **options).start.warnings)


CHOICES = {
    "the nearest of two equal rows": ("a,b,c\np,q,r\n" + ROWS, ("p,q,r", 3)),
    "the row with more different names": ("p,q,r\nsoil,soil,water\n" + ROWS, ("p,q,r", 3)),
    "names and not a comment": ("p,q,r\n# made by hand, twice, today\n" + ROWS, ("p,q,r", 3)),
    "names and not measurements": ("p,q,r\n13kg,14kg,15kg\n" + ROWS, ("p,q,r", 2)),
    "names and not a row with answers": ("p,q,ok,hue\nlost,torn,yes,red\n" + ROWS_WITH_ANSWERS, ("p,q,ok,hue", 2)),
    "names and not their units": ("p,q,r\nkg,mm,ppm\n" + ROWS, ("p,q,r", 3)),
    "names like units, alone": ("m,g,s\n" + ROWS, ("m,g,s", 2)),
    "names like units, below a comment": ("# one,two,three\nm,g,s\n" + ROWS, ("m,g,s", 3)),
    "names like units, below a title": ("Survey\nm,g,s\n" + ROWS, ("m,g,s", 3)),
    "names of which one is like a unit": ("a,b,c\np,q,kg\n" + ROWS, ("p,q,kg", 3)),
    "names and not the years below them": ("p,q,r\n2019,2020,2021\n" + ROWS, ("p,q,r", 2)),
    "years and not the groups above them": ("old,old,new\n2019,2020,2021\n" + ROWS, ("2019,2020,2021", 3)),
    "a name among years": ("2019,2020,change\n" + ROWS, ("2019,2020,change", 2)),
    "a blank before years": (",2020,2021\n" + ROWS, (",2020,2021", 2)),
    "no years with a gap": ("2019,2020,\n" + ROWS, ("x1,x2,x3", 1)),
    "no title that names one column": ("Survey,,\n" + ROWS, ("x1,x2,x3", 2)),
    "no damaged row": ("4.5,lost,1.5\n" + ROWS, ("x1,x2,x3", 1)),
    "no row of missing values": ("NA,NA,NA\n" + ROWS, ("x1,x2,x3", 1)),
    "no comment with numbers": ("# gain,2,4,8,16\n" + ROWS, ("x1,x2,x3", 2)),
    "the first full row above words": (
        "Survey\n,\nok,hue,size\n" + ANSWERS.replace("\n", ",big\n"),
        ("ok,hue,size", 4),
    ),
    "a row with one blank above words": ("Survey,,\n,hue,size\n" + ANSWERS.replace("\n", ",big\n"), (",hue,size", 3)),
    "a hash apart from the names": ("# p q r\n" + ROWS.replace(",", " "), ("p,q,r", 2)),
    "a hash that is a name": ("# q r\n" + ROWS.replace(",", " "), ("#,q,r", 2)),
    "a hash that counts": ("# of trees,q,r\n" + ROWS, ("# of trees,q,r", 2)),
    "one name short, with a year": ("p,q,2020\n" + LABELLED_ROWS, (",p,q,2020", 2)),
    "a name above an empty column": ("p,q,r,note\n" + ROWS.replace("\n", ",\n"), ("p,q,r,note", 2)),
    "no name above an empty column": ("p,q,r,\n" + ROWS.replace("\n", ",\n"), ("p,q,r", 2)),
    "no name above a full column": ("p,q,\n" + ROWS, ("p,q,x3", 2)),
    "no columns for trailing delimiters": (ROWS.replace("\n", ",,\n"), ("x1,x2,x3", 1)),
}


@pytest.mark.parametrize("kind", CHOICES)
def test_the_header_is(kind):
    text, expected = CHOICES[kind]
    assert start_of(text) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"skip_rows": 0}, ("a,b,c", 3)),
        ({"skip_rows": 1}, ("p,q,r", 3)),
        ({"header": True}, ("p,q,r", 3)),
        ({"transpose": True}, ("a,b,c", 2)),
        ({"expected": Expected(names=["C", "a"])}, ("a,b,c", 3)),
        ({"expected": Expected(names=["a", "z"])}, ("p,q,r", 3)),
    ],
)
def test_options_and_known_names_choose_between_two_rows_of_names(options, expected):
    assert start_of("a,b,c\np,q,r\n" + ROWS, **options) == expected


def test_known_names_make_a_header_of_the_first_row_of_numbers_but_of_no_later_row():
    assert start_of("7,3,5\n" + ROWS, expected=Expected(names=["3", "5", "7"])) == ("7,3,5", 2)
    assert start_of(ROWS + "7,3,5\n", expected=Expected(names=["3", "5", "7"])) == ("x1,x2,x3", 1)


def test_a_title_that_mentions_the_known_names_is_not_the_header():
    assert start_of("p\np,q,r\n" + ROWS, expected=Expected(names=["p"])) == ("p,q,r", 3)


def test_skip_rows_with_header_takes_the_first_row_whatever_it_holds():
    assert start_of("7,3,5\np,q,r\n" + ROWS, skip_rows=0, header=True)[0] == "7,3,5"


def test_header_alone_makes_names_of_the_first_row_of_numbers():
    assert start_of("Survey\n7,3,5\n" + ROWS, header=True) == ("7,3,5", 3)


def test_a_file_that_is_read_as_text_always_has_a_header():
    assert start_of("7,3,5\n" + ROWS, expected=Expected(text_only=True)) == ("7,3,5", 2)


@pytest.mark.parametrize(
    "text", ["p,q,r\n#N/A,,1\n" + ROWS, "tree,2019,2020,2021\n#1,4,9,2\n" + LABELLED_ROWS], ids=["error", "label"]
)
def test_a_row_that_starts_with_a_hash_need_not_be_a_comment(text):
    assert start_of(text)[1] == 2


def test_no_header_makes_data_of_the_names():
    assert start_of("Survey\np,q,r\n" + ROWS, header=False) == ("x1,x2,x3", 2)


BELOW_THE_HEADER = {
    "units": (",kg,mm,ppm\n", 3),
    "one unit": (",kg,,\n", 3),
    "units with a 1 for a ratio": (",kg,1,ppm\n", 3),
    "dashes with no label": (",-,-,-\n", 3),
    "further names": (",dry,dry,wet\n", 3),
    "two rows of units": (",kg,mm,ppm\n,(dry),(dry),(wet)\n", 4),
    "a heading for the labels": ("GEO (Labels),,,\n", 3),
    "a third row of units": (",kg,kg,kg\n" * 3, 4),
    "dashes with a label": ("fir,-,-,-\n", 2),
    "more numbers than units": (",1,1,kg\n", 2),
    "one word": ("fir,lost,,\n", 2),
    "measurements": ("fir,lost,lost,13kg\n", 2),
    "too many cells": (",kg,mm,ppm,kg,kg\n", 2),
}


@pytest.mark.parametrize("kind", BELOW_THE_HEADER)
def test_only_units_and_further_names_are_skipped_below_the_header(kind):
    lines, first_line = BELOW_THE_HEADER[kind]
    head = head_of("tree,p,q,r\n" + lines + LABELLED_ROWS)
    assert head.layout.first_line == first_line
    assert re.findall(r"line (\d) is taken for units", " ".join(head.start.warnings)) == list("23"[: first_line - 2])


def test_dashes_are_missing_values_in_a_table_without_labels():
    assert start_of("p,q,r\n-,-,\n" + ROWS) == ("p,q,r", 2)


def test_one_shared_word_does_not_make_a_second_header_a_row_of_answers():
    assert start_of("p,q,ok,hue\ndry,dry,yes,any\n" + ROWS_WITH_ANSWERS) == ("p,q,ok,hue", 3)


def test_a_comment_below_the_header_is_skipped_without_a_warning():
    assert warnings_about("p,q,r\n# checked\n" + ROWS) == ""


@pytest.mark.parametrize("line", ["GEO (Labels),,,", "# checked"])
def test_a_heading_or_a_comment_is_skipped_below_a_header_of_years(line):
    assert start_of(f"tree,2019,2020,2021\n{line}\n{LABELLED_ROWS}") == ("tree,2019,2020,2021", 3)


@pytest.mark.parametrize(
    ("row", "options", "is_skipped"),
    [
        ("Happy?,Colour?", {}, True),
        ("Say if you agree,Name the best colour", {}, True),
        ("Happy?,Colour", {}, False),
        ("Do you agree,The best colour", {}, False),
        ("Happy?,Happy?", {}, False),
        ("Happy?,red", {}, False),
        ("Happy?,Colour?,Age?,Town?", {}, False),
        ("Happy?,Colour?", {"transpose": True}, False),
        ("Happy?,Colour?", {"expected": Expected(text_only=True)}, False),
        ("Happy?,Colour?", {"likert": ["Happy?,Sad?"]}, False),
    ],
)
def test_a_row_of_different_questions_above_answers_is_skipped(row, options, is_skipped):
    assert start_of(f"q1,q2\n{row}\n{ANSWERS}", **options) == ("q1,q2", 3 if is_skipped else 2)


def test_questions_are_judged_only_above_columns_of_repeated_answers():
    rows = "ann,Ely,web,yes,red\nbob,Rye,web,no,red\ncy,Diss,web,no,blue\n"
    assert start_of("id,town,via,q1,q2\nName,Town,Channel,Happy?,Colour?\n" + rows)[1] == 3


def test_one_question_is_not_enough_to_skip_a_row():
    assert start_of("id,q1\nName,Happy?\nann,yes\nbob,no\ncy,no\n")[1] == 2


def test_a_code_among_likert_answers_does_not_hide_the_first_row():
    text = "q1,q2\nlow,high\n-99,-99\n-99,-99\n"
    assert start_of(text, likert=["low,high"]) == ("q1,q2", 2)


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ('p,q,r\nAge,2,3\nx,y,"{""ImportId"":""Q""}"\n', ("p,q,r", 4)),
        ('Export\np,q,r\nAge,2,3\nx,y,"{""ImportId"":""Q""}"\n', ("p,q,r", 5)),
        ("StartDate,q,r\nStart Date,2,3\n", ("StartDate,q,r", 3)),
    ],
)
def test_the_extra_rows_of_a_qualtrics_export_are_skipped(top, expected):
    assert start_of(top + ROWS) == expected


YEARS = ",".join(map(str, range(2011, 2019)))
EIGHT_COLUMNS = "3,1,4,1,5,9,2,6\n2,7,1,8,2,8,1,8\n"
LABELLED_EIGHT = "ash,3,1,4,1,5,9,2,6\nelm,2,7,1,8,2,8,1,8\n"


@pytest.mark.parametrize(
    ("text", "is_a_guess"),
    [
        ("p,q,r\n" + ROWS, False),
        ("p,q,2020\n" + ROWS, False),
        ("p,2019,2020\n" + ROWS, True),
        ("tree,2019,2020,2021\n" + LABELLED_ROWS, True),
        (f"{YEARS}\n{EIGHT_COLUMNS}", True),
        (f"tree,{YEARS}\n{LABELLED_EIGHT}", False),
        (f"mean,{YEARS}\n" + EIGHT_COLUMNS.replace("\n", ",4\n"), False),
    ],
)
def test_a_header_of_numbers_gets_a_warning_unless_it_is_a_long_run_beside_a_name(text, is_a_guess):
    assert ("--no-header" in warnings_about(text)) == is_a_guess


def test_there_is_no_warning_about_a_choice_that_the_user_made():
    assert warnings_about(ROWS, header=False) == ""
    assert warnings_about("2019,2020,2021\n" + ROWS, header=True) == ""


def test_a_rival_header_gets_a_warning_only_if_it_has_as_many_names():
    assert re.search("line 3 is taken for the header.*--skip-rows 1", warnings_about("Survey\na,b,c\np,q,r\n" + ROWS))
    assert warnings_about("a,a,c\np,q,r\n" + ROWS) == ""
    assert warnings_about("# a,b,c\np,q,r\n" + ROWS) == ""


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Survey\n1,2\n3,5\np,q,r\n" + ROWS, "line 4: a second table.*--skip-rows 3"),
        ("Survey\na,b,c,d,e\n" + ROWS, "line 2 has 5 names.*3 fields.*--skip-rows 2"),
        ("q,r\n" + ROWS, "has 2 names.*3 fields.*not a row name"),
        ("q,r\n1,5.5,2\n1,3.5,4\n", "not a row name"),
    ],
)
def test_what_may_be_a_table_or_a_faulty_header_is_not_skipped_as_a_title(text, complaint):
    with pytest.raises(PcaError, match=complaint):
        head_of(text)


@pytest.mark.parametrize(
    "titles",
    [
        "gain,2\nrate,5\n",
        "1,2\n3,5,8,9\n",
        "1,2\nsite,north\n",
        "# low,1,2,3\n# high,3,5,8\n",
        "low,from,1,to,2\nhigh,from,3,to,5\n",
    ],
)
def test_settings_above_the_header_are_not_a_second_table(titles):
    assert start_of(titles + "p,q,r\n" + ROWS) == ("p,q,r", 4)


def test_skip_rows_vouches_for_the_lines_above_the_header():
    assert start_of("1,2\n3,5\np,q,r\n" + ROWS, skip_rows=0) == ("p,q,r", 4)
