"""Reading many decorated numbers at once. $1,234.50 and $9,876.25 have one shape, which is understood only once."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from pca_cli.core.arrays import Vector

MOST_DIGITS = 15  # so few are exact as a whole number, and then one division rounds as reading the cell would
_NOT_DIGITS = bytes(set(range(1, 256)).difference(b"0123456789"))
_EXPONENT_OR_OTHER_DIGIT = re.compile(r"\d\W*[^\W\d]\W*\d|[^\x00-\x7f\D]")  # a letter between digits, or a ５

Meaning = tuple[float, float]  # what to divide a cell's digits by, and what to add. A divisor of 0 means "read it"


def shapes_of(joined: bytes) -> list[bytes]:
    """Of cells with NUL between them. Each digit becomes 1, but a leading 0 stays: 0,125 has no thousands."""
    codes = np.frombuffer(b"\0" + joined, np.uint8)
    is_digit = (codes - ord("0")) < 10
    masked = is_digit[1:] & (is_digit[:-1] | (codes[1:] != ord("0")))
    return bytes(codes[1:] - masked * (codes[1:] - ord("1"))).split(b"\0")


def meaning_of(shape: str, value: float) -> Meaning:
    """`value` is what the shape itself reads as."""
    digits = re.sub(r"[^0-9]", "", shape)
    if len(digits) > MOST_DIGITS or _EXPONENT_OR_OTHER_DIGIT.search(shape):
        return 0, 0
    if not value or not math.isfinite(value):
        return math.inf, value
    return float(f"{int(digits) / value:.0e}"), 0


def read_by_shape(cells: Sequence[str], meaning: Callable[[bytes], Meaning], read: Callable[[str], float]) -> Vector:
    joined = "\0".join(cells).encode(errors="replace")
    shapes = shapes_of(joined)
    if len(shapes) != len(cells):
        return np.array(list(map(read, cells)))
    position = {shape: i for i, shape in enumerate(set(shapes))}
    kinds = np.fromiter(map(position.__getitem__, shapes), np.intp, len(shapes))
    divisors, constants = np.array(list(map(meaning, position)))[kinds].T
    digits = np.fromstring(b"0" + joined.translate(None, _NOT_DIGITS).replace(b"\0", b" 0"), np.int64, sep=" ")
    values: Vector = digits / np.where(divisors, divisors, 1) + constants
    unread = np.flatnonzero(divisors == 0).tolist()
    values[unread] = [read(cells[i]) for i in unread]
    return values
