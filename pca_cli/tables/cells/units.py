"""A column keeps one unit. $5 beside 7 is plain enough, but $5 beside €7, or 5% beside 7, is not."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.tables.blocks import Block, Place
from pca_cli.tables.cells.numbers import UNIT
from pca_cli.tables.cells.shapes import shapes_of
from pca_cli.values import Value, replace
from pca_cli.wording import quoted

PLAIN = ""
_UNIT_NAMES = {PLAIN: "plain numbers", "%": "percent"}


class Units(Value):
    """Where each column was first seen in each unit. Zero is the same in all."""

    marked: dict[str, dict[str, Place]]  # by column, then unit
    plain: tuple[tuple[Mask, Place], ...]  # the columns with no mark in a block, and where that starts

    @classmethod
    def of(cls, block: Block) -> "Units":
        marked: dict[str, dict[str, Place]] = {}
        plain = (block.lowest < 0) | (block.highest > 0)
        if block.written is not None and len(block):
            for j in np.flatnonzero(plain & (block.written[0] != None)).tolist():  # noqa: E711 (cell by cell)
                rows = np.flatnonzero(np.abs(block.values[:, j]) > 0)
                name = block.columns[j]
                first_rows = _first_rows(block.written[rows, j].tolist())
                if first_rows:
                    marked[name] = {unit: block.place(rows[i], name) for unit, i in first_rows.items()}
                    plain[j] = False
        return cls(marked, ((plain, block.place(0)),) if plain.any() else ())

    def __add__(self, later: "Units") -> "Units":
        marked = {name: later.marked.get(name, {}) | self.marked.get(name, {}) for name in self.marked | later.marked}
        if self.plain and self.plain[0][0].all():  # as is usual, so later blocks can add no column
            return Units(marked, self.plain)
        seen = np.any([columns for columns, _ in self.plain], axis=0)
        return Units(marked, self.plain + tuple(one for one in later.plain if (one[0] & ~seen).any()))

    def settled(self, columns: Sequence[str], fitted: dict[str, str] | None = None) -> dict[str, str]:
        """The unit of each column that has one. `fitted` is the same of a model's rows."""
        units = {}
        for j, name in enumerate(columns):
            if name in self.marked or name in (fitted or ()):
                starts = [replace(place, column=name) for plain, place in self.plain if plain[j]]
                places = {PLAIN: starts[0]} if starts else {}
                found = {unit: f"at {place}" for unit, place in (places | self.marked.get(name, {})).items()}
                in_model = {} if fitted is None else {fitted.get(name, PLAIN): "in the model"}
                units[name] = _one_unit(name, found | in_model)
        return units


def _first_rows(cells: list[str]) -> dict[str, int]:
    """Empty if no cell has a unit."""
    joined = "\0".join(cells).encode(errors="replace")
    if not joined.translate(None, b"0123456789+-.,eEdD \0"):
        return {}
    shapes = shapes_of(joined)
    marks = {shape: UNIT.search(shape.decode()) for shape in dict.fromkeys(shapes)}
    units = {shape: mark[0] if mark else PLAIN for shape, mark in marks.items()}
    first_shapes = {unit: shape for shape, unit in reversed(units.items())}
    return {} if first_shapes.keys() == {PLAIN} else {unit: shapes.index(shape) for unit, shape in first_shapes.items()}


def _one_unit(column: str, found: dict[str, str]) -> str:
    units = [unit for unit in found if unit != PLAIN or "%" in found]
    if len(units) > 1:
        one, other = (f"in {_UNIT_NAMES.get(unit, unit)} {found[unit]}" for unit in units[:2])
        raise PcaError(f"Column {quoted(column)} is {one}, but {other}. Write the whole column in one unit.")
    return units[0]
