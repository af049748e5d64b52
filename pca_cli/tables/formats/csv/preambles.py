"""Formats that announce themselves above their table: GEO's series matrices, and ARFF."""

import re
from collections.abc import Iterator
from itertools import chain

from pca_cli.values import Value

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))\s*(\{)?""", re.IGNORECASE)


class Preamble(Value):
    lines: int = 0
    size: int = 0  # in bytes
    comment: str = ""  # what a line that is no row starts with, further down
    names: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()


def read_preamble(lines: Iterator[bytes]) -> tuple[Preamble, Iterator[bytes]]:
    """The preamble, if there is one, and the lines after it."""
    taken: list[bytes] = []
    for line in lines:
        taken.append(line)
        bare = line.strip().lower()
        if bare.startswith(b"!series_matrix_table_begin"):
            return Preamble(len(taken), sum(map(len, taken)), "!series_matrix_table_end"), lines
        if bare == b"@data":
            found = list(filter(None, (_ATTRIBUTE.match(one.decode(errors="replace").strip()) for one in taken)))
            names = tuple(one[1] or one[2] or one[3] or "" for one in found)
            classes = tuple(name for name, one in zip(names, found, strict=True) if one[4])
            return Preamble(len(taken), sum(map(len, taken)), "%", names, classes), lines
        is_geo = taken[0].startswith(b"!Series_")  # whose metadata can hold line breaks
        if (bare[:1] not in b"!%@" and not is_geo) or len(taken) > 10**6:
            break
    return Preamble(), chain(taken, lines)
