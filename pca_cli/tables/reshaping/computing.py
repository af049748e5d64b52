"""Compute new columns for --set and filter the rows for --where, one block at a time."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.settings.expressions import CONDITIONS, Expression
from pca_cli.tables.blocks import Block, Origin, Part, Request, map_blocks
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.columns.column import Column, Role
from pca_cli.tables.columns.deciding import ColumnTypes
from pca_cli.tables.columns.profile import Profile
from pca_cli.tables.expressions.binding import Binder
from pca_cli.tables.expressions.evaluation import Evaluator, apply_logic
from pca_cli.tables.expressions.quoted_values import QuotedValues
from pca_cli.tables.expressions.terms import Term, walk
from pca_cli.tables.notes import Notes
from pca_cli.tables.schema import Declared
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Sum, replace
from pca_cli.wording import counted, listed, option, quoted

MAX_EXAMPLE_VALUES = 6  # shown when --where keeps no rows


class Filtered(Sum):
    """A note of the number of rows before and after --where."""

    before: int
    after: int


class Computed(Reshape):
    """A table with the columns that --set defines, and only the rows that --where keeps.

    The two options share one stage, so that an error in a row that --where removes does not stop the run.
    """

    def __init__(
        self, source: Table, definitions: Sequence[Expression], conditions: Sequence[Expression], types: ColumnTypes
    ) -> None:
        super().__init__(source)
        self._types = types
        self._as_written = (
            [expression.typed for expression in definitions],
            [expression.typed for expression in conditions],
        )
        self._definitions: dict[str, Term] = {}
        self._places_in_model: set[str] = set()
        for expression in definitions:
            self._define(expression)
        self._conditions = list(map(self._bind, conditions))

    def head(self, field: int) -> Cells:
        definition = self._definitions.get(self.names[field])
        return super().head(field) if definition is None else self._head_of(definition)

    def column(self, name: str) -> Column:
        definition = self._definitions.get(name)
        if definition is None:
            return super().column(name)
        if definition.source.kind == "column" and definition.column.basis != "given":
            # The type of the copied column may have been confirmed since the definition was bound.
            return self._types.of_copy(name, self.source.column(definition.source.text))
        return definition.column

    def columns_to_examine(self) -> Collection[str]:
        return {*super().columns_to_examine(), *self._definitions}

    def columns_with_given_types(self) -> Collection[str]:
        return [name for name in self._types.given if name in self.names]

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        numeric = {name: term for name, term in self._definitions.items() if name in request.numeric}
        others = {name: term for name, term in self._definitions.items() if name in request.others}
        wanted = [(term, False) for term in (*numeric.values(), *self._conditions)]
        wanted += [(term, True) for term in others.values()]
        inputs = [(term.text, as_cells) for term, as_cells in walk(wanted) if term.kind == "column"]
        as_numbers = dict.fromkeys(name for name, as_cells in inputs if not as_cells)
        # A column that is replaced keeps its position, so that the other columns need not be moved.
        source_request = request.without(name for name in self._definitions if name not in as_numbers)
        source_request = replace(
            source_request,
            numeric=[*source_request.numeric, *(name for name in as_numbers if name not in source_request.numeric)],
            others=[name for name in source_request.others if name not in self._definitions],
        )
        source_request = source_request.with_others(name for name, as_cells in inputs if as_cells)
        compute = partial(_compute, numeric, others, self._conditions, request.numeric)
        return map_blocks(self.source.parts(source_request, run), compute)

    def log_summary(self, notes: Notes) -> None:
        super().log_summary(notes)
        definitions, conditions = self._as_written
        if definitions:
            log.info(f"Computed {listed(definitions, whole=True)}.")
        notes[QuotedValues].log_summary(self._places_in_model)
        if not conditions:
            return
        rows = notes[Filtered]
        before = counted(rows.before, "row")
        if rows.before and not rows.after:
            raise PcaError(f"{option('where')} leaves none of the {before} of {self.name}.{self._example_values()}")
        left_out = rows.before - rows.after
        log.info(f"Kept the {rows.after:,} of {before} where {' and '.join(conditions)}; left out {left_out:,}.")

    def _bind(self, expression: Expression) -> Term:
        """Resolve the names in an expression to the source's columns and to earlier definitions."""
        if expression.is_from_model:
            self._places_in_model.update(expression.at(node.start) for node in expression.root.walk())
        return Binder(expression, self.source, self.schema.finder, self._definitions).bind(expression.root)

    def _define(self, expression: Expression) -> None:
        """Add the column that an expression of --set defines, replacing any column with the same name."""
        field = self.schema.finder.find(str(expression.name))
        name = str(expression.name) if field is None else self.names[field]
        value = self._bind(expression)
        column = self._type_column(name, value)
        self._definitions[name] = Term("definition", value.place, (value,), name, column=column)
        declared = Declared(label=self.schema[name].label, is_computed=True)
        self.schema = self.schema.with_columns({name: declared}, column.default_role is Role.ANALYSED)

    def _type_column(self, name: str, value: Term) -> Column:
        """Decide the type and the role of a computed column."""
        if value.is_column:
            return self._types.of_copy(name, value.column)
        if value.kind in ("text", "part"):
            return self._types.of_computed_text(name, Profile.of(self._head_of(value)))
        return self._types.of_computed_number(name, is_condition=value.kind in CONDITIONS)

    def _head_of(self, term: Term) -> Cells:
        """Evaluate a term on the first rows of the table."""
        names = {subterm.text for subterm, _ in walk([(term, True)]) if subterm.kind == "column"}
        cells = {name: self.source.head_of(name) for name in names}
        lines = np.arange(self.head_length)
        head = Block((), np.empty((len(lines), 0)), cells, Origin(self.name, 0), lines, self.outline.numbers)
        return Evaluator(head).cells(term)

    def _example_values(self) -> str:
        """Return a sentence that shows some values of the first column in the first condition, or ""."""
        column = next((term for term, _ in walk([(self._conditions[0], False)]) if term.is_column), None)
        if column is None:
            return ""
        texts = self.head_of(column.text).distinct[:MAX_EXAMPLE_VALUES]
        values = texts if column.column.type == "number" else list(map(quoted, texts))
        return f" The column {quoted(column.text)} has values such as {', '.join(values)}."


