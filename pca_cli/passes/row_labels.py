"""Choosing the column whose cells name the rows."""

from collections.abc import Sequence

from pca_cli.tables.columns.column import Role
from pca_cli.tables.table import Table


def label_column(table: Table, other_columns: Sequence[str], numbers_will_do: bool) -> str | None:
    """The first carried column that gives most rows at the head different names. Text goes before numbers."""
    numbered = []
    for name in other_columns:
        cells = list(filter(None, map(str.strip, table.head_of(name).texts)))
        is_filled = len(cells) > table.head_length / 2
        if not is_filled or len(set(cells)) < 0.75 * len(cells):
            continue
        column = table.column(name)
        if column.profile.is_text:
            return name
        if (
            column.is_categorical
            or (column.profile.is_whole and not column.profile.has_repeats)
            or column.default_role is Role.ID
        ):
            numbered.append(name)
    return numbered[0] if numbered and numbers_will_do else None
