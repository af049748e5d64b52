"""Parse many formatted numbers at once, by grouping them by shape.

The shape of a cell is its text with the digits masked: $1,234.50 and $9,876.25 both have the shape $1,111.11. Each
shape is parsed once, and the values of its cells then follow from their digits.
"""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from pca_cli.core.arrays import Vector

# A float holds any integer of this many digits exactly, so one division rounds just as parsing the cell would.
MAX_DIGITS = 15
_NOT_DIGITS = bytes(set(range(1, 256)).difference(b"0123456789"))
_EXPONENT_OR_OTHER_DIGIT = re.compile(r"\d\W*[^\W\d]\W*\d|[^\x00-\x7f\D]")  # a letter between digits, or a ５

# A divisor and a constant: the value of a cell is its digits, read as an integer, / divisor + constant.
Conversion = tuple[float, float]
READ_EACH_CELL: Conversion = (0, 0)  # for a shape whose cells must be parsed one by one


def shapes_of(joined: bytes) -> list[bytes]:
    """Return the shape of each cell in `joined`, where NUL separates the cells.

    Each digit becomes 1, except that a leading 0 is kept: the comma in 0,125 cannot be a thousands separator.
    """
    codes = np.frombuffer(b"\0" + joined, np.uint8)
    is_digit = (codes - ord("0")) < 10
    masked = is_digit[1:] & (is_digit[:-1] | (codes[1:] != ord("0")))
    return bytes(codes[1:] - masked * (codes[1:] - ord("1"))).split(b"\0")


def conversion_for(shape: str, value: float) -> Conversion:
    """Return the conversion for the cells of a shape. `value` is the shape itself, parsed as if it were a cell."""
    digits = re.sub(r"[^0-9]", "", shape)
    if len(digits) > MAX_DIGITS or _EXPONENT_OR_OTHER_DIGIT.search(shape):
        return READ_EACH_CELL
    if not value or not math.isfinite(value):
        return math.inf, value  # the digits do not matter, since every such cell has this value
    return float(f"{int(digits) / value:.0e}"), 0


def read_by_shape(
    cells: Sequence[str], conversion: Callable[[bytes], Conversion], read: Callable[[str], float]
) -> Vector:
    """Parse the cells with the `conversion` of each shape, and use `read` for the cells whose shape has none."""
    joined = "\0".join(cells).encode(errors="replace")
    shapes = shapes_of(joined)
    if len(shapes) != len(cells):  # a cell contains NUL
        return np.array(list(map(read, cells)))
    position = {shape: i for i, shape in enumerate(set(shapes))}
    shape_codes = np.fromiter(map(position.__getitem__, shapes), np.intp, len(shapes))
    divisors, constants = np.array(list(map(conversion, position)))[shape_codes].T
    # A leading 0 gives a cell without digits an integer too.
    digit_text = b"0" + joined.translate(None, _NOT_DIGITS).replace(b"\0", b" 0")
    digits = np.fromstring(digit_text, np.int64, sep=" ")
    values: Vector = digits / np.where(divisors, divisors, 1) + constants
    unread = np.flatnonzero(divisors == 0).tolist()
    values[unread] = [read(cells[i]) for i in unread]
    return values
