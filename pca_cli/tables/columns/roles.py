"""Decide which columns are analysed, and why each of the others is not."""

from collections.abc import Collection, Mapping, Sequence

from pca_cli.tables.columns.column import ADDED_ROLES, Column, Role
from pca_cli.tables.table import Table
from pca_cli.values import Value

Roles = dict[str, Role]  # the roles of the columns that are not analysed, in the table's order


class RoleChoice(Value):
    """The roles that the options ask for."""

    chosen: Collection[str] | None = None  # the columns that --columns selects, if it was given
    given: Mapping[str, Role] = {}  # the roles that other options assign, which override `chosen`


def assign_roles(table: Table, choice: RoleChoice) -> Roles:
    """Return the role of each column that is not analysed."""
    to_examine = table.columns_to_examine()  # these are few, however wide the table is
    named = {*to_examine, *choice.given}
    roles: Roles = {}
    candidates = filter(named.__contains__, table.names) if choice.chosen is None else table.names
    for name in candidates:
        role = choice.given.get(name)
        if role is None:
            column = table.column(name) if name in to_examine else Column(name)
            role = _role_of_column(column, choice)
        if role is not Role.ANALYSED:
            roles[name] = role
    if len(table.names) - len(roles) < 2:  # too few columns remain, so analyse even a likely row counter
        return {name: role for name, role in roles.items() if role is not Role.COUNTER}
    return roles


def having(roles: Mapping[str, Role], *wanted: Role) -> list[str]:
    """Return the names of the columns that have one of the wanted roles."""
    return [name for name, role in roles.items() if role in wanted]


def labels_first(other_columns: Sequence[str], table: Table) -> list[str]:
    """Sort the columns that are not analysed, so that the best label for the rows comes first.

    Row names come first, and then the other columns of the file. Unnamed numeric row names follow those, and added or
    blank columns come last.
    """
    schema = table.schema

    def rank(name: str) -> int:
        if schema[name].role is Role.ROW_NAMES:
            return 0 if name or not schema.is_numeric(name) else 2
        is_blank = schema[name].is_nameless and not any(table.head_of(name).texts)
        return 3 if schema[name].role in ADDED_ROLES or is_blank else 1

    return sorted(other_columns, key=rank)


def _role_of_column(column: Column, choice: RoleChoice) -> Role:
    if choice.chosen is None:
        return column.default_role
    if column.name not in choice.chosen:
        return column.default_role if column.default_role in (*ADDED_ROLES, Role.ROW_NAMES) else Role.UNCHOSEN
    if column.basis == "given" and column.type != "number":
        return Role.OTHER_TYPE
    return Role.EMPTY if column.default_role is Role.EMPTY else Role.ANALYSED
