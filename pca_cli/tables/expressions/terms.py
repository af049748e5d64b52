"""An expression once its names are tied to columns, and each comparison knows what it compares."""

from collections.abc import Iterable, Iterator
from typing import Literal

from pca_cli.settings.reading import DateOrder
from pca_cli.tables.columns.column import Column
from pca_cli.values import Value

# What a comparison takes from its operands. Long integers are ids that a float would round.
Compared = Literal["numbers", "long integers", "times", "levels"]


class Term(Value):
    """`kind` is that of the parser's node, or "definition" for a column of --set, whose operand computes it."""

    kind: str
    place: str  # in the option as it was typed, for a message
    operands: tuple["Term", ...] = ()
    text: str = ""
    number: float = 0
    column: Column = Column("")  # of a column or a definition
    compares: Compared = "numbers"
    date_orders: tuple[DateOrder, ...] = ()  # in which a comparison of times may read its dates
    from_format_3: bool = False  # see `Shaping.from_format_3`

    @property
    def is_column(self) -> bool:
        return self.kind in ("column", "definition")

    @property
    def is_literal(self) -> bool:
        return self.kind in ("number", "text")

    @property
    def is_read_as_numbers(self) -> bool:
        """Whether a column can come from the parser of numbers, which is quicker than reading its cells."""
        return self.column.type == "number" and not self.column.profile.is_text

    @property
    def source(self) -> "Term":
        """The term that a definition stands for, through any chain of definitions."""
        return self.operands[0].source if self.kind == "definition" else self


def walk(wanted: Iterable[tuple[Term, bool]]) -> Iterator[tuple[Term, bool]]:
    """Each term that these rest on, with whether its cells are needed, or only its numbers."""
    waiting = list(wanted)
    seen = set()
    while waiting:
        term, as_cells = waiting.pop()
        if (id(term), as_cells) in seen:  # definitions are shared
            continue
        seen.add((id(term), as_cells))
        as_cells |= term.kind == "column" and not term.is_read_as_numbers
        yield term, as_cells
        needs_cells = as_cells if term.kind == "definition" else term.kind == "part" or term.compares != "numbers"
        waiting += [(operand, needs_cells) for operand in reversed(term.operands)]
