"""Telling a header of years or wavelengths from a first row of data."""

import numpy as np
import pytest

from pca_cli.tables.formats.csv.numeric_header import is_numeric_header

DIGITS = [[3, 1, 4, 1, 5, 9, 2, 6], [2, 7, 1, 8, 2, 8, 1, 8], [9, 9, 8, 2, 1, 3, 9, 1]]
RISING = [1, 2, 3, 4, 5, 6, 7, 8]
SMALL = [[5, 3, 4], [2, 6, 1], [4, 4, 7], [3, 5, 2]]
# Every column runs from 10 to 12. A value is far out if it is a range away from four rows, or half a range from eight.
FOUR_ROWS = [[10, 12, 11], [12, 10, 12], [11, 11, 10], [11, 11, 11]]

HEADERS = {
    "positions from 0": ([0, 1, 2], SMALL),
    "eight rising values above unordered rows": (RISING, DIGITS),
    "eight falling values above unordered rows": (RISING[::-1], DIGITS),
    "eight falling values above rising rows": (RISING[::-1], [RISING] * 3),
    "uneven years above other numbers": ([1990, 2005, 2200], [[5, 2500, 900], [2600, 7, 3000]]),
    "even years above uneven years": ([2000, 2001, 2002], [[1990, 2010, 1995], [2020, 1980, 2030]]),
    "ten times the size of one row": ([100, 200, 300], [[5, 3, 9]]),
    "far above four rows": ([14.5, 15, 16], FOUR_ROWS),
    "far below four rows": ([5, 6, 7.5], FOUR_ROWS),
    "far in most columns": ([12.5, 15, 16], FOUR_ROWS),
    "less far above eight rows": ([13.1, 13.2, 13.3], FOUR_ROWS * 2),
    "repeated once among four rows": ([100, 200, 300], [*SMALL, [100, 200, 300]]),
    "above a cell of text": ([100, 200, 300], [*SMALL, [1, np.inf, 2]]),
}
DATA = {
    "one number": ([2020], [[1], [2]]),
    "an unreadable number": ([-np.inf, 200, 300], SMALL),
    "positions that recur": ([0, 1, 2], [*SMALL, [0, 1, 2]]),
    "unordered values": ([100, 300, 200], SMALL),
    "three falling values": ([300, 200, 100], SMALL),
    "seven rising values": (RISING[:7], [row[:7] for row in DIGITS]),
    "eight rising values above others that rise": (RISING, [*DIGITS, [2, 3, 4, 5, 6, 7, 8, 9]]),
    "uneven years above years": ([2000, 2001, 2005], [[1990, 2010, 1995], [2020, 1980, 2030]]),
    "even years above even years": ([2000, 2001, 2002], [[1990, 1995, 2000], [2020, 2010, 2030]]),
    "five times the size of one row": ([30, 40, 50], [[5, 3, 9]]),
    "near four rows": ([13.1, 13.2, 13.3], FOUR_ROWS),
    "far in one column": ([12.5, 13, 16], FOUR_ROWS),
    "within the range in one column": ([11, 15, 16], FOUR_ROWS),
    "repeated twice among four rows": ([100, 200, 300], [*SMALL, [100, 200, 300], [100, 200, 300]]),
}


@pytest.mark.parametrize("kind", [*HEADERS, *DATA])
def test_a_header_is_in_order_and_unlike_the_rows_below(kind):
    row, below = (HEADERS | DATA)[kind]
    assert is_numeric_header(np.array(row, float), np.array(below, float)) == (kind in HEADERS)
