"""Checking a chunk's thousands separators, which pandas would drop wherever they stood: it reads 1,5 as 15."""

import numpy as np

from pca_cli.core.arrays import Indices, Mask
from pca_cli.tables.cells.numbers import THOUSANDS

_MARGIN = 5


def are_in_order(data: bytes, decimal: str, delimiter: str) -> bool:
    """Whether each separator beside a digit stands as in 1,234,567.8."""
    separator = THOUSANDS[decimal]
    codes = np.frombuffer(b" " * _MARGIN + data + b" " * _MARGIN, np.uint8)
    is_mark = codes == ord(separator)
    if separator == delimiter:
        is_mark &= np.logical_xor.accumulate(codes == ord('"'))
    digits = (codes - ord("0")) < 10
    marks = np.flatnonzero(is_mark)

    def digit(offset: int) -> Mask:
        return digits[marks + offset]

    marks = marks[digit(-1) | digit(1)]
    three_follow = digit(1) & digit(2) & digit(3) & ~digit(4)
    two = digit(-2)
    three = digit(-2) & digit(-3)
    first: Indices = marks - 1 - two - three  # of the digits before the mark
    starts_well = (codes[first] != ord("0")) & ~digits[first - 1] & ~is_mark[first - 1]
    starts_well &= codes[first - 1] != ord(decimal)
    starts_well &= ((codes[first - 1] | 32) != ord("e")) & ((codes[first - 2] | 32) != ord("e"))
    return bool((digit(-1) & three_follow & (starts_well | (three & is_mark[first - 1]))).all())
