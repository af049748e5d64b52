"""Reading a cell as a number, a missing value or text."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pca_cli.errors import PcaError
from pca_cli.tables.cells.decimal_marks import decimal_mark_of
from pca_cli.tables.cells.likert import score_answers, words_on_scales
from pca_cli.tables.cells.numbers import MAX_CELLS_READ_SINGLY, PLAIN, TEXT, UNREADABLE, NumberFormat, holds_numbers
from pca_cli.tables.cells.pandas_cells import PandasCells
from pca_cli.tables.cells.shapes import shapes_of
from tests.helpers import assert_close


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("1,234,567.5", ".", 1234567.5),
        ("1.234.567,5", ",", 1234567.5),
        ("1\u202f234,5", ",", 1234.5),
        ("1'234.50", None, 1234.5),
        ("12,34,567", ".", 1234567),
        ("−2.5", None, -2.5),
        ("5.1%", None, 0.051),
        ("-$5", None, -5),
        ("$-5", None, -5),
        ("($1,200.50)", ".", -1200.5),
        ("$ (5)", None, -5),
        (" $   -  ", None, 0),
        ("$   7.50 ", None, 7.5),
        ("(5%)", None, -0.05),
        ("3,50 €", ",", 3.5),
        ("USD 40", None, 40),
        ("１２.５", None, 12.5),
        ("1.5D+03", None, 1500),
        ("1.5E 03", None, 1500),
        (" 3504. ", None, 3504),
        (".28", None, 0.28),
        *((cell, None, math.nan) for cell in ("", " na ", "N/a", "NULL", "nan", "?", "-", ".", "#VALUE!")),
        *((cell, ".", UNREADABLE) for cell in ("1,5", "0,123", "inf", "-Infinity", "1e999", "5-", '="5"')),
        ("1,234", None, UNREADABLE),
        *(
            (cell, ".", TEXT)
            for cell in ("2024-01-05", "1.2.3", "10²", "2020_01", "18-25", "--5", "Nancy", "info", "e5")
        ),
    ],
)
def test_cell(cell, decimal, value):
    assert NumberFormat(decimal).read([cell])[0] == pytest.approx(value, rel=0, abs=0, nan_ok=True)


def test_a_numeric_marker_matches_by_value_and_a_word_by_its_letters():
    values = NumberFormat(".", ("-999", "none")).read(["-999.0", " none", "999"])
    assert list(values) == pytest.approx([math.nan, math.nan, 999], nan_ok=True)


@given(st.lists(st.from_regex(r"[-+]?[0-9]{0,25}\.?[0-9]{1,25}([eE][-+]?[0-9]{1,2})?", fullmatch=True), min_size=1))
def test_plain_numbers_are_read_to_the_last_bit(cells):
    assert NumberFormat(".").read(cells).tolist() == list(map(float, cells))


def test_only_unformatted_numbers_are_plain():
    assert NumberFormat(",").read_plain(["1,5", "-2", "1D+3"]).tolist() == [1.5, -2, 1000]
    assert PLAIN.read_plain(["1.5", "$2"]) is None


def test_a_word_marker_is_matched_despite_trailing_spaces():
    assert np.isnan(NumberFormat(".", ("none",)).read(["none "])).all()


def test_a_suffix_makes_a_cell_text_unless_it_is_surely_a_flag_on_a_number():
    assert PLAIN.read(["4.9 p", "5 d", "1.2.3 p"]).tolist() == [UNREADABLE, TEXT, TEXT]


def test_a_shape_masks_every_digit_but_a_leading_zero():
    assert shapes_of(b"$9,876.05\x000,125\x00100 kg") == [b"$1,111.01", b"0,111", b"111 kg"]


def test_a_long_column_is_read_like_a_short_one():
    values = {"$1,205.50": 1205.5, "$9,870.25": 9870.25, "0,125": UNREADABLE, "2.5e3%": 25, "3.5e1%": 0.35, "５": 5}
    assert PLAIN.read(list(values) * MAX_CELLS_READ_SINGLY).tolist() == list(values.values()) * MAX_CELLS_READ_SINGLY


def test_a_nul_in_a_cell_does_not_split_it():
    cells = ["1\x002", *["$3"] * MAX_CELLS_READ_SINGLY]
    assert PLAIN.read(cells).tolist() == [TEXT, *[3] * MAX_CELLS_READ_SINGLY]


@pytest.mark.parametrize(
    ("cells", "expected"), [(["1", "a"], True), (["1", "a", "b"], False), (["1", "", ""], True), (["", ""], False)]
)
def test_a_column_holds_numbers_unless_it_has_more_text(cells, expected):
    assert holds_numbers(PLAIN.read(cells)) == expected


@pytest.mark.parametrize(("cells", "mark"), [(["1,5", "2"], ","), (["1.5", "2"], "."), (["1.250"], None), ([], None)])
def test_the_decimal_mark_of_a_text_column(cells, mark):
    assert decimal_mark_of({"depth": cells}, "ponds", expects_comma=False) == mark


def test_a_point_before_three_digits_is_refused_where_a_decimal_comma_is_expected():
    with pytest.raises(PcaError, match=r"ponds, column 'depth': '1\.250' could have"):
        decimal_mark_of({"depth": ["3", "1.250"]}, "ponds", expects_comma=True)
    assert decimal_mark_of({"depth": ["1.5", "1.250"]}, "ponds", expects_comma=True) == "."


def test_labelled_answers_are_scored_by_their_labels_and_marked_missing_by_their_codes():
    labels = {"1": "Often", "2": "Never", "9": "Refused"}
    cells = PandasCells.of(pd.array([1.0, 2.0, 9.0]), NumberFormat(".", ("9",)), labels)
    assert_close(score_answers(cells, ("Never", "Sometimes", "Often")).numbers, [3, 1, np.nan])


def test_the_words_on_a_scale_leave_out_its_numbers():
    assert words_on_scales([("None", "1", "2", "3+")]) == {"none", "3+"}
