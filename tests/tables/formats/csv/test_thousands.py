"""Checking where the thousands separators stand, before pandas is allowed to drop them."""

import pytest

from pca_cli.tables.formats.csv.thousands import has_valid_thousands

VALID = ["1,234", "12,345.6", "123,456", "100,000", "-1,234,567.8", "1234", "red, blue", "e 1"]
INVALID = [
    *("1,5", "1,23", "1,2345", "1,", ",123", "1,x23", "1,2x3"),
    *("1234,567", "0,123", "012,345", "1,234,56", "0.1,234", "0.123,456", "1e1,234", "1E+1,234", "x,12,345"),
]


@pytest.mark.parametrize("cell", VALID + INVALID)
def test_separators_stand_between_groups_of_three_digits(cell):
    in_german = cell.translate(str.maketrans(",.", ".,"))
    assert has_valid_thousands(f"7;{cell};8".encode(), ".", ";") == (cell in VALID)
    assert has_valid_thousands(f"7;{in_german};8".encode(), ",", ";") == (cell in VALID)
    assert has_valid_thousands(f'7,"{cell}",8'.encode(), ".", ",") == (cell in VALID)
