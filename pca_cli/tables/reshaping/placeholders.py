"""Placeholders for columns that are computed later from the scores, such as `cluster`."""

from collections.abc import Iterable, Sequence
from functools import partial

from pca_cli.tables.blocks import Block, Part, Request, map_blocks
from pca_cli.tables.cells.cells import Cells, TextCells
from pca_cli.tables.columns.column import Column, Role
from pca_cli.tables.schema import Declared
from pca_cli.tables.table import Pass, Reshape, Table


class WithPlaceholders(Reshape):
    """A table with extra columns that stay blank until the rows are projected. Options can name them as usual."""

    def __init__(self, source: Table, names: Sequence[str]) -> None:
        super().__init__(source)
        self._names = names
        declared = Declared("group", Role.SCORE_GROUP)
        self.schema = source.schema.with_columns(dict.fromkeys(names, declared))

    def head(self, field: int) -> Cells:
        return TextCells.blank(self.head_length) if self.names[field] in self._names else super().head(field)

    def column(self, name: str) -> Column:
        return Column(name, "group", Role.SCORE_GROUP, "source") if name in self._names else super().column(name)

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        parts = self.source.parts(request.without(self._names), run)
        return map_blocks(parts, partial(Block.with_blanks, names=self._names))
