"""Which columns are analysed, which are carried along, and why."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from pca_cli.tables.doubts.summary_rows import is_summary, labelled_rows
from pca_cli.tables.names import in_words
from pca_cli.tables.roles import naming, words
from pca_cli.tables.roles.kinds import Profile, has_padded_cells, kind_of
from pca_cli.tables.roles.role import ADDED, Role
from pca_cli.tables.schema import Schema
from pca_cli.tables.table import Table
from pca_cli.values import Value, replace

WIDEST_WITH_CODES = 200  # in a wider table, cells such as 007 are looked for in so many columns at each end
STRAY_SHARE = 0.1  # of its cells, up to which a column with no name holds only stray ones
NEIGHBOURS = 3

Roles = dict[str, Role]  # of the carried columns, in the table's order


class Choice(Value):
    """What the user has settled."""

    chosen: Collection[str] | None = None  # by --columns
    given: Mapping[str, Role] = {}  # whatever `chosen` says


class Clues(Value):
    """What a table shows of the columns whose role is in any doubt. All others hold measurements."""

    profiles: dict[str, Profile] = {}
    implied: Roles = {}  # by the names of the columns together
    padded: frozenset[str] = frozenset()  # with cells such as 007, where the other columns have none
    items: frozenset[str] = frozenset()  # named like classes, but on the scale of their neighbours
    first: str | None = None  # the first column that holds anything
    rows_to_come: float = 0  # at most, after those that the profiles describe

    @classmethod
    def from_head(cls, table: Table) -> "Clues":
        schema = table.schema
        if schema.is_all_measurements:
            return cls()
        d = len(schema.names)
        near_an_end = (j for j in range(d) if min(j, d - j) < WIDEST_WITH_CODES)
        written = {j: table.head(j) for j in near_an_end if schema.numeric[j] and schema.stored_as_text[j]}
        banded = {j for j, cells in written.items() if "<" in "".join(cells)}  # <25 may be a limit, or a level
        padded = {j for j, cells in written.items() if has_padded_cells(cells)}
        if len(padded) > schema.numeric.sum() / 2:  # a file of fixed widths pads its measurements too
            padded = set()
        first = first_filled_field(table)
        nameless = {schema.field(name) for name in schema.declared if schema.has_header and schema[name].is_nameless}
        named_like_codes = {j for j, name in enumerate(schema.names) if naming.may_be_a_code(name)}
        in_doubt = {first, *banded, *padded, *nameless, *named_like_codes, *np.flatnonzero(~schema.numeric).tolist()}
        profiles = {
            schema.names[j]: _head_profile(table, j) for j in sorted(in_doubt) if not schema[schema.names[j]].role
        }
        classes = [name for name, profile in profiles.items() if kind_of(name, profile) is Role.CLASS]
        return cls(
            profiles=profiles,
            implied=_implied_roles(schema),
            padded=frozenset(schema.names[j] for j in padded),
            items=frozenset(name for name in classes if _is_an_item(table, name, profiles[name])),
            first=schema.names[first],
            rows_to_come=0 if table.outline.is_all_in_head else 20 * table.outline.likely_rows or 1e9,
        )

    def with_all_rows(self, profiles: Mapping[str, Profile]) -> "Clues":
        return replace(self, profiles={**self.profiles, **profiles}, rows_to_come=0)


def assign_roles(schema: Schema, clues: Clues, choice: Choice) -> Roles:
    in_doubt = {*clues.profiles, *clues.implied, *choice.given, *schema.declared}  # few, in a wide table
    candidates = schema.names if choice.chosen is not None else filter(in_doubt.__contains__, schema.names)
    all_roles = {name: _role(name, schema, clues, choice) for name in candidates}
    roles = {name: role for name, role in all_roles.items() if role is not Role.MEASUREMENT}
    first = clues.first
    could_spare_first = choice.chosen is None and len(schema.names) - len(roles) > 2
    is_open = first in clues.profiles and first not in roles and not schema[first].role
    if first is not None and could_spare_first and is_open and clues.profiles[first].is_counter(clues.rows_to_come):
        all_roles[first] = Role.COUNTER
    return {name: role for name, role in all_roles.items() if role is not Role.MEASUREMENT}


def having(roles: Mapping[str, Role], *wanted: Role) -> list[str]:
    return [name for name, role in roles.items() if role in wanted]


def labels_first(carried: Sequence[str], table: Table) -> list[str]:
    """The carried columns, led by the one that labels the rows: the row names, unless they are bare numbers."""
    schema = table.schema

    def rank(name: str) -> int:
        if schema[name].role is Role.ROW_NAMES:
            return 0 if name or not schema.is_numeric(name) else 2
        return 3 if schema[name].role in ADDED or (schema[name].is_nameless and not any(table.head_of(name))) else 1

    return sorted(carried, key=rank)


def first_filled_field(table: Table) -> int:
    """A table that starts in a sheet's second column has a first one with neither name nor cells."""
    for field, name in enumerate(table.names):
        if not table.schema[name].is_nameless or any(table.head(field)):
            return field
    return 0


