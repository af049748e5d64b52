"""Chooses the column whose cells name the rows."""

from collections.abc import Sequence

from pca_cli.tables.columns.column import Role
from pca_cli.tables.table import Table

MIN_DISTINCT_SHARE = 0.75  # at least this share of a column's labels must be distinct


def label_column(table: Table, other_columns: Sequence[str], numbers_will_do: bool) -> str | None:
    """Return the first of `other_columns` that gives most of the first rows distinct labels, or None.

    A text column is preferred. A column of numeric ids is returned only if `numbers_will_do` is set.
    """
    numbered = []
    for name in other_columns:
        cells = list(filter(None, map(str.strip, table.head_of(name).texts)))
        is_filled = len(cells) > table.head_length / 2
        if not is_filled or len(set(cells)) < MIN_DISTINCT_SHARE * len(cells):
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