def _compute(
    numeric: dict[str, Term], others: dict[str, Term], conditions: Sequence[Term], columns: Sequence[str], block: Block
) -> Block:
    """Evaluate the definitions on a block, and keep the rows that meet all the conditions.

    The results of `numeric` go into the values of the block, and the results of `others` go into its cells.
    """
    evaluator = Evaluator(block)
    is_kept = np.ones(len(block), dtype=bool)
    if conditions:
        verdicts = list(map(evaluator.truth, conditions))
        is_kept = apply_logic("and", verdicts) > 0
        for condition, verdict in zip(conditions, verdicts, strict=True):
            _refuse_faults(evaluator, condition, np.isinf(verdict) & is_kept)
    values = {name: evaluator.numbers(term) for name, term in numeric.items()}
    cells = {name: evaluator.cells(term) for name, term in others.items()}
    arithmetic = [term for term in others.values() if term.source.kind not in ("column", "text", "part")]
    for term in (*numeric.values(), *arithmetic):
        _refuse_faults(evaluator, term, np.isinf(evaluator.numbers(term)) & is_kept)
    computed = block.with_cells(cells).with_columns(columns, values).filtered(is_kept)
    if conditions and block.empty_rows:  # an empty row cannot meet a condition
        computed = replace(computed, empty_rows=())
    return computed.in_storage_order().with_notes(Filtered(len(block), len(computed)), evaluator.quoted_values)


def _refuse_faults(evaluator: Evaluator, term: Term, faults: Mask) -> None:
    """Raise the evaluation error of the first row that `faults` marks, if there is one."""
    if faults.any():
        raise evaluator.error_for_fault(term, int(faults.argmax()))
