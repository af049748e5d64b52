"""Check that each column is written in one unit.

A column may mix $5 with a plain 7. It may not mix $5 with €7, or 5% with a plain 7.
"""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.cells.numbers import UNIT
from pca_cli.tables.cells.shapes import shapes_of
from pca_cli.values import Value, replace
from pca_cli.wording import quoted

NO_UNIT = ""
_UNIT_NAMES = {NO_UNIT: "plain numbers", "%": "percent"}


class Units(Value):
    """Where each column was first seen in each unit. Zeros are ignored, since zero is the same in every unit."""

    with_unit: dict[str, dict[str, Place]]  # the first place of each unit, by column and then by unit
    plain: tuple[tuple[Mask, Place], ...]  # for a block: the columns without a unit, and the block's first row

    @classmethod
    def of(cls, block: Block) -> "Units":
        with_unit: dict[str, dict[str, Place]] = {}
        plain = (block.lowest < 0) | (block.highest > 0)
        if block.written is not None and len(block):
            for j in np.flatnonzero(plain & (block.written[0] != None)).tolist():  # noqa: E711 (elementwise)
                rows = np.flatnonzero(np.abs(block.values[:, j]) > 0)
                name = block.columns[j]
                first_rows = _first_row_of_each_unit(block.written[rows, j].tolist())
                if first_rows:
                    with_unit[name] = {unit: block.place(rows[i], name) for unit, i in first_rows.items()}
                    plain[j] = False
        return cls(with_unit, ((plain, block.place(0)),) if plain.any() else ())

    def __add__(self, later: "Units") -> "Units":
        names = self.with_unit | later.with_unit
        with_unit = {name: later.with_unit.get(name, {}) | self.with_unit.get(name, {}) for name in names}
        if self.plain and self.plain[0][0].all():  # the usual case, in which later blocks can add no column
            return Units(with_unit, self.plain)
        seen = np.any([columns for columns, _ in self.plain], axis=0)
        new = tuple((columns, place) for columns, place in later.plain if (columns & ~seen).any())
        return Units(with_unit, self.plain + new)

    def require_consistent(self, columns: Sequence[str], fitted: dict[str, str] | None = None) -> dict[str, str]:
        """Return the unit of each column that has one, or raise an error if a column mixes units.

        `fitted` holds the units of the rows that a model was fitted to, which new rows must match.
        """
        units = {}
        for j, name in enumerate(columns):
            if name in self.with_unit or name in (fitted or ()):
                starts = [replace(place, column=name) for plain, place in self.plain if plain[j]]
                places = {NO_UNIT: starts[0]} if starts else {}
                found = {unit: f"at {place}" for unit, place in (places | self.with_unit.get(name, {})).items()}
                in_model = {} if fitted is None else {fitted.get(name, NO_UNIT): "in the model"}
                units[name] = _require_one_unit(name, found | in_model)
        return units


def _first_row_of_each_unit(cells: list[str]) -> dict[str, int]:
    """Return the index of the first cell in each unit, or an empty dict if no cell has a unit."""
    joined = "\0".join(cells).encode(errors="replace")
    if not joined.translate(None, b"0123456789+-.,eEdD \0"):
        return {}
    shapes = shapes_of(joined)
    matches = {shape: UNIT.search(shape.decode()) for shape in dict.fromkeys(shapes)}
    units = {shape: match[0] if match else NO_UNIT for shape, match in matches.items()}
    first_shapes = {unit: shape for shape, unit in reversed(units.items())}
    if first_shapes.keys() == {NO_UNIT}:
        return {}
    return {unit: shapes.index(shape) for unit, shape in first_shapes.items()}


def _require_one_unit(column: str, found: dict[str, str]) -> str:
    """Return the column's unit, or raise an error if it has several. `found` says where each unit was seen."""
    # Plain numbers conflict with percentages, but not with a currency.
    units = [unit for unit in found if unit != NO_UNIT or "%" in found]
    if len(units) > 1:
        first, second = (f"in {_UNIT_NAMES.get(unit, unit)} {found[unit]}" for unit in units[:2])
        raise PcaError(f"Column {quoted(column)} is {first}, but {second}. Write the whole column in one unit.")
    return units[0]
