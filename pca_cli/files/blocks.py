"""What is wanted from a table, and the blocks of rows that answer it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.errors import PcaError
from pca_cli.files.layout import Layout
from pca_cli.files.names import Names
from pca_cli.files.numbers import NumberFormat
from pca_cli.files.records import Origin
from pca_cli.wording import listed

LARGEST_VALUE = 1e140  # the sum of the squares of any table of such values is still a float


@dataclass(frozen=True)
class Request:
    """The columns to read as numbers and as text, by name."""

    numeric: Sequence[str]
    text: Sequence[str] = ()
    allows_gaps: bool = False
    for_log1p: bool = False


@dataclass(frozen=True)
class Extraction:
    """A request, with the names turned into the fields of one file."""

    origin: Origin
    layout: Layout
    numeric: Indices
    text: dict[str, int]
    allows_gaps: bool
    for_log1p: bool

    @classmethod
    def of(cls, request: Request, layout: Layout, origin: Origin) -> "Extraction":
        fields = locate([*request.numeric, *request.text], layout, origin)
        count = len(request.numeric)
        text = dict(zip(request.text, fields[count:], strict=True))
        return cls(origin, layout, np.array(fields[:count], np.intp), text, request.allows_gaps, request.for_log1p)

    @cached_property
    def run_of_numbers(self) -> range:
        """The longest run of fields that hold numbers and are not wanted as text."""
        plain = self.layout.numeric.copy()
        plain[self.numeric] = True
        plain[list(self.text.values())] = False
        breaks = np.concatenate([[-1], np.flatnonzero(~plain), [len(plain)]])
        longest = np.diff(breaks).argmax()
        return range(breaks[longest] + 1, breaks[longest + 1])


@dataclass(frozen=True)
class Block:
    values: Matrix  # NaN in the gaps
    text: dict[str, list[str]]  # as typed
    numbers: NumberFormat  # for reading that text


def locate(wanted: Sequence[str], layout: Layout, origin: Origin) -> list[int]:
    names = Names(layout.names)
    fields = names.find_all(wanted)
    if absent := [name for name, field in zip(wanted, fields, strict=True) if field is None]:
        raise PcaError(
            f"{origin.name} has no column named {listed(absent)}. {names.offer(absent[0])} "
            f"It was read as: {layout.description}."
        )
    return [field for field in fields if field is not None]
