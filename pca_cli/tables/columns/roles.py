"""Which columns are analysed, and why each of the others is not."""

from collections.abc import Collection, Mapping, Sequence

from pca_cli.tables.columns.column import ADDED, Column, Role
from pca_cli.tables.table import Table
from pca_cli.values import Value

Roles = dict[str, Role]  # of the columns that are not analysed, in the table's order


class Choice(Value):
    """What the options say about the roles."""

    chosen: Collection[str] | None = None  # by --columns
    given: Mapping[str, Role] = {}  # by other options, whatever `chosen` says


def assign_roles(table: Table, choice: Choice) -> Roles:
    to_examine = table.columns_to_examine()  # these are few, however wide the table is
    named = {*to_examine, *choice.given}
    roles: Roles = {}
    for name in filter(named.__contains__, table.names) if choice.chosen is None else table.names:
        role = choice.given.get(name) or _role(table.column(name) if name in to_examine else Column(name), choice)
        if role is not Role.ANALYSED:
            roles[name] = role
    if len(table.names) - len(roles) < 2:  # then the first column cannot be spared, whatever it looks like
        return {name: role for name, role in roles.items() if role is not Role.COUNTER}
    return roles


def having(roles: Mapping[str, Role], *wanted: Role) -> list[str]:
    return [name for name, role in roles.items() if role in wanted]


def labels_first(other_columns: Sequence[str], table: Table) -> list[str]:
    """The carried columns, led by the one that labels the rows: the row names, unless they are bare numbers."""
    schema = table.schema

    def rank(name: str) -> int:
        if schema[name].role is Role.ROW_NAMES:
            return 0 if name or not schema.is_numeric(name) else 2
        is_blank = schema[name].is_nameless and not any(table.head_of(name).texts)
        return 3 if schema[name].role in ADDED or is_blank else 1

    return sorted(other_columns, key=rank)


def _role(column: Column, choice: Choice) -> Role:
    if choice.chosen is None:
        return column.default_role
    if column.name not in choice.chosen:
        return column.default_role if column.default_role in (*ADDED, Role.ROW_NAMES) else Role.UNCHOSEN
    if column.basis == "given" and column.type != "number":
        return Role.OTHER_TYPE
    return Role.EMPTY if column.default_role is Role.EMPTY else Role.ANALYSED
