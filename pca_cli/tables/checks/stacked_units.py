"""Rows in different units.

Eurostat joins the dimensions of a row into its label, under a name such as `freq,unit,geo\\TIME_PERIOD`.
"""

from collections import Counter
from collections.abc import Iterator

from pca_cli.tables.blocks import Block
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.table import Table
from pca_cli.values import Sum
from pca_cli.wording import listed, option

_COMMA = "[!a-z0-9_]"  # as a glob, since a comma itself would end an item of --rows


class RowUnits(Sum):
    codes: Counter[tuple[str, str]]  # each unit with each code that occurs in the labels of its rows
    left_out: int  # blocks in which an option has left rows out


def key_with_units(table: Table) -> str | None:
    """The column whose labels include each row's unit, if there is one."""
    dimensions = _dimensions(table.names[0])
    return table.names[0] if "unit" in dimensions and len(dimensions) > 1 else None


def noting_units(key: str, block: Block) -> Block:
    dimensions = _dimensions(key)
    position = dimensions.index("unit")
    labels = (label.strip().split(",") for label in block.cells[key].distinct)
    pairs = ((codes[position], code) for codes in labels if len(codes) == len(dimensions) for code in codes)
    return block.noting(RowUnits(Counter(pairs), int(bool(block.left_out))))


def check_stacked_units(evidence: PassEvidence) -> Iterator[FailedCheck]:
    found = evidence.notes.get(RowUnits)
    units = list(dict.fromkeys(unit for unit, _ in found.codes)) if found else []
    if found is None or len(units) < 2:
        return
    dimensions = _dimensions(evidence.table.names[0])
    first, *others = (_pattern(unit, found, dimensions) for unit in units)
    # A second --rows would add to the rows that were chosen already.
    choice = option("drop_rows", ",".join(others)) if found.left_out else option("rows", first)
    seen = f"The rows of {evidence.table.name} are in different units: {listed(units)}"
    yield FailedCheck("rows", seen, f"To analyse those in {units[0]}, give {choice}")


def _dimensions(key: str) -> list[str]:
    return key.partition("\\")[0].split(",")


def _pattern(unit: str, found: RowUnits, dimensions: list[str]) -> str:
    """A glob for the labels with this unit. It is the plain one, unless that would match other rows too."""
    if not any(unit.lower() in code.lower() for other, code in found.codes if other != unit):
        return f"*{unit}*"
    before = "" if dimensions[0] == "unit" else f"*{_COMMA}"
    after = "" if dimensions[-1] == "unit" else f"{_COMMA}*"
    return f"{before}{unit}{after}"
