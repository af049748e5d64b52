"""Choosing the delimiter, the width of the table and its numeric columns."""

import pytest

from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.formats.csv.delimiters import Sample, best_sample
from pca_cli.tables.formats.csv.records import Dialect

COMMAS = Dialect(",")
BLANKS = Dialect(" ", merged=True)


def split(text, dialect=COMMAS):
    return Sample.of(dialect, dialect.records(text.splitlines(True)), PLAIN)


def best(text, delimiter=None, is_triangle=False):
    return best_sample(text.splitlines(True), 3, delimiter, (), "", is_triangle)


def cells_of(sample):
    return [record.cells for record in sample.records]


DIALECTS = {
    "one column": ("a\n1\n2\n", COMMAS),
    "words alone": ("a;b\nx;y\n", Dialect(";")),
    "spaces after most commas": ("a, b, c\n1, 2,3\n", Dialect(",", padded=True)),
    "a space after one comma": ("a,b,c\n1, 2,3\n", COMMAS),
    "a space before a quoted cell": ('a,b,c\n1,2, "x"\n', Dialect(",", padded=True)),
    "tabs that align": ("a\tb\n1\t\t2\n3\t4\n5\t\t\t6\n", Dialect("\t", merged=True)),
    "tabs around a gap": ("a\tb\tc\n1\t\t2\n3\t4\t5\n", Dialect("\t")),
    "commas around gaps": ("a,b\n1,,2\n3,4\n5,,,6\n", COMMAS),
    "single spaces around a gap": ("a b c\n1  2\n3 4 5\n", Dialect(" ")),
    "numbers in labels": ("run id,b\nrun 1001 a,2\nrun 1002 b,3\n", COMMAS),
    "commas in labels": ("a,z b c\nx,y 1 2\nu,v 3 4\n", BLANKS),
    "commas in quoted labels": ('a;b\n"x,1000,y";2\n"u,2000,v";3\n', Dialect(";")),
}


@pytest.mark.parametrize("kind", DIALECTS)
def test_the_dialect_is_the_one_that_gives_the_best_table_of_numbers(kind):
    text, dialect = DIALECTS[kind]
    assert best(text).dialect == dialect


def test_tabs_that_the_user_named_are_never_merged():
    assert best(DIALECTS["tabs that align"][0], delimiter="\t").dialect == Dialect("\t")


@pytest.mark.parametrize(
    ("text", "width"),
    [
        ("1,2\n3,4\n5,6,7\n", 2),
        ("1,2,3\n4,5\n", 3),
        ("1,2\n3,4\n5,6,7,8,9\n1,2,3,4,5\n", 5),
        ("a,1\nb,2\n1000,2000,3000\n", 3),
        ("1,a\n2,b\n3,c\n4,5,6\n", 2),
        ("a,b\nc,d\ne,f\n1,2,3\n", 3),
        ("a,b,c\nd,e\nf,g\n", 2),
    ],
)
def test_the_width_is_that_of_the_rows_that_hold_most_of_the_numbers(text, width):
    assert split(text).width == width


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,x,\n2,y,\n", [0]),
        ("1,x\n2,3\n", [0, 1]),
        ("1,x\n2,y\n3,4\n", [0]),
        ("a,b\nc,d\ne,f\ng,h\n1,2\n", [0, 1]),
        ("yes,no\nno,no\nyes,yes\nno,yes\n9,9\n", []),
        ("9,9\nyes,no\nno,no\nyes,yes\nno,yes\n", []),
        ("9,9\n" + "lost,lost\n" * 4, [0, 1]),
        ("9,9\n\nyes,no\nno,no\nyes,yes\nno,yes\n", [0, 1]),
        ("yes,no\nno,no\nyes,yes\nno,yes\n\n9,9\n", [0, 1]),
        ("yes,no\nno,no\nyes,yes\nno,yes\n9,9\n8,8\n", [0, 1]),
        ("yes,no\nno,no\nyes,yes\nno,yes\n9,a\nb,8\n", [0, 1]),
    ],
)
def test_a_column_is_numeric_unless_its_numbers_are_strays_among_text(text, expected):
    assert split(text).numeric_columns().tolist() == expected


def test_a_header_raises_the_score_the_more_the_better_it_fits():
    exact, one_short, one_long, far_off = (split(f"{top}\n1,2,3\n").score for top in ("a,b,c", "a,b", "a,b,c,d", "a"))
    assert exact > one_short == one_long > far_off


@pytest.mark.parametrize(
    ("top", "may_be_names"),
    [("Na,b,c", True), (",,c", True), ("NA,NA,c", False), ("NA,NA,c,d,e,f,g", True), ("NA,NA,NA,d,e,f,g", False)],
)
def test_a_row_with_many_missing_value_markers_is_no_header(top, may_be_names):
    row = ",".join("1" * len(top.split(",")))
    assert (split(f"{top}\n{row}\n").header_bonus > 1) == may_be_names


@pytest.mark.parametrize("below", ["1,2,3\na,b,c\n", "1,2\n3,4,5\n6,7,8\n"])
def test_names_below_the_rows_and_short_rows_of_numbers_are_no_header(below):
    assert split(below).header_bonus == 1


def test_a_header_counts_even_below_a_setting_that_holds_a_number():
    assert split("gain,2\na,b,c\n1,2,3\n").header_bonus > 1


def test_stray_quotes_lower_the_score_but_not_to_zero():
    none, half, every = (split(text).score for text in ("a,1\nb,2\n", 'a",1\nb,2\n', 'a",1\nb",2\n'))
    assert none > half > every > 0
    assert split('a",1\nb,2\n').share_with_quotes == 0.5


@pytest.mark.parametrize(
    ("text", "is_ruled_out"),
    [
        ("x 1,2\ny 3,4\n", True),
        ("x 1 2,3\ny z 4,5\n", True),
        ("x 1 2,3\ny 4 5,6\n", False),
        ("x 1\ny 2\n", False),
        ("name size\n" + "x,1,y 2\n" * 9, False),
        ("x 1,2\ny 3\nz 4\nw 5\n", False),
        ('z "x,1,y" 2\nw "u,3,v" 4\n', False),
    ],
)
def test_commas_rule_out_spaces_only_if_they_split_the_rows_as_well(text, is_ruled_out):
    assert split(text).rules_out(split(text, BLANKS)) == is_ruled_out


def test_aligned_names_may_hold_single_spaces():
    rows = [["Survey"], ["dry mass", "age"], ["1", "2"], ["3", "4"]]
    assert cells_of(best("Survey\ndry mass  age\n1  2\n3  4\n")) == rows


def test_an_aligned_row_of_numbers_is_not_regrouped_as_names():
    assert cells_of(best("1 000  2\n3  4\n5  6\n7  8\n"))[0] == ["1", "000", "2"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b,c\na,1\nb,.5,1\nc,.2,.3,1\n", [3, 4, 4, 4]),
        (",a,b\na,1\nb,.5,1\nc,.2,.3,1\n", [4, 4, 4, 4]),
        ("x,a,b\na,1\nb,.5,1\n", [3, 3, 3]),
        ("a  b  c\na  1\nb  .5  1\nc  .2  .3  1\n", [3, 4, 4, 4]),
    ],
)
def test_the_rows_of_a_triangle_are_padded_but_a_header_without_its_corner_is_not(text, expected):
    assert list(map(len, cells_of(best(text, is_triangle=True)))) == expected
