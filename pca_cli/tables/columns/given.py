"""Find the columns that --type names.

Some columns exist only after --meta, --set or --pivot has added them. The items of --type are therefore looked up again
at each of those stages, and an item that has matched nothing by the end is an error.
"""

from collections.abc import Sequence

from pca_cli.settings.reading import ColumnType, ReadSettings
from pca_cli.tables.names import Names
from pca_cli.tables.table import Table
from pca_cli.wording import option


def given_types(names: Names, reading: ReadSettings, earlier: Sequence[str] = ()) -> dict[str, ColumnType]:
    """Return the types that --type gives to the columns in `names`. The last --type that names a column wins.

    An item that matches one of the `earlier` names is skipped, since a position would now refer to another column.
    """
    types: dict[str, ColumnType] = {}
    for selection, type in reading.given_types():
        for item in names.items([selection]):
            if not Names(earlier).matching([item]):
                types |= dict.fromkeys(names.matching([item]), type)
    return types


def require_given_columns(reading: ReadSettings, ungrouped: Table, table: Table) -> None:
    """Raise an error if an item of --type names no column, either before or after --by groups the rows."""
    for selection, _ in reading.given_types():
        for item in ungrouped.schema.finder.items([selection]):
            if not table.schema.finder.matching([item]):
                ungrouped.schema.finder.select([item], option("type"))  # raises if it matches nothing here either
