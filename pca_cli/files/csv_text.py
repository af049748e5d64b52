"""Turning cells and numbers into CSV."""

import re
from collections.abc import Sequence

import numpy as np
import orjson

from pca_cli.core.arrays import Matrix

_NEEDS_QUOTES = re.compile('[,"\r\n]')


def escaped(cells: Sequence[str]) -> Sequence[str]:
    if not _NEEDS_QUOTES.search("".join(cells)):
        return cells
    return ['"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell for cell in cells]


def line(cells: Sequence[str]) -> bytes:
    return (",".join(escaped(cells)) + "\n").encode()


def lines(before: Sequence[Sequence[str]], numbers: Matrix, after: Sequence[Sequence[str]] = ()) -> bytes:
    """A line for each row of `numbers`, between columns of text. Floats read back exactly; NaN is empty."""
    if not len(numbers):
        return b""
    # orjson writes floats twenty times as fast as pandas does.
    text = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    if not np.isfinite(numbers).all():
        alone = numbers.shape[1] == 1 and not before and not after  # readers skip a blank line
        text = text.replace(b"null", b'""' if alone else b"")
    if not before and not after:
        return text.replace(b"],[", b"\n") + b"\n"
    rows = zip(*map(escaped, before), text.decode().split("],["), *map(escaped, after), strict=True)
    return ("\n".join(map(",".join, rows)) + "\n").encode()
