"""The definitions of --set and the conditions of --where, as they are run on a block."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from pca_cli.core.arrays import Mask, Vector
from pca_cli.errors import PcaError
from pca_cli.settings.expressions import Expression, Node
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.reshaping import evaluation
from pca_cli.values import Sum, Value, replace
from pca_cli.wording import quoted

PLAIN = NumberFormat(".")


class Filtered(Sum):
    before: int  # rows
    after: int


class Definition(Value):
    """Its columns have their exact names, and mean what they did just before it."""

    expression: Expression
    as_numbers: Node
    as_text: Node


class Program(Value):
    definitions: tuple[Definition, ...] = ()
    conditions: tuple[Expression, ...] = ()
    markers: Mapping[str, Mapping[str, bool]] = {}  # by column

    def last_defining(self, name: str, before: int) -> int | None:
        return next((i for i in reversed(range(before)) if self.definitions[i].expression.name == name), None)

    def inputs(self, nodes: Iterable[Node], before: int) -> dict[tuple[str, str], None]:
        """The table's own columns that these rest on, each with the kind of node that reads it."""
        found: dict[tuple[str, str], None] = {}
        waiting = [(node, before) for node in nodes]
        seen = set()
        while waiting:
            root, before = waiting.pop()
            for node in root.walk():
                if node.kind not in ("column", "label") or (node.kind, node.text, before) in seen:
                    continue
                seen.add((node.kind, node.text, before))
                i = self.last_defining(node.text, before)
                if i is None:
                    found[node.kind, node.text] = None
                else:
                    definition = self.definitions[i]
                    waiting.append((definition.as_numbers if node.kind == "column" else definition.as_text, i))
        return found


class Scope:
    """The columns of some rows, as they are after the first `count` definitions."""

    def __init__(self, program: Program, own: "OwnColumns", count: int, known: dict[int, Vector]) -> None:
        self._program = program
        self._own = own
        self._count = count
        self._known = known  # the numbers of the definitions that have been worked out

    def __len__(self) -> int:
        return self._own.rows

    def numbers(self, name: str) -> Vector:
        i = self._program.last_defining(name, self._count)
        if i is None:
            return self._own.numbers(name)
        if i not in self._known:
            self._known[i] = evaluation.numbers(self._program.definitions[i].as_numbers, self._before(i))
        return self._known[i]

    def texts(self, name: str) -> Sequence[str]:
        i = self._program.last_defining(name, self._count)
        if i is None:
            return self._own.texts(name)
        return evaluation.texts(self._program.definitions[i].as_text, self._before(i))

    def gap_markers(self, name: str) -> Mapping[str, bool]:
        return self._program.markers.get(name, {})

    def fault(self, block: Block, row: int, expression: Expression, node: Node) -> PcaError:
        """Follow a fault back to where it began."""
        for operand in node.operands:
            if not node.text and np.isinf(evaluation.numbers(operand, self)[row]):
                return self.fault(block, row, expression, operand)
        i = self._program.last_defining(node.text, self._count) if node.kind == "column" else None
        if i is not None:
            definition = self._program.definitions[i]
            return self._before(i).fault(block, row, definition.expression, definition.as_numbers)
        place = block.place(row, node.text if node.kind == "column" else None)
        complaint, remedy = self._complaint(block, row, node)
        return PcaError(f"{place}: {complaint} ({expression.at(node.start)}). {remedy}")

    def _complaint(self, block: Block, row: int, node: Node) -> tuple[str, str]:
        remedy = "Correct it, or leave the row out with --where."
        if node.kind == "column":
            cell = block.as_typed(row, block.columns.index(node.text))
            return f"{quoted(cell)} is not a number", f"{remedy} Text is compared with a value in quotes."
        if node.kind in ("part", "text", "label"):
            return f"{quoted(evaluation.texts(node, self)[row])} is not a number", remedy
        if node.text:
            cells = " and ".join(quoted(evaluation.texts(operand, self)[row]) for operand in node.operands)
            return f"{cells} cannot be put in order", "Dates are compared as text, so write them as 2024-01-31."
        values = [f"{evaluation.numbers(operand, self)[row]:g}" for operand in node.operands]
        sum_shown = f" {node.kind} ".join(values) if len(values) == 2 else f"{node.kind}({', '.join(values)})"
        return f"{sum_shown} is not a finite number", remedy

    def _before(self, definition: int) -> "Scope":
        return Scope(self._program, self._own, definition, self._known)


class OwnColumns(Value):
    rows: int
    numbers: Callable[[str], Vector]
    texts: Callable[[str], Sequence[str]]


def compute(program: Program, wanted: Sequence[Node], columns: Sequence[str], block: Block) -> Block:
    def numbers(name: str) -> Vector:
        return block.values[:, block.columns.index(name)]

    scope = Scope(program, OwnColumns(len(block), numbers, block.text.__getitem__), len(program.definitions), {})
    is_kept = np.ones(len(block), dtype=bool)
    if program.conditions:
        verdicts = [evaluation.truth(condition.root, scope) for condition in program.conditions]
        is_kept = evaluation.all_hold(verdicts) > 0
        for condition, verdict in zip(program.conditions, verdicts, strict=True):
            _refuse_faults(scope, block, verdict, is_kept, condition, condition.root)
    values = {}
    text = {}
    for node in wanted:
        definition = program.definitions[program.last_defining(node.text, len(program.definitions)) or 0]
        if node.kind == "label":
            text[node.text] = list(scope.texts(node.text))
        if node.kind == "column" or definition.as_text.kind not in ("label", "text", "part"):
            values[node.text] = scope.numbers(node.text)
            _refuse_faults(
                scope, block, values[node.text], is_kept, definition.expression, Node("column", text=node.text)
            )
    formats = {**block.other_numbers, **dict.fromkeys(values.keys() & text.keys(), PLAIN)}
    native = {name: array for name, array in block.native.items() if name not in text}
    computed = replace(block, other_numbers=formats, native=native).with_text(text)
    computed = computed.with_columns(columns, {name: values[name] for name in values if name in columns})
    if program.conditions:  # rows that hold nothing meet no condition
        computed = replace(computed.take(is_kept), empty_rows=())
    return computed.in_storage_order().noting(Filtered(len(block), len(computed)))


def _refuse_faults(
    scope: Scope, block: Block, values: Vector, is_kept: Mask, expression: Expression, node: Node
) -> None:
    faults = np.isinf(values) & is_kept
    if faults.any():
        raise scope.fault(block, int(faults.argmax()), expression, node)
