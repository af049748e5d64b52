"""Finding the columns that --type names.

Some exist only after --meta, --set or --pivot has added them. So its items are looked up as each of those stages is
reached, and one that has matched nothing by the end is an error.
"""

from collections.abc import Sequence

from pca_cli.settings.reading import ColumnType, ReadSettings
from pca_cli.tables.names import Names
from pca_cli.tables.table import Table
from pca_cli.wording import option


def given_types(names: Names, reading: ReadSettings, earlier: Sequence[str] = ()) -> dict[str, ColumnType]:
    """The types of those columns that are among these names. The last --type that names a column wins.

    An item that matches one of the `earlier` names is passed over, since a position would now mean another column.
    """
    types: dict[str, ColumnType] = {}
    for selection, type in reading.given_types():
        for item in names.items([selection]):
            if not Names(earlier).matching([item]):
                types |= dict.fromkeys(names.matching([item]), type)
    return types


def require_given_columns(reading: ReadSettings, ungrouped: Table, table: Table) -> None:
    """Each item of --type must name a column, before or after --by."""
    for selection, _ in reading.given_types():
        for item in ungrouped.schema.finder.items([selection]):
            if not table.schema.finder.matching([item]):
                ungrouped.schema.finder.select([item], option("type"))
