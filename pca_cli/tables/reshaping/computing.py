"""--set and --where: columns that are computed, and rows that are left out, a block at a time."""

from collections.abc import Iterable, Sequence
from functools import partial

from pca_cli import log
from pca_cli.core.arrays import Vector
from pca_cli.core.steps.levels import is_na_a_level, spelling
from pca_cli.errors import PcaError
from pca_cli.settings.expressions import Expression, Node
from pca_cli.tables.blocks import Part, Request, changing_each_block
from pca_cli.tables.cells.numbers import holds_numbers
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping import evaluation
from pca_cli.tables.reshaping.program import PLAIN, Definition, Filtered, OwnColumns, Program, Scope, compute
from pca_cli.tables.roles.role import Role
from pca_cli.tables.schema import Declared, Schema
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import replace
from pca_cli.wording import counted, listed, quoted


class Computed(Reshape):
    """The two options are one stage, so that a row which is left out can stop nothing."""

    def __init__(self, source: Table, definitions: Sequence[Expression], conditions: Sequence[Expression]) -> None:
        super().__init__(source)
        self._program = Program()
        for expression in definitions:
            self._define(self._with_exact_names(expression))
        exact = map(self._with_exact_names, conditions)
        typed = tuple(replace(one, root=evaluation.typed(one.root, self.schema.is_numeric)) for one in exact)
        self._program = replace(self._program, conditions=typed)

    def head(self, field: int) -> list[str]:
        def numbers(name: str) -> Vector:
            return self.source.number_format(name).read(self.source.head_of(name))

        if self.names[field] not in self._defined:
            return super().head(field)
        own = OwnColumns(self.head_length, numbers, self.source.head_of)
        return list(Scope(self._program, own, len(self._program.definitions), {}).texts(self.names[field]))

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        program = self._program
        wanted = [Node("column", text=name) for name in self._defined if name in request.numeric]
        wanted += [Node("label", text=name) for name in self._defined if name in request.text]
        inputs = program.inputs([*wanted, *(one.root for one in program.conditions)], len(program.definitions))
        numeric = [name for kind, name in inputs if kind == "column"]
        # A column that is replaced keeps its place, so that the others need not be moved.
        own = request.without(name for name in self._defined if name not in numeric)
        own = replace(own, text=[name for name in own.text if name not in self._defined])
        own = replace(own, numeric=[*own.numeric, *(name for name in numeric if name not in own.numeric)])
        own = own.with_text(name for kind, name in inputs if kind == "label")
        return changing_each_block(self.source.parts(own, run), partial(compute, program, wanted, request.numeric))

    def tell(self, notes: Notes) -> None:
        super().tell(notes)
        definitions = [one.expression.typed for one in self._program.definitions]
        if definitions:
            log.shaping(f"Computed {listed(definitions, whole=True)}.")
        conditions = " and ".join(one.typed for one in self._program.conditions)
        if not conditions:
            return
        rows = notes[Filtered]
        if rows.before and not rows.after:
            raise PcaError(
                f"--where leaves none of the {counted(rows.before, 'row')} of {self.name}.{self._examples()}"
            )
        left_out = rows.before - rows.after
        log.shaping(
            f"Kept the {rows.after:,} of {counted(rows.before, 'row')} where {conditions}; left out {left_out:,}."
        )

    @property
    def _defined(self) -> list[str]:
        return list(dict.fromkeys(str(one.expression.name) for one in self._program.definitions))

    def _define(self, expression: Expression) -> None:
        schema = self.schema
        field = schema.finder.find(str(expression.name))
        name = str(expression.name) if field is None else schema.names[field]
        is_text = evaluation.holds_text(expression.root, schema.is_numeric)
        as_numbers = evaluation.typed(expression.root, schema.is_numeric)
        as_text = evaluation.typed(expression.root, schema.is_numeric, wants_text=True)
        definition = Definition(replace(expression, name=name), as_numbers, as_text)
        self._program = replace(self._program, definitions=(*self._program.definitions, definition))
        numbers = self.number_format(as_text.text) if as_text.kind == "label" else PLAIN
        declared = Declared(Role.TEXT if is_text else Role.MEASUREMENT, schema[name].label, numbers=numbers)
        self.schema = schema.with_columns({name: declared}, [not is_text])

    def _with_exact_names(self, expression: Expression) -> Expression:
        def exact(node: Node) -> Node:
            if node.kind != "column":
                return replace(node, operands=tuple(map(exact, node.operands)))
            name = _exact_name(self.schema, node, expression)
            self._program = replace(self._program, markers={**self._program.markers, name: self._markers(name)})
            return replace(node, text=name)

        return replace(expression, root=exact(expression.root))

    def _markers(self, name: str) -> dict[str, bool]:
        declared = self.outline.numbers.na
        markers = dict.fromkeys(map(spelling, declared), True)
        if not self.schema.is_numeric(name):
            markers["NA"] = not is_na_a_level(self.head_of(name), declared)
        return markers

    def _examples(self) -> str:
        names = [name for one in self._program.conditions for name in _names_in(one.root)]
        if not names:
            return ""
        cells = self.head_of(names[0])
        is_text = not holds_numbers(self.number_format(names[0]).read(cells))
        values = [quoted(cell) if is_text else cell for cell in dict.fromkeys(cells)]
        return f" The column {quoted(names[0])} has values such as {', '.join(values[:6])}."


def _names_in(root: Node) -> list[str]:
    return [node.text for node in root.walk() if node.kind in ("column", "label")]


def _exact_name(schema: Schema, node: Node, expression: Expression) -> str:
    field = schema.finder.find(node.text)
    if field is not None:
        return schema.names[field]
    is_compared = any(node in one.operands[1:] for one in expression.root.walk() if one.kind in ("==", "!=", "in"))
    quotes = " If it is a value, put it in quotes." if is_compared else ""
    offer = schema.finder.offer(node.text)
    raise PcaError(f"{expression.at(node.start)}: there is no column {quoted(node.text)}. {offer}{quotes}")
