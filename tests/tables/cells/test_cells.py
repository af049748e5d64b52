import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pca_cli.tables.cells.numbers import TEXT, UNREADABLE, NumberFormat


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
