"""Part of the check `rows`: the rows are in different units.

Eurostat joins the dimensions of a row into its label, in a column with a name like `freq,unit,geo\\TIME_PERIOD`.
"""

from collections import Counter
from collections.abc import Iterator

from pca_cli.tables.blocks import Block
from pca_cli.tables.checks.evidence import PassEvidence
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.table import Table
from pca_cli.values import Sum
from pca_cli.wording import listed, option

_COMMA = "[!a-z0-9_]"  # a glob that matches a comma; a literal comma would end an item of --rows


class RowUnits(Sum):
    """A note of the units that appear in the row labels."""

    codes: Counter[tuple[str, str]]  # pairs of a unit and a code that occur in the same label
    left_out: int  # the number of blocks from which an option has removed rows


def find_column_with_units(table: Table) -> str | None:
    """Return the name of the column whose labels include each row's unit, or None if there is none."""
    dimensions = _dimensions(table.names[0])
    return table.names[0] if "unit" in dimensions and len(dimensions) > 1 else None


def note_units(column: str, block: Block) -> Block:
    """Return the block with a `RowUnits` note for the labels in `column`."""
    dimensions = _dimensions(column)
    position = dimensions.index("unit")
    labels = (label.strip().split(",") for label in block.cells[column].distinct)
    pairs = ((codes[position], code) for codes in labels if len(codes) == len(dimensions) for code in codes)
    return block.with_notes(RowUnits(Counter(pairs), int(bool(block.left_out))))


def check_stacked_units(evidence: PassEvidence) -> Iterator[FailedCheck]:
    """Fail if the row labels name more than one unit."""
    row_units = evidence.notes.get(RowUnits)
    units = list(dict.fromkeys(unit for unit, _ in row_units.codes)) if row_units else []
    if row_units is None or len(units) < 2:
        return
    dimensions = _dimensions(evidence.table.names[0])
    first, *others = (_glob_for_unit(unit, row_units, dimensions) for unit in units)
    # A second --rows would add to the rows that were chosen already.
    choice = option("drop_rows", ",".join(others)) if row_units.left_out else option("rows", first)
    problem = f"The rows of {evidence.table.name} are in different units: {listed(units)}"
    yield FailedCheck("rows", problem, f"To analyse the rows in {units[0]}, give {choice}")


def _dimensions(column: str) -> list[str]:
    return column.partition("\\")[0].split(",")


def _glob_for_unit(unit: str, row_units: RowUnits, dimensions: list[str]) -> str:
    """Return a glob for the labels with this unit. It is simply `*unit*`, unless that would match other rows too."""
    if not any(unit.lower() in code.lower() for other, code in row_units.codes if other != unit):
        return f"*{unit}*"
    before = "" if dimensions[0] == "unit" else f"*{_COMMA}"
    after = "" if dimensions[-1] == "unit" else f"{_COMMA}*"
    return f"{before}{unit}{after}"
