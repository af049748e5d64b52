"""A small table whose rows are looked up by id, such as the sample information for --meta."""

import os

from pca_cli.errors import PcaError
from pca_cli.running.threads import Threads
from pca_cli.settings.reading import ReadSettings
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Block, Origin, Request, joined_cells
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats.format import Expected, Opening
from pca_cli.tables.formats.registry import open_file, sheets_for
from pca_cli.tables.names import tidy
from pca_cli.tables.scan import as_list, scan
from pca_cli.tables.table import FileTable, Pass
from pca_cli.wording import quoted


class Lookup:
    """A table that is held in memory and indexed by id.

    The ids are the row names if the file has them, and otherwise the first column.
    """

    def __init__(self, path: str, encoding: str, option: str, allows_repeats: bool = False) -> None:
        table = _open_table(path, encoding)
        self.name = table.name
        self.schema = table.schema
        row_names = [name for name in table.schema.having(Role.ROW_NAMES) if name or not table.schema.is_numeric(name)]
        self.id_name = (*row_names, *table.names)[0]
        self.names = [name for name in table.names if name != self.id_name and name]
        if not self.names:
            raise PcaError(f"{self.name} has one column. {option} needs the ids, then the information about them.")
        self.rows: dict[str, int] = {}  # the position of the row for each id
        request = Request((), table.names)
        blocks: list[Block] = scan(table, request, lambda block: block, as_list, Pass(Threads(1))).total
        self.blank_row = 0  # the position of an extra, blank row at the end, which unmatched ids get
        for block in blocks:
            for i, key in enumerate(map(tidy, block.cells[self.id_name].texts)):
                if key in self.rows and not allows_repeats:
                    raise PcaError(f"{block.place(i)}: the id {quoted(key)} is a duplicate. Keep one row for it.")
                self.rows.setdefault(key, self.blank_row + i)
            self.blank_row += len(block)
        cells = joined_cells(blocks)
        self.columns = {name: cells[name].with_missing_at_end() for name in self.names}


def _open_table(path: str, encoding: str) -> FileTable:
    """Open a file that has a header and need not hold any numbers. A path of the form FILE#SHEET selects a sheet."""
    sheet = None
    if "#" in path and not os.path.exists(path):
        path, _, sheet = path.rpartition("#")
    source = Source(path, encoding)
    sheets = sheets_for(source, [sheet]) if sheet else []
    reading = ReadSettings(encoding=encoding, header=True)
    return open_file(
        Opening(source, Origin(source.name, 0), reading, Expected(text_only=True), next(iter(sheets), None))
    )
