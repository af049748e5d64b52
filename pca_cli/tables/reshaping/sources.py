"""Add columns that are constant within each file: the file name for --source, and the keys of a partitioned folder."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from pca_cli.tables.blocks import Block, Part, Request, map_blocks
from pca_cli.tables.cells.cells import Cells, TextCells
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.columns.column import Role
from pca_cli.tables.names import distinct
from pca_cli.tables.schema import Declared
from pca_cli.tables.stack import Member
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.wording import printable

SOURCE_COLUMN = "source"


class WithFileColumns(Reshape):
    """A table with a column for each partition key, and optionally a column that names the file of each row."""

    def __init__(self, source: Table, members: Sequence[Member], adds_source_column: bool) -> None:
        super().__init__(source)
        partitions = [name for name in members[0].partition if name not in source.names]
        self._by_file = {name: [member.partition.get(name, "") for member in members] for name in partitions}
        declared = dict.fromkeys(partitions, Declared(role=Role.PARTITION))
        if adds_source_column:
            (name,) = distinct([SOURCE_COLUMN], taken=[*source.names, *partitions])
            self._by_file[name] = [printable(member.label) for member in members]
            declared[name] = Declared("text", Role.SOURCE)
        self.schema = source.schema.with_columns(declared)

    def head(self, field: int) -> Cells:
        if self.names[field] not in self._by_file:
            return super().head(field)
        return TextCells(self._by_file[self.names[field]][:1] * self.head_length, PLAIN)

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        parts = self.source.parts(request.without(self._by_file), run)
        return map_blocks(parts, partial(_with_file_columns, self._by_file, request))


def _with_file_columns(by_file: Mapping[str, Sequence[str]], request: Request, block: Block) -> Block:
    cells = {name: TextCells([texts[block.origin.number]] * len(block), PLAIN) for name, texts in by_file.items()}
    return block.with_added_columns(cells, request)
