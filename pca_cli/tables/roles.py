"""Which columns are analysed, which are carried along, and why."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from pca_cli.tables import words
from pca_cli.tables.kinds import Kind, Profile, is_id_name, kind_of
from pca_cli.tables.summary_rows import is_summary
from pca_cli.tables.table import TableFile


class Role(Enum):
    ANALYSED = "analysed"
    EMPTY = "no values"
    TEXT = "text"
    ROW_NAMES = "row names"
    ID = "named as an id or a date"
    CLASS = "named as a class"
    COUNTER = "a row counter"
    KEY = "the id for --meta"
    EXCLUDED = "--exclude"
    UNCHOSEN = "not in --columns"


# These rest on the cells, so the head of a file can be wrong about them.
PROVISIONAL = (Role.EMPTY, Role.TEXT, Role.ID, Role.COUNTER)


@dataclass(frozen=True)
class Choice:
    """The user's say. `chosen` is None without --columns."""

    chosen: Collection[str] | None = None
    excluded: Collection[str] = ()
    key: str | None = None
    row_names: str = ""  # the column that names the rows, whatever it holds


def head_profiles(file: TableFile) -> dict[str, Profile]:
    """Of the columns whose role is in any doubt. All others hold nothing but numbers."""
    doubtful = [j for j, name in enumerate(file.names) if j == 0 or not file.numeric[j] or is_id_name(name)]
    return {file.names[j]: Profile.of([c for c in file.head(j) if not is_summary(c)], file.numbers) for j in doubtful}


def assign_roles(
    names: Sequence[str], profiles: Mapping[str, Profile], choice: Choice, is_partial: bool
) -> dict[str, Role]:
    """A column with no profile is taken to hold numbers."""
    roles = {name: _role(name, profiles.get(name), choice) for name in names}
    first = names[0]
    could_go = choice.chosen is None and list(roles.values()).count(Role.ANALYSED) > 2
    if could_go and roles[first] is Role.ANALYSED and profiles.get(first, Profile()).is_counter(is_partial):
        roles[first] = Role.COUNTER
    return roles


def having(roles: Mapping[str, Role], *wanted: Role) -> list[str]:
    return [name for name, role in roles.items() if role in wanted]


def _role(name: str, profile: Profile | None, choice: Choice) -> Role:
    if name in choice.excluded:
        return Role.EXCLUDED
    if choice.chosen is not None and name not in choice.chosen:
        return Role.UNCHOSEN
    if choice.chosen is None:
        if name == choice.row_names:
            return Role.ROW_NAMES
        if name == choice.key:
            return Role.KEY
        if name.lower() in words.CLASSES:
            return Role.CLASS
    if profile is None:
        return Role.ANALYSED
    if (kind := kind_of(name, profile)) is Kind.EMPTY:
        return Role.EMPTY
    return Role[kind.name] if choice.chosen is None and kind in (Kind.TEXT, Kind.ID) else Role.ANALYSED
