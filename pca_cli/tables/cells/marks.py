"""Which decimal mark some cells bear out."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.settings.reading import DecimalMark
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.wording import option, quoted

WITNESSES = 200  # cells of each kind to look at
_DOLLARS = re.compile(r"(?<!R)[$£]\s*\d+,")


def supported_mark(cells: Sequence[str]) -> DecimalMark | None:
    """The mark that more of the cells need; None if all could have either."""
    by_point, by_comma = _readable(cells)
    dollars = np.array([bool(_DOLLARS.search(cell)) for cell in cells], dtype=bool)
    for_point = (by_point & (dollars | ~by_comma)).sum()
    for_comma = (by_comma & ~by_point).sum()
    if not for_point and not for_comma:
        return None
    return "." if for_point >= for_comma else ","


def are_ambiguous(cells: Sequence[str]) -> Mask:
    """Which cells are a number with either mark, as 1.250 is."""
    return np.asarray(np.logical_and(*_readable(cells)))


def unsettled_mark(place: str, cell: str) -> PcaError:
    return PcaError(
        f"{place}: {quoted(cell)} could have a decimal mark or a thousands separator, and no other cell settles it. "
        f"Give the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}"
    )


def decimal_mark_of(columns: Mapping[str, Sequence[str]], table: str, expects_comma: bool) -> DecimalMark | None:
    """For the columns of text in a table whose other columns have types."""
    marked = {
        name: [cell for cell in cells if "." in cell or "," in cell][:WITNESSES] for name, cells in columns.items()
    }
    mark = supported_mark([cell for cells in marked.values() for cell in cells]) if any(marked.values()) else None
    if mark or not expects_comma:
        return mark
    for name, cells in marked.items():
        ambiguous = np.flatnonzero(are_ambiguous(cells))
        if len(ambiguous):
            raise unsettled_mark(f"{table}, column {quoted(name)}", cells[ambiguous[0]])
    return None


def _readable(cells: Sequence[str]) -> tuple[Mask, Mask]:
    """Which cells are numbers with a decimal point, and which with a decimal comma."""
    by_point = NumberFormat(".", drops_flags=True).read(cells)
    by_comma = NumberFormat(",", drops_flags=True).read(cells)
    return np.isfinite(by_point), np.isfinite(by_comma)
