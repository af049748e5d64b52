"""Small tables that are held in memory, for the tests of column types."""

import numpy as np

from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.numbers import PLAIN, holds_numbers
from pca_cli.tables.columns.deciding import ColumnTypes
from pca_cli.tables.columns.profile import Profile
from pca_cli.tables.reshaping.typed import Typed
from pca_cli.tables.schema import Schema
from pca_cli.tables.table import Outline, Table


def cells_of(values):
    """Return the values as a text file would hold them. A string is split at its commas."""
    return TextCells(values.split(",") if isinstance(values, str) else list(map(str, values)), PLAIN)


def profile_of(values):
    return Profile.of(cells_of(values))


class FirstRows(Table):
    """The first rows of a text file, which are the whole file unless `likely_rows` is given."""

    def __init__(self, columns, declared=None, has_header=True, likely_rows=None):
        self._cells = list(map(cells_of, columns.values()))
        numeric = np.array([holds_numbers(cells.numbers) for cells in self._cells])
        self.schema = Schema(tuple(columns), numeric, np.ones_like(numeric), declared or {}, has_header)
        self.outline = Outline("data.csv", "", PLAIN, likely_rows or 0, is_all_in_head=likely_rows is None)

    def head(self, field):
        return self._cells[field]

    def parts(self, request, run):
        raise NotImplementedError


def typed_table(columns, given=None, **file):
    """Return a table that decides the types of these columns. `given` holds the types of --type."""
    files = FirstRows(columns, **file)
    types = ColumnTypes(files, markers=())
    types.add_given(given or {})
    return Typed(files, types)