def _role(name: str, schema: Schema, clues: Clues, choice: Choice) -> Role:
    declared = schema[name].role
    if name in choice.given:
        return choice.given[name]
    if choice.chosen is not None and name not in choice.chosen:
        return declared if declared in (*ADDED, Role.ROW_NAMES) else Role.UNCHOSEN
    profile = clues.profiles.get(name)
    kind = Role.MEASUREMENT if profile is None or declared else kind_of(name, profile)
    if choice.chosen is not None:
        return Role.EMPTY if kind is Role.EMPTY else Role.MEASUREMENT
    if declared or name in clues.implied:
        return declared or clues.implied[name]
    if profile is None or kind in (Role.EMPTY, Role.TEXT):
        return kind
    if schema[name].is_nameless and schema.has_header and profile.numbers <= max(STRAY_SHARE * profile.cells, 1):
        return Role.STRAY
    if name in clues.padded and profile.is_whole:
        return Role.ID
    return Role.MEASUREMENT if name in clues.items else kind


def _head_profile(table: Table, field: int) -> Profile:
    """The label of a total does not make a column of numbers any less one."""
    cells = table.head(field)
    if table.schema.numeric[field] and table.schema.stored_as_text[field]:
        summaries = set(filter(is_summary, labelled_rows(cells).values()))
        cells = [cell for cell in cells if cell.strip() not in summaries]
    return Profile.of(cells, table.outline.numbers)


def _implied_roles(schema: Schema) -> Roles:
    plain = {name: in_words(name) for name in schema.names if not name[-1:].isdigit()}
    present = set(plain.values())
    fixed = {word for signs, columns in words.FIXED_COLUMNS if signs <= present for word in columns}
    roles = {}
    for name, text in plain.items():
        if name.lower() in words.TARGETS:
            roles[name] = Role.CLASS
        elif text in fixed or name.lower() in words.READ_COUNTERS:
            roles[name] = Role.FIXED
        elif text == "day" and "month" in present:
            roles[name] = Role.ID
    return {name: role for name, role in roles.items() if schema.is_numeric(name)}


def _is_an_item(table: Table, name: str, profile: Profile) -> bool:
    """Such as Country, rated from 1 to 5 among other kinds of music. Codes of groups stand apart, or come in runs."""
    field = table.schema.field(name)
    if naming.is_target_name(name) or len(profile.levels) < 3:
        return False
    values = table.outline.numbers.read(table.head(field))
    if np.count_nonzero(np.diff(values)) < 2 * len(profile.levels):
        return False
    before = range(field - 1, -1, -1)[:NEIGHBOURS]
    after = range(field + 1, len(table.names))[:NEIGHBOURS]
    alike = [_count_on_scale(table, side, profile) for side in (before, after)]
    if min(alike) >= 1:
        return sum(alike) >= NEIGHBOURS
    is_named_alike = not any(table.names[j][-1:].isdigit() for j in (*before, *after))
    return max(alike) == NEIGHBOURS and is_named_alike and in_words(name) not in words.GROUPINGS


def _count_on_scale(table: Table, fields: range, profile: Profile) -> int:
    """How many of these columns in turn hold whole numbers over about the same range."""
    for count, field in enumerate(fields):
        other = Profile.of(table.head(field), table.outline.numbers)
        ends_apart = abs(other.low - profile.low) + abs(other.high - profile.high)
        if not other.is_whole or ends_apart > 1 or kind_of(table.names[field], other) is not Role.MEASUREMENT:
            return count
    return len(fields)
