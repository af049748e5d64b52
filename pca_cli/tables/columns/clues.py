"""What a table's columns show together: which of them need a closer look, and what their neighbours suggest."""

import re
from collections import Counter

import numpy as np

from pca_cli.tables.columns import naming, words
from pca_cli.tables.columns.column import Role
from pca_cli.tables.columns.profile import Profile, has_padded_cells
from pca_cli.tables.names import in_words
from pca_cli.tables.schema import Schema
from pca_cli.tables.table import Table
from pca_cli.values import Value

WIDEST_WITH_CODES = 200  # in a wider table, cells such as 007 are looked for in so many columns at each end
NEIGHBOURS = 3  # on the same scale, that make a column an item of a questionnaire


class Clues(Value):
    to_examine: frozenset[str] = frozenset()  # every other column holds measurements, unless its file says otherwise
    implied: dict[str, Role] = {}  # by the names of the columns together
    items: frozenset[str] = frozenset()  # named like classes, but on the scale of their neighbours
    ratings: frozenset[str] = frozenset()  # with value labels that make a scale
    pads_numbers: bool = False  # as a file of fixed widths does, in which 007 is no code
    first: str | None = None  # the first column that holds anything

    @classmethod
    def from_head(cls, table: Table) -> "Clues":
        schema = table.schema
        if schema.is_all_measurements:
            return cls()
        d = len(schema.names)
        near_an_end = (j for j in range(d) if min(j, d - j) < WIDEST_WITH_CODES)
        written = {j: table.head(j).texts for j in near_an_end if schema.numeric[j] and schema.stored_as_text[j]}
        banded = {j for j, texts in written.items() if "<" in "".join(texts)}  # <25 may be a limit, or a level
        padded = {j for j, texts in written.items() if has_padded_cells(texts)}
        pads_numbers = bool(len(padded) > schema.numeric.sum() / 2)
        first = first_filled_field(table)
        not_numeric = np.flatnonzero(~schema.numeric).tolist()
        by_cells = {schema.names[j] for j in (first, *banded, *not_numeric, *(() if pads_numbers else padded))}
        nameless = {name for name in schema.declared if schema.has_header and schema[name].is_nameless}
        named_like_codes = set(filter(naming.may_be_a_code, schema.names))
        implied = _implied_roles(schema)
        return cls(
            to_examine=frozenset({*by_cells, *nameless, *named_like_codes, *implied}),
            implied=implied,
            items=frozenset(name for name in named_like_codes if _is_an_item(table, name)),
            ratings=_ratings(schema),
            pads_numbers=pads_numbers,
            first=schema.names[first],
        )


def first_filled_field(table: Table) -> int:
    """A table that starts in a sheet's second column has a first one with neither name nor cells."""
    for field, name in enumerate(table.names):
        if not table.schema[name].is_nameless or any(table.head(field).texts):
            return field
    return 0


def _implied_roles(schema: Schema) -> dict[str, Role]:
    plain = {name: in_words(name) for name in schema.names if not name[-1:].isdigit()}
    present = set(plain.values())
    fixed = {word for signs, columns in words.FIXED_COLUMNS if signs <= present for word in columns}
    roles = {}
    for name, text in plain.items():
        if name.lower() in words.TARGETS:
            roles[name] = Role.TARGET
        elif text in fixed or name.lower() in words.READ_COUNTERS:
            roles[name] = Role.FIXED
        elif text == "day" and "month" in present:
            roles[name] = Role.ID
        elif text == "time period" or (text == "time" and "time code" in present):  # of SDMX and of DataBank
            roles[name] = Role.YEAR
    return {name: role for name, role in roles.items() if schema.is_numeric(name)}


def _ratings(schema: Schema) -> frozenset[str]:
    """The columns whose value labels are words of degree, or are shared with another column, as items' labels are."""
    scales = {name: tuple(one.value_labels.items()) for name, one in schema.declared.items() if one.value_labels}
    users = Counter(scales.values())

    def is_graded(scale: tuple[tuple[str, str], ...]) -> bool:
        graded = [label for _, label in scale if not words.DEGREES.isdisjoint(re.findall(r"\w+", label.casefold()))]
        return len(scale) >= 3 and len(graded) >= 2

    return frozenset(name for name, scale in scales.items() if users[scale] > 1 or is_graded(scale))


def _is_an_item(table: Table, name: str) -> bool:
    """Whether a column with the name of a class is an item, as Country is when it is rated among kinds of music."""
    if not naming.is_class_name(name) or naming.is_target_name(name) or in_words(name) in words.GROUPINGS:
        return False
    field = table.schema.field(name)
    profile = Profile.of(table.head(field))
    if len(profile.values) < 3:
        return False
    before = range(field - 1, -1, -1)[:NEIGHBOURS]
    after = range(field + 1, len(table.names))[:NEIGHBOURS]
    alike = [_count_on_scale(table, side, profile) for side in (before, after)]
    if min(alike) >= 1:
        return sum(alike) >= NEIGHBOURS
    is_named_alike = not any(table.names[j][-1:].isdigit() for j in (*before, *after))
    return max(alike) == NEIGHBOURS and is_named_alike


def _count_on_scale(table: Table, fields: range, profile: Profile) -> int:
    """How many of these columns in turn hold whole numbers over about the same range."""
    for count, field in enumerate(fields):
        name = table.names[field]
        other = Profile.of(table.head(field))
        ends_apart = abs(other.low - profile.low) + abs(other.high - profile.high)
        if not other.is_whole or ends_apart > 1 or naming.is_id_name(name) or naming.is_class_name(name):
            return count
    return len(fields)
