"""Checking a chunk's thousands separators, because pandas drops them wherever they stand: it reads 1,5 as 15."""

import numpy as np

from pca_cli.core.arrays import Indices, Mask
from pca_cli.tables.cells.numbers import THOUSANDS

_MARGIN = 5  # spaces added at each end, so that the bytes around any separator can be indexed
_LOWER_CASE_BIT = 32  # setting it turns an ASCII letter into lower case


def has_valid_thousands(data: bytes, decimal: str, delimiter: str) -> bool:
    """Return True if every thousands separator next to a digit is placed correctly, as in 1,234,567.8."""
    separator = THOUSANDS[decimal]
    codes = np.frombuffer(b" " * _MARGIN + data + b" " * _MARGIN, np.uint8)
    is_mark = codes == ord(separator)
    if separator == delimiter:
        is_mark &= np.logical_xor.accumulate(codes == ord('"'))  # outside quotes, it is the delimiter
    digits = (codes - ord("0")) < 10  # bytes below "0" wrap round to large values
    marks = np.flatnonzero(is_mark)

    def is_digit_at(offset: int) -> Mask:
        """Return, for each separator, whether the byte at this offset from it is a digit."""
        return digits[marks + offset]

    marks = marks[is_digit_at(-1) | is_digit_at(1)]
    three_follow = is_digit_at(1) & is_digit_at(2) & is_digit_at(3) & ~is_digit_at(4)
    two_precede = is_digit_at(-2)
    three_precede = is_digit_at(-2) & is_digit_at(-3)
    first: Indices = marks - 1 - two_precede - three_precede  # where the group of digits before the mark starts
    # The first group of a number has no leading zero, and is not part of a fraction or an exponent.
    is_first_group = (codes[first] != ord("0")) & ~digits[first - 1] & ~is_mark[first - 1]
    is_first_group &= codes[first - 1] != ord(decimal)
    is_first_group &= (codes[first - 1] | _LOWER_CASE_BIT) != ord("e")
    is_first_group &= (codes[first - 2] | _LOWER_CASE_BIT) != ord("e")
    is_later_group = three_precede & is_mark[first - 1]
    return bool((is_digit_at(-1) & three_follow & (is_first_group | is_later_group)).all())
