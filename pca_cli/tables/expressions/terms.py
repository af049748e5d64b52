"""The bound form of an expression, in which names are resolved to columns and each comparison has a type."""

from collections.abc import Iterable, Iterator
from typing import Literal

from pca_cli.settings.reading import DateOrder
from pca_cli.tables.columns.column import Column
from pca_cli.values import Value

# How a comparison reads its operands. Long integers are ids that a float would round.
ComparisonMode = Literal["numbers", "long integers", "times", "levels"]


class Term(Value):
    """A node of a bound expression.

    `kind` is the kind of the parser's node, or "definition" for a column that --set defines. The only operand of a
    definition is the term that computes it.
    """

    kind: str
    place: str  # the position in the option as it was typed, for messages
    operands: tuple["Term", ...] = ()
    text: str = ""
    number: float = 0
    column: Column = Column("")  # only for the kinds "column" and "definition"
    compares: ComparisonMode = "numbers"
    date_orders: tuple[DateOrder, ...] = ()  # the orders in which a comparison of times may read dates
    from_format_3: bool = False  # see `Shaping.from_format_3`

    @property
    def is_column(self) -> bool:
        return self.kind in ("column", "definition")

    @property
    def is_literal(self) -> bool:
        return self.kind in ("number", "text")

    @property
    def is_read_as_numbers(self) -> bool:
        """Whether the column can be read by the numeric parser, which is faster than reading its cells as text."""
        return self.column.type == "number" and not self.column.profile.is_text

    @property
    def source(self) -> "Term":
        """The term itself or, for a definition, the term at the end of its chain of definitions."""
        return self.operands[0].source if self.kind == "definition" else self


def walk(wanted: Iterable[tuple[Term, bool]]) -> Iterator[tuple[Term, bool]]:
    """Yield the wanted terms and every term that they depend on.

    Each term, in `wanted` and in the result, is paired with True if its cells are needed, or False if its numbers are
    enough.
    """
    stack = list(wanted)
    seen = set()
    while stack:
        term, as_cells = stack.pop()
        if (id(term), as_cells) in seen:  # a definition may be used more than once
            continue
        seen.add((id(term), as_cells))
        as_cells |= term.kind == "column" and not term.is_read_as_numbers
        yield term, as_cells
        needs_cells = as_cells if term.kind == "definition" else term.kind == "part" or term.compares != "numbers"
        stack += [(operand, needs_cells) for operand in reversed(term.operands)]
