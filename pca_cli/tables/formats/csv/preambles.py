"""Reading the metadata that two formats put above their table: GEO's series matrices, and ARFF."""

import re
from collections.abc import Iterator
from itertools import chain

from pca_cli.values import Value

MAX_PREAMBLE_LINES = 10**6

# An ARFF attribute: its name, quoted or not, and the brace that opens a list of categories.
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))\s*(\{)?""", re.IGNORECASE)


class Preamble(Value):
    """The extent of the metadata above a table, and what it declares. The defaults mean that there is none."""

    lines: int = 0
    size: int = 0  # in bytes
    comment: str = ""  # the prefix of lines within the table that are to be ignored
    names: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()  # the columns that are declared to hold categories


def read_preamble(lines: Iterator[bytes]) -> tuple[Preamble, Iterator[bytes]]:
    """Return the preamble and the lines after it. If there is none, return an empty preamble and all the lines."""
    taken: list[bytes] = []
    for line in lines:
        taken.append(line)
        stripped = line.strip().lower()
        if stripped.startswith(b"!series_matrix_table_begin"):
            return Preamble(len(taken), sum(map(len, taken)), "!series_matrix_table_end"), lines
        if stripped == b"@data":
            texts = (raw.decode(errors="replace").strip() for raw in taken)
            attributes = list(filter(None, map(_ATTRIBUTE.match, texts)))
            names = tuple(match[1] or match[2] or match[3] or "" for match in attributes)
            classes = tuple(name for name, match in zip(names, attributes, strict=True) if match[4])
            return Preamble(len(taken), sum(map(len, taken)), "%", names, classes), lines
        is_geo = taken[0].startswith(b"!Series_")  # GEO's metadata can hold line breaks
        if (stripped[:1] not in b"!%@" and not is_geo) or len(taken) > MAX_PREAMBLE_LINES:
            break
    return Preamble(), chain(taken, lines)
